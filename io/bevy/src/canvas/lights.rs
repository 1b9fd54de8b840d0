//! Lights.

use std::collections::HashMap;
use std::f32::consts::PI;

use bevy_ecs::prelude::*;
use bevy_light::{DirectionalLight, PointLight, SpotLight};
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use cuework::frame::{Frame, Light, Removal};

use super::{Drawn, despawn, insert, light_unit, linear};

/// The light at which a lamp with no range is cut off. Bevy needs a range.
const FAINT: f32 = 0.005;

/// By their nodes, each with its kind.
#[derive(Default)]
pub(super) struct Lights(HashMap<u32, (u32, Entity)>);

impl Lights {
    pub fn apply(&mut self, world: &mut World, frame: &Frame) {
        let removed = frame.removals.iter().filter(|removal| removal.kind == Removal::LIGHT);
        despawn(world, removed.filter_map(|removal| Some(self.0.remove(&removal.id)?.1)));
        for light in &frame.lights {
            if self.0.get(&light.node).is_some_and(|&(kind, _)| kind != light.kind) {
                despawn(world, self.0.remove(&light.node).map(|(_, entity)| entity));
            }
            let (_, entity) = *self.0.entry(light.node).or_insert_with(|| (light.kind, world.spawn(Drawn).id()));
            set(world, entity, light);
        }
    }
}

fn set(world: &mut World, entity: Entity, light: &Light) {
    let ([red, green, blue], illuminance) = (light.color, light.intensity * light_unit());
    let (color, shadow_maps_enabled) = (linear([red, green, blue, 1.0]), light.has_shadows != 0);
    let range = if light.range > 0.0 { light.range } else { (light.intensity / FAINT).sqrt() };
    // Bevy spreads a spot's lumens over the whole sphere too.
    let (intensity, [inner_angle, outer_angle]) =
        (4.0 * PI * illuminance, light.cone.map(|degrees| degrees.min(89.0).to_radians()));
    insert(
        world,
        entity,
        Transform::from_translation(light.position.into()).looking_to(Vec3::from(light.direction), Vec3::Y),
    );
    match light.kind {
        Light::DIRECTIONAL => {
            insert(world, entity, DirectionalLight { color, illuminance, shadow_maps_enabled, ..Default::default() })
        }
        Light::SPOT => {
            insert(
                world,
                entity,
                SpotLight {
                    color,
                    intensity,
                    range,
                    shadow_maps_enabled,
                    inner_angle,
                    outer_angle,
                    ..Default::default()
                },
            );
        }
        _ => insert(world, entity, PointLight { color, intensity, range, shadow_maps_enabled, ..Default::default() }),
    }
}

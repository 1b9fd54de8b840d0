//! Lights.

use std::collections::HashMap;
use std::f32::consts::PI;

use cuework::frame::{Frame, Light, Removal};
use godot::classes::light_3d::Param;
use godot::classes::{DirectionalLight3D, Light3D, OmniLight3D, RenderingServer, SpotLight3D};
use godot::prelude::*;

use crate::convert;

/// The share of full light at which a lamp with no range is cut off. Godot needs a range.
const FAINT: f32 = 0.002;
/// The Compatibility renderer adds a light with shadows in sRGB, where about this share of it looks as bright.
const LATE_SHARE: f32 = 0.35;

/// By their nodes, each with its kind.
#[derive(Default)]
pub struct Lights(HashMap<u32, (u32, Gd<Light3D>)>);

impl Lights {
    fn remove(&mut self, node: u32) {
        if let Some((_, old)) = self.0.remove(&node) {
            old.free();
        }
    }

    pub fn apply(&mut self, frame: &Frame, holder: &mut Gd<Node3D>) {
        frame
            .removals
            .iter()
            .filter(|removal| removal.kind == Removal::LIGHT)
            .for_each(|removal| self.remove(removal.id));
        for light in &frame.lights {
            if self.0.get(&light.node).is_some_and(|(kind, _)| *kind != light.kind) {
                self.remove(light.node);
            }
            let (_, own) = self.0.entry(light.node).or_insert_with(|| {
                let own: Gd<Light3D> = match light.kind {
                    Light::DIRECTIONAL => DirectionalLight3D::new_alloc().upcast(),
                    Light::SPOT => SpotLight3D::new_alloc().upcast(),
                    _ => OmniLight3D::new_alloc().upcast(),
                };
                holder.add_child(&own);
                (light.kind, own)
            });
            set(own, light, frame.info.environment.exposure);
        }
    }
}

fn set(own: &mut Gd<Light3D>, light: &Light, exposure: f32) {
    let direction = Vector3::from_array(light.direction);
    let up = if direction.y.abs() > 0.99 { Vector3::BACK } else { Vector3::UP };
    own.set_transform(Transform3D::new(
        Basis::looking_at_ex(direction).up(up).done(),
        Vector3::from_array(light.position),
    ));
    let peak = light.color.into_iter().fold(1e-6, f32::max);
    let energy = light.intensity * peak * exposure / PI;
    own.set_color(convert::opaque(light.color.map(|part| part / peak)));
    let is_added_late = light.has_shadows != 0 && RenderingServer::singleton().get_rendering_device().is_none();
    own.set_param(Param::ENERGY, if is_added_late { LATE_SHARE * energy } else { energy });
    own.set_shadow(light.has_shadows != 0);
    if light.kind != Light::DIRECTIONAL {
        let [inner, outer] = light.cone;
        own.set_param(Param::RANGE, if light.range > 0.0 { light.range } else { (energy / FAINT).sqrt() });
        // By the square of the distance.
        own.set_param(Param::ATTENUATION, 2.0);
        own.set_param(Param::SPOT_ANGLE, outer);
        // Godot fades a spot by a power, and has no inner angle.
        own.set_param(Param::SPOT_ATTENUATION, (1.0 - inner / outer.max(1e-3)).max(0.05));
    }
}

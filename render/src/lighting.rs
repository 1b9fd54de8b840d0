//! A frame's lights, and the depth maps that say what the sun and the rain reach.

use std::collections::BTreeMap;

use cuework_config::Bounds;
use cuework_config::limits::MAX_LIGHTS;
use cuework_frame::records::{Environment, Light, NONE, Removal};
use cuework_frame::{Frame, View};
use glam::{Mat4, Vec3, Vec4};

use crate::table::{Globals, Row, Table};

/// Pixels along each side of a depth map.
pub(crate) const MAP_SIDE: u32 = 4_096;
/// Metres that shadows reach each way from the middle of the view, in a scene that is larger than that.
const SHADOW_REACH: f32 = 30.0;

/// The lights of a frame that cast shadows.
#[derive(Default)]
pub(crate) struct Shadowed {
    /// The sun's node.
    pub sun: Option<u32>,
    /// The point and spot lights, each with its place among the lamps' maps.
    pub lamps: Vec<(usize, Light)>,
}

/// The lights that frames have given.
pub(crate) struct Lighting {
    /// By their nodes.
    lights: BTreeMap<u32, Light>,
    /// The lamp that has each place among the maps. One keeps its place, so that its maps need not be drawn again.
    places: Vec<Option<u32>>,
}

/// Takes the world to a depth map that looks along `direction` at the square around `center`, as deep as `extent`.
pub(crate) fn to_map(direction: Vec3, center: Vec3, reach: f32, extent: Bounds) -> Mat4 {
    let turn = cuework_config::Transform::aimed(Vec3::ZERO, direction).rotation.inverse();
    let (far, near) = extent
        .corners()
        .into_iter()
        .map(|corner| (turn * corner).z)
        .fold((f32::MAX, f32::MIN), |(far, near), z| (far.min(z), near.max(z)));
    // Moving by whole texels keeps edges from crawling.
    let texel = 2.0 * reach / MAP_SIDE as f32;
    let (middle, margin) = (((turn * center).truncate() / texel).round() * texel, reach / 2.0);
    Mat4::from_scale(Vec3::new(reach, reach, near - far + 2.0 * margin).recip())
        * Mat4::from_translation(-middle.extend(far - margin))
        * Mat4::from_quat(turn)
}

impl Lighting {
    pub fn new(environment: &Environment) -> Self {
        Self { lights: BTreeMap::new(), places: vec![None; environment.shadowed_lights as usize] }
    }

    pub fn apply(&mut self, frame: &Frame) {
        for removal in frame.removals.iter().filter(|removal| removal.kind == Removal::LIGHT) {
            self.lights.remove(&removal.id);
        }
        self.lights.extend(frame.lights.iter().map(|&light| (light.node, light)));
    }

    /// The rows that `light.wgsl` reads for a light.
    fn rows(&self, light: &Light) -> [Row; 4] {
        let [inner, outer] = light.cone.map(|degrees| libm::cosf(degrees.to_radians()));
        let [slope, start] = match light.kind {
            Light::SPOT => [1.0, -outer].map(|term| term / (inner - outer).max(1e-3)),
            _ => [0.0, 1.0],
        };
        let range = match light.kind {
            Light::DIRECTIONAL => -1.0,
            _ if light.range > 0.0 => light.range,
            _ => f32::MAX,
        };
        let place = self.places.iter().position(|place| *place == Some(light.node));
        [
            Vec3::from(light.position).extend(range),
            (Vec3::from(light.color) * light.intensity).extend(start),
            Vec3::from(light.direction).extend(slope),
            Vec4::splat(place.map_or(-1.0, |place| 6.0 * place as f32)),
        ]
        .map(Into::into)
    }

    /// Gives places among the maps to the first of `lights` that are lamps and cast shadows.
    fn give_places(&mut self, lights: &[Light]) -> Vec<(usize, Light)> {
        let casting = lights.iter().filter(|light| light.kind != Light::DIRECTIONAL && light.has_shadows != 0);
        let chosen: Vec<_> = casting.copied().take(self.places.len()).collect();
        for place in &mut self.places {
            place.take_if(|node| chosen.iter().all(|lamp| lamp.node != *node));
        }
        let place = |lamp: Light| {
            let find = |wanted| self.places.iter().position(|place| *place == wanted);
            let place = find(Some(lamp.node)).or_else(|| find(None))?;
            self.places[place] = Some(lamp.node);
            Some((place, lamp))
        };
        chosen.into_iter().filter_map(place).collect()
    }

    /// Adds the lights that matter most to the eye, with the sun first. `extent` is around all that casts shadows.
    pub fn prepare(
        &mut self,
        view: &View,
        extent: Option<Bounds>,
        table: &mut Table,
        globals: &mut Globals,
    ) -> Shadowed {
        let rank = |light: &Light| match light.kind {
            Light::DIRECTIONAL => (1 + light.has_shadows + u32::from(light.node == NONE), light.intensity),
            _ => (0, light.intensity / (1.0 + view.pose.position.distance_squared(light.position.into()))),
        };
        let mut lights: Vec<_> = self.lights.values().map(|light| (rank(light), *light)).collect();
        lights.sort_by(|((a, x), _), ((b, y), _)| b.cmp(a).then(y.total_cmp(x)));
        let lights: Vec<_> = lights.into_iter().map(|(_, light)| light).take(MAX_LIGHTS).collect();
        let mut shadowed = Shadowed { lamps: self.give_places(&lights), sun: None };
        globals.lights = [table.add(&Vec::from_iter(lights.iter().map(|light| self.rows(light)))), lights.len() as u32];

        let sun = lights.first().filter(|light| light.kind == Light::DIRECTIONAL && light.has_shadows != 0);
        let Some((sun, extent)) = sun.zip(extent) else { return shadowed };
        shadowed.sun = Some(sun.node);
        // With a margin, so that filtering never reads past the edge.
        let whole = 0.6 * extent.max.distance(extent.min).max(0.01);
        let reach = SHADOW_REACH.max(view.distance(view.pose.position.clamp(extent.min, extent.max)) * 1.5);
        let (center, reach) = match whole <= reach {
            true => (extent.center(), libm::exp2f((4.0 * libm::log2f(whole)).ceil() / 4.0)),
            false => (view.pose.point(Vec3::NEG_Z * reach * 0.7).clamp(extent.min, extent.max), reach),
        };
        globals.to_sun = to_map(sun.direction.into(), center, reach, extent).to_cols_array();
        globals.sun_texel = 2.0 * reach / MAP_SIDE as f32;
        shadowed
    }
}

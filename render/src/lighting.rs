//! A frame's lights, and the depth maps that say what the sun and the rain reach.

use std::collections::BTreeSet;

use cuework_actors::protocol::{Frame, Lamp, NodeId};
use cuework_config::limits::MAX_LIGHTS;
use cuework_config::model::LightKind;
use cuework_config::{Bounds, Scene, Template};
use glam::{Mat4, Vec3, Vec4};

use crate::camera::{View, solid_extent};
use crate::table::{Globals, Row, Table};

/// Pixels along each side of a depth map.
pub(crate) const MAP_SIDE: u32 = 4_096;
/// Metres that shadows reach each way from the middle of the view, in a scene that is larger than that.
const SHADOW_REACH: f32 = 30.0;
/// What the brightest light gives. It makes a white surface that faces it about white.
const FULL_LIGHT: f32 = 3.0;
/// Metres at which a point or spot light is measured against a directional one.
const USUAL_DISTANCE: f32 = 2.0;
/// The direction of the sun that the sky has in a scene with no directional light.
const SUN_DIRECTION: Vec3 = Vec3::new(0.35, -0.8, -0.55);
const SUN_COLOR: Vec3 = Vec3::new(1.0, 0.96, 0.88);
/// Point and spot lights that cast shadows, unless the scene says otherwise.
const SHADOWED_LIGHTS: u32 = 16;

/// The lights of a frame that cast shadows.
#[derive(Default)]
pub(crate) struct Shadowed<'a> {
    pub has_sun: bool,
    /// The sun's node, unless it is the sky's own.
    pub sun: Option<NodeId>,
    /// The point and spot lights, each with its place among the lamps' maps.
    pub lamps: Vec<(usize, &'a Lamp)>,
}

/// What lasts from frame to frame of a scene's light.
pub(crate) struct Lighting {
    /// Multiplies intensities, so that designers need keep to no unit.
    scale: f32,
    /// The strength of the sky's own sun.
    sun: f32,
    /// The lamp that has each place among the maps. One keeps its place, so that its maps need not be drawn again.
    places: Vec<Option<NodeId>>,
}

/// The colour of a black body by Planck's law at three wavelengths, such that 6500 K is white.
fn glow_color(kelvin: f32) -> Vec3 {
    let radiance = |kelvin: f32| {
        Vec3::from([0.610, 0.550, 0.465].map(|microns| 1.0 / libm::expm1f(14_388.0 / (microns * kelvin))))
    };
    let color = radiance(kelvin.clamp(1_000.0, 40_000.0)) / radiance(6_500.0);
    color / color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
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
    pub fn new(scene: &Scene) -> Self {
        let (mut brightest, mut has_sun) = (0f32, false);
        let is_lit = |template: &&Template| template.nodes.values().any(|node| node.light.is_some());
        let declared: BTreeSet<_> = scene.objects.iter().map(|(instance, _)| instance.template).collect();
        let lit: Vec<_> = declared.into_iter().map(|id| scene.template(id)).filter(is_lit).collect();
        // A prefab's flash must not dim the level, but where the level has no light of its own it is all there is to go by.
        for template in if lit.is_empty() { scene.templates.iter().collect() } else { lit } {
            let of_states = template.states.values().filter_map(|state| state.dress.intensity).fold(0.0, f32::max);
            for (light, glow) in template.nodes.values().filter_map(|node| node.light.zip(node.look.glow)) {
                let (is_sun, peak) = (light.kind == LightKind::Directional, glow.intensity.max(of_states));
                brightest = brightest.max(if is_sun { peak } else { peak / (USUAL_DISTANCE * USUAL_DISTANCE) });
                has_sun |= is_sun;
            }
        }
        // The sky's sun leaves room for lamps to show.
        let sun = if has_sun {
            0.0
        } else if brightest > 0.0 {
            0.4
        } else {
            0.85
        };
        Self {
            scale: FULL_LIGHT / brightest.max(1e-9),
            sun: sun * FULL_LIGHT * scene.picture.ambient.unwrap_or(1.0),
            places: vec![None; scene.picture.shadowed_lights.unwrap_or(SHADOWED_LIGHTS) as usize],
        }
    }

    /// The rows that `light.wgsl` reads for a light.
    fn rows(&self, Lamp { id, def, glow, world }: &Lamp) -> [Row; 4] {
        let [inner, outer] = def.cone.unwrap_or([0.0, 45.0]).map(|degrees| libm::cosf(degrees.to_radians()));
        let [slope, start] = match def.kind {
            LightKind::Spot => [1.0, -outer].map(|term| term / (inner - outer).max(1e-3)),
            _ => [0.0, 1.0],
        };
        let range = if def.kind == LightKind::Directional { -1.0 } else { def.range.unwrap_or(f32::MAX) };
        let color = glow.color * glow_color(glow.temperature) * (glow.intensity * self.scale);
        let layer = self.places.iter().position(|place| *place == Some(*id)).map_or(-1.0, |place| 6.0 * place as f32);
        [
            world.position.extend(range),
            color.extend(start),
            (world.rotation * Vec3::NEG_Z).extend(slope),
            Vec4::splat(layer),
        ]
        .map(Into::into)
    }

    /// Gives places among the maps to the first of `lamps` that cast shadows.
    fn give_places<'a>(&mut self, lamps: &[&'a Lamp]) -> Vec<(usize, &'a Lamp)> {
        let casting = lamps.iter().filter(|lamp| lamp.def.kind != LightKind::Directional && lamp.def.has_shadows);
        let chosen: Vec<_> = casting.copied().take(self.places.len()).collect();
        for place in &mut self.places {
            place.take_if(|id| chosen.iter().all(|lamp| lamp.id != *id));
        }
        let place = |lamp: &'a Lamp| {
            let find = |wanted| self.places.iter().position(|place| *place == wanted);
            let place = find(Some(lamp.id)).or_else(|| find(None))?;
            self.places[place] = Some(lamp.id);
            Some((place, lamp))
        };
        chosen.into_iter().filter_map(place).collect()
    }

    /// Adds the lights that matter most to the eye, with the sun first.
    pub fn prepare<'a>(
        &mut self,
        frame: &'a Frame,
        view: &View,
        table: &mut Table,
        globals: &mut Globals,
    ) -> Shadowed<'a> {
        let rank = |Lamp { def, glow, world, .. }: &Lamp| match def.kind {
            LightKind::Directional => (1 + u8::from(def.has_shadows), glow.intensity),
            _ => (0, glow.intensity / (1.0 + view.pose.position.distance_squared(world.position))),
        };
        let mut lamps: Vec<_> = frame.lights.iter().map(|lamp| (rank(lamp), lamp)).collect();
        lamps.sort_by(|((a, x), _), ((b, y), _)| b.cmp(a).then(y.total_cmp(x)));
        let lamps: Vec<_> = lamps.into_iter().map(|(_, lamp)| lamp).take(MAX_LIGHTS).collect();
        let mut shadowed = Shadowed { lamps: self.give_places(&lamps), ..Shadowed::default() };
        let (color, direction) = ((SUN_COLOR * self.sun).extend(1.0), SUN_DIRECTION.normalize().extend(0.0));
        let own = [Vec3::ZERO.extend(-1.0), color, direction, Vec4::NEG_ONE].map(Row::from);
        let lights = (self.sun > 0.0).then_some(own).into_iter().chain(lamps.iter().map(|lamp| self.rows(lamp)));
        let lights: Vec<_> = lights.take(MAX_LIGHTS).collect();
        let picture = frame.scene.picture;
        globals.lights = [table.add(&lights), lights.len() as u32];
        (globals.ambient, globals.exposure) = (picture.ambient.unwrap_or(1.0), libm::exp2f(picture.exposure));
        globals.background = picture.background.map_or([0.0; 4], |color| Vec3::from(color.rgb()).extend(1.0).into());

        let sun = lamps.first().filter(|lamp| lamp.def.kind == LightKind::Directional && lamp.def.has_shadows);
        let first = lights.first().filter(|_| sun.is_some() || self.sun > 0.0);
        let Some(([_, _, direction, _], extent)) = first.zip(solid_extent(frame)) else { return shadowed };
        shadowed.has_sun = true;
        shadowed.sun = sun.filter(|_| self.sun == 0.0).map(|lamp| lamp.id);
        // Models reach beyond their bounds at rest.
        let whole = 0.6 * extent.max.distance(extent.min).max(0.01);
        let reach = SHADOW_REACH.max(view.distance(view.pose.position.clamp(extent.min, extent.max)) * 1.5);
        let (center, reach) = match whole <= reach {
            true => (extent.center(), libm::exp2f((4.0 * libm::log2f(whole)).ceil() / 4.0)),
            false => (view.pose.point(Vec3::NEG_Z * reach * 0.7).clamp(extent.min, extent.max), reach),
        };
        globals.to_sun = to_map(Vec3::from_slice(direction), center, reach, extent).to_cols_array();
        globals.sun_texel = 2.0 * reach / MAP_SIDE as f32;
        shadowed
    }
}

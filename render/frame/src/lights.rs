//! A frame's lights and sky.

use std::collections::BTreeSet;

use cuework_actors::protocol::{Lamp, NodeId};
use cuework_config::model::{LightKind, WeatherKind};
use cuework_config::{Scene, Template, Transform};
use glam::Vec3;

use crate::Frame;
use crate::records::{Environment, Light, NONE, Removal};
use crate::tracked::Shown;

/// What the brightest light gives. It makes a white surface that faces it about white.
const FULL_LIGHT: f32 = 3.0;
/// Metres at which a point or spot light is measured against a directional one.
const USUAL_DISTANCE: f32 = 2.0;
/// The direction of the sun that the sky has in a scene with no directional light.
const SUN_DIRECTION: Vec3 = Vec3::new(0.35, -0.8, -0.55);
const SUN_COLOR: Vec3 = Vec3::new(1.0, 0.96, 0.88);
/// Point and spot lights that cast shadows, unless the scene says otherwise.
const SHADOWED_LIGHTS: u32 = 16;

/// The colour of a black body by Planck's law at three wavelengths, such that 6500 K is white.
fn glow_color(kelvin: f32) -> Vec3 {
    let radiance = |kelvin: f32| {
        Vec3::from([0.610, 0.550, 0.465].map(|microns| 1.0 / libm::expm1f(14_388.0 / (microns * kelvin))))
    };
    let color = radiance(kelvin.clamp(1_000.0, 40_000.0)) / radiance(6_500.0);
    color / color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

pub(crate) fn environment(scene: &Scene, has_weather: bool) -> Environment {
    let (picture, weather) = (scene.picture, scene.weather.filter(|own| own.intensity != Some(0.0)));
    Environment {
        background: picture.background.map_or([0.0; 4], |color| Vec3::from(color.rgb()).extend(1.0).into()),
        ambient: picture.ambient.unwrap_or(1.0),
        exposure: libm::exp2f(picture.exposure),
        shadowed_lights: picture.shadowed_lights.unwrap_or(SHADOWED_LIGHTS),
        weather: match weather.filter(|_| has_weather).map(|weather| weather.kind) {
            None => Environment::CLEAR,
            Some(WeatherKind::Snow) => Environment::SNOW,
            Some(_) => Environment::RAIN,
        },
        weather_intensity: weather.map_or(0.0, |weather| weather.intensity.unwrap_or(1.0)),
        wind: weather.map_or([0.0; 3], |weather| weather.wind),
    }
}

/// What a scene's intensities are multiplied by, so that designers need keep to no unit, and the sky's own sun.
pub(crate) fn calibrate(scene: &Scene) -> (f32, Option<Light>) {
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
    let sun = Light {
        node: NONE,
        kind: Light::DIRECTIONAL,
        has_shadows: 1,
        position: [0.0; 3],
        direction: SUN_DIRECTION.normalize().into(),
        color: SUN_COLOR.into(),
        // It leaves room for lamps to show.
        intensity: if brightest > 0.0 { 0.4 } else { 0.85 } * FULL_LIGHT * scene.picture.ambient.unwrap_or(1.0),
        range: 0.0,
        cone: [0.0; 2],
    };
    (FULL_LIGHT / brightest.max(1e-9), Some(sun).filter(|sun| !has_sun && sun.intensity > 0.0))
}

#[derive(Default)]
pub(crate) struct ShownLight {
    /// But for its place.
    wanted: Option<Light>,
    sent: Option<Light>,
}

impl ShownLight {
    pub fn set(&mut self, Lamp { id, def, glow, .. }: &Lamp, scale: f32) {
        let (kind, cone) = match def.kind {
            LightKind::Directional => (Light::DIRECTIONAL, [0.0; 2]),
            LightKind::Spot => (Light::SPOT, def.cone.unwrap_or([0.0, 45.0])),
            _ => (Light::POINT, [0.0; 2]),
        };
        self.wanted = Some(Light {
            node: id.0,
            kind,
            has_shadows: def.has_shadows.into(),
            position: [0.0; 3],
            direction: [0.0; 3],
            color: (glow.color * glow_color(glow.temperature)).into(),
            intensity: glow.intensity * scale,
            range: def.range.filter(|_| kind != Light::DIRECTIONAL).map_or(0.0, |range| range.max(f32::MIN_POSITIVE)),
            cone,
        });
    }
}

impl Shown for ShownLight {
    fn place(&mut self, _: NodeId, world: &Transform, frame: &mut Frame) {
        let (position, direction) = (world.position.into(), (world.rotation * Vec3::NEG_Z).into());
        let light = self.wanted.map(|light| Light { position, direction, ..light });
        frame.lights.extend(light.filter(|&light| self.sent.replace(light) != Some(light)));
    }

    fn remove(self, id: NodeId, frame: &mut Frame) {
        frame.removals.push(Removal { kind: Removal::LIGHT, id: id.0 });
    }
}

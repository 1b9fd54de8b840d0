//! The sky of a game that has no WorldEnvironment.

use cuework::frame;
use godot::classes::environment::{AmbientSource, BgMode, ReflectionSource};
use godot::classes::{Environment, ProceduralSkyMaterial, Sky};
use godot::prelude::*;

use crate::convert::{color, opaque};

/// Much as Cuework's own renderer has it.
pub fn environment(given: &frame::Environment) -> Gd<Environment> {
    let (mut colors, mut sky, mut environment) =
        (ProceduralSkyMaterial::new_gd(), Sky::new_gd(), Environment::new_gd());
    // The exposure goes into all light, since Godot's own would change the colours of texts too.
    let brightness = given.ambient * given.exposure;
    let dimmed = |rgb: [f32; 3]| opaque(rgb.map(|part| part * brightness));
    colors.set_sky_top_color(dimmed([0.24, 0.38, 0.62]));
    colors.set_sky_horizon_color(dimmed([0.56, 0.62, 0.68]));
    colors.set_ground_horizon_color(dimmed([0.3, 0.32, 0.35]));
    colors.set_ground_bottom_color(dimmed([0.11, 0.115, 0.13]));
    sky.set_material(&colors);
    environment.set_sky(&sky);
    environment.set_background(if given.background[3] > 0.0 { BgMode::COLOR } else { BgMode::SKY });
    environment.set_bg_color(color(given.background));
    environment.set_ambient_source(AmbientSource::COLOR);
    environment.set_ambient_light_color(opaque([0.27, 0.3, 0.34]));
    environment.set_ambient_light_energy(brightness);
    environment.set_reflection_source(ReflectionSource::SKY);
    environment
}

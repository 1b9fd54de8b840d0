//! The shadows of point and spot lights.

use cuework_render::Renderer;
use glam::Vec3;
use image::RgbaImage;

use super::{GPU, Photo, SHOT, WALL, photo, photo_with, stage};
use crate::support::{run, submit};
use crate::trials::{require, sweep, turn};

/// How far inside a box of these half sizes the way between two points comes. It is negative if that passes by.
fn depth(from: Vec3, to: Vec3, half: Vec3) -> f32 {
    (0..=400).map(|step| (half - from.lerp(to, step as f32 / 400.0).abs()).min_element()).fold(f32::MIN, f32::max)
}

fn dark(lamps: &str) -> String {
    format!("render.ambient = 0\nrender.exposure = 6\n{WALL}\n{lamps}")
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_lamp_lights_just_what_it_can_see() {
    let counts = std::cell::Cell::new([0; 2]);
    sweep(24, |dice| {
        let lamp = Vec3::new(dice.between(-5.0, 5.0), dice.between(-5.0, 5.0), dice.between(1.0, 5.0));
        let (half, angles) =
            (Vec3::new(dice.between(0.3, 1.5), dice.between(0.3, 1.0), dice.magnitude(0.02, 0.3)), dice.attitude());
        let middle = (lamp + dice.direction().with_z(0.0).normalize() * dice.between(2.0, 3.0))
            .with_z(dice.between(0.3, 0.9) * lamp.z);
        let kind = dice.pick(&["type = 'point'", "type = 'spot', cone = [89, 90]"]);
        let photo = photo(
            &dark(&format!(
                "objects.lamp = {{ position = {lamp}, light = {{ intensity = 1, {kind} }} }}
                objects.slab = {{ position = {middle}, rotation = {angles:?}, shape.box = {} }}",
                half * 2.0
            )),
            0,
        );
        let local = |point: Vec3| turn(angles).inverse() * (point - middle);
        for [x, y] in (0..39 * 39).map(|index| [5 + index % 39 * 5, 5 + index / 39 * 5]) {
            let point = Vec3::new(x as f32 - 99.5, 99.5 - y as f32, 0.0) / 10.0;
            // A few texels of the map, across the wall and off it.
            let around = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y, Vec3::Z * 0.4]
                .map(|aside| point + aside * 0.03 * point.distance(lamp));
            let depths = around.map(|point| depth(local(lamp), local(point), half));
            let is_shaded = depths.iter().all(|&depth| depth > 0.01);
            let is_clear = depths.iter().all(|&depth| depth < -0.08) && point.distance(lamp) < 8.0;
            if (is_shaded || is_clear) && depth(local(Vec3::Z * 10.0), local(point), half) < -0.2 {
                require!(
                    (photo.at(x, y)[0] < 8) == is_shaded,
                    "{point} is {:?} under {lamp} with a slab at {middle}",
                    photo.at(x, y)
                );
                counts.update(|[shaded, clear]| [shaded + usize::from(is_shaded), clear + usize::from(is_clear)]);
            }
        }
        Ok(())
    });
    assert!(counts.get().iter().all(|&count| count > 200), "{counts:?}");
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_light_shines_out_of_its_own_node_and_through_walls_if_it_opts_out() {
    for kind in ["point", "spot", "directional"] {
        let is_lit = |keys: &str, light: &str, more: &str| {
            let lamp = format!(
                "objects.lamp = {{ position = [0, 0, 11], light = {{ type = '{kind}', intensity = 1{light} }}{keys} }}"
            );
            photo(&dark(&format!("{lamp}\n{more}")), 0).at(100, 100)[0] > 100
        };
        let shade = "objects.shade = { position = [0, 0, 11], shape.sphere = 0.5 }";
        let found =
            [is_lit(", shape.sphere = 0.5", "", ""), is_lit("", "", shade), is_lit("", ", shadows = false", shade)];
        assert_eq!(found, [true, false, true], "{kind}");
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_budget_goes_to_the_lamps_that_matter_most() {
    for budget in 0..4 {
        let lamp = |index: i32| {
            let place = format!("position = [{}, 0, 1]", 6 * index - 6);
            let light = format!("light = {{ intensity = {}, range = 2.5 }}", 9 - 4 * index);
            format!("objects.l{index} = {{ {place}, {light} }}\nobjects.s{index} = {{ {place}, shape.sphere = 0.1 }}\n")
        };
        let photo = photo(&dark(&format!("render.shadowed_lights = {budget}\n{}", [0, 1, 2].map(lamp).concat())), 0);
        assert_eq!([40, 100, 160].map(|x| photo.at(x, 90)[0] < 8), [0, 1, 2].map(|rank| rank < budget));
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn kept_shadows_are_those_that_a_new_renderer_draws() {
    let mut simulation = stage(&dark(
        "render.shadowed_lights = 2
        prefabs.lamp = { position = [3, 3, 2], light.intensity = 2 }
        objects.lamp = { position = [0, 0, 3], light.intensity = 1 }
        objects.slab = { position = [2, 0, 1], shape.box = [1, 1, 1] }
        objects.arm = { position = [-2, 0, 1], mesh = 'arm.gltf', animator.clip = 'Swing' }",
    ));
    let mut renderer = Renderer::new(&GPU);
    for command in [
        r#"{"cmd": "teleport", "object": "slab", "position": [0, -2, 1]}"#,
        r#"{"cmd": "spawn", "object": "second", "prefab": "lamp"}"#,
        r#"{"cmd": "teleport", "object": "lamp", "position": [1, 0, 4]}"#,
        r#"{"cmd": "spawn", "object": "third", "prefab": "lamp", "position": [-1, -3, 3]}"#,
        r#"{"cmd": "paint", "object": "slab", "color": [1, 1, 1, 0.5]}"#,
        r#"{"cmd": "despawn", "object": "second"}"#,
        r#"{"cmd": "despawn", "object": "arm"}"#,
    ] {
        submit(&simulation, command);
        run(&mut simulation, 5);
        let kept = renderer.picture(&simulation.engine().draw_list(0, &[]).unwrap(), &SHOT).unwrap();
        assert!(
            Photo(RgbaImage::from_raw(200, 200, kept.pixels).unwrap()).0 == photo_with(&simulation, &[]).0,
            "{command}"
        );
    }
    // The wall, the sky and the slab, and nothing for the maps.
    assert_eq!(renderer.picture(&simulation.engine().draw_list(0, &[]).unwrap(), &SHOT).unwrap().draw_calls, 3);
}

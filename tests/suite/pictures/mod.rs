//! What is where in the renderer's pictures.

mod lamps;
mod particles;
mod surfaces;

use std::sync::LazyLock;

use cuework::Simulation;
use cuework_actors::protocol::Overlay;
use cuework_render::{Gpu, Renderer, Shot};
use image::RgbaImage;

use crate::support::{open, run, submit};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());
pub const SHOT: Shot = Shot { size: [200, 200], camera: None, density: 1.0 };

/// Against black, the camera sees 10 m each way of the plane z = 0, so a metre there is 10 pixels and the origin is at (100, 100).
const STUDIO: &str = "
render.background = [0, 0, 0]
objects.eye = { position = [0, 0, 10], camera.fov = 90 }
materials.red.color = [1, 0, 0]
materials.green.color = [0, 1, 0]
materials.white.roughness = 1
materials.glass.color = [0, 0, 1, 0.5]
materials.dotted.texture = 'dot.png'
";
const WALL: &str = "objects.wall = { position = [0, 0, -0.5], shape.box = [20, 20, 1], materials = ['white'] }";

struct Photo(RgbaImage);

fn stage(scene: &str) -> Simulation {
    open(&format!("{STUDIO}{scene}"), &[])
}

fn photo_with(simulation: &Simulation, overlays: &[Overlay]) -> Photo {
    let picture = Renderer::new(&GPU).picture(&simulation.engine().draw_list(0, overlays).unwrap(), &SHOT).unwrap();
    Photo(RgbaImage::from_raw(200, 200, picture.pixels).unwrap())
}

fn photo(scene: &str, steps: u64) -> Photo {
    let mut simulation = stage(scene);
    run(&mut simulation, steps);
    photo_with(&simulation, &[])
}

type Rgb = [i32; 3];

fn is_lit(color: Rgb) -> bool {
    color.iter().any(|&part| part > 40)
}

fn is_red([red, green, blue]: Rgb) -> bool {
    red > 60 && red > 2 * green.max(blue)
}

fn is_green([red, green, blue]: Rgb) -> bool {
    is_red([green, red, blue])
}

impl Photo {
    fn at(&self, x: u32, y: u32) -> Rgb {
        [0, 1, 2].map(|part| self.0[(x, y)][part].into())
    }

    fn places(&self, test: fn(Rgb) -> bool) -> impl Iterator<Item = [u32; 2]> + Clone {
        (0..200 * 200).map(|index| [index % 200, index / 200]).filter(move |&[x, y]| test(self.at(x, y)))
    }

    /// The left, top, right and bottom of the pixels that pass.
    fn extent(&self, test: fn(Rgb) -> bool) -> [u32; 4] {
        self.places(test).fold([200, 200, 0, 0], |[left, top, right, bottom], [x, y]| {
            [left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)]
        })
    }

    #[track_caller]
    fn assert_extent(&self, test: fn(Rgb) -> bool, expected: [u32; 4]) {
        let found = self.extent(test);
        assert!(
            found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 2),
            "{found:?} is not {expected:?}"
        );
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn shapes_have_their_sizes_and_hide_what_is_behind_them() {
    for (shape, extent, fills_corner) in [
        ("box = [4, 2, 0.01]", [80, 90, 120, 110], true),
        ("sphere = 1", [90, 90, 110, 110], false),
        ("capsule = { radius = 1, height = 4 }", [90, 80, 110, 120], false),
        ("cylinder = { radius = 1, height = 4 }", [90, 78, 110, 122], true),
    ] {
        let behind = "objects.b = { position = [0, 0, -5], shape.box = [15, 15, 0.1], materials = ['green'] }";
        let photo =
            photo(&format!("objects.o = {{ shape.{shape}, materials = ['red'], scale = [-1, 1, 1] }}\n{behind}"), 0);
        photo.assert_extent(is_red, extent);
        photo.assert_extent(is_green, [50, 50, 150, 150]);
        assert_eq!(
            is_red(photo.at(extent[0] + 1, extent[1] + 3 - u32::from(!fills_corner) * 2)),
            fills_corner,
            "{shape}"
        );
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_picture_follows_states_and_paint() {
    let mut simulation = stage(
        "objects.o = { shape.box = [2, 2, 0.01], materials = ['red'], states.Far = { position = [5, 3, 0], visuals.materials = ['green'] }, groups.Go.actions.Do.keyframes = [{ time = 0.1, state = 'Far' }] }
        objects.unseen = { position = [-5, 0, 0], shape.sphere = 1, visible = false }
        objects.off = { position = [0, -5, 0], shape.sphere = 1, enabled = false }",
    );
    submit(&simulation, r#"{"cmd": "execute", "object": "o", "action": "Go"}"#);
    run(&mut simulation, 10);
    let moved = photo_with(&simulation, &[]);
    [is_lit, is_green].into_iter().for_each(|test| moved.assert_extent(test, [140, 60, 160, 80]));
    submit(&simulation, r#"{"cmd": "paint", "object": "o", "color": [1, 0, 0]}"#);
    run(&mut simulation, 1);
    photo_with(&simulation, &[]).assert_extent(is_red, [140, 60, 160, 80]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn glass_blends_textures_show_and_edges_are_smooth() {
    let photo = photo(
        "objects.pane = { position = [-5, 0, 1], shape.box = [2, 2, 0.01], materials = ['glass'] }
        objects.back = { position = [-5, 0, 0], shape.box = [8, 8, 0.01], materials = ['red'], rotation = [0, 0, 10] }
        objects.dot = { position = [5, 0, 0], shape.box = [8, 8, 0.01], materials = ['dotted'] }",
        0,
    );
    let ([red, _, blue], [orange @ .., none]) = (photo.at(44, 100), photo.at(150, 100));
    assert!(red > 100 && blue > 100 && orange[0] > orange[1] && orange[1] > 2 * none, "{red} {blue} {orange:?} {none}");
    assert!(!is_lit(photo.at(111, 61)), "the texture's corner is cut out");
    assert!(
        photo.places(|[red, green, _]| (60..170).contains(&red) && green < 40).filter(|&[x, _]| x < 100).count() > 100
    );
}

#[test]
#[ignore = "needs a GPU adapter"]
fn lights_fall_off_and_have_cones_ranges_and_temperatures() {
    let lit = |light: &str| {
        photo(
            &format!(
                "render.ambient = 0\n{WALL}\nobjects.lamp = {{ position = [0, 0, 2], light = {{ intensity = 100, {light} }} }}"
            ),
            0,
        )
    };
    let point = lit("type = 'point'");
    let [middle, aside, far] = [100, 120, 160].map(|x| point.at(x, 100));
    assert!(
        middle[0] > 220 && (140..175).contains(&aside[0]) && far[0] < 60 && middle[0] == middle[2],
        "{middle:?} {aside:?} {far:?}"
    );
    lit("type = 'spot', cone = [44, 45]").assert_extent(is_lit, [80, 80, 120, 120]);
    assert_eq!(lit("range = 3").at(124, 100), [0; 3]);
    let (warm, cold) = (lit("temperature = 2500").at(120, 100), lit("temperature = 12000").at(120, 100));
    assert!(warm[0] > warm[1] && warm[1] > warm[2] + 30 && cold[2] > cold[0] + 15, "{warm:?} {cold:?}");
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_sun_casts_a_shadow_and_bright_light_keeps_its_hue() {
    let photo = photo(
        &format!(
            "render.ambient = 0\n{WALL}
            materials.lava = {{ color = [0, 0, 0], emissive = [4, 1, 0] }}
            objects.sun = {{ rotation = [0, 45, 0], light = {{ type = 'directional', intensity = 90000 }} }}
            objects.card = {{ position = [0, 0, 5], shape.box = [2, 2, 0.01], materials = ['lava'] }}"
        ),
        0,
    );
    photo.assert_extent(|color| !is_lit(color), [40, 90, 60, 110]);
    let [red, green, blue] = photo.at(100, 100);
    assert!(red > green + 30 && green > blue + 10, "{red} {green} {blue}");
}

/// A square glyph, with these curves held.
fn square(curves: &str) -> Photo {
    let curves: Vec<_> = curves.split_terminator(", ").map(|curve| curve.replace(" = ", " = [[0, ") + "]]").collect();
    let animation =
        format!("text_animations.a.default.layers = [{{ loops = 1, curves = {{ {} }} }}]", curves.join(", "));
    photo(
        &format!(
            "{animation}\ntexts.t = {{ text = '■■', size = 40, position = [50, 50], color = [0, 0, 1], animation = 'a', play_on_start = true }}"
        ),
        1,
    )
}

#[test]
#[ignore = "needs a GPU adapter"]
fn every_channel_of_a_glyph_shows() {
    let plain = square("opacity = 1");
    let [left, top, right, bottom] = plain.extent(is_lit);
    assert!((50..56).contains(&left) && (55..65).contains(&top) && (115..128).contains(&right) && bottom - top > 25);
    assert_eq!((plain.at(65, 75), square("opacity = 0.216").at(65, 75)), ([0, 0, 255], [0, 0, 128]));
    square("translation_x = 20, translation_y = -30")
        .assert_extent(is_lit, [left + 20, top - 30, right + 20, bottom - 30]);
    square("letter_spacing = 25").assert_extent(is_lit, [left, top, right + 25, bottom]);
    let [x, y] = [left - 50, top - 50];
    square("scale_x = 2, scale_y = 2, pivot_x = 0, pivot_y = 0")
        .assert_extent(is_lit, [left + x, top + y, right + x + 30, 2 * bottom - 50]);
    square("shear_x = 1, pivot_y = 0").assert_extent(is_lit, [left + y, top, right + bottom - 50, bottom]);
    square("shear_y = 1, pivot_x = 0").assert_extent(is_lit, [left, top + x, right, bottom + x + 30]);
    square("rotation = 90, pivot_x = 0, pivot_y = 0").assert_extent(is_lit, [100 - bottom, 50 + x, 138 - top, 80 + x]);
    let shadowed = square("shadow_offset_x = 5, shadow_offset_y = 60, shadow_color_r = 1, shadow_color_a = 1");
    shadowed.assert_extent(is_red, [left + 5, top + 60, right + 5, bottom + 60]);
    let [red, green, blue] = square("color_r = 1, color_g = 1, color_a = 0.5").at(65, 75);
    assert!(green > red + 30 && green > blue + 30, "blue and yellow make green, not {red} {green} {blue}");
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_sign_hangs_in_the_world_behind_what_is_nearer() {
    let sign = "texts.t = { text = '■', size = 100, color = [1, 0, 0], play_on_start = true, attach = { object = 'post', pixel_size = 0.05 } }";
    let [left, top, right, bottom] = photo(&format!("objects.post.position = [4, 0, 0]\n{sign}"), 1).extent(is_red);
    assert!((left + right).abs_diff(280) <= 2 && (right - left).abs_diff(38) <= 2, "{left} {right}");
    let screen = "objects.screen = { position = [6, 0, 0.1], shape.box = [4, 9, 0.01] }";
    photo(&format!("objects.post.position = [4, 0, 0]\n{screen}\n{sign}"), 1)
        .assert_extent(is_red, [left, top, 140, bottom]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_particle_flies_and_follows_its_curves() {
    let scene = "objects.o.particles = 'p'
        particles.p = { rate = 0, burst = 1, life = 2, velocity = [4, 0, 0], spread = 0, gravity = [0, -4, 0], size = [0, 8], alpha = 1, color = [[0, [1, 0, 0]], [0.5, [0, 1, 0]]] }";
    photo(scene, 60).assert_extent(is_green, [123, 103, 157, 137]);
    assert!(is_red(photo(scene, 9).at(106, 100)));
    assert!(photo(&scene.replace("[0, 1, 0]", "'#00ff0037'"), 60).at(140, 120)[1].abs_diff(122) < 8);
    assert_eq!(photo(scene, 121).places(is_lit).count(), 0);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn weather_falls_but_not_under_a_roof() {
    for kind in ["rain", "snow"] {
        let weather = format!("weather.kind = '{kind}'\nmaterials.tar.color = [0, 0, 0]");
        let (early, late) = (photo(&weather, 1), photo(&weather, 20));
        assert!(early.places(is_lit).count() > 300 && early.0 != late.0 && late.0 == photo(&weather, 20).0);
        let roof = "objects.roof = { position = [0, 50, 50], shape.box = [120, 1, 120], materials = ['tar'] }";
        assert_eq!(photo(&format!("{weather}\n{roof}"), 20).places(is_lit).count(), 0);
    }
}

const DOOR: &str = "
objects.player = { position = [0.5, 0, 2], interactor = {} }
[objects.door]
shape.box = [1, 1, 0.01]
materials = ['glass']
collider.box = [1, 1, 0.1]
tags = ['>Open', '>Force']
states.Open.position = [3, 0, 0]
groups.Open = { confirm_time = 1, actions.Do.keyframes = [{ time = 1, state = 'Open' }] }
groups.Force = { gates = ['@Root:=Open'], hint = 'It must be open first.', actions.Do.keyframes = [{ time = 1, state = 'Open' }] }
";

#[test]
#[ignore = "needs a GPU adapter"]
fn the_prompt_has_its_ring_and_says_why_a_choice_is_blocked() {
    let is_accent = |[red, green, blue]: Rgb| red > 240 && green > 180 && blue < 90;
    let is_refusal = |[red, green, blue]: Rgb| red > 200 && green < 150 && blue > 90;
    let mut simulation = stage(DOOR);
    run(&mut simulation, 1);
    let idle = photo_with(&simulation, &[]);
    assert!(idle.places(is_refusal).count() > 30 && !is_accent(idle.at(108, 92)));
    submit(&simulation, r#"{"cmd": "use", "object": "player", "pressed": true}"#);
    run(&mut simulation, 15);
    let held = photo_with(&simulation, &[]);
    assert_eq!([(108, 92), (108, 108), (92, 92)].map(|(x, y)| is_accent(held.at(x, y))), [true, false, false]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn every_overlay_draws_something_of_its_own() {
    let more = "navmesh = {}
        objects.floor = { position = [0, -3, 0], collider.box = [8, 1, 8] }
        objects.arm = { position = [-4, 0, 0], mesh = 'arm.gltf' }
        objects.sign = { position = [2, 1, 0], body = {}, constraints.Hinge = { type = 'hinge', limits = [0, 90] } }
        objects.guard = { position = [1, -2.5, 1], agent.patrol = [[3, -2.5, 3], [-3, -2.5, 0]], sight.range = 3 }
        objects.trap = { position = [-1, 0, 0], proximity = { shape = 'sphere', radius = 1 } }
        objects.lever = { position = [0, 5, 0], tags = ['!Pull %Nothing^'] }";
    let mut simulation = stage(&format!("{more}{DOOR}"));
    run(&mut simulation, 1);
    let mut seen = vec![photo_with(&simulation, &[]).0];
    for overlay in Overlay::ALL {
        let Photo(photo) = photo_with(&simulation, &[*overlay]);
        assert!(!seen.contains(&photo), "{overlay:?}");
        seen.push(photo);
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_bulges_trigger_is_drawn_on_request() {
    let [plain, traced] = [false, true].map(|is_drawn| {
        let scene = format!(
            "objects.arm = {{ mesh = 'arm.gltf', bone_groups.arm.bones = ['Elbow', 'Hand'], bulges.hit = {{ group = 'arm', \
             collision_trigger = {{ bone = 'Hand', sphere_radius = 1, draw_debug_trace = {is_drawn} }} }} }}"
        );
        photo_with(&stage(&scene), &[Overlay::Skeleton]).0
    });
    assert!(plain != traced);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn see_through_things_of_every_kind_are_sorted_together() {
    let scene = |depth: i32| {
        format!(
        "objects.pane = {{ shape.box = [20, 20, 0.01], materials = ['glass'] }}
        objects.post.position = [0, 0, {depth}]
        texts.t = {{ text = '■', size = 100, color = [1, 0, 0], play_on_start = true, attach = {{ object = 'post', pixel_size = 0.02 }} }}
        objects.puff = {{ position = [0, -3, {depth}], particles = 'p' }}
        particles.p = {{ rate = 0, burst = 1, velocity = [0, 0, 0], size = 4, alpha = 1, color = [1, 0, 0] }}"
    )
    };
    let (front, back) = (photo(&scene(1), 1), photo(&scene(-1), 1));
    assert_eq!(
        [front.at(100, 102), front.at(100, 133), back.at(100, 102), back.at(100, 127)].map(is_red),
        [true, true, false, false]
    );
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_first_person_view_has_what_is_held_but_not_the_body() {
    let photo = photo(
        "[objects.player]
        controller = {}
        nodes.Nose = { position = [0, 0, -0.3], shape.sphere = 0.1, materials = ['red'] }
        nodes.Eye.camera = {}
        nodes.Torch = { parent = 'Eye', position = [0.2, -0.2, -1], shape.sphere = 0.1, materials = ['green'] }",
        1,
    );
    assert_eq!([is_red, is_green].map(|test| photo.places(test).count() > 0), [false, true]);
}

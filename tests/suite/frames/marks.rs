//! Debug marks, painted finishes and zooming, as a host's frames show them.

use cuework::Simulation;
use cuework::frame::FrameInfo;
use glam::Vec3;
use serde_json::{Value, json};

use super::mirror::Mirror;
use super::{assert_shows_all, viewport};
use crate::random::Dice;
use crate::support::{query, run, simulation};

fn give(simulation: &mut Simulation, command: &Value) -> Vec<Value> {
    simulation.submit(command.to_string().parse::<cuework::Command>().unwrap());
    run(simulation, 1)
}

fn lines(simulation: &mut Simulation) -> Vec<[Vec3; 2]> {
    simulation.frame(1.0, &viewport()).unwrap().lines.iter().map(|line| [line.start.into(), line.end.into()]).collect()
}

#[test]
fn a_mark_is_where_it_was_put_for_as_long_as_it_was_asked() {
    for seed in 0..30 {
        let dice = &mut Dice(seed);
        let (steps, ends) = (1 + dice.below(40), [dice.place(), dice.place()]);
        let [from, to] = ends.map(|end| Vec3::from(end.map(|part| part as f32)));
        let mut world = simulation("[objects.crate]");
        give(
            &mut world,
            &json!({ "cmd": "draw_arrow", "from": ends[0], "to": ends[1], "duration": steps as f64 / 60.0 }),
        );
        for _ in 0..steps {
            let lines = lines(&mut world);
            assert_eq!(lines[0], [from, to]);
            assert!(lines[1..].iter().all(|&[tip, barb]| tip == to && (barb - to).dot(from - to) > 0.0));
            run(&mut world, 1);
        }
        assert!(lines(&mut world).is_empty());

        give(&mut world, &json!({ "cmd": "draw_crosshair", "position": ends[0], "size": 0.5 }));
        assert_eq!(lines(&mut world), Vec3::AXES.map(|axis| [from - axis * 0.5, from + axis * 0.5]));
        run(&mut world, 1);
        assert!(lines(&mut world).is_empty());
    }
}

#[test]
#[cfg(feature = "script")]
fn a_script_that_draws_for_ever_keeps_only_the_newest_marks() {
    let source = "function onTick() for _ = 1, 20 do debugDraw.crosshair({ 0, 0, 0 }, { duration = 1000 }) end \
                  debugDraw.arrow({ 0, 0, 0 }, { 0, 9, 0 }) end";
    let files =
        move |path: &str| Ok(if path == "draw.lua" { source } else { "objects.pen.script = 'draw.lua'" }.into());
    let mut world = Simulation::new(&cuework::Scene::read("scene.toml", files).unwrap(), 1);
    assert_eq!(run(&mut world, 250), Vec::<Value>::new());
    let lines = lines(&mut world);
    assert_eq!((lines.len(), lines[3 * 4095]), (3 * 4095 + 5, [Vec3::ZERO, Vec3::Y * 9.0]));
}

#[test]
fn paint_replaces_only_the_values_that_it_names() {
    let scene = "materials.tin = { metallic = 0.5, roughness = 0.25 }\n\
                 objects.a = { shape.sphere = 1, materials = ['tin'] }\nobjects.b = { shape.sphere = 1, materials = ['tin'] }";
    let (mut world, mut mirror) = (simulation(scene), Mirror::default());
    let mut materials = Vec::new();
    let mut paint = |mut fields: Value| {
        (fields["cmd"], fields["object"]) = ("paint".into(), "a".into());
        let events = give(&mut world, &fields);
        let frame = world.frame(1.0, &viewport()).unwrap();
        materials.extend_from_slice(&frame.materials);
        mirror.apply(frame);
        assert_shows_all(&mirror, &world);
        let [a, b] = [0, 1].map(|part| materials[mirror.parts[&part].part.material as usize]);
        assert_eq!((b.emissive, b.metallic, b.roughness), ([0.0; 3], 0.5, 0.25));
        (a.emissive, a.metallic, a.roughness, events.len())
    };
    assert_eq!(paint(json!({ "emissive": [4, 1, 0] })), ([4.0, 1.0, 0.0], 0.5, 0.25, 0));
    assert_eq!(paint(json!({ "roughness": 1 })), ([4.0, 1.0, 0.0], 0.5, 1.0, 0));
    assert_eq!(paint(json!({ "color": "#ff0000" })), ([4.0, 1.0, 0.0], 0.5, 1.0, 0));
    assert_eq!(paint(json!({ "metallic": 2 })), ([4.0, 1.0, 0.0], 0.5, 1.0, 1));
    assert_eq!(paint(json!({})), ([0.0; 3], 0.5, 0.25, 0));
}

#[test]
fn paint_that_changes_in_every_step_does_not_pile_materials_up() {
    let (mut world, mut held) = (simulation("objects.a.shape.sphere = 1"), 0);
    for step in 0..9000 {
        give(&mut world, &json!({ "cmd": "paint", "object": "a", "roughness": f64::from(step) / 9000.0 }));
        let frame = world.frame(1.0, &viewport()).unwrap();
        held = frame.materials.len() + if frame.info.flags & FrameInfo::RESET == 0 { held } else { 0 };
        assert!(held < 4200 && frame.parts.len() == 1);
    }
}

#[test]
fn the_wheel_magnifies_the_focus_only_while_it_is_inspected() {
    for (notches, most) in [(1, 4.0), (4, 4.0), (7, 20.0), (30, 3.0), (-2, 4.0), (5, 1.0)] {
        let mut world = simulation(&format!(
            "objects.hero = {{ controller.max_zoom = {most:?}, interactor = {{ focus_trigger = 'hold', eye = [0, 0, 0] }} }}
             objects.note = {{ position = [0, 0, -1], tags = ['!Read'], groups.Read = {{}} }}"
        ));
        let magnified = |world: &mut Simulation| {
            let fov = world.frame(1.0, &viewport()).unwrap().info.camera.fov;
            libm::tan(35_f64.to_radians()) / f64::from(libm::tanf(fov.to_radians() / 2.0))
        };
        let wheel = json!({ "cmd": "scroll", "delta": notches });
        run(&mut world, 2);
        give(&mut world, &wheel);
        assert!((magnified(&mut world) - 1.0).abs() < 1e-4);
        give(&mut world, &json!({ "cmd": "key", "key": "E", "pressed": true }));
        give(&mut world, &wheel);
        world.load_bytes(&world.save_bytes().unwrap()).unwrap();
        run(&mut world, 5);
        let wanted = libm::exp2(f64::from(notches) / 4.0).clamp(1.0, most);
        assert!((magnified(&mut world) - wanted).abs() < 1e-3, "{notches} notches");
        assert!((query(&world, "hero")["controller"]["zoom"].as_f64().unwrap() - wanted).abs() < 1e-3);
        give(&mut world, &json!({ "cmd": "key", "key": "E", "pressed": false }));
        run(&mut world, 40);
        assert!((magnified(&mut world) - 1.0).abs() < 1e-4);
    }
}

//! The frames that a host draws.

mod marks;
pub mod mirror;

use cuework::command::{Despawn, Execute, Paint, Spawn, Teleport};
use cuework::frame::{Camera, FrameInfo, Overlay, Part, Sheet, Viewport};
use cuework::{Command, Error, NodeId, Simulation};
use cuework_frame::{FrameBuilder, Shot};
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::random::Dice;
use crate::support::{COURTYARD, COURTYARD_SCRIPT, GALLERY, GALLERY_SCRIPT, open, query, run, scene, simulation};
use mirror::Mirror;

fn viewport() -> Viewport {
    Viewport::new(640, 360)
}

/// Holds a host's mirror to what a viewer would get who looks at every node for the first time.
#[track_caller]
pub fn assert_shows_all(mirror: &Mirror, simulation: &Simulation) {
    let Camera { position, rotation, fov, .. } = mirror.info.camera;
    let pose =
        cuework_config::Transform { position: position.into(), rotation: Quat::from_array(rotation), scale: Vec3::ONE };
    let (list, mut fresh) = (simulation.engine().draw_list(0, &[]).unwrap(), Mirror::default());
    let shot = Shot { size: viewport().size, camera: list.camera.is_none().then_some((pose, fov)), density: 1.0 };
    fresh.apply(FrameBuilder::new(8_192).build(&list, &[], &shot));
    assert_eq!(mirror.info.camera, fresh.info.camera);
    let [kept, whole] = [mirror, &fresh].map(Mirror::picture);
    let only_in = |these: &[String], those: &[String]| these.iter().find(|line| !those.contains(line)).cloned();
    assert_eq!((only_in(&kept, &whole), only_in(&whole, &kept)), (None, None), "at tick {}", simulation.tick());
}

/// Plays a script, with rollbacks, loads and paint on the way, and compares frames with the whole now and then.
fn sweep(mut simulation: Simulation, script: &[Vec<Command>], dice: &mut Dice, odds: usize) {
    let (mut mirror, mut snapshot, mut jumps) = (Mirror::default(), simulation.snapshot().unwrap(), 0);
    while let Some(commands) = script.get(simulation.tick() as usize) {
        commands.iter().for_each(|command| simulation.submit(command.clone()));
        if dice.one_in(odds) {
            let names: Vec<_> = simulation.engine().store().objects().map(|owner| owner.name().clone()).collect();
            simulation.submit(Paint::new(names[dice.below(names.len())].clone()).random(!dice.one_in(3)));
        }
        run(&mut simulation, 1);
        match dice.below(4 * odds) {
            0 | 1 => snapshot = simulation.snapshot().unwrap(),
            2 if jumps < 4 => (jumps, ()) = (jumps + 1, simulation.restore(&snapshot).unwrap()),
            3 => simulation.load_bytes(&simulation.save_bytes().unwrap()).unwrap(),
            4 => _ = simulation.poses(0.5),
            _ => {}
        }
        for _ in 0..dice.below(3) {
            mirror.apply(simulation.frame(dice.pick(&[0.0, 0.3, 1.0]), &viewport()).unwrap());
        }
        if dice.one_in(odds) {
            mirror.apply(simulation.frame(1.0, &viewport()).unwrap());
            assert_shows_all(&mirror, &simulation);
            let again = simulation.frame(1.0, &viewport()).unwrap();
            let counts = [
                again.removals.len(),
                again.parts.len(),
                again.placements.len(),
                again.skins.len(),
                again.sheets.len(),
            ];
            assert_eq!(counts, [0; 5]);
        }
    }
}

fn script_of(path: &str, ticks: usize) -> Vec<Vec<Command>> {
    let mut script = vec![Vec::new(); ticks];
    for line in std::fs::read_to_string(path).unwrap().lines().filter(|line| line.starts_with('{')) {
        let mut line: Value = serde_json::from_str(line).unwrap();
        let tick = line.as_object_mut().unwrap().remove("tick").unwrap().as_u64().unwrap();
        script.get_mut(tick as usize).into_iter().for_each(|due| due.push(line.to_string().parse().unwrap()));
    }
    script
}

#[test]
fn changes_add_up_to_the_whole_in_random_scenes() {
    for seed in 0..40 {
        let dice = &mut Dice(seed);
        let mut data: Value = serde_json::from_str(&dice.scene()).unwrap();
        for prefab in data["prefabs"].as_object_mut().unwrap().values_mut() {
            prefab["shape"] = json!({ "sphere": 0.5 });
            for node in prefab["nodes"].as_object_mut().into_iter().flat_map(|nodes| nodes.values_mut()) {
                node["shape"] = json!({ "box": [1, 2, 3] });
            }
        }
        data["objects"]["still"] = json!({});
        sweep(simulation(&data.to_string()), &dice.script(80), dice, 3);
    }
}

#[test]
#[cfg(feature = "script")]
fn changes_add_up_to_the_whole_in_the_examples() {
    let vault =
        ["scene.toml", "script.jsonl"].map(|file| format!("{}/examples/vault/{file}", env!("CARGO_MANIFEST_DIR")));
    for (scene, script, ticks) in
        [(COURTYARD, COURTYARD_SCRIPT, 300), (GALLERY, GALLERY_SCRIPT, 300), (&vault[0], &vault[1], 900)]
    {
        sweep(Simulation::open(scene, 1).unwrap(), &script_of(script, ticks), &mut Dice(ticks as u64), 25);
    }
}

#[test]
fn shapes_fill_the_boxes_that_their_nodes_give_them() {
    for seed in 0..60 {
        let dice = &mut Dice(seed);
        let ([x, y, z], scale) =
            (dice.vector(&[0.1, 1.0, 7.0]).map(|size| size as f32), dice.vector(&[-2.0, 0.5, 1.0]));
        let (shape, size) = match seed % 4 {
            0 => (json!({ "box": [x, y, z] }), [x, y, z]),
            1 => (json!({ "sphere": x }), [2.0 * x; 3]),
            2 => (json!({ "cylinder": { "radius": x, "height": y } }), [2.0 * x, y, 2.0 * x]),
            _ => (json!({ "capsule": { "radius": x, "height": 2.0 * x + y } }), [2.0 * x, 2.0 * x + y, 2.0 * x]),
        };
        let object = json!({ "shape": shape, "position": dice.place(), "rotation": dice.angles(), "scale": scale });
        let (mut simulation, mut mirror) =
            (simulation(&json!({ "objects": { "o": object } }).to_string()), Mirror::default());
        mirror.apply(simulation.frame(1.0, &viewport()).unwrap());
        let root = &query(&simulation, "o")["nodes"]["Root"];
        let numbers = |key: &str| serde_json::from_value::<Vec<f32>>(root[key].clone()).unwrap();
        let [position, scale] = ["world_position", "scale"].map(|key| Vec3::from_slice(&numbers(key)));
        let to_node =
            Mat4::from_scale_rotation_translation(scale, Quat::from_slice(&numbers("world_rotation")), position)
                .inverse();
        let placed = &mirror.parts[&0];
        let within = |vertex| (to_node * Mat4::from(placed.matrix.unwrap())).transform_point3(vertex).abs();
        let reach = mirror.vertices(placed).into_iter().map(within).fold(Vec3::ZERO, Vec3::max);
        assert!(reach.abs_diff_eq(Vec3::from(size) / 2.0, 2e-3), "{object}: {reach}");
    }
}

#[test]
fn skins_and_morphs_give_the_simulations_own_vertices_within_their_bounds() {
    let (file, root) = crate::models::face();
    let face = open("objects.o = { mesh = 'm.glb', animator.clip = 'Smile' }", &file.glb(root));
    for mut simulation in [face, open("objects.o = { mesh = 'arm.gltf', animator.clip = 'Bend' }", &[])] {
        let (mut mirror, mut shapes) = (Mirror::default(), Vec::new());
        for _ in 0..12 {
            run(&mut simulation, 4);
            mirror.apply(simulation.frame(1.0, &viewport()).unwrap());
            let mut vertices = Vec::new();
            for placed in mirror.parts.values() {
                let (bounds, own) = (placed.form.as_ref().unwrap().0, mirror.vertices(placed));
                assert!(own.iter().all(|at| at.clamp(bounds.min.into(), bounds.max.into()).abs_diff_eq(*at, 1e-5)));
                vertices.extend(own.into_iter().map(|at| Mat4::from(placed.matrix.unwrap()).transform_point3(at)));
            }
            let wanted = simulation.vertices(NodeId(0));
            assert!(
                vertices.len() == wanted.len()
                    && vertices.iter().zip(&wanted).all(|(a, b)| a.abs_diff_eq((*b).into(), 1e-5))
            );
            shapes.push(wanted);
        }
        assert_ne!(shapes[0], shapes[5]);
    }
}

#[test]
fn a_frame_holds_only_what_has_changed() {
    let mut simulation = simulation(
        "prefabs.prop = { shape.box = [1, 1, 1], states.Up.position = [0, 60, 0], groups.Rise = { easing = 'linear', actions.a.keyframes = [{ time = 1, state = 'Up' }] } }",
    );
    (0..500).for_each(|index| simulation.submit(Spawn::new(format!("p{index}"), "prop")));
    let mut next = |command: Option<Command>, alpha: f32| {
        command.into_iter().for_each(|command| simulation.submit(command));
        run(&mut simulation, 1);
        simulation.frame(alpha, &viewport()).unwrap().clone()
    };
    let first = next(None, 1.0);
    assert_eq!(
        (first.info.flags, first.meshes.len(), first.materials.len(), first.parts.len()),
        (FrameInfo::RESET, 1, 1, 500)
    );
    let painted = next(Some(Paint::new("p7").random(true).into()), 1.0);
    assert_eq!((painted.parts.len(), painted.parts[0].flags, painted.placements.len()), (1, Part::PAINTED, 0));
    assert_eq!(next(Some(Despawn::new("p8").into()), 1.0).removals.len(), 1);
    let teleported = next(Some(Teleport::new("p9").position([1.0, 0.0, 0.0]).into()), 0.25);
    assert_eq!(Vec::from_iter(teleported.placements.iter().map(|placement| placement.matrix.rows[3])), [1.0]);
    next(Some(Execute::new("p10").action("Rise").into()), 1.0);
    let blended = next(None, 0.25);
    assert!(blended.placements.len() == 1 && (blended.placements[0].matrix.rows[7] - 1.25).abs() < 1e-4);
    assert_eq!((blended.poses.len(), blended.parts.len(), blended.meshes.len()), (1, 0, 0));

    simulation.reload_scene(&scene("objects.ball.shape.sphere = 1")).unwrap();
    let reloaded = simulation.frame(1.0, &viewport()).unwrap();
    assert_eq!((reloaded.info.flags, reloaded.parts.len(), reloaded.meshes[0].id), (FrameInfo::RESET, 1, 0));
}

#[test]
fn glyph_quads_have_ink_in_the_atlas_and_lie_on_their_glyphs() {
    for (size, density) in [(9, 1.0), (40, 2.0), (200, 1.0)] {
        let mut simulation = simulation(&format!("texts.t = {{ text = 'Hog 7', size = {size}, position = [30, 50] }}"));
        let (mut viewport, mut mirror) = (viewport(), Mirror::default());
        viewport.density = density;
        run(&mut simulation, 200);
        mirror.apply(simulation.frame(1.0, &viewport).unwrap());
        let (matrix, quads) = &mirror.sheets[&0];
        let glyphs =
            simulation.glyphs(cuework::TextId(0)).iter().filter(|glyph| !glyph.has(cuework::Glyph::WHITESPACE));
        assert_eq!(quads.len(), 4);
        for (quad, glyph) in quads.iter().zip(glyphs) {
            let middle = Vec3::new(quad.corners[0] + quad.corners[4], quad.corners[1] + quad.corners[5], 0.0) / 2.0;
            let at = Mat4::from(*matrix).transform_point3(middle) / density - Vec3::new(30.0, 50.0, 0.0);
            let [x, baseline] = glyph.position;
            assert!(
                (x..x + glyph.advance).contains(&at.x) && (baseline - glyph.size..baseline).contains(&at.y),
                "{at}"
            );
            assert!(mirror.ink(quad) > 255 * size);
        }
    }
}

#[test]
fn the_prompt_comes_as_words_and_as_quads_and_overlays_as_lines() {
    let mut simulation = simulation(
        "objects.hero = { position = [0, 0, 1], interactor.eye = [0, 0, 0], camera = {} }
        objects.door = { shape.box = [0.1, 0.1, 0.1], tags = ['!Open'], groups.Open.label = 'Öffnen' }",
    );
    run(&mut simulation, 2);
    let mut viewport = viewport();
    viewport.overlays.push(Overlay::Bounds);
    let frame = simulation.frame(1.0, &viewport).unwrap();
    let words = [frame.choices[0].verb, frame.choices[0].label].map(|span| &frame.text[span.range()]);
    assert_eq!((words, frame.prompt.unwrap().chosen, frame.cameras.len()), (["Open", "Öffnen"], 0, 1));
    assert!(frame.sheets.iter().any(|sheet| sheet.id == Sheet::PROMPT) && frame.lines.len() >= 12);
}

#[test]
fn a_viewport_that_makes_no_sense_is_refused_and_loses_nothing() {
    let mut simulation = simulation("objects.ball.shape.sphere = 1");
    let camera = |position: f32, w: f32, fov: f32| Some(Camera::new([position; 3], [0.0, 0.0, 0.0, w], fov));
    for (size, density, camera, words) in [
        ([0, 9], 1.0, None, "0 by 9"),
        ([9, 9], f32::NAN, None, "density"),
        ([9, 9], 1.0, camera(0.0, 1.0, 180.0), "field of view"),
        ([9, 9], 1.0, camera(0.0, 0.0, 50.0), "quaternion"),
        ([9, 9], 1.0, camera(f32::INFINITY, 1.0, 50.0), "finite"),
    ] {
        let mut viewport = viewport();
        (viewport.size, viewport.density, viewport.camera) = (size, density, camera);
        assert!(matches!(simulation.frame(1.0, &viewport), Err(Error::Invalid(why)) if why.contains(words)));
    }
    assert_eq!(simulation.frame(f32::NAN, &viewport()).unwrap().poses.len(), 1);
}

#[test]
fn an_audio_thread_mixes_what_the_stepping_thread_would() {
    let [mut here, mut there] = [0, 1].map(|_| Simulation::open(COURTYARD, 1).unwrap());
    let (handle, mut wanted) = (there.mix_handle(), vec![0.0; 1_600 * 50]);
    let listener = std::thread::spawn(move || {
        let (mut heard, mut block) = (Vec::new(), [0.0; 254]);
        while heard.len() < 1_600 * 50 {
            let count = handle.mix(&mut block);
            heard.extend_from_slice(&block[..count]);
        }
        heard
    });
    for simulation in [&mut here, &mut there] {
        crate::support::submit(simulation, r#"{"cmd": "interact", "object": "bell"}"#);
        run(simulation, 50);
    }
    here.mix(&mut wanted);
    assert!(wanted.iter().any(|&sample| sample != 0.0) && listener.join().unwrap() == wanted);
}

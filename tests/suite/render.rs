//! The renderer against the CPU, the render actor, and `cuework render`.

use crossbeam::channel::{Receiver, Sender, bounded};
use cuework::command::{Signal, Spawn};
use cuework::{NodeId, Simulation};
use cuework_actors::protocol::{DrawList, Overlay};
use cuework_render::{RenderError, RenderHandle, Renderer, Screen, Shot};
use image::AnimationDecoder;

use crate::pictures::{GPU, SHOT};
use crate::support::{COURTYARD, COURTYARD_SCRIPT, Shell, WORKSHOP, YARD, open, run, simulation, submit};

#[track_caller]
pub fn assert_deforms_as_the_cpu_does(simulation: &Simulation, tolerance: f32) {
    let (cpu, gpu) = (
        simulation.vertices(NodeId(0)),
        Renderer::new(&GPU).vertices(&simulation.engine().draw_list(0, &[]).unwrap()).unwrap(),
    );
    let error = cpu.iter().zip(&gpu).map(|(cpu, gpu)| gpu.distance((*cpu).into())).fold(0.0, f32::max);
    assert!(cpu.len() == gpu.len() && cpu.len() >= 3 && error < tolerance, "{error} apart");
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_gpu_morphs_skins_and_bulges_as_the_cpu_does() {
    let (file, root) = crate::models::face();
    let mut face = open("objects.o = { mesh = 'm.glb', animator.clip = 'Smile' }", &file.glb(root));
    run(&mut face, 20);
    assert_deforms_as_the_cpu_does(&face, 1e-5);

    let arm =
        "[objects.o]\nmesh = 'arm.gltf'\nanimator.clip = 'Bend'\nbone_groups.arm.bones = ['Shoulder', 'Elbow', 'Hand']";
    let mut skinned = Vec::new();
    for bulges in [
        "",
        "a = { % }",
        "a = { % }, b = { %, strength = 5 }",
        "a = { % }, b = { %, strength = 0.5, composition = 're_skinning' }",
    ] {
        let bulges = bulges.replace('%', "group = 'arm', responses = [{ signal = 's' }]");
        let mut simulation = open(&format!("{arm}\nbulges = {{ {bulges} }}"), &[]);
        run(&mut simulation, 30);
        simulation.submit(Signal::new("o", "s").direction([1.0, 0.0, 0.0]));
        run(&mut simulation, 4);
        assert_deforms_as_the_cpu_does(&simulation, 1e-5);
        assert!(!skinned.contains(&simulation.vertices(NodeId(0))), "{bulges} changes nothing");
        skinned.push(simulation.vertices(NodeId(0)));
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_gpu_turns_the_normals_of_bulges_as_the_cpu_does() {
    for seed in 0..4 {
        let simulation = crate::characters::parts::swollen(&mut crate::random::Dice(seed)).0;
        let gpu = Renderer::new(&GPU).normals(&simulation.engine().draw_list(0, &[]).unwrap()).unwrap();
        let cpu = simulation.normals(NodeId(0));
        let error = cpu.iter().zip(&gpu).map(|(cpu, gpu)| gpu.distance((*cpu).into())).fold(0.0, f32::max);
        assert!(cpu.len() == gpu.len() && error < 1e-4, "{error} apart");
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_part_is_drawn_only_while_it_is_shown_and_in_the_material_that_a_state_gives_it() {
    let (mut trial, mut renderer) = (crate::characters::parts::badged(), Renderer::new(&GPU));
    let mut look = |group: Option<&str>| {
        if let Some(group) = group {
            trial.give(serde_json::json!({ "cmd": "execute", "object": "o", "action": group }));
            trial.step(1);
        }
        let mut frame = trial.0.engine().draw_list(0, &[]).unwrap();
        frame.look_from((cuework_config::Transform::aimed([0.0, 1.0, 3.0].into(), [0.0, 1.0, 0.0].into()), 50.0));
        let picture = renderer.picture(&frame, &SHOT).unwrap();
        let reds = picture.pixels.chunks(4).filter(|pixel| pixel[0] / 2 > pixel[1].max(pixel[2])).count();
        (renderer.vertices(&frame).unwrap().len(), reds)
    };
    let [hidden, shown, gilt] = [None, Some("Show"), Some("Gild")].map(&mut look);
    assert!(shown.0 == hidden.0 + 6 && shown.1 == 0 && gilt.1 > 100, "{hidden:?}, {shown:?}, {gilt:?}");
}

#[test]
#[ignore = "needs a GPU adapter"]
fn draw_calls_do_not_grow_with_props_or_particles() {
    let calls = |props: u32, particles: u32| {
        let mut simulation = simulation(&format!(
            "materials = {{ a.color = [1, 0, 0], b.metallic = 1 }}
            prefabs.0 = {{ shape.box = [1, 2, 1], materials = ['a'] }}
            prefabs.1 = {{ shape.box = [1, 1, 1], materials = ['b'] }}
            particles.p = {{ burst = {particles}, max = {particles} }}
            objects.fire.particles = 'p'"
        ));
        for prop in 0..props {
            simulation.submit(Spawn::new(format!("p{prop}"), (prop % 2).to_string()).position([
                (prop % 100) as f32 * 2.0,
                0.0,
                (prop / 100) as f32 * 2.0,
            ]));
        }
        run(&mut simulation, 1);
        let frame = simulation.engine().draw_list(0, &[]).unwrap();
        assert_eq!(frame.draws.len(), props as usize);
        Renderer::new(&GPU).picture(&frame, &SHOT).unwrap().draw_calls
    };
    // The props for the sun and for the eye, the sky, and the emitter.
    assert_eq!([calls(10, 1), calls(10_000, 5_000)], [4, 4]);
}

#[test]
fn frames_and_mixing_leave_the_hash_alone() {
    let [mut watched, mut unwatched] = [0, 1].map(|_| Simulation::open(COURTYARD, 1).unwrap());
    for simulation in [&watched, &unwatched] {
        submit(simulation, r#"{"cmd": "interact", "object": "bell"}"#);
        submit(simulation, r#"{"cmd": "key", "key": "W", "pressed": true}"#);
    }
    for _ in 0..60 {
        assert!(!watched.engine().draw_list(0, Overlay::ALL).unwrap().lines.is_empty());
        watched.mix(&mut [0.0; 1_600]);
        assert_eq!((run(&mut watched, 1), watched.hash()), (run(&mut unwatched, 1), unwatched.hash()));
    }
}

/// Says which frame it has been given, and then waits to be let go.
struct Stalled(Sender<f64>, Receiver<()>);

impl Screen for Stalled {
    fn show(&mut self, frame: &DrawList, _: &Shot) -> Result<(), RenderError> {
        self.0.send(frame.seconds).unwrap();
        _ = self.1.recv();
        Ok(())
    }
}

#[test]
fn a_stalled_screen_holds_up_no_step_and_then_gets_the_latest_frame() {
    let ((tell, shown), (release, gate)) = (bounded(1), bounded(0));
    let (mut simulation, projector) = (simulation(YARD), RenderHandle::start(Stalled(tell, gate)).unwrap());
    projector.feed(simulation.engine().draw_list(0, &[]).unwrap(), SHOT);
    assert_eq!(shown.recv(), Ok(0.0));
    for _ in 0..600 {
        simulation.step().unwrap();
        projector.feed(simulation.engine().draw_list(0, &[]).unwrap(), SHOT);
    }
    drop(release);
    assert_eq!(shown.recv(), Ok(10.0));
}

#[test]
fn frames_blend_between_ticks_but_not_across_a_teleport() {
    let mut simulation = simulation("objects = { near.shape.sphere = 1, far.shape.sphere = 1 }");
    let before = simulation.engine().draw_list(0, &[]).unwrap();
    submit(&simulation, r#"{"cmd": "teleport", "object": "near", "position": [1, 0, 0]}"#);
    submit(&simulation, r#"{"cmd": "teleport", "object": "far", "position": [9, 0, 0]}"#);
    run(&mut simulation, 1);
    let blended = simulation.engine().draw_list(0, &[]).unwrap().blended(&before, 0.25);
    assert_eq!(Vec::from_iter(blended.draws.iter().map(|draw| draw.world.position.x)), [0.25, 9.0]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_log_gives_the_pictures_that_its_run_does() {
    let shell = Shell::new();
    shell
        .cuework(&["run", COURTYARD, "--script", COURTYARD_SCRIPT, "--ticks", "200", "--record", "log"])
        .expect(0, &[]);
    let render = |arguments: &[&str]| shell.cuework(&[&["render", "--size", "160x90"], arguments].concat());
    render(&[COURTYARD, "--script", COURTYARD_SCRIPT, "--tick", "180", "--out", "scene.png"]).expect(0, &["1 picture"]);
    render(&["log", "--tick", "160", "--to", "900", "--every", "20", "--out", "log.png"])
        .expect(0, &["3 pictures", "ends at tick 200"]);
    let decoder = image::codecs::png::PngDecoder::new(std::io::Cursor::new(shell.read("log.png"))).unwrap();
    let film = decoder.apng().unwrap().into_frames().collect_frames().unwrap();
    assert_eq!((film.len(), film[0].delay().numer_denom_ms()), (3, (1_000, 3)));
    assert!(
        *film[1].buffer() == image::open(shell.path("scene.png")).unwrap().into_rgba8()
            && film[0].buffer() != film[1].buffer()
    );
    render(&["log", "--tick", "201", "--out", "late.png"]).expect(2, &["ends at tick 200"]);
    render(&["log", "--out", "no/folder.png"]).expect(2, &["no/folder.png", "help"]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_scene_with_no_camera_is_framed_at_any_size() {
    for size in [0.5, 300.0] {
        let scene = format!(
            "render.background = [0, 0, 0]\nobjects.o = {{ position = [50, -20, 7], shape.box = [{size}, {size}, {size}] }}"
        );
        let shell = Shell::new();
        shell
            .write("s.toml", scene)
            .cuework(&["render", "s.toml", "--size", "100x200", "--out", "s.png"])
            .expect(0, &[]);
        let picture = image::open(shell.path("s.png")).unwrap().into_luma8();
        let columns: Vec<_> = (0..100).filter(|&x| (0..200).any(|y| picture[(x, y)][0] > 20)).collect();
        assert!((4..=6).contains(&columns[0]) && (88..=92).contains(&columns.len()), "{columns:?}");
    }
}

#[test]
fn with_no_adapter_it_says_what_to_install_and_bad_arguments_are_refused() {
    let shell = Shell::new();
    let output = shell
        .write("old.png", b"\x89PNG kept")
        .command(&["render", WORKSHOP, "--out", "old.png"])
        .env("WGPU_BACKEND", "gl")
        .output()
        .unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers"));
    assert_eq!(shell.read("old.png"), b"\x89PNG kept");
    for (flag, words) in [
        ("--size=0x10", "800x600"),
        ("--overlay=bonds", "bounds"),
        ("--eye=1,2", "three numbers"),
        ("--eye=1,2,nan", "three numbers"),
        ("--to=999999999", "--every"),
    ] {
        shell.cuework(&["render", WORKSHOP, "--out", "a.png", flag]).expect(2, &[words]);
    }
    shell.cuework(&["render", WORKSHOP, "--out", "a.gif"]).expect(2, &["only PNG"]);
    shell.write("s.toml", "").cuework(&["render", "s.toml", "--out", "s.toml"]).expect(2, &["overwrite"]);
}

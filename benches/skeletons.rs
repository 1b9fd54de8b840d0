//! Characters of 64 joints that blend two clips, each keyed 30 times a second in position and rotation.

use std::f32::consts::TAU;
use std::hint::black_box;

use cuework::command::{Attach, SetVelocity, Spawn};
use cuework::{Scene, Simulation};
use serde_json::json;

use crate::bench::{Bench, frame, godot, peer, stepper};
use crate::gltf::Gltf;

const COUNT: usize = 1_000;
const JOINTS: usize = 64;
const LAP_TICKS: usize = 60;

/// Seven chains of nine joints on one root, as the peer has them.
fn model() -> Vec<u8> {
    let mut file = Gltf::default();
    let times = || (0..=30).map(|key| key as f32 / 30.0);
    let input = file.accessor("SCALAR", times());
    let clips = [[1.0, 0.0], [0.0, 1.0]].map(|[x, z]| {
        let (mut samplers, mut channels) = (Vec::new(), Vec::new());
        for joint in 0..JOINTS {
            let swings = || times().map(|time| libm::sinf(time * TAU + joint as f32 * 0.3));
            let moves = file.accessor("VEC3", swings().flat_map(|swing| [0.01 * x * swing, 0.1, 0.01 * z * swing]));
            let turns =
                swings().map(|swing| libm::sincosf(swing / 4.0)).flat_map(|(sin, cos)| [x * sin, 0.0, z * sin, cos]);
            for (path, output) in [("translation", moves), ("rotation", file.accessor("VEC4", turns))] {
                channels.push(json!({ "sampler": samplers.len(), "target": { "node": joint, "path": path } }));
                samplers.push(json!({ "input": input, "output": output }));
            }
        }
        json!({ "samplers": samplers, "channels": channels })
    });
    let is_child = |parent: usize, joint: usize| parent == if joint % 9 == 1 { 0 } else { joint - 1 };
    let children = |parent| Vec::from_iter((1..JOINTS).filter(|&joint| is_child(parent, joint)));
    let node = |parent| json!({ "translation": [0, 0.1, 0], "children": children(parent) });
    file.glb(json!({ "nodes": Vec::from_iter((0..JOINTS).map(node)), "animations": clips }))
}

/// The simulation, and what a renderer reads of it in each frame. That checks that each character has moved.
///
/// One that `is_dressed` holds an object, and has a chain of six spring bones.
fn crowd(threads: usize, is_dressed: bool) -> (Simulation, impl FnMut(&mut Simulation)) {
    let springs = if is_dressed { ", spring_bones.tail.root = '4'" } else { "" };
    let text = format!(
        "prefabs = {{ torch = {{}}, c = {{ mesh = 'm.glb', animator.blend = {{ a = '0', b = '1', weight = 0.4 }}{springs} }} }}"
    );
    let scene =
        Scene::read("s.toml", move |path: &str| Ok(if path == "m.glb" { model() } else { text.clone().into() }))
            .unwrap();
    let mut simulation = Simulation::new(&scene, threads);
    // Spawning them over a lap spreads their phases.
    for tick in 0..LAP_TICKS {
        for index in (tick..COUNT).step_by(LAP_TICKS) {
            simulation.submit(Spawn::new(format!("c{index}"), "c"));
            if is_dressed {
                simulation.submit(Spawn::new(format!("t{index}"), "torch"));
                simulation.submit(Attach::new(format!("t{index}"), format!("c{index}")).joint("18"));
            }
        }
        frame(&mut simulation);
    }
    let id = |index| simulation.node_id(&format!("c{index}"), "Root").unwrap();
    let mut hands: Vec<_> = (0..COUNT).map(|index| (id(index), [0.0; 16])).collect();
    let read = move |simulation: &mut Simulation| {
        for (id, last) in &mut hands {
            let joints = simulation.joints(*id, 1.0);
            black_box(joints.iter().map(|joint| joint[13]).sum::<f32>());
            assert_ne!(std::mem::replace(last, joints[JOINTS - 1]), *last);
        }
    };
    (simulation, read)
}

/// Characters that walk a floor with collision, each with a blend, a look-at chain and six spring bones.
fn walkers(threads: usize) -> impl FnMut() -> std::time::Duration {
    let walker = json!({
        "mesh": "m.glb",
        "character": {},
        "animator": { "blend": { "a": "0", "b": "1", "weight": 0.4 } },
        "ik": { "look_at": { "chain": { "8": 1 }, "target": "floor" } },
        "spring_bones": { "tail": { "root": "13" } },
    });
    let place = |index: usize| json!({ "prefab": "c", "position": [index % 32 * 3, 0, index / 32 * 3] });
    let mut objects: serde_json::Map<_, _> = (0..COUNT).map(|index| (format!("c{index}"), place(index))).collect();
    objects.insert("floor".to_owned(), json!({ "position": [0, -0.5, 0], "collider": { "box": [4000, 1, 4000] } }));
    let text = json!({ "prefabs": { "c": walker }, "objects": objects }).to_string();
    let files = move |path: &str| Ok(if path == "m.glb" { model() } else { text.clone().into() });
    let simulation = Simulation::new(&Scene::read("s.json", files).unwrap(), threads);
    (0..COUNT).for_each(|index| simulation.submit(SetVelocity::new(format!("c{index}"), [1.5, 0.0, 0.0])));
    stepper(simulation, |_| ())
}

pub fn run(bench: &mut Bench) {
    let all = bench.time(("skeletons", "all-cores"), || {
        let (mut simulation, mut read) = crowd(0, false);
        move || {
            frame(&mut simulation);
            read(&mut simulation);
        }
    });
    bench.ratio("1,000 characters: Bevy / Cuework", all.and_then(|_| peer("skeletons", COUNT)), all);
    bench.ratio("1,000 characters: Godot / Cuework", all.and_then(|_| godot("skeletons", COUNT)), all);
    bench.compare(
        ("skeletons", "dressed"),
        "1,000 characters with an attachment and six spring bones each / bare ones",
        || {
            let frames = |is_dressed| {
                let (mut simulation, mut read) = crowd(0, is_dressed);
                move || {
                    frame(&mut simulation);
                    read(&mut simulation);
                }
            };
            (frames(true), frames(false))
        },
    );
    bench.threads("walkers", "1,000 walking characters with IK and springs", walkers);
    bench.threads("skeletons", "1,000 characters", |threads| {
        let (simulation, read) = crowd(threads, false);
        stepper(simulation, read)
    });
}

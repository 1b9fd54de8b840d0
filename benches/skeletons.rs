//! Characters of 64 joints that blend two clips, each keyed 30 times a second in position and rotation.

use std::f32::consts::TAU;
use std::hint::black_box;

use cuework::command::Spawn;
use cuework::{Scene, Simulation};
use serde_json::json;

use crate::bench::{Bench, frame, peer};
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
    let node = |parent| json!({ "children": Vec::from_iter((1..JOINTS).filter(|&joint| is_child(parent, joint))) });
    file.glb(json!({ "nodes": Vec::from_iter((0..JOINTS).map(node)), "animations": clips }))
}

fn time(bench: &mut Bench, name: &str, threads: usize) -> Option<f64> {
    bench.time(("skeletons", name), || {
        let text = "prefabs.c = { mesh = 'm.glb', animator.blend = { a = '0', b = '1', weight = 0.4 } }";
        let scene =
            Scene::read("s.toml", move |path: &str| Ok(if path == "m.glb" { model() } else { text.into() })).unwrap();
        let mut simulation = Simulation::new(&scene, threads);
        // Spawning them over a lap spreads their phases.
        for tick in 0..LAP_TICKS {
            (tick..COUNT).step_by(LAP_TICKS).for_each(|index| simulation.submit(Spawn::new(format!("c{index}"), "c")));
            frame(&mut simulation);
        }
        let ids: Vec<_> = (0..COUNT).filter_map(|index| simulation.node_id(&format!("c{index}"), "Root")).collect();
        assert_eq!(ids.len(), COUNT);
        move || {
            frame(&mut simulation);
            ids.iter()
                .for_each(|&id| _ = black_box(simulation.joints(id, 1.0).iter().map(|joint| joint[13]).sum::<f32>()));
        }
    })
}

pub fn run(bench: &mut Bench) {
    let (all, alone) = (time(bench, "all-cores", 0), time(bench, "one-thread", 1));
    bench.ratio("1,000 characters: Bevy / Cuework", all.and_then(|_| peer("skeletons", COUNT)), all);
    bench.ratio("1,000 characters: one thread / all cores", alone, all);
}

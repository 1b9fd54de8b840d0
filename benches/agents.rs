//! What a crowd costs as it grows at one density.
//!
//! The level is a grid of yards. Each has a pillar, and four agents who patrol across it and so meet.

use cuework::Simulation;
use serde_json::{Map, json};

use crate::bench::{Bench, frame, scene};

const YARD: f32 = 8.0;

fn level(count: usize) -> Simulation {
    let (yards, mut objects) = (count / 4, Map::new());
    let side = (yards - 1).isqrt() + 1;
    let length = side as f32 * YARD;
    let floor = json!({ "position": [length / 2.0, -0.5, length / 2.0], "collider": { "box": [length, 1, length] } });
    objects.insert("floor".to_owned(), floor);
    for yard in 0..yards {
        let [x, z] = [yard % side, yard / side].map(|place| (place as f32 + 0.5) * YARD);
        objects.insert(format!("p{yard}"), json!({ "position": [x, 1.5, z], "collider": { "box": [1, 3, 1] } }));
        for (corner, [dx, dz]) in [[3.0, 2.0], [-3.0, -2.0], [2.0, -3.0], [-2.0, 3.0]].into_iter().enumerate() {
            let [from, to] = [[x + dx, 0.0, z + dz], [x - dx, 0.0, z - dz]];
            objects.insert(format!("a{yard}_{corner}"), json!({ "position": from, "agent": { "patrol": [to, from] } }));
        }
    }
    Simulation::new(&scene(&json!({ "navmesh": {}, "objects": objects })), 1)
}

fn patrols(count: usize) -> impl FnMut() {
    let mut simulation = level(count);
    assert!((0..600).map(|_| frame(&mut simulation).0).sum::<usize>() > count, "they arrive, again and again");
    move || _ = frame(&mut simulation)
}

pub fn run(bench: &mut Bench) {
    bench.compare(("agents", "1,000"), "patrolling agents: 1,000 / 100", || (patrols(1_000), patrols(100)));
}

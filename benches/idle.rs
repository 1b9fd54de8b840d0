//! What `hash` costs in a world where nothing has changed, as that grows.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cuework::Simulation;
use cuework::command::Paint;
use serde_json::{Map, json};

use crate::bench::{Bench, frame, scene};

/// So many each of painted props, sleeping boxes, hinges, characters and agents.
fn level(count: usize) -> Simulation {
    let side = (count - 1).isqrt() + 1;
    let floor =
        json!({ "position": [3 * side, -0.5, 3 * side], "collider": { "box": [6 * side + 8, 1, 6 * side + 8] } });
    let mut objects = Map::from_iter([("floor".to_owned(), floor)]);
    let prefabs = json!({
        "prop": { "shape": { "sphere": 0.2 } },
        "box": { "body": {} },
        "flap": { "body": {}, "constraints": { "Pivot": { "type": "hinge" } } },
        "character": { "character": {} },
        "agent": { "agent": {} },
    });
    let kinds = [
        ("prop", [0, 0], 0.0),
        ("box", [2, 0], 0.5),
        ("flap", [4, 0], 4.0),
        ("character", [0, 3], 0.0),
        ("agent", [3, 3], 0.0),
    ];
    for (index, (kind, [x, z], y)) in (0..count).flat_map(|index| kinds.map(|kind| (index, kind))) {
        let position = json!([index % side * 6 + x, y, index / side * 6 + z]);
        objects.insert(format!("{kind}{index}"), json!({ "prefab": kind, "position": position }));
    }
    let mut simulation = Simulation::new(&scene(&json!({ "prefabs": prefabs, "objects": objects })), 1);
    (0..count).for_each(|index| simulation.submit(Paint::new(format!("prop{index}")).random(true)));
    (0..180).for_each(|_| _ = frame(&mut simulation));
    simulation
}

/// Steps, and times the hash after that.
fn hashes(count: usize) -> impl FnMut() -> Duration {
    let mut simulation = level(count);
    move || {
        frame(&mut simulation);
        let began = Instant::now();
        black_box(simulation.hash());
        began.elapsed()
    }
}

pub fn run(bench: &mut Bench) {
    if bench.is_chosen("idle/hash") {
        let (mut large, mut small) = (hashes(1_000), hashes(100));
        let time = |hash: &mut dyn FnMut() -> Duration| (0..50).map(|_| hash()).min().unwrap_or_default().as_secs_f64();
        let (large, small) = (time(&mut large), time(&mut small));
        bench.ratio("hash() after an idle step: of 5,000 objects of every system / of 500", Some(large), Some(small));
    }
}

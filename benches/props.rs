//! Looping props: each a root and a child that rises, turns and comes back over two seconds.

use cuework::Simulation;
use cuework::command::Execute;
use serde_json::{Map, Value, json};

use crate::ALLOCATOR;
use crate::bench::{Bench, frame, peer, scene};

const COUNT: usize = 100_000;
const LAP_TICKS: usize = 120;

/// The prefab.
pub fn prop() -> Value {
    let keys = json!([{ "time": 1, "state": "Up" }, { "time": 2, "state": "@Loop" }]);
    json!({
        "nodes": { "Child": {} },
        "states": { "Up": { "position": [0, 2, 0], "rotation": [0, 90, 0] } },
        "groups": { "Bob": { "easing": "linear", "actions": { "Move": { "target": "@Child", "keyframes": keys } } } }, })
}

/// One prop in `every` is playing, with their starts spread over a lap.
pub fn props(every: usize, threads: usize) -> Simulation {
    let place = |index: usize| {
        (format!("p{index}"), json!({ "prefab": "prop", "position": [index % 1000 * 3, 0, index / 1000 * 3] }))
    };
    let objects: Map<_, _> = (0..COUNT).map(place).collect();
    let mut simulation =
        Simulation::new(&scene(&json!({ "prefabs": { "prop": prop() }, "objects": objects })), threads);
    for tick in 0..LAP_TICKS {
        (tick * every..COUNT)
            .step_by(LAP_TICKS * every)
            .for_each(|index| simulation.submit(Execute::new(format!("p{index}")).action("Bob")));
        frame(&mut simulation);
    }
    simulation
}

fn time(bench: &mut Bench, name: &str, every: usize, threads: usize) -> Option<f64> {
    bench.time(("props", name), || {
        let mut simulation = props(every, threads);
        move || assert_eq!(frame(&mut simulation).1, COUNT / every, "every playing prop moves")
    })
}

fn live_bytes() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

pub fn run(bench: &mut Bench) {
    let all = time(bench, "all-moving", 1, 0);
    let alone = time(bench, "all-moving-one-thread", 1, 1);
    let few = time(bench, "1%-moving", 100, 0);
    bench.ratio("100,000 props: Bevy's AnimationPlayer / Cuework", all.and_then(|_| peer("props", COUNT)), all);
    bench.ratio(
        "100,000 props: a hand-written Bevy system / Cuework",
        all.and_then(|_| peer("props-hand", COUNT)),
        all,
    );
    bench.ratio(
        "100,000 props, 1% moving: AnimationPlayer / Cuework",
        few.and_then(|_| peer("props-idle", COUNT)),
        few,
    );
    bench.ratio("100,000 props: one thread / all cores", alone, all);
    if all.is_some() {
        let before = live_bytes();
        let mut simulation = props(1, 1);
        for _ in 0..2 * LAP_TICKS {
            frame(&mut simulation);
        }
        bench.note(
            "heap bytes for each playing prop, with its scene and poses",
            ((live_bytes() - before) / COUNT).to_string(),
        );
    }
}

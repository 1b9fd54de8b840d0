//! What a command, a gate and a player cost as the level around them grows.
//!
//! Each level is a grid of doors, every one with its own `=` tag, a point and a zone. The same number of them, spread
//! over the whole level, is used at both sizes.

use cuework::Simulation;
use cuework::command::{Execute, ExecuteTags, Teleport};
use serde_json::{Map, json};

use crate::bench::{Bench, frame, scene};

const USED: usize = 500;
const SPACING: usize = 4;

fn place(index: usize, count: usize) -> [f32; 3] {
    let side = count.isqrt();
    [(index % side * SPACING) as f32, 0.0, (index / side * SPACING) as f32]
}

fn level(count: usize) -> Simulation {
    let blink =
        json!({ "repeat_policy": [], "actions": { "Move": { "keyframes": [{ "time": 0, "state": "Shut" }] } } });
    let door = json!({
        "initial_state": "Shut",
        "states": { "Shut": {} },
        "groups": { "Blink": blink },
        "proximity": { "shape": "sphere", "radius": 1.5, "enter": ["!Blink"] },
    });
    let door_at = |index| {
        (
            format!("d{index}"),
            json!({ "prefab": "door", "position": place(index, count), "tags": [format!("=D{index}")] }),
        )
    };
    let mut objects: Map<_, _> = (0..count).map(door_at).collect();
    objects.insert("player".to_owned(), json!({ "interactor": {}, "position": [0, 50, 0] }));
    let mut simulation = Simulation::new(&scene(&json!({ "prefabs": { "door": door }, "objects": objects })), 1);
    frame(&mut simulation);
    simulation
}

/// Submits one command about the door at an index of a level of some size.
type Workload = fn(&Simulation, usize, usize);

const WORKLOADS: [(&str, Workload); 3] = [
    ("command", |simulation, door, _| simulation.submit(Execute::new(format!("d{door}")).action("Blink"))),
    ("gate", |simulation, door, _| simulation.submit(ExecuteTags::new("d0", [format!("!Blink ?%D{door}:Shut")]))),
    ("focus-and-proximity", |simulation, door, count| {
        let [x, y, z] = place(door, count);
        simulation.submit(Teleport::new("player").position([x, y, z + 1.0]));
    }),
];

fn among(count: usize, submit: Workload) -> impl FnMut() {
    let (mut simulation, mut doors) = (level(count), (0..count).step_by(count / USED).cycle());
    move || {
        submit(&simulation, doors.next().unwrap_or(0), count);
        simulation.step().expect("a benchmark's step succeeds");
        assert!(simulation.events().any(|event| matches!(event.kind.name(), "action_started" | "focus_changed")));
    }
}

pub fn run(bench: &mut Bench) {
    for (name, submit) in WORKLOADS {
        let what = format!("a step with one {name}: among 100,000 / among 1,000");
        bench.compare(("wiring", name), &what, || (among(100_000, submit), among(1_000, submit)));
    }
}

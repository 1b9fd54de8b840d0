//! A busy level: 10,000 doors, each with a point that is gated on one of 100 breakers, taking 1,000 commands a tick.
//!
//! A door is used every ten ticks and takes thirty to swing, so each command stops one run and starts another.

use cuework::command::Interact;
use cuework::{Command, Simulation};
use serde_json::{Map, json};

use crate::bench::{Bench, frame, peer, scene};

const DOORS: usize = 10_000;
const BREAKERS: usize = 100;
const COMMANDS: usize = 1_000;
/// A prime, so that a tick's commands are scattered over the level.
const STRIDE: usize = 7_919;

fn level() -> Simulation {
    let swing = |state| json!({ "actions": { "Swing": { "target": "@Leaf", "keyframes": [{ "time": 0.5, "state": state }] } } });
    let door = json!({
        "nodes": { "Leaf": { "initial_state": "Closed" } },
        "states": { "Open": { "rotation": [0, 90, 0] } },
        "groups": { "Open": swing("Open"), "Close": swing("@Zero") },
        "cycles": { "Toggle": { "groups": ["Open", "Close"] } },
    });
    let breaker = |index| (format!("b{index}"), json!({ "initial_state": "On", "tags": [format!("=Power{index}")] }));
    let door_at = |index: usize| {
        let (row, column) = (index / BREAKERS, index % BREAKERS);
        let leaf = json!({ "tags": [format!("!Toggle ?%Power{row}:On")] });
        (
            format!("d{index}"),
            json!({ "prefab": "door", "position": [column * 3, 0, row * 3], "nodes": { "Leaf": leaf } }),
        )
    };
    let objects: Map<_, _> = (0..BREAKERS).map(breaker).chain((0..DOORS).map(door_at)).collect();
    Simulation::new(&scene(&json!({ "prefabs": { "door": door }, "objects": objects })), 0)
}

pub fn run(bench: &mut Bench) {
    let time = bench.time(("busy", "1,000-commands"), || {
        let uses = (0..DOORS).map(|turn| Command::from(Interact::new(format!("d{}", turn * STRIDE % DOORS))));
        let (mut simulation, uses, mut turn) = (level(), uses.collect::<Vec<_>>(), 0);
        let mut tick = move || {
            uses[turn..][..COMMANDS].iter().for_each(|command| simulation.submit(command.clone()));
            turn = (turn + COMMANDS) % DOORS;
            frame(&mut simulation)
        };
        (0..DOORS / COMMANDS).for_each(|_| _ = tick());
        move || assert_eq!(tick(), (2 * COMMANDS, DOORS), "each command stops and starts a run, and every leaf moves")
    });
    bench.ratio("a busy level / 100,000 hand-written Bevy props", time, time.and_then(|_| peer("props-hand", 100_000)));
}

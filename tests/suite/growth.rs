//! The indices that keep large levels cheap give what a plain model does.

use serde_json::{Map, Value, json};

use crate::random::Dice;
use crate::support::{query, run, simulation};

fn submit(world: &cuework::Simulation, command: &Value) {
    crate::support::submit(world, &command.to_string());
}

const STATES: [&str; 3] = ["Shut", "Open", "Broken"];

/// An object whose Leaf can be put in each state at once.
fn door() -> Value {
    let group = |state: &str| {
        let actions = json!({ "A": { "target": "@Leaf", "keyframes": [{ "state": state }] } });
        (state.to_owned(), json!({ "repeat_policy": [], "actions": actions }))
    };
    json!({
        "tags": ["=Door"], "vars": { "n": 0 }, "nodes": { "Leaf": { "initial_state": "Shut" } },
        "states": Map::from_iter(STATES.map(|state| (state.to_owned(), json!({})))), "groups": Map::from_iter(STATES.map(group)),
    })
}

#[test]
fn gates_on_a_crowded_tag_follow_every_change_and_every_rollback() {
    type Doors = std::collections::BTreeMap<usize, (&'static str, usize)>;
    type Gate = (&'static str, fn(&Doors) -> bool);
    let gates: [Gate; 6] = [
        ("%Door:Broken", |doors| doors.values().any(|door| door.0 == "Broken")),
        ("%Door:!Broken", |doors| doors.values().all(|door| door.0 != "Broken")),
        ("all:%Door@Leaf:=Shut", |doors| !doors.is_empty() && doors.values().all(|door| door.0 == "Shut")),
        ("all:%D*:!Open", |doors| !doors.is_empty() && doors.values().all(|door| door.0 != "Open")),
        ("%Door{n>0}", |doors| doors.values().any(|door| door.1 > 0)),
        ("all:%Door{n==0}", |doors| !doors.is_empty() && doors.values().all(|door| door.1 == 0)),
    ];
    for seed in 0..12 {
        let dice = &mut Dice(seed);
        let mut doors = Doors::from_iter((0..15 + dice.below(8)).map(|index| (index, ("Shut", 0))));
        let mut objects = Map::from_iter(doors.keys().map(|index| (format!("d{index}"), json!({ "prefab": "door" }))));
        let groups = gates.iter().zip(0..).map(|((gate, _), index)| {
            (
                format!("G{index}"),
                json!({ "gates": [gate], "repeat_policy": [], "actions": { "A": { "keyframes": [{}] } } }),
            )
        });
        objects.insert("judge".into(), json!({ "groups": Map::from_iter(groups) }));
        let mut world = simulation(&json!({ "prefabs": { "door": door() }, "objects": objects }).to_string());
        let mut kept = (world.snapshot().unwrap(), doors.clone());
        for _ in 0..150 {
            let (index, state, n) =
                (dice.pick(&[0, 1, 30, 31]), dice.pick(&["Shut", "Shut", "Open", "Broken"]), dice.below(3) / 2);
            let object = format!("d{index}");
            if !doors.contains_key(&index) {
                submit(&world, &json!({ "cmd": "spawn", "object": object, "prefab": "door" }));
            }
            submit(&world, &json!({ "cmd": "execute", "object": object, "action": state }));
            submit(&world, &json!({ "cmd": "set_var", "object": object, "name": "n", "value": n }));
            doors.insert(index, (state, n));
            if dice.one_in(4) {
                submit(&world, &json!({ "cmd": "despawn", "object": object }));
                doors.remove(&index);
            }
            run(&mut world, 1);
            match dice.below(6) {
                0 => kept = (world.snapshot().unwrap(), doors.clone()),
                1 => {
                    world.restore(&kept.0).unwrap();
                    world.forget_future();
                    doors.clone_from(&kept.1);
                }
                _ => {}
            }
            (0..gates.len()).for_each(|index| {
                submit(
                    &world,
                    &json!({ "cmd": "execute", "object": "judge", "action": format!("G{index}"), "simulate": true }),
                )
            });
            let passed = Vec::from_iter(run(&mut world, 1).iter().map(|event| event["event"] == "action_simulated"));
            assert_eq!(passed, gates.map(|(_, holds)| holds(&doors)), "seed {seed}: {doors:?}");
        }
    }
}

#[test]
fn each_of_many_rules_fires_when_its_own_gate_begins_to_hold() {
    for seed in 0..8 {
        let dice = &mut Dice(seed);
        let count = 2 + dice.below(12);
        let gates = |index: usize| [format!("{{v{index}>0}}"), format!("@n{index}:=Open"), format!("%T{index}{{v>0}}")];
        let rules = (0..count).flat_map(gates).zip(0..).map(|(gate, index)| {
            json!({ "when": [gate], "commands": [{ "cmd": "set_var", "object": "log", "name": format!("r{index}"), "op": "add", "value": 1 }] })
        });
        let table = |prefix: char, count: usize, entry: Value| {
            Map::from_iter((0..count).map(|index| (format!("{prefix}{index}"), entry.clone())))
        };
        let group = |state| json!({ "repeat_policy": [], "actions": { "A": { "keyframes": [{ "state": state }] } } });
        let mut objects = Map::from_iter(
            (0..count)
                .map(|index| (format!("t{index}"), json!({ "tags": [format!("=T{index}")], "vars": { "v": 0 } }))),
        );
        objects.insert("log".into(), json!({ "vars": table('r', 3 * count, json!(0)) }));
        let panel = json!({
            "vars": table('v', count, json!(0)), "nodes": table('n', count, json!({})), "rules": Vec::from_iter(rules),
            "states": { "Open": {}, "Shut": {} }, "groups": { "Open": group("Open"), "Shut": group("Shut") },
        });
        objects.insert("panel".into(), panel);
        let (mut world, mut model) =
            (simulation(&json!({ "objects": objects }).to_string()), vec![(false, 0); 3 * count]);
        for _ in 0..200 {
            let (rule, is_on) = (dice.below(3 * count), dice.one_in(2));
            let (index, value) = (rule / 3, u8::from(is_on));
            submit(
                &world,
                &match rule % 3 {
                    0 => json!({ "cmd": "set_var", "object": "panel", "name": format!("v{index}"), "value": value }),
                    1 => {
                        json!({ "cmd": "execute", "object": "panel", "action": if is_on { "Open" } else { "Shut" }, "target": format!("@n{index}") })
                    }
                    _ => json!({ "cmd": "set_var", "object": format!("t{index}"), "name": "v", "value": value }),
                },
            );
            model[rule] = (is_on, model[rule].1 + u32::from(is_on && !model[rule].0));
            run(&mut world, 1);
        }
        run(&mut world, 1);
        let fired =
            Map::from_iter(model.iter().zip(0..).map(|((_, times), index)| (format!("r{index}"), json!(times))));
        assert_eq!(query(&world, "log")["vars"], Value::from(fired), "seed {seed}");
    }
}

#[test]
fn runs_for_targets_that_were_used_once_are_forgotten_and_those_in_use_are_not() {
    let mut world = simulation(
        "[objects.m]
         nodes = { n = {}, done = {}, busy = {} }
         states = { Up.position = [0, 1, 0], Down = {} }
         groups.Blink = { repeat_policy = [], actions.A.keyframes = [{ state = 'Up' }] }
         groups.Rest = { repeat_policy = [], actions.A.keyframes = [{ state = 'Down' }] }
         groups.Slow.actions.A.keyframes = [{ time = 1000, state = 'Up' }]
         cycles.T.groups = ['Blink', 'Rest']",
    );
    let execute =
        |action: &str, target: &str| json!({ "cmd": "execute", "object": "m", "action": action, "target": target });
    submit(&world, &execute("Blink", "@done"));
    submit(&world, &execute("Slow", "@busy"));
    let sizes = [0..1_500, 1_500..3_000].map(|turns| {
        for turn in turns {
            submit(&world, &execute("Blink", &format!("@n:!z{turn}")));
            assert!(run(&mut world, 1).iter().any(|event| event["event"] == "action_completed"));
        }
        let (save, hash) = (world.save_bytes().unwrap(), world.hash());
        world.load_bytes(&save).unwrap();
        assert_eq!(world.hash(), hash);
        let view = query(&world, "m");
        assert!(view["groups"]["Slow:@busy"]["playing"] == true && view["groups"]["Blink:@done"].is_object());
        ["groups", "cycles"].map(|kind| view[kind].as_object().unwrap().len())
    });
    assert!(sizes[0] == sizes[1] && sizes[0].iter().all(|&count| count < 300), "{sizes:?}");
}

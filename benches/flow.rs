//! What idle rules on events cost, and a change of level beside loading that level.

use cuework::command::{ChangeLevel, SetVar};
use cuework::{Scene, Simulation};
use serde_json::{Value, json};

use crate::bench::{Bench, frame, stepper};

/// Crates that wait for a blow, of which one has its variable set in every step.
fn idle_rules(count: usize) -> Simulation {
    let despawn = json!([{ "cmd": "despawn" }]);
    let rules = json!([
        { "on": { "event": "collision_enter", "impulse": { "min": 50 } }, "commands": despawn },
        { "on": { "event": "var_changed", "value": { "max": -1 } }, "commands": despawn },
    ]);
    let objects: Value = (0..count / 2).map(|index| (format!("c{index}"), json!({ "prefab": "crate" }))).collect();
    let scene = json!({ "prefabs": { "crate": { "vars": { "n": 0 }, "rules": rules } }, "objects": objects });
    Simulation::new(&Scene::from_data(&scene).unwrap(), 1)
}

/// A grid of rooms, each with walls, a door and a crate.
fn dungeon(side: i32) -> Value {
    let open = json!({ "Open": { "actions": { "Swing": { "keyframes": [{ "time": 1, "state": "Open" }] } } } });
    let prefabs = json!({
        "wall": { "shape": { "box": [5, 3, 0.3] }, "collider": { "box": [5, 3, 0.3] } },
        "door": { "nodes": { "Leaf": { "collider": { "box": [1, 2, 0.1] } } }, "states": { "Open": { "rotation": [0, 90, 0] } }, "groups": open },
        "crate": { "shape": { "box": [1, 1, 1] }, "collider": { "box": [1, 1, 1] }, "body": {} },
    });
    let size = 6 * side + 12;
    let mut objects = json!({
        "floor": { "position": [3 * side, -0.5, 3 * side], "collider": { "box": [size, 1, size] } },
        "stairs": { "position": [-3, 0, -3] },
    });
    for (x, z) in (0..side * side).map(|room| (6 * (room % side), 6 * (room / side))) {
        objects[format!("north{x}-{z}")] = json!({ "prefab": "wall", "position": [x, 1.5, z] });
        objects[format!("west{x}-{z}")] = json!({ "prefab": "wall", "position": [x, 1.5, z], "rotation": [0, 90, 0] });
        objects[format!("door{x}-{z}")] = json!({ "prefab": "door", "position": [x + 3, 1, z] });
        objects[format!("crate{x}-{z}")] = json!({ "prefab": "crate", "position": [x + 2, 0.5, z + 2] });
    }
    json!({ "navmesh": {}, "prefabs": prefabs, "objects": objects })
}

fn read(entry: &str, files: [(&'static str, String); 2]) -> Scene {
    let find = move |path: &str| files.iter().find(|(own, _)| *own == path).map(|(_, text)| text.clone().into_bytes());
    Scene::read(entry, move |path: &str| find(path).ok_or(std::io::ErrorKind::NotFound.into())).unwrap()
}

pub fn run(bench: &mut Bench) {
    bench.compare_parts(("flow", "idle-rules"), "a step among 100,000 idle rules on events / among 1,000", || {
        let steps = |count| {
            let mut value = 0.0;
            stepper(idle_rules(count), move |simulation| {
                value += 1.0;
                simulation.submit(SetVar::new("c7", "n", value));
            })
        };
        (steps(100_000), steps(1_000))
    });

    let (crypt, mut hall) = (dungeon(10), dungeon(10));
    hall["levels"] = json!({ "crypt": "crypt.json" });
    hall["objects"]["hero"] = json!({ "persist": true, "character": {}, "controller": {}, "position": [-3, 0, -3] });
    let files = [("hall.json", hall.to_string()), ("crypt.json", crypt.to_string())];
    let load = bench.time(("flow", "load-level"), || || drop(Simulation::new(&read("crypt.json", files.clone()), 1)));
    let change = bench.time(("flow", "change-level"), || {
        let (mut simulation, mut levels) = (Simulation::new(&read("hall.json", files.clone()), 1), ["crypt", "hall"]);
        move || {
            simulation.submit(ChangeLevel::new(levels[0]).entry("stairs"));
            frame(&mut simulation);
            assert_eq!(simulation.scene().name(), levels[0]);
            levels.reverse();
        }
    });
    bench.ratio("the step of change_level / loading that level", change, load);
}

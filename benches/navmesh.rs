//! What the navmesh costs to load and to change, as the level grows.

use cuework::Simulation;
use cuework::command::{Despawn, Spawn};
use serde_json::{Map, Value, json};

use crate::bench::{Bench, scene};

const ROOM: f32 = 6.0;

/// A square of rooms, each with a wall that has a door in it.
fn level(rooms: usize) -> Value {
    let (side, mut objects) = ((rooms - 1).isqrt() + 1, Map::new());
    let length = side as f32 * ROOM;
    let floor = json!({ "position": [length / 2.0, -0.5, length / 2.0], "collider": { "box": [length, 1, length] } });
    objects.insert("floor".to_owned(), floor);
    for room in 0..rooms {
        let [x, z] = [room % side, room / side].map(|place| (place as f32 + 0.5) * ROOM);
        objects.insert(format!("d{room}"), json!({ "prefab": "door", "position": [x, 0, z] }));
    }
    let post = |x: f32| json!({ "position": [x, 1.5, 0], "collider": { "box": [2.4, 3, 0.2] } });
    let door = json!({
        "nodes": { "West": post(-1.8), "East": post(1.8), "Leaf": { "position": [0, 1.5, 0], "collider": { "box": [1.2, 3, 0.1] } } },
        "states": { "Open": { "position": [0, 3, 0] } },
        "groups": { "Open": { "actions": { "Lift": { "target": "@Leaf", "keyframes": [{ "time": 1, "state": "Open" }] } } } },
        "passage": { "open_when": "@Leaf:=Open", "open_with": "Open" },
    });
    json!({ "navmesh": {}, "prefabs": { "door": door, "rock": { "collider": { "box": [1, 1, 1] } } }, "objects": objects })
}

fn loads(rooms: usize) -> impl FnMut() {
    let level = level(rooms);
    move || drop(Simulation::new(&scene(&level), 1))
}

/// A rock comes and goes.
fn changes(rooms: usize) -> impl FnMut() {
    let mut simulation = Simulation::new(&scene(&level(rooms)), 1);
    move || {
        simulation.submit(Spawn::new("rock", "rock").position([14.0, 0.5, 13.0]));
        simulation.step().unwrap();
        simulation.submit(Despawn::new("rock"));
        simulation.step().unwrap();
        assert_eq!(simulation.events().count(), 2);
    }
}

pub fn run(bench: &mut Bench) {
    bench.compare(("navmesh", "passages"), "loading passages: 1,000 / 100", || (loads(1_000), loads(100)));
    let what = "spawning and despawning a collider, among rooms: 2,500 / 25";
    bench.compare(("navmesh", "change"), what, || (changes(2_500), changes(25)));
}

//! Bodies, lifts, characters and agents all at once, where any hidden state soon shows.

use cuework::{Scene, Simulation};
use serde_json::{Map, Value, json};

use crate::support::{Shell, query, run, scene, submit};

/// Bodies of four shapes rain on a yard with two lifts and a turntable, while agents cross it. Every fifth is a character.
fn yard(bodies: usize, agents: usize) -> String {
    let mut objects = Map::new();
    let looping = |state: Value| {
        let keyframes = json!([{ "time": 0.8, "state": "Far" }, { "time": 1.6, "state": "@Loop" }]);
        json!({
            "collider": { "box": [4, 0.4, 4] }, "states": { "Far": state },
            "groups": { "Run": { "actions": { "Move": { "keyframes": keyframes } } } },
        })
    };
    let (lift, table) = (looping(json!({ "position": [0, 2, 0] })), looping(json!({ "rotation": [0, 120, 0] })));
    objects.insert("floor".to_owned(), json!({ "position": [0, -0.5, 0], "collider": { "box": [40, 1, 40] } }));
    objects.insert("wall".to_owned(), json!({ "position": [0, 1, 9], "collider": { "box": [12, 2, 0.5] } }));
    for (name, prefab, x) in [("lift0", "lift", -5), ("lift1", "lift", 0), ("lift2", "table", 5)] {
        objects.insert(name.to_owned(), json!({ "prefab": prefab, "position": [x, 0.2, 0] }));
    }
    let round = json!({ "radius": 0.25, "height": 0.8 });
    let colliders = [
        json!({ "box": [0.6, 0.6, 0.6] }),
        json!({ "sphere": 0.3 }),
        json!({ "capsule": round }),
        json!({ "cylinder": round }),
    ];
    for index in 0..bodies {
        let [x, z, layer] = [index % 14, index / 14 % 6, index / 84].map(|place| place as f32);
        let position = [x - 7.0 + layer * 0.13, 1.5 + layer, z - 3.0 + layer * 0.21];
        let body = json!({
            "position": position, "rotation": [index * 37 % 90, index % 90, 0], "body": {},
            "collider": colliders[index % 4],
        });
        objects.insert(format!("b{index}"), body);
    }
    for index in 0..agents {
        let [x, z] = [(index / 2) as f32 - 12.0, if index % 2 == 0 { 5.0 } else { 12.0 }];
        let mut agent = json!({
            "position": [x, 0, z], "agent": { "speed": 5, "patrol": [[x * 0.8, 0, 7.0 - z * 0.5], [x, 0, z]] },
        });
        if index % 5 == 0 {
            agent["character"] = json!({});
        }
        objects.insert(format!("a{index}"), agent);
    }
    json!({ "navmesh": { "cell_size": 0.25 }, "prefabs": { "lift": lift, "table": table }, "objects": objects })
        .to_string()
}

fn started(mut simulation: Simulation) -> Simulation {
    (0..3)
        .for_each(|lift| submit(&simulation, &format!(r#"{{"cmd":"execute","object":"lift{lift}","action":"Run"}}"#)));
    simulation.step().unwrap();
    simulation
}

fn count(events: &[Value], kind: &str) -> usize {
    events.iter().filter(|event| event["event"] == kind).count()
}

/// If a change is meant to alter this, raise `SIMULATION_VERSION` with it.
#[test]
fn crowded_yards_keep_their_hashes_on_any_thread_count_and_when_rewound() {
    let scene: Scene = scene(&yard(500, 50));
    let outcome = |(threads, is_rewound)| {
        let mut simulation = started(Simulation::spread_thin(&scene, threads));
        simulation.set_sync_test(is_rewound);
        crate::support::record_pinned(&mut simulation, "crowds", threads == 1);
        let events = run(&mut simulation, 100);
        assert!(count(&events, "collision_enter") > 1_000 && count(&events, "arrived") > 10);
        assert_eq!(count(&events, "path_failed"), 0);
        format!("{:016x} {:016x}", simulation.hash(), xxhash_rust::xxh3::xxh3_64(json!(events).to_string().as_bytes()))
    };
    let outcomes = [(1, false), (2, false), (8, false), (2, true)].map(outcome);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    assert_eq!([&outcomes[0]], ["5b99129050e12a19 47aa63bc462f4284"]);
}

#[test]
fn a_save_of_a_crowd_opens_exactly_and_in_an_edited_level() {
    let (text, shell) = (yard(60, 10), Shell::new());
    let mut simulation = started(Simulation::new(&scene(&text), 1));
    run(&mut simulation, 50);
    simulation.save(shell.path("a.save")).unwrap();
    let [mut same, mut edited] = [text.clone(), text + "\n"].map(|text| Simulation::new(&scene(&text), 1));
    same.load(shell.path("a.save")).unwrap();
    edited.load(shell.path("a.save")).unwrap();
    for object in ["b0", "b33", "a0", "a1", "lift2"] {
        assert_eq!(
            query(&edited, object)["nodes"]["Root"]["position"],
            query(&simulation, object)["nodes"]["Root"]["position"]
        );
        assert_eq!(query(&edited, object)["body"]["velocity"], query(&simulation, object)["body"]["velocity"]);
    }
    let events = run(&mut simulation, 100);
    assert_eq!(run(&mut same, 100), events);
    assert_eq!(same.hash(), simulation.hash());
    // Contacts start afresh there, so bodies go other ways. The patrols go on.
    let events = run(&mut edited, 100);
    assert!(count(&events, "arrived") > 3 && count(&events, "state_dropped") == 0);
}

proptest::proptest! {
    #![proptest_config(crate::support::seeded(60))]

    /// A post that stands in the middle of one of Recast's regions makes a hole in it.
    #[test]
    fn any_floor_with_posts_bakes_and_a_path_goes_round_them(posts in proptest::collection::vec((-4f32..4.0, -4f32..4.0, 0.1f32..0.7), 1..6)) {
        let post = |(index, (x, z, width))| format!("p{index} = {{ position = [{x}, 1.1, {z}], collider.box = [{width}, 2.2, {width}] }}\n");
        let text: String = posts.iter().copied().enumerate().map(post).collect();
        let simulation = crate::support::simulation(&format!("[navmesh]\n[objects]\nfloor = {{ position = [0, -0.5, 0], collider.box = [12, 1, 14] }}\n{text}"));
        for (x, ..) in posts {
            let reply = simulation.read(cuework::command::FindPath::new([x, 0.0, -6.0], [x, 0.0, 6.0])).unwrap();
            let reply = serde_json::to_value(reply).unwrap();
            proptest::prop_assert!(reply["points"].as_array().is_some_and(|points| points.len() > 2), "{reply}");
        }
    }
}

#[test]
fn a_character_on_patrol_counts_as_a_loop_and_one_on_its_way_does_not() {
    let mut simulation = crate::support::simulation(
        "[navmesh]
        [objects]
        floor = { position = [0, -0.5, 0], collider.box = [20, 1, 20] }
        guard = { character = {}, agent = { speed = 1, patrol = [[8, 0, 0], [-8, 0, 0]] } }",
    );
    run(&mut simulation, 60);
    assert!(query(&simulation, "guard")["nodes"]["Root"]["position"][0].as_f64().unwrap() > 0.5);
    assert!(simulation.is_settled());
    submit(&simulation, r#"{"cmd": "go_to", "object": "guard", "target": [0, 0, 8]}"#);
    run(&mut simulation, 10);
    assert!(!simulation.is_settled());
}

//! Files of each format version, as a build of that version wrote them. They are never written again.

use cuework::{Scene, Simulation};
use serde_json::{Value, json};

use crate::support::{Shell, contents, query, repo, run};

pub fn fixture(name: &str) -> String {
    repo("tests/fixtures/1").join(name).to_str().unwrap().to_owned()
}

#[test]
fn a_version_1_log_replays() {
    let outcome = Shell::new().cuework(&["replay", &fixture("run.mcap"), "--json"]).expect(0, &[]);
    let events: Vec<Value> = outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let done = events.iter().find(|event| event["event"] == "action_completed").unwrap();
    assert_eq!((&done["tick"], &done["object"], &done["group"]), (&json!(59), &json!("crane"), &json!("Fold")));
    assert_eq!(events.last().unwrap()["tick"], 80);
}

#[test]
fn a_version_1_save_resumes_in_its_scene_and_in_a_patched_one() {
    for patch in ["", "[objects.new]"] {
        let scene = Scene::read("scene.toml", move |path: &str| {
            let tail = if path == "scene.toml" { patch } else { "" };
            Ok([&std::fs::read(fixture(path))?, tail.as_bytes()].concat())
        });
        let mut simulation = Simulation::new(&scene.unwrap(), 1);
        simulation.load(fixture("tick-40.save")).unwrap();
        assert_eq!((simulation.tick(), run(&mut simulation, 0)), (40, vec![]), "nothing is dropped");

        let events = run(&mut simulation, 40);
        assert!(events.iter().any(|event| event["event"] == "action_completed" && event["tick"] == 59));
        let [crane, load, player, guard, floor] =
            ["crane", "load", "player", "guard", "floor"].map(|object| query(&simulation, object));
        let place = |object: &Value, axis: usize| object["nodes"]["Root"]["world_position"][axis].as_f64().unwrap();
        assert_eq!(crane["vars"]["folds"], 1);
        assert_eq!(query(&simulation, "cart")["nodes"]["Root"]["position"], json!([8.0, 0.5, 7.0]));
        assert_eq!(query(&simulation, "clock")["script"], json!({ "ticks": 80, "parts": [0.5, "a", true] }));
        assert!((place(&load, 1) - (20.0 - 9.81 * 1.3 * 1.3 / 2.0)).abs() < 0.2, "the crate has fallen for 1.3 s");
        assert!(place(&player, 2) < 4.0, "W is still held");
        assert!((place(&guard, 2) + 2.0 * 80.0 / 60.0).abs() < 0.2, "the guard walks on");
        assert_eq!(floor["nodes"]["Root"]["paint"], json!([[1.0, 0.0, 0.0, 1.0]]));
    }
}

/// What the step after a load works out anew.
const FOUND_AGAIN: [&str; 2] = ["path", "sleeping"];

/// Whether `found` has all that `wanted` has. Later releases may add fields.
fn covers(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Number(found), Value::Number(wanted)) => {
            (found.as_f64().unwrap() - wanted.as_f64().unwrap()).abs() < 1e-3
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| covers(a, b))
        }
        (Value::Object(_), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| FOUND_AGAIN.contains(&key.as_str()) || covers(&found[key], wanted))
        }
        _ => found == wanted,
    }
}

/// `tick-40.jsonl` has the replies of the run that made the save.
#[test]
fn a_version_1_save_opens_by_its_portable_part_alone() {
    let save = std::fs::read(fixture("tick-40.save")).unwrap();
    let exact = u64::from_le_bytes(save[24..32].try_into().unwrap()) as usize;
    let body = [&save[..12], &[0; 20], &save[32 + exact..save.len() - 8]].concat();
    let mut simulation = Simulation::open(fixture("scene.toml"), 1).unwrap();
    simulation.load_bytes(&[&body[..], &xxhash_rust::xxh3::xxh3_64(&body).to_le_bytes()].concat()).unwrap();
    assert_eq!(run(&mut simulation, 0), Vec::<Value>::new(), "nothing is dropped");
    check_tick_40(|query| json!(simulation.read(query.to_string().parse::<cuework::Command>().unwrap()).unwrap()));
}

fn check_tick_40(read: impl Fn(Value) -> Value) {
    for line in std::fs::read_to_string(fixture("tick-40.jsonl")).unwrap().lines() {
        let reply: Value = line.parse().unwrap();
        let (kind, name) = reply["id"].as_str().unwrap().split_once(' ').unwrap();
        let found = read(json!({ "cmd": "query", kind: name }));
        assert!(covers(&found, &reply["value"]), "{found}\nis not\n{line}");
    }
}

/// Each stored world is paused at tick 40 of the script, and has acknowledged adding 10 to the crane's `folds`.
#[cfg(feature = "server")]
pub fn check_stored_world(server: &crate::server::Http, world: &str) {
    let status = server.get(world);
    assert!(status["tick"] == 40 && status["paused"] == true && status.get("error").is_none(), "{status}");
    check_tick_40(|query| server.post(&format!("{world}/commands"), query)["value"].take());
    server.step(world, 1);
    assert_eq!(server.query(world, "crane")["vars"]["folds"], 11);
    server.check_log(world);
}

#[test]
#[cfg(feature = "server")]
fn a_version_1_data_folder_opens_whole_after_a_kill() {
    let (shell, scene) = (Shell::new(), fixture("scene.toml"));
    crate::support::copy_folder(fixture("data").as_ref(), &shell.path("cuework-data"));
    let server = crate::server::Served::spawn(&shell, shell.command(&["serve", &scene, "--listen", "127.0.0.1:0"]));
    for world in ["scene", "young"] {
        check_stored_world(&server, world);
    }
}

#[test]
fn the_fixtures_are_as_they_were_written() {
    let files = ["scene.toml", "script.jsonl", "run.mcap", "tick-40.save", "tick-40.jsonl"]
        .map(|name| std::fs::read(fixture(name)).unwrap());
    assert_eq!(
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&files.concat())),
        "46cf99154577494c",
        "a new format gets a new folder"
    );
    let stores =
        ["data", "nats"].map(|folder| Vec::from_iter(contents(fixture(folder).as_ref()).into_values()).concat());
    assert_eq!(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&stores.concat())), "410442c28ffa1b27");
}

//! Levels, checkpoints, languages and loaded saves, on a server.

use std::time::Duration;

use cuework::net::Replica;
use serde_json::{Value, json};

use super::{Http, Served, add, eventually, logged, toggle};
use crate::support::Shell;

const GAME: &str = r#"
name = "hall"
levels.crypt = "crypt.toml"
locales = { en = "en.ftl", de = "de.ftl" }
players = { prefab = "hero", spawn = "door" }
prefabs.hero = { controller = {}, interactor = {}, vars.gold = 0 }
texts.sign.message = "welcome"
[objects.door]
vars.a = 0
groups.Open = { gates = ["{a>0}"], hint = "locked", commands = [{ cmd = "change_level", level = "crypt", entry = "stairs" }] }
"#;

fn game(shell: &Shell) -> &Shell {
    shell
        .write("hall.toml", GAME)
        .write("crypt.toml", "objects.stairs.position = [7, 0, 7]")
        .write("en.ftl", "welcome = Welcome\nlocked = It is locked.\n")
        .write("de.ftl", "welcome = Willkommen\nlocked = Sie ist zu.\n")
}

fn give(http: &Http, command: Value) {
    http.post("hall/commands", command);
    http.step("hall", 2);
}

fn level(http: &Http) -> Value {
    http.post("hall/commands", json!({ "cmd": "query", "system": "scene" }))["value"]["name"].take()
}

fn put(http: &Http, save: &[u8]) -> (u16, Value) {
    let (status, answer) = http.send("PUT", "hall/save", save).unwrap();
    (status, serde_json::from_slice(&answer).unwrap())
}

/// For a paused world `hall` of the scene `HALL`.
pub fn takes_up_a_save(http: &Http) {
    give(http, json!([add("a"), toggle(), { "cmd": "key", "key": "W", "pressed": true }]));
    let save = http.download("hall/save");
    give(http, json!([add("a"), { "cmd": "despawn", "object": "fan" }]));
    let (mut stream, before) = (http.stream("hall", "mode=poses"), http.get("hall"));
    stream.find("poses");

    for bad in [&b"junk"[..], &save[..save.len() / 2], b""] {
        assert_eq!((put(http, bad).0, &http.get("hall")["hash"]), (400, &before["hash"]));
    }
    let (status, after) = put(http, &save);
    assert_eq!((status, &after["tick"]), (200, &before["tick"]), "{after}");
    assert_eq!(stream.find("welcome")["tick"], before["tick"]);
    assert!(stream.find("poses")["poses"].as_array().unwrap().iter().any(|pose| pose["object"] == "fan"));

    http.step("hall", 2);
    let input = http.post("hall/commands", json!({ "cmd": "query", "system": "input", "player": 0 }));
    assert_eq!((&http.query("hall", "door")["vars"]["a"], &input["value"]["keys"]), (&json!(1), &json!([])));
    http.check_log("hall");
}

#[test]
fn a_loaded_save_is_logged_and_outlasts_a_kill() {
    let (shell, flags) = (Shell::new(), ["--paused", "--data", "data"]);
    let server = Served::start(&shell, &flags);
    takes_up_a_save(&server);
    let kept = logged(&shell, "a load drops state").pop().unwrap()["kept"].take();
    let undo = server.download(&format!("hall/save?kept={}", kept.as_str().unwrap()));
    assert_eq!(put(&server, &undo).0, 200);
    drop(server);
    let server = Served::start(&shell, &flags);
    server.step("hall", 1);
    assert_eq!(server.query("hall", "door")["vars"]["a"], 2);
    server.check_log("hall");
}

#[test]
fn a_world_begins_from_the_save_of_a_flag_only_once() {
    let shell = Shell::new();
    let first = Served::start(&shell, &["--paused", "--in-memory"]);
    give(&first, add("a"));
    shell.write("slot.save", first.download("hall/save")).write("junk.save", "junk");
    let serve = ["serve", "hall.toml", "--listen", "127.0.0.1:0", "--data", "data", "--load"];
    shell.cuework(&[&serve[..], &["junk.save"]].concat()).expect(2, &["junk.save", "not a Cuework save"]);
    for count in [1, 2] {
        let server = Served::start(&shell, &["--paused", "--data", "data", "--load", "slot.save"]);
        assert!(count > 1 || server.get("hall")["hash"] == first.get("hall")["hash"]);
        server.step("hall", 1);
        assert_eq!(server.query("hall", "door")["vars"]["a"], count);
        give(&server, add("a"));
        server.check_log("hall");
    }
}

#[test]
fn streams_and_replicas_follow_a_change_of_level_in_their_own_languages() {
    let (shell, flags) = (Shell::new(), ["--paused", "--data", "data"]);
    let server = Served::start(game(&shell), &flags);
    let mut replica = Replica::connect(&format!("{}/hall", server.address), None, 1).unwrap();
    let [mut english, mut german] = ["mode=poses", "mode=poses&locale=de-AT"].map(|query| server.stream("hall", query));
    let open = json!({ "cmd": "execute", "object": "door", "action": "Open" });
    for (stream, word) in [(&mut english, "Welcome"), (&mut german, "Willkommen")] {
        stream.send(json!({ "cmd": "query", "object": "sign" }));
        assert_eq!(stream.find("ack")["value"]["plain"], word);
    }
    give(&server, json!([{ "cmd": "join", "player": 1 }, { "cmd": "checkpoint", "name": "start" }, open]));
    assert_eq!(english.find("action_rejected")["hint"], "It is locked.");
    assert_eq!(german.find("action_rejected")["hint"], "Sie ist zu.");

    give(&server, json!([add("a"), open]));
    assert_eq!(german.find("level_changed")["level"], "crypt");
    german.find("welcome");
    let poses = german.find("poses")["poses"].take();
    let places: Vec<_> =
        poses.as_array().unwrap().iter().map(|pose| json!([pose["object"], pose["position"]])).collect();
    assert_eq!(json!(places), json!([["stairs", [7.0, 0.0, 7.0]], ["hero1", [7.0, 0.0, 7.0]]]));
    let hash = server.get("hall")["hash"].take();
    eventually(|| {
        while replica.step(Duration::ZERO).unwrap() {}
        hash == format!("{:016x}", replica.simulation_mut().hash())
    });

    give(&server, json!({ "cmd": "set_var", "object": "hero1", "name": "gold", "value": 5 }));
    drop(server);
    let server = Served::start(&shell, &flags);
    server.step("hall", 1);
    assert_eq!((level(&server), &server.query("hall", "hero1")["vars"]["gold"]), (json!("crypt"), &json!(5)));
    give(&server, json!({ "cmd": "restore_checkpoint", "name": "start" }));
    assert_eq!((level(&server), &server.query("hall", "hero1")["vars"]["gold"]), (json!("hall"), &json!(0)));
    server.check_log("hall");
}

#[test]
fn a_player_can_neither_load_a_save_nor_change_the_level() {
    let shell = Shell::new();
    let server =
        Served::start(game(&shell).write("tokens", "boss\nann player=0"), &["--paused", "--token-file", "tokens"]);
    let (admin, player) = (server.token("boss"), server.token("ann"));
    assert_eq!(put(&player, &admin.download("hall/save")).0, 403);
    for command in [
        json!({ "cmd": "change_level", "level": "crypt" }),
        json!({ "cmd": "checkpoint", "name": "a" }),
        json!({ "cmd": "restore_checkpoint", "name": "a" }),
    ] {
        player.expect(403, "POST", "hall/commands", command);
    }
}

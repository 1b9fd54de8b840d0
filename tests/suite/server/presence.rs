//! Players who connect, drop and come back.

use serde_json::{Value, json};

use super::{Http, Served, Stream, eventually};
use crate::support::Shell;

const LOBBY: &str = r#"
name = "hall"
players.prefab = "hero"
prefabs.hero = { controller = {}, vars.gold = 0 }
objects.host = { controller.player = 0 }
objects.guard = { controller.player = 0 }
"#;

fn start(shell: &Shell, grace: &str) -> Served {
    let tokens = "boss\nann player=0\nbob player=1\ncat player=2\ndan player=3 object=guard\neye observer";
    Served::start(
        shell.write("hall.toml", LOBBY).write("tokens", tokens),
        &["--token-file", "tokens", "--grace", grace],
    )
}

fn objects(boss: &Http) -> Value {
    boss.post("hall/commands", json!({ "cmd": "query", "system": "scene" }))["value"]["objects"].take()
}

/// Waits for the next news of a player, and gives what it is.
fn news(stream: &mut Stream, player: u8) -> String {
    let is_news =
        |message: &Value| message["player"] == player && !message["event"].as_str().unwrap().starts_with("input");
    let message = std::iter::repeat_with(|| stream.next()).find(is_news).unwrap();
    message.get("status").unwrap_or(&message["event"]).as_str().unwrap().to_owned()
}

#[test]
fn a_player_who_comes_back_in_time_has_its_object_and_the_others_are_told() {
    let shell = Shell::new();
    let server = start(&shell, "3600");
    let (boss, mut ann) = (server.token("boss"), server.stream("hall", "token=ann"));
    assert_eq!(ann.next()["you"], json!({ "role": "player", "player": 0 }));
    assert_eq!(news(&mut ann, 0), "connected");
    let bob = server.stream("hall", "token=bob");
    assert_eq!([news(&mut ann, 1), news(&mut ann, 1)], ["connected", "player_joined"]);
    boss.post("hall/commands", json!({ "cmd": "set_var", "object": "hero1", "name": "gold", "value": 9 }));

    // A second stream comes and goes unnoticed, and an observer who looks through a player's eyes joins nobody.
    server.stream("hall", "token=bob").find("welcome");
    server.stream("hall", "token=eye&player=5").find("welcome");
    eventually(|| boss.metric("streams") == 2.0);
    drop(bob);
    assert_eq!(news(&mut ann, 1), "dropped");
    let mut cat = server.stream("hall", "token=cat");
    assert_eq!(
        [news(&mut cat, 1), news(&mut cat, 2)].concat().replace("connected", "player_joined"),
        "droppedplayer_joined"
    );
    let _bob = server.stream("hall", "token=bob");
    assert_eq!(news(&mut ann, 1), "connected");

    let _others = ["token=dan", "token=boss&player=4"].map(|query| server.stream("hall", query));
    eventually(|| objects(&boss) == json!(["host", "guard", "hero1", "hero2", "hero4"]));
    eventually(|| boss.query("hall", "guard")["controller"]["player"] == 3);
    assert_eq!(boss.query("hall", "hero1")["vars"]["gold"].as_f64(), Some(9.0));
    boss.post("hall/clock", json!({ "paused": true }));
    boss.check_log("hall");
}

#[test]
fn a_player_who_stays_away_leaves_and_only_a_spawned_object_goes() {
    for grace in ["0", "1"] {
        let shell = Shell::new();
        let server = start(&shell, grace);
        let (boss, mut watcher) = (server.token("boss"), server.stream("hall", "token=eye"));
        watcher.find("welcome");
        let players = ["ann", "bob"].map(|token| server.stream("hall", &format!("token={token}")));
        assert_eq!([news(&mut watcher, 1), news(&mut watcher, 1)], ["connected", "player_joined"]);
        drop(players);
        let expected = &["dropped", "left", "player_left"][usize::from(grace == "0")..];
        assert_eq!(Vec::from_iter(expected.iter().map(|_| news(&mut watcher, 1))), expected);
        assert_eq!(objects(&boss), json!(["host", "guard"]));
        assert_eq!(boss.query("hall", "host")["controller"]["player"], 0);
        let _bob = server.stream("hall", "token=bob");
        assert_eq!([news(&mut watcher, 1), news(&mut watcher, 1)], ["connected", "player_joined"]);
    }
}

#[test]
fn a_return_just_as_the_grace_ends_and_a_load_both_leave_the_player_an_object() {
    let shell = Shell::new();
    let server = start(&shell, "0");
    let boss = server.token("boss");
    let empty = boss.download("hall/save");
    let bob = server.stream("hall", "token=bob");
    eventually(|| objects(&boss) == json!(["host", "guard", "hero1"]));
    boss.post("hall/clock", json!({ "paused": true }));
    let mut watcher = server.stream("hall", "token=eye");
    assert_eq!(news(&mut watcher, 1), "connected");
    drop(bob);
    assert_eq!(news(&mut watcher, 1), "left");
    let _bob = server.stream("hall", "token=bob");
    assert_eq!(news(&mut watcher, 1), "connected");
    boss.step("hall", 1);
    assert_eq!(objects(&boss), json!(["host", "guard", "hero1"]));

    assert_eq!(boss.send("PUT", "hall/save", &empty).unwrap().0, 200);
    boss.step("hall", 1);
    assert_eq!(objects(&boss), json!(["host", "guard", "hero1"]));
}

#[test]
fn after_a_crash_those_who_return_keep_their_objects_and_the_rest_leave() {
    let shell = Shell::new();
    let server = start(&shell, "3600");
    let _streams = ["bob", "cat"]
        .map(|token| (server.stream("hall", &format!("token={token}")), server.token("boss").ticks_on("hall")));
    eventually(|| objects(&server.token("boss")) == json!(["host", "guard", "hero1", "hero2"]));
    server
        .token("boss")
        .post("hall/commands", json!({ "cmd": "set_var", "object": "hero1", "name": "gold", "value": 9 }));
    drop(server);
    let server = start(&shell, "4");
    let (boss, _bob) = (server.token("boss"), server.stream("hall", "token=bob"));
    eventually(|| objects(&boss) == json!(["host", "guard", "hero1"]));
    assert_eq!(boss.query("hall", "hero1")["vars"]["gold"].as_f64(), Some(9.0));
}

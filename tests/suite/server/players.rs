//! What a player's token can reach, what its stream is told, and what becomes of its input when that closes.

use serde_json::{Value, json};

use super::{Http, Served, Stream, eventually};
use crate::random::Dice;
use crate::support::Shell;

const TOKENS: &str = "boss\nann player=0\nbob player=1 replica\nalias object=ann";

const ROOM: &str = r#"
name = "hall"
prefabs.coin = { vars = { worth = 555, fake = "tin" }, public_vars = ["worth"] }
[objects]
floor = { position = [0, -0.5, 0], collider.box = [400, 1, 400] }
ann = { character = {}, controller = {}, interactor = {}, vars.health = 9 }
bob = { position = [1, 0, 0], character = {}, controller.player = 1, interactor = {}, vars.plan = "" }
board = { vars = { score = 3, answer = "" }, public_vars = ["score"] }
[objects.safe]
position = [0, 1.6, -1]
tags = ["!Open"]
vars.code = ""
states.Ajar.rotation = [0, 90, 0]
groups.Open = { gates = ["{code==86420}"], actions.Swing.keyframes = [{ time = 1, state = "Ajar" }] }
[objects.pad]
position = [1, 1.6, -1]
typeable = true
key_action_group = "Press"
nodes = { Key_Zebra = {}, Key_Otter = {} }
states.Down.position = [0, 0, -0.01]
groups.Press.actions.Push = { keyframes = [{ time = 0.05, state = "Down" }, { time = 0.1, state = "@Zero" }] }
"#;

fn start(shell: &Shell, scene: &str) -> Served {
    Served::start(
        shell.write("tokens", TOKENS).write("hall.toml", scene),
        &["--token-file", "tokens", "--paused", "--rate", "100000"],
    )
}

/// All that a stream has been sent so far.
fn drain(stream: &mut Stream, object: &str) -> Vec<Value> {
    stream.send(json!({ "cmd": "query", "object": object }));
    stream.until("ack")
}

#[test]
fn a_player_needs_range_and_sight_from_any_side() {
    let (shell, mut dice) = (Shell::new(), Dice(7));
    let lever =
        "[objects.lever]\ntags = ['!Pull']\ntypeable = true\ngroups.Pull.actions.Wait.keyframes = [{ time = 1 }]";
    let others = "[objects.ann]\ncontroller = {}\ninteractor = { eye = [0, 0, 0], range = 3 }\n[objects.ball]\ncollider.sphere = 0.4";
    let server = start(&shell, &format!("name = 'hall'\n{lever}\n{others}"));
    let ([boss, ann], mut outcomes) = (["boss", "ann"].map(|token| server.token(token)), [0; 3]);
    let dot = |a: [f64; 3], b: [f64; 3]| (0..3).map(|axis| a[axis] * b[axis]).sum::<f64>();
    for _ in 0..150 {
        let mut point = |size: f64| [(); 3].map(|()| (dice.below(2_001) as f64 / 1_000.0 - 1.0) * size);
        let (eye, aside) = (point(2.5), point(0.5));
        let ball = [0, 1, 2].map(|axis| eye[axis] / 2.0 + aside[axis]);
        let along = (dot(ball, eye) / dot(eye, eye)).clamp(0.0, 1.0);
        let gap = [0, 1, 2].map(|axis| ball[axis] - along * eye[axis]);
        let (distance, clearance) = (dot(eye, eye).sqrt(), dot(gap, gap).sqrt() - 0.4);
        if (distance - 3.0).abs() < 0.01 || clearance.abs() < 0.01 || !(0.3..0.7).contains(&along) || distance < 1.8 {
            continue;
        }
        boss.post(
            "hall/commands",
            json!(
                [("ann", eye), ("ball", ball)]
                    .map(|(object, position)| json!({ "cmd": "teleport", "object": object, "position": position }))
            ),
        );
        boss.step("hall", 1);
        let outcome = if distance > 3.0 { 0 } else { 1 + usize::from(clearance > 0.0) };
        outcomes[outcome] += 1;
        for command in [
            json!({ "cmd": "interact", "object": "lever", "as_player": false }),
            json!({ "cmd": "type_key", "object": "lever", "key": "1" }),
        ] {
            match outcome {
                2 => drop(ann.post("hall/commands", command.clone())),
                _ => ann.refuses(403, "hall/commands", &command, ["go nearer", "out of the sight"][outcome]),
            }
            boss.post("hall/commands", command);
        }
    }
    assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
}

#[test]
fn a_player_cannot_skip_a_hold_however_it_is_wired() {
    let defuse = "groups.Defuse = { confirm_time = 2, actions.Wait.keyframes = [{ time = 1 }] }";
    let beep = "groups.Beep.actions.Wait.keyframes = [{ time = 1 }]";
    let (interact, key) =
        (json!({ "cmd": "interact", "object": "bomb" }), json!({ "cmd": "type_key", "object": "bomb", "key": "X" }));
    for (wiring, command) in [
        ("tags = ['!Defuse']", &interact),
        ("tags = ['!Turn']\ncycles.Turn.groups = ['Defuse', 'Beep']", &interact),
        ("tags = ['!Beep !Defuse']", &interact),
        ("tags = ['>Beep >Beep !Defuse']", &interact),
        ("typeable = true\nkey_commands.X = '!Defuse'", &key),
    ] {
        let (shell, scene) =
            (Shell::new(), format!("{ROOM}[objects.bomb]\nposition = [0, 1.6, -0.5]\n{wiring}\n{defuse}\n{beep}"));
        let server = start(&shell, &scene);
        assert_eq!(
            server.token("ann").expect(403, "POST", "hall/commands", command)["error"],
            "needs_hold",
            "{wiring}"
        );
        let boss = server.token("boss");
        boss.post("hall/commands", command.clone());
        boss.step("hall", 1);
        assert_eq!(boss.query("hall", "bomb")["groups"]["Defuse"]["playing"], true, "{wiring}");
    }
}

#[test]
fn a_players_stream_has_no_secret_in_any_mode() {
    let shell = Shell::new();
    let server = start(&shell, ROOM);
    let [boss, ann, bob] = ["boss", "ann", "bob"].map(|token| server.token(token));
    let mut streams = ["", "&mode=thin", "&mode=poses", "&events=*,action_tick"]
        .map(|more| server.stream("hall", &format!("token=ann{more}")));
    let [mut admins, mut bobs] =
        ["boss", "bob"].map(|token| server.stream("hall", &format!("token={token}&mode=thin")));
    let greeting = drain(&mut streams[0], "ann");
    let values = greeting.iter().filter(|message| message["event"] == "var_changed");
    assert_eq!(
        Value::from_iter(values.map(|told| json!([told["name"], told["value"]]))),
        json!([["health", 9], ["score", 3]])
    );
    for stream in streams.iter_mut().skip(1) {
        drain(stream, "ann");
    }
    drain(&mut admins, "ann");
    drain(&mut bobs, "bob");

    let set = |object, name, value: Value| json!({ "cmd": "set_var", "object": object, "name": name, "value": value });
    boss.post(
        "hall/commands",
        json!([
            set("safe", "code", "13579".into()),
            set("board", "answer", "swordfish".into()),
            set("bob", "plan", "betray".into()),
            set("board", "score", 41.into()),
            set("ann", "health", 77.into()),
            set("safe", "misspelt", 1.into()),
            { "cmd": "spawn", "object": "coin", "prefab": "coin" },
        ]),
    );
    bob.post("hall/commands", json!([{ "cmd": "key", "key": "Space", "pressed": true }, { "cmd": "type_key", "object": "pad", "key": "Zebra" }, { "cmd": "type_key", "object": "pad", "key": "Quail" }]));
    ann.post(
        "hall/commands",
        json!([{ "cmd": "interact", "object": "safe" }, { "cmd": "key", "key": "W", "pressed": true }]),
    );
    boss.step("hall", 12);

    let secrets = ["13579", "swordfish", "betray", "misspelt", "86420", "Zebra", "Quail", r#""player":1"#];
    let all = json!(drain(&mut admins, "ann")).to_string();
    assert!(secrets.iter().all(|secret| all.contains(secret)), "{all}");
    let zebra = format!(r#""id":{},"#, boss.query("hall", "pad")["nodes"]["Key_Zebra"]["id"]);
    let own = json!(drain(&mut bobs, "bob")).to_string();
    assert!(own.contains("Zebra") && own.contains(&zebra), "its own key is no secret");
    for stream in &mut streams {
        let text = json!(drain(stream, "ann")).to_string();
        assert!(text.contains(r#""value":555"#) && !text.contains("tin\"") && !text.contains(&zebra), "{text}");
        assert_eq!(secrets.iter().find(|secret| text.contains(**secret)), None, "{text}");
        for shown in [r#""value":41"#, r#""value":77"#, r#""reason":"gate""#, r#""player":0"#, r#""group":"Press""#] {
            assert!(text.contains(shown), "no {shown} in {text}");
        }
    }
}

#[test]
fn a_replica_needs_its_word_on_a_players_token() {
    let shell = Shell::new();
    let server = start(&shell, ROOM);
    let join = |token| cuework::net::Replica::connect(&format!("{}/hall", server.address), Some(token), 1);
    assert!(join("ann").unwrap_err().to_string().contains("the word `replica`"));
    assert!(join("bob").is_ok() && join("boss").is_ok());
    let mut stream = server.stream("hall", "token=ann");
    stream.send(json!({ "subscribe": { "mode": "replica" } }));
    assert_eq!(stream.find("error")["status"], 403);
    assert!(drain(&mut stream, "ann").iter().all(|message| message["event"] != "snapshot"));
}

/// Whether player 0 walks in the next steps.
fn walks(boss: &Http) -> bool {
    let place = || {
        boss.step("hall", 5);
        let position = boss.query("hall", "ann")["nodes"]["Root"]["position"].take();
        [0, 2].map(|axis| position[axis].as_f64().unwrap())
    };
    place() != place()
}

fn hold(server: &Served, token: &str, input: &Value) -> Stream {
    let mut stream = server.stream("hall", &format!("token={token}&events="));
    stream.send(input);
    stream.find("ack");
    stream
}

#[test]
fn input_is_released_with_a_players_last_stream() {
    let shell = Shell::new();
    let server = start(&shell, ROOM);
    let boss = server.token("boss");
    for input in [
        json!({ "cmd": "key", "key": "S", "pressed": true }),
        json!({ "cmd": "pad_axis", "axis": "leftx", "value": -1 }),
    ] {
        for [first, second] in [["ann", "ann"], ["ann", "alias"], ["alias", "ann"]] {
            let [first, mut second] = [first, second].map(|token| hold(&server, token, &input));
            drop(first);
            eventually(|| boss.metric("streams") == 1.0);
            assert!(walks(&boss), "{input}");
            second.0.close(None).unwrap();
            eventually(|| !walks(&boss));
            drop(second);
            eventually(|| boss.metric("streams") == 0.0);
        }
    }
    boss.check_log("hall");
}

#[test]
fn a_crash_releases_the_players_who_had_streams_and_no_others() {
    let (shell, key) = (Shell::new(), json!({ "cmd": "key", "key": "S", "pressed": true }));
    let server = start(&shell, ROOM);
    let _stream = hold(&server, "ann", &key);
    server.token("bob").post("hall/commands", key);
    assert!(walks(&server.token("boss")));
    drop(server);
    let server = start(&shell, ROOM);
    let boss = server.token("boss");
    assert!(!walks(&boss));
    assert_eq!(
        boss.post("hall/commands", json!({ "cmd": "query", "system": "input", "player": 1 }))["value"]["keys"],
        json!(["S"])
    );
}

#[test]
fn a_player_who_only_watches_changes_no_hash() {
    let shell = Shell::new();
    let server = start(&shell, ROOM);
    let boss = server.token("boss");
    server.stream("hall", "token=ann").find("welcome");
    eventually(|| {
        boss.step("hall", 1);
        boss.download("hall/log").windows(13).any(|bytes| bytes == b"release_input")
    });
    let status = boss.step("hall", 1);
    let run = shell.cuework(&["run", "hall.toml", "--ticks", &status["tick"].to_string(), "--json"]);
    assert_eq!(super::last_hash(&run.stdout), status["hash"]);
}

//! Input for a future tick, as a client in any language sends it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Served, Stream, add, eventually};
use crate::random::Dice;
use crate::support::Shell;

fn input(tick: u64, number: u64, follows: bool, commands: Value) -> Value {
    json!({ "input": { "tick": tick, "client": 7, "number": number, "follows": follows }, "commands": commands })
}

/// All that the stream is sent until the world has read what it has sent.
fn drain(stream: &mut Stream) -> Vec<Value> {
    stream.send(json!({ "ping": true }));
    stream.until("pong")
}

#[test]
fn each_input_runs_once_in_order_and_at_its_tick_or_the_next() {
    for seed in 0..6 {
        let (shell, mut dice) = (Shell::new(), Dice(seed));
        let server = Served::start(&shell, &["--paused", "--rate", "100000"]);
        let mut stream = server.stream("hall", "mode=replica");
        let note =
            |number: u64| json!([{ "cmd": "set_var", "object": "door", "name": "b", "value": number }, add("a")]);
        let (mut expected, mut sent, mut last, mut heard) = (BTreeMap::new(), Vec::new(), 0, Vec::new());
        for now in 0..60u64 {
            for _ in 0..dice.below(3) {
                let (tick, number) = ((now + dice.below(12) as u64).saturating_sub(5), sent.len() as u64 + 1);
                last = tick.max(now).max(last);
                expected.insert(number, last);
                sent.push(input(tick, number, number > 1, note(number)));
                stream.send(&sent[sent.len() - 1]);
            }
            if !sent.is_empty() && dice.one_in(3) {
                stream.send(&sent[dice.below(sent.len())]);
            }
            heard.extend(drain(&mut stream));
            server.step("hall", 1);
        }
        server.step("hall", 10);
        heard.extend(drain(&mut stream));
        let mut ran = Vec::new();
        for step in heard.iter().filter(|message| message["event"] == "step") {
            let notes = step["commands"].as_array().into_iter().flatten().filter(|command| command["name"] == "b");
            ran.extend(notes.map(|note| (note["value"].as_f64().unwrap() as u64, step["tick"].as_u64().unwrap())));
        }
        assert_eq!(ran, Vec::from_iter(expected), "seed {seed}");
        assert!(heard.iter().all(|message| message["event"] != "error"), "seed {seed}");
        server.check_log("hall");
    }
}

#[test]
fn an_input_is_known_again_after_a_crash_and_a_gap_is_refused() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    let mut stream = server.stream("hall", "events=");
    stream.send(input(0, 1, false, json!([add("a")])));
    assert_eq!(stream.find("ack")["tick"], 0);
    server.step("hall", 9);
    drop(server);
    let server = Served::start(&shell, &["--paused"]);
    let mut stream = server.stream("hall", "events=");
    stream.send(input(0, 3, true, json!([add("a")])));
    assert_eq!(stream.find("error")["error"], "conflict");
    for (number, tick) in [(1, 0), (2, 9), (3, 9)] {
        stream.send(input(0, number, number > 1, json!([add("a")])));
        assert_eq!(stream.find("ack")["tick"], tick);
    }
    server.step("hall", 1);
    assert_eq!(server.query("hall", "door")["vars"]["a"].as_f64(), Some(3.0));
}

#[test]
fn bad_input_is_refused_and_holds_nobody_up() {
    let shell = Shell::new();
    let server = Served::start(
        shell.write("tokens", "boss\nann player=0\nbob player=1"),
        &["--token-file", "tokens", "--paused"],
    );
    let [mut ann, mut bob] = ["ann", "bob"].map(|token| server.stream("hall", &format!("events=&token={token}")));
    let key = |name: &str| json!([{ "cmd": "key", "key": name, "pressed": true }]);
    for (message, error) in [
        (input(121, 1, false, key("W")), "too_far"),
        (input(u64::MAX >> 12, 1, false, key("W")), "too_far"),
        (input(0, 1, false, json!([{ "cmd": "key", "key": "W", "pressed": true, "player": 1 }])), "forbidden"),
        (input(0, 2, true, json!([add("a")])), "forbidden"),
        (input(0, 3, true, json!([])), "malformed"),
        (input(0, 3, true, json!([{ "cmd": "query", "object": "near" }])), "malformed"),
        (json!({ "input": { "tick": -1, "client": 1, "number": 1 }, "commands": key("W") }), "malformed"),
        (json!({ "input": 3 }), "malformed"),
    ] {
        ann.send(&message);
        assert_eq!(ann.find("error")["error"], error, "{message}");
    }
    // Its own next input goes on, and so does another's that has the same numbers, past one that waits.
    ann.send(input(0, 3, true, key("A")));
    ann.send(input(120, 4, true, key("S")));
    bob.send(input(0, 3, false, key("D")));
    assert!(ann.find("ack")["tick"] == 0 && bob.find("ack")["tick"] == 0);
    let boss = server.token("boss");
    let keys = |player: u8| {
        boss.step("hall", 1);
        boss.post("hall/commands", json!({ "cmd": "query", "system": "input", "player": player }))["value"]["keys"]
            .take()
    };
    assert_eq!([keys(0), keys(1)], [json!(["A"]), json!(["D"])]);
    // What still waits when the stream closes must not go down after the release.
    drop(ann);
    eventually(|| keys(0) == json!([]));
    boss.step("hall", 130);
    assert_eq!(keys(0), json!([]));

    // An input that has run is answered at once, whatever tick it names, and holds up none after it.
    let (mut ann, now) =
        (server.stream("hall", "token=ann&events=command_failed"), boss.get("hall")["tick"].as_u64().unwrap());
    ann.send(input(now + 100, 4, true, key("S")));
    ann.send(input(now, 5, true, key("ShiftLeft")));
    assert!(ann.find("ack")["tick"].as_u64() < Some(now) && ann.find("ack")["tick"] == now);
    boss.step("hall", 1);
    assert!(ann.find("command_failed")["message"].as_str().unwrap().contains("`Left Shift`"));
}

//! What a WebSocket is sent, and the client that runs nothing.

use std::collections::BTreeMap;

use cuework::command::{Execute, Query};
use cuework::net::{Client, Message, Mode, Subscription};
use serde_json::{Value, json};

use super::{HALL, PATIENCE, Served, add, eventually, toggle};
use crate::support::Shell;

fn kinds(messages: &[Value]) -> Vec<&str> {
    messages.iter().map(|message| message["event"].as_str().unwrap()).collect()
}

#[test]
fn commands_go_in_and_the_subscribed_events_come_out() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    let mut stream = server.stream("hall", "objects=d*&events=action_started,action_completed,var_changed");
    stream.send("{ nonsense");
    assert_eq!(stream.find("error")["number"], 1);
    stream.send(json!([toggle(), add("a")]));
    assert_eq!(stream.find("ack"), json!({ "event": "ack", "number": 2, "tick": 0 }));
    server.step("hall", 60);
    assert_eq!(kinds(&stream.until("action_completed")), ["action_started", "var_changed", "action_completed"]);

    stream.send(json!({ "subscribe": { "events": ["action_tik"] } }));
    assert!(stream.next()["message"].as_str().unwrap().contains("did you mean `action_tick`"));
    stream.send(json!({ "subscribe": { "mode": "Events", "events": ["action_tick"], "objects": ["fan"] } }));
    assert_eq!(stream.next()["tick"], 60);
    server.step("hall", 2);
    stream.send(json!({ "cmd": "query", "object": "door" }));
    let messages = stream.until("ack");
    assert_eq!(
        (kinds(&messages), &messages[2]["value"]["vars"]["a"]),
        (vec!["action_tick", "action_tick", "ack"], &json!(1))
    );

    let mut big = server.stream("hall", "");
    drop(big.0.send(" ".repeat((1 << 20) + 1).into()));
    assert_eq!(big.find("closed")["code"], 1009);
}

#[test]
fn a_thin_client_joins_in_mid_swing_and_keeps_every_pose() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    server.post("hall/commands", toggle());
    server.step("hall", 45);
    let address = format!("{}/hall", server.address);
    let mut client = Client::connect(&address, None, Subscription::new(Mode::Thin).events(&[])).unwrap();
    let (mut runs, mut nodes) = (Vec::new(), BTreeMap::new());
    let mut catch_up = |client: &mut Client| {
        let asked = client.submit(Query::new().system("scene"));
        loop {
            match client.receive(PATIENCE).unwrap().unwrap() {
                Message::ActionReplicated { object, group, playing, time, .. } => {
                    runs.push(format!("{object} {group} {playing} {time}"))
                }
                Message::Poses { poses, removed, .. } => {
                    nodes.retain(|id, _| !removed.contains(id));
                    for pose in poses {
                        let node = nodes.entry(pose.id).or_insert_with(|| (pose.object.unwrap(), [0.0; 3], [0.0; 4]));
                        (node.1, node.2) = (pose.position, pose.rotation);
                    }
                }
                Message::Ack { number, .. } if number == asked => break,
                Message::Files { .. } | Message::View { .. } => {}
                other => assert!(matches!(other, Message::Welcome { .. } | Message::Ack { .. }), "{other:?}"),
            }
        }
        for (object, position, rotation) in nodes.values() {
            let root = &server.query("hall", object.as_str())["nodes"]["Root"];
            let known: ([f32; 3], [f32; 4]) =
                serde_json::from_value(json!([root["world_position"], root["world_rotation"]])).unwrap();
            assert_eq!((*position, *rotation), known, "{object}");
        }
        (std::mem::take(&mut runs), nodes.values().map(|node| node.0.to_string()).collect::<Vec<_>>().join(" "))
    };
    let (runs, objects) = catch_up(&mut client);
    assert_eq!(
        (runs.join(", "), &*objects),
        ("door Open true 0.75, fan Run true 0.25".to_owned(), "door fan keypad near far")
    );

    let changes = json!([
        { "cmd": "spawn", "object": "new", "prefab": "fan" },
        { "cmd": "despawn", "object": "fan" },
        { "cmd": "stop", "object": "flag", "immediate": true },
    ]);
    server.post("hall/commands", changes);
    server.step("hall", 20);
    let (runs, objects) = catch_up(&mut client);
    let turns: Vec<_> = runs.iter().map(|run| run.rsplit_once(' ').unwrap().0).collect();
    assert_eq!(
        (turns, &*objects),
        (vec!["new Run true", "fan Run false", "door Open false"], "door keypad near far new")
    );

    let mut all = server.stream("hall", "mode=poses");
    assert!(all.find("poses")["poses"].as_array().unwrap().iter().any(|pose| pose["object"] == "flag"));
    server.expect(204, "DELETE", "hall", "");
    assert!(matches!(client.receive(PATIENCE), Ok(Some(Message::Disconnected { .. }))));
    client.submit(Execute::new("door"));
    let error = std::iter::repeat_with(|| client.receive(PATIENCE)).take(2).find_map(Result::err).unwrap();
    assert!(error.to_string().contains("there is no world `hall`"));
    for (address, words) in
        [(&*address, "no world `hall`"), (&server.address, "names no world"), ("ftp://localhost/a", "`ftp`")]
    {
        assert!(Client::connect(address, None, Subscription::default()).unwrap_err().to_string().contains(words));
    }
}

#[test]
fn a_reader_that_never_reads_is_dropped_and_holds_nothing_up() {
    let shell = Shell::new();
    let fans: String = (0..200).map(|number| format!("fan{number}.prefab = 'fan'\n")).collect();
    let server = Served::start(shell.write("hall.toml", format!("{HALL}{fans}")), &["--paused"]);
    let (_deaf, mut attentive) = (server.stream("hall", "mode=poses"), server.stream("hall", "events=var_changed"));
    eventually(|| server.metric("streams") == 2.0);
    assert_eq!(server.step("hall", 2_000)["tick"], 2_000);
    server.post("hall/commands", add("a"));
    server.step("hall", 1);
    assert_eq!(attentive.find("var_changed")["tick"], 2_000);
    eventually(|| server.metric("slow_readers_total") == 1.0 && server.metric("streams") == 1.0);
}

#[test]
fn a_thin_client_hears_of_a_seek_from_a_keyframe() {
    let shell = Shell::new();
    let keys = "[{ time = 0.1, commands = [{ cmd = 'seek', object = 'fan', group = 'Run', time = 0.3 }] }]";
    let scene = format!("{HALL}timer = {{ on_start = ['!Go'], groups.Go.actions.Wait.keyframes = {keys} }}");
    let server = Served::start(shell.write("hall.toml", scene), &["--paused"]);
    let mut stream = server.stream("hall", "mode=thin&objects=fan&events=");
    stream.find("welcome");
    server.step("hall", 10);
    let times = [(); 2].map(|()| (stream.find("action_replicated")["time"].as_f64().unwrap() * 60.0).round());
    assert_eq!(times, [1.0, 19.0]);
}

//! Replicas, through a proxy that delays and cuts.

use std::time::Duration;

use cuework::command::{Execute, Query, Teleport};
use cuework::net::{Message, Replica};
use serde_json::{Value, json};

use super::proxy::Proxy;
use super::{HALL, Http, Served, eventually, toggle};
use crate::support::{Shell, repo};

fn join(address: &str) -> Replica {
    Replica::connect(&format!("{address}/hall"), None, 1).unwrap()
}

/// Waits until it stands as the paused server does, and gives its events.
#[track_caller]
fn catch_up(replica: &mut Replica, server: &Http) -> Vec<Value> {
    let status = server.get("hall");
    eventually(|| {
        while replica.step(Duration::ZERO).unwrap() {}
        let simulation = replica.simulation_mut();
        status["tick"] == simulation.tick()
            && status["hash"] == format!("{:016x}", simulation.hash())
            && replica.is_synced()
    });
    replica.simulation_mut().events().map(|event| serde_json::to_value(event).unwrap()).collect()
}

#[test]
fn replicas_join_at_any_moment_and_end_on_the_servers_hash() {
    let shell = Shell::new();
    let crates =
        "floor.collider.box = [200, 0.2, 200]\nbox = { position = [3, 4, 0], rotation = [20, 30, 40], body = {} }";
    let server = Served::start(shell.write("hall.toml", format!("{HALL}{crates}")), &["--paused"]);
    let (proxy, mut replicas, mut now) = (Proxy::to(&server.address, 10, 8), Vec::new(), 0);
    server.post("hall/commands", toggle());
    // The fan wraps at tick 30, when the door is half open.
    for tick in [0, 29, 30, 31, 45] {
        now = server.step("hall", tick - now)["tick"].as_u64().unwrap();
        let mut replica = join(&proxy.address);
        for object in ["door", "fan", "box"] {
            let view = serde_json::to_string(&replica.simulation().read(Query::new().object(object)).unwrap()).unwrap();
            assert_eq!(view.parse::<Value>().unwrap(), server.query("hall", object));
        }
        assert_eq!(replica.simulation_mut().events().len(), 0);
        replicas.push(replica);
    }
    server.step("hall", 30);
    for replica in &mut replicas {
        assert_eq!(catch_up(replica, &server).iter().filter(|event| event["event"] == "action_completed").count(), 1);
        assert_eq!(replica.resyncs(), 0);
    }

    server.post("hall/clock", json!({ "paused": false, "speed": 2 }));
    for round in 0..60 {
        replicas[round % 5].submit(Execute::new("door"));
        server.post(
            "hall/commands",
            json!({ "cmd": "apply_impulse", "object": "box", "impulse": [0.1, 0.7, 0], "point": [3, 0, 0.3] }),
        );
        replicas.iter_mut().for_each(|replica| while replica.step(Duration::ZERO).unwrap() {});
        if round % 17 == 9 {
            proxy.cut();
        }
    }
    // Once they have all come back, no command is still on its way.
    proxy.cut();
    server.ticks_on("hall");
    server.post("hall/clock", json!({ "paused": true }));
    replicas.iter_mut().for_each(|replica| drop(catch_up(replica, &server)));
    server.step("hall", 100);
    for replica in &mut replicas {
        catch_up(replica, &server);
        assert!(replica.resyncs() > 0);
        let asked = replica.submit(Query::new().object("door"));
        eventually(|| {
            replica.step(Duration::ZERO).unwrap();
            replica.messages().any(
                |message| matches!(message, Message::Ack { number, ack, .. } if number == asked && ack.reply.is_some()),
            )
        });
    }
}

#[test]
fn a_replica_mends_a_mismatch_and_follows_sounds_reloads_and_restarts() {
    let shell = Shell::new();
    shell.write("tone.wav", std::fs::read(repo("tests/scenarios/assets/tone.wav")).unwrap());
    let server = Served::start(&shell, &["--paused", "--data", "data"]);
    let play = |voice, loops| json!({ "cmd": "play_sound", "voice": voice, "sound": "tone.wav", "loop": loops });
    let is_heard = |replica: &mut Replica| {
        let mut samples = vec![0.0; 96_000];
        replica.simulation_mut().mix(&mut samples);
        samples.iter().any(|sample| sample.abs() > 0.05)
    };
    let mut early = join(&server.address);
    server.post(
        "hall/commands",
        json!([play("bang", false), { "cmd": "play_sound", "voice": "v", "sound": "none.wav" }]),
    );
    server.step("hall", 10);
    assert!(
        catch_up(&mut early, &server).iter().any(|event| event["event"] == "sound_started") && is_heard(&mut early)
    );
    server.step("hall", 300);

    let mut late = join(&server.address);
    server.step("hall", 10);
    assert!(catch_up(&mut late, &server).iter().all(|event| event["event"] != "sound_started") && !is_heard(&mut late));
    server.post("hall/commands", play("hum", true));
    server.step("hall", 10);
    let mut later = join(&server.address);
    server.step("hall", 10);
    assert!(
        catch_up(&mut later, &server).iter().all(|event| event["event"] != "sound_started") && is_heard(&mut later)
    );

    catch_up(&mut early, &server);
    early.simulation().submit(Teleport::new("door").position([9.0, 9.0, 9.0]));
    server.step("hall", 5);
    catch_up(&mut early, &server);
    assert_eq!(early.resyncs(), 1);

    shell.write("hall.toml", format!("{HALL}new = {{}}"));
    server.post("hall/commands", json!({ "cmd": "reload_scene" }));
    server.step("hall", 5);
    assert!(catch_up(&mut early, &server).iter().any(|event| event["event"] == "scene_reloaded"));

    let address = server.address.clone();
    drop(server);
    let server = Served::start(&shell, &["--data", "data", "--listen", &address]);
    server.step("hall", 5);
    catch_up(&mut early, &server);
    is_heard(&mut early);
    server.step("hall", 10);
    catch_up(&mut early, &server);
    assert!(is_heard(&mut early) && early.resyncs() == 3);
    server.check_log("hall");
}

#[test]
#[cfg(feature = "script")]
fn a_late_replica_follows_a_random_level() {
    for case in (0..4).map(crate::seeded::case) {
        let shell = crate::seeded::unpack(&case);
        let server =
            Served::spawn(&shell, shell.command(&["serve", "scene.toml", "--listen", "127.0.0.1:0", "--paused"]));
        let world = &server.get("/v1/worlds")[0]["name"].as_str().unwrap().to_owned();
        let (mut replica, mut stream) = (None, server.stream(world, "mode=replica&events=*"));
        stream.find("snapshot");
        for tick in 0..case["ticks"].as_u64().unwrap() {
            if case["save_at"] == tick {
                replica = Some(Replica::connect(&format!("{}/{world}", server.address), None, 2).unwrap());
            }
            let lines = case["script"].as_array().unwrap().iter();
            server.post(
                &format!("{world}/commands"),
                lines.filter(|line| line["tick"] == tick && line["cmd"] != "reload_scene").cloned().collect(),
            );
            let hash = server.step(world, 1)["hash"].take();
            let mut events = stream.until("step");
            events.retain(|event| event["event"] != "step");
            if let Some(replica) = &mut replica {
                assert!(replica.step(super::PATIENCE).unwrap(), "{} at tick {tick}", case["name"]);
                assert_eq!(format!("{:016x}", replica.simulation_mut().hash()), hash);
                assert_eq!(
                    replica
                        .simulation_mut()
                        .events()
                        .map(|event| cuework_actors::protocol::as_printed(&event))
                        .collect::<Vec<_>>(),
                    events
                );
            }
        }
        assert_eq!(replica.unwrap().resyncs(), 0);
        server.check_log(world);
    }
}

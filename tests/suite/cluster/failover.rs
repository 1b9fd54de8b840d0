//! Workers that die, stall and leave.

#![allow(clippy::disallowed_types, reason = "a failover is promised within three leases")]

use std::collections::BTreeMap;
use std::time::Instant;

use futures_util::StreamExt;
use serde_json::{Value, json};

use super::{Cell, LEASE, Worker, gateway, give, under_commands};
use crate::random::Dice;
use crate::server::prediction::{Player, agree, play};
use crate::server::proxy::Proxy;
use crate::server::{Served, add, eventually, toggle};
use crate::support::Shell;

fn runs_elsewhere(status: &Value, worker: &str) -> bool {
    status["worker"].as_str().is_some_and(|own| own != worker) && status.get("error").is_none()
}

#[test]
#[ignore = "needs nats-server"]
fn the_worlds_of_a_killed_worker_resume_with_each_command_once() {
    let mut cell = Cell::start(1, 3, &[]);
    let (worlds, doomed) = (cell.fill(30), cell.take_owner("hall"));
    assert_eq!(doomed.served.metric("worlds"), 10.0);
    let scripts = under_commands(&cell, &worlds, || {
        let (name, killed) = (doomed.name.clone(), Instant::now());
        drop(doomed);
        eventually(|| cell.statuses().iter().all(|status| runs_elsewhere(status, &name)));
        let resumed = cell.statuses();
        eventually(|| {
            cell.statuses().iter().zip(&resumed).all(|(now, then)| now["tick"].as_u64() > then["tick"].as_u64())
        });
        println!("every world ran again after {:.2} leases", killed.elapsed().div_duration_f64(LEASE));
        assert!(killed.elapsed() < 3 * LEASE);
    });
    worlds.iter().for_each(|world| drop(cell.post(&format!("{world}/clock"), json!({ "paused": true }))));
    worlds.iter().zip(&scripts).for_each(|(world, script)| cell.check(world, script));
    let sum = |name| cell.workers.iter().map(|worker| worker.served.metric(name)).sum::<f64>();
    assert_eq!(
        [sum("worlds"), sum("adoptions_total"), cell.metric("cell_workers"), cell.metric("homeless_worlds")],
        [30.0, 10.0, 2.0, 0.0]
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_that_was_stopped_past_its_lease_writes_nothing() {
    let mut cell = Cell::start(1, 2, &[]);
    let (worlds, sleeper) = (cell.fill(4), cell.take_owner("hall"));
    let written = || cell.nats.stamps().into_iter().filter(|(.., stamp)| stamp["writer"] == sleeper.name).count();
    let scripts = under_commands(&cell, &worlds, || {
        sleeper.served.signal("STOP");
        eventually(|| cell.statuses().iter().all(|status| runs_elsewhere(status, &sleeper.name)));
        let before = (written(), cell.nats.count("OBJ_cuework-checkpoints"));
        assert!(before.0 > 0);
        sleeper.served.signal("CONT");
        eventually(|| sleeper.served.metric("worlds") == 0.0 && sleeper.served.metric("lease_lapses_total") == 1.0);
        std::thread::sleep(LEASE);
        assert_eq!((written(), cell.nats.count("OBJ_cuework-checkpoints")), before);
    });
    worlds.iter().zip(&scripts).for_each(|(world, script)| cell.check(world, script));
    assert_eq!(cell.expect(201, "POST", "/v1/worlds", "")["worker"], sleeper.name);
}

/// Here the lease and the record say nothing, so only the expected sequence can stop it.
#[test]
#[ignore = "needs nats-server"]
fn a_write_after_another_writers_is_refused() {
    let cell = Cell::start(1, 1, &["--paused"]);
    let mut script = vec![give(&cell, "hall", add("a"))];
    let (subject, last, mut stamp) = cell.nats.stamps().pop().unwrap();
    (stamp["writer"], stamp["after"]) = ("another".into(), last.into());
    cell.nats.inside(async |context| {
        let message =
            async_nats::jetstream::message::PublishMessage::build().header("Cuework-Stamp", stamp.to_string());
        context.send_publish(subject, message).await.unwrap().await.unwrap()
    });
    script.push(give(&cell, "hall", add("a")));
    let worker = &cell.workers[0].served;
    assert_eq!([worker.metric("fenced_writes_total"), worker.metric("adoptions_total")], [1.0, 1.0]);
    assert!(cell.nats.stamps().windows(2).all(|pair| pair[1].2["after"] == pair[0].1));
    cell.check("hall", &script);
}

#[test]
#[ignore = "needs nats-server"]
fn a_stream_outlasts_a_drain_and_a_crash_with_its_commands_in_order() {
    let mut cell = Cell::start(1, 3, &[]);
    let (mut stream, mut sent, mut script) = (cell.stream("hall", "mode=thin"), Vec::new(), BTreeMap::new());
    stream.find("welcome");
    for signal in ["TERM", "KILL"] {
        let mut leaver = cell.take_owner("hall");
        for turn in 0..60 {
            sent.push(if turn % 7 == 0 { toggle() } else { add("a") });
            stream.send(&sent[sent.len() - 1]);
            std::thread::sleep(LEASE / 1_000);
            if turn == 20 {
                leaver.served.signal(signal);
            }
        }
        let mut is_welcomed = false;
        while script.len() < sent.len() || !is_welcomed {
            let message = stream.next();
            assert!(message["event"] != "closed" && message["event"] != "error", "{message}");
            is_welcomed |= message["event"] == "welcome";
            if let Some(number) = message["number"].as_u64() {
                assert_eq!(script.insert(number, message["tick"].clone()), None);
            }
        }
        assert_eq!(leaver.served.wait(), (signal == "TERM").then_some(0));
    }
    assert!(script.values().map(Value::as_u64).is_sorted());
    sent.iter_mut().zip(script.into_values()).for_each(|(command, tick)| command["tick"] = tick);
    cell.check("hall", &sent);
}

#[test]
#[ignore = "needs nats-server"]
fn a_world_with_no_worker_waits_as_it_was_and_knows_its_keys() {
    let mut cell = Cell::start(1, 1, &["--paused"]);
    let keyed = cell.with("Idempotency-Key", "once");
    let script = [give(&keyed, "hall", add("a"))];
    let before = cell.post("hall/clock", json!({ "step": 70, "speed": 2 }));
    cell.take_owner("hall").served.terminate();
    eventually(|| cell.get("hall")["error"].as_str().is_some_and(|error| error.contains("has room for the world")));
    assert_eq!([&cell.get("hall")["hash"], &cell.statuses()[0]["tick"]], [&before["hash"], &before["tick"]]);
    cell.check_log("hall");
    cell.refuses(503, "/v1/worlds", "", "no worker");

    let worker = Worker::start(&cell.nats.url(), &[]);
    assert_eq!(give(&keyed, "hall", add("a")), script[0]);
    let after = cell.get("hall");
    assert!(
        ["hash", "tick", "paused", "speed"].iter().all(|key| after[key] == before[key])
            && after["worker"] == worker.name
    );
    cell.check("hall", &script);
}

#[test]
#[ignore = "needs nats-server"]
fn a_world_of_a_later_simulation_version_is_left_alone() {
    let mut cell = Cell::start(1, 1, &[]);
    let script = [give(&cell, "hall", add("a"))];
    cell.take_owner("hall").served.terminate();
    let mut own = Value::Null;
    let record = cell.nats.edit_record(|record| own = std::mem::replace(&mut record["simulation_version"], 99.into()));
    let (written, worker) = (cell.nats.count("cuework-logs"), Worker::start(&cell.nats.url(), &[]));
    std::thread::sleep(2 * LEASE);
    assert!(cell.get("hall")["error"].as_str().unwrap().contains("simulation version 99"));
    assert_eq!(cell.expect(409, "GET", "hall/log", "")["error"], "conflict");
    assert_eq!([worker.served.metric("worlds"), cell.metric("homeless_worlds")], [0.0, 1.0]);
    assert_eq!(cell.nats.count("cuework-logs"), written);

    cell.nats.edit_record(|same| {
        assert_eq!(*same, record);
        same["simulation_version"] = own;
    });
    cell.check("hall", &script);
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_stops_streaming_to_a_gateway_that_has_died() {
    let (cell, shell) = (Cell::start(1, 1, &[]), Shell::new());
    let doomed = gateway(&shell, &cell.nats.url(), &[]);
    let mut stream = doomed.stream("hall", "mode=replica");
    stream.find("step");
    drop(doomed);
    let is_quiet = async |context: async_nats::jetstream::Context| {
        let mut lines = context.client().subscribe("cuework.line.*").await.unwrap();
        tokio::time::timeout(LEASE / 6, lines.next()).await.is_err()
    };
    assert!(!cell.nats.inside(is_quiet));
    std::thread::sleep(2 * LEASE);
    assert!(cell.nats.inside(is_quiet));
}

#[test]
#[ignore = "needs nats-server"]
fn a_world_that_has_not_begun_waits_for_a_worker_with_its_scene() {
    let (cell, shell) = (Cell::start(1, 1, &[]), Shell::new());
    shell.write("a.toml", "").write("b.toml", "");
    let start = |more: &[&str]| {
        let usual = ["worker", "a.toml", "b.toml", "--nats", &cell.nats.url(), "--listen", "127.0.0.1:0"];
        Served::spawn(&shell, shell.command(&[&usual, more].concat()))
    };
    let _full = start(&["--capacity", "1"]);
    eventually(|| cell.get("b")["error"].as_str().is_some_and(|error| error.contains("has room for the world")));
    let _roomy = start(&[]);
    cell.ticks_on("b");
}

#[test]
#[ignore = "needs nats-server"]
#[cfg(feature = "script")]
fn a_version_1_cell_opens_whole_whether_its_worker_was_killed_or_drained() {
    let nats = || {
        let shell = Shell::new();
        crate::support::copy_folder(crate::fixtures::fixture("nats").as_ref(), &shell.path("store0"));
        super::Nats::with(shell, 1, "", "")
    };
    let mut cell = Cell::on(nats, 0, &[]);
    cell.shell.write("old.mcap", cell.download("scene/log")).cuework(&["replay", "old.mcap"]).expect(0, &["version 3"]);
    cell.workers.push(Worker::start(&cell.nats.url(), &[]));
    for world in ["scene", "drained"] {
        eventually(|| cell.get(world)["worker"] == cell.workers[0].name);
        crate::fixtures::check_stored_world(&cell, world);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_players_keys_stay_down_through_a_move_and_are_released_when_it_goes() {
    let (mut cell, shell) = (Cell::start(1, 3, &[]), Shell::new());
    let (url, key) = (cell.nats.url(), json!({ "cmd": "key", "key": "W", "pressed": true }));
    let front = gateway(shell.write("tokens", "ann player=0"), &url, &["--token-file", "tokens"]);
    let is_held = |cell: &Cell| {
        cell.post("hall/commands", json!({ "cmd": "query", "system": "input" }))["value"]["keys"] != json!([])
    };
    let hold = |cell: &Cell| {
        let mut stream = front.stream("hall", "token=ann&events=");
        stream.send(&key);
        stream.find("ack");
        eventually(|| is_held(cell));
        stream
    };
    let mut stream = hold(&cell);
    drop(cell.take_owner("hall"));
    stream.find("welcome");
    std::thread::sleep(LEASE * 3 / 2);
    assert!(is_held(&cell));
    drop(stream);
    eventually(|| !is_held(&cell));

    // Nobody is left who knew of this stream.
    let _stream = hold(&cell);
    drop((cell.take_owner("hall"), front));
    eventually(|| !is_held(&cell));
}

#[test]
#[ignore = "needs nats-server"]
fn predicting_players_play_on_through_a_killed_worker_and_a_drained_one() {
    let (mut cell, mut dice) = (Cell::start(1, 3, &[]), Dice(0));
    let proxy = Proxy::to(&cell.address, 60, 20);
    let mut players = [0, 1].map(|player| Player::join(&proxy.address, None, player));
    let mut thin = cell.stream("hall", "mode=thin&player=0&events=&objects=near");
    play(&mut players, &mut dice, LEASE / 3);
    drop(cell.take_owner("hall"));
    play(&mut players, &mut dice, 2 * LEASE);
    let leaving = cell.take_owner("hall");
    leaving.served.signal("TERM");
    play(&mut players, &mut dice, LEASE);
    agree(&mut players, &cell);
    for player in &mut players {
        assert!(player.game.figures().resyncs >= 2);
        assert!(player.game.messages().all(|message| !matches!(message, cuework::net::Message::Disconnected { .. })));
    }
    for _ in 0..3 {
        thin.find("welcome");
        assert_eq!(thin.find("view")["changes"]["player"]["0"]["object"], "near");
    }
}

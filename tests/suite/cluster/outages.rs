//! NATS loses a server, goes away, or fills up.

use serde_json::json;

use super::nats::Nats;
use super::{Cell, Worker, alone, gateway, give, noise, under_commands};
use crate::server::{Served, add, eventually};
use crate::support::Shell;

#[test]
#[ignore = "needs nats-server"]
fn the_worlds_go_on_without_one_of_three_servers() {
    let mut cell = Cell::start(3, 2, &[]);
    let (worlds, http) = (cell.fill(6), cell.clone());
    let scripts = under_commands(&http, &worlds, || {
        cell.nats.kill(cell.nats.leader("cuework-logs"));
        worlds.iter().for_each(|world| drop(http.post(&format!("{world}/clock"), json!({ "paused": false }))));
        worlds.iter().for_each(|world| http.ticks_on(world));
    });
    worlds.iter().zip(&scripts).for_each(|(world, script)| cell.check(world, script));
    cell.expect(201, "POST", "/v1/worlds", "");
}

#[test]
#[ignore = "needs nats-server"]
fn with_nats_gone_commands_are_refused_and_all_resumes_with_it() {
    let mut cell = Cell::start(1, 2, &[]);
    let worlds = cell.fill(4);
    let (mut scripts, mut stream) = (under_commands(&cell, &worlds, || {}), cell.stream("hall", ""));
    stream.find("welcome");
    let owners = |cell: &Cell| Vec::from_iter(cell.statuses().into_iter().map(|mut status| status["worker"].take()));
    let before = owners(&cell);

    cell.nats.kill(0);
    eventually(|| cell.metric("nats_connected") == 0.0);
    cell.refuses(503, "hall/commands", add("a"), "NATS");
    cell.refuses(503, "hall/commands", add("a"), "NATS cannot be reached, so nothing was done");
    cell.refuses(503, "/v1/worlds", "", "NATS cannot be reached");
    stream.send(add("a"));
    assert_eq!(stream.find("error")["status"], 503);
    std::thread::sleep(2 * super::LEASE);

    cell.nats.revive(0);
    stream.find("welcome");
    eventually(|| cell.send("GET", "hall", &[]).unwrap().0 == 200);
    for (world, script) in worlds.iter().zip(&mut scripts) {
        script.push(give(&cell, world, add("a")));
        cell.ticks_on(world);
        cell.check(world, script);
    }
    assert_eq!(owners(&cell), before, "no lease ran out by its worker's fault");
}

#[test]
#[ignore = "needs nats-server"]
fn with_jetstream_full_commands_are_refused_until_there_is_room() {
    let (_turn, nats, shell) = (alone(), Nats::start(1, ""), Shell::new());
    let (_worker, gateway) = (Worker::start(&nats.url(), &["--paused"]), gateway(&shell, &nats.url(), &[]));
    let limit = |room| nats.limit("cuework-logs", room);
    give(&gateway, "hall", add("a"));
    limit(Some(10));
    let objects = nats.count("OBJ_cuework-checkpoints");
    (0..3).for_each(|_| gateway.refuses(507, "hall/commands", add("a"), "give JetStream more room"));
    assert_eq!(nats.count("OBJ_cuework-checkpoints"), objects);
    gateway.refuses(507, "/v1/worlds", "", "give JetStream more room");

    limit(None);
    give(&gateway, "hall", add("a"));
    gateway.step("hall", 1);
    assert_eq!(gateway.query("hall", "door")["vars"]["a"].as_f64(), Some(2.0));
    gateway.check_log("hall");
}

#[test]
#[ignore = "needs nats-server"]
fn a_checkpoint_that_does_not_fit_leaves_nothing_and_its_world_begins_later() {
    let (cell, objects) = (Cell::start(1, 1, &["--paused"]), "OBJ_cuework-checkpoints");
    give(&cell, "hall", add("a"));
    let (before, shell) = (cell.nats.count(objects), Shell::new());
    // Room for the first chunk of its scene, but not for the second.
    cell.nats.limit(objects, Some(140_000));
    shell.write("tiny.toml", format!("[objects.door]\n# {}", noise(30_000)));
    let arguments = ["worker", "tiny.toml", "--nats", &cell.nats.url(), "--listen", "127.0.0.1:0"];
    let _worker = Served::spawn(&shell, shell.command(&arguments));
    cell.refuses(507, "tiny/commands", add("a"), "give JetStream more room");
    eventually(|| cell.nats.count(objects) == before);
    cell.nats.limit(objects, None);
    eventually(|| cell.send("POST", "tiny/clock", br#"{"step": 1}"#).unwrap().0 == 200);
}

#[test]
#[ignore = "needs nats-server"]
fn the_cell_goes_on_from_a_backup_of_nats() {
    let mut cell = Cell::start(1, 1, &["--paused"]);
    let (mut script, answers) =
        (vec![give(&cell, "hall", add("a"))], |cell: &Cell| cell.send("GET", "/v1/worlds", &[]).unwrap().0 == 200);
    cell.nats.restart_after("cp -r store0 backup");
    eventually(|| answers(&cell));
    give(&cell, "hall", add("a"));
    cell.fill(3);

    cell.nats.restart_after("rm -r store0 && mv backup store0");
    eventually(|| answers(&cell) && cell.statuses().len() == 1);
    script.push(give(&cell, "hall", add("a")));
    cell.check("hall", &script);
    assert_eq!(cell.fill(2), ["hall", "world-1"]);
}

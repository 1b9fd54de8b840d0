//! NATS loses a server, goes away, or fills up.

use serde_json::json;

use super::nats::Nats;
use super::{Cell, Worker, alone, gateway, give, under_commands};
use crate::server::{add, eventually};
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
    let limit = |max_bytes| {
        nats.inside(async |context| {
            let config = context.get_stream("cuework-logs").await.unwrap().cached_info().config.clone();
            context.update_stream(async_nats::jetstream::stream::Config { max_bytes, ..config }).await.unwrap()
        })
    };
    give(&gateway, "hall", add("a"));
    limit(limit(-1).state.bytes as i64 + 10);
    let objects = nats.count("OBJ_cuework-checkpoints");
    (0..3).for_each(|_| gateway.refuses(507, "hall/commands", add("a"), "give JetStream more room"));
    assert_eq!(nats.count("OBJ_cuework-checkpoints"), objects);
    gateway.refuses(507, "/v1/worlds", "", "give JetStream more room");

    limit(-1);
    give(&gateway, "hall", add("a"));
    gateway.step("hall", 1);
    assert_eq!(gateway.query("hall", "door")["vars"]["a"].as_f64(), Some(2.0));
    gateway.check_log("hall");
}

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

/// NATS 2.9 replayed the purge without its filter.
#[test]
#[ignore = "needs nats-server"]
fn a_killed_server_that_leads_again_has_kept_the_logs_beside_a_deleted_one() {
    let mut cell = Cell::start(3, 1, &["--paused"]);
    let worlds = cell.fill(3);
    let mut script = vec![give(&cell, "hall", add("a"))];
    for (index, world) in worlds.iter().enumerate().skip(1) {
        give(&cell, world, add("a"));
        cell.expect(204, "DELETE", world, "");
        script.push(give(&cell, "hall", add("a")));
        let written = cell.nats.stamps();
        cell.nats.kill(index);
        cell.nats.revive(index);
        for stream in ["cuework-logs", "OBJ_cuework-checkpoints"] {
            cell.nats.make_leader(stream, index);
        }
        assert!(cell.nats.stamps().starts_with(&written));
    }
    drop(cell.take_owner("hall"));
    cell.workers.push(Worker::start(&cell.nats.url(), &[]));
    eventually(|| cell.get("hall")["worker"] == cell.workers[0].name);
    cell.check("hall", &script);
}

#[test]
#[ignore = "needs nats-server"]
fn a_full_store_keeps_its_leases_and_deleting_a_world_frees_it() {
    let account = |kilobytes| {
        format!(
            "accounts {{ A {{ jetstream {{ max_file: {kilobytes}KB }}, users: [{{ user: a, password: a }}] }} }}\nno_auth_user: a"
        )
    };
    for (servers, storing, more) in [
        (1, "max_file_store: 600KB", String::new()),
        (3, "max_file_store: 900KB", String::new()),
        (1, "", account(2_000)),
        (3, "", account(2_000)),
    ] {
        let cell = Cell::on(|| Nats::with(Shell::new(), servers, storing, &more), 1, &["--paused"]);
        let (big, script) = (cell.fill(2).remove(1), [give(&cell, "hall", add("a"))]);
        let note = json!({ "cmd": "set_var", "object": "door", "name": "note", "value": noise(1_000) }).to_string();
        let status =
            std::iter::repeat_with(|| cell.send("POST", &format!("{big}/commands"), note.as_bytes()).unwrap().0);
        assert_eq!(status.take(400).find(|&status| status != 200), Some(507), "{storing} {more}");
        std::thread::sleep(super::LEASE * 3 / 2);
        assert_eq!([cell.metric("cell_workers"), cell.workers[0].served.metric("lease_lapses_total")], [1.0, 0.0]);
        cell.expect(204, "DELETE", &big, "");
        cell.check("hall", &script);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_store_that_others_have_filled_is_named_as_the_cause_and_deleting_a_world_frees_it() {
    let cell = Cell::on(|| Nats::with(Shell::new(), 1, "max_file_store: 600KB", ""), 1, &["--paused"]);
    let (big, script) = (cell.fill(2).remove(1), [give(&cell, "hall", add("a"))]);
    give(&cell, &big, json!({ "cmd": "set_var", "object": "door", "name": "note", "value": noise(6_000) }));
    cell.nats.inside(async |context| {
        context.create_stream("other").await.unwrap();
        for size in [10_000, 1] {
            while context.publish("other", vec![0; size].into()).await.unwrap().await.is_ok() {}
        }
    });
    // A lease that runs out leaves room for one more, so that is taken too.
    eventually(|| {
        cell.nats.inside(async |context| while context.publish("other", "".into()).await.unwrap().await.is_ok() {});
        cell.get("hall")["error"].as_str().is_some_and(|error| error.contains("too full for any worker"))
    });
    cell.refuses(507, "hall/commands", add("a"), "delete a world");
    cell.expect(204, "DELETE", &big, "");
    eventually(|| cell.get("hall").get("error").is_none());
    cell.check("hall", &script);
}

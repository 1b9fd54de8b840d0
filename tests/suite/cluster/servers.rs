//! NATS servers as others have set them up.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::nats::Nats;
use super::{Cell, give, noise};
use crate::server::{HALL, add, logged};
use crate::support::{Shell, repo};

#[test]
fn a_server_that_is_too_old_or_takes_too_little_is_refused_with_the_reason() {
    for (version, max_payload, words) in [
        ("2.9.10", 1 << 20, ["2.9.10", "erase other worlds' logs", "2.10"]),
        ("2.10.0", 4_096, ["max_payload", "4096", "64000"]),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("nats://{}", listener.local_addr().unwrap());
        let greeter = std::thread::spawn(move || {
            let (mut socket, _) = listener.accept().unwrap();
            write!(
                socket,
                "INFO {}\r\n",
                json!({ "version": version, "max_payload": max_payload, "jetstream": true, "headers": true })
            )
            .unwrap();
            for _ in
                BufReader::new(socket.try_clone().unwrap()).lines().map_while(Result::ok).filter(|line| line == "PING")
            {
                socket.write_all(b"PONG\r\n").unwrap();
            }
        });
        Shell::new().write("hall.toml", HALL).cuework(&["worker", "hall.toml", "--nats", &url]).expect(2, &words);
        greeter.join().unwrap();
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_cell_works_with_small_messages_on_a_leaf_node_and_where_max_bytes_is_required() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let shipped = std::fs::read_to_string(repo("examples/nats.conf")).unwrap();
    for (storing, more) in [
        ("", "max_payload: 64KB".to_owned()),
        ("", format!("leafnodes {{ remotes: [{{ url: 'nats://{closed}' }}] }}")),
        ("", "accounts { A { jetstream { max_file: 50MB, max_bytes_required: true }, users: [{ user: a, password: a }] } }\nno_auth_user: a".to_owned()),
        (shipped.lines().find(|line| line.contains("sync_interval")).unwrap(), String::new()),
    ] {
        let mut cell = Cell::on(|| Nats::with(Shell::new(), 1, storing, &more), 2, &["--paused"]);
        let (owner, mut replica) = (cell.take_owner("hall"), cell.stream("hall", "mode=replica"));
        replica.find("snapshot");
        // A large scene, a large step and a large save each take several messages.
        owner.folder.0.write("hall.toml", format!("{}# {}", HALL.replace("flag =", "# flag ="), noise(40_000)));
        cell.post("hall/commands", json!({ "cmd": "reload_scene" }));
        let notes = [7_000, 7_001, 7_002].map(|count| json!({ "cmd": "set_var", "object": "door", "name": "note", "value": noise(count) }));
        cell.post("hall/commands", json!(notes));
        give(&cell, "hall", add("a"));
        let status = cell.step("hall", 1);
        assert_eq!(replica.find("step")["hash"], status["hash"]);
        let kept = logged(&owner.folder.0, "a save of the world as it was").remove(0);
        owner.served.terminate();
        assert_eq!(cell.query("hall", "door")["vars"]["note"], noise(7_002));
        assert!(cell.download(kept["save"].as_str().unwrap()).starts_with(b"CUEWSAVE"));
        cell.check_log("hall");
    }
}

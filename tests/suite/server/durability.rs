//! Kills, stops, full disks, damaged files and panics.

use std::path::PathBuf;
use std::time::Duration;

use cuework_server::{Server, Settings};
use serde_json::{Value, json};

use super::{HALL, Http, Served, add, eventually, toggle};
use crate::support::{Shell, trap};

const DATA: &[&str] = &["--data", "data"];

fn segments(shell: &Shell) -> Vec<PathBuf> {
    let files = std::fs::read_dir(shell.path("data/worlds/hall")).unwrap().map(|entry| entry.unwrap().path());
    let mut segments: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "mcap")).collect();
    segments.sort();
    segments
}

#[test]
fn fifty_kills_under_load_lose_no_acknowledged_command() {
    let (shell, mut counts) = (Shell::new(), [0; 6]);
    let senders = ["hall", "still"].map(|world| ["a", "b", "c"].map(|variable| (world, variable))).concat();
    for round in 0..=50_u64 {
        let server = Served::start(&shell, &["--data", "data", "--rate", "100000"]);
        if round == 0 {
            server.expect(201, "POST", "/v1/worlds", json!({ "name": "still", "paused": true }));
        }
        assert_eq!((&server.get("hall")["paused"], &server.get("still")["paused"]), (&json!(false), &json!(true)));
        server.ticks_on("hall");
        server.step("still", 1);
        for ((world, variable), acknowledged) in senders.iter().zip(&mut counts) {
            // The one that was on its way may have been logged too.
            let found = server.query(world, "door")["vars"][variable].as_u64().unwrap();
            assert!(
                (*acknowledged..=*acknowledged + 1).contains(&found),
                "{world} {variable}: {found}, not {acknowledged}"
            );
            *acknowledged = found;
        }
        if round == 50 {
            server.step("hall", 1);
            ["hall", "still"].into_iter().for_each(|world| server.check_log(world));
            return assert!(counts.iter().all(|&count| count >= 50), "{counts:?}");
        }
        std::thread::scope(|scope| {
            for ((world, variable), acknowledged) in senders.iter().zip(&mut counts) {
                let (http, body) = (Http::clone(&server), json!([add(variable), toggle()]).to_string());
                scope.spawn(move || {
                    while let Ok((200, _)) = http.send("POST", &format!("{world}/commands"), body.as_bytes()) {
                        *acknowledged += 1;
                    }
                });
            }
            eventually(|| server.metric("commands_total") >= 12.0);
            std::thread::sleep(Duration::from_micros(xxhash_rust::xxh3::xxh3_64(&round.to_le_bytes()) % 200_000));
            drop(server);
        });
    }
}

#[test]
#[cfg(unix)]
fn a_clean_stop_keeps_everything_and_a_new_scene_is_taken_up() {
    let shell = Shell::new();
    let server = Served::start(&shell, DATA);
    server.post("hall/commands", toggle());
    let before = server.post("hall/clock", json!({ "step": 5, "speed": 0.5 }));
    server.post("hall/commands", add("a"));
    let mut stream = server.stream("hall", "");
    stream.find("welcome");
    server.terminate();
    assert_eq!(stream.find("closed")["code"], 1001);
    let replay = shell.cuework(&["replay", segments(&shell)[0].to_str().unwrap()]).expect(0, &["verified"]);
    assert!(!replay.stderr.contains("cut short"));

    let server = Served::start(&shell, DATA);
    assert_eq!(server.get("hall"), before);
    server.terminate();
    let server = Served::start(shell.write("hall.toml", format!("{HALL}new = {{}}")), DATA);
    server.step("hall", 1);
    assert!(server.query("hall", "new").is_object() && server.query("hall", "door")["vars"]["a"] == 1);
    server.check_log("hall");
    let hash = server.get("hall")["hash"].take();
    server.terminate();

    let renamed = ["serve", "next.toml", "--data", "data", "--listen", "127.0.0.1:0"];
    let server = Served::spawn(&shell, shell.write("next.toml", format!("{HALL}newer = {{}}")).command(&renamed));
    assert!(server.query("hall", "newer").is_object() && server.get("hall")["hash"] != hash);
    server.post("hall/clock", json!({ "paused": false }));
    server.terminate();
    std::fs::remove_file(shell.path("next.toml")).unwrap();
    let server = Served::start(&shell, &["--data", "data", "--paused"]);
    let hash = server.post("hall/clock", json!({ "paused": true }))["hash"].take();
    server.terminate();

    let server = Served::start(shell.write("hall.toml", "name = 'other'"), DATA);
    assert_eq!(server.get("hall")["hash"], hash, "a world outlives its scene file");
    server.terminate();
}

#[test]
fn a_log_stays_within_its_budget_and_what_is_left_replays() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--data", "data", "--disk-budget", "1", "--paused"]);
    for _ in 0..12 {
        server.post("hall/commands", json!([toggle(), add("a")]));
        server.step("hall", 700);
        let bytes: u64 = segments(&shell).iter().map(|segment| segment.metadata().unwrap().len()).sum();
        assert!(bytes <= 1 << 20, "{bytes}");
    }
    assert!(segments(&shell).len() > 3 && !segments(&shell)[0].ends_with("00000001.mcap"));
    server.check_log("hall");
    let before = server.get("hall");
    drop(server);
    assert_eq!(Served::start(&shell, DATA).get("hall"), before);
}

/// A limit on the size of its files stands in for the disk.
#[test]
#[cfg(unix)]
fn a_full_disk_is_reported_and_not_acknowledged() {
    let shell = Shell::new();
    let mut limited = std::process::Command::new("sh");
    let line = "trap '' XFSZ; ulimit -f 64; exec \"$0\" serve hall.toml --data data --listen 127.0.0.1:0";
    limited.args(["-c", line, env!("CARGO_BIN_EXE_cuework")]).current_dir(shell.write("hall.toml", HALL).path(""));
    let server = Served::spawn(&shell, limited);
    let note = json!({ "cmd": "set_var", "object": "door", "name": "note", "value": "x".repeat(40_000) });
    for _ in 0..3 {
        server.refuses(507, "hall/commands", json!([add("a"), note, note]), "has room");
    }
    assert!(server.metric("disk_errors_total") >= 3.0);
    server.ticks_on("hall");
    eventually(|| server.send("POST", "hall/commands", add("b").to_string().as_bytes()).unwrap().0 == 200);
    let check = |server: Served| {
        server.ticks_on("hall");
        assert_eq!(server.query("hall", "door")["vars"], json!({ "a": 0, "b": 1, "c": 0, "note": "" }));
    };
    check(server);
    check(Served::start(&shell, DATA));
}

#[test]
fn a_torn_log_is_salvaged_and_a_ruined_one_is_left_alone() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--data", "data", "--paused"]);
    server.expect(201, "POST", "/v1/worlds", json!({ "name": "other" }));
    server.post("hall/commands", toggle());
    let before = server.step("hall", 20);
    drop(server);
    let segment = segments(&shell).pop().unwrap();
    let torn = [std::fs::read(&segment).unwrap(), vec![6, 60, 0, 0, 0, 0, 0, 0, 0], vec![7; 4_096]].concat();
    std::fs::write(segment, torn).unwrap();
    let server = Served::start(&shell, DATA);
    assert_eq!(server.get("hall"), before);
    server.check_log("hall");
    drop(server);

    let segment = segments(&shell).pop().unwrap();
    let whole = std::fs::read(&segment).unwrap();
    let save = whole.windows(8).position(|bytes| bytes == b"CUEWSAVE").unwrap();
    std::fs::write(&segment, &whole[..save]).unwrap();
    assert!(
        Served::start(&shell, DATA).get("hall")["error"].as_str().unwrap().contains("the save that it begins with")
    );
    std::fs::write(&segment, "ruined beyond repair").unwrap();
    let server = Served::start(&shell, DATA);
    assert!(server.get("hall")["error"].as_str().unwrap().contains("00000002.mcap"));
    server.refuses(503, "hall/commands", toggle(), "cannot run");
    server.step("other", 1);
    drop(server);
    assert_eq!(std::fs::read(&segment).unwrap(), b"ruined beyond repair");
    std::fs::remove_file(segment).unwrap();
    assert_eq!(Served::start(&shell, DATA).get("hall"), before);

    std::fs::write(&segments(&shell)[0], "ruined, but of no account").unwrap();
    Served::start(&shell, DATA).check_log("hall");
}

/// In this process, where a trace can be made to panic.
#[test]
fn a_world_that_panics_comes_back_without_the_command_at_fault() {
    let shell = Shell::new();
    let cart = "states.Far.position = [6, 0, 0]\ngroups.Go.actions.Move.keyframes = [{ time = 11, state = 'Far' }]";
    shell.write("hall.toml", format!("{HALL}[objects.cart]\n{cart}"));
    shell.write("doomed.toml", format!("[objects.cart]\non_start = ['!Go']\n{cart}"));
    let settings = Settings {
        data: Some(shell.path("data")),
        rate: 1_000,
        threads: 2,
        paused: true,
        ..Settings::new(vec![shell.path("hall.toml"), shell.path("doomed.toml")], ([127, 0, 0, 1], 0).into())
    };
    let running = trap(|| Server::start(&settings)).unwrap();
    let server = Http::new(running.address().to_string());
    server.expect(201, "POST", "/v1/worlds", json!({ "name": "other", "scene": "hall", "paused": false }));
    let (mut own, mut others) = (server.stream("hall", "events="), server.stream("other", "events=var_changed"));

    // The cart's end is the trap, and a checkpoint lies between that and its command.
    server.post("hall/commands", json!([add("a"), { "cmd": "execute", "object": "cart" }, add("b")]));
    server.step("hall", 620);
    server.post("hall/commands", json!([add("a"), toggle()]));
    server.refuses(503, "hall/clock", json!({ "step": 100 }), "stopped before it answered");
    assert_eq!(own.find("closed")["code"], 1012);
    assert_eq!(server.step("hall", 40)["tick"], 700);
    let (door, cart) = (server.query("hall", "door"), server.query("hall", "cart"));
    assert!(door["vars"]["a"] == 2 && door["vars"]["b"] == 1 && door["states"] == json!(["Open"]), "{door}");
    assert_eq!(cart["nodes"]["Root"]["position"], json!([0.0, 0.0, 0.0]));
    server.check_log("hall");
    let log = cuework_io::Log::open(&shell.path("data/worlds/hall/failure.mcap")).unwrap();
    let mut replay = cuework_io::Replay::new(log, cuework_actors::workers::Tuning::new(1), 650).unwrap();
    let again = trap(|| (0..99).try_for_each(|_| replay.step(999, &mut Vec::new()).map(drop)));
    assert!(again.unwrap_err().to_string().starts_with("step 659 failed in cart/Go"));

    // No command is at fault here, so it waits for a mended scene.
    server.refuses(503, "doomed/clock", json!({ "step": 700 }), "");
    server.query("doomed", "cart");
    let stuck = server.get("doomed");
    assert!(stuck["tick"] == 659 && stuck["error"].as_str().unwrap().contains("cart/Go"), "{stuck}");
    shell.write("doomed.toml", "[objects.cart]");
    server.post("doomed/commands", json!({ "cmd": "reload_scene" }));
    assert_eq!(server.step("doomed", 1)["error"], Value::Null);

    server.post("other/commands", add("c"));
    assert_eq!(others.until("var_changed").len(), 2, "its stream has had one welcome");
    assert_eq!(server.metric("restarts_total"), 2.0);
}

#[test]
fn a_request_with_a_key_is_carried_out_once_even_after_a_crash() {
    let (shell, flags) = (Shell::new(), ["--paused", "--data", "data"]);
    let give = |served: &Served, key, variable| {
        served.with("Idempotency-Key", key).post("hall/commands", add(variable))["tick"].take()
    };
    let served = Served::start(&shell, &flags);
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(give(&served, "k", "a"), 0)))));
    served.step("hall", 5);
    // The second recovery has only the head of a segment to know it from.
    drop(served);
    drop(Served::start(&shell, &flags));
    let served = Served::start(&shell, &flags);
    assert_eq!([give(&served, "k", "a"), give(&served, "k", "b"), give(&served, "l", "b")], [0, 5, 5]);
    served.step("hall", 1);
    let vars = served.query("hall", "door")["vars"].take();
    assert_eq!([vars["a"].as_f64(), vars["b"].as_f64()], [Some(1.0), Some(2.0)]);
}

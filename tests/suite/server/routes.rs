//! The routes, and what they refuse.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::{HALL, Served, add, eventually, last_hash, toggle};
use crate::support::{COURTYARD, COURTYARD_SCRIPT, Shell, WORKSHOP, WORKSHOP_SCRIPT, repo};

#[test]
fn a_paused_world_that_is_stepped_ends_as_a_run_does() {
    let shell = Shell::new();
    let server = Served::start(&shell, &[WORKSHOP, COURTYARD, "--paused"]);
    for (world, scene, script) in [("workshop", WORKSHOP, WORKSHOP_SCRIPT), ("courtyard", COURTYARD, COURTYARD_SCRIPT)]
    {
        let run = shell.cuework(&["run", scene, "--script", script, "--ticks", "700", "--json"]).expect(0, &[]).stdout;
        let mut replies =
            run.lines().map(|line| line.parse::<Value>().unwrap()).filter(|event| event["event"] == "reply");
        let mut now = 0;
        for line in std::fs::read_to_string(script).unwrap().lines() {
            let command: Value = line.parse().unwrap();
            let tick = command["tick"].as_u64().unwrap_or(0);
            now = server.step(world, tick - now)["tick"].as_u64().unwrap();
            let answer = server.post(&format!("{world}/commands"), command);
            assert_eq!(answer["tick"], tick);
            answer.get("value").into_iter().for_each(|value| assert_eq!(*value, replies.next().unwrap()["value"]));
        }
        assert_eq!(server.step(world, 700 - now)["hash"], last_hash(&run));
        server.check_log(world);
        shell.write("a.save", server.download(&format!("{world}/save")));
        let resumed = shell.cuework(&["run", scene, "--load", "a.save", "--ticks", "0", "--json"]).expect(0, &[]);
        assert_eq!(last_hash(&resumed.stdout), last_hash(&run));
    }
}

#[test]
fn worlds_are_made_paused_and_deleted() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--data", "data"]);
    let made = server.expect(201, "POST", "/v1/worlds", json!({ "name": "Café <1>", "paused": true }));
    assert_eq!((&made["tick"], &made["paused"], &made["scene"]), (&json!(0), &json!(true), &json!("hall")));
    assert_eq!(server.expect(201, "POST", "/v1/worlds", "")["name"], "world-1");
    let names =
        || server.get("/v1/worlds").as_array().unwrap().iter().map(|world| world["name"].clone()).collect::<Vec<_>>();
    assert_eq!(names(), ["hall", "Café <1>", "world-1"]);
    server.ticks_on("world-1");
    let cafe = "CAF%C3%89%20%3C1%3E";
    assert_eq!(server.get(cafe), made);
    assert_eq!(server.post(&format!("{cafe}/clock"), json!({ "paused": false, "speed": 4 }))["speed"], 4.0);
    server.ticks_on(cafe);
    assert_eq!(server.step(cafe, 0)["paused"], true);

    for (status, body, words) in [
        (409, json!({ "name": "HALL" }), "already"),
        (400, json!({ "name": "../up" }), "cannot have this name"),
        (400, json!({ "name": ".." }), "cannot have this name"),
        (400, json!({ "nmae": "x" }), "did you mean `name`"),
        (404, json!({ "scene": "../hall.toml" }), "did you mean `hall`"),
    ] {
        server.refuses(status, "/v1/worlds", body, words);
    }
    for body in
        [json!({ "speed": 0 }), json!({ "step": -1 }), json!({ "step": 2e6 }), json!({ "step": 1, "paused": false })]
    {
        server.expect(400, "POST", "hall/clock", body);
    }
    let mut stream = server.stream(cafe, "");
    stream.find("welcome");
    server.expect(204, "DELETE", cafe, "");
    server.expect(404, "GET", cafe, "");
    assert_eq!(stream.find("closed")["code"], 1001);
    assert_eq!((names().len(), std::fs::read_dir(shell.path("data/worlds")).unwrap().count()), (2, 2));
}

#[test]
fn an_array_is_taken_whole_or_not_at_all() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    server.refuses(400, "hall/commands", json!([add("a"), { "cmd": "exectue" }]), "did you mean `execute`");
    server.refuses(409, "hall/commands", json!({ "cmd": "stop", "object": "fan", "tick": 9 }), "at tick 0, not 9");
    server.refuses(422, "hall/commands", json!({ "cmd": "query", "object": "dor" }), "did you mean `door`");
    let reads = json!([add("a"), { "cmd": "query", "object": "door", "id": 7 }, { "cmd": "query", "object": "dor" }]);
    let replies = server.post("hall/commands", reads)["replies"].take();
    assert!(
        replies[0]["id"] == 7 && replies[0]["value"]["vars"]["a"] == 0 && replies[1]["error"].is_string(),
        "{replies}"
    );
    server.step("hall", 1);
    assert_eq!(server.query("hall", "door")["vars"]["a"], 1);

    let many = Value::from(vec![add("b"); 1_000]);
    (0..10).for_each(|_| drop(server.post("hall/commands", many.clone())));
    server.refuses(429, "hall/commands", add("b"), "a step takes at most");
    server.step("hall", 1);
    assert_eq!(server.query("hall", "door")["vars"]["b"], 10_000);
}

#[test]
fn bad_requests_are_refused_while_the_worlds_tick_on() {
    let (outside, shell) = (Shell::new(), Shell::new());
    outside.write("secret.toml", "[objects.secret]");
    let server = Served::start(&shell, &["--rate", "50"]);
    let commands = "hall/commands";
    server.refuses(413, commands, " ".repeat(8 << 20), "over 1048576 bytes");
    server.refuses(413, commands, Value::from(vec![toggle(); 1_001]), "at most 1000");
    server.refuses(400, commands, "{\n\"cmd\": }", "2:8");
    server.refuses(400, commands, "[".repeat(100_000), "");
    server.refuses(400, commands, "", "which command");
    assert_eq!(server.send("POST", commands, b"\xff\xfe").unwrap().0, 400);
    for (status, method, path) in
        [(404, "GET", "/nothing"), (405, "PUT", "hall"), (400, "GET", "hall/stream"), (400, "GET", "%ff")]
    {
        assert!(server.expect(status, method, path, "")["message"].is_string());
    }

    let secret = outside.path("secret.toml");
    let beside = format!("../{}/secret.toml", secret.parent().unwrap().file_name().unwrap().display());
    let mut paths =
        vec![secret.display().to_string(), beside.replace('/', "\\"), beside, "a/../../none.wav".to_owned()];
    #[cfg(unix)]
    paths.push(std::os::unix::fs::symlink(&secret, shell.path("link")).map(|()| "link".to_owned()).unwrap());
    for path in paths {
        server.refuses(403, commands, json!({ "cmd": "reload_scene", "scene": path }), "served scene's folder");
        server.refuses(
            403,
            commands,
            json!({ "cmd": "play_sound", "voice": "v", "sound": path }),
            "served scene's folder",
        );
    }

    let mut lying = std::net::TcpStream::connect(&server.address).unwrap();
    write!(lying, "POST /v1/worlds HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n").unwrap();
    let mut answer = [0; 12];
    lying.read_exact(&mut answer).unwrap();
    assert_eq!(&answer, b"HTTP/1.1 413");

    assert!((0..5_000).any(|_| server.send("GET", "hall", &[]).unwrap().0 == 429), "a flood is refused");
    server.get("/healthz");
    std::thread::sleep(std::time::Duration::from_secs(2));
    server.ticks_on("hall");
}

#[test]
fn edits_are_swapped_in_and_bad_ones_change_nothing() {
    let shell = Shell::new();
    shell.write("hall.toml", format!("include = ['more.toml']\n{HALL}")).write("more.toml", "");
    let server = Served::start(&shell, &["--watch", "--paused"]);
    server.post("hall/commands", toggle());
    let (hash, mut stream) = (server.step("hall", 30)["hash"].take(), server.stream("hall", ""));
    stream.find("welcome");

    shell.write("more.toml", "[objects.new");
    eventually(|| String::from_utf8_lossy(&shell.read("server.log")).contains("more.toml:1"));
    server.refuses(422, "hall/commands", json!({ "cmd": "reload_scene" }), "more.toml:1");
    assert_eq!(server.get("hall")["hash"], hash);

    shell.write("more.toml", "[objects.new]");
    stream.find("scene_reloaded");
    assert!(server.query("hall", "new").is_object() && server.query("hall", "door")["groups"]["Open"]["time"] == 0.5);
    server.expect(201, "POST", "/v1/worlds", json!({ "name": "second" }));
    server.query("second", "new");

    shell.write("next/level.toml", "[objects.other]");
    server.post(
        "hall/commands",
        json!([{ "cmd": "despawn", "object": "other" }, { "cmd": "reload_scene", "scene": "next/level.toml" }]),
    );
    server.step("hall", 1);
    assert_eq!(stream.find("despawned")["object"], "other");
    server.check_log("hall");
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--data", "data"]);
    shell.write("bad.toml", "[objects").write("empty", "# none").write("tokens", "a admin\nb player");
    for (more, words) in [
        (&["--listen", &server.address][..], "cannot listen on"),
        (&["--listen", "nowhere"], "such as 127.0.0.1:7750"),
        (&["--listen", "0.0.0.0:0"], "needs tokens"),
        (&["--listen", "127.0.0.1:0", "--data", "data"], "another server is using it"),
        (&["--listen", "127.0.0.1:0", "--data", "hall.toml"], "cannot write"),
        (&["--token-file", "empty"], "holds no token"),
        (&["--token-file", "tokens"], "tokens:2: a player needs"),
        (&["bad.toml"], "bad.toml:1"),
        (&["hall.toml"], "is called `hall` too"),
    ] {
        shell.cuework(&[&["serve", "hall.toml"], more].concat()).expect(2, &[words]);
    }
}

#[test]
fn it_describes_itself() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--paused"]);
    let (document, manual) = (server.get("/openapi.json"), std::fs::read_to_string(repo("docs/protocol.md")).unwrap());
    let text = document.to_string();
    for reference in text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
    assert!(text.contains("execute_tags") && text.contains("action_replicated") && text.contains("keyframe_reached"));
    let scene = server.stream("hall", "mode=replica").find("snapshot")["scene"]["files"]["hall.toml"].take();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().filter(|method| *method != "delete") {
            let route = path.replace("{name}", "hall").replace("{hash}", scene.as_str().unwrap());
            let (status, _) = server.send(&method.to_uppercase(), &route, &[]).unwrap();
            assert!(![404, 405].contains(&status) && manual.contains(path), "{method} {path}");
        }
    }
    server.step("hall", 7);
    assert_eq!((server.metric("steps_total"), server.metric("worlds")), (7.0, 2.0));
    let (metrics, manual) = (
        String::from_utf8(server.download("/metrics")).unwrap(),
        std::fs::read_to_string(repo("docs/server.md")).unwrap(),
    );
    for name in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE cuework_")?.split(' ').next()) {
        assert!(manual.contains(name), "{name}");
    }
    let log = String::from_utf8(shell.read("server.log")).unwrap();
    assert!(
        log.lines().map(|line| line.parse::<Value>().unwrap()).filter(|line| line["message"] == "listening").count()
            == 1
    );
}

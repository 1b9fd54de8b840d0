//! Tokens, roles, and the headers of foreign pages.

use serde_json::json;

use super::{Served, eventually, toggle};
use crate::support::Shell;

const TOKENS: &str = "\u{feff}# Who may come in\r\nboss\r\n\r\nfan Observer\r\nann player=0 world=hall # near the door\r\nbob player object=far";

#[test]
fn a_player_acts_only_as_itself_and_within_reach() {
    let shell = Shell::new();
    let server = Served::start(shell.write("tokens", TOKENS), &["--token-file", "tokens", "--paused"]);
    let ([boss, near, far], commands) = (["boss", "ann", "bob"].map(|token| server.token(token)), "hall/commands");
    let (interact, typed) =
        (json!({ "cmd": "interact", "object": "door" }), json!({ "cmd": "type_key", "object": "keypad", "key": "1" }));
    for (command, words) in [
        (json!({ "cmd": "key", "key": "W", "pressed": true, "player": 0 }), "cannot act as `0`"),
        (json!({ "cmd": "use", "object": "near", "pressed": true }), "cannot act as `near`"),
        (json!({ "cmd": "interact", "object": "door", "instigator": "near" }), "cannot act as `near`"),
        (json!({ "cmd": "query", "object": "door" }), "cannot act as `door`"),
        (interact.clone(), "go nearer"),
        (typed.clone(), "go nearer"),
        (toggle(), "cannot give `execute`"),
        (json!({ "cmd": "execute_tags", "object": "far", "tags": ["!Toggle %door"] }), "cannot give `execute_tags`"),
        (json!({ "cmd": "teleport", "object": "far", "position": [0, 0, 0] }), "cannot give `teleport`"),
        (json!({ "cmd": "join", "object": "near", "player": 1 }), "cannot give `join`"),
        (json!({ "cmd": "reload_scene" }), "cannot give `reload_scene`"),
        (json!([{ "cmd": "key", "key": "D", "pressed": true }, toggle()]), "cannot give `execute`"),
    ] {
        far.refuses(403, commands, command, words);
    }
    far.refuses(422, commands, json!({ "cmd": "interact", "object": "dor" }), "did you mean `door`");
    let mut stream = server.stream("hall", "token=bob");
    stream.send(toggle());
    assert_eq!(stream.find("error")["status"], 403);

    near.post(commands, json!([interact, typed, { "cmd": "aim", "object": "NEAR", "direction": [0, 0, -1] }]));
    far.post(commands, json!({ "cmd": "key", "key": "W", "pressed": true }));
    boss.step("hall", 1);
    let keys = |player| {
        boss.post(commands, json!({ "cmd": "query", "system": "input", "player": player }))["value"]["keys"].take()
    };
    assert_eq!([keys(0), keys(1)], [json!([]), json!(["W"])]);
    assert_eq!(boss.query("hall", "door")["groups"]["Open"]["playing"], true);
    assert_eq!(near.query("hall", "near")["controller"]["player"], 0);

    boss.post(commands, json!({ "cmd": "leave", "player": 0 }));
    boss.step("hall", 1);
    near.refuses(403, commands, json!({ "cmd": "grab", "object": "near" }), "controls no object");
}

#[test]
fn each_role_has_its_routes() {
    let shell = Shell::new();
    let server = Served::start(shell.write("tokens", TOKENS), &["--token-file", "tokens", "--paused"]);
    server.token("boss").expect(201, "POST", "/v1/worlds", json!({ "name": "other" }));
    let (query, stop) = (json!({ "cmd": "query", "object": "near" }), json!({ "cmd": "stop", "object": "fan" }));
    for (method, path, body, statuses) in [
        ("GET", "/healthz", json!({}), [200, 200, 200, 200]),
        ("GET", "/metrics", json!({}), [401, 403, 200, 200]),
        ("GET", "hall", json!({}), [401, 200, 200, 200]),
        ("GET", "hall?token=boss", json!({}), [401, 200, 200, 200]),
        ("GET", "other", json!({}), [401, 403, 200, 200]),
        ("GET", "hall/log", json!({}), [401, 403, 200, 200]),
        ("GET", "hall/save", json!({}), [401, 403, 200, 200]),
        ("POST", "hall/commands", query, [401, 200, 200, 200]),
        ("POST", "hall/commands", stop, [401, 403, 403, 200]),
        ("POST", "hall/clock", json!({ "step": 1 }), [401, 403, 403, 200]),
        ("POST", "/v1/worlds", json!({}), [401, 403, 403, 201]),
        ("DELETE", "other", json!({}), [401, 403, 403, 204]),
    ] {
        for (token, status) in ["bos", "ann", "fan", "boss"].into_iter().zip(statuses) {
            server.token(token).expect(status, method, path, &body);
        }
        server.expect(statuses[0], method, path, &body);
    }
    assert_eq!(server.token("ann").get("/v1/worlds").as_array().unwrap().len(), 1);

    let mut stream = server.stream("hall", "token=ann");
    stream.find("welcome");
    shell.write("tokens", "boss\ncat observer");
    eventually(|| server.token("cat").send("GET", "hall", &[]).unwrap().0 == 200);
    stream.send(json!({ "cmd": "scroll", "delta": 1 }));
    assert_eq!(stream.find("closed")["code"], 1008);
    assert!(!String::from_utf8_lossy(&shell.read("server.log")).contains("boss"));
}

#[test]
fn foreign_pages_are_refused_on_loopback() {
    let shell = Shell::new();
    let open = Served::start(&shell, &[]);
    let own = format!("http://{}", open.address);
    for (header, value, status) in [
        ("Host", "localhost:1", 200),
        ("Host", "[::1]:7750", 200),
        ("Origin", &own, 200),
        ("Host", "game.example", 403),
        ("Host", "127.0.0.1.game.example", 403),
        ("Origin", "https://game.example", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
        ("X-Forwarded-For", "192.0.2.1", 403),
        ("Forwarded", "for=192.0.2.1", 403),
    ] {
        open.with(header, value).expect(status, "POST", "hall/commands", toggle());
    }
    open.with("Origin", "https://game.example").expect(403, "GET", "hall/stream", "");

    let proxied = Served::start(
        shell.write("tokens", TOKENS),
        &["--token-file", "tokens", "--allow-origin", "https://game.example", "--in-memory"],
    );
    proxied.token("fan").with("Host", "game.example").with("Origin", "https://game.example").get("hall");
    proxied.token("fan").with("X-Forwarded-For", "192.0.2.1").get("hall");
    proxied.token("fan").with("Origin", "http://other.example").expect(403, "GET", "hall", "");
}

#[test]
fn players_and_readers_cannot_crowd_an_admin_out() {
    let shell = Shell::new();
    let server =
        Served::start(shell.write("tokens", TOKENS), &["--token-file", "tokens", "--paused", "--rate", "100000"]);
    let ([boss, player], scroll) =
        (["boss", "ann"].map(|token| server.token(token)), json!({ "cmd": "scroll", "delta": 1 }));
    (0..5).for_each(|_| drop(player.post("hall/commands", vec![scroll.clone(); 1_000].into())));
    player.refuses(429, "hall/commands", scroll, "at most 5000");
    player.refuses(413, "hall/commands", json!(vec![json!({ "cmd": "query", "object": "near" }); 33]), "32 reads");
    boss.post("hall/commands", json!({ "cmd": "leave", "player": 0 }));
}

#[test]
fn a_removed_token_is_refused_whatever_else_is_wrong_with_its_file() {
    let shell = Shell::new();
    let server = Served::start(shell.write("tokens", "boss\nann player=0"), &["--token-file", "tokens", "--paused"]);
    let status = |token| server.token(token).send("GET", "hall", &[]).unwrap().0;
    for file in ["tokens", "cuework-data/worlds/hall/world.json"] {
        server.token("boss").refuses(
            403,
            "hall/commands",
            json!({ "cmd": "reload_scene", "scene": file }),
            "not a file",
        );
    }
    shell.write("tokens", "boss\nbob playr=1\nplayer=2\nworld=hall");
    eventually(|| status("ann") == 401);
    assert_eq!(["boss", "bob", "player=2", "world=hall"].map(status), [200, 401, 401, 401]);
    std::fs::remove_file(shell.path("tokens")).unwrap();
    eventually(|| status("boss") == 401);
}

//! What a server needs beyond loopback: TLS, signed tokens and CORS.

#![allow(clippy::disallowed_types, reason = "tokens expire by the clock")]

use std::process::Command;
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use cuework::net::{Options, Predictor};
use serde_json::{Value, json};

use super::{HALL, Served, eventually};
use crate::support::{Outcome, Shell};

const SECRET: &str = "7d1c0a5e9b3f48d2a6c4e8f0b1d3a5c7";

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// A token as RFC 7515 makes it.
fn sign(algorithm: &str, secret: &str, claims: &Value) -> String {
    let signed = [&json!({ "alg": algorithm, "typ": "JWT" }), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let tag = ring::hmac::sign(&ring::hmac::Key::new(ring::hmac::HMAC_SHA256, secret.as_bytes()), signed.as_bytes());
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(tag))
}

fn token(mut claims: Value, seconds: u64) -> String {
    claims["exp"] = (now() + seconds).into();
    sign("HS256", SECRET, &claims)
}

#[test]
fn a_signed_token_gives_what_it_claims_and_no_forgery_gives_anything() {
    let shell = Shell::new();
    let server = Served::start(
        shell.write("secret", format!("\u{feff}{}\r\n{SECRET} \r\n\r\n", "x".repeat(40))),
        &["--jwt-secret", "secret", "--in-memory"],
    );
    let (key, later) = (json!({ "cmd": "key", "key": "W", "pressed": true }), now() + 600);
    let ann = server.token(&token(json!({ "player": 0, "world": "hall", "aud": "cuework", "sub": "u1" }), 600));
    ann.post("hall/commands", key.clone());
    ann.refuses(
        403,
        "hall/commands",
        json!({ "cmd": "key", "key": "W", "pressed": true, "player": 1 }),
        "cannot act as",
    );
    ann.refuses(403, "hall/clock", "{}", "role");
    server.token(&token(json!({ "role": "admin" }), 600)).step("hall", 1);
    server.token(&token(json!({ "player": 0, "world": "attic" }), 600)).refuses(
        403,
        "hall/commands",
        &key,
        "another world",
    );

    let admin = json!({ "role": "admin", "exp": later });
    let (real, other) = (token(json!({ "player": 0 }), 600), sign("HS256", SECRET, &admin));
    let unsigned = sign("none", SECRET, &admin).rsplit_once('.').unwrap().0.to_owned() + ".";
    for (token, words) in [
        (sign("HS256", SECRET, &json!({ "player": 0, "exp": now() - 2 })), "expired"),
        (sign("HS256", SECRET, &json!({ "player": 0 })), "no `exp`"),
        (sign("HS256", SECRET, &json!({ "player": 0, "exp": "never" })), "malformed"),
        (token(json!({ "player": 0, "nbf": later }), 900), "`nbf`"),
        (token(json!({ "player": 0, "nbf": later.to_string() }), 900), "malformed"),
        (sign("HS256", SECRET, &json!({ "player": 0, "exp": later * 1_000 })), "milliseconds"),
        (token(json!({ "player": 256 }), 600), "malformed"),
        (token(json!({ "player": 0, "aud": "shop" }), 600), "audience"),
        (token(json!({ "sub": "another service's user" }), 600), "a player needs"),
        (token(json!({ "role": "root" }), 600), "`role`"),
        (sign("HS256", &SECRET.replace('7', "8"), &admin), "not known"),
        (sign("HS256", "", &admin), "not known"),
        (sign("HS512", SECRET, &admin), "HS256"),
        (unsigned, "not known"),
        (format!("{}.{}", other.rsplit_once('.').unwrap().0, real.rsplit_once('.').unwrap().1), "not known"),
        ("a.b.c".to_owned(), "not known"),
    ] {
        server.token(&token).refuses(401, "hall/commands", &key, words);
    }
    server.refuses(401, "hall/commands", &key, "needs a token");
    let secret = json!({ "cmd": "play_sound", "voice": "v", "sound": "secret" });
    server.token(&other).refuses(403, "hall/commands", secret, "not a file");
    shell.write("secret", "x".repeat(40));
    eventually(|| ann.send("GET", "hall", &[]).unwrap().0 == 401);
}

#[test]
fn a_stream_ends_with_its_token_unless_that_is_renewed() {
    let shell = Shell::new();
    let server = Served::start(shell.write("secret", SECRET), &["--jwt-secret", "secret", "--in-memory"]);
    let (claims, expiry) = (json!({ "player": 0 }), now() + 5);
    let [mut stale, mut renewed] =
        [(); 2].map(|()| server.stream("hall", &format!("events=&token={}", token(claims.clone(), 4))));
    renewed.send(json!({ "token": token(json!({ "role": "admin" }), 600) }));
    assert_eq!(renewed.find("error")["status"], 403);
    renewed.send(json!({ "token": token(claims, 600) }));
    renewed.find("ack");
    eventually(|| now() > expiry);
    let press = |key| json!({ "input": { "tick": 0, "client": 1, "number": 1 }, "commands": [{ "cmd": "key", "key": key, "pressed": true }] });
    drop(stale.0.send(press("A").to_string().into()));
    assert_eq!(stale.find("closed")["code"], 1008);
    renewed.send(press("D"));
    renewed.find("ack");
    let boss = server.token(&token(json!({ "role": "admin" }), 600));
    boss.step("hall", 1);
    assert_eq!(boss.post("hall/commands", json!({ "cmd": "query", "system": "input" }))["value"]["keys"], json!(["D"]));
}

#[test]
fn it_does_not_start_in_the_open_or_with_a_weak_secret() {
    let shell = Shell::new();
    shell
        .write("hall.toml", HALL)
        .write("tokens", "boss")
        .write("short", "hunter2")
        .write("public", format!("-----BEGIN PUBLIC KEY{SECRET}"));
    for (flags, words) in [
        (&["--token-file", "tokens", "--listen", "0.0.0.0:0"][..], &["needs TLS", "--tls-cert", "--behind-proxy"][..]),
        (&["--behind-proxy", "--listen", "0.0.0.0:0"], &["needs tokens"]),
        (&["--jwt-secret", "short"], &["short:1", "32 bytes"]),
        (&["--jwt-secret", "public"], &["public:1", "not a secret"]),
        (&["--jwt-secret", "none"], &["none"]),
        (&["--tls-cert", "tokens"], &["--tls-key"]),
        (&["--tls-cert", "tokens", "--tls-key", "tokens"], &["tokens: it holds no certificate"]),
    ] {
        shell.cuework(&[&["serve", "hall.toml", "--in-memory"], flags].concat()).expect(2, words);
    }
}

#[test]
fn only_an_allowed_origin_gets_cors_and_it_can_read_refusals() {
    let shell = Shell::new();
    let flags = ["--token-file", "tokens", "--allow-origin", "https://Game.example/", "--in-memory"];
    let server = Served::start(shell.write("tokens", "boss"), &flags);
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let ask = |method, origin, token: &str| {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}/v1/worlds/hall", server.address));
        let request = request.header("Origin", origin).header("Access-Control-Request-Method", "POST");
        let response = agent.run(request.header("Authorization", format!("Bearer {token}")).body(()).unwrap()).unwrap();
        let header = |name| {
            response.headers().get(format!("access-control-allow-{name}")).map(|it| it.to_str().unwrap().to_owned())
        };
        (response.status().as_u16(), header("origin"), header("headers").unwrap_or_default())
    };
    let (game, own) = ("https://game.example", Some("https://game.example".to_owned()));
    assert_eq!(ask("OPTIONS", game, ""), (200, own.clone(), "authorization,content-type,idempotency-key".to_owned()));
    assert_eq!(
        [ask("GET", game, "boss"), ask("GET", game, "")],
        [200, 401].map(|status| (status, own.clone(), String::new()))
    );
    for stranger in ["https://game.example.net", "http://game.example", "null"] {
        assert_eq!([ask("OPTIONS", stranger, "").1, ask("GET", stranger, "boss").1], [None, None]);
    }
}

/// Makes `NAME.pem` and `NAME.key`, with `more` arguments for openssl, and gives their paths.
pub fn certify(shell: &Shell, name: &str, more: &str) -> [String; 2] {
    let line = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
    );
    let mut command = Command::new("openssl");
    command.args(line.split_whitespace()).current_dir(shell.path(""));
    Outcome::of(command).expect(0, &[]);
    [".pem", ".key"].map(|extension| shell.path(&format!("{name}{extension}")).to_str().unwrap().to_owned())
}

#[test]
#[ignore = "needs openssl"]
fn a_client_plays_over_tls_only_with_a_server_that_it_trusts() {
    let shell = Shell::new();
    let issue = |name, more: &str| drop(certify(&shell, name, more));
    let leaf = |by| {
        format!("-CA {by}.pem -CAkey {by}.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1")
    };
    ["first", "second"].into_iter().for_each(|authority| issue(authority, "-addext keyUsage=critical,keyCertSign"));
    issue("own", &leaf("first"));
    // As Notepad saves them.
    for file in ["own.pem", "own.key"] {
        shell.write(file, "\u{feff}".to_owned() + &String::from_utf8(shell.read(file)).unwrap().replace('\n', "\r\n"));
    }
    let server = Served::start(&shell, &["--tls-cert", "own.pem", "--tls-key", "own.key", "--in-memory"]);
    let join = |address: String, authority: &str| {
        let options = Options::new().cache(None).trust(&shell.read(&format!("{authority}.pem")));
        Predictor::connect(&format!("{address}/hall"), &options, 0, 1).map_err(|error| error.to_string())
    };
    let (secure, port) = (format!("wss://{}", server.address), server.address.rsplit(':').next().unwrap());
    let mut game = join(secure.clone(), "first").unwrap();
    assert!(join(secure.clone(), "second").unwrap_err().contains("trust its authority"));
    assert!(join(format!("wss://localhost:{port}"), "first").unwrap_err().contains("a name that the certificate has"));
    assert!(join(server.address.clone(), "first").unwrap_err().contains("`wss://`"));

    // A renewed certificate is taken up, and the streams go on.
    issue("own", &leaf("second"));
    eventually(|| join(secure.clone(), "second").is_ok());
    let tick = game.confirmed().tick();
    eventually(|| game.update().is_ok() && game.confirmed().tick() > tick + 5);
    assert_eq!(game.figures().resyncs, 0);

    shell
        .cuework(&["serve", "hall.toml", "--in-memory", "--tls-cert", "own.pem", "--tls-key", "first.key"])
        .expect(2, &["does not go with"]);
    let plain = Served::start(&shell, &["--in-memory"]);
    assert!(join(format!("wss://{}", plain.address), "first").unwrap_err().contains("`ws://`"));
}

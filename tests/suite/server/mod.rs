//! `cuework serve`, as a process on loopback.

mod access;
mod binary;
mod connections;
mod damage;
mod durability;
pub mod flow;
mod input;
pub mod internet;
mod players;
pub mod prediction;
mod presence;
pub mod proxy;
mod replicas;
mod routes;
#[cfg(unix)]
mod stored;
mod streams;
mod thin;

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::support::Shell;

/// Long enough for any answer on a busy machine. No test waits it out unless it fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A door that takes a second, a fan that laps in half of one, a keypad, and two players: one near and one far.
pub const HALL: &str = r#"
name = "hall"
[objects.door]
position = [0, 1.6, -1]
tags = ["!Toggle"]
vars = { a = 0, b = 0, c = 0, note = "" }
states.Open.rotation = [0, 90, 0]
groups.Open.actions.Swing.keyframes = [{ time = 1, state = "Open" }]
groups.Close.actions.Swing.keyframes = [{ time = 1, state = "@Zero" }]
cycles.Toggle.groups = ["Open", "Close"]
[prefabs.fan]
states.Out.position = [0, 1, 0]
groups.Run.actions.Move.keyframes = [{ time = 0.2, state = "Out" }, { time = 0.5, state = "@Loop" }]
on_start = ["!Run"]
[objects]
fan.prefab = "fan"
flag = { prefab = "fan", replicate_actions = false }
keypad = { position = [0, 1.6, -1], typeable = true }
near = { interactor = {}, controller.player = 0 }
far = { position = [50, 0, 0], interactor = {}, controller.player = 1 }
"#;

/// Speaks HTTP to a server.
#[derive(Clone)]
pub struct Http {
    pub address: String,
    agent: ureq::Agent,
    headers: Vec<(&'static str, String)>,
}

/// A server's process, which is killed when this is dropped. Its log is `server.log`.
pub struct Served {
    child: Child,
    http: Http,
}

impl Http {
    pub fn new(address: String) -> Self {
        let config =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(PATIENCE));
        Self { address, agent: config.build().into(), headers: Vec::new() }
    }

    pub fn with(&self, header: &'static str, value: &str) -> Self {
        Self { headers: [&self.headers[..], &[(header, value.to_owned())]].concat(), ..self.clone() }
    }

    pub fn token(&self, token: &str) -> Self {
        self.with("Authorization", &format!("Bearer {token}"))
    }

    /// A path with no slash before it is under `/v1/worlds`.
    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Result<(u16, Vec<u8>), ureq::Error> {
        let path = if path.starts_with('/') { path.to_owned() } else { format!("/v1/worlds/{path}") };
        let request = ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let mut response = self.agent.run(request.body(body)?)?;
        Ok((response.status().as_u16(), response.body_mut().with_config().limit(1 << 30).read_to_vec()?))
    }

    #[track_caller]
    pub fn expect(&self, status: u16, method: &str, path: &str, body: impl ToString) -> Value {
        let (found, answer) = self.send(method, path, body.to_string().as_bytes()).unwrap();
        assert_eq!(found, status, "{method} {path}: {}", String::from_utf8_lossy(&answer));
        serde_json::from_slice(&answer).unwrap_or_default()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.expect(200, "GET", path, "")
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.expect(200, "POST", path, body)
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, path: &str, body: impl ToString, words: &str) {
        let refusal = self.expect(status, "POST", path, body);
        assert!(refusal["message"].as_str().unwrap().contains(words), "no `{words}` in {refusal}");
    }

    pub fn step(&self, world: &str, steps: u64) -> Value {
        self.post(&format!("{world}/clock"), json!({ "step": steps }))
    }

    pub fn query(&self, world: &str, object: &str) -> Value {
        self.post(&format!("{world}/commands"), json!({ "cmd": "query", "object": object }))["value"].take()
    }

    pub fn download(&self, path: &str) -> Vec<u8> {
        let (status, bytes) = self.send("GET", path, &[]).unwrap();
        assert_eq!(status, 200);
        bytes
    }

    pub fn metric(&self, name: &str) -> f64 {
        let text = String::from_utf8(self.download("/metrics")).unwrap();
        text.lines().find_map(|line| line.strip_prefix(&format!("cuework_{name} "))).unwrap().parse().unwrap()
    }

    /// Fails unless the world's log replays to the hash that it has now.
    #[track_caller]
    pub fn check_log(&self, world: &str) {
        let (shell, hash) = (Shell::new(), self.get(world)["hash"].take());
        shell.write("a.mcap", self.download(&format!("{world}/log")));
        assert_eq!(last_hash(&shell.cuework(&["replay", "a.mcap", "--json"]).expect(0, &["verified"]).stdout), hash);
    }

    pub fn ticks_on(&self, world: &str) {
        let before = self.get(world)["tick"].as_u64().unwrap();
        eventually(|| self.get(world)["tick"].as_u64() > Some(before + 2));
    }

    /// Opens a world's stream with this query.
    pub fn stream(&self, world: &str, query: &str) -> Stream {
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Stream(
            tungstenite::client(format!("ws://{}/v1/worlds/{world}/stream?{query}", self.address), socket).unwrap().0,
        )
    }
}

pub struct Stream(pub WebSocket<TcpStream>);

impl Stream {
    pub fn send(&mut self, message: impl ToString) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    /// A close is `{"event": "closed", "code": …}`.
    pub fn next(&mut self) -> Value {
        loop {
            match self.0.read().unwrap() {
                Message::Text(text) => return text.parse().unwrap(),
                Message::Close(frame) => return json!({ "event": "closed", "code": u16::from(frame.unwrap().code) }),
                _ => {}
            }
        }
    }

    /// The messages up to one of this kind, which is the last.
    pub fn until(&mut self, kind: &str) -> Vec<Value> {
        let mut messages = vec![self.next()];
        while messages[messages.len() - 1]["event"] != kind {
            messages.push(self.next());
        }
        messages
    }

    pub fn find(&mut self, kind: &str) -> Value {
        self.until(kind).pop().unwrap()
    }
}

impl Served {
    /// Serves `hall.toml`, which it writes unless the folder has one.
    pub fn start(shell: &Shell, more: &[&str]) -> Self {
        if !shell.path("hall.toml").exists() {
            shell.write("hall.toml", HALL);
        }
        let listen = if more.contains(&"--listen") { &[][..] } else { &["--listen", "127.0.0.1:0"] };
        Self::spawn(shell, shell.command(&[&["serve", "hall.toml"], listen, more].concat()))
    }

    pub fn spawn(shell: &Shell, mut command: Command) -> Self {
        let log = std::fs::File::create(shell.path("server.log")).unwrap();
        let mut child = command.env("TMPDIR", shell.path("")).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let address =
            line.trim().strip_prefix("listening on http").and_then(|url| Some(url.split_once("://")?.1.to_owned()));
        let served = Self { child, http: Http::new(address.clone().unwrap_or_default()) };
        assert!(address.is_some(), "{}", String::from_utf8_lossy(&shell.read("server.log")));
        served
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }

    #[cfg(unix)]
    pub fn wait(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    #[cfg(unix)]
    pub fn terminate(mut self) {
        self.signal("TERM");
        assert_eq!(self.wait(), Some(0));
    }
}

impl std::ops::Deref for Served {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.http
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let pause = Duration::from_millis(10);
    let has_held =
        (0..PATIENCE.div_duration_f32(pause) as u32).any(|_| holds() || (std::thread::sleep(pause), false).1);
    assert!(has_held, "it never came to pass");
}

/// The lines of a server's log whose message has these words.
pub fn logged(shell: &Shell, words: &str) -> Vec<Value> {
    let log = String::from_utf8(shell.read("server.log")).unwrap();
    let lines = log.lines().filter_map(|line| line.parse::<Value>().ok());
    lines.filter(|line| line["message"].as_str().unwrap().contains(words)).collect()
}

/// The hash of the `finished` event.
pub fn last_hash(json_lines: &str) -> Value {
    json_lines.lines().last().unwrap().parse::<Value>().unwrap()["hash"].take()
}

pub fn toggle() -> Value {
    json!({ "cmd": "execute", "object": "door", "action": "Toggle" })
}

pub fn add(variable: &str) -> Value {
    json!({ "cmd": "set_var", "object": "door", "name": variable, "op": "add", "value": 1 })
}

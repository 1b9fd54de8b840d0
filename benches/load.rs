//! A server under load: 200 worlds of 200 objects at 60 Hz, with 400 streams. `docs/performance.md` has the method.
//!
//! `cargo bench --bench load -- [SECONDS] [--data]`

#![allow(clippy::disallowed_types, reason = "benchmarks read the clock")]

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

const WORLDS: usize = 200;
const OBJECTS: usize = 200;
/// Of those, the ones that loop. The rest are doors.
const FANS: usize = 20;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Between a client's commands. It is no whole number of ticks, so that they come at every moment of one.
const PACE: Duration = Duration::from_micros(503_700);

struct Server {
    process: Child,
    address: String,
    agent: ureq::Agent,
}

impl Server {
    fn start(folder: &std::path::Path, is_durable: bool) -> Self {
        let slide = |state: &str| json!({ "actions": { "Move": { "keyframes": [{ "time": 1, "state": state }] } } });
        let (out, lap) = (
            json!({ "Out": { "position": [0, 1, 0], "rotation": [0, 90, 0] } }),
            json!([{ "time": 1, "state": "Out" }, { "time": 2, "state": "@Loop" }]),
        );
        let fan = json!({
            "states": out, "groups": { "Run": { "actions": { "Move": { "keyframes": lap } } } },
            "on_start": ["!Run"],
        });
        let door = json!({
            "states": out, "groups": { "Open": slide("Out"), "Close": slide("@Zero") },
            "cycles": { "Toggle": { "groups": ["Open", "Close"] } },
        });
        let object = |number| {
            (
                format!("o{number}"),
                json!({ "prefab": if number < FANS { "fan" } else { "door" }, "position": [number, 0, 0] }),
            )
        };
        let scene =
            json!({ "prefabs": { "fan": fan, "door": door }, "objects": Value::from_iter((0..OBJECTS).map(object)) });
        std::fs::write(folder.join("w0.json"), scene.to_string()).expect("the scene is written");

        let mut command = Command::new(env!("CARGO_BIN_EXE_cuework"));
        command
            .args(["serve", "w0.json", "--listen", "127.0.0.1:0"])
            .args(["--data", "data"].iter().filter(|_| is_durable));
        command.current_dir(folder).env("TMPDIR", folder).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut process, mut line) = (command.spawn().expect("the server starts"), String::new());
        BufReader::new(process.stdout.take().expect("it is piped"))
            .read_line(&mut line)
            .expect("it prints its address");
        let address = line.trim().rsplit('/').next().unwrap_or_default().to_owned();
        let server = Self { process, address, agent: ureq::Agent::config_builder().proxy(None).build().into() };
        for world in 1..WORLDS {
            let request = server.agent.post(format!("http://{}/v1/worlds", server.address));
            request.send(json!({ "name": format!("w{world}") }).to_string()).expect("a world is made");
        }
        server
    }

    /// The lines of `/metrics` that begin so, each as its rest and its value.
    fn metrics(&self, prefix: &str) -> Vec<(String, f64)> {
        let response = self.agent.get(format!("http://{}/metrics", self.address)).call();
        let text = response.and_then(|mut response| response.body_mut().read_to_string()).expect("it has metrics");
        let pairs =
            text.lines().filter_map(|line| line.strip_prefix("cuework_")?.strip_prefix(prefix)?.rsplit_once(' '));
        pairs.map(|(rest, value)| (rest.to_owned(), value.parse().expect("a number"))).collect()
    }

    fn resident_mebibytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap_or_default();
        let kibibytes =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
        kibibytes.unwrap_or(f64::NAN) / 1024.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

/// Toggles its doors in turn, and gives the time from each command to its event. Client 0 never reads.
async fn client(address: String, number: usize, [begin, end]: [Instant; 2]) -> (Vec<Duration>, usize) {
    let (mode, doors) = (["thin", "replica"][number % 2], (OBJECTS - FANS) / 2);
    let url = format!("ws://{address}/v1/worlds/w{}/stream?mode={mode}&events=action_started", number / 2);
    let config = Some(WebSocketConfig::default().read_buffer_size(8 << 10));
    let (mut socket, _) = tokio_tungstenite::connect_async_with_config(url, config, true).await.expect("it connects");
    if number == 0 {
        tokio::time::sleep_until(end.into()).await;
        return (Vec::new(), 0);
    }
    let mut pace = tokio::time::interval_at((begin + PACE * number as u32 / (2 * WORLDS) as u32).into(), PACE);
    let (mut waiting, mut latencies, mut bytes, mut turn) = (VecDeque::new(), Vec::new(), 0, 0);
    while Instant::now() < end || !waiting.is_empty() {
        tokio::select! {
            _ = pace.tick(), if Instant::now() < end => {
                let door = format!("o{}", FANS + number % 2 * doors + turn % doors);
                turn += 1;
                waiting.push_back((format!(r#""event":"action_started","object":"{door}""#), Instant::now()));
                let command = json!({ "cmd": "execute", "object": door, "action": "Toggle" });
                socket.send(Message::text(command.to_string())).await.expect("it is still connected");
            }
            message = socket.next() => {
                let message = message.and_then(Result::ok).filter(|message| !message.is_close()).expect("it is not dropped");
                let text = message.to_text().unwrap_or_default();
                assert!(!text.starts_with(r#"{"event":"error""#), "{text}");
                bytes += text.len();
                let answered = waiting.pop_front_if(|(event, _)| text.starts_with(r#"{"tick""#) && text.contains(&**event));
                latencies.extend(answered.map(|(_, sent)| sent.elapsed()));
            }
        }
    }
    (latencies, bytes)
}

fn main() {
    let seconds = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(300);
    let is_durable = std::env::args().any(|argument| argument == "--data");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("there is a scratch folder");
    let (server, length) = (Server::start(folder.path(), is_durable), Duration::from_secs(seconds));
    let (begin, address) = (Instant::now() + Duration::from_secs(3), server.address.clone());
    let clients = std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts");
        let clients =
            (0..2 * WORLDS).map(|number| runtime.spawn(client(address.clone(), number, [begin, begin + length])));
        runtime
            .block_on(join_all(clients))
            .into_iter()
            .map(|done| done.expect("every client lasts"))
            .collect::<Vec<_>>()
    });

    let sleep_until = |moment: Instant| std::thread::sleep(moment.saturating_duration_since(Instant::now()));
    sleep_until(begin);
    let count = |name| server.metrics(name)[0].1;
    let (before, skipped) = (server.metrics("tick_lateness_seconds_bucket"), count("skipped_ticks_total"));
    let memory = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(|tenth| {
        sleep_until(begin + length * tenth / 10);
        server.resident_mebibytes()
    });
    let after = server.metrics("tick_lateness_seconds_bucket");
    let buckets: Vec<_> = after
        .iter()
        .zip(&before)
        .map(|((bound, now), (_, then))| (bound.trim_matches(['{', 'l', 'e', '=', '"', '}']), now - then))
        .collect();
    let steps = buckets[buckets.len() - 1].1;
    let late = |share: f64| {
        buckets
            .iter()
            .find(|(_, count)| *count >= share * steps)
            .and_then(|(bound, _)| bound.parse().ok())
            .unwrap_or(f64::INFINITY)
            * 1e3
    };

    let (latencies, bytes): (Vec<_>, Vec<_>) = clients.join().expect("the clients end").into_iter().unzip();
    let mut latencies = latencies.concat();
    latencies.sort();
    let ticks = |share: f64| latencies[((latencies.len() - 1) as f64 * share) as usize].div_duration_f64(TICK);
    println!(
        "{WORLDS} worlds of {OBJECTS} objects for {seconds} s, {} --data",
        if is_durable { "with" } else { "without" }
    );
    println!(
        "steps taken / steps due    {:.4}, with {} ticks skipped",
        steps / (WORLDS as u64 * 60 * seconds) as f64,
        count("skipped_ticks_total") - skipped
    );
    println!("tick lateness, ms at most  p50 {}, p99 {}, p99.9 {}", late(0.5), late(0.99), late(0.999));
    println!(
        "command to event, ticks    p50 {:.2}, p99 {:.2}, most {:.2}, of {}",
        ticks(0.5),
        ticks(0.99),
        ticks(1.0),
        latencies.len()
    );
    println!("sent to clients            {:.1} MB/s", bytes.iter().sum::<usize>() as f64 / 1e6 / seconds as f64);
    println!("slow readers dropped       {}", count("slow_readers_total"));
    println!("resident MiB, by tenths    {memory:.0?}");
}

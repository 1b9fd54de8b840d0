//! Workers and gateways, as processes on loopback with a real NATS.

mod failover;
mod gateway;
mod nats;
mod outages;
mod security;
mod servers;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::{HALL, Http, Served, add, eventually, last_hash, toggle};
use crate::support::Shell;
use nats::Nats;

const LEASE: Duration = Duration::from_secs(3);

/// Leases run out on a machine that is too busy, so there is one cell at a time.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Worker {
    served: Served,
    name: String,
    folder: Folder,
}

/// It shows its worker's log if the test fails.
struct Folder(Shell);

impl Drop for Folder {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", String::from_utf8_lossy(&self.0.read("server.log")));
        }
    }
}

struct Cell {
    gateway: Served,
    workers: Vec<Worker>,
    nats: Nats,
    shell: Shell,
    _turn: MutexGuard<'static, ()>,
}

impl Worker {
    fn start(url: &str, more: &[&str]) -> Self {
        let (shell, lease) = (Shell::new(), LEASE.as_secs().to_string());
        shell.write("hall.toml", HALL);
        let usual =
            ["worker", "hall.toml", "--nats", url, "--lease", &lease, "--listen", "127.0.0.1:0", "--threads", "2"];
        let served = Served::spawn(&shell, shell.command(&[&usual, more].concat()));
        let log = String::from_utf8(shell.read("server.log")).unwrap();
        let working = log.lines().map(|line| line.parse::<Value>().unwrap()).find(|line| line["message"] == "working");
        Self { served, name: working.unwrap()["worker"].as_str().unwrap().to_owned(), folder: Folder(shell) }
    }
}

fn gateway(shell: &Shell, url: &str, more: &[&str]) -> Served {
    Served::spawn(shell, shell.command(&[&["serve", "--nats", url, "--listen", "127.0.0.1:0"], more].concat()))
}

impl Cell {
    /// Its first world is `hall`. The workers are given `more`.
    fn start(servers: usize, workers: usize, more: &[&str]) -> Self {
        Self::on(|| Nats::start(servers, ""), workers, more)
    }

    fn on(nats: impl FnOnce() -> Nats, workers: usize, more: &[&str]) -> Self {
        let (_turn, nats, shell) = (alone(), nats(), Shell::new());
        shell.write("hall.toml", HALL);
        let workers = (0..workers).map(|_| Worker::start(&nats.url(), more)).collect();
        Self { gateway: gateway(&shell, &nats.url(), &["--rate", "10000"]), workers, nats, shell, _turn }
    }

    /// Makes worlds until there are so many, and gives all their names.
    fn fill(&self, count: usize) -> Vec<String> {
        (1..count).for_each(|_| drop(self.expect(201, "POST", "/v1/worlds", "")));
        self.statuses().iter().map(|status| status["name"].as_str().unwrap().to_owned()).collect()
    }

    fn statuses(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/v1/worlds")).unwrap()
    }

    /// Takes the worker that runs a world out of the list.
    fn take_owner(&mut self, world: &str) -> Worker {
        eventually(|| self.get(world)["worker"].is_string());
        let name = self.get(world)["worker"].take();
        self.workers.remove(self.workers.iter().position(|worker| name == worker.name).unwrap())
    }

    /// Fails unless a world is as a run of the acknowledged commands leaves it, and as its log does.
    #[track_caller]
    fn check(&self, world: &str, acknowledged: &[Value]) {
        let status = self.post(&format!("{world}/clock"), json!({ "step": 1 }));
        let added = acknowledged.iter().filter(|line| line["cmd"] == "set_var").count();
        assert_eq!(self.query(world, "door")["vars"]["a"].as_f64(), Some(added as f64), "{world}");
        self.shell.write("script.jsonl", acknowledged.iter().map(|line| format!("{line}\n")).collect::<String>());
        let ticks = status["tick"].to_string();
        let run = self.shell.cuework(&["run", "hall.toml", "--script", "script.jsonl", "--ticks", &ticks, "--json"]);
        assert_eq!(last_hash(&run.expect(0, &[]).stdout), status["hash"], "{world}");
        self.check_log(world);
    }
}

impl std::ops::Deref for Cell {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.gateway
    }
}

/// Eight letters for each, which LZ4 cannot shorten.
fn noise(count: u32) -> String {
    (0..count).map(|number| format!("{:08x}", number.wrapping_mul(2_654_435_761))).collect()
}

/// Gives a command, as a client that never tries again. It comes back as a line of a script.
fn give(http: &Http, world: &str, mut command: Value) -> Value {
    command["tick"] = http.post(&format!("{world}/commands"), command.clone())["tick"].take();
    command
}

/// Keeps commands coming to each world before, during and after `upset`. Gives each world's, all acknowledged.
fn under_commands(http: &Http, worlds: &[String], upset: impl FnOnce()) -> Vec<Vec<Value>> {
    struct Ending<'a>(&'a AtomicBool);
    impl Drop for Ending<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_over = AtomicBool::new(false);
    let play = |world: &str| {
        let mut script = Vec::new();
        while !is_over.load(Ordering::Relaxed) {
            script.push(give(http, world, if script.len() % 5 == 0 { toggle() } else { add("a") }));
            std::thread::sleep(Duration::from_millis(5 * worlds.len() as u64));
        }
        script.push(give(http, world, add("a")));
        script
    };
    std::thread::scope(|scope| {
        let (players, ending) =
            (Vec::from_iter(worlds.iter().map(|world| scope.spawn(|| play(world)))), Ending(&is_over));
        std::thread::sleep(LEASE / 2);
        upset();
        drop(ending);
        players.into_iter().map(|player| player.join().unwrap()).collect()
    })
}

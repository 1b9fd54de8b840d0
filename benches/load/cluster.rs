//! The same worlds and clients on `serve`, and on a worker and a gateway with one NATS server and with three, synced or not.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::clients::{self, quantile};
use crate::process::{self, Process, SCENE, Server};
use crate::{LEAD, TICK, sleep_until};

/// The first is measured at length. The rest are tried until the worlds fall behind, or the answers do.
const COUNTS: [usize; 10] = [50, 75, 100, 150, 200, 300, 400, 600, 800, 1_200];
const TRIAL: Duration = Duration::from_secs(6);
const ROUND_TRIPS: usize = 500;
const CONFIGURATION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/nats.conf");

struct Site {
    /// What runs the worlds.
    host: Server,
    gateway: Option<Server>,
    nats: Vec<Process>,
}

/// The servers, and their URLs. With `syncs` they have the configuration that the manual gives.
fn start_nats(folder: &Path, count: usize, syncs: bool) -> (Vec<Process>, String) {
    let free: Vec<_> = (0..2 * count).map(|_| TcpListener::bind("127.0.0.1:0").expect("a port is free")).collect();
    let ports: Vec<_> = free.into_iter().map(|listener| listener.local_addr().expect("it is bound").port()).collect();
    let urls = |ports: &[u16]| Vec::from_iter(ports.iter().map(|port| format!("nats://127.0.0.1:{port}"))).join(",");
    let start = |index: usize| {
        let own = format!("-js -a 127.0.0.1 -p {} -n n{index}", ports[index]);
        let cluster = format!(
            "--cluster_name bench --cluster {} --routes {}",
            urls(&ports[count + index..][..1]),
            urls(&ports[count..])
        );
        let folder = folder.join(format!("n{index}"));
        std::fs::create_dir(&folder).expect("the folder is new");
        let mut command = Command::new(std::env::var_os("NATS_SERVER").unwrap_or("nats-server".into()));
        command.args(if syncs { ["-c", CONFIGURATION] } else { ["-sd", "."] });
        command.args(own.split(' ')).args(cluster.split(' ').filter(|_| count > 1));
        let server = command.current_dir(folder).stderr(Stdio::null()).spawn();
        let server = Process(server.expect("nats-server is on the PATH, or NATS_SERVER names it"));
        std::thread::sleep(Duration::from_millis(500));
        server
    };
    ((0..count).map(start).collect(), urls(&ports[..count]))
}

fn milliseconds(times: &mut [Duration]) -> [f64; 2] {
    [0.5, 0.99].map(|share| quantile(times, share).as_secs_f64() * 1e3)
}

impl Site {
    fn start(folder: &Path, servers: usize, syncs: bool) -> Self {
        let (nats, url) = start_nats(folder, servers, syncs);
        let serve = |own: &[&str]| Server::start(folder, &[&["serve", "--rate", "100000"], own].concat());
        if nats.is_empty() {
            return Self { host: serve(&[SCENE, "--data", "data"]), gateway: None, nats };
        }
        let host = Server::start(folder, &["worker", SCENE, "--nats", &url, "--capacity", "4096"]);
        Self { host, gateway: Some(serve(&["--nats", &url])), nats }
    }

    fn front(&self) -> &Server {
        self.gateway.as_ref().unwrap_or(&self.host)
    }

    /// A paused world does not wait for a step, so this is the way to the log and back alone.
    fn round_trips(&self) -> [f64; 2] {
        let (front, command) = (self.front(), json!({ "cmd": "execute", "object": "o0", "action": "Run" }));
        front.post("/w0/clock", &json!({ "paused": true }));
        let mut times = [(); ROUND_TRIPS].map(|()| {
            let sent = Instant::now();
            front.post("/w0/commands", &command);
            sent.elapsed()
        });
        front.post("/w0/clock", &json!({ "paused": false }));
        milliseconds(&mut times)
    }

    /// Steps, bytes of log, and the processor's seconds for the host, the gateway and all of NATS.
    fn totals(&self) -> [f64; 5] {
        let (logged, gateway) = match &self.gateway {
            Some(gateway) => (self.host.count("log_bytes_total"), gateway.process.processor_seconds()),
            None => (0.0, 0.0),
        };
        let nats = self.nats.iter().map(Process::processor_seconds).fold(0.0, |sum, seconds| sum + seconds);
        [self.host.count("steps_total"), logged, self.host.process.processor_seconds(), gateway, nats]
    }

    /// Prints a row, and says whether the site kept up.
    fn measure(&self, worlds: usize, length: Duration) -> bool {
        let begin = Instant::now() + LEAD;
        let clients = clients::start(&self.front().address, worlds, [begin, begin + length], false);
        sleep_until(begin);
        let (before, began) = (self.totals(), Instant::now());
        sleep_until(begin + length);
        let (after, seconds) = (self.totals(), began.elapsed().as_secs_f64());
        let [steps, logged, host, gateway, nats] =
            std::array::from_fn(|at| (after[at] - before[at]) / seconds / worlds as f64);
        let [own, front] = [&self.host, self.front()].map(|server| server.process.resident_mebibytes());
        let Ok(mut tally) = clients.join() else { return false };
        let ([median, high], taken) = (milliseconds(&mut tally.acks), steps * TICK.as_secs_f64());
        let [host, gateway, nats] = [host, gateway, nats].map(|cores| cores * 1e3);
        println!(
            "{worlds:6} {taken:6.3} {median:7.1} {high:7.1} {host:6.2} {gateway:7.2} {nats:6.2} {logged:7.0} {own:8.0} {front:9.0}"
        );
        taken > 0.99 && high < 100.0
    }
}

pub fn compare(length: Duration) {
    println!(
        "Times are milliseconds to an acknowledgement. Thousandths of a core and bytes a second are for each world."
    );
    for (name, servers, syncs) in [
        ("serve", 0, true),
        ("one NATS server", 1, true),
        ("three NATS servers", 3, true),
        ("one that does not sync", 1, false),
        ("three that do not sync", 3, false),
    ] {
        let folder = process::folder();
        let site = Site::start(folder.path(), servers, syncs);
        let [median, high] = site.round_trips();
        println!(
            "\n{name}: a paused world acknowledges in {median:.2} at the median, and {high:.2} at the 99th percentile"
        );
        println!("worlds  steps     p50     p99   host gateway   NATS   bytes host MiB front MiB");
        let mut made = 1;
        for worlds in COUNTS {
            site.front().make_worlds(std::mem::replace(&mut made, worlds)..worlds);
            if !site.measure(worlds, if worlds == COUNTS[0] { length } else { TRIAL }) {
                break;
            }
        }
    }
}

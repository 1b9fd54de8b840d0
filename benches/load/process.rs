//! The scene that is served, and the processes that serve it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub const OBJECTS: usize = 200;
/// Of those, the ones that loop. The rest are doors.
pub const FANS: usize = 20;
/// Its first world is `w0`.
pub const SCENE: &str = "w0.json";

/// A folder with the scene in it.
pub fn folder() -> tempfile::TempDir {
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
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("there is a scratch folder");
    std::fs::write(folder.path().join(SCENE), scene.to_string()).expect("the scene is written");
    folder
}

/// It is killed when this is dropped.
pub struct Process(pub Child);

impl Process {
    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).unwrap_or_default()
    }

    pub fn resident_mebibytes(&self) -> f64 {
        let status = self.read("status");
        let kibibytes =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
        kibibytes.unwrap_or(f64::NAN) / 1024.0
    }

    /// Its own and the kernel's for it, which Linux counts in hundredths.
    #[cfg(feature = "cluster")]
    pub fn processor_seconds(&self) -> f64 {
        self.read("stat").split(' ').skip(13).take(2).filter_map(|field| field.parse::<f64>().ok()).sum::<f64>() / 100.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// A server, a gateway or a worker.
pub struct Server {
    pub process: Process,
    pub address: String,
    agent: ureq::Agent,
}

impl Server {
    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cuework"));
        command.args(arguments).args(["--listen", "127.0.0.1:0"]);
        command.current_dir(folder).env("TMPDIR", folder).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut process, mut line) = (Process(command.spawn().expect("the server starts")), String::new());
        BufReader::new(process.0.stdout.take().expect("it is piped"))
            .read_line(&mut line)
            .expect("it prints its address");
        let address = line.trim().rsplit('/').next().unwrap_or_default().to_owned();
        Self { process, address, agent: ureq::Agent::config_builder().proxy(None).build().into() }
    }

    pub fn post(&self, path: &str, body: &Value) {
        let answer = self.agent.post(format!("http://{}/v1/worlds{path}", self.address)).send(body.to_string());
        answer.and_then(|mut answer| answer.body_mut().read_to_string()).expect("the request is taken");
    }

    pub fn make_worlds(&self, numbers: std::ops::Range<usize>) {
        numbers.for_each(|number| self.post("", &json!({ "name": format!("w{number}") })));
    }

    /// The lines of `/metrics` that begin so, each as its rest and its value.
    pub fn metrics(&self, prefix: &str) -> Vec<(String, f64)> {
        let response = self.agent.get(format!("http://{}/metrics", self.address)).call();
        let text = response.and_then(|mut response| response.body_mut().read_to_string()).expect("it has metrics");
        let pairs =
            text.lines().filter_map(|line| line.strip_prefix("cuework_")?.strip_prefix(prefix)?.rsplit_once(' '));
        pairs.map(|(rest, value)| (rest.to_owned(), value.parse().expect("a number"))).collect()
    }

    pub fn count(&self, name: &str) -> f64 {
        self.metrics(name)[0].1
    }
}

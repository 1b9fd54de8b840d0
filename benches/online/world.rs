//! A served vault, and the ways in to it.

use std::path::Path;
use std::time::{Duration, Instant};

use cuework::net::{Options, Predictor};
use cuework_server::{Server, Settings};
use serde_json::Value;
use tempfile::TempDir;

use crate::proxy::Proxy;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub struct World {
    server: Server,
    pub name: &'static str,
    /// It has the tokens, the log and the players' cache.
    folder: TempDir,
}

pub fn vault(file: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/vault").join(file)
}

/// Calls `frame` sixty times a second, until it gives false.
pub fn each_frame(mut frame: impl FnMut() -> bool) {
    let mut next = Instant::now();
    while frame() {
        next = (next + FRAME).max(Instant::now());
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
    }
}

impl World {
    /// It begins paused, and keeps its log on the disk.
    pub fn serve(file: &str, name: &'static str) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("there is a scratch folder");
        let players = (0..4).map(|number| format!("p{number} player={number} replica\n"));
        let tokens = folder.path().join("tokens");
        std::fs::write(&tokens, String::from_iter(players) + "boss").expect("the tokens are written");
        let settings = Settings {
            token_file: Some(tokens),
            data: Some(folder.path().join("data")),
            paused: true,
            ..Settings::new(vec![vault(file)], ([127, 0, 0, 1], 0).into())
        };
        Self { server: Server::start(&settings).expect("the server starts"), name, folder }
    }

    pub fn line(&self, round_trip: u64, jitter: u64) -> Proxy {
        Proxy::to(&self.server.address().to_string(), round_trip, jitter)
    }

    pub fn options(&self, player: u8) -> Options {
        Options::new().token(&format!("p{player}")).cache(Some(self.folder.path().join("cache")))
    }

    pub fn join(&self, line: &Proxy, player: u8) -> Predictor {
        Predictor::connect(&format!("{}/{}", line.address, self.name), &self.options(player), player, 1)
            .expect("the player joins")
    }

    /// Gives its status.
    pub fn set_paused(&self, is_paused: bool) -> Value {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let request = agent.post(format!("{}/v1/worlds/{}/clock", self.server.url(), self.name));
        let answer = request.header("Authorization", "Bearer boss").send(format!(r#"{{"paused": {is_paused}}}"#));
        answer
            .and_then(|mut answer| answer.body_mut().read_to_string())
            .expect("it answers")
            .parse()
            .expect("it is JSON")
    }
}

//! `cuework demo`: the vault, served with its play-through.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;

use cuework_server::{Server, Settings};

use super::output::{Stdout, Threads};
use super::script::read_script;
use super::serve::{USUAL_PORT, address, announce, deaf};
use super::{Outcome, Stop};

macro_rules! files {
    ($($name:literal)*) => { [$(($name, include_bytes!(concat!("../../examples/vault/", $name)))),*] };
}

const FILES: &[(&str, &[u8])] = &files! {
    "scene.toml" "building.toml" "doors.toml" "lift.toml" "ground.toml" "plant.toml" "roof.toml" "guard.lua" "script.jsonl"
    "assets/guard.glb" "assets/beep.wav" "assets/blip.wav" "assets/buzz.wav" "assets/chime.wav" "assets/clunk.wav"
    "assets/hiss.wav" "assets/hum.wav" "assets/rain.wav" "assets/slide.wav" "assets/zap.wav"
};

#[derive(clap::Args)]
pub struct Arguments {
    /// On loopback. [default: 127.0.0.1:7750, or a free port if that is taken]
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    threads: Threads,
}

/// The server reads its scenes from a folder, and confines requests to it.
fn unpack(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir(folder.join("assets"))?;
    FILES.iter().try_for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes))
}

pub fn main(Arguments { listen, threads }: &Arguments) -> Outcome {
    if listen.is_some_and(|listen| !listen.ip().is_loopback()) {
        let help = "for other machines, run `cuework serve` with --token-file";
        return Err(Stop::BadInput(format!("error: the demo has no tokens, so it stays on loopback\n = help: {help}")));
    }
    let folder = tempfile::Builder::new().prefix("cuework-demo-").tempdir();
    let folder = folder.and_then(|folder| unpack(folder.path()).map(|()| folder)).map_err(|error| {
        Stop::BadInput(format!("error: cannot unpack the level: {error}\n = help: set TMPDIR to a folder with room"))
    })?;
    let usual = SocketAddr::from((Ipv4Addr::LOCALHOST, USUAL_PORT));
    let free = || if TcpListener::bind(usual).is_ok() { usual } else { SocketAddr::new(usual.ip(), 0) };
    let settings = Settings {
        script: read_script(Some(&folder.path().join("script.jsonl")))?.into(),
        threads: threads.count(),
        painter: crate::simulation::dashboard::painter(),
        ..Settings::new(vec![folder.path().join("scene.toml")], listen.unwrap_or_else(free))
    };
    let server = Server::start(&settings).map_err(Stop::BadInput)?;
    let ready = || {
        announce(&format!("http://{}", server.address()));
        let mut stdout = Stdout::new();
        stdout.line("Open that for the dashboard. A script is playing the vault through; Ctrl-C ends it.");
        stdout.flush();
    };
    server.wait_for_signal(ready).map_err(deaf)
}

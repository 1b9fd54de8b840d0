//! `cuework serve`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use cuework_server::{Server, Settings};

#[cfg(feature = "cluster")]
use super::cluster::Nats;
use super::output::{Stdout, Threads};
use super::{Outcome, Stop};

pub const USUAL_PORT: u16 = 7750;

#[derive(clap::Args)]
#[command(mut_args(keep_apart), group = clap::ArgGroup::new("tokens").multiple(true))]
pub struct Arguments {
    /// Scene files. Each gets a world of its name, and more can be made from it.
    #[arg(required_unless_present = "nats", value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// Port 0 picks a free one. Any address but loopback needs tokens, and TLS or --behind-proxy.
    #[arg(long, value_name = "HOST:PORT", default_value_t = ([127, 0, 0, 1], USUAL_PORT).into(), value_parser = address)]
    listen: SocketAddr,
    /// The folder that keeps the worlds, so that they come back after a stop or a crash.
    #[arg(long, value_name = "DIR", default_value = "cuework-data")]
    data: PathBuf,
    /// Keep nothing: every world ends with the server.
    #[arg(long, conflicts_with = "data")]
    in_memory: bool,
    /// Begin the first scene's world from a save, unless that world is stored already.
    #[arg(long, value_name = "SAVE")]
    load: Option<PathBuf>,
    /// Go on even if most of a stored world has no place in its scene, or if its log is damaged. A copy is kept.
    #[arg(long)]
    allow_state_loss: bool,
    /// Mebibytes of log to keep for each world. [default: 64, or 8 with --in-memory]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    disk_budget: Option<u32>,
    /// A token and its role on each line. It is read again whenever it changes.
    #[arg(long, value_name = "FILE", group = "tokens")]
    token_file: Option<PathBuf>,
    /// Take JSON Web Tokens that are signed with a secret in this file. It is read again whenever it changes.
    #[arg(long, value_name = "FILE", group = "tokens")]
    jwt_secret: Option<PathBuf>,
    #[command(flatten)]
    tls: Tls,
    #[command(flatten)]
    grace: Grace,
    /// Let in a proxy or a page with this origin, such as https://game.example.
    #[arg(long, value_name = "ORIGIN", requires = "tokens", value_parser = origin)]
    allow_origin: Vec<String>,
    /// Requests a second for each token, or with no tokens for each stream and for all of HTTP.
    #[arg(long, value_name = "N", default_value_t = Settings::USUAL_RATE, value_parser = clap::value_parser!(u32).range(20..))]
    rate: u32,
    /// Reload a scene in its worlds when its files change.
    #[arg(long)]
    watch: bool,
    /// Start the worlds paused.
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    nats: Nats,
}

#[derive(clap::Args)]
pub struct Tls {
    /// Speak TLS, with this certificate and its chain. It is read again whenever it changes.
    #[arg(long, value_name = "PEM", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// That certificate's key.
    #[arg(long, value_name = "PEM", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback with no TLS, since a proxy or a private network protects the traffic.
    #[arg(long)]
    pub behind_proxy: bool,
}

impl Tls {
    pub fn files(&self) -> Option<[PathBuf; 2]> {
        Some([self.tls_cert.clone()?, self.tls_key.clone()?])
    }
}

#[derive(clap::Args)]
pub struct Grace {
    /// How long a player who has dropped keeps the object that the scene's `players` gave it.
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::USUAL_GRACE_SECONDS)]
    grace: u32,
}

impl Grace {
    pub fn length(&self) -> Duration {
        Duration::from_secs(self.grace.into())
    }
}

#[cfg(not(feature = "cluster"))]
#[derive(clap::Args)]
struct Nats {
    /// Be a gateway to workers. This build lacks it.
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
}

/// A gateway has no worlds of its own.
fn keep_apart(flag: clap::Arg) -> clap::Arg {
    let is_for_gateway = flag.get_help_heading() == Some("Cluster");
    flag.conflicts_with_all(
        ["scenes", "data", "in_memory", "load", "allow_state_loss", "disk_budget", "watch", "grace"]
            .iter()
            .filter(|_| is_for_gateway),
    )
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give an address of this machine and a port, such as 127.0.0.1:7750")
}

fn origin(text: &str) -> Result<String, &'static str> {
    let is_origin = text.trim_end_matches('/').split_once("://").is_some_and(|(_, host)| !host.contains(['/', '*']));
    is_origin.then(|| text.to_owned()).ok_or("give a scheme and a host, such as https://game.example")
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { scenes, listen, token_file, allow_origin, rate, watch, paused, threads, nats, .. } = arguments;
    let settings = Settings {
        data: (!arguments.in_memory).then_some(arguments.data),
        allows_state_loss: arguments.allow_state_loss,
        disk_budget: arguments.disk_budget.map(|mebibytes| u64::from(mebibytes) << 20),
        load: arguments.load,
        token_file,
        jwt_secret: arguments.jwt_secret,
        tls: arguments.tls.files(),
        is_behind_proxy: arguments.tls.behind_proxy,
        grace: arguments.grace.length(),
        origins: allow_origin,
        rate,
        threads: threads.count(),
        watch,
        paused,
        painter: crate::simulation::dashboard::painter(),
        ..Settings::new(scenes, listen)
    };
    #[cfg(feature = "cluster")]
    let server = nats.settings().map_or_else(|| Server::start(&settings), |nats| Server::gateway(&settings, &nats));
    #[cfg(not(feature = "cluster"))]
    let server = match nats.nats {
        Some(_) => return super::lacking("cluster", ""),
        None => Server::start(&settings),
    };
    let server = server.map_err(Stop::BadInput)?;
    server.wait_for_signal(|| announce(&server.url())).map_err(deaf)
}

pub fn announce(url: &str) {
    let mut stdout = Stdout::new();
    stdout.line(format_args!("listening on {url}"));
    stdout.flush();
}

pub fn deaf(error: std::io::Error) -> Stop {
    Stop::BadInput(format!("error: cannot wait for a signal: {error}"))
}

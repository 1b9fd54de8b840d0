//! `cuework worker`, and the flags for NATS that it shares with `serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use cuework_config::limits::MAX_WORLDS;
use cuework_server::Settings;
use cuework_server::cluster::{self, Worker};

use super::output::{Stdout, Threads};
use super::serve::{Grace, Tls, address, announce, deaf};
use super::{Outcome, Stop};

const LEASES: std::ops::RangeInclusive<f64> = 1.0..=300.0;

#[derive(clap::Args)]
#[group(id = "cluster")]
#[command(next_help_heading = "Cluster")]
pub struct Nats {
    /// A NATS server with JetStream, as nats://HOST:4222 or tls://HOST:4222. Part several with commas.
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    nats: Vec<String>,
    /// A .creds file, or one with an NKey seed, USER:PASSWORD or a token.
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_credentials: Option<PathBuf>,
    /// Use TLS, and trust the authorities in this file.
    #[arg(long, value_name = "PEM", requires = "nats")]
    nats_ca: Option<PathBuf>,
    /// Use TLS, and show this certificate.
    #[arg(long, value_name = "PEM", requires = "nats", requires = "nats_key")]
    nats_cert: Option<PathBuf>,
    /// That certificate's key.
    #[arg(long, value_name = "PEM", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
    /// Workers and gateways with the same one share their worlds.
    #[arg(long, value_name = "NAME", default_value = "cuework", requires = "nats", value_parser = cell)]
    cell: String,
    /// For a new cell: how long a worker may be silent before its worlds move. [default: 5]
    #[arg(long, value_name = "SECONDS", requires = "nats", value_parser = lease)]
    lease: Option<Duration>,
    /// For a new cell: the copies that NATS keeps. [default: 3 if NATS is a cluster, else 1]
    #[arg(long, value_name = "N", requires = "nats", value_parser = clap::value_parser!(u8).range(1..=5))]
    replicas: Option<u8>,
}

#[derive(clap::Args)]
#[command(mut_arg("nats", |nats| nats.required(true)))]
pub struct Arguments {
    /// Scene files. Each gets a world of its name, and more can be made from it.
    #[arg(required = true, value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// The most worlds that it hosts.
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=MAX_WORLDS as i64))]
    capacity: u32,
    /// Mebibytes of log to keep for each world.
    #[arg(long, value_name = "MIB", default_value_t = Settings::USUAL_DISK_MIB, value_parser = clap::value_parser!(u32).range(1..))]
    disk_budget: u32,
    /// Serve /metrics and /healthz here. Any address but loopback needs --token-file, and TLS or --behind-proxy.
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The tokens that may read /metrics.
    #[arg(long, value_name = "FILE", requires = "listen")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    tls: Tls,
    #[command(flatten)]
    grace: Grace,
    /// Start new worlds paused.
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    nats: Nats,
}

fn cell(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    (is_plain && (1..=32).contains(&text.len()))
        .then(|| text.to_ascii_lowercase())
        .ok_or("use 1 to 32 of a to z, digits, `-` and `_`")
}

fn lease(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| LEASES.contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("give from {} to {} seconds", LEASES.start(), LEASES.end()))
}

impl Nats {
    /// None without `--nats`.
    pub fn settings(self) -> Option<cluster::Nats> {
        let Self { nats: urls, nats_credentials: credentials, nats_ca: authority, cell, lease, .. } = self;
        let (identity, replicas) = (self.nats_cert.zip(self.nats_key), self.replicas.map(usize::from));
        (!urls.is_empty()).then_some(cluster::Nats { urls, credentials, authority, identity, cell, lease, replicas })
    }
}

pub fn main(
    Arguments { scenes, capacity, disk_budget, listen, token_file, tls, grace, paused, threads, nats }: Arguments,
) -> Outcome {
    let settings = Settings {
        disk_budget: Some(u64::from(disk_budget) << 20),
        token_file,
        tls: tls.files(),
        is_behind_proxy: tls.behind_proxy,
        grace: grace.length(),
        paused,
        threads: threads.count(),
        painter: crate::simulation::dashboard::painter(),
        ..Settings::new(scenes, listen.unwrap_or(([127, 0, 0, 1], 0).into()))
    };
    let nats = nats.settings().expect("clap requires --nats");
    let worker = Worker::start(&settings, &nats, capacity, listen.is_some()).map_err(Stop::BadInput)?;
    let ready = || {
        if let Some(url) = worker.url() {
            announce(&url);
        }
        let mut stdout = Stdout::new();
        stdout.line(format_args!("working as {}", worker.id()));
        stdout.flush();
    };
    worker.wait_for_signal(ready).map_err(deaf)
}

//! A server under load: 200 worlds of 200 objects at 60 Hz, with 400 streams. `docs/performance.md` has the method.
//!
//! `cargo bench --bench load -- [SECONDS] [--in-memory | --cluster]`

#![allow(clippy::disallowed_types, reason = "benchmarks read the clock")]

mod clients;
#[cfg(feature = "cluster")]
mod cluster;
mod process;

use std::time::{Duration, Instant};

use clients::{Tally, quantile};
use process::{OBJECTS, SCENE, Server};

const WORLDS: usize = 200;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// For the clients to connect.
const LEAD: Duration = Duration::from_secs(3);

fn sleep_until(moment: Instant) {
    std::thread::sleep(moment.saturating_duration_since(Instant::now()));
}

fn main() {
    let (seconds, has) = (std::env::args().find_map(|argument| argument.parse().ok()), |flag| {
        std::env::args().any(|argument| argument == flag)
    });
    match has("--cluster") {
        #[cfg(feature = "cluster")]
        true => cluster::compare(Duration::from_secs(seconds.unwrap_or(60))),
        #[cfg(not(feature = "cluster"))]
        true => panic!("this needs the `cluster` feature"),
        false => serve(seconds.unwrap_or(300), !has("--in-memory")),
    }
}

fn serve(seconds: u64, is_durable: bool) {
    let (folder, data) = (process::folder(), if is_durable { &[][..] } else { &["--in-memory"] });
    let (server, length) =
        (Server::start(folder.path(), &[&["serve", SCENE], data].concat()), Duration::from_secs(seconds));
    server.make_worlds(1..WORLDS);
    let begin = Instant::now() + LEAD;
    let clients = clients::start(&server.address, WORLDS, [begin, begin + length], true);

    sleep_until(begin);
    let count = |name| server.count(name);
    let (before, skipped) = (server.metrics("tick_lateness_seconds_bucket"), count("skipped_ticks_total"));
    let memory = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(|tenth| {
        sleep_until(begin + length * tenth / 10);
        server.process.resident_mebibytes()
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

    let Tally { mut events, bytes, .. } = clients.join().expect("the clients end");
    let [median, high, most] = [0.5, 0.99, 1.0].map(|share| quantile(&mut events, share).div_duration_f64(TICK));
    println!(
        "{WORLDS} worlds of {OBJECTS} objects for {seconds} s, {}",
        if is_durable { "on disk" } else { "in memory" }
    );
    println!(
        "steps taken / steps due    {:.4}, with {} ticks skipped",
        steps / (WORLDS as u64 * 60 * seconds) as f64,
        count("skipped_ticks_total") - skipped
    );
    println!("tick lateness, ms at most  p50 {}, p99 {}, p99.9 {}", late(0.5), late(0.99), late(0.999));
    println!("command to event, ticks    p50 {median:.2}, p99 {high:.2}, most {most:.2}, of {}", events.len());
    println!("sent to clients            {:.1} MB/s", bytes as f64 / 1e6 / seconds as f64);
    println!("slow readers dropped       {}", count("slow_readers_total"));
    println!("resident MiB, by tenths    {memory:.0?}");
}

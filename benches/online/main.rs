//! Four players on the vault, through a proxy on loopback that delays. `docs/performance.md` has the method.
//!
//! `cargo bench --bench online -- [SECONDS]`

#![allow(clippy::disallowed_types, reason = "benchmarks read the clock")]

mod bot;
mod cost;
mod lone;
#[path = "../../tests/suite/server/proxy.rs"]
mod proxy;
mod team;
mod world;

/// Milliseconds.
const ROUND_TRIPS: [u64; 3] = [50, 100, 200];
const JITTER: u64 = 20;

/// Measures at every round trip at once, each with a server of its own, and prints the rows side by side.
fn table(measure: impl Fn(u64) -> Vec<(&'static str, String)> + Sync) {
    let columns = std::thread::scope(|scope| {
        let threads =
            ROUND_TRIPS.map(|round_trip| (round_trip, &measure)).map(|(it, measure)| scope.spawn(move || measure(it)));
        threads.map(|thread| thread.join().expect("the players play to the end"))
    });
    for (row, (what, _)) in columns[0].iter().enumerate() {
        println!("{what:<66}{}", String::from_iter(columns.iter().map(|column| format!("{:>12}", column[row].1))));
    }
}

fn main() {
    // `cargo test --benches` runs it too.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let seconds = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(600);
    println!("{}\n", cost::measure());
    table(|round_trip| vec![("round trip, ms", round_trip.to_string())]);
    table(lone::measure);
    table(|round_trip| team::measure(round_trip, seconds));
}

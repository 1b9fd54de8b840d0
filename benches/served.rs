//! One large served world, with one thread and with two.

use std::time::Instant;

use serde_json::json;

use crate::bench::Bench;

#[allow(dead_code, reason = "the load benchmark uses the rest")]
#[path = "load/process.rs"]
mod process;

/// A whole number of the props' laps.
const STEPS: u32 = 240;

pub fn run(bench: &mut Bench) {
    if !bench.is_chosen("served") {
        return;
    }
    let folder = process::folder();
    std::fs::write(folder.path().join("props.json"), crate::props::playing_props()).unwrap();
    let [one, two] = ["1", "2"].map(|threads| {
        process::Server::start(folder.path(), &["serve", "props.json", "--in-memory", "--paused", "--threads", threads])
    });
    let steps = |server: &process::Server| {
        let began = Instant::now();
        server.post("/props/clock", &json!({ "step": STEPS }));
        began.elapsed()
    };
    bench.rounds("a served world of 100,000 props: one thread / two", || steps(&one).div_duration_f64(steps(&two)));
}

//! What a log costs, with its digests and checkpoints.

use crate::bench::{Bench, frames, in_turns};
use crate::props::props;

/// From one checkpoint to the next.
const FRAMES: usize = 600;

/// The whole play-through, from making the log to the last step. A recorded and a plain one take turns.
#[cfg(feature = "script")]
fn vault(bench: &mut Bench, log: &std::path::Path, threads: usize, what: &str) {
    use std::time::{Duration, Instant};

    use crate::bench::frame;

    const STRETCH: u64 = 120;

    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/vault");
    let scene = cuework::Scene::open(folder.join("scene.toml")).unwrap();
    let line = |line: &str| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        let tick = fields.remove("tick").and_then(|tick| tick.as_u64()).unwrap_or(0);
        (tick, serde_json::Value::from(fields).to_string().parse::<cuework::Command>().unwrap())
    };
    let script: Vec<_> = std::fs::read_to_string(folder.join("script.jsonl")).unwrap().lines().map(line).collect();
    let last_tick = script.last().map_or(0, |(tick, _)| *tick) + 60;
    let stretch = |simulation: &mut cuework::Simulation| {
        let began = Instant::now();
        let mut ahead = &script[script.partition_point(|(tick, _)| *tick < simulation.tick())..];
        for _ in 0..STRETCH {
            while let Some(((_, command), rest)) = ahead.split_first().filter(|(next, _)| next.0 == simulation.tick()) {
                simulation.submit(command.clone());
                ahead = rest;
            }
            frame(simulation);
        }
        began.elapsed()
    };
    bench.rounds(what, || {
        let [mut recorded, mut plain] = [(); 2].map(|()| cuework::Simulation::new(&scene, threads));
        let began = Instant::now();
        recorded.record(log).unwrap();
        let (mut with, mut without) = (began.elapsed(), Duration::ZERO);
        while plain.tick() < last_tick {
            // Whichever goes second finds the stretch's code in the cache.
            match plain.tick() / STRETCH % 2 {
                0 => (with, without) = (with + stretch(&mut recorded), without + stretch(&mut plain)),
                _ => (without, with) = (without + stretch(&mut plain), with + stretch(&mut recorded)),
            }
        }
        recorded.stop_recording().unwrap();
        let exit = serde_json::json!(recorded.read(cuework::command::Query::new().object("exit")).unwrap());
        assert_eq!(exit["nodes"]["Ring"]["state"], "Escaped");
        with.div_duration_f64(without)
    });
}

pub fn run(bench: &mut Bench) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let log = folder.path().join("run.mcap");
    #[cfg(feature = "script")]
    if bench.is_chosen("recording/vault") {
        vault(bench, &log, 0, "the vault played through: recorded / not");
        vault(bench, &log, 1, "the same on one thread, which writes the log itself");
    }
    if bench.is_chosen("recording/props") {
        let (mut plain, mut recorded) = (props(0), props(0));
        recorded.record(&log).unwrap();
        // Each stretch then begins with a checkpoint, which is packed and written well within it.
        frames(&mut recorded, FRAMES - 1);
        bench.rounds("100,000 props: recorded / not", || in_turns(&mut recorded, &mut plain, FRAMES));
        recorded.stop_recording().unwrap();
    }
}

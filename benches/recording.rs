//! What a log costs, with its digests and checkpoints.

use crate::bench::{Bench, frames};
use crate::props::props;

/// From one checkpoint to the next.
const FRAMES: usize = 600;

/// The whole play-through, from making the log to the last step.
#[cfg(feature = "script")]
fn vault(bench: &mut Bench, log: &std::path::Path, threads: usize, what: &str) {
    use crate::bench::frame;

    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/vault");
    let scene = cuework::Scene::open(folder.join("scene.toml")).unwrap();
    let line = |line: &str| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        let tick = fields.remove("tick").and_then(|tick| tick.as_u64()).unwrap_or(0);
        (tick, serde_json::Value::from(fields).to_string().parse::<cuework::Command>().unwrap())
    };
    let script: Vec<_> = std::fs::read_to_string(folder.join("script.jsonl")).unwrap().lines().map(line).collect();
    let play = |is_recorded: bool| {
        let (mut simulation, began) = (cuework::Simulation::new(&scene, threads), std::time::Instant::now());
        is_recorded.then(|| simulation.record(log).unwrap());
        for (tick, command) in &script {
            (simulation.tick()..*tick).for_each(|_| _ = frame(&mut simulation));
            simulation.submit(command.clone());
        }
        (0..60).for_each(|_| _ = frame(&mut simulation));
        let seconds = began.elapsed().as_secs_f64();
        simulation.stop_recording().unwrap();
        let exit = serde_json::json!(simulation.read(cuework::command::Query::new().object("exit")).unwrap());
        assert_eq!(exit["nodes"]["Ring"]["state"], "Escaped");
        seconds
    };
    bench.rounds(what, || play(true) / play(false));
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
        bench.rounds("100,000 props: recorded / not", || frames(&mut recorded, FRAMES) / frames(&mut plain, FRAMES));
        recorded.stop_recording().unwrap();
    }
}

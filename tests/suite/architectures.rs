//! The vault's pinned hash, and saves and logs that cross between builds. `.ci/architectures` runs these on each.

use crate::support::{Shell, repo};

/// If a change is meant to alter this, raise `SIMULATION_VERSION` with it.
#[test]
fn the_vault_and_its_events_keep_their_hashes() {
    let [scene, script] =
        ["scene.toml", "script.jsonl"].map(|file| repo("examples/vault").join(file).display().to_string());
    let printed =
        Shell::new().cuework(&["run", &scene, "--script", &script, "--ticks", "4200", "--json"]).expect(0, &[]).stdout;
    assert!(printed.contains(r#""state":"Escaped""#));
    assert_eq!(printed.lines().last(), Some(r#"{"tick":4200,"event":"finished","hash":"eed1726962abc347"}"#));
    assert_eq!(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(printed.as_bytes())), "490822cba7f81140");
}

#[cfg(feature = "server")]
fn as_floats(value: serde_json::Value) -> serde_json::Value {
    use serde_json::Value;
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(as_floats).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, as_floats(value))).collect(),
        other => other,
    }
}

/// Each build plays a level straight through and to the middle. Each then resumes from the save of the one before.
#[cfg(feature = "server")]
fn cross(builds: &[&std::path::Path], shell: &Shell, [scene, script]: [&str; 2], [middle, end]: [u64; 2]) {
    use crate::support::Outcome;

    let run = |build: &std::path::Path, ticks: u64, more: &[&str]| {
        let mut command = std::process::Command::new(build);
        command.args(["run", scene, "--script", script, "--json", "--ticks", &ticks.to_string()]).args(more);
        command.current_dir(shell.path(""));
        Outcome::of(command).expect(0, &[]).stdout
    };
    // JavaScript spells numbers its own way, and reorders keys that are numbers.
    let events = |printed: String| Vec::from_iter(printed.lines().map(|line| as_floats(line.parse().unwrap())));
    let mut rest = events(run(builds[0], end, &[]));
    rest.retain(|event| event["tick"].as_f64() >= Some(middle as f64));
    for (from, to) in builds.iter().zip(builds.iter().cycle().skip(1)) {
        run(from, middle, &["--save", "half.save", "--record", "half.mcap"]);
        let resumed = run(to, end - middle, &["--load", "half.save"]);
        let resumed = events(resumed);
        let first = (0..resumed.len().max(rest.len())).map(|at| [resumed.get(at), rest.get(at)]).find(|[a, b]| a != b);
        assert_eq!(first, None, "{scene} differs from {from:?} to {to:?}");
        let mut replay = std::process::Command::new(to);
        replay.args(["replay", "half.mcap"]).current_dir(shell.path(""));
        Outcome::of(replay).expect(0, &["verified"]);
    }
}

#[test]
#[cfg(feature = "server")]
#[ignore = "needs CUEWORK_BUILDS from .ci/architectures or .ci/web"]
fn saves_and_logs_cross_between_builds() {
    let builds: Vec<_> = std::env::split_paths(&std::env::var_os("CUEWORK_BUILDS").unwrap()).collect();
    let builds: Vec<_> = builds.iter().map(|build| &**build).collect();
    let vault = ["scene.toml", "script.jsonl"].map(|file| repo("examples/vault").join(file).display().to_string());
    cross(&builds, &Shell::new(), [&vault[0], &vault[1]], [2_100, 4_200]);
    for mut case in (0..30).map(crate::seeded::case) {
        // A save is for the scene that was running.
        case["script"].as_array_mut().unwrap().retain(|line| line["cmd"] != "reload_scene");
        let ticks = ["save_at", "ticks"].map(|key| case[key].as_u64().unwrap());
        cross(&builds, &crate::seeded::unpack(&case), ["scene.toml", "script.jsonl"], ticks);
    }
}

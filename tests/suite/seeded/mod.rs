//! The seeded simulation tester. A seed makes a scenario, `cuework test` judges it, and a failure is shrunk.
//!
//! `docs/trust.md` says how to run more seeds.

mod game;
mod level;
mod script;
mod shrink;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use cuework_systems::protocol::event_names;
use serde_json::{Value, json};

use crate::random::Dice;
use crate::support::{Shell, repo};

const ASSETS: [&str; 6] =
    ["arm.gltf", "biped.gltf", "dot.png", "tone-piped.wav", "tone-odd-chunk.wav", "tone-long-format.wav"];
/// Those that CI runs, and those that have found a fault.
const USUAL_SEEDS: &str = "0..16,25,61,68,81,181,190,875,1290,1686";

/// A scenario's case, with its scenes and its Lua file still in pieces.
pub fn case(seed: u64) -> Value {
    let mut dice = Dice(seed);
    let (ticks, mut scene) = (dice.pick(&[12, 16, 24, 24, 60]), dice.level());
    let mut more = Dice(!seed);
    let annex = more.game(&mut scene);
    let twists = [vec![dice.twist(ticks)], dice.few(4, |dice| dice.twist(ticks))].concat();
    json!({
        "name": format!("seed {seed}"), "ticks": ticks, "save_at": dice.below(ticks), "audit": true, "twists": twists,
        "script": more.with_flow(dice.lines(ticks), ticks), "annex": annex, "edited": dice.edit(&scene), "lua": dice.lua(), "scene": scene,
    })
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(entries) => entries
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), without_nulls(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

/// Its scene, the edit of that, its second level, its languages and its Lua file, by their paths.
fn files(case: &Value) -> [(&'static str, String); 6] {
    let text = |scene| toml::to_string(&without_nulls(scene)).unwrap_or_default();
    let lua = case["lua"].as_array().into_iter().flatten().filter_map(Value::as_str).map(|line| format!("{line}\n"));
    [
        ("scene.toml", text(&case["scene"])),
        ("edited.toml", text(&case["edited"])),
        ("annex.toml", text(&case["annex"])),
        ("en.ftl", game::ENGLISH.to_owned()),
        ("de.ftl", game::GERMAN.to_owned()),
        ("mind.lua", lua.collect()),
    ]
}

fn scenario(case: &Value) -> String {
    let mut written = without_nulls(case);
    written.as_object_mut().unwrap().retain(|key, _| !["edited", "annex", "lua"].contains(&key.as_str()));
    let [(_, scene), others @ ..] = files(case);
    written["scene"] = scene.into();
    written["files"] = others.into_iter().collect();
    toml::to_string(&json!({ "case": [written] })).unwrap()
}

fn copy_assets(folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    for asset in ASSETS {
        std::fs::copy(repo("tests/scenarios/assets").join(asset), folder.join(asset)).unwrap();
    }
}

/// A folder with the case's files, and with its script as `script.jsonl`.
pub fn unpack(case: &Value) -> Shell {
    let shell = Shell::new();
    copy_assets(&shell.path(""));
    files(case).into_iter().for_each(|(path, text)| _ = shell.write(path, text));
    let lines = case["script"].as_array().unwrap().iter().map(|line| format!("{line}\n"));
    shell.write("script.jsonl", lines.collect::<String>());
    shell
}

/// Its status, unless it had to be killed.
fn wait_at_most(seconds: u32, mut child: std::process::Child) -> Option<std::process::ExitStatus> {
    for _ in 0..seconds * 500 {
        if let Some(status) = child.try_wait().unwrap() {
            return Some(status);
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    None
}

struct Judge(Shell);

impl Judge {
    fn new() -> Self {
        let shell = Shell::new();
        copy_assets(&shell.path(""));
        Self(shell)
    }

    /// In a process of its own, so that an abort or a hang is a failure like any other.
    fn failure(&self, case: &Value) -> Option<String> {
        let report = std::fs::File::create(self.0.write("case.toml", scenario(case)).path("report")).unwrap();
        let mut command = self.0.command(&["test", "case.toml"]);
        command.env("RUST_BACKTRACE", "0").stdout(Stdio::from(report.try_clone().unwrap())).stderr(report);
        let Some(status) = wait_at_most(120, command.spawn().unwrap()) else { return Some("it hangs".to_owned()) };
        (!status.success()).then(|| format!("{status}: {}", String::from_utf8_lossy(&self.0.read("report")).trim()))
    }

    /// Writes the least case that fails in the same way to `folder`.
    fn shrink(&self, case: &Value, failure: &str, folder: &Path) -> PathBuf {
        let is_same = |case: &Value| self.failure(case).is_some_and(|other| gist(&other) == gist(failure));
        let path = folder.join(format!("{}.toml", case["name"].as_str().unwrap().replace(' ', "-")));
        copy_assets(folder);
        std::fs::write(&path, scenario(&shrink::shrink(case.clone(), is_same))).unwrap();
        path
    }
}

/// The first words of a failure, without the numbers and names that shrinking changes.
fn gist(failure: &str) -> String {
    let words =
        failure.split_whitespace().filter(|word| word.trim_end_matches([',', ':']).chars().all(char::is_alphabetic));
    words.take(14).collect::<Vec<_>>().join(" ")
}

/// `CUEWORK_SEEDS`, such as `0..100,4711`.
fn seeds() -> Vec<u64> {
    let range = |part: &str| match part.split_once("..") {
        Some((first, end)) => first.parse().unwrap()..end.parse().unwrap(),
        None => part.parse().map(|seed| seed..seed + 1).unwrap(),
    };
    std::env::var("CUEWORK_SEEDS").as_deref().unwrap_or(USUAL_SEEDS).split(',').flat_map(range).collect()
}

#[test]
fn every_path_agrees_and_every_tick_is_sound() {
    let (seeds, failures) = (seeds(), Mutex::new(Vec::new()));
    let left = Mutex::new(seeds.iter());
    let work = || {
        let (judge, next) = (Judge::new(), || left.lock().unwrap().next());
        while let Some(&seed) = next() {
            if let Some(failure) = judge.failure(&case(seed)) {
                eprintln!("seed {seed}: {failure:.900}");
                failures.lock().unwrap().push((seed, failure));
            }
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work))
    });
    let failures = failures.into_inner().unwrap();
    eprintln!("{} seeds, of which {} failed", seeds.len(), failures.len());
    if let Some((seed, failure)) = failures.first() {
        let path = Judge::new().shrink(&case(*seed), failure, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("seeds"));
        panic!("seed {seed} fails: {failure}\nsee for yourself: cuework test {}", path.display());
    }
}

/// A late replica can join at any tick, and a level that nobody commands goes other ways than its script takes it.
#[test]
fn a_level_left_alone_goes_on_alike_from_a_save_of_every_tick() {
    let judge = Judge::new();
    for seed in seeds().into_iter().filter(|seed| seed % 4 == 0) {
        let mut case = case(seed);
        (case["script"], case["ticks"], case["save_at"]) = (json!([]), json!(12), json!(0));
        case["twists"] = (0..12).map(|tick| json!({ "tick": tick, "do": "resume", "threads": 1 })).collect();
        assert_eq!(judge.failure(&case), None, "seed {seed}");
    }
}

#[test]
fn a_failure_shrinks_to_a_small_scenario_that_still_fails() {
    let judge = Judge::new();
    let spoil = |mut case: Value| {
        // It stands in for a fault that takes a spawn.
        case["expect"] = json!([{ "event": { "event": "spawned" }, "count": 0 }]);
        // After a reload, the least case could need that too, for its prefab.
        case["script"].as_array_mut().unwrap().retain(|line| line["cmd"] != "reload_scene" && line["cmd"] != "join");
        judge.failure(&case).map(|failure| (case, failure))
    };
    let (case, failure) = (0..20).map(case).find_map(spoil).unwrap();
    let path = judge.shrink(&case, &failure, &judge.0.path("shrunk"));
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(
        text.len() < 400 + game::ENGLISH.len() + game::GERMAN.len()
            && text.matches("cmd =").count() == 1
            && text.contains("\"spawn\""),
        "{text}"
    );
    assert!(judge.0.cuework(&["test", path.to_str().unwrap()]).expect(1, &[]).stdout.contains("spawned"));
}

/// So that a new command or event is given a part in it.
#[test]
fn the_seeds_reach_every_command_and_event() {
    let (mut commands, mut events) = (BTreeSet::new(), BTreeSet::new());
    for case in (0..120).map(case) {
        commands.extend(case["script"].as_array().unwrap().iter().map(|line| line["cmd"].to_string()));
        let arguments =
            ["run", "scene.toml", "--script", "script.jsonl", "--json", "--ticks", &case["ticks"].to_string()];
        let printed = unpack(&case).cuework(&arguments).expect(0, &[]).stdout;
        events.extend(printed.lines().map(|line| line.parse::<Value>().unwrap()["event"].to_string()));
        assert_eq!(unpack(&case).cuework(&["check", "edited.toml"]).status, 0, "{}", case["name"]);
    }
    let lacking = |all: &[&'static str], seen: &BTreeSet<String>| -> Vec<_> {
        all.iter().copied().filter(|name| !seen.contains(&format!("{name:?}"))).collect()
    };
    assert_eq!(lacking(&Vec::from_iter(cuework_systems::protocol::command_names()), &commands), [""; 0]);
    // One is only for subscribers, and the other comes of twists.
    assert_eq!(lacking(&event_names(), &events), ["action_tick", "retracted"]);
}

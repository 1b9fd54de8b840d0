//! The vault at ten times its size and at a hundred: copies side by side, each wired to itself and played by its own player.

use std::collections::BTreeMap;
use std::time::Instant;

use cuework::{Command, Scene, Simulation};
use serde_json::{Map, Value, json};

use crate::bench::{Bench, frame};

const SIZES: [usize; 3] = [1, 10, 100];
const TICKS: u64 = 1_200;
const ROUNDS: usize = 3;
/// Metres from one copy to the next.
const SPACING: f64 = 24.0;
/// The tables that each copy has its own entries in.
const COPIED: [&str; 3] = ["objects", "prefabs", "texts"];
const MEASURES: [&str; 6] = ["loading it", "its heap", "playing it", "saving", "the save's bytes", "loading the save"];

fn read(file: &str) -> std::io::Result<Vec<u8>> {
    std::fs::read(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/vault").join(file))
}

fn text(file: &str) -> String {
    String::from_utf8(read(file).unwrap()).unwrap()
}

/// Gives every object, prefab, text and object's tag that a value names a prefix. `=` tags get `tag_prefix`, unless they are a node's.
fn rename(value: &mut Value, key: &str, prefix: &str, tag_prefix: &str) {
    let tag_prefix = if key == "nodes" { "" } else { tag_prefix };
    match value {
        Value::Object(entries) => entries.iter_mut().for_each(|(key, value)| rename(value, key, prefix, tag_prefix)),
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, key, prefix, tag_prefix)),
        // Nodes begin with a capital.
        Value::String(name)
            if ["object", "parent", "prefab", "target", "script"].contains(&key)
                && name.starts_with(char::is_lowercase) =>
        {
            name.insert_str(0, prefix)
        }
        Value::String(tag) => {
            *tag = format!(" {tag}")
                .replace('%', &format!("%{prefix}"))
                .replace(" =", &format!(" ={tag_prefix}"))
                .split_off(1)
        }
        _ => {}
    }
}

fn vaults(count: usize) -> (Value, BTreeMap<u64, Vec<Command>>) {
    let mut one: Value = toml::from_str(&text("scene.toml")).unwrap();
    for file in one["include"].take().as_array().unwrap() {
        for (table, entries) in toml::from_str::<Map<_, _>>(&text(file.as_str().unwrap())).unwrap() {
            entries.as_object().unwrap().iter().for_each(|(name, entry)| one[&table][name] = entry.clone());
        }
    }
    one["include"] = json!([]);
    let (mut all, mut script) = (one.clone(), BTreeMap::<_, Vec<_>>::new());
    COPIED.into_iter().for_each(|table| all[table] = json!({}));
    all["explore"] = json!({});
    for copy in 0..count {
        let (prefix, mut own) = (format!("v{copy}_"), one.clone());
        let shift = |place: &mut Value| {
            let moved = |axis: usize, by: usize| place[axis].as_f64().unwrap_or(0.0) + by as f64 * SPACING;
            *place = json!([moved(0, copy % 10), moved(1, 0), moved(2, copy / 10)]);
        };
        own["objects"]["player"]["controller"]["player"] = copy.into();
        own["objects"]["guard"]["agent"]["patrol"].as_array_mut().unwrap().iter_mut().for_each(shift);
        let roots = own["objects"].as_object_mut().unwrap().values_mut().filter(|object| object["parent"].is_null());
        roots.for_each(|object| shift(&mut object["position"]));
        for table in COPIED {
            rename(&mut own[table], "", &prefix, &prefix);
            own[table]
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(name, entry)| all[table][format!("{prefix}{name}")] = entry.clone());
        }
        for mut line in text("script.jsonl").lines().map(|line| line.parse::<Map<_, _>>().unwrap()) {
            line.insert("player".into(), copy.into());
            let tick = line.remove("tick").unwrap().as_u64().unwrap();
            script.entry(tick).or_default().push(Value::from(line).to_string().parse().unwrap());
        }
    }
    (all, script)
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), began.elapsed().as_secs_f64())
}

fn measure(count: usize) -> [f64; MEASURES.len()] {
    let (scene, script) = vaults(count);
    let scene = scene.to_string();
    let files = move |path: &str| match path.strip_suffix("guard.lua") {
        Some(prefix) => Ok(text("guard.lua")
            .replace('%', &format!("%{prefix}"))
            .replace("\"guard", &format!("\"{prefix}guard"))
            .into()),
        None if path == "all.json" => Ok(scene.clone().into()),
        None => read(path),
    };
    let region = stats_alloc::Region::new(crate::ALLOCATOR);
    let (mut simulation, loading) =
        timed(|| Simulation::new(&Scene::read("all.json", files).unwrap_or_else(|error| panic!("{error}")), 1));
    let (events, playing) = timed(|| {
        let step = |tick| {
            script.get(&tick).into_iter().flatten().for_each(|command| simulation.submit(command.clone()));
            frame(&mut simulation).0
        };
        (0..TICKS).map(step).sum::<usize>()
    });
    assert!(events > 100 * count, "every copy is played");
    let heap = region.change();
    let (save, saving) = timed(|| simulation.save_bytes().unwrap());
    let ((), resuming) = timed(|| simulation.load_bytes(&save).unwrap());
    [loading, heap.bytes_allocated as f64 - heap.bytes_deallocated as f64, playing, saving, save.len() as f64, resuming]
}

pub fn run(bench: &mut Bench) {
    if !bench.is_chosen("scale/vault") {
        return;
    }
    let rounds = [(); ROUNDS].map(|()| SIZES.map(measure));
    for (index, what) in MEASURES.into_iter().enumerate() {
        let [one, ten, hundred] = [0, 1, 2].map(|size| {
            let mut values = rounds.map(|round| round[size][index]);
            values.sort_by(f64::total_cmp);
            values[ROUNDS / 2]
        });
        bench.note(
            &format!("{what}: 10 vaults / one, 100 / one"),
            format!("{:.1}, {:.1}  (one: {one:.5})", ten / one, hundred / one),
        );
    }
}

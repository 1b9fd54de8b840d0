//! Where two runs part.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuework_actors::protocol::as_printed;
use cuework_config::command::Query;
use cuework_config::{Name, Tick};
use cuework_systems::protocol::Command;
use cuework_systems::{Engine, Portable};
use serde::Serialize;
use serde_json::Value;

use super::ReplayCursor;

const MAX_CHANGES: usize = 20;
/// Fields that only follow from others, or that the hash leaves out.
const DERIVED: [&str; 6] = ["id", "points", "particles", "states", "extent", "glyphs"];

/// A field with two values. Null is also one that is missing.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// An object, a text or a system.
    pub actor: String,
    /// The field, as a path into the actor's query, or else into its part of a save.
    pub field: String,
    #[allow(missing_docs)]
    pub a: Value,
    #[allow(missing_docs)]
    pub b: Value,
}

/// How two runs differ. Each pair is of A and B.
#[derive(Debug, Default, Serialize)]
pub struct Difference {
    /// Whether the two runs are the same.
    pub equal: bool,
    /// The first step that differs, or that only one has.
    pub tick: Option<Tick>,
    /// Whether the commands of the differing step differ.
    pub commands_differ: bool,
    /// Each run's commands in the differing step that the other lacks, or all of them if only their order differs.
    pub commands: [Vec<Command>; 2],
    /// Whether the files of the two runs' scenes differ.
    pub scenes_differ: bool,
    /// The first and last tick of each.
    pub ticks: [[Tick; 2]; 2],
    /// The first part whose logged hashes do.
    pub part: Option<String>,
    /// The tick of the states that were compared.
    pub state_tick: Option<Tick>,
    /// Whether a step goes otherwise on this machine than each log says, so that the fault is not in the commands.
    pub diverges: [bool; 2],
    /// The first of `changes`.
    #[serde(flatten)]
    pub first: Option<Change>,
    /// Up to twenty.
    pub changes: Vec<Change>,
}

fn compare(actor: &str, path: &str, a: &Value, b: &Value, changes: &mut Vec<Change>) {
    let within = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match (a, b) {
        _ if a == b || changes.len() >= MAX_CHANGES => {}
        (Value::Object(ours), Value::Object(theirs)) => {
            let keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
            keys.for_each(|key| compare(actor, &within(key), &a[key], &b[key], changes));
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.iter().chain(theirs).any(Value::is_object) => {
            (0..ours.len().max(theirs.len()))
                .for_each(|index| compare(actor, &within(&index.to_string()), &a[index], &b[index], changes))
        }
        _ => changes.push(Change { actor: actor.to_owned(), field: path.to_owned(), a: a.clone(), b: b.clone() }),
    }
}

fn view(engine: &Engine, query: &Query) -> Value {
    let mut view = as_printed(&engine.read(&query.clone().into()).ok());
    let drop_derived = |view: &mut Value| {
        if let Some(all) = view.as_object_mut() {
            all.retain(|key, _| !DERIVED.contains(&key.as_str()));
        }
    };
    drop_derived(&mut view);
    view.get_mut("nodes")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|nodes| nodes.values_mut())
        .for_each(drop_derived);
    view
}

/// The fields that differ, beginning with those of `suspects`.
fn changes(engines: [&Engine; 2], suspects: impl Iterator<Item = Name>) -> Vec<Change> {
    let (mut changes, mut seen) = (Vec::new(), BTreeSet::new());
    let names = engines
        .iter()
        .map(|engine| engine.store().view_scene())
        .flat_map(|scene| scene.objects.into_iter().chain(scene.texts));
    let declared = |name: Name| {
        engines.iter().find_map(|engine| engine.store().named(&name)).map_or(name, |owner| owner.name().clone())
    };
    let objects = suspects.map(declared).chain(names).filter(|name| seen.insert(name.to_string()));
    let systems = ["input", "audio"].map(|name| (name.into(), Query::new().system(name)));
    for (name, query) in objects.map(|name| (name.clone(), Query::new().object(name))).chain(systems) {
        match engines.map(|engine| view(engine, &query)) {
            _ if changes.len() >= MAX_CHANGES => break,
            [a, b] if a.is_null() != b.is_null() => {
                compare(name.as_str(), "exists", &(!a.is_null()).into(), &(!b.is_null()).into(), &mut changes)
            }
            [a, b] => compare(name.as_str(), "", &a, &b, &mut changes),
        }
    }
    if changes.is_empty() {
        let [a, b] = engines.map(|engine| Portable::new(&engine.snapshot(), engine.scene()).to_json());
        for (half, part) in ["actors", "systems"]
            .into_iter()
            .flat_map(|half| a[half].as_object().into_iter().flatten().map(move |(part, _)| (half, part)))
        {
            match (&a[half][part], &b[half][part]) {
                (Value::Array(ours), Value::Array(theirs)) if ["objects", "texts"].contains(&part.as_str()) => ours
                    .iter()
                    .zip(theirs)
                    .for_each(|(a, b)| compare(a["name"].as_str().unwrap_or(part), "", a, b, &mut changes)),
                (a, b) if half == "actors" => compare("scheduler", part, a, b, &mut changes),
                (a, b) => compare(part, "", a, b, &mut changes),
            }
        }
    }
    changes
}

/// The first field in which two simulations of one scene differ, whether or not the hash has it.
pub fn first_change(engines: [&Engine; 2]) -> Option<Change> {
    let mut found = changes(engines, std::iter::empty());
    for owner in engines[0].store().objects() {
        let [a, b] =
            engines.map(|engine| as_printed(&engine.read(&Query::new().object(owner.name().clone()).into()).ok()));
        compare(owner.name().as_str(), "", &a, &b, &mut found);
    }
    found.into_iter().next()
}

/// Whether the worlds of two scenes differ in their state or in any pose.
fn stand_apart([a, b]: [&mut ReplayCursor; 2], tick: Tick) -> Result<bool, String> {
    let [a, b] = [a.seek(tick)?, b.seek(tick)?].map(|engine| {
        let digests: Vec<_> = engine.digests().0.into_iter().filter(|(part, _)| *part != "scheduler").collect();
        let poses = engine
            .store()
            .objects()
            .flat_map(|owner| owner.template.declared_nodes().map(move |node| owner.world(node)));
        (digests, poses.collect::<Vec<_>>())
    });
    Ok(a != b)
}

/// The commands of `own` that `other` lacks.
fn surplus(own: &[Command], other: &[Command]) -> Vec<Command> {
    let mut other = other.to_vec();
    own.iter()
        .filter(|command| other.iter().position(|same| same == *command).map(|at| other.remove(at)).is_none())
        .cloned()
        .collect()
}

/// Compares the ticks that two histories of logs both have.
pub fn diff([mut a, mut b]: [ReplayCursor; 2]) -> Result<Difference, String> {
    let histories = [a.history.clone(), b.history.clone()];
    let ticks = histories.each_ref().map(|history| history.span());
    let (first, last) = (ticks[0][0].max(ticks[1][0]), ticks[0][1].min(ticks[1][1]));
    if first > last {
        return Ok(Difference { ticks, tick: Some(last), ..Difference::default() });
    }
    let given = |tick| histories.each_ref().map(|history| history.commands(tick));
    let logged = |tick| histories.each_ref().map(|history| history.digests(tick));
    let shared = |steps: std::ops::Range<Tick>| {
        histories[0].chapters().into_iter().rev().flatten().filter(move |tick| steps.contains(tick))
    };
    let differ = |[ours, theirs]: [BTreeMap<Arc<str>, u64>; 2]| {
        ours.keys().chain(theirs.keys()).filter(|&part| ours.get(part) != theirs.get(part)).min().cloned()
    };
    let (parted, part) = shared(first..last).find_map(|tick| Some((tick, differ(logged(tick))?))).unzip();
    let told = shared(first..last).find(|&tick| matches!(given(tick), [ours, theirs] if ours != theirs));

    let begun = [a.seek(first)?, b.seek(first)?]
        .map(|engine| (engine.scene().fingerprint, engine.scene().semantic_hash, engine.digests()));
    let mut found = Difference { ticks, scenes_differ: begun[0].0 != begun[1].0, ..Difference::default() };
    if begun[0].1 != begun[1].1 {
        // Every hash holds its scene, so the worlds themselves must be compared.
        let steps = shared(first..last).map(|tick| tick + 1);
        let apart = [first]
            .into_iter()
            .chain(steps)
            .find_map(|tick| stand_apart([&mut a, &mut b], tick).map(|is| is.then_some(tick)).transpose());
        found.state_tick = apart.transpose()?;
        let step = found.state_tick.map(|tick| tick.saturating_sub(1).max(first));
        found.tick = told.into_iter().chain(step).min().or(Some(first));
    } else {
        found.state_tick = if begun[0].2 != begun[1].2 { Some(first) } else { parted.map(|tick| tick + 1) };
        let end = (ticks[0][1] != ticks[1][1]).then_some(last);
        found.tick = [told, parted, found.state_tick, end].into_iter().flatten().min();
        found.part = part.map(|part| part.to_string());
    }
    let mut compared = found.state_tick;
    if let Some([ours, theirs]) =
        told.filter(|_| told == found.tick).map(|tick| given(tick).map(Option::unwrap_or_default))
    {
        let only = [surplus(&ours, &theirs), surplus(&theirs, &ours)];
        found.commands = if only.iter().all(Vec::is_empty) { [ours.to_vec(), theirs.to_vec()] } else { only };
        found.commands_differ = true;
    }
    if let Some(tick) = parted.filter(|&tick| found.part.is_some() && compared == Some(tick + 1)) {
        for ((cursor, logged), diverges) in [&mut a, &mut b].into_iter().zip(logged(tick)).zip(&mut found.diverges) {
            let digests = cursor.seek(tick + 1)?.digests().0.into_iter().filter(|&(_, hash)| hash != 0);
            *diverges = logged != digests.map(|(part, hash)| (part.into(), hash)).collect();
        }
        // Only a checkpoint has the state of the machine that went astray.
        if a.seek(tick + 1)?.digests() == b.seek(tick + 1)?.digests() {
            compared = histories[0]
                .chapters()
                .iter()
                .rev()
                .map(|steps| steps.start)
                .find(|&start| start > tick && start <= last);
        }
    }
    if let Some(tick) = compared {
        let suspects = found.commands.iter().flatten().filter_map(|command| command.object().cloned());
        found.changes = changes([a.seek(tick)?, b.seek(tick)?], suspects);
    }
    Ok(Difference { equal: found.tick.is_none(), state_tick: compared, first: found.changes.first().cloned(), ..found })
}

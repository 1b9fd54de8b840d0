//! A group is really run, among all that it could address. Its gates are not asked, and no rule answers it.

use std::collections::BTreeSet;

use cuework_actors::protocol::{NodeRef, as_printed};
use cuework_actors::scheduler::ForcedRun;
use cuework_actors::workers::Tuning;
use cuework_config::command::Query;
use cuework_config::{GroupDef, Name, Rate, Timing};
use cuework_systems::Engine;
use serde_json::{Value, json};

use super::take::{Take, step};
use super::trails::Trails;
use super::{MAX_SECONDS, Moment, Outcome, steps};

/// The other runs that are tried, for one to set out from.
const MAX_PRELUDES: usize = 8;
/// Seconds that are past the end of any timeline.
const THE_END: f64 = 1e9;

fn timeline(def: &GroupDef, timing: &Timing, rate: Rate) -> Value {
    let tracks = def.actions.iter().zip(&timing.times).map(|(action, times)| {
        let keys =
            action.keys.iter().zip(times).map(|(key, &time)| json!({ "time": rate.seconds(time), "state": key.label }));
        json!({
            "name": action.name, "target": action.target.as_ref().map(ToString::to_string),
            "keys": keys.collect::<Vec<_>>(),
        })
    });
    let lap = timing.lap.map(|lap| [lap.start, lap.end].map(|time| rate.seconds(time)));
    json!({ "length": rate.seconds(timing.end()), "loop": lap, "tracks": tracks.collect::<Vec<_>>() })
}

/// The poses and looks of some nodes, to tell whether any has changed.
fn appearance(engine: &Engine, nodes: &[NodeRef]) -> impl PartialEq + use<> {
    let own = |node: &NodeRef| {
        let owner = engine.store().get(node.object)?;
        Some((owner.local(node.node), owner.look(node.node).clone()))
    };
    Vec::from_iter(nodes.iter().map(own))
}

fn copy_after(world: &Engine, runs: Vec<ForcedRun>) -> Outcome<Engine> {
    let mut copy = Engine::new(world.scene().clone(), world.snapshot(), Tuning::new(1));
    step(&mut copy, &[], runs).map(|()| copy)
}

/// A run that would change nothing from here, such as that of a shut door's `Close`, sets out from where another ends.
pub(super) fn begin(world: &Engine, object: &Name, key: &Name) -> Outcome<Take> {
    let (owner, rate) = (world.store().require(object)?, world.scene().rate);
    let keys = world.store().keys(owner);
    let (group, nodes) = keys.get(key).ok_or_else(|| format!("`{object}` has no run `{key}` here now"))?;
    let (def, run) =
        (owner.template.group(*group), |key: &Name, seek| ForcedRun { object: owner.id, key: key.clone(), seek });
    let is_playing = |engine: &Engine| {
        let runs = engine.store().get(owner.id).map(|owner| engine.store().view_groups(owner));
        runs.and_then(|runs| runs.get(key).filter(|run| run.playing).map(|run| run.time))
    };
    let others = keys.iter().filter(|(other, (_, own))| *other != key && own.iter().any(|node| nodes.contains(node)));
    let others = others.take(MAX_PRELUDES).map(|(other, _)| Some(run(other, Some(THE_END))));
    let here = is_playing(world).is_none().then_some(None);
    let mut first = None;
    for prelude in here.into_iter().chain([Some(run(key, Some(0.0)))]).chain(others) {
        let before = match &prelude {
            Some(prelude) => appearance(&copy_after(world, vec![prelude.clone()])?, nodes),
            None => appearance(world, nodes),
        };
        let copy = copy_after(world, prelude.iter().cloned().chain([run(key, None)]).collect())?;
        let timing = copy.store().get(owner.id).and_then(|owner| copy.store().timing_of(owner, key));
        let timeline = timeline(def, timing.unwrap_or(&def.timing), rate);
        let times = timing.unwrap_or(&def.timing).times.iter().flatten().map(|&time| rate.seconds(time));
        let mut trails = Trails::new(times);
        // A loop is played until it has come round once.
        let (mut changes, mut time) = (false, f64::MIN);
        let mut take = Take::measure(copy, steps(world, MAX_SECONDS), |copy| {
            changes |= appearance(copy, nodes) != before;
            trails.follow(copy.store(), nodes, is_playing(copy));
            is_playing(copy).is_some_and(|now| std::mem::replace(&mut time, now) <= now)
        })?;
        let after = prelude.filter(|prelude| prelude.key != *key).map(|prelude| prelude.key);
        take.trails = trails;
        take.notes = json!({ "timeline": timeline, "after": after });
        if changes || nodes.is_empty() {
            return Ok(take);
        }
        first.get_or_insert(take);
    }
    first.ok_or_else(|| format!("`{key}` cannot be played here"))
}

/// Only its object, and what its groups move, is drawn.
pub(super) fn moment(take: &mut Take, object: &Name, key: &Name, phase: f64, has_trails: bool) -> Outcome<Moment> {
    let (length, mut notes) = (take.length(), take.notes.clone());
    let trails = if has_trails { take.trails.lines.clone() } else { Vec::new() };
    let copy = take.wind(phase)?;
    let (store, mut moment) = (copy.store(), Moment::of(copy, Query::new().object(object.clone()), &[], length)?);
    let owner = store.require(object)?;
    let tops = store.keys(owner).into_values().flat_map(|(_, nodes)| nodes).chain([owner.id.root()]);
    let shown: BTreeSet<_> = tops.flat_map(|top| store.subtree(top)).map(|(at, node)| at.id.node(node).id()).collect();
    moment.frame.draws.retain(|draw| shown.contains(&draw.id));
    moment.frame.emitters.clear();
    moment.frame.lines.extend(trails);
    notes["time"] = as_printed(&store.view_groups(owner).get(key).map_or(0.0, |run| run.time));
    Ok(Moment { notes, ..moment })
}

//! Sight: who each watcher sees. It uses nothing that a host's system cannot.

pub(crate) mod protocol;
#[cfg(test)]
mod tests;
mod view;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use cuework_actors::protocol::ObjectId;
use cuework_config::Name;

use crate::protocol::{EventKind, ObjectView};
use crate::system::{Detect, KeyCheck, Names, Notice, Object, Phase, Step, System, SystemContext, World};
use view::{SightKeys, Targets};

/// How often each watcher looks, in a second.
const LOOKS: u32 = 10;

/// For each watcher that sees any: those, oldest first, with their names, since one may be despawned before it is missed.
type Sightings = BTreeMap<ObjectId, Vec<(ObjectId, Name)>>;

#[derive(Default)]
pub(crate) struct Sight {
    sightings: Sightings,
    watchers: BTreeSet<ObjectId>,
    /// Each `detect` of the scene, once.
    kinds: Vec<Detect>,
    /// The objects that are of any of those.
    targets: BTreeSet<ObjectId>,
}

/// The events that begin and end a sighting.
fn events(watcher: &Name, other: &Name) -> [EventKind; 2] {
    let (object, other) = (watcher.clone(), other.clone());
    [EventKind::Seen { object: object.clone(), other: other.clone() }, EventKind::LostSight { object, other }]
}

impl Sight {
    /// Whether a watcher does anything about what it sees.
    pub(crate) fn runs_tags(keys: &SightKeys) -> bool {
        !keys.enter.is_empty() || !keys.leave.is_empty()
    }

    fn add(&mut self, object: Object<'_>, world: World<'_>) {
        self.watchers.extend(object.keys::<Self>().map(|_| object.id()));
        self.targets.extend(self.kinds.iter().any(|kind| world.detects(kind, object)).then(|| object.id()));
    }

    pub(crate) fn seen(&self, watcher: ObjectId) -> &[(ObjectId, Name)] {
        self.sightings.get(&watcher).map_or(&[], Vec::as_slice)
    }

    /// Those of `watchers` that now see others than they did, each with whom it sees.
    fn changes<'a>(&self, watchers: &[ObjectId], world: World<'a>) -> Vec<(Object<'a>, Vec<Object<'a>>)> {
        let targets = Targets::new(self.targets.iter().filter_map(|&id| world.get(id)));
        let looks =
            watchers.iter().filter_map(|&id| world.get(id)).map(|watcher| (watcher, targets.seen_by(watcher, world)));
        looks
            .filter(|(watcher, now)| {
                !now.iter().map(|other| other.id()).eq(self.seen(watcher.id()).iter().map(|other| other.0))
            })
            .collect()
    }

    fn report(&mut self, watcher: Object<'_>, now: &[Object<'_>], context: &mut SystemContext<'_>) {
        let (Some(keys), before) = (watcher.keys::<Self>(), self.sightings.remove(&watcher.id()).unwrap_or_default())
        else {
            return;
        };
        let now: Vec<_> = now.iter().map(|other| (other.id(), other.name().clone())).collect();
        let names: Vec<&str> = now.iter().map(|(_, name)| name.as_str()).collect();
        context.sense(watcher, || {
            format!("sees {}", if names.is_empty() { "no one".to_owned() } else { names.join(", ") })
        });
        context.trace_change(watcher, &names);
        for (kind, from, to) in [(1, &before, &now), (0, &now, &before)] {
            for (_, name) in from.iter().filter(|one| to.binary_search_by_key(&one.0, |other| other.0).is_err()) {
                context.emit(events(watcher.name(), name)[kind].clone());
            }
        }
        match (before.first(), now.first()) {
            (None, Some(&(came, _))) => context.run_tags(watcher, &keys.enter, Some(came)),
            (Some(&(went, _)), None) => context.run_tags(watcher, &keys.leave, Some(went)),
            _ => {}
        }
        self.sightings.extend((!now.is_empty()).then_some((watcher.id(), now)));
    }
}

impl System for Sight {
    const NAME: &'static str = "sight";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = SightKeys;
    type Command = Infallible;
    type Mail = ();
    type Event = EventKind;
    type State = Sightings;
    type Saved = BTreeMap<String, Vec<String>>;

    fn check_keys(keys: &mut SightKeys, check: &mut KeyCheck<'_>) {
        check.require(keys.range > 0.0, "range", "metres above 0");
        check.require(keys.angle > 0.0 && keys.angle <= 360.0, "angle", "degrees above 0, and up to 360");
        check.detect("detect", &mut keys.detect);
        check.tags("enter", &mut keys.enter);
        check.tags("leave", &mut keys.leave);
    }

    /// A sighting that has no place is no loss, since the next look finds what there is.
    fn open(saved: Self::Saved, world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        let (find, mut sightings) = (|name: &String| world.named(&Name::new(name)).ok(), Sightings::new());
        for (watcher, others) in &saved {
            let mut others: Vec<_> =
                others.iter().filter_map(find).map(|other| (other.id(), other.name().clone())).collect();
            others.sort_unstable_by_key(|other| other.0);
            let watcher = find(watcher).filter(|watcher| watcher.keys::<Self>().is_some() && !others.is_empty());
            sightings.extend(watcher.map(|watcher| (watcher.id(), others)));
        }
        Self::restore(sightings, world)
    }

    fn save(state: &Sightings, names: Names<'_>) -> Self::Saved {
        let named = |others: &Vec<(ObjectId, Name)>| others.iter().map(|other| other.1.to_string()).collect();
        state.iter().filter_map(|(&watcher, others)| Some((names.object(watcher)?, named(others)))).collect()
    }

    fn state(&self) -> Cow<'_, Sightings> {
        Cow::Borrowed(&self.sightings)
    }

    fn restore(sightings: Sightings, world: World<'_>) -> Self {
        let mut sight = Self { sightings, ..Self::default() };
        for keys in world.scene().all_keys::<Self>() {
            sight.kinds.extend((!sight.kinds.contains(&keys.detect)).then(|| keys.detect.clone()));
        }
        world.objects().for_each(|object| sight.add(object, world));
        sight
    }

    fn command(&mut self, command: Infallible, _: &mut SystemContext<'_>) -> Result<(), String> {
        match command {}
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(object) => self.add(object, context.world()),
            Notice::Despawned(gone) => {
                self.watchers.remove(&gone.id);
                self.targets.remove(&gone.id);
                for (_, other) in self.sightings.remove(&gone.id).unwrap_or_default() {
                    let [_, lost] = events(&gone.name, &other);
                    context.emit(lost);
                }
            }
            _ => {}
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Report && !self.watchers.is_empty()
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        step.run(|context| {
            // Watchers look in different steps, so that no step pays for them all.
            let period = u64::from(context.world().scene().tick_rate() / LOOKS).max(1);
            let is_due = |id: &ObjectId| (context.level_tick() + u64::from(id.to_bits())).is_multiple_of(period);
            let due: Vec<_> = self.watchers.iter().copied().filter(is_due).collect();
            if !due.is_empty() {
                for (watcher, now) in self.changes(&due, context.world()) {
                    self.report(watcher, &now, context);
                }
            }
        });
    }

    fn describe(&self, object: Object<'_>, view: &mut ObjectView, _: World<'_>) {
        if object.keys::<Self>().is_some() {
            view.systems
                .insert(Self::NAME.into(), self.seen(object.id()).iter().map(|other| other.1.as_str()).collect());
        }
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "watchers": self.watchers.len(), "seeing": self.sightings.len() })
    }

    /// It is not while a look that is still to come would find something new.
    fn is_settled(&self, world: World<'_>) -> bool {
        self.changes(&Vec::from_iter(self.watchers.iter().copied()), world).is_empty()
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        !self.sightings.is_empty()
    }

    fn ongoing(&self, world: World<'_>) -> Vec<[EventKind; 2]> {
        let watchers = self.sightings.iter().filter_map(|(&id, others)| Some((world.get(id)?.name(), others)));
        watchers.flat_map(|(watcher, others)| others.iter().map(move |other| events(watcher, &other.1))).collect()
    }
}

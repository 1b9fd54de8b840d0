//! Leaving a level with the objects that persist, and arriving in a level or at a checkpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_actors::protocol::{Cause, ObjectId, TraceLine, is_tracing, json};
use cuework_actors::scheduler::Travellers;
use cuework_actors::store::ActorStore;
use cuework_config::{Name, NodeIndex};
use rustc_hash::FxHashSet;

use super::Jump;
use crate::input::Roster;
use crate::protocol::EventKind;
use crate::system::{AnySaved, Names, Step};

/// All that goes from one level to the next.
pub(crate) struct Party {
    travellers: Travellers,
    /// What each system keeps for them.
    luggage: Vec<Arc<dyn AnySaved>>,
    /// The objects in the next level whose places they take, sorted.
    replaced: Vec<ObjectId>,
    /// The name that each traveller takes, and the one that it had.
    former_names: Vec<(Name, Name)>,
}

/// Why a step is being taken a second time, in another state.
pub(crate) enum Reason {
    Level { party: Party, entry: Option<Name> },
    Checkpoint { name: Name, roster: Roster },
}

/// The beginning of such a step.
pub(crate) struct Arrival {
    pub reason: Reason,
    /// The level that the step began in.
    pub from: Name,
    /// The events that tell hosts what is going on here. Nothing has happened, so rules and scripts do not hear them.
    pub ongoing: Vec<EventKind>,
    /// The last id that the step has given out, and that of the command which made the jump.
    pub causes: [Cause; 2],
}

/// The objects of `next` that travellers take the places of, and the name that each traveller has there.
fn make_room(store: &ActorStore, party: &[ObjectId], next: &ActorStore) -> (Vec<ObjectId>, BTreeMap<ObjectId, Name>) {
    let members = || party.iter().filter_map(|&id| store.get(id));
    let namesakes = members().filter(|member| member.template.persists).filter_map(|member| next.named(member.name()));
    let mut replaced: Vec<_> = namesakes.map(|namesake| namesake.id).collect();
    let below: FxHashSet<_> = replaced.iter().flat_map(|&top| next.family(top).into_iter().skip(1)).collect();
    replaced.retain(|id| !below.contains(id));
    replaced.sort_unstable();
    let is_taken = |name: &Name| {
        let stays = |id| !below.contains(&id) && replaced.binary_search(&id).is_err();
        next.named(name).is_some_and(|resident| stays(resident.id)) || next.scene().texts.defs.contains_key(name)
    };
    let unchanged = members().filter(|&member| store.plain_name(member) == *member.name());
    let (mut used, mut names): (FxHashSet<_>, _) =
        (unchanged.map(|member| member.name().clone()).collect(), BTreeMap::new());
    for member in members() {
        let mut name = store.plain_name(member);
        if is_taken(&name) || name != *member.name() {
            let home = store.home_level(member).map_or("", Name::as_str);
            while is_taken(&name) || !used.insert(name.clone()) {
                name = format!("{home}/{name}").into();
            }
        }
        names.insert(member.id, name);
    }
    (replaced, names)
}

/// Takes objects out of the level. Hosts are told that their runs have ended here, which no rule or script hears.
fn take_out(step: &mut Step<'_>, tops: &[ObjectId], names: &BTreeMap<ObjectId, Name>) -> Travellers {
    let travellers = step.scheduler.take_out(tops, names);
    for (object, group) in travellers.runs.iter().cloned() {
        step.context().emit_about(None, EventKind::ActionStopped { object, group });
    }
    step.deliver_system_mail();
    travellers
}

/// Takes the objects that persist out of the level, if the step has asked for another.
pub(crate) fn depart(step: &mut Step<'_>) {
    let Some((Jump::Level { index, .. }, cause)) = step.systems.flow.jump else { return };
    step.scheduler.lend().2.cause = cause;
    let (store, tuning) = (step.scheduler.store(), step.scheduler.tuning());
    let tops = store.persisting();
    let party: Vec<_> = tops.iter().flat_map(|&top| store.family(top)).collect();
    let (replaced, names) =
        make_room(store, &party, step.systems.flow.prepare(index, &step.systems.level, tuning).scheduler.store());
    let luggage = step.systems.iter().filter_map(|(_, system)| system.luggage(Names::only(store, &names))).collect();
    let former = |(&id, name): (&ObjectId, &Name)| Some((name.clone(), store.get(id)?.name().clone()));
    let former_names = names.iter().filter_map(former).collect();
    let travellers = take_out(step, &tops, &names);
    step.systems.flow.party = Some(Party { travellers, luggage, replaced, former_names });
}

impl Party {
    fn arrive(self, entry: Option<&Name>, cause: Cause, step: &mut Step<'_>) {
        let store = step.scheduler.store();
        let place = entry.and_then(|entry| store.named(entry)).map(|entry| entry.world(NodeIndex::ROOT));
        let lost = self.replaced.iter().filter_map(|&id| store.get(id)).filter(|owner| !owner.template.persists);
        let lost: Vec<_> = lost.map(|owner| owner.name().clone()).collect();
        take_out(step, &self.replaced, &BTreeMap::new());
        for object in lost {
            step.publish(EventKind::StateDropped { object, what: "object".to_owned() });
        }
        let arrivals = step.scheduler.take_in(self.travellers, place);
        for (name, former) in self.former_names.iter().filter(|_| is_tracing()) {
            let (object, data) = (name.as_str(), json(former));
            let text = if former.as_str() == object { String::new() } else { format!("was `{former}`") };
            TraceLine { kind: "mail", name: "Arrive", object, node: "Root", text, data, ..TraceLine::default() }
                .emit(cause, cause);
        }
        for (object, group) in step.scheduler.store().runs_of(&Vec::from_iter(arrivals.keys().copied())) {
            step.context().emit_about(None, EventKind::ActionStarted { object, group });
        }
        step.deliver_system_mail();
        for luggage in &self.luggage {
            step.admit(&**luggage, &arrivals);
        }
        for &id in arrivals.keys() {
            step.announce_jump(id);
        }
    }
}

impl Arrival {
    /// Tells of the jump, and brings in what has come along.
    pub fn begin(self, step: &mut Step<'_>) {
        let (Self { reason, from, ongoing, causes: [last, cause] }, level) =
            (self, Name::new(&step.systems.level.name));
        step.scheduler.continue_step(last, cause);
        if let Reason::Checkpoint { name, .. } = &reason {
            step.publish(EventKind::CheckpointRestored { name: name.clone() });
        }
        if level != from {
            let entry = if let Reason::Level { entry, .. } = &reason { entry.clone() } else { None };
            step.publish(EventKind::LevelChanged { level, from, entry });
        }
        for event in ongoing {
            step.context().emit_about(None, event);
        }
        match reason {
            Reason::Level { party, entry } => party.arrive(entry.as_ref(), cause, step),
            Reason::Checkpoint { roster, .. } => roster.resume(step),
        }
        step.deliver_system_mail();
    }
}

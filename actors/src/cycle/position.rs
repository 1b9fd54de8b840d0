//! Reading cycles: where one stands, which step it would run, and where its nodes say that it should stand.

use std::sync::Arc;

use cuework_config::model::OffsetMode;
use cuework_config::tag::Address;
use cuework_config::{CycleIndex, NodeIndex, Stance, Transform};

use crate::protocol::{Caller, Claim, CycleKey, CycleMessage, GroupKey, Mail, Outbox, Plan, Target};
use crate::store::{ActorStore, ObjectRef};

/// Which poses and states detection looks at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum When {
    Declared,
    Now,
}

fn caller_of(key: &CycleKey) -> Caller {
    Caller { anchor: key.target.as_ref().map(|target| target.anchor).unwrap_or_default(), ..Caller::default() }
}

/// The index of a cycle that has an actor.
fn index(owner: ObjectRef<'_>, key: &CycleKey) -> Option<u32> {
    owner.actors.find_cycle(key).map(|position| owner.actors.cycles[position].index)
}

pub(crate) fn first_index(store: &ActorStore, owner: ObjectRef<'_>, key: &CycleKey) -> u32 {
    let detected = owner.template.auto_detect_cycles.then(|| detect(store, owner, key, When::Declared));
    detected.flatten().unwrap_or(owner.template.cycle(key.cycle).start)
}

/// The index of any cycle.
pub(crate) fn position(store: &ActorStore, owner: ObjectRef<'_>, key: &CycleKey) -> u32 {
    index(owner, key).unwrap_or_else(|| first_index(store, owner, key))
}

/// The step that a cycle would run: the first from its index that is not done, so that it cannot jam.
///
/// If that is a group with something left to do, its plan comes with it.
pub(crate) fn next_step(
    store: &ActorStore,
    owner: ObjectRef<'_>,
    key: &CycleKey,
    caller: Caller,
) -> (u32, Option<Plan>) {
    let steps = &owner.template.cycle(key.cycle).steps;
    let index = position(store, owner, key);
    for step in steps_from(index, steps.len() as u32) {
        let Some(group) = steps[step as usize].group() else { return (step, None) };
        let plan = Plan::new(store, owner, owner.template.group(group), key.target.as_deref(), caller);
        if !plan.is_done(store, owner, &GroupKey { group, target: key.target.clone() }) {
            return (step, Some(plan));
        }
    }
    (index, None)
}

/// The index after the first step whose nodes all stand in its named end state.
pub(crate) fn detect(store: &ActorStore, owner: ObjectRef<'_>, key: &CycleKey, when: When) -> Option<u32> {
    let (template, steps) = (owner.template, &owner.template.cycle(key.cycle).steps);
    let stands_at_end = |(group, own): (_, Option<&Arc<Address>>)| {
        let own = own.map(|address| Target::new(address.clone(), NodeIndex::ROOT, template, &store.scene));
        let def = template.group(group);
        let stands = |(claim, at): (Claim, ObjectRef<'_>)| {
            let Some(Stance::State(end)) = def.actions[claim.action as usize].end else { return false };
            let (end, node) = (&template.states[end.get()], claim.node.node);
            let (state, pose) = match when {
                When::Declared => (at.template.node(node).initial_state, at.object.zero(node, at.template).transform),
                When::Now => (
                    at.object.nodes[node.get()].state.filter(|state| !state.is_moving).map(|state| state.state),
                    at.local(node),
                ),
            };
            state.is_some_and(|state| store.scene.state(state) == store.scene.state(end.id))
                || (def.offset_mode == OffsetMode::Parent && is_near(&pose, &end.offset.transform))
        };
        let plan = Plan::new(store, owner, def, own.as_ref().or(key.target.as_ref()).map(Arc::as_ref), caller_of(key));
        plan.driven(store).next().is_some() && plan.driven(store).all(stands)
    };
    steps
        .iter()
        .position(|step| step.lead(template).is_some_and(stands_at_end))
        .map(|step| ((step + 1) % steps.len()) as u32)
}

/// The cycle that a start of `run` moves, if it has that as a step, and the first such step from its index.
pub(crate) fn notice(
    store: &ActorStore,
    owner: ObjectRef<'_>,
    cycle: CycleIndex,
    run: &GroupKey,
) -> Option<(CycleKey, u32)> {
    let (template, steps) = (owner.template, &owner.template.cycle(cycle).steps);
    // A step that names its own target belongs to the cycle that has none.
    let key_of = |step: u32| match steps[step as usize].lead(template).filter(|&(group, _)| group == run.group)? {
        (_, None) => Some(CycleKey { cycle, target: run.target.clone() }),
        (_, Some(own)) => (Some(Target::new(own.clone(), NodeIndex::ROOT, template, &store.scene)) == run.target)
            .then_some(CycleKey { cycle, target: None }),
    };
    let key = (0..steps.len() as u32).find_map(key_of)?;
    let step =
        steps_from(position(store, owner, &key), steps.len() as u32).find(|&step| key_of(step).as_ref() == Some(&key));
    Some((key, step?))
}

/// Within a millimetre and about a fifth of a degree.
fn is_near(a: &Transform, b: &Transform) -> bool {
    a.position.abs_diff_eq(b.position, 1e-3)
        && a.scale.abs_diff_eq(b.scale, 1e-3)
        && a.rotation.dot(b.rotation).abs() > 0.999_998
}

/// Gives an object an actor for each declared cycle that has none.
pub(crate) fn open_all(store: &ActorStore, owner: ObjectRef<'_>, out: &mut Outbox) {
    for cycle in (0..owner.template.cycles.len()).map(CycleIndex::at) {
        open(store, owner, &CycleKey { cycle, target: None }, out);
    }
}

/// Gives an object an actor for the cycle `key`, unless it has one.
pub(crate) fn open(store: &ActorStore, owner: ObjectRef<'_>, key: &CycleKey, out: &mut Outbox) {
    if index(owner, key).is_none() {
        out.send(owner.id, Mail::Cycle(key.clone(), CycleMessage::Set(first_index(store, owner, key))));
    }
}

/// Each of `count` steps once, beginning at `index` and wrapping.
fn steps_from(index: u32, count: u32) -> impl Iterator<Item = u32> {
    (index..count).chain(0..index)
}

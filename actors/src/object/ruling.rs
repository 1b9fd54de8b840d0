//! The one test of whether a verb can start.

use std::sync::Arc;

use cuework_config::tag::Tag;
use cuework_config::{CycleIndex, GroupIndex, Name, NodeIndex, StepWork, Template, Verb, suggest};
use rustc_hash::FxHashMap;

use super::outlook;
use super::phrase::Phrase;
use crate::cycle;
use crate::group::slot_of;
use crate::protocol::{Call, Caller, CycleKey, GroupKey, ObjectId, Plan, Reason, Target};
use crate::store::{ActorStore, Judgement, ObjectRef, holds, objects};

const VETOED: &str = "not allowed now";

#[derive(Clone, Debug)]
pub(super) struct Rejection {
    pub reason: Reason,
    pub message: Arc<str>,
    /// What a player is told, if a gate has refused a group that says.
    pub hint: Option<Phrase>,
}

impl Rejection {
    pub fn new(reason: Reason, message: impl Into<Arc<str>>) -> Self {
        Self { reason, message: message.into(), hint: None }
    }
}

/// What scripts have said of groups, for one instigator while nothing changes. Looping wiring would ask thousands of times.
pub(super) type Vetoes = FxHashMap<(ObjectId, GroupIndex), Judgement>;

/// What a verb comes down to.
pub(super) enum Work<'a> {
    Unknown(Name),
    Group(GroupIndex),
    /// A cycle's step.
    Tag(&'a Arc<Tag>),
}

/// What a call would run, and whether it may.
pub(super) struct Ruling<'a> {
    pub target: Option<Arc<Target>>,
    /// The cycle and step that it goes through.
    pub via: Option<(CycleIndex, u32)>,
    pub work: Work<'a>,
    pub outcome: Result<Plan, Rejection>,
    /// Why the object's script could not be asked. The call is then vetoed.
    pub failure: Option<String>,
}

/// If the call's target has a `^`: the calls that it becomes.
pub(super) fn delegate(
    store: &ActorStore,
    owner: ObjectRef<'_>,
    call: &Call,
) -> Option<Result<Vec<(ObjectId, Call)>, Rejection>> {
    let (address, rest) = call.target.as_ref()?.split_delegation()?;
    let delegates = objects(store, owner.id, &address, call.caller);
    let (origin, reach) = (owner.world(NodeIndex::ROOT).position, owner.template.remote_max_distance);
    let (target, caller) = (rest.map(Arc::new), call.caller);
    let hand_on = |to: ObjectId| {
        let is_far =
            reach > 0.0 && store.get(to).is_some_and(|to| to.world(NodeIndex::ROOT).position.distance(origin) > reach);
        let caller = Caller { anchor: NodeIndex::ROOT, is_far, ..caller };
        (to, Call { verb: call.verb.clone(), target: target.clone(), caller, barred: None })
    };
    Some(obstacle(call, None).and_then(|()| match delegates.is_empty() {
        true => Err(Rejection::new(Reason::NoTarget, format!("nothing matches {address}"))),
        false => Ok(delegates.into_iter().map(hand_on).collect()),
    }))
}

/// The tests that come before a group's own.
fn obstacle(call: &Call, veto: Option<Arc<str>>) -> Result<(), Rejection> {
    match (veto, &call.barred) {
        _ if call.caller.is_far => Err(Rejection::new(Reason::OutOfRange, "too far away")),
        (Some(words), _) => Err(Rejection::new(Reason::Vetoed, words)),
        (None, Some(needs)) => Err(Rejection::new(Reason::Gate, needs.clone())),
        (None, None) => Ok(()),
    }
}

/// Refuses if a group that cannot be interrupted drives one of the plan's nodes.
pub(super) fn check_drivers(store: &ActorStore, plan: &Plan) -> Result<(), Rejection> {
    let mut drivers = plan.drivers(store).filter_map(|run| store.group(run));
    match drivers.find(|(at, run)| !at.template.group(run.index).can_be_interrupted) {
        Some((at, run)) => {
            Err(Rejection::new(Reason::Busy, format!("busy with {}", at.template.verb_name(Verb::Group(run.index)))))
        }
        None => Ok(()),
    }
}

impl<'a> Ruling<'a> {
    /// The ruling on a call that does not delegate.
    pub fn on(store: &ActorStore, owner: ObjectRef<'a>, call: &Call, said: &mut Vetoes) -> Self {
        let template = owner.template;
        let target =
            call.target.clone().map(|address| Target::new(address, call.caller.anchor, template, &store.scene));
        let can_start = |&verb: &Verb| {
            outlook::of_call(store, owner, &Call { verb: Some(template.verb_name(verb).clone()), ..call.clone() })
                .refusal
                .is_none()
        };
        let verb = match &call.verb {
            Some(name) => template.verb_named(name),
            None => template.verbs().find(can_start).or(template.verbs().next()),
        };
        let target = target.or_else(|| Target::implied(verb?, call.caller.anchor, template, &store.scene));
        let mut undone = None;
        let (work, via) = match verb {
            None => (Work::Unknown(call.verb.clone().unwrap_or_default()), None),
            Some(Verb::Group(group)) => (Work::Group(group), None),
            Some(Verb::Cycle(cycle)) => {
                let step;
                (step, undone) =
                    cycle::next_step(store, owner, &CycleKey { cycle, target: target.clone() }, call.caller);
                match &template.cycle(cycle).steps[step as usize].work {
                    StepWork::Group(group) => (Work::Group(*group), Some((cycle, step))),
                    StepWork::Tag(tag) => (Work::Tag(tag), Some((cycle, step))),
                }
            }
        };
        let mut ruling = Self { target, via, work, outcome: Ok(Plan::default()), failure: None };
        ruling.outcome = ruling.test(store, owner, call, undone, said);
        if let (&Work::Group(group), Err(Rejection { reason: Reason::Gate, hint, .. })) =
            (&ruling.work, &mut ruling.outcome)
        {
            *hint = Phrase::of(owner, &template.group(group).hint);
        }
        ruling
    }

    /// `undone` is the group's plan, if a cycle has found that it is not done.
    fn test(
        &mut self,
        store: &ActorStore,
        owner: ObjectRef<'_>,
        call: &Call,
        undone: Option<Plan>,
        said: &mut Vetoes,
    ) -> Result<Plan, Rejection> {
        let (template, vetoes) = (owner.template, &owner.object.extras().vetoes);
        let group = match self.work {
            Work::Unknown(ref verb) => {
                let known = template.verbs().map(|verb| template.verb_name(verb).as_str());
                let message = format!("no such cycle or group; {}", suggest(verb.as_str(), known, "check the name"));
                return Err(Rejection::new(Reason::UnknownAction, message));
            }
            Work::Group(group) => Some(group),
            Work::Tag(_) => None,
        };
        let verbs = group.map(Verb::Group).into_iter().chain(self.via.map(|(cycle, _)| Verb::Cycle(cycle)));
        let is_vetoed =
            |name: &Name| vetoes.contains(name) || vetoes.contains(&Target::key(self.target.as_deref(), name));
        let mut veto =
            (!vetoes.is_empty() && verbs.map(|verb| template.verb_name(verb)).any(is_vetoed)).then(|| VETOED.into());
        if let Some(group) = group.filter(|_| veto.is_none() && !store.judges.is_empty()) {
            let ask = || {
                let name = template.verb_name(Verb::Group(group));
                let judges = store.judges.iter().flatten();
                let mut judgements = judges.map(|judge| judge.judge(store, owner, name, call.caller.instigator));
                judgements.find(|judgement| *judgement != Ok(None)).unwrap_or(Ok(None))
            };
            // Only a script is slow enough to be worth remembering.
            let judgement = match template.script {
                Some(_) => said.entry((owner.id, group)).or_insert_with(ask).clone(),
                None => ask(),
            };
            match judgement {
                Ok(words) => veto = words.map(|words| if words.is_empty() { VETOED.into() } else { words }),
                Err(failure) => {
                    self.failure = Some(failure);
                    veto = Some(VETOED.into());
                }
            }
        }
        obstacle(call, veto)?;
        let Some(group) = group else { return Ok(Plan::default()) };

        let (def, key) = (template.group(group), GroupKey { group, target: self.target.clone() });
        if let Some(gate) = def.gates.iter().find(|gate| !holds(store, owner, gate, call.caller)) {
            return Err(Rejection::new(Reason::Gate, gate.description.clone()));
        }
        let may_be_done = undone.is_none();
        let plan = undone.unwrap_or_else(|| Plan::new(store, owner, def, self.target.as_deref(), call.caller));
        if plan.is_empty() || (def.offset_target.is_some() && plan.anchor.is_none()) {
            return Err(Rejection::new(
                Reason::NoTarget,
                if plan.is_empty() { "nothing to move" } else { "nowhere to go" },
            ));
        }
        if def.blocks_while_playing
            && slot_of(owner, &key).is_some_and(|slot| owner.actors.groups[slot.0 as usize].is_playing())
        {
            return Err(Rejection::new(Reason::Playing, "already playing"));
        }
        if may_be_done && plan.is_done(store, owner, &key) {
            return Err(Rejection::new(Reason::Done, "already done"));
        }
        check_drivers(store, &plan).map(|()| plan)
    }

    /// The group, or failing that the cycle or the name that was asked for.
    pub fn verb(&self, template: &Template) -> Name {
        match (&self.work, self.via) {
            (Work::Unknown(name), _) => name.clone(),
            (Work::Group(group), _) => template.verb_name(Verb::Group(*group)).clone(),
            (Work::Tag(_), via) => {
                via.map(|(cycle, _)| template.verb_name(Verb::Cycle(cycle)).clone()).unwrap_or_default()
            }
        }
    }

    /// The key, as events print it.
    pub fn key(&self, template: &Template) -> Name {
        Target::key(self.target.as_deref(), &self.verb(template))
    }
}

//! Rules. One is tested only when an object that its gates can match has changed, come or gone.

use std::collections::BTreeSet;

use cuework_actors::protocol::{ObjectId, Outbox, TraceLine, json};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::tag::{Scope, Special};
use cuework_config::{TagId, Template};

use super::timers::Timers;

/// What a rule reads besides its own object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Input {
    Tagged(TagId),
    /// Some object's parent.
    Parent,
}

#[derive(Default)]
pub(super) struct Rules {
    readers: BTreeSet<(Input, ObjectId)>,
    /// The inputs that changed in this step, with repeats.
    changed: Vec<Input>,
    /// The objects whose rules must be tested, with repeats.
    due: Vec<ObjectId>,
    timers: Timers,
}

fn inputs(store: &ActorStore, template: &Template) -> Vec<Input> {
    let addresses = template
        .rules
        .iter()
        .filter(|rule| rule.event().is_none())
        .flat_map(|rule| &rule.when)
        .filter_map(|gate| gate.address());
    let inputs = addresses.flat_map(|address| &address.hops).flat_map(|hop| match &hop.scope {
        Scope::Object(pattern) => store.scene().tags.find(pattern).iter().copied().map(Input::Tagged).collect(),
        Scope::Special(Special::Parent) => vec![Input::Parent],
        _ => Vec::new(),
    });
    inputs.collect()
}

impl Rules {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        self.readers.extend(inputs(store, newcomer.template).into_iter().map(|input| (input, newcomer.id)));
        self.note(store, newcomer);
        for (index, rule) in newcomer.template.rules.iter().enumerate() {
            if let Some((period, since)) = rule.period().zip(store.timer_start(newcomer, index)) {
                self.timers.start((newcomer.id, index as u32), period, [since, store.tick()]);
            }
        }
    }

    pub fn remove(&mut self, store: &ActorStore, id: ObjectId, template: &Template) {
        for input in inputs(store, template) {
            self.readers.remove(&(input, id));
        }
        for index in 0..template.rules.len() as u32 {
            self.timers.stop((id, index));
        }
        if template.is_watched {
            self.changed.extend(template.tags.iter().copied().map(Input::Tagged));
        }
    }

    fn note(&mut self, store: &ActorStore, changed: ObjectRef<'_>) {
        if changed.template.is_watched {
            self.due.extend((!changed.template.rules.is_empty()).then_some(changed.id));
            self.changed.extend(changed.template.tags.iter().copied().map(Input::Tagged));
            self.changed.extend((!store.children(changed.id).is_empty()).then_some(Input::Parent));
        }
    }

    pub fn sense(&mut self, store: &ActorStore, out: &mut Outbox) {
        out.restated.drain(..).filter_map(|id| store.get(id)).for_each(|changed| self.note(store, changed));
        self.changed.sort_unstable();
        self.changed.dedup();
        for input in self.changed.drain(..) {
            self.due.extend(
                self.readers
                    .range((input, ObjectId::default())..=(input, ObjectId::from_bits(u32::MAX)))
                    .map(|&(_, reader)| reader),
            );
        }
        self.due.sort_unstable();
        self.due.dedup();
        for owner in self.due.drain(..).filter_map(|id| store.get(id)) {
            test(store, owner, &mut self.timers, out);
        }
        self.timers.ring(store, out);
    }
}

fn test(store: &ActorStore, owner: ObjectRef<'_>, timers: &mut Timers, out: &mut Outbox) {
    out.speak_for(owner.id);
    for ((index, rule), (held, refused)) in (0..).zip(&owner.template.rules).zip(owner.rules()) {
        if rule.event().is_some() {
            continue;
        }
        let holds = rule.when.iter().all(|gate| store.holds(owner, gate, None));
        if holds == held && refused.is_empty() {
            continue;
        }
        out.begin(|| {
            let judge = |gate| store.rule_verdict(owner, gate);
            let (verdicts, object): (Vec<_>, _) = (rule.when.iter().map(judge).collect(), owner.name().as_str());
            let gates: Vec<_> = verdicts.iter().map(|verdict| verdict.gate.as_str()).collect();
            let text = format!("{} {}", gates.join(" "), if holds { "holds" } else { "no longer holds" });
            TraceLine { kind: "sense", name: "Rule", object, text, data: json(&verdicts), ..TraceLine::default() }
        });
        let mut enter = |tag, is_retry| out.hold_rule_tag(owner.id, index, tag, is_retry);
        match (held, holds) {
            (false, true) if rule.period().is_some() => {}
            (false, true) if rule.retry => (0..rule.enter.len() as u32).for_each(|tag| enter(tag, false)),
            (true, true) => refused.iter().for_each(|&tag| enter(tag, true)),
            (false, true) => out.hold_tags(owner.id, None, &rule.enter),
            (true, false) => out.hold_tags(owner.id, None, &rule.leave),
            (false, false) => {}
        }
        match rule.period() {
            Some(period) if holds => timers.start((owner.id, index), period, [out.tick; 2]),
            Some(_) => timers.stop((owner.id, index)),
            None if holds && !held => out.hold_commands(owner.id, None, &rule.commands),
            None => {}
        }
        out.set_rule(owner.id, index, holds);
    }
}

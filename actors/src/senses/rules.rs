//! Rules. One is tested only when an object that its gates can match has changed, come or gone.

use std::collections::BTreeSet;

use cuework_config::tag::{Scope, Special};
use cuework_config::{TagId, Template};

use crate::object;
use crate::runtime::trace::{TraceLine, json};
use crate::runtime::{ActorStore, DeferredMessage, ObjectId, ObjectRef, Outbox, Sender};
use crate::wiring::{Caller, holds};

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
}

fn inputs(store: &ActorStore, template: &Template) -> Vec<Input> {
    let addresses = template.rules.iter().flat_map(|rule| &rule.when).filter_map(|gate| gate.address());
    let inputs = addresses.flat_map(|address| &address.hops).flat_map(|hop| match &hop.scope {
        Scope::Object(pattern) => store.scene.tags.find(pattern).iter().copied().map(Input::Tagged).collect(),
        Scope::Special(Special::Parent) => vec![Input::Parent],
        _ => Vec::new(),
    });
    inputs.collect()
}

impl Rules {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        self.readers.extend(inputs(store, newcomer.template).into_iter().map(|input| (input, newcomer.id)));
        self.note(store, newcomer);
    }

    pub fn remove(&mut self, store: &ActorStore, leaver: ObjectRef<'_>) {
        for input in inputs(store, leaver.template) {
            self.readers.remove(&(input, leaver.id));
        }
        self.note(store, leaver);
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
                self.readers.range((input, ObjectId(0))..=(input, ObjectId(u32::MAX))).map(|&(_, reader)| reader),
            );
        }
        self.due.sort_unstable();
        self.due.dedup();
        self.due.drain(..).filter_map(|id| store.get(id)).for_each(|owner| test(store, owner, out));
    }
}

fn test(store: &ActorStore, owner: ObjectRef<'_>, out: &mut Outbox) {
    out.sender = Sender { object: owner.id, ..Sender::default() };
    for ((index, rule), state) in (0..).zip(&owner.template.rules).zip(&owner.object.extras().rules) {
        let holds = rule.when.iter().all(|gate| holds(store, owner, gate, Caller::default()));
        if holds == state.holds && state.refused.is_empty() {
            continue;
        }
        out.begin(|| {
            let judge = |gate| store.verdict(owner, gate, Caller::default());
            let (verdicts, object): (Vec<_>, _) = (rule.when.iter().map(judge).collect(), owner.name().as_str());
            let gates: Vec<_> = verdicts.iter().map(|verdict| verdict.gate.as_str()).collect();
            let text = format!("{} {}", gates.join(" "), if holds { "holds" } else { "no longer holds" });
            TraceLine { kind: "sense", name: "Rule", object, text, data: json(&verdicts), ..TraceLine::default() }
        });
        let mut enter = |tag, is_retry| out.hold(owner.id, None, DeferredMessage::Enter { rule: index, tag, is_retry });
        match (state.holds, holds) {
            (false, true) if rule.retry => (0..rule.enter.len() as u32).for_each(|tag| enter(tag, false)),
            (true, true) => state.refused.iter().for_each(|&tag| enter(tag, true)),
            (false, true) => out.hold_tags(owner.id, None, &rule.enter),
            (true, false) => out.hold_tags(owner.id, None, &rule.leave),
            (false, false) => {}
        }
        out.send(owner.id, object::Message::RuleHolds(index, holds));
    }
}

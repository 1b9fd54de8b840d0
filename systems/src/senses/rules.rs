//! Rules. One is tested only when something that its gates can match has changed, come or gone.

use std::collections::BTreeSet;

use cuework_actors::protocol::{ObjectId, Outbox, Restated, TraceLine, json};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::tag::{Address, Hop, Scope, Special, Test};
use cuework_config::{NodeIndex, Rule, TagId, Template, TemplateId};
use rustc_hash::FxHashMap;

use super::timers::Timers;

/// An object with no more rules than this has them all tested when it changes.
const FEW: usize = 8;

/// What a rule reads besides its own object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Input {
    Tagged(TagId),
    /// Some object's parent.
    Parent,
}

/// An object, and the position of one of its rules.
type RuleRef = (ObjectId, u32);

/// A template's rules by what they read of their own object. Under `All` are those that any change may concern.
type OwnReaders = FxHashMap<Restated, Vec<u32>>;

#[derive(Default)]
pub(super) struct Rules {
    readers: BTreeSet<(Input, RuleRef)>,
    own_readers: FxHashMap<TemplateId, OwnReaders>,
    /// The inputs that changed in this step, with repeats.
    changed: Vec<Input>,
    /// The rules that must be tested, with repeats.
    due: Vec<RuleRef>,
    timers: Timers,
}

/// The addresses of the gates of each rule that does not wait for an event.
fn addresses(template: &Template) -> impl Iterator<Item = (u32, &Address)> {
    let rules = (0..).zip(&template.rules).filter(|(_, rule)| rule.event().is_none());
    rules.flat_map(|(index, rule)| rule.when.iter().filter_map(move |gate| Some((index, gate.address()?))))
}

fn inputs(store: &ActorStore, template: &Template) -> Vec<(Input, u32)> {
    let mut inputs = Vec::new();
    for (rule, address) in addresses(template) {
        for hop in &address.hops {
            match &hop.scope {
                Scope::Object(pattern) => {
                    inputs.extend(store.scene().tags.find(pattern).iter().map(|&tag| (Input::Tagged(tag), rule)))
                }
                Scope::Special(Special::Parent) => inputs.push((Input::Parent, rule)),
                _ => {}
            }
        }
    }
    inputs
}

fn own_readers(store: &ActorStore, owner: ObjectRef<'_>) -> OwnReaders {
    let mut readers = OwnReaders::default();
    for (rule, address) in addresses(owner.template) {
        let mut add = |read| readers.entry(read).or_default().push(rule);
        let (hops, stays) = (&address.hops, |hops: &[Hop]| hops.iter().all(Hop::stays_within));
        match &address.test {
            // It hears of its own object by the tag, as of any other.
            _ if hops.first().is_some_and(|hop| matches!(hop.scope, Scope::Object(_))) && stays(&hops[1..]) => {}
            Some(Test::Var(test)) if stays(hops) => {
                owner.template.vars.get_index_of(&test.name).into_iter().for_each(|var| add(Restated::Var(var as u32)))
            }
            Some(Test::State(_)) if stays(hops) && !hops.is_empty() => {
                let path = Address { hops: hops.clone(), test: None };
                store.matches(owner, &path, (None, NodeIndex::ROOT)).iter().for_each(|at| add(Restated::Node(at.node)));
            }
            _ => add(Restated::All),
        }
    }
    readers
}

impl Rules {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        self.readers
            .extend(inputs(store, newcomer.template).into_iter().map(|(input, rule)| (input, (newcomer.id, rule))));
        self.note(store, newcomer, Restated::All);
        for (index, rule) in newcomer.template.rules.iter().enumerate() {
            if let Some((period, since)) = rule.period().zip(store.timer_start(newcomer, index)) {
                self.timers.start((newcomer.id, index as u32), period, [since, store.tick()]);
            }
        }
    }

    pub fn remove(&mut self, store: &ActorStore, id: ObjectId, template: &Template) {
        for (input, rule) in inputs(store, template) {
            self.readers.remove(&(input, (id, rule)));
        }
        for index in 0..template.rules.len() as u32 {
            self.timers.stop((id, index));
        }
        if template.is_watched {
            self.changed.extend(template.tags.iter().copied().map(Input::Tagged));
        }
    }

    fn note(&mut self, store: &ActorStore, changed: ObjectRef<'_>, what: Restated) {
        let (id, template) = (changed.id, changed.template);
        if !template.is_watched {
            return;
        }
        match what {
            Restated::Rule(rule) if template.rules.len() > FEW => self.due.push((id, rule)),
            Restated::Var(_) | Restated::Node(_) if template.rules.len() > FEW => {
                let readers =
                    self.own_readers.entry(changed.template_id()).or_insert_with(|| own_readers(store, changed));
                let rules = [what, Restated::All].into_iter().filter_map(|read| readers.get(&read)).flatten();
                self.due.extend(rules.map(|&rule| (id, rule)));
            }
            _ => self.due.extend((0..template.rules.len() as u32).map(|rule| (id, rule))),
        }
        self.changed.extend(template.tags.iter().copied().map(Input::Tagged));
        self.changed.extend((!store.children(id).is_empty()).then_some(Input::Parent));
    }

    pub fn sense(&mut self, store: &ActorStore, out: &mut Outbox) {
        for (changed, what) in out.restated.drain(..).filter_map(|(id, what)| Some((store.get(id)?, what))) {
            self.note(store, changed, what);
        }
        self.changed.sort_unstable();
        self.changed.dedup();
        for input in self.changed.drain(..) {
            let readers = self.readers.range((input, RuleRef::default())..).take_while(|(read, _)| *read == input);
            self.due.extend(readers.map(|&(_, rule)| rule));
        }
        self.due.sort_unstable();
        self.due.dedup();
        for (owner, index) in self.due.drain(..).filter_map(|(id, index)| Some((store.get(id)?, index))) {
            test(store, (owner, index), &owner.template.rules[index as usize], &mut self.timers, out);
        }
        self.timers.ring(store, out);
    }
}

fn test(store: &ActorStore, (owner, index): (ObjectRef<'_>, u32), rule: &Rule, timers: &mut Timers, out: &mut Outbox) {
    if rule.event().is_some() {
        return;
    }
    let ((held, refused), holds) = (owner.rule(index), rule.when.iter().all(|gate| store.holds(owner, gate, None)));
    if holds == held && refused.is_empty() {
        return;
    }
    out.speak_for(owner.id);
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

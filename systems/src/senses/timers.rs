//! When each rule with `every` is next due. It follows from the step in which the rule began to hold, which its object saves.

use std::collections::BTreeSet;

use cuework_actors::protocol::{ObjectId, Outbox};
use cuework_actors::store::ActorStore;
use cuework_config::{Tick, Time};
use rustc_hash::FxHashMap;

/// An object, and the position of one of its rules.
type RuleRef = (ObjectId, u32);

#[derive(Default)]
pub(super) struct Timers {
    queue: BTreeSet<(Tick, RuleRef)>,
    /// The step in which each began, and that in which it is next due.
    running: FxHashMap<RuleRef, [Tick; 2]>,
}

/// The first step from `from` on whose end is at or past another multiple of `period` after the start of the step `since`.
fn next_beat(period: Time, [since, from]: [Tick; 2]) -> Tick {
    let (passed, tick, period) = (u128::from(from.wrapping_sub(since)), Time::TICK.0 as u128, period.0.max(1) as u128);
    let beat = ((passed * tick / period + 1) * period).div_ceil(tick) - 1;
    from.saturating_add((beat - passed) as u64)
}

impl Timers {
    /// `steps` are the one in which the rule began to hold, and the first in which it may be due.
    pub fn start(&mut self, rule: RuleRef, period: Time, steps: [Tick; 2]) {
        self.stop(rule);
        let due = next_beat(period, steps);
        self.running.insert(rule, [steps[0], due]);
        self.queue.insert((due, rule));
    }

    pub fn stop(&mut self, rule: RuleRef) {
        if let Some([_, due]) = self.running.remove(&rule) {
            self.queue.remove(&(due, rule));
        }
    }

    /// Sets off the rules that are due in this step.
    pub fn ring(&mut self, store: &ActorStore, out: &mut Outbox) {
        while let Some(&(_, key @ (id, index))) = self.queue.first().filter(|&&(due, _)| due <= out.tick) {
            let Some(owner) = store.get(id) else {
                self.stop(key);
                continue;
            };
            let rule = &owner.template.rules[index as usize];
            let period = rule.period().unwrap_or_default();
            out.speak_for(id);
            out.sense("Rule", owner.name(), || format!("another {} s have passed", store.scene().rate.seconds(period)));
            out.hold_tags(id, None, &rule.enter);
            out.hold_commands(id, None, &rule.commands);
            self.start(key, period, [self.running[&key][0], out.tick + 1]);
        }
    }
}

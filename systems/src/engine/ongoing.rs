//! What has begun with one event and will end with another: runs, contacts, grips, buttons, sounds and effects.

use std::collections::BTreeMap;

use cuework_actors::protocol::as_printed;
use cuework_config::Name;

use super::Engine;
use crate::protocol::EventKind;

/// The event that began something, and the one that will end it.
pub type Ongoing = [EventKind; 2];

/// The entries of `all` that `others` lacks, counting repeats.
fn without(all: &[Ongoing], others: &[Ongoing]) -> Vec<Ongoing> {
    // A touch is the same one, however hard it began.
    let key = |[start, end]: &Ongoing| {
        as_printed(if matches!(start, EventKind::CollisionEnter { .. }) { end } else { start }).to_string()
    };
    let mut counts = BTreeMap::new();
    others.iter().for_each(|other| *counts.entry(key(other)).or_insert(0) += 1);
    let is_extra = |own: &&Ongoing| *counts.entry(key(own)).and_modify(|count| *count -= 1).or_insert(-1) < 0;
    all.iter().filter(is_extra).cloned().collect()
}

impl Engine {
    /// All that is going on.
    pub fn ongoing(&self) -> Vec<Ongoing> {
        let run = |(object, group): (&Name, &Name)| {
            let (object, group) = (object.clone(), group.clone());
            [
                EventKind::ActionStarted { object: object.clone(), group: group.clone() },
                EventKind::ActionStopped { object, group },
            ]
        };
        let of_systems = self.systems.iter().flat_map(|(_, system)| system.ongoing(self.world()));
        self.store().playing().map(run).chain(of_systems).collect()
    }

    /// The events that lead from `before` to what is going on now, for a change that gave none.
    pub(super) fn changes_since(&self, before: &[Ongoing]) -> impl Iterator<Item = EventKind> + use<> {
        let now = self.ongoing();
        let ends = without(before, &now).into_iter().map(|[_, end]| end);
        ends.chain(without(&now, before).into_iter().map(|[start, _]| start))
    }
}

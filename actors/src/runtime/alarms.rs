//! When sleeping groups want to be woken.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuework_config::{GroupIndex, Tick};

use super::{ObjectId, RunSlot};

/// A group actor. Actors are woken, and what they say is merged, in this type's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sender {
    pub object: ObjectId,
    pub group: GroupIndex,
    pub slot: RunSlot,
}

/// Alarms are never cancelled: waking a group for nothing changes nothing.
#[derive(Default)]
pub(crate) struct Alarms {
    /// Each with the position of its object in the shard, which saves looking it up.
    heap: BinaryHeap<Reverse<(Tick, Sender, u32)>>,
    len_after_purge: usize,
}

impl Alarms {
    pub fn set(&mut self, step: Tick, sender: Sender, position: u32) {
        self.heap.push(Reverse((step, sender, position)));
        if self.heap.len() > 2 * self.len_after_purge + 4096 {
            self.purge();
        }
    }

    /// Keeps only each group's earliest alarm, since it sets the next when woken. Restarts would pile them up otherwise.
    fn purge(&mut self) {
        let mut alarms = std::mem::take(&mut self.heap).into_vec();
        alarms.sort_unstable_by_key(|&Reverse((step, sender, _))| (sender, step));
        alarms.dedup_by_key(|Reverse((_, sender, _))| *sender);
        self.len_after_purge = alarms.len();
        self.heap = alarms.into();
    }

    /// The next group to wake in `step`.
    pub fn pop_due(&mut self, step: Tick) -> Option<(Sender, u32)> {
        let &Reverse(due) = self.heap.peek().filter(|Reverse((at, ..))| *at <= step)?;
        while self.heap.peek() == Some(&Reverse(due)) {
            self.heap.pop();
        }
        Some((due.1, due.2))
    }

    pub fn is_empty(&self) -> bool {
        self.heap.is_empty()
    }
}

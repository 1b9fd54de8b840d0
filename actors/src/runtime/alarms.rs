//! When sleeping groups want to be woken.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuework_config::{GroupIndex, Tick};

use super::{ObjectId, RunSlot};

/// A group actor. What actors say side by side is merged in this type's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sender {
    pub object: ObjectId,
    pub group: GroupIndex,
    pub slot: RunSlot,
}

/// A group's object, by a number of the caller's choosing, and its slot there.
pub(crate) type Sleeper = (u32, RunSlot);

/// Alarms are never cancelled: waking a group for nothing changes nothing.
#[derive(Default)]
pub(crate) struct Alarms {
    /// A step above a sleeper. One number compares without branches, which is most of what a heap costs.
    later: BinaryHeap<Reverse<u128>>,
    /// Every start is woken in its own step, and need not go through the heap.
    now: Vec<Sleeper>,
    len_after_purge: usize,
}

impl Alarms {
    /// `present` is the step whose alarms are taken next.
    pub fn set(&mut self, step: Tick, present: Tick, sleeper @ (object, slot): Sleeper) {
        if step <= present {
            return self.now.push(sleeper);
        }
        self.later.push(Reverse(u128::from(step) << 64 | u128::from(object) << 32 | u128::from(slot.0)));
        if self.later.len() > 2 * self.len_after_purge + 4096 {
            self.purge();
        }
    }

    /// Keeps only each group's earliest alarm, since it sets the next when woken. Restarts would pile them up otherwise.
    fn purge(&mut self) {
        let mut alarms = std::mem::take(&mut self.later).into_vec();
        alarms.sort_unstable_by_key(|Reverse(alarm)| alarm.rotate_left(64));
        alarms.dedup_by_key(|Reverse(alarm)| *alarm as u64);
        self.len_after_purge = alarms.len();
        self.later = alarms.into();
    }

    /// Takes the groups to wake in `step` into `due`, which must be empty: in order, and each once.
    pub fn take_due(&mut self, step: Tick, due: &mut Vec<Sleeper>) {
        due.append(&mut self.now);
        while let Some(&Reverse(alarm)) = self.later.peek().filter(|Reverse(alarm)| (alarm >> 64) as Tick <= step) {
            self.later.pop();
            due.push(((alarm >> 32) as u32, RunSlot(alarm as u32)));
        }
        due.sort_unstable();
        due.dedup();
    }

    pub fn is_empty(&self) -> bool {
        self.later.is_empty() && self.now.is_empty()
    }
}

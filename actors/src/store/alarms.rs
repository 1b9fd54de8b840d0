//! When sleeping groups want to be woken.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::{replace, take};

use cuework_config::Tick;

use crate::protocol::RunSlot;

/// A group's object, by a number of the caller's choosing, and its slot there.
pub(crate) type Sleeper = (u32, RunSlot);

/// Alarms that are fewer steps away than this go on the wheel.
const SPOKES: Tick = 256;

/// So many sleepers fill a cache line, with what else a link holds.
const PER_LINK: usize = 7;

/// A part of a chain of alarms. Links count from 1, so that 0 ends a chain.
#[derive(Clone, Copy)]
struct Link {
    sleepers: [Sleeper; PER_LINK],
    len: u32,
    next: u32,
}

/// A step cancels no alarm: waking a group for nothing changes nothing.
#[derive(Default)]
pub(crate) struct Alarms {
    /// Every start is woken in its own step.
    now: Vec<Sleeper>,
    /// The first link of each coming step's chain. A heap took a twelfth of a step of looping props.
    wheel: Vec<u32>,
    links: Vec<Link>,
    first_vacant: u32,
    on_wheel: usize,
    /// A step above a sleeper. One number compares without branches, which is most of what a heap costs.
    later: BinaryHeap<Reverse<u128>>,
    len_after_purge: usize,
}

fn sleeper_of(alarm: u128) -> Sleeper {
    ((alarm >> 32) as u32, RunSlot(alarm as u32))
}

impl Alarms {
    /// `present` is the step that is being taken, or else the next.
    pub fn set(&mut self, step: Tick, present: Tick, sleeper @ (object, slot): Sleeper) {
        match step.saturating_sub(present) {
            0 => self.now.push(sleeper),
            1..SPOKES => self.chain(step, sleeper),
            _ => {
                self.later.push(Reverse(u128::from(step) << 64 | u128::from(object) << 32 | u128::from(slot.0)));
                if self.later.len() > 2 * self.len_after_purge + 4096 {
                    self.purge();
                }
            }
        }
    }

    fn chain(&mut self, step: Tick, sleeper: Sleeper) {
        self.wheel.resize(SPOKES as usize, 0);
        let first = &mut self.wheel[(step % SPOKES) as usize];
        if *first == 0 || self.links[*first as usize - 1].len as usize == PER_LINK {
            if self.first_vacant == 0 {
                self.links.push(Link { sleepers: [sleeper; PER_LINK], len: 0, next: 0 });
                self.first_vacant = self.links.len() as u32;
            }
            let link = &mut self.links[self.first_vacant as usize - 1];
            self.first_vacant = replace(&mut link.next, replace(first, self.first_vacant));
        }
        let link = &mut self.links[*first as usize - 1];
        link.sleepers[link.len as usize] = sleeper;
        link.len += 1;
        self.on_wheel += 1;
    }

    /// Takes the chain of `step` off the wheel, and adds its sleepers to `due`.
    fn unchain(&mut self, step: Tick, due: &mut Vec<Sleeper>) {
        let mut index = self.wheel.get_mut((step % SPOKES) as usize).map_or(0, take);
        while index != 0 {
            let link = &mut self.links[index as usize - 1];
            due.extend_from_slice(&link.sleepers[..link.len as usize]);
            self.on_wheel -= take(&mut link.len) as usize;
            index = replace(&mut link.next, replace(&mut self.first_vacant, index));
        }
    }

    /// Cancels the alarms of the sleepers that `keep` does not pass.
    pub fn retain(&mut self, keep: impl Fn(Sleeper) -> bool) {
        self.now.retain(|&sleeper| keep(sleeper));
        self.later.retain(|&Reverse(alarm)| keep(sleeper_of(alarm)));
        let mut sleepers = Vec::new();
        for spoke in 0..self.wheel.len() as Tick {
            self.unchain(spoke, &mut sleepers);
            sleepers.drain(..).filter(|&sleeper| keep(sleeper)).for_each(|sleeper| self.chain(spoke, sleeper));
        }
    }

    /// Keeps only each group's earliest alarm, since it sets the next when woken. Restarts would pile them up otherwise.
    fn purge(&mut self) {
        let mut alarms = take(&mut self.later).into_vec();
        alarms.sort_unstable_by_key(|Reverse(alarm)| alarm.rotate_left(64));
        alarms.dedup_by_key(|Reverse(alarm)| *alarm as u64);
        self.len_after_purge = alarms.len();
        self.later = alarms.into();
    }

    /// Takes the groups to wake in `step` into `due`, which must be empty: in order, and each once.
    ///
    /// No step may be left out while there are alarms.
    pub fn take_due(&mut self, step: Tick, due: &mut Vec<Sleeper>) {
        due.append(&mut self.now);
        self.unchain(step, due);
        while let Some(&Reverse(alarm)) = self.later.peek().filter(|Reverse(alarm)| (alarm >> 64) as Tick <= step) {
            self.later.pop();
            due.push(sleeper_of(alarm));
        }
        due.sort_unstable();
        due.dedup();
    }

    pub fn is_empty(&self) -> bool {
        self.on_wheel == 0 && self.later.is_empty() && self.now.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_alarm_is_due_in_its_step_however_far_away() {
        let (mut alarms, waits) = (Alarms::default(), [0, 1, 2, SPOKES - 1, SPOKES, SPOKES + 1, 2 * SPOKES]);
        for step in 0..5 * SPOKES {
            for wait in waits.into_iter().filter(|_| step < 2 * SPOKES) {
                alarms.set(step + wait, step, (wait as u32, RunSlot(0)));
            }
            let mut due = Vec::new();
            alarms.take_due(step, &mut due);
            let expected = waits.into_iter().filter(|&wait| (wait..wait + 2 * SPOKES).contains(&step));
            assert_eq!(due, Vec::from_iter(expected.map(|wait| (wait as u32, RunSlot(0)))), "{step}");
        }
        assert!(alarms.is_empty());
    }
}

//! The keys of a world's latest requests, by which one that is sent again is carried out once.
//!
//! They are logged with their commands, so a world that has moved or crashed knows them too. They change no hash.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use cuework_config::Tick;
use cuework_config::limits::{MAX_KEY_SECONDS, MAX_KEYS};

#[derive(Default)]
pub(super) struct Keys {
    /// The tick that each was answered with.
    ticks: BTreeMap<u64, Tick>,
    /// Oldest first.
    order: VecDeque<(u64, Instant)>,
}

impl Keys {
    pub fn tick_of(&self, key: u64) -> Option<Tick> {
        self.ticks.get(&key).copied()
    }

    pub fn note(&mut self, key: u64, tick: Tick) {
        if self.ticks.insert(key, tick).is_none() {
            self.order.push_back((key, Instant::now()));
        }
        if self.order.len() > MAX_KEYS {
            self.order.pop_front().map(|(oldest, _)| self.ticks.remove(&oldest));
        }
    }

    /// Forgets those that are old by both clocks, since a world may stand still or race. Gives the rest.
    pub fn recent(&mut self, now: Tick, tick_rate: u32) -> Vec<(u64, Tick)> {
        while let Some((key, _)) = self.order.pop_front_if(|(key, came)| {
            came.elapsed().as_secs() > MAX_KEY_SECONDS
                && now.saturating_sub(self.ticks[key]) > MAX_KEY_SECONDS * u64::from(tick_rate)
        }) {
            self.ticks.remove(&key);
        }
        self.order.iter().map(|(key, _)| (*key, self.ticks[key])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_goes_when_it_is_old_by_both_clocks_or_crowded_out() {
        let mut keys = Keys::default();
        (0..=MAX_KEYS as u64).for_each(|key| keys.note(key, key));
        assert_eq!((keys.tick_of(0), keys.tick_of(1)), (None, Some(1)));
        assert_eq!(keys.recent(Tick::MAX, 60).len(), MAX_KEYS);

        let Some(long_ago) = Instant::now().checked_sub(std::time::Duration::from_secs(MAX_KEY_SECONDS + 1)) else {
            return;
        };
        keys.order.iter_mut().for_each(|(_, came)| *came = long_ago);
        assert_eq!(keys.recent(10 + 60 * MAX_KEY_SECONDS, 60)[0], (10, 10));
    }
}

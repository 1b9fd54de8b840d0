//! How far a run has played at a tick.
//!
//! Ramps are integrated exactly and rounded down. Keys lie on whole units, so that never moves one to another step.

use cuework_config::{Tick, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub started: Tick,
    /// What seeks have added.
    pub offset: Time,
    /// Present during a smooth stop.
    pub coast: Option<Box<Coast>>,
}

/// The rate falls linearly to 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Coast {
    pub since: Tick,
    /// Above 0.
    pub length: Time,
}

impl Clock {
    pub fn new(started: Tick) -> Self {
        Self { started, offset: Time::ZERO, coast: None }
    }

    /// Timeline time at `tick`, not wrapped, for a group whose rate takes `ramp_in` to rise to 1.
    pub fn played(&self, tick: Tick, ramp_in: Time) -> Time {
        let elapsed = Time::of_ticks(self.coast.as_ref().map_or(tick, |coast| coast.since) - self.started);
        let (wide_elapsed, wide_ramp) = (i128::from(elapsed.0), i128::from(ramp_in.0));
        let powered = match elapsed < ramp_in {
            // The first step always moves off the start, however long the ramp.
            true => ((wide_elapsed * wide_elapsed / (2 * wide_ramp)) as i64).max(elapsed.0.min(1)),
            false => elapsed.0 - (ramp_in.0 + 1) / 2,
        };
        let coasted = self.coast.as_deref().map_or(0, |&Coast { since, length }| {
            let (run, length) = (i128::from(Time::of_ticks(tick - since).min(length).0), i128::from(length.0));
            let from_full_rate = run * (2 * length - run) / (2 * length);
            (if elapsed < ramp_in { from_full_rate * wide_elapsed / wide_ramp } else { from_full_rate }) as i64
        });
        self.offset + Time(powered + coasted)
    }

    /// Whether it gains exactly a tick in every step from `tick` on.
    pub fn is_steady(&self, tick: Tick, ramp_in: Time) -> bool {
        self.coast.is_none() && Time::of_ticks(tick - self.started) >= ramp_in
    }

    pub fn has_stopped(&self, tick: Tick) -> bool {
        self.coast.as_ref().is_some_and(|coast| Time::of_ticks(tick - coast.since) >= coast.length)
    }

    pub fn seek(&mut self, time: Time, tick: Tick, ramp_in: Time) {
        self.offset = self.offset + time - self.played(tick, ramp_in);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_during_the_ramp_coasts_from_the_rate_reached() {
        let ramp = Time::of_ticks(100);
        let clock = Clock { coast: Some(Box::new(Coast { since: 50, length: Time::of_ticks(40) })), ..Clock::new(0) };
        // 50² / 200 ticks under power, then half of 40 ticks at half rate.
        assert_eq!(clock.played(90, ramp), Time(22_500_000));
        assert_eq!(clock.played(500, ramp), Time(22_500_000));
        assert!(!clock.has_stopped(89) && clock.has_stopped(90));
    }
}

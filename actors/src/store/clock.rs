//! How far a run has played at a tick.
//!
//! Ramps are integrated exactly and rounded down. Keys lie on whole units, so that never moves one to another step.

use cuework_config::{Tick, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Clock {
    /// Later than the real start by the steps that it has waited.
    pub started: Tick,
    /// What seeks have added.
    pub offset: Time,
    pub detour: Option<Box<Detour>>,
}

/// How a run goes on once it has ceased to play forward under power.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Detour {
    /// The rate falls linearly to 0 over `length`, which is above 0.
    Coast { since: Tick, length: Time },
    /// The rate is −1.
    Back { since: Tick },
}

impl Clock {
    pub fn new(started: Tick) -> Self {
        Self { started, offset: Time::ZERO, detour: None }
    }

    /// Timeline time at `tick`, not wrapped, for a group whose rate takes `ramp_in` to rise to 1.
    pub fn played(&self, tick: Tick, ramp_in: Time) -> Time {
        let until =
            self.detour.as_deref().map_or(tick, |&(Detour::Coast { since, .. } | Detour::Back { since })| since);
        let (elapsed, detoured) = (Time::of_ticks(until - self.started), Time::of_ticks(tick - until));
        let (wide_elapsed, wide_ramp) = (i128::from(elapsed.0), i128::from(ramp_in.0));
        let powered = match elapsed < ramp_in {
            // The first step always moves off the start, however long the ramp.
            true => ((wide_elapsed * wide_elapsed / (2 * wide_ramp)) as i64).max(elapsed.0.min(1)),
            false => elapsed.0 - (ramp_in.0 + 1) / 2,
        };
        let more = match self.detour.as_deref() {
            None => 0,
            Some(Detour::Back { .. }) => -detoured.0,
            Some(&Detour::Coast { length, .. }) => {
                let (run, length) = (i128::from(detoured.min(length).0), i128::from(length.0));
                let from_full_rate = run * (2 * length - run) / (2 * length);
                (if elapsed < ramp_in { from_full_rate * wide_elapsed / wide_ramp } else { from_full_rate }) as i64
            }
        };
        (self.offset + Time(powered + more)).max(Time::ZERO)
    }

    /// Whether it gains exactly a tick in every step from `tick` on.
    pub fn is_steady(&self, tick: Tick, ramp_in: Time) -> bool {
        self.detour.is_none() && Time::of_ticks(tick - self.started) >= ramp_in
    }

    pub fn has_stopped(&self, tick: Tick) -> bool {
        matches!(self.detour.as_deref(), Some(&Detour::Coast { since, length }) if Time::of_ticks(tick - since) >= length)
    }

    pub fn is_reversing(&self) -> bool {
        matches!(self.detour.as_deref(), Some(Detour::Back { .. }))
    }

    pub fn seek(&mut self, time: Time, tick: Tick, ramp_in: Time) {
        self.offset = self.offset + time - self.played(tick, ramp_in);
    }

    /// Lets one step go by without playing.
    pub fn pause(&mut self) {
        self.started += 1;
        if let Some(Detour::Coast { since, .. }) = self.detour.as_deref_mut() {
            *since += 1;
        }
    }

    /// Plays back from `time`.
    pub fn reverse(&mut self, time: Time, tick: Tick, ramp_in: Time) {
        (self.offset, self.detour) = (Time::ZERO, Some(Box::new(Detour::Back { since: tick })));
        self.seek(time, tick, ramp_in);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_during_the_ramp_coasts_from_the_rate_reached() {
        let ramp = Time::of_ticks(100);
        let clock =
            Clock { detour: Some(Box::new(Detour::Coast { since: 50, length: Time::of_ticks(40) })), ..Clock::new(0) };
        // 50² / 200 ticks under power, then half of 40 ticks at half rate.
        assert_eq!(clock.played(90, ramp), Time(22_500_000));
        assert_eq!(clock.played(500, ramp), Time(22_500_000));
        assert!(!clock.has_stopped(89) && clock.has_stopped(90));
    }
}

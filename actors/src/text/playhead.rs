//! Where a text's playback stands: its own clock, and the leg that it is on.
//!
//! A leg is one stage, played forwards or backwards. Times are authored ones, which `duration` scales from real time.

use cuework_config::model::Direction;
use cuework_config::text::{Schedule, Stage};
use cuework_config::{Tick, Time};
use serde::{Deserialize, Serialize};

use crate::protocol::Playback;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Playhead {
    pub playback: Playback,
    pub stage: Stage,
    pub is_backward: bool,
    /// Whether `finish_text` has ruled out any further lap.
    pub is_finishing: bool,
    /// The text's own clock, which runs on through its stages.
    pub clock: Time,
    /// The clock when its speed last changed, and the steps since. Scaling their total keeps it from drifting.
    pub base: Time,
    pub steps: Tick,
    /// The clock when this leg began.
    pub began: Time,
    /// For each stage that has been played forwards, the time at which it was left.
    pub left: [Option<Time>; 3],
    /// How many of the schedule's cues have been given.
    pub cued: u32,
}

impl Playhead {
    pub fn start(playback: Playback, direction: Direction, schedule: &Schedule) -> Self {
        let mut head = Self { playback, stage: schedule.first, ..Self::default() };
        if direction == Direction::Reverse {
            for (stage, timing) in schedule.present() {
                (head.stage, head.is_backward, head.left[stage as usize]) = (stage, true, Some(timing.length));
            }
        }
        head
    }

    /// The time since this leg began.
    pub fn time(&self) -> Time {
        self.clock - self.began
    }

    /// The time in the stage. An endless stage has no end to play back from, so there it stays at that of its finite part.
    pub fn stage_time(&self, schedule: &Schedule) -> Time {
        match schedule.stage(self.stage).filter(|_| self.is_backward) {
            Some(timing) if timing.is_endless => timing.length,
            Some(timing) => (timing.length - self.time()).max(Time::ZERO),
            None => self.time(),
        }
    }

    /// Moves on by a step. `scale` is an authored time and the real time that it takes.
    pub fn tick(&mut self, scale: Option<(Time, Time)>) {
        self.steps += 1;
        let real = u128::from(self.steps) * Time::TICK.0 as u128;
        // Rounding up keeps the end on the tick that `duration` names.
        let passed =
            scale.map_or(real, |(authored, taken)| real.saturating_mul(authored.0 as u128).div_ceil(taken.0 as u128));
        self.clock = Time::capped(i128::from(self.base.0).saturating_add_unsigned(passed));
    }

    /// Counts steps afresh, before the speed changes.
    pub fn rebase(&mut self) {
        (self.base, self.steps) = (self.clock, 0);
    }

    /// Makes the time on this leg that of the clock too, at the start of a lap.
    pub fn rebase_clock(&mut self) {
        (self.clock, self.began) = (self.time(), Time::ZERO);
        self.rebase();
    }

    /// Jumps to a time of this leg. The clock does not, so that a wave goes smoothly on.
    pub fn skip_to(&mut self, time: Time) {
        self.began = self.clock - time;
    }

    /// How far this leg has been overrun, if it is over.
    pub fn leftover(&self, schedule: &Schedule) -> Option<Time> {
        let timing = schedule.stage(self.stage).filter(|timing| !timing.is_endless)?;
        Some(self.time() - timing.length).filter(|&leftover| leftover >= Time::ZERO)
    }

    /// The stage after this one, and whether it plays backwards.
    pub fn next_leg(&self, direction: Direction, schedule: &Schedule) -> Option<(Stage, bool)> {
        let mut stages = schedule.present().map(|(stage, _)| stage);
        if self.is_backward {
            return stages.rfind(|&stage| stage < self.stage).map(|stage| (stage, true));
        }
        let turns = direction == Direction::PingPong && !self.is_finishing;
        stages.find(|&stage| stage > self.stage).map(|stage| (stage, false)).or(turns.then_some((self.stage, true)))
    }

    /// Begins a leg, of which `leftover` has already passed.
    pub fn enter(&mut self, (stage, is_backward): (Stage, bool), leftover: Time) {
        if !self.is_backward {
            self.left[self.stage as usize] = Some(self.time() - leftover);
        }
        (self.stage, self.is_backward) = (stage, is_backward);
        self.skip_to(leftover);
    }

    /// Completes, exactly at the end of the leg if it has one.
    pub fn halt(&mut self, schedule: &Schedule) {
        self.skip_to(self.time() - self.leftover(schedule).unwrap_or_default());
        self.playback = Playback::Complete;
    }
}

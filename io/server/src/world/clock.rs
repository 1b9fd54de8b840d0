//! When a world's next step is due.

use std::time::{Duration, Instant};

use cuework_config::Tick;
use cuework_config::limits::{MAX_CATCH_UP_SECONDS, MAX_CLOCK_SPEED, MAX_CLOCK_STEPS, MIN_CLOCK_SPEED};

use super::Reply;
use crate::refusal::{Answer, refuse};
use crate::wire::{ClockChange, ClockReading, Code, Refusal};

pub(super) struct Clock {
    pub is_paused: bool,
    pub speed: f64,
    next: Instant,
    /// The callers who have asked for steps, in order, each with the tick that it waits for.
    waiting: Vec<(Tick, Reply<()>)>,
}

impl ClockChange {
    /// Whether a clock would be paused after it, and how fast it would run.
    pub fn applied_to(&self, is_paused: bool, old_speed: f64) -> Answer<(bool, f64)> {
        let Self { paused, step, speed } = *self;
        let (steps, speed) = (step.unwrap_or(0), speed.unwrap_or(old_speed));
        let flaw = match () {
            () if !(MIN_CLOCK_SPEED..=MAX_CLOCK_SPEED).contains(&speed) => {
                format!("`speed` must be from {MIN_CLOCK_SPEED} to {MAX_CLOCK_SPEED}; `paused` stops the clock")
            }
            () if steps > MAX_CLOCK_STEPS => format!("`step` can be at most {MAX_CLOCK_STEPS}; ask again for more"),
            () if steps > 0 && paused == Some(false) => {
                "`step` leaves the world paused; send `paused` after it".to_owned()
            }
            () => return Ok((paused.unwrap_or(is_paused || step.is_some()), speed)),
        };
        refuse(Code::Malformed, flaw)
    }
}

impl Clock {
    pub fn new(is_paused: bool, speed: f64) -> Self {
        Self {
            is_paused,
            speed: speed.clamp(MIN_CLOCK_SPEED, MAX_CLOCK_SPEED),
            next: Instant::now(),
            waiting: Vec::new(),
        }
    }

    /// A `paused` of either value cuts short the steps that have been asked for.
    pub fn set(&mut self, change: &ClockChange, (is_paused, speed): (bool, f64)) {
        if change.paused.is_some() {
            self.release(Tick::MAX, &Ok(()));
        }
        if self.is_paused || speed != self.speed {
            self.next = Instant::now();
        }
        (self.is_paused, self.speed) = (is_paused, speed);
    }

    pub fn ask_for(&mut self, steps: Tick, now: Tick, reply: Reply<()>) {
        self.waiting.push((self.waiting.last().map_or(now, |(last, _)| *last) + steps, reply));
    }

    /// The tick that the first who asked for steps waits for.
    pub fn goal(&self) -> Option<Tick> {
        self.waiting.first().map(|(goal, _)| *goal)
    }

    /// Answers those who wait for `tick` or less.
    pub fn release(&mut self, tick: Tick, answer: &Result<(), Refusal>) {
        self.waiting.extract_if(.., |(goal, _)| *goal <= tick).for_each(|(_, reply)| drop(reply.send(answer.clone())));
    }

    pub fn deadline(&self) -> Option<Instant> {
        (!self.is_paused).then_some(self.next)
    }

    /// Where it stands, if `tick` is the next step.
    pub fn reading(&self, tick: Tick, tick_rate: u32) -> ClockReading {
        let (now, pace) = (Instant::now(), f64::from(tick_rate) * self.speed);
        let [late, early] = [now.saturating_duration_since(self.next), self.next.saturating_duration_since(now)];
        // It makes up for no more than that.
        let seconds = late.as_secs_f64().min(MAX_CATCH_UP_SECONDS) - early.as_secs_f64();
        match self.is_paused {
            true => ClockReading { position: tick as f64, speed: 0.0 },
            false => ClockReading { position: tick as f64 + (seconds * pace * 64.0).round() / 64.0, speed: self.speed },
        }
    }

    /// Counts a step that begins now. Gives how late it is, and the ticks that are too late to be made up.
    pub fn strike(&mut self, tick_rate: u32) -> (Duration, u64) {
        let (late, period) = (self.next.elapsed(), Duration::from_secs_f64(1.0 / (f64::from(tick_rate) * self.speed)));
        let skipped =
            late.saturating_sub(Duration::from_secs_f64(MAX_CATCH_UP_SECONDS)).div_duration_f64(period).floor();
        self.next += period.mul_f64(1.0 + skipped);
        (late, skipped as u64)
    }
}

//! Keeps a client far enough ahead of its server that its input arrives just before its step.
//!
//! A pong says where the server's clock stood as the ping arrived. That is the very tick which input could have made, so the
//! two halves of the way need not be alike.

use std::collections::VecDeque;

/// Pongs that are remembered: about three seconds' worth.
const WINDOW: usize = 32;
/// Seconds to spare, beyond the slowest of those.
const MARGIN: f64 = 0.02;
/// Seconds by which the server's clock must differ from what was expected, to count as having been set.
const JUMP: f64 = 0.25;
/// Seconds behind its target at which it leaps there.
const LEAP: f64 = 0.1;
/// Seconds with no pong after which it only keeps its pace.
const STALE: f64 = 1.0;
/// The most by which it runs fast, runs slow while it is a little ahead, and runs slow when that has grown to [`JUMP`].
const SLEW: [f64; 3] = [0.25, 0.05, 0.5];

#[derive(Clone, Copy)]
struct Sample {
    /// The server's position as a ping arrived, less the ticks from time 0 to when that was sent.
    offset: f64,
    round_trip: f64,
}

/// Times are seconds from any fixed moment, and positions are ticks with their fraction.
#[derive(Default)]
pub(super) struct Clock {
    /// The server's ticks a second, or 0 while it is paused.
    pace: f64,
    samples: VecDeque<Sample>,
    /// The median of their round trips.
    pub round_trip: f64,
    /// The greatest offset, but for those of a stall.
    offset: f64,
    /// When the last pong came.
    heard: f64,
}

impl Clock {
    pub fn is_set(&self) -> bool {
        !self.samples.is_empty()
    }

    pub fn is_paused(&self) -> bool {
        self.pace == 0.0
    }

    /// Notes a ping that was `sent` and answered by `heard`, and found the server at `position`.
    pub fn note(&mut self, [sent, heard]: [f64; 2], position: f64, pace: f64) {
        let sample = Sample { offset: position - sent * pace, round_trip: heard - sent };
        // The way there has taken from none to all of the round trip.
        let fits = |other: &Sample| {
            let gap = sample.offset - other.offset;
            (-(other.round_trip + JUMP) * pace..=(sample.round_trip + JUMP) * pace).contains(&gap)
        };
        if pace != self.pace {
            self.samples.clear();
        }
        self.samples.retain(fits);
        self.samples.drain(..self.samples.len().saturating_sub(WINDOW - 1));
        self.samples.push_back(sample);
        self.heard = heard;
        let mut round_trips = Vec::from_iter(self.samples.iter().map(|sample| sample.round_trip));
        round_trips.sort_by(f64::total_cmp);
        (self.pace, self.round_trip) = (pace, round_trips[(round_trips.len() - 1) / 2]);
        let usual = self.samples.iter().filter(|sample| sample.round_trip <= 2.0 * self.round_trip + LEAP);
        self.offset = usual.map(|sample| sample.offset).fold(f64::MIN, f64::max);
    }

    /// Where a client that was at `position` some seconds ago should be `now`.
    pub fn advance(&self, position: f64, passed: f64, now: f64) -> f64 {
        // A step is taken up to a tick after its time, by the first frame that follows.
        let target = (now + MARGIN) * self.pace + self.offset + 1.0;
        let (run, [fast, slow, slowest]) = (passed * self.pace, SLEW);
        match target - position - run {
            // The server may have stood still meanwhile.
            _ if now - self.heard > STALE + self.round_trip => position + run,
            behind if behind > (LEAP * self.pace).max(1.0) => target,
            behind => {
                let slow = (-behind / (JUMP * self.pace) * slowest).clamp(slow, slowest);
                position + run + behind.clamp(-slow * run, fast * run)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays for 30 s against a server whose clock is `server`. Gives the share of late input, and the mean ticks to spare, of
    /// the last 15. `delays` gives the seconds there and back of what is sent at a time.
    fn play(pace: f64, fps: f64, server: impl Fn(f64) -> f64, delays: impl Fn(f64) -> [f64; 2]) -> (f64, f64) {
        let (mut clock, mut position, mut pings, mut spares) = (Clock::default(), 0.0, Vec::new(), Vec::new());
        let (mut pinged, mut arrived) = (-1.0, 0f64);
        for now in (0..(30.0 * fps) as u32).map(|frame| f64::from(frame) / fps) {
            let [there, back] = delays(now);
            // TCP keeps the order.
            arrived = arrived.max(now + there);
            if now - pinged >= 0.1 && pings.len() < 4 {
                pinged = now;
                pings.push(([now, arrived + back], server(arrived)));
            }
            for (times, found) in pings.extract_if(.., |(times, _)| times[1] <= now) {
                clock.note(times, found, pace);
            }
            let before = position;
            position = if clock.is_set() { clock.advance(position, 1.0 / fps, now) } else { position };
            // A predictor goes no more than a second beyond the server's steps.
            position = position.min(server(now - back) + pace);
            assert!(position >= before, "time never runs backwards");
            if now > 15.0 && position.floor() > before.floor() {
                spares.push(position.floor() - server(arrived));
            }
        }
        let count = spares.len() as f64;
        (spares.iter().filter(|&&spare| spare < 0.0).count() as f64 / count, spares.iter().sum::<f64>() / count)
    }

    #[test]
    fn input_is_in_time_with_little_to_spare_on_any_line() {
        for seed in 0..400 {
            let draw = |stream: u64| f64::from(cuework_config::chance(seed, stream));
            let (pace, fps) = ([20.0, 60.0, 120.0][seed as usize % 3], 24.0 + 216.0 * draw(0));
            let (there, back, jitter) = (0.2 * draw(1), 0.2 * draw(2), 0.04 * draw(3) * (seed % 2) as f64);
            let (start, drift) = (1e6 * draw(4), 1.0 + 1e-3 * (draw(5) - 0.5));
            // At 3 s the line changes, the line stalls for 5 s, or the server does.
            let upset = seed / 6 % 4;
            let server =
                |time: f64| start + pace * drift * (time - if upset == 3 { (time - 3.0).clamp(0.0, 5.0) } else { 0.0 });
            let delays = |time: f64| {
                let stall = if upset >= 2 && (3.0..8.0).contains(&time) { 8.0 - time } else { 0.0 };
                let there = if upset == 1 && time < 3.0 { 0.2 * draw(6) } else { there };
                [there + stall + jitter * draw(time.to_bits()), back]
            };
            let (late, spare) = play(pace, fps, server, delays);
            assert!(late == 0.0, "seed {seed}: {late} are late");
            assert!(spare <= 1.5 + (MARGIN + jitter) * pace, "seed {seed}: {spare} ticks to spare");
        }
    }
}

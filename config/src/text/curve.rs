//! A channel's keys, as one polynomial for each stretch between them.

use crate::model::Interp;
use crate::{Rate, Time};

/// A key with its parameters filled in.
#[derive(Clone, Copy)]
pub(super) struct Knot {
    pub time: Time,
    pub value: f64,
    pub interp: Interp,
    /// Into the key and out of it, in value per second.
    pub slopes: [Option<f64>; 2],
    /// The weights into the key and out of it, as shares of the segment.
    pub weights: [Option<f64>; 2],
}

#[derive(Debug)]
struct Segment {
    start: Time,
    /// One over its length.
    pace: f32,
    /// The value as a cubic in the segment's parameter, lowest power first.
    value: [f32; 4],
    /// The share of time as a cubic in the segment's parameter, where weights make the two differ.
    warp: Option<[f32; 4]>,
}

/// A value over time.
#[derive(Debug)]
pub(super) struct Curve(Box<[Segment]>);

/// The cubic of a Bézier curve with these control values.
fn bezier([a, b, c, d]: [f64; 4]) -> [f32; 4] {
    [a, 3.0 * (b - a), 3.0 * (a - 2.0 * b + c), d - a + 3.0 * (b - c)].map(|term| term as f32)
}

fn horner([a, b, c, d]: [f32; 4], at: f32) -> f32 {
    a + at * (b + at * (c + at * d))
}

impl Curve {
    /// `knots` are sorted, and there is at least one. Time 0 of the curve is their time `origin`.
    pub fn new(knots: &[Knot], origin: Time, rate: Rate) -> Self {
        let hold =
            |start, knot: &Knot| Segment { start, pace: 0.0, value: [knot.value as f32, 0.0, 0.0, 0.0], warp: None };
        let slope = |index: usize, side: usize| {
            let neighbours = index.checked_sub(1).map(|before| &knots[before]).zip(knots.get(index + 1));
            let apart = neighbours.filter(|(before, after)| after.time > before.time);
            let automatic =
                apart.map(|(before, after)| (after.value - before.value) / rate.seconds(after.time - before.time));
            knots[index].slopes[side].or(automatic).unwrap_or(0.0)
        };
        let mut segments = Vec::from_iter((knots[0].time > origin).then(|| hold(Time::ZERO, &knots[0])));
        for (index, from) in knots.iter().enumerate() {
            let mut segment = hold(from.time - origin, from);
            match knots.get(index + 1) {
                // Two keys at one time make a jump.
                Some(to) if to.time == from.time => continue,
                Some(to) if from.interp == Interp::Linear => segment.value[1] = (to.value - from.value) as f32,
                Some(to) if from.interp == Interp::Cubic => {
                    let (seconds, weights) = (rate.seconds(to.time - from.time), [from.weights[1], to.weights[0]]);
                    let [leave, arrive] = weights.map(|weight| weight.unwrap_or(1.0 / 3.0));
                    let handles = [slope(index, 1) * leave * seconds, slope(index + 1, 0) * arrive * seconds];
                    segment.value = bezier([from.value, from.value + handles[0], to.value - handles[1], to.value]);
                    segment.warp = (weights != [None; 2]).then(|| bezier([0.0, leave, 1.0 - arrive, 1.0]));
                }
                _ => {}
            }
            segment.pace = knots.get(index + 1).map_or(0.0, |to| Time(1).share_of(to.time - from.time));
            segments.push(segment);
        }
        Self(segments.into())
    }

    /// The value at a time that is not negative.
    #[inline]
    pub fn at(&self, time: Time) -> f32 {
        let segment = &self.0[self.0[1..].partition_point(|segment| segment.start <= time)];
        let share = (time - segment.start).0 as f32 * segment.pace;
        horner(segment.value, segment.warp.map_or(share, |warp| unwarp(warp, share)))
    }
}

/// The parameter at which `warp` reaches `share`. It never falls, so halving finds that to the last bit.
#[cold]
fn unwarp(warp: [f32; 4], share: f32) -> f32 {
    let (mut low, mut step) = (0.0, 1.0);
    for _ in 0..f32::MANTISSA_DIGITS {
        step /= 2.0;
        if horner(warp, low + step) <= share {
            low += step;
        }
    }
    low
}

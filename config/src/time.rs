//! Exact time. Authored microseconds and tick boundaries are both whole numbers of one unit, so loops never drift.

use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::limits::MAX_SECONDS;

/// The number of steps taken. Step T takes the world from tick T to tick T + 1.
pub type Tick = u64;

/// An authored time in seconds, from 0 to a million. It is rounded to the microsecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, JsonSchema)]
pub struct Seconds(#[schemars(range(min = 0, max = 1_000_000))] pub f64);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let seconds = f64::deserialize(deserializer)?;
        if (0.0..=MAX_SECONDS).contains(&seconds) {
            return Ok(Self(seconds));
        }
        let expected = format!("a time from 0 to {MAX_SECONDS} seconds");
        Err(D::Error::invalid_value(serde::de::Unexpected::Float(seconds), &expected.as_str()))
    }
}

/// A time in millionths of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// The start of a timeline.
    pub const ZERO: Self = Self(0);
    /// One step.
    pub const TICK: Self = Self(1_000_000);

    /// Longer than any run, and short enough to add to itself a few times.
    pub const LONGEST: Self = Self(1 << 60);

    /// This many units, or as many as [`Time::LONGEST`].
    pub fn capped(units: i128) -> Self {
        Self(units.clamp((-Self::LONGEST.0).into(), Self::LONGEST.0.into()) as i64)
    }

    /// The length of this many steps.
    pub fn of_ticks(ticks: Tick) -> Self {
        Self(ticks as i64 * Self::TICK.0)
    }

    /// The fewest steps that cover this time.
    pub fn ticks_to_cover(self) -> Tick {
        (self.0.max(0) as u64).div_ceil(Self::TICK.0 as u64)
    }

    /// This time as a share of `whole`, which must not be zero.
    pub fn share_of(self, whole: Self) -> f32 {
        (self.0 as f64 / whole.0 as f64) as f32
    }
}

impl Add for Time {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Time {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// Steps a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate(pub u32);

impl Rate {
    /// Rounds to the microsecond, within the limits on authored times.
    pub fn time(self, seconds: Seconds) -> Time {
        Time((seconds.0.clamp(0.0, MAX_SECONDS) * 1e6).round() as i64 * i64::from(self.0))
    }

    /// The inverse of [`Rate::time`].
    pub fn seconds(self, time: Time) -> f64 {
        time.0 as f64 / (1e6 * f64::from(self.0))
    }

    /// The length of a step in seconds.
    pub fn step_seconds(self) -> f32 {
        1.0 / self.0 as f32
    }
}

//! A decoded sound file.

use crate::{Rate, Time};

/// Mono or stereo samples from −1 to 1. It has at least one frame.
#[derive(PartialEq)]
pub struct Sound {
    /// Frames a second, above 0.
    pub rate: u32,
    /// 1 or 2.
    pub channels: usize,
    /// Frame after frame.
    pub samples: Vec<f32>,
}

impl Sound {
    /// The memory that its samples take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.samples[..])
    }

    /// The number of its frames.
    pub fn frames(&self) -> usize {
        self.samples.len() / self.channels
    }

    /// Rounded up, so that a playhead reaches it in the step in which it passes the last frame.
    pub fn length(&self, rate: Rate) -> Time {
        Time::capped(
            (self.frames() as u128 * Time::TICK.0 as u128 * u128::from(rate.0)).div_ceil(self.rate.into()) as i128
        )
    }
}

impl std::fmt::Debug for Sound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Sound({} frames at {} Hz)", self.frames(), self.rate)
    }
}

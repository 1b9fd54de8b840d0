//! What follows the voices: the filter that muffles, the reverb, their sum, and the limiter.

use std::collections::VecDeque;
use std::num::NonZero;
use std::time::Duration;

use cuework_systems::Reverb;
use rodio::Source;
use rodio::buffer::SamplesBuffer;
use rodio::mixer::{Mixer, MixerSource};
use rodio::source::{BltFilter, Limit, LimitSettings};

use super::MIX_RATE;
use super::reverb::Room;
use super::voice::Sends;

pub(super) const RATE: NonZero<u32> = NonZero::new(MIX_RATE).unwrap();
pub(super) const STEREO: NonZero<u16> = NonZero::new(2).unwrap();

/// Hertz above which little gets through a wall.
const WALL_CUTOFF: u32 = 900;
/// Frames that its filter rings for.
const FILTER_TAIL: usize = 480;
/// With no attack nothing gets past it, so it needs no look-ahead and adds no delay. Its levels are in decibels.
const LIMITER: LimitSettings =
    LimitSettings { threshold: -0.2, knee_width: 0.2, attack: Duration::ZERO, release: Duration::from_millis(200) };
/// The level just below the limiter's knee.
const UNLIMITED: f32 = 0.96;
/// Frames that it takes to let go altogether.
const LIMITER_TAIL: usize = 2 * MIX_RATE as usize;

/// A source that is refilled each step, so that an effect on it keeps its state.
struct Queue {
    samples: VecDeque<f32>,
    channels: NonZero<u16>,
}

impl Queue {
    fn new(channels: NonZero<u16>) -> Self {
        Self { samples: VecDeque::new(), channels }
    }
}

impl Iterator for Queue {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        self.samples.pop_front()
    }
}

impl Source for Queue {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> NonZero<u16> {
        self.channels
    }

    fn sample_rate(&self) -> NonZero<u32> {
        RATE
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}

/// An effect that exists only while it has work or a tail, with the frames since it had work. Idle, its state would turn subnormal.
struct OnDemand<T>(Option<(T, usize)>);

impl<T> OnDemand<T> {
    /// The effect for the next `frames`. `start` is present if there is work in those.
    fn get(&mut self, start: Option<impl FnOnce() -> T>, frames: usize, tail: impl Fn(&T) -> usize) -> Option<&mut T> {
        match start {
            Some(start) => self.0.get_or_insert_with(|| (start(), 0)).1 = 0,
            None => {
                self.0.take_if(|(effect, idle)| *idle > tail(effect));
                self.0.as_mut()?.1 += frames;
            }
        }
        self.0.as_mut().map(|(effect, _)| effect)
    }
}

pub(super) struct Master {
    /// One for each side, since rodio's filter does not keep channels apart.
    walls: OnDemand<[BltFilter<Queue>; 2]>,
    room: OnDemand<Room>,
    sum: (Mixer, MixerSource),
    limiter: OnDemand<Limit<Queue>>,
}

impl Default for Master {
    fn default() -> Self {
        let sum = rodio::mixer::mixer(STEREO, RATE);
        Self { walls: OnDemand(None), room: OnDemand(None), sum, limiter: OnDemand(None) }
    }
}

fn clear(sends: &[Sends]) -> Vec<f32> {
    sends.iter().flat_map(|frame| [frame.as_array()[0], frame.as_array()[1]]).collect()
}

impl Master {
    /// Adds to `out` one step of the voices that have no place and of those that have, heard in `zone`.
    pub fn render(&mut self, [plain, spatial]: &[Vec<Sends>; 2], zone: Option<Reverb>, out: &mut VecDeque<f32>) {
        let (frames, direct, muffled) = (plain.len(), clear(spatial), self.muffle(spatial));
        let start =
            zone.filter(|_| spatial.iter().any(|&frame| frame != Sends::ZERO)).map(|zone| move || Room::new(zone));
        let heard = direct.iter().enumerate().map(|(index, sample)| sample + muffled.get(index).unwrap_or(&0.0));
        let wet = self.room.get(start, frames, Room::tail).map_or_else(Vec::new, |room| room.ring(zone, heard));
        let (input, output) = &mut self.sum;
        for stem in
            [clear(plain), direct, muffled, wet].into_iter().filter(|stem| stem.iter().any(|&sample| sample != 0.0))
        {
            input.add(SamplesBuffer::new(STEREO, RATE, stem));
        }
        // With no source the mixer gives nothing rather than silence.
        let sum: Vec<_> = (0..2 * frames).map(|_| output.next().unwrap_or(0.0)).collect();
        let start = sum.iter().any(|sample| sample.abs() > UNLIMITED).then_some(|| Queue::new(STEREO).limit(LIMITER));
        match self.limiter.get(start, frames, |_| LIMITER_TAIL) {
            Some(limiter) => {
                limiter.inner_mut().samples.extend(sum);
                out.extend(limiter);
            }
            None => out.extend(sum),
        }
    }

    /// What is heard through walls, or nothing.
    fn muffle(&mut self, spatial: &[Sends]) -> Vec<f32> {
        let filters = || [(); 2].map(|()| Queue::new(NonZero::<u16>::MIN).low_pass(WALL_CUTOFF));
        let start = spatial.iter().any(|frame| frame.as_array()[2..] != [0.0; 2]).then_some(filters);
        let Some([left, right]) = self.walls.get(start, spatial.len(), |_| FILTER_TAIL) else { return Vec::new() };
        left.inner_mut().samples.extend(spatial.iter().map(|frame| frame.as_array()[2]));
        right.inner_mut().samples.extend(spatial.iter().map(|frame| frame.as_array()[3]));
        left.zip(right).flat_map(<[f32; 2]>::from).collect()
    }
}

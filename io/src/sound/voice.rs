//! One voice's samples: resampled, panned, and ramped so that nothing clicks.

use std::ops::Range;
use std::sync::Arc;

use cuework_config::asset::Sound;
use cuework_systems::Sounding;
use wide::f32x4;

use super::MIX_RATE;
use super::resample::{ONE, Resampler};

/// Frames over which a voice rises at its start and falls at its end: 2 ms.
const EDGE: usize = 96;
/// The fewest frames that a stop or a change of gain takes: 5 ms.
const RAMP: usize = 240;
/// Frames that a voice takes to go behind a wall or to come out: 0.1 s.
const MUFFLING: f32 = 4_800.0;
/// Seconds that a playhead may differ from the simulation's before it is set again.
const SLACK: f64 = 0.002;
/// The most frames that are resampled at once, which bounds the scratch.
const BLOCK: usize = 1_024;

/// A frame of some voices: left and right, and then the left and right that are to be muffled.
pub(super) type Sends = f32x4;

/// The sum of some voices over one step, with a row for each lane of [`Sends`]. Most voices add to only two of those.
pub(super) type Rows = [Vec<f32>; 4];

/// What the simulation says of a voice for one step.
#[derive(Clone)]
pub(super) struct Cue {
    pub id: u32,
    pub is_spatial: bool,
    /// Whether the voice plays to its end with no further cue.
    pub plays_out: bool,
    sound: Arc<Sound>,
    at: u64,
    /// A whole frame.
    end: u64,
    /// For each frame of the mix.
    stride: u64,
    loops: bool,
    /// Left and right.
    gains: [f32; 2],
    muffled: f32,
}

impl Cue {
    pub fn new(Sounding { id, sound, time, end, loops, pitch, gain, pan, muffled }: Sounding<'_>) -> Self {
        let frames = |seconds: f64| seconds * f64::from(sound.rate);
        // Baseline x86-64 has no instruction that rounds.
        let nearest = |value: f64| (value + 0.5) as u64;
        let fixed = |seconds: f64| nearest(frames(seconds) * ONE as f64);
        // The nearer ear hears the whole gain.
        let gains = [-1.0, 1.0].map(|side| gain * (1.0 + side * pan.unwrap_or(0.0)).min(1.0).sqrt());
        let end = nearest(frames(end)).clamp(1, sound.frames() as u64) * ONE;
        let stride = fixed(pitch / f64::from(MIX_RATE)).max(1);
        // A file at the mix's own rate is copied as it is.
        let at = if stride == ONE { nearest(frames(time)) * ONE } else { fixed(time) };
        Self {
            id,
            is_spatial: pan.is_some(),
            plays_out: false,
            sound: sound.clone(),
            at,
            end,
            stride,
            loops,
            gains,
            muffled,
        }
    }

    pub fn playing_out(self) -> Self {
        Self { plays_out: true, ..self }
    }

    fn sends(&self) -> Sends {
        let ([left, right], clear, dull) = (self.gains, 1.0 - self.muffled, self.muffled * Sounding::THROUGH_WALLS);
        Sends::from_array([left * clear, right * clear, left * dull, right * dull])
    }

    /// Fills `out` with one channel from the frame `first` on, or with the mean of both. Past an end it loops or holds still.
    fn read(&self, channel: Option<usize>, mut first: i64, mut out: &mut [f32]) {
        let Sound { channels, samples, .. } = &*self.sound;
        let length = if self.loops { (self.end / ONE) as i64 } else { self.sound.frames() as i64 };
        while !out.is_empty() {
            let from = if self.loops { first.rem_euclid(length) } else { first.clamp(0, length - 1) };
            let run = if self.loops || from == first { length - from } else { 1 };
            let (now, later) = out.split_at_mut((run as usize).min(out.len()));
            let source = &samples[from as usize * channels..][..now.len() * channels];
            let pairs = source.as_chunks::<2>().0;
            match (channels, channel) {
                (1, _) => now.copy_from_slice(source),
                (_, Some(side)) => now.iter_mut().zip(pairs).for_each(|(out, pair)| *out = pair[side & 1]),
                (_, None) => now.iter_mut().zip(pairs).for_each(|(out, [left, right])| *out = (left + right) / 2.0),
            }
            first += now.len() as i64;
            out = later;
        }
    }
}

/// Adds samples to a row, at a gain that changes by `slope` with each.
fn add_ramped(row: &mut [f32], samples: &[f32], ramp: [f32; 2]) {
    #[inline(always)]
    fn add(row: &mut [f32], samples: &[f32], [gain, slope]: [f32; 2]) {
        let pairs = row.iter_mut().zip(samples);
        if slope == 0.0 {
            pairs.for_each(|(out, sample)| *out += gain * sample);
        } else {
            pairs
                .enumerate()
                .for_each(|(index, (out, sample))| *out += (gain + slope * (index as i32 + 1) as f32) * sample);
        }
    }

    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn add_avx2(row: &mut [f32], samples: &[f32], ramp: [f32; 2]) {
            add(row, samples, ramp);
        }
        // SAFETY: The processor has AVX2.
        #[allow(unsafe_code)]
        return unsafe { add_avx2(row, samples, ramp) };
    }
    add(row, samples, ramp);
}

/// What voices share while they play.
#[derive(Default)]
pub(super) struct Scratch {
    resampler: Resampler,
    /// One channel of one block, at the mix's rate.
    samples: Vec<f32>,
}

pub(super) struct Voice {
    /// The voice's cue, as it has been played so far.
    pub now: Cue,
    gains: Sends,
    target: Sends,
    /// Frames until its gains are at the target.
    ramp: usize,
    /// Frames played, as far as [`EDGE`].
    age: usize,
    /// Whether the simulation still has it.
    pub is_cued: bool,
}

impl Voice {
    pub fn new(cue: Cue) -> Self {
        Self { gains: cue.sends(), target: cue.sends(), now: cue, ramp: 0, age: 0, is_cued: true }
    }

    /// Takes a cue for the next `frames`, unless it is for another sound or another place in this one.
    pub fn follow(&mut self, cue: &Cue, frames: usize) -> bool {
        let gap = self.now.at.abs_diff(cue.at);
        let gap = if cue.loops { gap.min(cue.end.abs_diff(gap)) } else { gap };
        // A reload decodes the same file anew.
        let is_same = Arc::ptr_eq(&self.now.sound, &cue.sound) || self.now.sound == cue.sound;
        if !is_same || gap as f64 > SLACK * f64::from(MIX_RATE) * cue.stride as f64 {
            return false;
        }
        let reach = frames as f32 / MUFFLING;
        let muffled = cue.muffled.clamp(self.now.muffled - reach, self.now.muffled + reach);
        self.now = Cue { at: self.now.at, muffled, ..cue.clone() };
        self.is_cued = true;
        if self.now.sends() != self.target {
            (self.target, self.ramp) = (self.now.sends(), frames.max(RAMP));
        }
        true
    }

    /// Has it die away.
    pub fn release(&mut self) {
        (self.target, self.ramp) = (Sends::ZERO, RAMP);
    }

    pub fn is_silent(&self) -> bool {
        self.gains == Sends::ZERO || !(self.now.loops || self.now.at < self.now.end)
    }

    /// Adds its next frames to `out`.
    pub fn play(&mut self, out: &mut Rows, scratch: &mut Scratch) {
        let (frames, slope) = (out[0].len(), (self.target - self.gains) / self.ramp.max(1) as f32);
        let ramped = self.ramp.min(frames);
        let blocks = |from: usize, to: usize| (from..to).step_by(BLOCK).map(move |first| first..to.min(first + BLOCK));
        blocks(0, ramped).for_each(|block| self.play_block(out, block, slope, scratch));
        self.ramp -= ramped;
        if self.ramp == 0 {
            self.gains = self.target;
            blocks(ramped, frames).for_each(|block| self.play_block(out, block, Sends::ZERO, scratch));
        }
    }

    fn play_block(&mut self, out: &mut Rows, block: Range<usize>, slope: Sends, scratch: &mut Scratch) {
        let (Scratch { resampler, samples }, frames) = (scratch, block.len());
        let Cue { at, end, stride, loops, is_spatial, .. } = self.now;
        let count = if loops { frames } else { end.saturating_sub(at).div_ceil(stride).min(frames as u64) as usize };
        let channels: &[_] = match self.now.sound.channels {
            // One that is out of earshot only keeps time.
            _ if count == 0 || (self.gains == Sends::ZERO && slope == Sends::ZERO) => &[],
            2 if !is_spatial => &[(Some(0), [1.0, 0.0, 1.0, 0.0]), (Some(1), [0.0, 1.0, 0.0, 1.0])],
            _ => &[(None, [1.0; 4])],
        };
        for &(channel, sides) in channels {
            resampler.run([at, stride], count, |first, window| self.now.read(channel, first, window), samples);
            self.fade_edges(&mut samples[..count]);
            let (gains, slope) = (self.gains * Sends::from_array(sides), slope * Sends::from_array(sides));
            for ((row, gain), slope) in out.iter_mut().zip(gains.to_array()).zip(slope.to_array()) {
                if gain != 0.0 || slope != 0.0 {
                    add_ramped(&mut row[block.start..][..count], &samples[..count], [gain, slope]);
                }
            }
        }
        let at = at + count as u64 * stride;
        self.now.at = if loops { at % end } else { at };
        self.gains += slope * frames as f32;
        self.age = (self.age + count).min(EDGE);
    }

    /// Fades those of its next frames that are near its start or its end.
    fn fade_edges(&self, samples: &mut [f32]) {
        for (sample, age) in samples.iter_mut().zip(self.age..EDGE) {
            *sample *= age as f32 / EDGE as f32;
        }
        if !self.now.loops {
            let left = (self.now.end - self.now.at) as f64 / self.now.stride as f64;
            for (frame, sample) in samples.iter_mut().enumerate().skip((left - EDGE as f64).ceil() as usize) {
                *sample *= ((left - frame as f64) / EDGE as f64) as f32;
            }
        }
    }
}

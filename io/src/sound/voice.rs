//! One voice's samples: resampled, panned, and ramped so that nothing clicks.

use std::sync::Arc;

use cuework_config::asset::Sound;
use cuework_systems::Sounding;

use super::MIX_RATE;

/// Frames over which a voice rises at its start and falls at its end: 2 ms.
const EDGE: f32 = 96.0;
/// The fewest frames that a stop or a change of gain takes: 5 ms.
const RAMP: usize = 240;
/// Seconds that a playhead may differ from the simulation's before it is set again.
const SLACK: f64 = 0.002;
/// Playheads count frames of the file in fixed point, which neither drifts nor depends on the platform.
const ONE: u64 = 1 << 32;

/// What the simulation says of a voice for one step.
#[derive(Clone)]
pub(super) struct Cue {
    pub id: u32,
    pub bus: Option<u32>,
    sound: Arc<Sound>,
    at: u64,
    end: u64,
    /// For each frame of the mix.
    stride: u64,
    loops: bool,
    /// Left and right.
    gains: [f32; 2],
    is_spatial: bool,
}

impl Cue {
    pub fn new(Sounding { id, sound, time, end, loops, pitch, gain, pan, bus }: Sounding<'_>) -> Self {
        let fixed = |seconds: f64| (seconds * f64::from(sound.rate) * ONE as f64) as u64;
        // The nearer ear hears the whole gain.
        let gains = [-1.0, 1.0].map(|side| gain * (1.0 + side * pan.unwrap_or(0.0)).min(1.0).sqrt());
        let (end, stride) =
            (fixed(end).clamp(1, sound.frames() as u64 * ONE), fixed(pitch / f64::from(MIX_RATE)).max(1));
        Self { id, bus, sound: sound.clone(), at: fixed(time), end, stride, loops, gains, is_spatial: pan.is_some() }
    }
}

pub(super) struct Voice {
    /// The voice's cue, as it has been played so far.
    pub now: Cue,
    target: [f32; 2],
    /// Frames until its gains are there.
    ramp: usize,
    /// Frames played, as far as [`EDGE`].
    age: f32,
    /// Whether the simulation still has it.
    pub is_cued: bool,
}

impl Voice {
    pub fn new(cue: Cue) -> Self {
        Self { target: cue.gains, now: cue, ramp: 0, age: 0.0, is_cued: true }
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
        self.now = Cue { at: self.now.at, gains: self.now.gains, ..cue.clone() };
        self.is_cued = true;
        if cue.gains != self.target {
            (self.target, self.ramp) = (cue.gains, frames.max(RAMP));
        }
        true
    }

    /// Has it die away.
    pub fn release(&mut self) {
        (self.target, self.ramp) = ([0.0; 2], RAMP);
    }

    pub fn is_silent(&self) -> bool {
        self.now.gains == [0.0; 2] || !(self.now.loops || self.now.at < self.now.end)
    }

    /// Adds its next frames to `out`.
    pub fn play(&mut self, out: &mut [[f32; 2]]) {
        let (ramped, steady) = out.split_at_mut(self.ramp.min(out.len()));
        let slopes = [0, 1].map(|side| (self.target[side] - self.now.gains[side]) / self.ramp.max(1) as f32);
        self.stretch(ramped, slopes);
        self.ramp -= ramped.len();
        if self.ramp == 0 {
            self.now.gains = self.target;
            self.stretch(steady, [0.0; 2]);
        }
    }

    fn stretch(&mut self, out: &mut [[f32; 2]], slopes: [f32; 2]) {
        let sound = self.now.sound.clone();
        let (mono, stereo) = (&sound.samples, sound.samples.as_chunks::<2>().0);
        match (sound.channels, self.now.is_spatial) {
            (1, _) => self.resample(out, slopes, mono, |sample| [sample; 2]),
            (_, true) => self.resample(out, slopes, stereo, |[left, right]| [(left + right) / 2.0; 2]),
            (_, false) => self.resample(out, slopes, stereo, |frame| frame),
        }
    }

    fn resample<F: Copy>(
        &mut self,
        mut out: &mut [[f32; 2]],
        slopes: [f32; 2],
        frames: &[F],
        sides: impl Fn(F) -> [f32; 2],
    ) {
        let Cue { mut at, end, stride, loops, mut gains, .. } = self.now;
        let mut add = |out: &mut [f32; 2], at: u64, [this, next]: [F; 2], level: f32| {
            let (this, next, share) = (sides(this), sides(next), (at as u32 >> 8) as f32 / (1 << 24) as f32);
            for side in 0..2 {
                gains[side] += slopes[side];
                out[side] += (this[side] + (next[side] - this[side]) * share) * gains[side] * level;
            }
        };
        // Before this a frame needs no care: it has one after it, and is not yet falling.
        let plain_end = end.saturating_sub(ONE.max(if loops { 0 } else { stride * EDGE as u64 }));
        while !out.is_empty() && (loops || at < end) {
            at %= end;
            let plain = if self.age < EDGE { 0 } else { plain_end.saturating_sub(at).div_ceil(stride) as usize };
            let (now, later) = out.split_at_mut(plain.clamp(1, out.len()));
            if plain == 0 {
                let index = (at / ONE) as usize;
                let next = frames.get(index + 1).unwrap_or(&frames[if loops { 0 } else { index }]);
                let falling = if loops { 1.0 } else { ((end - at) as f32 / stride as f32 / EDGE).min(1.0) };
                add(&mut now[0], at, [frames[index], *next], self.age / EDGE * falling);
                (self.age, at) = ((self.age + 1.0).min(EDGE), at + stride);
            } else {
                for out in now {
                    let index = (at / ONE) as usize;
                    add(out, at, [frames[index], frames[index + 1]], 1.0);
                    at += stride;
                }
            }
            out = later;
        }
        (self.now.at, self.now.gains) = (if loops { at % end } else { at }, gains);
    }
}

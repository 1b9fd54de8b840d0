//! The one mixer behind `--audio`, a host's `mix` and the sound device. It renders what the audio actor says, a step at a time.

use std::collections::{BTreeMap, VecDeque};
#[cfg(feature = "sounds")]
use std::num::NonZero;

use cuework_systems::Engine;
#[cfg(feature = "sounds")]
use rodio::{buffer::SamplesBuffer, mixer::MixerSource};

use super::voice::{Cue, Voice};

/// Frames a second of the mix, which is stereo.
pub const MIX_RATE: u32 = 48_000;
#[cfg(feature = "sounds")]
pub(super) const RATE: NonZero<u32> = NonZero::new(MIX_RATE).unwrap();
#[cfg(feature = "sounds")]
pub(super) const STEREO: NonZero<u16> = NonZero::new(2).unwrap();

/// Turns steps into samples. Noting a step is cheap, and nothing is rendered until samples are asked for.
#[derive(Default)]
pub struct Mixer {
    /// The cues of the steps that wait, oldest first.
    cues: VecDeque<Cue>,
    /// For each of those steps, its numbers of cues and of frames.
    steps: VecDeque<(usize, usize)>,
    /// What earlier steps left over of a frame, in frames times the tick rate.
    remainder: u32,
    voices: BTreeMap<u32, Voice>,
    /// Voices that have been stopped and are dying away.
    tails: Vec<Voice>,
    /// Each bus goes in as one source.
    #[cfg(feature = "sounds")]
    master: Option<(rodio::mixer::Mixer, MixerSource)>,
    /// Rendered and not yet taken.
    samples: VecDeque<f32>,
}

impl Mixer {
    /// Notes the step that `engine` has just taken. Steps that have waited for over a second are dropped.
    pub fn note(&mut self, engine: &Engine) {
        let (rate, before) = (engine.scene().rate.0, self.cues.len());
        self.cues.extend(engine.sounding().map(Cue::new));
        self.steps.push_back((self.cues.len() - before, ((self.remainder + MIX_RATE) / rate) as usize));
        self.remainder = (self.remainder + MIX_RATE) % rate;
        if self.steps.len() > rate as usize {
            self.cues.drain(..self.steps.pop_front().map_or(0, |(cues, _)| cues));
        }
    }

    /// Fills `out` with the oldest samples, left then right, and gives how many there were. The rest is silence.
    pub fn mix(&mut self, out: &mut [f32]) -> usize {
        while self.samples.len() < out.len() && self.render_step() {}
        let count = self.samples.len().min(out.len() & !1);
        out.iter_mut().zip(self.samples.drain(..count)).for_each(|(out, sample)| *out = sample);
        out[count..].fill(0.0);
        count
    }

    fn render_step(&mut self) -> bool {
        let Some((cues, frames)) = self.steps.pop_front() else { return false };
        let mut fresh = Vec::new();
        self.voices.values_mut().for_each(|voice| voice.is_cued = false);
        for cue in self.cues.drain(..cues) {
            if !self.voices.get_mut(&cue.id).is_some_and(|voice| voice.follow(&cue, frames)) {
                fresh.push((cue.id, Voice::new(cue)));
            }
        }
        for (_, mut voice) in self.voices.extract_if(.., |_, voice| !voice.is_cued) {
            voice.release();
            self.tails.push(voice);
        }
        self.voices.extend(fresh);

        let mut buses = BTreeMap::new();
        for voice in self.voices.values_mut().chain(&mut self.tails) {
            voice.play(buses.entry(voice.now.bus).or_insert_with(|| vec![[0.0; 2]; frames]));
        }
        self.tails.retain(|voice| !voice.is_silent());
        self.add_buses(buses.into_values(), frames);
        true
    }

    /// No sound can have been loaded.
    #[cfg(not(feature = "sounds"))]
    fn add_buses(&mut self, _: impl Iterator<Item = Vec<[f32; 2]>>, frames: usize) {
        self.samples.resize(self.samples.len() + 2 * frames, 0.0);
    }

    #[cfg(feature = "sounds")]
    fn add_buses(&mut self, buses: impl Iterator<Item = Vec<[f32; 2]>>, frames: usize) {
        let (input, output) = self.master.get_or_insert_with(|| rodio::mixer::mixer(STEREO, RATE));
        buses.for_each(|bus| input.add(SamplesBuffer::new(STEREO, RATE, bus.into_flattened())));
        // With no source the mixer gives nothing rather than silence.
        self.samples.extend((0..2 * frames).map(|_| output.next().unwrap_or(0.0).clamp(-1.0, 1.0)));
    }
}

//! The one mixer behind `--audio`, a host's `mix` and the sound device. It renders what the audio actor says, a step at a time.

use std::collections::{BTreeMap, VecDeque};

use cuework_systems::{Engine, Reverb};

use super::late::LateSounds;
#[cfg(feature = "sounds")]
use super::master::Master;
use super::voice::{Cue, Rows, Scratch, Sends, Voice};

/// Frames a second of the mix, which is stereo.
pub const MIX_RATE: u32 = 48_000;

/// No sound can have been loaded, so it gives silence.
#[cfg(not(feature = "sounds"))]
#[derive(Default)]
struct Master {}

#[cfg(not(feature = "sounds"))]
impl Master {
    fn render(&mut self, [plain, _]: &[Vec<Sends>; 2], _: Option<Reverb>, out: &mut VecDeque<f32>) {
        out.resize(out.len() + 2 * plain.len(), 0.0);
    }
}

/// Turns steps into samples. Noting a step is cheap, and nothing is rendered until samples are asked for.
#[derive(Default)]
pub struct Mixer {
    /// The cues of the steps that wait, oldest first.
    cues: VecDeque<Cue>,
    /// For each of those steps, its numbers of cues and of frames, and the reverb around the listener.
    steps: VecDeque<(usize, usize, Option<Reverb>)>,
    /// What earlier steps left over of a frame, in frames times the tick rate.
    remainder: u32,
    voices: BTreeMap<u32, Voice>,
    /// Voices that get no more cues: they have been stopped and are dying away, or play out by themselves.
    tails: Vec<Voice>,
    late: LateSounds,
    scratch: Scratch,
    /// The sums of the voices that have no place, and of those that have, for one step.
    rows: [Rows; 2],
    /// The same, frame by frame.
    sums: [Vec<Sends>; 2],
    master: Master,
    /// Rendered and not yet taken.
    samples: VecDeque<f32>,
}

impl Mixer {
    /// Notes the step that `engine` has just taken. Steps that have waited for over a second are dropped.
    pub fn note(&mut self, engine: &Engine) {
        let before = self.cues.len();
        self.cues.extend(engine.sounding().map(Cue::new));
        self.close_step(engine, before);
    }

    /// [`Mixer::note`] for a client that predicts. Of a step that is not new, only short sounds that it has missed are heard.
    pub fn note_predicted(&mut self, engine: &Engine, is_new: bool) {
        if !is_new {
            return self.late.note_retaken(engine);
        }
        let before = self.cues.len();
        self.cues.extend(self.late.waiting.drain(..).map(Cue::playing_out));
        self.cues.extend(self.late.note(engine));
        self.close_step(engine, before);
    }

    /// Makes a step of all but the first `before` cues.
    fn close_step(&mut self, engine: &Engine, before: usize) {
        let rate = engine.scene().rate.0;
        let frames = ((self.remainder + MIX_RATE) / rate) as usize;
        self.steps.push_back((self.cues.len() - before, frames, engine.reverb()));
        self.remainder = (self.remainder + MIX_RATE) % rate;
        if self.steps.len() > rate as usize {
            self.cues.drain(..self.steps.pop_front().map_or(0, |(cues, ..)| cues));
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
        let Some((cues, frames, reverb)) = self.steps.pop_front() else { return false };
        let mut fresh = Vec::new();
        self.voices.values_mut().for_each(|voice| voice.is_cued = false);
        for cue in self.cues.drain(..cues) {
            if cue.plays_out {
                self.tails.push(Voice::new(cue));
            } else if !self.voices.get_mut(&cue.id).is_some_and(|voice| voice.follow(&cue, frames)) {
                fresh.push((cue.id, Voice::new(cue)));
            }
        }
        for (_, mut voice) in self.voices.extract_if(.., |_, voice| !voice.is_cued) {
            voice.release();
            self.tails.push(voice);
        }
        self.voices.extend(fresh);

        for row in self.rows.as_flattened_mut() {
            row.clear();
            row.resize(frames, 0.0);
        }
        for voice in self.voices.values_mut().chain(&mut self.tails) {
            voice.play(&mut self.rows[usize::from(voice.now.is_spatial)], &mut self.scratch);
        }
        for (sum, rows) in self.sums.iter_mut().zip(&self.rows) {
            sum.clear();
            sum.extend((0..frames).map(|frame| Sends::from_array(rows.each_ref().map(|row| row[frame]))));
        }
        self.tails.retain(|voice| !voice.is_silent());
        self.master.render(&self.sums, reverb, &mut self.samples);
        true
    }
}

//! The one mixer behind `--audio`, a host's `mix` and the sound device. It renders what the audio actor says, a step at a time.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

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

/// The steps that have been noted and not yet rendered, oldest first. Each has its cues, its number of frames, and the
/// reverb around the listener.
type Steps = VecDeque<(Vec<Cue>, usize, Option<Reverb>)>;

/// Turns steps into samples. Noting a step is cheap, and nothing is rendered until samples are asked for.
#[derive(Default)]
pub struct Mixer {
    /// What earlier steps left over of a frame, in frames times the tick rate.
    remainder: u32,
    late: LateSounds,
    handle: MixHandle,
}

/// Takes a simulation's sound on any thread, such as a sound device's, and never waits for a step.
#[derive(Clone, Default)]
pub struct MixHandle(Arc<(Mutex<Steps>, Mutex<Output>)>);

#[derive(Default)]
struct Output {
    voices: BTreeMap<u32, Voice>,
    /// Voices that get no more cues: they have been stopped and are dying away, or play out by themselves.
    tails: Vec<Voice>,
    scratch: Scratch,
    /// The sums of the voices that have no place, and of those that have, for one step.
    rows: [Rows; 2],
    /// The same, frame by frame.
    sums: [Vec<Sends>; 2],
    master: Master,
    /// Rendered and not yet taken.
    samples: VecDeque<f32>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mixer {
    /// Notes the step that `engine` has just taken. Steps that have waited for over a second are dropped.
    pub fn note(&mut self, engine: &Engine) {
        self.add_step(engine, engine.sounding().map(Cue::new).collect());
    }

    /// [`Mixer::note`] for a client that predicts. Of a step that is not new, only short sounds that it has missed are heard.
    pub fn note_predicted(&mut self, engine: &Engine, is_new: bool) {
        if !is_new {
            return self.late.note_retaken(engine);
        }
        let mut cues: Vec<_> = self.late.waiting.drain(..).map(Cue::playing_out).collect();
        cues.extend(self.late.note(engine));
        self.add_step(engine, cues);
    }

    fn add_step(&mut self, engine: &Engine, cues: Vec<Cue>) {
        let rate = engine.scene().rate.0;
        let step = (cues, ((self.remainder + MIX_RATE) / rate) as usize, engine.reverb());
        self.remainder = (self.remainder + MIX_RATE) % rate;
        let mut steps = lock(&self.handle.0.0);
        steps.push_back(step);
        if steps.len() > rate as usize {
            steps.pop_front();
        }
    }

    /// See [`MixHandle::mix`].
    pub fn mix(&self, out: &mut [f32]) -> usize {
        self.handle.mix(out)
    }

    /// For another thread.
    pub fn handle(&self) -> MixHandle {
        self.handle.clone()
    }
}

impl MixHandle {
    /// Fills `buffer` with the oldest samples, left then right, and gives how many there were. The rest is silence.
    pub fn mix(&self, buffer: &mut [f32]) -> usize {
        let ((steps, _), output) = (&*self.0, &mut *lock(&self.0.1));
        while output.samples.len() < buffer.len() {
            let Some((cues, frames, reverb)) = lock(steps).pop_front() else { break };
            output.render_step(cues, frames, reverb);
        }
        let count = output.samples.len().min(buffer.len() & !1);
        buffer.iter_mut().zip(output.samples.drain(..count)).for_each(|(out, sample)| *out = sample);
        buffer[count..].fill(0.0);
        count
    }
}

impl std::fmt::Debug for MixHandle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MixHandle").finish_non_exhaustive()
    }
}

impl Output {
    fn render_step(&mut self, cues: Vec<Cue>, frames: usize, reverb: Option<Reverb>) {
        let mut fresh = Vec::new();
        self.voices.values_mut().for_each(|voice| voice.is_cued = false);
        for cue in cues {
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
    }
}

//! Short sounds that a predicting client learns of after they have begun, such as another player's button.
//!
//! Joining one where it has got to would cut off its attack, or miss it altogether. So it is played late, from its start.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_config::asset::Sound;
use cuework_systems::{Engine, Sounding};

use super::voice::Cue;

/// A longer sound is joined where it has got to, so that it stays in step with the world.
const SHORT_SECONDS: f64 = 1.0;
/// A sound that begins this soon after the same file did is taken for that one, which a rollback has moved.
const ECHO_SECONDS: f64 = 0.25;

struct Known {
    sound: Arc<Sound>,
    /// The first and the last step in which it was met.
    steps: [u64; 2],
    is_late: bool,
}

#[derive(Default)]
pub(super) struct LateSounds {
    /// By the ids of their voices.
    known: BTreeMap<u32, Known>,
    /// Counts the steps that have been heard.
    step: u64,
    /// Those that are to begin with the next of those.
    pub waiting: Vec<Cue>,
}

impl LateSounds {
    /// Notes a voice, and says whether it is played late.
    fn meet(&mut self, voice: &Sounding<'_>, is_late: bool) -> bool {
        let new = || Known { sound: voice.sound.clone(), steps: [self.step; 2], is_late };
        let known = self.known.entry(voice.id).or_insert_with(new);
        known.steps[1] = self.step;
        known.is_late
    }

    /// Looks at a step that has been taken again, and so is not heard.
    pub fn note_retaken(&mut self, engine: &Engine) {
        let echo = (ECHO_SECONDS * f64::from(engine.scene().rate.0)) as u64;
        for voice in engine.sounding() {
            let is_echo = |known: &Known| Arc::ptr_eq(&known.sound, voice.sound) && known.steps[0] + echo >= self.step;
            let is_missed = !self.known.contains_key(&voice.id)
                && !voice.loops
                && voice.end - voice.time <= SHORT_SECONDS * voice.pitch
                && !self.known.values().any(is_echo);
            self.meet(&voice, is_missed);
            self.waiting.extend(is_missed.then(|| Cue::new(voice)));
        }
    }

    /// The cues of a step that is heard, without the voices that are played late.
    pub fn note<'a>(&'a mut self, engine: &'a Engine) -> impl Iterator<Item = Cue> {
        self.step += 1;
        let memory = 2 * u64::from(engine.scene().rate.0);
        self.known.retain(|_, known| known.steps[1] + memory >= self.step);
        engine.sounding().filter(|voice| !self.meet(voice, false)).map(Cue::new)
    }
}

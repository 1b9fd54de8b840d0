//! What a predicting client does with the simulation that runs ahead. That one has no log, and keeps no events.

use super::Simulation;
use crate::{Command, Error, Event, EventKind};

fn starts_sound(events: &[Event]) -> bool {
    events.iter().any(|event| matches!(event.kind, EventKind::SoundStarted { .. }))
}

impl Simulation {
    pub(crate) fn engine_mut(&mut self) -> &mut cuework_systems::Engine {
        &mut self.session.engine
    }

    /// Goes back to how `confirmed` stands, which has the same scene.
    pub(crate) fn go_back_to(&mut self, confirmed: &Self) {
        self.session.adopt(confirmed.session.engine.snapshot());
    }

    /// Becomes `confirmed` after a snapshot, which may have brought another scene.
    pub(crate) fn begin_from(&mut self, confirmed: &Self) -> Result<(), Error> {
        self.follow(confirmed.scene(), &confirmed.save_bytes()?, false)?;
        self.events.clear();
        Ok(())
    }

    /// Has short sounds be heard that the last step of `confirmed` began, by its `events`, and that were not predicted.
    pub(crate) fn hear_missed(&mut self, confirmed: &Self, events: &[Event]) {
        if starts_sound(events) {
            self.mixer.note_predicted(&confirmed.session.engine, false);
        }
    }

    /// Takes a step with these commands, and gives its events. Only one that `is_new` is heard.
    pub(crate) fn predict(&mut self, commands: &[Command], is_new: bool) -> Result<Vec<Event>, Error> {
        self.session.step(commands, &mut self.events)?;
        self.translate_events(0);
        if is_new || starts_sound(&self.events) {
            self.mixer.note_predicted(&self.session.engine, is_new);
        }
        Ok(std::mem::take(&mut self.events))
    }
}

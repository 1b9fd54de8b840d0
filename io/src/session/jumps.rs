//! The changes of a world that are not steps: loads, rollbacks and reloads.

use std::sync::Arc;

use cuework_systems::protocol::Event;
use cuework_systems::{Engine, Level, Pin, State};

use super::{Logging, Session, SoundSource};
use crate::error::Flaw;
use crate::log::Entry;
use crate::save;

impl Session {
    /// Tells the observer of events that no step gave.
    fn report(&mut self, events: &[Event]) {
        if let Some(observer) = self.observer.as_deref_mut() {
            self.is_at_break |= observer.reported(events);
        }
    }

    /// Whether an event of a load or a reload has met the observer's breakpoint since the last step or call of this.
    pub fn take_break(&mut self) -> bool {
        std::mem::take(&mut self.is_at_break)
    }

    /// Resumes from a save, and adds what has no place to `events`. One that is refused changes nothing.
    ///
    /// Unless `may_lose_most`, it refuses a save that most would be dropped of, or that needs a system which is missing.
    pub fn load(&mut self, save: &[u8], may_lose_most: bool, events: &mut Vec<Event>) -> Result<(), Flaw> {
        let known = events.len();
        events.extend(save::load(save, &mut self.engine, may_lose_most)?);
        self.jumped(|engine| Arc::new(engine.snapshot()), false);
        self.journal.clear();
        self.supply_sounds(&[], true);
        events.extend(self.engine.lost_sounds());
        self.report(&events[known..]);
        let tick = self.engine.tick();
        self.note(|| Entry::Restore(tick, save.to_vec()));
        Ok(())
    }

    /// Goes back, or on, to a snapshot of the same scene. The steps that are taken again give only what is news.
    pub fn roll_back(&mut self, state: &Arc<State>, pin: &Pin) {
        self.engine.roll_back(State::clone(state));
        self.journal.go_to(pin);
        self.jumped(|_| state.clone(), true);
        self.supply_sounds(&[], true);
        if self.logging != Logging::Off {
            self.entries.push(Entry::Rollback(state.tick(), save::encode(state, self.engine.scene())));
        }
    }

    /// Goes to a state of the same scene, in a session that has no log and no observer.
    pub fn adopt(&mut self, state: State) {
        self.engine.roll_back(state);
        self.supply_sounds(&[], true);
    }

    /// [`Session::roll_back`] as a log has it, which is a save.
    pub(crate) fn replay_rollback(&mut self, save: &[u8], events: &mut Vec<Event>) -> Result<(), Flaw> {
        events.extend(save::load(save, &mut self.engine, true)?);
        self.journal.go_to(&Pin::new(self.engine.tick()));
        Ok(())
    }

    /// Has the steps to come count as new, whatever was rolled back.
    pub fn forget_future(&mut self) {
        self.journal.clear();
        let tick = self.engine.tick();
        self.note(|| Entry::Rollback(tick, Vec::new()));
    }

    /// Goes on in another scene, whose sounds come from `source`, and adds what that changes to `events`.
    pub fn reload(&mut self, level: Level, source: SoundSource, events: &mut Vec<Event>) {
        let known = events.len();
        if self.logging == Logging::All {
            self.entries.push(Entry::Reload(self.engine.tick(), Ok(level.bundle.clone())));
        }
        self.engine.reload(level, events);
        if let Some(observer) = self.observer.as_deref_mut() {
            observer.reloaded(&self.engine);
        }
        self.journal.clear();
        self.set_sound_source(source);
        self.supply_sounds(&[], true);
        events.extend(self.engine.lost_sounds());
        self.report(&events[known..]);
    }

    /// Has another world take this one's place, in a session that has no log. An observer's history begins anew.
    pub fn restart(&mut self, engine: Engine, source: SoundSource) {
        self.engine = engine;
        self.journal.clear();
        self.set_sound_source(source);
        self.jumped(|engine| Arc::new(engine.snapshot()), false);
    }

    /// Reports a `reload_scene` whose scene was refused.
    pub fn refuse_reload(&mut self, message: String, events: &mut Vec<Event>) {
        let (tick, event) = (self.engine.tick(), self.engine.reload_failed(message.clone()));
        self.report(std::slice::from_ref(&event));
        events.push(event);
        self.note(|| Entry::Reload(tick, Err(message)));
    }
}

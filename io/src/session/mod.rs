//! An engine with all that goes on around its steps: its sounds, its log, its checkpoints, its rollbacks and its dashboard.
//!
//! An embedded, a served, a replayed and an inspected world are each a [`Session`]. They differ only in where their commands
//! come from, and where the entries of their log go.

mod jumps;
mod observer;
mod sounds;

use std::sync::Arc;

use cuework_actors::scheduler::Failure;
use cuework_actors::workers::ProcessBound;
use cuework_systems::protocol::{Command, Event};
use cuework_systems::{Engine, Journal, State};

pub use observer::Observer;
pub use sounds::SoundSource;

use crate::log::Entry;
use crate::sound::SoundFiles;

/// Seeking to any tick costs at most this many steps.
const CHECKPOINT_TICKS: u32 = 600;

/// What a session notes for a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logging {
    /// Nothing.
    Off,
    /// All that it does.
    All,
    /// All but commands and reloads, which a server writes before it acknowledges them.
    WriteAhead,
}

/// How a step went.
pub struct Stepped {
    /// False if it had been taken before a rollback, so that it has been heard already.
    pub is_new: bool,
    /// Whether an event met the observer's breakpoint.
    pub is_at_break: bool,
    /// The sound files that were read for it.
    pub sounds: SoundFiles,
}

/// One world.
pub struct Session {
    /// The world's state. A change that does not go through the session is neither logged nor observed.
    pub engine: Engine,
    /// The steps that a rollback could take again.
    pub journal: Journal,
    source: SoundSource,
    /// The files of the sounds in the engine's cache.
    files: SoundFiles,
    logging: Logging,
    /// What has been noted for the log, and not yet taken.
    entries: Vec<Entry>,
    since_checkpoint: u32,
    observer: Option<ProcessBound<Box<dyn Observer>>>,
    /// See [`Session::take_break`].
    is_at_break: bool,
}

impl Session {
    /// One that has no log and no observer.
    pub fn new(engine: Engine, source: SoundSource) -> Self {
        let (journal, files, entries) = Default::default();
        Self {
            engine,
            journal,
            source,
            files,
            logging: Logging::Off,
            entries,
            since_checkpoint: 0,
            observer: None,
            is_at_break: false,
        }
    }

    /// Takes one step with `commands`, none of which is a read or a reload, and adds what is news to `events`.
    pub fn step(&mut self, commands: &[Command], events: &mut Vec<Event>) -> Result<Stepped, Failure> {
        self.step_by(commands, events, Engine::step)
    }

    /// [`Session::step`], with `take` in place of [`Engine::step`].
    pub fn step_by<E>(
        &mut self,
        commands: &[Command],
        events: &mut Vec<Event>,
        take: impl Fn(&mut Engine, &[Command], &mut Vec<Event>) -> Result<(), E>,
    ) -> Result<Stepped, E> {
        let mut sounds = self.supply_sounds(commands, false);
        let (tick, known, mut outcome) = (self.engine.tick(), events.len(), Ok(()));
        self.observer.take_if(|observer| observer.is_abandoned());
        let mut step = || outcome = take(&mut self.engine, commands, events);
        match self.observer.as_deref_mut() {
            Some(observer) => observer.watch(&mut step),
            None => step(),
        }
        if self.logging != Logging::Off {
            let commands = if self.logging == Logging::All { commands.to_vec() } else { Vec::new() };
            let digests = self.engine.check().is_ok().then(|| self.engine.digests());
            self.entries.push(Entry::Step { tick, commands, digests });
        }
        outcome?;
        if self.engine.has_jumped() {
            sounds.extend(self.supply_sounds(&[], true));
        }
        let observer = self.observer.as_deref_mut();
        let is_at_break = observer.is_some_and(|observer| observer.stepped(commands, &events[known..], &self.engine));
        let is_at_break = self.take_break() || is_at_break;
        self.since_checkpoint += 1;
        if self.since_checkpoint == CHECKPOINT_TICKS {
            self.since_checkpoint = 0;
            if self.logging != Logging::Off || self.observer.is_some() {
                let state = Arc::new(self.engine.snapshot());
                self.note(|| Entry::Checkpoint(state.clone()));
                self.jumped(|_| state, true);
            }
        }
        Ok(Stepped { is_new: self.journal.note(tick, events, known), is_at_break, sounds })
    }

    /// Begins a stretch of steps from a state that the log has. It is of the same run as the last if it `follows`.
    fn jumped(&mut self, state: impl FnOnce(&Engine) -> Arc<State>, follows: bool) {
        self.since_checkpoint = 0;
        if let Some(observer) = self.observer.as_deref_mut() {
            observer.jumped(state(&self.engine), &self.engine, follows);
        }
    }

    fn note(&mut self, entry: impl FnOnce() -> Entry) {
        if self.logging != Logging::Off {
            self.entries.push(entry());
        }
    }

    /// The entries that a new log needs after its first state: the files of the voices that are playing.
    ///
    /// Every other sound is forgotten, so that it is logged again when it is next named.
    pub fn log_head(&mut self) -> Vec<Entry> {
        self.keep_only_playing_sounds();
        let tick = self.engine.tick();
        self.files.iter().map(|(path, file)| Entry::Asset(tick, (path.clone(), Ok(file.clone())))).collect()
    }

    /// Notes entries for a new log from now on, and forgets those that have not been taken.
    pub fn set_logging(&mut self, logging: Logging) {
        self.logging = logging;
        self.entries.clear();
        if logging != Logging::Off {
            self.jumped(|engine| Arc::new(engine.snapshot()), true);
        }
    }

    /// Whether a second's worth of entries waits, which is all that a crash may lose.
    pub fn has_full_batch(&self) -> bool {
        self.entries.len() >= self.engine.scene().rate.0 as usize
    }

    /// Takes what has been noted for the log.
    pub fn take_entries(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.entries)
    }

    /// Has `observer` told of all that happens from now on, in place of any other.
    pub fn observe(&mut self, observer: Option<Box<dyn Observer>>) {
        self.observer = observer.map(ProcessBound::new);
        if let Some(observer) = self.observer.as_deref_mut() {
            observer.jumped(Arc::new(self.engine.snapshot()), &self.engine, true);
            for (path, sound) in self.engine.sound_cache() {
                observer.sound(path.clone(), sound.clone());
            }
        }
    }

    /// See [`Observer::pace`].
    pub fn pace(&self, most: u32) -> (f64, u32) {
        self.observer.as_deref().map_or((1.0, 0), |observer| observer.pace(most))
    }
}

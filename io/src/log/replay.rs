//! Runs a log again and checks its hashes.

use std::collections::VecDeque;
use std::path::PathBuf;

use cuework_actors::protocol::{Event, EventKind};
use cuework_actors::runtime::{Failure, Tuning};
use cuework_config::{Bundle, Faults, Tick};
use cuework_systems::{Engine, Level, SIMULATION_VERSION, State};

use super::reader::Entry;
use super::{Asset, Log, hexadecimal};
use crate::assets::Carried;
use crate::error::{FileError, damaged};
use crate::journal::{Journal, Pin};
use crate::{save, sound};

/// Why a replay cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// The log is not sound.
    #[error(transparent)]
    File(#[from] FileError),
    /// The scene in it does not compile.
    #[error(transparent)]
    Scene(#[from] Faults),
    /// A step panicked.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// A step ended on another hash than the log's.
    #[error("the replay diverged in step {tick}: the hash of `{part}` is {found}, and the log has {logged}")]
    #[allow(missing_docs)]
    Diverged { tick: Tick, part: String, found: String, logged: String },
}

/// A log that is being played.
pub struct Replay {
    /// The simulation, as far as it has got.
    pub engine: Engine,
    path: PathBuf,
    entries: std::iter::Peekable<std::vec::IntoIter<Entry>>,
    /// Another simulation version's hashes and checkpoints mean nothing to this one.
    is_checked: bool,
    journal: Journal,
    /// For each rollback to come, the earliest tick that it or a later one goes back to.
    rollbacks: VecDeque<Pin>,
    is_retaken: bool,
}

fn compile(bundle: &Bundle) -> Result<Level, Faults> {
    crate::compile(&bundle.entry, &Carried(bundle))
}

fn supply(engine: &mut Engine, (path, bytes): Asset) {
    let sound = bytes.and_then(|bytes| sound::open(&path, bytes)).map(|(_, sound)| sound);
    engine.sound_cache().insert(path, sound);
}

impl Replay {
    /// Gets ready to play `log` from its last checkpoint at or before `from`.
    pub fn new(log: Log, tuning: Tuning, from: Tick) -> Result<Self, ReplayError> {
        let Log { path, bundle, mut entries, simulation_version, .. } = log;

        let is_checked = simulation_version == SIMULATION_VERSION;
        let before = entries.iter().take_while(|entry| !matches!(entry, Entry::Step(step, _) if step.tick >= from));
        let seek = before.enumerate().filter_map(|(index, entry)| match entry {
            Entry::Checkpoint(tick, state) if is_checked && *tick <= from => Some((index, Some(state))),
            Entry::Restore(tick, _) | Entry::Rollback(tick, _) if *tick <= from && from > 0 => Some((index, None)),
            _ => None,
        });
        let (first, checkpoint) = seek.last().unwrap_or((0, None));
        let state = checkpoint
            .map(|state| save::decode_exact(state).map_err(|how| FileError::new(&path, damaged("log", how))))
            .transpose()?;
        let reloaded = entries[..first].iter().enumerate().rev().find_map(|(index, entry)| match entry {
            Entry::Reload(Ok(bundle)) => Some((index, bundle)),
            _ => None,
        });
        let (since, bundle) = reloaded.unwrap_or((0, &bundle));
        let scene = compile(bundle)?;
        let state = state.unwrap_or_else(|| State::initial(&scene));
        let mut engine = Engine::new(scene, state, tuning);
        for entry in entries.drain(..first).skip(since) {
            if let Entry::Asset(asset) = entry {
                supply(&mut engine, asset);
            }
        }
        let mut rollbacks = VecDeque::<Pin>::new();
        for entry in entries.iter().rev() {
            if let Entry::Rollback(tick, _) = *entry {
                rollbacks.push_front(Pin::new(rollbacks.front().map_or(tick, |later| tick.min(**later))));
            }
        }
        let (entries, journal) = (entries.into_iter().peekable(), Journal::default());
        rollbacks.front().into_iter().for_each(|pin| journal.keep(pin));
        Ok(Self { engine, path, entries, is_checked, journal, rollbacks, is_retaken: false })
    }

    /// Whether the last step had been taken before a rollback, so that it has been heard already.
    pub fn is_retaken(&self) -> bool {
        self.is_retaken
    }

    /// The number of steps that are left.
    pub fn remaining(&self) -> usize {
        self.entries.len()
    }

    fn load(&mut self, save: &[u8], events: &mut Vec<Event>) -> Result<(), FileError> {
        events.extend(save::load(save, &mut self.engine, true).map_err(|flaw| FileError::new(&self.path, flaw))?);
        Ok(())
    }

    /// Takes the sounds that follow a load or a reload, and tells of the voices that are still without.
    fn supply_voices(&mut self, events: &mut Vec<Event>) {
        while let Some(Entry::Asset(asset)) = self.entries.next_if(|entry| matches!(entry, Entry::Asset(_))) {
            supply(&mut self.engine, asset);
        }
        events.extend(self.engine.lost_sounds());
    }

    /// Takes the next step, unless there is none before tick `to`. Says whether it took one.
    pub fn step(&mut self, to: Tick, events: &mut Vec<Event>) -> Result<bool, ReplayError> {
        let is_due = |entry: &Entry, now: Tick| match entry {
            Entry::Step(step, _) => step.tick < to,
            Entry::Reload(_) => now < to,
            _ => true,
        };
        while let Some(entry) = self.entries.next_if(|entry| is_due(entry, self.engine.tick())) {
            match entry {
                Entry::Checkpoint(..) => {}
                Entry::Asset(asset) => supply(&mut self.engine, asset),
                Entry::Reload(Ok(bundle)) => {
                    self.engine.reload(compile(&bundle)?, events);
                    self.supply_voices(events);
                    self.journal.clear();
                }
                Entry::Reload(Err(message)) => {
                    events.push(Event::new(self.engine.tick(), EventKind::reload(Err(message))))
                }
                Entry::Restore(_, save) => {
                    self.load(&save, events)?;
                    self.supply_voices(events);
                    self.journal.clear();
                }
                Entry::Rollback(tick, save) => {
                    self.load(&save, events)?;
                    self.journal.go_to(&Pin::new(tick));
                    self.rollbacks.pop_front();
                    self.rollbacks.front().into_iter().for_each(|pin| self.journal.keep(pin));
                }
                Entry::Forget => self.journal.clear(),
                Entry::Step(step, commands) => {
                    if step.tick != self.engine.tick() {
                        let how = format!("step {} comes where step {} should", step.tick, self.engine.tick());
                        return Err(FileError::new(&self.path, damaged("log", how)).into());
                    }
                    let known = events.len();
                    self.engine.step(&commands, events)?;
                    self.is_retaken = !self.journal.note(step.tick, events, known);
                    let found = hexadecimal(&self.engine.digests());
                    return match step
                        .digests
                        .into_iter()
                        .find(|(part, logged)| self.is_checked && found.get(part) != Some(logged))
                    {
                        Some((part, logged)) => Err(ReplayError::Diverged {
                            tick: step.tick,
                            found: found.get(&part).cloned().unwrap_or_default(),
                            part,
                            logged,
                        }),
                        None => Ok(true),
                    };
                }
            }
        }
        Ok(false)
    }
}

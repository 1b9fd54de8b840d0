//! Runs a log again and checks its hashes.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use cuework_actors::scheduler::Failure;
use cuework_actors::workers::Tuning;
use cuework_config::asset::Sound;
use cuework_config::{Faults, Tick};
use cuework_systems::protocol::Event;
use cuework_systems::{Engine, Pin, SoundCache, State};

use super::reader::Logged;
use super::{Log, StepRecord, hexadecimal};
use crate::error::{FileError, damaged, lacks_command};
use crate::{Session, SoundSource, compile_bundle, save, sound};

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
    pub session: Session,
    path: PathBuf,
    entries: std::iter::Peekable<std::vec::IntoIter<Logged>>,
    /// Another version's hashes and checkpoints mean nothing to this one.
    is_checked: bool,
    /// For each rollback to come, the earliest tick that it or a later one goes back to.
    rollbacks: VecDeque<Pin>,
    is_retaken: bool,
}

/// A sound, or why its file could not be used.
type Decoded = Result<Arc<Sound>, String>;

/// The sound that an entry has, decoded.
fn sound_of(entry: Logged) -> Option<(Arc<str>, Decoded)> {
    let Logged::Asset((path, bytes)) = entry else { return None };
    let sound = bytes.and_then(|bytes| sound::open(&path, bytes)).map(|(_, sound)| sound);
    Some((path, sound))
}

impl Replay {
    /// Gets ready to play `log` from its last checkpoint at or before `from`.
    pub fn new(log: Log, tuning: Tuning, from: Tick) -> Result<Self, ReplayError> {
        let is_checked = log.other_version().is_none();
        let Log { path, bundle, mut entries, .. } = log;
        let before = entries.iter().take_while(|entry| !matches!(entry, Logged::Step(step, _) if step.tick >= from));
        let seek = before.enumerate().filter_map(|(index, entry)| match entry {
            Logged::Checkpoint(tick, state) if is_checked && *tick <= from => Some((index, Some(state))),
            Logged::Restore(tick, _) | Logged::Rollback(tick, _) if *tick <= from && from > 0 => Some((index, None)),
            _ => None,
        });
        let (first, checkpoint) = seek.last().unwrap_or((0, None));
        let state = checkpoint
            .map(|state| save::decode_exact(state).map_err(|how| FileError::new(&path, damaged("log", how))))
            .transpose()?;
        let reloaded = entries[..first].iter().enumerate().rev().find_map(|(index, entry)| match entry {
            Logged::Reload(Ok(bundle)) => Some((index, bundle)),
            _ => None,
        });
        let (since, bundle) = reloaded.unwrap_or((0, &bundle));
        let scene = compile_bundle(bundle)?;
        let state = state.unwrap_or_else(|| State::initial(&scene));
        let mut session = Session::new(Engine::new(scene, state, tuning), SoundSource::Given(SoundCache::new()));
        session.engine.sound_cache().extend(entries.drain(..first).skip(since).filter_map(sound_of));
        let mut rollbacks = VecDeque::<Pin>::new();
        for entry in entries.iter().rev() {
            if let Logged::Rollback(tick, _) = *entry {
                rollbacks.push_front(Pin::new(rollbacks.front().map_or(tick, |later| tick.min(**later))));
            }
        }
        if let Some(pin) = rollbacks.front() {
            session.journal.keep(pin);
        }
        Ok(Self { session, path, entries: entries.into_iter().peekable(), is_checked, rollbacks, is_retaken: false })
    }

    /// Whether the last step had been taken before a rollback, so that it has been heard already.
    pub fn is_retaken(&self) -> bool {
        self.is_retaken
    }

    /// The number of steps that are left.
    pub fn remaining(&self) -> usize {
        self.entries.len()
    }

    /// Takes the sounds that follow a load or a reload, which are those of its voices.
    fn sounds_of_voices(&mut self) -> SoundCache {
        std::iter::from_fn(|| self.entries.next_if(|entry| matches!(entry, Logged::Asset(_))))
            .filter_map(sound_of)
            .collect()
    }

    fn check_hashes(&mut self, step: StepRecord) -> Result<(), ReplayError> {
        if !self.is_checked || step.digests.is_empty() {
            return Ok(());
        }
        let found = hexadecimal(&self.session.engine.digests());
        let Some(part) =
            step.digests.keys().chain(found.keys()).find(|&part| found.get(part) != step.digests.get(part))
        else {
            return Ok(());
        };
        // A system that holds nothing has no hash.
        let [found, logged] =
            [&found, &step.digests].map(|hashes| hashes.get(part).map_or("none", String::as_str).to_owned());
        Err(ReplayError::Diverged { tick: step.tick, part: part.clone(), found, logged })
    }

    /// Takes the next step, unless there is none before tick `to`. Says whether it took one.
    pub fn step(&mut self, to: Tick, events: &mut Vec<Event>) -> Result<bool, ReplayError> {
        let is_due = |entry: &Logged, now: Tick| match entry {
            Logged::Step(step, _) => step.tick < to,
            Logged::Reload(_) => now < to,
            _ => true,
        };
        while let Some(entry) = self.entries.next_if(|entry| is_due(entry, self.session.engine.tick())) {
            match entry {
                Logged::Checkpoint(..) => {}
                Logged::Asset(_) => self.session.engine.sound_cache().extend(sound_of(entry)),
                Logged::Reload(Ok(bundle)) => {
                    let sounds = SoundSource::Given(self.sounds_of_voices());
                    self.session.reload(compile_bundle(&bundle)?, sounds, events);
                }
                Logged::Reload(Err(message)) => self.session.refuse_reload(message, events),
                Logged::Restore(_, save) => {
                    let sounds = self.sounds_of_voices();
                    self.session.engine.sound_cache().extend(sounds);
                    self.session.load(&save, true, events).map_err(|flaw| FileError::new(&self.path, flaw))?;
                }
                Logged::Rollback(_, save) => {
                    self.session.replay_rollback(&save, events).map_err(|flaw| FileError::new(&self.path, flaw))?;
                    self.rollbacks.pop_front();
                    if let Some(pin) = self.rollbacks.front() {
                        self.session.journal.keep(pin);
                    }
                }
                Logged::Foreign(name) => return Err(FileError::new(&self.path, lacks_command(&name)).into()),
                Logged::Forget => self.session.forget_future(),
                Logged::Step(step, commands) => {
                    let now = self.session.engine.tick();
                    if step.tick != now {
                        let how = format!("step {} comes where step {now} should", step.tick);
                        return Err(FileError::new(&self.path, damaged("log", how)).into());
                    }
                    self.is_retaken = !self.session.step(&commands, events)?.is_new;
                    return self.check_hashes(step).map(|()| true);
                }
            }
        }
        Ok(false)
    }
}

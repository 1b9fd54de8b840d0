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
    /// What is still to be done to it.
    pub playhead: Playhead,
}

/// The rest of a log that is being played.
pub struct Playhead {
    path: PathBuf,
    entries: std::iter::Peekable<std::vec::IntoIter<Logged>>,
    /// Another version's hashes and checkpoints mean nothing to this one.
    is_checked: bool,
    /// For each rollback to come, the earliest tick that it or a later one goes back to.
    rollbacks: VecDeque<Pin>,
    is_retaken: bool,
    steps_left: u64,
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
        let steps_left = entries.iter().filter(|entry| matches!(entry, Logged::Step(..))).count() as u64;
        let entries = entries.into_iter().peekable();
        Ok(Self { session, playhead: Playhead { path, entries, is_checked, rollbacks, is_retaken: false, steps_left } })
    }

    /// As [`Playhead::step`].
    pub fn step(&mut self, to: Tick, events: &mut Vec<Event>) -> Result<bool, ReplayError> {
        self.playhead.step(&mut self.session, to, events)
    }
}

impl Playhead {
    /// Whether the log is of this version, so that its hashes are checked.
    pub fn is_checked(&self) -> bool {
        self.is_checked
    }

    /// Whether the last step had been taken before a rollback, so that it has been heard already.
    pub fn is_retaken(&self) -> bool {
        self.is_retaken
    }

    /// The number of steps that are left.
    pub fn steps_left(&self) -> u64 {
        self.steps_left
    }

    /// Takes the sounds that follow a load or a reload, which are those of its voices.
    fn sounds_of_voices(&mut self) -> SoundCache {
        std::iter::from_fn(|| self.entries.next_if(|entry| matches!(entry, Logged::Asset(_))))
            .filter_map(sound_of)
            .collect()
    }

    fn check_hashes(&self, session: &mut Session, step: StepRecord) -> Result<(), ReplayError> {
        if !self.is_checked || step.digests.is_empty() {
            return Ok(());
        }
        let found = hexadecimal(&session.engine.digests());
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
    pub fn step(&mut self, session: &mut Session, to: Tick, events: &mut Vec<Event>) -> Result<bool, ReplayError> {
        let is_due = |entry: &Logged, now: Tick| match entry {
            Logged::Step(step, _) => step.tick < to,
            Logged::Reload(_) => now < to,
            _ => true,
        };
        while let Some(entry) = self.entries.next_if(|entry| is_due(entry, session.engine.tick())) {
            match entry {
                Logged::Checkpoint(..) => {}
                Logged::Asset(_) => session.engine.sound_cache().extend(sound_of(entry)),
                Logged::Reload(Ok(bundle)) => {
                    let sounds = SoundSource::Given(self.sounds_of_voices());
                    session.reload(compile_bundle(&bundle)?, sounds, events);
                }
                Logged::Reload(Err(message)) => session.refuse_reload(message, events),
                Logged::Restore(_, save) => {
                    let sounds = self.sounds_of_voices();
                    session.engine.sound_cache().extend(sounds);
                    session.load(&save, true, events).map_err(|flaw| FileError::new(&self.path, flaw))?;
                }
                Logged::Rollback(_, save) => {
                    session.replay_rollback(&save, events).map_err(|flaw| FileError::new(&self.path, flaw))?;
                    self.rollbacks.pop_front();
                    if let Some(pin) = self.rollbacks.front() {
                        session.journal.keep(pin);
                    }
                }
                Logged::Foreign(name) => return Err(FileError::new(&self.path, lacks_command(&name)).into()),
                Logged::Forget => session.forget_future(),
                Logged::Step(step, commands) => {
                    let now = session.engine.tick();
                    if step.tick != now {
                        let how = format!("step {} comes where step {now} should", step.tick);
                        return Err(FileError::new(&self.path, damaged("log", how)).into());
                    }
                    self.steps_left -= 1;
                    self.is_retaken = !session.step(&commands, events)?.is_new;
                    return self.check_hashes(session, step).map(|()| true);
                }
            }
        }
        Ok(false)
    }
}

//! What a server does with its own logs: resume from one, and join several.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use cuework_actors::scheduler::Failure;
use cuework_actors::workers::Tuning;
use cuework_config::{Name, Tick};
use cuework_systems::protocol::Command;
use cuework_systems::{Engine, SIMULATION_VERSION};

use super::reader::Logged;
use super::{Entry, Log, Replay, ReplayError, Writer, describe};
use crate::FileError;
use crate::sound::SoundFiles;

/// Commands that are tried as the cause of a panic. Each takes a replay.
const MAX_SUSPECTS: usize = 64;

/// A world as its log leaves it.
pub struct Recovered {
    /// The world's state.
    pub engine: Engine,
    /// The commands of the next step.
    pub pending: Vec<Command>,
    /// The panic that the log ends in.
    pub failure: Option<Failure>,
    /// The commands that were left out to get past it.
    pub dropped: Vec<Command>,
    /// Whether that could not be done, so that the engine stands before the step that fails.
    pub is_stuck: bool,
}

/// Plays a log from its last checkpoint to its end, or to a panic.
fn play(log: Log) -> Result<Result<Engine, Failure>, ReplayError> {
    let (mut replay, mut events) = (Replay::new(log, Tuning::new(1), Tick::MAX)?, Vec::new());
    loop {
        match replay.step(Tick::MAX, &mut events) {
            Ok(true) => events.clear(),
            Ok(false) => return Ok(Ok(replay.session.engine)),
            Err(ReplayError::Failed(failure)) => return Ok(Err(failure)),
            Err(error) => return Err(error),
        }
    }
}

impl Log {
    /// Whether the world is set to a save anywhere in it.
    pub fn has_save(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry, Logged::Restore(..)))
    }

    /// The latest file of each sound that it has.
    pub fn sounds(&self) -> SoundFiles {
        let files = self.entries.iter().filter_map(|entry| match entry {
            Logged::Asset((path, Ok(bytes))) => Some((path.clone(), bytes.clone())),
            _ => None,
        });
        files.collect()
    }

    /// A copy without some commands of the entry `at`, and without the checkpoints that they led to.
    fn without(&self, at: usize, leave_out: impl Fn(usize) -> bool) -> (Self, Vec<Command>) {
        let (mut log, mut dropped, mut positions) = (self.clone(), Vec::new(), 0..);
        if let Logged::Step(_, commands) = &mut log.entries[at] {
            dropped.extend(commands.extract_if(.., |_| positions.next().is_some_and(&leave_out)));
        }
        log.entries.extract_if(at.., |entry| matches!(entry, Logged::Checkpoint(..))).for_each(drop);
        (log, dropped)
    }

    /// The places of the commands since the last save: those for the actor that failed, then the rest, each latest first.
    fn suspects(&self, failure: &Failure) -> Vec<(usize, usize)> {
        let object = Name::new(failure.actor.split('/').next().unwrap_or_default());
        let mut suspects = Vec::new();
        for (at, entry) in
            self.entries.iter().enumerate().rev().take_while(|(_, entry)| !matches!(entry, Logged::Restore(..)))
        {
            if let Logged::Step(_, commands) = entry {
                let places = commands.iter().enumerate().rev();
                suspects.extend(places.map(|(position, command)| (command.object() != Some(&object), (at, position))));
            }
        }
        suspects.sort_by_key(|&(is_for_another, _)| is_for_another);
        suspects.into_iter().map(|(_, place)| place).take(MAX_SUSPECTS).collect()
    }
}

/// The world at the end of a log. If that ends in a panic, it is as it would be without the command at fault.
pub fn recover(mut log: Log) -> Result<Recovered, ReplayError> {
    // Leaving a command out changes them, and a world that has diverged is better than none.
    log.entries.iter_mut().for_each(|entry| {
        if let Logged::Step(step, _) = entry {
            step.digests.clear()
        }
    });
    let pending = std::mem::take(&mut log.pending);
    let failure = match play(log.clone())? {
        Ok(engine) => return Ok(Recovered { engine, pending, failure: None, dropped: Vec::new(), is_stuck: false }),
        Err(failure) => failure,
    };
    let failed =
        log.entries.iter().rposition(|entry| matches!(entry, Logged::Step(step, _) if step.tick == failure.tick));
    let failed = failed.ok_or_else(|| failure.clone())?;
    let singly = log.suspects(&failure).into_iter().map(|(at, position)| log.without(at, |other| other == position));
    for (trial, dropped) in singly.chain([log.without(failed, |_| true)]) {
        if let Ok(engine) = play(trial)? {
            return Ok(Recovered { engine, pending, failure: Some(failure), dropped, is_stuck: false });
        }
    }
    let promised = match log.entries.drain(failed..).next() {
        Some(Logged::Step(_, commands)) => commands,
        _ => Vec::new(),
    };
    Ok(Recovered {
        engine: play(log)??,
        pending: promised,
        failure: Some(failure),
        dropped: Vec::new(),
        is_stuck: true,
    })
}

/// A segment as far as it is sound, unless it is ruined. The next begins with a save, and does without it.
fn salvaged(path: &Path, segment: impl Read) -> Option<Log> {
    let warn = |error: &FileError| tracing::warn!(%error, "a segment of the log is left out");
    Log::salvage(path, segment).and_then(|log| log.check_commands().map(|()| log)).inspect_err(warn).ok()
}

/// A segment as far as it is sound, unless it is ruined or has another version's hashes.
pub fn usable(path: &Path, segment: impl Read) -> Option<Log> {
    salvaged(path, segment).filter(|log| log.other_version().is_none())
}

/// Writes the segments of a world as one log in a temporary file, without the steps that panicked.
///
/// A log has one simulation version, so it leaves out those of any but the newest segment's.
pub fn join(mut segments: Vec<(PathBuf, impl Read)>) -> Result<File, FileError> {
    let unwritable = |error: mcap::McapError| FileError::writing(&std::env::temp_dir(), "log", describe(&error));
    let mut file = tempfile::tempfile().map_err(|error| unwritable(error.into()))?;
    let newest = std::iter::from_fn(|| segments.pop()).find_map(|(path, segment)| salvaged(&path, segment));
    let version = newest.as_ref().map_or(SIMULATION_VERSION, |log| log.simulation_version);
    let earlier = segments.into_iter().filter_map(|(path, segment)| salvaged(&path, segment));
    let mut joined = None;
    for log in earlier.filter(|log| log.simulation_version == version).chain(newest) {
        let (writer, scene) = match &mut joined {
            Some(joined) => joined,
            None => {
                let begin = || {
                    let files = [file.try_clone()?, file.try_clone()?];
                    Writer::begin(files, mcap::WriteOptions::new(), &log.bundle, log.tick_rate, version)
                };
                joined.insert((begin().map_err(unwritable)?, log.bundle.fingerprint()))
            }
        };
        // The scene can differ where the end of a segment was lost.
        let swap = (*scene != log.bundle.fingerprint()).then(|| Logged::Reload(Ok(log.bundle.clone())));
        let first = log.entries.iter().find_map(|entry| match entry {
            Logged::Restore(tick, _) => Some(*tick),
            Logged::Step(step, _) => Some(step.tick),
            _ => None,
        });
        let mut now = first.unwrap_or(0);
        for entry in swap.into_iter().chain(log.entries) {
            let written = match entry {
                Logged::Step(step, commands) if !step.digests.is_empty() => {
                    now = step.tick + 1;
                    writer.step(&step, &commands)
                }
                Logged::Checkpoint(tick, state) => writer.checkpoint(tick, &state),
                Logged::Restore(tick, save) => writer.entry(Entry::Restore(tick, save)),
                Logged::Asset(asset) => writer.entry(Entry::Asset(now, asset)),
                Logged::Reload(outcome) => {
                    if let Ok(bundle) = &outcome {
                        *scene = bundle.fingerprint();
                    }
                    writer.entry(Entry::Reload(now, outcome))
                }
                // A server never rolls back.
                Logged::Step(..) | Logged::Rollback(..) | Logged::Forget | Logged::Foreign(_) => Ok(()),
            };
            written.map_err(unwritable)?;
        }
    }
    joined.map_or(Ok(()), |(mut writer, _)| writer.finish()).map_err(unwritable)?;
    file.rewind().map_err(|error| unwritable(error.into())).map(|()| file)
}

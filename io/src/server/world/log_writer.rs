//! What a world has to write to its log, and whether that can be written.

use std::path::PathBuf;
use std::sync::Arc;

use cuework_actors::runtime::Failure;
use cuework_config::{Command, Tick};
use cuework_systems::Engine;

use super::WorldConfig;
use crate::log::{CHECKPOINT_TICKS, Entry};
use crate::server::refusal::Answer;
use crate::server::store::{Head, Keeper, Meta, Past};
use crate::wire::{Code, Refusal};

pub(super) struct LogWriter {
    config: Arc<WorldConfig>,
    keeper: Arc<dyn Keeper>,
    /// Not yet handed to the keeper.
    entries: Vec<Entry>,
    since_checkpoint: u32,
    /// Whether there is a segment that these entries follow on from.
    is_open: bool,
    is_full: bool,
    /// Why the last write failed.
    pub error: Option<String>,
}

impl LogWriter {
    pub fn new(config: Arc<WorldConfig>, keeper: Arc<dyn Keeper>) -> Self {
        Self { config, keeper, entries: Vec::new(), since_checkpoint: 0, is_open: false, is_full: false, error: None }
    }

    fn settle<T>(&mut self, outcome: Result<T, String>) -> Answer<T> {
        let (world, error) = (&self.config.name, outcome.as_ref().err().cloned());
        match (&self.error, &error) {
            (None, Some(error)) => {
                tracing::error!(%world, error, "commands are refused while the log cannot be written")
            }
            (Some(_), None) => tracing::info!(%world, "the log is being written again"),
            _ => {}
        }
        self.config.host.metrics.disk_errors.inc_by(error.is_some().into());
        self.error = error;
        outcome.map_err(|error| Refusal::new(Code::DiskFailed, format!("nothing was done, since the server {error}")))
    }

    pub fn note(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Notes step `tick`, whose commands are in the log already.
    pub fn note_step(&mut self, tick: Tick, outcome: &Result<(), Failure>, engine: &mut Engine) {
        self.note(Entry::Step { tick, commands: Vec::new(), digests: outcome.is_ok().then(|| engine.digests()) });
        self.since_checkpoint = (self.since_checkpoint + 1) % CHECKPOINT_TICKS;
        if self.since_checkpoint == 0 && outcome.is_ok() {
            self.note(Entry::Checkpoint(engine.snapshot()));
        }
    }

    /// The number of entries that a crash would lose.
    pub fn backlog(&self) -> usize {
        self.entries.len()
    }

    /// Whether the next write should begin a segment.
    pub fn wants_segment(&self) -> bool {
        !self.is_open || self.is_full
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Begins a segment from how the world stands, with the commands that its next step has been promised.
    pub async fn begin(&mut self, mut head: Head, tick: Tick, pending: &[Command]) -> Answer<()> {
        if self.is_open {
            drop(self.append(Vec::new(), false).await);
        }
        self.entries.clear();
        head.entries.push(Entry::Commands(tick, pending.to_vec()));
        let begun = self.keeper.begin(head).await;
        if begun.is_ok() {
            (self.is_open, self.is_full, self.since_checkpoint) = (true, false, 0);
        }
        self.settle(begun)
    }

    /// Writes what has been noted, and then `more`. With `must_last`, it waits until they would survive a crash.
    pub async fn append(&mut self, more: Vec<Entry>, must_last: bool) -> Answer<()> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.extend(more);
        let written = self.keeper.append(entries, must_last).await;
        (self.is_open, self.is_full) = (written.is_ok(), written == Ok(true));
        self.settle(written).map(drop)
    }

    pub async fn write_meta(&mut self, meta: Meta) -> Answer<()> {
        let written = self.keeper.write_meta(meta).await;
        if written.is_ok() { Ok(()) } else { self.settle(written) }
    }

    pub async fn keep_save(&self, name: &str, save: Vec<u8>) -> Answer<Option<PathBuf>> {
        self.keeper
            .keep_save(name, save)
            .await
            .map_err(|error| Refusal::new(Code::DiskFailed, format!("nothing was dropped, since the server {error}")))
    }

    pub async fn history(&self) -> Past {
        self.keeper.history().await
    }

    pub async fn finish(&self) {
        self.keeper.finish().await;
    }
}

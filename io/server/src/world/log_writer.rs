//! Writes a world's log, and knows whether that can be written.

use std::path::PathBuf;
use std::sync::Arc;

use cuework_config::Tick;
use cuework_io::log::Entry;
use cuework_systems::protocol::Command;

use super::WorldConfig;
use crate::refusal::Answer;
use crate::store::{Head, Keeper, Meta, Past};
use crate::wire::{Code, Refusal};

pub(super) struct LogWriter {
    config: Arc<WorldConfig>,
    keeper: Arc<dyn Keeper>,
    /// Whether there is a segment that the next entries follow on from.
    is_open: bool,
    is_full: bool,
    /// Why the last write failed.
    pub error: Option<String>,
}

impl LogWriter {
    pub fn new(config: Arc<WorldConfig>, keeper: Arc<dyn Keeper>) -> Self {
        Self { config, keeper, is_open: false, is_full: false, error: None }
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

    /// Whether the next write should begin a segment.
    pub fn wants_segment(&self) -> bool {
        !self.is_open || self.is_full
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Begins a segment from how the world stands, with the commands that its next step has been promised.
    pub async fn begin(&mut self, mut head: Head, tick: Tick, pending: &[Command]) -> Answer<()> {
        head.entries.push(Entry::Commands(tick, pending.to_vec()));
        let begun = self.keeper.begin(head).await;
        if begun.is_ok() {
            self.is_open = true;
            self.is_full = false;
        }
        self.settle(begun)
    }

    /// Writes `entries`. With `must_last`, it waits until they would survive a crash.
    pub async fn append(&mut self, entries: Vec<Entry>, must_last: bool) -> Answer<()> {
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

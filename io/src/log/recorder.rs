//! Records a simulation: on its own thread through a kameo actor, or inline for a simulation that has no threads.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use crossbeam::channel::{Receiver, Sender, bounded};
use cuework_actors::runtime::Background;
use cuework_config::{Bundle, Command, Tick};
use cuework_systems::Engine;
use kameo::actor::{Actor, ActorRef, Spawn};
use kameo::error::Infallible;
use kameo::message::{Context, Message};

use super::writer::{Entry, Writer};
use super::{CHECKPOINT_TICKS, describe};
use crate::FileError;
use crate::output::{Kind, Output};
use crate::sound::Fetched;

/// Batches that may wait for a slow disk before the simulation does.
const BACKLOG: usize = 8;

/// Writes batches until the first error, which it leaves where the simulation will find it.
struct BatchWriter {
    writer: Writer,
    batches: Receiver<Vec<Entry>>,
    error: Arc<OnceLock<String>>,
}

impl BatchWriter {
    fn attempt(&mut self, write: impl FnOnce(&mut Writer) -> mcap::McapResult<()>) {
        if self.error.get().is_none()
            && let Err(error) = write(&mut self.writer)
        {
            drop(self.error.set(describe(&error)));
        }
    }

    fn work(&mut self, Write { is_last }: Write) {
        while let Ok(batch) = self.batches.try_recv() {
            self.attempt(|writer| writer.write(batch));
        }
        if is_last {
            self.attempt(Writer::finish);
        }
    }
}

impl Actor for BatchWriter {
    type Args = Self;
    type Error = Infallible;

    async fn on_start(batch_writer: Self, _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(batch_writer)
    }
}

/// There are batches to write.
struct Write {
    is_last: bool,
}

impl Message<Write> for BatchWriter {
    type Reply = ();

    async fn handle(&mut self, write: Write, _: &mut Context<Self, ()>) {
        self.work(write);
    }
}

enum Backend {
    Inline(Box<BatchWriter>),
    Beside(ActorRef<BatchWriter>, Background),
}

/// A log that is being written. Dropping it finishes the log, but only [`Recorder::finish`] reports a failure.
///
/// After a failure, an older log that it was to replace comes back.
pub struct Recorder {
    output: Output,
    /// Nothing once it has finished.
    backend: Option<Backend>,
    batches: Sender<Vec<Entry>>,
    batch: Vec<Entry>,
    error: Arc<OnceLock<String>>,
    /// A batch is a second of steps, which is all that a crash can lose.
    batch_len: usize,
    since_checkpoint: u32,
}

impl Recorder {
    /// Creates a log of `engine`'s scene at `path`.
    pub fn create(path: &Path, engine: &Engine, has_thread: bool) -> Result<Self, FileError> {
        let (output, file) = Output::create(path, Kind::Log)?;
        let writer = Writer::create(file, engine.scene()).map_err(|error| output.unwritable(describe(&error)))?;
        let ((batches, waiting), error) = (bounded(BACKLOG), Arc::default());
        let batch_writer = BatchWriter { writer, batches: waiting, error: Arc::clone(&error) };
        let backend = match has_thread.then(|| Background::new("cuework-recorder", 1).ok()).flatten() {
            Some(runtime) => {
                let actor = runtime
                    .run(async { BatchWriter::spawn(batch_writer) })
                    .map_err(|error| output.unwritable(error))?;
                Backend::Beside(actor, runtime)
            }
            None => Backend::Inline(Box::new(batch_writer)),
        };
        let batch_len = engine.scene().rate.0 as usize;
        Ok(Self { output, backend: Some(backend), batches, batch: Vec::new(), error, batch_len, since_checkpoint: 0 })
    }

    /// Logs step `tick`, which `engine` has just taken or failed in.
    pub fn step(&mut self, tick: Tick, commands: Vec<Command>, engine: &mut Engine) -> Result<(), FileError> {
        let digests = engine.check().is_ok().then(|| engine.digests());
        let has_failed = digests.is_none();
        self.batch.push(Entry::Step { tick, commands, digests });
        self.since_checkpoint += 1;
        if self.since_checkpoint == CHECKPOINT_TICKS && !has_failed {
            self.batch.push(Entry::Checkpoint(engine.snapshot()));
            self.since_checkpoint = 0;
        }
        if has_failed || self.batch.len() >= self.batch_len {
            self.hand_over(false);
        }
        self.check()
    }

    /// Logs that the simulation was set to `save`, which is of `tick`.
    pub fn restore(&mut self, tick: Tick, save: Vec<u8>) -> Result<(), FileError> {
        self.jump(Entry::Restore(tick, save))
    }

    /// The same for a snapshot, after which steps may be taken again.
    pub fn roll_back(&mut self, tick: Tick, save: Vec<u8>) -> Result<(), FileError> {
        self.jump(Entry::Rollback(tick, save))
    }

    /// Logs that the steps to come count as new.
    pub fn forget_future(&mut self, tick: Tick) {
        self.batch.push(Entry::Rollback(tick, Vec::new()));
    }

    fn jump(&mut self, entry: Entry) -> Result<(), FileError> {
        self.batch.push(entry);
        self.since_checkpoint = 0;
        self.hand_over(false);
        self.check()
    }

    /// Logs the files of a scene that was swapped in, or why a `reload_scene` failed.
    pub fn reload(&mut self, tick: Tick, outcome: Result<Bundle, String>) -> Result<(), FileError> {
        self.batch.push(Entry::Reload(tick, outcome));
        self.hand_over(false);
        self.check()
    }

    /// Logs a sound that the next step or the last restore needs.
    pub fn sound(&mut self, tick: Tick, path: Arc<str>, fetched: Fetched) {
        self.batch.push(Entry::Asset(tick, (path, fetched.map(|(bytes, _)| bytes))));
    }

    fn hand_over(&mut self, is_last: bool) {
        let mut is_alive = self.batches.send(std::mem::take(&mut self.batch)).is_ok();
        match &mut self.backend {
            Some(Backend::Inline(batch_writer)) => batch_writer.work(Write { is_last }),
            Some(Backend::Beside(actor, runtime)) if is_last => {
                let actor = actor.clone();
                is_alive &= runtime.run(async move { actor.ask(Write { is_last }).await.is_ok() }).unwrap_or(false);
            }
            // A full mailbox holds a message that will find this batch.
            Some(Backend::Beside(actor, _)) => drop(actor.tell(Write { is_last }).try_send()),
            None => {}
        }
        if !is_alive {
            drop(self.error.set("the recorder has stopped".to_owned()));
        }
    }

    fn check(&self) -> Result<(), FileError> {
        self.error.get().map_or(Ok(()), |error| Err(self.output.unwritable(error)))
    }

    /// Writes what is left and waits for the disk.
    pub fn finish(&mut self) -> Result<(), FileError> {
        if self.backend.is_some() {
            self.hand_over(true);
            self.backend = None;
        }
        self.check().inspect(|()| self.output.keep())
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        drop(self.finish());
    }
}

//! Writes the log of an embedded simulation to a file, or to memory.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use cuework_config::Scene;

#[cfg(not(target_family = "wasm"))]
use super::background::BackgroundWriter;
use super::describe;
use super::spool::{CANNOT_FAIL, LogBuffer};
use super::writer::{Entry, Writer};
use crate::FileError;
use crate::output::{Kind, Output};

/// Writes batches until the first error, which it leaves where the simulation will find it.
pub(super) struct BatchWriter {
    writer: Writer,
    error: Arc<OnceLock<String>>,
}

impl BatchWriter {
    /// Writes `batch`, and if that `is_last` the end of the log.
    pub fn write(&mut self, batch: Vec<Entry>, is_last: bool) {
        if self.error.get().is_none()
            && let Err(error) =
                self.writer.write(batch).and_then(|()| if is_last { self.writer.finish() } else { Ok(()) })
        {
            self.error.get_or_init(|| describe(&error));
        }
    }
}

enum Backend {
    Memory(Box<Writer<LogBuffer>>),
    Inline(Box<BatchWriter>),
    #[cfg(not(target_family = "wasm"))]
    Background(BackgroundWriter),
}

/// A log that is being written. If it fails, an older log that it was to replace comes back.
pub struct Recorder {
    /// Its file, unless it is in memory.
    output: Option<Output>,
    backend: Backend,
    error: Arc<OnceLock<String>>,
}

impl Recorder {
    /// Creates a log of `scene` at `path`. With `has_thread` it is written beside the steps, if a thread can be started.
    pub fn create(path: &Path, scene: &Scene, has_thread: bool) -> Result<Self, FileError> {
        let (output, file) = Output::create(path, Kind::Log)?;
        let writer = Writer::create(file, scene).map_err(|error| output.unwritable(describe(&error)))?;
        let error = Arc::default();
        let writer = Box::new(BatchWriter { writer, error: Arc::clone(&error) });
        let backend = match has_thread {
            #[cfg(not(target_family = "wasm"))]
            true => BackgroundWriter::start(writer).map_or_else(Backend::Inline, Backend::Background),
            _ => Backend::Inline(writer),
        };
        Ok(Self { output: Some(output), backend, error })
    }

    /// Begins a log of `scene` in `buffer`.
    pub fn in_memory(buffer: &LogBuffer, scene: &Scene) -> Self {
        let backend = Backend::Memory(Box::new(buffer.writer(scene, mcap::WriteOptions::new())));
        Self { output: None, backend, error: Arc::default() }
    }

    fn hand_over(&mut self, batch: Vec<Entry>, is_last: bool) -> Result<(), FileError> {
        match &mut self.backend {
            Backend::Memory(writer) => {
                writer.write(batch).and_then(|()| if is_last { writer.end() } else { Ok(()) }).expect(CANNOT_FAIL);
            }
            Backend::Inline(writer) => writer.write(batch, is_last),
            #[cfg(not(target_family = "wasm"))]
            Backend::Background(writer) => {
                if !writer.write(batch, is_last) {
                    self.error.get_or_init(|| "the recorder has stopped".to_owned());
                }
            }
        }
        self.check()
    }

    /// Writes `batch`. A failure may be reported only by a later call.
    pub fn write(&mut self, batch: Vec<Entry>) -> Result<(), FileError> {
        self.hand_over(batch, false)
    }

    /// Fails if a write has.
    pub fn check(&self) -> Result<(), FileError> {
        self.error.get().zip(self.output.as_ref()).map_or(Ok(()), |(error, output)| Err(output.unwritable(error)))
    }

    /// Writes the last batch and waits for the disk.
    pub fn finish(&mut self, batch: Vec<Entry>) -> Result<(), FileError> {
        self.hand_over(batch, true)?;
        if let Some(output) = &mut self.output {
            output.keep();
        }
        Ok(())
    }
}

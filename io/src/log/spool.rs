//! A log that is written to memory, and taken away as it grows.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use cuework_config::Scene;
use cuework_systems::SIMULATION_VERSION;
use mcap::WriteOptions;

use super::{Entry, Writer};
use crate::lock;

pub(super) const CANNOT_FAIL: &str = "memory takes any record";

/// The bytes of a log that have not been taken yet. Clones share them.
#[derive(Clone, Default)]
pub struct LogBuffer(Arc<Mutex<Vec<u8>>>);

impl LogBuffer {
    /// Takes them.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.0))
    }

    /// Begins a log of `scene` in it.
    pub(super) fn writer(&self, scene: &Scene, options: WriteOptions) -> Writer<Self> {
        let (handles, options) = ([self.clone(), self.clone()], options.chunk_size(None));
        Writer::begin(handles, options, &scene.bundle, scene.rate.0, SIMULATION_VERSION).expect(CANNOT_FAIL)
    }
}

impl Write for LogBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A log that is written to memory, and taken a piece at a time. It never gets its end.
pub struct Spool(Writer<LogBuffer>);

impl Spool {
    /// A new spool, and the bytes that hold the scene, which are the same for every log of that scene.
    pub fn new(scene: &Scene) -> (Self, Vec<u8>) {
        let options = WriteOptions::new().emit_message_indexes(false).emit_chunk_indexes(false);
        let mut spool = Self(LogBuffer::default().writer(scene, options));
        let bytes = spool.write(Vec::new());
        (spool, bytes)
    }

    /// The bytes that hold `entries`.
    pub fn write(&mut self, entries: Vec<Entry>) -> Vec<u8> {
        self.0.write(entries).expect(CANNOT_FAIL);
        self.0.file.take()
    }
}

//! A log that is written to memory, and taken away as it grows. It never gets its end.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use cuework_config::Scene;
use cuework_systems::SIMULATION_VERSION;
use mcap::WriteOptions;

use super::{Entry, Writer};
use crate::lock;

const CANNOT_FAIL: &str = "memory takes any record";

#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Vec<u8>>>);

impl Write for Memory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A log that is written to memory, and taken a piece at a time.
pub struct Spool(Writer<Memory>);

impl Spool {
    /// A new spool, and the bytes that hold the scene, which are the same for every log of that scene.
    pub fn new(scene: &Scene) -> (Self, Vec<u8>) {
        let (memory, options) = (
            Memory::default(),
            WriteOptions::new().chunk_size(None).emit_message_indexes(false).emit_chunk_indexes(false),
        );
        let mut spool = Self(
            Writer::begin([memory.clone(), memory], options, &scene.bundle, scene.rate.0, SIMULATION_VERSION)
                .expect(CANNOT_FAIL),
        );
        let bytes = spool.write(Vec::new());
        (spool, bytes)
    }

    /// The bytes that hold `entries`.
    pub fn write(&mut self, entries: Vec<Entry>) -> Vec<u8> {
        self.0.write(entries).expect(CANNOT_FAIL);
        std::mem::take(&mut lock(&self.0.file.0))
    }
}

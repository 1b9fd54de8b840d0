//! What a forked child must leave alone. It has copies of its parent's handles, but none of the threads behind them.

use std::ops::{Deref, DerefMut};

const PRESENT: &str = "only dropping takes the value";

/// WebAssembly has no processes.
fn process_id() -> u32 {
    if cfg!(target_family = "wasm") { 0 } else { std::process::id() }
}

/// A value that belongs to the process that made it. In any other it is never dropped, since that would wait or write.
#[derive(Debug)]
pub struct ProcessBound<T> {
    value: Option<T>,
    process: u32,
}

impl<T> ProcessBound<T> {
    /// Binds `value` to this process.
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: process_id() }
    }

    /// Whether this process is a fork of the one that made it.
    pub fn is_inherited(&self) -> bool {
        self.process != process_id()
    }
}

impl<T> Deref for ProcessBound<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect(PRESENT)
    }
}

impl<T> DerefMut for ProcessBound<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect(PRESENT)
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.value.take());
        }
    }
}

//! Shares a server's threads among those of its worlds whose steps are long.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::Host;

/// A world is large from when its steps take the first of these, until they take less than the second.
const LARGE: [Duration; 2] = [Duration::from_micros(500), Duration::from_micros(100)];
/// The mean follows about so many steps, so that a single long one starts no thread.
const SMOOTHING: u32 = 16;

/// One world's part.
pub(super) struct CoreShare {
    host: Arc<Host>,
    mean: Duration,
    is_large: bool,
}

impl CoreShare {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host, mean: Duration::ZERO, is_large: false }
    }

    /// Hears how long a step took, and gives the threads for the next.
    pub fn after(&mut self, step: Duration) -> usize {
        self.mean = (self.mean * (SMOOTHING - 1) + step.min(4 * LARGE[0])) / SMOOTHING;
        self.set_large(self.mean >= LARGE[usize::from(self.is_large)]);
        let large = self.host.large_worlds.load(Ordering::Relaxed);
        if self.is_large { (self.host.threads / large.max(1)).max(1) } else { 1 }
    }

    fn set_large(&mut self, is_large: bool) {
        match (std::mem::replace(&mut self.is_large, is_large), is_large) {
            (false, true) => _ = self.host.large_worlds.fetch_add(1, Ordering::Relaxed),
            (true, false) => _ = self.host.large_worlds.fetch_sub(1, Ordering::Relaxed),
            _ => {}
        }
    }
}

impl Drop for CoreShare {
    fn drop(&mut self) {
        self.set_large(false);
    }
}

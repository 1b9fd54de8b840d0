//! The things that C holds by id. No id is given twice, so a stale one is always caught.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use crate::boundary::{CueworkStatus, Outcome, Refusal};

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

thread_local! {
    /// Whether this thread is in the host's asset reader, perhaps with a simulation locked.
    pub(crate) static IS_READING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Registry<T> {
    what: &'static str,
    things: RwLock<BTreeMap<u64, Arc<T>>>,
}

impl<T> Registry<T> {
    pub const fn new(what: &'static str) -> Self {
        Self { what, things: RwLock::new(BTreeMap::new()) }
    }

    fn stale(&self, id: u64) -> Refusal {
        let message = format!("there is no {} {id}; it has been destroyed, or was never made", self.what);
        Refusal(CueworkStatus::CueworkStaleId, message)
    }

    pub fn add(&self, thing: T) -> u64 {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        self.things.write().unwrap_or_else(PoisonError::into_inner).insert(id, Arc::new(thing));
        id
    }

    pub fn get(&self, id: u64) -> Outcome<Arc<T>> {
        self.things.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned().ok_or_else(|| self.stale(id))
    }

    pub fn remove(&self, id: u64) -> Outcome<Arc<T>> {
        let mut things = self.things.write().unwrap_or_else(PoisonError::into_inner);
        let thing = things.remove(&id).ok_or_else(|| self.stale(id));
        // An empty map keeps a node, which a leak checker would report.
        if things.is_empty() {
            things.clear();
        }
        thing
    }
}

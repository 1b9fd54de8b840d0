//! Keeps the jobs of one batch from each listing the moves of the same new state.
//!
//! Results are taken in by the order of the jobs, so only the first job's list is ever used. Whether a later one is spared
//! its own depends on timing, and no result does.

use std::sync::{Mutex, PoisonError};

use cuework_config::Tick;
use cuework_systems::explore::Standing;
use rustc_hash::FxHashMap;

/// A state's key and clocks, and whether it is matched exactly.
type Find = (u64, Vec<Tick>, bool);

/// The first job that has come to each new state so far.
#[derive(Default)]
pub(super) struct Claims(Mutex<FxHashMap<Find, usize>>);

/// One job's right to make claims.
#[derive(Clone, Copy)]
pub(super) struct Claimant<'a>(&'a Claims, usize);

impl Claims {
    /// For the job at this position in the batch.
    pub fn by(&self, job: usize) -> Claimant<'_> {
        Claimant(self, job)
    }
}

impl Claimant<'_> {
    /// Claims a state, and says whether no earlier job has.
    pub fn is_first(self, standing: &Standing, is_exact: bool) -> bool {
        let Self(Claims(claims), job) = self;
        let mut claims = claims.lock().unwrap_or_else(PoisonError::into_inner);
        let first = claims.entry((standing.key, standing.clocks.to_vec(), is_exact)).or_insert(job);
        *first = job.min(*first);
        *first == job
    }
}

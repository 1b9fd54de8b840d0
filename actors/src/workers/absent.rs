//! Stands in for the worker threads on a target that has none, where the caller of `step` does all the work.

use std::io;
use std::sync::Arc;

use cuework_config::Scene;

use super::task::Job;

pub(crate) struct Workers {
    pub capacity: usize,
}

impl Workers {
    pub fn start(_: usize, _: usize, _: Arc<Scene>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn run(&self, jobs: impl Iterator<Item = Job>) -> impl Iterator<Item = Job> {
        jobs
    }
}

//! Shares a phase's independent tasks between the caller of `step` and the workers.

use std::any::Any;
use std::sync::Arc;

use cuework_config::{Scene, Tick};

use super::task::Job;
use super::threads::Workers;
use super::{ProcessBound, Task};

/// So many tasks of one phase have spans. A span for each of a hundred shards took a thirtieth of their step.
const TRACED_TASKS: usize = 16;

/// The threads of one simulation.
pub struct WorkerPool {
    pub(crate) tuning: Tuning,
    /// Started by the first step that is large enough.
    pub(crate) workers: Option<ProcessBound<Workers>>,
}

impl WorkerPool {
    /// Runs the tasks at the positions `due`, which are `work` moving nodes' worth together.
    ///
    /// Every task is back in its place afterwards. If any panicked, this gives the first of them and its panic.
    pub fn share<T: Task>(
        &mut self,
        tasks: &mut [Option<Box<T>>],
        due: &[u32],
        work: usize,
        scene: &Arc<Scene>,
        tick: Tick,
    ) -> Option<(u32, Box<dyn Any + Send>)> {
        let is_worth_sharing = due.len() > 1 && work >= self.tuning.least_shared_work;
        if is_worth_sharing {
            self.hire(tasks.len(), scene);
        }
        let tasks = std::cell::RefCell::new(tasks);
        let lend = |(position, &index): (usize, &u32)| {
            let task = tasks.borrow_mut()[index as usize].take()?;
            Some(Job { index, task, tick, has_span: position < TRACED_TASKS, panic: None })
        };
        let mut first_panic: Option<(u32, _)> = None;
        let take_back = |Job { index, task, panic, .. }| {
            if let Some(panic) = panic.filter(|_| first_panic.as_ref().is_none_or(|&(first, _)| index < first)) {
                first_panic = Some((index, panic));
            }
            tasks.borrow_mut()[index as usize] = (task as Box<dyn Any>).downcast().ok();
        };
        let jobs = due.iter().enumerate().filter_map(lend);
        match self.workers.as_ref().filter(|workers| is_worth_sharing && !workers.is_inherited()) {
            Some(workers) => workers.run(jobs).for_each(take_back),
            None => jobs.map(|mut job| (job.run(scene), job).1).for_each(take_back),
        }
        first_panic
    }

    /// Starts workers with room for this many tasks. If the system has no threads to give, the caller works alone.
    fn hire(&mut self, tasks: usize, scene: &Arc<Scene>) {
        if self.tuning.threads > 1 && self.workers.as_ref().is_none_or(|workers| workers.capacity < tasks) {
            let workers = Workers::start(self.tuning.threads - 1, 2 * tasks, scene.clone());
            self.workers =
                workers.inspect_err(|error| tracing::warn!(%error, "cannot start workers")).ok().map(ProcessBound::new);
            if self.workers.is_none() {
                self.tuning.threads = 1;
            }
        }
    }
}

/// How work is spread. None of it changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The caller of `step` and its workers. 1 starts no thread.
    pub threads: usize,
    /// The objects in a shard, unless one tree has more.
    pub shard_size: usize,
    /// Fewer moving nodes or glyphs than this are not worth the hand-off to workers.
    pub least_shared_work: usize,
}

impl Tuning {
    /// The usual settings for this many threads.
    pub fn new(threads: usize) -> Self {
        Self { threads, shard_size: 1024, least_shared_work: 4096 }
    }
}

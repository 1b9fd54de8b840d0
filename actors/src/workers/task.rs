//! Work that any thread may do.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cuework_config::{Scene, Tick};

/// Work on state that nothing else touches meanwhile, so that any thread may do it.
pub trait Task: Any + Send {
    /// Does the work of step `tick`.
    fn run(&mut self, scene: &Scene, tick: Tick);
}

/// A task on its way to a thread and back.
pub(super) struct Job {
    pub index: u32,
    pub task: Box<dyn Task>,
    pub tick: Tick,
    pub has_span: bool,
    /// What it panicked with.
    pub panic: Option<Box<dyn Any + Send>>,
}

impl Job {
    pub fn run(&mut self, scene: &Scene) {
        let _span = self.has_span.then(|| tracing::trace_span!("task", index = self.index).entered());
        self.panic = catch_unwind(AssertUnwindSafe(|| self.task.run(scene, self.tick))).err();
    }
}

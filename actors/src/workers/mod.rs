//! Threads. Nothing that can be observed depends on them.

#[cfg(not(target_family = "wasm"))]
mod background;
mod pool;
mod process;
mod task;
#[cfg_attr(target_family = "wasm", path = "absent.rs")]
mod threads;

#[cfg(not(target_family = "wasm"))]
pub use background::Background;
pub use pool::{Tuning, WorkerPool};
pub use process::ProcessBound;
pub use task::Task;

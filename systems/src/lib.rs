//! The engine, which puts the scheduler and the system actors together and takes them through a step.
//!
//! This crate is internal to `cuework` and has no stable API.

mod engine;
mod state;

pub use engine::Engine;
pub use state::{Digests, Portable, SIMULATION_VERSION, State};

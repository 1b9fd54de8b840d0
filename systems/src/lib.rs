//! The system actors, one folder each, and the engine that takes them and the scheduler through a step.
//!
//! Each folder has the same parts: `state` is what is saved, `commands` what it can be told, and `portable` its state by
//! name. A system is registered in `ensemble`.
//!
//! This crate is internal to `cuework` and has no stable API.

mod animation;
mod audio;
mod engine;
mod ensemble;
pub mod explore;
mod frame;
mod heading;
mod input;
mod level;
mod navigation;
mod paint;
mod particles;
mod physics;
mod reads;
#[cfg_attr(not(feature = "script"), path = "script/absent.rs")]
mod script;
mod state;

pub use animation::Posed;
pub use audio::{SoundCache, Sounding};
pub use cuework_actors::portable::Loss;
pub use engine::{Engine, Ongoing};
pub use level::Level;
pub use script::check_script;
pub use state::{Digests, Portable, SIMULATION_VERSION, State};

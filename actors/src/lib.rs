//! The actors that a scene runs as, and the scheduler that steps them.
//!
//! The folders are layers. Each imports only those above it, which a test checks.
//!
//! | Folder | Holds |
//! |---|---|
//! | `protocol` | Addresses, messages, events, replies, frames, and the portable format |
//! | `workers` | Threads that run tasks |
//! | `motion` | The dense arrays in which moving nodes are evaluated and composed |
//! | `store` | The state of objects, groups and cycles, in shards, and what addresses match |
//! | `group`, `cycle`, `object`, `text` | How each kind of actor handles its messages |
//! | `snapshot`, `portable` | All that state by index, and by name |
//! | `inspect` | What tools read |
//! | `scheduler` | Delivers mail, phase by phase |
//!
//! This crate is internal to `cuework` and has no stable API.

mod cycle;
pub mod group;
pub mod inspect;
mod motion;
pub mod object;
pub mod portable;
pub mod protocol;
pub mod scheduler;
pub mod snapshot;
pub mod store;
pub mod text;
pub mod workers;

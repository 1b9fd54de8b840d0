//! The actors that a scene runs as, and the runtime that steps them.
//!
//! | Folder | Holds |
//! |---|---|
//! | `protocol` | What leaves a simulation: events, replies and poses |
//! | `runtime` | Addresses, mail, shards, the scheduler and its workers |
//! | `object`, `group`, `cycle`, `text` | One kind of actor each: its state, its messages and how it handles them |
//! | `wiring` | The side of an object that only reads: it turns commands and tags into mail |
//! | `motion` | The dense arrays in which moving nodes are evaluated and composed |
//! | `senses` | Focus, proximity and rules, which are found in Finish |
//! | `portable` | State keyed by names, for saves that outlive a build or a level |
//!
//! This crate is internal to `cuework` and has no stable API.

mod cycle;
mod group;
mod motion;
mod object;
pub mod portable;
pub mod protocol;
pub mod runtime;
mod senses;
mod text;
mod wiring;

//! The object actor. It owns its nodes and variables, and decides which of its verbs may start.
//!
//! Prompts and execution share one test, in `ruling`. Only `handler` changes saved state.

mod cascade;
mod commands;
mod dispatcher;
mod evaluate;
mod facts;
mod handler;
mod launch;
mod outlook;
mod phrase;
mod points;
mod query;
mod reach;
mod ruling;
mod senders;
mod verdict;

pub(crate) use cascade::Cascade;
pub(crate) use dispatcher::Dispatcher;
pub(crate) use outlook::would_start;
pub(crate) use points::{Offer, points};
pub use reach::{Obstacle, PlayerAction};
pub use verdict::{Seen, Verdict};

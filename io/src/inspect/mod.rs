//! Looking into a run. A world's history is its checkpoints and commands, so any tick can be rebuilt, and taken again with
//! every message traced.

mod cursor;
mod diff;
mod feed;
mod history;
mod perfetto;
mod why;

pub use cursor::ReplayCursor;
pub use diff::{Change, Difference, diff, first_change};
pub use feed::{Feed, Record};
pub use history::History;
pub use perfetto::Perfetto;
pub use why::{Refused, Subject, Why};
#[cfg(feature = "server")]
pub(crate) use {
    feed::{Probe, Span},
    history::Opening,
};

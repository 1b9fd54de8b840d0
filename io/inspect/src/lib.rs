//! Looking into a run. A world's history is its checkpoints and commands, so any tick can be rebuilt, and taken again with
//! every message traced.
//!
//! This crate is internal to `cuework` and has no stable API.

mod cursor;
pub mod dashboard;
mod diff;
pub mod edit;
pub mod explore;
mod feed;
mod history;
mod itinerary;
mod perfetto;
mod why;

use cuework_systems::protocol::EventKind;

pub use cursor::ReplayCursor;
pub use diff::{Change, Difference, diff, first_change};
pub use feed::{Feed, Record};
pub use history::History;
pub use perfetto::Perfetto;
pub use why::{Refused, Subject, Why};

/// Whom an account of an event names: its object, or for a sound with none its voice.
pub fn subject_of(event: &EventKind) -> &str {
    match event {
        EventKind::SoundStarted { object: None, voice, .. } | EventKind::SoundEnded { object: None, voice, .. } => {
            voice.as_str()
        }
        _ => event.object().map_or("", |name| name.as_str()),
    }
}

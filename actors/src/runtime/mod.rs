//! What actors live in: addresses, mail, shards, and the scheduler that steps them.

mod address;
mod advance;
mod alarms;
mod crew;
mod decide;
mod digest;
mod failure;
mod mail;
mod population;
mod scheduler;
mod shard;
mod snapshot;
mod stage;
mod systems;
pub(crate) mod trace;
mod workers;

pub use crate::group::Sustained;
pub use crate::object::{Datum, Memory};
pub use crate::senses::grid::Grid;
pub use crate::senses::{zone_bounds, zone_holds};
pub use crate::wiring::{Diagram, Motion, Part, Seen, Situation, Underway, Use, Verdict, Vertex, Wire};
pub use address::{Cause, NodeRef, ObjectId};
pub(crate) use address::{RunRef, RunSlot};
pub(crate) use alarms::Sender;
pub use crew::{Crew, Task};
pub use digest::hash_of;
pub use failure::Failure;
pub(crate) use mail::{Context, Errand, Held, Mail, Outbox, named};
pub use scheduler::{Scheduler, Tuning};
pub(crate) use shard::Family;
pub use snapshot::Snapshot;
pub use stage::{Resident, Stage};
pub use systems::{Judge, Notice, Post, Systems};
pub use trace::MAIL;
pub use workers::Background;

//! What actors may ask of the systems, which they cannot name.

use std::sync::Arc;

use cuework_config::{Name, Transform};
use glam::Vec3;

use super::{ActorStore, ObjectRef};
use crate::protocol::{NodeRef, ObjectId};

/// The colliders of a world.
pub trait Colliders {
    /// Whether a run's nodes would run into a character if they took these local poses.
    fn blocks(&self, store: &ActorStore, poses: &[(NodeRef, Transform)]) -> bool;

    /// Whether something other than `viewer` and `seen` stands between two points.
    fn hides(&self, line: [Vec3; 2], viewer: ObjectId, seen: ObjectId) -> bool;
}

/// The words of a veto if there is one, or why the object's script could not be asked.
pub type Judgement = Result<Option<Arc<str>>, String>;

/// Something that may veto a group. Prompts ask too, from wherever the store can be read, so it changes nothing.
pub trait Judge: Send + Sync {
    /// Judges the group of `owner` that has this name.
    fn judge(&self, store: &ActorStore, owner: ObjectRef<'_>, group: &Name, instigator: Option<ObjectId>) -> Judgement;
}

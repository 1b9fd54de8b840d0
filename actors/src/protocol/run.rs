//! What a run is started with.

use std::sync::Arc;

use cuework_config::{Look, NodeIndex, Placement, StateId};
use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{CycleKey, GroupKey, NodeRef, ObjectId, Posture, hash_of};

/// A node at the start of a run. With it, the run needs to read nothing more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub zero: Placement,
    pub start: Posture,
    /// The pose of `offset_target` in the node's parent's space, for a group that has one.
    pub anchor: Option<(Vec3, Quat)>,
    /// The parent's world rotation, if anything is measured in world axes.
    pub parent_rotation: Quat,
    /// Whether physics moves the node when no group poses it.
    pub is_loose: bool,
    pub declared_look: Look,
    pub start_look: Look,
    pub initial_state: Option<StateId>,
    pub start_state: Option<StateId>,
}

impl Origin {
    /// Whether two are the same to the bit. `==` takes −0 for 0, which the hash does not.
    pub fn is_identical(&self, other: &Self) -> bool {
        let signs = |origin: &Self| {
            let Self { zero, start, anchor, parent_rotation, .. } = origin;
            let (position, rotation) = anchor.unwrap_or_default();
            let turns = [*parent_rotation, rotation].map(|turn| Vec4::from(turn).is_negative_bitmask());
            ([zero.angles, start.angles, position].map(Vec3::is_negative_bitmask), turns)
        };
        let glows =
            |origin: &Self| [&origin.declared_look, &origin.start_look].map(|look| look.glow.as_ref().map(hash_of));
        self.start.transform.is_identical(&other.start.transform)
            && self.zero.transform.is_identical(&other.zero.transform)
            && self == other
            && signs(self) == signs(other)
            && glows(self) == glows(other)
    }
}

/// One node of one action.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Track {
    pub node: NodeRef,
    pub action: u32,
    /// Present if the action drives the node. Instances that start alike share it.
    pub origin: Option<Arc<Origin>>,
}

pub(crate) type Tracks = SmallVec<[Track; 1]>;

/// Where a cycle stands. It is all the state of a cycle actor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cycle {
    pub key: CycleKey,
    /// The step that runs next.
    pub index: u32,
}

/// What a run begins with.
#[derive(Debug)]
pub(crate) struct Launch {
    pub key: GroupKey,
    pub tracks: Tracks,
    pub instigator: Option<ObjectId>,
    /// What `#Self` means.
    pub anchor: NodeIndex,
    pub cycles_before: Vec<Cycle>,
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Completed,
    Stopped,
    /// It has played back to where it began.
    Undone,
}

/// One node of one action.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub node: NodeRef,
    pub action: u32,
    pub drives: bool,
}

/// The nodes that a group would take.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// In the order of their actions.
    pub claims: SmallVec<[Claim; 2]>,
    /// Whether an action hands the verb on to something.
    pub delegates: bool,
    /// Whether the group is meant to have no actions.
    pub needs_no_nodes: bool,
    /// The first match of `offset_target`.
    pub anchor: Option<NodeRef>,
}

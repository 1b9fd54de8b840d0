//! What messages say of a node: its state, its driver, its pose and what it hangs on.

use cuework_config::model::DeltaSpace;
use cuework_config::{Placement, StateId, Tick, Transform};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::RunRef;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NodeState {
    pub state: StateId,
    /// It reads `~State`.
    pub is_moving: bool,
}

/// Who moves a node.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Driver {
    Free,
    Driven(RunRef),
    /// This run was the last to drive it, and ran to its end.
    Finished(RunRef),
}

/// A local pose that remembers how it was turned, so that 500° can be unwound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Posture {
    pub transform: Transform,
    pub basis: Basis,
    /// Degrees from the basis, not wrapped.
    pub angles: Vec3,
}

/// What a posture's angles are measured from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Basis {
    /// It is turned as at `@Zero`, which is angle 0 in every delta space.
    Zero,
    /// `@Zero`, in this space.
    Offset(DeltaSpace),
    /// The parent.
    Parent,
    /// The reference of one `start_pose` or `target` run. It means nothing outside that run.
    Run,
    /// Nothing: only the shortest arc leads away.
    Unknown,
}

impl Posture {
    pub fn zero(placement: &Placement) -> Self {
        Self { transform: placement.transform, basis: Basis::Zero, angles: Vec3::ZERO }
    }

    /// A pose that was not reached by known angles.
    pub fn unknown(transform: Transform) -> Self {
        Self { transform, basis: Basis::Unknown, angles: Vec3::ZERO }
    }
}

/// A joint, as what hangs on it knows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Socket {
    /// In the space of the node that has the mesh.
    pub local: Transform,
    /// False if a state has disabled the joint, or one above it.
    pub is_enabled: bool,
}

/// A button that is being held to confirm.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Press {
    pub since: Tick,
    /// The step in which the verb runs.
    pub due: Tick,
    pub choice: u32,
}

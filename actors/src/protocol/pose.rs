//! World poses, packed for a host to copy.

use bytemuck::{Pod, Zeroable};
use cuework_config::Transform;
use glam::Quat;
use schemars::JsonSchema;
use serde::Serialize;

/// Identifies a node for as long as it exists. It survives a restore, and no later node is given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, JsonSchema)]
#[repr(transparent)]
pub struct NodeId(pub u32);

/// A node's pose in world space: 48 bytes with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    /// The node.
    pub id: NodeId,
    /// [`Pose::ADDED`] and the others, combined.
    pub flags: u32,
    /// Metres.
    pub position: [f32; 3],
    /// A quaternion `[x, y, z, w]` with w ≥ 0.
    pub rotation: [f32; 4],
    /// A factor per axis.
    pub scale: [f32; 3],
}

impl Pose {
    /// The node has not been reported before.
    pub const ADDED: u32 = 1;
    /// The node is gone, and the pose means nothing.
    pub const REMOVED: u32 = 2;
    /// The node should be drawn.
    pub const VISIBLE: u32 = 4;
    /// The node jumped here, so the pose is not blended.
    pub const SNAPPED: u32 = 8;

    pub(crate) fn new(id: NodeId, flags: u32, transform: &Transform) -> Self {
        let Transform { position, rotation, scale } = *transform;
        Self { id, flags, position: position.into(), rotation: rotation.into(), scale: scale.into() }
    }

    #[doc(hidden)]
    pub fn transform(&self) -> Transform {
        Transform {
            position: self.position.into(),
            rotation: Quat::from_array(self.rotation),
            scale: self.scale.into(),
        }
    }

    /// Whether it has this flag.
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

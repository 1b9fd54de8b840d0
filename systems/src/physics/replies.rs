//! What reads tell of physics.

use cuework_config::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether a constraint holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConstraintStatus {
    /// Nothing matches its `to` yet.
    Waiting,
    /// It holds.
    Holding,
    /// The force on it passed its `break_force`.
    Broken,
    /// Its other end was despawned.
    Ended,
}

cuework_actors::views! {
    /// A rigid body.
    pub struct BodyView {
        /// Metres a second.
        pub velocity: [f32; 3],
        /// Degrees a second about each world axis.
        pub angular_velocity: [f32; 3],
        /// Whether it has come to rest and costs nothing.
        pub sleeping: bool,
    }

    /// A character.
    pub struct CharacterView {
        /// Whether it stands on something.
        pub grounded: bool,
        /// Whether it is as low as its `crouch_height`.
        pub crouching: bool,
        /// How it moved in the last step, in metres a second, leaving out the motion of what it stands on.
        pub velocity: [f32; 3],
    }

    /// A constraint.
    pub struct ConstraintView {
        /// The degrees or metres that a hinge or slider has moved, the degrees that a ball has swung, or the length of a
        /// rope or spring. It stays as it was once the constraint is over.
        pub value: f64,
        /// Whether it holds.
        pub status: ConstraintStatus,
        /// The object at its other end, while it holds.
        pub other: Option<Name>,
        /// Present if it has a motor.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub motor: Option<MotorView>,
    }

    /// A motor, as its keys and `set_motor` have left it.
    pub struct MotorView {
        /// Degrees or metres a second.
        pub speed: Option<f32>,
        /// Degrees or metres from the starting pose.
        pub target: Option<f32>,
        /// Newton metres or newtons.
        pub force: Option<f32>,
    }

    /// The colliders that a shape overlaps.
    pub struct OverlapView {
        /// In the order in which their objects were made.
        pub colliders: Vec<ColliderView>,
    }

    /// A collider, or a character.
    pub struct ColliderView {
        /// The collider's object.
        pub object: Name,
        /// The collider's node.
        pub node: Name,
    }

    /// Where a ray or a shape first meets a collider.
    pub struct RayView {
        /// The collider's object.
        pub object: Name,
        /// The collider's node.
        pub node: Name,
        /// In the world.
        pub point: [f32; 3],
        /// The normal of the surface. It is zero if the ray began inside.
        pub normal: [f32; 3],
        /// Metres from the origin.
        pub distance: f32,
    }
}

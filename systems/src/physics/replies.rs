//! What reads tell of physics.

use cuework_config::Name;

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
        /// How it moved in the last step, in metres a second, leaving out the motion of what it stands on.
        pub velocity: [f32; 3],
    }

    /// Where a ray first meets a collider.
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

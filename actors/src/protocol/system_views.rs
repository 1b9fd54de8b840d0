//! The parts of replies that the system actors give.

use cuework_config::{Name, Var};
use schemars::JsonSchema;
use serde::Serialize;

use super::Named;

/// Declares structs that hosts can only read, with a hidden way for the system actors to build them.
macro_rules! views {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $kind,)*
        }

        impl $name {
            #[doc(hidden)]
            #[allow(clippy::too_many_arguments)]
            pub fn new($($field: $kind),*) -> Self {
                Self { $($field),* }
            }
        }
    )*};
}

views! {
    /// A rigid body.
    BodyView {
        /// Metres a second.
        velocity: [f32; 3],
        /// Degrees a second about each world axis.
        angular_velocity: [f32; 3],
        /// Whether it has come to rest and costs nothing.
        sleeping: bool,
    }

    /// A character.
    CharacterView {
        /// Whether it stands on something.
        grounded: bool,
        /// How it moved in the last step, in metres a second, leaving out the motion of what it stands on.
        velocity: [f32; 3],
    }

    /// Where a ray first meets a collider.
    RayView {
        /// The collider's object.
        object: Name,
        /// The collider's node.
        node: Name,
        /// In the world.
        point: [f32; 3],
        /// Of the surface. It is zero if the ray began inside.
        normal: [f32; 3],
        /// Metres from the origin.
        distance: f32,
    }

    /// An agent.
    AgentView {
        /// Whether it is on its way, or waiting at a door.
        moving: bool,
        /// The corners that are still ahead of it.
        path: Vec<[f32; 3]>,
    }

    /// A way over the navmesh.
    PathView {
        /// Its start, its corners and its end.
        points: Vec<[f32; 3]>,
        /// Metres.
        length: f32,
    }

    /// A controller.
    ControllerView {
        /// The player who has it.
        player: Option<u8>,
        /// In the world.
        camera_position: [f32; 3],
        /// A quaternion that looks along its −Z.
        camera_rotation: [f32; 4],
        /// The choice that `use` would take.
        choice: u32,
        /// The typeable object that has the player's keys.
        typing: Option<Name>,
    }

    /// One player's input.
    InputView {
        /// True or false for a button, and a number for an axis.
        actions: Named<Var>,
        /// The context in force.
        context: Name,
        /// The player's object.
        object: Option<Name>,
        /// Those that are down.
        keys: Vec<&'static str>,
        /// Those that are down.
        mouse_buttons: Vec<&'static str>,
        /// Pixels.
        mouse_position: [f32; 2],
        /// Pixels, in the last step.
        mouse_delta: [f32; 2],
        /// Notches, in the last step.
        scroll: f32,
        /// Whether any pad is.
        pad_connected: bool,
        /// Those that are down on any pad.
        pad_buttons: Vec<&'static str>,
        /// After the dead zone, from the pad that is pushed farthest.
        pad_axes: Named<f32>,
    }
}

//! The parts of replies that the system actors give.

use cuework_config::model::MotionStage;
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

    /// A node of a glTF mesh.
    JointView {
        /// In its parent's space.
        position: [f32; 3],
        /// In its parent's space: `[x, y, z, w]` with w ≥ 0.
        rotation: [f32; 4],
        /// In its parent's space.
        scale: [f32; 3],
        /// The weights of its morph targets.
        morphs: Vec<f32>,
        /// In the world.
        world_position: [f32; 3],
        /// The state that a group has put it in.
        state: Option<String>,
    }

    /// An animator. During a fade, `state`, `time` and `phase` are of what is taking over.
    AnimatorView {
        /// Of its machine.
        state: Option<Name>,
        /// Seconds into the cycle.
        time: f64,
        /// The same, from 0 to 1.
        phase: f64,
        /// The clips that have a share in the pose.
        weights: Named<f32>,
        /// The parameters that have a value.
        params: Named<f64>,
        /// Its layers.
        layers: Named<LayerView>,
        /// The montage that plays over it.
        montage: Option<MontageView>,
    }

    /// An animation layer.
    LayerView {
        /// From 0 to 1.
        weight: f32,
        /// Seconds into the cycle.
        time: f64,
        /// The same, from 0 to 1.
        phase: f64,
    }

    /// A montage that is playing.
    MontageView {
        /// Its name.
        name: Name,
        /// The section that it is in.
        section: Name,
        /// Seconds into its clip.
        time: f64,
        /// Its share in the pose.
        weight: f32,
    }

    /// A bulge.
    BulgeView {
        /// False if its focus bone is unresolved.
        active: bool,
        /// Mapped, from 0 to 1.
        motion: f32,
        /// The level of its signals.
        signal: f32,
        /// What the two make, smoothed.
        intensity: f32,
        /// Null unless its timing is `six_stage`.
        stage: Option<MotionStage>,
        /// The farthest that it moves a vertex, in the mesh's space and after the cap.
        max_displacement: f32,
    }

    /// What can be heard.
    AudioView {
        /// Oldest first.
        voices: Vec<VoiceView>,
        /// The volume of each bus.
        buses: Named<f32>,
        /// The object that hears.
        listener: Option<Name>,
    }

    /// A sound that is playing.
    VoiceView {
        /// Its name.
        voice: Name,
        /// Tells it from any other of that name, and is the same when its start is simulated again.
        id: u32,
        /// Its file, from the scene's folder.
        sound: String,
        /// The object whose sound it is.
        object: Option<Name>,
        /// Seconds into the file.
        time: f64,
        /// With distance, fades, bus and listener.
        gain: f32,
        /// From -1, on the listener's left, to 1.
        pan: f32,
        /// 1 is as recorded.
        pitch: f64,
        /// Whether it starts again at its end.
        looping: bool,
        /// In the world, if it is spatial.
        position: Option<[f32; 3]>,
    }

    /// An object's particles.
    ParticlesView {
        /// Of its own emitter and of its states' effects.
        alive: u32,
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

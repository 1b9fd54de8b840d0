//! What animation can be told, and what it reports.

use cuework_config::{Destination, Name};

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// An animator's machine took a transition.
        AnimatorStateChanged = "animator_state_changed" { object: Name, from: Name, to: Name }
            => format!("goes from {from} to {to}");
        /// A clip passed one of its `clip_events`.
        ClipEvent = "clip_event" { object: Name, name: Name, clip: Name } => format!("{clip} passes {name}");
        /// A montage played a section with no `next` to its end.
        MontageEnded = "montage_ended" { object: Name, montage: Name } => format!("the montage {montage} ends");
    }

    /// What animation can be told.
    commands AnimationCommand {
        /// Sets a parameter of an animator.
        SetParam = "set_param" {
            /// Whose animator it is.
            object: Name,
            /// The parameter.
            name: Name,
            /// The parameter's new value.
            value: f64,
        } optional {}

        /// Has the transitions that wait for a trigger see it, in this step alone.
        Trigger = "trigger" {
            /// Whose animator it is.
            object: Name,
            /// A trigger that one of its machine's transitions has.
            name: Name,
        } optional {}

        /// Plays a clip from its start, in place of whatever the animator plays.
        PlayClip = "play_clip" {
            /// Whose mesh it is.
            object: Name,
            /// One of the mesh's clips.
            clip: Name,
        } optional {
            /// Seconds over which it takes over. Default 0.
            fade: f64,
            /// Default true.
            looping: bool,
            /// Default: the animator's.
            speed: f64,
            /// The node with the mesh. Default: the animator's.
            node: Name,
        }

        /// Plays a montage over the animator, until a section has no `next`.
        PlayMontage = "play_montage" {
            /// Whose mesh it is.
            object: Name,
            /// One of `montages`.
            montage: Name,
        } optional {
            /// Where it begins. Default: its first.
            section: Name,
            /// The node with the mesh. Default: the animator's.
            node: Name,
        }

        /// Sets how much of a layer shows.
        SetLayerWeight = "set_layer_weight" {
            /// Whose layer it is.
            object: Name,
            /// The layer's name.
            layer: Name,
            /// Clamped to 0 to 1.
            weight: f64,
        } optional {}

        /// Plays a layer from its start.
        PlayLayer = "play_layer" {
            /// Whose layer it is.
            object: Name,
            /// The layer's name.
            layer: Name,
        } optional {}

        /// Gives a look-at chain another target.
        LookAt = "look_at" {
            /// Whose chain it is.
            object: Name,
        } optional {
            /// An object or a point. Default: none, so that it looks ahead.
            target: Destination,
        }

        /// Sets off the bulges that respond to a signal.
        Signal = "signal" {
            /// Whose bulges they are.
            object: Name,
            /// The signal.
            name: Name,
        } optional {
            /// Above 0. Default 1.
            magnitude: f64,
            /// In world axes. The bulge is flattened along it, as along motion.
            direction: [f32; 3],
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;

//! The words that compiled animators and bulges keep, and what a state plays.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Name, Seconds};

choice! {
    /// Where the root joint's travel goes.
    RootMotion { Off = "off", Transform = "transform", Character = "character" }
}

choice! {
    /// Something about an object's motion, in metres or degrees a second. `grounded` is 1 or 0.
    Measure {
        GroundSpeed = "ground_speed",
        Speed = "speed",
        ForwardSpeed = "forward_speed",
        SideSpeed = "side_speed",
        VerticalSpeed = "vertical_speed",
        TurnSpeed = "turn_speed",
        Grounded = "grounded",
    }
}

choice! {
    /// How a transition compares its parameter with its value.
    ParamTest { Greater = "greater", Less = "less", Equal = "equal" }
}

choice! {
    /// How a layer meets the pose below.
    LayerMode { Override = "override", Additive = "additive" }
}

/// What a state plays on each target that has a glTF mesh.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateAnimation {
    /// One of the mesh's clips, or else a montage.
    pub clip: Name,
    /// Default 0.1.
    pub blend_in: Option<Seconds>,
    /// For a clip. Default false.
    #[serde(default)]
    pub looping: bool,
    /// Default 1.
    pub play_rate: Option<f32>,
}

choice! {
    /// What a bulge's intensity follows.
    DriverMode {
        MotionAndSignal = "motion_and_signal",
        MotionOnly = "motion_only",
        SignalOnly = "signal_only",
        SignalGatedMotion = "signal_gated_motion",
    }
}

choice! {
    /// A part of a movement.
    #[non_exhaustive]
    MotionStage {
        StartingPose = "starting_pose",
        Anticipation = "anticipation",
        Action = "action",
        Overshoot = "overshoot",
        Recoil = "recoil",
        Settle = "settle",
    }
}

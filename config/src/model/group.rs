//! The keys of groups and cycles.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Table;
use crate::{Curve, Name, Seconds};

/// Actions that play together on one timeline.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    /// What moves.
    pub actions: Table<Action>,
    /// Run in the step after it starts, as a keyframe's are. With these it needs no `actions`.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub commands: Vec<IgnoredAny>,
    /// The choice that a player reads, or the id of a message in `locales`. Default: the group's name.
    pub label: Option<String>,
    /// What a player reads when a gate refuses it, or the id of a message in `locales`.
    pub hint: Option<String>,
    /// Conditions that must all hold for it to start.
    pub gates: Vec<String>,
    /// Applies to each segment. Default `ease_in_out`.
    pub easing: Curve,
    /// The power of the `ease_` curves, above 0. Default 2.
    pub easing_exponent: Option<f32>,
    /// The number of levels of `step`, at least 2. Default 2.
    pub easing_steps: Option<u32>,
    /// False refuses, as `busy`, whatever else wants its nodes. Default true.
    pub can_be_interrupted: Option<bool>,
    /// How long a player must hold the button. Default 0.
    pub confirm_time: Seconds,
    /// When it will not start again. Default: both.
    pub repeat_policy: Option<Vec<Repeat>>,
    /// Where `@Loop` goes back to. Default 0.
    pub loop_start_time: Seconds,
    /// How long the play rate takes to rise to 1. Default 0.
    pub ramp_in_time: Seconds,
    /// How long a smooth stop takes. Default: by `stop_speed_factor`, or no time for a loop.
    pub ramp_out_time: Seconds,
    /// The length of a smooth stop, as a share of the duration. Default 0.25.
    pub stop_speed_factor: Option<f64>,
    /// What states are measured from. Default `component_start`.
    pub offset_mode: OffsetMode,
    /// The address of the reference node, for `offset_mode = "target"`.
    pub offset_target: Option<String>,
    /// The axes that states move and turn in. Default `relative`.
    pub delta_space: DeltaSpace,
    /// Whether dynamic bodies on its nodes ride along until it ends. Default false.
    pub carry_objects: bool,
    /// How far above its nodes those may be, in metres. Default 0.2.
    pub carry_height: Option<f32>,
    /// What it does on meeting a character. Default `push`.
    pub when_blocked: super::WhenBlocked,
    /// Tags that run in the step after it completes.
    pub on_completed: Vec<String>,
    /// Tags that run at once when it is refused.
    pub on_rejected: Vec<String>,
}

choice! {
    /// A reason not to start a group again.
    Repeat { BlockWhenDone = "block_when_done", BlockWhilePlaying = "block_while_playing" }
}

choice! {
    /// The reference pose: the node's at load, the node's at the start of the run, another node's, or none.
    OffsetMode { ComponentStart = "component_start", StartPose = "start_pose", Target = "target", Parent = "parent" }
}

choice! {
    /// The axes of a state's offset: the parent's, the reference pose's own, or the world's.
    DeltaSpace { Relative = "relative", Local = "local", World = "world" }
}

/// Keyframes for some nodes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Action {
    /// An address. Default: the caller's target, else `Root`.
    pub target: Option<String>,
    /// In any order.
    pub keyframes: Vec<Keyframe>,
}

/// A state at a time.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Keyframe {
    /// Seconds from the start. Default 0.
    pub time: Seconds,
    /// A key of `states`, or `@Current`, `@Zero`, `@Start`, `@Loop`, `@Stop` or `@StopNow`. Left out, it holds.
    pub state: Option<Name>,
    /// Run in the next step. `object` defaults to the owner, and may be an address such as `#Actor`.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub commands: Vec<IgnoredAny>,
}

/// Steps that take turns.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cycle {
    /// Each a group or a tag, with an optional `(Label)` at either end.
    pub groups: Vec<String>,
    /// The step that runs first, from 0.
    pub start_index: u32,
}

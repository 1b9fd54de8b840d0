//! The keys of skeletal animation.

use cuework_config::model::{LayerMode, Measure, ParamTest, RootMotion, Table};
use cuework_config::{Destination, Name, Seconds};
use schemars::JsonSchema;
use serde::Deserialize;

/// The top-level keys that any number of characters may share.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AnimationSettings {
    /// What an animator's `machine` names.
    pub state_machines: Table<StateMachine>,
    /// Clips placed at values of one or two parameters.
    pub blend_spaces: Table<BlendSpace>,
    /// The joints that a layer may touch.
    pub bone_masks: Table<BoneMask>,
    /// Clips with named sections.
    pub montages: Table<Montage>,
    /// For a clip, the moments at which it gives a `clip_event`.
    pub clip_events: Table<Vec<ClipEvent>>,
    /// How far bulges may move a vertex, as a share of the mesh's height. Default 0.1.
    pub silhouette_budget: Option<f32>,
}

/// What poses an object's glTF mesh. It takes at most one of `clip`, `blend`, `blend_space` and `machine`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Animator {
    /// The node whose mesh it is. Default: the first with a skin or clips.
    pub node: Option<Name>,
    /// Further glTF files, whose clips it plays by the names of the joints.
    pub clips: Vec<String>,
    /// For a joint of those files, the mesh's joint, where the names differ.
    pub joint_map: Table<Name>,
    /// One of the mesh's clips.
    pub clip: Option<Name>,
    /// Two clips on one phase.
    pub blend: Option<TwoClips>,
    /// One of `blend_spaces`.
    pub blend_space: Option<Name>,
    /// One of `state_machines`.
    pub machine: Option<Name>,
    /// Default true.
    pub looping: Option<bool>,
    /// Negative plays backwards. Default 1.
    pub speed: Option<f32>,
    /// Parameters with their first values. Any other is 0.
    pub params: Table<f64>,
    /// Parameters that follow the object's motion.
    pub bind: Table<Measure>,
    /// Default `off`.
    pub root_motion: RootMotion,
    /// The joint whose travel that is. Default: the skin's topmost.
    pub root_joint: Option<Name>,
}

/// Two clips on one phase.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TwoClips {
    /// The first.
    pub a: Name,
    /// The second.
    pub b: Name,
    /// The second's share, from 0 to 1. Default 0.5.
    pub weight: Option<f32>,
}

/// Clips to be in, and when to go from one to another.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StateMachine {
    /// It starts in the first.
    pub states: Table<MachineState>,
    /// The first that holds is taken.
    pub transitions: Vec<MachineTransition>,
}

/// A state of a machine. It takes `clip` or `blend_space`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MachineState {
    /// One of the mesh's clips.
    pub clip: Option<Name>,
    /// One of `blend_spaces`.
    pub blend_space: Option<Name>,
    /// Default: the animator's.
    pub looping: Option<bool>,
    /// Multiplies the animator's. Default 1.
    pub speed: Option<f32>,
}

/// A way from one state to another.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MachineTransition {
    /// A state, or `*` for any but `to`.
    pub from: Name,
    /// A state.
    pub to: Name,
    /// A parameter to test.
    pub param: Option<Name>,
    /// Default `greater`.
    pub op: Option<ParamTest>,
    /// Default 0.
    pub value: Option<f64>,
    /// A trigger to wait for.
    pub trigger: Option<Name>,
    /// Further conditions. All must hold.
    #[serde(default)]
    pub when: Vec<TransitionCondition>,
    /// Whether it waits for the end of the clip, or of a lap. Default false.
    #[serde(default)]
    pub at_end: bool,
    /// Whether it is also tested during a fade. Default false.
    #[serde(default)]
    pub interrupt: bool,
    /// Default 0.
    #[serde(default)]
    pub fade: Seconds,
}

/// Something that a transition waits for. It takes `param` or `trigger`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TransitionCondition {
    /// A parameter to test.
    pub param: Option<Name>,
    /// Default `greater`.
    pub op: Option<ParamTest>,
    /// Default 0.
    pub value: Option<f64>,
    /// A name that the `trigger` command gives.
    pub trigger: Option<Name>,
}

/// A moment of a clip that gives a `clip_event`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClipEvent {
    /// Seconds into the clip.
    pub time: Seconds,
    /// The event's `name`.
    pub name: Name,
}

/// Clips placed at values of one or two parameters.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BlendSpace {
    /// One or two.
    pub params: Vec<Name>,
    /// At least one.
    pub samples: Vec<BlendSample>,
}

/// A clip in a blend space.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlendSample {
    /// One of the mesh's clips.
    pub clip: Name,
    /// A value for each parameter.
    pub at: Vec<f32>,
}

/// The joints that a layer may touch.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoneMask {
    /// Each with its weight from 0 to 1. Any other has 0.
    pub joints: Table<f32>,
}

/// A clip with named sections, which plays over the animator.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Montage {
    /// One of the mesh's clips.
    pub clip: Name,
    /// Each runs until the next one's time. Default: one, the whole clip.
    #[serde(default)]
    pub sections: Vec<Section>,
    /// Seconds over which it takes over. Default 0.
    #[serde(default)]
    pub blend_in: Seconds,
    /// Seconds over which its last pose gives way. Default 0.
    #[serde(default)]
    pub blend_out: Seconds,
}

/// A part of a montage.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Section {
    /// Its name.
    pub name: Name,
    /// Where in the clip it begins. Default 0.
    #[serde(default)]
    pub time: Seconds,
    /// The section that follows, which may be itself. With none, the montage ends.
    pub next: Option<Name>,
}

/// A further pose on top of the animator's. It takes `clip` or `blend_space`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnimationLayer {
    /// What commands call it. Default: its position, from 0.
    pub name: Option<Name>,
    /// One of the mesh's clips.
    pub clip: Option<Name>,
    /// One of `blend_spaces`.
    pub blend_space: Option<Name>,
    /// Default `override`.
    #[serde(default)]
    pub mode: LayerMode,
    /// From 0 to 1. Default 1.
    pub weight: Option<f32>,
    /// Default 1.
    pub speed: Option<f32>,
    /// Default true.
    pub looping: Option<bool>,
    /// One of `bone_masks`. Default: every joint.
    pub mask: Option<Name>,
    /// What an additive layer is measured from. Default: itself at time 0.
    pub reference: Option<ReferencePose>,
}

/// A moment of a clip.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReferencePose {
    /// Default: the layer's.
    pub clip: Option<Name>,
    /// Default 0.
    #[serde(default)]
    pub time: Seconds,
}

/// Bends the finished pose to the world.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ik {
    /// The legs whose feet are put on the ground.
    pub feet: Vec<Leg>,
    /// The joint that drops to the lowest foot.
    pub pelvis: Option<Name>,
    /// Degrees that a foot may tilt forwards or back. Default 30.
    pub max_pitch: Option<f32>,
    /// Degrees that it may tilt sideways. Default 20.
    pub max_roll: Option<f32>,
    /// How quickly feet follow the ground, per second. Default 10.
    pub rate: Option<f32>,
    /// Turns a chain of joints towards a target.
    pub look_at: Option<LookAt>,
}

/// Three joints, each under the one before.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Leg {
    /// The top of the thigh.
    pub hip: Name,
    /// The top of the shin.
    pub knee: Name,
    /// The ankle.
    pub foot: Name,
}

/// Turns a chain of joints towards a target.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LookAt {
    /// Joints, each with its share of the turn.
    pub chain: Table<f32>,
    /// An object or a point. Default: none, until `look_at` gives one.
    pub target: Option<Destination>,
    /// From a target object's Root to the spot that is looked at, in its space. Default [0, 0, 0].
    pub offset: [f32; 3],
    /// Degrees. Default 70.
    pub max_yaw: Option<f32>,
    /// Degrees. Default 45.
    pub max_pitch: Option<f32>,
    /// How quickly it follows, per second. Default 8.
    pub rate: Option<f32>,
    /// The way that the model faces. Default [0, 0, 1].
    pub forward: Option<[f32; 3]>,
}

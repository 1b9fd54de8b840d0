//! The answers to reads.

use cuework_actors::protocol::{
    CycleView, EvaluationView, GroupView, InteractorView, Named, NodeId, PointView, SceneView, TextView,
};
use cuework_config::model::{LightKind, Shape};
use cuework_config::{Name, Var};

use super::{
    AgentView, AnimatorView, AudioView, BodyView, BulgeView, CharacterView, ConstraintView, ControllerView, InputView,
    JointView, OverlapView, ParticlesView, PathView, RayView,
};

cuework_actors::views! {
    /// The answer to a read.
    #[serde(untagged)]
    pub enum Reply {
        /// To `query {object}`.
        Object(Box<ObjectView>),
        /// To `query {object}`, where that names a text.
        Text(Box<TextView>),
        /// To `query {system = "scene"}`.
        Scene(SceneView),
        /// To `query {system = "input"}`.
        Input(Box<InputView>),
        /// To `query {system = "audio"}`.
        Audio(AudioView),
        /// To a `query` of a system of the host's.
        System(serde_json::Value),
        /// To a `raycast` or `shape_cast` that meets something.
        Ray(RayView),
        /// To `overlap`.
        Overlap(OverlapView),
        /// To a `find_path` that finds one.
        Path(PathView),
        /// To `evaluate`.
        Evaluation(Box<EvaluationView>),
        /// To a `raycast`, `shape_cast` or `find_path` that finds nothing.
        Nothing,
    }

    /// An object.
    pub struct ObjectView {
        /// The object that it hangs under.
        pub parent: Option<Name>,
        /// The joint or node of that which it hangs on, unless that is its Root.
        pub parent_joint: Option<Name>,
        /// Root first.
        pub nodes: Named<NodeView>,
        /// The states of all its nodes, sorted.
        pub states: Vec<String>,
        /// Every declared group, and every keyed run so far.
        pub groups: Named<GroupView>,
        /// Every declared cycle, and every keyed one so far.
        pub cycles: Named<CycleView>,
        /// What a player can use now.
        pub points: Vec<PointView>,
        /// The object's variables.
        pub vars: Named<Var>,
        /// The verbs that are vetoed.
        pub vetoes: Vec<Name>,
        /// For each rule, whether its gates hold.
        pub rules: Vec<bool>,
        /// Who is inside its proximity zone.
        pub occupants: Vec<Name>,
        /// Present if it has an interactor.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub interactor: Option<InteractorView>,
        /// Present if Root is a body.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub body: Option<BodyView>,
        /// Present if it has a character.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub character: Option<CharacterView>,
        /// The object's constraints.
        #[serde(skip_serializing_if = "Named::is_empty")]
        pub constraints: Named<ConstraintView>,
        /// Present if it has an agent.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub agent: Option<AgentView>,
        /// Present if it has a controller.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub controller: Option<ControllerView>,
        /// Every node of its glTF mesh.
        #[serde(skip_serializing_if = "Named::is_empty")]
        pub joints: Named<JointView>,
        /// Present if that mesh can be animated.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub animator: Option<AnimatorView>,
        /// The object's bulges.
        #[serde(skip_serializing_if = "Named::is_empty")]
        pub bulges: Named<BulgeView>,
        /// Present if it or a state of it emits any.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub particles: Option<ParticlesView>,
        /// Present if the host owns it: how far the ground under it moved in the last step, in metres.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ground_delta: Option<[f32; 3]>,
        /// Present if the host owns it: how far its ground turned about Y, in degrees.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ground_turn: Option<f32>,
        /// Present if it has a script: its `self.state`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub script: Option<serde_json::Value>,
        /// Present if it has a script: whether that has been switched off.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub script_failed: Option<bool>,
        /// What each other system says of it, under the system's name.
        #[serde(flatten)]
        pub systems: Named<serde_json::Value>,
    }

    /// A node. Rotations are quaternions `[x, y, z, w]` with w ≥ 0.
    pub struct NodeView {
        /// The node's id, as in its poses.
        pub id: NodeId,
        /// In its parent's space.
        pub position: [f32; 3],
        /// In its parent's space.
        pub rotation: [f32; 4],
        /// In its parent's space.
        pub scale: [f32; 3],
        /// In the world.
        pub world_position: [f32; 3],
        /// In the world.
        pub world_rotation: [f32; 4],
        /// Whether the node itself is set to be visible.
        pub visible: bool,
        /// Whether the node itself is enabled. A node above it may still take it out.
        pub enabled: bool,
        /// `Open`, or `~Open` on the way there.
        pub state: Option<String>,
        /// By slot.
        pub materials: Vec<Name>,
        /// The node's light.
        pub light: Option<LightView>,
        /// The shape that it draws.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub shape: Option<Shape>,
        /// The mesh that it draws, as a path relative to the scene's folder.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub mesh: Option<String>,
        /// The nodes of `mesh`, if it is a glTF file other than the one that the object's `joints` are of.
        #[serde(skip_serializing_if = "Named::is_empty")]
        pub joints: Named<JointView>,
        /// The node's camera.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub camera: Option<CameraView>,
        /// The node's `~Name` tags.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub markers: Vec<Name>,
        /// The linear colours that `paint` has given its material slots. A single one is for them all.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub paint: Vec<[f32; 4]>,
        /// The other values that `paint` has given them.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub finish: Option<cuework_actors::protocol::PaintedFinish>,
    }

    /// A light as it shines now.
    pub struct LightView {
        /// How it spreads.
        #[serde(rename = "type")]
        pub kind: LightKind,
        /// 0 is off.
        pub intensity: f32,
        /// Linear.
        pub color: [f32; 3],
        /// Kelvin.
        pub temperature: f32,
        /// Metres beyond which it gives nothing.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub range: Option<f32>,
        /// A spot's inner and outer angle from its axis, in degrees.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cone: Option<[f32; 2]>,
    }

    /// A camera.
    pub struct CameraView {
        /// The vertical field of view in degrees.
        pub fov: f32,
    }
}

//! The answers to reads.

use cuework_config::model::{LightKind, Shape, Weather};
use cuework_config::{Name, Var};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    AgentView, AnimatorView, AudioView, BodyView, BulgeView, CharacterView, ControllerView, InputView, JointView,
    NodeId, ParticlesView, PathView, RayView, Reason, TextView,
};

/// Things by name, in the order declared.
pub type Named<T> = IndexMap<Name, T, rustc_hash::FxBuildHasher>;

views! {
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
        /// To a `raycast` that meets something.
        Ray(RayView),
        /// To a `find_path` that finds one.
        Path(PathView),
        /// To `evaluate`.
        Evaluation(Box<EvaluationView>),
        /// To a `raycast` or `find_path` that finds nothing.
        Nothing,
    }

    /// The scene as a whole.
    pub struct SceneView {
        /// Its name.
        pub name: String,
        /// Steps a second.
        pub tick_rate: u32,
        /// Its seed.
        pub seed: u64,
        /// The objects that exist, oldest first.
        pub objects: Vec<Name>,
        /// Its texts, in the order declared.
        pub texts: Vec<Name>,
        /// What nodes' `materials` name.
        pub materials: Named<MaterialView>,
        /// What falls around the camera.
        pub weather: Option<Weather>,
    }

    /// A material. Colours are linear.
    pub struct MaterialView {
        /// With alpha.
        pub color: [f32; 4],
        /// From 0 to 1.
        pub metallic: f32,
        /// From 0 to 1.
        pub roughness: f32,
        /// The light that it gives off.
        pub emissive: [f32; 3],
        /// A path relative to the scene's folder.
        pub texture: Option<String>,
    }

    /// An object.
    pub struct ObjectView {
        /// The object that it hangs under.
        pub parent: Option<Name>,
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
        /// Its variables.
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
        /// Its bulges.
        #[serde(skip_serializing_if = "Named::is_empty")]
        pub bulges: Named<BulgeView>,
        /// Present if it or a state of it emits any.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub particles: Option<ParticlesView>,
        /// Present if the host owns it: how far the ground under it moved in the last step, in metres.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ground_delta: Option<[f32; 3]>,
        /// With that, how far the ground turned about Y, in degrees.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ground_turn: Option<f32>,
        /// Present if it has a script: its `self.state`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub script: Option<serde_json::Value>,
        /// With that, whether the script has been switched off.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub script_failed: Option<bool>,
    }

    /// A node. Rotations are quaternions `[x, y, z, w]` with w ≥ 0.
    pub struct NodeView {
        /// As in its poses.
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
        /// Its own setting.
        pub visible: bool,
        /// Its own setting. A node above it may still take it out.
        pub enabled: bool,
        /// `Open`, or `~Open` on the way there.
        pub state: Option<String>,
        /// By slot.
        pub materials: Vec<Name>,
        /// Its light.
        pub light: Option<LightView>,
        /// The shape that it draws.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub shape: Option<Shape>,
        /// The mesh that it draws, as a path relative to the scene's folder.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub mesh: Option<String>,
        /// The nodes of that, if it is a glTF file other than the one that the object's `joints` are of.
        #[serde(skip_serializing_if = "Named::is_empty")]
        pub joints: Named<JointView>,
        /// Its camera.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub camera: Option<CameraView>,
        /// Its `~Name` tags.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub markers: Vec<Name>,
        /// The linear colours that `paint` has given its material slots. A single one is for them all.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub paint: Vec<[f32; 4]>,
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

    /// A run, or a group that has had none.
    pub struct GroupView {
        /// True until a smooth stop has ended, too.
        pub playing: bool,
        /// Seconds on the timeline. At rest, where it was left.
        pub time: f64,
        /// Seconds to the latest key, after any speed limits.
        pub duration: f64,
        /// From 0 to 1.
        pub progress: f32,
        /// The objects that it is carrying.
        pub carried: Vec<Name>,
    }

    /// A cycle.
    pub struct CycleView {
        /// The step that it stands at, from 0.
        pub index: u32,
        /// The group that it would run, passing over steps that are done.
        pub next: Name,
    }

    /// Something that a player can use.
    pub struct PointView {
        /// Its node.
        pub node: Name,
        /// Where it lies.
        pub world_position: [f32; 3],
        /// What it offers.
        pub choices: Vec<ChoiceView>,
    }

    /// One row of a prompt.
    pub struct ChoiceView {
        /// The group that it would run.
        pub verb: Name,
        /// The `(Label)` of the cycle's step, to show in place of the verb.
        pub label: Option<String>,
        /// The node whose tag it is, which tells the rows of a collapsed menu apart.
        pub node: Name,
        /// Whether it would start.
        pub available: bool,
        /// If not, why.
        pub reason: Option<Reason>,
        /// The reason in words.
        pub message: Option<String>,
        /// Seconds to hold the button.
        pub confirm_time: f64,
    }

    /// How some wiring stands.
    pub struct EvaluationView {
        /// Whether all the gates pass, and the verb would start.
        pub passes: bool,
        /// In the order given.
        pub gates: Vec<GateView>,
        /// What `target` matches.
        pub matches: Vec<MatchView>,
        /// The verb, if one was given.
        pub action: Option<ChoiceView>,
    }

    /// A gate.
    pub struct GateView {
        /// Whether it does.
        pub passes: bool,
        /// What it needs, as a refusal words it.
        pub message: String,
    }

    /// A node that an address matches.
    pub struct MatchView {
        /// Whose it is.
        pub object: Name,
        /// Root, for a whole object.
        pub node: Name,
    }

    /// An interactor.
    pub struct InteractorView {
        /// The point that it looks at.
        pub focus: Option<FocusView>,
        /// How much of a hold has passed, from 0 to 1.
        pub confirm: f32,
        /// Where it looks, in world axes.
        pub direction: [f32; 3],
        /// The object that it has grabbed.
        pub held: Option<Name>,
    }

    /// The point that an interactor looks at.
    pub struct FocusView {
        /// The point's object.
        pub object: Name,
        /// The point's node.
        pub node: Name,
        /// Where to draw the prompt, in the world.
        pub prompt_position: [f32; 3],
        /// The point's choices, judged with this interactor as the instigator.
        pub choices: Vec<ChoiceView>,
    }
}

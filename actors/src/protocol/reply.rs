//! The answers to reads.

use cuework_config::Name;
use cuework_config::model::Weather;
use indexmap::IndexMap;

use super::Reason;

/// Things by name, in the order declared.
pub type Named<T> = IndexMap<Name, T, rustc_hash::FxBuildHasher>;

views! {

    /// The scene as a whole.
    pub struct SceneView {
        /// The name of the scene, or in a game of several levels that of the present one.
        pub name: String,
        /// All the levels, the first first. Empty if there is only one.
        pub levels: Vec<Name>,
        /// The checkpoints that can be restored, oldest first.
        pub checkpoints: Vec<Name>,
        /// Steps a second.
        pub tick_rate: u32,
        /// The scene's seed.
        pub seed: u64,
        /// The objects that exist, oldest first.
        pub objects: Vec<Name>,
        /// The scene's texts, in the order declared.
        pub texts: Vec<Name>,
        /// What nodes' `materials` name.
        pub materials: Named<MaterialView>,
        /// What falls around the camera.
        pub weather: Option<Weather>,
    }

    /// A material. Colours are linear.
    pub struct MaterialView {
        /// The colour, with alpha.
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
        /// The point's node.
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
        /// What to show in place of the verb: the `(Label)` of the cycle's step, or else the group's `label`.
        pub label: Option<String>,
        /// The node whose tag it is, which tells the rows of a collapsed menu apart.
        pub node: Name,
        /// Whether it would start.
        pub available: bool,
        /// If not, why.
        pub reason: Option<Reason>,
        /// The reason in words, for designers.
        pub message: Option<String>,
        /// What to tell a player, if a gate refuses a group that has a `hint`.
        pub hint: Option<String>,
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
        /// Whether the gate passes.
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

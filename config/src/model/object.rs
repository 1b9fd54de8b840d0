//! The keys of an object, other than those of its Root.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cycle, Group, Node, State, Table};
use crate::{Name, Var};

/// What an object has besides the keys of its Root.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Object {
    /// A glTF file whose nodes become its own, or one node with those under it, such as `props.glb#Chest`.
    pub import: Option<String>,
    /// Its parts.
    pub nodes: Table<Node>,
    /// Poses and effects that keyframes name.
    pub states: Table<State>,
    /// Timelines.
    pub groups: Table<Group>,
    /// Sequences that run one step on each use.
    pub cycles: Table<Cycle>,
    /// Tags that run first thing in step 0, or in the step of the spawn.
    pub on_start: Vec<String>,
    /// Whether `change_level` takes it along, with all that hangs on it. Default false.
    pub persist: bool,
    /// Whether a cycle begins after the first step that is already done. Default true.
    pub auto_detect_cycles: Option<bool>,
    /// How far a `^` reaches, in metres between Roots. 0, the default, is any distance.
    pub remote_max_distance: f32,
    /// False takes the points off all the objects under this one. Default true.
    pub allow_child_interactions: Option<bool>,
    /// False keeps its runs and poses from thin clients and from players. Default true.
    pub replicate_actions: Option<bool>,
    /// Whether its points fold into one menu.
    pub collapse: Collapse,
    /// False leaves it with no points, though its verbs still run. Default true.
    pub detectable: Option<bool>,
    /// Whether Root is a point when no node has a verb. Default true.
    pub auto_point_on_root: Option<bool>,
    /// Whether a point with no `$` offset lies in the middle of what its node draws. Default true.
    pub auto_center_points: Option<bool>,
    /// Added to every point, in Root's space.
    pub point_offset: [f32; 3],
    /// Whether it takes `type_key`. Default false.
    pub typeable: bool,
    /// The verb that a typed key runs on its node. Default `Key`.
    pub key_action_group: Option<Name>,
    /// With a key's label after it, the name of that key's node. Default `Key_`.
    pub key_target_prefix: Option<String>,
    /// A text variable to which a key's label is appended when its `key_action_group` starts.
    pub key_variable: Option<Name>,
    /// A tag for each key that should do something else.
    pub key_commands: Table<String>,
    /// Lets this object focus and use points.
    pub interactor: Option<Interactor>,
    /// Variables with their first values.
    pub vars: Table<Var>,
    /// The variables that a server tells every player of. The rest go only to the player whose object this is.
    pub public_vars: Vec<Name>,
}

choice! {
    /// Whether an object's points fold into one menu. `from_settings` follows the scene's `collapse_interactions`.
    Collapse { FromSettings = "from_settings", Always = "always", Never = "never" }
}

choice! {
    /// Where a prompt hangs: on the point, on the object's Root, or on the box around what the object draws.
    PromptAnchor {
        Point = "point",
        ActorOrigin = "actor_origin",
        BoundCenter = "bound_center",
        BoundTop = "bound_top",
        BoundBottom = "bound_bottom",
        BoundLeft = "bound_left",
        BoundRight = "bound_right",
    }
}

/// What lets an object focus and use points.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Interactor {
    /// Metres from the eye. Default 2.5.
    pub range: f32,
    /// The full cone in degrees, up to 360. Default 60.
    pub view_angle: f32,
    /// In Root's space.
    pub eye: [f32; 3],
    /// Default `point`.
    pub prompt_anchor: PromptAnchor,
    /// Added to the anchor, in world axes.
    pub prompt_offset: [f32; 3],
    /// The kilograms of the heaviest body that it can grab. Default 50.
    pub grab_mass: f32,
    /// Metres from the eye at which it holds a body. Default 1.5.
    pub hold_distance: f32,
    /// Metres a second. Default 8.
    pub throw_speed: f32,
    /// With a controller. Default `camera_view`.
    pub direction_source: DirectionSource,
    /// With a controller. Default `auto`.
    pub view_mode: ViewMode,
    /// With a controller. Default `off`.
    pub focus_trigger: FocusTrigger,
}

impl Default for Interactor {
    fn default() -> Self {
        Self {
            range: 2.5,
            view_angle: 60.0,
            eye: [0.0; 3],
            prompt_anchor: PromptAnchor::Point,
            prompt_offset: [0.0; 3],
            grab_mass: 50.0,
            hold_distance: 1.5,
            throw_speed: 8.0,
            direction_source: Default::default(),
            view_mode: Default::default(),
            focus_trigger: Default::default(),
        }
    }
}

choice! {
    /// Where a controller points its interactor: with the camera, with the body, or with the camera near the body.
    DirectionSource { CameraView = "camera_view", PawnForward = "pawn_forward", Hybrid = "hybrid" }
}

choice! {
    /// Whether the interactor looks parallel to the camera, or at what the camera is centred on. `auto` follows the camera.
    ViewMode { Auto = "auto", FirstPerson = "first_person", ThirdPerson = "third_person" }
}

choice! {
    /// When a controller's camera turns to the focus by itself: never, at once, after a use, or while `use` is held.
    FocusTrigger { Off = "off", Hover = "hover", Engage = "engage", Hold = "hold" }
}

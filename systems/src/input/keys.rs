//! The keys of input actions and controllers.

use cuework_config::compile::{Builder, Compiler, KeyPlace};
use cuework_config::doc::At;
use cuework_config::model::Table;
use cuework_config::{KeyHooks, Name};
use schemars::JsonSchema;
use serde::Deserialize;

use super::bindings;
use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What input adds to a scene.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SceneKeys {
    /// Actions and their bindings. Default: those that a controller needs, on the usual keys.
    input: Option<InputSettings>,
}

/// What input adds to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// Lets a player drive it.
    controller: Option<ControllerKeys>,
}

/// What players' devices mean.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InputSettings {
    /// The length below which a stick reads 0, from 0 to below 1. Default 0.15.
    pub deadzone: Option<f32>,
    /// The kind of each action.
    pub actions: Table<ActionKind>,
    /// For each context, the sources of each action. Players begin in `default`.
    pub contexts: Table<Table<Vec<Binding>>>,
}

cuework_config::choice! {
    /// Whether an action is held or not, or has a value.
    ActionKind { Button = "button", Axis = "axis" }
}

cuework_config::choice! {
    /// A way in which the mouse moves.
    MouseAxis { X = "x", Y = "y", Scroll = "scroll" }
}

/// One source of an action. It has one of these keys, and perhaps `scale`. Names are SDL's.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Binding {
    /// A key of the keyboard.
    pub key: Option<Name>,
    /// The negative and the positive key.
    pub keys: Option<[Name; 2]>,
    /// A button of a pad.
    pub button: Option<Name>,
    /// The negative and the positive button.
    pub buttons: Option<[Name; 2]>,
    /// A stick's axis or a trigger.
    pub axis: Option<Name>,
    /// Pixels, or notches of the wheel, in this tick.
    pub mouse: Option<MouseAxis>,
    /// A button of the mouse.
    pub mouse_button: Option<Name>,
    /// Multiplies the source. Default 1.
    pub scale: Option<f32>,
}

cuework_config::choice! {
    /// Whether a controller's camera is at the eye or behind it.
    CameraMode { FirstPerson = "first_person", ThirdPerson = "third_person" }
}

/// Lets a player's actions drive this object, its interactor and its camera.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ControllerKeys {
    /// The player who has it, unless that player has another. Default 0.
    pub player: u8,
    /// The axes for right and forward. Default ["MoveX", "MoveY"].
    #[serde(rename = "move")]
    pub walk: Option<[Name; 2]>,
    /// The axes for right and up. Default ["LookX", "LookY"].
    pub look: Option<[Name; 2]>,
    /// Default `Jump`.
    pub jump: Option<Name>,
    /// Default `Use`.
    #[serde(rename = "use")]
    pub operate: Option<Name>,
    /// Default `Next`.
    pub next_choice: Option<Name>,
    /// Grabs, or lets go. Default `Grab`.
    pub grab: Option<Name>,
    /// Default `Throw`.
    pub throw: Option<Name>,
    /// Held to go faster. Default `Sprint`.
    pub sprint: Option<Name>,
    /// Held to crouch. Default `Crouch`.
    pub crouch: Option<Name>,
    /// The axis that magnifies what is being inspected. Default `Zoom`.
    pub zoom: Option<Name>,
    /// The most that it magnifies, from 1 to 20. Default 4.
    pub max_zoom: Option<f32>,
    /// Metres a second. Default 4.
    pub speed: Option<f32>,
    /// Metres a second. Default: 1.75 times `speed`.
    pub sprint_speed: Option<f32>,
    /// Metres a second. Default: half of `speed`.
    pub crouch_speed: Option<f32>,
    /// Metres a second, upwards. Default 4.5.
    pub jump_speed: Option<f32>,
    /// Default `first_person`.
    pub camera: CameraMode,
    /// How far a third-person camera is behind the eye. Default 4.
    pub camera_distance: Option<f32>,
    /// Degrees a second at full tilt. Default 180.
    pub stick_speed: Option<f32>,
    /// Degrees a pixel. Default 0.1.
    pub mouse_speed: Option<f32>,
}

/// Compiles the keys above.
pub(super) struct InputKeys;

impl KeyCompiler for InputKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![KeySet::of::<SceneKeys>(KeyPlace::Scene), KeySet::of::<ObjectKeys>(KeyPlace::Object)]
    }
}

impl KeyHooks for InputKeys {
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        let SceneKeys { input } = decode_keys(compiler, at);
        bindings::compile_input(compiler, input.as_ref(), &at.key("input"));
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        if let ObjectKeys { controller: Some(spec) } = decode_keys(builder.compiler, at) {
            bindings::controller(builder, &spec, &at.key("controller"));
        }
    }
}

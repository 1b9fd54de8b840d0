//! The keys of a state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Color, Name};

/// A pose, and what else happens at a keyframe that names it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct State {
    /// Metres from the group's reference pose.
    pub position: Option<[f32; 3]>,
    /// Degrees from the reference pose. They are not wrapped, so 360 is a full turn.
    pub rotation: Option<[f32; 3]>,
    /// Multiplies the reference pose's scale.
    pub scale: Option<[f32; 3]>,
    /// How the node looks.
    pub visuals: Visuals,
    /// Data for the `keyframe_reached` event, and a verb to run.
    pub params: Option<Params>,
    /// Speed limits, vibration, impulse and force.
    pub physics: StatePhysics,
}

/// How a state looks.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Visuals {
    /// Blends with the pose. Left out or −1, it stays as it is.
    pub light_intensity: Option<f32>,
    /// Blends with the pose. Left out, it stays as it is.
    pub light_color: Option<Color>,
    /// Kelvin. Blends with the pose. Left out, it stays as it is.
    pub light_temperature: Option<f32>,
    /// Replace the node's first slots when the key is reached.
    pub materials: Vec<Name>,
    /// Switches when the key is reached. Default: as the node was declared.
    pub visible: Option<bool>,
    /// Switches when the key is reached. Default: as the node was declared.
    pub enabled: Option<bool>,
}

/// A state's data for the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Params {
    /// Runs in the next step: a verb on the owner of each target, or a tag on this object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// Any number. Default 0.
    pub number: f64,
    /// Any word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// Any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// How a state is reached, and how it shakes and pushes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StatePhysics {
    /// The least and greatest speed on the way here, in metres a second. 0 is no bound.
    pub location_speed: [f32; 2],
    /// The same for turning, in degrees a second.
    pub rotation_speed: [f32; 2],
    /// Metres on each axis, until a key with another state.
    pub vibration_amplitude: [f32; 3],
    /// Hertz on each axis. Default [12, 15, 8].
    pub vibration_frequency: [f32; 3],
    /// What vibration adds to a dynamic body's velocity each step: metres a second for each centimetre. Default 0.3.
    pub vibration_impulse: f32,
    /// Newton seconds in the node's axes, when the key is reached.
    pub impulse: [f32; 3],
    /// Where, in the node's space. Default: the centre of mass.
    pub impulse_point: Option<[f32; 3]>,
    /// Newtons in the node's axes, until a key with another state.
    pub continuous_force: [f32; 3],
    /// Where, in the node's space. Default: the centre of mass.
    pub continuous_force_point: Option<[f32; 3]>,
}

impl Default for StatePhysics {
    fn default() -> Self {
        Self {
            location_speed: [0.0; 2],
            rotation_speed: [0.0; 2],
            vibration_amplitude: [0.0; 3],
            vibration_frequency: [12.0, 15.0, 8.0],
            vibration_impulse: 0.3,
            impulse: [0.0; 3],
            impulse_point: None,
            continuous_force: [0.0; 3],
            continuous_force_point: None,
        }
    }
}

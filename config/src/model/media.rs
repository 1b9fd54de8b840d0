//! The keys of the weather and the picture, and the words that compiled particles keep.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Color;

/// The top-level keys that are about the picture.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MediaSettings {
    /// Rain or snow around the camera.
    pub weather: Option<Weather>,
    /// How the built-in renderer lights the scene.
    pub render: Picture,
}

choice! {
    /// How long a state's effect emits.
    EffectMode { OneShot = "one_shot", WhileActive = "while_active" }
}

choice! {
    /// What a value node does.
    ValueOp { Const = "const", RandomRange = "random_range", Add = "add", Multiply = "multiply", Lerp = "lerp" }
}

choice! {
    /// What falls.
    #[non_exhaustive]
    WeatherKind { Rain = "rain", Snow = "snow" }
}

/// Rain or snow around the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weather {
    /// Default `rain`.
    pub kind: WeatherKind,
    /// How thickly, from 0 to 10. Default 1.
    pub intensity: Option<f32>,
    /// Metres a second. Default [0, 0, 0].
    pub wind: [f32; 3],
}

/// How the built-in renderer lights a scene.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Picture {
    /// Stops brighter, from -20 to 20. Default 0.
    pub exposure: f32,
    /// Multiplies the light from the sky. Default 1.
    pub ambient: Option<f32>,
    /// What is behind everything. Default: a sky.
    pub background: Option<Color>,
    /// How many point and spot lights cast shadows at once, up to 40. Default 16.
    pub shadowed_lights: Option<u32>,
}

//! The keys of what is heard and seen: sounds, particles, weather and the picture.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::Table;
use crate::{Color, Name, Seconds};

/// The top-level keys that are about sound and pictures.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MediaSettings {
    /// What sounds may be routed to.
    pub buses: Table<Volume>,
    /// Sound files that commands will name, to read now rather than at their first use.
    pub sounds: Vec<String>,
    /// Particle systems, which objects and states name.
    pub particles: Table<ParticleSystem>,
    /// Rain or snow around the camera.
    pub weather: Option<Weather>,
    /// How the built-in renderer lights the scene.
    pub render: Picture,
}

/// What lets an object hear.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Listener {
    /// Multiplies every voice. Default 1.
    pub volume: Option<f32>,
    /// The node that it hears from, such as its camera. Default: Root.
    pub node: Option<Name>,
}

/// A bus.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Volume {
    /// Multiplies every sound that it takes. Default 1.
    pub volume: Option<f32>,
}

/// An object's own sound.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AudioSource {
    /// A WAV, Ogg Vorbis or FLAC file.
    pub sound: String,
    /// Default 1.
    pub volume: Option<f32>,
    /// 2 is twice as fast and an octave up. Default 1.
    pub pitch: Option<f64>,
    /// Default false.
    #[serde(default, rename = "loop")]
    pub loops: bool,
    /// Whether it plays when the object comes to be. Default false.
    #[serde(default)]
    pub play_on_start: bool,
    /// One of `buses`.
    pub bus: Option<Name>,
    /// Whether it comes from the object's Root. Default false.
    #[serde(default)]
    pub spatial: bool,
    /// Metres within which it is at full volume. Default 1.
    pub inner: Option<f32>,
    /// Metres beyond which it is silent. Default 20.
    pub outer: Option<f32>,
}

/// A state's sounds. They come from its object's Root.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StateAudio {
    /// Plays once when the key is reached.
    pub trigger_sound: Option<String>,
    /// Seconds after the key. Negative sounds early. Default 0.
    pub trigger_offset: f64,
    /// Seconds to fade in, and to fade out.
    pub trigger_fade: [Seconds; 2],
    /// Seconds into the file at which it begins and ends. An end of 0 is the file's.
    pub trigger_trim: [Seconds; 2],
    /// Default 1.
    pub trigger_pitch: Option<f64>,
    /// Default 1.
    pub trigger_volume: Option<f32>,
    /// Loops until a key with another state.
    pub continuous_sound: Option<String>,
    /// Seconds to fade in, and to fade out.
    pub continuous_fade: [Seconds; 2],
    /// Default 1.
    pub continuous_pitch: Option<f64>,
    /// Default 1.
    pub continuous_volume: Option<f32>,
    /// How both fall off with distance.
    pub attenuation: Attenuation,
    /// One of `buses`, for both.
    pub bus: Option<Name>,
}

/// How a state's sounds fall off with distance.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Attenuation {
    /// Metres within which they are at full volume. Default 4.
    pub inner: Option<f32>,
    /// Metres beyond which they are silent. Default 40.
    pub outer: Option<f32>,
}

choice! {
    /// How long a state's effect emits.
    EffectMode { OneShot = "one_shot", WhileActive = "while_active" }
}

/// A state's particles.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateEffect {
    /// One of `particles`.
    pub system: Name,
    /// The address of the nodes that emit. Default: the action's targets.
    pub target: Option<String>,
    /// From each of those.
    pub offset: Option<Offset>,
    /// Default `one_shot`.
    #[serde(default)]
    pub mode: EffectMode,
}

/// A place in a node's space.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write [x, y, z], or a table with `position`, `rotation` and `scale`"
)]
pub enum Offset {
    /// Metres.
    Position([f32; 3]),
    /// As on a node.
    #[allow(missing_docs)]
    Pose { position: Option<[f32; 3]>, rotation: Option<[f32; 3]>, scale: Option<[f32; 3]> },
}

/// An input of a particle system or of one of its nodes.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "write a number, an array, \"#rrggbb\" or the name of a node")]
#[allow(missing_docs)]
pub enum Term {
    Number(f64),
    /// A node, or a colour.
    Word(Name),
    List(Vec<Term>),
}

impl JsonSchema for Term {
    fn schema_name() -> Cow<'static, str> {
        "Term".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "A number, an array, a colour or the name of a node.", "type": ["number", "string", "array"] })
    }
}

/// A kind of emitter. Each value may be the name of one of its `nodes`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ParticleSystem {
    /// Particles a second. Default 10.
    pub rate: Option<Term>,
    /// Particles at its start. Default 0.
    pub burst: Option<Term>,
    /// The most that live at once. Default 100.
    pub max: Option<Term>,
    /// Default true.
    pub looping: Option<bool>,
    /// Seconds for which it emits if it does not loop. Default 1.
    pub duration: Option<Term>,
    /// Seconds, or their least and greatest. Default [1, 2].
    pub life: Option<Term>,
    /// Metres a second, in the emitter's axes. Default [0, 2, 0].
    pub velocity: Option<Term>,
    /// Degrees by which a particle's direction may differ from that. Default 30.
    pub spread: Option<Term>,
    /// Metres a second squared, in world axes. Default [0, -2, 0].
    pub gravity: Option<Term>,
    /// Metres across: one value, [start, end], or keys [share of life, value]. Default [0.3, 0].
    pub size: Option<Term>,
    /// Likewise. Default white.
    pub color: Option<Term>,
    /// Likewise. Default [1, 0].
    pub alpha: Option<Term>,
    /// Whether particles add their light, as sparks do, rather than cover what is behind. Default false.
    pub additive: bool,
    /// Values that are worked out for each particle.
    pub nodes: Table<ValueNode>,
}

choice! {
    /// What a value node does.
    ValueOp { Const = "const", RandomRange = "random_range", Add = "add", Multiply = "multiply", Lerp = "lerp" }
}

/// A node of a particle system's graph.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValueNode {
    /// Default `const`.
    #[serde(default)]
    pub op: ValueOp,
    /// For `const`.
    pub value: Option<Term>,
    /// For `random_range`.
    pub min: Option<Term>,
    /// For `random_range`.
    pub max: Option<Term>,
    /// For `add`, `multiply` and `lerp`.
    pub a: Option<Term>,
    /// For `add`, `multiply` and `lerp`.
    pub b: Option<Term>,
    /// For `lerp`.
    pub t: Option<Term>,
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
}

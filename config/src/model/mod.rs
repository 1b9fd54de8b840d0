//! The scene file, key for key. The comments on the fields become the JSON Schema's descriptions.

mod animation;
mod explore;
mod group;
mod media;
mod node;
mod object;
mod operand;
mod physics;
mod state;
mod text;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use animation::*;
pub use explore::*;
pub use group::*;
pub use media::*;
pub use node::*;
pub use object::*;
pub use operand::*;
pub use physics::*;
pub use state::*;
pub use text::*;

use crate::{Color, Name};

/// Named things, in the order in which they were declared.
pub type Table<T> = IndexMap<Name, T, rustc_hash::FxBuildHasher>;

/// The JSON Schema of a scene file, without the keys of the systems.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(SceneFile)
}

/// A Cuework scene.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "it only describes the file, whose parts are decoded one by one")]
struct SceneFile {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    schema: Option<String>,
    /// Files whose tables are merged in first, relative to this one.
    include: Option<Vec<String>>,
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    texts: TextSettings,
    #[serde(flatten)]
    media: MediaSettings,
    /// Objects to copy, here or by `spawn`.
    prefabs: Option<Table<ObjectFile>>,
    /// The objects that are there at the start.
    objects: Option<Table<ObjectFile>>,
}

/// An object. Node keys written here belong to its node `Root`.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "it only describes the file, whose parts are decoded one by one")]
struct ObjectFile {
    /// A prefab to start from. Tables merge key by key, and arrays replace.
    prefab: Option<Name>,
    #[serde(flatten)]
    root: Node,
    #[serde(flatten)]
    object: Object,
}

/// The keys that apply to the whole scene.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The version of the scene format. Default 1.
    pub version: Option<u32>,
    /// Default: the file's name without its extension.
    pub name: Option<String>,
    /// Steps a second, from 1 to 1000. Default 60.
    pub tick_rate: Option<u32>,
    /// Where every random stream starts. It is part of the hash. Default 0.
    pub seed: Option<u64>,
    /// Whether each object's points fold into one menu, unless its `collapse` says otherwise. Default false.
    pub collapse_interactions: bool,
    /// What nodes and states may name in `materials`.
    pub materials: Table<Material>,
    /// What `cuework explore` checks.
    pub explore: Explore,
    /// The scene files that `change_level` can go to, by name. This one goes by its `name`.
    pub levels: Table<String>,
    /// What `join` spawns for a player when it names no object.
    pub players: Option<Players>,
}

/// The objects that players get.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Players {
    /// A prefab with a `controller`. Player 2 of the prefab `hero` is `hero2`.
    pub prefab: Name,
    /// Where they appear: an object, or an address such as `%Start` whose matches take turns. Default: the prefab's pose.
    pub spawn: Option<Name>,
}

/// A metallic-roughness surface.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Material {
    /// Default white.
    pub color: Option<Color>,
    /// From 0 to 1. Default 0.
    pub metallic: Option<f32>,
    /// From 0 to 1. Default 0.5.
    pub roughness: Option<f32>,
    /// The light that it gives off. Default black.
    pub emissive: Option<Color>,
    /// An image file that multiplies the colour.
    pub texture: Option<String>,
}

//! All that a replica needs to begin.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cuework_config::{Bundle, Faults};
use cuework_systems::{Level, State};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Message;

/// Bytes, in Base64.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
pub struct Blob(#[schemars(with = "String")] pub Arc<[u8]>);

/// Sound files by their paths.
pub type Sounds = BTreeMap<String, Blob>;

/// Every file of a scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SceneFiles {
    /// The path of the scene file.
    entry: String,
    files: BTreeMap<String, Blob>,
    /// Other spellings of those paths.
    aliases: BTreeMap<String, String>,
}

/// A snapshot that has not been encoded yet.
#[allow(missing_docs)]
pub struct Seed {
    pub level: Level,
    pub has_scene: bool,
    pub state: State,
    pub sounds: Sounds,
}

impl From<Arc<[u8]>> for Blob {
    fn from(bytes: Arc<[u8]>) -> Self {
        Self(bytes)
    }
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        bytes.map(|bytes| Self(bytes.into())).map_err(serde::de::Error::custom)
    }
}

impl SceneFiles {
    /// Compiles it, unless it is `known`.
    pub fn compile(self, known: Option<&Level>) -> Result<Level, Faults> {
        let files = self.files.into_iter().map(|(path, Blob(bytes))| (path, bytes)).collect();
        let bundle = Bundle { entry: self.entry, files, aliases: self.aliases, ..Bundle::default() };
        let known = known.filter(|known| known.fingerprint == bundle.fingerprint());
        known.cloned().map_or_else(|| cuework_io::compile_bundle(&bundle), Ok)
    }
}

impl From<Seed> for Message {
    fn from(Seed { level, has_scene, state, sounds }: Seed) -> Self {
        let scene = (!has_scene).then(|| level.bundle.clone()).map(|Bundle { entry, files, aliases, .. }| SceneFiles {
            entry,
            files: files.into_iter().map(|(path, bytes)| (path, Blob(bytes))).collect(),
            aliases,
        });
        Self::Snapshot {
            tick: state.tick(),
            scene,
            sounds,
            save: Blob(cuework_io::save::encode(&state, &level).into()),
        }
    }
}

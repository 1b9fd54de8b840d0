//! All that a replica needs to begin.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cuework_config::{Bundle, Faults};
use cuework_systems::{Level, State};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Catalog, FileHashes, Message};

/// Bytes, in Base64.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
pub struct Blob(#[schemars(with = "String")] pub Arc<[u8]>);

/// Sound files by their paths.
pub type Sounds = BTreeMap<String, Blob>;

/// The list of a scene's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SceneFiles {
    /// The path of the scene file.
    entry: String,
    /// The hash of each.
    pub files: FileHashes,
    /// Other spellings of those paths.
    aliases: BTreeMap<String, String>,
}

/// A snapshot that has not been encoded yet.
#[allow(missing_docs)]
pub struct Seed {
    pub level: Level,
    /// The scene's, unless the stream has been told of them.
    pub files: Option<Arc<Catalog>>,
    pub state: State,
    pub sounds: Arc<Catalog>,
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
    /// Compiles it from the contents of its files.
    pub fn compile(&self, files: BTreeMap<String, Arc<[u8]>>) -> Result<Level, Faults> {
        let (entry, aliases) = (self.entry.clone(), self.aliases.clone());
        cuework_io::compile_bundle(&Bundle { entry, files, aliases, ..Bundle::default() })
    }
}

impl From<Seed> for Message {
    fn from(Seed { level, files, state, sounds }: Seed) -> Self {
        let Bundle { entry, aliases, .. } = &level.bundle;
        Self::Snapshot {
            tick: state.tick(),
            scene: files.map(|own| SceneFiles {
                entry: entry.clone(),
                files: own.list(true),
                aliases: aliases.clone(),
            }),
            sounds: sounds.list(true),
            save: Blob(cuework_io::save::encode(&state, &level).into()),
        }
    }
}

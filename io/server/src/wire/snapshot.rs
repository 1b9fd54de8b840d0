//! All that a replica needs to begin.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cuework_config::{Bundle, Faults};
use cuework_systems::Level;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The SHA-256 of each file, in hexadecimal, by its path.
pub type FileHashes = BTreeMap<String, String>;

/// Bytes, in Base64.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
pub struct Blob(#[schemars(with = "String")] pub Arc<[u8]>);

/// Sound files by their paths.
pub type Sounds = BTreeMap<String, Blob>;

/// The list of a scene's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SceneFiles {
    /// The path of the scene file.
    pub(super) entry: String,
    /// The hash of each.
    pub files: FileHashes,
    /// Other spellings of those paths.
    pub(super) aliases: BTreeMap<String, String>,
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

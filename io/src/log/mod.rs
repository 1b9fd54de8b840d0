//! Logs: a scene and every command that it was given, in MCAP. `docs/formats.md` gives the layout.

#[cfg(not(target_family = "wasm"))]
mod background;
mod migrate;
mod packing;
mod reader;
mod recorder;
mod recovery;
mod repair;
mod replay;
mod spool;
mod writer;

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_config::Tick;
use cuework_systems::protocol::Command;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize};

pub use packing::{PIECE_BYTES, Unpacker, pack};
pub use reader::{Log, Logged};
pub use recorder::Recorder;
pub use recovery::{Recovered, join, recover, usable};
pub use repair::repair;
pub use replay::{Playhead, Replay, ReplayError};
pub use spool::{LogBuffer, Spool};
pub use writer::{Entry, Writer};

const FORMAT_VERSION: u32 = 1;
const PROFILE: &str = "cuework";
const MANIFEST: &str = "cuework.json";
/// Comes before the path in the name of each attachment that is one of the scene's files.
const SCENE_FOLDER: &str = "scene/";

/// The MCAP topics.
const COMMANDS: &str = "commands";
const STEPS: &str = "steps";
const CHECKPOINTS: &str = "checkpoints";
const RESTORES: &str = "restores";
const ROLLBACKS: &str = "rollbacks";
const ASSETS: &str = "assets";
const SCENES: &str = "scenes";
const KEYS: &str = "keys";

/// The first attachment.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    format_version: u32,
    simulation_version: u32,
    /// The tick rate of the scene that the log begins with. The times of its messages are counted in this.
    tick_rate: u32,
    /// The path of the scene file.
    entry: String,
    files: Vec<String>,
    aliases: BTreeMap<String, String>,
    /// The version of each of the host's systems that it needs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    systems: BTreeMap<String, u32>,
}

/// A message of [`COMMANDS`]. It belongs to the next message of [`STEPS`].
#[derive(Serialize)]
struct CommandRecord<'a> {
    tick: Tick,
    #[serde(flatten)]
    command: &'a Command,
}

/// A message of the topic `steps`.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepRecord<D = BTreeMap<String, String>> {
    /// The number of the step.
    pub tick: Tick,
    /// Each part's hash after the step, in hexadecimal. A step that panicked has none.
    pub digests: D,
}

/// Digests as a [`StepRecord`] has them, with no text made beforehand.
struct Hexadecimal<'a>(&'a [(&'static str, u64)]);

impl Serialize for Hexadecimal<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        for (part, hash) in self.0 {
            let digit = |place: usize| b"0123456789abcdef"[(hash >> (60 - 4 * place)) as usize & 15];
            map.serialize_entry(part, str::from_utf8(&std::array::from_fn::<_, 16, _>(digit)).unwrap_or_default())?;
        }
        map.end()
    }
}

/// The first line of a message of [`ASSETS`]: a file that a command named. Its bytes follow, the first time that they are logged.
#[derive(Serialize, Deserialize)]
struct AssetRecord {
    path: String,
    /// The XXH3-128 of its bytes, in hexadecimal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    /// Why the file could not be used, in place of `hash`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// The first line of a message of [`SCENES`]: a reload. The bytes of the files that have not been logged yet follow.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SceneRecord {
    entry: String,
    /// Each with its path, its hash as in [`AssetRecord`], and the number of its bytes that follow.
    files: Vec<(String, String, usize)>,
    aliases: BTreeMap<String, String>,
    /// As in [`Manifest`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    systems: BTreeMap<String, u32>,
    /// Why the scene was refused, in place of the other fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn content_hash(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

/// A file's path, and its bytes or the reason why there are none.
pub type Asset = (Arc<str>, Result<Arc<[u8]>, String>);

fn hexadecimal(digests: &cuework_systems::Digests) -> BTreeMap<String, String> {
    digests.0.iter().map(|(part, hash)| ((*part).to_owned(), format!("{hash:016x}"))).collect()
}

/// mcap's own text for a failed write does not say why it failed.
pub fn describe(error: &mcap::McapError) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

//! What a world needs of the place where its log is kept: a folder, memory or NATS.

use std::io::Read;
use std::path::PathBuf;

use async_trait::async_trait;
use cuework_config::Name;
use cuework_io::log::Entry;
use cuework_io::{Log, save};
use cuework_systems::{Level, State};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::access::Seat;

/// Logs that are open for reading, oldest first.
pub(crate) type Segments = Vec<(PathBuf, Box<dyn Read + Send>)>;

/// A history that ends where the log did when it was asked for. The world need not wait while it is fetched.
pub(crate) type Past = BoxFuture<'static, Result<Segments, String>>;

/// What is kept of a world besides its log.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Meta {
    pub scene: Name,
    pub paused: bool,
    pub speed: f64,
    /// The players whose input is to be released unless they have a stream.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub seats: Vec<Seat>,
}

/// What a segment begins with.
pub(crate) struct Head {
    pub level: Level,
    /// The world's state, or `None` for a world that is as its scene declares it.
    pub state: Option<State>,
    pub entries: Vec<Entry>,
}

/// Keeps a world's log. Its errors are fit for a client, and complete "the server".
#[async_trait]
pub(crate) trait Keeper: Send + Sync {
    async fn write_meta(&self, meta: Meta) -> Result<(), String>;

    /// Begins a segment. If that fails, one that is open stays so.
    async fn begin(&self, head: Head) -> Result<(), String>;

    /// Adds to the open segment, and says whether that is full. After a failure no command of `entries` is in the log.
    async fn append(&self, entries: Vec<Entry>, must_last: bool) -> Result<bool, String>;

    /// Ends the open segment.
    async fn finish(&self);

    /// The last segment, with all that was acknowledged. `served` may stand in for a damaged copy of the scene.
    async fn latest(&self, served: Option<Level>) -> Result<Log, String>;

    /// Keeps a save under a name, where rotation leaves it alone. It gives its path, if it has one.
    async fn keep_save(&self, name: &str, save: Vec<u8>) -> Result<Option<PathBuf>, String>;

    /// The save that was kept under this name.
    async fn kept_save(&self, name: &str) -> Result<Option<Vec<u8>>, String>;

    /// Where the last segment can be found, which ends in a panic.
    async fn keep_failure(&self) -> Option<String>;

    async fn history(&self) -> Past;
}

impl Default for Meta {
    fn default() -> Self {
        Self { scene: Name::default(), paused: true, speed: 1.0, seats: Vec::new() }
    }
}

impl Head {
    pub fn into_entries(self) -> Vec<Entry> {
        let save = self.state.map(|state| Entry::Restore(state.tick(), save::encode(&state, &self.level)));
        save.into_iter().chain(self.entries).collect()
    }
}

//! The sounds that commands name after the scene has loaded.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use cuework_config::asset::Sound;

use crate::AssetReader;

/// A file and its samples, or why a command cannot play it.
pub type Fetched = Result<(Arc<[u8]>, Arc<Sound>), String>;

/// Reads each sound once for all the simulations of a scene.
pub struct Library {
    reader: Arc<dyn AssetReader + Send + Sync>,
    /// Its own failures are left out, so that a file that has been mended plays.
    known: Mutex<BTreeMap<String, Fetched>>,
}

impl Library {
    /// A library of what `reader` has.
    pub fn new(reader: impl AssetReader + Send + Sync + 'static) -> Self {
        Self { reader: Arc::new(reader), known: Mutex::default() }
    }

    /// One that will read every file again.
    pub fn renewed(&self) -> Self {
        Self { reader: self.reader.clone(), known: Mutex::default() }
    }

    /// What it reads from.
    pub fn reader(&self) -> &dyn AssetReader {
        &*self.reader
    }

    /// Has just these paths fail, each with its message, as they did for a server.
    pub fn refuse(&self, refusals: BTreeMap<String, String>) {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, fetched| fetched.is_ok());
        known.extend(refusals.into_iter().map(|(path, why)| (path, Err(why))));
    }

    /// The sound at `path`, from the scene's folder.
    pub fn fetch(&self, path: &str) -> Fetched {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fetched) = known().get(path) {
            return fetched.clone();
        }
        let unreadable =
            |error| format!("cannot read the sound `{path}`: {error}; give its path from the scene's folder");
        let fetched = open(path, self.reader.read(path).map_err(unreadable)?.into())?;
        known().entry(path.to_owned()).or_insert(Ok(fetched)).clone()
    }
}

/// Decodes the file `path`.
pub fn open(path: &str, bytes: Arc<[u8]>) -> Fetched {
    let refusal = |flaw| format!("cannot play `{path}`: {flaw}; export it again as WAV, Ogg Vorbis or FLAC");
    super::decode(bytes.clone()).map(|sound| (bytes, Arc::new(sound))).map_err(refusal)
}

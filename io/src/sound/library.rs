//! The sounds that commands name after the scene has loaded.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cuework_config::asset::Sound;
use cuework_config::limits::{MAX_CACHED_SOUND_BYTES, MAX_CACHED_SOUNDS};
use indexmap::IndexMap;

use crate::AssetReader;

/// A file and its samples.
type Decoded = (Arc<[u8]>, Arc<Sound>);

/// The bytes of sound files, by path.
pub type SoundFiles = BTreeMap<Arc<str>, Arc<[u8]>>;

/// A sound, or why a command cannot play it.
pub type Fetched = Result<Decoded, String>;

#[derive(Default)]
struct Cache {
    /// Least recently used first.
    recent: IndexMap<String, Decoded>,
    /// What `recent` takes.
    bytes: usize,
    preloaded: BTreeMap<String, Decoded>,
    /// Why a server could not use these.
    refusals: BTreeMap<String, String>,
}

/// Reads sounds for all the simulations of a scene, and keeps the latest. A file that fails is read again next time.
pub struct Library {
    reader: Arc<dyn AssetReader + Send + Sync>,
    cache: Mutex<Cache>,
}

fn size((file, sound): &Decoded) -> usize {
    file.len() + sound.bytes()
}

impl Cache {
    fn get(&mut self, path: &str) -> Option<Fetched> {
        if let Some(why) = self.refusals.get(path) {
            return Some(Err(why.clone()));
        }
        if let Some(index) = self.recent.get_index_of(path) {
            self.recent.move_index(index, self.recent.len() - 1);
        }
        self.preloaded.get(path).or(self.recent.get(path)).cloned().map(Ok)
    }

    fn insert(&mut self, path: &str, decoded: Decoded) {
        self.bytes += size(&decoded);
        self.bytes -= self.recent.insert(path.to_owned(), decoded).as_ref().map_or(0, size);
        while (self.recent.len() > MAX_CACHED_SOUNDS || self.bytes > MAX_CACHED_SOUND_BYTES)
            && let Some((_, oldest)) = self.recent.shift_remove_index(0)
        {
            self.bytes -= size(&oldest);
        }
    }
}

impl Library {
    /// A library of what `reader` has.
    pub fn new(reader: impl AssetReader + Send + Sync + 'static) -> Self {
        Self { reader: Arc::new(reader), cache: Mutex::default() }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One that reads every file again: the preloaded ones now, and the rest when they are named.
    pub fn renewed(&self) -> Self {
        let renewed = Self { reader: self.reader.clone(), cache: Mutex::default() };
        let preloaded: Vec<_> = self.cache().preloaded.keys().cloned().collect();
        for path in preloaded {
            // The command that next names it is told why it fails.
            let _ = renewed.preload(&path);
        }
        renewed
    }

    /// What it reads from.
    pub fn reader(&self) -> &dyn AssetReader {
        &*self.reader
    }

    /// Has just these paths fail, each with its message, as they did for a server.
    pub fn refuse(&self, refusals: BTreeMap<String, String>) {
        self.cache().refusals = refusals;
    }

    /// The sound at `path`, from the scene's folder.
    pub fn fetch(&self, path: &str) -> Fetched {
        if let Some(fetched) = self.cache().get(path) {
            return fetched;
        }
        let unreadable = |error: std::io::Error| {
            // It becomes an event, which must read the same on every platform.
            let is_missing = error.kind() == std::io::ErrorKind::NotFound;
            let cause = if is_missing { "there is no such file".to_owned() } else { error.to_string() };
            format!("cannot read the sound `{path}`: {cause}; give its path from the scene's folder")
        };
        let decoded = open(path, self.reader.read(path).map_err(unreadable)?.into())?;
        self.cache().insert(path, decoded.clone());
        Ok(decoded)
    }

    /// Reads the sound at `path` now, and keeps it until it is unloaded.
    pub fn preload(&self, path: &str) -> Result<(), String> {
        let decoded = self.fetch(path)?;
        self.cache().preloaded.insert(path.to_owned(), decoded);
        Ok(())
    }

    /// Undoes [`Library::preload`].
    pub fn unload(&self, path: &str) {
        self.cache().preloaded.remove(path);
    }
}

/// Decodes the file `path`.
pub fn open(path: &str, bytes: Arc<[u8]>) -> Fetched {
    let refusal = |flaw| format!("cannot play `{path}`: {flaw}; export it again as WAV, Ogg Vorbis, FLAC or MP3");
    super::decode(bytes.clone()).map(|sound| (bytes, Arc::new(sound))).map_err(refusal)
}

//! The sound files that commands name. The log gets each, so that a replay needs no other file and fails where the run did.

use std::sync::Arc;

use cuework_systems::SoundCache;
use cuework_systems::protocol::Command;

use super::Session;
use crate::log::Entry;
use crate::sound::{Fetched, SoundFiles};

/// Where a session gets the sounds that are not its scene's.
pub enum SoundSource {
    /// It reads each by its path when it is first named.
    Read(Box<dyn Fn(&str) -> Fetched + Send + Sync>),
    /// It starts with these, and any more are put into its engine's cache, as a log has them.
    Given(SoundCache),
}

impl Session {
    /// Forgets the sounds that it has, and gets them from `source` from now on.
    pub fn set_sound_source(&mut self, mut source: SoundSource) {
        self.files.clear();
        *self.engine.sound_cache() = match &mut source {
            SoundSource::Read(_) => SoundCache::new(),
            SoundSource::Given(sounds) => std::mem::take(sounds),
        };
        self.source = source;
    }

    /// The files of the sounds that it has read.
    pub fn sound_files(&self) -> &SoundFiles {
        &self.files
    }

    /// Tells it the files of the sounds that its engine came with.
    pub fn set_sound_files(&mut self, files: SoundFiles) {
        self.files = files;
    }

    /// Reads what `commands`, and with `of_voices` the voices, name and the engine lacks. Gives the files that it read.
    pub(super) fn supply_sounds(&mut self, commands: &[Command], of_voices: bool) -> SoundFiles {
        let mut read = SoundFiles::new();
        let SoundSource::Read(fetch) = &self.source else { return read };
        let missing = self.engine.missing_sounds(commands, of_voices);
        if missing.is_empty() {
            return read;
        }
        self.engine.trim_sound_cache(commands);
        self.files.retain(|path, _| self.engine.sound_cache().contains_key(path));
        let fetched: Vec<(Arc<str>, Fetched)> = missing.into_iter().map(|path| (path.clone(), fetch(&path))).collect();
        for (path, fetched) in fetched {
            let (file, sound) = (fetched.clone().map(|(file, _)| file), fetched.map(|(_, sound)| sound));
            self.engine.sound_cache().insert(path.clone(), sound.clone());
            if let Some(observer) = self.observer.as_deref_mut() {
                observer.sound(path.clone(), sound);
            }
            read.extend(file.clone().ok().map(|file| (path.clone(), file)));
            let tick = self.engine.tick();
            self.note(|| Entry::Asset(tick, (path, file)));
        }
        self.files.extend(read.clone());
        read
    }

    pub(super) fn keep_only_playing_sounds(&mut self) {
        let cached = std::mem::take(self.engine.sound_cache());
        let playing = self.engine.missing_sounds(&[], true);
        self.files.retain(|path, _| playing.contains(path) && cached.contains_key(path));
        self.engine.sound_cache().extend(cached.into_iter().filter(|(path, _)| self.files.contains_key(path)));
        self.supply_sounds(&[], true);
    }
}

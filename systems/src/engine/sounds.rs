//! The sound files that an engine is given from outside its scene.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_config::join_path;
use cuework_config::limits::{MAX_CACHED_SOUND_BYTES, MAX_CACHED_SOUNDS};

use super::Engine;
use super::phases::unstore;
use crate::SoundCache;
use crate::audio::{Audio, find_sound};
use crate::protocol::{Command, Event};

fn sound_of(command: &Command) -> Option<Arc<str>> {
    let Command::PlaySound(play) = command else { return None };
    Some(join_path("", play.sound.as_ref()?).into())
}

impl Engine {
    /// The sounds that commands may name besides the scene's own. It is input, like the commands, and not state.
    pub fn sound_cache(&mut self) -> &mut SoundCache {
        &mut self.systems.sounds
    }

    /// The files that `commands` or scripts are about to play.
    fn named_sounds<'a>(&'a self, commands: &'a [Command]) -> impl Iterator<Item = Arc<str>> {
        // The commands of keyframes name only files of the scene.
        let held = self.scheduler.held_commands().take_while(|_| self.systems.level.has_free_commands());
        let held = held.filter_map(|stored| unstore(stored).ok());
        commands.iter().map(Cow::Borrowed).chain(held).filter_map(|command| sound_of(&command))
    }

    /// The files that scripts would play at once on a return to another level or to a checkpoint.
    fn shelved_sounds(&self) -> impl Iterator<Item = Arc<str>> {
        self.systems.flow.held_commands().filter_map(|stored| sound_of(&*unstore(stored).ok()?))
    }

    /// The files of the voices.
    fn playing_sounds(&self) -> impl Iterator<Item = Arc<str>> {
        self.systems.get::<Audio>().into_iter().flat_map(Audio::paths).cloned()
    }

    /// The files that `commands`, scripts or the voices name, and that are neither the scene's nor cached.
    pub fn missing_sounds(&self, commands: &[Command], with_voices: bool) -> BTreeSet<Arc<str>> {
        let mut missing = BTreeSet::new();
        let mut check = |path: Arc<str>| missing.extend(find_sound(&path, self.world()).is_err().then_some(path));
        self.named_sounds(commands).for_each(&mut check);
        if with_voices {
            self.playing_sounds().for_each(&mut check);
        }
        // These wait for many steps, so one that cannot be read is tried only once.
        self.shelved_sounds().filter(|path| !self.systems.sounds.contains_key(path)).for_each(check);
        missing
    }

    /// If the cache is over its limits, it keeps only what is playing or what `commands` name.
    pub fn trim_sound_cache(&mut self, commands: &[Command]) {
        let sound_cache = &self.systems.sounds;
        let bytes: usize = sound_cache.values().flatten().map(|sound| sound.bytes()).sum();
        if sound_cache.len() > MAX_CACHED_SOUNDS || bytes > MAX_CACHED_SOUND_BYTES {
            let needed: BTreeSet<_> =
                self.named_sounds(commands).chain(self.shelved_sounds()).chain(self.playing_sounds()).collect();
            self.sound_cache().retain(|path, _| needed.contains(path));
        }
    }

    /// A `state_dropped` event for each voice whose file could not be supplied. Such a voice goes on in silence.
    pub fn lost_sounds(&self) -> Vec<Event> {
        let lost = self.systems.get::<Audio>().into_iter().flat_map(|audio| audio.lost(self.world()));
        lost.map(|kind| self.event(kind)).collect()
    }
}

//! The sound files that an engine is given from outside its scene.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_actors::protocol::Event;
use cuework_config::limits::{MAX_CACHED_SOUND_BYTES, MAX_CACHED_SOUNDS};
use cuework_config::{Command, join_path};

use super::Engine;
use crate::SoundCache;

impl Engine {
    /// The sounds that commands may name besides the scene's own. It is input, like the commands, and not state.
    pub fn sound_cache(&mut self) -> &mut SoundCache {
        &mut self.systems.audio.sound_cache
    }

    /// The files that `commands` or scripts are about to play.
    fn named_sounds<'a>(&'a self, commands: &'a [Command]) -> impl Iterator<Item = Arc<str>> {
        // The commands of keyframes name only files of the scene.
        let of_scripts = self.scheduler.held_commands().take_while(|_| !self.level.scripts.is_empty());
        commands
            .iter()
            .chain(of_scripts)
            .filter_map(|command| if let Command::PlaySound(play) = command { play.sound.as_ref() } else { None })
            .map(|path| join_path("", path).into())
    }

    /// The files that `commands`, scripts or the voices name, and that are neither the scene's nor on the shelf.
    pub fn missing_sounds(&self, commands: &[Command], with_voices: bool) -> BTreeSet<Arc<str>> {
        let audio = &self.systems.audio;
        let paths = self.named_sounds(commands).chain(audio.paths().take_while(|_| with_voices).cloned());
        paths.filter(|path| audio.sound(path, self.store()).is_err()).collect()
    }

    /// If the shelf is over its limits, it keeps only what is playing or what `commands` name.
    pub fn trim_sound_cache(&mut self, commands: &[Command]) {
        let sound_cache = &self.systems.audio.sound_cache;
        let bytes: usize = sound_cache.values().flatten().map(|sound| sound.bytes()).sum();
        if sound_cache.len() > MAX_CACHED_SOUNDS || bytes > MAX_CACHED_SOUND_BYTES {
            let needed: BTreeSet<_> = self.named_sounds(commands).chain(self.systems.audio.paths().cloned()).collect();
            self.sound_cache().retain(|path, _| needed.contains(path));
        }
    }

    /// A `state_dropped` event for each voice whose file could not be supplied. Such a voice goes on in silence.
    pub fn lost_sounds(&self) -> Vec<Event> {
        self.systems.audio.lost(self.store()).map(|kind| Event::new(self.tick(), kind)).collect()
    }
}

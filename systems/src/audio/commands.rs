//! What audio can be told.

use cuework_config::limits::{MAX_PITCH, MIN_PITCH};
use cuework_config::{Name, Scene, SoundDef, join_path, suggest};

use super::Audio;
use super::keys::SourceDef;
use super::protocol::{AudioCommand, PlaySound};
use super::state::Voice;
use crate::system::SystemContext;

/// Metres of full volume and of silence, where nothing says otherwise.
pub(super) const USUAL_RANGE: [f32; 2] = [1.0, 20.0];

fn bus(name: &Name, scene: &Scene) -> Result<usize, String> {
    let help = || suggest(name.as_str(), scene.buses.keys().map(Name::as_str), "declare it under `[buses]`");
    scene.buses.get_index_of(name).ok_or_else(|| format!("there is no bus `{name}`; {}", help()))
}

fn volume(volume: f64) -> Result<f32, String> {
    if volume >= 0.0 { Ok(volume as f32) } else { Err(format!("`volume` cannot be {volume}; give 0 or more")) }
}

impl Audio {
    pub(super) fn carry_out(&mut self, command: &AudioCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        match command {
            AudioCommand::PlaySound(play) => self.play(play, context)?,
            AudioCommand::StopSound(stop) => self.silence(context, |voice| voice.name == stop.voice),
            AudioCommand::MoveSound(moved) => {
                for voice in self.state.voices.iter_mut().filter(|voice| voice.name == moved.voice) {
                    voice.place(moved.position);
                }
            }
            AudioCommand::SetBusVolume(set) => {
                self.state.buses[bus(&set.bus, context.store.scene())?] = volume(set.volume)?
            }
            AudioCommand::StopAllSounds(_) => self.silence(context, |_| true),
        }
        Ok(())
    }

    /// Stops voices, and keeps the states that hold any of them from starting those again.
    fn silence(&mut self, context: &mut SystemContext<'_>, is_doomed: impl Fn(&Voice) -> bool) {
        let held = self.state.voices.iter().filter(|voice| voice.play.is_held && is_doomed(voice));
        self.state
            .hushed
            .extend(held.filter_map(|voice| Some((voice.owner?, voice.name.clone(), voice.sound.clone()))));
        self.stop(context, is_doomed);
    }

    fn play(&mut self, play: &PlaySound, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (store, name) = (context.store, &play.voice);
        let owner = store.named(name).filter(|_| play.sound.is_none());
        let mut def = match (&play.sound, owner.and_then(|owner| owner.template.keys::<SourceDef>())) {
            (Some(path), _) => {
                let (path, (loops, bus, range, falloff, fades, trim)) =
                    (join_path("", path).into(), Default::default());
                SoundDef { path, volume: 1.0, pitch: 1.0, loops, bus, range, falloff, fades, trim }
            }
            (None, Some(SourceDef(own, _))) => own.clone(),
            (None, None) => return Err(format!("`{name}` is not an object with `audio`; give a `sound`")),
        };
        (def.volume, def.pitch) = (play.volume.map_or(Ok(def.volume), volume)?, play.pitch.unwrap_or(def.pitch));
        if !(MIN_PITCH..=MAX_PITCH).contains(&def.pitch) {
            return Err(format!("`pitch` cannot be {}; give a number from {MIN_PITCH} to {MAX_PITCH}", def.pitch));
        }
        def.loops = play.r#loop.unwrap_or(def.loops);
        def.bus = play.bus.as_ref().map(|name| bus(name, store.scene())).transpose()?.map(|bus| bus as u32).or(def.bus);
        let ([inner, outer], given) =
            (def.range.unwrap_or(USUAL_RANGE), [play.inner, play.outer].map(|end| end.map(|end| end as f32)));
        let outer = given[1].unwrap_or(outer.max(given[0].unwrap_or(0.0)));
        let inner = given[0].unwrap_or(inner.min(outer));
        if inner < 0.0 || outer < inner {
            return Err("`inner` must be 0 or more, and `outer` at least that".to_owned());
        }
        if let Some(name) = &play.falloff {
            super::falloff::check(name, &store.scene().system_settings).map_err(|fault| fault.join("; "))?;
            def.falloff = Some(name.clone());
        }
        super::find_sound(&def.path, context.world())?;
        self.silence(context, |voice| voice.name == *name);
        self.start(name.clone(), &def, owner, context, |voice| {
            voice.play.range = [inner, outer];
            if let Some(position) = play.position {
                voice.place(position);
            }
        })
    }
}

//! Audio by name.

use std::sync::Arc;

use cuework_actors::store::ActorStore;
use cuework_config::limits::{MAX_PITCH, MAX_VOICES, MIN_PITCH};
use cuework_config::{Name, Scene, SoundDef, Template, Time};
use serde::{Deserialize, Serialize};

use super::Audio;
use super::keys::SourceDef;
use super::state::{Play, State, Voice};
use crate::state::{Names, find_object};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    /// What the voices' times are counted in.
    tick_rate: u32,
    voices: Vec<Saved>,
    /// The buses whose volumes have been set.
    buses: Vec<(String, f32)>,
    /// The objects whose `play_on_start` is behind them. One that a patch adds starts now.
    started: Vec<String>,
    hushed: Vec<(Name, Arc<str>)>,
    /// The `audio` of each object whose own sound is playing. If a patch changes that, the sound ends or starts afresh.
    sources: Vec<(Name, Source)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    name: String,
    sound: String,
    object: Option<String>,
    /// Whether `object` has been despawned, so that a later one of its name is not taken for it.
    #[serde(default)]
    is_orphan: bool,
    follows: bool,
    bus: Option<String>,
    #[serde(default)]
    falloff: Option<Name>,
    play: Play,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Source {
    sound: String,
    volume: f32,
    pitch: f64,
    loops: bool,
    range: Option<[f32; 2]>,
    bus: Option<Name>,
    #[serde(default)]
    falloff: Option<Name>,
}

impl Source {
    fn of(template: &Template, scene: &Scene) -> Option<Self> {
        let SoundDef { path, volume, pitch, loops, range, bus, falloff, .. } = template.keys::<SourceDef>()?.0.clone();
        Some(Self {
            sound: path.to_string(),
            volume,
            pitch,
            loops,
            range,
            falloff,
            bus: bus.map(|bus| scene.buses.keys()[bus as usize].clone()),
        })
    }
}

impl Portable {
    pub fn new(state: &State, names: Names<'_>) -> Self {
        let buses = &names.scene.buses;
        let voices = state.voices.iter().map(|voice| Saved {
            name: voice.name.to_string(),
            sound: voice.sound.to_string(),
            object: voice.object.as_ref().map(Name::to_string),
            is_orphan: voice.object.is_some() && voice.owner.and_then(|id| names.object(id)).is_none(),
            follows: voice.follows,
            bus: voice.bus.map(|bus| buses.keys()[bus as usize].to_string()),
            falloff: voice.falloff.clone(),
            play: voice.play,
        });
        let changed = buses.iter().zip(&state.buses).filter(|((_, declared), now)| declared != now);
        let playing =
            names.objects(|template| template.keys::<SourceDef>().is_some()).map(|(id, name)| (id, Name::from(name)));
        let playing = playing
            .filter(|(id, name)| state.voices.iter().any(|voice| voice.name == *name && voice.owner == Some(*id)));
        let playing = playing
            .filter_map(|(id, name)| Some((name, Source::of(names.scene.template(names.template(id)?), names.scene)?)));
        let sources = names.objects(|template| matches!(template.keys(), Some(SourceDef(_, true))));
        Self {
            tick_rate: names.scene.rate.0,
            voices: voices.collect(),
            buses: changed.map(|((name, _), &volume)| (name.to_string(), volume)).collect(),
            started: sources.filter(|(id, _)| state.waiting.binary_search(id).is_err()).map(|(_, name)| name).collect(),
            hushed: state.hushed.iter().map(|(_, voice, sound)| (voice.clone(), sound.clone())).collect(),
            sources: playing.collect(),
        }
    }

    /// The volume of each of the scene's buses.
    pub fn volumes(&self, scene: &Scene) -> Vec<f32> {
        let mut buses = scene.buses.clone();
        for (name, volume) in &self.buses {
            buses.entry(Name::new(name)).and_modify(|bus| *bus = *volume);
        }
        buses.into_values().collect()
    }

    pub fn open(&self, store: &ActorStore) -> Audio {
        let scene = store.scene();
        let time = |saved: Time| {
            Time::capped(i128::from(saved.0) * i128::from(scene.rate.0) / i128::from(self.tick_rate.max(1)))
        };
        let is_changed = |name: &String| {
            self.sources.iter().find(|(object, _)| *object == name.as_str()).is_some_and(|(object, old)| {
                store.named(object).is_some_and(|owner| Source::of(owner.template, scene).as_ref() != Some(old))
            })
        };
        let started: Vec<_> = self.started.iter().filter(|name| !is_changed(name)).cloned().collect();
        let voices = self.voices.iter().filter(|voice| !is_changed(&voice.name)).take(MAX_VOICES).map(
            |Saved { name, sound, object, is_orphan, follows, bus, falloff, play }| Voice {
                name: Name::new(name),
                sound: sound.as_str().into(),
                object: object.as_deref().map(Name::new),
                owner: object.as_ref().filter(|_| !is_orphan).and_then(|object| find_object(store, object)),
                follows: *follows,
                falloff: falloff.clone(),
                bus: bus.as_ref().and_then(|bus| scene.buses.get_index_of(&Name::new(bus))).map(|bus| bus as u32),
                play: Play {
                    pitch: play.pitch.clamp(MIN_PITCH, MAX_PITCH),
                    delay: play.delay.map(time),
                    time: time(play.time),
                    end: time(play.end).max(Time(1)),
                    age: time(play.age),
                    fades: play.fades.map(time),
                    leaving: play.leaving.map(time),
                    ..*play
                },
            },
        );
        let waiting =
            crate::state::unstarted(store, &started, |template| matches!(template.keys(), Some(SourceDef(_, true))));
        // An action's voice is `OBJECT/KEY/ACTION`, and an object's name may hold a slash too.
        let owner_of =
            |voice: &str| voice.rmatch_indices('/').skip(1).find_map(|(at, _)| find_object(store, &voice[..at]));
        let hushed = self
            .hushed
            .iter()
            .filter_map(|(voice, sound)| Some((owner_of(voice.as_str())?, voice.clone(), sound.clone())));
        let hushed = hushed.collect();
        Audio::new(store, State { voices: voices.collect(), buses: self.volumes(scene), waiting, hushed })
    }
}

//! Sounds, buses, effects, weather and the picture's settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::builder::Builder;
use super::{Compiler, particles};
use crate::asset::Sound;
use crate::doc::At;
use crate::limits::{MAX_PITCH, MAX_SECONDS, MIN_PITCH};
use crate::model::{self, MediaSettings, Offset, Table};
use crate::{Code, EffectDef, Name, ParticleDef, Placement, Problem, Seconds, SoundDef, StateEffects, Time};

#[derive(Default)]
pub(super) struct Media {
    /// With their volumes.
    pub buses: Table<f32>,
    /// Nothing for one that was refused.
    pub sounds: BTreeMap<Arc<str>, Option<Arc<Sound>>>,
    /// Likewise.
    pub particles: Table<Option<ParticleDef>>,
}

impl Compiler<'_> {
    pub(super) fn compile_media(&mut self, settings: &MediaSettings, at: &At<'_>) {
        for (name, bus) in &settings.buses {
            let volume = self.volume(bus.volume, &at.key("buses").key(name.as_str()), "volume");
            self.media.buses.insert(name.clone(), volume);
        }
        (0..settings.sounds.len()).for_each(|index| drop(self.sound(&at.key("sounds").item(index))));
        for (name, system) in &settings.particles {
            let def = particles::compile(self, system, &at.key("particles").key(name.as_str()));
            self.media.particles.insert(name.clone(), def);
        }
        let intensity = settings.weather.and_then(|weather| weather.intensity);
        self.require(
            intensity.is_none_or(|intensity| (0.0..=10.0).contains(&intensity)),
            &at.key("weather"),
            "intensity",
            "a number from 0 to 10",
        );
        self.require(settings.render.exposure.abs() <= 20.0, &at.key("render"), "exposure", "stops from -20 to 20");
        self.volume(settings.render.ambient, &at.key("render"), "ambient");
    }

    fn volume(&mut self, given: Option<f32>, at: &At<'_>, key: &str) -> f32 {
        self.require(given.is_none_or(|volume| volume >= 0.0), at, key, "0 or more");
        given.unwrap_or(1.0)
    }

    /// Decodes the sound file named at `at`, once however often it is, and gives its path from the scene's folder.
    pub(super) fn sound(&mut self, at: &At<'_>) -> Option<Arc<str>> {
        let (path, bytes) = self.files.read_named(at.doc().as_str()?, at.span(), &mut self.problems)?;
        let decode = || {
            let refuse = |cause| {
                let problem = Problem::new(Code::File, at.span(), format!("`{path}` is not a usable sound: {cause}"));
                self.problems.push(problem.help("save it again as WAV, Ogg Vorbis or FLAC"));
            };
            self.files.assets.decode_sound(bytes).map(Arc::new).map_err(refuse).ok()
        };
        self.media.sounds.entry(path.as_str().into()).or_insert_with(decode).as_ref().map(|_| path.into())
    }

    pub(super) fn bus(&mut self, name: Option<&Name>, at: &At<'_>) -> Option<u32> {
        self.find(&self.media.buses.clone(), name?, at.key("bus").span(), "`[buses]` has no bus")
    }

    fn system(&mut self, name: &Name, at: &At<'_>) -> Option<u32> {
        let systems = std::mem::take(&mut self.media.particles);
        let found = self.find(&systems, name, at.span(), "`[particles]` has no system");
        self.media.particles = systems;
        found
    }

    fn range(
        &mut self,
        [inner, outer]: [Option<f32>; 2],
        [usual_inner, usual_outer]: [f32; 2],
        at: &At<'_>,
    ) -> [f32; 2] {
        let outer = outer.unwrap_or(usual_outer.max(inner.unwrap_or(0.0)));
        let inner = inner.unwrap_or(usual_inner.min(outer));
        self.require(inner >= 0.0, at, "inner", "0 or more metres");
        self.require(outer >= inner, at, "outer", "at least `inner`");
        [inner, outer]
    }

    /// The sound whose keys at `at` begin with `prefix`. It plays once, whole and everywhere.
    fn sound_def(&mut self, prefix: &str, volume: Option<f32>, pitch: Option<f64>, at: &At<'_>) -> Option<SoundDef> {
        let [sound_key, volume_key, pitch_key] = ["sound", "volume", "pitch"].map(|key| format!("{prefix}{key}"));
        let (volume, pitch) = (self.volume(volume, at, &volume_key), pitch.unwrap_or(1.0));
        self.require(
            (MIN_PITCH..=MAX_PITCH).contains(&pitch),
            at,
            &pitch_key,
            &format!("a number from {MIN_PITCH} to {MAX_PITCH}"),
        );
        let (path, (loops, bus, range, fades, trim)) = (self.sound(&at.key(&sound_key))?, Default::default());
        Some(SoundDef { path, volume, pitch, loops, bus, range, fades, trim })
    }
}

impl Builder<'_, '_> {
    pub fn media(&mut self, at: &At<'_>) {
        let (compiler, spec) = (&mut *self.compiler, self.spec);
        self.template.listener = spec.listener.as_ref().map(|listener| {
            let (at, nodes) = (at.key("listener"), &self.template.nodes);
            let find = |name| compiler.find(nodes, name, at.key("node").span(), "this object has no node");
            let node = crate::NodeIndex(listener.node.as_ref().and_then(find).unwrap_or(0));
            (compiler.volume(listener.volume, &at, "volume"), node)
        });
        self.template.particles = spec.particles.as_ref().and_then(|name| compiler.system(name, &at.key("particles")));
        self.template.audio = spec.audio.as_ref().and_then(|source| {
            let at = at.key("audio");
            let (bus, range) = (
                compiler.bus(source.bus.as_ref(), &at),
                compiler.range([source.inner, source.outer], [1.0, 20.0], &at),
            );
            if !source.spatial && source.inner.or(source.outer).is_some() {
                let problem =
                    Problem::new(Code::Unused, at.key_span(), "`inner` and `outer` count only for a spatial sound");
                self.mentions.warnings.push(problem.help("add `spatial = true`"));
            }
            let plain = compiler.sound_def("", source.volume, source.pitch, &at)?;
            Some(Box::new((
                SoundDef { loops: source.loops, bus, range: source.spatial.then_some(range), ..plain },
                source.play_on_start,
            )))
        });
    }

    pub fn effects(&mut self, spec: &model::State, at: &At<'_>) -> Option<Box<StateEffects>> {
        let effect = spec
            .effect
            .as_ref()
            .filter(|effect| !effect.system.as_str().is_empty())
            .and_then(|effect| self.effect(effect, &at.key("effect")));
        let (compiler, audio, at) = (&mut *self.compiler, &spec.audio, at.key("audio"));
        let (rate, bus) = (compiler.rate, compiler.bus(audio.bus.as_ref(), &at));
        let range = Some(compiler.range(
            [audio.attenuation.inner, audio.attenuation.outer],
            [4.0, 40.0],
            &at.key("attenuation"),
        ));
        let times = |pair: [Seconds; 2]| pair.map(|seconds| rate.time(seconds));
        let trigger = audio.trigger_sound.as_ref().filter(|path| !path.is_empty()).and_then(|_| {
            let (plain, trim @ [start, end]) = (
                compiler.sound_def("trigger_", audio.trigger_volume, audio.trigger_pitch, &at)?,
                times(audio.trigger_trim),
            );
            let length = compiler.media.sounds[&plain.path].as_ref()?.length(rate);
            let what = format!(
                "[start, end], with a start before the end and before the file's, at {:.3} s",
                rate.seconds(length)
            );
            compiler.require(start < length && (start < end || end == Time::ZERO), &at, "trigger_trim", &what);
            compiler.require(
                audio.trigger_offset.abs() <= MAX_SECONDS,
                &at,
                "trigger_offset",
                "seconds from -1000000 to 1000000",
            );
            let offset = Time(rate.time(Seconds(audio.trigger_offset.abs())).0 * audio.trigger_offset.signum() as i64);
            Some((SoundDef { bus, range, fades: times(audio.trigger_fade), trim, ..plain }, offset))
        });
        let continuous = audio.continuous_sound.as_ref().filter(|path| !path.is_empty()).and_then(|_| {
            let plain = compiler.sound_def("continuous_", audio.continuous_volume, audio.continuous_pitch, &at)?;
            Some(SoundDef { loops: true, bus, range, fades: times(audio.continuous_fade), ..plain })
        });
        (trigger.is_some() || continuous.is_some() || effect.is_some())
            .then(|| Box::new(StateEffects { trigger, continuous, effect }))
    }

    fn effect(&mut self, spec: &model::StateEffect, at: &At<'_>) -> Option<EffectDef> {
        let offset = match spec.offset {
            Some(Offset::Position(position)) => Placement::IDENTITY.with(Some(position), None, None),
            Some(Offset::Pose { position, rotation, scale }) => Placement::IDENTITY.with(position, rotation, scale),
            None => Placement::IDENTITY,
        };
        let target =
            spec.target.as_ref().filter(|text| !text.is_empty()).and_then(|text| self.address(text, &at.key("target")));
        Some(EffectDef {
            system: self.compiler.system(&spec.system, &at.key("system"))?,
            target,
            offset: offset.transform,
            mode: spec.mode,
        })
    }
}

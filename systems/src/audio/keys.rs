//! The keys of buses, listeners, and the sounds of objects and states.

use cuework_config::compile::{Builder, Compiler, KeyPlace};
use cuework_config::doc::At;
use cuework_config::limits::{MAX_PITCH, MAX_SECONDS, MIN_PITCH};
use cuework_config::model::Table;
use cuework_config::{Code, KeyHooks, Name, NodeIndex, Problem, Seconds, SoundDef, StateDef, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use super::acoustics::Reverb;
use super::falloff::{self, Curve};
use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What audio adds to a scene.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SceneKeys {
    /// What sounds may be routed to.
    buses: Table<Volume>,
    /// Curves of gain over distance. Each key is a share of the way from `inner` to `outer`, and a gain.
    falloffs: Table<Curve>,
    /// Sound files that commands will name, to read now rather than at their first use.
    sounds: Vec<String>,
}

/// What audio adds to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// Its own sound.
    audio: Option<AudioSource>,
    /// Lets it hear. The oldest that has one does.
    listener: Option<Listener>,
    /// Has spatial sounds reverberate while the listener is in its `proximity` zone.
    reverb: Option<Reverb>,
}

/// What audio adds to a state.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct StateKeys {
    /// Its sounds.
    audio: StateAudio,
}

/// What lets an object hear.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Listener {
    /// Multiplies every voice. Default 1.
    pub volume: Option<f32>,
    /// The node that it hears from, such as its camera. Default: Root.
    pub node: Option<Name>,
    /// How much a wall muffles what is behind it, from 0 to 1. Default 1.
    pub muffling: Option<f32>,
}

/// A bus.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Volume {
    /// Multiplies every sound that it takes. Default 1.
    pub volume: Option<f32>,
}

/// An object's own sound.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AudioSource {
    /// A WAV, Ogg Vorbis, FLAC or MP3 file.
    #[expect(dead_code, reason = "the path is read from the document, which has its place")]
    pub sound: String,
    /// Default 1.
    pub volume: Option<f32>,
    /// 2 is twice as fast and an octave up. Default 1.
    pub pitch: Option<f64>,
    /// Default false.
    #[serde(default, rename = "loop")]
    pub loops: bool,
    /// Whether it plays when the object comes to be. Default false.
    #[serde(default)]
    pub play_on_start: bool,
    /// One of `buses`.
    pub bus: Option<Name>,
    /// Whether it comes from the object's Root. Default false.
    #[serde(default)]
    pub spatial: bool,
    /// Metres within which it is at full volume. Default 1.
    pub inner: Option<f32>,
    /// Metres beyond which it is silent. Default 20.
    pub outer: Option<f32>,
    /// How it fades between those: `linear`, the default, `inverse`, or one of `falloffs`.
    pub falloff: Option<Name>,
}

/// A state's sounds. They come from its object's Root.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StateAudio {
    /// Plays once when the key is reached.
    pub trigger_sound: Option<String>,
    /// Seconds after the key. Negative sounds early. Default 0.
    pub trigger_offset: f64,
    /// Seconds to fade in, and to fade out.
    pub trigger_fade: [Seconds; 2],
    /// Seconds into the file at which it begins and ends. An end of 0 is the file's.
    pub trigger_trim: [Seconds; 2],
    /// Default 1.
    pub trigger_pitch: Option<f64>,
    /// Default 1.
    pub trigger_volume: Option<f32>,
    /// Loops until a key with another state.
    pub continuous_sound: Option<String>,
    /// Seconds to fade in, and to fade out.
    pub continuous_fade: [Seconds; 2],
    /// Default 1.
    pub continuous_pitch: Option<f64>,
    /// Default 1.
    pub continuous_volume: Option<f32>,
    /// How both fall off with distance.
    pub attenuation: Attenuation,
    /// One of `buses`, for both.
    pub bus: Option<Name>,
}

/// How a state's sounds fall off with distance.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Attenuation {
    /// Metres within which they are at full volume. Default 4.
    pub inner: Option<f32>,
    /// Metres beyond which they are silent. Default 40.
    pub outer: Option<f32>,
    /// How they fade between those: `linear`, the default, `inverse`, or one of `falloffs`.
    pub falloff: Option<Name>,
}

/// What lets an object hear.
#[derive(Clone, Copy)]
pub(super) struct ListenerDef {
    pub volume: f32,
    /// The node that it hears from.
    pub node: NodeIndex,
    pub muffling: f32,
}

/// An object's own sound, and whether that plays when the object comes to be.
pub(super) struct SourceDef(pub SoundDef, pub bool);

/// Compiles the keys above.
pub(super) struct AudioKeys;

impl KeyCompiler for AudioKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![
            KeySet::of::<SceneKeys>(KeyPlace::Scene),
            KeySet::of::<ObjectKeys>(KeyPlace::Object),
            KeySet::of::<StateKeys>(KeyPlace::State),
        ]
    }
}

impl KeyHooks for AudioKeys {
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        let SceneKeys { buses, falloffs, sounds } = decode_keys(compiler, at);
        falloff::compile(compiler, falloffs, &at.key("falloffs"));
        for (name, bus) in &buses {
            let volume = volume(compiler, bus.volume, &at.key("buses").key(name.as_str()), "volume");
            compiler.buses.insert(name.clone(), volume);
        }
        for index in 0..sounds.len() {
            compiler.sound(&at.key("sounds").item(index));
        }
    }

    fn state(&self, builder: &mut Builder<'_, '_>, state: &mut StateDef, at: &At<'_>) {
        let StateKeys { audio } = decode_keys(builder.compiler, at);
        state_sounds(builder.compiler, &audio, state, at);
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let ObjectKeys { audio, listener, reverb } = decode_keys(builder.compiler, at);
        if let Some(reverb) = reverb {
            room(builder, reverb, at);
        }
        let compiler = &mut *builder.compiler;
        if let Some(listener) = listener {
            let (at, nodes) = (at.key("listener"), &builder.template.nodes);
            let find = |name| compiler.find(nodes, name, at.key("node").span(), "this object has no node");
            let node = NodeIndex(listener.node.as_ref().and_then(find).unwrap_or(0));
            let volume = volume(compiler, listener.volume, &at, "volume");
            let muffling = listener.muffling.unwrap_or(1.0);
            compiler.require((0.0..=1.0).contains(&muffling), &at, "muffling", "a number from 0 to 1");
            builder.template.system_keys.insert(ListenerDef { volume, node, muffling });
        }
        let (Some(source), at) = (audio, at.key("audio")) else { return };
        let bus = compiler.bus(source.bus.as_ref(), &at);
        let range = range(compiler, [source.inner, source.outer], [1.0, 20.0], &at);
        let falloff = falloff::named(compiler, source.falloff.as_ref(), &at);
        if !source.spatial && (source.inner.or(source.outer).is_some() || falloff.is_some()) {
            let problem = Problem::new(
                Code::Unused,
                at.key_span(),
                "`inner`, `outer` and `falloff` count only for a spatial sound",
            );
            builder.mentions.warnings.push(problem.help("add `spatial = true`"));
        }
        if let Some(plain) = sound_def(compiler, "", source.volume, source.pitch, &at) {
            let sound = SoundDef { loops: source.loops, bus, range: source.spatial.then_some(range), falloff, ..plain };
            builder.template.system_keys.insert(SourceDef(sound, source.play_on_start));
        }
    }
}

fn room(builder: &mut Builder<'_, '_>, reverb: Reverb, object: &At<'_>) {
    let at = object.key("reverb");
    builder.compiler.require((0.1..=30.0).contains(&reverb.decay), &at, "decay", "seconds from 0.1 to 30");
    for (key, share) in [("amount", reverb.amount), ("damping", reverb.damping)] {
        builder.compiler.require((0.0..=1.0).contains(&share), &at, key, "a number from 0 to 1");
    }
    if object.doc().get("proximity").is_none() {
        let help = "give the object a zone, such as `proximity = { shape = \"box\", extent = [5, 3, 5] }`";
        builder.refuse(Code::MissingKey, at.key_span(), "this `reverb` has no zone to fill", help);
    }
    builder.template.system_keys.insert(reverb);
}

fn volume(compiler: &mut Compiler<'_>, given: Option<f32>, at: &At<'_>, key: &str) -> f32 {
    compiler.require(given.is_none_or(|volume| volume >= 0.0), at, key, "0 or more");
    given.unwrap_or(1.0)
}

fn range(
    compiler: &mut Compiler<'_>,
    [inner, outer]: [Option<f32>; 2],
    [usual_inner, usual_outer]: [f32; 2],
    at: &At<'_>,
) -> [f32; 2] {
    let outer = outer.unwrap_or(usual_outer.max(inner.unwrap_or(0.0)));
    let inner = inner.unwrap_or(usual_inner.min(outer));
    compiler.require(inner >= 0.0, at, "inner", "0 or more metres");
    compiler.require(outer >= inner, at, "outer", "at least `inner`");
    [inner, outer]
}

/// The sound whose keys at `at` begin with `prefix`. It plays once, whole and everywhere.
fn sound_def(
    compiler: &mut Compiler<'_>,
    prefix: &str,
    given: Option<f32>,
    pitch: Option<f64>,
    at: &At<'_>,
) -> Option<SoundDef> {
    let [sound_key, volume_key, pitch_key] = ["sound", "volume", "pitch"].map(|key| format!("{prefix}{key}"));
    let (volume, pitch) = (volume(compiler, given, at, &volume_key), pitch.unwrap_or(1.0));
    compiler.require(
        (MIN_PITCH..=MAX_PITCH).contains(&pitch),
        at,
        &pitch_key,
        &format!("a number from {MIN_PITCH} to {MAX_PITCH}"),
    );
    let (path, (loops, bus, range, falloff, fades, trim)) = (compiler.sound(&at.key(&sound_key))?, Default::default());
    Some(SoundDef { path, volume, pitch, loops, bus, range, falloff, fades, trim })
}

fn state_sounds(compiler: &mut Compiler<'_>, audio: &StateAudio, state: &mut StateDef, at: &At<'_>) {
    let at = at.key("audio");
    let (rate, bus) = (compiler.rate, compiler.bus(audio.bus.as_ref(), &at));
    let reach =
        Some(range(compiler, [audio.attenuation.inner, audio.attenuation.outer], [4.0, 40.0], &at.key("attenuation")));
    let falloff = falloff::named(compiler, audio.attenuation.falloff.as_ref(), &at.key("attenuation"));
    let times = |pair: [Seconds; 2]| pair.map(|seconds| rate.time(seconds));
    let trigger = audio.trigger_sound.as_ref().filter(|path| !path.is_empty()).and_then(|_| {
        let (plain, trim @ [start, end]) = (
            sound_def(compiler, "trigger_", audio.trigger_volume, audio.trigger_pitch, &at)?,
            times(audio.trigger_trim),
        );
        let length = compiler.sounds[&plain.path].as_ref()?.length(rate);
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
        Some((
            SoundDef { bus, range: reach, falloff: falloff.clone(), fades: times(audio.trigger_fade), trim, ..plain },
            offset,
        ))
    });
    let continuous = audio.continuous_sound.as_ref().filter(|path| !path.is_empty()).and_then(|_| {
        let plain = sound_def(compiler, "continuous_", audio.continuous_volume, audio.continuous_pitch, &at)?;
        Some(SoundDef { loops: true, bus, range: reach, falloff, fades: times(audio.continuous_fade), ..plain })
    });
    if trigger.is_some() || continuous.is_some() {
        let effects = state.effects.get_or_insert_default();
        effects.trigger = trigger;
        effects.continuous = continuous;
    }
}

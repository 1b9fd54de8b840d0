//! The voices as the listener hears them.

use std::sync::Arc;

use cuework_actors::protocol::printed;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::asset::Sound;
use cuework_config::{NodeIndex, Time};
use glam::{Quat, Vec3};

use super::Audio;
use super::keys::ListenerDef;
use super::replies::{AudioView, VoiceView};
use super::state::{Play, Voice};
use crate::input::Input;
use crate::system::World;

/// Metres within which a sound is heard more and more from both sides.
const HEAD: f32 = 0.5;

/// A voice that played in the last step.
pub struct Sounding<'a> {
    /// The voice's id, which is the same when its start is simulated again.
    pub id: u32,
    /// What it plays.
    pub sound: &'a Arc<Sound>,
    /// Seconds into the file, at the start of the step.
    pub time: f64,
    /// Seconds into the file at which it ends or loops.
    pub end: f64,
    /// Whether it loops.
    pub loops: bool,
    /// 1 is as recorded.
    pub pitch: f64,
    /// At the end of the step.
    pub gain: f32,
    /// From −1 on the left to 1, if it is spatial.
    pub pan: Option<f32>,
    /// One of the scene's.
    pub bus: Option<u32>,
}

impl Audio {
    fn listener<'a>(&self, store: &'a ActorStore) -> Option<ObjectRef<'a>> {
        self.listeners.iter().find_map(|&id| store.get(id))
    }

    /// A voice's gain and pan. With no listener, distance and side count for nothing.
    fn hear(&self, voice: &Voice, level: f32, listener: Option<ObjectRef<'_>>, facing: Option<Quat>) -> (f32, f32) {
        let ears = listener.and_then(|listener| listener.template.keys::<ListenerDef>());
        let (master, node) = ears.map_or((1.0, NodeIndex::ROOT), |ears| (ears.volume, ears.node));
        let gain = level * voice.bus.map_or(1.0, |bus| self.state.buses[bus as usize]) * master;
        let Some((position, ears)) = voice.play.position.zip(listener.map(|listener| listener.world(node))) else {
            return (gain, 0.0);
        };
        let (way, [inner, outer]) = (position - ears.position, voice.play.range);
        let nearness = if way.length() <= inner { 1.0 } else { ((outer - way.length()) / (outer - inner)).max(0.0) };
        (
            gain * nearness,
            (way.dot(facing.unwrap_or(ears.rotation) * Vec3::X) / way.length().max(HEAD)).clamp(-1.0, 1.0) + 0.0,
        )
    }

    /// The way that the listener's camera faces, if it has a controller. In third person its body faces elsewhere.
    fn facing(&self, world: World<'_>) -> Option<Quat> {
        let listener = self.listener(world.store).filter(|_| self.is_used())?;
        let view = world.system::<Input>()?.view_controller(None, world.store, listener)?;
        Some(Quat::from_array(view.camera_rotation))
    }

    /// What can be heard.
    pub fn view(&self, world: World<'_>) -> AudioView {
        let (store, facing) = (world.store, self.facing(world));
        let (listener, scene) = (self.listener(store), store.scene());
        let voices = self.state.voices.iter().filter(|voice| voice.play.delay.is_none()).map(
            |voice @ Voice { name, sound, object, play, .. }| {
                let ((gain, pan), time) =
                    (self.hear(voice, play.level(), listener, facing), scene.rate.seconds(play.time));
                VoiceView {
                    voice: name.clone(),
                    id: play.id,
                    sound: sound.to_string(),
                    object: object.clone(),
                    time,
                    gain,
                    pan,
                    pitch: play.pitch,
                    looping: play.loops,
                    position: play.position.map(printed),
                }
            },
        );
        let buses = scene.buses.keys().cloned().zip(self.state.buses.iter().copied());
        AudioView {
            voices: voices.collect(),
            buses: buses.collect(),
            listener: listener.map(|listener| listener.name().clone()),
        }
    }

    /// What a mixer is to play for the last step.
    pub fn sounding<'a>(&'a self, world: World<'a>) -> impl Iterator<Item = Sounding<'a>> {
        let (store, facing) = (world.store, self.facing(world));
        let (listener, rate) = (self.listener(store), store.scene().rate);
        self.state.voices.iter().chain(&self.spent).filter(|voice| voice.play.delay.is_none()).filter_map(
            move |voice @ Voice { play, .. }| {
                // The mixer's own ramp ends a sound better than a fade that is shorter than a step could.
                let is_brief = play.leaving.is_none() && play.fades[1] < Time::TICK;
                let level = if is_brief { Play { fades: [play.fades[0], Time::ZERO], ..*play } } else { *play }.level();
                let ((gain, pan), end) = (self.hear(voice, level, listener, facing), rate.seconds(play.end));
                let time = rate.seconds(play.time) - play.pitch / f64::from(rate.0);
                let (time, pan) =
                    (if play.loops { time.rem_euclid(end) } else { time.max(0.0) }, play.position.map(|_| pan));
                let sound = super::find_sound(&voice.sound, world).ok()?;
                Some(Sounding {
                    id: play.id,
                    sound,
                    time,
                    end,
                    loops: play.loops,
                    pitch: play.pitch,
                    gain,
                    pan,
                    bus: voice.bus,
                })
            },
        )
    }
}

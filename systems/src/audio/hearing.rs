//! The voices as the listener hears them.

use std::sync::Arc;

use cuework_actors::protocol::{as_printed, hash_of, printed};
use cuework_actors::store::ObjectRef;
use cuework_config::asset::Sound;
use cuework_config::{NodeIndex, Time, Transform};
use glam::{Quat, Vec3};
use serde_json::json;

use super::acoustics::Ear;
use super::keys::ListenerDef;
use super::replies::{AudioView, VoiceView};
use super::state::{Play, Voice};
use super::{Audio, falloff};
use crate::frame::{Item, Playhead, coarse};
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
    /// At the end of the step, as if no wall were in its way.
    pub gain: f32,
    /// From −1 on the left to 1, if it is spatial.
    pub pan: Option<f32>,
    /// The share of it that comes through a wall.
    pub muffled: f32,
}

impl Sounding<'_> {
    /// The gain of what comes through a wall.
    pub const THROUGH_WALLS: f32 = 0.4;
}

/// The listener in one tick.
struct Listening<'a> {
    world: World<'a>,
    /// Its keys and the pose that it hears from.
    ears: Option<(ListenerDef, Transform)>,
    /// Present if walls can muffle.
    among_walls: Option<Ear<'a>>,
}

/// A voice as it is heard: its gain without walls, its pan, and how muffled it is.
type Heard = [f32; 3];

/// The way that a listener's camera faces, if it has a controller. In third person its body faces elsewhere.
fn facing(listener: ObjectRef<'_>, world: World<'_>) -> Option<Quat> {
    Some(Quat::from_array(world.system::<Input>()?.view_controller(None, world.store, listener)?.camera_rotation))
}

impl Audio {
    /// The listener, its keys and the pose of the node that it hears from.
    ///
    /// With a `player` it is that one's object, which takes the keys of the scene's listener if it has none.
    pub(super) fn ears<'a>(
        &self,
        world: World<'a>,
        player: Option<u8>,
    ) -> Option<(ObjectRef<'a>, ListenerDef, Transform)> {
        let oldest = self.listeners.iter().find_map(|&id| world.store.get(id))?;
        let own = player.and_then(|player| world.store.get(world.system::<Input>()?.object_of(player)?));
        let (listener, usual) = (own.unwrap_or(oldest), *oldest.template.keys::<ListenerDef>()?);
        let def = listener.template.keys().copied().unwrap_or(ListenerDef { node: NodeIndex::ROOT, ..usual });
        Some((listener, def, listener.world(def.node)))
    }

    fn listening<'a>(&self, world: World<'a>, player: Option<u8>) -> Listening<'a> {
        let found = self.ears(world, player).filter(|_| self.is_used());
        let walled = found.filter(|(_, def, _)| def.muffling > 0.0).zip(world.system());
        Listening {
            world,
            ears: found.map(|(listener, def, pose)| {
                (def, Transform { rotation: facing(listener, world).unwrap_or(pose.rotation), ..pose })
            }),
            among_walls: walled.map(|((listener, _, pose), physics)| Ear::new(physics, listener.id, pose.position)),
        }
    }

    /// With no listener, distance and side count for nothing.
    fn hear(&self, voice: &Voice, level: f32, Listening { world, ears, among_walls }: &Listening<'_>) -> Heard {
        let master = ears.map_or(1.0, |(def, _)| def.volume);
        let gain = level * voice.bus.map_or(1.0, |bus| self.state.buses[bus as usize]) * master;
        let Some((position, (def, ears))) = voice.play.position.zip(*ears) else { return [gain, 0.0, 0.0] };
        let (way, settings) = (position - ears.position, &world.store.scene().system_settings);
        let nearness = falloff::gain(voice.falloff.as_ref(), settings, way.length(), voice.play.range);
        let pan = (way.dot(ears.rotation * Vec3::X) / way.length().max(HEAD)).clamp(-1.0, 1.0) + 0.0;
        let is_muffled =
            nearness > 0.0 && among_walls.as_ref().is_some_and(|ear| ear.is_walled_off(position, voice.owner));
        [gain * nearness, pan, if is_muffled { def.muffling } else { 0.0 }]
    }

    /// What can be heard.
    pub fn view(&self, world: World<'_>, player: Option<u8>) -> AudioView {
        let (listening, scene) = (self.listening(world, player), world.store.scene());
        let voices = self.state.voices.iter().filter(|voice| voice.play.delay.is_none()).map(
            |voice @ Voice { name, sound, object, play, .. }| {
                let ([gain, pan, muffled], time) =
                    (self.hear(voice, play.level(), &listening), scene.rate.seconds(play.time));
                VoiceView {
                    voice: name.clone(),
                    id: play.id,
                    sound: sound.to_string(),
                    object: object.clone(),
                    time,
                    gain: gain * (1.0 - muffled * (1.0 - Sounding::THROUGH_WALLS)),
                    pan,
                    muffled,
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
            listener: self.ears(world, player).map(|(listener, ..)| listener.name().clone()),
            reverb: self.reverb_zone(world, player).map(|(zone, _)| zone.clone()),
        }
    }

    /// Lists the voices within the earshot of `player`, for a client that places them by itself.
    pub fn list_items(&self, world: World<'_>, player: Option<u8>, visit: &mut dyn FnMut(Item<'_>)) {
        let (listening, rate) = (self.listening(world, player), world.store.scene().rate);
        for voice @ Voice { play, .. } in self.state.voices.iter().filter(|voice| voice.play.delay.is_none()) {
            let distance =
                play.position.zip(listening.ears).map(|(position, (_, ears))| position.distance(ears.position));
            if player.is_some() && distance.is_some_and(|distance| distance > play.range[1]) {
                continue;
            }
            let bus = voice.bus.map_or(1.0, |bus| self.state.buses[bus as usize]);
            let (volume, [_, _, muffled]) = (coarse(play.level() * bus, 6), self.hear(voice, 1.0, &listening));
            let position = play.position.map(|position| position.to_array().map(|part| coarse(part, 3)));
            let (time, lap) = (rate.seconds(play.time), play.loops.then(|| rate.seconds(play.end)));
            let describe = || {
                let mut fields = json!({
                    "sound": voice.sound, "time": coarse(time, 10), "speed": play.pitch, "looping": play.loops,
                    "end": rate.seconds(play.end), "volume": volume,
                });
                if position.is_some() {
                    (fields["position"], fields["range"]) = (json!(position), as_printed(&play.range));
                    (fields["falloff"], fields["muffled"]) = (json!(voice.falloff), as_printed(&muffled));
                }
                fields
            };
            let (revision, playheads) =
                (hash_of(&(volume, position, muffled, play.pitch)), &[Playhead { time, speed: play.pitch, lap }]);
            visit(Item { owner: voice.owner, playheads, ..Item::new("voices", play.id.into(), revision, &describe) });
        }
        if let Some((_, reverb)) = self.reverb_zone(world, player) {
            let fields = [reverb.decay, reverb.amount, reverb.damping];
            let [decay, amount, damping] = fields.map(|field| as_printed(&field));
            let describe = || json!({ "decay": decay, "amount": amount, "damping": damping });
            visit(Item::new("reverb", 0, hash_of(&fields), &describe));
        }
    }

    /// What a mixer is to play for the last step.
    pub fn sounding<'a>(&'a self, world: World<'a>, player: Option<u8>) -> impl Iterator<Item = Sounding<'a>> {
        let (listening, rate) = (self.listening(world, player), world.store.scene().rate);
        self.state.voices.iter().chain(&self.spent).filter(|voice| voice.play.delay.is_none()).filter_map(
            move |voice @ Voice { play, .. }| {
                // The mixer's own ramp ends a sound better than a fade that is shorter than a step could.
                let is_brief = play.leaving.is_none() && play.fades[1] < Time::TICK;
                let level = if is_brief { Play { fades: [play.fades[0], Time::ZERO], ..*play } } else { *play }.level();
                let ([gain, pan, muffled], end) = (self.hear(voice, level, &listening), rate.seconds(play.end));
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
                    muffled,
                })
            },
        )
    }
}

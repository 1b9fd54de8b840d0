//! What is saved of sound: the voices. A voice knows the length of its file, so it goes on the same without it.

use std::sync::Arc;

use cuework_actors::protocol::ObjectId;
use cuework_config::{Name, Time};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::protocol::EventKind;
use crate::system::SystemContext;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// Oldest first.
    pub(super) voices: Vec<Voice>,
    /// The volume of each of the scene's.
    pub(super) buses: Vec<f32>,
    /// The objects whose own sounds start in the next step.
    pub(super) waiting: Vec<ObjectId>,
    /// The actions whose continuous sounds a command has stopped, by owner, voice and file. They stay silent until their
    /// states end.
    pub(super) hushed: Vec<(ObjectId, Name, Arc<str>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Voice {
    pub name: Name,
    pub sound: Arc<str>,
    /// The name of the object whose sound it is, which events give even after a despawn.
    pub object: Option<Name>,
    /// The id of the object whose sound it is. A later object may take its name.
    pub owner: Option<ObjectId>,
    /// Whether the voice comes from its owner's Root.
    pub follows: bool,
    pub bus: Option<u32>,
    /// Nothing is a straight line.
    pub falloff: Option<Name>,
    pub play: Play,
}

/// It is part of the portable form too, so fields may be added but none may change its meaning.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Play {
    pub id: u32,
    /// Where it is, if it is spatial.
    pub position: Option<Vec3>,
    /// Metres of full volume and of silence.
    pub range: [f32; 2],
    pub volume: f32,
    pub pitch: f64,
    pub loops: bool,
    /// Whether it lasts only while a state has it.
    pub is_held: bool,
    /// Until it starts.
    pub delay: Option<Time>,
    /// Into the file.
    pub time: Time,
    pub end: Time,
    /// Since it started, as far as the fade in lasts.
    pub age: Time,
    pub fades: [Time; 2],
    /// What is left of the fade out, once its state has let it go.
    pub leaving: Option<Time>,
}

impl Voice {
    pub fn event(&self, has_started: bool) -> EventKind {
        let (voice, sound, object) = (self.name.clone(), self.sound.clone(), self.object.clone());
        match has_started {
            true => EventKind::SoundStarted { voice, sound, object },
            false => EventKind::SoundEnded { voice, sound, object },
        }
    }

    /// Has it stay at a point, wherever its owner goes.
    pub fn place(&mut self, position: [f32; 3]) {
        self.follows = false;
        self.play.position = Some(position.into());
    }

    pub fn end(&self, context: &mut SystemContext<'_>) {
        context.emit_about(self.owner, self.event(false));
    }
}

impl Play {
    /// Plays on for a step, and says whether that was its last.
    pub fn advance(&mut self) -> bool {
        self.time = self.time + Time((self.pitch * Time::TICK.0 as f64).round() as i64);
        self.age = (self.age + Time::TICK).min(self.fades[0]);
        self.leaving = self.leaving.map(|left| (left - Time::TICK).max(Time::ZERO));
        self.time = if self.loops { Time(self.time.0 % self.end.0.max(1)) } else { self.time };
        self.time >= self.end || self.leaving == Some(Time::ZERO)
    }

    /// The sound's volume, with its fades.
    pub fn level(&self) -> f32 {
        let share = |part: Time, whole: Time| if part < whole { part.share_of(whole) } else { 1.0 };
        let until_end = (!self.loops).then(|| Time(((self.end - self.time).0.max(0) as f64 / self.pitch) as i64));
        self.volume
            * share(self.age, self.fades[0])
            * self.leaving.or(until_end).map_or(1.0, |left| share(left, self.fades[1]))
    }
}

//! What is saved of an animated model. Its pose follows from this.

use cuework_actors::protocol::NodeRef;
use cuework_config::limits::MAX_FADES;
use cuework_config::{AnimatorDef, Destination, Name, Playing, PoseSource, Time};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::bulge::Bulge;
use super::flips::Flip;
use super::montage::Montage;
use super::springs::Spring;

/// Sorted by node.
pub(crate) type State = Vec<(NodeRef, AnimatorState)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AnimatorState {
    /// The oldest first, each taking over from those before it. Never empty.
    pub(super) players: Vec<(Player, Fade)>,
    /// The state of its machine.
    pub(super) machine: u32,
    pub(super) params: Vec<(Name, f64)>,
    /// The oldest first. All but the last have been replaced, and are fading out.
    pub(super) montages: Vec<Montage>,
    /// Each with its weight.
    pub(super) layers: Vec<(Player, f32)>,
    /// The travel of the object's root node. Absent until the first step has ended, and unless something needs it.
    pub(super) travel: Option<Travel>,
    /// One for each leg, once they have met the ground.
    pub(super) feet: Vec<Footing>,
    pub(super) target: Option<Target>,
    /// Yaw and pitch, once it has looked.
    pub(super) gaze: Option<Vec2>,
    pub(super) bulges: Vec<Bulge>,
    /// The joints that groups move, each with its fade back to the animator once its run has ended.
    pub(super) driven: Vec<(u32, Option<Fade>)>,
    pub(super) flips: Vec<Flip>,
    pub(super) springs: Vec<Spring>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Player {
    pub playing: Playing,
    /// From 0 to 1.
    pub phase: f64,
    /// Whether it came to the end of a lap in the last step.
    pub has_lapped: bool,
    /// The clip of a blend whose events it gives.
    pub speaker: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Fade {
    pub elapsed: Time,
    pub length: Time,
}

/// Where a Root was at the end of a step, and how it got there.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Travel {
    pub position: Vec3,
    pub yaw: f32,
    pub velocity: Vec3,
    /// Radians a second.
    pub turn: f32,
    pub is_grounded: bool,
}

/// The ground under a foot, smoothed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Footing {
    /// Metres above Root.
    pub offset: f32,
    /// Pitch and roll in radians.
    pub tilt: Vec2,
}

/// A [`Destination`] in a form that binary formats can read back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Target {
    Point(Vec3),
    Object(Name),
}

impl Target {
    pub fn of(destination: Option<&Destination>) -> Option<Self> {
        match destination? {
            Destination::Point(point) => Some(Self::Point((*point).into())),
            Destination::Object(name) => Some(Self::Object(name.clone())),
            _ => None,
        }
    }
}

impl Player {
    /// One that plays backwards once begins at its end.
    pub fn new(playing: Playing) -> Self {
        let phase = if playing.speed < 0.0 && !playing.looping { 1.0 } else { 0.0 };
        Self { playing, phase, has_lapped: false, speaker: None }
    }

    /// Whether time would change it.
    pub fn is_moving(&self) -> bool {
        let Playing { source, looping, speed } = self.playing;
        source != PoseSource::Rest && speed != 0.0 && (looping || self.phase != if speed > 0.0 { 1.0 } else { 0.0 })
    }
}

impl Fade {
    pub fn over(length: Time) -> Self {
        Self { elapsed: Time::ZERO, length }
    }

    pub fn tick(&mut self) {
        self.elapsed = (self.elapsed + Time::TICK).min(self.length);
    }

    pub fn is_over(self) -> bool {
        self.elapsed >= self.length
    }

    /// From 0 to 1.
    pub fn share(self) -> f32 {
        if self.is_over() { 1.0 } else { self.elapsed.share_of(self.length) }
    }
}

impl AnimatorState {
    pub(super) fn new(def: &AnimatorDef) -> Self {
        let resting = Playing { source: PoseSource::Rest, looping: false, speed: 0.0 };
        Self {
            players: vec![(Player::new(def.start.unwrap_or(resting)), Fade::default())],
            machine: 0,
            params: def.params.iter().map(|(name, &value)| (name.clone(), value)).collect(),
            montages: Vec::new(),
            layers: def.layers.values().map(|layer| (Player::new(layer.playing), layer.weight)).collect(),
            travel: None,
            feet: Vec::new(),
            target: Target::of(def.gaze.as_ref().and_then(|gaze| gaze.target.as_ref())),
            gaze: None,
            bulges: vec![Bulge::default(); def.bulges.len()],
            driven: Vec::new(),
            flips: Vec::new(),
            springs: vec![Spring::default(); def.springs.len()],
        }
    }

    /// One that was never set is 0.
    pub(super) fn param(&self, name: &Name) -> f64 {
        self.params.iter().find(|(known, _)| known == name).map_or(0.0, |&(_, value)| value)
    }

    pub(super) fn set_param(&mut self, name: &Name, value: f64) {
        match self.params.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value,
            None => self.params.push((name.clone(), value)),
        }
    }

    /// Has something else take over from what plays.
    pub(super) fn play(&mut self, playing: Playing, fade: Time) {
        if fade == Time::ZERO {
            self.players.clear();
            self.flips.clear();
        } else if self.players.len() > MAX_FADES {
            let lightest = self.shares_of_players(1.0).min_by(|a, b| a.1.total_cmp(&b.1));
            self.players.remove(lightest.map_or(0, |(index, _)| index));
        }
        self.players.push((Player::new(playing), Fade::over(fade)));
    }

    /// The player that is taking over, or has.
    pub(super) fn lead(&self) -> &Player {
        &self.players[self.players.len() - 1].0
    }
}

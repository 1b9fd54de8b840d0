//! One thing that a client with no simulation draws or plays, and how such a client tells that it has changed.

use cuework_actors::protocol::ObjectId;
use cuework_config::Locale;
use glam::{Quat, Vec3, Vec4};
use serde_json::Value;

/// For whom the items of a tick are listed.
#[derive(Clone, Copy, Default)]
pub struct Viewpoint {
    /// Whose camera, prompt and ears they have.
    pub player: Option<u8>,
    /// The object that has the prompt.
    pub object: Option<ObjectId>,
    /// The language of texts and of the prompt.
    pub locale: Locale,
    /// Whether every joint's pose is wanted.
    pub has_joints: bool,
}

/// Something that plays on by itself, so that a client need only be told when it departs from that.
#[derive(Clone, Copy, Debug)]
pub struct Playhead {
    /// Seconds.
    pub time: f64,
    /// Seconds of `time` in a simulated second.
    pub speed: f64,
    /// The `time` at which it loops.
    pub lap: Option<f64>,
}

/// An animator, a voice, a text and the like.
pub struct Item<'a> {
    /// What kind of thing it is.
    pub section: &'static str,
    /// Tells it from the others of its section.
    pub id: u64,
    /// The object that it is on.
    pub owner: Option<ObjectId>,
    /// The node of that which it is on.
    pub node: Option<cuework_config::NodeIndex>,
    /// It changes when the description does, but for what the playheads foretell.
    pub revision: u64,
    /// The times in its description.
    pub playheads: &'a [Playhead],
    /// Gives the description, or null if there is nothing to show.
    pub describe: &'a dyn Fn() -> Value,
}

impl<'a> Item<'a> {
    /// One that is on no object and has no playhead.
    pub(crate) fn new(section: &'static str, id: u64, revision: u64, describe: &'a dyn Fn() -> Value) -> Self {
        Self { section, id, owner: None, node: None, revision, playheads: &[], describe }
    }
}

impl Playhead {
    /// Seconds by which `later`, after `seconds`, is off what this foretells.
    pub fn drift(self, later: Self, seconds: f64) -> f64 {
        let gap = (self.time + self.speed * seconds - later.time).abs();
        self.lap.filter(|&lap| lap > 0.0).map_or(gap, |lap| (gap % lap).min(lap - gap % lap))
    }
}

/// Rounds to a multiple of 2 to the power of minus `bits`. Such numbers compress well, and hide changes too small to see.
pub(crate) fn coarse(value: impl Into<f64>, bits: u32) -> f64 {
    let steps = f64::from(1u32 << bits);
    (value.into() * steps).round() / steps + 0.0
}

/// To about a millimetre.
pub(crate) fn coarse_point(point: Vec3) -> [f64; 3] {
    point.to_array().map(|part| coarse(part, 10))
}

/// To about a hundredth of a degree, with w ≥ 0.
pub(crate) fn coarse_turn(turn: Quat) -> [f64; 4] {
    (Vec4::from(turn) * 1f32.copysign(turn.w)).to_array().map(|part| coarse(part, 13))
}

//! What the level does to sound: walls muffle it, and zones reverberate. Both are worked out when they are asked for.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ObjectRef;
use cuework_config::Name;
use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Audio;
use crate::physics::Physics;
use crate::senses::{zone_bounds, zone_holds};
use crate::system::World;

/// Metres above both ends at which sound gets a second way. Roots are often on the floor, where a kerb would be a wall.
const LIFT: f32 = 0.5;
/// Metres from either end within which nothing counts, so that a sound on a wall is not behind it.
const MARGIN: f32 = 0.02;

/// How a zone reverberates.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reverb {
    /// Seconds in which a sound dies away by 60 dB, from 0.1 to 30. Default 1.5.
    pub decay: f32,
    /// How loud it is beside the sound itself, from 0 to 1. Default 0.4.
    pub amount: f32,
    /// How much sooner high notes die away, from 0 to 1. Default 0.5.
    pub damping: f32,
}

impl Default for Reverb {
    fn default() -> Self {
        Self { decay: 1.5, amount: 0.4, damping: 0.5 }
    }
}

/// Where a listener hears from, among colliders.
pub(super) struct Ear<'a> {
    physics: &'a Physics,
    listener: ObjectId,
    position: Vec3,
    raised: Vec3,
}

impl<'a> Ear<'a> {
    pub fn new(physics: &'a Physics, listener: ObjectId, position: Vec3) -> Self {
        let ear = Self { physics, listener, position, raised: position };
        Self { raised: ear.raise(position, None), ..ear }
    }

    /// How far sound goes from `from` towards `to`, if it does not get there.
    fn stop(&self, from: Vec3, to: Vec3, source: Option<ObjectId>) -> Option<f32> {
        let (direction, length) = (to - from).normalize_and_length();
        let ends = (length > 2.0 * MARGIN).then(|| [from + direction * MARGIN, to - direction * MARGIN])?;
        self.physics.sound_barrier(ends, self.listener, source)
    }

    /// The place [`LIFT`] above a point, or as far as there is room.
    fn raise(&self, point: Vec3, source: Option<ObjectId>) -> Vec3 {
        point + Vec3::Y * self.stop(point, point + Vec3::Y * LIFT, source).unwrap_or(LIFT)
    }

    /// Whether a wall stands between it and a sound, which `source` makes.
    pub fn is_walled_off(&self, point: Vec3, source: Option<ObjectId>) -> bool {
        self.stop(self.position, point, source).is_some()
            && self.stop(self.raised, self.raise(point, source), source).is_some()
    }
}

impl Audio {
    /// The smallest zone with a reverb that the listener is in.
    pub(super) fn reverb_zone<'a>(&self, world: World<'a>, player: Option<u8>) -> Option<(&'a Name, Reverb)> {
        let (store, ears) = (world.store, self.ears(world, player).filter(|_| !self.rooms.is_empty())?.2.position);
        let volume = |zone: &ObjectRef<'_>| -> f32 {
            zone_bounds(store, *zone).iter().map(|bounds| (bounds.max - bounds.min).element_product()).sum()
        };
        let zones = self.rooms.iter().filter_map(|&id| store.get(id));
        let around = zones.filter(|&zone| {
            zone.is_enabled(cuework_config::NodeIndex::ROOT) && zone_holds(store, world.system(), zone, ears)
        });
        let zone = around.min_by(|a, b| volume(a).total_cmp(&volume(b)))?;
        Some((zone.name(), *zone.template.keys::<Reverb>()?))
    }

    /// What a mixer is to add to the spatial voices of the last step.
    pub fn reverb(&self, world: World<'_>, player: Option<u8>) -> Option<Reverb> {
        self.is_used().then(|| self.reverb_zone(world, player)).flatten().map(|(_, reverb)| reverb)
    }
}

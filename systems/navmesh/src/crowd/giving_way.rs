//! Who gives way to whom, and where to.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{Crowd, Member, Neighbours};
use crate::{Gates, Navmesh, Spot};

/// The longest row of walkers that one can push ahead of it.
const MAX_DEPTH: u8 = 16;
/// Metres beyond touching by which one steps aside.
const SPARE: f32 = 0.04;

/// The kinds of walker, from those who give way to none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Class {
    Fleeing,
    /// It has been backed into a dead end, and must be let out first.
    Cornered,
    /// It has been stuck for long, so that the usual order has failed.
    Jammed,
    /// It has its turn at a narrow stretch.
    Going,
    Walking,
    Waiting,
    #[default]
    Idle,
}

/// The least has the right of way.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Rank {
    pub class: Class,
    /// Within the class.
    pub order: u64,
    /// The walker that it is the rank of.
    pub id: u32,
    /// How many it has been handed down through.
    pub depth: u8,
}

/// The strip ahead of a walker that it wants cleared.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Push {
    /// Of unit length.
    pub direction: Vec2,
    /// Metres.
    pub reach: f32,
}

impl Rank {
    /// The rank of someone who gives way to this one.
    pub fn handed_down(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }
}

impl Push {
    /// Whether `own` would touch `other` on its way.
    pub fn meets(self, own: &Member, other: &Member) -> bool {
        let offset = other.flat() - own.flat();
        let nearest = self.direction * offset.dot(self.direction).min(self.reach);
        offset.dot(self.direction) > 0.0 && offset.distance(nearest) < own.radius + other.radius + SPARE / 2.0
    }

    /// Whether `other` is more beside `own` than ahead.
    pub fn is_abreast(self, own: &Member, other: &Member) -> bool {
        (other.flat() - own.flat()).dot(self.direction) < 0.6 * (own.radius + other.radius)
    }
}

impl Crowd {
    pub(super) fn find_pushers(&mut self) {
        self.pushers.clear();
        self.pushers.resize(self.members.len(), None);
        let mut pushers = std::mem::take(&mut self.pushers);
        for index in 0..self.walkers {
            let Some(push) = self.members[index].push else { continue };
            let own = self.members[index];
            let in_the_way = self.around(own, push.reach + SPARE).filter(|(_, other)| push.meets(&own, other));
            for number in in_the_way.map(|(number, _)| number).collect::<Neighbours>() {
                let known = &mut pushers[number as usize];
                if known.is_none_or(|known| own.rank < self.members[known as usize].rank) {
                    *known = Some(index as u32);
                }
            }
        }
        self.pushers = pushers;
    }
}

/// The way in which `own` gets out of a push: aside if there is room, and else back. It is as long as `own` must go.
pub(super) fn escape(
    own: &Member,
    (pusher, push): (&Member, Push),
    ground: Option<(&Navmesh, Spot)>,
    gates: Gates<'_>,
) -> Vec2 {
    let (offset, spacing) = (own.flat() - pusher.flat(), own.radius + pusher.radius);
    let aside = push.direction.perp_dot(offset);
    // Head on, both keep to their right.
    let near_side = if aside < 0.0 { -1.0 } else { 1.0 };
    let to_side = |side: f32| push.direction.perp() * (side * (spacing + SPARE) - aside);
    let Some((mesh, spot)) = ground else { return to_side(near_side) };
    let slide = |way: Vec2| (mesh.slide(spot, spot.point + way.as_dvec2(), gates).point - spot.point).as_vec2();
    let has_room = |way: Vec2| slide(way).dot(way) >= way.length_squared() - way.length() * SPARE / 4.0;
    if has_room(to_side(near_side)) {
        slide(to_side(near_side))
    } else if push.is_abreast(pusher, own) {
        slide((push.direction.perp() * near_side - push.direction) * spacing / 2.0)
    } else if has_room(to_side(-near_side)) {
        // It crosses in front of the pusher, and so must keep ahead.
        slide(to_side(-near_side) + push.direction * spacing / 2.0)
    } else {
        slide((push.direction + offset.normalize_or_zero()).normalize_or(push.direction) * spacing)
    }
}

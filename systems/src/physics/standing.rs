//! Where there is room to stand, going by the level alone: characters and loose bodies come and go.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use glam::Vec3;
use rapier3d::prelude::*;

use super::probe::Probe;
use super::state::Label;
use super::{Character, Physics};

/// How deep a capsule may be in something and still fit.
const GIVE: f32 = 0.01;

impl Physics {
    fn is_structure(&self, collider: &Collider) -> bool {
        let is_loose = collider.parent().is_some_and(|body| self.state.sets.bodies[body].is_dynamic());
        !collider.is_sensor() && !Label::of(collider).is_character && !is_loose
    }

    /// The first structure within `depth` under `origin`, and its height there.
    pub fn structure_under(&self, origin: Vec3, depth: f32, except: ObjectId) -> Option<(NodeRef, f32)> {
        let bears = |collider: &Collider| self.is_structure(collider) && Label::of(collider).node.object != except;
        let (collider, hit) =
            self.cast(origin, Vec3::NEG_Y, depth, bears).filter(|(_, hit)| hit.time_of_impact > 0.0)?;
        Some((Label::of(collider).node, origin.y - hit.time_of_impact))
    }

    /// Whether a structure that belongs to neither of `except` lies between two points.
    pub fn parts(&self, [from, to]: [Vec3; 2], except: [ObjectId; 2]) -> bool {
        let (direction, length) = (to - from).normalize_and_length();
        let counts =
            |collider: &Collider| self.is_structure(collider) && !except.contains(&Label::of(collider).node.object);
        length > 2.0 * GIVE && self.cast(from + direction * GIVE, direction, length - 3.0 * GIVE, counts).is_some()
    }

    /// Whether the character of `walker`, if it has one, would be clear of everything with its feet there.
    pub fn fits(&self, store: &ActorStore, walker: ObjectRef<'_>, feet: Vec3) -> bool {
        walker.template.keys::<Character>().zip(self.state.walkers.get(&walker.id)).is_none_or(|character| {
            let mut probe = Probe::new(&self.state, store, character, None);
            probe.ignored[2] = None;
            probe.solid_contacts(feet).all(|hit| hit.distance > -GIVE)
        })
    }
}

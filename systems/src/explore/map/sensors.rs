//! What notices where a player is: zones, and colliders whose collisions a rule waits for.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::ActorStore;
use cuework_config::Bounds;
use glam::Vec3;
use serde::Serialize;

use crate::physics::{Figure, Physics, collider_bounds};
use crate::senses::{zone_bounds, zone_holds};

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(in crate::explore) enum Sensor {
    Zone(ObjectId),
    Trigger(NodeRef),
    /// A solid collider, which notices whoever stands on it or walks into it.
    Solid(NodeRef),
}

impl Sensor {
    pub fn object(self) -> ObjectId {
        match self {
            Self::Zone(object) => object,
            Self::Trigger(node) | Self::Solid(node) => node.object,
        }
    }

    /// The box around each of its pieces.
    pub fn bounds(self, store: &ActorStore) -> Vec<Bounds> {
        let Some(owner) = store.get(self.object()) else { return Vec::new() };
        match self {
            Self::Zone(_) => zone_bounds(store, owner),
            Self::Trigger(node) | Self::Solid(node) => {
                let own = collider_bounds(owner.template.node(node.node)).filter(|_| owner.is_enabled(node.node));
                Vec::from_iter(own.map(|bounds| bounds.transformed(&owner.world(node.node))))
            }
        }
    }

    /// Whether it notices someone of a figure whose feet are at a point, on `ground`.
    pub fn feels(
        self,
        (store, physics): (&ActorStore, Option<&Physics>),
        figure: Option<Figure>,
        feet: Vec3,
        ground: Option<NodeRef>,
    ) -> bool {
        let (radius, height) = figure.map_or((0.0, 0.0), |figure| (figure.radius, figure.height));
        let rim = [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|way| feet + way * 0.9 * radius);
        let flanks =
            [radius, height / 2.0, height - radius].into_iter().flat_map(|up| rim.map(|point| point + Vec3::Y * up));
        let mut body = [0.03, height].map(|up| feet + Vec3::Y * up).into_iter().chain(flanks);
        match self {
            Self::Zone(object) => store.get(object).is_some_and(|owner| {
                let holds = |point| zone_holds(store, physics, owner, point);
                holds(feet) || (owner.template.zone.as_ref().is_some_and(|zone| zone.tests_overlap) && body.any(holds))
            }),
            Self::Trigger(node) => physics.is_some_and(|physics| body.any(|point| physics.contains(node, point))),
            Self::Solid(node) => ground == Some(node),
        }
    }
}

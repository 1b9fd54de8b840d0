//! Bodies and characters that the host moves.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::limits::MAX_SPEED;
use cuework_config::{NodeIndex, angles_to_quat};
use glam::Vec3;
use rapier3d::prelude::*;

use super::Physics;
use super::protocol::MoveTo;
use super::state::{Ground, Label, State};
use crate::geometry::facing;
use crate::system::SystemContext;

/// Metres below it within which it still stands on something. A host's own controller keeps a gap of its own.
const GROUND_REACH: f32 = 0.1;

impl Physics {
    /// The last `move_to` of a step is the one that counts.
    pub(super) fn move_to(&mut self, order: &MoveTo, owner: ObjectRef<'_>) -> Result<(), String> {
        if owner.is_driven(NodeIndex::ROOT) {
            return Err(format!("a group is moving `{}`; `stop` that first", owner.name()));
        }
        let earlier = self.orders.get(&owner.id).and_then(|&(_, rotation)| rotation);
        let rotation = order.rotation.map(|degrees| angles_to_quat(degrees.into())).or(earlier);
        self.orders.insert(owner.id, (order.position.into(), rotation));
        Ok(())
    }

    /// The end of Decide: their nodes go where the host said, so that doors meet them there.
    pub(super) fn place_hosted(&mut self, context: &mut SystemContext<'_>) {
        let (store, seconds) = (context.store, self.parameters.dt);
        for id in self.state.hosted.keys() {
            if let Some(walker) = self.state.walkers.get_mut(id) {
                walker.velocity = Vec3::ZERO;
            }
        }
        while let Some((id, (position, rotation))) = self.orders.pop_first() {
            let Some(owner) = store.get(id).filter(|owner| !owner.is_driven(NodeIndex::ROOT)) else { continue };
            let root = owner.world(NodeIndex::ROOT);
            let (velocity, rotation) = ((position - root.position) / seconds, rotation.unwrap_or(root.rotation));
            context.place(owner, NodeIndex::ROOT, position, rotation);
            // At such a speed it would fling whatever it touches out of the world.
            self.leapers.extend((velocity.length() > MAX_SPEED).then_some(id));
            if let Some(walker) = self.state.walkers.get_mut(&id) {
                walker.velocity = velocity;
            }
        }
    }

    /// Finds what each stands on, before anything has moved in this step.
    pub(super) fn ground_hosted(&mut self, store: &ActorStore) {
        while let Some(id) = self.leapers.pop() {
            self.teleport(store, id);
        }
        let ids: Vec<ObjectId> = self.state.hosted.keys().copied().collect();
        for owner in ids.into_iter().filter_map(|id| store.get(id)) {
            self.put_character(owner, owner.world(NodeIndex::ROOT).position);
            let ground = self.ground_under(store, owner);
            if let Some(walker) = self.state.walkers.get_mut(&owner.id) {
                walker.ground = ground;
            }
            self.state.hosted.entry(owner.id).and_modify(|footing| footing.ground = ground);
        }
    }

    fn ground_under(&self, store: &ActorStore, owner: ObjectRef<'_>) -> Option<Ground> {
        let State { sets, parts, walkers, .. } = &self.state;
        let walker = walkers.get(&owner.id);
        let bounds = |handle: ColliderHandle| {
            let collider = &sets.colliders[handle];
            let next = collider.parent().zip(collider.position_wrt_parent());
            let pose = next.map_or(*collider.position(), |(body, offset)| *sets.bodies[body].next_position() * *offset);
            (collider.is_enabled() && !collider.is_sensor()).then(|| collider.shape().compute_aabb(&pose))
        };
        let colliders = owner.template.node_indices().filter_map(|node| parts.get(&owner.id.node(node))?.collider);
        let own =
            colliders.chain(walker.map(|walker| walker.collider)).filter_map(bounds).reduce(|a, b| a.merged(&b))?;
        let is_ground = |collider: &Collider| !collider.is_sensor() && Label::of(collider).node.object != owner.id;
        // From the middle first, and then from the sides, for one that stands on an edge.
        let found = [Vec3::ZERO, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().find_map(|side| {
            let origin = own.center() + side * own.half_extents() * 0.7;
            self.cast(origin, Vec3::NEG_Y, own.half_extents().y + GROUND_REACH, is_ground)
                .filter(|(_, hit)| hit.time_of_impact > 0.0)
        });
        let node = Label::of(found?.0).node;
        Some(Ground { node, pose: store.get(node.object)?.world(node.node), height: 0.0 })
    }

    /// Notes how the ground has moved under each.
    pub(super) fn measure_hosted(&mut self, store: &ActorStore) {
        for (&id, footing) in &mut self.state.hosted {
            let moved = footing.ground.take().and_then(|ground| {
                let now = store.get(ground.node.object)?.world(ground.node.node);
                let feet = store.get(id).filter(|_| now != ground.pose)?.world(NodeIndex::ROOT).position;
                let turn = now.rotation * ground.pose.rotation.conjugate();
                Some((now.point(ground.pose.local_point(feet)) - feet, facing(turn).to_degrees()))
            });
            (footing.delta, footing.turn) = moved.unwrap_or_default();
        }
    }
}

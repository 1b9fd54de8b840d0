//! `carry_objects`: bodies that ride along with a run, whatever friction would allow.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::tag::Special;
use cuework_config::{Bounds, Name, NodeIndex};
use glam::Vec3;
use rapier3d::prelude::*;

use super::Physics;
use super::state::{Label, Load, Role, pose_of};

impl Physics {
    /// The box around a node's collider, or else around what it draws.
    fn bounds(&self, owner: ObjectRef<'_>, node: NodeIndex) -> Option<Bounds> {
        let collider = self.state.parts.get(&owner.id.node(node)).and_then(|part| part.collider);
        let solid = collider
            .map(|handle| self.state.sets.colliders[handle].compute_aabb())
            .map(|aabb| Bounds { min: aabb.mins, max: aabb.maxs });
        solid.or_else(|| Some(owner.template.node(node).bounds?.transformed(&owner.world(node))))
    }

    /// Attaches the bodies on each of `targets`, or on its `#Carry` nodes if it has any.
    pub(super) fn load(&mut self, store: &ActorStore, run: (ObjectId, Name), targets: &[NodeRef], height: f32) {
        for &target in targets {
            let under = store.subtree(target);
            let is_loose = |owner: ObjectRef<'_>, node| owner.id != target.object && owner.template.is_dynamic(node);
            let marked =
                under.iter().filter(|(owner, node)| owner.template.node(*node).marks.contains(&Special::Carry));
            let mut decks: Vec<NodeRef> = marked.map(|(owner, node)| owner.id.node(*node)).collect();
            decks.extend(decks.is_empty().then_some(target));
            for deck in decks {
                let boxes = store.subtree(deck).into_iter().filter(|&(owner, node)| !is_loose(owner, node));
                let bounds = boxes.filter_map(|(owner, node)| self.bounds(owner, node)).reduce(Bounds::union);
                let bodies = bounds.map(|bounds| self.bodies_on(bounds, height)).unwrap_or_default();
                bodies
                    .into_iter()
                    .filter(|body| *body != target)
                    .for_each(|body| self.attach(store, body, deck, run.clone()));
            }
        }
    }

    /// The bodies that reach into `bounds` or the `height` above it, and that are not merely beside it.
    fn bodies_on(&self, bounds: Bounds, height: f32) -> Vec<NodeRef> {
        let (state, area) = (&self.state, Aabb::new(bounds.min, bounds.max + Vec3::Y * height));
        let is_on = |_, collider: &Collider| {
            let aabb = collider.compute_aabb();
            let is_over =
                area.contains_local_point(aabb.center().with_y(area.center().y)) && aabb.center().y >= area.mins.y;
            collider.is_enabled() && is_over && aabb.mins.y <= area.maxs.y
        };
        let query = state.sets.query(&is_on);
        let found = query.intersect_aabb_conservative(area).filter_map(|(_, collider)| collider.parent());
        let is_free = |node: &NodeRef| {
            state.parts[node].role == Role::Dynamic
                && !state.sets.is_constrained(state.parts[node].body)
                && !state.posed.contains(node)
                && state.cargo.get(node).is_none_or(|load| load.is_ending)
                && !state.is_held(*node)
        };
        let mut bodies: Vec<_> =
            found.map(|body| Label::from_bits(state.sets.bodies[body].user_data).node).filter(is_free).collect();
        bodies.sort_unstable();
        bodies.dedup();
        bodies
    }

    pub(super) fn attach(&mut self, store: &ActorStore, body: NodeRef, carrier: NodeRef, run: (ObjectId, Name)) {
        let Some((part, owner)) = self.state.parts.get(&body).zip(store.get(carrier.object)) else { return };
        let offset = pose_of(&owner.world(carrier.node)).inv_mul(self.state.sets.bodies[part.body].position());
        self.state.cargo.insert(body, Load { run, carrier, offset, is_ending: false });
        self.set_free(body, false);
    }

    pub(super) fn unload(&mut self, object: ObjectId, key: &Name) {
        self.state
            .cargo
            .values_mut()
            .filter(|load| load.run.0 == object && load.run.1 == *key)
            .for_each(|load| load.is_ending = true);
    }

    pub(super) fn move_cargo(&mut self, store: &ActorStore) {
        for (body, load) in &self.state.cargo {
            if let Some(owner) = store.get(load.carrier.object) {
                let pose = pose_of(&owner.world(load.carrier.node)) * load.offset;
                self.state.sets.bodies[self.state.parts[body].body].set_next_kinematic_position(pose);
            }
        }
    }

    pub(super) fn release_cargo(&mut self) {
        let ended: Vec<_> = self.state.cargo.extract_if(.., |_, load| load.is_ending).collect();
        ended.into_iter().for_each(|(body, _)| self.set_free(body, true));
    }

    /// Takes a body off whatever carries it.
    pub(super) fn drop_cargo(&mut self, body: NodeRef) {
        if self.state.cargo.remove(&body).is_some() {
            self.set_free(body, true);
        }
    }
}

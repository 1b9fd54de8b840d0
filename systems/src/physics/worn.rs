//! Objects that hang on others, by `parent_joint` or `attach`. They follow their nodes, and pass through whoever wears them.

use std::collections::BTreeMap;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use rapier3d::prelude::{Pose, RigidBodyBuilder};
use serde::{Deserialize, Serialize};

use super::filter::SELECTIVE;
use super::parts::{dynamic_body_above, solids};
use super::seams::pieces_of;
use super::shapes::build;
use super::state::{Part, Role};
use super::{Physics, Solid};
use crate::system::SystemContext;

/// For each object that is hung, or lies under one that is: the object which that hangs on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Wearers(pub BTreeMap<ObjectId, ObjectId>);

impl Wearers {
    /// Whether an object is `wearer`, or is worn by that.
    pub fn is_on(&self, object: ObjectId, wearer: ObjectId) -> bool {
        std::iter::successors(Some(object), |object| self.0.get(object).copied()).any(|above| above == wearer)
    }

    /// Whether one wears the other, or a third wears both.
    pub fn are_together(&self, [a, b]: [ObjectId; 2]) -> bool {
        let is_with =
            |own: ObjectId, other: ObjectId| self.0.get(&own).is_some_and(|&wearer| self.is_on(other, wearer));
        !self.0.is_empty() && (is_with(a, b) || is_with(b, a))
    }
}

impl Physics {
    /// Notes who wears an object, and holds those of its bodies that are hung.
    pub(super) fn wear(&mut self, store: &ActorStore, owner: ObjectRef<'_>) {
        let mut above = std::iter::successors(Some(owner), |child| store.get(child.parent()?));
        if let Some(wearer) = above.find(|child| child.mount().is_some()).and_then(|hung| hung.parent()) {
            self.state.wearers.0.insert(owner.id, wearer);
            let parts = solids(&owner).filter_map(|(_, node, _)| self.state.parts.get(&owner.id.node(node))?.collider);
            for handle in parts.chain(self.state.walkers.get(&owner.id).map(|walker| walker.collider)) {
                let collider = &mut self.state.sets.colliders[handle];
                collider.set_active_hooks(collider.active_hooks() | SELECTIVE);
            }
        }
        let hung = owner.mount().map(|_| NodeIndex::ROOT).into_iter().chain(owner.template.hung_nodes.iter().copied());
        for node in hung.filter(|&node| owner.template.is_loose(node)) {
            self.begin_posing(owner.id.node(node));
        }
    }

    /// Hears that an object has been attached or detached.
    pub(super) fn reparent(&mut self, top: ObjectRef<'_>, context: &mut SystemContext<'_>) {
        let (store, family) = (context.store, context.store.family(top.id));
        for owner in family.iter().filter_map(|&id| store.get(id)) {
            for (_, node, solid) in solids(&owner) {
                if let Some(&part @ Part { role: Role::Attached(above), .. }) =
                    self.state.parts.get(&owner.id.node(node))
                    && dynamic_body_above(store, owner, node) != Some(above)
                {
                    self.split_off(store, (owner, node, solid), part, above);
                }
            }
            self.state.wearers.0.remove(&owner.id);
            self.wear(store, owner);
        }
        for member in family {
            self.rejoin(member, context);
        }
        let root = top.id.root();
        if top.mount().is_some() {
            self.tear_off(top.id, context);
            while let Some((&player, _)) = self.state.grips.iter().find(|(_, grip)| grip.body == root) {
                self.release(player, false, context);
            }
        } else if self.state.posed.remove(&root) {
            self.set_free(root, true);
        }
    }

    /// Gives a collider that was part of the body `above` one of its own. It keeps its handle, and so its contacts.
    fn split_off(
        &mut self,
        store: &ActorStore,
        (owner, node, solid): (ObjectRef<'_>, NodeIndex, &Solid),
        old: Part,
        above: NodeRef,
    ) {
        self.add_body(owner, node, RigidBodyBuilder::fixed(), Role::Scenery);
        let (sets, parts) = (&mut self.state.sets, &mut self.state.parts);
        if let Some(((handle, form), part)) =
            old.collider.zip(solid.form.as_ref()).zip(parts.get_mut(&owner.id.node(node)))
        {
            part.collider = Some(handle);
            sets.colliders.set_parent(handle, Some(part.body), &mut sets.bodies);
            sets.colliders[handle].set_position_wrt_parent(Pose::IDENTITY);
            sets.colliders[handle].set_shape(build((solid, form), part.scale, false));
            sets.colliders[handle].set_density(0.0);
            sets.refresh(handle, &self.parameters);
            sets.measure(part.body);
            self.state.scenery_pieces += pieces_of(Role::Scenery, solid) - pieces_of(old.role, solid);
        }
        self.weigh_again(store, above);
    }
}

//! Gives objects their bodies and colliders, and takes them away.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use cuework_config::model::BodyKind;
use rapier3d::prelude::*;

use super::constraints::keys::keeps_apart;
use super::filter::SELECTIVE;
use super::keys::Body;
use super::seams::pieces_of;
use super::shapes::build;
use super::state::{Label, Part, Role, pose_of};
use super::{Physics, Solid, is_hosted};
use crate::system::{Despawned, SystemContext};

/// The nodes of one object, as a range of keys.
fn nodes_of(object: ObjectId) -> std::ops::RangeInclusive<NodeRef> {
    object.root()..=object.node(NodeIndex(u32::MAX))
}

pub(super) fn mass_of(store: &ActorStore, node: NodeRef) -> Option<f32> {
    Some(store.get(node.object)?.template.node(node.node).keys::<Solid>()?.body?.mass)
}

pub(super) fn solids<'a>(
    owner: &ObjectRef<'a>,
) -> impl Iterator<Item = (ObjectRef<'a>, NodeIndex, &'a Solid)> + use<'a> {
    let owner = *owner;
    owner
        .template
        .node_indices()
        .filter_map(move |node| Some((owner, node, owner.template.node(node).keys::<Solid>()?)))
}

/// The nearest body on or above a node. What is hung is no part of the body that it hangs on.
fn body_above(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> Option<(NodeRef, Body)> {
    let body = |(at, node): (ObjectRef<'_>, NodeIndex)| {
        Some((at.id.node(node), at.template.node(node).keys::<Solid>()?.body?))
    };
    body(store.lineage(owner, node).find(|&(at, node)| body((at, node)).is_some() || at.is_hung(node))?)
}

/// The dynamic body that a node is, or is part of.
pub(super) fn dynamic_body_above(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> Option<NodeRef> {
    body_above(store, owner, node).filter(|(_, body)| body.kind == BodyKind::Dynamic).map(|(at, _)| at)
}

impl Physics {
    pub(super) fn add(&mut self, store: &ActorStore, newcomers: &[ObjectRef<'_>]) {
        // Bodies first, since a collider may belong to one that is declared after it.
        for (owner, node, solid) in newcomers.iter().flat_map(solids).filter(|(.., solid)| solid.is(BodyKind::Dynamic))
        {
            let spec = solid.body.unwrap_or_default();

            let body = RigidBodyBuilder::dynamic()
                .locked_axes(if self.is_planar { super::planar::LOCKS } else { LockedAxes::empty() })
                // Without this, a small ball cannot roll fast.
                .allow_fast_rotation(true)
                .linear_damping(spec.linear_damping)
                .angular_damping(spec.angular_damping);
            self.add_body(owner, node, body, Role::Dynamic);
        }
        let mut weighed = Vec::new();
        for (owner, node, solid) in newcomers.iter().flat_map(solids) {
            let above = body_above(store, owner, node);
            let dynamic = above
                .filter(|(_, body)| body.kind == BodyKind::Dynamic)
                .and_then(|(at, body)| Some((at, *self.state.parts.get(&at)?, body.mass)));
            match dynamic {
                Some((at, ..)) if at == owner.id.node(node) => {}
                Some((at, part, _)) => {
                    let part = Part {
                        role: Role::Attached(at),
                        collider: None,
                        scale: owner.world(node).scale,
                        is_enabled: owner.is_enabled(node),
                        ..part
                    };
                    self.state.parts.insert(owner.id.node(node), part);
                }
                None if solid.is(BodyKind::Kinematic) => {
                    self.add_body(owner, node, RigidBodyBuilder::kinematic_position_based(), Role::Scenery)
                }
                None => self.add_body(owner, node, RigidBodyBuilder::fixed(), Role::Scenery),
            }
            self.add_collider(owner, node, solid, above.map(|(_, body)| body).unwrap_or_default());
            weighed.extend(dynamic.map(|(_, part, mass)| (part.body, mass)));
        }
        weighed.dedup();
        weighed.into_iter().for_each(|(body, mass)| self.weigh(body, mass));
        newcomers.iter().for_each(|&owner| self.add_character(owner));
        newcomers.iter().for_each(|&owner| self.wear(store, owner));
        let hosted = newcomers.iter().filter(|owner| is_hosted(owner.template));
        self.state.hosted.extend(hosted.map(|owner| (owner.id, Default::default())));
        newcomers.iter().for_each(|&owner| self.find_footing(store, owner));
        self.add_constraints(newcomers);
    }

    pub(super) fn add_body(&mut self, owner: ObjectRef<'_>, node: NodeIndex, body: RigidBodyBuilder, role: Role) {
        let (world, label) = (owner.world(node), Label { node: owner.id.node(node), is_character: false });
        let body = body
            .pose(pose_of(&world))
            .user_data(label.to_bits())
            .enabled(role != Role::Dynamic || owner.is_enabled(node));
        let body = self.state.sets.insert_body(body.build());
        self.state.sets.tune(body, self.gravity);
        self.state.parts.insert(
            label.node,
            Part { role, body, collider: None, scale: world.scale, is_enabled: owner.is_enabled(node) },
        );
    }

    fn add_collider(&mut self, owner: ObjectRef<'_>, node: NodeIndex, solid: &Solid, surface: Body) {
        let (sets, label) = (&mut self.state.sets, Label { node: owner.id.node(node), is_character: false });
        let Some((form, part)) = solid.form.as_ref().zip(self.state.parts.get_mut(&label.node)) else { return };
        let offset = match part.role {
            Role::Attached(_) => sets.bodies[part.body].position().inv_mul(&pose_of(&owner.world(node))),
            Role::Scenery | Role::Dynamic => Pose::IDENTITY,
        };
        let has_others = owner.template.is_character || solids(&owner).nth(1).is_some();
        let mut hooks = ActiveHooks::empty();
        hooks.set(SELECTIVE, has_others || solid.collides_with.is_some() || keeps_apart(owner.template));
        hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, self.is_planar && part.role != Role::Scenery);
        let collider = ColliderBuilder::new(build((solid, form), part.scale, part.role != Role::Scenery))
            .position(offset)
            // A dynamic body is given its mass as a whole.
            .density(0.0)
            .friction(surface.friction)
            .restitution(surface.restitution)
            .sensor(solid.is_trigger)
            .enabled(owner.is_enabled(node))
            .user_data(label.to_bits())
            .active_events(ActiveEvents::COLLISION_EVENTS)
            .active_hooks(hooks)
            // A trigger also feels doors and lifts, and one that moves feels the scenery. So does what the host moves.
            .active_collision_types(if solid.is_trigger || is_hosted(owner.template) {
                ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED
            } else {
                ActiveCollisionTypes::default()
            });
        let handle = sets.colliders.insert_with_parent(collider, part.body, &mut sets.bodies);
        part.collider = Some(handle);
        sets.refresh(handle, &self.parameters);
        if part.role == Role::Scenery {
            sets.measure(part.body);
        }
        self.state.scenery_pieces += pieces_of(part.role, solid);
    }

    /// Takes a dynamic body's size and mass anew, after its colliders have changed.
    pub(super) fn weigh(&mut self, body: RigidBodyHandle, mass: f32) {
        self.state.sets.measure(body);
        self.state.sets.set_mass(body, mass, MassProperties::default());
    }

    /// The same for a node's dynamic body.
    pub(super) fn weigh_again(&mut self, store: &ActorStore, node: NodeRef) {
        let part = self.state.parts.get(&node).filter(|part| part.role == Role::Dynamic);
        if let Some((part, mass)) = part.zip(mass_of(store, node)) {
            // That takes off its riders, who are weighed again in the next step.
            self.state.burdens.remove(&node);
            self.weigh(part.body, mass);
        }
    }

    pub(super) fn remove(&mut self, gone: &Despawned, context: &mut SystemContext<'_>) {
        let (object, template) = (gone.id, context.store.scene().template(gone.template));
        self.remove_constraints(object);
        self.state.touches.forget(object, context);
        self.lose_grips(object, context);
        let (state, mut lightened) = (&mut self.state, Vec::new());
        for (node, part) in state.parts.extract_if(nodes_of(object), |_, _| true) {
            match part.role {
                Role::Attached(above) => {
                    if let Some(collider) = part.collider {
                        state.sets.remove_collider(collider);
                    }
                    lightened.push(above);
                }
                Role::Scenery | Role::Dynamic => state.sets.remove_body(part.body),
            }
            state.cargo.remove(&node);
            state.scenery_pieces -=
                template.node(node.node).keys::<Solid>().map_or(0, |solid| pieces_of(part.role, solid));
        }
        state.hosted.remove(&object);
        state.wearers.0.remove(&object);
        state.posed.retain(|node| node.object != object);
        state.cargo.values_mut().filter(|load| load.carrier.object == object).for_each(|load| load.is_ending = true);
        if let Some(walker) = state.walkers.remove(&object) {
            state.sets.remove_collider(walker.collider);
        }
        lightened.into_iter().for_each(|body| self.weigh_again(context.store, body));
    }
}

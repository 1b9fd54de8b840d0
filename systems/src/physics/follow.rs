//! Keeps colliders with the nodes that groups, agents and teleports move.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use glam::Vec3;
use rapier3d::prelude::{BoundingVolume, Pose, RigidBodyType};

use super::inertia::MAX_NUDGE;
use super::shapes::{build, size_of};
use super::state::{Label, Part, Role, State, pose_of};
use super::{Physics, Solid};

/// Metres a second.
const ABSURD_SPEED: f32 = 1e6;

/// How a node got to where it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Motion {
    /// At once, so it shoves nothing.
    Jump,
    /// Over the step, so it has a velocity.
    Sweep,
}

/// Whether two poses differ by no more than going through a node's local pose and back explains, and `nudge` in their turns.
fn is_near(a: &Pose, b: &Pose, nudge: f32) -> bool {
    let slack = 1e-5 * (10.0 + a.translation.abs().max_element());
    a.translation.abs_diff_eq(b.translation, slack)
        && (a.rotation.abs_diff_eq(b.rotation, 1e-4 + nudge) || a.rotation.abs_diff_eq(-b.rotation, 1e-4 + nudge))
}

impl Physics {
    pub(super) fn follow(&mut self, store: &ActorStore, moved_nodes: &[NodeRef], motion: Motion) {
        for &node in moved_nodes {
            let Some((&part, owner)) = self.state.parts.get(&node).zip(store.get(node.object)) else { continue };
            self.follow_form(store, owner, node, part);
            let pose = pose_of(&owner.world(node.node));
            match part.role {
                Role::Dynamic if !self.state.posed.contains(&node) => {
                    self.displaced
                        .extend((!is_near(&pose, self.state.sets.bodies[part.body].position(), 0.0)).then_some(node));
                }
                Role::Attached(above) => self.follow_within_body(store, part, above, pose),
                Role::Scenery | Role::Dynamic => self.move_body(node, part, pose, motion),
            }
        }
    }

    fn move_body(&mut self, node: NodeRef, part: Part, pose: Pose, motion: Motion) {
        let sets = &mut self.state.sets;
        match motion {
            _ if *sets.bodies[part.body].next_position() == pose => {}
            // At such a speed, a contact would overflow the solver.
            _ if sets.track(part.body).travel(&pose) > ABSURD_SPEED * self.parameters.dt => {
                sets.jump(part.body, pose, &self.parameters);
            }
            Motion::Jump => sets.jump(part.body, pose, &self.parameters),
            Motion::Sweep => {
                let body = &mut sets.bodies[part.body];
                body.set_body_type(RigidBodyType::KinematicPositionBased, true);
                body.set_next_kinematic_position(pose);
                self.movers.insert(node);
            }
        }
    }

    fn follow_within_body(&mut self, store: &ActorStore, part: Part, above: NodeRef, pose: Pose) {
        let Some((handle, owner)) = part.collider.zip(store.get(above.object)) else { return };
        let (sets, body) = (&mut self.state.sets, pose_of(&owner.world(above.node)));
        if sets.colliders[handle]
            .position_wrt_parent()
            .is_some_and(|offset| !is_near(&pose, &(body * *offset), MAX_NUDGE))
        {
            sets.colliders[handle].set_position_wrt_parent(body.inv_mul(&pose));
            sets.refresh(handle, &self.parameters);
            self.weigh_again(store, above);
        }
    }

    /// Follows a node's scale, and whether it is enabled.
    fn follow_form(&mut self, store: &ActorStore, owner: ObjectRef<'_>, node: NodeRef, part: Part) {
        let (sets, scale, is_enabled) =
            (&mut self.state.sets, owner.world(node.node).scale, owner.is_enabled(node.node));
        if (is_enabled, scale) == (part.is_enabled, part.scale) {
            return;
        }
        if part.role == Role::Dynamic && sets.bodies[part.body].is_enabled() != is_enabled {
            sets.bodies[part.body].set_enabled(is_enabled);
            sets.switch_joints(part.body);
        }
        let part = Part { is_enabled, ..part };
        self.state.parts.insert(node, part);
        let Some(handle) = part.collider else { return };

        let is_switched = sets.colliders[handle].is_enabled() != is_enabled;
        if is_switched {
            sets.colliders[handle].set_enabled(is_enabled);
        }
        let solid = owner.template.node(node.node).keys::<Solid>();
        let form = solid.and_then(|solid| Some((solid, solid.form.as_ref()?)));
        let resized = form.filter(|_| !scale.abs_diff_eq(part.scale, 1e-4));
        if let Some(form) = resized {
            let growth = size_of(form.1, scale) / size_of(form.1, part.scale);
            self.resize(handle, build(form, scale, part.role != Role::Scenery), growth, store);
            self.state.parts.insert(node, Part { scale, ..part });
            self.state.sets.measure(part.body);
        }
        if is_switched || resized.is_some() {
            self.state.sets.refresh(handle, &self.parameters);
            self.weigh_again(store, if let Role::Attached(above) = part.role { above } else { node });
        }
    }

    /// Moves an object's bodies and character, and those of the objects under it, to where their nodes are.
    pub(super) fn teleport(&mut self, store: &ActorStore, object: ObjectId) {
        let (moved, mut leaps) = (store.subtree(object.root()), Vec::new());
        for &(owner, node) in &moved {
            if let Some(part) =
                self.state.parts.get(&owner.id.node(node)).filter(|part| !matches!(part.role, Role::Attached(_)))
            {
                let (body, pose) = (part.body, pose_of(&owner.world(node)));
                leaps.push((body, pose * self.state.sets.bodies[body].position().inverse()));
                self.state.sets.jump(body, pose, &self.parameters);
                self.drop_cargo(owner.id.node(node));
            }
        }
        self.take_along(&leaps);
        // Whoever stood on it stays behind.
        let has_moved = |ground: NodeRef| moved.iter().any(|&(owner, node)| owner.id.node(node) == ground);
        if moved.iter().any(|&(owner, node)| owner.template.node(node).is_solid) {
            self.state.walkers.update(|_, walker| walker.ground.take_if(|ground| has_moved(ground.node)).is_some());
        } else {
            // A character's collider has not moved yet, so those who stand on it are still near that.
            let State { sets, walkers, .. } = &mut self.state;
            let bearers = moved.iter().filter_map(|(owner, _)| walkers.get(&owner.id));
            let areas: Vec<_> =
                bearers.map(|walker| sets.colliders[walker.collider].compute_aabb().loosened(1.0)).collect();
            let query = sets.query(&|_, collider| Label::of(collider).is_character);
            for (_, rider) in areas.into_iter().flat_map(|area| query.intersect_aabb_conservative(area)) {
                if let Some(walker) = walkers.get_mut(&Label::of(rider).node.object) {
                    walker.ground.take_if(|ground| has_moved(ground.node));
                }
            }
        }
        for &(owner, node) in moved.iter().filter(|(_, node)| *node == cuework_config::NodeIndex::ROOT) {
            self.put_character(owner, owner.world(node).position);
            if let Some(walker) = self.state.walkers.get_mut(&owner.id) {
                (walker.rise, walker.drift) = (0.0, Vec3::ZERO);
            }
            self.teleport_constraints(store, owner.id);
            self.find_footing(store, owner);
        }
    }

    /// A group takes over a body or character.
    pub(super) fn begin_posing(&mut self, node: NodeRef) {
        self.drop_cargo(node);
        self.state.posed.insert(node);
        self.set_free(node, false);
    }

    pub(super) fn end_posing(&mut self, store: &ActorStore) {
        let is_over = |node: &NodeRef| !store.get(node.object).is_some_and(|owner| store.is_posed(owner, node.node));
        let ended: Vec<NodeRef> = self.state.posed.extract_if(.., is_over).collect();
        ended.into_iter().for_each(|node| self.set_free(node, true));
    }

    /// Takes a dynamic body away from the solver, or gives it back at rest.
    pub(super) fn set_free(&mut self, node: NodeRef, is_free: bool) {
        if let Some(part) = self.state.parts.get(&node).filter(|part| part.role == Role::Dynamic) {
            let body = &mut self.state.sets.bodies[part.body];
            body.set_body_type(
                if is_free { RigidBodyType::Dynamic } else { RigidBodyType::KinematicPositionBased },
                true,
            );
            body.set_linvel(Vec3::ZERO, true);
            body.set_angvel(Vec3::ZERO, true);
        }
    }
}

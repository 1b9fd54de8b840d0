//! What physics saves: rapier's own sets, and which node each thing in them stands for.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{NodeRef, ObjectId, hash_of};
use cuework_config::{Name, NodeIndex, Transform};
use glam::Vec3;
use rapier3d::parry::query::DefaultQueryDispatcher;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::touches::Touches;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) sets: Sets,
    pub(super) parts: BTreeMap<NodeRef, Part>,
    pub(super) walkers: BTreeMap<ObjectId, Walker>,
    /// The dynamic bodies and characters that a group is posing.
    pub(super) posed: BTreeSet<NodeRef>,
    /// By the body that is carried.
    pub(super) cargo: BTreeMap<NodeRef, Load>,
    /// The body that each interactor holds.
    pub(super) grips: BTreeMap<ObjectId, NodeRef>,
    /// The names of the two, since a release may come after a despawn.
    pub(super) grip_names: BTreeMap<ObjectId, [cuework_config::Name; 2]>,
    pub(super) touches: Touches,
    /// The objects that the host moves.
    pub(super) hosted: BTreeMap<ObjectId, Footing>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sets {
    pub islands: IslandManager,
    pub broad_phase: BroadPhaseBvh,
    pub narrow_phase: NarrowPhase,
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet,
}

/// A node that has a body or a collider.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Part {
    pub role: Role,
    pub body: RigidBodyHandle,
    pub collider: Option<ColliderHandle>,
    /// The world scale that the collider was built for.
    pub scale: Vec3,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Role {
    /// It has a body of its own that follows the node. That is fixed until it first moves.
    Scenery,
    Dynamic,
    /// It is a collider of the dynamic body on this node above it.
    Attached(NodeRef),
}

/// A character.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Walker {
    pub collider: ColliderHandle,
    pub feet: Vec3,
    /// The horizontal velocity that it tries to keep.
    pub walk: Vec3,
    /// The character's upward speed in the air.
    pub rise: f32,
    /// How it really moved in the last step.
    pub velocity: Vec3,
    pub ground: Option<Ground>,
    /// What it has had no room to avoid, and ignores until they part.
    pub crushed_by: Option<ObjectId>,
    /// The objects that it touches, sorted, each with whether by a trigger.
    pub touching: Vec<(ObjectId, bool)>,
}

/// What a character stands on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Ground {
    pub node: NodeRef,
    /// The node's world pose when it was last stood on.
    pub pose: Transform,
    /// The height above the character's feet of the spot that bears it. It is not 0 on a slope or an edge.
    pub height: f32,
}

/// The ground under an object that the host moves.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Footing {
    /// Only within a step.
    pub ground: Option<Ground>,
    /// How far it moved in the last step, and by how many degrees it turned.
    pub delta: Vec3,
    pub turn: f32,
}

/// A body that a run carries.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Load {
    /// The run's object and key.
    pub run: (ObjectId, Name),
    pub carrier: NodeRef,
    /// In the carrier's axes, unscaled.
    pub offset: Pose,
    /// The run has ended in this step, which the body still rides out.
    pub is_ending: bool,
}

/// What a collider or body stands for, which rapier keeps as its user data.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub node: NodeRef,
    pub is_character: bool,
}

impl Label {
    pub fn of(collider: &Collider) -> Self {
        Self::from_bits(collider.user_data)
    }

    pub fn to_bits(self) -> u128 {
        u128::from(self.is_character) << 64
            | u128::from(self.node.object.to_bits()) << 32
            | u128::from(self.node.node.0)
    }

    pub fn from_bits(bits: u128) -> Self {
        Self {
            node: ObjectId::from_bits((bits >> 32) as u32).node(NodeIndex(bits as u32)),
            is_character: bits >> 64 != 0,
        }
    }
}

pub(super) fn pose_of(transform: &Transform) -> Pose {
    Pose::from_parts(transform.position, transform.rotation.normalize())
}

/// Keeps the nodes of one object from colliding with each other, and planar bodies' contacts in their planes.
struct Hooks;

impl PhysicsHooks for Hooks {
    fn filter_contact_pair(&self, pair: &PairFilterContext<'_>) -> Option<SolverFlags> {
        self.filter_intersection_pair(pair).then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext<'_>) {
        if let Some(contacts) = pair.rigid_mut() {
            super::planar::flatten(contacts);
        }
    }

    fn filter_intersection_pair(&self, pair: &PairFilterContext<'_>) -> bool {
        Label::of(&pair.colliders[pair.collider1]).node.object != Label::of(&pair.colliders[pair.collider2]).node.object
    }
}

impl Sets {
    pub fn step(
        &mut self,
        pipeline: &mut PhysicsPipeline,
        ccd: &mut CCDSolver,
        (gravity, parameters): (Vec3, &IntegrationParameters),
        events: &dyn EventHandler,
    ) {
        let Self {
            islands,
            broad_phase,
            narrow_phase,
            bodies,
            colliders,
            impulse_joints,
            multibody_joints,
            soft_bodies,
        } = self;
        pipeline.step(
            gravity,
            parameters,
            islands,
            broad_phase,
            narrow_phase,
            bodies,
            colliders,
            impulse_joints,
            multibody_joints,
            soft_bodies,
            ccd,
            &Hooks,
            events,
        );
    }

    /// Queries on the colliders that `keep` passes.
    pub fn query<'a>(&'a self, keep: &'a dyn Fn(ColliderHandle, &Collider) -> bool) -> QueryPipeline<'a> {
        let filter = QueryFilter { predicate: Some(keep), ..QueryFilter::default() };
        self.broad_phase.as_query_pipeline(&DefaultQueryDispatcher, &self.bodies, &self.colliders, filter)
    }

    /// Has queries see a collider where its body, if it has one, is now. rapier would only after its next step.
    pub fn refresh(&mut self, handle: ColliderHandle, parameters: &IntegrationParameters) {
        let collider = &mut self.colliders[handle];
        if let Some((body, offset)) = collider.parent().zip(collider.position_wrt_parent().copied()) {
            collider.set_position(*self.bodies[body].position() * offset);
        }
        if collider.is_enabled() {
            self.broad_phase.set_aabb(parameters, handle, collider.compute_broad_phase_aabb(parameters, &self.bodies));
        }
    }

    /// Moves a body at once.
    pub fn jump(&mut self, body: RigidBodyHandle, pose: Pose, parameters: &IntegrationParameters) {
        self.bodies[body].set_position(pose, true);
        (0..self.bodies[body].colliders().len())
            .for_each(|index| self.refresh(self.bodies[body].colliders()[index], parameters));
    }

    pub fn remove_body(&mut self, body: RigidBodyHandle) {
        let Self { islands, bodies, colliders, impulse_joints, multibody_joints, soft_bodies, .. } = self;
        bodies.remove(body, islands, colliders, impulse_joints, multibody_joints, soft_bodies, true);
    }

    pub fn remove_collider(&mut self, collider: ColliderHandle) {
        self.colliders.remove(collider, &mut self.islands, &mut self.bodies, &mut self.soft_bodies, true);
    }
}

impl State {
    /// Bodies' poses are in their nodes' hashes, and rapier's caches follow from the history of what is here.
    pub fn digest(&self) -> u64 {
        let awake = self.sets.islands.active_bodies().filter_map(|handle| self.sets.bodies.get(handle));
        let motion = |body: &RigidBody| {
            (body.user_data as u64, body.linvel(), body.angvel(), body.activation().time_since_can_sleep)
        };
        let bodies = awake.map(|body| hash_of(&motion(body))).fold(0, u64::wrapping_add);
        hash_of(&(bodies, &self.walkers, &self.posed, &self.cargo, &self.grips, &self.hosted, self.touches.digest()))
    }
}

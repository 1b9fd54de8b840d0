//! What physics saves: rapier's own sets, and which node each thing in them stands for.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{NodeRef, ObjectId, hash_of};
use cuework_config::{Name, NodeIndex, Transform};
use glam::{Quat, Vec3};
use rapier3d::data::Coarena;
use rapier3d::parry::query::DefaultQueryDispatcher;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::constraints::Constraints;
use super::filter::Filter;
use super::joint_set::JointSet;
use super::seams::Seams;
use super::touches::Touches;
use super::tracks::Track;
use super::worn::Wearers;
use crate::state::HashedMap;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) sets: Sets,
    pub(super) parts: BTreeMap<NodeRef, Part>,
    pub(super) walkers: HashedMap<ObjectId, Walker>,
    /// The dynamic bodies and characters that a group is posing, or that are hung.
    pub(super) posed: BTreeSet<NodeRef>,
    pub(super) wearers: Wearers,
    /// By the body that is carried.
    pub(super) cargo: BTreeMap<NodeRef, Load>,
    /// What each interactor holds.
    pub(super) grips: BTreeMap<ObjectId, Grip>,
    pub(super) constraints: Constraints,
    /// By the constrained body that characters stand on.
    pub(super) burdens: BTreeMap<NodeRef, super::encounters::Burden>,
    /// The colliders that have been rescaled since rapier last stepped.
    pub(super) rescaled: Vec<ColliderHandle>,
    /// How many pieces the solid scenery has, counting two for a mesh.
    pub(super) scenery_pieces: u32,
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
    /// By body.
    pub tracks: Coarena<Track>,
    pub impulse_joints: JointSet,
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
    /// Whether its node was enabled when it was last followed.
    pub is_enabled: bool,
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
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Walker {
    pub collider: ColliderHandle,
    pub feet: Vec3,
    /// The horizontal velocity that it tries to keep.
    pub walk: Vec3,
    /// The character's upward speed in the air.
    pub rise: f32,
    /// The horizontal velocity that it has from the ground that it left, or from a blow. On the ground that dies down.
    pub drift: Vec3,
    /// What rounding has taken off its steps, which is added to the next.
    pub owed: Vec3,
    /// Whether it is told to crouch, and whether it does, as it must under a ceiling.
    pub wants_to_crouch: bool,
    pub is_crouching: bool,
    /// Whether it is held between slopes that are too steep to stand on. It can jump from there.
    pub is_wedged: bool,
    /// How it really moved in the last step.
    pub velocity: Vec3,
    pub ground: Option<Ground>,
    /// What it has had no room to avoid, and ignores until they part.
    pub crushed_by: Option<ObjectId>,
    /// The objects that it touches, sorted, each with whether by a trigger.
    pub touching: SmallVec<[(ObjectId, bool); 2]>,
}

/// What a character stands on.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Ground {
    pub node: NodeRef,
    /// The node's world pose when it was last stood on.
    pub pose: Transform,
    /// The height above the character's feet of the spot that bears it. It is not 0 on a slope or an edge.
    pub height: f32,
}

/// An interactor's hold on a body.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Grip {
    pub body: NodeRef,
    /// The names of the two objects, since a release may come after a despawn.
    pub names: [Name; 2],
    /// The body's rotation, less the holder's heading.
    pub rotation: Quat,
    /// For a constrained body, which is dragged: the point that is held, in its space, and how far from the eye that was.
    pub drag: Option<(Vec3, f32)>,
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
    /// The user data of a body that stands for no node.
    pub const NO_NODE: u128 = u64::MAX as u128;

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
    // Scales that multiply can take a node to infinity. Clamping also turns NaN into a number.
    let reach = Vec3::splat(cuework_config::limits::MAX_NUMBER as f32);
    Pose::from_parts(transform.position.max(-reach).min(reach), transform.rotation.normalize())
}

/// What rapier asks while it steps.
pub(super) struct Hooks<'a> {
    pub filter: Filter<'a>,
    pub seams: &'a Seams,
    pub is_planar: bool,
}

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, pair: &PairFilterContext<'_>) -> Option<SolverFlags> {
        self.filter_intersection_pair(pair).then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext<'_>) {
        self.seams.smooth(pair);
        if let Some(contacts) = pair.rigid_mut().filter(|_| self.is_planar) {
            super::planar::flatten(contacts);
        }
    }

    fn filter_intersection_pair(&self, pair: &PairFilterContext<'_>) -> bool {
        self.filter.collide(&pair.colliders[pair.collider1], &pair.colliders[pair.collider2])
    }
}

impl Sets {
    pub fn step(
        &mut self,
        pipeline: &mut PhysicsPipeline,
        (gravity, parameters): (Vec3, &IntegrationParameters),
        (hooks, events): (&Hooks<'_>, &dyn EventHandler),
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
            tracks: _,
        } = self;
        pipeline.step(
            gravity,
            parameters,
            islands,
            broad_phase,
            narrow_phase,
            bodies,
            colliders,
            impulse_joints.for_step(),
            multibody_joints,
            soft_bodies,
            &mut CCDSolver::new(),
            hooks,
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

    pub fn insert_body(&mut self, body: RigidBody) -> RigidBodyHandle {
        let (start, handle) = (*body.position(), self.bodies.insert(body));
        self.tracks.insert(handle.0, Track { start, ..Track::default() });
        handle
    }

    /// Moves a body at once.
    pub fn jump(&mut self, body: RigidBodyHandle, pose: Pose, parameters: &IntegrationParameters) {
        self.bodies[body].set_position(pose, true);
        if let Some(track) = self.tracks.get_mut(body.0) {
            track.start = pose;
        }
        (0..self.bodies[body].colliders().len())
            .for_each(|index| self.refresh(self.bodies[body].colliders()[index], parameters));
    }

    pub fn remove_body(&mut self, body: RigidBodyHandle) {
        let Self { islands, bodies, colliders, impulse_joints, multibody_joints, soft_bodies, .. } = self;
        bodies.remove(body, islands, colliders, impulse_joints.remove_body(body), multibody_joints, soft_bodies, true);
    }

    pub fn remove_collider(&mut self, collider: ColliderHandle) {
        self.colliders.remove(collider, &mut self.islands, &mut self.bodies, &mut self.soft_bodies, true);
    }
}

impl State {
    pub(super) fn is_held(&self, body: NodeRef) -> bool {
        self.grips.values().any(|grip| grip.body == body)
    }

    /// Bodies' poses and wearers are in their objects' hashes, and rapier's caches follow from the history of what is here.
    pub fn digest(&self) -> u64 {
        let awake = self.sets.islands.active_bodies().filter_map(|handle| self.sets.bodies.get(handle));
        let motion = |body: &RigidBody| {
            (body.user_data as u64, body.linvel(), body.angvel(), body.activation().time_since_can_sleep)
        };
        let bodies = awake.map(|body| hash_of(&motion(body))).fold(0, u64::wrapping_add);
        let ties = (&self.cargo, &self.grips, &self.burdens, self.constraints.digest());
        let walkers = self.walkers.digest(|id, walker| hash_of(&(id, walker)));
        hash_of(&(bodies, walkers, &self.posed, ties, &self.hosted, self.touches.digest()))
    }
}

//! Hinges, sliders, balls, fixed constraints, ropes and springs, on rapier's joints.

mod joints;
pub(super) mod keys;
mod motor;
pub(super) mod portable;
mod strain;

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{Named, NodeRef, ObjectId, hash_of};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Transform, Var};
use glam::Vec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Physics;
use super::extremes::MAX_SPIN;
use super::replies::{ConstraintStatus, ConstraintView};
use super::state::{Role, Sets, State, pose_of};
use crate::protocol::EventKind;
use crate::state::HashedMap;
use crate::system::SystemContext;
pub(crate) use keys::{Constraint, ConstraintKind, declared};
use keys::{Declared, Motor};

/// An object, and a position among its constraints.
type LinkId = (ObjectId, u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Constraints {
    links: HashedMap<LinkId, Link>,
    /// The fixed body that stands for the world, once a constraint has needed it.
    world: Option<RigidBodyHandle>,
    /// Those whose other end has not been found.
    waiting: BTreeSet<LinkId>,
    /// Those that hold and that a step has work for: to follow a node, to drive, to set a variable or to break.
    tended: BTreeSet<LinkId>,
    /// At most how many radians any hinge has turned since all were last measured.
    unmeasured: f32,
    /// Those that hold, by the object at their other end.
    by_other: BTreeSet<(ObjectId, LinkId)>,
    /// The pairs of objects that do not collide, lesser id first, each with the number of constraints that say so.
    pub apart: BTreeMap<[ObjectId; 2], u32>,
}

/// One constraint of one object.
#[derive(Clone, Serialize, Deserialize)]
struct Link {
    status: ConstraintStatus,
    /// Degrees or metres, when it was last measured. That is in every step if it is tended.
    value: f64,
    motor: Option<Motor>,
    /// Present while it holds.
    joint: Option<Joint>,
}

/// Where a constraint began. Each pair has its own end first.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Origin {
    /// Nothing for the world.
    other: Option<NodeRef>,
    /// The world poses of the two nodes.
    start: [Transform; 2],
    /// Their declared poses at that time, by which a reload tells that they have been edited.
    declared: [Transform; 2],
}

/// A constraint as rapier has it. Each pair has its own end first.
#[derive(Clone, Serialize, Deserialize)]
struct Joint {
    origin: Origin,
    kind: ConstraintKind,
    handle: ImpulseJointHandle,
    /// A second joint for its motor and its friction, once it needs one.
    drive: Option<ImpulseJointHandle>,
    bodies: [RigidBodyHandle; 2],
    /// In those bodies' spaces. X is the axis.
    frames: [Pose; 2],
    /// Which end is not dynamic, if one is not. Unless it is the world, it has a body of its own that follows its node.
    stand_in: Option<u8>,
    is_apart: bool,
    /// The seconds for which it has been awake, if it can break.
    age: f32,
}

fn spec_of<'a>(owner: ObjectRef<'a>, index: u32) -> Option<(&'a cuework_config::Name, &'a Constraint)> {
    owner.template.keys::<Declared>()?.0.get_index(index as usize)
}

fn links_of(object: ObjectId) -> std::ops::RangeInclusive<LinkId> {
    (object, 0)..=(object, u32::MAX)
}

fn pair(a: ObjectId, b: ObjectId) -> [ObjectId; 2] {
    [a.min(b), a.max(b)]
}

impl Origin {
    /// The two ends as they stand now.
    fn new(store: &ActorStore, own: NodeRef, other: Option<NodeRef>) -> Self {
        let ends = [Some(own), other].map(|end| end.and_then(|end| Some((store.get(end.object)?, end.node))));
        let start = ends.map(|end| end.map_or(Transform::IDENTITY, |(owner, node)| owner.world(node)));
        let declared =
            ends.map(|end| end.map_or(Transform::IDENTITY, |(owner, node)| store.declared_world(owner, node)));
        Self { other, start, declared }
    }
}

impl Link {
    fn value_now(&self, sets: &Sets) -> f64 {
        // A despawn removes a body before the objects under it, which may hold its end of the joint.
        let joint = self.joint.as_ref().filter(|joint| joint.bodies.iter().all(|&body| sets.bodies.contains(body)));
        joint.map_or(self.value, |joint| joint.measure(sets, self.value, 0.0))
    }
}

impl Constraints {
    pub fn digest(&self) -> u64 {
        self.links.digest(|id, link| hash_of(&(id, link.status, link.value, link.motor)))
    }

    /// Those that have `object` at their other end.
    fn tied_to(&self, object: ObjectId) -> impl Iterator<Item = LinkId> {
        let first = (object, (ObjectId::from_bits(0), 0));
        self.by_other.range(first..).take_while(move |(other, _)| *other == object).map(|&(_, id)| id)
    }
}

impl Sets {
    /// Switches a body's joints on just if both their bodies are. rapier overlooks one that is off from the start.
    pub fn switch_joints(&mut self, body: RigidBodyHandle) {
        let wanted = self.impulse_joints.attached_joints(body).filter_map(|(a, b, handle, joint)| {
            let is_on = self.bodies[a].is_enabled() && self.bodies[b].is_enabled();
            let wanted = if is_on { JointEnabled::Enabled } else { JointEnabled::Disabled };
            (joint.data.enabled != wanted).then_some((handle, wanted))
        });
        for (handle, wanted) in wanted.collect::<Vec<_>>() {
            self.impulse_joints.change(handle, wanted == JointEnabled::Enabled, |joint| joint.enabled = wanted);
        }
    }

    pub fn is_constrained(&self, body: RigidBodyHandle) -> bool {
        self.impulse_joints.attached_joints(body).next().is_some()
    }
}

impl Physics {
    /// Gives objects their constraints, none of which holds yet.
    pub(super) fn add_constraints(&mut self, newcomers: &[ObjectRef<'_>]) {
        let Constraints { links, waiting, .. } = &mut self.state.constraints;
        for owner in newcomers {
            for (index, (_, spec)) in declared(owner.template) {
                let link = Link { status: ConstraintStatus::Waiting, value: 0.0, motor: spec.motor, joint: None };
                links.insert((owner.id, index), link);
                waiting.insert((owner.id, index));
            }
        }
    }

    /// Joins each waiting constraint to the first node that its address matches, and that it could move or be moved by.
    pub(super) fn join_waiting(&mut self, store: &ActorStore) {
        let waiting: Vec<_> = self.state.constraints.waiting.iter().copied().collect();
        for (id, owner) in waiting.into_iter().filter_map(|id| Some((id, store.get(id.0)?))) {
            let Some((_, spec)) = spec_of(owner, id.1) else { continue };
            let ends = match &spec.to {
                Some(address) => store.matches(owner, address, (None, spec.node)).into_iter().map(Some).collect(),
                None => vec![None],
            };
            for other in ends {
                if self.join(store, id, Origin::new(store, owner.id.node(spec.node), other)) {
                    break;
                }
            }
        }
    }

    /// Takes a constraint out of rapier, and says where it began.
    fn part(&mut self, id: LinkId, status: ConstraintStatus) -> Option<Origin> {
        let (sets, Constraints { links, waiting, tended, by_other, apart, world, .. }) =
            (&mut self.state.sets, &mut self.state.constraints);
        let link = links.get_mut(&id)?;
        waiting.remove(&id);
        tended.remove(&id);
        link.status = status;
        link.value = link.value_now(sets);
        let joint = link.joint.take()?;
        for handle in [Some(joint.handle), joint.drive].into_iter().flatten() {
            sets.impulse_joints.remove(handle);
        }
        if let Some(body) =
            joint.stand_in.map(|side| joint.bodies[usize::from(side)]).filter(|&body| Some(body) != *world)
        {
            sets.remove_body(body);
        }
        if let Some(other) = joint.origin.other {
            by_other.remove(&(other.object, id));
            if let (true, std::collections::btree_map::Entry::Occupied(mut count)) =
                (joint.is_apart, apart.entry(pair(id.0, other.object)))
            {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
        for body in joint.bodies {
            sets.tune(body, self.gravity);
        }
        Some(joint.origin)
    }

    /// Ends the constraints of an object that is gone, and those that were tied to it.
    pub(super) fn remove_constraints(&mut self, object: ObjectId) {
        let constraints = &self.state.constraints;
        let own = constraints.links.range(links_of(object)).map(|(&id, _)| id);
        for id in own.chain(constraints.tied_to(object)).collect::<Vec<_>>() {
            self.part(id, ConstraintStatus::Ended);
            if id.0 == object {
                self.state.constraints.links.remove(&id);
            }
        }
    }

    /// Breaks what ties a body that has just been attached to anything that cannot come along, unless that bears it.
    pub(super) fn tear_off(&mut self, object: ObjectId, context: &mut SystemContext<'_>) {
        let State { constraints, sets, parts, wearers, .. } = &self.state;
        let Some(body) = parts.get(&object.root()).filter(|part| part.role == Role::Dynamic).map(|part| part.body)
        else {
            return;
        };
        let is_torn = |id: &LinkId| {
            let joint = constraints.links.get(id).and_then(|link| link.joint.as_ref());
            joint.filter(|joint| joint.bodies.contains(&body)).is_some_and(|joint| {
                let is_borne = joint.origin.other.is_some_and(|other| wearers.are_together([id.0, other.object]));
                !is_borne && joint.bodies.iter().all(|&end| !sets.bodies[end].is_dynamic())
            })
        };
        let own = constraints.links.range(links_of(object)).map(|(&id, _)| id);
        for id in own.chain(constraints.tied_to(object)).filter(is_torn).collect::<Vec<_>>() {
            self.tear(id, context);
        }
    }

    fn tear(&mut self, id: LinkId, context: &mut SystemContext<'_>) {
        self.part(id, ConstraintStatus::Broken);
        if let Some((owner, (name, _))) = context.store.get(id.0).and_then(|owner| Some((owner, spec_of(owner, id.1)?)))
        {
            context.emit(EventKind::ConstraintBroken { object: owner.name().clone(), constraint: name.clone() });
        }
    }

    /// Ties anew the constraints with an end on an object that has left the body above it. One that can move nothing breaks.
    pub(super) fn rejoin(&mut self, object: ObjectId, context: &mut SystemContext<'_>) {
        let (constraints, store) = (&self.state.constraints, context.store);
        let has_moved = |id: &LinkId| {
            let joint = constraints.links.get(id).and_then(|link| link.joint.as_ref());
            joint.zip(store.get(id.0).and_then(|owner| spec_of(owner, id.1))).is_some_and(|(joint, (_, spec))| {
                let now =
                    [Some(id.0.node(spec.node)), joint.origin.other].map(|end| Some(self.body_under(store, end?)?.0));
                now != [0, 1].map(|side| (joint.stand_in != Some(side)).then_some(joint.bodies[usize::from(side)]))
            })
        };
        let own = constraints.links.range(links_of(object)).map(|(&id, _)| id);
        for id in own.chain(constraints.tied_to(object)).filter(has_moved).collect::<Vec<_>>() {
            if self.part(id, ConstraintStatus::Waiting).is_some_and(|origin| !self.join(store, id, origin)) {
                self.tear(id, context);
            }
        }
    }

    /// An end that is no body jumps with its node. A hold on the world, with no `to_anchor`, goes with its object.
    pub(super) fn teleport_constraints(&mut self, store: &ActorStore, object: ObjectId) {
        let constraints = &self.state.constraints;
        let own = constraints.links.range(links_of(object)).map(|(&id, _)| id);
        for id in own.chain(constraints.tied_to(object)).collect::<Vec<_>>() {
            let spec = store.get(id.0).and_then(|owner| spec_of(owner, id.1));
            let joint = self.state.constraints.links.get_mut(&id).and_then(|link| link.joint.as_mut());
            let Some((joint, (_, spec))) = joint.zip(spec) else { continue };
            let now = Origin::new(store, id.0.node(spec.node), joint.origin.other);
            joint.origin.declared = now.declared;
            if now.other.is_none() && spec.to_anchor.is_none() {
                self.part(id, ConstraintStatus::Waiting);
                self.join(store, id, Origin { start: now.declared, ..now });
            } else if let Some(side) = joint.stand_in.map(usize::from).filter(|_| now.other.is_some()) {
                self.state.sets.jump(joint.bodies[side], pose_of(&now.start[side]), &self.parameters);
                self.state.sets.bodies[joint.bodies[1 - side]].wake_up(true);
            }
        }
    }

    /// Moves the bodies that are tied to teleported ones in the same way, such as a cart's wheels, unless they are anchored.
    pub(super) fn take_along(&mut self, leaps: &[(RigidBodyHandle, Pose)]) {
        let sets = &mut self.state.sets;
        let mut seen: rustc_hash::FxHashSet<_> = leaps.iter().map(|&(body, _)| body).collect();
        for &(first, leap) in leaps {
            let (mut tied, mut is_anchored, mut next) = (vec![first], false, 0);
            while let Some(&body) = tied.get(next) {
                for other in sets.impulse_joints.attached_joints(body).map(|(a, b, ..)| if a == body { b } else { a }) {
                    match sets.bodies[other].is_dynamic() {
                        true => tied.extend(seen.insert(other).then_some(other)),
                        false => is_anchored |= body != first && other != first,
                    }
                }
                next += 1;
            }
            for &body in tied[1..].iter().filter(|_| !is_anchored) {
                let pose = leap * *sets.bodies[body].position();
                sets.jump(body, Pose { rotation: pose.rotation.normalize(), ..pose }, &self.parameters);
            }
        }
    }

    /// Before rapier's step: moves the ends that are no bodies, and sets the motors.
    pub(super) fn drive_constraints(&mut self, store: &ActorStore) {
        let (sets, seconds) = (&mut self.state.sets, self.parameters.dt);
        self.velocities.clear();
        let Constraints { links, tended, .. } = &mut self.state.constraints;
        for &id in &*tended {
            let Some(link) = links.get_mut(&id) else { continue };
            let Some(joint) = &mut link.joint else { continue };
            let Some((_, spec)) = store.get(id.0).and_then(|owner| spec_of(owner, id.1)) else { continue };
            if let Some(side) = joint.stand_in.map(usize::from) {
                let node = [Some(id.0.node(spec.node)), joint.origin.other][side];
                let pose = node.and_then(|node| Some(pose_of(&store.get(node.object)?.world(node.node))));
                if let Some(pose) = pose.filter(|pose| pose != sets.bodies[joint.bodies[side]].position()) {
                    let stand_in = &mut sets.bodies[joint.bodies[side]];
                    stand_in.set_body_type(RigidBodyType::KinematicPositionBased, true);
                    stand_in.set_next_kinematic_position(pose);
                    sets.bodies[joint.bodies[1 - side]].wake_up(true);
                }
            }
            joint.limit_turns(sets, spec, link.value);
            if link.motor.is_some() || spec.friction > 0.0 {
                joint.drive(sets, (spec, link.motor), link.value, seconds);
            }
            if spec.break_force.is_some() {
                joint.age += if joint.is_awake(sets) { seconds } else { 0.0 };
                self.velocities.push((id, joint.bodies.map(|body| sets.bodies[body].linvel())));
            }
        }
    }

    /// After it: measures them, and breaks the overloaded. `spin` is that of the fastest body, in radians a second.
    pub(super) fn measure_constraints(&mut self, spin: f32, context: &mut SystemContext<'_>) {
        let (store, sets, seconds) = (context.store, &self.state.sets, self.parameters.dt);
        let Constraints { links, tended, unmeasured, .. } = &mut self.state.constraints;
        // The others are only measured often enough to count their turns.
        *unmeasured += if links.is_empty() { 0.0 } else { 2.0 * spin.min(MAX_SPIN) * seconds };
        let measures_all = *unmeasured > std::f32::consts::FRAC_PI_2;
        if measures_all {
            for link in links.all_mut().values_mut() {
                link.value = link.joint.as_ref().map_or(link.value, |joint| joint.measure(sets, link.value, seconds));
            }
            *unmeasured = 0.0;
        }
        for &id in &*tended {
            let Some((link, owner)) = links.get_mut(&id).zip(store.get(id.0)) else { continue };
            if let Some(joint) = link.joint.as_ref().filter(|joint| !measures_all && joint.is_awake(sets)) {
                link.value = joint.measure(sets, link.value, seconds);
            }
            if let Some(var) = spec_of(owner, id.1).and_then(|(_, spec)| spec.var) {
                context.out.set_var(owner, var as usize, Var::Number(shown(link.value)));
            }
        }
        let is_overloaded = |&(id, before): &(LinkId, [Vec3; 2])| {
            let (owner, link) = (store.get(id.0)?, self.state.constraints.links.get(&id)?);
            let ((name, spec), joint) = (spec_of(owner, id.1)?, link.joint.as_ref()?);
            (joint.is_awake(sets) && self.force_on(joint, before) > spec.break_force?).then_some((id, owner, name))
        };
        let mut broken: Vec<_> = self.velocities.iter().filter_map(is_overloaded).collect();
        if self.has_overflowed {
            let is_sound =
                |handle| sets.impulse_joints.get(handle).is_none_or(|joint| crate::refuse_nan(joint).is_ok());
            let links = self.state.constraints.links.iter().filter_map(|(&id, link)| Some((id, link.joint.as_ref()?)));
            let torn = links.filter(|(_, joint)| !is_sound(joint.handle) || !joint.drive.is_none_or(is_sound));
            let torn: Vec<_> = torn.map(|(id, joint)| (id, [Some(joint.handle), joint.drive])).collect();
            for handle in torn.iter().flat_map(|(_, handles)| handles).flatten() {
                self.state.sets.impulse_joints.clear_impulses(*handle);
            }
            broken
                .extend(torn.into_iter().filter_map(|(id, _)| {
                    store.get(id.0).and_then(|owner| Some((id, owner, spec_of(owner, id.1)?.0)))
                }));
        }
        for (id, owner, name) in broken {
            if self.part(id, ConstraintStatus::Broken).is_some() {
                context.emit(EventKind::ConstraintBroken { object: owner.name().clone(), constraint: name.clone() });
            }
        }
    }

    pub(super) fn view_constraints(&self, owner: ObjectRef<'_>, store: &ActorStore) -> Named<ConstraintView> {
        let view = |(index, (name, _)): (u32, (&cuework_config::Name, _))| {
            let link = self.state.constraints.links.get(&(owner.id, index))?;
            let other = link.joint.as_ref().and_then(|joint| store.get(joint.origin.other?.object));
            let Motor { speed, target, force } = link.motor.unwrap_or_default();
            let motor = link.motor.map(|_| super::replies::MotorView { speed, target, force });
            let other = other.map(|other| other.name().clone());
            Some((
                name.clone(),
                ConstraintView { value: shown(link.value_now(&self.state.sets)), status: link.status, other, motor },
            ))
        };
        declared(owner.template).filter_map(view).collect()
    }

    /// A hash of which of an object's constraints hold, and of their motors.
    pub fn constraint_settings(&self, owner: ObjectRef<'_>) -> u64 {
        let links = self.state.constraints.links.range(links_of(owner.id));
        hash_of(&links.map(|(_, link)| (link.status, link.motor)).collect::<Vec<_>>())
    }

    /// The value of a hinge or slider that holds, and how far a point of its body moves as that grows by 1.
    pub fn constraint_motion(&self, owner: ObjectRef<'_>, index: u32, point: Vec3) -> Option<(f32, Vec3)> {
        let (link, [frame, _]) =
            (self.state.constraints.links.get(&(owner.id, index))?, self.constraint_frames(owner.id, index)?);
        let (kind, axis) = (link.joint.as_ref()?.kind, frame.rotation * Vec3::X);
        let way = if kind == ConstraintKind::Hinge { axis.cross(point - frame.position) } else { axis };
        Some((link.value_now(&self.state.sets) as f32, way * kind.unit()))
    }

    /// The world frames of the two ends of a constraint that holds, its own first. X is the axis.
    pub fn constraint_frames(&self, owner: ObjectId, index: u32) -> Option<[Transform; 2]> {
        let joint = self.state.constraints.links.get(&(owner, index))?.joint.as_ref()?;
        let place = |pose: Pose| Transform { position: pose.translation, rotation: pose.rotation, scale: Vec3::ONE };
        Some(joint.world_frames(&self.state.sets).map(place))
    }
}

/// A value without the solver's noise, so that a variable does not change while its body rests.
fn shown(value: f64) -> f64 {
    (value * 1e4).round() / 1e4 + 0.0
}

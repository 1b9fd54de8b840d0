//! Makes rapier's joint for a constraint, and reads its value.

use cuework_actors::protocol::NodeRef;
use cuework_actors::store::ActorStore;
use cuework_config::Transform;
use glam::{Quat, Vec3};
use rapier3d::prelude::*;

use super::super::parts::dynamic_body_above;
use super::super::replies::ConstraintStatus;
use super::super::state::{Label, Sets, pose_of};
use super::keys::MAX_ANCHOR;
use super::motor::DRIVE;
use super::{Constraint, ConstraintKind, Joint, LinkId, Origin, Physics, pair, spec_of};

/// The substeps that are added for a chain or a spring. With fewer, a heavy load stretches a chain.
pub(super) const MORE_SUBSTEPS: usize = 20;
/// A pendulum is slow for long at the top of its swing, so a constrained body must be slower, and for longer, to sleep.
const SLEEP_SHARE: f32 = 0.25;
const SLEEP_SECONDS: f32 = 2.0;
const EARTH_GRAVITY: f32 = 9.81;
/// rapier takes a hinge's limits to be less than a turn apart. Wider ones are given to it this many degrees at a time.
const WINDOW: f32 = 170.0;

impl Constraint {
    fn wide_limits(&self) -> Option<[f32; 2]> {
        self.limits.filter(|[least, most]| self.kind == ConstraintKind::Hinge && most - least > 2.0 * WINDOW)
    }

    /// Its frames in the unscaled spaces of the two nodes.
    fn frames(&self, [own, other]: &[Transform; 2]) -> [Pose; 2] {
        // A mirror reverses a turn, so that a mirrored door opens as the mirror image does.
        let hand = if self.kind == ConstraintKind::Hinge { own.scale.signum().element_product() } else { 1.0 };
        let axis = (own.scale * self.axis.normalize()).normalize_or(Vec3::Y) * hand;
        let within_reach = |point: Vec3| point.max(Vec3::splat(-MAX_ANCHOR)).min(Vec3::splat(MAX_ANCHOR));
        let frame =
            Pose::from_parts(within_reach(own.scale * self.anchor), Quat::from_rotation_arc(Vec3::X, axis).normalize());
        let mut far = pose_of(other).inv_mul(&(pose_of(own) * frame));
        if let Some(anchor) = self.to_anchor {
            far.translation = other.scale * anchor;
        }
        far.translation = within_reach(far.translation);
        [frame, far]
    }

    /// `distance` is that of its anchors at the start, and `mass` the reduced mass of its bodies.
    fn joint(&self, distance: f32, mass: f32, substep: f32) -> GenericJoint {
        let (length, limits) =
            (self.length.unwrap_or(distance), self.limits.map(|limits| limits.map(|limit| limit * self.kind.unit())));
        // A least swing of 0 would hold a ball that hangs straight.
        let limits = limits.map(|[least, most]| [if self.kind == ConstraintKind::Ball { -1.0 } else { least }, most]);
        let limited = |locks, axis| match limits {
            Some(limits) => GenericJointBuilder::new(locks).limits(axis, limits),
            None => GenericJointBuilder::new(locks),
        };
        let line = GenericJointBuilder::new(JointAxesMask::empty()).coupled_axes(JointAxesMask::LIN_AXES);
        match self.kind {
            ConstraintKind::Hinge => limited(JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX),
            ConstraintKind::Slider => limited(JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX),
            ConstraintKind::Ball => limited(JointAxesMask::LOCKED_SPHERICAL_AXES, JointAxis::AngY)
                .coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z),
            ConstraintKind::Fixed => GenericJointBuilder::new(JointAxesMask::LOCKED_FIXED_AXES),
            ConstraintKind::Rope => line.limits(JointAxis::LinX, [0.0, length]),
            ConstraintKind::Spring => {
                // rapier's implicit spring damps by itself. That is taken off, but for what a stiff one needs to be stable.
                let (own, stiffness) = (self.stiffness * substep, self.stiffness * substep * substep / mass);
                let damping = self.damping.max(own * stiffness.clamp(1e-3, 1.0)) - own;
                line.motor_position(JointAxis::LinX, length, self.stiffness, damping)
                    .motor_model(JointAxis::LinX, MotorModel::ForceBased)
            }
        }
        .build()
    }
}

/// Limits a hinge whose first frame is `frame`, by turning that to the middle of the limits.
///
/// rapier takes the platform's sine of that middle, and platforms agree only on the sine of 0.
fn limit_angle(joint: &mut GenericJoint, frame: Pose, [least, most]: [f32; 2]) {
    let (turn, half) = (Quat::from_rotation_x(least.midpoint(most)), (most - least) / 2.0);
    joint.set_local_frame1(Pose::from_parts(frame.translation, frame.rotation * turn));
    joint.set_limits(JointAxis::AngX, [-half, half]);
}

impl Sets {
    /// Sets how a dynamic body is solved and when it sleeps, by what it is tied with.
    pub(in crate::physics) fn tune(&mut self, handle: RigidBodyHandle, gravity: Vec3) {
        let joints = self.impulse_joints.attached_joints(handle).map(|(.., joint)| &joint.data);
        let is_spring = |joint: &GenericJoint| joint.motors[0].stiffness > 0.0;
        let (count, has_spring) = joints
            .filter(|joint| joint.user_data != DRIVE)
            .take(2)
            .fold((0, false), |(count, has_spring), joint| (count + 1, has_spring || is_spring(joint)));
        let Some(body) = self.bodies.get_mut(handle) else { return };
        body.set_additional_solver_iterations(if count > 1 || has_spring { MORE_SUBSTEPS } else { 0 });
        // rapier stops whatever is slow, even in mid-air, and under weak gravity everything is.
        let share = (gravity.length() / EARTH_GRAVITY).clamp(0.01, 1.0).min(if count > 0 { SLEEP_SHARE } else { 1.0 });
        body.activation_mut().time_until_sleep =
            if count > 0 { SLEEP_SECONDS } else { RigidBodyActivation::default_time_until_sleep() };
        body.activation_mut().normalized_linear_threshold =
            RigidBodyActivation::default_normalized_linear_threshold() * share;
    }
}

impl Physics {
    /// The dynamic body that a node is on, and the node's pose in it.
    pub(super) fn body_under(&self, store: &ActorStore, end: NodeRef) -> Option<(RigidBodyHandle, Pose)> {
        let owner = store.get(end.object)?;
        let above = dynamic_body_above(store, owner, end.node)?;
        let offset = match above == end {
            true => Pose::IDENTITY,
            false => pose_of(&store.get(above.object)?.world(above.node)).inv_mul(&pose_of(&owner.world(end.node))),
        };
        Some((self.state.parts.get(&above)?.body, offset))
    }

    /// Has a constraint hold, unless its ends are on one body or on none.
    pub(super) fn join(&mut self, store: &ActorStore, id: LinkId, origin: Origin) -> bool {
        let Some((_, spec)) = store.get(id.0).and_then(|owner| spec_of(owner, id.1)) else { return false };
        let ends = [Some(id.0.node(spec.node)), origin.other];
        let found = ends.map(|end| self.body_under(store, end?));
        if found[0].map(|found| found.0) == found[1].map(|found| found.0) {
            return false;
        }
        let (sets, now) = (&mut self.state.sets, Origin::new(store, id.0.node(spec.node), origin.other).start);
        let stand_in = |side: usize| RigidBodyBuilder::fixed().pose(pose_of(&now[side])).user_data(Label::NO_NODE);
        let world = &mut self.state.constraints.world;
        let bodies = [0, 1].map(|side| match (found[side], ends[side]) {
            (Some((body, _)), _) => body,
            (None, Some(_)) => sets.insert_body(stand_in(side).build()),
            (None, None) => *world.get_or_insert_with(|| sets.insert_body(stand_in(side).build())),
        });
        let in_nodes = spec.frames(&origin.start);
        let frames = [0, 1].map(|side| found[side].map_or(in_nodes[side], |(_, offset)| offset * in_nodes[side]));
        let [near, far] = [0, 1].map(|side| pose_of(&origin.start[side]) * in_nodes[side].translation);
        let mass =
            1.0 / bodies.iter().map(|&body| sets.bodies[body].mass_properties().local_mprops.inv_mass).sum::<f32>();
        let substep = self.parameters.dt / (self.parameters.num_solver_iterations + MORE_SUBSTEPS) as f32;
        // rapier measures its second body against its first.
        let mut joint = spec.joint(near.distance(far), mass, substep);
        joint.set_local_frame1(frames[1]).set_local_frame2(frames[0]);
        if let Some(&JointLimits { min, max, .. }) = joint.limits(JointAxis::AngX) {
            limit_angle(&mut joint, frames[1], [min, max]);
        }
        let handle = sets.impulse_joints.insert([bodies[1], bodies[0]], joint);
        for side in (0..2).filter(|&side| found[side].is_some()) {
            sets.tune(bodies[side], self.gravity);
            sets.switch_joints(bodies[side]);
        }

        let constraints = &mut self.state.constraints;
        let Some(link) = constraints.links.get_mut(&id) else { return false };
        let stand_in = found.iter().position(Option::is_none);
        let follows = stand_in.is_some_and(|side| ends[side].is_some());
        let is_watched = spec.var.is_some() || spec.break_force.is_some() || spec.wide_limits().is_some();
        let (is_tended, is_apart) =
            (follows || is_watched || link.motor.is_some() || spec.friction > 0.0, !spec.collide);
        let stand_in = stand_in.map(|side| side as u8);
        let joint =
            Joint { origin, kind: spec.kind, handle, drive: None, bodies, frames, stand_in, is_apart, age: 0.0 };
        link.value = joint.measure(sets, link.value, 0.0);
        link.status = ConstraintStatus::Holding;
        link.joint = Some(joint);
        constraints.waiting.remove(&id);
        constraints.tended.extend(is_tended.then_some(id));
        if let Some(other) = origin.other {
            constraints.by_other.insert((other.object, id));
            if is_apart {
                *constraints.apart.entry(pair(id.0, other.object)).or_default() += 1;
            }
        }
        true
    }
}

impl Joint {
    pub(super) fn is_awake(&self, sets: &Sets) -> bool {
        self.bodies.iter().map(|&body| &sets.bodies[body]).any(|body| !body.is_fixed() && !body.is_sleeping())
    }

    pub(super) fn world_frames(&self, sets: &Sets) -> [Pose; 2] {
        [0, 1].map(|side| *sets.bodies[self.bodies[side]].position() * self.frames[side])
    }

    /// Degrees or metres a second at which the value of a hinge or slider changes.
    pub(super) fn speed(&self, sets: &Sets) -> f32 {
        let ([own, other], [near, far]) = (self.bodies.map(|body| &sets.bodies[body]), self.world_frames(sets));
        let velocity = match self.kind {
            ConstraintKind::Hinge => own.angvel() - other.angvel(),
            _ => own.velocity_at_point(near.translation) - other.velocity_at_point(near.translation),
        };
        velocity.dot(far.rotation * Vec3::X) / self.kind.unit()
    }

    /// Its value, `seconds` after that was `last`.
    pub(super) fn measure(&self, sets: &Sets, last: f64, seconds: f32) -> f64 {
        if self.kind == ConstraintKind::Hinge {
            let [own, other] = self.bodies.map(|body| &sets.bodies[body]);
            let far = *other.rotation() * self.frames[1].rotation;
            let turn = far.conjugate() * *own.rotation() * self.frames[0].rotation;
            let angle = f64::from((2.0 * libm::atan2f(turn.x, turn.w)).to_degrees());
            // By its speed, since it may turn more than half way round in a step.
            let expected =
                last + f64::from(((own.angvel() - other.angvel()).dot(far * Vec3::X) * seconds).to_degrees());
            return angle + 360.0 * ((expected - angle) / 360.0).round();
        }
        let [near, far] = self.world_frames(sets);
        let [axis, far_axis] = [near, far].map(|frame| frame.rotation * Vec3::X);
        f64::from(match self.kind {
            ConstraintKind::Slider => (near.translation - far.translation).dot(far_axis),
            ConstraintKind::Ball => libm::atan2f(axis.cross(far_axis).length(), axis.dot(far_axis)).to_degrees(),
            ConstraintKind::Rope | ConstraintKind::Spring => near.translation.distance(far.translation),
            ConstraintKind::Hinge | ConstraintKind::Fixed => 0.0,
        })
    }

    /// Gives rapier the part of a hinge's wide limits that is near its value.
    pub(super) fn limit_turns(&self, sets: &mut Sets, spec: &Constraint, value: f64) {
        let Some([least, most]) = spec.wide_limits().filter(|_| self.is_awake(sets)) else { return };
        let window = match value as f32 {
            value if value > most - WINDOW => [most - WINDOW - 90.0, most],
            value if value < least + WINDOW => [least, least + WINDOW + 90.0],
            _ => [-360.0, 360.0],
        };
        let Some(old) = sets.impulse_joints.get(self.handle).map(|joint| joint.data) else { return };
        let mut new = old;
        limit_angle(&mut new, self.frames[1], window.map(f32::to_radians));
        if new != old {
            sets.impulse_joints.change(self.handle, false, |joint| *joint = new);
        }
    }
}

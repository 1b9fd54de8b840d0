//! The force on a constraint.
//!
//! rapier only keeps a joint's impulses in the last substep, which miss a blow. So what else a body's momentum has changed by
//! is put down to its constraints too.

use glam::Vec3;
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::super::state::Sets;
use super::motor::DRIVE;
use super::{ConstraintKind, Joint, Physics};

/// Seconds in which the first bounce of a chain dies down to a third.
const SETTLING: f32 = 1.0;

/// How one row of a joint pushes: along a line, and about each body's centre.
type Row = [Vec3; 3];

/// The impulse that a joint gave its second body in the last substep.
fn last_impulse(sets: &Sets, joint: &ImpulseJoint) -> Vec3 {
    let (data, bodies) = (&joint.data, [joint.body1(), joint.body2()].map(|body| &sets.bodies[body]));
    let [far, near] = [*bodies[0].position() * data.local_frame1, *bodies[1].position() * data.local_frame2];
    if data.coupled_axes.contains(JointAxesMask::LIN_X) {
        return (far.translation - near.translation).normalize_or_zero()
            * (data.limits[0].impulse + data.motors[0].impulse);
    }
    let (masses, arms) =
        (bodies.map(RigidBody::mass_properties), bodies.map(|body| near.translation - body.center_of_mass()));
    let row = |index: usize| match (far.rotation * Vec3::AXES[index % 3], index < 3) {
        (axis, true) => [axis, arms[0].cross(axis), arms[1].cross(axis)],
        (axis, false) => [Vec3::ZERO, axis, axis],
    };
    let dot = |a: &Row, b: &Row| -> f32 {
        let of_body = |side: usize| {
            (a[0] * masses[side].effective_inv_mass).dot(b[0])
                + masses[side].effective_world_inv_inertia.mul_vec(a[side + 1]).dot(b[side + 1])
        };
        of_body(0) + of_body(1)
    };
    // Its impulses are for rows that rapier has made orthogonal, in this order: locked turns, locked shifts, and limits.
    let has = |mask: JointAxesMask| [3, 4, 5, 0, 1, 2].into_iter().filter(move |index| mask.bits() >> index & 1 == 1);
    let locks = has(data.locked_axes).map(|index| (index, joint.impulses[index], true));
    let limits = has(data.limit_axes).map(|index| (index, data.limits[index].impulse, false));
    let (mut locked, mut total) =
        (SmallVec::<[Row; 6]>::new(), (0..3).map(|index| row(index)[0] * data.motors[index].impulse).sum::<Vec3>());
    for (index, impulse, is_lock) in locks.chain(limits) {
        let row = locked.iter().fold(row(index), |row, earlier| {
            let share = dot(&row, earlier) / dot(earlier, earlier).max(f32::MIN_POSITIVE);
            [0, 1, 2].map(|part| row[part] - earlier[part] * share)
        });
        total += row[0] * impulse;
        locked.extend(is_lock.then_some(row));
    }
    -total
}

impl Physics {
    /// Newtons in the last step. `before` are the velocities of its bodies at the start of that.
    pub(super) fn force_on(&self, joint: &Joint, before: [Vec3; 2]) -> f32 {
        let (sets, seconds) = (&self.state.sets, self.parameters.dt);
        let count = |side: usize| {
            sets.impulse_joints
                .attached_joints(joint.bodies[side])
                .filter(|(.., tie)| tie.data.user_data != DRIVE)
                .count()
        };
        let dynamic = (0..2).filter(|&side| sets.bodies[joint.bodies[side]].is_dynamic());
        let Some((side, own)) = dynamic.min_by_key(|&side| count(side)).zip(sets.impulse_joints.get(joint.handle))
        else {
            return 0.0;
        };
        let (handle, body) = (joint.bodies[side], &sets.bodies[joint.bodies[side]]);
        let more = joint.bodies.map(|body| sets.bodies[body].additional_solver_iterations());
        let substeps = (self.parameters.num_solver_iterations + more[0].max(more[1])) as f32;
        let given =
            |tie: &ImpulseJoint| last_impulse(sets, tie) * if tie.body2() == handle { substeps } else { -substeps };

        let undamped = body.linvel() * (1.0 + body.linear_damping() * seconds);
        let mut rest = (undamped - before[side] - self.gravity * body.gravity_scale() * seconds) * body.mass();
        rest -= sets.impulse_joints.attached_joints(handle).map(|(.., tie)| given(tie)).sum::<Vec3>();
        let mut rubbed = 0.0;
        for &collider in body.colliders() {
            for pair in sets.narrow_phase.contact_pairs_with(collider).filter(|pair| pair.has_any_active_contact()) {
                rest -= pair.total_impulse() * if pair.collider2 == collider { 1.0 } else { -1.0 };
                rubbed += pair.total_impulse_magnitude()
                    * pair.solver_manifolds().first().map_or(0.0, |manifold| manifold.data.friction);
            }
        }
        // rapier does not tell the friction of a whole step, so as much as that could be is left out.
        let blow = rest.normalize_or_zero() * (rest.length() - rubbed).max(0.0) / count(side) as f32;
        let frames = joint.world_frames(sets);
        let line = (frames[1 - side].translation - frames[side].translation).normalize_or_zero();
        let held = given(own) + joint.drive.and_then(|drive| sets.impulse_joints.get(drive)).map_or(Vec3::ZERO, given);
        let impulse = match joint.kind {
            ConstraintKind::Spring => held.length(),
            ConstraintKind::Rope => (held + blow).dot(line),
            _ => (held + blow).length(),
        };
        // As a chain first takes up its load it gives a little, and so bounces to twice the weight.
        let bounce = if count(side) > 1 { libm::expf(-joint.age / SETTLING) } else { 0.0 };
        impulse / seconds / (1.0 + bounce)
    }
}

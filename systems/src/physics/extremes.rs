//! What goes too fast or too far.

use cuework_actors::store::ObjectRef;
use cuework_config::limits::{EXACT_RANGE, MAX_SPEED};
use glam::Vec3;
use rapier3d::prelude::{RigidBody, RigidBodyType};

use crate::protocol::EventKind;
use crate::system::SystemContext;

/// Radians a second. A 3 cm ball rolls at the top speed with this.
pub(super) const MAX_SPIN: f32 = 30_000.0;

pub(super) fn is_runaway(body: &RigidBody) -> bool {
    let is_within = |speed: Vec3, limit: f32| speed.length_squared() <= 4.0 * limit * limit;
    !(is_within(body.linvel(), MAX_SPEED) && is_within(body.angvel(), MAX_SPIN))
}

/// Slows a body that absurd forces or sizes have sent so fast that the solver would overflow.
pub(super) fn restrain(body: &mut RigidBody) {
    if is_runaway(body) {
        let limited = |speed: Vec3, limit: f32| speed.as_dvec3().clamp_length_max(limit.into()).as_vec3();
        let [velocity, spin] = [limited(body.linvel(), MAX_SPEED), limited(body.angvel(), MAX_SPIN)];
        // A mover takes no velocity but from its way, yet an overflowed solver leaves it one of NaN.
        let kind = body.body_type();
        if kind == RigidBodyType::KinematicPositionBased && !(velocity.is_finite() && spin.is_finite()) {
            body.set_body_type(RigidBodyType::KinematicVelocityBased, false);
        }
        body.set_linvel(if velocity.is_finite() { velocity } else { Vec3::ZERO }, false);
        body.set_angvel(if spin.is_finite() { spin } else { Vec3::ZERO }, false);
        body.set_body_type(kind, false);
    }
}

pub(super) fn is_far(position: Vec3) -> bool {
    position.abs().max_element() > EXACT_RANGE
}

/// Tells of a body or character that has been put where positions are coarse.
pub(super) fn report_if_far(owner: ObjectRef<'_>, context: &mut SystemContext<'_>) {
    let mut loose = owner.template.node_indices().filter(|&node| owner.template.is_loose(node));
    if loose.any(|node| is_far(owner.world(node).position)) {
        context.emit(EventKind::OutOfBounds { object: owner.name().clone() });
    }
}

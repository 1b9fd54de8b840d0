//! Keeps dynamic bodies in their XY planes.
//!
//! Their Z is not locked: rapier's friction would then have no solution, and be none or enormous. Instead, nothing pushes along Z.

use glam::Vec3;
use rapier3d::prelude::*;

pub(super) const LOCKS: LockedAxes = LockedAxes::ROTATION_LOCKED_X.union(LockedAxes::ROTATION_LOCKED_Y);
/// A contact's normal with less than this in the plane is that of a wall before or behind.
const LEAST_SLANT: f32 = 0.1;
/// A gap that no step closes.
const APART: f32 = 100.0;
/// Metres. Less is left alone, since putting a body back wakes all that it touches.
const ROUNDING: f32 = 1e-6;

/// Turns a contact into the plane. One that has no direction there still counts as a touch, but does nothing.
pub(super) fn flatten(contact: &mut ModifiableManifold<'_>) {
    let (flat, slant) = (contact.normal.with_z(0.0), contact.normal.with_z(0.0).length());
    let is_flat = slant >= LEAST_SLANT;
    if is_flat {
        *contact.normal = flat / slant;
    } else {
        (*contact.friction, *contact.restitution) = (0.0, 0.0);
    }
    contact.solver_contacts.iter_mut().for_each(|point| point.dist = if is_flat { point.dist / slant } else { APART });
}

fn level(body: &mut RigidBody) {
    body.set_linvel(body.linvel().with_z(0.0), false);
}

/// Before a step: takes out what impulses have added along Z, and notes each body's depth.
pub(super) fn hold(bodies: &mut RigidBodySet, depths: &mut Vec<(RigidBodyHandle, f32)>) {
    depths.extend(
        bodies.iter().filter(|(_, body)| body.is_dynamic()).map(|(handle, body)| (handle, body.translation().z)),
    );
    for &(handle, _) in &*depths {
        if bodies[handle].linvel().z != 0.0 {
            level(&mut bodies[handle]);
        }
    }
}

/// After it: undoes the drag of whatever has slid by along Z.
pub(super) fn restore(bodies: &mut RigidBodySet, depths: &mut Vec<(RigidBodyHandle, f32)>) {
    for (handle, depth) in depths.drain(..) {
        let (place, velocity): (Vec3, Vec3) = (bodies[handle].translation(), bodies[handle].linvel());
        if (place.z - depth).abs() > ROUNDING {
            bodies[handle].set_translation(place.with_z(depth), false);
        }
        if velocity.z != 0.0 {
            level(&mut bodies[handle]);
        }
    }
}

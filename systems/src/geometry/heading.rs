//! Turning about the vertical.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};

/// The radians about Y that take −Z to `direction`.
pub fn yaw_of(direction: Vec3) -> f32 {
    libm::atan2f(-direction.x, -direction.z)
}

/// The way that a rotation faces.
pub fn facing(rotation: Quat) -> f32 {
    yaw_of(rotation * Vec3::NEG_Z)
}

/// An angle, wrapped to between −π and π.
pub fn wrap(radians: f32) -> f32 {
    (radians + PI).rem_euclid(TAU) - PI
}

/// `rotation`, turned by at most `limit` radians to face `yaw`.
pub fn turn_towards(rotation: Quat, yaw: f32, limit: f32) -> Quat {
    const ALIGNED: f32 = 1e-5;
    let turn = wrap(yaw - facing(rotation)).clamp(-limit, limit);
    if turn.abs() < ALIGNED { rotation } else { (Quat::from_rotation_y(turn) * rotation).normalize() }
}

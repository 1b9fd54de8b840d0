//! Numbers as a reply prints them.

use glam::{Quat, Vec3};

/// A value as it would be printed. It goes by way of text, so that an `f32` of 0.1 is not 0.10000000149.
pub fn as_printed(value: &impl serde::Serialize) -> serde_json::Value {
    serde_json::to_vec(value).and_then(|text| serde_json::from_slice(&text)).unwrap_or_default()
}

/// A vector with no −0, which reads badly.
pub fn printed(vector: Vec3) -> [f32; 3] {
    (vector + Vec3::ZERO).into()
}

/// A rotation as `[x, y, z, w]` with w ≥ 0, and no −0.
pub fn printed_rotation(rotation: Quat) -> [f32; 4] {
    rotation.to_array().map(|part| part * 1.0f32.copysign(rotation.w) + 0.0)
}

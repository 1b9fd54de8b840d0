//! Vectors in one register each, for the spring bones. glam is built without SIMD, and these give the same bits everywhere too.

use glam::{Mat4, Vec3};
use wide::f32x4;

/// Its fourth lane means nothing.
pub(super) type Vector = f32x4;

#[inline(always)]
pub(super) fn pack(vector: Vec3) -> Vector {
    Vector::from_array([vector.x, vector.y, vector.z, 0.0])
}

#[inline(always)]
pub(super) fn unpack(vector: Vector) -> Vec3 {
    let [x, y, z, _] = vector.to_array();
    Vec3::new(x, y, z)
}

#[inline(always)]
pub(super) fn dot(a: Vector, b: Vector) -> f32 {
    let [x, y, z, _] = (a * b).to_array();
    x + y + z
}

#[inline(always)]
pub(super) fn cross(a: Vector, b: Vector) -> Vector {
    let shift = |vector: Vector| {
        let [x, y, z, w] = vector.to_array();
        Vector::from_array([y, z, x, w])
    };
    shift(a * shift(b) - shift(a) * b)
}

/// The axes and the origin of an affine matrix.
pub(super) struct Space {
    axes: [Vector; 3],
    pub origin: Vector,
}

impl Space {
    #[inline(always)]
    pub fn new(matrix: Mat4) -> Self {
        let [x, y, z, origin] = bytemuck::cast::<_, [Vector; 4]>(matrix);
        Self { axes: [x, y, z], origin }
    }

    /// Takes a vector out of this space.
    #[inline(always)]
    pub fn outer(&self, inner: Vector) -> Vector {
        let ([a, b, c], [x, y, z, _]) = (self.axes, inner.to_array());
        a * x + b * y + c * z
    }

    /// Takes a vector into this space, by Cramer's rule. It is not finite if the space is flat.
    #[inline(always)]
    pub fn inner(&self, outer: Vector) -> Vector {
        let [a, b, c] = self.axes;
        let (across, around) = (cross(b, c), cross(a, outer));
        let [x, y, z, _] = Vector::transpose([outer * across, c * around, -b * around, a * across]);
        let volumes = x + y + z;
        volumes / volumes.to_array()[3]
    }
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn a_sheared_space_agrees_with_its_matrix() {
        for step in (1..50u8).map(f32::from) {
            let turn = Quat::from_axis_angle(Vec3::new(1.0, step - 20.0, 3.0).normalize(), step);
            let matrix =
                Mat4::from_scale(Vec3::new(0.5, -2.0, 0.1 * step)) * Mat4::from_rotation_translation(turn, Vec3::ONE);
            let (space, vector) = (Space::new(matrix), Vec3::new(0.1 * step, -1.0, 2.0));
            assert!(unpack(space.outer(pack(vector))).abs_diff_eq(matrix.transform_vector3(vector), 1e-4));
            assert!(unpack(space.inner(pack(vector))).abs_diff_eq(matrix.inverse().transform_vector3(vector), 1e-3));
        }
    }
}

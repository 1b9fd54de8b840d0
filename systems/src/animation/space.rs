//! Vectors, turns and spaces four at a time, for the spring bones. A lane's bits do not depend on the others, nor on the processor.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use glam::{Mat4, Quat, Vec3};
use wide::f32x4;

pub(super) const LANES: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Vec3x4(pub [f32x4; 3]);

impl Vec3x4 {
    pub const ZERO: Self = Self([f32x4::ZERO; 3]);

    #[inline(always)]
    pub fn gather(vectors: [Vec3; LANES]) -> Self {
        Self(from_fn(|axis| f32x4::from_array(vectors.map(|vector| vector[axis]))))
    }

    #[inline(always)]
    pub fn splat(vector: Vec3) -> Self {
        Self(vector.to_array().map(f32x4::splat))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::from_array(self.0.each_ref().map(|axis| axis.as_array()[lane]))
    }

    #[inline(always)]
    pub fn dot(self, Self([x, y, z]): Self) -> f32x4 {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline(always)]
    pub fn cross(self, Self([bx, by, bz]): Self) -> Self {
        let [ax, ay, az] = self.0;
        Self([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    }

    /// This in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn or(self, mask: f32x4, other: Self) -> Self {
        Self(from_fn(|axis| mask.select(self.0[axis], other.0[axis])))
    }

    #[inline(always)]
    pub fn scaled(self, Self(by): Self) -> Self {
        Self(from_fn(|axis| self.0[axis] * by[axis]))
    }
}

impl Add for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f32x4> for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x4) -> Self {
        Self(from_fn(|axis| self.0[axis] * factor))
    }
}

/// The vector and the scalar part.
#[derive(Clone, Copy)]
pub(super) struct Quatx4(pub Vec3x4, pub f32x4);

impl Quatx4 {
    #[inline(always)]
    pub fn gather(turns: [Quat; LANES]) -> Self {
        let [x, y, z, w] = f32x4::transpose(turns.map(|turn| f32x4::from_array(turn.to_array())));
        Self(Vec3x4([x, y, z]), w)
    }

    #[inline(always)]
    pub fn scatter(self) -> [Quat; LANES] {
        let Self(Vec3x4([x, y, z]), w) = self;
        f32x4::transpose([x, y, z, w]).map(|turn| Quat::from_array(turn.to_array()))
    }

    /// This turn after `first`.
    #[inline(always)]
    pub fn after(self, first: Self) -> Self {
        Self(first.0 * self.1 + self.0 * first.1 + self.0.cross(first.0), self.1 * first.1 - self.0.dot(first.0))
    }

    #[inline(always)]
    pub fn turn(self, vector: Vec3x4) -> Vec3x4 {
        let twice = self.0.cross(vector + vector);
        vector + twice * self.1 + self.0.cross(twice)
    }
}

/// The axes and the origins of affine matrices.
#[derive(Clone, Copy)]
pub(super) struct Spaces {
    axes: [Vec3x4; 3],
    pub origin: Vec3x4,
}

impl Spaces {
    #[inline(always)]
    pub fn new(origin: Vec3x4, Quatx4(Vec3x4([x, y, z]), w): Quatx4, Vec3x4([sx, sy, sz]): Vec3x4) -> Self {
        let (x2, y2, z2, one) = (x + x, y + y, z + z, f32x4::ONE);
        let [xx, xy, xz, yy, yz, zz, wx, wy, wz] =
            [x * x2, x * y2, x * z2, y * y2, y * z2, z * z2, w * x2, w * y2, w * z2];
        let axes = [
            Vec3x4([one - (yy + zz), xy + wz, xz - wy]) * sx,
            Vec3x4([xy - wz, one - (xx + zz), yz + wx]) * sy,
            Vec3x4([xz + wy, yz - wx, one - (xx + yy)]) * sz,
        ];
        Self { axes, origin }
    }

    #[inline(always)]
    pub fn gather(matrices: [&Mat4; LANES]) -> Self {
        let columns: [[f32x4; 4]; LANES] = from_fn(|lane| bytemuck::cast(*matrices[lane]));
        let [a, b, c, origin] = from_fn(|column| {
            let [x, y, z, _] = f32x4::transpose(from_fn(|lane| columns[lane][column]));
            Vec3x4([x, y, z])
        });
        Self { axes: [a, b, c], origin }
    }

    #[inline(always)]
    pub fn scatter(&self) -> [Mat4; LANES] {
        let column = |Vec3x4([x, y, z]), w| f32x4::transpose([x, y, z, w]);
        let [a, b, c] = from_fn(|axis| column(self.axes[axis], f32x4::ZERO));
        let origin = column(self.origin, f32x4::ONE);
        from_fn(|lane| bytemuck::cast([a[lane], b[lane], c[lane], origin[lane]]))
    }

    /// A space that is given within this one, as seen from outside.
    #[inline(always)]
    pub fn then(&self, inner: &Self) -> Self {
        Self { axes: from_fn(|axis| self.outer(inner.axes[axis])), origin: self.outer(inner.origin) + self.origin }
    }

    /// Takes a vector out of this space.
    #[inline(always)]
    pub fn outer(&self, Vec3x4([x, y, z]): Vec3x4) -> Vec3x4 {
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    /// Takes a vector into this space, by Cramer's rule. It is not finite if the space is flat.
    #[inline(always)]
    pub fn inner(&self, outer: Vec3x4) -> Vec3x4 {
        let [a, b, c] = self.axes;
        let (across, around) = (b.cross(c), a.cross(outer));
        Vec3x4([outer.dot(across), c.dot(around), -b.dot(around)]) * (f32x4::ONE / a.dot(across))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheared_space_agrees_with_its_matrix() {
        for step in (1..50u8).map(f32::from) {
            let (turn, scale) = (
                Quat::from_axis_angle(Vec3::new(1.0, step - 20.0, 3.0).normalize(), step),
                Vec3::new(0.5, -2.0, 0.1 * step),
            );
            let (stretch, vector) = (Mat4::from_scale(scale), Vec3::new(0.1 * step, -1.0, 2.0));
            let matrix = stretch * Mat4::from_rotation_translation(turn, Vec3::ONE);
            let (turns, ones, vectors) =
                (Quatx4::gather([turn; LANES]), Vec3x4::splat(Vec3::ONE), Vec3x4::splat(vector));
            let space = Spaces::gather([&stretch; LANES]).then(&Spaces::new(ones, turns, ones));
            assert!(space.scatter()[3].abs_diff_eq(matrix, 1e-4));
            assert!(space.outer(vectors).lane(1).abs_diff_eq(matrix.transform_vector3(vector), 1e-4));
            assert!(space.inner(vectors).lane(2).abs_diff_eq(matrix.inverse().transform_vector3(vector), 1e-3));
            assert!(turns.after(turns).turn(vectors).lane(0).abs_diff_eq(turn * turn * vector, 1e-4));
        }
    }
}

//! Poses four at a time. Only +, − and × are used, so every instruction set gives the same bits.

use std::array::from_fn;
use std::f32::consts::PI;

use wide::f32x4;

use crate::protocol::Pose;

pub(super) type Vec3x4 = [f32x4; 3];
pub(super) type Quatx4 = [f32x4; 4];

/// Four transforms, a component to a register.
pub(super) struct Transformx4 {
    pub position: Vec3x4,
    pub rotation: Quatx4,
    pub scale: Vec3x4,
}

/// The sine and cosine of half of `turns` whole turns, perhaps both negated, which gives the same rotation.
#[inline(always)]
pub(super) fn half_sin_cos(turns: f32x4) -> (f32x4, f32x4) {
    // Taylor series, whose first omitted terms are below a float's precision within a quarter turn.
    const SIN: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5_040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    const COS: [f32; 7] =
        [1.0 / 479_001_600.0, -1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];
    let angle = (turns - turns.round_ties_even()) * PI;
    let square = angle * angle;
    let series = |terms: &[f32]| terms[1..].iter().fold(f32x4::splat(terms[0]), |sum, &term| sum * square + term);
    (angle * series(&SIN), series(&COS))
}

#[inline(always)]
pub(super) fn multiply([ax, ay, az, aw]: Quatx4, [bx, by, bz, bw]: Quatx4) -> Quatx4 {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

#[inline(always)]
fn cross([ax, ay, az]: Vec3x4, [bx, by, bz]: Vec3x4) -> Vec3x4 {
    [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
}

impl Transformx4 {
    /// A pose is twelve words, so three transposes turn four of them into registers.
    #[inline(always)]
    pub fn gather(poses: [&Pose; 4]) -> Self {
        let rows: [[f32x4; 3]; 4] = poses.map(|pose| bytemuck::cast(*pose));
        let [[_, _, px, py], [pz, qx, qy, qz], [qw, sx, sy, sz]] =
            from_fn(|third| f32x4::transpose(rows.map(|row| row[third])));
        Self { position: [px, py, pz], rotation: [qx, qy, qz, qw], scale: [sx, sy, sz] }
    }

    /// The inverse of [`Transformx4::gather`], with no ids or flags.
    #[inline(always)]
    pub fn scatter(&self) -> [Pose; 4] {
        let Self { position: [px, py, pz], rotation: [qx, qy, qz, qw], scale: [sx, sy, sz] } = *self;
        let thirds = [[f32x4::ZERO, f32x4::ZERO, px, py], [pz, qx, qy, qz], [qw, sx, sy, sz]].map(f32x4::transpose);
        from_fn(|lane| bytemuck::cast(thirds.map(|third| third[lane])))
    }

    /// A bit for each lane whose scale is uneven, which [`Transformx4::then`] does not allow for.
    #[inline(always)]
    pub fn uneven_lanes(&self) -> u32 {
        let [x, y, z] = self.scale;
        (x.simd_ne(y) | x.simd_ne(z)).to_bitmask()
    }

    /// Whether none of them turns or scales.
    #[inline(always)]
    pub fn only_shift(&self) -> bool {
        let ([x, y, z, w], [sx, sy, sz], one) = (self.rotation, self.scale, f32x4::ONE);
        ((x | y | z).simd_eq(f32x4::ZERO) & w.simd_eq(one) & sx.simd_eq(one) & sy.simd_eq(one) & sz.simd_eq(one)).all()
    }

    /// [`Transformx4::then`] to the bit, if they [only shift](Self::only_shift) and no part of the child's rotation is −0.
    #[inline(always)]
    pub fn shift(&self, child: &Self) -> Self {
        Self { position: from_fn(|axis| self.position[axis] + child.position[axis] + f32x4::ZERO), ..*child }
    }

    /// Takes a child's pose from this space to the one around it.
    #[inline(always)]
    pub fn then(&self, child: &Self) -> Self {
        let [x, y, z, w] = self.rotation;
        let offset: Vec3x4 = from_fn(|axis| self.scale[axis] * child.position[axis]);
        let twice = cross([x, y, z], offset).map(|part| part + part);
        let swing = cross([x, y, z], twice);
        Self {
            position: from_fn(|axis| {
                self.position[axis] + (offset[axis] + w * twice[axis] + swing[axis]) + f32x4::ZERO
            }),
            rotation: multiply(self.rotation, child.rotation),
            scale: from_fn(|axis| self.scale[axis] * child.scale[axis]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_has_the_bits_of_the_whole_product() {
        for seed in 0..2_000 {
            let part = |which| [0.0, -0.0, 1.0, -0.37, 41.5][(cuework_config::chance(seed, which) * 5.0) as usize];
            let zero = |which| f32x4::splat(0.0_f32.copysign(part(which)));
            let vector = |first| from_fn(|axis| f32x4::splat(part(first + axis as u64)));
            let rotation = [zero(0), zero(1), zero(2), f32x4::ONE];
            let parent = Transformx4 { position: vector(3), rotation, scale: [f32x4::ONE; 3] };
            let rotation = from_fn(|which| f32x4::splat(part(6 + which as u64) + 0.0));
            let child = Transformx4 { position: vector(10), rotation, scale: vector(13) };
            let [short, whole] = [parent.shift(&child), parent.then(&child)].map(|world| world.scatter());
            assert!(parent.only_shift() && bytemuck::bytes_of(&short) == bytemuck::bytes_of(&whole), "seed {seed}");
        }
    }

    #[test]
    fn the_series_agree_with_libm() {
        for step in -500..=500 {
            let turns = step as f32 / 1000.0;
            let (sin, cos) = half_sin_cos(f32x4::splat(turns));
            assert!((sin.to_array()[0] - libm::sinf(turns * PI)).abs() < 3e-7, "{turns}");
            assert!((cos.to_array()[0] - libm::cosf(turns * PI)).abs() < 3e-7, "{turns}");
        }
    }
}

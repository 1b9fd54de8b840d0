//! Local poses, four joints to a register. Only exactly rounded operations are used, so every machine gives the same bits.

use std::array::from_fn;
use std::ops::Range;

use cuework_config::Transform;
use cuework_config::asset::Model;
use glam::{Mat4, Quat, Vec3};
use wide::f32x4;

/// The transforms of four joints, a component to a register.
pub(super) type Block = [f32x4; 10];
pub(super) const POSITION: Range<usize> = 0..3;
pub(super) const ROTATION: Range<usize> = 3..7;
pub(super) const SCALE: Range<usize> = 7..10;

/// Every joint of a model in its parent's space, and its morph weights.
#[derive(Clone, Default)]
pub(super) struct Pose {
    pub blocks: Vec<Block>,
    pub morphs: Vec<f32>,
}

#[inline(always)]
fn dot(a: &[f32x4], b: &[f32x4]) -> f32x4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

/// Makes four quaternions of unit length. One of no length becomes no turn.
#[inline(always)]
pub(super) fn normalize(rotation: &mut [f32x4]) {
    let square = dot(rotation, rotation);
    let (is_sound, scale) = (square.simd_gt(f32x4::splat(1e-20)), f32x4::ONE / square.sqrt());
    for (part, otherwise) in rotation.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
        *part = is_sound.select(*part * scale, f32x4::splat(otherwise));
    }
}

/// Joints whose blend is near to going round the other way.
pub(super) type Doubts = smallvec::SmallVec<[u32; 8]>;

/// The cosine of half the angle between two rotations, below which their blend is in doubt.
const DOUBT: f32 = 0.35;

/// Adds `weight` of `other` to `sum`, with each rotation on the side that is nearer.
///
/// `known` is the weight that is in `sum`. It gives a bit for each lane in which the sides are about as near.
#[inline(always)]
fn accumulate(sum: &mut Block, other: &Block, [known, weight]: [f32x4; 2]) -> u32 {
    let nearness = dot(&sum[ROTATION], &other[ROTATION]);
    let signed = nearness.simd_lt(f32x4::ZERO).select(-weight, weight);
    for (index, part) in sum.iter_mut().enumerate() {
        *part += other[index] * if ROTATION.contains(&index) { signed } else { weight };
    }
    nearness.abs().simd_lt(known * DOUBT).to_bitmask()
}

#[cold]
fn note_doubts(doubts: &mut Doubts, block: u32, lanes: u32) {
    doubts.extend((0..4).filter(|lane| lanes >> lane & 1 == 1).map(|lane| 4 * block + lane));
}

#[inline]
pub(super) fn lane(block: &Block, joint: u32) -> Transform {
    let part = |index: usize| block[index].as_array()[joint as usize % 4];
    Transform {
        position: Vec3::new(part(0), part(1), part(2)),
        rotation: Quat::from_xyzw(part(3), part(4), part(5), part(6)),
        scale: Vec3::new(part(7), part(8), part(9)),
    }
}

/// The product of two affine matrices.
#[inline(always)]
pub(super) fn within(parent: &Mat4, local: &Mat4) -> Mat4 {
    let [x, y, z, origin]: [f32x4; 4] = bytemuck::cast(*parent);
    let turn = |column: glam::Vec4| x * column.x + y * column.y + z * column.z;
    bytemuck::cast([turn(local.x_axis), turn(local.y_axis), turn(local.z_axis), turn(local.w_axis) + origin])
}

impl Pose {
    pub fn at_rest(model: &Model) -> Self {
        let mut pose =
            Self { blocks: vec![Block::default(); model.nodes.len().div_ceil(4)], morphs: model.morphs.clone() };
        let rests = model.nodes.values().map(|node| &node.rest).chain(std::iter::repeat(&Transform::IDENTITY));
        (0..4 * pose.blocks.len() as u32).zip(rests).for_each(|(joint, rest)| pose.set(joint, rest));
        pose
    }

    /// Becomes `other`, keeping its buffers.
    pub fn copy(&mut self, other: &Self) {
        self.blocks.clone_from(&other.blocks);
        self.morphs.clone_from(&other.morphs);
    }

    #[inline]
    pub fn get(&self, joint: u32) -> Transform {
        lane(&self.blocks[joint as usize / 4], joint)
    }

    #[inline]
    pub fn set(&mut self, joint: u32, local: &Transform) {
        let Transform { position: at, rotation: turn, scale } = *local;
        let parts = [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w, scale.x, scale.y, scale.z];
        for (lanes, part) in self.blocks[joint as usize / 4].iter_mut().zip(parts) {
            lanes.as_mut_array()[joint as usize % 4] = part;
        }
    }

    /// Begins a weighted sum with `weight` of itself.
    pub fn weigh(&mut self, weight: f32) {
        self.blocks.as_flattened_mut().iter_mut().for_each(|part| *part *= f32x4::splat(weight));
        self.morphs.iter_mut().for_each(|morph| *morph *= weight);
    }

    /// Adds `weight` of `other` to a sum whose weights so far come to `known`.
    pub fn add(&mut self, other: &Self, [known, weight]: [f32; 2], doubts: &mut Doubts) {
        for ((sum, other), block) in self.blocks.iter_mut().zip(&other.blocks).zip(0..) {
            let lanes = accumulate(sum, other, [known, weight].map(f32x4::splat));
            if lanes != 0 {
                note_doubts(doubts, block, lanes);
            }
        }
        self.morphs.iter_mut().zip(&other.morphs).for_each(|(sum, other)| *sum += other * weight);
    }

    /// Ends a weighted sum.
    pub fn normalize(&mut self) {
        self.blocks.iter_mut().for_each(|block| normalize(&mut block[ROTATION]));
    }

    /// Moves each joint towards `other` by `weight` times its entry in `mask`.
    pub fn overlay(&mut self, other: &Self, (weight, mask): (f32, &[f32]), model: &Model, doubts: &mut Doubts) {
        for (((block, other), mask), index) in self.blocks.iter_mut().zip(&other.blocks).zip(mask.chunks(4)).zip(0..) {
            let share = f32x4::from_array(from_fn(|lane| mask.get(lane).map_or(0.0, |mask| mask * weight)));
            let mut sum = block.map(|part| part * (f32x4::ONE - share));
            let lanes =
                accumulate(&mut sum, other, [f32x4::ONE - share, share]) & share.simd_gt(f32x4::ZERO).to_bitmask();
            if lanes != 0 {
                note_doubts(doubts, index, lanes);
            }
            normalize(&mut sum[ROTATION]);
            *block = sum;
        }
        self.each_morph(weight, mask, model, |own, index| other.morphs[index] - own);
    }

    /// Adds to each joint what `other` differs from `reference` by, in the same shares.
    pub fn add_difference(
        &mut self,
        [other, reference]: [&Self; 2],
        (weight, mask): (f32, &[f32]),
        model: &Model,
        doubts: &mut Doubts,
    ) {
        for (joint, share) in
            (0..).zip(mask).map(|(joint, mask)| (joint, mask * weight)).filter(|&(_, share)| share > 0.0)
        {
            let (base, to, from) = (self.get(joint), other.get(joint), reference.get(joint));
            if to != from {
                let whole = from.rotation.conjugate() * to.rotation;
                doubts.extend((share < 1.0 && whole.w.abs() < DOUBT).then_some(joint));
                let turn = Quat::IDENTITY.slerp(whole, share);
                let position = base.position + (to.position - from.position) * share;
                let scale = base.scale + (to.scale - from.scale) * share;
                self.set(joint, &Transform { position, rotation: (base.rotation * turn).normalize(), scale });
            }
        }
        self.each_morph(weight, mask, model, |_, index| other.morphs[index] - reference.morphs[index]);
    }

    /// Moves one joint a share of the way to a pose.
    pub fn draw_towards(&mut self, joint: u32, local: &Transform, share: f32, doubts: &mut Doubts) {
        let own = self.get(joint);
        if share == 1.0 || own == *local {
            return self.set(joint, local);
        }
        doubts.extend((own.rotation.dot(local.rotation).abs() < DOUBT).then_some(joint));
        let (position, scale) = (own.position.lerp(local.position, share), own.scale.lerp(local.scale, share));
        self.set(joint, &Transform { position, rotation: own.rotation.lerp(local.rotation, share), scale });
    }

    /// Adds its node's share of `change` to each morph weight.
    fn each_morph(&mut self, weight: f32, mask: &[f32], model: &Model, change: impl Fn(f32, usize) -> f32) {
        for (node, mask) in model.nodes.values().zip(mask).take_while(|_| !model.morphs.is_empty()) {
            node.morphs
                .clone()
                .for_each(|index| self.morphs[index] += change(self.morphs[index], index) * mask * weight);
        }
    }

    /// A joint in the model's space, for the few that are wanted before [`Pose::compose`].
    pub fn global(&self, joint: Option<u32>, model: &Model) -> Transform {
        let lineage: smallvec::SmallVec<[u32; 32]> = joint.into_iter().flat_map(|joint| model.lineage(joint)).collect();
        lineage.iter().rev().fold(Transform::IDENTITY, |above, &joint| above.then(&self.get(joint)))
    }

    /// Works out every joint's matrix in the model's space. `links` are each joint that has a parent with it, parents first.
    pub fn compose(&self, links: &[[u32; 2]], matrices: &mut [Mat4]) {
        for (block, four) in self.blocks.iter().zip(matrices.chunks_mut(4)) {
            let [px, py, pz, x, y, z, w, sx, sy, sz] = *block;
            let (x2, y2, z2, one, zero) = (x + x, y + y, z + z, f32x4::ONE, f32x4::ZERO);
            let (xx, xy, xz, yy, yz, zz, wx, wy, wz) =
                (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2, w * x2, w * y2, w * z2);
            let columns = [
                f32x4::transpose([(one - (yy + zz)) * sx, (xy + wz) * sx, (xz - wy) * sx, zero]),
                f32x4::transpose([(xy - wz) * sy, (one - (xx + zz)) * sy, (yz + wx) * sy, zero]),
                f32x4::transpose([(xz + wy) * sz, (yz - wx) * sz, (one - (xx + yy)) * sz, zero]),
                f32x4::transpose([px, py, pz, one]),
            ];
            for (lane, matrix) in four.iter_mut().enumerate() {
                *matrix = bytemuck::cast([columns[0][lane], columns[1][lane], columns[2][lane], columns[3][lane]]);
            }
        }
        for &[joint, parent] in links {
            matrices[joint as usize] = within(&matrices[parent as usize], &matrices[joint as usize]);
        }
    }
}

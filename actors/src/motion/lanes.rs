//! Glides, packed four to a block.

use std::array::from_fn;

use cuework_config::{Easing, Tick, Transform};
use glam::Quat;
use wide::{f32x4, i32x4};

use super::wide::{Quatx4, Transformx4, Vec3x4, half_sin_cos, multiply};
use super::{Glide, Slot};

pub(super) const WIDTH: usize = 4;

/// The offset of each quantity in a block's `values`.
const SHARE: usize = 0;
const SHARE_PER_TICK: usize = 1;
const POSITION: usize = 2;
const TRAVEL: usize = 5;
const SCALE: usize = 8;
const GROWTH: usize = 11;
/// A spin is linear in the sine and cosine of its half angle, so the first needs no quaternion product.
const ROTATION: usize = 14;
const ROTATION_AT_HALF_TURN: usize = 18;
const TURNS: usize = 22;
const VALUES: usize = 23;
/// Two more spins, each an axis and a number of turns.
const MORE_VALUES: usize = 8;

/// Four lanes. Those past the last in use hold stale values, which are evaluated and ignored.
pub(super) struct Block {
    values: [f32x4; VALUES],
    /// The low bits of each glide's first tick.
    since: i32x4,
    pub slots: [Slot; WIDTH],
    pub parents: [Slot; WIDTH],
    easings: [Easing; WIDTH],
    /// Most nodes turn about one axis, and do not pay for three.
    more: Option<Box<[f32x4; MORE_VALUES]>>,
    is_eased: bool,
}

/// One lane, out of its block.
struct Lane {
    values: [f32; VALUES],
    more: [f32; MORE_VALUES],
    since: i32,
    slot: Slot,
    parent: Slot,
    easing: Easing,
}

impl Lane {
    fn new(glide: &Glide, slot: Slot, parent: Slot) -> Self {
        let segment = &glide.segment;
        let first = segment.spins.first().copied().unwrap_or_default();
        let mut values = [0.0; VALUES];
        (values[SHARE], values[SHARE_PER_TICK], values[TURNS]) =
            (glide.share, glide.share_per_tick, first.degrees / 360.0);
        segment.from.position.write_to_slice(&mut values[POSITION..]);
        segment.travel.write_to_slice(&mut values[TRAVEL..]);
        segment.from.scale.write_to_slice(&mut values[SCALE..]);
        segment.growth.write_to_slice(&mut values[GROWTH..]);
        segment.from.rotation.write_to_slice(&mut values[ROTATION..]);
        (Quat::from_vec4(first.axis.extend(0.0)) * segment.from.rotation)
            .write_to_slice(&mut values[ROTATION_AT_HALF_TURN..]);
        let mut more = [0.0; MORE_VALUES];
        for (spin, values) in segment.spins.iter().skip(1).zip(more.chunks_mut(4)) {
            spin.axis.extend(spin.degrees / 360.0).write_to_slice(values);
        }
        Self { values, more, since: glide.since as i32, slot, parent, easing: glide.easing }
    }
}

impl Block {
    fn new() -> Self {
        Self {
            values: [f32x4::ZERO; VALUES],
            since: i32x4::splat(0),
            slots: [Slot::WORLD; WIDTH],
            parents: [Slot::WORLD; WIDTH],
            easings: [Easing::LINEAR; WIDTH],
            more: None,
            is_eased: false,
        }
    }

    fn get(&self, lane: usize) -> Lane {
        Lane {
            values: from_fn(|index| self.values[index].as_array()[lane]),
            more: self.more.as_ref().map_or([0.0; MORE_VALUES], |more| from_fn(|index| more[index].as_array()[lane])),
            since: self.since.as_array()[lane],
            slot: self.slots[lane],
            parent: self.parents[lane],
            easing: self.easings[lane],
        }
    }

    fn set(&mut self, lane: usize, from: &Lane) {
        let copy = |into: &mut [f32x4], from: &[f32]| {
            into.iter_mut().zip(from).for_each(|(into, &value)| into.as_mut_array()[lane] = value)
        };
        copy(&mut self.values, &from.values);
        if self.more.is_some() || from.more != [0.0; MORE_VALUES] {
            copy(&mut **self.more.get_or_insert_default(), &from.more);
        }
        self.since.as_mut_array()[lane] = from.since;
        (self.slots[lane], self.parents[lane], self.easings[lane]) = (from.slot, from.parent, from.easing);
        self.is_eased = self.easings.iter().any(|easing| easing.curve != Easing::LINEAR.curve);
    }

    #[inline(always)]
    fn take<const N: usize>(&self, offset: usize) -> [f32x4; N] {
        from_fn(|index| self.values[offset + index])
    }

    /// The four poses in their parents' spaces. A lane's bits do not depend on its neighbours.
    #[inline(always)]
    pub fn evaluate(&self, tick: Tick) -> Transformx4 {
        let ticks = (i32x4::splat(tick as i32) - self.since).round_float();
        let mut progress = (self.values[SHARE] + ticks * self.values[SHARE_PER_TICK]).fast_min(f32x4::ONE);
        if self.is_eased {
            progress = f32x4::from_array(from_fn(|lane| self.easings[lane].apply(progress.as_array()[lane])));
        }
        let along = |from: Vec3x4, by: Vec3x4| from_fn(|axis| from[axis] + by[axis] * progress);
        let (sin, cos) = half_sin_cos(self.values[TURNS] * progress);
        let (start, half_turn): (Quatx4, Quatx4) = (self.take(ROTATION), self.take(ROTATION_AT_HALF_TURN));
        let mut rotation = from_fn(|part| start[part] * cos + half_turn[part] * sin);
        for &[x, y, z, turns] in self.more.iter().flat_map(|more| more.as_chunks().0) {
            let (sin, cos) = half_sin_cos(turns * progress);
            rotation = multiply([x * sin, y * sin, z * sin, cos], rotation);
        }
        Transformx4 {
            position: along(self.take(POSITION), self.take(TRAVEL)),
            // A neighbour's further spins can only change the sign of a zero here, and adding 0 removes that.
            rotation: rotation.map(|part| part + f32x4::ZERO),
            scale: along(self.take(SCALE), self.take(GROWTH)),
        }
    }
}

/// The glides of the nodes at one depth, with no gaps.
#[derive(Default)]
pub(super) struct Lanes {
    blocks: Vec<Block>,
    len: usize,
}

impl Lanes {
    /// Each block that is in use, and how many of its lanes are.
    pub fn blocks(&self) -> impl Iterator<Item = (&Block, usize)> {
        self.blocks
            .iter()
            .zip((0..self.len).step_by(WIDTH))
            .map(|(block, first)| (block, (self.len - first).min(WIDTH)))
    }

    /// Puts a glide in `lane`, or in a new one, and gives the lane.
    pub fn put(&mut self, lane: Option<u32>, glide: &Glide, slot: Slot, parent: Slot) -> u32 {
        let lane = lane.map_or(self.len, |lane| lane as usize);
        self.len = self.len.max(lane + 1);
        if lane / WIDTH == self.blocks.len() {
            self.blocks.push(Block::new());
        }
        self.blocks[lane / WIDTH].set(lane % WIDTH, &Lane::new(glide, slot, parent));
        lane as u32
    }

    /// Empties `lane` by moving the last into it, and gives the node that was moved.
    pub fn remove(&mut self, lane: u32) -> Slot {
        self.len -= 1;
        let last = self.blocks[self.len / WIDTH].get(self.len % WIDTH);
        self.blocks[lane as usize / WIDTH].set(lane as usize % WIDTH, &last);
        last.slot
    }

    pub fn local(&self, lane: u32, tick: Tick) -> Transform {
        self.blocks[lane as usize / WIDTH].evaluate(tick).scatter()[lane as usize % WIDTH].transform()
    }
}

//! Segments, packed for the SIMD pass. The nodes of a shard that follow the same one share it.

use std::array::from_fn;

use cuework_config::{Curve, Easing};
use glam::{Quat, Vec4};
use hashbrown::HashTable;
use wide::f32x4;
use xxhash_rust::xxh3::xxh3_64;

use super::wide::{Quatx4, Transformx4, half_sin_cos, multiply};
use crate::protocol::Glide;

/// The rows of a course. The fourth value of each of the first four is unrelated to its vector.
const POSITION_AND_PACE: usize = 0;
const TRAVEL_AND_TURNS: usize = 1;
const SCALE_AND_IS_EASED: usize = 2;
const GROWTH_AND_MORE_SPINS: usize = 3;
/// A spin is linear in the sine and cosine of its half angle, so the first needs no quaternion product.
const ROTATION: usize = 4;
const ROTATION_AT_HALF_TURN: usize = 5;
/// Two more spins, each an axis and a number of turns.
const MORE_SPINS: usize = 6;
const ROWS: usize = 8;

pub(super) type Spread = [[f32x4; 4]; ROWS];

/// A segment with its pace and its easing.
pub(super) struct Course {
    rows: [f32x4; ROWS],
    easing: Easing,
    users: u32,
    hash: u32,
}

impl Course {
    fn new(Glide { segment, easing, share_per_tick, .. }: &Glide) -> Self {
        let spin = |index: usize| segment.spins.get(index).copied().unwrap_or_default();
        let more = |index: usize| spin(index).axis.extend(spin(index).degrees / 360.0);
        let rows = [
            segment.from.position.extend(*share_per_tick),
            segment.travel.extend(spin(0).degrees / 360.0),
            segment.from.scale.extend((easing.curve != Curve::Linear).into()),
            segment.growth.extend(segment.spins.len().saturating_sub(1) as f32),
            Vec4::from(segment.from.rotation),
            Vec4::from(Quat::from_vec4(spin(0).axis.extend(0.0)) * segment.from.rotation),
            more(1),
            more(2),
        ];
        let rows = rows.map(|row| f32x4::from_array(row.to_array()));
        Self { rows, easing: *easing, users: 0, hash: xxh3_64(bytemuck::bytes_of(&rows)) as u32 }
    }

    /// To the bit.
    fn is_same(&self, other: &Self) -> bool {
        bytemuck::bytes_of(&self.rows) == bytemuck::bytes_of(&other.rows) && self.easing == other.easing
    }

    /// The table takes bits from both ends of a hash.
    fn wide_hash(&self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.hash)
    }

    /// Four poses in their parents' spaces, `ticks` after each stood at its `share`.
    ///
    /// A pose's bits do not depend on its neighbours.
    #[inline(always)]
    pub fn evaluate(courses: [&Self; 4], share: f32x4, ticks: f32x4) -> Transformx4 {
        let [a, b, c, d] = courses;
        let row = |row: usize| f32x4::transpose([a.rows[row], b.rows[row], c.rows[row], d.rows[row]]);
        Self::evaluate_rows(courses, row, share, ticks)
    }

    /// Its rows for four lanes that all follow it.
    pub fn spread(&self) -> Spread {
        self.rows.map(|row| row.to_array().map(f32x4::splat))
    }

    /// [`Course::evaluate`], for lanes that all follow this one.
    #[inline(always)]
    pub fn evaluate_alike(&self, spread: &Spread, share: f32x4, ticks: f32x4) -> Transformx4 {
        Self::evaluate_rows([self; 4], |row| spread[row], share, ticks)
    }

    #[inline(always)]
    fn evaluate_rows(
        courses: [&Self; 4],
        row: impl Fn(usize) -> [f32x4; 4],
        share: f32x4,
        ticks: f32x4,
    ) -> Transformx4 {
        let ([px, py, pz, pace], [tx, ty, tz, turns]) = (row(POSITION_AND_PACE), row(TRAVEL_AND_TURNS));
        let ([sx, sy, sz, is_eased], [gx, gy, gz, spins]) = (row(SCALE_AND_IS_EASED), row(GROWTH_AND_MORE_SPINS));
        let mut progress = (share + ticks * pace).fast_min(f32x4::ONE);
        if is_eased.simd_gt(f32x4::ZERO).any() {
            progress = ease(courses, progress);
        }
        let (sin, cos) = half_sin_cos(turns * progress);
        let (start, half_turn) = (row(ROTATION), row(ROTATION_AT_HALF_TURN));
        let mut rotation: Quatx4 = from_fn(|part| start[part] * cos + half_turn[part] * sin);
        // Most nodes turn about one axis, and do not pay for three.
        if spins.simd_gt(f32x4::ZERO).any() {
            rotation = spin_on(rotation, [row(MORE_SPINS), row(MORE_SPINS + 1)], progress);
        }
        Transformx4 {
            position: [px + tx * progress, py + ty * progress, pz + tz * progress],
            // A neighbour's further spins can only change the sign of a zero here, and adding 0 removes that.
            rotation: from_fn(|part| rotation[part] + f32x4::ZERO),
            scale: [sx + gx * progress, sy + gy * progress, sz + gz * progress],
        }
    }
}

/// Not inlined, so that the plain path keeps its registers.
#[inline(never)]
fn ease(courses: [&Course; 4], time: f32x4) -> f32x4 {
    f32x4::from_array(from_fn(|lane| courses[lane].easing.apply(time.as_array()[lane])))
}

#[inline(always)]
fn spin_on(mut rotation: Quatx4, spins: [[f32x4; 4]; 2], progress: f32x4) -> Quatx4 {
    for [x, y, z, turns] in spins {
        let (sin, cos) = half_sin_cos(turns * progress);
        rotation = multiply([x * sin, y * sin, z * sin, cos], rotation);
    }
    rotation
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct CourseId(u32);

/// The distinct courses that are in use. Those of a prefab's instances fit in the cache, where a copy each would not.
#[derive(Default)]
pub(super) struct Courses {
    all: Vec<Course>,
    vacant: Vec<CourseId>,
    by_contents: HashTable<CourseId>,
}

impl Courses {
    #[inline(always)]
    pub fn get(&self, id: CourseId) -> &Course {
        &self.all[id.0 as usize]
    }

    /// The course of a glide. It is kept until it has been released as often as it was acquired.
    pub fn acquire(&mut self, glide: &Glide) -> CourseId {
        let (course, Self { all, vacant, by_contents }) = (Course::new(glide), self);
        let hash = course.wide_hash();
        let id = by_contents.find(hash, |id| all[id.0 as usize].is_same(&course)).copied().unwrap_or_else(|| {
            let id = vacant.pop().unwrap_or(CourseId(all.len() as u32));
            match all.get_mut(id.0 as usize) {
                Some(place) => *place = course,
                None => all.push(course),
            }
            *by_contents.insert_unique(hash, id, |id| all[id.0 as usize].wide_hash()).get()
        });
        all[id.0 as usize].users += 1;
        id
    }

    pub fn release(&mut self, id: CourseId) {
        let course = &mut self.all[id.0 as usize];
        course.users -= 1;
        if course.users == 0
            && let Ok(entry) = self.by_contents.find_entry(course.wide_hash(), |&listed| listed == id)
        {
            self.vacant.push(entry.remove().0);
        }
    }
}

//! The nodes that glide, and their world poses four at a time.

use std::array::from_fn;

use cuework_config::{Tick, Transform};
use wide::{f32x4, i32x4};

use super::NodeSlot;
use super::course::{Course, CourseId, Courses};
use super::wide::Transformx4;
use crate::protocol::{NodeId, Pose};

pub(super) const WIDTH: usize = 4;

/// Where one node is on its course.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub slot: NodeSlot,
    pub parent: NodeSlot,
    pub course: CourseId,
    /// The low bits of the glide's first tick.
    pub since: i32,
    pub share: f32,
}

impl Lane {
    pub fn local(&self, courses: &Courses, tick: Tick) -> Transform {
        locals([self; WIDTH], courses, tick).scatter()[0].transform()
    }
}

#[inline(always)]
fn locals([a, b, c, d]: [&Lane; WIDTH], courses: &Courses, tick: Tick) -> Transformx4 {
    let ticks = (i32x4::splat(tick as i32) - i32x4::from_array([a.since, b.since, c.since, d.since])).round_float();
    let courses = [courses.get(a.course), courses.get(b.course), courses.get(c.course), courses.get(d.course)];
    Course::evaluate(courses, f32x4::from_array([a.share, b.share, c.share, d.share]), ticks)
}

/// The world poses of one to four lanes, with no ids or flags. The last fills any room that is left.
#[inline(always)]
pub(super) fn worlds(block: &[Lane], courses: &Courses, poses: &[Pose], tick: Tick) -> [Pose; WIDTH] {
    let lanes: [&Lane; WIDTH] = from_fn(|lane| &block[lane.min(block.len() - 1)]);
    let locals = locals(lanes, courses, tick);
    let parents = Transformx4::gather(from_fn(|lane| &poses[lanes[lane].parent.get()]));
    let (mut worlds, uneven) = (parents.then(&locals).scatter(), parents.uneven_lanes());
    for lane in (0..WIDTH).take_while(|_| uneven != 0).filter(|lane| uneven >> lane & 1 == 1) {
        worlds[lane] = stretched(lanes[lane], courses, poses, tick);
    }
    worlds
}

#[cold]
fn stretched(lane: &Lane, courses: &Courses, poses: &[Pose], tick: Tick) -> Pose {
    Pose::new(NodeId(0), 0, &poses[lane.parent.get()].transform().then(&lane.local(courses, tick)))
}

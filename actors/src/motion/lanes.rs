//! The nodes that glide, and their world poses four at a time.

use std::array::from_fn;

use cuework_config::{Tick, Transform};
use wide::{f32x4, i32x4};

use super::NodeSlot;
use super::course::{Course, CourseId, Courses, Spread};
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

/// How far each lane was on its course, and the ticks since.
#[inline(always)]
fn times([a, b, c, d]: [&Lane; WIDTH], tick: Tick) -> (f32x4, f32x4) {
    let ticks = (i32x4::splat(tick as i32) - i32x4::from_array([a.since, b.since, c.since, d.since])).round_float();
    (f32x4::from_array([a.share, b.share, c.share, d.share]), ticks)
}

#[inline(always)]
fn locals(lanes @ [a, b, c, d]: [&Lane; WIDTH], courses: &Courses, tick: Tick) -> Transformx4 {
    let courses = [courses.get(a.course), courses.get(b.course), courses.get(c.course), courses.get(d.course)];
    let (share, ticks) = times(lanes, tick);
    Course::evaluate(courses, share, ticks)
}

/// The world poses of one to four lanes, with no ids or flags. The last fills any room that is left.
pub(super) fn worlds(block: &[Lane], courses: &Courses, poses: &[Pose], tick: Tick) -> [Pose; WIDTH] {
    let lanes: [&Lane; WIDTH] = from_fn(|lane| &block[lane.min(block.len() - 1)]);
    place(lanes, &locals(lanes, courses, tick), courses, poses, tick)
}

/// Gives `write` the world poses of all of `lanes`, with the same bits as [`worlds`].
#[inline(always)]
pub(super) fn pass(
    lanes: &[Lane],
    (courses, tick): (&Courses, Tick),
    poses: &mut [Pose],
    mut write: impl FnMut(&mut [Pose], &Lane, &Pose),
) {
    let (blocks, rest) = lanes.as_chunks::<WIDTH>();
    // Neighbours are often of one prefab and on one course, which then need not be taken apart for each.
    let mut last = None::<(CourseId, Spread)>;
    for block in blocks {
        let (lanes, course) = (block.each_ref(), block[0].course);
        let locals = if block[1..].iter().all(|lane| lane.course == course) {
            let spread = match &mut last {
                Some((known, spread)) if *known == course => spread,
                last => &mut last.insert((course, courses.get(course).spread())).1,
            };
            let (share, ticks) = times(lanes, tick);
            courses.get(course).evaluate_alike(spread, share, ticks)
        } else {
            locals(lanes, courses, tick)
        };
        let worlds = place(lanes, &locals, courses, poses, tick);
        block.iter().zip(&worlds).for_each(|(lane, world)| write(poses, lane, world));
    }
    if !rest.is_empty() {
        rest.iter().zip(&worlds(rest, courses, poses, tick)).for_each(|(lane, world)| write(poses, lane, world));
    }
}

/// Takes local poses to the world.
#[inline(always)]
fn place(lanes: [&Lane; WIDTH], locals: &Transformx4, courses: &Courses, poses: &[Pose], tick: Tick) -> [Pose; WIDTH] {
    let parents = Transformx4::gather(from_fn(|lane| &poses[lanes[lane].parent.get()]));
    if parents.only_shift() {
        return parents.shift(locals).scatter();
    }
    let (mut worlds, uneven) = (parents.then(locals).scatter(), parents.uneven_lanes());
    for lane in (0..WIDTH).take_while(|_| uneven != 0).filter(|lane| uneven >> lane & 1 == 1) {
        worlds[lane] = stretched(lanes[lane], courses, poses, tick);
    }
    worlds
}

#[cold]
fn stretched(lane: &Lane, courses: &Courses, poses: &[Pose], tick: Tick) -> Pose {
    Pose::new(NodeId(0), 0, &poses[lane.parent.get()].transform().then(&lane.local(courses, tick)))
}

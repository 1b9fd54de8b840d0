//! Picks a velocity that misses the neighbours and the walls, and keeps a step from ending in anyone.

use glam::Vec2;
use smallvec::SmallVec;
use wide::f32x8;

use super::{HORIZON, Member};

/// The velocities that are tried, as seen from a wanted one of 1 along X, each after how far it is from that.
///
/// They turn by up to 110 degrees at full and half pace. Standing still is dearer, or two that meet would both wait.
const SWERVES: [(f32, Vec2); 14] = [
    (0.140, Vec2::new(0.990, 0.139)),
    (0.313, Vec2::new(0.951, 0.309)),
    (0.500, Vec2::new(0.500, 0.000)),
    (0.510, Vec2::new(0.495, 0.070)),
    (0.547, Vec2::new(0.476, 0.155)),
    (0.551, Vec2::new(0.848, 0.530)),
    (0.634, Vec2::new(0.424, 0.265)),
    (0.779, Vec2::new(0.321, 0.383)),
    (0.845, Vec2::new(0.642, 0.766)),
    (0.996, Vec2::new(0.129, 0.483)),
    (1.218, Vec2::new(0.259, 0.966)),
    (1.262, Vec2::new(-0.171, 0.470)),
    (1.600, Vec2::new(0.000, 0.000)),
    (1.638, Vec2::new(-0.342, 0.940)),
];
/// What a wall in the way costs, where a velocity as far from the wanted one as that is long costs 1.
const WALL_COST: f32 = 1.5;

/// The neighbours, one in each lane. The other lanes are at no offset, so nothing closes on them.
struct Threats {
    offset: [f32x8; 2],
    velocity: [f32x8; 2],
    /// The squared distance less the squared spacing.
    gap: f32x8,
}

impl Threats {
    fn new<'a>(own: &Member, squeeze: f32, neighbours: impl Iterator<Item = &'a Member>) -> Self {
        let mut lanes = [[0.0; 8]; 5];
        for (lane, other) in neighbours.enumerate() {
            (lanes[0][lane], lanes[1][lane]) = (other.flat() - own.flat()).into();
            (lanes[2][lane], lanes[3][lane]) = other.velocity.into();
            lanes[4][lane] = (own.radius + other.radius) * squeeze;
        }
        let [x, y, along_x, along_y, spacing] = lanes.map(f32x8::from);
        Self { offset: [x, y], velocity: [along_x, along_y], gap: x * x + y * y - spacing * spacing }
    }

    /// When the first of them comes within the spacing of someone at `velocity`. It is infinite if none does.
    fn time_to_meet(&self, velocity: Vec2) -> f32 {
        let (x, y) = (velocity.x - self.velocity[0], velocity.y - self.velocity[1]);
        let (closing, squared_speed) = (self.offset[0] * x + self.offset[1] * y, x * x + y * y);
        let discriminant = closing * closing - squared_speed * self.gap;
        let meets = closing.simd_gt(f32x8::ZERO) & discriminant.simd_gt(f32x8::ZERO);
        let times = meets.select((closing - discriminant.sqrt()) / squared_speed, f32x8::splat(f32::INFINITY));
        times.to_array().into_iter().fold(f32::INFINITY, f32::min).max(0.0)
    }
}

/// What a walker is after.
pub(super) struct Wish {
    pub velocity: Vec2,
    /// Seconds until it is there, after which nothing counts.
    pub seconds: f32,
    /// The share of the usual spacing that it keeps.
    pub squeeze: f32,
}

/// The velocity nearest to the wanted one that keeps clear of the neighbours, as far as one does.
///
/// `is_open` says whether a straight move meets no wall. A swerve is no good unless it has room to get past.
pub(super) fn steer<'a>(
    own: &Member,
    wish: &Wish,
    neighbours: impl Iterator<Item = &'a Member>,
    is_open: impl Fn(Vec2) -> bool,
) -> Vec2 {
    let (wanted, threats) = (wish.velocity, Threats::new(own, wish.squeeze, neighbours));
    let meeting = threats.time_to_meet(wanted);
    if wanted == Vec2::ZERO || meeting >= wish.seconds.min(HORIZON) {
        return wanted;
    }
    let (speed, limit) = (wanted.length(), wish.seconds.min(HORIZON));
    // A little is added for changing its mind, or it would dither between two ways round that are as good.
    let cost = |velocity: Vec2, swerve: f32| {
        let time = threats.time_to_meet(velocity);
        swerve
            + 0.1 * velocity.distance(own.velocity) / speed
            + if time < limit { 0.3 + 0.25 / (time + 0.05) } else { 0.0 }
    };
    let mut best = (cost(wanted, 0.0), wanted);
    let passing = (meeting * speed + own.radius).min(wish.seconds * speed);
    for (swerve, turn) in SWERVES {
        if swerve >= best.0 {
            break;
        }
        // The right comes first, and wins a tie.
        for turn in [turn, turn.with_y(-turn.y)].into_iter().take(if turn.y == 0.0 { 1 } else { 2 }) {
            let velocity = turn.rotate(wanted);
            let cost = cost(velocity, swerve);
            if cost < best.0 {
                let cost =
                    if turn.y == 0.0 || is_open(velocity.normalize() * passing) { cost } else { cost + WALL_COST };
                best = if cost < best.0 { (cost, velocity) } else { best };
            }
        }
    }
    best.1
}

/// `motion`, less whatever would take it into a neighbour. `slide` keeps a move on the mesh.
pub(super) fn keep_clear(
    own: &Member,
    (mut motion, squeeze): (Vec2, f32),
    neighbours: &[&Member],
    mut slide: impl FnMut(Vec2) -> Vec2,
) -> Vec2 {
    if neighbours.is_empty() {
        return slide(motion);
    }
    let reach = motion.length();
    let limits = neighbours.iter().filter_map(|other| {
        let (towards, distance) = (other.flat() - own.flat()).normalize_and_length();
        let room = distance - (own.radius + other.radius) * squeeze;
        (distance > 0.0 && room < reach).then_some((towards, room.max(0.0)))
    });
    let limits: SmallVec<[(Vec2, f32); 8]> = limits.collect();
    for _ in 0..3 {
        for &(towards, room) in &limits {
            motion -= towards * (motion.dot(towards) - room).max(0.0);
        }
        motion = slide(motion);
        if limits.iter().all(|&(towards, room)| motion.dot(towards) <= room + 1e-4) {
            return motion;
        }
    }
    let share =
        limits.iter().map(|&(towards, room)| if motion.dot(towards) > room { room / motion.dot(towards) } else { 1.0 });
    slide(motion * share.fold(1.0, f32::min))
}

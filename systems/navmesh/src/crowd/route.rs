//! A way as a walker follows it.

use std::collections::VecDeque;

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::narrows::{Narrows, survey};
use crate::{Gates, Navmesh, Spot};

/// Metres by which a walker rounds a corner more widely than it must, where there is room. It so keeps off the wall.
const BERTH: f64 = 0.06;
/// Metres from a corner within which a walker looks past it.
const LOOK_AHEAD: f32 = 1.2;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Corner {
    point: Vec3,
    /// Metres from it to the end.
    left: f32,
    /// 1 if the way turns left there, and −1 if right.
    turn: f32,
}

/// The part of a way that is still ahead.
#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    /// The last is the end, so there is always one.
    corners: VecDeque<Corner>,
    pub(super) narrows: VecDeque<Narrows>,
}

/// Where a walker is on its route.
#[derive(Clone, Copy)]
pub struct Leg {
    /// The corner that it heads for.
    pub corner: Vec2,
    /// Metres to the end.
    pub left: f32,
}

fn widened(mesh: &Navmesh, [before, corner, after]: [Spot; 3], gates: Gates<'_>) -> Vec3 {
    let (into, out) =
        ((corner.point - before.point).normalize_or_zero(), (after.point - corner.point).normalize_or_zero());
    let away = (into + out).normalize_or_zero().perp() * -into.perp_dot(out).signum();
    let inside = Spot::new(corner.polygon, mesh.polygon(corner.polygon).nearest(corner.point));
    let far = mesh.slide(inside, corner.point + away * (2.0 * BERTH), gates);
    mesh.polygon(corner.polygon).lift(inside.point.midpoint(far.point))
}

impl Route {
    /// Straight through some points, whatever is in the way. There must be at least one.
    pub fn through(points: &[Vec3]) -> Self {
        let mut corners = VecDeque::<Corner>::with_capacity(points.len());
        for &point in points.iter().rev() {
            let left = corners.front().map_or(0.0, |next| next.left + next.point.xz().distance(point.xz()));
            corners.push_front(Corner { point, left, turn: 0.0 });
        }
        Self { corners, narrows: VecDeque::new() }
    }

    /// By the corners of a walk, for a walker that keeps `radius` from others.
    pub fn along(mesh: &Navmesh, corners: &[Spot], radius: f32, gates: Gates<'_>) -> Self {
        let turns = corners.windows(3).map(|three| widened(mesh, [three[0], three[1], three[2]], gates));
        let mut route = Self::through(&turns.chain([mesh.lift(corners[corners.len() - 1])]).collect::<Vec<_>>());
        for (corner, three) in route.corners.iter_mut().zip(corners.windows(3)) {
            corner.turn = (three[1].point - three[0].point).perp_dot(three[2].point - three[1].point).signum() as f32;
        }
        route.narrows =
            survey(mesh, corners[0], route.corners.iter().map(|corner| (corner.point.xz(), corner.left)), radius);
        route
    }

    /// The corners that are still ahead.
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.corners.iter().map(|corner| corner.point)
    }

    /// Where it ends.
    #[inline]
    pub fn end(&self) -> Vec3 {
        self.corners[self.corners.len() - 1].point
    }

    /// The leg from a place to the next corner.
    #[inline]
    pub fn leg(&self, from: Vec2) -> Leg {
        let Corner { point, left, .. } = self.corners[0];
        Leg { corner: point.xz(), left: left + point.xz().distance(from) }
    }

    /// Drops the corners that have been reached, or that `is_clear` finds a straight way past.
    pub(super) fn drop_corners(&mut self, own: Vec2, reach: f32, is_clear: impl Fn(Vec3) -> bool) {
        while let Some(after) = self.corners.get(1) {
            let (corner, turn) = (self.corners[0].point.xz(), self.corners[0].turn);
            // The wall is on the inside of the turn, so a line that cuts far in is not worth a look.
            let may_clear =
                || turn * (after.point.xz() - own).normalize_or_zero().perp_dot(own - corner) < BERTH as f32;
            let distance = corner.distance_squared(own);
            if distance > reach * reach && !(distance < LOOK_AHEAD * LOOK_AHEAD && may_clear() && is_clear(after.point))
            {
                break;
            }
            self.corners.pop_front();
        }
    }

    pub(super) fn next_corner(&self) -> Vec3 {
        self.corners[0].point
    }
}

/// Whether a straight line leads from a spot to within `slack` of a point, on that point's storey.
pub(super) fn leads_to(mesh: &Navmesh, from: Spot, (point, slack): (Vec3, f64), gates: Gates<'_>) -> bool {
    let target: DVec2 = point.xz().as_dvec2();
    let end = mesh.cast(from, target, gates);
    end.point.distance_squared(target) <= slack * slack
        && (mesh.lift(end).y - point.y).abs() < mesh.profile.height / 2.0
}

//! Finds a route: A* gives a corridor of polygons, lines of sight straighten it, and a funnel pulls it taut.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use glam::{Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::mesh::{Navmesh, Spot, side};
use super::state::Route;
use crate::physics::Physics;

/// Each round takes out one needless corner.
const MAX_SHORTCUTS: usize = 32;
/// A route gets a point where the ground strays this far from the straight line, in metres.
const HEIGHT_TOLERANCE: f32 = 0.3;

/// A point this far into a wall, in metres, is on it.
const ON_THE_WALL: f32 = 0.05;

/// A corner of a taut path, and the position in the corridor of the polygon that the path goes on in.
type Corner = (Vec3, usize);

/// Where the line from `from` to `to` crosses an edge, or the end of the edge that is nearest to that.
fn crossing([a, b]: [Vec3; 2], from: Vec3, to: Vec3) -> Vec3 {
    let [before, after] = [a, b].map(|end| side(from.xz(), to.xz(), end.xz()));
    let cost = |end: Vec3| end.distance(from) + end.distance(to);
    match before * after < 0.0 {
        true => a.lerp(b, before / (before - after)),
        false if cost(a) <= cost(b) => a,
        false => b,
    }
}

impl Navmesh {
    /// The way to the mesh's nearest spot to `aim` that no wall parts from it. If `aim` is where an object is, and
    /// that spot is out of reach on top of something, the floor beside it will do.
    pub(super) fn approach(
        &self,
        from: Spot,
        (aim, object): (Vec3, Option<ObjectId>),
        (store, physics): (&ActorStore, Option<&Physics>),
        allows: impl Fn(u32) -> bool,
    ) -> Option<Route> {
        let is_beside = |spot: &Spot| {
            // At head height, so that furniture is no wall, and short of an object, which may be set into one.
            let head = spot.point + Vec3::Y * (self.spec.agent_height - 2.0 * self.spec.cell_height);
            let (way, length) = (aim - spot.point).with_y(0.0).normalize_and_length();
            let length = length - if object.is_some() { self.spec.agent_radius } else { ON_THE_WALL };
            length <= 0.0 || !physics.is_some_and(|physics| physics.is_walled(store, [head, way], length, object))
        };
        let mut spots = self.spots(aim).filter(is_beside);
        let nearest = spots.next()?;
        let below = spots.filter(|spot| object.is_some() && spot.point.y < nearest.point.y - self.spec.agent_climb);
        [nearest].into_iter().chain(below).find_map(|to| self.route(from, to, &allows))
    }

    /// The whole way from `from` to `to`, or nothing. `allows` judges passages.
    fn route(&self, from: Spot, to: Spot, allows: impl Fn(u32) -> bool) -> Option<Route> {
        let mut corridor = self.corridor(from, to, &allows)?;
        let mut corners = self.funnel(&corridor, from.point, to.point);
        let mut first = 0;
        for _ in 0..MAX_SHORTCUTS {
            let Some((at, straighter)) = (first..corners.len().saturating_sub(2))
                .find_map(|at| Some((at, self.shortcut(&corridor, &corners[at..], &allows)?)))
            else {
                break;
            };
            (first, corners, corridor) = (at, self.funnel(&straighter, from.point, to.point), straighter);
        }

        let mut route = Route { corners: Default::default(), passages: Default::default(), aim: to.point };
        for leg in corners.windows(2) {
            let ((start, entered), (end, left)) = (leg[0], leg[1]);
            let mut points = Vec::new();
            for pair in corridor[entered..=left.min(corridor.len() - 1)].windows(2) {
                let [here, next] = [pair[0], pair[1]].map(|polygon| self.polygon(polygon));
                let point = next.lift(crossing(self.portal(pair[0], pair[1]), start, end).xz());
                route
                    .passages
                    .extend(next.passage.filter(|_| next.passage != here.passage).map(|passage| (passage, point)));
                points.push(point);
            }
            keep_bends(start, &points, end, &mut route);
        }
        Some(route)
    }

    /// The edge from one polygon into the next. Its first end is on the right.
    fn portal(&self, from: u32, into: u32) -> [Vec3; 2] {
        self.polygon(from)
            .edges()
            .find(|&(_, across)| across == Some(into))
            .expect("a corridor's polygons are neighbours")
            .0
    }

    fn corridor(&self, from: Spot, to: Spot, allows: &impl Fn(u32) -> bool) -> Option<Vec<u32>> {
        // For each polygon reached: the cost, where it was entered, and from which. Costs are not negative, so their bits sort.
        let mut reached = FxHashMap::from_iter([(from.polygon, (0.0f32, from.point, from.polygon, false))]);
        let mut open = BinaryHeap::from([Reverse((0, from.polygon))]);
        while let Some(Reverse((_, polygon))) = open.pop() {
            if polygon == to.polygon {
                let back = std::iter::successors(Some(polygon), |&at| (at != from.polygon).then(|| reached[&at].2));
                return Some(back.collect::<Vec<_>>().into_iter().rev().collect());
            }
            let (cost, entry, _, is_done) = reached.get_mut(&polygon)?;
            let (cost, entry, false) = (*cost, *entry, std::mem::replace(is_done, true)) else { continue };
            for (edge, across) in self.polygon(polygon).edges().filter_map(|(edge, across)| Some((edge, across?))) {
                let point = crossing(edge, entry, to.point);
                let cost = cost + entry.distance(point);
                let is_better = |&(known, at, _, is_done): &(f32, Vec3, u32, bool)| {
                    !is_done && cost + point.distance(to.point) < known + at.distance(to.point)
                };
                if reached.get(&across).is_none_or(is_better) && self.may_enter(from, across, allows) {
                    reached.insert(across, (cost, point, polygon, false));
                    open.push(Reverse(((cost + point.distance(to.point)).to_bits(), across)));
                }
            }
        }
        None
    }

    /// The shortest path inside a corridor, with its start and end.
    fn funnel(&self, corridor: &[u32], start: Vec3, end: Vec3) -> Vec<Corner> {
        let portals: Vec<[Vec3; 2]> =
            corridor.windows(2).map(|pair| self.portal(pair[0], pair[1])).chain([[end; 2]]).collect();
        let mut corners = vec![(start, 0)];
        // The right and left sides of the funnel.
        let (mut apex, mut sides, mut next) = (start, [(start, 0); 2], 0);
        'portals: while let Some(portal) = portals.get(next) {
            next += 1;
            for (this, sign) in [(0, 1.0), (1, -1.0)] {
                let (point, own, other) = (portal[this], sides[this].0, sides[1 - this].0);
                if sign * side(apex.xz(), own.xz(), point.xz()) < 0.0 {
                    continue;
                }
                if own.xz() == apex.xz()
                    || other.xz() == apex.xz()
                    || sign * side(apex.xz(), other.xz(), point.xz()) <= 0.0
                {
                    sides[this] = (point, next);
                } else {
                    (apex, next) = sides[1 - this];
                    corners.push((apex, next));
                    sides = [(apex, next); 2];
                    continue 'portals;
                }
            }
        }
        corners.pop_if(|last| last.1 == portals.len());
        corners.push((end, corridor.len() - 1));
        corners
    }

    /// The corridor with the way from the first of `corners` to the third made straight, if nothing stands between them.
    fn shortcut(&self, corridor: &[u32], corners: &[Corner], allows: &impl Fn(u32) -> bool) -> Option<Vec<u32>> {
        let ((start, entered), (end, _)) = (corners[0], corners[2]);
        let straight = self.trace(Spot { polygon: corridor[entered], point: start }, end.xz(), allows)?;
        // The line may end on another storey, which the corridor does not come to.
        let rejoined =
            corridor.iter().rposition(|polygon| Some(polygon) == straight.last()).filter(|&at| at >= corners[1].1)?;
        Some([&corridor[..entered], &straight, &corridor[rejoined + 1..]].concat())
            .filter(|straighter| straighter != corridor)
    }
}

/// Adds those of `points` at which the ground bends, and then `end`.
fn keep_bends(start: Vec3, points: &[Vec3], end: Vec3, route: &mut Route) {
    let length = start.xz().distance(end.xz()).max(f32::MIN_POSITIVE);
    let strays = |point: &Vec3| (point.y - start.lerp(end, point.xz().distance(start.xz()) / length).y).abs();
    let worst = points.iter().map(strays).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    match worst.filter(|&(_, height)| height > HEIGHT_TOLERANCE) {
        Some((at, _)) => {
            keep_bends(start, &points[..at], points[at], route);
            keep_bends(points[at], &points[at + 1..], end, route);
        }
        None => route.corners.push_back(end),
    }
}

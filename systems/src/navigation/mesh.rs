//! The navmesh, and moving about on it. Sideways geometry is in X and Z.

use cuework_actors::protocol::ObjectId;
use cuework_config::Bounds;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::keys::NavmeshSettings;
use crate::geometry::Grid;

/// How far beyond the agent's radius a point may be from the mesh and still be put on it.
const SNAP_SIDEWAYS: f32 = 1.0;
/// How far beyond the agent's height a point may be above or below the mesh and still be put on it.
const SNAP_UP: f32 = 0.7;
/// The most polygons that one step's move looks at.
const MAX_LOCAL_POLYGONS: usize = 48;

pub(crate) struct Navmesh {
    pub(super) polygons: Vec<Polygon>,
    pub(super) passages: Vec<Passage>,
    pub(super) spec: NavmeshSettings,
    index: Grid<u32>,
}

/// One of the two sides of a doorway.
pub(super) struct Passage {
    pub object: ObjectId,
    /// The centre of the whole doorway.
    pub center: Vec3,
}

/// A convex piece of floor.
pub(super) struct Polygon {
    /// In the order that has the inside on the positive side of each edge.
    pub corners: Vec<Vec3>,
    /// Across the edge from each corner to the next.
    pub neighbours: Vec<Option<u32>>,
    /// Triangles that follow the ground more closely than the corners do.
    surface: Vec<[Vec3; 3]>,
    pub passage: Option<u32>,
}

/// A point on the mesh.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Spot {
    pub polygon: u32,
    pub point: Vec3,
}

/// Twice the signed area of a triangle.
pub(super) fn side(a: Vec2, b: Vec2, point: Vec2) -> f32 {
    (b - a).perp_dot(point - a)
}

fn nearest_on_edge([a, b]: [Vec3; 2], point: Vec2) -> Vec3 {
    let along = (b - a).xz();
    a.lerp(b, ((point - a.xz()).dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0))
}

impl Polygon {
    pub fn new(
        mut corners: Vec<Vec3>,
        mut neighbours: Vec<Option<u32>>,
        surface: Vec<[Vec3; 3]>,
        passage: Option<u32>,
    ) -> Self {
        if corners.windows(2).map(|edge| side(corners[0].xz(), edge[0].xz(), edge[1].xz())).sum::<f32>() < 0.0 {
            corners.reverse();
            neighbours.reverse();
            neighbours.rotate_left(1);
        }
        Self { corners, neighbours, surface, passage }
    }

    /// Each edge with what lies across it.
    pub fn edges(&self) -> impl Iterator<Item = ([Vec3; 2], Option<u32>)> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).zip(&self.neighbours).map(|((&a, &b), &across)| ([a, b], across))
    }

    pub fn center(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / self.corners.len() as f32
    }

    /// The point of it that is nearest to `point`, seen from above.
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        if self.edges().all(|([a, b], _)| side(a.xz(), b.xz(), point) >= 0.0) {
            return point;
        }
        let on_edges = self.edges().map(|(edge, _)| nearest_on_edge(edge, point).xz());
        on_edges.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point))).unwrap_or(point)
    }

    /// `point`, which is inside it, at the height of the ground.
    pub fn lift(&self, point: Vec2) -> Vec3 {
        let weigh = |&[a, b, c]: &[Vec3; 3]| {
            let weights =
                Vec3::new(side(b.xz(), c.xz(), point), side(c.xz(), a.xz(), point), side(a.xz(), b.xz(), point));
            let weights = weights / weights.element_sum();
            weights
                .is_finite()
                .then(|| (weights.min_element(), weights.clamp(Vec3::ZERO, Vec3::ONE), Vec3::new(a.y, b.y, c.y)))
        };
        let best = self.surface.iter().filter_map(weigh).max_by(|a, b| a.0.total_cmp(&b.0));
        let height = best.map_or(self.center().y, |(_, weights, heights)| weights.dot(heights) / weights.element_sum());
        Vec3::new(point.x, height, point.y)
    }
}

impl Navmesh {
    pub(super) fn new(polygons: Vec<Polygon>, passages: Vec<Passage>, spec: NavmeshSettings) -> Self {
        let mut index = Grid::default();
        for (id, polygon) in (0..).zip(&polygons) {
            let points = polygon.corners.iter().chain(polygon.surface.iter().flatten());
            points
                .map(|&point| Bounds::around(point, Vec3::ZERO))
                .reduce(Bounds::union)
                .and_then(|bounds| index.put(id, bounds));
        }
        Self { polygons, passages, spec, index }
    }

    pub(super) fn polygon(&self, id: u32) -> &Polygon {
        &self.polygons[id as usize]
    }

    /// The nearest spot, if there is one near.
    pub(super) fn locate(&self, point: Vec3) -> Option<Spot> {
        self.spots(point).next()
    }

    /// A spot on each polygon that is near, the nearest first.
    pub(super) fn spots(&self, point: Vec3) -> impl Iterator<Item = Spot> + use<> {
        let (sideways, up) = (self.spec.agent_radius + SNAP_SIDEWAYS, self.spec.agent_height + SNAP_UP);
        let mut found: SmallVec<[(f32, Spot); 8]> = SmallVec::new();
        self.index.near(Bounds::around(point, Vec3::new(sideways, up, sideways)), |id, _| {
            let spot = Spot { polygon: id, point: self.polygon(id).lift(self.polygon(id).nearest(point.xz())) };
            let offset = spot.point - point;
            // Something on a shelf or a wall belongs to the floor under it, not to the storey above.
            let cost = offset.xz().length()
                + if offset.y > self.spec.agent_climb { 2.0 * offset.y } else { offset.y.abs() / 4.0 };
            if offset.xz().length() <= sideways && offset.y.abs() <= up {
                found.push((cost, spot));
            }
        });
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.polygon.cmp(&b.1.polygon)));
        found.into_iter().map(|(_, spot)| spot)
    }

    /// The spot nearest to `target` that can be reached from `from` without a detour. `allows` judges passages.
    pub(super) fn slide(&self, from: Spot, target: Vec2, allows: impl Fn(u32) -> bool) -> Spot {
        let (middle, reach) = (from.point.xz().midpoint(target), from.point.xz().distance(target) / 2.0 + 1e-3);
        let mut found: SmallVec<[u32; 8]> = smallvec![from.polygon];
        let (mut best, mut next) = ((f32::MAX, from.polygon, from.point.xz()), 0);
        while let Some(&id) = found.get(next).filter(|_| next < MAX_LOCAL_POLYGONS) {
            let nearest = self.polygon(id).nearest(target);
            if nearest.distance_squared(target) < best.0 {
                best = (nearest.distance_squared(target), id, nearest);
            }
            if best.0 <= 0.0 {
                break;
            }
            for (edge, across) in self.polygon(id).edges() {
                let is_near = nearest_on_edge(edge, middle).xz().distance(middle) <= reach;
                found
                    .extend(across.filter(|&across| {
                        is_near && !found.contains(&across) && self.may_enter(from, across, &allows)
                    }));
            }
            next += 1;
        }
        Spot { polygon: best.1, point: self.polygon(best.1).lift(best.2) }
    }

    /// Whoever is in a passage may always leave it.
    pub(super) fn may_enter(&self, from: Spot, polygon: u32, allows: &impl Fn(u32) -> bool) -> bool {
        self.polygon(polygon)
            .passage
            .is_none_or(|passage| Some(passage) == self.polygon(from.polygon).passage || allows(passage))
    }

    /// The polygons under the straight line from `from` to `target`, unless a wall is in the way.
    pub(super) fn trace(&self, from: Spot, target: Vec2, allows: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
        // A corner belongs to several polygons, so the line starts a little way into this one.
        let start = from.point.xz().move_towards(self.polygon(from.polygon).center().xz(), 2e-3);
        let mut crossed = vec![from.polygon];
        while crossed.len() <= self.polygons.len() {
            let exits = self.polygon(*crossed.last()?).edges().filter_map(|([a, b], across)| {
                let [before, after] = [start, target].map(|point| side(a.xz(), b.xz(), point));
                (after < -2e-3 * a.xz().distance(b.xz()) && before > after)
                    .then_some((before / (before - after), across))
            });
            match exits.min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))) {
                None => return Some(crossed),
                Some((_, across)) => crossed.push(across.filter(|&across| self.may_enter(from, across, &allows))?),
            }
        }
        None
    }
}

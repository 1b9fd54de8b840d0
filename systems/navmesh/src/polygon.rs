//! Convex pieces of floor.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::tiling::bounds;
use crate::{Label, TileKey};

/// Metres. Edges that are this near to one line are on it, and a shorter stretch is no edge.
pub(crate) const SAME: f64 = 1e-6;
/// Metres that a point is kept inside its polygon, so that it belongs to no other.
const INSET: f64 = 1e-4;
/// Metres from an edge within which a point is not yet inside.
pub(crate) const ON_THE_EDGE: f64 = 1e-6;

/// Names a polygon, until its tile is baked again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolygonId {
    /// The tile that it is in.
    pub tile: TileKey,
    pub(crate) index: u32,
}

/// The height of the floor under a region's polygons.
pub(crate) enum Ground {
    /// It is this everywhere.
    Level(f32),
    /// It is close enough to this everywhere.
    Rough(f32),
    Uneven(HeightGrid),
}

pub(crate) struct HeightGrid {
    origin: DVec2,
    cell: f64,
    size: UVec2,
    heights: Vec<f32>,
}

/// A polygon before it is joined to its neighbours.
#[derive(Clone)]
pub(crate) struct Piece {
    /// Anticlockwise.
    pub corners: Arc<[DVec2]>,
    pub bounds: [DVec2; 2],
    pub ground: Arc<Ground>,
    pub areas: SmallVec<[Label; 1]>,
}

/// A stretch of a polygon's border that has one thing beyond it. The inside is on its left.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: DVec2,
    pub to: DVec2,
    /// Of unit length.
    pub along: DVec2,
    /// Nothing for a wall.
    pub across: Option<PolygonId>,
}

/// A convex piece of floor.
#[derive(Clone)]
pub struct Polygon {
    pub(crate) edges: Arc<[Edge]>,
    pub(crate) ground: Arc<Ground>,
    pub(crate) bounds: [DVec2; 2],
    /// The mean of its corners.
    pub center: DVec2,
    /// The areas that it is in.
    pub areas: SmallVec<[Label; 1]>,
}

pub(crate) fn edges_of(corners: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
    (0..corners.len()).map(|index| [corners[index], corners[(index + 1) % corners.len()]])
}

pub(crate) fn nearest_on([a, b]: [DVec2; 2], point: DVec2) -> DVec2 {
    a + (b - a) * ((point - a).dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

impl Piece {
    pub fn new(corners: Arc<[DVec2]>, ground: Arc<Ground>, areas: SmallVec<[Label; 1]>) -> Self {
        Self { bounds: bounds(corners.iter().copied(), SAME), corners, ground, areas }
    }
}

impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ground, &other.ground) && self.corners == other.corners && self.areas == other.areas
    }
}

impl HeightGrid {
    /// Each row must have a known height. The rest of the row takes that of one beside it.
    pub fn new(origin: DVec2, cell: f64, size: UVec2, known: impl Iterator<Item = (UVec2, f32)>) -> Self {
        let mut sparse = vec![None; (size.x * size.y) as usize];
        for (at, height) in known {
            sparse[(at.y * size.x + at.x) as usize] = Some(height);
        }
        let mut heights = Vec::with_capacity(sparse.len());
        for row in sparse.chunks(size.x as usize) {
            let mut last = row.iter().find_map(|&height| height).unwrap_or_default();
            for height in row {
                last = height.unwrap_or(last);
                heights.push(last);
            }
        }
        Self { origin, cell, size, heights }
    }

    fn height(&self, point: DVec2) -> f32 {
        let place = ((point - self.origin) / self.cell).clamp(DVec2::ZERO, (self.size - 1).as_dvec2());
        let first = place.as_uvec2().min(self.size - 2);
        let (share, index) = ((place - first.as_dvec2()).as_vec2(), (first.y * self.size.x + first.x) as usize);
        let [near, far] = [index, index + self.size.x as usize]
            .map(|index| self.heights[index] + (self.heights[index + 1] - self.heights[index]) * share.x);
        near + (far - near) * share.y
    }
}

impl Ground {
    /// Its height, if it has only one.
    pub fn flat(&self) -> Option<f32> {
        if let Self::Level(height) | Self::Rough(height) = *self { Some(height) } else { None }
    }

    pub fn height(&self, point: DVec2) -> f32 {
        match self {
            Self::Level(height) | Self::Rough(height) => *height,
            Self::Uneven(grid) => grid.height(point),
        }
    }
}

impl Edge {
    /// How far a point is to its left.
    #[inline]
    pub fn side(&self, point: DVec2) -> f64 {
        self.along.perp_dot(point - self.from)
    }

    #[inline]
    pub fn nearest(&self, point: DVec2) -> DVec2 {
        self.from + self.along * self.along.dot(point - self.from).min(self.along.dot(self.to - self.from)).max(0.0)
    }
}

impl Polygon {
    /// The metres by which a point is inside it.
    #[inline]
    pub(crate) fn room(&self, point: DVec2) -> f64 {
        self.edges
            .iter()
            .map(|edge| edge.side(point))
            .fold(f64::MAX, |least, side| if side < least { side } else { least })
    }

    /// The edge by which a line leaves it.
    #[inline]
    pub(crate) fn exit(&self, from: DVec2, to: DVec2) -> Option<&Edge> {
        let aside = |point: DVec2| (to - from).perp_dot(point - from);
        self.edges.iter().find(|edge| aside(edge.from) <= 0.0 && aside(edge.to) > 0.0)
    }

    /// The point just inside it that is nearest to `point`.
    pub(crate) fn nearest(&self, point: DVec2) -> DVec2 {
        if self.room(point) > ON_THE_EDGE {
            return point;
        }
        let on_edges = self.edges.iter().map(|edge| edge.nearest(point));
        let nearest = on_edges.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        nearest.unwrap_or(point).move_towards(self.center, INSET)
    }

    /// A point of it, at the height of the ground.
    pub fn lift(&self, point: DVec2) -> Vec3 {
        Vec3::new(point.x as f32, self.ground.height(point), point.y as f32)
    }

    /// Its exact height, if it is level.
    pub fn level(&self) -> Option<f32> {
        if let Ground::Level(height) = *self.ground { Some(height) } else { None }
    }

    /// Its corners, in order.
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.edges.iter().map(|edge| self.lift(edge.from))
    }

    /// The polygons that it borders on, with repeats.
    pub fn neighbours(&self) -> impl Iterator<Item = PolygonId> {
        self.edges.iter().filter_map(|edge| edge.across)
    }

    /// Square metres.
    pub fn size(&self) -> f64 {
        self.edges.iter().map(|edge| (edge.from - self.center).perp_dot(edge.to - self.center)).sum::<f64>() / 2.0
    }
}

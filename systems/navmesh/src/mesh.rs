//! The navmesh for one size of agent, and how points are put on it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::layered::Layered;
use crate::tile::{SIDES, Tile, cut, differences, growth, join};
use crate::tiling::{bounds, overlap};
use crate::{Area, Label, Polygon, PolygonId, Profile, TileKey, Tiling};

/// How far beyond the agent's radius a point may be from the mesh and still be put on it.
pub(crate) const SNAP_SIDEWAYS: f32 = 1.0;
/// How far beyond the agent's height a point may be above or below the mesh and still be put on it.
const SNAP_UP: f32 = 0.7;
/// How far the end of a shortcut may be above or below the mesh. It is less than a storey.
const END_SNAP_UP: f32 = 1.0;

/// Where agents of one size can walk.
#[derive(Clone)]
pub struct Navmesh {
    /// The agents that it is for.
    pub profile: Profile,
    /// How it is parted.
    pub tiling: Tiling,
    pub(crate) tiles: Layered<TileKey, Tile>,
}

/// A point on the mesh.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spot {
    /// The polygon that it is inside.
    pub polygon: PolygonId,
    /// Seen from above.
    pub point: DVec2,
    /// Present if the polygon is known to be level: its height, and the metres within which it lies all around.
    ///
    /// Most steps end in that circle, and so need not look at the mesh.
    pub(crate) level: Option<(f32, f32)>,
}

impl Spot {
    /// A point that is inside a polygon.
    pub fn new(polygon: PolygonId, point: DVec2) -> Self {
        Self { polygon, point, level: None }
    }

    /// The exact height of the ground, if that is known.
    pub fn level(&self) -> Option<f32> {
        self.level.map(|(height, _)| height)
    }
}

pub(crate) fn row_by_row(key: &TileKey) -> [i32; 2] {
    [key.y, key.x]
}

impl Navmesh {
    /// The polygon with this id, which must be of the mesh as it is now.
    #[inline]
    pub fn polygon(&self, id: PolygonId) -> &Polygon {
        &self.tiles.get(id.tile).expect("an id is dropped with its tile").polygons[id.index as usize]
    }

    fn polygons_in(&self, tile: TileKey) -> impl Iterator<Item = (PolygonId, &Polygon)> {
        let polygons = self.tiles.get(tile).map_or(&[][..], |tile| &tile.polygons);
        (0..).zip(polygons).map(move |(index, polygon)| (PolygonId { tile, index }, polygon))
    }

    /// Every polygon, in an order that follows from the mesh alone.
    pub fn polygons(&self) -> impl Iterator<Item = (PolygonId, &Polygon)> {
        self.tiles.keys(row_by_row).into_iter().flat_map(|tile| self.polygons_in(tile))
    }

    /// A spot at the height of the ground.
    #[inline]
    pub fn lift(&self, spot: Spot) -> Vec3 {
        let height = spot.level().unwrap_or_else(|| self.polygon(spot.polygon).ground.height(spot.point));
        Vec3::new(spot.point.x as f32, height, spot.point.y as f32)
    }

    /// A spot on each polygon that is near, the nearest first.
    pub fn spots(&self, point: Vec3) -> impl Iterator<Item = Spot> + use<> {
        self.spots_within(point, self.profile.height + SNAP_UP)
    }

    /// The spot that an end of a shortcut stands for, if the mesh is near.
    pub fn end_spot(&self, point: Vec3) -> Option<Spot> {
        self.spots_within(point, END_SNAP_UP).next()
    }

    fn spots_within(&self, point: Vec3, up: f32) -> impl Iterator<Item = Spot> + use<> {
        let (flat, sideways) = (point.xz().as_dvec2(), f64::from(self.profile.radius + SNAP_SIDEWAYS));
        let (near, mut found) = (bounds([flat], sideways), SmallVec::<[(f32, Spot); 16]>::new());
        for (id, polygon) in self.tiling.covering(near).flat_map(|tile| self.polygons_in(tile)) {
            if !overlap(near, polygon.bounds) {
                continue;
            }
            let nearest = polygon.nearest(flat);
            let (aside, rise) = (nearest.distance(flat), polygon.ground.height(nearest) - point.y);
            // Something on a shelf or a wall belongs to the floor under it, not to the storey above.
            let cost = aside as f32 + if rise > self.profile.climb { 2.0 * rise } else { rise.abs() / 4.0 };
            if aside <= sideways && rise.abs() <= up {
                found.push((cost, Spot::new(id, nearest)));
            }
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found.into_iter().map(|(_, spot)| spot)
    }

    /// Replaces or removes tiles, and makes their polygons and their neighbours'.
    pub(crate) fn replace(&mut self, tiles: Vec<(TileKey, Option<Tile>)>) {
        let around = |key: TileKey| [key].into_iter().chain(SIDES.map(|side| key + side));
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for (key, tile) in tiles {
            let old = self.tiles.get(key).cloned().unwrap_or_default();
            let new = tile.as_ref().map_or(&[][..], |tile| &tile.pieces);
            let own: Vec<_> = differences(&old.pieces, new).collect();
            for key in around(key).filter(|_| !own.is_empty()) {
                changes.entry(row_by_row(&key)).or_default().extend_from_slice(&own);
            }
            self.tiles.set(key, tile.map(|tile| Tile { polygons: old.polygons, ..tile }));
        }
        for ([row, column], changes) in changes {
            let key = TileKey::new(column, row);
            if let Some(tile) = self.tiles.get(key) {
                let tiles: Vec<_> = around(key).filter_map(|key| Some((key, &*self.tiles.get(key)?.pieces))).collect();
                self.tiles.entry(key).polygons = join(&tiles, (&tile.polygons, &changes), &self.profile);
            }
        }
    }

    /// A copy with more areas. Its ids are its own.
    pub fn with_areas(&self, areas: &[(Label, Area)]) -> Self {
        let mut mesh = Self { tiles: Layered::over(Arc::new(self.tiles.clone())), ..*self };
        let mut changed = BTreeMap::new();
        for (label, area) in areas {
            let keys = self.tiling.covering(area.bounds(growth(&self.profile)));
            for (key, tile) in keys.filter_map(|key| Some((key, self.tiles.get(key)?))) {
                let (_, _, pieces) =
                    changed.entry(row_by_row(&key)).or_insert_with(|| (key, tile, tile.pieces.to_vec()));
                cut(pieces, (*label, area), &self.profile);
            }
        }
        let tile = |(key, old, pieces): (_, &Tile, Vec<_>)| (key, Some(Tile { pieces: pieces.into(), ..old.clone() }));
        mesh.replace(changed.into_values().map(tile).collect());
        mesh
    }
}

//! How the level is parted into square tiles.

use glam::{DVec2, IVec2};

/// A tile's column and row.
pub type TileKey = IVec2;

/// Cells along a tile.
pub(crate) const TILE_CELLS: u32 = 64;

/// The squares that are baked one at a time.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// A corner of tile 0.
    pub(crate) origin: DVec2,
    /// Metres along a tile.
    pub(crate) size: f64,
}

impl Tiling {
    /// For cells of this many metres.
    pub fn new(cell_size: f32) -> Self {
        let cell = f64::from(cell_size);
        // Off the round numbers, so that no wall of a level lies just on the border of a cell.
        Self { origin: DVec2::new(0.3719, 0.4137) * cell, size: cell * f64::from(TILE_CELLS) }
    }

    pub(crate) fn key(&self, point: DVec2) -> TileKey {
        // Far enough from the ends of the range that a neighbour's key cannot overflow.
        ((point - self.origin) / self.size).floor().clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2()
    }

    /// How far a point is from a tile.
    pub fn distance(&self, key: TileKey, point: DVec2) -> f64 {
        let least = self.origin + key.as_dvec2() * self.size;
        point.distance(point.clamp(least, least + self.size))
    }

    pub(crate) fn count(&self, [least, most]: [DVec2; 2]) -> f64 {
        (self.key(most).as_dvec2() - self.key(least).as_dvec2() + 1.0).element_product()
    }

    /// The tiles that a box touches, row by row.
    pub(crate) fn covering(&self, [least, most]: [DVec2; 2]) -> impl Iterator<Item = TileKey> + use<> {
        let (first, last) = (self.key(least), self.key(most));
        (first.y..=last.y).flat_map(move |row| (first.x..=last.x).map(move |column| IVec2::new(column, row)))
    }
}

/// The box around some points, grown by `margin`.
pub(crate) fn bounds(points: impl IntoIterator<Item = DVec2>, margin: f64) -> [DVec2; 2] {
    let grow = |[least, most]: [DVec2; 2], point| [least.min(point), most.max(point)];
    let [least, most] = points.into_iter().fold([DVec2::MAX, DVec2::MIN], grow);
    [least - margin, most + margin]
}

#[inline]
pub(crate) fn overlap(a: [DVec2; 2], b: [DVec2; 2]) -> bool {
    // With no branches, since a join tests thousands of pairs whose outcomes follow no pattern.
    (a[0].x <= b[1].x) & (a[0].y <= b[1].y) & (b[0].x <= a[1].x) & (b[0].y <= a[1].y)
}

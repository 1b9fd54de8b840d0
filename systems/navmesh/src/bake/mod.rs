//! Turns the triangles over one tile into convex pieces of floor.
//!
//! A grid of cells says what is joined to what. The walls and ledges between those are then measured on the triangles
//! themselves, so the mesh keeps an agent's radius from them however they lie on the grid. No step can fail.

mod clearance;
mod convex;
mod floors;
mod raster;
mod regions;
mod treads;

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3};

use crate::Solid;
use crate::polygon::Piece;
use crate::tiling::{TILE_CELLS, TileKey, Tiling};

/// The agents that a mesh is for, and how finely it is baked. Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    /// How far they keep from walls and ledges.
    pub radius: f32,
    /// The least headroom.
    pub height: f32,
    /// The highest step.
    pub climb: f32,
    /// The steepest ground, in degrees.
    pub slope: f32,
    /// How closely the mesh follows the height of the ground.
    pub cell_height: f32,
    /// Whether its cells are half as wide as the tiling's.
    pub is_fine: bool,
}

impl Profile {
    fn cells_a_tile(&self) -> u32 {
        TILE_CELLS << u32::from(self.is_fine)
    }

    pub(crate) fn cell(&self, tiling: &Tiling) -> f64 {
        tiling.size / f64::from(self.cells_a_tile())
    }

    /// Cells around a tile that can shape it.
    fn padding(&self, tiling: &Tiling) -> u32 {
        (f64::from(self.radius) / self.cell(tiling)).ceil() as u32 + 3
    }

    /// Metres around a tile that can shape it.
    pub(crate) fn reach(&self, tiling: &Tiling) -> f64 {
        f64::from(self.padding(tiling) + 1) * self.cell(tiling)
    }
}

/// The cells of a tile and its padding. In its own units, a cell is 1 wide, and the middle of cell 0 is at 0.
///
/// The tile's border runs through the middles of cells, which it so shares with its neighbours.
struct Window {
    /// Cells along it.
    side: u32,
    /// 2³² over `side`, rounded up, to divide by multiplying.
    inverse: u64,
    padding: u32,
    /// Metres along a cell.
    cell: f64,
    origin: DVec2,
    /// The cells from `origin` to its first.
    first: DVec2,
}

impl Window {
    fn new(key: TileKey, tiling: &Tiling, profile: &Profile) -> Self {
        let (cells, padding) = (profile.cells_a_tile(), profile.padding(tiling));
        let first = key.as_dvec2() * f64::from(cells) - f64::from(padding);
        let side = cells + 1 + 2 * padding;
        let inverse = (1u64 << 32).div_ceil(side.into());
        Self { side, inverse, padding, cell: profile.cell(tiling), origin: tiling.origin, first }
    }

    /// Heights stay in metres.
    fn to_cells(&self, point: Vec3) -> DVec3 {
        let flat = (DVec2::new(point.x.into(), point.z.into()) - self.origin) / self.cell - self.first;
        DVec3::new(flat.x, point.y.into(), flat.y)
    }

    fn to_world(&self, point: DVec2) -> DVec2 {
        self.origin + (self.first + point) * self.cell
    }

    /// A cell's column and row.
    #[inline]
    fn place(&self, cell: u32) -> [u32; 2] {
        let row = ((u64::from(cell) * self.inverse) >> 32) as u32;
        debug_assert_eq!(row, cell / self.side);
        [cell - row * self.side, row]
    }

    #[inline]
    fn middle(&self, cell: u32) -> DVec2 {
        let [column, row] = self.place(cell);
        DVec2::new(column.into(), row.into())
    }

    /// The next cell one of the four ways: +X, +Z, −X or −Z.
    #[inline]
    fn beside(&self, cell: u32, way: usize) -> Option<u32> {
        let ([column, row], last) = (self.place(cell), self.side - 1);
        match way {
            0 => (column < last).then(|| cell + 1),
            1 => (row < last).then(|| cell + self.side),
            2 => (column > 0).then(|| cell - 1),
            _ => (row > 0).then(|| cell - self.side),
        }
    }
}

/// Bakes a tile from solids, each with the numbers of its triangles that are near.
pub(crate) fn bake<'a>(
    key: TileKey,
    (tiling, profile): (&Tiling, &Profile),
    solids: impl Iterator<Item = (&'a Solid, &'a [u32])>,
) -> Vec<Piece> {
    let window = Window::new(key, tiling, profile);
    let raster = raster::Raster::new(&window, profile, solids);
    let floors = floors::Floors::new(&window, profile, &raster);
    let clearance = clearance::measure(&window, profile, &raster, &floors);
    let mut pieces = Vec::new();
    for region in regions::trace(&window, profile, &floors, &clearance) {
        let ground = Arc::new(region.ground);
        pieces.extend(convex::split(region.outline).into_iter().map(|corners| {
            let corners = corners.into_iter().map(|corner| window.to_world(corner)).collect();
            Piece::new(corners, ground.clone(), Default::default())
        }));
    }
    pieces
}

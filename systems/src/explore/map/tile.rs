//! The footholds of a few columns, which depend only on the colliders there.

use cuework_config::Bounds;
use glam::{IVec2, Vec3};
use smallvec::SmallVec;

use super::super::players::Gait;
use crate::physics::{Figure, Foothold, Obstacle, Surroundings};

/// The columns along each side of a tile.
pub(super) const TILE: i32 = 8;
/// Each is opposite to the one four places on.
pub(super) const NEIGHBOURS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(1, 1),
    IVec2::new(0, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, 0),
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(1, -1),
];

#[derive(Clone, Copy)]
pub(super) struct TileStand {
    pub hold: Foothold,
    /// For the first four neighbours and then for its own column, the position there of the stand that it joins.
    pub links: [u8; 5],
}

#[derive(Default)]
pub(super) struct Tile {
    /// Row by row, each with the height under which it is empty. There are none where there is nothing.
    columns: Vec<(SmallVec<[TileStand; 1]>, f32)>,
}

/// The box in which colliders can affect a tile.
pub(super) fn catchment(tile: IVec2, cell: f32, gait: &Gait) -> Bounds {
    let (side, margin) = (TILE as f32 * cell, 3.0 * cell + gait.figure.map_or(0.0, |figure| figure.radius));
    let middle = (tile.as_vec2() + 0.5) * side;
    Bounds::around(Vec3::new(middle.x, 0.0, middle.y), Vec3::splat(side / 2.0 + margin).with_y(f32::MAX / 4.0))
}

impl Tile {
    /// `planes` are the heights at which one who needs no floor can be, in order.
    pub fn new<'a>(
        tile: IVec2,
        (gait, cell, planes): (&Gait, f32, &[f32]),
        obstacles: impl Iterator<Item = &'a Obstacle>,
    ) -> Self {
        const SIDE: i32 = TILE + 2;
        let ghost = Figure { radius: 0.1, height: 0.2, low_height: None, step: 0.0, least_up: 1.0 };
        let solid = obstacles.filter(|_| gait.figure.is_some());
        let around = Surroundings::new(solid, catchment(tile, cell, gait), gait.figure.unwrap_or(ghost), cell);
        // With a rim of its neighbours' columns, which its links lead to.
        let column = |index: i32| {
            let middle = ((tile * TILE + IVec2::new(index % SIDE - 1, index / SIDE)).as_vec2() + 0.5) * cell;
            let (mut holds, lowest) = match gait.needs_floor {
                true => around.column(middle),
                false => (planes.iter().filter_map(|&height| around.hover(middle, height)).collect(), f32::MIN),
            };
            holds.truncate(usize::from(u8::MAX));
            (holds, lowest)
        };
        let rimmed: Vec<_> = (0..SIDE * (TILE + 1)).map(column).collect();
        let holds_at = |column: IVec2| &rimmed[(column.y * SIDE + column.x + 1) as usize];
        let link = |from: &Foothold, others: &[Foothold]| {
            let rise = |to: &Foothold| (to.feet.y - from.feet.y).abs();
            let joined = others
                .iter()
                .enumerate()
                .filter(|(_, to)| (gait.needs_floor || rise(to) == 0.0) && around.joins(from, to));
            joined.min_by(|a, b| rise(a.1).total_cmp(&rise(b.1))).map_or(u8::MAX, |(rank, _)| rank as u8)
        };
        let linked = |index: i32| {
            let column = IVec2::new(index % TILE, index / TILE);
            let (holds, lowest) = holds_at(column);
            let stand = |(rank, hold): (usize, &Foothold)| {
                let above =
                    holds.get(rank + 1).filter(|above| !gait.needs_floor && around.is_open(hold.feet, above.feet));
                let mut links = [above.map_or(u8::MAX, |_| rank as u8 + 1); 5];
                (0..4).for_each(|way| links[way] = link(hold, &holds_at(column + NEIGHBOURS[way]).0));
                TileStand { hold: *hold, links }
            };
            (holds.iter().enumerate().map(stand).collect(), *lowest)
        };
        Self { columns: (0..TILE * TILE).map(linked).collect() }
    }

    pub fn column(&self, column: IVec2) -> (&[TileStand], f32) {
        self.columns
            .get((column.y * TILE + column.x) as usize)
            .map_or((&[], f32::INFINITY), |(stands, lowest)| (stands, *lowest))
    }
}

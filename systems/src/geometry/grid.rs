//! Finds things near a place in a time that does not grow with the size of the level.

use std::hash::Hash;

use cuework_config::Bounds;
use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Cell = IVec3;

/// Metres along a cell of the first tier.
const FINEST: f32 = 8.0;
/// Each tier's cells are this many times those of the one before.
const GROWTH: f32 = 4.0;
/// The last tier takes whatever is larger still.
const TIERS: usize = 16;

/// Boxes of about one size, each listed in the cell of its centre.
struct Tier<K> {
    cell_size: f32,
    /// The farthest that any box here reaches from its centre.
    reach: f32,
    /// The least and greatest cell that has ever had a box. Most levels are flat, so this halves the cells to look in.
    span: [Cell; 2],
    cells: FxHashMap<Cell, SmallVec<[(K, Bounds); 1]>>,
}

impl<K> Tier<K> {
    fn cell(&self, point: Vec3) -> Cell {
        (point / self.cell_size).floor().as_ivec3()
    }
}

/// Boxes by key.
pub(crate) struct Grid<K> {
    tiers: Vec<Tier<K>>,
    /// The tier, the cell and the position in it.
    places: FxHashMap<K, (usize, Cell, usize)>,
}

impl<K> Default for Grid<K> {
    fn default() -> Self {
        Self { tiers: Vec::new(), places: FxHashMap::default() }
    }
}

impl<K: Copy + Hash + Eq> Grid<K> {
    /// Adds or moves a box, and gives where it was.
    pub fn put(&mut self, key: K, bounds: Bounds) -> Option<Bounds> {
        let reach = (bounds.max - bounds.min).max_element() / 2.0;
        let mut sizes = std::iter::successors(Some(FINEST), |size| Some(size * GROWTH)).take(TIERS);
        let index = sizes.clone().position(|size| 2.0 * reach <= size).unwrap_or(TIERS - 1);
        let missing = sizes.by_ref().take(index + 1).skip(self.tiers.len());
        let span = [Cell::MAX, Cell::MIN];
        self.tiers.extend(missing.map(|cell_size| Tier { cell_size, reach: 0.0, span, cells: FxHashMap::default() }));
        let tier = &mut self.tiers[index];
        tier.reach = tier.reach.max(reach);
        let cell = tier.cell(bounds.center());
        tier.span = [tier.span[0].min(cell), tier.span[1].max(cell)];
        if let Some(&(.., position)) = self.places.get(&key).filter(|place| (place.0, place.1) == (index, cell)) {
            return Some(std::mem::replace(&mut tier.cells.get_mut(&cell)?[position].1, bounds));
        }
        let old = self.remove(key);
        let listed = self.tiers[index].cells.entry(cell).or_default();
        self.places.insert(key, (index, cell, listed.len()));
        listed.push((key, bounds));
        old
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Takes a box out, and gives where it was.
    pub fn remove(&mut self, key: K) -> Option<Bounds> {
        let (tier, cell, position) = self.places.remove(&key)?;
        let cells = &mut self.tiers[tier].cells;
        let listed = cells.get_mut(&cell)?;
        let (_, bounds) = listed.swap_remove(position);
        if let Some(&(moved, _)) = listed.get(position) {
            self.places.insert(moved, (tier, cell, position));
        } else if listed.is_empty() {
            cells.remove(&cell);
        }
        Some(bounds)
    }

    /// Visits the boxes that overlap `area`, in an order that depends on history, so the caller must not.
    #[allow(clippy::disallowed_methods, reason = "no caller depends on the order")]
    pub fn near(&self, area: Bounds, mut visit: impl FnMut(K, &Bounds)) {
        let mut visit_cell = |listed: &SmallVec<[(K, Bounds); 1]>| {
            let overlapping =
                listed.iter().filter(|(_, other)| other.min.cmple(area.max).all() && area.min.cmple(other.max).all());
            overlapping.for_each(|(key, bounds)| visit(*key, bounds));
        };
        for tier in &self.tiers {
            // A little more than the reach, since centres are rounded.
            let margin = tier.reach * 1.001 + 0.001;
            let (min, max) =
                (tier.cell(area.min - margin).max(tier.span[0]), tier.cell(area.max + margin).min(tier.span[1]));
            if min.cmpgt(max).any() {
                continue;
            }
            let count: f64 = (0..3).map(|axis| f64::from(max[axis]) - f64::from(min[axis]) + 1.0).product();
            if count >= tier.cells.capacity() as f64 {
                tier.cells.values().for_each(&mut visit_cell);
                continue;
            }
            for x in min[0]..=max[0] {
                for y in min[1]..=max[1] {
                    (min[2]..=max[2]).filter_map(|z| tier.cells.get(&Cell::new(x, y, z))).for_each(&mut visit_cell);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_scan_finds() {
        let place = |seed: u32| Vec3::from_array([17, 31, 53].map(|prime| (seed * prime % 211) as f32 - 100.0));
        let bounds = |seed: u32| Bounds::around(place(seed), Vec3::splat([0.0, 1.5, 9.0, 70.0][seed as usize % 4]));
        let mut grid = Grid::default();
        for seed in 0..900 {
            grid.put(seed % 300, bounds(seed));
        }
        assert_eq!(grid.remove(7), Some(bounds(607)));
        for area in (1000..1100).map(bounds) {
            let mut found = Vec::new();
            grid.near(area, |key, _| found.push(key));
            found.sort_unstable();
            let overlaps = |other: Bounds| other.min.cmple(area.max).all() && area.min.cmple(other.max).all();
            assert_eq!(found, (0..300).filter(|&key| key != 7 && overlaps(bounds(600 + key))).collect::<Vec<_>>());
        }
    }
}

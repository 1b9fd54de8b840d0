//! Finds the points near a place, for points that all move in every step.
//!
//! It is sorted anew each time into a square of cells that repeats over the level. So a search reads a few runs of
//! one array, however large the level is.

use std::ops::Range;

use glam::Vec3;

/// Metres along a cell.
const CELL: f32 = 4.0;

#[derive(Default)]
pub(super) struct Lattice {
    /// Cells along the square, a power of two.
    side: usize,
    /// Where each cell begins in `points`, and then where the last one ends.
    starts: Vec<u32>,
    points: Vec<(Vec3, u32)>,
}

fn rank(coordinate: f32) -> i64 {
    // Without SSE4, `floor` is a call.
    let whole = (coordinate / CELL) as i32;
    i64::from(whole) - i64::from(whole as f32 > coordinate / CELL)
}

impl Lattice {
    fn wrap(&self, rank: i64) -> usize {
        rank as usize & (self.side - 1)
    }

    fn cell(&self, point: Vec3) -> usize {
        self.wrap(rank(point.z)) * self.side + self.wrap(rank(point.x))
    }

    pub fn fill(&mut self, points: &[(Vec3, u32)]) {
        self.side = (points.len().isqrt() + 1).next_power_of_two();
        self.starts.clear();
        self.starts.resize(self.side * self.side + 1, 0);
        for &(point, _) in points {
            let cell = self.cell(point);
            self.starts[cell] += 1;
        }
        let mut total = 0;
        for end in &mut self.starts {
            total += *end;
            *end = total;
        }
        self.points.resize(points.len(), (Vec3::ZERO, 0));
        for &entry in points {
            let cell = self.cell(entry.0);
            self.starts[cell] -= 1;
            self.points[self.starts[cell] as usize] = entry;
        }
    }

    /// The cells along one axis from `min` to `max`, in two runs because they may wrap.
    fn span(&self, min: f32, max: f32) -> [Range<usize>; 2] {
        let first = self.wrap(rank(min));
        let end = first + ((rank(max) - rank(min) + 1) as usize).min(self.side);
        [first..end.min(self.side), 0..end.saturating_sub(self.side)]
    }

    /// Visits the points in a box as seen from above, and more around it, in no useful order.
    #[inline]
    pub fn scan(&self, min: Vec3, max: Vec3, mut visit: impl FnMut(Vec3, u32)) {
        let columns = self.span(min.x, max.x);
        for rows in self.span(min.z, max.z) {
            for row in rows {
                for columns in columns.iter().filter(|columns| !columns.is_empty()) {
                    let [from, to] = [columns.start, columns.end].map(|column| self.starts[row * self.side + column]);
                    for &(point, key) in &self.points[from as usize..to as usize] {
                        visit(point, key);
                    }
                }
            }
        }
    }

    /// Replaces `found` with the keys of the points in a box, in no useful order.
    pub fn within(&self, min: Vec3, max: Vec3, found: &mut Vec<u32>) {
        found.clear();
        self.scan(min, max, |point, key| found.extend((point.cmpge(min) & point.cmple(max)).all().then_some(key)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_scan_finds() {
        let place = |seed: u32| Vec3::from_array([17, 31, 53].map(|prime| (seed * prime % 211) as f32 - 100.0));
        let (mut lattice, mut found) = (Lattice::default(), Vec::new());
        for count in [300, 0, 1, 40] {
            let points: Vec<_> = (0..count).map(|key| (place(key), key)).collect();
            lattice.fill(&points);
            for (seed, reach) in (1000..1100).zip([0.0, 9.0, 30.0, 70.0, 1e30].into_iter().cycle()) {
                let (min, max) = (place(seed) - reach, place(seed) + reach);
                lattice.within(min, max, &mut found);
                found.sort_unstable();
                let inside = (0..count).filter(|&key| place(key).clamp(min, max) == place(key));
                assert_eq!(found, inside.collect::<Vec<_>>());
            }
        }
    }
}

//! Finds the heights between which each triangle lies in each cell that it touches.

use std::ops::Range;

use glam::DVec3;
use smallvec::SmallVec;

use super::{Profile, Window};
use crate::Solid;

/// Degrees by which a face may be over the slope, since the 45° of an artist's bevel is never exact.
const SLOPE_SLACK: f32 = 0.05;

/// A triangle in the window's units.
pub(super) struct Face {
    pub corners: [DVec3; 3],
    pub is_walkable: bool,
    pub faces_up: bool,
    pub is_floor_only: bool,
    /// Tells apart the volumes that faces enclose, and gives the lowest height of its own.
    pub shell: Option<([u32; 2], f32)>,
}

/// The part of a face that is in a cell.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Fragment {
    pub bottom: f32,
    pub top: f32,
    pub face: u32,
}

pub(super) struct Raster {
    faces: Vec<Face>,
    /// Where each cell begins in `fragments`, and then where the last one ends.
    starts: Vec<u32>,
    fragments: Vec<Fragment>,
}

pub(super) type Patch = SmallVec<[DVec3; 10]>;

/// Visits the corners of the part of a convex patch that is between two values of one coordinate.
#[inline(always)]
fn visit_clipped(patch: &[DVec3], axis: usize, [least, most]: [f64; 2], mut visit: impl FnMut(DVec3)) {
    let Some(mut from) = patch.last().copied() else { return };
    for &to in patch {
        let (start, end) = (from[axis], to[axis]);
        let (low, high, limits) = if start < end { (start, end, [least, most]) } else { (end, start, [most, least]) };
        for limit in limits {
            if low < limit && limit < high {
                let mut point = from + (to - from) * ((limit - start) / (end - start));
                point[axis] = limit;
                visit(point);
            }
        }
        if least <= end && end <= most {
            visit(to);
        }
        from = to;
    }
}

/// The part of a convex patch that is between two values of one coordinate.
#[inline(always)]
pub(super) fn clip(patch: &[DVec3], axis: usize, range: [f64; 2]) -> Patch {
    let mut kept = Patch::new();
    visit_clipped(patch, axis, range, |point| kept.push(point));
    kept
}

const NO_EXTENT: [f64; 2] = [f64::MAX, f64::MIN];

#[inline(always)]
fn widen([least, most]: [f64; 2], value: f64) -> [f64; 2] {
    // These compile to one instruction each, and `min` and `max` do not.
    [if value < least { value } else { least }, if value > most { value } else { most }]
}

#[inline(always)]
fn extent(patch: &[DVec3], axis: usize) -> [f64; 2] {
    patch.iter().fold(NO_EXTENT, |extent, point| widen(extent, point[axis]))
}

fn around(middle: f64) -> [f64; 2] {
    [middle - 0.5, middle + 0.5]
}

impl Face {
    /// The part of it that is in a cell.
    #[inline]
    pub fn within(&self, window: &Window, cell: u32) -> Patch {
        let middle = window.middle(cell);
        clip(&clip(&self.corners, 2, around(middle.y)), 0, around(middle.x))
    }

    /// Gives `found` each run of cells in which it lies between the same two heights.
    fn scan(&self, window: &Window, mut found: impl FnMut(Range<u32>, [f64; 2])) {
        let cells = |[least, most]: [f64; 2]| (least + 0.5) as u32..((most + 1.5) as u32).min(window.side);
        for row in cells(extent(&self.corners, 2)) {
            let strip = clip(&self.corners, 2, around(row.into()));
            let (heights, columns, first) = (extent(&strip, 1), cells(extent(&strip, 0)), row * window.side);
            if heights[0] == heights[1] && !columns.is_empty() {
                found(first + columns.start..first + columns.end, heights);
                continue;
            }
            for column in columns {
                let mut own = NO_EXTENT;
                visit_clipped(&strip, 0, around(column.into()), |point| own = widen(own, point.y));
                if own[0] <= own[1] {
                    found(first + column..first + column + 1, own);
                }
            }
        }
    }
}

/// Puts runs of fragments into their cells. It gives where each cell begins and then where the last ends, and the fragments.
fn sort_into_cells(cells: usize, mut runs: Vec<(Range<u32>, Fragment)>) -> (Vec<u32>, Vec<Fragment>) {
    // Cells are filled from their ends, so this leaves each with its lowest fragment first.
    runs.sort_unstable_by(|(_, a), (_, b)| b.bottom.total_cmp(&a.bottom).then(a.face.cmp(&b.face)));
    // At first it has the number of runs that begin at each cell, less the number that have ended there.
    let mut starts = vec![0u32; cells + 1];
    for (run, _) in &runs {
        starts[run.start as usize] = starts[run.start as usize].wrapping_add(1);
        starts[run.end as usize] = starts[run.end as usize].wrapping_sub(1);
    }
    let (mut depth, mut total) = (0u32, 0);
    for end in &mut starts {
        depth = depth.wrapping_add(*end);
        total += depth;
        *end = total;
    }
    let mut fragments = vec![Fragment::default(); total as usize];
    for (run, fragment) in runs {
        for start in &mut starts[run.start as usize..run.end as usize] {
            *start -= 1;
            fragments[*start as usize] = fragment;
        }
    }
    (starts, fragments)
}

impl Raster {
    pub fn new<'a>(window: &Window, profile: &Profile, solids: impl Iterator<Item = (&'a Solid, &'a [u32])>) -> Self {
        let least_up = f64::from(libm::cosf((profile.slope + SLOPE_SLACK).min(89.99).to_radians()));
        let (mut faces, mut found) = (Vec::new(), Vec::new());
        for (number, (solid, near)) in (0..).zip(solids) {
            for triangle in near.iter().map(|&index| &solid.triangles[index as usize]) {
                let [a, b, c] = triangle.corners.map(|corner| corner.as_dvec3());
                let up = (b - a).cross(c - a).normalize_or_zero().y;
                let face = Face {
                    corners: triangle.corners.map(|corner| window.to_cells(corner)),
                    is_walkable: up >= least_up,
                    faces_up: up > 1e-3,
                    is_floor_only: solid.is_floor_only,
                    shell: triangle.shell.map(|(shell, lowest)| ([number, shell], lowest)),
                };
                if face.is_walkable || !face.is_floor_only {
                    face.scan(window, |cells, [bottom, top]| {
                        found.push((
                            cells,
                            Fragment { bottom: bottom as f32, top: top as f32, face: faces.len() as u32 },
                        ));
                    });
                    faces.push(face);
                }
            }
        }
        let (starts, fragments) = sort_into_cells((window.side * window.side) as usize, found);
        Self { faces, starts, fragments }
    }

    /// The fragments in a cell, by their bottoms from the lowest up.
    #[inline]
    pub fn column(&self, cell: u32) -> &[Fragment] {
        &self.fragments[self.starts[cell as usize] as usize..self.starts[cell as usize + 1] as usize]
    }

    /// How many fragments all cells have.
    pub fn fragment_count(&self) -> usize {
        self.fragments.len()
    }

    /// Whether any face stands in nobody's way.
    pub fn has_floor_only(&self) -> bool {
        self.faces.iter().any(|face| face.is_floor_only)
    }

    #[inline]
    pub fn face(&self, fragment: &Fragment) -> &Face {
        &self.faces[fragment.face as usize]
    }
}

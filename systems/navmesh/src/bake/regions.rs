//! Outlines the floors that are on the mesh, by marching squares.
//!
//! Squares are joined into strips along a row, and a strip to the next only where neither forks. So a region has no hole,
//! and never winds over itself as a spiral stair does.

use std::collections::BTreeMap;

use glam::{DVec2, UVec2};

use super::convex::{area, is_simple};
use super::floors::{Floors, NONE};
use super::{Profile, Window};
use crate::polygon::{Ground, HeightGrid};

/// Cells by which a wall may stray from its outline. Each is tried in turn, until the outline does not cross itself.
const TOLERANCES: [f64; 3] = [0.17, 0.04, 0.0];
/// Square cells. A smaller island, such as the top of a post, is left out.
const LEAST_ISLAND: f64 = 2.0;

pub(super) struct Region {
    /// Anticlockwise, in the window's units.
    pub outline: Vec<DVec2>,
    pub ground: Ground,
}

/// A point of an outline: between a floor on the mesh and one that is off it, or at a floor that is named twice.
type Vertex = [u32; 2];

struct Squares<'a> {
    window: &'a Window,
    floors: &'a Floors,
    clearance: &'a [f64],
    /// For each floor, the region of the square that it is the first corner of, or `NONE`.
    regions: Vec<u32>,
}

impl Squares<'_> {
    fn is_on(&self, floor: u32) -> bool {
        self.clearance.get(floor as usize).is_some_and(|&spare| spare >= 0.0)
    }

    /// A square's corners, anticlockwise, if it is in the tile and any of them is on the mesh.
    #[inline]
    fn corners(&self, first: u32) -> Option<[u32; 4]> {
        let floor = self.floors.all.get(first as usize)?;
        let (Window { side, padding, .. }, [east, north, ..]) = (self.window, floor.links);
        let far = self.floors.next(east, 1);
        let is_in_tile = self.window.place(floor.cell).iter().all(|at| (*padding..side - padding - 1).contains(at));
        let corners = [first, east, far, north];
        let is_whole = far != NONE && far == self.floors.next(north, 0);
        (is_in_tile && is_whole && corners.iter().any(|&corner| self.is_on(corner))).then_some(corners)
    }

    /// The corners of the square across the side that begins at a corner, if the mesh goes on into that.
    #[inline]
    fn across(&self, corners: [u32; 4], side: usize) -> Option<[u32; 4]> {
        let is_open = self.is_on(corners[side]) || self.is_on(corners[(side + 1) % 4]);
        is_open.then(|| self.corners(self.floors.next(corners[0], (side + 3) % 4)))?
    }

    /// How many separate stretches of the mesh lie along one side of a strip, which has these two corners of each square.
    fn stretches(&self, strip: &[[u32; 4]], [west, east]: [usize; 2]) -> usize {
        let begins = |corners: &&[u32; 4]| !self.is_on(corners[west]) && self.is_on(corners[east]);
        usize::from(self.is_on(strip[0][west])) + strip.iter().filter(begins).count()
    }

    /// Gives each square its region, and each region its squares.
    fn gather(&mut self) -> Vec<Vec<[u32; 4]>> {
        // Whether the latest strip of each region has just one stretch on its far side.
        let (mut regions, mut goes_on, mut strip) = (Vec::<Vec<_>>::new(), Vec::new(), Vec::new());
        for first in 0..self.regions.len() as u32 {
            let is_free = self.regions[first as usize] == NONE;
            let Some(corners) = is_free.then(|| self.corners(first)).flatten() else { continue };
            strip.clear();
            strip.extend(std::iter::successors(Some(corners), |&corners| self.across(corners, 1)));
            let before = strip.iter().find_map(|&corners| self.across(corners, 0));
            let region =
                before.filter(|_| self.stretches(&strip, [0, 1]) == 1).map(|square| self.regions[square[0] as usize]);
            let region = region.filter(|&region| goes_on[region as usize]).unwrap_or_else(|| {
                regions.push(Vec::new());
                goes_on.push(false);
                regions.len() as u32 - 1
            });
            goes_on[region as usize] = self.stretches(&strip, [3, 2]) == 1;
            for corners in &strip {
                self.regions[corners[0] as usize] = region;
            }
            regions[region as usize].extend_from_slice(&strip);
        }
        regions
    }

    fn place(&self, [on, off]: Vertex) -> DVec2 {
        let [from, to] = [on, off].map(|floor| self.window.middle(self.floors.all[floor as usize].cell));
        let [near, far] = [on, off].map(|floor| self.clearance[floor as usize]);
        if on == off { from } else { from + (to - from) * (near / (near - far)).clamp(0.02, 0.98) }
    }

    /// A region's border, as each point with whether a wall begins there.
    fn border(&self, squares: &[[u32; 4]]) -> Vec<(DVec2, bool)> {
        let mut edges = BTreeMap::new();
        for &corners in squares {
            let is_inner = |side: usize| {
                self.regions.get(self.floors.next(corners[0], (side + 3) % 4) as usize)
                    == Some(&self.regions[corners[0] as usize])
            };
            if corners.iter().all(|&corner| self.is_on(corner)) && (0..4).all(is_inner) {
                continue;
            }
            let corner = |number: usize| corners[number % 4];
            for side in 0..4 {
                let (from, to) = (corner(side), corner(side + 1));
                let ends = match (self.is_on(from), self.is_on(to)) {
                    (true, true) => [[from, from], [to, to]],
                    (false, true) => [[to, from], [to, to]],
                    (false, false) => continue,
                    (true, false) => {
                        let back = (side + 2..=side + 4).find(|&next| self.is_on(corner(next))).unwrap_or(side + 4);
                        edges.insert([from, to], ([corner(back), corner(back - 1)], true));
                        [[from, from], [from, to]]
                    }
                };
                if !is_inner(side) {
                    edges.insert(ends[0], (ends[1], false));
                }
            }
        }
        let (mut border, mut next) = (Vec::new(), edges.keys().next().copied());
        while let Some((vertex, (after, is_wall))) = next.and_then(|vertex| edges.remove_entry(&vertex)) {
            border.push((self.place(vertex), is_wall));
            next = Some(after);
        }
        border
    }

    fn ground(&self, squares: &[[u32; 4]], profile: &Profile) -> Ground {
        let floors = || squares.iter().flatten().map(|&floor| &self.floors.all[floor as usize]);
        let (low, top) = floors().fold((f32::MAX, f32::MIN), |(low, top), at| {
            // These compile to one instruction each, and `min` and `max` do not.
            (if at.low < low { at.low } else { low }, if at.top > top { at.top } else { top })
        });
        if top - low <= profile.cell_height / 2.0 {
            return if top - low < 1e-5 { Ground::Level(top) } else { Ground::Rough(low.midpoint(top)) };
        }
        let place = |cell: u32| self.window.middle(cell).as_uvec2();
        let [first, last] = floors()
            .fold([UVec2::MAX, UVec2::MIN], |[first, last], at| [first.min(place(at.cell)), last.max(place(at.cell))]);
        let known = floors().map(|floor| (place(floor.cell) - first, floor.low.midpoint(floor.top)));
        Ground::Uneven(HeightGrid::new(
            self.window.to_world(first.as_dvec2()),
            self.window.cell,
            last - first + 1,
            known,
        ))
    }
}

/// Keeps the points between `first` and `last` that the wall needs. This is Douglas and Peucker's method.
fn keep_bends(points: &[DVec2], [first, last]: [usize; 2], tolerance: f64, kept: &mut Vec<DVec2>) {
    let (from, to) = (points[first % points.len()], points[last % points.len()]);
    let strays = |index: usize| {
        let point = points[index % points.len()];
        point.distance(crate::polygon::nearest_on([from, to], point))
    };
    let worst = (first + 1..last).map(|index| (index, strays(index))).max_by(|a, b| a.1.total_cmp(&b.1));
    match worst.filter(|&(_, distance)| distance > tolerance) {
        Some((bend, _)) => {
            keep_bends(points, [first, bend], tolerance, kept);
            keep_bends(points, [bend, last], tolerance, kept);
        }
        None => kept.push(to),
    }
}

/// A border with straighter walls. The ends of its other edges stay, so that they meet those of its neighbours.
fn simplify(border: &[(DVec2, bool)]) -> Vec<DVec2> {
    let points: Vec<DVec2> = border.iter().map(|&(point, _)| point).collect();
    let is_fixed = |&index: &usize| {
        let [before, here, after] = [border.len() - 1, 0, 1].map(|step| border[(index + step) % border.len()]);
        before.1 != here.1 || (!here.1 && (here.0 - before.0).perp_dot(after.0 - here.0) != 0.0)
    };
    let mut fixed: Vec<usize> = (0..border.len()).filter(is_fixed).collect();
    if fixed.is_empty() {
        fixed.push(0);
    }
    fixed.push(fixed[0] + border.len());
    let outline = |tolerance| {
        let mut kept = Vec::new();
        for ends in fixed.windows(2) {
            keep_bends(&points, [ends[0], ends[1]], tolerance, &mut kept);
        }
        kept
    };
    let whole = area(&points);
    TOLERANCES.into_iter().map(outline).find(|kept| area(kept) > whole / 4.0 && is_simple(kept)).unwrap_or(points)
}

pub(super) fn trace(window: &Window, profile: &Profile, floors: &Floors, clearance: &[f64]) -> Vec<Region> {
    let mut squares = Squares { window, floors, clearance, regions: vec![NONE; floors.all.len()] };
    let regions = squares.gather();
    let outline = |own: &Vec<[u32; 4]>| {
        let border = squares.border(own);
        let outline = simplify(&border);
        let is_island = border.iter().all(|&(_, is_wall)| is_wall);
        (!is_island || area(&outline) >= LEAST_ISLAND).then(|| Region { outline, ground: squares.ground(own, profile) })
    };
    regions.iter().filter_map(outline).collect()
}

//! Where in each cell an agent has a footing and headroom, and which of those places it can step between.

use super::raster::{Fragment, Raster};
use super::{Profile, Window, treads};

/// Metres that count as nothing, so that a step of just `climb` is taken and a door of just `height` is passed.
pub(super) const SLACK: f32 = 5e-4;
pub(super) const NONE: u32 = u32::MAX;

/// A place to stand in one cell.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub cell: u32,
    /// The lowest and highest point of the surface.
    pub low: f32,
    pub top: f32,
    pub ceiling: f32,
    is_walkable: bool,
    /// The floors that it leads to, each of the window's four ways, or `NONE`.
    pub links: [u32; 4],
}

pub(super) struct Floors {
    /// By cell, row by row.
    pub all: Vec<Floor>,
    /// Where each cell begins in `all`, and then where the last one ends.
    starts: Vec<u32>,
}

/// Whether a floor at `height` is inside a volume: one whose skin, on the way up, is first met from within.
fn is_buried(raster: &Raster, above: &[Fragment], height: f32, profile: &Profile) -> bool {
    above.iter().any(|lid| {
        let face = raster.face(lid);
        let is_underside = |other: &Fragment| raster.face(other).shell == face.shell && !raster.face(other).faces_up;
        face.faces_up
            && face.shell.is_some_and(|(_, lowest)| lowest < height + profile.height)
            && !above.iter().take_while(|other| other.bottom <= lid.bottom + SLACK).any(is_underside)
    })
}

/// The lowest and highest point of the highest walkable surface among some fragments.
#[inline]
fn tread(raster: &Raster, fragments: &[Fragment]) -> Option<[f32; 2]> {
    let (mut top, is_walkable) = (f32::NEG_INFINITY, |fragment: &Fragment| raster.face(fragment).is_walkable);
    for fragment in fragments {
        if fragment.top > top && is_walkable(fragment) {
            top = fragment.top;
        }
    }
    let mut low = top;
    for fragment in fragments.iter().rev() {
        if fragment.bottom < low && fragment.top >= low - SLACK && is_walkable(fragment) {
            low = fragment.bottom;
        }
    }
    (top > f32::NEG_INFINITY).then_some([low, top])
}

impl Floors {
    pub fn new(window: &Window, profile: &Profile, raster: &Raster) -> Self {
        let (cells, has_floor_only) = (window.side * window.side, raster.has_floor_only());
        let (all, starts) = (Vec::with_capacity(raster.fragment_count()), Vec::with_capacity(cells as usize + 1));
        let (mut floors, mut hard) = (Self { all, starts }, Vec::new());
        floors.starts.push(0);
        for cell in 0..cells {
            let (column, is_hard) = (raster.column(cell), |fragment: &&Fragment| !raster.face(fragment).is_floor_only);
            if cell > 0 && column == raster.column(cell - 1) {
                // Most of a level is flat.
                for before in floors.starts[cell as usize - 1]..floors.starts[cell as usize] {
                    floors.all.push(Floor { cell, ..floors.all[before as usize] });
                }
            } else if has_floor_only && !column.iter().all(|fragment| is_hard(&fragment)) {
                hard.clear();
                hard.extend(column.iter().filter(is_hard));
                floors.add_column(cell, &hard, raster, profile);
                floors.add_spare(cell, &hard, raster, profile);
            } else {
                floors.add_column(cell, column, raster, profile);
            }
            floors.starts.push(floors.all.len() as u32);
        }
        floors.bridge_risers(window, profile);
        floors.link(window, profile, raster);
        floors
    }

    #[inline(always)]
    fn add_column(&mut self, cell: u32, column: &[Fragment], raster: &Raster, profile: &Profile) {
        let mut top = f32::MIN;
        for (index, fragment) in column.iter().enumerate() {
            let (below, above) = column.split_at(index + 1);
            top = top.max(fragment.top);
            let ceiling = above.first().map_or(f32::MAX, |next| next.bottom);
            if ceiling - top >= (profile.height - SLACK).max(SLACK) && !is_buried(raster, above, top, profile) {
                // Whatever is steep and stands no higher than a step on the tread is stepped over.
                let tread = tread(raster, below).filter(|tread| top - tread[1] <= profile.climb + SLACK);
                let [low, top] = tread.unwrap_or([top; 2]);
                self.all.push(Floor { cell, low, top, ceiling, is_walkable: tread.is_some(), links: [NONE; 4] });
            }
        }
    }

    /// Adds the floors of solids that stand in nobody's way, where they take no other's place.
    fn add_spare(&mut self, cell: u32, hard: &[Fragment], raster: &Raster, profile: &Profile) {
        for spare in raster.column(cell).iter().rev().filter(|fragment| raster.face(fragment).is_floor_only) {
            let others = &self.all[self.starts[cell as usize] as usize..];
            let is_taken =
                others.iter().any(|other| other.is_walkable && (other.top - spare.top).abs() < profile.height);
            let overhead = hard.iter().filter(|other| other.top > spare.top + profile.climb);
            let ceiling = overhead.map(|other| other.bottom).fold(f32::MAX, f32::min);
            if !is_taken && ceiling - spare.top >= profile.height - SLACK {
                let (low, top) = (spare.bottom, spare.top);
                self.all.push(Floor { cell, low, top, ceiling, is_walkable: true, links: [NONE; 4] });
            }
        }
    }

    /// The walkable floors in the cell beside a floor's.
    #[inline]
    fn beside(&self, window: &Window, floor: &Floor, way: usize) -> impl Iterator<Item = (u32, &Floor)> {
        let cell = window.beside(floor.cell, way);
        let numbers = cell.map_or(0..0, |cell| self.starts[cell as usize]..self.starts[cell as usize + 1]);
        numbers.map(|number| (number, &self.all[number as usize])).filter(|(_, other)| other.is_walkable)
    }

    /// Takes in each cell that lies wholly on a slanted riser or a rounded nose, between the two treads of one step.
    fn bridge_risers(&mut self, window: &Window, profile: &Profile) {
        let is_riser = |floor: &Floor| {
            (0..4).any(|way| {
                self.beside(window, floor, way).any(|(_, lower)| {
                    self.beside(window, floor, (way + 2) % 4).any(|(_, upper)| {
                        (lower.low..=upper.top + SLACK).contains(&floor.top)
                            && upper.low - lower.top <= profile.climb + SLACK
                    })
                })
            })
        };
        let steep = (0..self.all.len()).filter(|&number| !self.all[number].is_walkable);
        for number in steep.filter(|&number| is_riser(&self.all[number])).collect::<Vec<_>>() {
            self.all[number].is_walkable = true;
        }
    }

    fn link(&mut self, window: &Window, profile: &Profile, raster: &Raster) {
        for number in 0..self.all.len() {
            let floor = self.all[number];
            if !floor.is_walkable {
                continue;
            }
            for way in 0..2 {
                // The least step, and the floor that it leads to.
                let mut best = (f32::INFINITY, NONE);
                for (next, other) in self.beside(window, &floor, way) {
                    let [lower, upper] = if floor.top <= other.top { [&floor, other] } else { [other, &floor] };
                    // What hangs over the lower one, too low for someone on the upper, is measured as a wall.
                    if upper.top - lower.top < best.0
                        && other.links[way + 2] == NONE
                        && lower.ceiling - upper.top >= profile.height - profile.climb - SLACK
                        && treads::lead_down((window, profile, raster), upper, lower.top)
                    {
                        best = (upper.top - lower.top, next);
                        if best.0 == 0.0 {
                            break;
                        }
                    }
                }
                if let Some(other) = self.all.get_mut(best.1 as usize) {
                    other.links[way + 2] = number as u32;
                    self.all[number].links[way] = best.1;
                }
            }
        }
    }

    /// The floor that one leads to, or `NONE`.
    #[inline]
    pub fn next(&self, floor: u32, way: usize) -> u32 {
        self.all.get(floor as usize).map_or(NONE, |floor| floor.links[way])
    }

    /// The walkable floors, with their numbers.
    pub fn walkable(&self) -> impl Iterator<Item = (u32, &Floor)> {
        (0..).zip(&self.all).filter(|(_, floor)| floor.is_walkable)
    }
}

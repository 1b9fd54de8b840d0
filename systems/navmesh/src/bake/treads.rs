//! Finds the treads of a stair that is so steep that one cell has several.

use glam::{DVec2, Vec3Swizzles};

use super::floors::{Floor, SLACK};
use super::raster::{Face, Fragment, Raster, clip};
use super::{Profile, Window};
use crate::polygon::{edges_of, nearest_on};

/// Metres. A character finds no footing on a shallower tread, such as a skirting or the rim of a stacked crate.
const LEAST_TREAD: f64 = 0.05;

/// Whether a point is under a face, or nearer to that than `margin`.
fn is_shaded(point: DVec2, face: &Face, margin: f64) -> bool {
    let corners = face.corners.map(|corner| corner.xz());
    edges_of(&corners).all(|[a, b]| (b - a).perp_dot(point - a) <= 0.0)
        || edges_of(&corners).any(|edge| nearest_on(edge, point).distance(point) < margin)
}

/// Whether enough of a fragment's face stands out from the higher ones, in or just beside the cell of `floor`.
#[cold]
fn is_tread((window, raster): (&Window, &Raster), floor: &Floor, tread: &Fragment) -> bool {
    let (middle, margin) = (window.middle(floor.cell), LEAST_TREAD / window.cell);
    let around = |middle: f64| [-1.0, 1.0].map(|side| middle + side * (0.5 + (1.2 * margin).min(1.0)));
    let patch = clip(&clip(&raster.face(tread).corners, 2, around(middle.y)), 0, around(middle.x));
    let row = |cell: u32, way: usize| [Some(cell), window.beside(cell, way), window.beside(cell, way + 2)];
    let cells = row(floor.cell, 0).into_iter().flatten().flat_map(|cell| row(cell, 1)).flatten();
    let higher = cells.flat_map(|cell| raster.column(cell));
    let higher = higher.filter(|other| other.bottom > tread.top + SLACK && other.bottom < floor.ceiling);
    let lids = higher.map(|other| raster.face(other)).filter(|face| face.faces_up);
    patch.iter().any(|point| !lids.clone().any(|face| is_shaded(point.xz(), face, margin)))
}

/// Whether the treads in the cell of `floor` lead down from it to within a step of `height`.
#[inline]
pub(super) fn lead_down((window, profile, raster): (&Window, &Profile, &Raster), floor: &Floor, height: f32) -> bool {
    let mut low = floor.low;
    while low - height > profile.climb + SLACK {
        let is_in_reach = |next: &&Fragment| (low - profile.climb - SLACK..low - SLACK).contains(&next.top);
        let mut lower = raster.column(floor.cell).iter().filter(is_in_reach);
        match lower.find(|next| raster.face(next).is_walkable && is_tread((window, raster), floor, next)) {
            Some(next) => low = next.bottom,
            None => return false,
        }
    }
    true
}

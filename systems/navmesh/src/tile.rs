//! A tile's polygons: cut along the sides of areas, and joined wherever their edges meet.

use std::sync::Arc;

use glam::{DVec2, IVec2};

use crate::item::HalfPlane;
use crate::polygon::{Edge, Piece, Polygon, PolygonId, edges_of};
use crate::tiling::{bounds, overlap};
use crate::{Area, Item, Label, Profile, TileKey};

/// Metres. Edges that are this near to one line are on it, and a shorter stretch is no edge.
const SAME: f64 = 1e-6;
/// Metres. A cut that would leave a thinner piece is not made.
const SLIVER: f64 = 1e-4;
/// Metres that agents keep from a grown area, beyond their radius. It covers a character's skin.
const BERTH: f32 = 0.05;

pub(crate) const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

#[derive(Clone, Default)]
pub(crate) struct Tile {
    /// As they were baked.
    pub baked: Arc<[Piece]>,
    /// The same, cut by areas.
    pub pieces: Arc<[Piece]>,
    /// One for each of `pieces`.
    pub polygons: Arc<[Polygon]>,
    /// The shortcuts that have an end in or near it.
    pub shortcuts: Arc<[(Label, Arc<Item>)]>,
}

pub(crate) fn growth(profile: &Profile) -> f64 {
    f64::from(profile.radius + BERTH)
}

/// The parts of a convex outline that are inside and outside a half-plane.
fn divide(corners: Vec<DVec2>, (normal, reach): HalfPlane) -> [Vec<DVec2>; 2] {
    let beyond = |point: DVec2| Some(normal.dot(point) - reach).filter(|gap| gap.abs() > SAME / 100.0).unwrap_or(0.0);
    if corners.iter().all(|&corner| beyond(corner) < SLIVER) {
        return [corners, Vec::new()];
    } else if corners.iter().all(|&corner| beyond(corner) > -SLIVER) {
        return [Vec::new(), corners];
    }
    let [mut inside, mut outside] = [Vec::new(), Vec::new()];
    for [a, b] in edges_of(&corners) {
        let (from, to) = (beyond(a), beyond(b));
        let crossing = (from * to < 0.0).then(|| a + (b - a) * (from / (from - to)));
        inside.extend((from <= 0.0).then_some(a).into_iter().chain(crossing));
        outside.extend((from >= 0.0).then_some(a).into_iter().chain(crossing));
    }
    [inside, outside]
}

fn mean(corners: &[DVec2]) -> DVec2 {
    corners.iter().sum::<DVec2>() / corners.len() as f64
}

/// Cuts the pieces that `area` covers a part of, and gives that part its label.
pub(crate) fn cut(pieces: &mut Vec<Piece>, (label, area): (Label, &Area), profile: &Profile) {
    let (sides, near) = (area.sides(growth(profile)), area.bounds(growth(profile)));
    for index in 0..pieces.len() {
        if !overlap(bounds(pieces[index].corners.iter().copied(), 0.0), near) {
            continue;
        }
        let (mut piece, mut offcuts) = (pieces[index].clone(), Vec::new());
        for &side in &sides {
            let [inside, outside] = divide(std::mem::take(&mut piece.corners), side);
            piece.corners = inside;
            offcuts.extend((!outside.is_empty()).then_some(outside));
        }
        let is_at_its_height =
            || (area.floors[0]..=area.floors[1]).contains(&piece.ground.height(mean(&piece.corners)));
        if !piece.corners.is_empty() && is_at_its_height() {
            pieces.extend(offcuts.into_iter().map(|corners| Piece { corners, ..piece.clone() }));
            piece.areas.push(label);
            pieces[index] = piece;
        }
    }
}

/// A stretch of an edge that another piece borders on: how far along it begins and ends, where, and on which piece.
type Contact = ([f64; 2], [DVec2; 2], PolygonId);

fn contact(
    piece: &Piece,
    edge: &Edge,
    (id, other): (PolygonId, &Piece),
    tolerance: f32,
) -> impl Iterator<Item = Contact> {
    let (length, along) = (edge.from.distance(edge.to), |point: DVec2| edge.along.dot(point - edge.from));
    edges_of(&other.corners).filter_map(move |[end, start]| {
        let range = [along(start).max(0.0), along(end).min(length)];
        if range[1] - range[0] <= SAME {
            return None;
        }
        let middle = edge.from + edge.along * range[0].midpoint(range[1]);
        // Measured from the longer of the two, since rounding leaves the direction of a short one in doubt.
        let strays = match start.distance(end) > length {
            true => [edge.from, edge.to].map(|point| (end - start).normalize().perp_dot(point - start)),
            false => [start, end].map(|point| edge.side(point)),
        };
        let is_joined = strays.iter().all(|gap| gap.abs() < SAME)
            && (piece.ground.height(middle) - other.ground.height(middle)).abs() <= tolerance;
        is_joined.then_some((range, [start, end], id))
    })
}

/// The polygons of a tile, whose pieces are the first of `tiles`. The rest are those of its neighbours.
pub(crate) fn join(tiles: &[(TileKey, &[Piece])], profile: &Profile) -> Arc<[Polygon]> {
    let tolerance = (profile.height / 2.0).max(profile.cell_height);
    let all = tiles
        .iter()
        .flat_map(|&(tile, pieces)| (0..).zip(pieces).map(move |(index, piece)| (PolygonId { tile, index }, piece)));
    let all: Vec<_> = all.map(|(id, piece)| (id, piece, bounds(piece.corners.iter().copied(), SAME))).collect();
    let polygon = |&(id, piece, own): &(PolygonId, &Piece, [DVec2; 2])| {
        let near: Vec<_> = all.iter().filter(|other| other.0 != id && overlap(own, other.2)).collect();
        let mut edges = Vec::new();
        for [from, to] in edges_of(&piece.corners).filter(|[from, to]| from.distance(*to) > SAME) {
            let whole = Edge { from, to, along: (to - from).normalize(), across: None };
            let touching = near.iter().filter(|other| overlap(bounds([from, to], 0.0), other.2));
            let mut contacts: Vec<Contact> =
                touching.flat_map(|other| contact(piece, &whole, (other.0, other.1), tolerance)).collect();
            contacts.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
            let (length, mut done, mut from) = (from.distance(to), 0.0, from);
            let mut extend = |reach: f64, point: DVec2, across| {
                if reach - done > SAME {
                    let to = if reach > length - SAME { to } else { point };
                    edges.push(Edge { from, to, across, ..whole });
                    (done, from) = (reach, to);
                }
            };
            for (range, [start, end], other) in contacts {
                extend(range[0], start, None);
                extend(range[1], end, Some(other));
            }
            extend(length, to, None);
        }
        let (ground, areas) = (piece.ground.clone(), piece.areas.clone());
        Polygon { edges: edges.into(), ground, bounds: own, center: mean(&piece.corners), areas }
    };
    all[..tiles[0].1.len()].iter().map(polygon).collect()
}

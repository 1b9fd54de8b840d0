//! A tile's polygons: cut along the sides of areas, and joined wherever their edges meet.

use std::sync::Arc;

use glam::{DVec2, IVec2};

use crate::item::HalfPlane;
use crate::polygon::{Edge, Piece, Polygon, PolygonId, SAME, edges_of};
use crate::tiling::{bounds, overlap};
use crate::{Area, Item, Label, Profile, TileKey};

/// Metres. A cut that would leave a thinner piece is not made.
const SLIVER: f64 = 1e-4;
/// Metres. An edge whose ends are both this far from another's line is not on it, whatever the rounding.
const ASIDE: f64 = 0.05;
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
    let is_at_its_height = |height: f32| (area.floors[0]..=area.floors[1]).contains(&height);
    for index in 0..pieces.len() {
        if !overlap(pieces[index].bounds, near) || !pieces[index].ground.flat().is_none_or(is_at_its_height) {
            continue;
        }
        let (mut corners, mut offcuts) = (pieces[index].corners.to_vec(), Vec::new());
        for &side in &sides {
            let [inside, outside] = divide(corners, side);
            corners = inside;
            offcuts.extend((!outside.is_empty()).then_some(outside));
        }
        if !corners.is_empty() && is_at_its_height(pieces[index].ground.height(mean(&corners))) {
            let Piece { ground, mut areas, .. } = pieces[index].clone();
            pieces.extend(offcuts.into_iter().map(|corners| Piece::new(corners.into(), ground.clone(), areas.clone())));
            areas.push(label);
            pieces[index] = Piece::new(corners.into(), ground, areas);
        }
    }
}

/// The boxes around the pieces that differ between two versions of a tile.
pub(crate) fn differences<'a>(old: &'a [Piece], new: &'a [Piece]) -> impl Iterator<Item = [DVec2; 2]> {
    let pairs = (0..old.len().max(new.len())).map(|index| [old.get(index), new.get(index)]);
    pairs.filter(|[old, new]| old != new).flatten().flatten().map(|piece| piece.bounds)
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
        if range[1] - range[0] <= SAME || edge.side(start).abs().min(edge.side(end).abs()) > ASIDE {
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
///
/// It keeps those of `known` that touch none of the boxes in `changes`.
pub(crate) fn join(
    tiles: &[(TileKey, &[Piece])],
    (known, changes): (&[Polygon], &[[DVec2; 2]]),
    profile: &Profile,
) -> Arc<[Polygon]> {
    let tolerance = (profile.height / 2.0).max(profile.cell_height);
    let extent = bounds(tiles[0].1.iter().flat_map(|piece| piece.bounds), 0.0);
    let all = tiles
        .iter()
        .flat_map(|&(tile, pieces)| (0..).zip(pieces).map(move |(index, piece)| (PolygonId { tile, index }, piece)));
    let all: Vec<_> = all.filter(|(_, piece)| overlap(extent, piece.bounds)).collect();
    let (mut near, mut edges, mut contacts) = (Vec::new(), Vec::new(), Vec::<Contact>::new());
    let polygon = |&(id, piece): &(PolygonId, &Piece)| {
        let is_changed = || changes.iter().any(|&change| overlap(piece.bounds, change));
        if let Some(known) = known.get(id.index as usize).filter(|_| !is_changed()) {
            return known.clone();
        }
        near.clear();
        for &(other_id, other) in &all {
            let is_in_reach =
                || piece.ground.flat().zip(other.ground.flat()).is_none_or(|(a, b)| (a - b).abs() <= tolerance);
            if overlap(piece.bounds, other.bounds) && other_id != id && is_in_reach() {
                near.push((other_id, other));
            }
        }
        for [from, to] in edges_of(&piece.corners).filter(|[from, to]| from.distance(*to) > SAME) {
            let (whole, own) =
                (Edge { from, to, along: (to - from).normalize(), across: None }, bounds([from, to], 0.0));
            for &other in near.iter().filter(|(_, other)| overlap(own, other.bounds)) {
                contacts.extend(contact(piece, &whole, other, tolerance));
            }
            contacts.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
            let (length, mut done, mut from) = (from.distance(to), 0.0, from);
            let mut extend = |reach: f64, point: DVec2, across| {
                if reach - done > SAME {
                    let to = if reach > length - SAME { to } else { point };
                    edges.push(Edge { from, to, across, ..whole });
                    (done, from) = (reach, to);
                }
            };
            for (range, [start, end], other) in contacts.drain(..) {
                extend(range[0], start, None);
                extend(range[1], end, Some(other));
            }
            extend(length, to, None);
        }
        let (ground, areas) = (piece.ground.clone(), piece.areas.clone());
        let own = Arc::from(&edges[..]);
        edges.clear();
        Polygon { edges: own, ground, bounds: piece.bounds, center: mean(&piece.corners), areas }
    };
    all[..tiles[0].1.len()].iter().map(polygon).collect()
}

//! How far each floor is from the nearest wall or ledge of its own storey.

use std::collections::VecDeque;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::floors::{Floor, Floors, NONE, SLACK};
use super::raster::{Raster, clip};
use super::{Profile, Window};

const WAYS: [DVec2; 4] = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y];

/// Adds the points of the wall that stands in the cell `next`, at the height of the body of someone on `floor`.
fn add_wall(
    points: &mut Vec<DVec3>,
    (window, profile, raster): (&Window, &Profile, &Raster),
    floor: &Floor,
    next: u32,
) {
    let body = [floor.top + profile.climb.min(profile.height / 2.0) + 2.0 * SLACK, floor.top + profile.height - SLACK];
    for fragment in raster.column(next).iter().filter(|fragment| fragment.top >= body[0] && fragment.bottom <= body[1])
    {
        let face = raster.face(fragment);
        if !face.is_floor_only {
            points.extend(clip(&face.within(window, next), 1, body.map(f64::from)));
        }
    }
}

/// Adds the points at which `floor` ends, going one way.
fn add_ledge(points: &mut Vec<DVec3>, (window, raster): (&Window, &Raster), floor: &Floor, way: DVec2) {
    let first = points.len();
    for fragment in raster.column(floor.cell).iter().filter(|fragment| (floor.low..=floor.top).contains(&fragment.top))
    {
        let face = raster.face(fragment);
        if face.is_walkable {
            points.extend(face.within(window, floor.cell));
        }
    }
    let farthest = points[first..].iter().map(|point| point.xz().dot(way)).fold(f64::MIN, f64::max);
    points.extract_if(first.., |point| point.xz().dot(way) < farthest - 1e-6).for_each(drop);
    if points.len() == first {
        points.push((window.middle(floor.cell) + way / 2.0).extend(floor.top.into()).xzy());
    }
}

/// For each floor, the cells that it has to spare beyond the agents' radius. That is below 0 for one that is off the mesh.
///
/// A floor that is on the mesh has all eight neighbours, which are joined as a grid's are.
pub(super) fn measure(window: &Window, profile: &Profile, raster: &Raster, floors: &Floors) -> Vec<f64> {
    let radius = f64::from(profile.radius) / window.cell;
    let reach = radius + 1.5;
    // The squared distance to the nearest point of a wall or ledge that each has heard of, and that point.
    let mut nearest = vec![(reach * reach, DVec3::ZERO); floors.all.len()];
    let (mut changed, mut points) = (VecDeque::new(), Vec::new());
    let spread = |nearest: &mut [(f64, DVec3)], changed: &mut VecDeque<u32>, from: u32, point: DVec3| {
        let straight = floors.all[from as usize].links;
        let slanted: [u32; 4] = std::array::from_fn(|way| floors.next(straight[way], (way + 1) % 4));
        for floor in [from].into_iter().chain(straight).chain(slanted).filter(|&floor| floor != NONE) {
            let Floor { cell, top, .. } = floors.all[floor as usize];
            let distance = window.middle(cell).distance_squared(point.xz());
            if distance < nearest[floor as usize].0 - 1e-9 && (point.y as f32) < top + profile.height {
                nearest[floor as usize] = (distance, point);
                changed.push_back(floor);
            }
        }
    };
    for (number, floor) in floors.walkable() {
        points.clear();
        for (way, link) in floor.links.into_iter().enumerate() {
            let is_clear = |next: &Floor| next.ceiling - floor.top >= profile.height - SLACK;
            if floors.all.get(link as usize).is_some_and(is_clear) {
                continue;
            }
            let (Some(next), known) = (window.beside(floor.cell, way), points.len()) else { continue };
            add_wall(&mut points, (window, profile, raster), floor, next);
            if points.len() == known {
                add_ledge(&mut points, (window, raster), floor, WAYS[way]);
            }
        }
        points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.z.total_cmp(&b.z)).then(a.y.total_cmp(&b.y)));
        points.dedup_by_key(|point| point.xz());
        for &point in &points {
            spread(&mut nearest, &mut changed, number, point);
        }
    }
    while let Some(floor) = changed.pop_front() {
        let point = nearest[floor as usize].1;
        spread(&mut nearest, &mut changed, floor, point);
    }

    let spare = |(floor, (distance, _)): (&Floor, (f64, DVec3))| {
        let is_surrounded = (0..4).all(|way| {
            let corner = floors.next(floor.links[way], (way + 1) % 4);
            corner != NONE && corner == floors.next(floor.links[(way + 1) % 4], way)
        });
        if is_surrounded { distance.sqrt() - radius } else { (distance.sqrt() - radius).min(-1e-3) }
    };
    floors.all.iter().zip(nearest).map(spare).collect()
}

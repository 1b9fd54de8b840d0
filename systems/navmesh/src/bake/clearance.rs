//! How far each floor is from the nearest wall or ledge of its own storey.

use std::collections::VecDeque;
use std::ops::Range;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::floors::{Floor, Floors, NONE, SLACK};
use super::raster::{Raster, clip};
use super::{Profile, Window};

const WAYS: [DVec2; 4] = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y];
/// A cell itself, those beside it each way, and those a turn to the left from there.
const AROUND: [DVec2; 9] = {
    let [a, b, c, d] = WAYS;
    [DVec2::ZERO, a, b, c, d, DVec2::ONE, DVec2::new(-1.0, 1.0), DVec2::NEG_ONE, DVec2::new(1.0, -1.0)]
};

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

/// The nearest point of a wall or ledge that each floor has heard of.
struct Field<'a> {
    window: &'a Window,
    floors: &'a Floors,
    /// The agents' height.
    height: f32,
    /// Squared, in cells.
    distances: Vec<f64>,
    /// The points that floors have heard of.
    heard: Vec<DVec3>,
    /// The position there of each floor's point until it has been passed on, and else `NONE`.
    news: Vec<u32>,
    changed: VecDeque<u32>,
}

impl Field<'_> {
    /// Tells a floor and the eight around it of some of the points that were heard of, one after the other.
    #[inline]
    fn spread(&mut self, from: u32, points: Range<usize>) {
        let (floors, [a, b, c, d]) = (self.floors, self.floors.all[from as usize].links);
        let around = [from, a, b, c, d, floors.next(a, 1), floors.next(b, 2), floors.next(c, 3), floors.next(d, 0)];
        let middle = self.window.middle(floors.all[from as usize].cell);
        for (index, point) in points.clone().zip(&self.heard[points]) {
            for (floor, offset) in around.into_iter().zip(AROUND) {
                let Some(known) = self.distances.get_mut(floor as usize) else { continue };
                let distance = (middle + offset).distance_squared(point.xz());
                if distance < *known - 1e-9 && (point.y as f32) < floors.all[floor as usize].top + self.height {
                    *known = distance;
                    self.news[floor as usize] = index as u32;
                    self.changed.push_back(floor);
                }
            }
        }
    }
}

/// For each floor, the cells that it has to spare beyond the agents' radius. That is below 0 for one that is off the mesh.
///
/// A floor that is on the mesh has all eight neighbours, which are joined as a grid's are.
pub(super) fn measure(window: &Window, profile: &Profile, raster: &Raster, floors: &Floors) -> Vec<f64> {
    let radius = f64::from(profile.radius) / window.cell;
    let (reach, count, mut points) = (radius + 1.5, floors.all.len(), Vec::new());
    let (distances, news) = (vec![reach * reach; count], vec![NONE; count]);
    let (heard, changed) = (Vec::new(), VecDeque::new());
    let mut field = Field { window, floors, height: profile.height, distances, heard, news, changed };
    for (number, floor) in floors.walkable() {
        for (way, &link) in floor.links.iter().enumerate() {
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
        if !points.is_empty() {
            points.sort_unstable_by(|a, b| {
                a.x.total_cmp(&b.x).then_with(|| a.z.total_cmp(&b.z).then(a.y.total_cmp(&b.y)))
            });
            points.dedup_by_key(|point| point.xz());
            let known = field.heard.len();
            field.heard.append(&mut points);
            field.spread(number, known..field.heard.len());
        }
    }
    while let Some(floor) = field.changed.pop_front() {
        let point = std::mem::replace(&mut field.news[floor as usize], NONE);
        if point != NONE {
            field.spread(floor, point as usize..point as usize + 1);
        }
    }

    let mut spare = field.distances;
    for (floor, spare) in floors.all.iter().zip(&mut spare) {
        let (mut is_surrounded, links) = (true, floor.links);
        for way in 0..4 {
            let corner = floors.next(links[way], (way + 1) % 4);
            is_surrounded &= corner != NONE && corner == floors.next(links[(way + 1) % 4], way);
        }
        *spare = if is_surrounded { spare.sqrt() - radius } else { (spare.sqrt() - radius).min(-1e-3) };
    }
    spare
}

//! Turns the steps that led to the goal into a path.

use glam::{DVec2, Vec3};

use super::{Kind, Step};
use crate::path::{Walk, keep_bends};
use crate::polygon::Ground;
use crate::{Navmesh, Path, PolygonId, Spot};

/// In `cell_height`s: a path gets a point where the ground strays this far from the straight line.
const BEND: f32 = 3.0;
/// Metres between the looks at uneven ground.
const SURVEY: f64 = 0.5;

/// Adds the leg from the walk's last corner to `end`, which goes through the polygons of `steps`.
fn add_leg(mesh: &Navmesh, walk: &mut Walk, steps: &[Step], end: Spot, inside: &mut PolygonId) {
    let start = steps[0].root.point;
    let entry = |step: &Step| match step.kind {
        Kind::Window(_, [right, left]) => {
            let [before, after] = [right, left].map(|point| (end.point - start).perp_dot(point - start));
            right + (left - right) * if before < after { (before / (before - after)).clamp(0.0, 1.0) } else { 0.0 }
        }
        _ => start,
    };
    // A corner's own polygon is only the one that has its wall.
    let crossed = steps.iter().filter(|step| !matches!(step.kind, Kind::Corner(..)));
    let entries: Vec<(PolygonId, DVec2)> = crossed.map(|step| (step.polygon, entry(step))).collect();
    let exits = entries.iter().skip(1).map(|&(_, point)| point).chain([end.point]);
    let mut between = Vec::<Vec3>::new();
    for (&(id, entry), exit) in entries.iter().zip(exits) {
        let (polygon, before) = (mesh.polygon(id), mesh.polygon(std::mem::replace(inside, id)));
        let entered = polygon.areas.iter().filter(|area| !before.areas.contains(area));
        walk.areas.extend(entered.map(|&area| (area, polygon.lift(entry))));
        let looks =
            if matches!(*polygon.ground, Ground::Uneven(_)) { (entry.distance(exit) / SURVEY).ceil() } else { 1.0 };
        between.extend((0..looks as u32).map(|look| polygon.lift(entry + (exit - entry) * (f64::from(look) / looks))));
    }
    let ends = [walk.points[walk.points.len() - 1], mesh.lift(end)];
    // A corner in a straight wall is no corner of the path.
    if let [.., before, last] = walk.corners[..]
        && (last.point - before.point).normalize_or_zero().perp_dot(end.point - last.point).abs() < 1e-6
        && (last.point - before.point).dot(end.point - last.point) > 0.0
    {
        walk.corners.pop();
    }
    walk.corners.push(end);
    keep_bends(ends, &between, BEND * mesh.profile.cell_height, &mut walk.points);
}

pub(super) fn path(mesh: &Navmesh, all: &[Step], last: usize) -> Path {
    let numbers = std::iter::successors(Some(last), |&number| (number > 0).then(|| all[number].parent));
    let mut steps: Vec<Step> = numbers.map(|number| all[number]).collect();
    steps.reverse();
    let (mut walks, mut walk, mut first, mut inside) = (Vec::<Walk>::new(), Walk::default(), 0, steps[0].polygon);
    for (index, &Step { polygon, root, kind, .. }) in steps.iter().enumerate() {
        let point = match kind {
            Kind::Window(..) | Kind::Fan => continue,
            Kind::Open(hop) => {
                if let Some(before) = walks.last_mut() {
                    before.hop = hop;
                }
                walk.corners.push(Spot::new(polygon, root.point));
                walk.points.push(mesh.lift(walk.corners[0]));
                (first, inside) = (index, polygon);
                continue;
            }
            Kind::Corner(..) => root.point,
            Kind::End(point) => point,
        };
        add_leg(mesh, &mut walk, &steps[first..index], Spot::new(polygon, point), &mut inside);
        first = index;
        if matches!(kind, Kind::End(_)) {
            walks.push(std::mem::take(&mut walk));
        }
    }
    Path { walks }
}

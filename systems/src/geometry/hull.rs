//! Convex hulls, by quickhull on a grid of integers, where every test of a side is exact.
//!
//! parry's own takes the platform's `acos`, so its faces would differ from one platform to the next.

use cuework_config::Mesh;
use glam::{DVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

/// Cells along each axis of the points' box. With more, a product of three differences could overflow.
const CELLS: f64 = (1 << 19) as f64;
/// Cells by which a point must stand out to be a corner. Less may be only its rounding.
const TOLERANCE: f64 = 8.0;

type Point = [i64; 3];

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

fn dot(a: Point, b: Point) -> i64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn as_vector(point: Point) -> DVec3 {
    point.map(|part| part as f64).into()
}

struct Face {
    /// Counter-clockwise from outside.
    corners: [usize; 3],
    origin: Point,
    normal: Point,
    length: f64,
    /// Points that are in front of it, and in no other face's list.
    outside: Vec<usize>,
    is_covered: bool,
}

impl Face {
    fn new(points: &[Point], corners @ [a, b, c]: [usize; 3]) -> Self {
        let normal = cross(minus(points[b], points[a]), minus(points[c], points[a]));
        let length = as_vector(normal).length();
        Self { corners, origin: points[a], normal, length, outside: Vec::new(), is_covered: false }
    }

    /// Cells in front of it. The sign is exact.
    fn height(&self, point: Point) -> f64 {
        dot(self.normal, minus(point, self.origin)) as f64 / self.length
    }

    fn edges(&self) -> [[usize; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }
}

#[derive(Default)]
struct Builder {
    points: Vec<Point>,
    faces: Vec<Face>,
    /// The face on the left of each edge.
    owners: FxHashMap<[usize; 2], usize>,
    /// Faces whose points have yet to be looked at.
    waiting: Vec<usize>,
}

impl Builder {
    /// The point that `measure` gives most for, and that most. Of those that tie, it takes a corner and not one along an edge.
    fn farthest(&self, among: impl Iterator<Item = usize> + Clone, measure: impl Fn(Point) -> f64) -> (usize, f64) {
        let most = among.clone().map(|point| measure(self.points[point])).fold(0.0, f64::max);
        let best = among.filter(|&point| measure(self.points[point]) >= most - TOLERANCE / 2.0);
        (best.max_by_key(|&point| dot(self.points[point], self.points[point])).unwrap_or(0), most)
    }

    /// Adds faces, and gives each of `loose` to the first of them that it is in front of.
    fn add(&mut self, corners: Vec<[usize; 3]>, loose: Vec<usize>) {
        let first = self.faces.len();
        for corners in corners {
            let face = Face::new(&self.points, corners);
            self.owners.extend(face.edges().map(|edge| (edge, self.faces.len())));
            self.faces.push(face);
        }
        for point in loose {
            if let Some(face) = self.faces[first..].iter_mut().find(|face| face.height(self.points[point]) > 0.0) {
                face.outside.push(point);
            }
        }
        self.waiting.extend(first..self.faces.len());
    }

    /// The faces that `point` is in front of, of which `first` is one, and the edges around them.
    fn seen_from(&self, point: usize, first: usize) -> (Vec<usize>, Vec<[usize; 2]>) {
        let (mut seen, mut known, mut horizon, mut next) = (vec![first], FxHashSet::from_iter([first]), Vec::new(), 0);
        while let Some(&face) = seen.get(next) {
            for [from, to] in self.faces[face].edges() {
                let beyond = self.owners[&[to, from]];
                if self.faces[beyond].height(self.points[point]) <= 0.0 {
                    horizon.push([from, to]);
                } else if known.insert(beyond) {
                    seen.push(beyond);
                }
            }
            next += 1;
        }
        (seen, horizon)
    }

    /// Takes in the point that is farthest in front of a face.
    fn grow(&mut self, face: usize) {
        let mut loose = std::mem::take(&mut self.faces[face].outside);
        let (eye, height) = self.farthest(loose.iter().copied(), |point| self.faces[face].height(point));
        if height <= TOLERANCE {
            // One that only grazes this face may stand well out from another.
            for point in loose {
                let stands_out = |&other: &usize| self.faces[other].height(self.points[point]) > TOLERANCE;
                if let Some(other) = self.seen_from(point, face).0.into_iter().find(stands_out) {
                    self.faces[other].outside.push(point);
                    self.waiting.push(other);
                }
            }
            return;
        }
        let (seen, horizon) = self.seen_from(eye, face);
        for face in seen {
            self.faces[face].is_covered = true;
            loose.append(&mut self.faces[face].outside);
        }
        self.add(horizon.into_iter().map(|[from, to]| [from, to, eye]).collect(), loose);
    }

    /// The faces of the hull. Points that lie in a plane give its two sides, and those in a line nothing.
    fn build(mut self) -> Vec<[usize; 3]> {
        let all = 0..self.points.len();
        let (a, _) = self.farthest(all.clone(), |_| 0.0);
        let from_a = |point| as_vector(minus(point, self.points[a]));
        let (b, _) = self.farthest(all.clone(), |point| from_a(point).length());
        let way = from_a(self.points[b]).normalize_or_zero();
        let (c, width) = self.farthest(all.clone(), |point| way.cross(from_a(point)).length());
        if width <= TOLERANCE {
            return Vec::new();
        }
        let base = Face::new(&self.points, [a, b, c]);
        let (mut d, depth) = self.farthest(all.clone(), |point| base.height(point).abs());
        let is_flat = depth <= TOLERANCE;
        if is_flat {
            // They are the base of a pyramid, pressed flat so that their rounding makes no faces that stand on edge.
            let up = as_vector(base.normal).abs().max_position();
            for point in &mut self.points {
                point[up] = 0;
            }
            let mut apex =
                [0, 1, 2].map(|axis| (self.points[a][axis] + self.points[b][axis] + self.points[c][axis]) / 3);
            apex[up] = CELLS as i64 / 4;
            d = self.points.len();
            self.points.push(apex);
        }
        let base = Face::new(&self.points, [a, b, c]);
        let [b, c] = if base.height(self.points[d]) > 0.0 { [c, b] } else { [b, c] };
        self.add(vec![[a, b, c], [b, a, d], [c, b, d], [a, c, d]], all.collect());
        while let Some(face) = self.waiting.pop() {
            if !self.faces[face].outside.is_empty() {
                self.grow(face);
            }
        }
        let faces = self.faces.iter().filter(|face| !face.is_covered).map(|face| face.corners);
        if !is_flat {
            return faces.collect();
        }
        faces.filter(|corners| !corners.contains(&d)).flat_map(|[a, b, c]| [[a, b, c], [a, c, b]]).collect()
    }
}

/// The corners of a hull without those that lie along an edge, if it has any. Their faces are slivers that may face any way.
fn true_corners(points: &[Point], faces: &[[usize; 3]]) -> Option<Vec<usize>> {
    let mut edges = Vec::from_iter(faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]));
    edges.sort_unstable();
    let (mut kept, mut dropped) = (Vec::new(), FxHashSet::default());
    for fan in edges.chunk_by(|a, b| a[0] == b[0]) {
        let ends = fan.iter().filter(|[_, to]| !dropped.contains(to));
        let ways = Vec::from_iter(ends.map(|&[from, to]| as_vector(minus(points[to], points[from]))));
        let is_between = |a: DVec3, b: DVec3| a.dot(b) < 0.0 && a.cross(b).length() < TOLERANCE / 4.0 * a.distance(b);
        if ways.iter().any(|&a| ways.iter().any(|&b| is_between(a, b))) {
            dropped.insert(fan[0][0]);
        } else {
            kept.push(fan[0][0]);
        }
    }
    (!dropped.is_empty()).then_some(kept)
}

/// The hull of some points, whose corners are among them. It is empty if they lie in a line.
pub(crate) fn convex_hull(points: &[Vec3]) -> Mesh {
    if points.len() < 3 || !points.iter().all(|point| point.is_finite()) {
        return Mesh { vertices: Vec::new(), triangles: Vec::new() };
    }
    let (least, most) =
        points.iter().fold((Vec3::MAX, Vec3::MIN), |(least, most), &point| (least.min(point), most.max(point)));
    // In a cube, so that a floor which is a thousand times as wide as it is thick keeps its thickness.
    let (least, most) = (least.as_dvec3(), most.as_dvec3());
    let (middle, cell) = (least.midpoint(most), (most - least).max(DVec3::splat(1e-20)) / CELLS);
    let on_grid = |point: &Vec3| ((point.as_dvec3() - middle) / cell).round().to_array().map(|part| part as i64);
    let (grid, mut corners) = (Vec::from_iter(points.iter().map(on_grid)), Vec::from_iter(0..points.len()));
    let faces = loop {
        let faces =
            Builder { points: corners.iter().map(|&corner| grid[corner]).collect(), ..Builder::default() }.build();
        let faces = Vec::from_iter(faces.into_iter().map(|face| face.map(|corner| corners[corner])));
        match true_corners(&grid, &faces) {
            Some(fewer) => corners = fewer,
            None => break faces,
        }
    };
    let (mut vertices, mut positions) = (Vec::new(), FxHashMap::default());
    let mut position_of = |corner: usize| {
        *positions.entry(corner).or_insert_with(|| {
            vertices.push(points[corner]);
            vertices.len() as u32 - 1
        })
    };
    let triangles = faces.into_iter().map(|corners| corners.map(&mut position_of)).collect();
    Mesh { vertices, triangles }
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn a_hull_is_closed_and_reaches_as_far_as_its_points_each_way() {
        for seed in 0..300 {
            let draw = |stream: u64| 2.0 * cuework_config::chance(seed, stream) - 1.0;
            let vector = |stream: u64| Vec3::from([0, 1, 2].map(|axis| draw(3 * stream + axis)));
            let turn = if seed % 2 == 0 { Quat::IDENTITY } else { Quat::from_scaled_axis(2.0 * vector(0)) };
            let size = (Vec3::splat(1.05) + vector(1)) * [1e-3, 1.0, 1e3][seed as usize % 3];
            // A cloud, a ball's skin, a lattice with many points in each face, a drum, and a sheet.
            let kind = seed / 6 % 5;
            let shape = |own: Vec3| match kind {
                0 => own,
                1 => own.normalize(),
                2 => (own * 2.49).round() / 2.0,
                3 => own.truncate().normalize().extend(own.z.signum()),
                _ => own.truncate().extend(0.0),
            };
            let count = if kind == 2 { 2_000 } else { 5 + seed * 2 };
            let points = Vec::from_iter((0..count).map(|index| turn * (shape(vector(100 + index)) * size)));
            let Mesh { vertices, triangles } = convex_hull(&points);

            let reach = |points: &[Vec3], way: Vec3| points.iter().map(|own| own.dot(way)).fold(f32::MIN, f32::max);
            let slack = 2e-4 * size.length();
            for corners in triangles.iter().take(40) {
                let [a, b, c] = corners.map(|corner| vertices[corner as usize]);
                let (normal, area) = (b - a).cross(c - a).normalize_and_length();
                // The rounding of its corners to the grid tilts a face, and the more the narrower it is.
                let width = area / a.distance(b).max(b.distance(c)).max(c.distance(a));
                let tilt = 4.0 * size.length() / CELLS as f32 / width;
                let hollow = reach(&points, normal) - a.dot(normal);
                assert!(hollow < slack + tilt.min(0.01) * size.length(), "seed {seed}: a face is hollow");
            }
            for way in (2..60).map(|stream| vector(stream).normalize()) {
                assert!(reach(&points, way) - reach(&vertices, way) < slack, "seed {seed}: a corner is missing");
            }
            assert!(kind == 4 || triangles.len() == 2 * vertices.len() - 4, "seed {seed}: it is not closed");
            let is_on_edge = |corner: &Vec3| {
                let own = (turn.inverse() * *corner / size).abs();
                (own.element_sum() * 2.0).round() < 6.0 && own.cmpgt(Vec3::splat(0.9)).bitmask().count_ones() > 1
            };
            assert!(kind != 2 || !vertices.iter().any(is_on_edge), "seed {seed}");
        }
        let line = [0.0, 1.0, 2.0, 5.0].map(|along| Vec3::new(1.0, 2.0, 3.0) * along);
        assert!(convex_hull(&line).triangles.is_empty() && convex_hull(&[Vec3::ONE; 5]).triangles.is_empty());
    }
}

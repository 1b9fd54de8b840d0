//! Wire shapes for the overlays.

use std::f32::consts::TAU;

use cuework_actors::protocol::DrawList;
use cuework_config::model::Shape;
use cuework_config::{Bounds, Transform};
use glam::Vec3;

/// A circle is drawn in this many pieces.
const PIECES: usize = 24;
/// More than this could not be told apart anyway.
const MOST_LINES: usize = 1 << 20;
const MOST_LABELS: usize = 512;

/// Draws in one colour, in one space.
pub(super) struct Wireframe<'a> {
    pub frame: &'a mut DrawList,
    pub space: Transform,
    pub color: Vec3,
}

impl Wireframe<'_> {
    pub fn line(&mut self, from: Vec3, to: Vec3) {
        if self.frame.lines.len() < MOST_LINES {
            self.frame.lines.push(([from, to].map(|end| self.space.point(end)), self.color));
        }
    }

    pub fn label(&mut self, at: Vec3, text: String) {
        if self.frame.labels.len() < MOST_LABELS {
            self.frame.labels.push((self.space.point(at), text, self.color));
        }
    }

    pub fn path(&mut self, points: impl IntoIterator<Item = Vec3>) {
        points.into_iter().reduce(|from, to| (self.line(from, to), to).1);
    }

    /// Two radii at a right angle span it.
    pub fn circle(&mut self, center: Vec3, [across, up]: [Vec3; 2]) {
        let turns = (0..=PIECES).map(|piece| libm::sincosf(TAU * piece as f32 / PIECES as f32));
        self.path(turns.map(|(sin, cos)| center + across * cos + up * sin));
    }

    pub fn sphere(&mut self, center: Vec3, radius: f32) {
        (0..3).for_each(|axis| self.circle(center, [axis, (axis + 1) % 3].map(|axis| Vec3::AXES[axis] * radius)));
    }

    /// `degrees` is its full width, and `range` the length of its sides.
    pub fn cone(&mut self, tip: Vec3, way: Vec3, degrees: f32, range: f32) {
        let ((sin, cos), (across, up)) = (libm::sincosf(degrees.to_radians() / 2.0), way.any_orthonormal_pair());
        if degrees >= 360.0 {
            return self.sphere(tip, range);
        }
        let (center, radii) = (tip + way * range * cos, [across, up].map(|radius| radius * range * sin));
        self.circle(center, radii);
        for radius in radii.into_iter().flat_map(|radius| [radius, -radius]) {
            self.line(tip, center + radius);
        }
    }

    pub fn diamond(&mut self, center: Vec3, radius: f32) {
        for [a, b] in [[Vec3::X, Vec3::Y], [Vec3::Y, Vec3::Z], [Vec3::Z, Vec3::X]] {
            self.path([a, b, -a, -b, a].map(|way| center + way * radius));
        }
    }

    /// The head alone, at `tip`.
    pub fn arrow(&mut self, tip: Vec3, way: Vec3, size: f32) {
        let Some((way, (side, up))) = way.try_normalize().map(|way| (way, way.any_orthonormal_pair())) else { return };
        [side, -side, up, -up].into_iter().for_each(|barb| self.line(tip, tip + (barb * 0.4 - way) * size));
    }

    pub fn bounds(&mut self, Bounds { min, max }: Bounds) {
        let corner = |bits: usize| Vec3::select(std::array::from_fn(|axis| bits >> axis & 1 == 1).into(), max, min);
        for (bits, axis) in
            (0..8).flat_map(|bits| [1, 2, 4].map(|axis| (bits, axis))).filter(|(bits, axis)| bits & axis == 0)
        {
            self.line(corner(bits), corner(bits | axis));
        }
    }

    pub fn shape(&mut self, shape: Shape, center: Vec3) {
        let (radius, half) = match shape {
            Shape::Box(size) => return self.bounds(Bounds::around(center, Vec3::from(size) / 2.0)),
            Shape::Sphere(radius) => return self.sphere(center, radius),
            Shape::Capsule { radius, height } => (radius, Vec3::Y * (height / 2.0 - radius)),
            Shape::Cylinder { radius, height } => (radius, Vec3::Y * height / 2.0),
            _ => return,
        };
        for end in [center - half, center + half] {
            if matches!(shape, Shape::Capsule { .. }) {
                self.sphere(end, radius)
            } else {
                self.circle(end, [Vec3::X * radius, Vec3::Z * radius])
            }
        }
        [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
            .into_iter()
            .for_each(|side| self.line(center - half + side * radius, center + half + side * radius));
    }
}

//! One mesh for each kind of shape, which a placement scales to size.

use std::f32::consts::{FRAC_PI_2, TAU};

use cuework_config::asset::Primitive;
use cuework_config::model::Shape;
use glam::{Vec2, Vec3};

const SEGMENTS: u32 = 40;
/// From the equator to a pole.
const RINGS: u32 = 10;

/// A shape without its size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Solid {
    Cube,
    /// A ball of radius 1, with the bits of how far each half is from the middle.
    Capsule(u32),
    Drum,
}

fn cube() -> Primitive {
    let mut cube = Primitive::default();
    for normal in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let (up, first) = (if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z * normal.y }, cube.positions.len() as u32);
        for [u, v] in [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
            cube.positions.push(normal / 2.0 + up.cross(normal) * (u - 0.5) + up * (0.5 - v));
            cube.normals.push(normal);
            cube.uvs.push([u, v]);
        }
        cube.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner)));
    }
    cube
}

fn capsule(stretch: f32) -> Primitive {
    let rings = (0..=RINGS).chain(RINGS..=2 * RINGS).map(|ring| libm::sincosf(FRAC_PI_2 * ring as f32 / RINGS as f32));
    let mut ball = turned(&rings.map(|ring| [Vec2::from(ring); 2]).collect::<Vec<_>>());
    let half = ball.positions.len() / 2;
    for (index, position) in ball.positions.iter_mut().enumerate() {
        position.y += if index < half { stretch } else { -stretch };
    }
    ball
}

fn drum() -> Primitive {
    let (x, y) = (Vec2::X, Vec2::Y);
    turned(&[[y, y], [x + y, y], [x + y, x], [x - y, x], [x - y, -y], [-y, -y]])
}

/// A profile of points and normals, from the top down, turned about Y.
fn turned(profile: &[[Vec2; 2]]) -> Primitive {
    let mut solid = Primitive::default();
    for (ring, &[point, normal]) in (0..).zip(profile) {
        for segment in 0..=SEGMENTS {
            let (u, here) = (segment as f32 / SEGMENTS as f32, solid.positions.len() as u32);
            let (sin, cos) = libm::sincosf(TAU * u);
            let turn = |flat: Vec2| Vec3::new(-sin * flat.x, flat.y, -cos * flat.x);
            solid.positions.push(turn(point));
            solid.normals.push(turn(normal));
            solid.uvs.push([u, libm::atan2f(point.x.max(0.0), point.y) * 2.0 / TAU]);
            if ring > 0 && segment > 0 {
                let above = here - SEGMENTS - 1;
                solid.triangles.extend([[here - 1, here, above], [here - 1, above, above - 1]]);
            }
        }
    }
    solid
}

impl Solid {
    /// That of a shape, with the scale that makes it so.
    pub fn of(shape: Shape) -> Option<(Self, Vec3)> {
        match shape {
            Shape::Box(size) => Some((Self::Cube, size.into())),
            Shape::Sphere(radius) => Some((Self::Capsule(0), Vec3::splat(radius))),
            Shape::Capsule { radius, height } => {
                Some((Self::Capsule((height / 2.0 / radius - 1.0).max(0.0).to_bits()), Vec3::splat(radius)))
            }
            Shape::Cylinder { radius, height } => Some((Self::Drum, Vec3::new(radius, height / 2.0, radius))),
            _ => None,
        }
    }

    pub fn primitive(self) -> Primitive {
        match self {
            Self::Cube => cube(),
            Self::Capsule(stretch) => capsule(f32::from_bits(stretch)),
            Self::Drum => drum(),
        }
    }
}

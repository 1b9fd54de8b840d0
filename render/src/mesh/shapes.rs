//! One mesh for each kind of shape, which an instance scales to size.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::LazyLock;

use cuework_config::asset::Primitive;
use cuework_config::model::Shape;
use glam::{Vec2, Vec3};

const SEGMENTS: u32 = 40;
/// From the equator to a pole.
const RINGS: u32 = 10;

static CUBE: LazyLock<Primitive> = LazyLock::new(|| {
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
});

/// A ball whose one morph target parts its halves, which makes it a capsule.
static BALL: LazyLock<Primitive> = LazyLock::new(|| {
    let rings = (0..=RINGS).chain(RINGS..=2 * RINGS).map(|ring| libm::sincosf(FRAC_PI_2 * ring as f32 / RINGS as f32));
    let mut ball = turned(&rings.map(|ring| [Vec2::from(ring); 2]).collect::<Vec<_>>());
    let half = ball.positions.len() / 2;
    ball.targets.push([[vec![Vec3::Y; half], vec![Vec3::NEG_Y; half]].concat(), Vec::new()]);
    ball
});

static DRUM: LazyLock<Primitive> = LazyLock::new(|| {
    let (x, y) = (Vec2::X, Vec2::Y);
    turned(&[[y, y], [x + y, y], [x + y, x], [x - y, x], [x - y, -y], [-y, -y]])
});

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

/// The mesh of a shape, its scale, and its morph weight.
pub(super) fn mesh_of(shape: Shape) -> Option<(&'static Primitive, Vec3, f32)> {
    match shape {
        Shape::Box(size) => Some((&CUBE, size.into(), 0.0)),
        Shape::Sphere(radius) => Some((&BALL, Vec3::splat(radius), 0.0)),
        Shape::Capsule { radius, height } => Some((&BALL, Vec3::splat(radius), (height / 2.0 / radius - 1.0).max(0.0))),
        Shape::Cylinder { radius, height } => Some((&DRUM, Vec3::new(radius, height / 2.0, radius), 0.0)),
        _ => None,
    }
}

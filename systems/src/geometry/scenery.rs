//! Colliders as plain geometry: their triangles and hulls.

use cuework_config::Mesh;
use cuework_config::model::Shape;
use glam::Vec3;
use rapier3d::parry::shape::{Ball, Capsule, Cuboid, Cylinder};
use rapier3d::parry::transformation::try_convex_hull;

use crate::physics::Form;

/// Round things are cut into this many pieces around.
const SEGMENTS: u32 = 16;

/// The hull of some points. It is empty if they have none.
pub(crate) fn convex_hull(points: &[Vec3]) -> Mesh {
    let (least, most) =
        points.iter().fold((Vec3::MAX, Vec3::MIN), |(least, most), &point| (least.min(point), most.max(point)));
    // In a cube, since parry takes a floor that is a thousand times as wide as it is thick to be a plane.
    let (middle, size) = (least.midpoint(most), (most - least).max(Vec3::splat(1e-20)));
    let cube: Vec<_> = points.iter().map(|&point| (point - middle) / size).collect();
    let (corners, triangles) = (points.len() > 3).then(|| try_convex_hull(&cube).ok()).flatten().unwrap_or_default();
    Mesh { vertices: corners.into_iter().map(|corner| middle + corner * size).collect(), triangles }
}

/// A form's surface, before it is scaled.
pub(crate) fn triangles(form: &Form) -> Mesh {
    let (vertices, triangles) = match form {
        Form::Shape(Shape::Sphere(radius)) => Ball::new(*radius).to_trimesh(SEGMENTS, SEGMENTS / 2),
        Form::Shape(Shape::Capsule { radius, height }) => {
            Capsule::new_y(height / 2.0 - radius, *radius).to_trimesh(SEGMENTS, SEGMENTS / 2)
        }
        Form::Shape(Shape::Cylinder { radius, height }) => Cylinder::new(height / 2.0, *radius).to_trimesh(SEGMENTS),
        Form::Shape(_) => Cuboid::new(form.bounds().map_or(Vec3::ZERO, |bounds| bounds.max)).to_trimesh(),
        Form::Mesh(mesh) => return Mesh::clone(mesh),
        Form::Convex(mesh) => return convex_hull(&mesh.vertices),
    };
    Mesh { vertices, triangles }
}

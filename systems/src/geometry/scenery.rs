//! Colliders as plain geometry: their triangles.

use cuework_config::Mesh;
use cuework_config::model::Shape;
use glam::Vec3;
use rapier3d::parry::shape::{Ball, Capsule, Cuboid, Cylinder};

use super::convex_hull;
use crate::physics::Form;

/// Round things are cut into this many pieces around.
const SEGMENTS: u32 = 16;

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

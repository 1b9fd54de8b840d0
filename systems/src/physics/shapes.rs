//! Colliders' forms as rapier's shapes, and as triangles for the navmesh.

use cuework_config::Mesh;
use cuework_config::limits::MAX_COLLIDER_REACH;
use cuework_config::model::Shape;
use glam::Vec3;
use rapier3d::parry::shape::{Cuboid, TriMeshFlags};
use rapier3d::prelude::SharedShape;

use super::Form;
use crate::geometry::triangles;

/// A group may scale a node to nothing, but a collider must keep some size.
const LEAST_SCALE: f32 = 1e-4;

/// A form at a scale. A dynamic body needs an inside, so its meshes become their hulls.
pub(super) fn build(form: &Form, scale: Vec3, is_dynamic: bool) -> SharedShape {
    let reach = form.bounds().map_or(Vec3::ONE, |bounds| bounds.max.abs().max(bounds.min.abs()));
    let size = scale.abs().max(Vec3::splat(LEAST_SCALE)).min(MAX_COLLIDER_REACH / reach);
    let is_near = |a: f32, b: f32| (a - b).abs() <= 1e-4 * a;
    let (is_round, is_even) = (is_near(size.x, size.z), is_near(size.x, size.z) && is_near(size.x, size.y));
    let as_box = || {
        let half = form.bounds().map_or(Vec3::ZERO, |bounds| (bounds.max - bounds.min) / 2.0) * size;
        SharedShape::new(Cuboid::new(half.max(Vec3::splat(LEAST_SCALE))))
    };
    match *form {
        Form::Shape(Shape::Box(_)) => as_box(),
        Form::Shape(Shape::Sphere(radius)) if is_even => SharedShape::ball(radius * size.x),
        Form::Shape(Shape::Capsule { radius, height }) if is_even => {
            SharedShape::capsule_y((height / 2.0 - radius) * size.x, radius * size.x)
        }
        Form::Shape(Shape::Cylinder { radius, height }) if is_round => {
            SharedShape::cylinder(height / 2.0 * size.y, radius * size.x)
        }
        _ => {
            let Mesh { mut vertices, triangles } = triangles(form);
            vertices.iter_mut().for_each(|vertex| *vertex *= size.copysign(scale));
            // Otherwise bodies trip on the edges inside a flat floor.
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
            match matches!(form, Form::Mesh(_)) && !is_dynamic {
                true => SharedShape::trimesh_with_flags(vertices, triangles, flags).ok(),
                // A flat one has no inertia, so its body could never turn.
                false => SharedShape::convex_hull(&vertices).filter(|hull| hull.mass_properties(1.0).mass() > 0.0),
            }
            .unwrap_or_else(as_box)
        }
    }
}

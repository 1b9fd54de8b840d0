//! Colliders' forms as rapier's shapes.

use cuework_config::Mesh;
use cuework_config::limits::MAX_COLLIDER_REACH;
use cuework_config::model::Shape;
use glam::Vec3;
use rapier3d::parry::shape::{Cuboid, TriMeshFlags};
use rapier3d::prelude::{Pose, SharedShape};

use super::{Form, Solid};
use crate::geometry::{convex_hull, triangles};

/// A group may scale a node to nothing, but a collider must keep some size.
const LEAST_SCALE: f32 = 1e-4;

/// The scale that a form's collider takes, without its signs.
pub(super) fn size_of(form: &Form, scale: Vec3) -> Vec3 {
    let reach = form.bounds().map_or(Vec3::ONE, |bounds| bounds.max.abs().max(bounds.min.abs()));
    scale.abs().max(Vec3::splat(LEAST_SCALE)).min(MAX_COLLIDER_REACH / reach)
}

fn as_box(form: &Form, size: Vec3) -> SharedShape {
    let half = form.bounds().map_or(Vec3::ZERO, |bounds| (bounds.max - bounds.min) / 2.0) * size;
    SharedShape::new(Cuboid::new(half.max(Vec3::splat(LEAST_SCALE))))
}

/// Nothing for a flat one, which has no inertia, so that its body could never turn.
fn hull(surface: &Mesh, scale: Vec3) -> Option<SharedShape> {
    let is_mirrored = scale.signum().element_product() < 0.0;
    let faces: Vec<_> =
        surface.triangles.iter().map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] }).collect();
    let corners = surface.vertices.iter().map(|&corner| corner * scale).collect();
    let hull = (faces.len() > 3).then(|| SharedShape::convex_mesh(corners, &faces)).flatten();
    hull.filter(|hull| hull.mass_properties(1.0).mass() > 0.0)
}

/// A form at a scale. A mesh is its triangles.
pub(super) fn of_form(form: &Form, scale: Vec3) -> SharedShape {
    let size = size_of(form, scale);
    let is_near = |a: f32, b: f32| (a - b).abs() <= 1e-4 * a;
    let (is_round, is_even) = (is_near(size.x, size.z), is_near(size.x, size.z) && is_near(size.x, size.y));
    match *form {
        Form::Shape(Shape::Box(_)) => as_box(form, size),
        Form::Shape(Shape::Sphere(radius)) if is_even => SharedShape::ball(radius * size.x),
        Form::Shape(Shape::Capsule { radius, height }) if is_even => {
            SharedShape::capsule_y((height / 2.0 - radius) * size.x, radius * size.x)
        }
        Form::Shape(Shape::Cylinder { radius, height }) if is_round => {
            SharedShape::cylinder(height / 2.0 * size.y, radius * size.x)
        }
        Form::Mesh(_) => {
            let Mesh { mut vertices, triangles } = triangles(form);
            vertices.iter_mut().for_each(|vertex| *vertex *= size.copysign(scale));
            // Otherwise bodies trip on the edges inside a flat floor.
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
            SharedShape::trimesh_with_flags(vertices, triangles, flags).unwrap_or_else(|_| as_box(form, size))
        }
        _ => hull(&convex_hull(&triangles(form).vertices), size.copysign(scale)).unwrap_or_else(|| as_box(form, size)),
    }
}

/// The form of a solid at a scale. A dynamic body needs an inside, so its mesh becomes hulls.
pub(super) fn build((solid, form): (&Solid, &Form), scale: Vec3, is_dynamic: bool) -> SharedShape {
    let (Form::Mesh(mesh), Some(hulls), true) = (form, &solid.hulls, is_dynamic) else { return of_form(form, scale) };
    let size = size_of(form, scale);
    let parts = hulls.of(mesh).iter().filter_map(|surface| hull(surface, size.copysign(scale)));
    let mut parts: Vec<_> = parts.map(|part| (Pose::IDENTITY, part)).collect();
    match parts.len() {
        0 => as_box(form, size),
        1 => parts.remove(0).1,
        _ => SharedShape::compound(parts),
    }
}

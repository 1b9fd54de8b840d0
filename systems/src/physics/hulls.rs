//! A hollow mesh as convex hulls, which is what a dynamic body can be made of.

use std::sync::OnceLock;

use cuework_config::Mesh;
use glam::Vec3;
use rapier3d::parry::transformation::vhacd::{VHACD, VHACDParameters};

use crate::geometry::convex_hull;

/// A mesh that has this much of its hull's volume and area is taken to be that.
const CONVEX: f32 = 0.98;
/// The share of the mesh's size that a part with no thickness is given.
const SHEET: f32 = 0.005;

/// The hulls of one mesh. They are worked out when a dynamic body first needs them.
#[derive(Debug, Default)]
pub(crate) struct Hulls(OnceLock<Vec<Mesh>>);

fn faces(mesh: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.vertices[corner as usize] - mesh.vertices[0]))
}

fn volume(mesh: &Mesh) -> f32 {
    faces(mesh).map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>().abs() / 6.0
}

fn area(mesh: &Mesh) -> f32 {
    faces(mesh).map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>() / 2.0
}

/// The hull of some points of a mesh whose size is 1, thickened if they lie in a plane.
fn solid_hull(points: &[Vec3]) -> Mesh {
    let hull = convex_hull(points);
    if volume(&hull) > SHEET * area(&hull) / 4.0 {
        return hull;
    }
    let corners = if hull.vertices.is_empty() { points } else { &hull.vertices };
    let offsets = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|way| way * SHEET / 2.0);
    convex_hull(&offsets.flat_map(|offset| corners.iter().map(move |&corner| corner + offset)).collect::<Vec<_>>())
}

fn decompose(mesh: &Mesh) -> Vec<Mesh> {
    let whole = convex_hull(&mesh.vertices);
    let Some(bounds) = mesh.bounds().filter(|_| volume(&whole) > 0.0) else { return Vec::new() };
    if volume(mesh) >= CONVEX * volume(&whole) && (CONVEX..=1.0 / CONVEX).contains(&(area(mesh) / area(&whole))) {
        return vec![whole];
    }
    // In a cube, so that the voxels are as fine across a flat thing as along it.
    let (middle, size) = (bounds.center(), (bounds.max - bounds.min).max(Vec3::splat(f32::MIN_POSITIVE)));
    let cube: Vec<_> = mesh.vertices.iter().map(|&vertex| (vertex - middle) / size).collect();
    let parameters = VHACDParameters { resolution: 48, max_convex_hulls: 32, ..VHACDParameters::default() };
    let parts = VHACD::decompose(&parameters, &cube, &mesh.triangles, true);
    let parts = parts.compute_primitive_intersections(&cube, &mesh.triangles);
    let mut hulls: Vec<_> = parts.iter().filter(|points| !points.is_empty()).map(|points| solid_hull(points)).collect();
    for corner in hulls.iter_mut().flat_map(|hull| &mut hull.vertices) {
        *corner = middle + *corner * size;
    }
    hulls
}

impl Hulls {
    /// It is empty for a mesh that is flat.
    pub fn of(&self, mesh: &Mesh) -> &[Mesh] {
        self.0.get_or_init(|| decompose(mesh))
    }
}

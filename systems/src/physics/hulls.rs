//! A hollow mesh as convex hulls, which is what a dynamic body can be made of.
//!
//! It is cut along the axes wherever that leaves least air in the hulls, as V-HACD does. parry's own takes the platform's `acos`.

use std::sync::OnceLock;

use cuework_config::Mesh;
use glam::{IVec3, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::transformation::voxelization::{FillMode, VoxelSet};

use crate::geometry::convex_hull;

/// A mesh that has this much of its hull's volume and area is taken to be that.
const CONVEX: f32 = 0.98;
/// The share of the mesh's size that a part with no thickness is given.
const SHEET: f32 = 0.005;
/// Voxels along each axis.
const RESOLUTION: u32 = 48;
const MAX_HULLS: usize = 32;
/// The share of the whole hull that the air in a part may be.
const AIR: f32 = 0.01;
/// What a cut's unevenness costs beside its air. No single cut takes any air out of a cup, and then the middle is best.
const BALANCE: f32 = 0.05;
/// Voxels between the cuts that are tried first.
const STRIDE: usize = 4;

/// The hulls of one mesh. They are worked out when a dynamic body first needs them.
#[derive(Debug, Default)]
pub(crate) struct Hulls(OnceLock<Vec<Mesh>>);

fn faces_of(mesh: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.vertices[corner as usize] - mesh.vertices[0]))
}

fn volume(mesh: &Mesh) -> f32 {
    faces_of(mesh).map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>().abs() / 6.0
}

fn area(mesh: &Mesh) -> f32 {
    faces_of(mesh).map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>() / 2.0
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

/// The voxels whose hull is that of all of a slice across `axis`: those at an end of both their rows in it.
fn rims(voxels: &[IVec3], axis: usize) -> Vec<IVec3> {
    let side = RESOLUTION as usize + 2;
    let others = [(axis + 1) % 3, (axis + 2) % 3];
    let row = |voxel: IVec3, way: usize| (way * side + voxel[axis] as usize) * side + voxel[others[1 - way]] as usize;
    let mut ends = vec![[i32::MAX, i32::MIN]; 2 * side * side];
    for (&voxel, way) in voxels.iter().flat_map(|voxel| [(voxel, 0), (voxel, 1)]) {
        let [least, most] = &mut ends[row(voxel, way)];
        (*least, *most) = (voxel[others[way]].min(*least), voxel[others[way]].max(*most));
    }
    let is_on_rim = |voxel: &IVec3| (0..2).all(|way| ends[row(*voxel, way)].contains(&voxel[others[way]]));
    voxels.iter().copied().filter(is_on_rim).collect()
}

/// The volume of the hull of some voxels.
fn hull_volume(voxels: impl Iterator<Item = IVec3>) -> f32 {
    let middles = Vec::from_iter(voxels.map(|voxel| voxel.as_vec3()));
    let outermost = Some(convex_hull(&middles).vertices).filter(|own| !own.is_empty()).unwrap_or(middles);
    let offsets = (0..8).map(|bits| IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2).as_vec3());
    volume(&convex_hull(&Vec::from_iter(offsets.flat_map(|offset| outermost.iter().map(move |&own| own + offset)))))
}

/// The voxels in a box.
struct Block {
    voxels: Vec<IVec3>,
    /// The box's corners, where a voxel's middle is at its own numbers.
    region: [Vec3; 2],
    /// The volume of their hull that they leave empty.
    air: f32,
}

impl Block {
    fn new(voxels: Vec<IVec3>, region: [Vec3; 2]) -> Self {
        Self { air: hull_volume(rims(&voxels, 0).into_iter()) - voxels.len() as f32, voxels, region }
    }

    /// The cost of the best cut across `axis`, and the first slice beyond that cut.
    fn best_cut(&self, axis: usize) -> Option<(f32, i32)> {
        let (rims, mut slices) = (rims(&self.voxels, axis), [0; RESOLUTION as usize + 2]);
        self.voxels.iter().for_each(|voxel| slices[voxel[axis] as usize] += 1);
        let cuts = rims.iter().map(|voxel| voxel[axis]).min()? + 1..=rims.iter().map(|voxel| voxel[axis]).max()?;
        let cost = |cut: i32| {
            let side = |is_low| hull_volume(rims.iter().copied().filter(|voxel| (voxel[axis] < cut) == is_low));
            let unevenness = (2 * slices[..cut as usize].iter().sum::<usize>()).abs_diff(self.voxels.len());
            (side(true) + side(false) + BALANCE * unevenness as f32, cut)
        };
        let cheaper = |a: &(f32, i32), b: &(f32, i32)| a.0.total_cmp(&b.0);
        let (_, rough) = cuts.clone().step_by(STRIDE).map(cost).min_by(cheaper)?;
        cuts.filter(|cut| (cut.abs_diff(rough) as usize) < STRIDE).map(cost).min_by(cheaper)
    }

    fn halves(&self) -> Option<[Self; 2]> {
        let cuts = (0..3).filter_map(|axis| Some((self.best_cut(axis)?, axis)));
        let ((_, cut), axis) = cuts.min_by(|((a, _), _), ((b, _), _)| a.total_cmp(b))?;
        let (low, high) = self.voxels.iter().partition(|voxel| voxel[axis] < cut);
        let mut regions = [self.region; 2];
        (regions[0][1][axis], regions[1][0][axis]) = (cut as f32 - 0.5, cut as f32 - 0.5);
        Some([Self::new(low, regions[0]), Self::new(high, regions[1])])
    }
}

/// Boxes that part a mesh in the unit cube into pieces that are nearly convex.
fn regions(cube: &Mesh) -> Vec<Aabb> {
    let fill = FillMode::FloodFill { detect_cavities: false };
    let grid = VoxelSet::voxelize(&cube.vertices, &cube.triangles, RESOLUTION, fill, false);
    let voxels = grid.voxels().iter().map(|voxel| voxel.coords).collect();
    let whole = Block::new(voxels, [-1.0, 2.0].map(|share| Vec3::splat(share * RESOLUTION as f32)));
    let (allowed, mut blocks) = (AIR * (whole.air + whole.voxels.len() as f32), vec![whole]);
    while blocks.len() < MAX_HULLS
        && let Some(worst) = (0..blocks.len()).max_by(|&a, &b| blocks[a].air.total_cmp(&blocks[b].air))
        && let Some(halves) = (blocks[worst].air > allowed).then(|| blocks[worst].halves()).flatten()
    {
        blocks.remove(worst);
        blocks.extend(halves);
    }
    let corners = blocks.iter().map(|block| block.region.map(|corner| grid.origin + corner * grid.scale));
    corners.map(|[least, most]| Aabb::new(least, most)).collect()
}

/// The corners of what is left of a mesh's triangles inside a box.
fn clip(mesh: &Mesh, region: &Aabb) -> Vec<Vec3> {
    let (mut corners, mut polygon, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
    for triangle in &mesh.triangles {
        polygon.extend(triangle.map(|corner| mesh.vertices[corner as usize]));
        region.clip_polygon_with_workspace(&mut polygon, &mut scratch);
        corners.append(&mut polygon);
    }
    corners
}

fn decompose(mesh: &Mesh) -> Vec<Mesh> {
    let whole = convex_hull(&mesh.vertices);
    let Some(bounds) = mesh.bounds().filter(|_| volume(&whole) > 0.0) else { return Vec::new() };
    if volume(mesh) >= CONVEX * volume(&whole) && (CONVEX..=1.0 / CONVEX).contains(&(area(mesh) / area(&whole))) {
        return vec![whole];
    }
    // In a cube, so that the voxels are as fine across a flat thing as along it.
    let (middle, size) = (bounds.center(), (bounds.max - bounds.min).max(Vec3::splat(f32::MIN_POSITIVE)));
    let vertices = mesh.vertices.iter().map(|&vertex| (vertex - middle) / size).collect();
    let cube = Mesh { vertices, triangles: mesh.triangles.clone() };
    let parts = regions(&cube).into_iter().map(|region| clip(&cube, &region));
    let mut hulls: Vec<_> = parts.filter(|points| !points.is_empty()).map(|points| solid_hull(&points)).collect();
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

#[test]
fn hulls_hold_a_ring_of_staves_and_leave_its_middle_empty() {
    use glam::Quat;
    for seed in 0..6 {
        let draw = |stream| cuework_config::chance(seed, stream);
        // From a table's legs to a barrel with no ends, upright or leaning.
        let (count, lean) = (4 + 4 * seed as u32, Quat::from_rotation_x(if seed % 2 == 0 { 0.0 } else { draw(0) }));
        let (corners, faces) = rapier3d::parry::shape::Cuboid::new(Vec3::new(0.08, 0.3 + draw(1), 0.14)).to_trimesh();
        let mut mesh = Mesh { vertices: Vec::new(), triangles: Vec::new() };
        for stave in 0..count {
            let turn = lean * Quat::from_rotation_y(std::f32::consts::TAU * stave as f32 / count as f32);
            mesh.vertices.extend(corners.iter().map(|&corner| turn * (corner + Vec3::X)));
            mesh.triangles.extend(faces.iter().map(|face| face.map(|corner| corner + 8 * stave)));
        }
        let hulls = decompose(&mesh);
        let is_held = |point: Vec3| {
            let is_behind = |[a, b, c]: [Vec3; 3], own: Vec3| (b - a).cross(c - a).normalize().dot(own - a) < 1e-3;
            hulls.iter().any(|hull| faces_of(hull).all(|face| is_behind(face, point - hull.vertices[0])))
        };
        assert!(mesh.vertices.iter().all(|&corner| is_held(corner)), "seed {seed}");
        for index in 0..200 {
            let [x, y, z] = [0, 1, 2].map(|axis| 2.0 * draw(10 + 3 * index + axis) - 1.0);
            assert!(!is_held(lean * Vec3::new(0.5 * x, y, 0.5 * z)), "seed {seed}: {} hulls", hulls.len());
        }
    }
}

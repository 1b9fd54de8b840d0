//! Bakes a navmesh from the colliders that never move.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cuework_actors::scheduler::Scheduler;
use cuework_actors::snapshot::Snapshot;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_actors::workers::Tuning;
use cuework_config::limits::MAX_NAVMESH_CELLS;
use cuework_config::{Bounds, NodeIndex, Scene, Transform};
use glam::{UVec3, Vec3, Vec3Swizzles};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, ConvexVolume, DetailNavmesh, HeightfieldBuilder, PolygonNavmesh, TriMesh,
};

use super::PassageDef;
use super::keys::NavmeshSettings;
use super::mesh::{Navmesh, Passage, Polygon};
use crate::geometry::{is_scenery, triangles};
use crate::physics::Solid;

/// Recast's usual settings, in cells.
const MAX_CONTOUR_ERROR: f32 = 1.3;
const DETAIL_SPACING: f32 = 6.0;
const MERGED_REGION_CELLS: u16 = 400;
const CORNERS: u16 = 6;
/// Smaller islands, such as the top of a post, are left out.
const LEAST_REGION_CELLS: u16 = 8;
/// Recast has this many area ids to spare. Passages that share one are told apart by where they are.
const PASSAGE_AREAS: usize = 254;
const LEAST_SIDE_CELLS: f32 = 2.0;
/// Recast counts cells in 16 bits, and heights in fewer.
const MAX_CELLS_ALONG: f32 = 8_000.0;

/// The cause of a failure, and the remedy.
type Flaw = (String, &'static str);

/// The scenery's triangles in the world.
fn gather(store: &ActorStore) -> TriMesh {
    let mut world = TriMesh::default();
    for owner in store.objects() {
        for node in owner.template.node_indices() {
            let solid = owner
                .template
                .node(node)
                .keys::<Solid>()
                .filter(|solid| solid.meets_characters() && is_scenery(store, owner, node));
            let Some(mesh) = solid.and_then(|solid| solid.form.as_ref()).map(triangles) else { continue };
            let (pose, first) = (owner.world(node), world.vertices.len() as u32);
            let is_mirrored = pose.scale.element_product() < 0.0;
            world.vertices.extend(mesh.vertices.iter().map(|&vertex| glam::Vec3A::from(pose.point(vertex))));
            world.indices.extend(
                mesh.triangles
                    .iter()
                    .map(|&[a, b, c]| if is_mirrored { UVec3::new(a, c, b) } else { UVec3::new(a, b, c) } + first),
            );
        }
    }
    world.area_types = vec![AreaType::NOT_WALKABLE; world.indices.len()];
    world
}

/// The two sides of a doorway, either way of its thinner axis. Someone who stands in one must still cross the other.
fn sides(owner: ObjectRef<'_>, bounds: Bounds, spec: &NavmeshSettings) -> [Bounds; 2] {
    let (scale, center) = (owner.world(NodeIndex::ROOT).scale.abs().max(Vec3::splat(1e-4)), bounds.center());
    let half = bounds.max - center;
    let across = if half.x * scale.x < half.z * scale.z { Vec3::X } else { Vec3::Z };
    // A side that covered no cell would stop no one.
    let half = half.max((LEAST_SIDE_CELLS * spec.cell_size / scale).with_y(0.0));
    let shift = half * across / 2.0;
    [center - shift, center + shift].map(|middle| Bounds::around(middle, half - shift))
}

/// A side's outline for Recast.
fn outline(index: usize, root: &Transform, side: Bounds, spec: &NavmeshSettings) -> ConvexVolume {
    let Bounds { min, max } = side;
    let corners = [(min.x, min.z), (max.x, min.z), (max.x, max.z), (min.x, max.z)];
    let vertices = corners.map(|(x, z)| root.point(Vec3::new(x, side.center().y, z)).xz()).to_vec();
    let world = side.transformed(root);
    // A box that is clear of the floor still stands in the way of a body.
    let min_y = world.min.y.min(world.center().y - spec.agent_height + 2.0 * spec.cell_height);
    ConvexVolume { vertices, min_y, max_y: world.max.y, area: AreaType(1 + (index % PASSAGE_AREAS) as u8) }
}

fn recast(
    mut world: TriMesh,
    aabb: Aabb3d,
    outlines: Vec<ConvexVolume>,
    spec: &NavmeshSettings,
) -> Result<(PolygonNavmesh, DetailNavmesh), Box<dyn std::error::Error>> {
    // A hair is allowed for, so that 1.8 / 0.1 is 18 cells and not 19.
    let cells = |length: f32, size: f32| (length / size - 1e-3).ceil() as u16;
    let (height, climb) =
        (cells(spec.agent_height, spec.cell_height), (spec.agent_climb / spec.cell_height + 1e-3) as u16);
    world.mark_walkable_triangles(spec.max_slope.to_radians() + 1e-4);
    let mut field = HeightfieldBuilder { aabb, cell_size: spec.cell_size, cell_height: spec.cell_height }.build()?;
    field.populate_from_trimesh(world, height, climb)?;
    let mut compact = field.into_compact(height, climb)?;
    compact.erode_walkable_area(cells(spec.agent_radius, spec.cell_size));
    for outline in outlines {
        // The baked floor lies up to a cell above the real one.
        compact.mark_convex_poly_area(&ConvexVolume {
            min_y: outline.min_y - spec.cell_height,
            max_y: outline.max_y + spec.cell_height,
            ..outline
        });
    }
    compact.build_distance_field();
    compact.build_regions(0, LEAST_REGION_CELLS, MERGED_REGION_CELLS)?;
    let longest_edge = cells(12.0, spec.cell_size).max(16);
    let mut contours = compact.build_contours(MAX_CONTOUR_ERROR, longest_edge, BuildContoursFlags::default());
    super::holes::merge(&mut contours.contours)?;
    let polygons = contours.into_polygon_mesh(CORNERS)?;
    let detail = DetailNavmesh::new(&polygons, &compact, DETAIL_SPACING * spec.cell_size, spec.cell_height)?;
    Ok((polygons, detail))
}

fn convert(mesh: &PolygonNavmesh, detail: &DetailNavmesh, passages: &[Passage]) -> Vec<Polygon> {
    let (cell, width) =
        (Vec3::new(mesh.cell_size, mesh.cell_height, mesh.cell_size), usize::from(mesh.max_vertices_per_polygon));
    // Recast puts its surface on top of the cell that holds the real one.
    let lowered = |point: Vec3| point - Vec3::Y * mesh.cell_height;
    let convert = |(index, indices): (usize, &[u16])| {
        let used = indices.iter().take_while(|&&vertex| vertex != PolygonNavmesh::NO_INDEX);
        let corners: Vec<Vec3> =
            used.map(|&vertex| lowered(mesh.aabb.min + mesh.vertices[usize::from(vertex)].as_vec3() * cell)).collect();
        let neighbours = mesh.polygon_neighbors[index * width..][..corners.len()]
            .iter()
            .map(|&other| (usize::from(other) < mesh.polygon_count()).then_some(other.into()));
        let part = &detail.meshes[index];
        let surface = detail.triangles[part.base_triangle_index as usize..][..part.triangle_count as usize].iter();
        let surface = surface.map(|triangle| {
            triangle
                .map(|vertex| lowered(lowered(detail.vertices[part.base_vertex_index as usize + usize::from(vertex)])))
        });
        let candidates = (usize::from(mesh.areas[index].0).wrapping_sub(1)..passages.len()).step_by(PASSAGE_AREAS);
        let nearest = candidates.min_by(|&a, &b| {
            passages[a].center.distance(corners[0]).total_cmp(&passages[b].center.distance(corners[0]))
        });
        let passage = nearest.filter(|_| mesh.areas[index] != AreaType::DEFAULT_WALKABLE).map(|passage| passage as u32);
        Polygon::new(corners, neighbours.collect(), surface.collect(), passage)
    };
    mesh.polygons.chunks(width).take(mesh.polygon_count()).enumerate().map(convert).collect()
}

impl Navmesh {
    pub fn bake(scene: &Arc<Scene>, spec: &NavmeshSettings) -> Result<Self, Flaw> {
        let _span = tracing::debug_span!("bake").entered();
        let scheduler = Scheduler::new(scene.clone(), Snapshot::initial(scene), Tuning::new(1));
        let (store, world) = (scheduler.store(), gather(scheduler.store()));
        let help = "give the floor a `collider`; triggers, and what a body or group moves, are left out";
        let mut aabb =
            world.compute_aabb().ok_or(("the navmesh is empty: the scene has no static collider".to_owned(), help))?;
        // Half a cell, so that a floor at a round height does not lie between two.
        (aabb.min.y, aabb.max.y) = (aabb.min.y - spec.cell_height / 2.0, aabb.max.y + spec.cell_height);
        let cells = (aabb.max - aabb.min) / Vec3::new(spec.cell_size, spec.cell_height, spec.cell_size);
        if cells.x * cells.z > MAX_NAVMESH_CELLS || cells.max_element() > MAX_CELLS_ALONG {
            let message = format!(
                "the navmesh would be {:.0} by {:.0} by {:.0} cells, which is too many",
                cells.x, cells.y, cells.z
            );
            return Err((message, "raise `cell_size` or `cell_height`, or make the level's colliders smaller"));
        }
        // Recast counts these in a byte.
        if spec.agent_height / spec.cell_height > 255.0 || spec.agent_radius / spec.cell_size > 127.0 {
            let message = "an agent can be at most 255 cells high, and 127 in radius".to_owned();
            return Err((message, "raise `cell_height` or `cell_size`"));
        }
        let doorways = store.objects().filter_map(|owner| Some((owner, owner.template.keys::<PassageDef>()?.bounds)));
        let (mut passages, mut outlines) = (Vec::new(), Vec::new());
        for (owner, bounds) in doorways {
            let root = owner.world(NodeIndex::ROOT);
            for side in sides(owner, bounds, spec) {
                outlines.push(outline(outlines.len(), &root, side, spec));
                passages.push(Passage { object: owner.id, center: root.point(bounds.center()) });
            }
        }
        let baked = catch_unwind(AssertUnwindSafe(|| recast(world, aabb, outlines, spec)))
            .unwrap_or_else(|_| Err("Recast gave up".into()));
        let (polygons, detail) =
            baked.map_err(|error| (format!("the navmesh cannot be baked: {error}"), "try another `cell_size`"))?;
        if polygons.polygon_count() == 0 {
            let help =
                "lower `agent_radius` or `agent_height`, raise `max_slope`, or check that the floor's faces point up";
            return Err(("the navmesh is empty: there is nowhere for an agent to stand".to_owned(), help));
        }
        Ok(Self::new(convert(&polygons, &detail, &passages), passages, spec.clone()))
    }
}

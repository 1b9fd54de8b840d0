//! What a picture shows at one of its pixels.

use cuework_actors::protocol::{DrawList, NodeId, TextId};
use cuework_config::Bounds;
use cuework_frame::records::{Deformation, Material, Mesh, NONE, Part, Sheet, Vertex};
use cuework_frame::{Frame, FrameBuilder, Shot, View};
use glam::{Mat4, Vec2, Vec3};
use rustc_hash::FxHashMap;

/// Pixels along the glyph atlas, at most. Other images are not looked at.
const MAX_IMAGE_SIDE: u32 = 2_048;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Picked {
    Node(NodeId),
    Text(TextId),
}

/// Where the ray of a pixel meets something.
struct Hit {
    distance: f32,
    /// How much of what lies behind it hides.
    alpha: f32,
    what: Picked,
}

#[derive(Clone, Copy)]
struct Ray(Vec3, Vec3);

impl Ray {
    /// How far along it a triangle is, and whether that is seen from its front.
    fn meet(self, [a, b, c]: [Vec3; 3]) -> Option<(f32, bool)> {
        let (Self(from, way), normal) = (self, (b - a).cross(c - a));
        let distance = normal.dot(a - from) / normal.dot(way);
        let point = from + way * distance;
        let is_inside = [[a, b], [b, c], [c, a]].iter().all(|&[p, q]| (q - p).cross(point - p).dot(normal) >= 0.0);
        (distance > 0.0 && distance.is_finite() && is_inside).then(|| (distance, normal.dot(way) < 0.0))
    }

    fn passes(self, Bounds { min, max }: Bounds) -> bool {
        let [a, b] = [min - 1e-3, max + 1e-3].map(|side| (side - self.0) / self.1);
        a.min(b).max_element().max(0.0) <= a.max(b).min_element()
    }
}

fn placed(bounds: cuework_frame::records::Bounds, matrix: Mat4) -> Bounds {
    let corners =
        Bounds { min: bounds.min.into(), max: bounds.max.into() }.corners().map(|at| matrix.transform_point3(at));
    let points = corners.map(|corner| Bounds::around(corner, Vec3::ZERO));
    points.into_iter().fold(points[0], Bounds::union)
}

/// The lists of a whole frame, by id.
struct Parts<'a> {
    frame: &'a Frame,
    meshes: FxHashMap<u32, &'a Mesh>,
    materials: FxHashMap<u32, &'a Material>,
    placements: FxHashMap<u32, Mat4>,
    deformations: FxHashMap<u32, &'a Deformation>,
}

impl<'a> Parts<'a> {
    fn new(frame: &'a Frame) -> Self {
        Self {
            frame,
            meshes: frame.meshes.iter().map(|mesh| (mesh.id, mesh)).collect(),
            materials: frame.materials.iter().map(|material| (material.id, material)).collect(),
            placements: frame.placements.iter().map(|own| (own.part, own.matrix.into())).collect(),
            deformations: frame.deformations.iter().map(|own| (own.part, own)).collect(),
        }
    }

    /// A part's vertices in the world, morphed and skinned.
    fn vertices(&self, part: &Part, mesh: &Mesh, matrix: Mat4) -> Vec<Vec3> {
        let (frame, count) = (self.frame, mesh.vertices.count as usize);
        let weights = self.deformations.get(&part.id).map_or(&[][..], |own| &frame.numbers[own.morph_weights.range()]);
        let skin = frame.skins.iter().find(|skin| part.skin != NONE && skin.id == part.skin);
        let place = |(index, vertex): (usize, &Vertex)| {
            let morph = |(target, &weight): (usize, &f32)| {
                Vec3::from_slice(&frame.numbers[mesh.morphs.range()][6 * (target * count + index)..]) * weight
            };
            let rest = Vec3::from(vertex.position) + weights.iter().enumerate().map(morph).sum::<Vec3>();
            let skinned = skin.map_or(rest, |skin| {
                let joint = |joint: u16| frame.matrices[skin.matrices.range()].get(usize::from(joint)).copied();
                let shares = vertex.joints.iter().zip(vertex.weights);
                shares.filter_map(|(&at, share)| Some(Mat4::from(joint(at)?).transform_point3(rest) * share)).sum()
            });
            matrix.transform_point3(skinned)
        };
        frame.vertices[mesh.vertices.range()].iter().enumerate().map(place).collect()
    }

    fn hit(&self, part: &Part, ray: Ray) -> Option<Hit> {
        let (mesh, matrix) = (*self.meshes.get(&part.mesh)?, *self.placements.get(&part.id)?);
        let bounds = self.deformations.get(&part.id).map_or(mesh.bounds, |own| own.bounds);
        if mesh.corners != 3 || !ray.passes(placed(bounds, matrix)) {
            return None;
        }
        let (material, vertices) = (*self.materials.get(&part.material)?, self.vertices(part, mesh, matrix));
        let is_mirrored = (matrix.determinant() < 0.0) != (part.flags & Part::INSIDE_OUT != 0);
        let (triangles, _) = self.frame.indices[mesh.indices.range()].as_chunks();
        let met = triangles.iter().filter_map(|corners: &[u32; 3]| ray.meet(corners.map(|at| vertices[at as usize])));
        let drawn =
            met.filter(|&(_, is_front)| is_front != is_mirrored || material.flags & Material::DOUBLE_SIDED != 0);
        let distance = drawn.map(|(distance, _)| distance).reduce(f32::min)?;
        let alpha = if part.flags & Part::BLENDED == 0 { 1.0 } else { part.color[3] };
        // Even the clearest glass can be picked where nothing is behind it.
        let alpha = (alpha * (1.0 - material.transmission)).max(0.01);
        Some(Hit { distance, alpha, what: Picked::Node(NodeId(part.node)) })
    }

    fn glyph(&self, sheet: &Sheet, ray: Ray, pixel: Vec2) -> Option<Hit> {
        let (matrix, is_in_world) = (Mat4::from(sheet.matrix), sheet.flags & Sheet::IN_WORLD != 0);
        let ray = if is_in_world { ray } else { Ray(pixel.extend(-1.0), Vec3::Z) };
        self.frame.quads[sheet.quads.range()].iter().rev().filter(|quad| quad.color[3] > 0.0).find_map(|quad| {
            let [a, b, c, d] =
                [0, 2, 4, 6].map(|at| matrix.transform_point3(Vec2::from_slice(&quad.corners[at..]).extend(0.0)));
            let (distance, _) = ray.meet([a, b, c]).or_else(|| ray.meet([a, c, d]))?;
            let distance = if is_in_world { distance } else { 0.0 };
            Some(Hit { distance, alpha: quad.color[3], what: Picked::Text(TextId(sheet.id)) })
        })
    }
}

/// What gives a pixel most of its colour, so that a click goes through glass, and where that is in the world.
/// `pixel` is from the top left.
pub(super) fn pick(list: &DrawList, size: [u32; 2], pixel: Vec2) -> Option<(Picked, Vec3)> {
    let (mut builder, shot) = (FrameBuilder::new(MAX_IMAGE_SIDE), Shot { size, camera: None, density: 1.0 });
    let frame = builder.build(list, &[], &shot);
    let (view, parts) = (View::new(&frame.info.camera, &shot), Parts::new(frame));
    let across = (2.0 * pixel / view.size - 1.0) * view.slopes;
    let ray = Ray(view.pose.position, view.pose.rotation * Vec3::new(across.x, -across.y, -1.0));
    let texts =
        frame.sheets.iter().filter(|sheet| sheet.id < Sheet::LABELS).filter_map(|sheet| parts.glyph(sheet, ray, pixel));
    let mut hits = Vec::from_iter(frame.parts.iter().filter_map(|part| parts.hit(part, ray)).chain(texts));
    hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let (mut left, mut best) = (1.0, (0.0, None));
    for Hit { alpha, what, distance } in hits {
        if alpha * left > best.0 {
            best = (alpha * left, Some((what, ray.0 + ray.1 * distance)));
        }
        left *= 1.0 - alpha;
    }
    best.1
}

/// The box around each skinned or morphed mesh, as it is posed.
pub(super) fn deformed_bounds(list: &DrawList) -> Vec<Bounds> {
    let draws = Vec::from_iter(list.draws.iter().filter(|draw| draw.pose.is_some()).cloned());
    let (posed, mut builder) = (DrawList { draws, ..DrawList::new(list.scene.clone()) }, FrameBuilder::new(1));
    let parts = Parts::new(builder.build(&posed, &[], &Shot { size: [1, 1], camera: None, density: 1.0 }));
    let own = |part: &Part| {
        let bounds = parts.deformations.get(&part.id).map(|own| own.bounds);
        Some(placed(bounds.unwrap_or(parts.meshes.get(&part.mesh)?.bounds), *parts.placements.get(&part.id)?))
    };
    parts.frame.parts.iter().filter_map(own).collect()
}

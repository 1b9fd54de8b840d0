//! Keeps the parts that frames have given, and turns them into instances.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use cuework_config::Bounds;
use cuework_frame::Frame;
use cuework_frame::records::{self, Bulge, Material, Matrix, Mesh, NONE, Part, Removal};
use glam::{Mat4, Vec3};

use super::geometry::Geometries;
use super::textures::Textures;
use crate::Gpu;
use crate::table::{Row, Table};

/// Flags, as `deform.wgsl` declares them.
const UNLIT: u32 = 2;
const TEXTURED: u32 = 4;
const BLENDED: u32 = 8;
const STROKE: u32 = 16;

/// As `mesh.wgsl` declares and explains it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    /// The first three rows of its matrix.
    pub world: [Row; 3],
    color: Row,
    glow: Row,
    finish: Row,
    /// The table's rows of its skin, morph weights and bulges, or 0; then its flags.
    pub deformation: [u32; 4],
    /// The share of the light that passes through it, in each number.
    transmission: Row,
}

impl Instance {
    /// The bits of all that its shadow depends on besides its kind, unless it is deformed.
    pub fn silhouette(&self) -> Option<([[u32; 4]; 3], [u32; 2])> {
        let alphas = [self.color[3], self.glow[3]].map(f32::to_bits);
        (self.deformation[..3] == [0; 3]).then(|| (self.world.map(|row| row.map(f32::to_bits)), alphas))
    }
}

/// What instances must share to be drawn together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Kind {
    pub is_blended: bool,
    /// Whether it tints what is behind it, which takes a draw of its own.
    pub transmits: bool,
    /// Whether it is points or lines, which stop neither light nor rain.
    pub is_stroke: bool,
    /// Whether it is drawn by the sun's own node.
    pub is_sun: bool,
    /// Whether it is mirrored, unless both of its sides are drawn.
    pub is_mirrored: Option<bool>,
    pub textures: usize,
    pub geometry: usize,
}

pub(crate) struct PlacedPart {
    pub part: Part,
    matrix: Matrix,
    /// In its own space.
    own_bounds: records::Bounds,
    morphs: Vec<f32>,
    bulges: Vec<Bulge>,
}

impl PlacedPart {
    /// In the world.
    pub fn bounds(&self) -> Bounds {
        let (matrix, [min, max]) =
            (Mat4::from(self.matrix), [self.own_bounds.min, self.own_bounds.max].map(Vec3::from));
        Bounds::around(matrix.transform_point3(min.midpoint(max)), matrix.abs().transform_vector3((max - min) / 2.0))
    }
}

pub(crate) struct Parts {
    pub geometries: Geometries,
    pub textures: Textures,
    /// Each with the position of its textures.
    materials: Vec<(Material, usize)>,
    skins: BTreeMap<u32, Vec<Matrix>>,
    /// By node and piece, so that a picture does not depend on the frames before it.
    placed: BTreeMap<[u32; 2], PlacedPart>,
    /// Those keys, by the parts' ids.
    keys: Vec<[u32; 2]>,
}

impl Parts {
    pub fn new(gpu: &Gpu) -> Self {
        let (materials, skins, placed, keys) = Default::default();
        Self { geometries: Geometries::new(gpu), textures: Textures::new(gpu), materials, skins, placed, keys }
    }

    pub fn apply(&mut self, gpu: &Gpu, frame: &Frame) {
        for &Removal { kind, id } in &frame.removals {
            match kind {
                Removal::PART => _ = self.placed.remove(&self.keys[id as usize]),
                Removal::SKIN => _ = self.skins.remove(&id),
                _ => {}
            }
        }
        frame.images.iter().for_each(|image| self.textures.add_image(gpu, image, frame));
        self.materials.extend(frame.materials.iter().map(|material| (*material, self.textures.find(gpu, material))));
        frame.meshes.iter().for_each(|mesh| self.geometries.add(gpu, mesh, frame));
        self.skins.extend(frame.skins.iter().map(|skin| (skin.id, frame.matrices[skin.matrices.range()].to_vec())));
        for &part in &frame.parts {
            let (key, own_bounds) = ([part.node, part.piece], self.geometries.all[part.mesh as usize].mesh.bounds);
            self.keys.resize(self.keys.len().max(part.id as usize + 1), key);
            self.keys[part.id as usize] = key;
            let new = PlacedPart { part, matrix: Matrix::zeroed(), own_bounds, morphs: Vec::new(), bulges: Vec::new() };
            self.placed.entry(key).or_insert(new).part = part;
        }
        for placement in &frame.placements {
            self.placed.entry(self.keys[placement.part as usize]).and_modify(|placed| placed.matrix = placement.matrix);
        }
        for deformation in &frame.deformations {
            self.placed.entry(self.keys[deformation.part as usize]).and_modify(|placed| {
                placed.own_bounds = deformation.bounds;
                frame.numbers[deformation.morph_weights.range()].clone_into(&mut placed.morphs);
                frame.bulges[deformation.bulges.range()].clone_into(&mut placed.bulges);
            });
        }
    }

    /// The box around them all.
    pub fn extent(&self) -> Option<Bounds> {
        let boxes = self.placed.values().map(PlacedPart::bounds);
        boxes.filter(|bounds| (bounds.max - bounds.min).is_finite()).reduce(Bounds::union)
    }

    /// Each as an instance, with what deforms it added to the table.
    pub fn instances(&self, table: &mut Table) -> impl Iterator<Item = (&PlacedPart, Kind, Instance)> {
        let skins: BTreeMap<_, _> = self.skins.iter().map(|(&id, matrices)| (id, table.add(matrices))).collect();
        self.placed.values().map(move |placed| {
            let skin = if placed.part.skin == NONE { 0 } else { skins[&placed.part.skin] };
            let (kind, instance) = self.instance(placed, skin, table);
            (placed, kind, instance)
        })
    }

    fn instance(&self, placed: &PlacedPart, skin: u32, table: &mut Table) -> (Kind, Instance) {
        let PlacedPart { part, matrix, morphs, bulges, .. } = placed;
        let (mesh, (material, textures)) =
            (&self.geometries.all[part.mesh as usize].mesh, &self.materials[part.material as usize]);
        let mut add = |rows: Vec<Row>| if rows.is_empty() { 0 } else { table.add(&rows) };
        let is_morphed = morphs.iter().any(|&weight| weight != 0.0);
        let morphs = add(morphs.iter().filter(|_| is_morphed).map(|&weight| [weight; 4]).collect());
        let rows =
            |&Bulge { axis: [x, y, z], amount, bias, reskins, cap }| [[x, y, z, amount], [bias, reskins, cap, 0.0]];
        let bulges = add(bulges.iter().flat_map(rows).collect());

        let (is_stroke, has_alpha) = (mesh.corners < 3, part.flags & Part::BLENDED != 0);
        let is_unlit = material.flags & Material::UNLIT != 0 || (is_stroke && mesh.flags & Mesh::HAS_NORMALS == 0);
        let flags = u32::from(is_unlit) * UNLIT
            + u32::from(*textures > 0) * TEXTURED
            + u32::from(has_alpha) * BLENDED
            + u32::from(is_stroke) * STROKE;
        let instance = Instance {
            world: bytemuck::cast(matrix.rows),
            color: part.color,
            glow: Vec3::from(material.emissive).extend(if has_alpha { 0.0 } else { material.cutoff }).into(),
            finish: [material.metallic, material.roughness, material.normal_strength, material.occlusion_strength],
            deformation: [skin, morphs, bulges, flags],
            transmission: [material.transmission; 4],
        };
        let is_mirrored = (Mat4::from(*matrix).determinant() < 0.0) != (part.flags & Part::INSIDE_OUT != 0);
        let kind = Kind {
            is_blended: has_alpha || material.transmission > 0.0,
            transmits: material.transmission > 0.0,
            is_stroke,
            is_sun: false,
            is_mirrored: (material.flags & Material::DOUBLE_SIDED == 0).then_some(is_mirrored),
            textures: *textures,
            geometry: part.mesh as usize,
        };
        (kind, instance)
    }
}

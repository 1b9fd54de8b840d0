//! Turns a frame's draws into instances, and keeps on the GPU what they need.

use bytemuck::{Pod, Zeroable};
use cuework_actors::protocol::Draw;
use cuework_config::asset::{Alpha, Figure, Surface, Texture};
use cuework_config::model::Material;
use cuework_config::{Drawn, MaterialId, Scene};
use glam::Mat4;
use rustc_hash::FxHashMap;

use super::geometry::Geometries;
use super::shapes::mesh_of;
use super::textures::Textures;
use crate::Gpu;
use crate::table::{Row, Table};

/// Flags, as `deform.wgsl` declares them.
const SKINNED: u32 = 1;
const UNLIT: u32 = 2;
const TEXTURED: u32 = 4;
const BLENDED: u32 = 8;
const STROKE: u32 = 16;
/// The colour of whatever has no material.
const CLAY: Row = [0.62, 0.62, 0.6, 1.0];

/// As `mesh.wgsl` declares and explains it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    /// The first three rows of its matrix.
    pub world: [Row; 3],
    color: Row,
    glow: Row,
    finish: Row,
    /// The table's rows of its palette, morph weights and bulges, or 0; then its flags.
    pub deformation: [u32; 4],
    /// The share of the light that passes through it, in each number.
    transmission: Row,
}

impl Instance {
    /// The bits of all that its shadow depends on, besides its kind and its pose.
    pub fn silhouette(&self) -> ([[u32; 4]; 3], [u32; 2]) {
        (self.world.map(|row| row.map(f32::to_bits)), [self.color[3], self.glow[3]].map(f32::to_bits))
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

pub(crate) struct Stock {
    gpu: Gpu,
    pub geometries: Geometries,
    pub textures: Textures,
    /// The scene's materials, and last what has none.
    surfaces: Vec<Surface>,
    /// By model and part.
    rest_matrices: FxHashMap<(u32, Option<u32>), Vec<Mat4>>,
}

fn surface_of(material: &Material, scene: &Scene) -> Surface {
    let (usual, image) = (Surface::default(), material.texture.as_ref().and_then(|path| scene.images.get(path)));
    let color = material.color.map_or(usual.color, |color| color.0);
    Surface {
        color,
        metallic: material.metallic.unwrap_or(usual.metallic),
        roughness: material.roughness.unwrap_or(usual.roughness),
        emissive: material.emissive.map_or(usual.emissive, |color| color.rgb()),
        alpha: if color[3] < 1.0 { Alpha::Blend } else { Alpha::Mask(0.5) },
        color_map: image.map(|image| Texture { image: image.clone(), wrap: Default::default(), is_pixelated: false }),
        ..usual
    }
}

fn affine_rows(matrix: Mat4) -> [Row; 3] {
    [0, 1, 2].map(|row| matrix.row(row).into())
}

/// A primitive where it stands, before it has a surface.
struct Part<'a> {
    geometry: usize,
    world: Mat4,
    /// Whether that, or its node within the model, turns it inside out.
    is_mirrored: bool,
    deformation: [u32; 4],
    slot: usize,
    surface: Option<&'a Surface>,
    /// What a state has given its node within the model.
    material: Option<MaterialId>,
}

impl Stock {
    pub fn new(gpu: &Gpu, scene: &Scene) -> Self {
        let surfaces = scene.materials.values().map(|material| surface_of(material, scene));
        let surfaces = surfaces.chain([Surface { color: CLAY, ..Surface::default() }]).collect();
        Self {
            gpu: gpu.clone(),
            geometries: Geometries::new(gpu),
            textures: Textures::new(gpu),
            surfaces,
            rest_matrices: FxHashMap::default(),
        }
    }

    /// Adds the instances of one node to `out`: its shape's, and then those of its model's pieces.
    pub fn instances(&mut self, scene: &Scene, draw: &Draw, table: &mut Table, out: &mut Vec<(Kind, Instance)>) {
        let node = scene.template(draw.template).node(draw.node);
        if let Some((primitive, scale, stretch)) = node.shape.and_then(mesh_of) {
            let (geometry, world) =
                (self.geometries.find(&self.gpu, primitive, &[]), draw.world.matrix() * Mat4::from_scale(scale));
            let morphs = if stretch > 0.0 { table.add(&[[stretch; 4]]) } else { 0 };
            let is_mirrored = draw.world.scale.element_product() < 0.0;
            out.push(self.dress(
                draw,
                Part {
                    geometry,
                    world,
                    is_mirrored,
                    deformation: [0, morphs, 0, 0],
                    slot: 0,
                    surface: None,
                    material: None,
                },
            ));
        }
        if let Some(drawn) = &node.mesh {
            out.extend(self.pieces(scene, draw, drawn, table).into_iter().map(|part| self.dress(draw, part)));
        }
    }

    fn pieces<'a>(
        &mut self,
        scene: &Scene,
        draw: &Draw,
        Drawn { model, id, part, .. }: &'a Drawn,
        table: &mut Table,
    ) -> Vec<Part<'a>> {
        let rest = self.rest_matrices.entry((*id, *part)).or_insert_with(|| {
            // A level has thousands of parts, and only those with skins need any matrix but their own.
            let Some(part) = *part else { return model.rest_matrices() };
            let mut within = Vec::new();
            if model.nodes[part as usize].skin.is_some() {
                model.matrices_within(part, &model.rest_matrices(), &mut within);
            }
            within
        });
        let (matrices, morphs, swells) = draw
            .pose
            .as_ref()
            .map_or((&*rest, &model.morphs, &[][..]), |pose| (&pose.matrices, &pose.morphs, &pose.swells));
        let figure = Figure { matrices, morphs, swells: &[], cap: 0.0 };
        let animator = scene.template(draw.template).animator.as_deref().filter(|_| !swells.is_empty());
        let bulges = || animator.into_iter().flat_map(|animator| animator.bulges.values());
        let swell_rows = animator.map_or(0, |animator| {
            let rows = bulges().zip(swells).map(|(def, &(amount, axis))| {
                [
                    axis.extend(amount).into(),
                    [def.bias, f32::from(def.reskins && def.is_active), animator.bulge_cap, 0.0],
                ]
            });
            table.add::<[Row; 2]>(&rows.collect::<Vec<_>>())
        });
        let (hidden, materials) =
            draw.pose.as_ref().map_or(Default::default(), |pose| (&pose.hidden[..], &pose.materials[..]));
        let (mut parts, mut first, mut palettes) = (Vec::new(), 0, FxHashMap::default());
        for piece in model.pieces(*part).chain(model.stroke_pieces(*part)) {
            let own = piece.placed(matrices.get(piece.index).copied().unwrap_or(Mat4::IDENTITY));
            let (primitive, world) = (piece.primitive, draw.world.matrix());
            let holds: Vec<_> =
                bulges().filter_map(|def| def.holds.get(first..first + primitive.positions.len())).collect();
            first += primitive.positions.len();
            if hidden.binary_search(&(piece.index as u32)).is_ok() {
                continue;
            }
            let given = materials.iter().find(|(node, _)| *node as usize == piece.index);
            let material = given.and_then(|(_, own)| own.get(piece.slot).copied());
            let is_rigid = piece.skin.is_none() && holds.is_empty();
            let mut add_palette = || table.add(&figure.palette(piece).into_iter().map(affine_rows).collect::<Vec<_>>());
            let palette = if is_rigid {
                0
            } else {
                *palettes
                    .entry((piece.index, piece.skin.is_some(), piece.instance.map(std::ptr::from_ref)))
                    .or_insert_with(&mut add_palette)
            };
            let weights: Vec<_> = morphs[piece.node.morphs.clone()]
                .iter()
                .chain(std::iter::repeat(&0.0))
                .take(primitive.targets.len())
                .map(|&weight| [weight; 4])
                .collect();
            let morphs = if weights.iter().any(|&[weight, ..]| weight != 0.0) { table.add(&weights) } else { 0 };
            let is_stroke = primitive.triangles.is_empty();
            // glTF has points and lines without normals drawn unlit.
            let flags = u32::from(piece.skin.is_some()) * SKINNED
                + u32::from(is_stroke) * STROKE
                + u32::from(is_stroke && primitive.normals.is_empty()) * UNLIT;
            parts.push(Part {
                geometry: self.geometries.find(&self.gpu, primitive, &holds),
                world: if is_rigid { world * own } else { world },
                is_mirrored: (world.determinant() < 0.0) != (own.determinant() < 0.0),
                deformation: [palette, morphs, if holds.is_empty() { 0 } else { swell_rows }, flags],
                slot: if part.is_some() { piece.slot } else { primitive.surface.unwrap_or(0) as usize },
                surface: primitive.surface.map(|surface| &model.surfaces[surface as usize]),
                material,
            });
        }
        parts
    }

    /// A node's material replaces the file's in its slot, and paint replaces the colour of either.
    fn dress(
        &mut self,
        draw: &Draw,
        Part { geometry, world, is_mirrored, mut deformation, slot, surface, material }: Part<'_>,
    ) -> (Kind, Instance) {
        let given =
            material.iter().chain(draw.materials.get(slot)).find_map(|material| self.surfaces.get(material.get()));
        let surface = given.or(surface).unwrap_or(&self.surfaces[self.surfaces.len() - 1]);
        let (paint, textures) = (draw.paint.get(slot).or(draw.paint.first()), self.textures.find(&self.gpu, surface));
        let has_alpha = surface.alpha == Alpha::Blend || paint.is_some_and(|&[.., alpha]| alpha < 1.0);
        let cutoff = if let (Alpha::Mask(cutoff), false) = (surface.alpha, has_alpha) { cutoff } else { 0.0 };
        let [tilt, occlusion] = [&surface.normal_map, &surface.occlusion_map]
            .map(|map| map.as_ref().map_or(0.0, |&(_, strength)| strength));
        deformation[3] |=
            u32::from(surface.is_unlit) * UNLIT + u32::from(textures > 0) * TEXTURED + u32::from(has_alpha) * BLENDED;
        let ([red, green, blue], transmits) = (surface.emissive, surface.transmission > 0.0 && !surface.is_unlit);
        let instance = Instance {
            world: affine_rows(world),
            color: *paint.unwrap_or(&surface.color),
            glow: [red, green, blue, cutoff],
            finish: [surface.metallic, surface.roughness, tilt, occlusion],
            deformation,
            transmission: [if transmits { surface.transmission } else { 0.0 }; 4],
        };
        let kind = Kind {
            is_blended: has_alpha || transmits,
            transmits,
            is_stroke: deformation[3] & STROKE != 0,
            is_sun: false,
            is_mirrored: (!surface.is_double_sided).then_some(is_mirrored),
            textures,
            geometry,
        };
        (kind, instance)
    }
}

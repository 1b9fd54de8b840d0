//! Particles and debug lines, whose meshes are made anew in each frame.

use cuework::frame::{Frame, Particle};
use godot::classes::base_material_3d::{BlendMode, CullMode, Flags, ShadingMode, TextureParam, Transparency};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, MeshInstance3D, StandardMaterial3D};
use godot::prelude::*;

use super::materials::Materials;
use super::meshes::Arrays;
use crate::convert;

/// Unlit and see-through, in its vertices' colours.
pub fn flat_material() -> Gd<StandardMaterial3D> {
    let mut material = StandardMaterial3D::new_gd();
    material.set_shading_mode(ShadingMode::UNSHADED);
    material.set_transparency(Transparency::ALPHA);
    material.set_cull_mode(CullMode::DISABLED);
    material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
    material.set_flag(Flags::SRGB_VERTEX_COLOR, true);
    material
}

/// A new node under `holder`, with its mesh.
pub fn flat_node(holder: &mut Gd<Node3D>, material: &Gd<StandardMaterial3D>) -> (Gd<MeshInstance3D>, Gd<ArrayMesh>) {
    let (mut node, mesh) = (MeshInstance3D::new_alloc(), ArrayMesh::new_gd());
    node.set_mesh(&mesh);
    node.set_material_override(material);
    node.set_cast_shadows_setting(ShadowCastingSetting::OFF);
    holder.add_child(&node);
    (node, mesh)
}

/// Makes a mesh of quads, from four `corners` and `uvs` and one colour for each.
pub fn set_quads(
    mesh: &mut Gd<ArrayMesh>,
    corners: impl ToGodot,
    uvs: PackedVector2Array,
    colors: impl Iterator<Item = Color>,
) {
    mesh.clear_surfaces();
    let indices = (0..uvs.len() as i32).step_by(4).flat_map(|first| [0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    if !uvs.is_empty() {
        let mut arrays = Arrays::new();
        arrays.set(ArrayType::INDEX, indices.collect::<PackedInt32Array>()).set(ArrayType::VERTEX, corners);
        arrays
            .set(ArrayType::COLOR, colors.flat_map(|color| [color; 4]).collect::<PackedColorArray>())
            .set(ArrayType::TEX_UV, uvs);
        mesh.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays.0);
    }
}

pub struct Loose {
    particles: Gd<ArrayMesh>,
    sprites: Gd<StandardMaterial3D>,
    lines: Gd<ArrayMesh>,
}

impl Loose {
    pub fn new(holder: &mut Gd<Node3D>) -> Self {
        let (mut sprites, mut ink) = (flat_material(), flat_material());
        sprites.set_blend_mode(BlendMode::PREMULT_ALPHA);
        ink.set_flag(Flags::DISABLE_DEPTH_TEST, true);
        Self { particles: flat_node(holder, &sprites).1, sprites, lines: flat_node(holder, &ink).1 }
    }

    pub fn apply(&mut self, frame: &Frame, materials: &Materials) {
        if !frame.images.is_empty() {
            let image = materials.textures.get(frame.info.particle_image as usize).and_then(Option::as_ref);
            self.sprites.set_texture(TextureParam::ALBEDO, image);
        }
        if !frame.particles.is_empty() || self.particles.get_surface_count() > 0 {
            self.set_particles(frame);
        }
        if self.lines.get_surface_count() > 0 {
            self.lines.clear_surfaces();
        }
        if !frame.lines.is_empty() {
            let (mut arrays, lines) = (Arrays::new(), || frame.lines.iter());
            let ends = lines().flat_map(|line| [line.start, line.end].map(Vector3::from_array));
            arrays.set(ArrayType::VERTEX, ends.collect::<PackedVector3Array>());
            arrays.set(
                ArrayType::COLOR,
                lines().flat_map(|line| [convert::opaque(line.color); 2]).collect::<PackedColorArray>(),
            );
            self.lines.add_surface_from_arrays(PrimitiveType::LINES, &arrays.0);
        }
    }

    fn set_particles(&mut self, frame: &Frame) {
        let view = convert::posed([0.0; 3], frame.info.camera.rotation, [1.0; 3]);
        let corners = |&Particle { position, size: [width, height], .. }: &Particle| {
            [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]]
                .map(|[x, y]| Vector3::from_array(position) + view * Vector3::new(x * width, y * height, 0.0))
        };
        let uvs = |&Particle { uvs: [left, top, right, bottom], .. }: &Particle| {
            [[left, top], [right, top], [right, bottom], [left, bottom]].map(Vector2::from_array)
        };
        let color = |&Particle { color: [red, green, blue, alpha], is_additive, .. }: &Particle| {
            convert::color([red * alpha, green * alpha, blue * alpha, if is_additive == 0 { alpha } else { 0.0 }])
        };
        let all = || frame.particles.iter();
        set_quads(
            &mut self.particles,
            all().flat_map(corners).collect::<PackedVector3Array>(),
            all().flat_map(uvs).collect(),
            all().map(color),
        );
    }
}

//! A frame's images, materials and meshes as Bevy's.

use std::collections::HashMap;

use bevy_asset::{Assets, Handle, RenderAssetUsages};
use bevy_color::LinearRgba;
use bevy_ecs::prelude::*;
use bevy_image::{Image, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy_material::AlphaMode;
use bevy_math::Vec3;
use bevy_mesh::morph::MorphAttributes;
use bevy_mesh::{Indices, Mesh, PrimitiveTopology, VertexAttributeValues};
use bevy_pbr::StandardMaterial;
use bevy_render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use cuework::frame::{self, Frame, Map, Material, NONE, Part, Pixel};

use super::linear;

/// Each list is by id.
#[derive(Default)]
pub(super) struct Stock {
    pub images: Vec<Handle<Image>>,
    materials: Vec<Material>,
    pub meshes: Vec<(frame::Mesh, Handle<Mesh>)>,
    /// Those of parts with no paint, by material, the part's flags, and whether it is unlit and mirrored.
    shared: HashMap<(u32, u32, [bool; 2]), Handle<StandardMaterial>>,
}

pub(super) fn image([width, height]: [u32; 2], pixels: &[Pixel], is_color: bool) -> Image {
    let format = if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let (size, bytes) =
        (Extent3d { width, height, depth_or_array_layers: 1 }, pixels.iter().flat_map(|pixel| pixel.rgba));
    let image = Image::new(size, TextureDimension::D2, bytes.collect(), format, RenderAssetUsages::all());
    Image { sampler: ImageSampler::linear(), ..image }
}

fn maps(material: &Material) -> [Map; 5] {
    [material.color_map, material.emissive_map, material.finish_map, material.normal_map, material.occlusion_map]
}

/// Bevy keeps a sampler with its image, so an image is sampled as its first map says.
fn sampler(map: Map) -> ImageSampler {
    let [address_mode_u, address_mode_v] = map.wrap.map(|wrap| match wrap {
        Map::MIRROR => ImageAddressMode::MirrorRepeat,
        Map::CLAMP => ImageAddressMode::ClampToEdge,
        _ => ImageAddressMode::Repeat,
    });
    let mag_filter = if map.is_pixelated != 0 { ImageFilterMode::Nearest } else { ImageFilterMode::Linear };
    ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        ..ImageSamplerDescriptor::linear()
    })
}

fn mesh(given: &frame::Mesh, frame: &Frame, has_tangents: bool) -> Mesh {
    let (vertices, indices) = (&frame.vertices[given.vertices.range()], &frame.indices[given.indices.range()]);
    // A flat mesh shares no vertex.
    let is_flat = given.corners == 3 && given.flags & frame::Mesh::HAS_NORMALS == 0;
    let order: Vec<_> =
        if is_flat { indices.iter().map(|&index| index as usize).collect() } else { (0..vertices.len()).collect() };
    let each = || order.iter().map(|&index| &vertices[index]);
    let topologies = [PrimitiveTopology::PointList, PrimitiveTopology::LineList, PrimitiveTopology::TriangleList];
    let mut mesh = Mesh::new(topologies[given.corners as usize - 1], RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(each().map(|vertex| vertex.position)))
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, Vec::from_iter(each().map(|vertex| vertex.normal)))
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, Vec::from_iter(each().map(|vertex| vertex.uv)));
    if is_flat {
        mesh.compute_flat_normals();
    } else {
        mesh.insert_indices(Indices::U32(indices.to_vec()));
    }
    if given.flags & frame::Mesh::HAS_COLORS != 0 {
        mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, Vec::from_iter(each().map(|vertex| vertex.color)));
    }
    if given.flags & frame::Mesh::SKINNED != 0 {
        let joints = VertexAttributeValues::Uint16x4(each().map(|vertex| vertex.joints).collect());
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints);
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, Vec::from_iter(each().map(|vertex| vertex.weights)));
    }
    if given.morph_count > 0 {
        let targets = frame.numbers[given.morphs.range()].as_chunks::<6>().0.chunks(vertices.len().max(1));
        let shifts = targets.flat_map(|shifts| order.iter().map(|&index| &shifts[index]));
        mesh.set_morph_targets(
            shifts
                .map(|own| MorphAttributes::new(Vec3::from_slice(own), Vec3::from_slice(&own[3..]), Vec3::ZERO))
                .collect(),
        );
    }
    if has_tangents {
        // Without them the normal map is left out.
        let _ = mesh.generate_tangents();
    }
    mesh
}

impl Stock {
    pub fn add(&mut self, world: &mut World, frame: &Frame) {
        for given in &frame.images {
            let mut image = image(given.size, &frame.pixels[given.pixels.range()], given.is_color != 0);
            image.asset_usage = RenderAssetUsages::RENDER_WORLD;
            if let Some(map) = frame.materials.iter().flat_map(maps).find(|map| map.image == given.id) {
                image.sampler = sampler(map);
            }
            self.images.push(world.resource_mut::<Assets<Image>>().add(image));
        }
        self.materials.extend(&frame.materials);
        let is_bumpy = |part: &&Part| self.materials[part.material as usize].normal_map.image != NONE;
        let bumpy: std::collections::HashSet<_> = frame.parts.iter().filter(is_bumpy).map(|part| part.mesh).collect();
        for given in &frame.meshes {
            self.meshes.push((
                *given,
                world.resource_mut::<Assets<Mesh>>().add(mesh(given, frame, bumpy.contains(&given.id))),
            ));
        }
    }

    pub fn material(&mut self, world: &mut World, part: &Part, is_mirrored: bool) -> Handle<StandardMaterial> {
        let (given, (mesh, _)) = (&self.materials[part.material as usize], &self.meshes[part.mesh as usize]);
        let unlit =
            given.flags & Material::UNLIT != 0 || (mesh.corners < 3 && mesh.flags & frame::Mesh::HAS_NORMALS == 0);
        let key = (part.material, part.flags, [unlit, is_mirrored]);
        if let Some(shared) = self.shared.get(&key) {
            return shared.clone();
        }
        let [color, emissive, finish, normal, occlusion] =
            maps(given).map(|map| self.images.get(map.image as usize).cloned());
        let (double_sided, [red, green, blue]) = (given.flags & Material::DOUBLE_SIDED != 0, given.emissive);
        let made = world.resource_mut::<Assets<StandardMaterial>>().add(StandardMaterial {
            base_color: linear(part.color),
            alpha_mode: match () {
                () if part.flags & Part::BLENDED != 0 => AlphaMode::Blend,
                () if given.cutoff > 0.0 && color.is_some() => AlphaMode::Mask(given.cutoff),
                () => AlphaMode::Opaque,
            },
            base_color_texture: color,
            emissive: LinearRgba::rgb(red, green, blue),
            emissive_texture: emissive,
            metallic: given.metallic,
            perceptual_roughness: given.roughness,
            metallic_roughness_texture: finish,
            normal_map_texture: normal,
            occlusion_texture: occlusion,
            specular_transmission: given.transmission,
            cull_mode: (!double_sided).then_some(if is_mirrored { Face::Front } else { Face::Back }),
            double_sided,
            unlit,
            ..Default::default()
        });
        if part.flags & Part::PAINTED == 0 {
            self.shared.insert(key, made.clone());
        }
        made
    }
}

//! Images and materials.

use std::collections::HashMap;

use cuework::frame::{self, Frame, Map, Material, Mesh, Part, Pixel};
use godot::classes::base_material_3d::{
    CullMode, EmissionOperator, Feature, Flags, ShadingMode, TextureChannel, TextureFilter, TextureParam, Transparency,
};
use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, StandardMaterial3D};
use godot::prelude::*;

use crate::convert;

/// How much glass hides of what is behind it. Godot's own materials cannot tint that.
const GLASS_ALPHA: f32 = 0.2;

#[derive(Default)]
pub struct Materials {
    /// By their ids.
    pub textures: Vec<Option<Gd<ImageTexture>>>,
    given: Vec<Material>,
    /// Those of parts with no paint, by material and by the flags of the part and its mesh.
    shared: HashMap<[u32; 4], Gd<StandardMaterial3D>>,
}

pub fn image([width, height]: [u32; 2], pixels: &[Pixel]) -> Option<Gd<Image>> {
    let bytes: Vec<u8> = pixels.iter().flat_map(|pixel| pixel.rgba).collect();
    Image::create_from_data(width as i32, height as i32, false, Format::RGBA8, &PackedByteArray::from(&bytes[..]))
}

impl Materials {
    pub fn add(&mut self, frame: &Frame) {
        let texture = |given: &frame::Image| {
            let mut image = image(given.size, &frame.pixels[given.pixels.range()])?;
            image.generate_mipmaps();
            ImageTexture::create_from_image(&image)
        };
        self.textures.extend(frame.images.iter().map(texture));
        let exposed = |own: &Material| Material {
            emissive: own.emissive.map(|part| part * frame.info.environment.exposure),
            ..*own
        };
        self.given.extend(frame.materials.iter().map(exposed));
    }

    pub fn has_normal_map(&self, material: u32) -> bool {
        self.given[material as usize].normal_map.image != frame::NONE
    }

    pub fn is_double_sided(&self, material: u32) -> bool {
        self.given[material as usize].flags & Material::DOUBLE_SIDED != 0
    }

    pub fn of(&mut self, part: &Part, mesh: &Mesh) -> Gd<StandardMaterial3D> {
        let key = [part.material, part.flags, mesh.flags, mesh.corners];
        let made = self.shared.get(&key).cloned().unwrap_or_else(|| self.make(part, mesh));
        if part.flags & Part::PAINTED == 0 {
            self.shared.insert(key, made.clone());
        }
        made
    }

    fn make(&self, part: &Part, mesh: &Mesh) -> Gd<StandardMaterial3D> {
        let (given, mut made) = (&self.given[part.material as usize], StandardMaterial3D::new_gd());
        let mut map = |param: TextureParam, map: Map| {
            let texture = self.textures.get(map.image as usize).and_then(Option::as_ref);
            made.set_texture(param, texture);
            texture.is_some()
        };
        let [has_color_map, has_emissive_map, has_normal_map, has_occlusion_map, ..] = [
            map(TextureParam::ALBEDO, given.color_map),
            map(TextureParam::EMISSION, given.emissive_map),
            map(TextureParam::NORMAL, given.normal_map),
            map(TextureParam::AMBIENT_OCCLUSION, given.occlusion_map),
            map(TextureParam::ROUGHNESS, given.finish_map),
            map(TextureParam::METALLIC, given.finish_map),
        ];
        let mut color = convert::color(part.color);
        color.a *= 1.0 - given.transmission * (1.0 - GLASS_ALPHA);
        made.set_albedo(color);
        made.set_metallic(given.metallic);
        made.set_roughness(given.roughness);
        made.set_metallic_texture_channel(TextureChannel::BLUE);
        made.set_roughness_texture_channel(TextureChannel::GREEN);
        let glow = given.emissive.into_iter().fold(0.0, f32::max);
        made.set_feature(Feature::EMISSION, glow > 0.0);
        made.set_emission(convert::opaque(given.emissive.map(|part| part / glow.max(1e-6))));
        made.set_emission_energy_multiplier(glow);
        made.set_emission_operator(if has_emissive_map { EmissionOperator::MULTIPLY } else { EmissionOperator::ADD });
        made.set_feature(Feature::NORMAL_MAPPING, has_normal_map);
        made.set_normal_scale(given.normal_strength);
        made.set_feature(Feature::AMBIENT_OCCLUSION, has_occlusion_map);
        made.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, mesh.flags & Mesh::HAS_COLORS != 0);
        made.set_flag(Flags::SRGB_VERTEX_COLOR, true);
        made.set_flag(Flags::USE_TEXTURE_REPEAT, given.color_map.wrap != [Map::CLAMP; 2]);
        if given.color_map.is_pixelated != 0 {
            made.set_texture_filter(TextureFilter::NEAREST_WITH_MIPMAPS);
        }
        if part.flags & Part::BLENDED != 0 || given.transmission > 0.0 {
            made.set_transparency(Transparency::ALPHA);
        } else if given.cutoff > 0.0 && has_color_map {
            made.set_transparency(Transparency::ALPHA_SCISSOR);
            made.set_alpha_scissor_threshold(given.cutoff);
        }
        if given.flags & Material::UNLIT != 0 || (mesh.corners < 3 && mesh.flags & Mesh::HAS_NORMALS == 0) {
            made.set_shading_mode(ShadingMode::UNSHADED);
        }
        if given.flags & Material::DOUBLE_SIDED != 0 {
            made.set_cull_mode(CullMode::DISABLED);
        } else if part.flags & Part::INSIDE_OUT != 0 {
            made.set_cull_mode(CullMode::FRONT);
        }
        made
    }
}

//! Materials and their textures.

use cuework_config::ReadBeside;
use cuework_config::asset::{Alpha, Image, Surface, Texture, Wrap};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::extensions::{TRANSMISSION, WEBP};
use super::{File, Outcome, each, fetch, index_at, items_of, sane, valid};

/// Reads each image when a material first uses it, since an unused one may be of a kind that is not supported.
struct Painter<'a, 'b> {
    file: &'a File,
    read: &'a mut ReadBeside<'b>,
    images: Vec<Option<Image>>,
    /// By the hash of their bytes, since any number of images may name the same.
    checked: FxHashMap<u128, Image>,
}

impl File {
    pub fn surfaces(&self, read: &mut ReadBeside<'_>) -> Outcome<Vec<Surface>> {
        let mut painter =
            Painter { file: self, read, images: vec![None; self.root.images.len()], checked: FxHashMap::default() };
        let materials = self.root.materials.iter().zip(items_of(&self.json["materials"]));
        each(materials, "material", |(material, raw)| painter.surface(material, &raw["extensions"][TRANSMISSION]))
    }
}

impl Painter<'_, '_> {
    fn surface(&mut self, material: &json::Material, transmission: &Value) -> Outcome<Surface> {
        let transmission_map = transmission.get("transmissionTexture").map(|map| self.texture(index_at(map, "index")?));
        let (pbr, extensions) = (&material.pbr_metallic_roughness, material.extensions.as_ref());
        let strength =
            extensions.and_then(|all| all.emissive_strength.as_ref()).map_or(1.0, |more| more.emissive_strength.0);
        let mut map =
            |info: &Option<json::texture::Info>| info.as_ref().map(|info| self.texture(info.index)).transpose();
        let maps =
            (map(&pbr.base_color_texture)?, map(&pbr.metallic_roughness_texture)?, map(&material.emissive_texture)?);
        let mut scaled = |map: Option<(_, f32)>| {
            map.map(|(index, scale)| self.texture(index).map(|texture| (texture, scale))).transpose()
        };
        Ok(Surface {
            color: sane(pbr.base_color_factor.0, "`baseColorFactor`")?,
            metallic: pbr.metallic_factor.0.clamp(0.0, 1.0),
            roughness: pbr.roughness_factor.0.clamp(0.0, 1.0),
            emissive: sane(material.emissive_factor.0.map(|part| part * strength), "`emissiveFactor`")?,
            alpha: match valid(&material.alpha_mode, "alphaMode")? {
                AlphaMode::Opaque => Alpha::Opaque,
                AlphaMode::Mask => Alpha::Mask(material.alpha_cutoff.unwrap_or_default().0),
                AlphaMode::Blend => Alpha::Blend,
            },
            transmission: transmission["transmissionFactor"].as_f64().unwrap_or(0.0).clamp(0.0, 1.0) as f32,
            transmission_map: transmission_map.transpose()?,
            is_double_sided: material.double_sided,
            is_unlit: extensions.is_some_and(|all| all.unlit.is_some()),
            color_map: maps.0,
            finish_map: maps.1,
            emissive_map: maps.2,
            normal_map: scaled(material.normal_texture.as_ref().map(|map| (map.index, map.scale)))?,
            occlusion_map: scaled(material.occlusion_texture.as_ref().map(|map| (map.index, map.strength.0)))?,
        })
    }

    fn texture(&mut self, index: Index<json::Texture>) -> Outcome<Texture> {
        let texture = self.file.get(index, "texture")?;
        let sampler = texture.sampler.map(|sampler| self.file.get(sampler, "sampler")).transpose()?;
        let wrap = |mode: &Checked<WrappingMode>| match mode {
            Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
            Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
            _ => Wrap::Repeat,
        };
        let source = match self.file.json["textures"][index.value()]["extensions"].get(WEBP) {
            _ if texture.source.value() != u32::MAX as usize => texture.source,
            Some(webp) => index_at(webp, "source")?,
            None => return Err("a texture has no PNG, JPEG or WebP `source`".to_owned()),
        };
        Ok(Texture {
            image: self.image(source)?,
            wrap: sampler.map(|sampler| [wrap(&sampler.wrap_s), wrap(&sampler.wrap_t)]).unwrap_or_default(),
            is_pixelated: sampler.is_some_and(|sampler| sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest))),
        })
    }

    fn image(&mut self, index: Index<json::Image>) -> Outcome<Image> {
        let source = self.file.get(index, "image")?;
        if let Some(known) = &self.images[index.value()] {
            return Ok(known.clone());
        }
        let bytes = match (&source.uri, source.buffer_view) {
            (Some(uri), _) => fetch(uri, self.read)?,
            (None, Some(view)) => self.file.view(view)?.into(),
            (None, None) => return Err(format!("image {} has neither a `uri` nor a `bufferView`", index.value())),
        };
        let name = source
            .uri
            .as_ref()
            .filter(|uri| !uri.starts_with("data:"))
            .map_or_else(|| index.value().to_string(), |uri| format!("`{uri}`"));
        let hash = xxhash_rust::xxh3::xxh3_128(&bytes);
        if !self.checked.contains_key(&hash) {
            crate::picture::check(&bytes).map_err(|flaw| format!("image {name} is not usable: {flaw}"))?;
        }
        Ok(self.images[index.value()].insert(self.checked.entry(hash).or_insert(Image(bytes)).clone()).clone())
    }
}

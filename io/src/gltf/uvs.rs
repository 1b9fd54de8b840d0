//! Texture coordinates. Each texture's set and transform are worked into the vertices.

use glam::Vec2;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;
use serde_json::Value;

use super::extensions::{TRANSFORM, TRANSMISSION};
use super::{File, Outcome, sane};

/// Where a texture takes its coordinates from.
#[derive(Clone, Copy, PartialEq)]
struct Mapping {
    set: u32,
    offset: Vec2,
    /// Radians, counter-clockwise.
    rotation: f32,
    scale: Vec2,
}

impl Mapping {
    /// That of a material's reference to a texture.
    fn of(texture: &Value) -> Outcome<Self> {
        let transform = &texture["extensions"][TRANSFORM];
        let number = |value: &Value, usual: f32| value.as_f64().map_or(usual, |number| number as f32);
        let pair = |key: &str, usual: f32| sane([0, 1].map(|axis| number(&transform[key][axis], usual)), TRANSFORM);
        let set = transform["texCoord"].as_u64().or(texture["texCoord"].as_u64()).unwrap_or(0);
        Ok(Self {
            set: u32::try_from(set).unwrap_or(u32::MAX),
            offset: pair("offset", 0.0)?.into(),
            rotation: sane([number(&transform["rotation"], 0.0)], TRANSFORM)?[0],
            scale: pair("scale", 1.0)?.into(),
        })
    }
}

impl File {
    /// Empty if the primitive lacks the set.
    fn mapped(&self, source: &Primitive, mapping: Mapping) -> Outcome<Vec<[f32; 2]>> {
        let Some(&uvs) = source.attributes.get(&Checked::Valid(Semantic::TexCoords(mapping.set))) else {
            return Ok(Vec::new());
        };
        let (turn, uvs) = (Vec2::from_angle(-mapping.rotation), self.arrays(uvs)?.into_iter());
        Ok(uvs.map(|uv| (turn.rotate(Vec2::from(uv) * mapping.scale) + mapping.offset).into()).collect())
    }

    /// Fills in a primitive's `uvs` and `map_uvs`.
    pub fn add_uvs(&self, source: &Primitive, primitive: &mut cuework_config::asset::Primitive) -> Outcome<()> {
        source.material.map(|material| self.get(material, "material")).transpose()?;
        let material = source.material.map_or(&Value::Null, |material| &self.json["materials"][material.value()]);
        let pbr = &material["pbrMetallicRoughness"];
        let color = Mapping::of(&pbr["baseColorTexture"])?;
        primitive.uvs = self.mapped(source, color)?;
        let maps = [
            &material["emissiveTexture"],
            &pbr["metallicRoughnessTexture"],
            &material["normalTexture"],
            &material["occlusionTexture"],
            &material["extensions"][TRANSMISSION]["transmissionTexture"],
        ];
        for (slot, texture) in maps.into_iter().enumerate().filter(|(_, texture)| !texture.is_null()) {
            let mapping = Mapping::of(texture)?;
            if mapping != color {
                let (own, vertices) = (self.mapped(source, mapping)?, primitive.positions.len());
                if !own.is_empty() && own.len() != vertices {
                    return Err(format!("an attribute has {} elements for {vertices} vertices", own.len()));
                }
                if primitive.map_uvs.is_empty() {
                    let shared = (0..vertices).map(|vertex| primitive.uvs.get(vertex).copied().unwrap_or_default());
                    primitive.map_uvs = shared.map(|uv| [uv; 5]).collect();
                }
                primitive.map_uvs.iter_mut().zip(own).for_each(|(uvs, uv)| uvs[slot] = uv);
            }
        }
        Ok(())
    }
}

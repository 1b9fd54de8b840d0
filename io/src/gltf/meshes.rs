//! Meshes and skins.

use cuework_config::asset::{Primitive, Skin};
use glam::{Mat4, Vec2, Vec3};
use gltf::json::mesh::{self, Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Accessor, Index};

use super::{File, Outcome, each, valid};

impl File {
    /// A mesh's triangles. Points and lines are left out.
    pub fn mesh(&self, mesh: &json::Mesh) -> Outcome<Vec<Primitive>> {
        let primitives = each(&mesh.primitives, "primitive", |primitive| self.primitive(primitive))?;
        Ok(primitives.into_iter().filter(|primitive| !primitive.triangles.is_empty()).collect())
    }

    fn vectors(&self, index: Option<Index<Accessor>>) -> Outcome<Vec<Vec3>> {
        Ok(index.map(|index| self.arrays(index)).transpose()?.into_iter().flatten().map(Vec3::from).collect())
    }

    fn primitive(&self, source: &mesh::Primitive) -> Outcome<Primitive> {
        let attribute = |semantic| source.attributes.get(&Checked::Valid(semantic)).copied();
        let positions = self.vectors(attribute(Semantic::Positions))?;
        let colors = attribute(Semantic::Colors(0)).map(|colors| self.floats(colors, &[4, 3], true)).transpose()?;
        let colors = colors.iter().flat_map(|(numbers, width)| numbers.chunks_exact(*width));
        let targets = source
            .targets
            .iter()
            .flatten()
            .map(|target| Ok([self.vectors(target.positions)?, self.vectors(target.normals)?]));
        let primitive = Primitive {
            normals: self.vectors(attribute(Semantic::Normals))?,
            uvs: self.uvs(source)?,
            colors: colors.map(|color| [color[0], color[1], color[2], color.get(3).copied().unwrap_or(1.0)]).collect(),
            influences: self.influences(source)?,
            targets: targets.collect::<Outcome<_>>()?,
            triangles: if positions.is_empty() { Vec::new() } else { self.triangles(source, positions.len())? },
            surface: source.material.map(|material| material.value() as u32),
            positions,
        };
        let Primitive { positions, normals, uvs, colors, influences, targets, .. } = &primitive;
        let mut counts = [normals.len(), uvs.len(), colors.len(), influences.len()]
            .into_iter()
            .chain(targets.iter().flatten().map(Vec::len));
        match counts.find(|&count| count != 0 && count != positions.len() && !positions.is_empty()) {
            Some(count) => Err(format!("an attribute has {count} elements for {} vertices", positions.len())),
            None => Ok(primitive),
        }
    }

    /// The one set that is kept: that of the material's colour texture, with that texture's transform applied.
    fn uvs(&self, source: &mesh::Primitive) -> Outcome<Vec<[f32; 2]>> {
        let material = source.material.map(|material| self.get(material, "material")).transpose()?;
        let texture = material.and_then(|material| material.pbr_metallic_roughness.base_color_texture.as_ref());
        let transform = texture.and_then(|texture| texture.extensions.as_ref()?.texture_transform.as_ref());
        let set = transform.and_then(|transform| transform.tex_coord).or(texture.map(|texture| texture.tex_coord));
        let Some(&uvs) = source.attributes.get(&Checked::Valid(Semantic::TexCoords(set.unwrap_or(0)))) else {
            return Ok(Vec::new());
        };
        let moved = |uv: [f32; 2]| {
            let Some(transform) = transform else { return uv };
            let turned = Vec2::from_angle(-transform.rotation.0).rotate(Vec2::from(uv) * Vec2::from(transform.scale.0));
            (turned + Vec2::from(transform.offset.0)).into()
        };
        Ok(self.arrays(uvs)?.into_iter().map(moved).collect())
    }

    /// Each vertex's four heaviest joints.
    fn influences(&self, source: &mesh::Primitive) -> Outcome<Vec<([u16; 4], [f32; 4])>> {
        let attribute = |semantic| source.attributes.get(&Checked::Valid(semantic)).copied();
        let mut heaviest: Vec<[(u16, f32); 8]> = Vec::new();
        for set in 0.. {
            let (joints, weights) = match (attribute(Semantic::Joints(set)), attribute(Semantic::Weights(set))) {
                (Some(joints), Some(weights)) => (joints, weights),
                (None, None) => break,
                _ => return Err(format!("it has only one of `JOINTS_{set}` and `WEIGHTS_{set}`")),
            };
            let (joints, (weights, _)) = (self.integers(joints, 4)?, self.floats(weights, &[4], true)?);
            if joints.len() != weights.len() {
                return Err("its joints and weights differ in number".to_owned());
            }
            heaviest.resize(heaviest.len().max(joints.len() / 4), [(0, 0.0); 8]);
            for (index, (&joint, &weight)) in
                joints.iter().zip(&weights).enumerate().filter(|(_, (_, weight))| **weight > 0.0)
            {
                heaviest[index / 4][4 + index % 4] =
                    (u16::try_from(joint).map_err(|_| format!("it names joint {joint}"))?, weight);
            }
            for vertex in &mut heaviest {
                vertex.sort_by(|a, b| b.1.total_cmp(&a.1));
                vertex[4..].fill((0, 0.0));
            }
        }
        let normalised = |all: [(u16, f32); 8]| {
            let sum: f32 = all.iter().map(|(_, weight)| weight).sum();
            let weights = if sum > 0.0 { std::array::from_fn(|slot| all[slot].1 / sum) } else { [1.0, 0.0, 0.0, 0.0] };
            (std::array::from_fn(|slot| all[slot].0), weights)
        };
        Ok(heaviest.into_iter().map(normalised).collect())
    }

    fn triangles(&self, source: &mesh::Primitive, vertices: usize) -> Outcome<Vec<[u32; 3]>> {
        let indices =
            source.indices.map_or_else(|| Ok((0..vertices as u32).collect()), |indices| self.integers(indices, 1))?;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
            return Err(format!("a triangle names vertex {index} of {vertices}"));
        }
        let runs = indices.windows(3);
        Ok(match valid(&source.mode, "mode")? {
            Mode::Triangles if indices.len() % 3 != 0 => {
                return Err(format!("{} corners do not make whole triangles", indices.len()));
            }
            Mode::Triangles => indices.as_chunks().0.to_vec(),
            Mode::TriangleStrip => {
                runs.enumerate().map(|(step, run)| [run[0], run[1 + step % 2], run[2 - step % 2]]).collect()
            }
            Mode::TriangleFan => runs.map(|run| [run[1], run[2], indices[0]]).collect(),
            Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
        })
    }

    pub fn skin(&self, skin: &json::Skin) -> Outcome<Skin> {
        let binds = skin.inverse_bind_matrices.map(|binds| self.arrays::<16>(binds)).transpose()?;
        let joints = skin.joints.iter().enumerate().map(|(index, &joint)| {
            self.get(joint, "node")?;
            let bind = binds.as_ref().map_or(Some(Mat4::IDENTITY), |binds| binds.get(index).map(Mat4::from_cols_array));
            Ok((joint.value() as u32, bind.ok_or("there are fewer inverse bind matrices than joints")?))
        });
        Ok(Skin { joints: joints.collect::<Outcome<_>>()? })
    }
}

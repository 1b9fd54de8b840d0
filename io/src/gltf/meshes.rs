//! Meshes and skins.

use std::sync::Arc;

use cuework_config::asset::{Primitive, Skin};
use glam::{Mat4, Vec3};
use gltf::json::mesh::{self, Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Accessor, Index};

use super::{File, Outcome, each, valid};

/// A joint with less of a vertex's weight than this is not missed.
const SLIGHT: f32 = 0.01;

type Primitives = Arc<[Primitive]>;

impl File {
    /// A mesh's primitives of triangles, and then those of points or lines.
    pub fn mesh(&self, mesh: &json::Mesh) -> Outcome<(Primitives, Primitives)> {
        let primitives = each(&mesh.primitives, "primitive", |primitive| self.primitive(primitive))?;
        let (faces, mut strokes): (Vec<_>, Vec<_>) = primitives.into_iter().partition(|own| !own.triangles.is_empty());
        strokes.retain(|own| !(own.lines.is_empty() && own.points.is_empty()));
        Ok((faces.into(), strokes.into()))
    }

    pub fn vectors(&self, index: Option<Index<Accessor>>) -> Outcome<Vec<Vec3>> {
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
        let mut primitive = Primitive {
            normals: self.vectors(attribute(Semantic::Normals))?,
            colors: colors.map(|color| [color[0], color[1], color[2], color.get(3).copied().unwrap_or(1.0)]).collect(),
            influences: self.influences(source)?,
            targets: targets.collect::<Outcome<_>>()?,
            surface: source.material.map(|material| material.value() as u32),
            positions,
            ..Primitive::default()
        };
        if !primitive.positions.is_empty() {
            self.add_uvs(source, &mut primitive)?;
            self.connect(source, &mut primitive)?;
        }
        let Primitive { positions, normals, uvs, colors, influences, targets, .. } = &primitive;
        let mut counts = [normals.len(), uvs.len(), colors.len(), influences.len()]
            .into_iter()
            .chain(targets.iter().flatten().map(Vec::len));
        match counts.find(|&count| count != 0 && count != positions.len() && !positions.is_empty()) {
            Some(count) => Err(format!("an attribute has {count} elements for {} vertices", positions.len())),
            None => Ok(primitive),
        }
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
                self.has_dropped_weights.update(|has| has || vertex[4].1 >= SLIGHT);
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

    /// Fills in a primitive's triangles, lines or points.
    fn connect(&self, source: &mesh::Primitive, primitive: &mut Primitive) -> Outcome<()> {
        let vertices = primitive.positions.len();
        let indices =
            source.indices.map_or_else(|| Ok((0..vertices as u32).collect()), |indices| self.integers(indices, 1))?;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
            return Err(format!("a triangle, line or point names vertex {index} of {vertices}"));
        }
        let (runs, steps) = (indices.windows(3), indices.windows(2).map(|ends| [ends[0], ends[1]]));
        match valid(&source.mode, "mode")? {
            Mode::Triangles if indices.len() % 3 != 0 => {
                return Err(format!("{} corners do not make whole triangles", indices.len()));
            }
            Mode::Triangles => primitive.triangles = indices.as_chunks().0.to_vec(),
            Mode::TriangleStrip => {
                primitive.triangles =
                    runs.enumerate().map(|(step, run)| [run[0], run[1 + step % 2], run[2 - step % 2]]).collect()
            }
            Mode::TriangleFan => primitive.triangles = runs.map(|run| [run[1], run[2], indices[0]]).collect(),
            Mode::Lines => primitive.lines = indices.as_chunks().0.to_vec(),
            Mode::LineStrip => primitive.lines = steps.collect(),
            Mode::LineLoop => {
                let closing = indices.last().zip(indices.first()).map(|(&last, &first)| [last, first]);
                primitive.lines = steps.chain(closing).collect();
            }
            Mode::Points => primitive.points = indices,
        }
        Ok(())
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

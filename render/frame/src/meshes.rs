//! Primitives as a frame's meshes.

use cuework_config::Bounds;
use cuework_config::asset::{Primitive, VertexWeight};
use glam::{Mat4, Vec3};

use crate::Frame;
use crate::records::{self, Mesh, Span, Vertex};

/// How the vertices of a mesh follow a skin.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Binding {
    /// It has none.
    Rigid,
    /// All by one matrix, since bulges are added after that.
    Whole,
    /// By the primitive's own joints.
    Skinned,
}

/// What it takes to find the box around a mesh once it is deformed.
pub(crate) struct Extents {
    /// Around the vertices that each matrix moves. A rigid mesh has one.
    joints: Vec<Option<Bounds>>,
    /// The farthest that each morph target moves a vertex.
    shifts: Vec<f32>,
}

impl Extents {
    /// `swell` is the most metres that bulges add.
    pub fn around(&self, skin: &[Mat4], morphs: &[f32], swell: f32) -> records::Bounds {
        let shift: f32 = self.shifts.iter().zip(morphs).map(|(shift, weight)| shift * weight.abs()).sum();
        let boxes = self.joints.iter().zip(skin).filter_map(|(bounds, matrix)| {
            let half = bounds.map(|bounds| (bounds.max - bounds.min) / 2.0 + shift)?;
            let half = matrix.abs().transform_vector3(half) + swell;
            Some(Bounds::around(matrix.transform_point3(bounds.as_ref()?.center()), half))
        });
        records::Bounds::new(boxes.reduce(Bounds::union).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO)))
    }
}

/// Gives the host a primitive, with each bulge's holds on its vertices.
pub(crate) fn add(
    id: u32,
    (primitive, binding): (&Primitive, Binding),
    holds: &[&[VertexWeight]],
    frame: &mut Frame,
) -> Extents {
    let Primitive { positions, normals, uvs, map_uvs, colors, influences, targets, .. } = primitive;
    let vector = |list: &[Vec3], vertex: usize| list.get(vertex).copied().unwrap_or_default().to_array();
    let mut extents = Extents {
        joints: Vec::new(),
        shifts: targets
            .iter()
            .map(|[shifts, _]| shifts.iter().map(|shift| shift.length()).fold(0.0, f32::max))
            .collect(),
    };
    let vertex = |(index, &position): (usize, &Vec3)| {
        let (joints, weights) =
            if binding == Binding::Skinned { influences[index] } else { ([0; 4], [1.0, 0.0, 0.0, 0.0]) };
        for joint in (0..4).filter(|&slot| weights[slot] != 0.0).map(|slot| usize::from(joints[slot])) {
            extents.joints.resize(extents.joints.len().max(joint + 1), None);
            let point = Bounds::around(position, Vec3::ZERO);
            extents.joints[joint] = Some(extents.joints[joint].map_or(point, |bounds| bounds.union(point)));
        }
        Vertex {
            position: position.into(),
            normal: vector(normals, index),
            uv: uvs.get(index).copied().unwrap_or_default(),
            color: colors.get(index).copied().unwrap_or([1.0; 4]),
            joints,
            weights,
        }
    };
    let vertices = Span::append(&mut frame.vertices, positions.iter().enumerate().map(vertex));
    let (corners, indices) = match primitive {
        Primitive { lines, .. } if !lines.is_empty() => (2, lines.as_flattened()),
        Primitive { points, .. } if !points.is_empty() => (1, &points[..]),
        Primitive { triangles, .. } => (3, triangles.as_flattened()),
    };
    let shifts = targets.iter().flat_map(|target| {
        (0..positions.len()).flat_map(move |vertex| target.iter().flat_map(move |shifts| vector(shifts, vertex)))
    });
    let bulges = holds.iter().copied().flatten().flat_map(|&VertexWeight { outward, mask, weight, slope }| {
        outward.to_array().into_iter().chain([weight, mask]).chain(slope.to_cols_array())
    });
    let bounds = extents.joints.iter().flatten().copied().reduce(Bounds::union);
    frame.meshes.push(Mesh {
        id,
        flags: u32::from(!normals.is_empty()) * Mesh::HAS_NORMALS
            + u32::from(!colors.is_empty()) * Mesh::HAS_COLORS
            + u32::from(binding != Binding::Rigid) * Mesh::SKINNED,
        corners,
        bounds: records::Bounds::new(bounds.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO))),
        vertices,
        indices: Span::append(&mut frame.indices, indices.iter().copied()),
        morph_count: targets.len() as u32,
        morphs: Span::append(&mut frame.numbers, shifts),
        map_uvs: Span::append(&mut frame.numbers, map_uvs.iter().flatten().flatten().copied()),
        bulge_count: holds.len() as u32,
        bulges: Span::append(&mut frame.numbers, bulges),
    });
    extents
}

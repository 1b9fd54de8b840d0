//! Primitives on the GPU, laid out as `deform.wgsl` reads them.

use cuework_config::asset::{Primitive, VertexWeight};
use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::gpu::storage;
use crate::table::Row;

pub(crate) struct Geometry {
    pub vertices: wgpu::BindGroup,
    pub indices: wgpu::Buffer,
    pub vertex_count: u32,
    pub index_count: u32,
    pub topology: wgpu::PrimitiveTopology,
}

/// The geometries that have been drawn so far.
pub(crate) struct Geometries {
    pub layout: wgpu::BindGroupLayout,
    pub all: Vec<Geometry>,
    /// By the addresses of the primitive and of its first hold, which the scene keeps alive.
    known: FxHashMap<[usize; 2], usize>,
}

impl Geometries {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = gpu.layout(wgpu::ShaderStages::VERTEX | wgpu::ShaderStages::COMPUTE, &[storage(true)]);
        Self { layout, all: Vec::new(), known: FxHashMap::default() }
    }

    /// The position in `all` of a primitive with each bulge's holds on its vertices.
    pub fn find(&mut self, gpu: &Gpu, primitive: &Primitive, holds: &[&[VertexWeight]]) -> usize {
        let key = [std::ptr::from_ref(primitive).addr(), holds.first().map_or(0, |holds| holds.as_ptr().addr())];
        *self.known.entry(key).or_insert_with(|| {
            let vertices = gpu.buffer(bytemuck::cast_slice(&rows(primitive, holds)), wgpu::BufferUsages::STORAGE);
            let (topology, indices) = match primitive {
                Primitive { lines, .. } if !lines.is_empty() => {
                    (wgpu::PrimitiveTopology::LineList, lines.as_flattened())
                }
                Primitive { points, .. } if !points.is_empty() => (wgpu::PrimitiveTopology::PointList, &points[..]),
                Primitive { triangles, .. } => (wgpu::PrimitiveTopology::TriangleList, triangles.as_flattened()),
            };
            self.all.push(Geometry {
                topology,
                vertices: gpu.bind(&self.layout, [vertices.as_entire_binding()]),
                indices: gpu.buffer(bytemuck::cast_slice(indices), wgpu::BufferUsages::INDEX),
                vertex_count: primitive.positions.len() as u32,
                index_count: indices.len() as u32,
            });
            self.all.len() - 1
        })
    }
}

fn rows(primitive: &Primitive, holds: &[&[VertexWeight]]) -> Vec<Row> {
    let Primitive { positions, normals, uvs, map_uvs, colors, influences, targets, .. } = primitive;
    let mut rows = vec![[targets.len() as f32, holds.len() as f32, f32::from(!map_uvs.is_empty()), 0.0]];
    for vertex in 0..positions.len() {
        let vector = |list: &[Vec3], last: f32| Row::from(list.get(vertex).copied().unwrap_or_default().extend(last));
        let ([u, v], (joints, weights)) =
            (uvs.get(vertex).copied().unwrap_or_default(), influences.get(vertex).copied().unwrap_or_default());
        rows.extend([
            vector(positions, u),
            vector(normals, v),
            colors.get(vertex).copied().unwrap_or([1.0; 4]),
            joints.map(f32::from),
            weights,
        ]);
        rows.extend(targets.iter().flatten().map(|shifts| vector(shifts, 0.0)));
        for VertexWeight { outward, mask, weight, slope } in holds.iter().map(|holds| holds[vertex]) {
            let columns = [slope.x_axis, slope.y_axis, slope.z_axis].map(|column| column.extend(mask));
            rows.extend([outward.extend(weight)].into_iter().chain(columns).map(Row::from));
        }
        if let Some(&[[a, b], [c, d], [e, f], [g, h], [i, j]]) = map_uvs.get(vertex) {
            rows.extend([[a, b, c, d], [e, f, g, h], [i, j, 0.0, 0.0]]);
        }
    }
    rows
}

//! Meshes on the GPU, laid out as `deform.wgsl` reads them.

use cuework_frame::Frame;
use cuework_frame::records::{Mesh, Vertex};
use glam::Vec3;

use crate::Gpu;
use crate::gpu::storage;
use crate::table::Row;

pub(crate) struct Geometry {
    /// Its spans are of a frame that has passed, so only their lengths tell anything.
    pub mesh: Mesh,
    pub vertices: wgpu::BindGroup,
    pub indices: wgpu::Buffer,
    pub topology: wgpu::PrimitiveTopology,
}

pub(crate) struct Geometries {
    pub layout: wgpu::BindGroupLayout,
    /// By the meshes' ids.
    pub all: Vec<Geometry>,
}

impl Geometries {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            layout: gpu.layout(wgpu::ShaderStages::VERTEX | wgpu::ShaderStages::COMPUTE, &[storage(true)]),
            all: Vec::new(),
        }
    }

    pub fn add(&mut self, gpu: &Gpu, mesh: &Mesh, frame: &Frame) {
        let vertices = gpu.buffer(bytemuck::cast_slice(&rows(mesh, frame)), wgpu::BufferUsages::STORAGE);
        self.all.push(Geometry {
            mesh: *mesh,
            vertices: gpu.bind(&self.layout, [vertices.as_entire_binding()]),
            indices: gpu.buffer(bytemuck::cast_slice(&frame.indices[mesh.indices.range()]), wgpu::BufferUsages::INDEX),
            topology: match mesh.corners {
                1 => wgpu::PrimitiveTopology::PointList,
                2 => wgpu::PrimitiveTopology::LineList,
                _ => wgpu::PrimitiveTopology::TriangleList,
            },
        });
    }
}

fn rows(mesh: &Mesh, frame: &Frame) -> Vec<Row> {
    let [morphs, bulges, map_uvs] = [mesh.morphs, mesh.bulges, mesh.map_uvs].map(|span| &frame.numbers[span.range()]);
    let (morphs, bulges, map_uvs) =
        (morphs.as_chunks::<6>().0, bulges.as_chunks::<14>().0, map_uvs.as_chunks::<10>().0);
    let (vertices, row) = (&frame.vertices[mesh.vertices.range()], |three: &[f32], last: f32| {
        Row::from(Vec3::from_slice(three).extend(last))
    });
    let mut rows = vec![[mesh.morph_count as f32, mesh.bulge_count as f32, f32::from(!map_uvs.is_empty()), 0.0]];
    for (index, Vertex { position, normal, uv: [u, v], color, joints, weights }) in vertices.iter().enumerate() {
        rows.extend([row(position, *u), row(normal, *v), *color, joints.map(f32::from), *weights]);
        for shifts in morphs.iter().skip(index).step_by(vertices.len()) {
            rows.extend(shifts.chunks(3).map(|shift| row(shift, 0.0)));
        }
        for hold in bulges.iter().skip(index).step_by(vertices.len()) {
            rows.push(row(hold, hold[3]));
            rows.extend(hold[5..].chunks(3).map(|column| row(column, hold[4])));
        }
        if let Some(&[a, b, c, d, e, f, g, h, i, j]) = map_uvs.get(index) {
            rows.extend([[a, b, c, d], [e, f, g, h], [i, j, 0.0, 0.0]]);
        }
    }
    rows
}

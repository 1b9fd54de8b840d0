//! Runs the shaders' own functions in a compute pass, so that tests can hold them to the CPU's.

use cuework_actors::protocol::DrawList;
use glam::Vec3;

use crate::gpu::storage;
use crate::mesh::DEFORM;
use crate::pipeline::PipelineBuilder;
use crate::renderer::Set;
use crate::table::{Globals, Row, Table};
use crate::{RenderError, Renderer, Shot};

impl Renderer {
    /// Where the vertex shader puts each vertex of a list's shapes and models in the world.
    pub fn vertices(&mut self, list: &DrawList) -> Result<Vec<Vec3>, RenderError> {
        self.each_vertex(list, "world * vec4f(vertex.position, 1)")
    }

    /// The normal that it gives each of those.
    pub fn normals(&mut self, list: &DrawList) -> Result<Vec<Vec3>, RenderError> {
        self.each_vertex(list, "vec4f(turn_normal(world, vertex.normal), 0)")
    }

    fn each_vertex(&mut self, list: &DrawList, answer: &str) -> Result<Vec<Vec3>, RenderError> {
        let body = format!(
            "let world = affine(globals.lights.x);
            let vertex = deform(index, vec4u(table[globals.lights.x + 3]));
            answers[index] = {answer};"
        );
        let frame = self.frames.build(list, &[], &Shot { size: [1, 1], camera: None, density: 1.0 });
        let Self { builder, table, set, .. } = self;
        let (parts, mut vertices) = (&Set::apply(set, builder, frame).meshes.parts, Vec::new());
        for index in 0.. {
            // Each upload empties the table, so its rows are added anew for each part.
            let Some((_, kind, instance)) = parts.instances(table).nth(index) else { break };
            let (row, geometry) = (table.add(&instance.world), &parts.geometries.all[kind.geometry]);
            table.add(&[instance.deformation.map(|number| number as f32)]);
            let given = (&parts.geometries.layout, &geometry.vertices);
            let answers = Self::probe((builder, table), &body, [row, geometry.mesh.vertices.count], given)?;
            vertices.extend(answers.iter().map(|answer| Vec3::from_slice(answer)));
        }
        Ok(vertices)
    }

    /// Runs `body` for each index below `count`, with `row` in place of the row of the lights.
    fn probe(
        (builder, table): (&PipelineBuilder, &mut Table),
        body: &str,
        [row, count]: [u32; 2],
        (mesh_layout, mesh): (&wgpu::BindGroupLayout, &wgpu::BindGroup),
    ) -> Result<Vec<Row>, RenderError> {
        let (gpu, size) = (&builder.gpu, count as usize * size_of::<Row>());
        let entry = format!(
            "@group(2) @binding(0) var<storage, read_write> answers: array<vec4f>;
            @compute @workgroup_size(64) fn compute(@builtin(global_invocation_id) id: vec3u) {{
                let index = id.x;
                if index < {count}u {{ {body} }}
            }}"
        );
        let answers = gpu.blank_buffer(size, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
        let layout = gpu.layout(wgpu::ShaderStages::COMPUTE, &[storage(false)]);
        let bound = gpu.bind(&layout, [answers.as_entire_binding()]);
        table.upload(builder, &Globals { lights: [row, 0], ..Globals::default() });
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&builder.compute(&builder.shader(&[DEFORM, &entry]), &[mesh_layout, &layout]));
        (0..).zip([&table.group, mesh, &bound]).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        pass.dispatch_workgroups(count.div_ceil(64), 1, 1);
        drop(pass);
        let bytes = gpu
            .read_back(encoder, size, |encoder, buffer| encoder.copy_buffer_to_buffer(&answers, 0, buffer, 0, None))?;
        Ok(bytes.chunks(size_of::<Row>()).map(bytemuck::pod_read_unaligned).collect())
    }
}

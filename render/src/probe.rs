//! Runs the shaders' own functions in a compute pass, so that tests can hold them to the CPU's.

use cuework_actors::protocol::Frame;
use glam::Vec3;

use crate::gpu::storage;
use crate::mesh::{DEFORM, Stock};
use crate::table::{Globals, Row};
use crate::{RenderError, Renderer, text};

impl Renderer {
    /// Where the vertex shader puts each vertex of a frame's shapes and models in the world.
    pub fn vertices(&mut self, frame: &Frame) -> Result<Vec<Vec3>, RenderError> {
        self.each_vertex(frame, "world * vec4f(vertex.position, 1)")
    }

    /// The normal that it gives each of those.
    pub fn normals(&mut self, frame: &Frame) -> Result<Vec<Vec3>, RenderError> {
        self.each_vertex(frame, "vec4f(turn_normal(world, vertex.normal), 0)")
    }

    fn each_vertex(&mut self, frame: &Frame, answer: &str) -> Result<Vec<Vec3>, RenderError> {
        let body = format!(
            "let world = affine(globals.lights.x);
            let vertex = deform(index, vec4u(table[globals.lights.x + 3]));
            answers[index] = {answer};"
        );
        let (mut stock, mut vertices) = (Stock::new(&self.builder.gpu, &frame.scene), Vec::new());
        for draw in &frame.draws {
            for piece in 0.. {
                // Each upload empties the table, so the node's rows are added anew for each of its pieces.
                let mut instances = Vec::new();
                stock.instances(&frame.scene, draw, &mut self.table, &mut instances);
                let Some((kind, instance)) = instances.get(piece) else { break };
                let (row, geometry) = (self.table.add(&instance.world), &stock.geometries.all[kind.geometry]);
                self.table.add(&[instance.deformation.map(|number| number as f32)]);
                let answers = self.probe(
                    [DEFORM, &body],
                    row,
                    geometry.vertex_count,
                    Some((&stock.geometries.layout, &geometry.vertices)),
                )?;
                vertices.extend(answers.iter().map(|answer| Vec3::from_slice(answer)));
            }
        }
        Ok(vertices)
    }

    /// What the glyph shader makes of each sRGB colour with a share of an sRGB tint.
    pub fn tints(&mut self, mixes: &[([f32; 3], [f32; 3], f32)]) -> Result<Vec<[f32; 3]>, RenderError> {
        const BODY: &str = "
            let tint = table[globals.lights.x + 2 * index + 1];
            answers[index] = vec4f(mix_pigments(table[globals.lights.x + 2 * index].rgb, tint.rgb, tint.a), 1);";
        let rows = mixes
            .iter()
            .map(|&(base, tint, share)| [base, tint].map(|color| Row::from(Vec3::from(color).extend(share))));
        let row = self.table.add(&rows.collect::<Vec<_>>());
        let answers = self.probe([&text::pigment_source(), BODY], row, mixes.len() as u32, None)?;
        Ok(answers.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect())
    }

    /// Runs `body` for each index below `count`, with `row` in place of the row of the lights.
    fn probe(
        &mut self,
        [source, body]: [&str; 2],
        row: u32,
        count: u32,
        given: Option<(&wgpu::BindGroupLayout, &wgpu::BindGroup)>,
    ) -> Result<Vec<Row>, RenderError> {
        let (gpu, size, group) = (&self.builder.gpu, count as usize * size_of::<Row>(), 1 + given.iter().count());
        let entry = format!(
            "@group({group}) @binding(0) var<storage, read_write> answers: array<vec4f>;
            @compute @workgroup_size(64) fn compute(@builtin(global_invocation_id) id: vec3u) {{
                let index = id.x;
                if index < {count}u {{ {body} }}
            }}"
        );
        let answers = gpu.blank_buffer(size, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
        let layout = gpu.layout(wgpu::ShaderStages::COMPUTE, &[storage(false)]);
        let bound = gpu.bind(&layout, [answers.as_entire_binding()]);
        let (layouts, groups): (Vec<_>, Vec<_>) = given.into_iter().chain([(&layout, &bound)]).unzip();
        self.table.upload(&self.builder, &Globals { lights: [row, 0], ..Globals::default() });
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.builder.compute(&self.builder.shader(&[source, &entry]), &layouts));
        (0..)
            .zip([&self.table.group].into_iter().chain(groups))
            .for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        pass.dispatch_workgroups(count.div_ceil(64), 1, 1);
        drop(pass);
        let bytes = gpu
            .read_back(encoder, size, |encoder, buffer| encoder.copy_buffer_to_buffer(&answers, 0, buffer, 0, None))?;
        Ok(bytes.chunks(size_of::<Row>()).map(bytemuck::pod_read_unaligned).collect())
    }
}

//! Particles, of all emitters together and from back to front.

use cuework_frame::records::Particle;
use cuework_frame::{Frame, View};

use crate::gpu::{COLOR_MAP, SAMPLER};
use crate::mesh::{Textures, sampler};
use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::{Instances, Table};

#[derive(Default)]
pub(crate) struct Particles {
    /// Made when there is first something to draw.
    drawing: Option<(wgpu::RenderPipeline, wgpu::BindGroup)>,
    instances: Instances,
    /// How far each of those is from the eye.
    distances: Vec<f32>,
    /// How many have been drawn in this frame.
    drawn: usize,
}

fn drawing(builder: &PipelineBuilder, image: &wgpu::TextureView) -> (wgpu::RenderPipeline, wgpu::BindGroup) {
    let (gpu, sampler) = (&builder.gpu, sampler(&builder.gpu, None));
    let layout = gpu.layout(wgpu::ShaderStages::FRAGMENT, &[COLOR_MAP, SAMPLER]);
    let pipeline = builder.pipeline(Recipe {
        shader: &builder.shader(&[include_str!("shaders/particles.wgsl")]),
        entries: ["place", "shade"],
        groups: &[&layout],
        rows: &[wgpu::VertexFormat::Float32x4; 4],
        primitive: strip(),
        layer: Layer::Sheer,
    });
    (pipeline, gpu.bind(&layout, [wgpu::BindingResource::TextureView(image), wgpu::BindingResource::Sampler(&sampler)]))
}

impl Particles {
    pub fn prepare(
        &mut self,
        (frame, view): (&Frame, &View),
        (builder, textures): (&PipelineBuilder, &Textures),
        table: &mut Table,
    ) {
        if self.drawing.is_none() {
            self.drawing = textures.images.get(frame.info.particle_image as usize).map(|image| drawing(builder, image));
        }
        let rows = |&Particle { position: [x, y, z], is_additive, color, uvs, size: [width, height] }| {
            [[x, y, z, is_additive as f32], color, uvs, [width, height, 0.0, 0.0]]
        };
        self.instances = table.add_instances(&Vec::from_iter(frame.particles.iter().map(rows)));
        self.distances = frame.particles.iter().map(|particle| view.distance(particle.position.into())).collect();
        self.drawn = 0;
    }

    fn count_beyond(&self, distance: f32) -> usize {
        self.distances.partition_point(|&own| own > distance)
    }

    /// Whether any particle lies between two distances.
    pub fn has_between(&self, far: f32, near: f32) -> bool {
        self.count_beyond(near) > self.count_beyond(far)
    }

    /// Draws those that are farther than `distance` and not yet drawn, and gives the number of draw calls.
    pub fn draw_beyond(&mut self, distance: f32, pass: &mut wgpu::RenderPass<'_>, table: &Table) -> usize {
        let due = self.drawn..self.count_beyond(distance);
        let Some((pipeline, group)) = self.drawing.as_ref().filter(|_| !due.is_empty()) else { return 0 };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, group, &[]);
        table.select(pass, self.instances);
        pass.draw(0..4, due.start as u32..due.end as u32);
        self.drawn = due.end;
        1
    }
}

//! Particles: one instanced draw for each emitter. The shader flies them and reads their curves.

use cuework_actors::protocol::{EmitterDraw, Frame};
use cuework_config::Bounds;
use glam::Vec3;

use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::Table;

#[derive(Default)]
pub(crate) struct Particles {
    pipeline: Option<wgpu::RenderPipeline>,
    /// Each one's first row and number of particles.
    emitters: Vec<(u32, u32)>,
}

/// The keys of each curve, and the rows of a whole particle.
fn sizes(frame: &Frame, emitter: &EmitterDraw) -> ([usize; 4], usize) {
    let keys = frame.scene.particles[emitter.system as usize].curves.each_ref().map(Vec::len);
    (keys, 3 + keys.iter().sum::<usize>())
}

/// A box around each particle.
pub(crate) fn extents(frame: &Frame) -> impl Iterator<Item = Bounds> {
    let particles = frame.emitters.iter().flat_map(|emitter| emitter.particles(&frame.scene));
    particles.map(|(place, size)| Bounds::around(place, Vec3::splat(size / 2.0)))
}

impl Particles {
    pub fn prepare(&mut self, frame: &Frame, table: &mut Table) {
        self.emitters.clear();
        for emitter in &frame.emitters {
            let (([size, color, alpha, _], stride), def) =
                (sizes(frame, emitter), &frame.scene.particles[emitter.system as usize]);
            self.emitters.push((
                table.add(&[[size as f32, color as f32, alpha as f32, def.is_additive.into()]]),
                (emitter.records.len() / stride) as u32,
            ));
            table.add(&emitter.records);
        }
    }

    /// Draws one of the frame's emitters.
    pub fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, builder: &PipelineBuilder, emitter: usize) -> usize {
        pass.set_pipeline(self.pipeline.get_or_insert_with(|| {
            let shader = &builder.shader(&[include_str!("shaders/particles.wgsl")]);
            builder.pipeline(Recipe {
                shader,
                entries: ["place", "shade"],
                groups: &[],
                rows: &[],
                primitive: strip(),
                layer: Layer::Sheer,
            })
        }));
        // The number of the first vertex tells the shader where the emitter's rows are.
        let (row, count) = self.emitters[emitter];
        pass.draw(4 * row..4 * row + 4, 0..count);
        1
    }
}

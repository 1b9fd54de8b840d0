//! Particles, of all emitters together and from back to front. The shader flies them and reads their curves.

mod sprites;

use cuework_actors::protocol::Frame;
use cuework_config::{Bounds, Scene};
use glam::Vec3;

use crate::camera::View;
use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::{Instances, Table};
use sprites::Sprites;

#[derive(Default)]
pub(crate) struct Particles {
    /// Made when there is first something to draw.
    drawing: Option<(wgpu::RenderPipeline, Sprites)>,
    /// For each particle, the first of its rows and of its emitter's, and its system.
    instances: Instances,
    /// How far each of those is from the eye.
    distances: Vec<f32>,
    /// How many have been drawn in this frame.
    drawn: usize,
}

/// A box around each particle.
pub(crate) fn extents(frame: &Frame) -> impl Iterator<Item = Bounds> {
    let particles = frame.emitters.iter().flat_map(|emitter| emitter.particles(&frame.scene));
    particles.map(|(place, size)| Bounds::around(place, Vec3::splat(size / 2.0)))
}

impl Particles {
    pub fn prepare(&mut self, frame: &Frame, view: &View, table: &mut Table) {
        let mut all = Vec::new();
        for emitter in &frame.emitters {
            let def = &frame.scene.particles[emitter.system as usize];
            let [size, color, alpha, _] = def.curves.each_ref().map(|keys| keys.len() as f32);
            let book = def.sprite.as_ref().map_or([0.0; 4], |sprite| {
                [sprite.grid[0] as f32, sprite.grid[1] as f32, sprite.frames as f32, sprite.fps.unwrap_or(0.0)]
            });
            let (header, first) =
                (table.add(&[[size, color, alpha, def.is_additive.into()], book]), table.add(&emitter.records));
            let particles = emitter.particles(&frame.scene).zip((first..).step_by(emitter.stride(&frame.scene)));
            all.extend(particles.map(|((place, _), row)| (view.distance(place), [row, header, emitter.system, 0])));
        }
        // Of two that are equally far, the older is behind.
        all.sort_unstable_by(|(a, [x, ..]), (b, [y, ..])| b.total_cmp(a).then(x.cmp(y)));
        let instances: Vec<_>;
        (self.distances, instances) = all.into_iter().unzip();
        self.instances = table.add_instances(&instances);
        self.drawn = 0;
    }

    fn count_beyond(&self, distance: f32) -> usize {
        self.distances.partition_point(|&own| own > distance || own.is_nan())
    }

    /// Whether any particle lies between two distances.
    pub fn has_between(&self, far: f32, near: f32) -> bool {
        self.count_beyond(near) > self.count_beyond(far)
    }

    /// Draws those that are farther than `distance` and not yet drawn, and gives the number of draw calls.
    pub fn draw_beyond(
        &mut self,
        distance: f32,
        pass: &mut wgpu::RenderPass<'_>,
        builder: &PipelineBuilder,
        (scene, table): (&Scene, &Table),
    ) -> usize {
        let due = self.drawn..self.count_beyond(distance);
        if due.is_empty() {
            return 0;
        }
        let (pipeline, sprites) = self.drawing.get_or_insert_with(|| {
            let sprites = Sprites::new(&builder.gpu, scene);
            let pipeline = builder.pipeline(Recipe {
                shader: &builder.shader(&[include_str!("../shaders/particles.wgsl")]),
                entries: ["place", "shade"],
                groups: &[&sprites.layout],
                rows: &[wgpu::VertexFormat::Uint32x4],
                primitive: strip(),
                layer: Layer::Sheer,
            });
            (pipeline, sprites)
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, &sprites.group, &[]);
        table.select(pass, self.instances);
        pass.draw(0..4, due.start as u32..due.end as u32);
        self.drawn = due.end;
        1
    }
}

//! The overlays' lines, which show through everything.

use cuework_frame::Frame;

use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::{Instances, Table};

#[derive(Default)]
pub(crate) struct Lines {
    pipeline: Option<wgpu::RenderPipeline>,
    instances: Instances,
}

impl Lines {
    pub fn prepare(&mut self, frame: &Frame, table: &mut Table) {
        let lines = frame.lines.iter().map(|line| [line.start, line.end, line.color].map(|[x, y, z]| [x, y, z, 1.0]));
        self.instances = table.add_instances(&lines.collect::<Vec<_>>());
    }

    pub fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, builder: &PipelineBuilder, table: &Table) -> usize {
        if self.instances.count == 0 {
            return 0;
        }
        pass.set_pipeline(self.pipeline.get_or_insert_with(|| {
            let (shader, rows) =
                (&builder.shader(&[include_str!("shaders/lines.wgsl")]), &[wgpu::VertexFormat::Float32x4; 3]);
            builder.pipeline(Recipe {
                shader,
                entries: ["place", "shade"],
                groups: &[],
                rows,
                primitive: strip(),
                layer: Layer::Top,
            })
        }));
        let instances = table.select(pass, self.instances);
        pass.draw(0..4, instances);
        1
    }
}

//! Rain and snow. A compute shader places each drop from the time alone, so any tick can be drawn without those before it.

use cuework_config::Bounds;
use cuework_frame::View;
use cuework_frame::records::{Environment, FrameInfo};
use glam::Vec3;

use crate::gpu::{DEPTH_MAP, storage};
use crate::lighting::to_map;
use crate::mesh::depth_map;
use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::{Globals, Row};

/// How many workgroups of 64 drops there are at an intensity of 1.
const WORKGROUPS: f32 = 250.0;
/// Metres from the eye to the corners of the cube that drops fill in `weather.wgsl`.
const REACH: f32 = 21.0;
/// Seconds after which the pattern starts again, so that single precision stays smooth.
const PERIOD: f64 = 1_024.0;

pub(crate) struct Weather {
    workgroups: u32,
    drops: wgpu::Buffer,
    /// What the drops would meet first.
    pub shelter_map: wgpu::TextureView,
    group: wgpu::BindGroup,
    placing: wgpu::ComputePipeline,
    drawing: wgpu::RenderPipeline,
}

impl Weather {
    pub fn new(builder: &PipelineBuilder, environment: &Environment) -> Option<Self> {
        let workgroups = Some((WORKGROUPS * environment.weather_intensity).ceil() as u32).filter(|&count| count > 0)?;
        let (gpu, shader, shelter_map) =
            (&builder.gpu, &builder.shader(&[include_str!("shaders/weather.wgsl")]), depth_map(builder));
        let drops = gpu.blank_buffer(
            64 * workgroups as usize * size_of::<Row>(),
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::VERTEX,
        );
        let layout = gpu.layout(wgpu::ShaderStages::COMPUTE, &[storage(false), DEPTH_MAP]);
        let group = gpu.bind(&layout, [drops.as_entire_binding(), wgpu::BindingResource::TextureView(&shelter_map)]);
        let rows = &[wgpu::VertexFormat::Float32x4];
        let drawing = builder.pipeline(Recipe {
            shader,
            entries: ["place", "shade"],
            groups: &[],
            rows,
            primitive: strip(),
            layer: Layer::Sheer,
        });
        Some(Self { workgroups, drops, shelter_map, group, placing: builder.compute(shader, &[&layout]), drawing })
    }

    /// `solids` is around all that could shelter anything.
    pub fn prepare(info: &FrameInfo, view: &View, solids: Option<Bounds>, globals: &mut Globals) {
        let (is_snow, around) =
            (info.environment.weather == Environment::SNOW, Bounds::around(view.pose.position, Vec3::splat(REACH)));
        let velocity = Vec3::from(info.environment.wind) - Vec3::Y * if is_snow { 1.0 } else { 9.0 };
        let extent = solids.map_or(around, |solid| solid.union(around));
        globals.to_shelter = to_map(velocity, view.pose.position, REACH, extent).to_cols_array();
        (globals.wind, globals.snow, globals.seconds) =
            (velocity.into(), is_snow.into(), info.seconds.rem_euclid(PERIOD) as f32);
    }

    pub fn place(&self, encoder: &mut wgpu::CommandEncoder, shared: &wgpu::BindGroup) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.placing);
        pass.set_bind_group(0, shared, &[]);
        pass.set_bind_group(1, &self.group, &[]);
        pass.dispatch_workgroups(self.workgroups, 1, 1);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) -> usize {
        pass.set_pipeline(&self.drawing);
        pass.set_vertex_buffer(0, self.drops.slice(..));
        pass.draw(0..4, 0..64 * self.workgroups);
        1
    }
}

//! All that changes from frame to frame, as rows of four numbers in one buffer, so that a frame is one upload.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use cuework_frame::View;
use cuework_frame::records::Environment;
use glam::Vec3;

use crate::Gpu;
use crate::gpu::storage;
use crate::pipeline::PipelineBuilder;

pub(crate) type Row = [f32; 4];

/// As `shared.wgsl` declares and explains them.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Globals {
    pub to_screen: [f32; 16],
    pub to_sun: [f32; 16],
    pub to_shelter: [f32; 16],
    pub eye: [f32; 3],
    pub seconds: f32,
    pub right: Row,
    pub up: Row,
    pub background: Row,
    pub wind: [f32; 3],
    pub snow: f32,
    pub ambient: f32,
    pub exposure: f32,
    pub lights: [u32; 2],
    pub sun_texel: f32,
    pub pixel: f32,
    pub padding: [f32; 2],
}

impl Globals {
    /// With no lights and no weather.
    pub fn new(view: &View, environment: &Environment) -> Self {
        Self {
            to_screen: view.to_screen.to_cols_array(),
            eye: view.pose.position.into(),
            right: (view.pose.rotation * Vec3::X).extend(view.slopes.x).into(),
            up: (view.pose.rotation * Vec3::Y).extend(view.slopes.y).into(),
            pixel: view.pixel(),
            background: environment.background,
            ambient: environment.ambient,
            exposure: environment.exposure,
            ..Self::default()
        }
    }
}

pub(crate) struct Table {
    rows: Vec<Row>,
    globals: wgpu::Buffer,
    buffer: wgpu::Buffer,
    pub group: wgpu::BindGroup,
}

impl Table {
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let uniform = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        gpu.layout(wgpu::ShaderStages::VERTEX_FRAGMENT | wgpu::ShaderStages::COMPUTE, &[uniform, storage(true)])
    }

    pub fn new(PipelineBuilder { gpu, shared, .. }: &PipelineBuilder, capacity: usize) -> Self {
        use wgpu::BufferUsages as Usage;
        let globals = gpu.blank_buffer(size_of::<Globals>(), Usage::UNIFORM | Usage::COPY_DST);
        let buffer = gpu.blank_buffer(capacity * size_of::<Row>(), Usage::STORAGE | Usage::VERTEX | Usage::COPY_DST);
        let group = gpu.bind(shared, [globals.as_entire_binding(), buffer.as_entire_binding()]);
        // Row 0 is left out, so that 0 can mean none.
        Self { rows: vec![Row::default()], globals, buffer, group }
    }

    /// Adds whole rows, and gives the number of the first.
    pub fn add<T: Pod>(&mut self, items: &[T]) -> u32 {
        let first = self.rows.len() as u32;
        self.rows.extend_from_slice(bytemuck::cast_slice(items));
        first
    }

    /// Adds instances for [`Table::select`].
    pub fn add_instances<T: Pod>(&mut self, items: &[T]) -> Instances {
        Instances { row: self.add(items), count: items.len() as u32 }
    }

    /// Sends the rows to the GPU, and begins those of the next frame.
    pub fn upload(&mut self, builder: &PipelineBuilder, globals: &Globals) {
        if size_of_val(&self.rows[..]) as u64 > self.buffer.size() {
            let rows = std::mem::take(&mut self.rows);
            *self = Self::new(builder, rows.len() + rows.len() / 4);
            self.rows = rows;
        }
        builder.gpu.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(globals));
        builder.gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&self.rows));
        self.rows.truncate(1);
    }

    /// Has the next draws read these instances, and gives their numbers.
    pub fn select(&self, pass: &mut wgpu::RenderPass<'_>, Instances { row, count }: Instances) -> Range<u32> {
        pass.set_vertex_buffer(0, self.buffer.slice(u64::from(row) * size_of::<Row>() as u64..));
        0..count
    }
}

/// Where instances are in the table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Instances {
    row: u32,
    pub count: u32,
}

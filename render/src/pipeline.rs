//! Makes pipelines from the little in which they differ.

use crate::Gpu;
use crate::table::Table;

pub(crate) const SAMPLES: u32 = 4;
pub(crate) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const MULTIPLY: wgpu::BlendComponent = wgpu::BlendComponent {
    src_factor: wgpu::BlendFactor::Zero,
    dst_factor: wgpu::BlendFactor::Src,
    operation: wgpu::BlendOperation::Add,
};

/// How something meets what has been drawn. Depth is reversed: nearer is greater.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layer {
    /// It hides what is behind it.
    Solid,
    /// It is blended with that, with premultiplied alpha.
    Sheer,
    /// It multiplies that, as coloured glass does.
    Tint,
    /// It is blended over everything.
    Top,
    /// It goes into a depth map alone.
    Depth,
}

pub(crate) struct Recipe<'a> {
    pub shader: &'a wgpu::ShaderModule,
    /// Vertex and fragment.
    pub entries: [&'a str; 2],
    /// The layouts of the bind groups after the table's.
    pub groups: &'a [&'a wgpu::BindGroupLayout],
    /// What each instance reads from the table, a row for each.
    pub rows: &'a [wgpu::VertexFormat],
    pub primitive: wgpu::PrimitiveState,
    pub layer: Layer,
}

/// Quads of four vertices.
pub(crate) fn strip() -> wgpu::PrimitiveState {
    wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() }
}

/// A pass with the table bound. With no colours it draws a depth map.
pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    table: &Table,
    colors: &[Option<wgpu::RenderPassColorAttachment<'_>>],
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let store = if colors.is_empty() { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard };
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store });
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: colors,
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_bind_group(0, &table.group, &[]);
    pass
}

/// The device with what all pipelines of one renderer share.
#[derive(Clone)]
pub(crate) struct PipelineBuilder {
    pub gpu: Gpu,
    /// The format of the picture.
    pub format: wgpu::TextureFormat,
    /// Group 0: the globals and the table.
    pub shared: wgpu::BindGroupLayout,
}

impl PipelineBuilder {
    /// `sources` with the declarations that all shaders share before them.
    pub fn shader(&self, sources: &[&str]) -> wgpu::ShaderModule {
        let source = include_str!("shaders/shared.wgsl").to_owned() + &sources.concat();
        self.gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        })
    }

    fn layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = [&self.shared].iter().chain(groups).map(|&group| Some(group)).collect();
        self.gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        })
    }

    pub fn pipeline(
        &self,
        Recipe { shader, entries: [vertex, fragment], groups, rows, primitive, layer }: Recipe<'_>,
    ) -> wgpu::RenderPipeline {
        let attribute =
            |(row, &format)| wgpu::VertexAttribute { format, offset: 16 * u64::from(row), shader_location: row };
        let attributes: Vec<_> = (0..).zip(rows).map(attribute).collect();
        let instance = wgpu::VertexBufferLayout {
            array_stride: 16 * rows.len() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &attributes,
        };
        let blend = match layer {
            Layer::Solid | Layer::Depth => None,
            Layer::Sheer | Layer::Top => Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            Layer::Tint => Some(wgpu::BlendState { color: MULTIPLY, alpha: MULTIPLY }),
        };
        let (buffers, targets) = (
            [Some(instance)],
            [Some(wgpu::ColorTargetState { format: self.format, blend, write_mask: wgpu::ColorWrites::COLOR })],
        );
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: Some(&self.layout(groups)),
            vertex: wgpu::VertexState {
                module: shader,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers: if rows.is_empty() { &[] } else { &buffers },
            },
            fragment: Some(wgpu::FragmentState {
                module: shader,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets: if layer == Layer::Depth { &[] } else { &targets },
            }),
            primitive,
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(blend.is_none()),
                depth_compare: Some(if layer == Layer::Top {
                    wgpu::CompareFunction::Always
                } else {
                    wgpu::CompareFunction::GreaterEqual
                }),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: if layer == Layer::Depth { 1 } else { SAMPLES },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }

    /// A pipeline of the entry point `compute`.
    pub fn compute(&self, shader: &wgpu::ShaderModule, groups: &[&wgpu::BindGroupLayout]) -> wgpu::ComputePipeline {
        self.gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.layout(groups)),
            module: shader,
            entry_point: Some("compute"),
            compilation_options: Default::default(),
            cache: None,
        })
    }
}

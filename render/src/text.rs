//! Glyph text: one draw for each text in the world, and one for all that is on the screen.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use cuework_frame::records::{Quad, Removal, Sheet};
use cuework_frame::{Frame, View};
use glam::{Mat4, Vec2, Vec3};
use wgpu::VertexFormat::{Float32x4, Uint32x4};

use crate::gpu::{COLOR_MAP, SAMPLER};
use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::{Instances, Table};

const ROWS: [wgpu::VertexFormat; 6] = [Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Uint32x4];

/// As `text.wgsl` declares and explains it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    quad: Quad,
    plane: [u32; 4],
}

pub(crate) struct Texts {
    builder: PipelineBuilder,
    atlas: wgpu::Texture,
    /// By their ids.
    sheets: BTreeMap<u32, (Sheet, Vec<Quad>)>,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    /// For the world, and for the screen.
    pipelines: [Option<wgpu::RenderPipeline>; 2],
    /// The instances of each text in the world, with its distance, and last the instances of the screen.
    batches: Vec<(Instances, f32)>,
}

fn atlas(builder: &PipelineBuilder, side: u32) -> wgpu::Texture {
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    builder.gpu.texture([side; 2], wgpu::TextureFormat::Rgba8UnormSrgb, usage, [1, 1])
}

/// The middle of some quads on their plane.
fn middle(quads: &[Quad]) -> Vec3 {
    let corners = || quads.iter().flat_map(|quad| quad.corners.chunks(2)).map(Vec2::from_slice);
    corners().fold(Vec2::MAX, Vec2::min).midpoint(corners().fold(Vec2::MIN, Vec2::max)).extend(0.0)
}

impl Texts {
    pub fn new(builder: &PipelineBuilder) -> Self {
        let (gpu, linear) = (&builder.gpu, wgpu::FilterMode::Linear);
        Self {
            builder: builder.clone(),
            atlas: atlas(builder, 1),
            sheets: BTreeMap::new(),
            layout: gpu.layout(wgpu::ShaderStages::FRAGMENT, &[COLOR_MAP, SAMPLER]),
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: linear,
                min_filter: linear,
                ..Default::default()
            }),
            pipelines: [None, None],
            batches: Vec::new(),
        }
    }

    pub fn apply(&mut self, frame: &Frame) {
        for removal in frame.removals.iter().filter(|removal| removal.kind == Removal::SHEET) {
            self.sheets.remove(&removal.id);
        }
        if self.atlas.width() != frame.info.atlas_side {
            self.atlas = atlas(&self.builder, frame.info.atlas_side);
        }
        for patch in &frame.patches {
            self.builder.gpu.paste(&self.atlas, patch.origin, patch.size, &frame.pixels[patch.pixels.range()]);
        }
        for &sheet in &frame.sheets {
            let (known, quads) = self.sheets.entry(sheet.id).or_insert((sheet, Vec::new()));
            *known = sheet;
            if sheet.flags & Sheet::ONLY_MOVED == 0 {
                frame.quads[sheet.quads.range()].clone_into(quads);
            }
        }
    }

    pub fn prepare(&mut self, view: &View, table: &mut Table) {
        let from_pixels = Mat4::from_translation(Vec3::new(-1.0, 1.0, 0.0))
            * Mat4::from_scale((Vec2::new(2.0, -2.0) / view.size).extend(1.0));
        let mut screen = Vec::new();
        self.batches.clear();
        for (sheet, quads) in self.sheets.values() {
            let (matrix, is_in_world) = (Mat4::from(sheet.matrix), sheet.flags & Sheet::IN_WORLD != 0);
            let plane = table.add(&[(if is_in_world { view.to_screen } else { from_pixels } * matrix).to_cols_array()]);
            let instances = quads.iter().map(|&quad| Instance { quad, plane: [plane; 4] });
            if is_in_world {
                let distance = view.distance(matrix.transform_point3(middle(quads)));
                self.batches.push((table.add_instances(&Vec::from_iter(instances)), distance));
            } else {
                screen.extend(instances);
            }
        }
        self.batches.push((table.add_instances(&screen), 0.0));
    }

    /// The distance of each text in the world.
    pub fn distances(&self) -> impl Iterator<Item = f32> {
        self.batches[..self.batches.len() - 1].iter().map(|&(_, distance)| distance)
    }

    /// Draws one of the texts in the world, or with none, all that is on the screen.
    pub fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, table: &Table, text: Option<usize>) -> usize {
        let (instances, _) = self.batches[text.unwrap_or(self.batches.len() - 1)];
        let (which, layer) = if text.is_some() { (0, Layer::Sheer) } else { (1, Layer::Top) };
        if instances.count == 0 {
            return 0;
        }
        pass.set_pipeline(self.pipelines[which].get_or_insert_with(|| {
            let shader = &self.builder.shader(&[include_str!("shaders/text.wgsl")]);
            self.builder.pipeline(Recipe {
                shader,
                entries: ["place", "shade"],
                groups: &[&self.layout],
                rows: &ROWS,
                primitive: strip(),
                layer,
            })
        }));
        let atlas = self.atlas.create_view(&Default::default());
        let resources = [wgpu::BindingResource::TextureView(&atlas), wgpu::BindingResource::Sampler(&self.sampler)];
        pass.set_bind_group(1, &self.builder.gpu.bind(&self.layout, resources), &[]);
        let instances = table.select(pass, instances);
        pass.draw(0..4, instances);
        1
    }
}

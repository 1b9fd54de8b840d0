//! Shapes and models: one instanced draw for each mesh and set of textures, however many nodes use it.

mod geometry;
mod shapes;
mod stock;
mod textures;

use std::collections::BTreeMap;
use std::ops::Range;

use cuework_actors::protocol::Frame;
use cuework_config::Scene;
use glam::Vec3;
use wgpu::VertexFormat::{Float32x4, Uint32x4};

pub(crate) use stock::Stock;
pub(crate) use textures::decode;

use crate::camera::View;
use crate::gpu::DEPTH_MAP;
use crate::lighting::MAP_SIDE;
use crate::pipeline::{DEPTH, Layer, PipelineBuilder, Recipe};
use crate::table::{Instances, Table};
use stock::{Instance, Kind};

pub(crate) const DEFORM: &str = include_str!("../shaders/deform.wgsl");
const ROWS: [wgpu::VertexFormat; 7] = [Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Uint32x4];

/// What meshes are drawn into.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    Picture,
    /// The depth map that the sun sees.
    Sun,
    /// The one that the rain sees.
    Shelter,
}

pub(crate) struct Meshes {
    builder: PipelineBuilder,
    shader: wgpu::ShaderModule,
    /// Each is compiled when it is first needed, which a software driver is slow at.
    pipelines: BTreeMap<(Target, bool, Option<bool>), wgpu::RenderPipeline>,
    stock: Stock,
    pub sun_map: wgpu::TextureView,
    shadow: (wgpu::BindGroupLayout, wgpu::BindGroup),
    /// The solid ones, and then the blended ones from back to front, each with its distance.
    batches: Vec<(Kind, Instances, f32)>,
}

pub(crate) fn depth_map(builder: &PipelineBuilder) -> wgpu::TextureView {
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
    builder.gpu.texture([MAP_SIDE; 2], DEPTH, usage, [1, 1]).create_view(&Default::default())
}

impl Meshes {
    pub fn new(builder: &PipelineBuilder, scene: &Scene) -> Self {
        let (gpu, sun_map) = (&builder.gpu, depth_map(builder));
        let layout = gpu.layout(
            wgpu::ShaderStages::FRAGMENT,
            &[DEPTH_MAP, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison)],
        );
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let group =
            gpu.bind(&layout, [wgpu::BindingResource::TextureView(&sun_map), wgpu::BindingResource::Sampler(&sampler)]);
        Self {
            builder: builder.clone(),
            shader: builder.shader(&[
                DEFORM,
                include_str!("../shaders/light.wgsl"),
                include_str!("../shaders/mesh.wgsl"),
            ]),
            pipelines: BTreeMap::new(),
            stock: Stock::new(gpu, scene),
            sun_map,
            shadow: (layout, group),
            batches: Vec::new(),
        }
    }

    /// `others` are the distances of the other see-through things, which no blended batch may straddle.
    pub fn prepare(&mut self, frame: &Frame, view: &View, table: &mut Table, others: &[f32]) {
        let (mut instances, mut solid, mut blended) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for draw in &frame.draws {
            self.stock.instances(&frame.scene, draw, table, &mut instances);
            for (kind, instance) in instances.drain(..) {
                if kind.is_blended {
                    blended.push((kind, instance))
                } else {
                    solid.entry(kind).or_default().push(instance)
                }
            }
        }
        let distance =
            |(_, instance): &(Kind, Instance)| view.distance(Vec3::from(instance.world.map(|[.., along]| along)));
        blended.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        let is_parted = |far: f32, near: f32| others.iter().any(|other| (near..far).contains(other));
        let runs = blended.chunk_by(|a, b| a.0 == b.0 && !is_parted(distance(a), distance(b)));
        let runs = runs.map(|run| (run[0].0, run.iter().map(|&(_, instance)| instance).collect(), distance(&run[0])));
        let all = solid.into_iter().map(|(kind, instances)| (kind, instances, 0.0)).chain(runs);
        self.batches =
            all.map(|(kind, instances, distance)| (kind, table.add_instances(&instances), distance)).collect();
    }

    pub fn solid(&self) -> Range<usize> {
        0..self.batches.partition_point(|(kind, ..)| !kind.is_blended)
    }

    pub fn all(&self) -> Range<usize> {
        0..self.batches.len()
    }

    /// Each blended batch with its distance.
    pub fn blended(&self) -> impl Iterator<Item = (usize, f32)> {
        (self.solid().end..self.batches.len()).map(|batch| (batch, self.batches[batch].2))
    }

    /// Draws these batches, and gives their number.
    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        table: &Table,
        target: Target,
        batches: Range<usize>,
    ) -> usize {
        let Stock { geometries, textures, .. } = &self.stock;
        for &(kind @ Kind { is_blended, .. }, instances, _) in &self.batches[batches.clone()] {
            let is_mirrored = kind.is_mirrored.filter(|_| target == Target::Picture);
            pass.set_pipeline(self.pipelines.entry((target, is_blended, is_mirrored)).or_insert_with(|| {
                let (entries, layer) = match target {
                    Target::Picture => (["seen", "shade"], if is_blended { Layer::Sheer } else { Layer::Solid }),
                    Target::Sun => (["sunned", "cut_out"], Layer::Depth),
                    Target::Shelter => (["rained_on", "cut_out"], Layer::Depth),
                };
                let groups = &[&geometries.layout, &textures.layout, &self.shadow.0]
                    [..if layer == Layer::Depth { 2 } else { 3 }];
                let cull_mode =
                    is_mirrored.map(|is_mirrored| if is_mirrored { wgpu::Face::Front } else { wgpu::Face::Back });
                let primitive = wgpu::PrimitiveState { cull_mode, ..Default::default() };
                self.builder.pipeline(Recipe { shader: &self.shader, entries, groups, rows: &ROWS, primitive, layer })
            }));
            let geometry = &geometries.all[kind.geometry];
            pass.set_bind_group(1, &geometry.vertices, &[]);
            pass.set_bind_group(2, &textures.groups[kind.textures], &[]);
            if target == Target::Picture {
                pass.set_bind_group(3, &self.shadow.1, &[]);
            }
            pass.set_index_buffer(geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
            let instances = table.select(pass, instances);
            pass.draw_indexed(0..geometry.index_count, 0, instances);
        }
        batches.len()
    }
}

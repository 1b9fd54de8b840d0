//! Shapes and models: one instanced draw for each mesh and set of textures, however many nodes use it.

mod geometry;
mod lamp_maps;
mod parts;
mod textures;

use std::collections::BTreeMap;
use std::ops::Range;

use cuework_frame::View;
use glam::Vec3;
use rustc_hash::FxHashMap;
use wgpu::VertexFormat::{Float32, Float32x4, Uint32x4};

pub(crate) use parts::Parts;
pub(crate) use textures::{Textures, sampler};

use crate::Gpu;
use crate::gpu::{DEPTH_MAP, DEPTH_MAPS};
use crate::lighting::{MAP_SIDE, Shadowed};
use crate::pipeline::{DEPTH, Layer, PipelineBuilder, Recipe, begin_pass};
use crate::table::{Instances, Table};
use lamp_maps::{Caster, DueFace, LampMaps};
use parts::{Instance, Kind};

pub(crate) const DEFORM: &str = include_str!("../shaders/deform.wgsl");
const ROWS: [wgpu::VertexFormat; 8] =
    [Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Uint32x4, Float32];

/// What meshes are drawn into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Picture,
    /// The picture too, to tint what is behind them.
    Background,
    /// The depth map that a lamp sees one way.
    Lamp,
    /// The depth map that the sun sees.
    Sun,
    /// The one that the rain sees.
    Shelter,
}

pub(crate) struct Meshes {
    builder: PipelineBuilder,
    shader: wgpu::ShaderModule,
    /// Each is compiled when it is first needed, which a software driver is slow at.
    pipelines: FxHashMap<(Target, bool, Option<bool>, wgpu::PrimitiveTopology), wgpu::RenderPipeline>,
    pub parts: Parts,
    pub sun_map: wgpu::TextureView,
    lamp_maps: LampMaps,
    due_faces: Vec<DueFace>,
    shadow: (wgpu::BindGroupLayout, wgpu::BindGroup),
    /// The solid ones, and then the blended ones from back to front, each with its distance.
    batches: Vec<(Kind, Instances, f32)>,
}

pub(crate) fn depth_map(builder: &PipelineBuilder) -> wgpu::TextureView {
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
    builder.gpu.texture([MAP_SIDE; 2], DEPTH, usage, [1, 1]).create_view(&Default::default())
}

/// What the picture reads shadows from.
fn bind_shadows(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    sun: &wgpu::TextureView,
    lamps: &LampMaps,
) -> wgpu::BindGroup {
    use wgpu::BindingResource::{Sampler, TextureView};
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        compare: Some(wgpu::CompareFunction::GreaterEqual),
        ..Default::default()
    });
    gpu.bind(layout, [TextureView(sun), Sampler(&sampler), TextureView(&lamps.view)])
}

impl Meshes {
    pub fn new(builder: &PipelineBuilder) -> Self {
        let (gpu, sun_map) = (&builder.gpu, depth_map(builder));
        let comparison = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let layout = gpu.layout(wgpu::ShaderStages::FRAGMENT, &[DEPTH_MAP, comparison, DEPTH_MAPS]);
        let lamp_maps = LampMaps::new(gpu, 0);
        let group = bind_shadows(gpu, &layout, &sun_map, &lamp_maps);
        Self {
            builder: builder.clone(),
            shader: builder.shader(&[
                DEFORM,
                include_str!("../shaders/light.wgsl"),
                include_str!("../shaders/mesh.wgsl"),
            ]),
            pipelines: FxHashMap::default(),
            parts: Parts::new(gpu),
            sun_map,
            lamp_maps,
            due_faces: Vec::new(),
            shadow: (layout, group),
            batches: Vec::new(),
        }
    }

    /// `is_parted` says whether another see-through thing lies between two distances, far and near. No blended batch straddles one.
    pub fn prepare(
        &mut self,
        view: &View,
        shadowed: &Shadowed,
        table: &mut Table,
        is_parted: impl Fn(f32, f32) -> bool,
    ) {
        let (mut solid, mut blended, mut casters) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
        for (placed, kind, instance) in self.parts.instances(table) {
            if kind.is_blended {
                blended.push((kind, instance));
                continue;
            }
            solid.entry(Kind { is_sun: shadowed.sun == Some(placed.part.node), ..kind }).or_default().push(instance);
            if !shadowed.lamps.is_empty() && !kind.is_stroke {
                casters.push(Caster::new(placed, kind, instance));
            }
        }
        self.prepare_lamps(shadowed, &casters, table);
        let distance =
            |(_, instance): &(Kind, Instance)| view.distance(Vec3::from(instance.world.map(|[.., along]| along)));
        blended.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        let runs = blended.chunk_by(|a, b| a.0 == b.0 && !is_parted(distance(a), distance(b)));
        let runs = runs.map(|run| (run[0].0, run.iter().map(|&(_, instance)| instance).collect(), distance(&run[0])));
        let all = solid.into_iter().map(|(kind, instances)| (kind, instances, 0.0)).chain(runs);
        self.batches =
            all.map(|(kind, instances, distance)| (kind, table.add_instances(&instances), distance)).collect();
    }

    fn prepare_lamps(&mut self, shadowed: &Shadowed, casters: &[Caster], table: &mut Table) {
        let places = shadowed.lamps.iter().map(|(place, _)| place + 1).max().unwrap_or(0);
        if places > self.lamp_maps.capacity() {
            self.lamp_maps = LampMaps::new(&self.builder.gpu, places);
            self.shadow.1 = bind_shadows(&self.builder.gpu, &self.shadow.0, &self.sun_map, &self.lamp_maps);
        }
        for &lamp in &shadowed.lamps {
            self.lamp_maps.prepare(lamp, casters, table, &mut self.due_faces);
        }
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

    /// Draws the lamps' maps that are out of date, and gives the number of draw calls.
    pub fn draw_lamp_maps(&mut self, encoder: &mut wgpu::CommandEncoder, table: &Table) -> usize {
        let mut calls = 0;
        for (face, batches) in std::mem::take(&mut self.due_faces) {
            let mut pass = begin_pass(encoder, table, &[], &face);
            calls += batches.len();
            batches.into_iter().for_each(|batch| self.draw_batch(&mut pass, table, Target::Lamp, batch));
        }
        calls
    }

    /// Draws these batches, and gives the number of draw calls.
    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        table: &Table,
        target: Target,
        batches: Range<usize>,
    ) -> usize {
        let mut calls = 0;
        for batch in batches {
            let (kind, instances, _) = self.batches[batch];
            let targets: &[Target] = match target {
                Target::Picture if kind.transmits => &[Target::Background, Target::Picture],
                Target::Sun if kind.is_sun => &[],
                Target::Sun | Target::Shelter if kind.is_stroke => &[],
                _ => &[target],
            };
            calls += targets.len();
            targets.iter().for_each(|&target| self.draw_batch(pass, table, target, (kind, instances)));
        }
        calls
    }

    fn draw_batch(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        table: &Table,
        target: Target,
        (kind, instances): (Kind, Instances),
    ) {
        let Parts { geometries, textures, .. } = &self.parts;
        let (geometry, is_seen) =
            (&geometries.all[kind.geometry], matches!(target, Target::Picture | Target::Background));
        let (is_blended, is_mirrored) = (kind.is_blended && is_seen, kind.is_mirrored.filter(|_| is_seen));
        pass.set_pipeline(self.pipelines.entry((target, is_blended, is_mirrored, geometry.topology)).or_insert_with(
            || {
                let (entries, layer) = match target {
                    Target::Picture => (["seen", "shade"], if is_blended { Layer::Sheer } else { Layer::Solid }),
                    Target::Background => (["seen", "tint"], Layer::Tint),
                    Target::Lamp => (["lamplit", "cut_out"], Layer::Depth),
                    Target::Sun => (["sunned", "cut_out"], Layer::Depth),
                    Target::Shelter => (["rained_on", "cut_out"], Layer::Depth),
                };
                let groups = &[&geometries.layout, &textures.layout, &self.shadow.0][..if is_seen { 3 } else { 2 }];
                let cull_mode =
                    is_mirrored.map(|is_mirrored| if is_mirrored { wgpu::Face::Front } else { wgpu::Face::Back });
                let primitive = wgpu::PrimitiveState { cull_mode, topology: geometry.topology, ..Default::default() };
                self.builder.pipeline(Recipe { shader: &self.shader, entries, groups, rows: &ROWS, primitive, layer })
            },
        ));
        pass.set_bind_group(1, &geometry.vertices, &[]);
        pass.set_bind_group(2, &textures.groups[kind.textures], &[]);
        if is_seen {
            pass.set_bind_group(3, &self.shadow.1, &[]);
        }
        pass.set_index_buffer(geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
        let instances = table.select(pass, instances);
        pass.draw_indexed(0..geometry.mesh.indices.count, 0, instances);
    }
}

//! Glyph text: one draw for each text in the world, and one for all that is on the screen.

mod atlas;
mod hud;
mod sheet;

use cuework_actors::protocol::{Frame, TextPlace};
use cuework_config::Transform;
use cuework_config::text::pigment::CORRECTIONS;
use glam::{Mat4, Quat, Vec2, Vec3};
use wgpu::VertexFormat::{Float32x4, Uint32x4};

use crate::camera::View;
use crate::gpu::{COLOR_MAP, SAMPLER};
use crate::pipeline::{Layer, PipelineBuilder, Recipe, strip};
use crate::table::{Instances, Table};
use atlas::Atlas;
use sheet::{Quad, Sheet};

/// Pixels along the atlas's side, at first and at most.
const SIDES: [u32; 2] = [1_024, 8_192];
const ROWS: [wgpu::VertexFormat; 7] = [Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Float32x4, Uint32x4];

/// `mix_pigments`, with the CPU's own table of corrections.
pub(crate) fn pigment_source() -> String {
    let rows = CORRECTIONS.map(|[red, green, blue]| format!("vec3f({red}, {green}, {blue})")).join(", ");
    format!("const CORRECTIONS = array({rows});\n{}", include_str!("../shaders/pigment.wgsl"))
}

pub(crate) struct Texts {
    builder: PipelineBuilder,
    atlas: Atlas,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    /// For the world, and for the screen.
    pipelines: [Option<wgpu::RenderPipeline>; 2],
    /// The instances of each text in the world, with its distance, and last the instances of the screen.
    batches: Vec<(Instances, f32)>,
}

impl Texts {
    pub fn new(builder: &PipelineBuilder) -> Self {
        let (gpu, linear) = (&builder.gpu, wgpu::FilterMode::Linear);
        Self {
            builder: builder.clone(),
            atlas: Atlas::new(gpu, SIDES[0]),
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

    pub fn prepare(&mut self, frame: &Frame, view: &View, table: &mut Table) {
        let (mut quads, mut side) = (self.set(frame, view, table), self.atlas.texture.width());
        // A full atlas starts again with only what this frame needs, and grows if that does not fit either.
        while self.atlas.is_full && side <= SIDES[1].min(self.builder.gpu.device.limits().max_texture_dimension_2d) {
            self.atlas = Atlas::new(&self.builder.gpu, side);
            (quads, side) = (self.set(frame, view, table), 2 * side);
        }
        self.batches = quads.iter().map(|(quads, distance)| (table.add_instances(quads), *distance)).collect();
    }

    /// The distance of each text in the world.
    pub fn distances(&self) -> impl Iterator<Item = f32> {
        self.batches[..self.batches.len() - 1].iter().map(|&(_, distance)| distance)
    }

    fn set(&mut self, frame: &Frame, view: &View, table: &mut Table) -> Vec<(Vec<Quad>, f32)> {
        let (scene, mut batches, mut screen) = (&*frame.scene, Vec::new(), Vec::new());
        for text in &frame.texts {
            let (TextPlace::World(pose, turns), mut world) = (text.place, Vec::new()) else { continue };
            // A sign reads the right way round from either side.
            let is_behind = (pose.rotation * Vec3::Z).dot(view.pose.position - pose.position) < 0.0;
            let rotation = if turns {
                view.pose.rotation
            } else if is_behind {
                pose.rotation * Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)
            } else {
                pose.rotation
            };
            let distance = view.distance(pose.position);
            // A hair towards the eye, so that it shows on the surface that it lies in.
            let position = pose.position + rotation * Vec3::Z * distance * 2e-4;
            let plane = view.to_screen
                * Transform { position, rotation, scale: pose.scale * Vec3::new(1.0, -1.0, 1.0) }.matrix();
            // In steps, so that walking up to it does not draw its outlines anew in every frame.
            let density = libm::exp2f((2.0 * libm::log2f(pose.scale.x / (distance * view.pixel()))).floor() / 2.0);
            let mut sheet = Sheet {
                scene,
                atlas: &mut self.atlas,
                quads: &mut world,
                plane: table.add(&[plane.to_cols_array()]),
                density,
            };
            sheet.text(&text.baked, &text.glyphs, Vec2::from(text.baked.layout.extent) / -2.0);
            batches.push((world, view.distance(position)));
        }
        let plane = Mat4::from_translation(Vec3::new(-1.0, 1.0, 0.0))
            * Mat4::from_scale((Vec2::new(2.0, -2.0) * view.density / view.size).extend(1.0));
        let mut sheet = Sheet {
            scene,
            atlas: &mut self.atlas,
            quads: &mut screen,
            plane: table.add(&[plane.to_cols_array()]),
            density: view.density,
        };
        for text in &frame.texts {
            if let TextPlace::Screen(origin) = text.place {
                sheet.text(&text.baked, &text.glyphs, origin.into());
            }
        }
        sheet.hud(frame, view);
        batches.push((screen, 0.0));
        batches
    }

    /// Draws one of the texts in the world, or with none, all that is on the screen.
    pub fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, table: &Table, text: Option<usize>) -> usize {
        let (instances, _) = self.batches[text.unwrap_or(self.batches.len() - 1)];
        let (which, layer) = if text.is_some() { (0, Layer::Sheer) } else { (1, Layer::Top) };
        if instances.count == 0 {
            return 0;
        }
        pass.set_pipeline(self.pipelines[which].get_or_insert_with(|| {
            let shader = &self.builder.shader(&[&pigment_source(), include_str!("../shaders/text.wgsl")]);
            self.builder.pipeline(Recipe {
                shader,
                entries: ["place", "shade"],
                groups: &[&self.layout],
                rows: &ROWS,
                primitive: strip(),
                layer,
            })
        }));
        let atlas = self.atlas.texture.create_view(&Default::default());
        let resources = [wgpu::BindingResource::TextureView(&atlas), wgpu::BindingResource::Sampler(&self.sampler)];
        pass.set_bind_group(1, &self.builder.gpu.bind(&self.layout, resources), &[]);
        let instances = table.select(pass, instances);
        pass.draw(0..4, instances);
        1
    }
}

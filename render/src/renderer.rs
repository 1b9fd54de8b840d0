//! Draws a frame: the depth maps, the weather, and then the picture from back to front.

use std::sync::Arc;

use cuework_actors::protocol::Frame;
use cuework_config::Scene;

use crate::camera::View;
use crate::lighting::Lighting;
use crate::lines::Lines;
use crate::mesh::{Meshes, Target};
use crate::particles::Particles;
use crate::pipeline::{DEPTH, Layer, PipelineBuilder, Recipe, SAMPLES, begin_pass, strip};
use crate::table::Table;
use crate::text::Texts;
use crate::weather::Weather;
use crate::{Gpu, RenderError, Shot};

/// A frame that has been drawn.
pub struct Picture {
    /// Opaque sRGB, with alpha, row after row from the top.
    pub pixels: Vec<u8>,
    /// The draw calls that it took.
    pub draw_calls: usize,
}

/// Something see-through. They are drawn from back to front, whatever their kinds, with the particles between them.
enum Sheer {
    Batch(usize),
    Text(usize),
}

/// What is kept for one scene. It holds the scene, since its caches go by addresses in it.
struct Set {
    scene: Arc<Scene>,
    lighting: Lighting,
    meshes: Meshes,
    particles: Particles,
    texts: Texts,
    weather: Option<Weather>,
}

/// Draws frames of any scene.
pub struct Renderer {
    pub(crate) builder: PipelineBuilder,
    pub(crate) table: Table,
    sky: wgpu::RenderPipeline,
    lines: Lines,
    set: Option<Set>,
    /// The multisampled colour and depth, with their size.
    canvas: Option<([u32; 2], [wgpu::TextureView; 2])>,
}

impl Renderer {
    /// A renderer of [`Picture`]s.
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_format(gpu, wgpu::TextureFormat::Rgba8UnormSrgb)
    }

    pub(crate) fn with_format(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let builder = PipelineBuilder { gpu: gpu.clone(), format, shared: Table::layout(gpu) };
        let shader = &builder.shader(&[include_str!("shaders/sky.wgsl")]);
        let sky = builder.pipeline(Recipe {
            shader,
            entries: ["place", "shade"],
            groups: &[],
            rows: &[],
            primitive: strip(),
            layer: Layer::Solid,
        });
        Self { table: Table::new(&builder, 1_024), builder, sky, lines: Lines::default(), set: None, canvas: None }
    }

    /// Draws a frame and waits for its pixels.
    pub fn picture(&mut self, frame: &Frame, shot: &Shot) -> Result<Picture, RenderError> {
        let (gpu, [width, height]) = (self.builder.gpu.clone(), shot.size);
        let texture = gpu.texture(
            shot.size,
            self.builder.format,
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            [1, 1],
        );
        gpu.check()?;
        let draw_calls = self.draw(frame, shot, &texture.create_view(&Default::default()))?;
        let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        let padded = gpu.read_back(
            gpu.device.create_command_encoder(&Default::default()),
            stride as usize * height as usize,
            |encoder, buffer| {
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    texture.size(),
                );
            },
        )?;
        let rows: Vec<_> = padded.chunks(stride as usize).map(|row| &row[..4 * width as usize]).collect();
        Ok(Picture { pixels: rows.concat(), draw_calls })
    }

    /// Submits the work of drawing a frame into `target`, and gives the number of draw calls.
    pub(crate) fn draw(
        &mut self,
        frame: &Frame,
        shot: &Shot,
        target: &wgpu::TextureView,
    ) -> Result<usize, RenderError> {
        let _span = tracing::debug_span!("render").entered();
        let Self { builder, table, lines, .. } = self;
        self.set.take_if(|set| !Arc::ptr_eq(&set.scene, &frame.scene));
        let Set { lighting, meshes, particles, texts, weather, .. } = self.set.get_or_insert_with(|| Set {
            scene: frame.scene.clone(),
            lighting: Lighting::new(&frame.scene),
            meshes: Meshes::new(builder, &frame.scene),
            particles: Particles::default(),
            texts: Texts::new(builder),
            weather: frame.scene.weather.and_then(|def| Weather::new(builder, def)),
        });
        self.canvas.take_if(|(size, _)| *size != shot.size);
        let (_, [color, depth]) = self.canvas.get_or_insert_with(|| {
            let texture =
                |format| builder.gpu.texture(shot.size, format, wgpu::TextureUsages::RENDER_ATTACHMENT, [1, SAMPLES]);
            (shot.size, [builder.format, DEPTH].map(|format| texture(format).create_view(&Default::default())))
        });

        let view = View::new(frame, shot);
        let mut globals = view.globals();
        let shadowed = lighting.prepare(frame, &view, table, &mut globals);
        if let Some(weather) = &weather {
            weather.prepare(frame, &view, &mut globals);
        }
        particles.prepare(frame, &view, table);
        lines.prepare(frame, table);
        texts.prepare(frame, &view, table);
        let mut sheer: Vec<_> =
            texts.distances().enumerate().map(|(index, distance)| (Sheer::Text(index), distance)).collect();
        let is_parted = |far: f32, near: f32| {
            particles.has_between(far, near) || sheer.iter().any(|(_, distance)| (near..far).contains(distance))
        };
        meshes.prepare((frame, &view), &shadowed, table, is_parted);
        sheer.splice(..0, meshes.blended().map(|(batch, distance)| (Sheer::Batch(batch), distance)));
        sheer.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        table.upload(builder, &globals);
        builder.gpu.check()?;

        let mut encoder = builder.gpu.device.create_command_encoder(&Default::default());
        let mut calls = meshes.draw_lamp_maps(&mut encoder, table);
        if shadowed.has_sun {
            calls += meshes.draw(
                &mut begin_pass(&mut encoder, table, &[], &meshes.sun_map),
                table,
                Target::Sun,
                meshes.solid(),
            );
        }
        if let Some(weather) = weather {
            let mut pass = begin_pass(&mut encoder, table, &[], &weather.shelter_map);
            // Glass casts no shadow, but it does keep the rain off.
            calls += meshes.draw(&mut pass, table, Target::Shelter, meshes.all());
            drop(pass);
            weather.place(&mut encoder, &table.group);
        }
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Discard };
        let colors = [Some(wgpu::RenderPassColorAttachment {
            view: color,
            depth_slice: None,
            resolve_target: Some(target),
            ops,
        })];
        let mut pass = begin_pass(&mut encoder, table, &colors, depth);
        calls += meshes.draw(&mut pass, table, Target::Picture, meshes.solid()) + 1;
        pass.set_pipeline(&self.sky);
        pass.draw(0..4, 0..1);
        for (item, distance) in sheer {
            calls += particles.draw_beyond(distance, &mut pass, builder, (&frame.scene, table));
            calls += match item {
                Sheer::Batch(batch) => meshes.draw(&mut pass, table, Target::Picture, batch..batch + 1),
                Sheer::Text(text) => texts.draw(&mut pass, table, Some(text)),
            };
        }
        calls += particles.draw_beyond(f32::NEG_INFINITY, &mut pass, builder, (&frame.scene, table));
        calls += weather.as_ref().map_or(0, |weather| weather.draw(&mut pass));
        calls += lines.draw(&mut pass, builder, table) + texts.draw(&mut pass, table, None);
        drop(pass);
        builder.gpu.queue.submit([encoder.finish()]);
        builder.gpu.check().map(|()| calls)
    }
}

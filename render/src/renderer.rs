//! Draws a frame: the depth maps, the weather, and then the picture from back to front.

use cuework_actors::protocol::DrawList;
use cuework_frame::records::FrameInfo;
use cuework_frame::{Frame, FrameBuilder, View};

use crate::lighting::Lighting;
use crate::lines::Lines;
use crate::mesh::{Meshes, Target};
use crate::particles::Particles;
use crate::pipeline::{DEPTH, Layer, PipelineBuilder, Recipe, SAMPLES, begin_pass, strip};
use crate::table::{Globals, Table};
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

/// What the frames of one scene have given.
pub(crate) struct Set {
    lighting: Lighting,
    pub meshes: Meshes,
    particles: Particles,
    texts: Texts,
    weather: Option<Weather>,
}

impl Set {
    /// Takes a frame in.
    pub fn apply<'s>(set: &'s mut Option<Self>, builder: &PipelineBuilder, frame: &Frame) -> &'s mut Self {
        set.take_if(|_| frame.info.flags & FrameInfo::RESET != 0);
        let set = set.get_or_insert_with(|| Self {
            lighting: Lighting::new(&frame.info.environment),
            meshes: Meshes::new(builder),
            particles: Particles::default(),
            texts: Texts::new(builder),
            weather: Weather::new(builder, &frame.info.environment),
        });
        set.lighting.apply(frame);
        set.meshes.parts.apply(&builder.gpu, frame);
        set.texts.apply(frame);
        set
    }
}

/// Draws any scene, from the frames that a host would get of it.
pub struct Renderer {
    pub(crate) builder: PipelineBuilder,
    pub(crate) table: Table,
    sky: wgpu::RenderPipeline,
    lines: Lines,
    pub(crate) frames: FrameBuilder,
    pub(crate) set: Option<Set>,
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
        let frames = FrameBuilder::new(gpu.device.limits().max_texture_dimension_2d);
        Self {
            table: Table::new(&builder, 1_024),
            builder,
            sky,
            lines: Lines::default(),
            frames,
            set: None,
            canvas: None,
        }
    }

    /// Draws a list and waits for its pixels.
    pub fn picture(&mut self, list: &DrawList, shot: &Shot) -> Result<Picture, RenderError> {
        let (gpu, [width, height]) = (self.builder.gpu.clone(), shot.size);
        let texture = gpu.texture(
            shot.size,
            self.builder.format,
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            [1, 1],
        );
        gpu.check()?;
        let draw_calls = self.draw(list, shot, &texture.create_view(&Default::default()))?;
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

    /// Submits the work of drawing a list into `target`, and gives the number of draw calls.
    pub(crate) fn draw(
        &mut self,
        list: &DrawList,
        shot: &Shot,
        target: &wgpu::TextureView,
    ) -> Result<usize, RenderError> {
        let _span = tracing::debug_span!("render").entered();
        let Self { builder, table, lines, .. } = self;
        let frame = self.frames.build(list, &[], shot);
        let Set { lighting, meshes, particles, texts, weather } = Set::apply(&mut self.set, builder, frame);
        let weather =
            weather.as_ref().filter(|_| frame.info.environment.weather != cuework_frame::records::Environment::CLEAR);
        self.canvas.take_if(|(size, _)| *size != shot.size);
        let (_, [color, depth]) = self.canvas.get_or_insert_with(|| {
            let texture =
                |format| builder.gpu.texture(shot.size, format, wgpu::TextureUsages::RENDER_ATTACHMENT, [1, SAMPLES]);
            (shot.size, [builder.format, DEPTH].map(|format| texture(format).create_view(&Default::default())))
        });

        let (view, extent) = (View::new(&frame.info.camera, shot), meshes.parts.extent());
        let mut globals = Globals::new(&view, &frame.info.environment);
        let shadowed = lighting.prepare(&view, extent, table, &mut globals);
        if weather.is_some() {
            Weather::prepare(&frame.info, &view, extent, &mut globals);
        }
        particles.prepare((frame, &view), (builder, &meshes.parts.textures), table);
        lines.prepare(frame, table);
        texts.prepare(&view, table);
        let mut sheer: Vec<_> =
            texts.distances().enumerate().map(|(index, distance)| (Sheer::Text(index), distance)).collect();
        let is_parted = |far: f32, near: f32| {
            particles.has_between(far, near) || sheer.iter().any(|(_, distance)| (near..far).contains(distance))
        };
        meshes.prepare(&view, &shadowed, table, is_parted);
        sheer.splice(..0, meshes.blended().map(|(batch, distance)| (Sheer::Batch(batch), distance)));
        sheer.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        table.upload(builder, &globals);
        builder.gpu.check()?;

        let mut encoder = builder.gpu.device.create_command_encoder(&Default::default());
        let mut calls = meshes.draw_lamp_maps(&mut encoder, table);
        if shadowed.sun.is_some() {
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
            calls += particles.draw_beyond(distance, &mut pass, table);
            calls += match item {
                Sheer::Batch(batch) => meshes.draw(&mut pass, table, Target::Picture, batch..batch + 1),
                Sheer::Text(text) => texts.draw(&mut pass, table, Some(text)),
            };
        }
        calls += particles.draw_beyond(f32::NEG_INFINITY, &mut pass, table);
        calls += weather.map_or(0, |weather| weather.draw(&mut pass));
        calls += lines.draw(&mut pass, builder, table) + texts.draw(&mut pass, table, None);
        drop(pass);
        builder.gpu.queue.submit([encoder.finish()]);
        builder.gpu.check().map(|()| calls)
    }
}

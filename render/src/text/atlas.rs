//! One texture for the glyphs and inline images that are in view, filled as they are needed.

use cuework_config::Scene;
use cuework_config::text::GlyphShape;
use etagere::{AtlasAllocator, size2};
use glam::Vec2;
use image::{Rgba, RgbaImage};
use rustc_hash::FxHashMap;
use swash::scale::image::Content;
use swash::scale::{Render, ScaleContext, Source, StrikeWith};
use swash::zeno::{Angle, Transform};

use crate::Gpu;
use crate::table::Row;

/// The most pixels that an em or an image is drawn at. Larger ones are magnified.
pub(super) const MAX_RASTER: u32 = 256;
/// So that filtering never reads a neighbour.
const BORDER: u32 = 1;

/// A picture in the atlas.
#[derive(Clone, Copy)]
pub(super) struct Sprite {
    /// The sprite's left, top, right and bottom: from the outline's origin in ems, or from an image's middle in longer sides.
    pub corners: Row,
    /// The sprite's left, top, right and bottom in the texture.
    pub uvs: Row,
    /// Whether it has colours of its own.
    pub is_colored: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum SpriteKey {
    /// A face, an outline, its flags, and the em.
    Glyph([u32; 4]),
    Image(String, u32),
}

pub(super) struct Atlas {
    gpu: Gpu,
    pub texture: wgpu::Texture,
    space: AtlasAllocator,
    sprites: FxHashMap<SpriteKey, Option<Sprite>>,
    scaler: ScaleContext,
    /// Whether something has found no room.
    pub is_full: bool,
}

impl Atlas {
    pub fn new(gpu: &Gpu, side: u32) -> Self {
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        Self {
            gpu: gpu.clone(),
            texture: gpu.texture([side; 2], wgpu::TextureFormat::Rgba8UnormSrgb, usage, [1, 1]),
            space: AtlasAllocator::new(size2(side as i32, side as i32)),
            sprites: FxHashMap::default(),
            scaler: ScaleContext::new(),
            is_full: false,
        }
    }

    /// An outline at `em` pixels, unless it is blank.
    pub fn glyph(&mut self, scene: &Scene, shape: &GlyphShape, em: u32) -> Option<Sprite> {
        self.find(SpriteKey::Glyph([shape.font, shape.index, shape.flags, em]), |context| {
            let (bytes, index) = scene.texts.font(shape.font)?;
            let font = swash::FontRef::from_index(bytes, index as usize)?;
            let builder = context.builder_with_id(font, [shape.font.into(), 0]).size(em as f32);
            let mut scaler = builder.variations(shape.weight().map(|weight| ("wght", weight))).build();
            let slant =
                (shape.flags & GlyphShape::SLANT != 0).then(|| Transform::skew(Angle::from_degrees(12.0), Angle::ZERO));
            let image =
                Render::new(&[Source::ColorOutline(0), Source::ColorBitmap(StrikeWith::BestFit), Source::Outline])
                    .embolden(if shape.flags & GlyphShape::EMBOLDEN != 0 { em as f32 / 36.0 } else { 0.0 })
                    .transform(slant)
                    .render(&mut scaler, shape.index as u16)?;
            let (place, is_colored) = (image.placement, image.content == Content::Color);
            let pixels = if is_colored {
                image.data
            } else {
                image.data.iter().flat_map(|&cover| [255, 255, 255, cover]).collect()
            };
            let pixels = RgbaImage::from_raw(place.width, place.height, pixels).filter(|pixels| !pixels.is_empty())?;
            Some((pixels, Vec2::new(place.left as f32, -place.top as f32), em as f32, is_colored))
        })
    }

    /// One of the scene's images, at most `side` pixels each way.
    pub fn image(&mut self, scene: &Scene, path: &str, side: u32) -> Option<Sprite> {
        self.find(SpriteKey::Image(path.to_owned(), side), |_| {
            let pixels = crate::mesh::decode(scene.images.get(path)?, side)?;
            let size = glam::UVec2::from(pixels.dimensions()).as_vec2();
            Some((pixels, -size / 2.0, size.max_element(), true))
        })
    }

    /// `draw` gives the pixels, their top left, the pixels in a unit, and whether they are coloured.
    fn find(
        &mut self,
        key: SpriteKey,
        draw: impl FnOnce(&mut ScaleContext) -> Option<(RgbaImage, Vec2, f32, bool)>,
    ) -> Option<Sprite> {
        *self.sprites.entry(key).or_insert_with(|| {
            let (pixels, corner, unit, is_colored) = draw(&mut self.scaler)?;
            let (width, height) = (pixels.width() + 2 * BORDER, pixels.height() + 2 * BORDER);
            let spot = self.space.allocate(size2(width as i32, height as i32));
            self.is_full |= spot.is_none();
            let spot = spot?.rectangle.min.to_u32().to_array();
            let bordered = RgbaImage::from_fn(width, height, |x, y| {
                let inside = [(x, pixels.width()), (y, pixels.height())]
                    .map(|(at, size)| at.clamp(BORDER, size + BORDER - 1) - BORDER);
                let Rgba([red, green, blue, alpha]) = pixels[inside.into()];
                Rgba([red, green, blue, if inside.map(|at| at + BORDER) == [x, y] { alpha } else { 0 }])
            });
            self.gpu.paste(&self.texture, spot, &bordered);
            // Half of the border is drawn, so that edges fade out whole.
            let span = |start: Vec2, unit: f32| {
                [start + 0.5, start + Vec2::new(width as f32, height as f32) - 0.5]
                    .map(|corner| (corner / unit).to_array())
            };
            let (corners, uvs) = (
                span(corner - BORDER as f32, unit),
                span(glam::UVec2::from(spot).as_vec2(), self.texture.width() as f32),
            );
            Some(Sprite { corners: bytemuck::cast(corners), uvs: bytemuck::cast(uvs), is_colored })
        })
    }
}

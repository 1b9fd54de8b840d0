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

use crate::Frame;
use crate::images::decode;
use crate::records::{Patch, Pixel, Span};

/// The most pixels that an em or an image is drawn at. Larger ones are magnified.
pub(super) const MAX_RASTER: u32 = 256;
/// Sprites are drawn at twice their size, which filtering turns into smooth edges at any position.
pub(super) const OVERSAMPLING: f32 = 2.0;
/// So that filtering never reads a neighbour.
const BORDER: u32 = 1;

/// A picture in the atlas.
#[derive(Clone, Copy)]
pub(super) struct Sprite {
    /// Its top left and bottom right: from an outline's origin in ems, from an image's middle in longer sides, or from
    /// a ring's middle in pixels.
    pub corners: [Vec2; 2],
    /// The same in the texture.
    pub uvs: [Vec2; 2],
    /// Whether it has colours of its own.
    pub is_colored: bool,
}

impl Sprite {
    /// Where a point between its corners is in the texture.
    pub fn uv_at(&self, point: Vec2) -> Vec2 {
        let (Self { corners: [start, end], uvs: [first, last], .. }, share) = (*self, point - self.corners[0]);
        first + (last - first) * share / (end - start)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum SpriteKey {
    /// A face, an outline, its flags, and the em.
    Glyph([u32; 4]),
    Image(String, u32),
    /// The bits of its radius, its thickness and its scale.
    Ring([u32; 3]),
}

/// A sprite's pixels, their top left, the pixels in a unit, and whether they are coloured.
type Raster = (RgbaImage, Vec2, f32, bool);

pub(super) struct Atlas {
    pub side: u32,
    space: AtlasAllocator,
    /// Each key has whether it is for the white copy of a coloured sprite.
    sprites: FxHashMap<(SpriteKey, bool), Option<Sprite>>,
    scaler: ScaleContext,
    /// What the host has yet to be given, each with its top left.
    patches: Vec<([u32; 2], RgbaImage)>,
    /// Whether something has found no room.
    pub is_full: bool,
}

impl Atlas {
    pub fn new(side: u32) -> Self {
        Self {
            side,
            space: AtlasAllocator::new(size2(side as i32, side as i32)),
            sprites: FxHashMap::default(),
            scaler: ScaleContext::new(),
            patches: Vec::new(),
            is_full: false,
        }
    }

    pub fn send(&mut self, frame: &mut Frame) {
        frame.info.atlas_side = self.side;
        for (origin, image) in self.patches.drain(..) {
            let pixels = Span::append(&mut frame.pixels, image.pixels().map(|pixel| Pixel { rgba: pixel.0 }));
            frame.patches.push(Patch { origin, size: image.dimensions().into(), pixels });
        }
    }

    /// A white ring, with edges as soft as one pixel of a picture that has `density` of those to one of the ring's.
    pub fn ring(&mut self, [radius, thickness]: [f32; 2], density: f32) -> Option<Sprite> {
        let scale = (density * OVERSAMPLING).clamp(1.0, MAX_RASTER as f32 / 2.0 / radius);
        self.find(SpriteKey::Ring([radius, thickness, scale].map(f32::to_bits)), false, |_| {
            let half = ((radius + 1.0) * scale).ceil();
            let pixels = RgbaImage::from_fn(2 * half as u32, 2 * half as u32, |x, y| {
                let depth = radius - (glam::UVec2::new(x, y).as_vec2() + 0.5 - half).length() / scale;
                let cover = 0.5 + depth.min(thickness - depth) * scale / OVERSAMPLING;
                Rgba([255, 255, 255, (255.0 * cover).round() as u8])
            });
            Some((pixels, Vec2::splat(-half), scale, false))
        })
    }

    /// An outline at `em` pixels, unless it is blank.
    pub fn glyph(&mut self, scene: &Scene, shape: &GlyphShape, em: u32, is_white: bool) -> Option<Sprite> {
        self.find(SpriteKey::Glyph([shape.font, shape.index, shape.flags, em]), is_white, |context| {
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
    pub fn image(&mut self, scene: &Scene, path: &str, side: u32, is_white: bool) -> Option<Sprite> {
        self.find(SpriteKey::Image(path.to_owned(), side), is_white, |_| {
            let pixels = decode(scene.images.get(path)?, side)?;
            let size = glam::UVec2::from(pixels.dimensions()).as_vec2();
            Some((pixels, -size / 2.0, size.max_element(), true))
        })
    }

    /// With `is_white`, a coloured sprite gives only its outline, as for a shadow.
    fn find(
        &mut self,
        key: SpriteKey,
        is_white: bool,
        draw: impl Fn(&mut ScaleContext) -> Option<Raster>,
    ) -> Option<Sprite> {
        let sprite = self.find_once((key.clone(), false), &draw)?;
        if !(is_white && sprite.is_colored) {
            return Some(sprite);
        }
        self.find_once((key, true), |context| {
            let (mut pixels, corner, unit, _) = draw(context)?;
            pixels.pixels_mut().for_each(|pixel| pixel.0[..3].fill(255));
            Some((pixels, corner, unit, false))
        })
    }

    fn find_once(
        &mut self,
        key: (SpriteKey, bool),
        draw: impl FnOnce(&mut ScaleContext) -> Option<Raster>,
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
            self.patches.push((spot, bordered));
            // Half of the border is drawn, so that edges fade out whole.
            let span = |start: Vec2, unit: f32| {
                [start + 0.5, start + Vec2::new(width as f32, height as f32) - 0.5].map(|corner| corner / unit)
            };
            let (corners, uvs) =
                (span(corner - BORDER as f32, unit), span(glam::UVec2::from(spot).as_vec2(), self.side as f32));
            Some(Sprite { corners, uvs, is_colored })
        })
    }
}

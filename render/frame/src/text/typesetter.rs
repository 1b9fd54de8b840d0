//! Sets glyphs as quads on a plane of pixels.

use cuework_actors::protocol::{Glyph, GlyphState};
use cuework_config::Scene;
use cuework_config::text::{Baked, pigment};
use glam::Vec2;

use super::atlas::{Atlas, MAX_RASTER, OVERSAMPLING, Sprite};
use crate::records::Quad;

/// In ems: how far a glyph's cell reaches above its baseline, and its height.
const ASCENT: f32 = 0.95;
const CELL: f32 = 1.2;

pub(super) struct Typesetter<'a> {
    pub scene: &'a Scene,
    pub atlas: &'a mut Atlas,
    pub quads: Vec<Quad>,
    /// Pixels of the picture to one of its own.
    pub density: f32,
}

/// The corners of the rectangle between a top left and a bottom right, in order around it.
pub(super) fn corners_of([start, end]: [Vec2; 2]) -> [Vec2; 4] {
    [start, Vec2::new(end.x, start.y), end, Vec2::new(start.x, end.y)]
}

fn to_linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { libm::powf((srgb + 0.055) / 1.055, 2.4) }
}

/// Where a glyph's animations take a point, which is given from its position. `shift` is its share of letter spacing.
fn animated(&Glyph { state, position, advance, size, .. }: &Glyph, shift: f32) -> impl Fn(Vec2) -> Vec2 {
    let pivot = Vec2::new(state.pivot[0] * advance, (state.pivot[1] * CELL - ASCENT) * size);
    let place = Vec2::from(position) + Vec2::from(state.translation) + Vec2::X * shift + pivot;
    let turn = Vec2::from_angle(state.rotation.to_radians());
    move |point| {
        let scaled = (point - pivot) * Vec2::from(state.scale);
        place + turn.rotate(scaled + Vec2::from(state.shear) * Vec2::new(scaled.y, scaled.x))
    }
}

impl<'a> Typesetter<'a> {
    pub fn new(scene: &'a Scene, atlas: &'a mut Atlas, density: f32) -> Self {
        Self { scene, atlas, quads: Vec::new(), density }
    }

    /// `color` is sRGB, with alpha.
    pub fn quad(&mut self, corners: [Vec2; 4], uvs: [Vec2; 4], [red, green, blue, alpha]: [f32; 4]) {
        let color = [to_linear(red), to_linear(green), to_linear(blue), alpha.clamp(0.0, 1.0)];
        self.quads.push(Quad { corners: bytemuck::cast(corners), uvs: bytemuck::cast(uvs), color });
    }

    /// Each sprite of a text with the glyph that it belongs to. Its corners are in pixels from that glyph's position.
    fn sprites(&mut self, baked: &Baked, is_white: bool, is_shown: impl Fn(usize) -> bool) -> Vec<(usize, Sprite)> {
        let (places, density) = (&baked.layout.places, self.density);
        let raster = |glyph: usize| ((places[glyph].size * density * OVERSAMPLING).round() as u32).clamp(4, MAX_RASTER);
        let placed = |sprite: Sprite, offset: [f32; 2], unit: f32| Sprite {
            corners: sprite.corners.map(|corner| corner * unit + Vec2::from(offset)),
            ..sprite
        };
        let mut sprites = Vec::new();
        for (glyph, shape) in baked.layout.shapes.iter().map(|shape| (shape.glyph as usize, shape)) {
            if is_shown(glyph) && baked.image(glyph).is_none() {
                let sprite = self.atlas.glyph(self.scene, shape, raster(glyph), is_white);
                sprites.extend(sprite.map(|sprite| (glyph, placed(sprite, shape.offset, places[glyph].size))));
            }
        }
        for (glyph, path) in
            (0..places.len()).filter_map(|glyph| Some((glyph, baked.image(glyph).filter(|_| is_shown(glyph))?)))
        {
            let (place, sprite) = (places[glyph], self.atlas.image(self.scene, path, raster(glyph), is_white));
            let middle = [place.advance / 2.0, (CELL / 2.0 - ASCENT) * place.size];
            sprites.extend(sprite.map(|sprite| (glyph, placed(sprite, middle, place.advance.min(place.size)))));
        }
        sprites
    }

    /// A text at rest in one sRGB colour, with its top left at `origin`.
    pub fn label(&mut self, baked: &Baked, origin: Vec2, color: [f32; 4]) {
        for (glyph, sprite) in self.sprites(baked, false, |_| true) {
            let pen = origin + Vec2::from(baked.layout.places[glyph].position);
            let color = if sprite.is_colored { [1.0, 1.0, 1.0, color[3]] } else { color };
            self.quad(corners_of(sprite.corners).map(|corner| pen + corner), corners_of(sprite.uvs), color);
        }
    }

    /// A text as its animations have it: all of the shadows, and then the glyphs.
    pub fn text(&mut self, baked: &Baked, glyphs: &[Glyph]) {
        let (shifts, srgb) =
            (spacings(glyphs), |[red, green, blue, _]: [f32; 4]| [red, green, blue].map(pigment::to_srgb));
        for is_shadow in [true, false] {
            let is_shown = |glyph: usize| {
                let GlyphState { opacity, shadow_color, .. } = glyphs[glyph].state;
                opacity > 0.0 && (!is_shadow || shadow_color[3] > 0.0)
            };
            for (index, sprite) in self.sprites(baked, is_shadow, is_shown) {
                let GlyphState { opacity, shadow_offset, color: tint, shadow_color, .. } = glyphs[index].state;
                let [red, green, blue, _] = glyphs[index].display_color.map(|part| f32::from(part) / 255.0);
                let alpha = baked.runs()[baked.runs().partition_point(|run| run.glyphs.end <= index)].color.0[3];
                let (offset, [red, green, blue], alpha) = match is_shadow {
                    true => (shadow_offset.into(), srgb(shadow_color), shadow_color[3]),
                    // An image keeps its own colours, which a tint multiplies.
                    false if sprite.is_colored => (Vec2::ZERO, pigment::mix([1.0; 3], srgb(tint), tint[3]), alpha),
                    false => (Vec2::ZERO, [red, green, blue], alpha),
                };
                let corners = corners_of(sprite.corners).map(animated(&glyphs[index], shifts[index]));
                let color = [red, green, blue, alpha.min(1.0) * opacity.min(1.0)];
                self.quad(corners.map(|corner| corner + offset), corners_of(sprite.uvs), color);
            }
        }
    }
}

/// How far each glyph is pushed by the letter spacing of those to its left.
fn spacings(glyphs: &[Glyph]) -> Vec<f32> {
    let mut shifts = vec![0.0; glyphs.len()];
    if glyphs.iter().any(|glyph| glyph.state.letter_spacing != 0.0) {
        let mut order: Vec<_> = glyphs.iter().enumerate().collect();
        for line in order.chunk_by_mut(|(_, a), (_, b)| a.line == b.line) {
            line.sort_by(|(_, a), (_, b)| a.position[0].total_cmp(&b.position[0]));
            line.iter().fold(0.0, |shift, &(index, glyph)| {
                shifts[index] = shift;
                shift + glyph.state.letter_spacing
            });
        }
    }
    shifts
}

//! Sets glyphs and panels as quads on a plane of pixels.

use bytemuck::{Pod, Zeroable};
use cuework_actors::protocol::{Glyph, GlyphState};
use cuework_config::Scene;
use cuework_config::text::{Baked, pigment};
use glam::{Vec2, Vec4};

use super::atlas::{Atlas, MAX_RASTER, Sprite};
use crate::table::Row;

/// In ems: how far a glyph's cell reaches above its baseline, and its height.
const ASCENT: f32 = 0.95;
const CELL: f32 = 1.2;
/// Outlines are drawn at twice their size, which filtering turns into smooth edges at any position.
const OVERSAMPLING: f32 = 2.0;

/// What a quad shows, as `text.wgsl` numbers it.
#[derive(Clone, Copy)]
pub(super) enum Fill {
    /// The quad's colour, wherever the atlas is opaque.
    Stencil,
    /// The atlas's colours.
    Image,
    /// A rectangle with round corners.
    Panel,
    /// A part of a ring, clockwise from the top.
    Ring,
}

/// As `text.wgsl` declares and explains it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Quad {
    corners: Row,
    uvs: Row,
    pivot: [f32; 2],
    rotation: f32,
    opacity: f32,
    scale: [f32; 2],
    shear: [f32; 2],
    color: Row,
    tint: Row,
    plane: u32,
    fill: u32,
    padding: [u32; 2],
}

pub(super) struct Sheet<'a> {
    pub scene: &'a Scene,
    pub atlas: &'a mut Atlas,
    pub quads: &'a mut Vec<Quad>,
    /// The table's row of the matrix from its pixels to the picture.
    pub plane: u32,
    /// Pixels of the picture to one of its own.
    pub density: f32,
}

impl Sheet<'_> {
    fn quad(&self, fill: Fill, corners: Row, uvs: Row, pivot: Vec2, color: Row) -> Quad {
        Quad {
            corners,
            uvs,
            pivot: pivot.into(),
            opacity: 1.0,
            scale: [1.0; 2],
            color,
            plane: self.plane,
            fill: fill as u32,
            ..Quad::zeroed()
        }
    }

    /// A panel with corners of the radius `amounts[0]`, or a ring that thick of which the share `amounts[1]` is there.
    pub fn figure(&mut self, fill: Fill, center: Vec2, size: Vec2, [first, second]: [f32; 2], color: Row) {
        let half = size / 2.0;
        let reach = half + 1.0;
        self.quads.push(self.quad(
            fill,
            [-reach.x, -reach.y, reach.x, reach.y],
            [half.x, half.y, first, second],
            center,
            color,
        ));
    }

    /// Each sprite of a text with the glyph that it belongs to, and its corners from that glyph's position.
    fn sprites(&mut self, baked: &Baked, is_shown: impl Fn(usize) -> bool) -> Vec<(usize, Sprite, Vec4)> {
        let (places, density) = (&baked.layout.places, self.density);
        let raster = |glyph: usize| ((places[glyph].size * density * OVERSAMPLING).round() as u32).clamp(4, MAX_RASTER);
        let placed = |glyph: usize, sprite: Sprite, [x, y]: [f32; 2], unit: f32| {
            (glyph, sprite, Vec4::from(sprite.corners) * unit + Vec4::new(x, y, x, y))
        };
        let mut sprites = Vec::new();
        for (glyph, shape) in baked.layout.shapes.iter().map(|shape| (shape.glyph as usize, shape)) {
            if is_shown(glyph) && baked.image(glyph).is_none() {
                sprites.extend(
                    self.atlas
                        .glyph(self.scene, shape, raster(glyph))
                        .map(|sprite| placed(glyph, sprite, shape.offset, places[glyph].size)),
                );
            }
        }
        for (glyph, path) in
            (0..places.len()).filter_map(|glyph| Some((glyph, baked.image(glyph).filter(|_| is_shown(glyph))?)))
        {
            let (place, sprite) = (places[glyph], self.atlas.image(self.scene, path, raster(glyph)));
            let middle = [place.advance / 2.0, (CELL / 2.0 - ASCENT) * place.size];
            sprites.extend(sprite.map(|sprite| placed(glyph, sprite, middle, place.advance.min(place.size))));
        }
        sprites
    }

    /// A text at rest in one sRGB colour, with its top left at `origin`.
    pub fn label(&mut self, baked: &Baked, origin: Vec2, color: Row) {
        for (glyph, sprite, corners) in self.sprites(baked, |_| true) {
            let (fill, pen) = (
                if sprite.is_colored { Fill::Image } else { Fill::Stencil },
                origin + Vec2::from(baked.layout.places[glyph].position),
            );
            self.quads.push(self.quad(fill, corners.into(), sprite.uvs, pen, color));
        }
    }

    /// A text as its animations have it: all of the shadows, and then the glyphs.
    pub fn text(&mut self, baked: &Baked, glyphs: &[Glyph], origin: Vec2) {
        let (sprites, shifts) = (self.sprites(baked, |glyph| glyphs[glyph].state.opacity > 0.0), spacings(glyphs));
        let srgb = |[red, green, blue, alpha]: Row| {
            [pigment::to_srgb(red), pigment::to_srgb(green), pigment::to_srgb(blue), alpha]
        };
        let mut faces = Vec::with_capacity(sprites.len());
        for (index, sprite, corners) in sprites {
            let Glyph { state, position, advance, size, .. } = glyphs[index];
            let GlyphState {
                opacity,
                rotation,
                translation,
                scale,
                shear,
                pivot,
                shadow_offset,
                color: tint,
                shadow_color,
                ..
            } = state;
            let pivot = Vec2::new(pivot[0] * advance, (pivot[1] * CELL - ASCENT) * size);
            let place = origin + Vec2::from(position) + Vec2::from(translation) + Vec2::X * shifts[index] + pivot;
            let color = baked.runs()[baked.runs().partition_point(|run| run.glyphs.end <= index)].color.0;
            let (fill, corners) = (
                if sprite.is_colored { Fill::Image } else { Fill::Stencil },
                corners - Vec4::new(pivot.x, pivot.y, pivot.x, pivot.y),
            );
            let face = Quad {
                rotation: rotation.to_radians(),
                opacity: opacity.min(1.0),
                scale,
                shear,
                ..self.quad(fill, corners.into(), sprite.uvs, place, srgb(color))
            };
            if shadow_color[3] > 0.0 {
                self.quads.push(Quad {
                    pivot: (place + Vec2::from(shadow_offset)).into(),
                    color: srgb(shadow_color),
                    fill: Fill::Stencil as u32,
                    ..face
                });
            }
            faces.push(Quad { tint: srgb(tint), ..face });
        }
        self.quads.extend(faces);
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

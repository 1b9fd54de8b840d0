//! Where the glyphs of a text stand, and the outlines that draw them.

use bytemuck::{Pod, Zeroable};

/// Where a glyph stands before any animation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placed {
    /// From 0.
    pub line: u32,
    /// Pixels from the box's top left to its left edge, on the baseline.
    pub position: [f32; 2],
    /// The glyph's width in pixels.
    pub advance: f32,
    /// The em in pixels.
    pub size: f32,
}

/// An outline of a font that draws a glyph, or a part of one: 24 bytes with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GlyphShape {
    /// The glyph that it moves with.
    pub glyph: u32,
    /// The face, which `Scene::font` gives.
    pub font: u32,
    /// The outline's id in that face. 0 means that no font has the character.
    pub index: u32,
    /// [`GlyphShape::EMBOLDEN`] and [`GlyphShape::SLANT`], combined, and its [`GlyphShape::weight`] above those.
    pub flags: u32,
    /// Pixels from the glyph's position to the outline's origin, y down.
    pub offset: [f32; 2],
}

impl GlyphShape {
    /// The text is bold here and the face is not.
    pub const EMBOLDEN: u32 = 1;
    /// The text is italic here and the face is not.
    pub const SLANT: u32 = 2;
    /// The bit of `flags` at which the weight begins.
    pub const WEIGHT_SHIFT: u32 = 16;

    /// Where to set the `wght` axis, if the face is a variable font that has one.
    pub fn weight(&self) -> Option<f32> {
        Some(self.flags >> Self::WEIGHT_SHIFT).filter(|&weight| weight > 0).map(|weight| weight as f32)
    }
}

/// A text as it is set.
#[derive(Debug, Default)]
pub struct Layout {
    /// One for each glyph.
    pub places: Vec<Placed>,
    /// What to draw, in the order of the glyphs.
    pub shapes: Vec<GlyphShape>,
    /// The size of the box, in pixels.
    pub extent: [f32; 2],
}

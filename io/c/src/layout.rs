//! The packed records that are lent to C as they are. cbindgen reads only this crate, so they are spelled out again here.

#![allow(dead_code, reason = "only C reads them")]

use std::mem::offset_of;

use cuework::{Glyph, GlyphShape, GlyphState, Pose};

/// The node has not been reported before.
pub const CUEWORK_POSE_ADDED: u32 = 1;
/// The node is gone, and the pose means nothing.
pub const CUEWORK_POSE_REMOVED: u32 = 2;
/// The node should be drawn.
pub const CUEWORK_POSE_VISIBLE: u32 = 4;
/// The node jumped here, so the pose is not blended.
pub const CUEWORK_POSE_SNAPPED: u32 = 8;

/// The glyph has started its text's stage.
pub const CUEWORK_GLYPH_STARTED: u32 = 1;
/// It is a space or a line break.
pub const CUEWORK_GLYPH_WHITESPACE: u32 = 2;
/// It is punctuation.
pub const CUEWORK_GLYPH_PUNCTUATION: u32 = 4;
/// It is Chinese, Japanese or Korean.
pub const CUEWORK_GLYPH_CJK: u32 = 8;
/// It is an image.
pub const CUEWORK_GLYPH_DECORATOR: u32 = 16;

/// The outline should be thickened.
pub const CUEWORK_SHAPE_EMBOLDEN: u32 = 1;
/// The outline should lean.
pub const CUEWORK_SHAPE_SLANT: u32 = 2;
/// Shift a shape's flags right by this for the `wght` of a variable font, or 0.
pub const CUEWORK_SHAPE_WEIGHT_SHIFT: u32 = 16;

/// Frames a second of the mix, which is stereo.
pub const CUEWORK_MIX_RATE: u32 = 48000;

/// A node's pose in the world.
#[repr(C)]
pub struct CueworkPose {
    /// The node.
    pub id: u32,
    /// CUEWORK_POSE_ADDED and the others, combined.
    pub flags: u32,
    /// Metres.
    pub position: [f32; 3],
    /// A quaternion x, y, z, w, with w not negative.
    pub rotation: [f32; 4],
    /// A factor for each axis.
    pub scale: [f32; 3],
}

/// A glyph's animated channels. Lengths are in pixels, y down, and colours are linear.
#[repr(C)]
pub struct CueworkGlyphState {
    /// 1 is opaque.
    pub opacity: f32,
    /// Extra room after it, which moves the rest of its line along.
    pub letter_spacing: f32,
    /// Degrees clockwise about the pivot.
    pub rotation: f32,
    /// From its position.
    pub translation: [f32; 2],
    /// About the pivot.
    pub scale: [f32; 2],
    /// What x gains for each unit of y, and y for each of x.
    pub shear: [f32; 2],
    /// A point of its cell, from (0, 0) at the top left to (1, 1).
    pub pivot: [f32; 2],
    /// From the glyph to its shadow.
    pub shadow_offset: [f32; 2],
    /// The tint, and last its share in the mix.
    pub color: [f32; 4],
    /// With alpha. 0 casts none.
    pub shadow_color: [f32; 4],
}

/// A grapheme cluster as it stands in this tick.
#[repr(C)]
pub struct CueworkGlyph {
    /// What its animations make of it.
    pub state: CueworkGlyphState,
    /// The text's colour mixed with the tint, in sRGB, and the text's own alpha.
    pub display_color: [u8; 4],
    /// CUEWORK_GLYPH_STARTED and the others, combined.
    pub flags: u32,
    /// Pixels from the box's top left to its left edge, on the baseline, before any animation.
    pub position: [f32; 2],
    /// Its width in pixels.
    pub advance: f32,
    /// The em in pixels.
    pub size: f32,
    /// From 0.
    pub line: u32,
    /// Where it begins and ends in the plain text.
    pub bytes: [u32; 2],
}

/// An outline to draw for a glyph.
#[repr(C)]
pub struct CueworkGlyphShape {
    /// The glyph's position in its text.
    pub glyph: u32,
    /// For cuework_scene_font.
    pub font: u32,
    /// The outline's index in that font.
    pub index: u32,
    /// CUEWORK_SHAPE_EMBOLDEN and CUEWORK_SHAPE_SLANT, combined, and a weight above those.
    pub flags: u32,
    /// Pixels from the glyph's position.
    pub offset: [f32; 2],
}

macro_rules! same {
    ($($ours:ident = $theirs:ident { $($field:ident)* })* ; $($constant:ident = $value:expr,)*) => {
        const _: () = {
            $(
                assert!(size_of::<$ours>() == size_of::<$theirs>());
                $(assert!(offset_of!($ours, $field) == offset_of!($theirs, $field));)*
            )*
            $(assert!($constant == $value);)*
        };
    };
}

same! {
    CueworkPose = Pose { id flags position rotation scale }
    CueworkGlyphState = GlyphState {
        opacity letter_spacing rotation translation scale shear pivot shadow_offset color shadow_color
    }
    CueworkGlyph = Glyph { state display_color flags position advance size line bytes }
    CueworkGlyphShape = GlyphShape { glyph font index flags offset };
    CUEWORK_POSE_ADDED = Pose::ADDED,
    CUEWORK_POSE_REMOVED = Pose::REMOVED,
    CUEWORK_POSE_VISIBLE = Pose::VISIBLE,
    CUEWORK_POSE_SNAPPED = Pose::SNAPPED,
    CUEWORK_GLYPH_STARTED = Glyph::STARTED,
    CUEWORK_GLYPH_WHITESPACE = Glyph::WHITESPACE,
    CUEWORK_GLYPH_PUNCTUATION = Glyph::PUNCTUATION,
    CUEWORK_GLYPH_CJK = Glyph::CJK,
    CUEWORK_GLYPH_DECORATOR = Glyph::DECORATOR,
    CUEWORK_SHAPE_EMBOLDEN = GlyphShape::EMBOLDEN,
    CUEWORK_SHAPE_SLANT = GlyphShape::SLANT,
    CUEWORK_SHAPE_WEIGHT_SHIFT = GlyphShape::WEIGHT_SHIFT,
    CUEWORK_MIX_RATE = cuework::MIX_RATE,
}

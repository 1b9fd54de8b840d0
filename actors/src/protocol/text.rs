//! Texts as a renderer and a query see them.

use bytemuck::{Pod, Zeroable};
use cuework_config::Name;
use cuework_config::text::{GlyphShape, Stage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Named, NodeId};

/// Identifies one of a scene's texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct TextId(pub u32);

/// Whether a text's clock runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Playback {
    /// No glyph has started.
    #[default]
    Stopped,
    /// It runs.
    Playing,
    /// It stands until `resume_text`.
    Paused,
    /// It holds its last state.
    Complete,
}

impl Playback {
    pub(crate) const ALL: [Self; 4] = [Self::Stopped, Self::Playing, Self::Paused, Self::Complete];

    pub(crate) fn word(self) -> &'static str {
        self.into()
    }
}

/// A glyph's 21 animated channels. Lengths are in pixels, y down, and colours are linear.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, JsonSchema)]
#[repr(C)]
pub struct GlyphState {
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
    /// The shadow's colour, with alpha. An alpha of 0 casts no shadow.
    pub shadow_color: [f32; 4],
}

/// A grapheme cluster as it stands in this tick: 120 bytes with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Glyph {
    /// What its animations make of it.
    pub state: GlyphState,
    /// The text's colour mixed with the tint, in sRGB, and the text's own alpha.
    pub display_color: [u8; 4],
    /// [`Glyph::STARTED`] and the others, combined.
    pub flags: u32,
    /// Pixels from the box's top left to its left edge, on the baseline, before any animation.
    pub position: [f32; 2],
    /// The glyph's width in pixels.
    pub advance: f32,
    /// The em in pixels.
    pub size: f32,
    /// From 0.
    pub line: u32,
    /// Where it begins and ends in the plain text.
    pub bytes: [u32; 2],
}

impl Glyph {
    /// It has started the text's stage.
    pub const STARTED: u32 = 1;
    /// It is a space or a line break.
    pub const WHITESPACE: u32 = 2;
    /// It is punctuation.
    pub const PUNCTUATION: u32 = 4;
    /// It is Chinese, Japanese or Korean.
    pub const CJK: u32 = 8;
    /// It is an image.
    pub const DECORATOR: u32 = 16;

    /// Whether it has this flag.
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// All that it takes to draw a text in this tick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextFrame<'a> {
    /// The text without its markup.
    pub plain: &'a str,
    /// In reading order.
    pub glyphs: &'a [Glyph],
    /// The outlines that draw them. They change only with the wording.
    pub shapes: &'a [GlyphShape],
    /// The width and height of its box in pixels.
    pub extent: [f32; 2],
    /// Where on the screen the box's top left is, unless the text is attached.
    pub position: Option<[f32; 2]>,
    /// Where it hangs, if it is attached and its object exists.
    pub attach: Option<AttachView>,
}

views! {
    /// A text.
    pub struct TextView {
        /// Whether its clock runs.
        pub playback: Playback,
        /// Null while it is stopped.
        pub stage: Option<Stage>,
        /// Authored seconds into the stage.
        pub time: f64,
        /// How many glyphs have been revealed.
        pub revealed: u32,
        /// Glyphs a second, if that sets the text's pace.
        pub cps: Option<f64>,
        /// What its finite stages take, if that does.
        pub duration: Option<f64>,
        /// Authored seconds, or those at its `cps`, that its finite stages take together.
        pub total_duration: f64,
        /// The text without its markup.
        pub plain: String,
        /// The anchors that have not been dropped.
        pub anchors: Named<AnchorView>,
        /// The width and height of its box in pixels.
        pub extent: [f32; 2],
        /// Where on the screen the box's top left is, unless the text is attached.
        pub position: Option<[f32; 2]>,
        /// Where it hangs, if it is attached and its object exists.
        pub attach: Option<AttachView>,
        /// In reading order.
        pub glyphs: Vec<GlyphView>,
    }

    /// Where an anchor stands.
    pub struct AnchorView {
        /// In glyphs.
        pub offset: u32,
        /// The share of its snippet that was found there.
        pub confidence: f32,
    }

    /// Where a text hangs in the world.
    pub struct AttachView {
        /// The object.
        pub object: Name,
        /// The node that the text hangs from.
        pub node: Name,
        /// The node's id, as in its poses.
        pub id: NodeId,
        /// Metres, in the node's space.
        pub offset: [f32; 3],
        /// Metres that a pixel is across.
        pub pixel_size: f32,
        /// Whether it turns to the camera.
        pub faces_camera: bool,
        /// Where `offset` is in the world.
        pub world_position: [f32; 3],
        /// Whether the node and all above it are enabled.
        pub enabled: bool,
    }

    /// A grapheme cluster.
    pub struct GlyphView {
        /// The glyph's characters.
        pub text: String,
        /// From 0.
        pub line: u32,
        /// Pixels from the box's top left to its left edge, on the baseline, before any animation.
        pub position: [f32; 2],
        /// The glyph's width in pixels.
        pub advance: f32,
        /// The em in pixels.
        pub size: f32,
        /// Whether it has started the text's stage.
        pub started: bool,
        /// Seconds into the first stage at which it is revealed, on the same clock as `total_duration`.
        pub start_time: f64,
        /// Whether it is a space or a line break.
        pub whitespace: bool,
        /// Whether it is punctuation.
        pub punctuation: bool,
        /// Whether it is Chinese, Japanese or Korean.
        pub cjk: bool,
        /// Whether it is an image.
        pub decorator: bool,
        /// The path of the glyph's image, from the scene's folder.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub image: Option<String>,
        /// What its animations make of it.
        #[serde(flatten)]
        pub state: GlyphState,
        /// The text's colour mixed with the tint, in sRGB.
        pub display_color: [u8; 3],
    }
}

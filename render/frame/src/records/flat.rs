//! Texts and the prompt.

use bytemuck::{Pod, Zeroable};

use super::{Matrix, Span};

/// New pixels for the glyph atlas, which is sRGB and not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Patch {
    /// Its left and top there.
    pub origin: [u32; 2],
    /// Width and height.
    pub size: [u32; 2],
    /// Of `pixels`, row after row from the top.
    pub pixels: Span,
}

/// A plane of quads, as it is added or has changed. Those on the screen are drawn in the order of their ids.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sheet {
    /// A text's id, or LABELS or PROMPT.
    pub id: u32,
    /// IN_WORLD and ONLY_MOVED, combined.
    pub flags: u32,
    /// From its quads' corners to the world, or to the viewport's pixels from the top left.
    pub matrix: Matrix,
    /// Of `quads`, from back to front.
    pub quads: Span,
}

impl Sheet {
    /// It is in the world, and not on the screen.
    pub const IN_WORLD: u32 = 1;
    /// Its quads are as they were, and are not given again.
    pub const ONLY_MOVED: u32 = 2;
    /// The id of the sheet with the overlays' labels.
    pub const LABELS: u32 = 0xFFFF_FFFD;
    /// The id of the sheet with the crosshair and the prompt. A host that draws its own leaves it out.
    pub const PROMPT: u32 = 0xFFFF_FFFE;
}

/// A piece of the atlas, drawn from both sides.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Quad {
    /// The x and y of four corners, in order around it, with y down.
    pub corners: [f32; 8],
    /// The same in the atlas, from 0 to 1.
    pub uvs: [f32; 8],
    /// Linear, with alpha. It multiplies the atlas.
    pub color: [f32; 4],
}

/// What the player may do with the point in focus.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Prompt {
    /// In the world.
    pub position: [f32; 3],
    /// The position among `choices` of the one that the button would use.
    pub chosen: u32,
    /// How much of a hold has passed, from 0 to 1.
    pub confirm: f32,
}

/// One line of the prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Choice {
    /// Of `text`: the verb as the scene names it.
    pub verb: Span,
    /// Of `text`: what to show, in the viewer's language.
    pub label: Span,
    /// Of `text`: why it cannot be used, if the player is to be told.
    pub message: Span,
    /// 1 if it can be used, and else 0.
    pub is_available: u32,
}

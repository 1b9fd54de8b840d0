//! The records of a frame. The C header is made from them, so each has no padding and a comment that suits any language.

mod assets;
mod flat;
mod world;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub use assets::*;
pub use flat::*;
pub use world::*;

/// In place of an id, where there is none.
pub const NONE: u32 = 0xFFFF_FFFF;

/// A stretch of one of the frame's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The position of its first item.
    pub first: u32,
    /// How many items it has.
    pub count: u32,
}

impl Span {
    /// For indexing the list.
    pub fn range(self) -> Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }

    /// Adds items to a list, and gives their stretch of it.
    pub(crate) fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let first = list.len();
        list.extend(items);
        Self { first: first as u32, count: (list.len() - first) as u32 }
    }
}

/// Something that is no longer drawn. A later frame may give its id to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Removal {
    /// PART, SKIN, LIGHT, CAMERA or SHEET.
    pub kind: u32,
    /// Its id. For a light or a camera, its node's.
    pub id: u32,
}

impl Removal {
    /// A part.
    pub const PART: u32 = 0;
    /// A skin.
    pub const SKIN: u32 = 1;
    /// A light.
    pub const LIGHT: u32 = 2;
    /// A camera.
    pub const CAMERA: u32 = 3;
    /// A sheet.
    pub const SHEET: u32 = 4;
}

/// What every frame gives whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FrameInfo {
    /// The number of steps taken.
    pub tick: u64,
    /// The time that is shown, since tick 0.
    pub seconds: f64,
    /// RESET and HAS_CROSSHAIR, combined.
    pub flags: u32,
    /// Pixels along each side of the glyph atlas. When it changes, make the texture anew.
    pub atlas_side: u32,
    /// The image that all particles are cut from, or NONE before the first. It is premultiplied.
    pub particle_image: u32,
    /// Where the frame is seen from.
    pub camera: Camera,
    /// The sky and the weather.
    pub environment: Environment,
}

impl FrameInfo {
    /// Drop all that earlier frames gave. It is set in the first frame, and after a change of level or a reload.
    pub const RESET: u32 = 1;
    /// The camera is the eye of a player who can use things.
    pub const HAS_CROSSHAIR: u32 = 2;
}

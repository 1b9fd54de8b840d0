//! Turns draw lists into frames: meshes, matrices and quads that any engine can draw, with only what has changed.
//!
//! This crate is internal to `cuework`, which exports its records.

mod builder;
mod cameras;
mod frame;
mod images;
mod lights;
mod meshes;
mod particles;
mod parts;
mod pieces;
mod prompt;
pub mod records;
mod shapes;
#[cfg(feature = "images")]
mod sprites;
mod stock;
#[cfg(feature = "texts")]
mod text;
mod tracked;
mod view;

pub use builder::FrameBuilder;
pub use frame::Frame;
pub use view::{Shot, View, extent_of, framing};

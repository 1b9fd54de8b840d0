//! The render actor and its wgpu passes. It never sees a simulation, so it cannot change one.
//!
//! It is fed with draw lists, makes of each the frame that a host would get, and draws from that alone.
//!
//! Each kind of thing that is drawn has a file that first adds its rows to the frame's `table`, and then draws them.
//! Shaders tone-map what they shade, so everything goes into one multisampled pass and text keeps its exact colours.
//!
//! This crate is internal to `cuework` and has no stable API.

mod actor;
mod gpu;
mod lighting;
mod lines;
mod mesh;
mod particles;
mod pipeline;
mod probe;
mod renderer;
mod table;
mod text;
mod weather;
mod window;

pub use actor::{RenderHandle, Screen};
pub use cuework_frame::{Shot, extent_of, framing};
pub use gpu::{Gpu, RenderError};
pub use renderer::{Picture, Renderer};
pub use window::{SurfaceKeeper, WindowScreen};

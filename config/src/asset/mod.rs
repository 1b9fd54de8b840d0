//! Decoded assets. The decoders themselves are behind the [`Assets`](crate::Assets) trait.

mod clip;
mod model;
mod skinning;
mod sound;
mod surface;

pub use clip::*;
pub use model::*;
pub use skinning::*;
pub use sound::*;
pub use surface::*;

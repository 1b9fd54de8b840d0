//! Every byte in or out: a scene's files, saves, and logs.
//!
//! This crate is internal to `cuework` and has no stable API.

mod assets;
mod error;
mod gltf;
pub mod journal;
mod log;
mod obj;
mod picture;
pub mod save;
pub mod sound;

pub use assets::{AssetReader, Folder, compile};
pub use error::FileError;
pub use log::{Log, Recorder, Replay, ReplayError};
pub use picture::Film;

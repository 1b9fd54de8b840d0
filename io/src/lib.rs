//! Every byte in or out: a scene's files, saves, logs, and the server with its clients.
//!
//! This crate is internal to `cuework` and has no stable API.

mod assets;
#[cfg(feature = "server")]
pub mod dashboard;
mod error;
pub mod explore;
mod gltf;
pub mod inspect;
pub mod journal;
#[cfg(feature = "server")]
mod link;
mod log;
mod obj;
pub mod output;
mod picture;
pub mod save;
#[cfg(feature = "server")]
pub mod server;
pub mod sound;
#[cfg(feature = "server")]
pub mod wire;

pub use assets::{AssetReader, Folder, compile};
pub use error::FileError;
#[cfg(feature = "server")]
pub use link::Link;
pub use log::{Log, Recorder, Replay, ReplayError};
pub use picture::Film;

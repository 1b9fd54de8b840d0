//! Files in and out: a scene's assets, saves, logs and the mix. And the [`Session`], which joins them to an engine.
//!
//! This crate is internal to `cuework` and has no stable API.

mod assets;
mod error;
#[cfg(feature = "models")]
mod gltf;
pub mod log;
#[cfg(feature = "models")]
mod obj;
pub mod output;
#[cfg(feature = "images")]
mod picture;
pub mod save;
mod session;
pub mod sound;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use assets::{AssetReader, Folder, compile, compile_bundle};
pub use error::FileError;
pub use log::{Log, Recorder, Replay, ReplayError};
#[cfg(feature = "images")]
pub use picture::Film;
pub use session::{Logging, Observer, Session, SoundSource, Stepped};

/// Locks data that stays whole even if a thread panics while it holds the lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! The actors' state keyed by names, which opens in a later release and in a patched level.
//!
//! The types in `format` are a promise: fields may be added with a default, but none may be renamed or change meaning.

pub(crate) mod format;
mod loss;
mod read;
mod write;

pub use format::Portable;
pub use loss::Loss;

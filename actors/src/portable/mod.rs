//! The actors' state keyed by names, which opens in a later release and in a patched level.
//!
//! The types in `protocol::format` are a promise: fields may be added with a default, but none may be renamed or change meaning.

mod attachments;
mod loss;
mod read;
mod write;

pub use crate::protocol::format::Portable;
pub use loss::Loss;

//! What a designer writes, and the immutable form that it compiles to.
//!
//! A scene goes from text to a [`doc::Doc`] tree, which remembers where everything was written, to the [`model`], which
//! mirrors the file, to a [`Scene`], in which names have become indices and prefab instances share one [`Template`].
//!
//! This crate is internal to `cuework` and has no stable API.

#[macro_use]
pub mod choice;

pub mod asset;
pub mod authoring;
pub mod command;
pub mod compile;
mod compiled;
pub mod doc;
mod easing;
mod fault;
pub mod limits;
mod locale;
pub mod model;
mod name;
mod source;
pub mod tag;
pub mod text;
mod time;
mod transform;
mod value;
mod vocabulary;

pub use asset::Mesh;
pub use compile::compile;
pub use compiled::*;
pub use easing::{Curve, Easing};
pub use fault::{Code, Fault, Faults, Problem};
pub use locale::{Locale, Locales};
pub use name::{Name, Pattern, fold, suggest};
pub use source::{Assets, Bundle, ReadBeside, Sources, Span, decode_text, join_path};
pub use time::{Rate, Seconds, Tick, Time};
pub use transform::{Bounds, Placement, Transform, angles_to_quat};
pub use value::{Color, Destination, Values, Var};
pub use vocabulary::{KeyHooks, SystemKeys, Vocabulary};

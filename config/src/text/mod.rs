//! Texts, from markup to the immutable [`Baked`] form that a text actor plays.
//!
//! | Step | File | Gives |
//! |---|---|---|
//! | Parse | `markup` | Plain text and the tag tree |
//! | Split | `glyphs` | Grapheme clusters and their classes |
//! | Interpret | `spans` | The render tree: animations, styles, images, waits and events, by glyph |
//! | Resolve | `resolve` | An [`Animation`] of curves for each set of parameters |
//! | Shape | `typesetter`, `fonts`, `joining`, `hyphens` | Lines, pen positions and outlines |
//! | Schedule | `schedule` | When each glyph starts each stage |
//!
//! `library` takes a text through them, and keeps what it has baked.

mod anchors;
mod animation;
mod channels;
mod curve;
#[cfg(feature = "texts")]
mod fonts;
mod glyphs;
#[cfg(feature = "texts")]
mod hyphens;
#[cfg(feature = "texts")]
mod joining;
mod layout;
mod library;
mod markup;
#[cfg(not(feature = "texts"))]
mod no_fonts;
pub mod pigment;
mod resolve;
mod schedule;
mod spans;
#[cfg(feature = "texts")]
mod typesetter;

pub use anchors::{Anchored, relocate};
pub use animation::{Animation, Layer, Stage, StageDef, Tweaks};
pub use channels::*;
#[cfg(all(feature = "texts", target_family = "wasm"))]
pub use fonts::set_font_source;
pub(crate) use fonts::{Fonts, Typeface};
pub use glyphs::{Classes, Cluster};
pub use layout::{GlyphShape, Layout, Placed};
pub(crate) use library::Manner;
pub use library::{Baked, Library, Speed, TextDef, Wording};
pub use markup::Remark;
pub(crate) use resolve::Catalogue;
pub use schedule::{Cue, Pace, Schedule, Timing};
pub use spans::{Run, Span};
#[cfg(not(feature = "texts"))]
use {no_fonts as fonts, no_fonts as typesetter};

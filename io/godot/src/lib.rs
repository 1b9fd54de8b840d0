//! Cuework as a GDExtension. `docs/godot.md` is the manual.

#![allow(clippy::disallowed_methods, reason = "nothing here is simulated")]

mod canvas;
mod commands;
mod convert;
mod export;
mod files;
mod input;
mod placements;
mod runner;
mod signals;
mod sound;
mod stand_ins;
mod world;

use godot::prelude::*;

struct Cuework;

// SAFETY: This is the library's one entry point.
#[gdextension]
unsafe impl ExtensionLibrary for Cuework {}

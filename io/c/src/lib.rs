//! Cuework's C interface. `include/cuework.h` is made from it, so the comments here are written for C.

#![allow(unsafe_code, reason = "this is the C boundary")]
#![allow(clippy::missing_safety_doc, reason = "the rules for pointers stand once, at the top of the header")]

mod boundary;
mod events;
mod frame;
mod history;
mod input;
mod layout;
mod online;
mod rays;
mod registry;
mod runner;
mod scene;
mod show;
mod simulation;
/// cbindgen:ignore
#[cfg(all(feature = "script", feature = "server", target_family = "wasm"))]
mod web;

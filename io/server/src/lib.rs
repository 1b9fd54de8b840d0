//! `cuework serve`: worlds that tick in real time, behind HTTP and WebSocket.
//!
//! Sockets and worlds have a tokio runtime each, so that a flood does not delay a tick, nor a heavy step an answer.
//!
//! On WebAssembly it has only the protocol and a client's end.
//!
//! This crate is internal to `cuework` and has no stable API.

#![allow(clippy::disallowed_types, reason = "the clock only decides when a step is taken")]
#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "much of the protocol is the server's alone"))]

#[cfg(not(target_family = "wasm"))]
mod access;
pub mod client;
#[cfg(feature = "cluster")]
pub mod cluster;
#[cfg(not(target_family = "wasm"))]
mod connection;
#[cfg(not(target_family = "wasm"))]
mod dashboard;
#[cfg(not(target_family = "wasm"))]
mod fleet;
mod grant;
#[cfg(not(target_family = "wasm"))]
mod http;
#[cfg(not(target_family = "wasm"))]
mod metrics;
#[cfg(not(target_family = "wasm"))]
mod outbox;
#[cfg(not(target_family = "wasm"))]
mod rate;
mod referee;
mod refusal;
#[cfg(not(target_family = "wasm"))]
mod scenes;
#[cfg(not(target_family = "wasm"))]
mod server;
#[cfg(not(target_family = "wasm"))]
mod site;
#[cfg(not(target_family = "wasm"))]
mod store;
#[cfg(not(target_family = "wasm"))]
pub mod submit;
#[cfg(not(target_family = "wasm"))]
mod supervisor;
#[cfg(not(target_family = "wasm"))]
mod watch;
pub mod wire;
#[cfg(not(target_family = "wasm"))]
mod world;

pub use referee::player_of;
#[cfg(not(target_family = "wasm"))]
use {
    cuework_io::lock,
    server::{Service, blocking, runtime, wait_for_signal},
};
#[cfg(not(target_family = "wasm"))]
pub use {
    dashboard::Dashboard,
    server::{Server, Settings},
};

//! A client's end: where the world is, the stream to it, and its files.

#[cfg(not(target_family = "wasm"))]
mod cache;
mod codec;
#[cfg(not(target_family = "wasm"))]
mod endpoint;
#[cfg(not(target_family = "wasm"))]
mod files;
#[cfg(target_family = "wasm")]
mod hosted;
mod link;
#[cfg(not(target_family = "wasm"))]
mod options;
#[cfg(not(target_family = "wasm"))]
mod socket;
#[cfg(target_family = "wasm")]
mod time;

pub use link::Link;
#[cfg(target_family = "wasm")]
pub use {
    codec::Packet,
    hosted::{Delivery, Transport},
    time::{Instant, set_clock},
};
#[cfg(not(target_family = "wasm"))]
pub use {options::Options, socket::ConnectError, std::time::Instant};

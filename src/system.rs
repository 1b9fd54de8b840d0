//! Systems of the host's own, such as health or an inventory.
//!
//! A type that implements [`System`] and has been [`register`]ed is saved, hashed, rolled back, replayed and traced like
//! physics or audio, which implement the same trait. `examples/system.rs` is a whole one.

pub use cuework_actors::protocol::ObjectId;
pub use cuework_systems::protocol::{SystemCommand, SystemEvent};
pub use cuework_systems::system::{
    Despawned, Detect, KeyCheck, Names, Notice, Object, Phase, SceneRef, Step, System, SystemContext, Tags, World,
};
pub use {schemars, serde, serde_json};

use crate::Error;

/// Adds a system to this program, for every scene, save and log that is opened from now on. A second call does nothing.
///
/// It fails if the name of the system, or of one of its commands or events, is taken or is not in snake case.
pub fn register<S: System<Command: serde::de::DeserializeOwned + schemars::JsonSchema>>() -> Result<(), Error> {
    cuework_systems::system::register::<S>().map_err(Error::Invalid)
}

//! How a dashboard hears what a session does.

use std::sync::Arc;

use cuework_config::asset::Sound;
use cuework_systems::protocol::{Command, Event};
use cuework_systems::{Engine, State};

/// Is told all that a [`Session`](super::Session) does. It must never wait.
pub trait Observer: Send + Sync {
    /// Whether no one listens any more, so that it can be dropped.
    fn is_abandoned(&self) -> bool;

    /// Calls `step` once.
    fn watch(&mut self, step: &mut dyn FnMut());

    /// `engine` has taken a step. It says whether one of the events meets a breakpoint.
    fn stepped(&mut self, commands: &[Command], events: &[Event], engine: &Engine) -> bool;

    /// `engine` stands at `state`, which is of the same run if it `follows`.
    fn jumped(&mut self, state: Arc<State>, engine: &Engine, follows: bool);

    /// `engine` has another scene.
    fn reloaded(&mut self, engine: &Engine);

    /// `events` came between two steps, from a load or a reload. It says whether one meets a breakpoint.
    fn reported(&mut self, events: &[Event]) -> bool;

    /// A sound has been put into the engine's cache.
    fn sound(&mut self, path: Arc<str>, sound: Result<Arc<Sound>, String>);

    /// For a host's frame: how fast its time is to pass, and the single steps to take besides, up to `most`.
    fn pace(&self, most: u32) -> (f64, u32);
}

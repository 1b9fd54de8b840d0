//! Stands in for the script actor in a build without the `script` feature, where no scene with a script loads.

use cuework_actors::runtime::{ActorStore, Notice, Scheduler};
use cuework_config::{Scene, ScriptDef};

use crate::Level;
use crate::ensemble::SystemSet;

/// Refuses every script.
pub fn check_script(_: &ScriptDef) -> cuework_config::ScriptCheck {
    Err((None, "this build cannot run scripts".to_owned()))
}

#[derive(Clone)]
pub(crate) struct Callbacks;

impl Callbacks {
    pub fn new(_: &Scene) -> Self {
        Self
    }
}

pub(crate) struct Scripts(#[allow(dead_code)] Callbacks);

impl Scripts {
    pub fn new(level: &Level, _: &ActorStore) -> Self {
        Self(level.callbacks.clone())
    }

    pub fn attend(&self, _: &mut Scheduler) {}

    pub fn notice(&mut self, _: &Notice, _: &ActorStore) {}

    pub fn has_ticks(&self, _: &ActorStore) -> bool {
        false
    }

    pub fn decide(_: &mut SystemSet, _: &mut Scheduler) {}

    pub fn finish(_: &SystemSet, _: &mut Scheduler) {}
}

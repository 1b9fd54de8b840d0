//! Stands in for the script actor in a build without the `script` feature, where no scene with a script loads.

use cuework_actors::runtime::{Notice, Scheduler, Stage};
use cuework_config::{Scene, ScriptDef};

use crate::Level;
use crate::ensemble::Ensemble;

/// Refuses every script.
pub fn check_script(_: &ScriptDef) -> cuework_config::ScriptCheck {
    Err((None, "this build cannot run scripts".to_owned()))
}

#[derive(Clone)]
pub(crate) struct Repertoire;

impl Repertoire {
    pub fn new(_: &Scene) -> Self {
        Self
    }
}

pub(crate) struct Scripts(#[allow(dead_code)] Repertoire);

impl Scripts {
    pub fn new(level: &Level, _: &Stage) -> Self {
        Self(level.callbacks.clone())
    }

    pub fn attend(&self, _: &mut Scheduler) {}

    pub fn notice(&mut self, _: &Notice, _: &Stage) {}

    pub fn has_ticks(&self, _: &Stage) -> bool {
        false
    }

    pub fn decide(_: &mut Ensemble, _: &mut Scheduler) {}

    pub fn finish(_: &Ensemble, _: &mut Scheduler) {}
}

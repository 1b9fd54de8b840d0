//! What the systems add to the language of a scene.

use std::any::Any;
use std::sync::Arc;

use crate::command::AnyCommand;
use crate::doc::Doc;
use crate::{Problem, ScriptDef};

/// The keys and commands of the systems, which the compiler cannot name.
pub trait Vocabulary {
    /// The systems that have a table of their name in the scene, and those that have one in an object.
    fn tables(&self) -> [&[&'static str]; 2];

    /// Decodes the scene's table for a system.
    fn decode_settings(
        &self,
        system: &str,
        doc: &Doc,
        problems: &mut Vec<Problem>,
    ) -> Option<Arc<dyn Any + Send + Sync>>;

    /// Decodes an object's table for a system.
    fn decode_keys(&self, system: &str, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Arc<dyn Any + Send + Sync>>;

    /// Whether the command called `name` must name an object.
    fn needs_object(&self, name: &str) -> bool;

    /// Decodes the command of a keyframe.
    fn decode_command(&self, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Box<dyn AnyCommand>>;

    /// Checks a script without running it.
    fn check_script(&self, script: &ScriptDef) -> ScriptCheck;
}

/// A script's globals that look meant as callbacks and are none, each with the remedy.
///
/// The error is the line of the first syntax error and what that is; or, with no line, why scripts cannot run.
pub type ScriptCheck = Result<Vec<(String, String)>, (Option<usize>, String)>;

/// The decoded tables of a scene or an object, by the names of their systems.
#[derive(Debug, Default)]
pub struct SystemKeys(Vec<(&'static str, Arc<dyn Any + Send + Sync>)>);

impl SystemKeys {
    /// Decodes the table of each of `systems` that `doc` has.
    pub(crate) fn decode(
        systems: &[&'static str],
        doc: &Doc,
        mut decode: impl FnMut(&str, &Doc) -> Option<Arc<dyn Any + Send + Sync>>,
    ) -> Self {
        Self(systems.iter().filter_map(|&system| Some((system, decode(system, doc.get(system)?)?))).collect())
    }

    /// The table of a system, if there is one.
    pub fn get<T: Any>(&self, system: &str) -> Option<&T> {
        self.0.iter().find(|(name, _)| *name == system)?.1.downcast_ref()
    }
}

//! What a system checks its keys with, and the kinds of key that only Cuework can compile.

use cuework_config::compile::Builder;
use cuework_config::doc::At;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::senses::compile_detect;

/// A list of tags, as in a zone's `enter`. [`KeyCheck::tags`] compiles it, and `SystemContext::run_tags` runs it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Tags {
    written: Vec<String>,
    #[serde(skip)]
    pub(super) compiled: cuework_config::tag::Tags,
}

impl Tags {
    pub(crate) fn is_empty(&self) -> bool {
        self.written.is_empty()
    }
}

/// Kinds of object, as in a zone's `detect`. [`KeyCheck::detect`] compiles it, and `World::detects` tests it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Detect {
    written: Vec<String>,
    #[serde(skip)]
    pub(super) kinds: Vec<cuework_config::Detect>,
}

impl PartialEq for Detect {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Default for Detect {
    /// Objects with an interactor.
    fn default() -> Self {
        Self { written: vec!["interactor".to_owned()], kinds: Vec::new() }
    }
}

/// Hides the builder's lifetimes from the public API.
trait Table {
    fn require(&mut self, is_valid: bool, key: &str, what: &str);
    fn tags(&mut self, key: &str, tags: &mut Tags);
    fn detect(&mut self, key: &str, detect: &mut Detect);
}

/// The last is the system's name.
impl Table for (&mut Builder<'_, '_>, &At<'_>, &'static str) {
    fn require(&mut self, is_valid: bool, key: &str, what: &str) {
        self.0.compiler.require(is_valid, self.1, key, what);
    }

    fn tags(&mut self, key: &str, tags: &mut Tags) {
        tags.compiled = self.0.tags(&tags.written, &self.1.key(key));
        self.0.template.system_tags.extend((!tags.is_empty()).then(|| (self.2, tags.compiled.clone())));
    }

    fn detect(&mut self, key: &str, detect: &mut Detect) {
        detect.kinds = compile_detect(self.0, &detect.written, &self.1.key(key));
    }
}

/// Checks a system's table in one object. Each fault is reported at the line of its key.
pub struct KeyCheck<'a>(&'a mut dyn Table);

impl KeyCheck<'_> {
    pub(super) fn with(
        system: &'static str,
        builder: &mut Builder<'_, '_>,
        at: &At<'_>,
        check: impl FnOnce(&mut KeyCheck<'_>),
    ) {
        check(&mut KeyCheck(&mut (builder, &at.key(system), system)));
    }

    /// Refuses the scene unless `is_valid`, and advises to write `what`, such as "metres above 0".
    pub fn require(&mut self, is_valid: bool, key: &str, what: &str) {
        self.0.require(is_valid, key, what);
    }

    /// Compiles the tags under `key`. Until then they run nothing.
    pub fn tags(&mut self, key: &str, tags: &mut Tags) {
        self.0.tags(key, tags);
    }

    /// Compiles the kinds under `key`. Until then they take in nothing.
    pub fn detect(&mut self, key: &str, detect: &mut Detect) {
        self.0.detect(key, detect);
    }
}

//! The systems' keys and commands, for the compiler of scenes and for schemas.

use cuework_config::command::AnyCommand;
use cuework_config::compile::KeyPlace;
use cuework_config::doc::Doc;
use cuework_config::{Code, KeyHooks, Problem, Vocabulary, model};
use schemars::Schema;
use serde_json::Value;

use super::all_kinds;
use crate::protocol::{decode_command, needs_object};

/// What the systems that this program has add to a scene.
pub struct SystemVocabulary {
    /// The keys of each [`KeyPlace`].
    keys: [Vec<&'static str>; 4],
    hooks: Vec<&'static dyn KeyHooks>,
}

impl Default for SystemVocabulary {
    fn default() -> Self {
        let mut vocabulary = Self { keys: <_>::default(), hooks: Vec::new() };
        for kind in all_kinds() {
            vocabulary.hooks.push(&*kind.keys);
            for set in kind.keys.declared() {
                vocabulary.keys[set.place as usize].extend(set.names);
            }
        }
        vocabulary
    }
}

impl Vocabulary for SystemVocabulary {
    fn keys(&self, place: KeyPlace) -> &[&'static str] {
        &self.keys[place as usize]
    }

    fn hooks(&self) -> &[&dyn KeyHooks] {
        &self.hooks
    }

    fn needs_object(&self, name: &str) -> bool {
        needs_object(name)
    }

    fn decode_command(&self, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Box<dyn AnyCommand>> {
        let command = decode_command(doc, &[], problems)?;
        if command.is_read() {
            let problem = Problem::new(Code::BadValue, doc.span, "nothing would see the answer to this read");
            problems.push(problem.help("remove it"));
        }
        Some(Box::new(command))
    }
}

/// The JSON Schema of a scene file.
pub fn scene_schema() -> Schema {
    let mut schema = model::schema();
    for set in all_kinds().flat_map(|kind| kind.keys.declared()) {
        let tables: &[&str] = match set.place {
            KeyPlace::Scene => &[""],
            KeyPlace::Object => &["/$defs/ObjectFile"],
            KeyPlace::Node => &["/$defs/ObjectFile", "/$defs/Node"],
            KeyPlace::State => &["/$defs/State"],
        };
        let own = (set.schema)().to_value();
        let additions = tables.iter().map(|table| (format!("{table}/properties"), &own["properties"]));
        for (pointer, added) in additions.chain([("/$defs".to_owned(), &own["$defs"])]) {
            if let Some((Value::Object(known), Value::Object(added))) = schema.pointer_mut(&pointer).zip(Some(added)) {
                known.extend(added.clone());
            }
        }
    }
    schema
}

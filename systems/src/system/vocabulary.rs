//! The systems' keys and commands, for the compiler of scenes and for schemas.

use std::any::{Any, TypeId};
use std::sync::Arc;

use cuework_config::command::AnyCommand;
use cuework_config::doc::{Decoder, Doc};
use cuework_config::{Code, Problem, ScriptCheck, ScriptDef, Vocabulary, model};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{all_kinds, kind_named};
use crate::protocol::{decode_command, needs_object};

type Decoded = Option<Arc<dyn Any + Send + Sync>>;

/// The type of a system's table in a scene or an object.
pub(super) struct TableType {
    decode: fn(&Doc, &str, &mut Vec<Problem>) -> Decoded,
    schema: fn() -> Value,
}

impl TableType {
    /// Nothing for `()`.
    pub fn of<T: DeserializeOwned + JsonSchema + Send + Sync + 'static>() -> Option<Self> {
        (TypeId::of::<T>() != TypeId::of::<()>()).then_some(Self {
            decode: |doc, name, problems| Some(Arc::new(Decoder::default().decode::<T>(doc, name, problems)?)),
            schema: || {
                let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
                settings.into_generator().subschema_for::<T>().to_value()
            },
        })
    }
}

/// What the systems that this program has add to a scene.
pub struct SystemVocabulary {
    /// The systems with a table in a scene, and those with one in an object.
    tables: [Vec<&'static str>; 2],
}

impl Default for SystemVocabulary {
    fn default() -> Self {
        let names =
            |place: usize| all_kinds().filter(|kind| kind.tables[place].is_some()).map(|kind| kind.name).collect();
        Self { tables: [0, 1].map(names) }
    }
}

fn decode(place: usize, system: &str, doc: &Doc, problems: &mut Vec<Problem>) -> Decoded {
    (kind_named(system)?.tables[place].as_ref()?.decode)(doc, system, problems)
}

impl Vocabulary for SystemVocabulary {
    fn tables(&self) -> [&[&'static str]; 2] {
        self.tables.each_ref().map(Vec::as_slice)
    }

    fn decode_settings(&self, system: &str, doc: &Doc, problems: &mut Vec<Problem>) -> Decoded {
        decode(0, system, doc, problems)
    }

    fn decode_keys(&self, system: &str, doc: &Doc, problems: &mut Vec<Problem>) -> Decoded {
        decode(1, system, doc, problems)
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

    fn check_script(&self, script: &ScriptDef) -> ScriptCheck {
        crate::script::check_script(script)
    }
}

/// The JSON Schema of a scene file.
pub fn scene_schema() -> Schema {
    let mut schema = model::schema();
    for kind in all_kinds() {
        for (table, pointer) in kind.tables.iter().zip(["/properties", "/$defs/ObjectFile/properties"]) {
            if let Some((table, properties)) = table.as_ref().zip(schema.pointer_mut(pointer)) {
                properties[kind.name] = (table.schema)();
            }
        }
    }
    schema
}

//! A rule's `on`: checking it against the schema of its event, and matching events by it.

use std::sync::Arc;

use cuework_config::compile::Compiler;
use cuework_config::doc::{At, Decoder, Entry, Value as Written};
use cuework_config::{Code, EventPattern, EventSource, FieldTest, Name, Problem, Var, suggest};
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::Value;

use crate::protocol::{EventKind, event_names};

/// These come between steps, or only if a host asks for them.
const UNHEARD: [&str; 6] = ["action_tick", "finished", "reply", "retracted", "scene_reloaded", "state_dropped"];

/// These name an object, but are news to the whole game.
pub(super) const OF_PLAYERS: [&str; 2] = ["player_joined", "player_left"];

/// The schema of every event.
struct Schemas(Arc<Value>);

impl Default for Schemas {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        Self(Arc::new(settings.into_generator().into_root_schema_for::<EventKind>().to_value()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    min: Option<f64>,
    max: Option<f64>,
}

/// A schema, and each of its alternatives.
fn alternatives(schema: &Value) -> Vec<&Value> {
    let inner = ["oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    [schema].into_iter().chain(inner.flat_map(alternatives)).collect()
}

/// The values that a schema, or any of its alternatives, has under `keys`.
fn listed<'a>(schema: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    let values = alternatives(schema).into_iter().flat_map(|schema| keys.iter().map(move |&key| &schema[key]));
    values
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
        .filter_map(Value::as_str)
        .collect()
}

fn field_test(Entry { key, doc, .. }: &Entry, schema: &Value, problems: &mut Vec<Problem>) -> Option<FieldTest> {
    let test = match doc.value {
        Written::Table(_) => {
            let Range { min, max } = Decoder::default().decode(doc, key.as_str(), problems)?;
            FieldTest::Between([min.unwrap_or(f64::MIN), max.unwrap_or(f64::MAX)])
        }
        _ => FieldTest::Is(Decoder::default().decode(doc, key.as_str(), problems)?),
    };
    let (types, words) = (listed(schema, &["type"]), listed(schema, &["const", "enum"]));
    let kinds = [("number", "a number"), ("integer", "a number"), ("string", "text"), ("boolean", "true or false")];
    let mut kinds: Vec<_> =
        kinds.into_iter().filter(|(kind, _)| types.contains(kind)).map(|(_, words)| words).collect();
    kinds.dedup();
    let given = match &test {
        FieldTest::Is(Var::Text(_)) => "text",
        FieldTest::Is(Var::Bool(_)) => "true or false",
        _ => "a number",
    };
    let (cause, help) = match &test {
        _ if kinds.is_empty() => {
            ("cannot be tested".to_owned(), "remove it; only numbers, text, true and false can".to_owned())
        }
        _ if !kinds.contains(&given) => (format!("is never {given}"), format!("write {}", kinds.join(", or "))),
        FieldTest::Between([min, max]) if min > max => {
            ("has a `min` above its `max`".to_owned(), "swap them".to_owned())
        }
        FieldTest::Is(Var::Text(text)) if !words.is_empty() && !words.iter().any(|word| Name::new(text) == *word) => {
            (format!("is never `{text}`"), suggest(text, words, ""))
        }
        _ => return Some(test),
    };
    problems.push(Problem::new(Code::BadValue, doc.span, format!("`{key}` {cause}")).help(help));
    None
}

/// Compiles the table at `at`.
pub(crate) fn compile_pattern(compiler: &mut Compiler<'_>, at: &At<'_>) -> Option<EventPattern> {
    let Some(written) = at.doc().get("event").and_then(|event| event.as_str()) else {
        let problem = Problem::new(Code::MissingKey, at.span(), "this does not say which event it waits for");
        compiler.problems.push(problem.help(r#"write a table with an `event`, such as { event = "collision_enter" }"#));
        return None;
    };
    let heard = || event_names().into_iter().filter(|name| !UNHEARD.contains(name));
    let Some(event) = heard().find(|name| name.eq_ignore_ascii_case(written.trim())) else {
        let (cause, help) = match UNHEARD.contains(&written) {
            true => ("a rule cannot hear", "choose another; only hosts get that one".to_owned()),
            false => ("there is no event", suggest(written, heard(), "`cuework schema event` lists the events")),
        };
        compiler
            .problems
            .push(Problem::new(Code::UnknownName, at.key("event").span(), format!("{cause} `{written}`")).help(help));
        return None;
    };
    let schemas = compiler.scratch.get_or_default::<Schemas>().0.clone();
    let mut variants = schemas["oneOf"].as_array().into_iter().flatten().map(|variant| &variant["properties"]);
    let known = variants.find(|fields| fields["event"]["const"] == event).and_then(Value::as_object)?;
    let may_lack_object = known.get("object").is_none_or(|schema| listed(schema, &["type"]).contains(&"null"));
    let source = if may_lack_object || OF_PLAYERS.contains(&event) { EventSource::World } else { EventSource::Own };
    let mut pattern = EventPattern { event, source, fields: Vec::new() };
    for entry in at.doc().entries().iter().filter(|entry| entry.key.as_str() != "event") {
        let (key, others) = (entry.key.as_str(), known.keys().map(String::as_str).filter(|&key| key != "event"));
        let Some(schema) = known.get(key) else {
            let problem = Problem::new(Code::UnknownKey, entry.key_span, format!("`{event}` has no field `{key}`"));
            compiler.problems.push(problem.help(suggest(key, others, "remove it")));
            continue;
        };
        match field_test(entry, schema, &mut compiler.problems) {
            Some(FieldTest::Is(Var::Text(name))) if key == "object" => pattern.source = EventSource::Named(name.into()),
            test => pattern.fields.extend(test.map(|test| (key.to_owned(), test))),
        }
    }
    Some(pattern)
}

/// Whether an event, as it is printed, has the fields that a rule waits for.
pub(super) fn matches(pattern: &EventPattern, event: &Value) -> bool {
    pattern.fields.iter().all(|(key, test)| match (test, &event[key]) {
        (FieldTest::Between([min, max]), value) => value.as_f64().is_some_and(|number| (*min..=*max).contains(&number)),
        (FieldTest::Is(Var::Number(wanted)), value) => value.as_f64() == Some(*wanted),
        (FieldTest::Is(Var::Bool(wanted)), value) => value.as_bool() == Some(*wanted),
        (FieldTest::Is(Var::Text(wanted)), Value::String(text)) => Name::new(text) == wanted.as_str(),
        _ => false,
    })
}

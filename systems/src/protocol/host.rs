//! The commands and events of a host's systems. They travel as JSON, so that logs, scripts and servers need not know them.

use std::sync::Arc;

use cuework_actors::protocol::{Described, as_printed, plain_words};
use cuework_config::command::CommandFields;
use cuework_config::doc::{Decoder, Doc};
use cuework_config::limits::MAX_NUMBER;
use cuework_config::{Code, Name, Problem, Var, suggest};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::system::{Handler, Outcome, Step, System, host_protocols};

/// One variant of an enum of commands or events.
struct Variant {
    name: &'static str,
    schema: Value,
}

/// What a host's system can be told, and what it reports.
pub(crate) struct HostProtocol {
    system: &'static str,
    commands: Vec<Variant>,
    events: Vec<Variant>,
    check: fn(&Value) -> serde_json::Result<()>,
    route: fn(&mut Step<'_>, &Value) -> Outcome,
}

/// The variants of an enum that serde tags with the key `tag`. `()` has none.
fn variants<T: JsonSchema>(tag: &str) -> Result<Vec<Variant>, String> {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    let help = || format!("`{}` must be an enum with `#[serde(tag = \"{tag}\")]`, or `()`", T::schema_name());
    let variant = |schema: &Value| {
        let name = schema["properties"][tag]["const"].as_str().ok_or_else(help)?;
        Ok(Variant { name: String::leak(name.to_owned()), schema: schema.clone() })
    };
    match schema["oneOf"].as_array() {
        Some(variants) => variants.iter().map(variant).collect(),
        None if schema["type"] == "null" => Ok(Vec::new()),
        None => Err(help()),
    }
}

impl Variant {
    fn needs_object(&self) -> bool {
        self.schema["required"].as_array().is_some_and(|needed| needed.iter().any(|key| key == "object"))
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str())
    }
}

impl HostProtocol {
    pub fn of<S: System<Command: DeserializeOwned + JsonSchema>>() -> Result<Self, String> {
        let protocol = Self {
            system: S::NAME,
            commands: variants::<S::Command>("cmd")?,
            events: variants::<S::Event>("event")?,
            check: |command| S::Command::deserialize(command).map(drop),
            route: |step, command| {
                S::handle(step, S::Command::deserialize(command).map_err(|error| error.to_string())?)
            },
        };
        let is_taken = |variant: &&Variant| variant.keys().any(|key| ["tick", "identity"].contains(&key));
        match protocol.commands.iter().chain(&protocol.events).find(is_taken) {
            Some(variant) => Err(format!("`{}` cannot have a field `tick` or `identity`; rename it", variant.name)),
            None => Ok(protocol),
        }
    }

    pub fn command_names(&self) -> impl Iterator<Item = &'static str> {
        self.commands.iter().map(|command| command.name)
    }

    pub fn event_names(&self) -> impl Iterator<Item = &'static str> {
        self.events.iter().map(|event| event.name)
    }

    pub fn needs_object(&self, name: &str) -> bool {
        self.commands.iter().any(|command| command.name.eq_ignore_ascii_case(name) && command.needs_object())
    }
}

/// Has the schema of an enum list the host's variants too. Each has a tag of its own, so exactly one fits.
fn add_variants(schema: &mut Schema, of: fn(&HostProtocol) -> &[Variant]) {
    if let Some(Value::Array(mut variants)) = schema.remove("anyOf") {
        variants.extend(host_protocols().flat_map(of).map(|variant| variant.schema.clone()));
        schema.insert("oneOf".to_owned(), variants.into());
    }
}

pub(super) fn add_command_schemas(schema: &mut Schema) {
    add_variants(schema, |protocol| &protocol.commands);
}

pub(super) fn add_event_schemas(schema: &mut Schema) {
    add_variants(schema, |protocol| &protocol.events);
}

/// A command for a system of the host's. [`Command::from_data`](super::Command::from_data) makes one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SystemCommand {
    #[serde(skip)]
    system: &'static str,
    cmd: &'static str,
    /// Apart from the other fields, so that a keyframe can give it each object that an address matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<Name>,
    #[serde(flatten)]
    fields: Arc<Map<String, Value>>,
}

fn is_in_range(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() <= MAX_NUMBER),
        Value::Array(items) => items.iter().all(is_in_range),
        Value::Object(fields) => fields.values().all(is_in_range),
        _ => true,
    }
}

/// Turns −0 into 0, which is how JSON readers take it.
fn drop_signs_of_zero(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() && number.as_f64() == Some(0.0) => *value = 0.0.into(),
        Value::Array(items) => items.iter_mut().for_each(drop_signs_of_zero),
        Value::Object(fields) => fields.values_mut().for_each(drop_signs_of_zero),
        _ => {}
    }
}

impl SystemCommand {
    /// The name of the system that it is for.
    pub fn system(&self) -> &'static str {
        self.system
    }

    pub(super) fn name(&self) -> &'static str {
        self.cmd
    }

    pub(super) fn decode(name: &str, decoder: Decoder<'_>, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Self> {
        let (protocol, variant) = host_protocols()
            .find_map(|protocol| Some((protocol, protocol.commands.iter().find(|command| command.name == name)?)))?;
        let own = doc.filtered(|key| !decoder.other_keys.contains(&key));
        if let Some(entry) = own.entries().iter().find(|entry| variant.keys().all(|key| key != entry.key.as_str())) {
            let problem =
                Problem::new(Code::UnknownKey, entry.key_span, format!("`{name}` has no key `{}`", entry.key));
            problems.push(problem.help(suggest(entry.key.as_str(), variant.keys(), "remove it")));
            return None;
        }
        let mut fields: Map<String, Value> = decoder.decode(&own, name, problems)?;
        fields.values_mut().for_each(drop_signs_of_zero);
        let object = fields.get("object").and_then(Value::as_str).filter(|_| variant.needs_object()).map(Name::new);
        fields.retain(|key, _| object.is_none() || key != "object");
        let command = Self { system: protocol.system, cmd: variant.name, object, fields: fields.into() };
        if let Err(error) = (protocol.check)(&command.to_value()) {
            let problem = Problem::new(Code::BadValue, doc.span, format!("`{name}` is wrong: {error}"));
            problems.push(problem.help(format!("its keys are {}", Vec::from_iter(variant.keys()).join(", "))));
            return None;
        }
        Some(command)
    }

    fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("it holds only JSON")
    }

    pub(super) fn route(&self, step: &mut Step<'_>) -> Outcome {
        let protocol = host_protocols().find(|protocol| protocol.system == self.system);
        (protocol.expect("a system is never unregistered").route)(step, &self.to_value())
    }
}

#[doc(hidden)]
impl CommandFields for SystemCommand {
    fn object(&self) -> Option<&Name> {
        self.object.as_ref()
    }

    fn object_mut(&mut self) -> Option<&mut Name> {
        self.object.as_mut()
    }

    fn read_id(&self) -> Option<Var> {
        None
    }

    fn out_of_range_field(&self) -> Option<&str> {
        self.fields.iter().find(|(_, value)| !is_in_range(value)).map(|(key, _)| key.as_str())
    }

    /// It was decoded from JSON, so it is finite already.
    fn make_finite(&mut self) {}
}

/// An event of a system of the host's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SystemEvent {
    #[serde(skip)]
    name: &'static str,
    #[serde(skip)]
    object: Option<Name>,
    #[serde(flatten)]
    fields: Arc<Map<String, Value>>,
}

impl SystemEvent {
    /// It panics if no system has declared the event, which fails the step and names the system at work.
    pub(crate) fn new(event: &impl Serialize) -> Self {
        let Value::Object(fields) = as_printed(event) else { panic!("an event must be the system's own `Event`") };
        let text = |key| fields.get(key).and_then(Value::as_str);
        let name = host_protocols().flat_map(HostProtocol::event_names).find(|&name| Some(name) == text("event"));
        let name = name.expect("an event must be the system's own `Event`");
        Self { name, object: text("object").map(Name::new), fields: fields.into() }
    }

    /// It as its system's own `Event`, if it is one of those.
    pub fn parse<E: DeserializeOwned>(&self) -> Option<E> {
        E::deserialize(&*self.fields).ok()
    }
}

#[doc(hidden)]
impl Described for SystemEvent {
    fn name(&self) -> &'static str {
        self.name
    }

    fn object(&self) -> Option<&Name> {
        self.object.as_ref()
    }

    fn words(&self) -> String {
        plain_words(self)
    }
}

//! Commands as keyframes and held-over messages keep them, whoever they are for.

use std::any::Any;
use std::fmt::Debug;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::CommandFields;
use crate::Name;
use crate::tag::Address;

/// A command for an actor or for any system.
pub trait AnyCommand: Any + Debug + Send + Sync {
    /// The command's name, which is its `cmd` in JSON.
    fn name(&self) -> &'static str;

    /// The struct that holds its fields.
    fn fields(&self) -> &dyn CommandFields;

    /// The whole command in JSON.
    fn to_json(&self) -> String;
}

impl dyn AnyCommand {
    /// The object that it must name, if there is one.
    pub fn object(&self) -> Option<&Name> {
        self.fields().object()
    }

    /// The command's fields, if it is a `T`.
    pub fn get<T: CommandFields>(&self) -> Option<&T> {
        (self.fields() as &dyn Any).downcast_ref()
    }
}

#[derive(Debug)]
enum Form {
    Decoded(Box<dyn AnyCommand>),
    /// It was read from a save. Only the engine knows every command, so that decodes it.
    Json(String),
}

/// A command that waits to be given. It is saved as its JSON.
#[derive(Debug)]
pub struct StoredCommand {
    form: Form,
    /// The command's `object`, if that is an address such as `#Self`.
    pub address: Option<Address>,
}

fn address_in(object: &str) -> Option<Address> {
    object.starts_with(['#', '%']).then(|| Address::parse(object).ok()).flatten()
}

impl StoredCommand {
    /// Stores a command.
    pub fn new(command: Box<dyn AnyCommand>) -> Self {
        Self { address: command.object().and_then(|name| address_in(name.as_str())), form: Form::Decoded(command) }
    }

    /// The inverse of [`StoredCommand::to_json`].
    pub fn from_json(json: &str) -> Self {
        let fields: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
        Self { address: fields["object"].as_str().and_then(address_in), form: Form::Json(json.to_owned()) }
    }

    /// The command, unless it has come from a save.
    pub fn decoded(&self) -> Option<&dyn AnyCommand> {
        match &self.form {
            Form::Decoded(command) => Some(&**command),
            Form::Json(_) => None,
        }
    }

    /// The command's `cmd`, for a trace.
    pub fn name(&self) -> &'static str {
        self.decoded().map_or("command", AnyCommand::name)
    }

    /// The whole command in JSON.
    pub fn to_json(&self) -> String {
        match &self.form {
            Form::Decoded(command) => command.to_json(),
            Form::Json(json) => json.clone(),
        }
    }
}

impl Serialize for StoredCommand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_json())
    }
}

impl<'de> Deserialize<'de> for StoredCommand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|json| Self::from_json(&json))
    }
}

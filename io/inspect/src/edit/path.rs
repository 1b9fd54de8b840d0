//! Places in a scene's data.

use std::fmt;

use cuework_config::Name;
use cuework_config::doc::{self, Doc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One step from a table or an array into it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    /// Into an array.
    Index(usize),
    /// Into a table. Letter case does not count.
    Key(Name),
}

/// The steps from the top of a scene.
pub type Path = Vec<Step>;

impl Step {
    /// The key, or nothing for an index.
    pub fn key(&self) -> &str {
        if let Self::Key(key) = self { key.as_str() } else { "" }
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(f),
            Self::Key(key) => key.fmt(f),
        }
    }
}

pub(super) fn joined(path: &[Step], more: impl IntoIterator<Item = impl Into<Step>>) -> Path {
    path.iter().cloned().chain(more.into_iter().map(Into::into)).collect()
}

pub(super) fn shown(path: &[Step]) -> String {
    Vec::from_iter(path.iter().map(Step::to_string)).join(".")
}

/// A key as the table spells it.
pub(super) fn spelling<'a>(table: &'a Map<String, Value>, key: &'a Name) -> &'a str {
    let other = || table.keys().find(|own| *key == own.as_str());
    if table.contains_key(key.as_str()) { key.as_str() } else { other().map_or(key.as_str(), String::as_str) }
}

pub(super) fn get<'a>(value: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match (value, step) {
        (Value::Array(items), Step::Index(index)) => items.get(*index),
        (Value::Object(table), Step::Key(key)) => table.get(spelling(table, key)),
        _ => None,
    })
}

/// The place at `path`, which is made if need be. An index just past an array's end adds to it.
pub(super) fn reach<'a>(value: &'a mut Value, path: &[Step]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, step| {
        if value.is_null() {
            *value = if let Step::Index(_) = step { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
        }
        match (value, step) {
            (Value::Array(items), Step::Index(index)) => {
                items.extend((*index == items.len()).then_some(Value::Null));
                items.get_mut(*index)
            }
            (Value::Object(table), Step::Key(key)) => {
                let key = spelling(table, key).to_owned();
                Some(table.entry(key).or_insert(Value::Null))
            }
            _ => None,
        }
    })
}

pub(super) fn remove(value: &mut Value, path: &[Step]) -> Option<Value> {
    get(value, path)?;
    let (last, above) = path.split_last()?;
    match (reach(value, above)?, last) {
        (Value::Array(items), Step::Index(index)) => Some(items.remove(*index)),
        (Value::Object(table), Step::Key(key)) => {
            let key = spelling(table, key).to_owned();
            table.shift_remove(&key)
        }
        _ => None,
    }
}

/// A number that is whole has one form, however it was written.
pub(super) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

pub(super) fn plain(value: Value) -> Value {
    match value {
        Value::Number(own) if own.is_f64() => own.as_f64().map(number).unwrap_or_default(),
        Value::Array(items) => items.into_iter().map(plain).collect(),
        Value::Object(table) => table.into_iter().map(|(key, inner)| (key, plain(inner))).collect(),
        other => other,
    }
}

pub(super) fn data_of(doc: &Doc) -> Value {
    match &doc.value {
        doc::Value::Null => Value::Null,
        doc::Value::Bool(own) => (*own).into(),
        doc::Value::Int(own) => (*own).into(),
        doc::Value::Float(own) => number(*own),
        doc::Value::Text(own) => own.as_str().into(),
        doc::Value::List(items) => items.iter().map(data_of).collect(),
        doc::Value::Table(entries) => entries.iter().map(|own| (own.key.to_string(), data_of(&own.doc))).collect(),
    }
}

/// Lays `over` on `base`, as an object lies on its prefab.
pub(super) fn merge(base: &mut Value, over: &Value) {
    let (Value::Object(table), Value::Object(others)) = (&mut *base, over) else { return *base = over.clone() };
    for (key, other) in others {
        let own = spelling(table, &key.as_str().into()).to_owned();
        let own = table.entry(own).or_insert(Value::Null);
        let kind = |shape: &Value| shape.as_object().and_then(|shape| shape.keys().next().cloned());
        if ["shape", "collider"].contains(&key.as_str()) && kind(own) != kind(other) {
            *own = Value::Null;
        }
        merge(own, other);
    }
}

//! Values on their way into Lua and out of it.

use std::cmp::Ordering;

use cuework_actors::protocol::Datum;
use cuework_config::Name;
use cuework_config::limits::{MAX_SCRIPT_NESTING, MAX_SCRIPT_STATE_BYTES};
use mlua::{IntoLua, Lua, Table, Value};
use serde_json::Value as Json;

use super::budget::Budget;
use crate::protocol::Command;

/// What a key or value counts as, besides its text.
const VALUE_BYTES: usize = 16;
/// What putting one key in order counts as.
const KEY_COST: u64 = 10;

pub(super) fn from_json(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    match json {
        Json::Null => Ok(Value::Nil),
        Json::Bool(value) => value.into_lua(lua),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().into_lua(lua), |whole| whole.into_lua(lua))
        }
        Json::String(text) => text.as_str().into_lua(lua),
        Json::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            items.iter().zip(1..).try_for_each(|(item, index)| table.raw_seti(index, from_json(lua, item)?))?;
            Ok(Value::Table(table))
        }
        Json::Object(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            fields.iter().try_for_each(|(key, value)| table.raw_set(key.as_str(), from_json(lua, value)?))?;
            Ok(Value::Table(table))
        }
    }
}

/// The number of values in it.
pub(super) fn count(json: &Json) -> u64 {
    1 + match json {
        Json::Array(items) => items.iter().map(count).sum(),
        Json::Object(fields) => fields.values().map(count).sum(),
        _ => 0,
    }
}

/// Numbers, then strings by their bytes, then false and true.
fn order(a: &Value, b: &Value) -> Ordering {
    let rank = |key: &Value| match *key {
        Value::Integer(whole) => (0, whole as f64, whole),
        Value::Number(number) => (0, number, number as i64),
        Value::String(_) => (1, 0.0, 0),
        Value::Boolean(value) => (2, 0.0, value.into()),
        _ => (3, 0.0, 0),
    };
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.as_bytes()[..].cmp(&b.as_bytes()[..]),
        _ => rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal),
    }
}

/// The bytes of a string, or 0.
fn length(value: &Value) -> usize {
    value.as_string().map_or(0, |text| text.as_bytes().len())
}

fn has_order(key: &Value) -> bool {
    matches!(key, Value::Integer(_) | Value::Number(_) | Value::String(_) | Value::Boolean(_))
}

/// A table's entries, sorted. `admit` is asked before each is taken.
fn entries(table: &Table, mut admit: impl FnMut(&Value) -> mlua::Result<()>) -> mlua::Result<Vec<(Value, Value)>> {
    let mut entries = Vec::new();
    table.for_each(|key, value| admit(&key).map(|()| entries.push((key, value))))?;
    entries.sort_by(|a, b| order(&a.0, &b.0));
    Ok(entries)
}

/// A list of the keys that come after `after`, or nothing if some have no order.
pub(super) fn sorted_keys(
    lua: &Lua,
    table: &Table,
    after: &Value,
    charge: impl Fn(u64) -> mlua::Result<()>,
) -> mlua::Result<Option<Table>> {
    let entries = entries(table, |key| charge(KEY_COST + length(key) as u64 / 16))?;
    let keys = entries.iter().map(|(key, _)| key);
    let later = keys.clone().filter(|key| after.is_nil() || order(key, after).is_gt());
    keys.clone().all(has_order).then(|| lua.create_sequence_from(later)).transpose()
}

/// The first of [`sorted_keys`], without the sorting. It is true if all keys have an order.
pub(super) fn first_key(table: &Table, charge: impl Fn(u64) -> mlua::Result<()>) -> mlua::Result<(bool, Value)> {
    let (mut have_order, mut first) = (true, Value::Nil);
    table.for_each(|key: Value, _: Value| {
        have_order &= has_order(&key);
        charge(1 + length(&key) as u64 / 64)?;
        if first.is_nil() || order(&key, &first).is_lt() {
            first = key;
        }
        Ok(())
    })?;
    Ok((have_order, first))
}

/// An index that has a value while the next has none, or 0. Unlike Lua's own, it depends only on which indices have values.
pub(super) fn border(table: &Table) -> mlua::Result<i64> {
    let has = |index: i64| table.raw_get::<Value>(index).map(|value| !value.is_nil());
    let (mut low, mut high) = (0, 1);
    while low < high && has(high)? {
        (low, high) = (high, high.saturating_mul(2));
    }
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        *(if has(middle)? { &mut low } else { &mut high }) = middle;
    }
    Ok(low)
}

/// Copies values out of Lua, up to the limit.
struct Copier<'a> {
    room: usize,
    budget: &'a Budget,
}

/// The way to a value that cannot be copied, and what is wrong with it.
type Flaw = (String, String);

impl Copier<'_> {
    fn too_large() -> Flaw {
        (String::new(), format!("takes it over {MAX_SCRIPT_STATE_BYTES} bytes; keep less"))
    }

    fn copy(&mut self, value: &Value, depth: usize) -> Result<Datum, Flaw> {
        let refuse = |flaw: String| Err((String::new(), flaw));
        let bytes = VALUE_BYTES + length(value);
        self.room = self.room.checked_sub(bytes).ok_or_else(Self::too_large)?;
        match value {
            Value::Boolean(value) => Ok(Datum::Bool(*value)),
            Value::Integer(value) => Ok(Datum::Integer(*value)),
            // The bits of a NaN differ by processor.
            Value::Number(value) => Ok(Datum::Float(if value.is_nan() { f64::NAN } else { *value })),
            Value::String(text) => match text.to_str() {
                Ok(text) => Ok(Datum::Text(text.to_owned())),
                Err(_) => refuse("is not UTF-8; cut text with `utf8.offset`".to_owned()),
            },
            Value::Table(_) if depth == MAX_SCRIPT_NESTING => {
                refuse(format!("is over {MAX_SCRIPT_NESTING} tables deep; a table cannot hold itself"))
            }
            Value::Table(table) => self.table(table, depth),
            other => refuse(format!("is a {}; use only numbers, strings, booleans and tables", other.type_name())),
        }
    }

    fn table(&mut self, table: &Table, depth: usize) -> Result<Datum, Flaw> {
        self.budget.scan(table).map_err(|_| Self::too_large())?;
        // Each entry's room is held until it is copied, so that tables inside cannot list more than fits.
        let mut hold = |key: &Value| self.room.checked_sub(VALUE_BYTES + length(key)).map(|left| self.room = left);
        let entries = entries(table, |key| hold(key).ok_or(mlua::Error::StackError)).map_err(|_| Self::too_large())?;
        let copy = |(key, value): &(Value, Value)| {
            self.room += VALUE_BYTES + length(key);
            if !has_order(key) {
                return Err((
                    String::new(),
                    "has a table or a function for a key; use a number or a string".to_owned(),
                ));
            }
            let key = self.copy(key, depth)?;
            let value = self.copy(value, depth + 1).map_err(|(path, flaw)| match &key {
                Datum::Text(name) => (format!(".{name}{path}"), flaw),
                other => (format!("[{}]{path}", other.to_json()), flaw),
            })?;
            Ok((key, value))
        };
        entries.iter().map(copy).collect::<Result<_, _>>().map(Datum::Table)
    }
}

/// A copy, and what it counts as in instructions. Messages call the value `name`.
fn copy(value: &Value, name: &str, budget: &Budget) -> (Result<Datum, String>, u64) {
    let mut copier = Copier { room: MAX_SCRIPT_STATE_BYTES, budget };
    let datum = copier.copy(value, 0).map_err(|(path, flaw)| format!("`{name}{path}` {flaw}"));
    (datum, ((MAX_SCRIPT_STATE_BYTES - copier.room) / VALUE_BYTES) as u64)
}

pub(super) fn to_datum(value: &Value, name: &str) -> Result<Datum, String> {
    copy(value, name, &Budget::default()).0
}

/// The command that a table spells, and what it counts as in instructions. One that needs an object and names none is for `own`.
pub(super) fn command(table: &Value, own: &Name, budget: &Budget) -> (Result<Command, String>, u64) {
    fn is_finite(datum: &Datum) -> bool {
        match datum {
            Datum::Float(number) => number.is_finite(),
            Datum::Table(entries) => entries.iter().all(|(_, value)| is_finite(value)),
            _ => true,
        }
    }
    let (datum, cost) = copy(table, "command", budget);
    let command = datum.and_then(|datum| {
        // JSON would make it null, which is as if it were left out.
        if !is_finite(&datum) {
            return Err("the command holds a number that is not finite; check what is divided by".to_owned());
        }
        let mut json = datum.to_json();
        let is_for_object = |cmd| crate::protocol::needs_object(cmd) || (cmd == "query" && json["system"].is_null());
        if json["cmd"].as_str().is_some_and(is_for_object) && json["object"].is_null() {
            json["object"] = own.as_str().into();
        }
        // Lua cannot tell an empty list from an empty table.
        if json["tags"].as_object().is_some_and(serde_json::Map::is_empty) {
            json["tags"] = Json::Array(Vec::new());
        }
        json.to_string().parse()
    });
    (command, cost)
}

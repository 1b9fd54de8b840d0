//! New keys and values, written as a designer would.

use serde_json::Value;

use crate::edit::path::Step;

pub fn key(key: &str, is_json: bool) -> String {
    if is_json { Value::from(key).to_string() } else { toml_edit::Key::new(key).to_string() }
}

fn dotted(path: &[Step]) -> String {
    let keys = path.iter().filter(|step| matches!(step, Step::Key(_))).map(|step| key(step.key(), false));
    Vec::from_iter(keys).join(".")
}

pub fn value(data: &Value, is_json: bool) -> String {
    match data {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| value(item, is_json))).join(", "))
        }
        Value::Object(table) if !table.is_empty() => {
            let entries = table.iter().map(|(key, inner)| entry(&[key.as_str().into()], inner, is_json));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        // A line break in a string is escaped, so that it stays whatever the file's line ends are.
        Value::String(text) if !is_json && !text.contains(['\n', '\r']) => toml_edit::Value::from(text).to_string(),
        other => other.to_string().replace('\u{7f}', "\\u007f"),
    }
}

/// A value under the keys of `path`, or by itself if that is an index.
pub fn entry(path: &[Step], data: &Value, is_json: bool) -> String {
    match (path, data) {
        ([] | [Step::Index(_), ..], _) => value(data, is_json),
        ([last], _) if is_json => format!("{}: {}", key(last.key(), true), value(data, true)),
        ([first, rest @ ..], _) if is_json => format!("{}: {{ {} }}", key(first.key(), true), entry(rest, data, true)),
        (_, Value::Object(table)) if table.len() == 1 => {
            let only = table.iter().map(|(key, inner)| entry(&[path, &[key.as_str().into()]].concat(), inner, false));
            only.collect()
        }
        _ => format!("{} = {}", dotted(path), value(data, false)),
    }
}

/// The lines of a table in a section. Named things, such as nodes, get one each.
pub fn lines(path: &[Step], data: &Value) -> Vec<String> {
    match data
        .as_object()
        .filter(|table| !table.is_empty() && (path.is_empty() || table.values().all(Value::is_object)))
    {
        Some(table) if path.len() < 2 => {
            table.iter().flat_map(|(key, inner)| lines(&[path, &[key.as_str().into()]].concat(), inner)).collect()
        }
        _ if path.is_empty() => Vec::new(),
        _ => vec![entry(path, data, false)],
    }
}

pub fn header(path: &[Step]) -> String {
    if let Some(Step::Index(_)) = path.last() { format!("[[{}]]", dotted(path)) } else { format!("[{}]", dotted(path)) }
}

//! Text to [`Doc`].

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Doc, Entry, Value, pasted};
use crate::limits::MAX_NESTING;
use crate::{Code, Name, Problem, Span};

/// For a path that was written with backslashes.
pub(crate) const ESCAPES: &str = r"between double quotes, `\` begins an escape; write `/` or `\\`";

fn too_deep(span: Span) -> Problem {
    let message = format!("tables and arrays are nested more than {MAX_NESTING} deep");
    Problem::new(Code::Limit, span, message).help("remove the extra brackets")
}

/// Parses TOML whose spans begin at `base`. Gives nothing if the syntax is wrong.
pub fn parse_toml(text: &str, base: u32, problems: &mut Vec<Problem>) -> Option<Doc> {
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut line_end = 0;
    for error in &errors {
        let range = error.span().unwrap_or(0..0);
        // Later errors on a line are echoes of its first.
        if range.start >= line_end {
            line_end =
                text.get(range.start..).and_then(|rest| rest.find('\n')).map_or(text.len(), |n| range.start + n) + 1;
            let problem = if error.message().contains("duplicate") {
                let key = text.get(range.clone()).unwrap_or_default();
                Problem::new(Code::Duplicate, Span::within(base, range), format!("`{key}` is defined twice"))
                    .help("rename one, or remove it")
            } else if error.message().contains("recurs") {
                too_deep(Span::within(base, range))
            } else if let Some(problem) = pasted::problem(text, range.start, base) {
                problem
            } else {
                let is_escape = error.message().contains("escape") || error.message().contains("unicode");
                Problem::new(Code::Syntax, Span::within(base, range), error.message()).help(if is_escape {
                    ESCAPES
                } else {
                    "this is TOML: quote text, and close every bracket and quote"
                })
            };
            problems.push(problem);
        }
    }
    let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    errors.is_empty().then(|| Builder { text, base, problems }.toml(root, 0))
}

/// Parses JSON whose spans begin at `base`. Gives nothing if the syntax is wrong.
pub fn parse_json(text: &str, base: u32, problems: &mut Vec<Problem>) -> Option<Doc> {
    let mut builder = Builder { text, base, problems };
    builder.read_json::<&RawValue>(text).map(|raw| builder.json(raw, 0))
}

struct Builder<'a> {
    text: &'a str,
    base: u32,
    problems: &'a mut Vec<Problem>,
}

impl<'a> Builder<'a> {
    fn toml(&mut self, value: Spanned<DeValue<'_>>, depth: usize) -> Doc {
        let span = Span::within(self.base, value.span());
        let value = match value.into_inner() {
            _ if depth > MAX_NESTING => self.too_deep(span),
            DeValue::String(text) => Value::Text(text.as_ref().into()),
            DeValue::Integer(int) => i64::from_str_radix(int.as_str(), int.radix())
                .map_or_else(|_| Value::Float(int.as_str().parse().unwrap_or(f64::INFINITY)), Value::Int),
            DeValue::Float(float) => Value::Float(float.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Boolean(value) => Value::Bool(value),
            DeValue::Datetime(date) => Value::Text(date.to_string().into()),
            DeValue::Array(items) => Value::List(items.into_iter().map(|item| self.toml(item, depth + 1)).collect()),
            DeValue::Table(table) => {
                let entry = |(key, value): (Spanned<std::borrow::Cow<'_, str>>, _)| Entry {
                    key: Name::new(key.get_ref()),
                    key_span: Span::within(self.base, key.span()),
                    doc: self.toml(value, depth + 1),
                };
                let entries = table.into_iter().map(entry).collect();
                self.table(entries)
            }
        };
        Doc { span, value }
    }

    /// serde_json gives no spans, but a raw value is a slice of the text, so its address is one.
    fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::within(self.base, start..start + part.len())
    }

    fn read_json<T: Deserialize<'a>>(&mut self, part: &'a str) -> Option<T> {
        let error = match serde_json::from_str(part) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let line_start: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = line_start + error.column().saturating_sub(1);
        if let Some(problem) = pasted::problem(part, offset, self.span_of(part).start) {
            self.problems.push(problem);
            return None;
        }
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let problem = Problem::new(Code::Syntax, Span::within(self.span_of(part).start, offset..offset + 1), cause);
        let usual = "this is JSON: use double quotes, and no comments or trailing commas";
        self.problems.push(problem.help(if cause.contains("escape") { ESCAPES } else { usual }));
        None
    }

    fn json(&mut self, raw: &'a RawValue, depth: usize) -> Doc {
        let (text, span) = (raw.get(), self.span_of(raw.get()));
        let value = match text.as_bytes()[0] {
            _ if depth > MAX_NESTING => self.too_deep(span),
            b'{' => {
                let RawEntries(raw_entries) = self.read_json(text).unwrap_or_default();
                let mut entries = Vec::with_capacity(raw_entries.len());
                for (key, value) in raw_entries {
                    let (key, doc) = (self.json(key, 0), self.json(value, depth + 1));
                    entries.push(Entry { key: key.as_str().unwrap_or_default().into(), key_span: key.span, doc });
                }
                self.table(entries)
            }
            b'[' => {
                let items: Vec<&RawValue> = self.read_json(text).unwrap_or_default();
                Value::List(items.into_iter().map(|item| self.json(item, depth + 1)).collect())
            }
            b'"' if text.contains('\\') => Value::Text(self.read_json::<String>(text).unwrap_or_default().into()),
            b'"' => Value::Text(text[1..text.len() - 1].into()),
            b'n' => Value::Null,
            b't' | b'f' => Value::Bool(text == "true"),
            _ => text.parse().map_or_else(|_| Value::Float(text.parse().unwrap_or(f64::NAN)), Value::Int),
        };
        Doc { span, value }
    }

    fn too_deep(&mut self, span: Span) -> Value {
        self.problems.push(too_deep(span));
        Value::Null
    }

    fn table(&mut self, mut entries: Vec<Entry>) -> Value {
        let mut seen = FxHashMap::default();
        let mut repeats = Vec::new();
        for (index, Entry { key, key_span, .. }) in entries.iter().enumerate() {
            if let Some(first) = seen.insert(key, key.as_str()) {
                let aside =
                    if first == key.as_str() { String::new() } else { format!(", the first time as `{first}`") };
                let problem = Problem::new(Code::Duplicate, *key_span, format!("`{key}` is defined twice{aside}"));
                self.problems.push(problem.help("rename one: letter case and the way an accent is typed do not count"));
                repeats.push(index);
            }
        }
        let mut indices = 0..;
        entries.retain(|_| indices.next().is_some_and(|index| repeats.binary_search(&index).is_err()));
        Value::Table(entries)
    }
}

/// A JSON object's keys and values, unparsed, in order and with any repeats.
#[derive(Default)]
struct RawEntries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for RawEntries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for RawEntries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

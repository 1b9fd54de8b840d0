//! A TOML or JSON document that remembers its order and where each part was written.

mod decode;
mod parse;
pub mod pasted;
mod path;

use std::hash::{Hash, Hasher};

use smol_str::SmolStr;

pub use decode::{Decoder, fields_of};
pub(crate) use parse::ESCAPES;
pub use parse::{parse_json, parse_toml};
pub use path::At;

use crate::{Name, Span};

/// A value and its place.
#[derive(Clone, Debug)]
pub struct Doc {
    /// The place.
    pub span: Span,
    /// The value.
    pub value: Value,
}

/// What TOML and JSON have in common.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(SmolStr),
    List(Vec<Doc>),
    Table(Vec<Entry>),
}

/// One key of a table.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key.
    pub key: Name,
    /// Where the key was written.
    pub key_span: Span,
    /// The key's value.
    pub doc: Doc,
}

impl Doc {
    /// A table of these entries.
    pub fn table(span: Span, entries: Vec<Entry>) -> Self {
        Self { span, value: Value::Table(entries) }
    }

    /// The entries of a table; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Doc] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The entry with exactly this key.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key.as_str() == key)
    }

    /// The value under exactly this key.
    pub fn get(&self, key: &str) -> Option<&Doc> {
        self.entry(key).map(|entry| &entry.doc)
    }

    /// Takes out the entry with exactly this key.
    pub fn remove(&mut self, key: &str) -> Option<Entry> {
        let Value::Table(entries) = &mut self.value else { return None };
        entries.iter().position(|entry| entry.key.as_str() == key).map(|index| entries.remove(index))
    }

    /// The text, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// A table of the entries whose keys pass `keep`.
    #[must_use]
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self::table(self.span, self.entries().iter().filter(|entry| keep(entry.key.as_str())).cloned().collect())
    }

    /// Lays `over` on this: tables merge key by key, and anything else is replaced.
    pub fn merge(&mut self, over: &Doc) {
        let (Value::Table(entries), Value::Table(others)) = (&mut self.value, &over.value) else {
            *self = over.clone();
            return;
        };
        if is_other_shape(entries, others) {
            entries.clear();
        }
        self.span = over.span;
        let inherited = entries.len();
        for other in others {
            match entries[..inherited].iter_mut().find(|entry| entry.key == other.key) {
                Some(entry) => entry.doc.merge(&other.doc),
                None => entries.push(other.clone()),
            }
        }
    }

    /// The number of values in it, itself among them.
    pub fn size(&self) -> usize {
        1 + self.items().iter().chain(self.entries().iter().map(|entry| &entry.doc)).map(Self::size).sum::<usize>()
    }

    /// A hash of what it says, whatever the format, the order of keys, the letter case or the spelling of numbers.
    pub fn semantic_hash(&self) -> u64 {
        let mix = |a: u64, b: u64| xxhash_rust::xxh3::xxh3_64_with_seed(&a.to_le_bytes(), b);
        match &self.value {
            Value::Null => 0,
            Value::Bool(value) => mix(u64::from(*value), 1),
            Value::Int(value) => mix((*value as f64).to_bits(), 2),
            Value::Float(value) => mix((value + 0.0).to_bits(), 2),
            Value::Text(text) => Name::new(&text.trim().replace('\\', "/")).folded_hash(),
            Value::List(items) => items.iter().fold(3, |sum, item| mix(item.semantic_hash(), sum)),
            Value::Table(entries) => entries
                .iter()
                .map(|entry| mix(entry.doc.semantic_hash(), entry.key.folded_hash()))
                .fold(4, u64::wrapping_add),
        }
    }

    /// Feeds the contents, but not their places, to `hasher`.
    pub fn hash_contents(&self, hasher: &mut impl Hasher) {
        std::mem::discriminant(&self.value).hash(hasher);
        match &self.value {
            Value::Null => {}
            Value::Bool(value) => value.hash(hasher),
            Value::Int(value) => value.hash(hasher),
            Value::Float(value) => value.to_bits().hash(hasher),
            Value::Text(text) => text.hash(hasher),
            Value::List(items) => {
                items.len().hash(hasher);
                items.iter().for_each(|item| item.hash_contents(hasher));
            }
            Value::Table(entries) => {
                entries.len().hash(hasher);
                for entry in entries {
                    entry.key.as_str().hash(hasher);
                    entry.doc.hash_contents(hasher);
                }
            }
        }
    }
}

/// A shape is a table of one key, so a sphere over a box replaces it rather than making a table of two.
fn is_other_shape(base: &[Entry], over: &[Entry]) -> bool {
    let is_shape = |entry: &Entry| match (entry.key.as_str(), &entry.doc.value) {
        ("box", Value::List(_)) | ("sphere", Value::Int(_) | Value::Float(_)) | ("mesh" | "convex", Value::Text(_)) => {
            true
        }
        ("capsule" | "cylinder", _) => entry.doc.get("radius").or(entry.doc.get("height")).is_some(),
        _ => false,
    };
    matches!((base, over), ([old], [new]) if old.key != new.key && is_shape(old) && is_shape(new))
}

//! [`Doc`] to any serde type, reporting every fault rather than the first.
//!
//! serde stops at an error. So the value at fault is set aside, as if it had not been written, and decoding starts again.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Unexpected, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::{Doc, Entry, Value};
use crate::limits::{MAX_FAULTS, MAX_NUMBER};
use crate::{Code, Problem, Span, suggest};

/// How to decode one table.
#[derive(Clone, Copy, Default)]
pub struct Decoder<'a> {
    /// Keys of the outermost table that are someone else's to read.
    pub other_keys: &'a [&'static str],
    /// For each kind of inner table that has keys of someone else's: its own keys, and then those.
    pub nested_keys: &'a [[&'a [&'static str]; 2]],
    /// Lets numbers of any size through, for a caller that refuses them in its own way.
    pub any_number: bool,
}

impl Decoder<'_> {
    /// Decodes what can be decoded of `doc`, which messages call `what`, and adds the rest to `problems`.
    pub fn decode<T: DeserializeOwned>(self, doc: &Doc, what: &str, problems: &mut Vec<Problem>) -> Option<T> {
        let mut set_aside = Vec::new();
        loop {
            let pass = Pass { decoder: self, root: doc, set_aside: &set_aside, unknown: RefCell::default() };
            let result = Cursor { doc, key: what, pass: &pass }.read(std::marker::PhantomData::<T>);
            let unknown = pass.unknown.into_inner();
            let error = match result {
                Ok(value) => {
                    problems.extend(unknown);
                    return Some(value);
                }
                Err(error) => error,
            };
            let culprit = error.culprit.unwrap_or(doc);
            if !error.is_echo {
                problems.push(*error.problem);
            }
            if std::ptr::eq(culprit, doc) || set_aside.len() >= MAX_FAULTS {
                problems.extend(unknown);
                return None;
            }
            set_aside.push(culprit);
        }
    }
}

struct Pass<'a> {
    decoder: Decoder<'a>,
    root: &'a Doc,
    set_aside: &'a [*const Doc],
    unknown: RefCell<Vec<Problem>>,
}

impl Pass<'_> {
    fn is_set_aside(&self, doc: &Doc) -> bool {
        self.set_aside.contains(&std::ptr::from_ref(doc))
    }
}

#[derive(Debug)]
struct Error {
    problem: Box<Problem>,
    /// The innermost value that failed. It is only ever compared.
    culprit: Option<*const Doc>,
    /// The key or length that is wanted, if that is what is wrong.
    missing: Option<&'static str>,
    /// Something is missing only because it was set aside, which has been reported.
    is_echo: bool,
}

impl Error {
    fn new(code: Code, message: String, help: String) -> Self {
        let problem = Box::new(Problem::new(code, Span::default(), message).help(help));
        Self { problem, culprit: None, missing: None, is_echo: false }
    }

    fn instead(found: impl fmt::Display, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "f32" | "f64" => "a number",
            "u8" => "a whole number from 0 to 255",
            "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
            "i64" => "a whole number",
            "a boolean" => "true or false",
            "a string" => "text in quotes",
            "a sequence" => "an array, in square brackets",
            other if other == "a map" || other.starts_with("struct ") => "a table of keys",
            other => other,
        };
        Self::new(Code::BadValue, format!("cannot be {found}"), format!("write {expected}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem.message)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Code::BadValue, format!("is wrong: {message}"), String::new())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match found {
            Unexpected::Bool(value) => Self::instead(value, expected),
            Unexpected::Signed(value) => Self::instead(value, expected),
            Unexpected::Float(value) if value.abs() > MAX_NUMBER => Self::instead(format!("{value:e}"), expected),
            Unexpected::Float(value) => Self::instead(value, expected),
            Unexpected::Str(text) => Self::instead(format!("\"{text:.80}\""), expected),
            Unexpected::Seq => Self::instead("an array", expected),
            Unexpected::Map => Self::instead("a table", expected),
            Unexpected::Unit => Self::instead("null", expected),
            other => Self::instead(other, expected),
        }
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self { missing: Some(""), ..Self::instead(format!("an array of length {length}"), expected) }
    }

    fn unknown_variant(written: &str, known: &'static [&'static str]) -> Self {
        let help = suggest(written, known.iter().copied(), "`cuework schema` lists the values");
        Self::new(Code::BadValue, format!("cannot be `{written}`"), help)
    }

    /// Only a table that might have been an array gets here. Others report every unknown key without failing.
    fn unknown_field(written: &str, known: &'static [&'static str]) -> Self {
        let help = suggest(written, known.iter().copied(), "`cuework schema` lists the keys");
        Self::new(Code::UnknownKey, format!("has an unknown key `{written}`"), help)
    }

    fn missing_field(key: &'static str) -> Self {
        Self { missing: Some(key), ..Self::new(Code::MissingKey, format!("has no `{key}`"), format!("add `{key}`")) }
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    doc: &'a Doc,
    /// The nearest key, which messages name.
    key: &'a str,
    pass: &'a Pass<'a>,
}

impl<'a> Cursor<'a> {
    fn read<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self).map_err(|mut error| {
            if error.culprit.is_none() {
                error.culprit = Some(self.doc);
                error.problem.span = self.doc.span;
                error.problem.message = format!("`{}` {}", self.key, error.problem.message);
                error.is_echo = error.missing.is_some_and(|key| {
                    self.doc.items().iter().chain(self.doc.get(key)).any(|part| self.pass.is_set_aside(part))
                });
            }
            error
        })
    }

    fn number<V: Visitor<'a>>(self, value: f64, visitor: V) -> Result<V::Value, Error> {
        if value.abs() <= MAX_NUMBER || self.pass.decoder.any_number {
            return visitor.visit_f64(value);
        }
        Err(de::Error::invalid_value(Unexpected::Float(value), &"a finite number between -1e9 and 1e9"))
    }

    fn table<V: Visitor<'a>>(self, fields: Option<&'static [&'static str]>, visitor: V) -> Result<V::Value, Error> {
        match &self.doc.value {
            Value::Table(entries) => visitor.visit_map(Table { at: self, entries: entries.iter(), fields, next: None }),
            Value::List(_) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.doc.value {
                // Spreadsheets and some JSON writers spell 30 as 30.0.
                Value::Float(value) if value.fract() == 0.0 && value.abs() < 1e15 => visitor.visit_i64(value as i64),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for Cursor<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.doc.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Int(value) => visitor.visit_i64(*value),
            Value::Float(value) => self.number(*value, visitor),
            Value::Text(text) => visitor.visit_borrowed_str(text),
            Value::List(items) => visitor.visit_seq(List { at: self, items: items.iter() }),
            Value::Table(_) => self.table(None, visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.doc.value {
            Value::Int(value) => self.number(value as f64, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.doc.value, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        match &self.doc.value {
            Value::List(items) if items.len() != length => Err(de::Error::invalid_length(items.len(), &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.table(Some(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.doc.entries() {
            entries @ [only] => {
                let table = Table { at: self, entries: entries.iter(), fields: None, next: None };
                let is_echo = self.pass.is_set_aside(&only.doc);
                let result = visitor.visit_enum(MapAccessDeserializer::new(table));
                result
                    .map_err(|error| if is_echo { Error { missing: variant(variants, only), ..error } } else { error })
            }
            _ => {
                let help = format!("write a table with one key: `{}`", variants.join("`, `"));
                Err(Error::new(Code::BadValue, "must say which kind it is".to_owned(), help))
            }
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    whole_numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i64);

    forward_to_deserialize_any! {
        <V: Visitor<'a>> bool i8 i16 i32 char str string bytes byte_buf unit unit_struct seq tuple_struct map identifier
    }
}

fn variant(variants: &'static [&'static str], entry: &Entry) -> Option<&'static str> {
    variants.iter().copied().find(|variant| *variant == entry.key.as_str())
}

struct List<'a> {
    at: Cursor<'a>,
    items: std::slice::Iter<'a, Doc>,
}

impl<'a> de::SeqAccess<'a> for List<'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let item = self.items.find(|item| !self.at.pass.is_set_aside(item));
        item.map(|doc| Cursor { doc, ..self.at }.read(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

struct Table<'a> {
    at: Cursor<'a>,
    entries: std::slice::Iter<'a, Entry>,
    /// The keys that a struct takes; a map takes any.
    fields: Option<&'static [&'static str]>,
    next: Option<Cursor<'a>>,
}

impl<'a> de::MapAccess<'a> for Table<'a> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let pass = self.at.pass;
        for Entry { key, key_span, doc } in self.entries.by_ref().filter(|entry| !pass.is_set_aside(&entry.doc)) {
            let key = key.as_str();
            match self.fields {
                Some(fields) if !fields.contains(&key) => {
                    let nested = || {
                        pass.decoder
                            .nested_keys
                            .iter()
                            .find(|[own, _]| *own == fields)
                            .map_or(&[][..], |[_, others]| others)
                    };
                    let others = if std::ptr::eq(self.at.doc, pass.root) { pass.decoder.other_keys } else { nested() };
                    if !others.contains(&key) {
                        let help =
                            suggest(key, fields.iter().chain(others).copied(), "`cuework schema` lists the keys");
                        let problem = Problem::new(Code::UnknownKey, *key_span, format!("unknown key `{key}`"));
                        pass.unknown.borrow_mut().push(problem.help(help));
                    }
                }
                _ => {
                    self.next = Some(Cursor { doc, key, pass });
                    return seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some);
                }
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next.take().ok_or_else(|| <Error as de::Error>::custom("a value has no key"))?.read(seed)
    }
}

/// The keys that the struct `T` takes.
pub fn fields_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Probe<'a>(&'a Cell<&'static [&'static str]>);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom(""))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &'static str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            self.0.set(fields);
            self.deserialize_any(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let fields = Cell::new(&[][..]);
    let _always_fails = T::deserialize(Probe(&fields));
    fields.get()
}

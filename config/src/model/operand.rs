//! The values in a text animation, which may be written in several ways or left to a parameter.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer};

use crate::limits::MAX_NUMBER;
use crate::{Color, Name};

/// The value of a parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Param {
    /// True or false.
    Bool(bool),
    /// Whole or not.
    Number(f64),
    /// A 2-vector.
    Pair([f64; 2]),
    /// A vector, or a colour without its alpha.
    Triple([f64; 3]),
    /// A linear colour.
    Color([f64; 4]),
}

impl Param {
    const EXPECTED: &str = "a number, true or false, an array of 2 to 4 numbers, or \"#rrggbb\"";

    /// Its numbers.
    pub fn numbers(&self) -> &[f64] {
        match self {
            Self::Bool(_) => &[],
            Self::Number(number) => std::slice::from_ref(number),
            Self::Pair(numbers) => numbers,
            Self::Triple(numbers) => numbers,
            Self::Color(numbers) => numbers,
        }
    }

    /// The value that these numbers make, if there are one to four.
    pub fn of_numbers(numbers: &[f64]) -> Option<Self> {
        match *numbers {
            _ if !numbers.iter().all(|number| number.abs() <= MAX_NUMBER) => None,
            [number] => Some(Self::Number(number)),
            [x, y] => Some(Self::Pair([x, y])),
            [x, y, z] => Some(Self::Triple([x, y, z])),
            [r, g, b, a] => Some(Self::Color([r, g, b, a])),
            _ => None,
        }
    }

    /// Reads an attribute of a tag: `4`, `true`, `#ff8000`, `1, 2` or `[1, 2]`.
    pub fn parse(text: &str) -> Option<Self> {
        let list = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
        let numbers = || list.split([',', ' ']).filter(|part| !part.is_empty()).map(|part| part.parse().ok());
        match list.to_ascii_lowercase().parse() {
            Ok(flag) => Some(Self::Bool(flag)),
            Err(_) if list.starts_with('#') => Color::from_hex(list).map(|color| Self::Color(color.0.map(f64::from))),
            Err(_) => Self::of_numbers(&numbers().collect::<Option<Vec<f64>>>()?),
        }
    }

    /// How an attribute of this type is written.
    pub fn example(&self) -> &'static str {
        match self {
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number between -1e9 and 1e9",
            Self::Pair(_) => "two numbers, such as [4, 0]",
            Self::Triple(_) | Self::Color(_) => "a vector or colour, such as [1, 0.5, 0] or \"#ff8000\"",
        }
    }

    /// The type, as a message would name it. One parameter may replace another of the same.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Pair(_) => "two numbers",
            Self::Triple(_) | Self::Color(_) => "a vector or colour",
        }
    }
}

/// A value, or a parameter that stands for one.
#[derive(Clone, Debug)]
pub enum Operand {
    /// As written.
    Value(Param),
    /// `$name`, or `$name.x` for one of its numbers.
    Named(Name),
    /// An array, in which each number may be a parameter.
    List(Vec<Operand>),
}

impl<'de> Deserialize<'de> for Operand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader { allows_names: true })
    }
}

impl<'de> Deserialize<'de> for Param {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_any(Reader { allows_names: false })? {
            Operand::Value(value) => Ok(value),
            _ => Err(de::Error::invalid_type(Unexpected::Seq, &Self::EXPECTED)),
        }
    }
}

struct Reader {
    allows_names: bool,
}

impl<'de> de::Visitor<'de> for Reader {
    type Value = Operand;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.allows_names { "a value, or a parameter such as \"$height\"" } else { Param::EXPECTED })
    }

    fn visit_bool<E>(self, value: bool) -> Result<Operand, E> {
        Ok(Operand::Value(Param::Bool(value)))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Operand, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Operand, E> {
        let refuse = || E::invalid_value(Unexpected::Float(value), &"a finite number between -1e9 and 1e9");
        Param::of_numbers(&[value]).map(Operand::Value).ok_or_else(refuse)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Operand, E> {
        let name = text.trim().strip_prefix('$').filter(|_| self.allows_names).map(|name| Operand::Named(name.into()));
        let color = || Color::from_hex(text).map(|color| Operand::Value(Param::Color(color.0.map(f64::from))));
        name.or_else(color).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Operand, A::Error> {
        let items = SeqAccessDeserializer::new(items);
        let (length, operand) = if self.allows_names {
            Vec::deserialize(items).map(|parts| (parts.len(), Some(Operand::List(parts))))?
        } else {
            Vec::deserialize(items).map(|numbers| (numbers.len(), Param::of_numbers(&numbers).map(Operand::Value)))?
        };
        operand
            .filter(|_| (2..=4).contains(&length))
            .ok_or_else(|| de::Error::invalid_length(length, &"2 to 4 numbers"))
    }
}

impl JsonSchema for Param {
    fn schema_name() -> Cow<'static, str> {
        "Param".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A number, a flag, a vector or a colour.",
            "oneOf": [
                { "type": ["number", "boolean"] },
                { "type": "array", "items": { "type": "number" }, "minItems": 2, "maxItems": 4 },
                { "type": "string", "pattern": "^#([0-9a-fA-F]{6}|[0-9a-fA-F]{8})$" },
            ],
        })
    }
}

impl JsonSchema for Operand {
    fn schema_name() -> Cow<'static, str> {
        "Operand".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A value, or a parameter such as \"$height\" or \"$tint.r\".",
            "oneOf": [
                { "type": ["number", "boolean"] },
                { "type": "array", "items": { "type": ["number", "string"] }, "minItems": 2, "maxItems": 4 },
                { "type": "string", "pattern": "^[$#]" },
            ],
        })
    }
}

choice! {
    /// How a curve gets from a key to the next.
    Interp { Linear = "linear", Constant = "constant", Cubic = "cubic" }
}

/// A key of a curve.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FullKey {
    /// Seconds.
    pub time: Operand,
    /// The channel's value.
    pub value: Operand,
    /// Governs the segment after this key. Default `linear`.
    #[serde(default)]
    pub interp: Interp,
    /// The slope into it, in value per second. Default: from its neighbours, and 0 at either end.
    pub arrive: Option<Operand>,
    /// The slope out of it, likewise.
    pub leave: Option<Operand>,
    /// The share of the segment before that its handle spans, from 0 to 1. Default 1/3.
    pub arrive_weight: Option<Operand>,
    /// The same for the segment after.
    pub leave_weight: Option<Operand>,
}

/// A key, written in full or as `[time, value]`.
#[derive(Clone, Debug)]
pub struct Key(pub FullKey);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = FullKey;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a key: [time, value], or a table with `time` and `value`")
            }
            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<FullKey, A::Error> {
                let items = Vec::<Operand>::deserialize(SeqAccessDeserializer::new(items))?;
                let [time, value] =
                    items.try_into().map_err(|items: Vec<_>| de::Error::invalid_length(items.len(), &self))?;
                let (interp, [arrive, leave, arrive_weight, leave_weight]) = (Interp::Linear, [const { None }; 4]);
                Ok(FullKey { time, value, interp, arrive, leave, arrive_weight, leave_weight })
            }
            fn visit_map<A: de::MapAccess<'de>>(self, entries: A) -> Result<FullKey, A::Error> {
                FullKey::deserialize(MapAccessDeserializer::new(entries))
            }
        }
        deserializer.deserialize_any(Visitor).map(Self)
    }
}

impl JsonSchema for Key {
    fn schema_name() -> Cow<'static, str> {
        "Key".into()
    }
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "oneOf": [generator.subschema_for::<[Operand; 2]>(), generator.subschema_for::<FullKey>()] })
    }
}

//! Values that may be written in more than one way.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Linear red, green, blue and alpha.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Color(pub [f32; 4]);

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self([1.0; 4]);

    /// The colour without its alpha.
    pub fn rgb(self) -> [f32; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }

    /// Reads `#rrggbb` or `#rrggbbaa`.
    #[doc(hidden)]
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits = text.trim().strip_prefix('#').filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
        let value = u32::from_str_radix(digits, 16).ok()?;
        let [r, g, b, a] = match digits.len() {
            6 => value << 8 | 0xff,
            8 => value,
            _ => return None,
        }
        .to_be_bytes()
        .map(|byte| f32::from(byte) / 255.0);
        let linear = |c: f32| if c <= 0.04045 { c / 12.92 } else { libm::powf((c + 0.055) / 1.055, 2.4) };
        Some(Self([linear(r), linear(g), linear(b), a]))
    }
}

impl From<[f32; 4]> for Color {
    fn from(linear: [f32; 4]) -> Self {
        Self(linear)
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Color;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a colour: [r, g, b], [r, g, b, a], \"#rrggbb\" or \"#rrggbbaa\"")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Color, E> {
                Color::from_hex(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
            }
            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Color, A::Error> {
                match Vec::<f32>::deserialize(de::value::SeqAccessDeserializer::new(items))?[..] {
                    [r, g, b] => Ok(Color([r, g, b, 1.0])),
                    [r, g, b, a] => Ok(Color([r, g, b, a])),
                    ref other => Err(de::Error::invalid_length(other.len(), &self)),
                }
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

impl JsonSchema for Color {
    fn schema_name() -> Cow<'static, str> {
        "Color".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Linear components, or sRGB in hexadecimal.",
            "oneOf": [
                { "type": "array", "items": { "type": "number" }, "minItems": 3, "maxItems": 4 },
                { "type": "string", "pattern": "^#([0-9a-fA-F]{6}|[0-9a-fA-F]{8})$" },
            ],
        })
    }
}

/// The value of a variable.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(untagged)]
#[non_exhaustive]
pub enum Var {
    /// True or false.
    Bool(bool),
    /// A finite number.
    Number(f64),
    /// Text, compared exactly.
    Text(String),
}

impl Var {
    /// The type, as a message would name it.
    #[doc(hidden)]
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
        }
    }
}

impl From<bool> for Var {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<f64> for Var {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<i32> for Var {
    fn from(value: i32) -> Self {
        Self::Number(value.into())
    }
}

impl From<&str> for Var {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl From<String> for Var {
    fn from(value: String) -> Self {
        Self::Text(value)
    }
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

/// The form for formats that do not describe themselves, and so need to be told the type.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Var")]
enum Tagged {
    Bool(bool),
    Number(f64),
    Text(String),
}

impl Serialize for Var {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;
        match self {
            _ if !serializer.is_human_readable() => Tagged::serialize(self, serializer),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(n) if n.fract() == 0.0 && n.abs() <= EXACT_INTEGERS => serializer.serialize_i64(*n as i64),
            Self::Number(value) => serializer.serialize_f64(*value),
            Self::Text(value) => serializer.serialize_str(value),
        }
    }
}

impl<'de> Deserialize<'de> for Var {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Var;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("true, false, a number or text")
            }
            fn visit_bool<E>(self, value: bool) -> Result<Var, E> {
                Ok(value.into())
            }
            fn visit_i64<E>(self, value: i64) -> Result<Var, E> {
                Ok(Var::Number(value as f64))
            }
            fn visit_u64<E>(self, value: u64) -> Result<Var, E> {
                Ok(Var::Number(value as f64))
            }
            fn visit_f64<E>(self, value: f64) -> Result<Var, E> {
                Ok(value.into())
            }
            fn visit_str<E>(self, value: &str) -> Result<Var, E> {
                Ok(value.into())
            }
        }
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Visitor)
        } else {
            Tagged::deserialize(deserializer)
        }
    }
}

/// Where an agent goes: a point in the world, or an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a point such as [1, 0, 2], or the name of an object")]
#[non_exhaustive]
pub enum Destination {
    /// Metres.
    Point([f32; 3]),
    /// An object's Root, wherever that goes.
    Object(crate::Name),
}

impl From<[f32; 3]> for Destination {
    fn from(point: [f32; 3]) -> Self {
        Self::Point(point)
    }
}

impl From<&str> for Destination {
    fn from(object: &str) -> Self {
        Self::Object(object.into())
    }
}

/// What a text's `{name}` inserts, by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Values(pub(crate) crate::model::Table<Var>);

impl Values {
    /// Each name with its value, in the order given.
    pub fn iter(&self) -> impl Iterator<Item = (&crate::Name, &Var)> {
        self.0.iter()
    }
}

impl<N: Into<crate::Name>, V: Into<Var>> FromIterator<(N, V)> for Values {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl<N: Into<crate::Name>, V: Into<Var>, const COUNT: usize> From<[(N, V); COUNT]> for Values {
    fn from(pairs: [(N, V); COUNT]) -> Self {
        pairs.into_iter().collect()
    }
}

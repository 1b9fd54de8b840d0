//! What an object's script keeps from one callback to the next.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A Lua value that can be saved. Saves hold the names of its variants, so they must stay.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Datum {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    /// In the order in which `pairs` gives them.
    Table(Vec<(Datum, Datum)>),
}

impl Default for Datum {
    fn default() -> Self {
        Self::Table(Vec::new())
    }
}

/// By bits, so that 0 differs from −0 and a NaN is itself.
impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Table(a), Self::Table(b)) => a == b,
            _ => false,
        }
    }
}

impl Datum {
    /// A table with the keys 1 to n is a list. A number that is not finite is null.
    pub fn to_json(&self) -> Value {
        let is_list = |entries: &[(Self, Self)]| entries.iter().zip(1..).all(|((key, _), n)| *key == Self::Integer(n));
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Integer(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::Text(value) => value.as_str().into(),
            Self::Table(entries) if !entries.is_empty() && is_list(entries) => {
                entries.iter().map(|(_, value)| value.to_json()).collect()
            }
            Self::Table(entries) => {
                let name =
                    |key: &Self| if let Self::Text(text) = key { text.clone() } else { key.to_json().to_string() };
                entries.iter().map(|(key, value)| (name(key), value.to_json())).collect()
            }
        }
    }
}

/// The state of a script that has run. Saves hold it as it is, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The script's `self.state`.
    pub state: Arc<Datum>,
    /// Where its random stream stands, once it has been drawn from or seeded.
    pub random: Option<u64>,
    /// Whether `onStart` is behind it.
    pub has_started: bool,
    /// The hash of the text that failed. An edited script is thereby switched on again.
    pub failed: Option<u64>,
}

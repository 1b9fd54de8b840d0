//! Names, which compare ignoring letter case and Unicode normal form but print as they were written.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use caseless::Caseless;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use smallvec::SmallVec;
use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

/// The name of an object, node, group, state or anything else in a scene.
///
/// Names compare ignoring letter case and Unicode normal form, and print as they were written.
#[derive(Clone)]
pub struct Name {
    // Short text is inline, so workers copy names into events without allocating or sharing a counter.
    text: SmolStr,
    folded_hash: u64,
}

impl Name {
    /// A name with this spelling.
    pub fn new(text: &str) -> Self {
        let folded_hash = if text.is_ascii() {
            let mut bytes = SmallVec::<[u8; 64]>::from_slice(text.as_bytes());
            bytes.make_ascii_lowercase();
            xxh3_64(&bytes)
        } else {
            xxh3_64(fold(text).as_bytes())
        };
        Self { text: text.into(), folded_hash }
    }

    /// The name as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A hash that equal names share, on every platform.
    #[doc(hidden)]
    pub fn folded_hash(&self) -> u64 {
        self.folded_hash
    }
}

/// The form in which names are compared.
pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfd().default_case_fold().nfc().collect() }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.folded_hash == other.folded_hash && (self.text == other.text || fold_alike(&self.text, &other.text))
    }
}

fn fold_alike(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || fold(a) == fold(b)
}

impl Eq for Name {}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        *self == Name::new(other)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.folded_hash);
    }
}

impl Default for Name {
    fn default() -> Self {
        Self::new("")
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl From<&Name> for Name {
    fn from(name: &Name) -> Self {
        name.clone()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Name;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a name in quotes")
            }
            fn visit_str<E>(self, text: &str) -> Result<Name, E> {
                Ok(Name::new(text))
            }
        }
        deserializer.deserialize_str(Visitor)
    }
}

impl JsonSchema for Name {
    fn inline_schema() -> bool {
        true
    }
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// A name in which `*` stands for any run of characters and `?` for one.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    name: Name,
    /// The folded characters, if any is a wildcard.
    wild: Option<Box<[char]>>,
}

impl Pattern {
    /// Reads `*` and `?` as wildcards.
    pub fn new(text: &str) -> Self {
        Self { name: Name::new(text), wild: text.contains(['*', '?']).then(|| fold(text).chars().collect()) }
    }

    /// The text, wildcards included.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether it holds a wildcard.
    pub fn is_wild(&self) -> bool {
        self.wild.is_some()
    }

    /// Whether `name` fits.
    pub fn matches(&self, name: &Name) -> bool {
        let Some(pattern) = &self.wild else { return self.name == *name };
        let text: SmallVec<[char; 32]> = if name.text.is_ascii() {
            name.text.chars().map(|c| c.to_ascii_lowercase()).collect()
        } else {
            fold(&name.text).chars().collect()
        };
        // Only the latest star is ever retried, which keeps this quadratic at worst.
        let (mut p, mut t, mut retry) = (0, 0, None);
        while t < text.len() {
            match (pattern.get(p), retry) {
                (Some('*'), _) => (p, retry) = (p + 1, Some((p + 1, t))),
                (Some(&c), _) if c == '?' || c == text[t] => (p, t) = (p + 1, t + 1),
                (_, Some((after_star, from))) => (p, t, retry) = (after_star, from + 1, Some((after_star, from + 1))),
                (_, None) => return false,
            }
        }
        pattern[p..].iter().all(|&c| c == '*')
    }
}

/// The remedy for a name that does not exist: the nearest one that does, else a few to choose from, else `otherwise`.
pub fn suggest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    const COMPARED: usize = 2_000;
    const LISTED: usize = 16;
    let known: Vec<&str> = known.into_iter().take(COMPARED).collect();
    let written: String = fold(written).chars().take(64).collect();
    let likeness = |name: &str| {
        let name: String = fold(name).chars().take(64).collect();
        let is_part = written.len().min(name.len()) >= 3 && (name.contains(&written) || written.contains(&name));
        strsim::normalized_damerau_levenshtein(&written, &name).max(if is_part { 0.5 } else { 0.0 })
    };
    // Reversed, because the last of equals is the maximum and the first declared should win.
    let nearest = known.iter().rev().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness >= 0.5 => format!("did you mean `{name}`?"),
        Some(_) if known.len() <= LISTED => format!("use one of `{}`", known.join("`, `")),
        _ => otherwise.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_ignore_case_and_normal_form() {
        assert_eq!(Name::new("Cafe\u{301}"), Name::new("CAF\u{c9}"));
        assert_eq!(Name::new("Straße"), Name::new("STRASSE"));
        assert_ne!(Name::new("Cafe"), Name::new("Café"));
        assert_eq!(Name::new("Дверь").to_string(), "Дверь");
    }

    #[test]
    fn wildcards_count_characters() {
        let fits = |pattern, name| Pattern::new(pattern).matches(&Name::new(name));
        assert!(fits("l*0", "Lamp10") && fits("扉?", "扉左") && fits("*", "") && fits("a*b*c", "aXbbYc"));
        assert!(!fits("Lamp?", "Lamp") && !fits("Lamp?", "Lamp10") && !fits("a*b", "abc"));
    }

    #[test]
    fn suggestions_fall_back_to_a_list() {
        assert_eq!(suggest("postion", ["rotation", "position"], ""), "did you mean `position`?");
        assert_eq!(suggest("zzz", ["a", "b"], ""), "use one of `a`, `b`");
        assert_eq!(suggest("zzz", [], "declare it"), "declare it");
    }
}

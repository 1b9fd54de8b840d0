//! The grammar that wires a level together: tags, and the addresses and gates inside them. `docs/tags.md` describes it.

mod address;
mod gate;
mod token;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

pub use address::{Address, Comparison, Hop, Phase, Scope, Special, StateTest, Test, VarTest};
pub use gate::{Condition, Gate};
pub use token::{Flow, Token, tokens};

use crate::Name;
use crate::limits::MAX_TAG_BYTES;

/// Why a tag does not parse.
#[derive(Clone, Debug, PartialEq)]
pub struct TagError {
    /// The bytes of the token at fault.
    pub range: Range<usize>,
    /// The cause, which quotes that token.
    pub message: String,
    /// The remedy.
    pub help: &'static str,
}

/// What is wrong with a token, and the remedy.
type Mistake = (&'static str, &'static str);

impl TagError {
    fn new(text: &str, range: Range<usize>, (cause, help): Mistake) -> Self {
        Self { message: format!("`{:.80}` {cause}", &text[range.clone()]), range, help }
    }

    /// The whole error on one line, with the token at fault marked in `text`.
    pub fn marked(&self, text: &str) -> String {
        let Range { start, end } = self.range;
        format!("in `{}»{}«{}`: {}; {}", &text[..start], &text[start..end], &text[end..], self.message, self.help)
    }
}

fn check_length(text: &str) -> Result<(), TagError> {
    if text.len() <= MAX_TAG_BYTES {
        return Ok(());
    }
    Err(TagError::new(text, 0..text.len(), ("is too long", "a tag may have 4096 bytes, so split it into several")))
}

/// Parses a text that must be one token.
fn parse_alone<T>(text: &str, parse: impl FnOnce(&str) -> Result<T, Mistake>) -> Result<T, TagError> {
    check_length(text)?;
    let mut words = tokens(text);
    match (words.next(), words.next()) {
        (Some((range, word)), None) => parse(word).map_err(|mistake| TagError::new(text, range, mistake)),
        (_, Some((range, _))) => Err(TagError::new(
            text,
            range,
            ("comes after a space", "write one token; `?` stands for a space in a name"),
        )),
        _ => Err(TagError::new(text, 0..text.len(), ("is empty", "write an address such as `@Leaf`, or leave it out"))),
    }
}

/// A verb with its targets and gates.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// When it runs.
    pub flow: Flow,
    /// A cycle or group.
    pub verb: Name,
    /// One run for each; with none, one run without a target.
    pub targets: Vec<Arc<Address>>,
    /// All must pass.
    pub gates: Vec<Gate>,
}

/// A parsed tag.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tag {
    /// The tag as it was written.
    pub text: String,
    /// The verbs, in order.
    pub clauses: Vec<Arc<Clause>>,
    /// The `=Name` tokens.
    pub identities: Vec<Name>,
    /// The `~Name` tokens.
    pub markers: Vec<Name>,
    /// `#Carry` and `#Grab`, where they mark the node rather than name a target.
    pub marks: Vec<Special>,
    /// The `$x,y,z` token.
    pub offset: Option<Vec3>,
    /// Whether it has `#unique`.
    pub is_unique: bool,
}

/// Tags that run one after the other.
pub type Tags = Box<[Arc<Tag>]>;

impl Tag {
    /// Parses a whole tag.
    pub fn parse(text: &str) -> Result<Self, TagError> {
        check_length(text)?;
        let mut tag = Self { text: text.to_owned(), ..Self::default() };
        let mut clauses: Vec<Clause> = Vec::new();
        for (index, (range, word)) in tokens(text).enumerate() {
            let fail = |mistake| TagError::new(text, range.clone(), mistake);
            match (Token::parse(word, index == 0).map_err(fail)?, clauses.last_mut()) {
                (Token::Verb(flow, verb), _) => clauses.push(Clause { flow, verb, targets: vec![], gates: vec![] }),
                (Token::Address(address), Some(clause)) => clause.targets.push(Arc::new(address)),
                (Token::Gate(gate), Some(clause)) => clause.gates.push(gate),
                (Token::Address(address), None) if address.mark().is_some() => tag.marks.extend(address.mark()),
                (Token::Address(_) | Token::Gate(_), None) => {
                    return Err(fail(("has no verb before it", "put a verb first, as in `!Open @Leaf ?@Lock:Off`")));
                }
                (Token::Identity(name), _) => tag.identities.push(name),
                (Token::Marker(name), _) => tag.markers.push(name),
                (Token::Offset(offset), _) => tag.offset = Some(offset),
                (Token::Unique, _) => tag.is_unique = true,
            }
        }
        tag.clauses = clauses.into_iter().map(Arc::new).collect();
        Ok(tag)
    }

    /// Refuses a tag that cannot be run by itself. On a node it may only name, or extend the tag before it.
    pub fn runnable(self) -> Result<Self, TagError> {
        let mistake = match self.clauses.first().map(|clause| clause.flow) {
            None => ("has no verb", "begin it with one, as in `!Open`"),
            Some(Flow::Extension) => ("has no verb to extend", "`+` follows a `!` or `>` verb"),
            Some(_) => return Ok(self),
        };
        Err(TagError::new(&self.text, 0..self.text.len(), mistake))
    }

    /// The clauses that run when the `choice`th `>` verb is chosen.
    pub fn chosen(clauses: &[Arc<Clause>], choice: usize) -> impl Iterator<Item = &Arc<Clause>> {
        let (mut choices_seen, mut runs) = (0, false);
        clauses.iter().filter(move |clause| {
            match clause.flow {
                Flow::Always => runs = true,
                Flow::Choice => (runs, choices_seen) = (choices_seen == choice, choices_seen + 1),
                Flow::Extension => {}
            }
            runs
        })
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Saves hold these as text, which outlives any change to their fields.
macro_rules! stored_as_text {
    ($($kind:ty),*) => {$(
        impl serde::Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.to_string())
            }
        }

        impl<'de> serde::Deserialize<'de> for $kind {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::parse(&String::deserialize(deserializer)?).map_err(|error| serde::de::Error::custom(error.message))
            }
        }
    )*};
}

stored_as_text!(Tag, Address);

/// Parts a cycle's step from the `(Label)` at its start or end.
pub fn split_label(step: &str) -> (&str, Option<&str>) {
    let step = step.trim();
    let stands_apart = |edge: Option<char>| edge.is_some_and(char::is_whitespace);
    let leading = step.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let trailing = step.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    match (leading, trailing) {
        (Some((label, rest)), _) if stands_apart(rest.chars().next()) => (rest.trim(), Some(label.trim())),
        (_, Some((rest, label))) if stands_apart(rest.chars().next_back()) => (rest.trim(), Some(label.trim())),
        _ => (step, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_and_gates_belong_to_the_verb_before_them() {
        let tag = Tag::parse("Lift @A B >Tea ?:Full +Steam =Me ~Shiny $1,, #unique").unwrap();
        let shape: Vec<_> = tag.clauses.iter().map(|c| (c.flow, c.targets.len(), c.gates.len())).collect();
        assert_eq!(shape, [(Flow::Always, 2, 0), (Flow::Choice, 0, 1), (Flow::Extension, 0, 0)]);
        assert_eq!((tag.offset, tag.is_unique), (Some(Vec3::X), true));
        assert_eq!(Tag::chosen(&tag.clauses, 1).count(), 1);
    }

    #[test]
    fn an_error_marks_its_token() {
        for (text, token) in [("!Open $0,up,0", "$0,up,0"), ("@A", "@A"), ("!Go @A: x", "@A:"), ("!Go #Nope", "#Nope")]
        {
            assert_eq!(&text[Tag::parse(text).unwrap_err().range], token);
        }
    }

    #[test]
    fn a_label_is_a_whole_token_at_either_end() {
        assert_eq!(split_label("(Turn on) Flip"), ("Flip", Some("Turn on")));
        assert_eq!(split_label("!Flip %A^ (Off)"), ("!Flip %A^", Some("Off")));
        assert_eq!(split_label("Flip(1)"), ("Flip(1)", None));
    }
}

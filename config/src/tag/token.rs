//! One word of a tag.

use std::ops::Range;

use glam::Vec3;

use super::{Address, Gate, Mistake};
use crate::Name;
use crate::limits::MAX_NUMBER;

/// When a verb runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// `!`: on every use.
    Always,
    /// `>`: when it is chosen.
    Choice,
    /// `+`: when the `!` or `>` verb before it has started.
    Extension,
}

/// One word of a tag.
#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// `!Verb`, `>Verb` or `+Verb`.
    Verb(Flow, Name),
    /// A target.
    Address(Address),
    /// `?gate`.
    Gate(Gate),
    /// `=Name`.
    Identity(Name),
    /// `~Name`, which is for the host.
    Marker(Name),
    /// `$x,y,z`.
    Offset(Vec3),
    /// `#unique`.
    Unique,
}

/// The words of `text` and the bytes that each takes.
pub fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.split_whitespace().map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        (start..start + word.len(), word)
    })
}

impl Token {
    /// Parses one word. The first of a tag is a verb even without its `!`.
    pub(crate) fn parse(word: &str, is_first: bool) -> Result<Self, Mistake> {
        let mut chars = word.chars();
        let (prefix, rest) = (chars.next(), chars.as_str());
        Ok(match prefix {
            Some('!') => Self::Verb(Flow::Always, plain_name(rest)?),
            Some('>') => Self::Verb(Flow::Choice, plain_name(rest)?),
            Some('+') => Self::Verb(Flow::Extension, plain_name(rest)?),
            Some('=') => Self::Identity(plain_name(rest)?),
            Some('~') if !rest.is_empty() => Self::Marker(rest.into()),
            Some('~') => return Err(NO_NAME),
            Some('?') => Self::Gate(Gate::parse_word(rest)?),
            Some('$') => Self::Offset(offset(rest)?),
            Some('#') if rest.eq_ignore_ascii_case("unique") => Self::Unique,
            Some('@' | '%' | '#' | '^' | ':') => Self::Address(Address::parse_word(word)?.into_target()?),
            _ if is_first => Self::Verb(Flow::Always, plain_name(word)?),
            _ => Self::Address(Address::parse_word(word)?.into_target()?),
        })
    }
}

const NO_NAME: Mistake = ("has no name", "write the name straight after the sign, with no space");

fn plain_name(text: &str) -> Result<Name, Mistake> {
    match text {
        "" => Err(NO_NAME),
        _ if text.starts_with(['!', '>', '+', '=']) => Err(("has two signs", "keep one of them")),
        _ if text.contains(['@', '%', '#', '^', ':', '|', '{', '}', '?', '*']) => {
            Err(("has a sign inside its name", "part the name from an address or gate with a space"))
        }
        _ => Ok(text.into()),
    }
}

fn offset(text: &str) -> Result<Vec3, Mistake> {
    const BAD: Mistake = ("is not an offset", "write three numbers, as in `$0,0.5,0`; one left empty is 0");
    let number = |part: &str| match part {
        "" => Some(0.0),
        _ => part.parse::<f32>().ok().filter(|number| f64::from(number.abs()) <= MAX_NUMBER),
    };
    let numbers: Vec<f32> = text.split(',').map(number).collect::<Option<_>>().ok_or(BAD)?;
    if text.is_empty() || numbers.len() > 3 {
        return Err(BAD);
    }
    Ok(Vec3::from_array(std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(0.0))))
}

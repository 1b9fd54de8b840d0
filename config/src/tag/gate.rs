//! Gates: the conditions of a verb.

use std::fmt;

use super::address::SIGNS;
use super::{Address, Comparison, Mistake, Phase, Scope, StateTest, TagError, Test, parse_alone};

/// A condition, with the words that say what it wants.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    /// What must hold.
    pub condition: Condition,
    /// For a player, such as "needs Lock Off".
    pub description: std::sync::Arc<str>,
}

/// What a gate tests.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Some match passes the address's test; a `!` inverts that whole answer. With no test, there is a match.
    Any(Address),
    /// `all:`: there is a match, and every match passes.
    All(Address),
    /// `#Front`: the instigator is on the −Z side of Root.
    Front,
    /// `#Back`: the instigator is on the other side.
    Back,
}

impl Gate {
    /// Parses a gate, with or without its `?`.
    pub fn parse(text: &str) -> Result<Self, TagError> {
        parse_alone(text, |word| Self::parse_word(word.strip_prefix('?').unwrap_or(word)))
    }

    /// The gate as it stands in a tag.
    pub fn written(&self) -> String {
        format!("?{}", self.to_string().trim_start_matches('?'))
    }

    pub(super) fn parse_word(word: &str) -> Result<Self, Mistake> {
        let address = |word: &str| match word.contains(SIGNS) {
            true => Address::parse_word(word),
            false => Ok(Address { hops: Vec::new(), test: Some(Test::State(StateTest::parse(word)?)) }),
        };
        let condition = match word.split_at_checked(4) {
            Some((all, rest)) if all.eq_ignore_ascii_case("all:") => Condition::All(address(rest)?),
            _ if word.eq_ignore_ascii_case("#Front") => Condition::Front,
            _ if word.eq_ignore_ascii_case("#Back") => Condition::Back,
            _ => Condition::Any(address(word)?),
        };
        Ok(Self { description: describe(&condition).into(), condition })
    }

    /// The address that it tests, unless it tests a side.
    pub fn address(&self) -> Option<&Address> {
        match &self.condition {
            Condition::Any(address) | Condition::All(address) => Some(address),
            Condition::Front | Condition::Back => None,
        }
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.condition {
            Condition::Any(address) => address.fmt(f),
            Condition::All(address) => write!(f, "all:{address}"),
            Condition::Front => f.write_str("#Front"),
            Condition::Back => f.write_str("#Back"),
        }
    }
}

fn describe(condition: &Condition) -> String {
    let (address, every) = match condition {
        Condition::Any(address) => (address, ""),
        Condition::All(address) => (address, "every"),
        Condition::Front => return "only from the front".to_owned(),
        Condition::Back => return "only from the back".to_owned(),
    };
    // `#Actor` and its like mean nothing to a player.
    let named = address.hops.iter().filter(|hop| !matches!(hop.scope, Scope::Special(_)));
    let subject = named.map(|hop| hop.scope.name()).collect::<Vec<_>>().join(" ");
    let (opening, not, object) = match &address.test {
        None => ("needs", "", if subject.is_empty() { "someone".to_owned() } else { String::new() }),
        Some(Test::State(test)) => {
            let (not, state) = (if test.negated { "not" } else { "" }, test.state.name().as_str());
            match test.phase {
                Phase::Either => ("needs", not, state.to_owned()),
                Phase::Moving => ("while", not, in_motion(state)),
                Phase::Settled => ("once", not, state.to_owned()),
            }
        }
        Some(Test::Var(test)) => {
            let relation = match test.comparison {
                Comparison::Equal => "",
                Comparison::NotEqual => " not",
                Comparison::AtMost => " at most",
                Comparison::AtLeast => " at least",
                Comparison::Less => " below",
                Comparison::Greater => " above",
            };
            let value = if test.value.is_empty() { "empty" } else { &test.value };
            ("needs", "", format!("{}{relation} {value}", test.name))
        }
    };
    let words = [opening, every, &subject, not, &object];
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A state as the motion towards it: "Opening" for Open or Opened, "going Up" where English has no such word.
fn in_motion(state: &str) -> String {
    const VERBS: [&str; 8] = ["open", "close", "lock", "unlock", "raise", "lower", "extend", "retract"];
    match state.strip_suffix("ed").filter(|stem| stem.len() > 2) {
        Some(stem) => format!("{stem}ing"),
        None if VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(state)) => {
            format!("{}ing", state.trim_end_matches('e'))
        }
        None => format!("going {state}"),
    }
}

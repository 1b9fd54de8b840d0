//! Addresses: a path of hops to objects or nodes, and a test of what is found there.

use std::cmp::Ordering;
use std::fmt;

use super::{Mistake, TagError, parse_alone};
use crate::{Name, Pattern, Var};

/// A path and a test. With no hops it means this object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// Followed from left to right.
    pub hops: Vec<Hop>,
    /// What the matches must satisfy.
    pub test: Option<Test>,
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Hop {
    /// What it finds.
    pub scope: Scope,
    /// The joint after a `/`.
    pub bone: Option<Name>,
    /// `^`: each match runs the verb itself, with the rest of the address as its target.
    pub delegates: bool,
}

/// What a hop finds.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// `@Name`: the nodes tagged `=Name`, else the nodes called that.
    Node(Pattern),
    /// `@=Name`: the nodes tagged `=Name`.
    TaggedNode(Pattern),
    /// `%Name`: the objects tagged `=Name`.
    Object(Pattern),
    /// `#Name`.
    Special(Special),
}

impl Hop {
    /// Whether it leads only to nodes of the object that it starts from.
    pub fn stays_within(&self) -> bool {
        !matches!(self.scope, Scope::Object(_) | Scope::Special(Special::Parent | Special::Actor))
    }
}

/// A target that depends on the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// The node that carries the tag.
    This,
    /// The parent of the node that carries the tag.
    Parent,
    /// The object's Root.
    Root,
    /// The instigator.
    Actor,
    /// The nodes marked `#Carry`.
    Carry,
    /// The nodes marked `#Grab`.
    Grab,
}

const SPECIALS: [(Special, &str); 6] = [
    (Special::This, "Self"),
    (Special::Parent, "Parent"),
    (Special::Root, "Root"),
    (Special::Actor, "Actor"),
    (Special::Carry, "Carry"),
    (Special::Grab, "Grab"),
];

/// The end of an address.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// `:State`.
    State(StateTest),
    /// `{name==value}`.
    Var(VarTest),
}

/// `:State`, `:!=State` and the like.
#[derive(Clone, Debug, PartialEq)]
pub struct StateTest {
    /// `!`.
    pub negated: bool,
    /// Whether the node must have arrived.
    pub phase: Phase,
    /// The state.
    pub state: Pattern,
}

/// How far a node has got towards a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// On its way, or there.
    Either,
    /// `~`: on its way.
    Moving,
    /// `=`: there.
    Settled,
}

/// `{name OP value}`.
#[derive(Clone, Debug, PartialEq)]
pub struct VarTest {
    /// The variable.
    pub name: Name,
    /// The operator.
    pub comparison: Comparison,
    /// Read as the variable's type.
    pub value: String,
}

choice! {
    /// How a variable is compared.
    Comparison { Equal = "==", NotEqual = "!=", AtMost = "<=", AtLeast = ">=", Less = "<", Greater = ">" }
}

impl StateTest {
    /// Whether a node in or heading for `state` fits, leaving out the `!`.
    pub fn fits(&self, state: &Name, is_moving: bool) -> bool {
        let phase_fits = match self.phase {
            Phase::Either => true,
            Phase::Moving => is_moving,
            Phase::Settled => !is_moving,
        };
        phase_fits && self.state.matches(state)
    }

    pub(super) fn parse(text: &str) -> Result<Self, Mistake> {
        let (negated, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
        let (phase, state) = match text.split_at_checked(1) {
            Some(("~", state)) => (Phase::Moving, state),
            Some(("=", state)) => (Phase::Settled, state),
            _ => (Phase::Either, text),
        };
        if state.is_empty() || state.starts_with(['!', '~', '=']) || state.contains(SIGNS) {
            return Err(("has a malformed state", "end it with `:State`, `:~State` or `:=State`; a `!` comes first"));
        }
        Ok(Self { negated, phase, state: Pattern::new(state) })
    }
}

impl VarTest {
    /// How `var` compares with the value, or nothing if the value cannot be read as that type.
    pub fn compare(&self, var: &Var) -> Option<Ordering> {
        match var {
            Var::Bool(var) => self.value.to_ascii_lowercase().parse::<bool>().ok().map(|value| var.cmp(&value)),
            Var::Number(var) => var.partial_cmp(&self.value.parse().ok()?),
            Var::Text(var) => Some(var.as_str().cmp(&self.value)),
        }
    }

    /// Whether `var` passes.
    pub fn passes(&self, var: &Var) -> bool {
        self.compare(var).is_some_and(|order| match self.comparison {
            Comparison::Equal => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
            Comparison::AtMost => order.is_le(),
            Comparison::AtLeast => order.is_ge(),
            Comparison::Less => order.is_lt(),
            Comparison::Greater => order.is_gt(),
        })
    }

    fn parse(text: &str) -> Result<Self, Mistake> {
        use Comparison::{AtLeast, AtMost, Equal, Greater, Less, NotEqual};
        const BAD: Mistake = ("is not a comparison", "write `{name==value}` with no spaces, or use !=, <, <=, > or >=");
        let inside = text.strip_suffix('}').ok_or(BAD)?;
        let (name, rest) = inside.split_at(inside.find(['=', '!', '<', '>']).filter(|&at| at > 0).ok_or(BAD)?);
        let read = |comparison: Comparison| Some((comparison, rest.strip_prefix(comparison.word())?));
        let (comparison, value) =
            [Equal, NotEqual, AtMost, AtLeast, Less, Greater].into_iter().find_map(read).ok_or(BAD)?;
        Ok(Self { name: name.into(), comparison, value: value.to_owned() })
    }
}

/// What ends a name inside an address.
pub(super) const SIGNS: [char; 9] = ['@', '%', '#', '^', '|', '/', ':', '{', '}'];

impl Address {
    /// Parses an address that stands alone, such as an action's `target`.
    pub fn parse(text: &str) -> Result<Self, TagError> {
        parse_alone(text, |word| Self::parse_word(word)?.into_target())
    }

    /// `#Self`.
    pub fn this_node() -> Self {
        Self { hops: vec![Hop { scope: Scope::Special(Special::This), bone: None, delegates: false }], test: None }
    }

    pub(super) fn parse_word(word: &str) -> Result<Self, Mistake> {
        let (mut path, tail) = word.split_at(word.find([':', '{']).unwrap_or(word.len()));
        let test = match tail.split_at_checked(1) {
            Some((":", state)) => Some(Test::State(StateTest::parse(state)?)),
            Some((_, comparison)) => Some(Test::Var(VarTest::parse(comparison)?)),
            None => None,
        };
        // Most have one hop.
        let mut hops = Vec::with_capacity(1);
        while !path.is_empty() {
            hops.push(Hop::parse(&mut path, hops.is_empty())?);
        }
        Ok(Self { hops, test })
    }

    /// Refuses what only a gate may have.
    pub(super) fn into_target(self) -> Result<Self, Mistake> {
        match self.test {
            Some(Test::Var(_)) if self.hops.is_empty() => Err(("is a gate, not a target", "put `?` before it")),
            _ => Ok(self),
        }
    }

    /// The mark that this is, if it is just `#Carry` or `#Grab`.
    pub(super) fn mark(&self) -> Option<Special> {
        match (&self.hops[..], &self.test) {
            ([Hop { scope: Scope::Special(mark @ (Special::Carry | Special::Grab)), delegates: false, .. }], None) => {
                Some(*mark)
            }
            _ => None,
        }
    }

    /// If a hop delegates: who runs the verb, and the target that they are given.
    #[inline]
    pub fn split_delegation(&self) -> Option<(Self, Option<Self>)> {
        let (delegates, rest) = self.hops.split_at(self.hops.iter().position(|hop| hop.delegates)? + 1);
        let part = |hops: &[Hop], test: &Option<Test>| Self { hops: hops.to_vec(), test: test.clone() };
        Some(match rest {
            [] => (self.clone(), None),
            _ => (part(delegates, &None), Some(part(rest, &self.test))),
        })
    }

    /// Whether it may reach a node of another object.
    pub fn leaves_object(&self) -> bool {
        let leaves =
            |hop: &Hop| matches!(hop.scope, Scope::Object(_) | Scope::Special(Special::Actor | Special::Parent));
        self.hops.iter().any(leaves)
    }
}

impl Hop {
    /// Takes one hop off the front of `path`.
    fn parse(path: &mut &str, is_first: bool) -> Result<Self, Mistake> {
        let sign = ["@=", "@", "%", "#", "^", "|"].into_iter().find(|sign| path.starts_with(sign)).unwrap_or("");
        *path = &path[sign.len()..];
        let name = take_name(path)?;
        let scope = match (sign, is_first) {
            ("@", _) | ("", true) | ("|", false) => Scope::Node(Pattern::new(name)),
            ("@=", _) => Scope::TaggedNode(Pattern::new(name)),
            ("%", _) | ("^", true) => Scope::Object(Pattern::new(name)),
            ("#", _) => {
                let known = SPECIALS.iter().find(|(_, word)| word.eq_ignore_ascii_case(name));
                let help = "use #Self, #Parent, #Root, #Actor, #Carry or #Grab; #Front and #Back are gates";
                Scope::Special(known.ok_or(("names no special target", help))?.0)
            }
            _ => {
                return Err((
                    "has a sign out of place",
                    "start each hop with `@`, `%` or `#`, as in `%Lift^@Platform`",
                ));
            }
        };
        let mut bone = None;
        if let Some(rest) = path.strip_prefix('/') {
            if !matches!(sign, "@" | "@=" | "|") {
                return Err(("has a `/` that follows no `@` hop", "write a joint as `@Mesh/Bone`"));
            }
            *path = rest;
            bone = Some(take_name(path)?.into());
        }
        let delegates = path.strip_prefix('^').inspect(|rest| *path = rest).is_some() || sign == "^";
        Ok(Self { scope, bone, delegates })
    }
}

fn take_name<'a>(path: &mut &'a str) -> Result<&'a str, Mistake> {
    let (name, rest) = path.split_at(path.find(SIGNS).unwrap_or(path.len()));
    *path = rest;
    if name.is_empty() || name.starts_with(['=', '!']) {
        return Err(("lacks a name after one of its signs", "write it as `@Node`, `@=Tag`, `%Tag` or `%Tag^@Node`"));
    }
    Ok(name)
}

impl Scope {
    /// The name without its sign.
    pub fn name(&self) -> &str {
        match self {
            Self::Node(pattern) | Self::TaggedNode(pattern) | Self::Object(pattern) => pattern.name().as_str(),
            Self::Special(special) => SPECIALS[*special as usize].1,
        }
    }
}

impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.scope {
            Scope::Node(_) => "@",
            Scope::TaggedNode(_) => "@=",
            Scope::Object(_) => "%",
            Scope::Special(_) => "#",
        };
        write!(f, "{sign}{}", self.scope.name())?;
        self.bone.iter().try_for_each(|bone| write!(f, "/{bone}"))?;
        f.write_str(if self.delegates { "^" } else { "" })
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(StateTest { negated, phase, state }) => {
                write!(f, ":{}{}{}", if *negated { "!" } else { "" }, ["", "~", "="][*phase as usize], state.name())
            }
            Self::Var(VarTest { name, comparison, value }) => write!(f, "{{{name}{}{value}}}", comparison.word()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hops.iter().try_for_each(|hop| hop.fmt(f))?;
        self.test.iter().try_for_each(|test| test.fmt(f))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_spellings_print_canonically() {
        for (written, canonical) in
            [("Leaf", "@Leaf"), ("%A|B", "%A@B"), ("^A|B", "%A^@B"), ("#self:!=On", "#Self:!=On")]
        {
            assert_eq!(Address::parse(written).unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in ["", "@", "@A:", "@A:=!S", "Mesh/Bone", "%A^^", "%A^B", "@A B", "@A{x=1}", "@A{x==1", "|A", "@A}"] {
            assert!(Address::parse(text).is_err(), "{text}");
        }
    }
}

//! Finds the names in a tag, a gate or an address, each with whose it is.

use std::ops::Range;

use cuework_config::tag::tokens;

use super::Kind;

const SIGNS: [char; 8] = ['@', '%', '#', '^', '|', '/', ':', '{'];

/// The objects that a name is looked up in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owners<'a> {
    Own,
    /// Those whose `=` tag fits a pattern.
    Tagged(&'a str),
    /// Its own, or the one above it.
    Parent,
    /// Whoever sets it off.
    Anyone,
}

pub(super) struct Mention<'a> {
    pub kind: Kind,
    pub place: Range<usize>,
    /// More than one for a verb with several targets.
    pub owners: Vec<Owners<'a>>,
}

/// The names in an address that begins at `start` of some text. It gives who runs the verb that it is a target of.
pub(super) fn in_address<'a>(address: &'a str, start: usize, found: &mut Vec<Mention<'a>>) -> Owners<'a> {
    let (mut owners, mut runner, mut at) = (Owners::Own, Owners::Own, 0);
    while let Some(rest) = address.get(at..).filter(|rest| !rest.is_empty() && !rest.starts_with('{')) {
        let signs = [":!=", ":!~", ":!", ":=", ":~", ":", "@=", "@", "%", "#", "^", "|", "/"];
        let sign = signs.into_iter().find(|sign| rest.starts_with(sign)).unwrap_or_default();
        let name = rest[sign.len()..].split(SIGNS).next().unwrap_or_default();
        let place = start + at + sign.len()..start + at + sign.len() + name.len();
        match sign {
            "^" if at == 0 => (owners, runner) = (Owners::Tagged(name), Owners::Tagged(name)),
            "^" => runner = owners,
            "%" => owners = Owners::Tagged(name),
            "#" if name.eq_ignore_ascii_case("Actor") => owners = Owners::Anyone,
            "#" if name.eq_ignore_ascii_case("Parent") => owners = Owners::Parent,
            "@" | "|" | "" => found.push(Mention { kind: Kind::Node, place, owners: vec![owners] }),
            _ if sign.starts_with(':') => found.push(Mention { kind: Kind::State, place, owners: vec![owners] }),
            _ => {}
        }
        at += sign.len() + name.len();
    }
    runner
}

pub(super) fn in_gate<'a>(gate: &'a str, start: usize, found: &mut Vec<Mention<'a>>) {
    let bare = gate.trim_start().trim_start_matches('?');
    let bare = bare.get(..4).filter(|all| all.eq_ignore_ascii_case("all:")).map_or(bare, |_| &bare[4..]);
    if bare.contains(SIGNS) {
        in_address(bare.trim_end(), start + gate.len() - bare.len(), found);
    } else {
        let state = bare.trim_start_matches(['!', '=', '~']);
        let from = start + gate.len() - state.len();
        found.push(Mention {
            kind: Kind::State,
            place: from..from + state.trim_end().len(),
            owners: vec![Owners::Own],
        });
    }
}

/// What stands between brackets is a label.
pub(super) fn in_tag<'a>(tag: &'a str, found: &mut Vec<Mention<'a>>) {
    let (mut verb, mut is_first, mut is_label) = (None, true, false);
    for (Range { start, end }, word) in tokens(tag) {
        is_label |= word.starts_with('(');
        if is_label {
            is_label = !word.ends_with(')');
            continue;
        }
        let is_signed = word.starts_with(['!', '>', '+']);
        match word.chars().next() {
            Some('=' | '~' | '$') => {}
            Some('?') => in_gate(word, start, found),
            _ if is_signed || (is_first && !word.starts_with(SIGNS)) => {
                verb = Some(found.len());
                found.push(Mention {
                    kind: Kind::Group,
                    place: start + usize::from(is_signed)..end,
                    owners: Vec::new(),
                });
            }
            _ if word.eq_ignore_ascii_case("#unique") => {}
            _ => {
                let runner = in_address(word, start, found);
                if let Some(verb) = verb {
                    found[verb].owners.push(runner);
                }
            }
        }
        is_first = false;
    }
    for mention in found.iter_mut().filter(|mention| mention.owners.is_empty()) {
        mention.owners.push(Owners::Own);
    }
}

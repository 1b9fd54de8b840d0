//! Helpers for editors and other tools that write scenes. They work on text and need no simulation.

use crate::tag::{Address, Gate, Hop, Scope, Token, tokens};
use crate::{Name, Pattern};

/// What a token of a tag is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TokenRole {
    /// `!Open`, `>Open`, `+Open`, or a first token with no sign.
    Verb,
    /// A target, such as `@Leaf` or `%Door^`.
    Address,
    /// `?@Lock:Off`.
    Gate,
    /// `=Door`.
    Identity,
    /// `~Shiny`, which is for the host.
    Marker,
    /// `$0,1,0`.
    Offset,
    /// `#unique`.
    Modifier,
}

/// One token, checked against the grammar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TokenInfo {
    /// Told from its first sign alone, so a malformed token has one too.
    pub role: TokenRole,
    /// The token without the sign of its role. A well-formed address is in its canonical form.
    pub payload: String,
    /// What is wrong with it and how to mend it, ready to show.
    pub error: Option<String>,
}

/// Reads one token of a tag exactly as a scene does. The first token of a tag may leave out its `!`.
pub fn classify_token(token: &str, is_first: bool) -> TokenInfo {
    let (role, payload) = match token.split_at_checked(1) {
        Some(("!" | ">" | "+", rest)) => (TokenRole::Verb, rest),
        Some(("?", rest)) => (TokenRole::Gate, rest),
        Some(("=", rest)) => (TokenRole::Identity, rest),
        Some(("~", rest)) => (TokenRole::Marker, rest),
        Some(("$", rest)) => (TokenRole::Offset, rest),
        Some(("#", rest)) if rest.eq_ignore_ascii_case("unique") => (TokenRole::Modifier, rest),
        Some(("@" | "%" | "#" | "^" | ":", _)) => (TokenRole::Address, token),
        _ => (if is_first { TokenRole::Verb } else { TokenRole::Address }, token),
    };
    let is_one_word = !token.is_empty() && !token.contains(char::is_whitespace);
    let parsed =
        if is_one_word { Token::parse(token, is_first) } else { Err(("is not one token", "part a tag at its spaces")) };
    match parsed {
        Ok(Token::Address(address)) => TokenInfo { role, payload: address.to_string(), error: None },
        other => {
            let error = other.err().map(|(cause, help)| format!("`{token}` {cause}; {help}"));
            TokenInfo { role, payload: payload.to_owned(), error }
        }
    }
}

/// What a hop of an address looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HopKind {
    /// `@Leaf`.
    Node,
    /// `@=Leaf`.
    TaggedNode,
    /// `%Door`.
    Object,
    /// `#Self` and the like.
    Special,
}

/// One step of an address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HopInfo {
    /// Told by its sign.
    pub kind: HopKind,
    /// The name without its sign.
    pub name: String,
    /// The joint after a `/`.
    pub joint: Option<String>,
    /// Whether a `^` has each match run the verb itself.
    pub delegates: bool,
}

/// An address in its parts. It prints in its canonical form.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddressInfo {
    /// From left to right. With none, it means the object itself.
    pub hops: Vec<HopInfo>,
    /// What the matches must satisfy, as it is written: `:!=Open` or `{keys>0}`.
    pub test: Option<String>,
}

impl std::fmt::Display for AddressInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for HopInfo { kind, name, joint, delegates } in &self.hops {
            write!(f, "{}{name}", ["@", "@=", "%", "#"][*kind as usize])?;
            joint.iter().try_for_each(|joint| write!(f, "/{joint}"))?;
            f.write_str(if *delegates { "^" } else { "" })?;
        }
        f.write_str(self.test.as_deref().unwrap_or_default())
    }
}

/// Reads an address exactly as a scene does. Its error says what is wrong and how to mend it.
///
/// ```
/// # use cuework_config::authoring::parse_address;
/// let mut address = parse_address("^Lift|Panel/Button:!Off").unwrap();
/// address.hops[0].name = "Hoist".to_owned();
/// assert_eq!(address.to_string(), "%Hoist^@Panel/Button:!Off");
/// assert!(parse_address("Mesh/Bone").unwrap_err().contains("`@Mesh/Bone`"));
/// ```
pub fn parse_address(text: &str) -> Result<AddressInfo, String> {
    let address = Address::parse(text).map_err(|_| {
        let cause = classify_token(text.trim(), false).error;
        cause.unwrap_or_else(|| format!("`{text}` is not an address; write one such as `%Lift^@Panel`"))
    })?;
    let hop = |Hop { scope, bone, delegates }: &Hop| HopInfo {
        kind: match scope {
            Scope::Node(_) => HopKind::Node,
            Scope::TaggedNode(_) => HopKind::TaggedNode,
            Scope::Object(_) => HopKind::Object,
            Scope::Special(_) => HopKind::Special,
        },
        name: scope.name().to_owned(),
        joint: bone.as_ref().map(Name::to_string),
        delegates: *delegates,
    };
    Ok(AddressInfo { hops: address.hops.iter().map(hop).collect(), test: address.test.map(|test| test.to_string()) })
}

/// A gate in words, such as "needs Lock not Off". One that does not parse comes back as it is.
pub fn describe_gate(gate: &str) -> String {
    Gate::parse(gate).map_or_else(|_| gate.to_owned(), |gate| gate.description.to_string())
}

/// Renames one of the object's own nodes throughout a tag, leaving everything else as it was written.
pub fn rename_node_in_tag(tag: &str, old: &str, new: &str) -> String {
    let mut renamed = tag.to_owned();
    for (index, (range, word)) in tokens(tag).enumerate().collect::<Vec<_>>().into_iter().rev() {
        match Token::parse(word, index == 0) {
            Ok(Token::Address(_)) => renamed.replace_range(range, &rename_node_in_address(word, old, new)),
            Ok(Token::Gate(_)) => {
                renamed.replace_range(range.start + 1..range.end, &rename_node_in_gate(&word[1..], old, new))
            }
            _ => {}
        }
    }
    renamed
}

/// Renames one of the object's own nodes in an address. Hops after a `%`, `^` or `#Actor` are another object's.
pub fn rename_node_in_address(address: &str, old: &str, new: &str) -> String {
    let renamed = Address::parse(address).ok().and_then(|address| rename(address, old, new));
    renamed.unwrap_or_else(|| address.to_owned())
}

/// Renames one of the object's own nodes in a gate, such as an entry of `gates`.
pub fn rename_node_in_gate(gate: &str, old: &str, new: &str) -> String {
    let renamed = Gate::parse(gate).ok().and_then(|parsed| {
        let all = if matches!(parsed.condition, crate::tag::Condition::All(_)) { "all:" } else { "" };
        let sign = if gate.starts_with('?') { "?" } else { "" };
        Some(format!("{sign}{all}{}", rename(parsed.address()?.clone(), old, new)?))
    });
    renamed.unwrap_or_else(|| gate.to_owned())
}

fn rename(mut address: Address, old: &str, new: &str) -> Option<String> {
    let mut is_changed = false;
    for Hop { scope, delegates, .. } in &mut address.hops {
        match scope {
            Scope::Object(_) | Scope::Special(crate::tag::Special::Actor) => break,
            Scope::Node(pattern) if *pattern.name() == old => (*pattern, is_changed) = (Pattern::new(new), true),
            _ => {}
        }
        if *delegates {
            break;
        }
    }
    is_changed.then(|| address.to_string())
}

/// Each verb, the state that it leaves, its opposite, and the state that leaves.
const OPPOSITES: [[&str; 4]; 17] = [
    ["open", "opened", "close", "closed"],
    ["on", "on", "off", "off"],
    ["up", "up", "down", "down"],
    ["in", "in", "out", "out"],
    ["lock", "locked", "unlock", "unlocked"],
    ["raise", "raised", "lower", "lowered"],
    ["push", "pushed", "pull", "pulled"],
    ["start", "started", "stop", "stopped"],
    ["show", "shown", "hide", "hidden"],
    ["enable", "enabled", "disable", "disabled"],
    ["activate", "activated", "deactivate", "deactivated"],
    ["extend", "extended", "retract", "retracted"],
    ["press", "pressed", "release", "released"],
    ["fold", "folded", "unfold", "unfolded"],
    ["fill", "filled", "drain", "drained"],
    ["enter", "entered", "exit", "exited"],
    ["forward", "forward", "backward", "backward"],
];

/// The name of the group that undoes one: `LightOn` gives `LightOff`. With no known word, `suffix` is added.
pub fn opposite_name(name: &str, suffix: &str) -> String {
    let opposite =
        |word: &str| OPPOSITES.iter().find_map(|row| Some(row[row.iter().position(|&known| known == word)? ^ 2]));
    replace_last_word(name, opposite).unwrap_or_else(|| format!("{name}{suffix}"))
}

/// The name of the state that a group leaves: `DoorOpen` gives `DoorOpened`. With no known word it is unchanged.
pub fn stated_name(name: &str) -> String {
    let stated =
        |word: &str| OPPOSITES.iter().find_map(|row| Some(row[row.iter().position(|&known| known == word)? | 1]));
    replace_last_word(name, stated).unwrap_or_else(|| name.to_owned())
}

/// Replaces the last word that `replacement` knows. Words part at capitals and punctuation, but not at digits.
fn replace_last_word(name: &str, replacement: impl Fn(&str) -> Option<&'static str>) -> Option<String> {
    let chars: Vec<(usize, char)> = name.char_indices().collect();
    let is_boundary = |at: usize| {
        let (before, here, after) = (chars[at - 1].1, chars[at].1, chars.get(at + 1).map(|next| next.1));
        let starts_word = here.is_uppercase() && (!before.is_uppercase() || after.is_some_and(char::is_lowercase));
        starts_word || !before.is_alphanumeric() || !here.is_alphanumeric()
    };
    let inner = (1..chars.len()).filter(|&at| is_boundary(at)).map(|at| chars[at].0);
    let edges: Vec<usize> = [0].into_iter().chain(inner).chain([name.len()]).collect();
    edges.windows(2).rev().find_map(|edge| {
        let word = &name[edge[0]..edge[1]];
        let mut new = replacement(&word.to_lowercase())?.to_owned();
        let is_capitalised = word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
        new[..usize::from(is_capitalised)].make_ascii_uppercase();
        Some(format!("{}{new}{}", &name[..edge[0]], &name[edge[1]..]))
    })
}

/// The part between the first and second underscores: `BP_Elevator_IO_01` gives `Elevator`.
pub fn stem_name(name: &str) -> &str {
    name.split('_').nth(1).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// The linear colour that tells a node's part in the wiring.
///
/// Cyan if the group being looked at moves it; else green if it has verbs and is moved, yellow if it only has verbs,
/// blue if it is only moved, and grey if neither.
pub fn role_color(tag_count: usize, is_target: bool, is_isolated_target: bool) -> [f32; 3] {
    match (is_isolated_target, tag_count > 0, is_target) {
        (true, ..) => [0.0, 0.8, 0.8],
        (_, true, true) => [0.1, 0.8, 0.1],
        (_, true, false) => [0.9, 0.8, 0.05],
        (_, false, true) => [0.1, 0.3, 1.0],
        (_, false, false) => [0.4, 0.4, 0.4],
    }
}

impl crate::Template {
    /// The node that `node` is logically a piece of, such as `Drawer1` for `Drawer1Front`.
    pub fn best_root(&self, mut node: crate::NodeIndex) -> &Name {
        let folded = |node| crate::name::fold(self.node_name(node).as_str());
        while let Some(parent) = self.node(node).parent.filter(|&parent| parent != crate::NodeIndex::ROOT) {
            if !folded(parent).ends_with("root") && !folded(node).starts_with(&folded(parent)) {
                break;
            }
            node = parent;
        }
        self.node_name(node)
    }
}

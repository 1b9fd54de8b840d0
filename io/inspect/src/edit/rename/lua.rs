//! Which of a Lua script's strings name something.
//!
//! It goes by where each stands: as a field of a command, as a shorthand's object, or in a comparison with an event's field. A
//! `local` that is only ever given one string stands for that.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Kind;
use super::fields::{ANYONE, Message, Role, in_message, owner_of};

/// The shorthands whose first argument can be an object.
const SHORTHANDS: [&str; 10] = [
    "setVelocity",
    "isGrounded",
    "setParam",
    "trigger",
    "setLayerWeight",
    "playLayer",
    "play",
    "playAt",
    "stop",
    "isPlaying",
];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Text,
    Sign,
}

/// A string's place is within its quotes.
struct Token<'a> {
    class: Class,
    text: &'a str,
    start: usize,
}

/// A string, or the key of a query's reply, that may name something.
pub(super) struct Literal<'a> {
    pub place: Range<usize>,
    pub role: Role,
    /// The name or address of the object that it is about, unless that is the script's own.
    pub about: Option<&'a str>,
    /// For an `entry`, its level.
    pub level: Option<&'a str>,
    /// Whether it follows a dot, and so has no quotes.
    pub is_bare: bool,
}

/// The lengths of the opening of a long bracket at the start of `text`, and of what it encloses.
fn long_bracket(text: &str) -> Option<[usize; 2]> {
    let level = text.strip_prefix('[')?.find(|letter| letter != '=')?;
    let inner = text[1 + level..].strip_prefix('[')?;
    Some([level + 2, inner.find(&format!("]{}]", "=".repeat(level))).unwrap_or(inner.len())])
}

fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some((rest, first)) = text.get(at..).and_then(|rest| Some((rest, rest.chars().next()?))) {
        let until = |stops: &dyn Fn(char) -> bool| rest.find(stops).unwrap_or(rest.len());
        let (class, margin, length) = match (rest.strip_prefix("--"), long_bracket(rest)) {
            (Some(comment), _) => {
                let long = long_bracket(comment).map(|[margin, length]| 2 + 2 * margin + length);
                (None, 0, long.unwrap_or_else(|| until(&|letter| letter == '\n' || letter == '\r')))
            }
            (_, Some([margin, length])) => (Some(Class::Text), margin, length),
            _ if first == '"' || first == '\'' => {
                let mut is_escaped = false;
                let mut ends = |letter: char| {
                    let was_escaped = std::mem::take(&mut is_escaped);
                    is_escaped = letter == '\\' && !was_escaped;
                    letter == first && !was_escaped
                };
                (Some(Class::Text), 1, rest[1..].find(&mut ends).unwrap_or(rest.len() - 1))
            }
            _ if is_word_letter(first) => (Some(Class::Word), 0, until(&|letter| !is_word_letter(letter))),
            _ if ["==", "~=", "<=", ">=", ".."].iter().any(|sign| rest.starts_with(sign)) => (Some(Class::Sign), 0, 2),
            _ => ((!first.is_whitespace()).then_some(Class::Sign), 0, first.len_utf8()),
        };
        found.extend(class.map(|class| Token { class, text: &rest[margin..][..length], start: at + margin }));
        at += 2 * margin + length;
    }
    found
}

struct Script<'a> {
    tokens: Vec<Token<'a>>,
    /// For each token, the position of the innermost bracket that is open there.
    openings: Vec<Option<usize>>,
}

impl<'a> Script<'a> {
    fn new(text: &'a str) -> Self {
        let (tokens, mut open) = (tokens(text), Vec::new());
        let opening = |(index, token): (usize, &Token<'_>)| {
            let around = open.last().copied();
            match (token.class, token.text) {
                (Class::Sign, "{" | "(" | "[") => open.push(index),
                (Class::Sign, "}" | ")" | "]") => _ = open.pop(),
                _ => {}
            }
            around
        };
        Self { openings: tokens.iter().enumerate().map(opening).collect(), tokens }
    }

    /// The word or sign so far from a position, or nothing.
    fn code(&self, at: usize, offset: isize) -> &'a str {
        let token = at.checked_add_signed(offset).and_then(|at| self.tokens.get(at));
        token.filter(|token| token.class != Class::Text).map_or("", |token| token.text)
    }

    /// The string that is the whole of an expression at a position, by itself or as a constant.
    fn string(&self, at: usize) -> Option<&Token<'a>> {
        let token = self.tokens.get(at).filter(|_| ![self.code(at, -1), self.code(at, 1)].contains(&".."))?;
        if token.class != Class::Word
            || self.code(at, -1) == "."
            || [".", "(", "[", ":", "="].contains(&self.code(at, 1))
        {
            return Some(token).filter(|token| token.class == Class::Text);
        }
        let mut assignments = (0..self.tokens.len())
            .filter(|&at| self.code(at, 0) == token.text && !self.is_key(at))
            .filter_map(|at| match [1, 2, 3, 4].map(|offset| self.code(at, offset)) {
                ["=", ..] => Some((at, at + 2)),
                ["<", "const", ">", "="] => Some((at, at + 5)),
                _ => None,
            });
        let (name, value) = assignments.next().filter(|_| assignments.next().is_none())?;
        let is_constant = self.code(name, -1) == "local" && self.code(value, 1) != "..";
        self.tokens.get(value).filter(|token| is_constant && token.class == Class::Text)
    }

    /// The position of the value of a key, in the table that opens at `table`.
    fn field(&self, table: usize, key: &str) -> Option<usize> {
        let within = (table + 1..self.tokens.len()).take_while(|&at| self.openings[at].is_some_and(|it| it >= table));
        let mut keys = within.filter(|&at| self.openings[at] == Some(table) && self.code(at, 1) == "=");
        keys.find(|&at| self.code(at, 0) == key).map(|at| at + 2)
    }

    /// The value at a position, as a field of a command or of a shorthand's options.
    fn in_command(&self, at: usize) -> Option<(Role, Option<&'a str>, Option<&'a str>)> {
        let around = self.openings[at].filter(|&opening| self.code(opening, 0) == "{")?;
        // An item of a list counts as that.
        let value = if self.code(at, -1) == "=" { at } else { around };
        let (key, table) = (self.code(value, -2), self.openings[value].filter(|_| self.code(value, -1) == "=")?);
        // Looking through a table of data for each of its entries would take long.
        in_message(key, Message::Command("attach"))?;
        let text = |key| Some(self.string(self.field(table, key)?)?.text);
        let is_option = self.openings[table].is_some_and(|call| self.code(call, 0) == "(") && key == "ignore";
        let cmd = text("cmd").or(is_option.then_some(""))?;
        let object = self.field(table, owner_of(key)).filter(|&at| self.code(at, 0) != "self" && key != "object");
        let about = object.map(|_| text(owner_of(key)).unwrap_or(ANYONE));
        Some((in_message(key, Message::Command(cmd))?, about, text("level")))
    }

    /// The value at a position, where it is compared with an event's field or an argument of `canExecute`.
    fn in_comparison(&self, at: usize) -> Option<Role> {
        let is_equality = |offset| ["==", "~="].contains(&self.code(at, offset));
        let last = match (is_equality(-1), is_equality(1)) {
            (true, _) => at.checked_sub(2)?,
            (_, true) => (at + 2..).step_by(2).find(|&at| self.code(at, 1) != ".")?,
            _ => return None,
        };
        match [-3, -2, -1, 0].map(|offset| self.code(last, offset)) {
            [_, "self", ".", "name"] => Some(Role::Name(Kind::Object)),
            // Any other table is the script's own, and can hold anything.
            [before, table, ".", key] if before != "." && self.is_from_world(table) => in_message(key, Message::Event),
            [.., before, key @ ("group" | "instigator")] if before != "." => in_message(key, Message::Event),
            _ => None,
        }
    }

    /// Whether a variable is a callback's event, or is given what a ray or a read has found.
    fn is_from_world(&self, name: &str) -> bool {
        (0..self.tokens.len()).filter(|&at| self.code(at, 0) == name).any(|at| {
            let is_event = self.code(at, -5) == "function" && self.code(at, -4).starts_with("on");
            is_event || (self.code(at, 1) == "=" && ["raycast", "shapeCast", "read"].contains(&self.code(at, 2)))
        })
    }

    /// Whether the word at a position is a key, and no variable.
    fn is_key(&self, at: usize) -> bool {
        let is_in_table = self.openings[at].is_some_and(|at| self.code(at, 0) == "{");
        self.code(at, -1) == "." || (is_in_table && self.code(at, 1) == "=")
    }

    /// How often the constant is used that stands for the string at `start`. It is 1 for a string that stands by itself.
    fn uses(&self, start: usize) -> usize {
        let value = self.tokens.partition_point(|token| token.start < start);
        let name =
            [-2, -5].into_iter().find(|&name| self.code(value, name - 1) == "local").map(|at| self.code(value, at));
        let is_use = |at: &usize| name == Some(self.code(*at, 0)) && !self.is_key(*at);
        name.map_or(1, |_| (0..self.tokens.len()).filter(is_use).count().saturating_sub(1))
    }

    fn literal(&self, at: usize) -> Option<Literal<'a>> {
        let place = |token: &Token<'_>| token.start..token.start + token.text.len();
        let (is_bare, is_key) = (self.code(at, -1) == ".", self.code(at, -1) == "[" && self.code(at, 1) == "]");
        if let Some(kind) = [Kind::Node, Kind::Group].into_iter().find(|kind| kind.table() == self.code(at, -2))
            && (is_bare || is_key)
            && self.code(at, -3) == "."
        {
            let token = if is_bare { &self.tokens[at] } else { self.string(at)? };
            return Some(Literal {
                place: place(token),
                role: Role::Name(kind),
                about: Some(ANYONE),
                level: None,
                is_bare,
            });
        }
        let is_object = self.code(at, -1) == "(" && SHORTHANDS.contains(&self.code(at, -2));
        let (role, about, level) = match self.in_comparison(at) {
            Some(role) => (role, None, None),
            None if is_object => (Role::Name(Kind::Object), None, None),
            None => self.in_command(at)?,
        };
        let token = self.string(at).filter(|token| !token.text.contains('\\'))?;
        Some(Literal { place: place(token), role, about, level, is_bare: false })
    }
}

/// All that may name something in a script. A constant is there once for each use, unless it has other uses too.
pub(super) fn literals(text: &str) -> Vec<Literal<'_>> {
    let script = Script::new(text);
    let words = (0..script.tokens.len()).filter(|&at| script.tokens[at].class != Class::Sign);
    let (mut found, mut counts) = (Vec::from_iter(words.filter_map(|at| script.literal(at))), FxHashMap::default());
    for literal in &found {
        *counts.entry(literal.place.start).or_insert(0) += 1;
    }
    found.retain(|literal| counts[&literal.place.start] >= script.uses(literal.place.start));
    found
}

/// Where a word is in the strings of a script, in any case.
pub(super) fn strings_with(text: &str, word: &str) -> Vec<usize> {
    let (word, is_sign) = (cuework_config::fold(word), |letter: char| !letter.is_alphanumeric() && letter != '_');
    let has_it = |token: &Token<'_>| {
        let own = cuework_config::fold(token.text);
        token.class == Class::Text && (own == word || own.split(is_sign).any(|part| part == word))
    };
    tokens(text).into_iter().filter(has_it).map(|token| token.start).collect()
}

impl Literal<'_> {
    /// What to put in its place so that it says `new`, and that place.
    pub fn saying(&self, script: &str, new: &str) -> (Range<usize>, String) {
        let Range { start, end } = self.place;
        let escaped = |quote: char| new.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
        let is_word = new.chars().all(is_word_letter) && !new.starts_with(|first: char| first.is_ascii_digit());
        match script[..start].chars().next_back() {
            _ if self.is_bare && !is_word => {
                (script[..start].rfind('.').unwrap_or(start)..end, format!("[\"{}\"]", escaped('"')))
            }
            Some(quote @ ('"' | '\'')) => (start..end, escaped(quote)),
            _ => (start..end, new.to_owned()),
        }
    }
}

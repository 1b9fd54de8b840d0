//! The two operators whose results Lua leaves to chance, and which are therefore compiled as metamethod calls.
//!
//! - `^` calls the platform's `pow`, whose last bit differs from one to another. `a ^ b` becomes `a ^ POWER ^ b`.
//! - `#` of a list with holes depends on where its other keys were hashed to. `#a` becomes `LENGTH ^ a`, which binds alike.
//!
//! Where long strings are metered, `a < b` becomes `a < SCALE | b`, and `t[k]` becomes `t[SCALE | (k)]`. No operator binds
//! between `|` and a comparison, so `SCALE` is given the whole operand, whose length bounds the work.

use super::meter::LONG_STRING_BYTES;

/// `text` with each of its words, operators and brackets replaced by what `replace` gives, and the length of its longest string.
fn rewrite(text: &str, mut replace: impl FnMut(&str) -> Option<&'static str>) -> (String, usize) {
    let (mut chunk, mut rest, mut longest) = (String::new(), text, 0);
    while let Some(at) = rest.find(|letter: char| letter.is_ascii_graphic()) {
        let (token, after) = rest[at..].split_at(token_length(&rest[at..]));
        chunk += &rest[..at];
        chunk += replace(token).unwrap_or(token);
        if !token.starts_with("--") {
            longest = longest.max(token.len());
        }
        rest = after;
    }
    (chunk + rest, longest)
}

/// Puts `SCALE` before the operands whose length counts. A `for` reads strings as its bounds, so those count too.
#[derive(Default)]
struct Metering {
    /// How many brackets are open.
    depth: usize,
    /// The `for`s that have not reached their `do`, each with its depth and whether it has reached its `=`.
    loops: Vec<(usize, bool)>,
}

impl Metering {
    fn replace(&mut self, token: &str) -> Option<&'static str> {
        let has_bounds = self.loops.last().filter(|(depth, _)| *depth == self.depth).map(|&(_, has_bounds)| has_bounds);
        match token {
            "(" | "[" | "{" => self.depth += 1,
            ")" | "]" | "}" => self.depth = self.depth.saturating_sub(1),
            "for" => self.loops.push((self.depth, false)),
            "=" | "do" if has_bounds.is_some() => {
                self.loops.pop();
                self.loops.extend((token == "=").then_some((self.depth, true)));
            }
            "in" => drop(self.loops.pop()),
            _ => {}
        }
        Some(match (token, has_bounds) {
            ("=", Some(false)) => "= __SCALE | (",
            (",", Some(true)) => "), __SCALE | (",
            ("do", Some(true)) => ") do",
            ("==", _) => "== __SCALE | ",
            ("~=", _) => "~= __SCALE | ",
            ("<", _) => "< __SCALE | ",
            ("<=", _) => "<= __SCALE | ",
            (">", _) => "> __SCALE | ",
            (">=", _) => ">= __SCALE | ",
            ("[", _) => "[ __SCALE | (",
            ("]", _) => ")]",
            _ => return None,
        })
    }
}

/// The chunk that is run. It takes its globals, `POWER`, `LENGTH` and `SCALE` as arguments, and its lines are those of `text`.
///
/// None if it has a long string and is not to be metered.
pub(super) fn prepare(text: &str, is_metered: bool) -> Option<String> {
    let mut metering = Metering::default();
    let (chunk, longest) = rewrite(text, |token| match token {
        "^" => Some("^ __POWER ^ "),
        "#" => Some(" __LENGTH ^ "),
        other => metering.replace(other).filter(|_| is_metered),
    });
    let scale = if is_metered { ", __SCALE" } else { "" };
    (is_metered || longest <= LONG_STRING_BYTES).then(|| format!("local _ENV, __POWER, __LENGTH{scale} = ...; {chunk}"))
}

/// A file of the library, whose first argument is the table of natives, with its strings metered.
pub(super) fn meter_library(text: &str) -> String {
    let mut metering = Metering::default();
    format!("local __SCALE = (...).scale; {}", rewrite(text, |token| metering.replace(token)).0)
}

/// The length of the `<const>` or `<close>` that `text` begins with, if it does.
fn attribute_length(text: &str) -> Option<usize> {
    let name = text[1..].trim_start();
    let rest = name.strip_prefix("const").or(name.strip_prefix("close"))?.trim_start().strip_prefix('>')?;
    Some(text.len() - rest.len())
}

/// The length of the word, string, comment, attribute or operator that `text` begins with.
fn token_length(text: &str) -> usize {
    let (bytes, is_word) = (text.as_bytes(), |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_');
    match bytes {
        [b'-', b'-', ..] => {
            long_length(&text[2..]).map(|length| 2 + length).or(text.find(['\n', '\r'])).unwrap_or(text.len())
        }
        [b'<' | b'>' | b'=' | b'~', b'=', ..] | [b'<', b'<', ..] | [b'>', b'>', ..] => 2,
        [b'<', ..] => attribute_length(text).unwrap_or(1),
        [first, ..] if is_word(first) => bytes.iter().take_while(|byte| is_word(byte)).count(),
        [b'[', ..] => long_length(text).unwrap_or(1),
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while at < bytes.len() && bytes[at] != *quote {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            bytes.len().min(at + 1)
        }
        _ => 1,
    }
}

/// The length of the `[==[ … ]==]` that `text` begins with, if it does.
fn long_length(text: &str) -> Option<usize> {
    let level =
        text.strip_prefix('[')?.find(|letter| letter != '=').filter(|&level| text[1 + level..].starts_with('['))?;
    let end = format!("]{}]", "=".repeat(level));
    Some(text.find(&end)? + end.len())
}

#[test]
fn only_operators_are_rewritten() {
    let kept = "x = '^\\'^' .. \"^\" .. [==[ ^ ]] ^ ]==] --[[ ^ ]] -- it's ^\n";
    let chunk = prepare(&format!("{kept}y = t[#t]^-2"), false).unwrap();
    assert!(chunk.ends_with(&format!("{kept}y = t[ __LENGTH ^ t]^ __POWER ^ -2")));

    let kept = format!("{kept}local z <const>, w < close > = 1 << 2 >> ~3 ~ 4 ");
    let chunk = prepare(&format!("{kept}y = t[a]<=b"), true).unwrap();
    assert!(chunk.ends_with(&format!("{kept}y = t[ __SCALE | (a)]<= __SCALE | b")), "{chunk}");

    let chunk = prepare("for i = f(1, 2), before do for k, v in a, b do x, y = 1, 2 end end", true).unwrap();
    let bounds = "for i = __SCALE | ( f(1, 2)), __SCALE | ( before ) do";
    assert!(chunk.ends_with(&format!("{bounds} for k, v in a, b do x, y = 1, 2 end end")), "{chunk}");
}

//! The two operators whose results Lua leaves to chance, and which are therefore compiled as metamethod calls.
//!
//! - `^` calls the platform's `pow`, whose last bit differs from one to another. `a ^ b` becomes `a ^ POWER ^ b`.
//! - `#` of a list with holes depends on where its other keys were hashed to. `#a` becomes `LENGTH ^ a`, which binds alike.

/// The chunk that is run. It takes its globals, `POWER` and `LENGTH` as arguments, and its lines are those of `text`.
pub(super) fn prepare(text: &str) -> String {
    let (mut chunk, mut rest) = ("local _ENV, __POWER, __LENGTH = ...; ".to_owned(), text);
    while let Some(at) = rest.find(['^', '#', '"', '\'', '-', '[']) {
        let (token, after) = rest[at..].split_at(token_length(&rest[at..]));
        chunk += &rest[..at];
        chunk += match token {
            "^" => "^ __POWER ^ ",
            "#" => " __LENGTH ^ ",
            other => other,
        };
        rest = after;
    }
    chunk + rest
}

/// The length of the string or comment that `text` begins with, or else 1.
fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [b'-', b'-', ..] => {
            long_length(&text[2..]).map(|length| 2 + length).or(text.find(['\n', '\r'])).unwrap_or(text.len())
        }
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
    assert!(prepare(&format!("{kept}y = t[#t]^-2")).ends_with(&format!("{kept}y = t[ __LENGTH ^ t]^ __POWER ^ -2")));
}

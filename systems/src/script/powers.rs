//! Lua's `^` calls the platform's `pow`, whose last bit differs from one to another.
//!
//! `a ^ b` is therefore compiled as `a ^ POWER ^ b`, where the metamethod of `POWER` calls libm's.

/// The chunk that is run. It takes its globals and `POWER` as arguments, and its lines are those of `text`.
pub(super) fn prepare(text: &str) -> String {
    let (mut chunk, mut rest) = ("local _ENV, __POWER = ...; ".to_owned(), text);
    while let Some(at) = rest.find(['^', '"', '\'', '-', '[']) {
        let (token, after) = rest.split_at(at + token_length(&rest[at..]));
        chunk += token;
        chunk += if rest[at..].starts_with('^') { " __POWER ^ " } else { "" };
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
    assert!(prepare(&format!("{kept}y = t[1]^-2")).ends_with(&format!("{kept}y = t[1]^ __POWER ^ -2")));
}

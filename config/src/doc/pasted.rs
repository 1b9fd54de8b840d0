//! Syntax errors that come from pasting out of a web page or a chat, which the parsers cannot name.

use crate::{Code, Problem, Span};

/// The problem with the line of `text` that has a syntax error at `offset`, if pasting is its cause.
pub fn problem(text: &str, offset: usize, base: u32) -> Option<Problem> {
    let offset = text.floor_char_boundary(offset);
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
        let span = Span::within(base, start..start + line.len());
        let problem = Problem::new(Code::Syntax, span, "this line is a Markdown code fence");
        return Some(problem.help("delete the fences before and after the text"));
    }
    let mut quote = None;
    let is_stray = |&(_, letter): &(usize, char)| {
        if matches!(letter, '"' | '\'') && quote.is_none_or(|open| open == letter) {
            quote = quote.xor(Some(letter));
        }
        quote.is_none() && !letter.is_ascii() && (letter.is_whitespace() || letter == '\u{200b}')
    };
    let (at, space) =
        line.char_indices().take_while(|&(at, letter)| letter != '#' || start + at < offset).find(is_stray)?;
    let kind = if matches!(space, '\u{a0}' | '\u{2007}' | '\u{202f}') { "a no-break space" } else { "a special space" };
    let span = Span::within(base, start + at..start + at + space.len_utf8());
    let problem = Problem::new(Code::Syntax, span, format!("this is {kind} (U+{:04X})", u32::from(space)));
    Some(problem.help("replace it with a plain space"))
}

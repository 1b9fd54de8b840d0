//! The commands that a script's text spells out. Those that it puts together are known only once it has given them.

use cuework_actors::inspect::ScriptCommand;

#[derive(PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(&'a str),
    Sign(char),
}

/// The inside of the long bracket that `text` begins with, and what follows it.
fn long_bracket(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('[')?.trim_start_matches('=');
    let end = format!("]{}]", &text[1..text.len() - inner.len()]);
    inner.strip_prefix('[')?.split_once(&end)
}

fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        if let Some(comment) = rest.strip_prefix("--") {
            rest = long_bracket(comment).or_else(|| comment.split_once('\n')).map_or("", |(_, after)| after);
        } else if let Some((text, after)) = long_bracket(rest) {
            tokens.push(Token::Text(text));
            rest = after;
        } else if first == '"' || first == '\'' {
            let mut is_escaped = false;
            let ends = |letter: char| {
                let is_end = letter == first && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                is_end
            };
            let (text, after) = rest[1..].split_once(ends).unwrap_or_default();
            tokens.push(Token::Text(text));
            rest = after;
        } else if is_letter(first) {
            let after = rest.trim_start_matches(is_letter);
            tokens.push(Token::Word(&rest[..rest.len() - after.len()]));
            rest = after;
        } else {
            tokens.extend((!first.is_whitespace()).then_some(Token::Sign(first)));
            rest = &rest[first.len_utf8()..];
        }
    }
    tokens
}

/// The command whose table begins with these tokens, unless its object is worked out.
fn command(tokens: &[Token<'_>]) -> Option<ScriptCommand> {
    use Token::{Sign, Text, Word};
    let (mut command, mut depth) = (ScriptCommand::default(), 1);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Sign('{' | '('), ..] => depth += 1,
            [Sign('}' | ')'), ..] if depth == 1 => break,
            [Sign('}' | ')'), ..] => depth -= 1,
            _ if depth > 1 => {}
            [Word(key), Sign('='), Text(text), Sign(',' | ';' | '}'), ..] => {
                let text = (*text).to_owned();
                match *key {
                    "cmd" => command.cmd = text,
                    "object" => command.object = Some(text),
                    "action" => command.action = Some(text),
                    "target" => command.target = Some(text),
                    "name" => command.name = Some(text),
                    _ => {}
                }
            }
            [Word("object"), Sign('='), Word("self"), Sign('.'), Word("name"), Sign(',' | ';' | '}'), ..] => {}
            [Word("object"), Sign('='), ..] => return None,
            [Word("tags"), Sign('='), Sign('{'), list @ ..] => {
                for token in list.iter().take_while(|&token| *token != Sign('}')) {
                    if let Text(tag) = token {
                        command.tags.push((*tag).to_owned());
                    }
                }
            }
            _ => {}
        }
    }
    Some(command)
}

pub(super) fn written_commands(text: &str) -> Vec<ScriptCommand> {
    use Token::{Sign, Word};
    let tokens = tokens(text);
    let at = |at: usize| match &tokens[at..] {
        [Word("command"), Sign('{'), table @ ..] | [Word("command"), Sign('('), Sign('{'), table @ ..] => {
            command(table)
        }
        _ => None,
    };
    (0..tokens.len()).filter_map(at).collect()
}

#[test]
fn only_what_is_spelt_out_is_found() {
    let found = written_commands(
        r#"-- command { cmd = "halt" }
        --[==[ command { cmd = "halt" } ]] ]==]
        print("\"command { cmd = 'halt' }")
        command({ cmd = 'execute', object = "door", action = "Open" .. side, extra = { object = 1 } })
        command { cmd = "execute", object = event.other, action = "Open" }
        command { cmd = "execute_tags"; object = self.name; tags = { "!Ring", [[!Glow]] } }"#,
    );
    let [door, own] = &found[..] else { panic!("{found:?}") };
    assert_eq!((&*door.cmd, door.object.as_deref(), &door.action), ("execute", Some("door"), &None));
    assert_eq!((&own.object, &own.tags), (&None, &vec!["!Ring".to_owned(), "!Glow".to_owned()]));
}

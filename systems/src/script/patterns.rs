//! What a Lua pattern costs to match. Lua's own matcher cannot be interrupted, and can backtrack for years.
//!
//! This one takes the same steps first, only to count them. Lua's then gives the result, or reports a malformed pattern.

/// Steps that count as one instruction.
const STEPS_PER_INSTRUCTION: u64 = 8;
/// Lua gives up below this.
const MAX_DEPTH: u32 = 256;

struct Search<'a> {
    text: &'a [u8],
    /// Where each began, and where it ended if it has.
    captures: Vec<(usize, Option<usize>)>,
    steps: u64,
    limit: u64,
}

/// The instructions that a search from Lua's position `from` counts as, or a little over `limit`.
pub(super) fn cost(text: &[u8], pattern: &[u8], from: i64, is_all: bool, limit: u64) -> u64 {
    let mut search = Search { text, captures: Vec::new(), steps: 0, limit: (limit + 1) * STEPS_PER_INSTRUCTION };
    let mut at = if from < 0 { from.saturating_add(text.len() as i64) } else { from - 1 }.max(0) as usize;
    let anchored = pattern.strip_prefix(b"^");
    while at <= text.len() && search.steps < search.limit {
        search.captures.clear();
        let end = search.run(at, anchored.unwrap_or(pattern), 0);
        if anchored.is_some() || (end.is_some() && !is_all) {
            break;
        }
        at = end.unwrap_or(at).max(at + 1);
    }
    search.steps / STEPS_PER_INSTRUCTION
}

/// Parts a pattern after its first single character, class or set.
fn split_item(pattern: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = match pattern.first()? {
        b'%' => 2,
        b'[' => {
            let mut at = if pattern.get(1) == Some(&b'^') { 2 } else { 1 };
            loop {
                at += if *pattern.get(at)? == b'%' { 2 } else { 1 };
                if *pattern.get(at)? == b']' {
                    break at + 1;
                }
            }
        }
        _ => 1,
    };
    pattern.split_at_checked(length)
}

fn is_in_class(byte: u8, class: u8) -> bool {
    let is_in = match class.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return byte == class,
    };
    is_in != class.is_ascii_uppercase()
}

fn is_in_set(byte: u8, mut set: &[u8]) -> bool {
    loop {
        let is_in;
        (is_in, set) = match set {
            [b'%', class, rest @ ..] => (is_in_class(byte, *class), rest),
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [only, rest @ ..] => (byte == *only, rest),
            [] => return false,
        };
        if is_in {
            return true;
        }
    }
}

fn fits(byte: u8, item: &[u8]) -> bool {
    match item {
        b"." => true,
        [b'%', class] => is_in_class(byte, *class),
        [b'[', b'^', set @ .., b']'] => !is_in_set(byte, set),
        [b'[', set @ .., b']'] => is_in_set(byte, set),
        _ => item == [byte],
    }
}

impl Search<'_> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps as u64;
        (self.steps < self.limit).then_some(())
    }

    fn fits(&mut self, at: usize, item: &[u8]) -> bool {
        self.spend(item.len()).and(self.text.get(at)).is_some_and(|&byte| fits(byte, item))
    }

    /// Where a match of `pattern` at `at` ends.
    fn run(&mut self, mut at: usize, mut pattern: &[u8], depth: u32) -> Option<usize> {
        let text = self.text;
        loop {
            self.spend(1).filter(|()| depth < MAX_DEPTH)?;
            (at, pattern) = match pattern {
                [] => return Some(at),
                b"$" => return (at == text.len()).then_some(at),
                // A position, which no text equals.
                [b'(', b')', rest @ ..] => {
                    self.captures.push((usize::MAX, Some(0)));
                    return self.run(at, rest, depth + 1).or_else(|| self.captures.pop().and(None));
                }
                [b'(', rest @ ..] => {
                    self.captures.push((at, None));
                    return self.run(at, rest, depth + 1).or_else(|| self.captures.pop().and(None));
                }
                [b')', rest @ ..] => {
                    let open = self.captures.iter().rposition(|(_, end)| end.is_none())?;
                    self.captures[open].1 = Some(at);
                    return self.run(at, rest, depth + 1).or_else(|| self.captures[open].1.take().and(None));
                }
                [b'%', b'b', open, close, rest @ ..] => {
                    let mut level = text.get(at).filter(|&byte| byte == open).map(|_| 1)?;
                    let length = text[at + 1..].iter().position(|byte| {
                        level += if byte == close { -1 } else { i32::from(byte == open) };
                        level == 0
                    });
                    self.spend(length.unwrap_or(text.len() - at))?;
                    (at + length? + 2, rest)
                }
                [b'%', b'f', rest @ ..] => {
                    let (set, rest) = split_item(rest)?;
                    self.spend(set.len())?;
                    let is_in = |at: usize| fits(text.get(at).copied().unwrap_or(0), set);
                    (!is_in(at.wrapping_sub(1)) && is_in(at)).then_some((at, rest))?
                }
                [b'%', digit @ b'1'..=b'9', rest @ ..] => {
                    let &(start, end) = self.captures.get(usize::from(digit - b'1'))?;
                    let captured = text.get(start..end?)?;
                    self.spend(captured.len())?;
                    text[at..].starts_with(captured).then_some((at + captured.len(), rest))?
                }
                _ => match split_item(pattern)? {
                    (item, [b'?' | b'*' | b'-', rest @ ..]) if !self.fits(at, item) => (at, rest),
                    (item, [mark @ (b'?' | b'*' | b'+'), rest @ ..]) => {
                        let most = if *mark == b'?' { 1 } else { (at..).take_while(|&at| self.fits(at, item)).count() };
                        return (usize::from(*mark == b'+')..=most)
                            .rev()
                            .find_map(|n| self.run(at + n, rest, depth + 1));
                    }
                    (item, [b'-', rest @ ..]) => loop {
                        match self.run(at, rest, depth + 1) {
                            None if self.fits(at, item) => at += 1,
                            end => return end,
                        }
                    },
                    (item, rest) => self.fits(at, item).then_some((at + 1, rest))?,
                },
            };
        }
    }
}

#[test]
fn it_ends_its_matches_where_lua_does() {
    let lua = mlua::Lua::new();
    let find: mlua::Function =
        lua.load("return function(s, p) return (select(2, s:find('^' .. p))) end").eval().unwrap();
    for pattern in [
        "%s*(.-)%s*$",
        "(%w+)=(%b())",
        "(a*)b%1",
        "[^%]x-z]+",
        "[]a]?a",
        "%f[%l]%a+",
        "().-[+-]",
        "%D+$x",
        "a?a?ab",
        "()a*%1",
        "%Z+",
    ] {
        for text in ["", "  a b ", "k1=(a(b)c)d", "aabaa", "aab]", "]ay", "ab-", "a$x"] {
            let mut search = Search { text: text.as_bytes(), captures: Vec::new(), steps: 0, limit: u64::MAX };
            assert_eq!(
                search.run(0, pattern.as_bytes(), 0),
                find.call((text, pattern)).unwrap(),
                "{pattern} in {text}"
            );
        }
    }
}

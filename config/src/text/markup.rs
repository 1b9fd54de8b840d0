//! Markup to plain text and a tree of tags. Whatever is not well-formed markup is text.

use std::ops::Range;

use crate::limits::{MAX_MARKUP_DEPTH, MAX_TEXT_BYTES};
use crate::model::Table;
use crate::{Code, Name, Problem, Var, suggest};

/// Stands in the plain text for an image.
pub(super) const OBJECT: char = '\u{fffc}';

/// Something wrong or doubtful about a stretch of markup.
#[derive(Clone, Debug)]
pub struct Remark {
    /// Bytes of the markup.
    pub range: Range<usize>,
    /// The cause and the remedy. Its span means nothing.
    pub problem: Problem,
}

impl Remark {
    pub(super) fn new(code: Code, range: Range<usize>, message: String, help: impl Into<String>) -> Self {
        Self { range, problem: Problem::new(code, crate::Span::default(), message).help(help) }
    }
}

/// `name=value` in a tag.
pub(super) struct Attribute {
    pub name: Name,
    pub value: String,
    /// Bytes of the markup.
    pub written: Range<usize>,
}

pub(super) struct Tag {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    /// The tag that it is inside.
    pub parent: Option<usize>,
    /// Bytes of the plain text.
    pub covers: Range<usize>,
    /// Bytes of the markup.
    pub written: Range<usize>,
}

#[derive(Default)]
pub(super) struct Markup {
    pub plain: String,
    /// In the order in which they open, so a parent comes before its children.
    pub tags: Vec<Tag>,
    pub doubts: Vec<Remark>,
}

pub(super) fn parse(source: &str, values: &Table<Var>) -> Result<Markup, Remark> {
    let too_long = |at| {
        let message = format!("this text is over {MAX_TEXT_BYTES} bytes long");
        Remark::new(Code::Limit, at..at, message, "split it into several texts")
    };
    if source.len() > MAX_TEXT_BYTES {
        return Err(too_long(0));
    }
    let mut parser = Parser { markup: Markup::default(), open: Vec::new() };
    let mut next = Scanner { source, at: 0 };
    while next.at < source.len() {
        let start = next.at;
        if let Some(name) = next.attempt(Scanner::closing_tag) {
            parser.close(name, start..next.at);
        } else if let Some((tag, is_empty)) = next.attempt(Scanner::opening_tag) {
            parser.open(tag, is_empty)?;
        } else if let Some(name) = next.attempt(Scanner::insertion) {
            parser.insert(name, values, start..next.at);
        } else {
            parser.markup.plain.extend(next.attempt(Scanner::brace).or_else(|| next.character()));
        }
        if parser.markup.plain.len() > MAX_TEXT_BYTES {
            return Err(too_long(start));
        }
    }
    parser.abandon(0);
    Ok(parser.markup)
}

struct Parser {
    markup: Markup,
    /// Outermost first.
    open: Vec<usize>,
}

impl Parser {
    fn open(&mut self, mut tag: Tag, is_empty: bool) -> Result<(), Remark> {
        let Markup { plain, tags, .. } = &mut self.markup;
        let start = plain.len();
        plain.extend((tag.name == "img").then_some(OBJECT));
        (tag.parent, tag.covers) = (self.open.last().copied(), start..plain.len());
        if !is_empty && !["img", "wait", "event"].iter().any(|void| tag.name == *void) {
            if self.open.len() == MAX_MARKUP_DEPTH {
                let message = format!("`<{}>` is nested more than {MAX_MARKUP_DEPTH} tags deep", tag.name);
                return Err(Remark::new(Code::Limit, tag.written, message, "close the tags before it with `</>`"));
            }
            self.open.push(tags.len());
        }
        tags.push(tag);
        Ok(())
    }

    fn close(&mut self, name: &str, written: Range<usize>) {
        let tags = &self.markup.tags;
        match self.open.iter().rposition(|&tag| name.is_empty() || tags[tag].name == name) {
            Some(depth) => {
                self.abandon(depth + 1);
                if let Some(tag) = self.open.pop() {
                    self.markup.tags[tag].covers.end = self.markup.plain.len();
                }
            }
            None => {
                let help = "remove it, or write `&lt;` to show it";
                self.markup.doubts.push(Remark::new(Code::Markup, written, format!("`</{name}>` closes no tag"), help));
            }
        }
    }

    /// Ends the tags from `depth` inwards, which were never closed.
    fn abandon(&mut self, depth: usize) {
        for tag in self.open.drain(depth..) {
            let tag = &mut self.markup.tags[tag];
            tag.covers.end = self.markup.plain.len();
            let message = format!("`<{}>` is unclosed", tag.name);
            self.markup.doubts.push(Remark::new(Code::Markup, tag.written.clone(), message, "end it with `</>`"));
        }
    }

    fn insert(&mut self, name: &str, values: &Table<Var>, written: Range<usize>) {
        let value = values.get(&Name::new(name));
        self.markup.plain += &value.map_or_else(|| format!("{{{name}}}"), Var::to_string);
        if value.is_none() && self.markup.doubts.len() < crate::limits::MAX_FAULTS {
            let help = suggest(name, values.keys().map(Name::as_str), "add it to `values`, or write `{{` for a brace");
            let message = format!("there is no value `{name}`, so this shows as written");
            self.markup.doubts.push(Remark::new(Code::Markup, written, message, help));
        }
    }
}

/// No rule reads past a `<` or `{` but its own, so each byte is looked at a bounded number of times.
#[derive(Clone, Copy)]
struct Scanner<'a> {
    source: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    /// Moves on only if `rule` matches.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        rule(&mut ahead).inspect(|_| *self = ahead)
    }

    fn eat(&mut self, text: &str) -> Option<()> {
        self.source[self.at..].starts_with(text).then(|| self.at += text.len())
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.source[self.at..];
        let taken = &rest[..rest.find(|c| !keep(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn word(&mut self) -> &'a str {
        self.take_while(|c| {
            c.is_alphanumeric() || "_-.".contains(c) || unicode_normalization::char::is_combining_mark(c)
        })
    }

    fn name(&mut self) -> Option<&'a str> {
        Some(self.word()).filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    }

    fn space(&mut self) -> &mut Self {
        self.take_while(char::is_whitespace);
        self
    }

    /// The next character, or the one that an entity stands for.
    fn character(&mut self) -> Option<char> {
        let entities = [("&lt;", '<'), ("&gt;", '>'), ("&amp;", '&'), ("&quot;", '"'), ("&apos;", '\'')];
        let entity = entities.into_iter().find_map(|(entity, character)| self.eat(entity).map(|()| character));
        entity.or_else(|| self.source[self.at..].chars().next().inspect(|c| self.at += c.len_utf8()))
    }

    fn brace(&mut self) -> Option<char> {
        self.eat("{{").map(|()| '{').or_else(|| self.eat("}}").map(|()| '}'))
    }

    fn insertion(&mut self) -> Option<&'a str> {
        self.eat("{")?;
        Some(self.word()).filter(|name| !name.is_empty() && self.eat("}").is_some())
    }

    /// The name, which `</>` leaves empty.
    fn closing_tag(&mut self) -> Option<&'a str> {
        self.eat("</")?;
        let name = self.attempt(Self::name).unwrap_or_default();
        self.space().eat(">").map(|()| name)
    }

    /// The tag, and whether it closes itself.
    fn opening_tag(&mut self) -> Option<(Tag, bool)> {
        let start = self.at;
        self.eat("<")?;
        let name = self.name()?.into();
        let attributes = std::iter::from_fn(|| self.space().attempt(Self::attribute)).collect();
        let is_empty = self.eat("/").is_some();
        self.eat(">")?;
        Some((Tag { name, attributes, parent: None, covers: 0..0, written: start..self.at }, is_empty))
    }

    fn attribute(&mut self) -> Option<Attribute> {
        let start = self.at;
        let name = self.name()?.into();
        self.space().eat("=")?;
        self.space();
        let quotes = [("\"", "\""), ("'", "'"), ("[", "]")].into_iter().find(|(open, _)| self.eat(open).is_some());
        let raw = match quotes {
            Some((_, close)) => (self.take_while(|c| c != '<' && !close.contains(c)), self.eat(close)?).0,
            None => {
                let raw = self.take_while(|c| !c.is_whitespace() && !"<>".contains(c));
                // The slash of `<wait time=1/>` is the tag's.
                let value = raw.strip_suffix('/').unwrap_or(raw);
                self.at -= raw.len() - value.len();
                Some(value).filter(|value| !value.is_empty())?
            }
        };
        let mut inside = Scanner { source: raw, at: 0 };
        Some(Attribute { name, value: std::iter::from_fn(|| inside.character()).collect(), written: start..self.at })
    }
}

//! Where each key and value of a file is written.

use std::ops::Range;

use cuework_config::doc::{Doc, Value};
use rustc_hash::FxHashMap;
use toml_parser::parser::{Event, EventKind, parse_document};

use crate::edit::path::{Path, Step, joined};

/// A key with its value, or an element of an array.
pub struct Item {
    pub path: Path,
    /// The keys that it spells out, each with its position in the path.
    pub keys: Vec<(usize, Range<usize>)>,
    pub whole: Range<usize>,
    pub value: Range<usize>,
    pub holder: usize,
}

/// What items are written in.
pub struct Holder {
    pub path: Path,
    /// Those of a section's header.
    pub keys: Vec<(usize, Range<usize>)>,
    /// Its brackets and all between them, or for a section from its header to its last value.
    pub whole: Range<usize>,
    pub is_section: bool,
}

#[derive(Default)]
pub struct Layout {
    /// An item comes after those that it holds.
    pub items: Vec<Item>,
    /// The first is the top of the file.
    pub holders: Vec<Holder>,
}

struct TomlReader<'a> {
    text: &'a str,
    events: std::iter::Peekable<std::vec::IntoIter<Event>>,
    layout: Layout,
    /// The length so far of each array of sections.
    counts: FxHashMap<Path, usize>,
}

fn range(event: &Event) -> Range<usize> {
    event.span().start()..event.span().end()
}

impl TomlReader<'_> {
    fn take(&mut self, kind: EventKind) -> Option<Range<usize>> {
        self.events.next_if(|event| event.kind() == kind).as_ref().map(range)
    }

    /// Reads a dotted key onto `path`.
    fn keys(&mut self, path: &mut Path) -> Vec<(usize, Range<usize>)> {
        let mut keys = Vec::new();
        while let Some(place) = self.take(EventKind::SimpleKey) {
            let written = &self.text[place.clone()];
            let quoted = written.starts_with(['"', '\'']).then(|| written.parse::<toml_edit::Key>().ok()).flatten();
            keys.push((path.len(), place));
            path.push(quoted.as_ref().map_or(written, |key| key.get()).into());
            if self.take(EventKind::KeySep).is_none() {
                break;
            }
            path.extend(self.counts.get(path).map(|count| Step::Index(count - 1)));
        }
        keys
    }

    fn item(&mut self, mut path: Path, holder: usize) -> Option<usize> {
        let keys = self.keys(&mut path);
        self.take(EventKind::KeyValSep);
        let first = self.events.next()?;
        let mut value = range(&first);
        if let Some(close) = match first.kind() {
            EventKind::ArrayOpen => Some(EventKind::ArrayClose),
            EventKind::InlineTableOpen => Some(EventKind::InlineTableClose),
            _ => None,
        } {
            let own = self.layout.holders.len();
            self.layout.holders.push(Holder { path: path.clone(), keys: Vec::new(), whole: 0..0, is_section: false });
            for index in 0.. {
                if let Some(end) = self.take(close) {
                    value.end = end.end;
                    break;
                }
                self.item(joined(&path, (close == EventKind::ArrayClose).then_some(Step::Index(index))), own)?;
                self.take(EventKind::ValueSep);
            }
            self.layout.holders[own].whole = value.clone();
        }
        let (start, end) = (keys.first().map_or(value.start, |(_, key)| key.start), value.end);
        self.layout.items.push(Item { path, keys, whole: start..end, value, holder });
        Some(end)
    }

    fn sections(&mut self) -> Option<()> {
        let mut section = 0;
        loop {
            let kind = self.events.peek()?.kind();
            if kind == EventKind::SimpleKey {
                self.layout.holders[section].whole.end =
                    self.item(self.layout.holders[section].path.clone(), section)?;
                continue;
            }
            let (start, mut path) = (range(&self.events.next()?).start, Path::new());
            let keys = self.keys(&mut path);
            if kind == EventKind::ArrayTableOpen {
                let count = self.counts.entry(path.clone()).or_default();
                path.push(Step::Index(std::mem::replace(count, *count + 1)));
            }
            section = self.layout.holders.len();
            self.layout.holders.push(Holder {
                path,
                keys,
                whole: start..range(&self.events.next()?).end,
                is_section: true,
            });
        }
    }
}

impl Layout {
    /// The text must be valid.
    pub fn of_toml(text: &str) -> Self {
        let (tokens, mut events) = (toml_parser::Source::new(text).lex().into_vec(), Vec::<Event>::new());
        parse_document(&tokens, &mut events, &mut ());
        events.retain(|event| !matches!(event.kind(), EventKind::Whitespace | EventKind::Comment | EventKind::Newline));
        let top = Holder { path: Path::new(), keys: Vec::new(), whole: 0..0, is_section: true };
        let layout = Self { items: Vec::new(), holders: vec![top] };
        let mut reader = TomlReader { text, events: events.into_iter().peekable(), layout, counts: <_>::default() };
        reader.sections();
        reader.layout
    }

    pub fn of_json(doc: &Doc) -> Self {
        let mut layout = Self::default();
        layout.add_json(doc, &Path::new());
        layout
    }

    fn add_json(&mut self, doc: &Doc, path: &Path) {
        let (range, holder) = (|span: cuework_config::Span| span.start as usize..span.end as usize, self.holders.len());
        if let Value::List(_) | Value::Table(_) = doc.value {
            self.holders.push(Holder {
                path: path.clone(),
                keys: Vec::new(),
                whole: range(doc.span),
                is_section: false,
            });
        }
        let entries = doc.entries().iter().map(|own| (Step::Key(own.key.clone()), Some(range(own.key_span)), &own.doc));
        let elements = doc.items().iter().enumerate().map(|(index, inner)| (Step::Index(index), None, inner));
        for (step, key, inner) in entries.chain(elements) {
            let (own, value) = (joined(path, [step]), range(inner.span));
            self.add_json(inner, &own);
            let whole = key.as_ref().map_or(value.start, |key| key.start)..value.end;
            self.items.push(Item {
                path: own,
                keys: Vec::from_iter(key.map(|key| (path.len(), key))),
                whole,
                value,
                holder,
            });
        }
    }

    /// The innermost thing that is written at an offset.
    pub fn path_at(&self, offset: usize) -> Path {
        let item = self.items.iter().find(|item| item.whole.contains(&offset)).map(|item| &item.path);
        let section =
            || self.holders.iter().rfind(|own| own.is_section && own.whole.start <= offset).map(|own| &own.path);
        item.or_else(section).cloned().unwrap_or_default()
    }
}

//! Finds where a decoded value was written, so that the model needs no spans.

use super::Doc;
use crate::Span;

#[derive(Clone, Copy)]
enum Step<'a> {
    /// A key, with the index at which it is likely to be.
    Key(&'a str, usize),
    Item(usize),
}

/// A path into a document. It is followed only when a place is wanted.
#[derive(Clone)]
pub struct At<'a> {
    root: &'a Doc,
    steps: Vec<Step<'a>>,
}

impl<'a> At<'a> {
    /// The document itself.
    pub fn new(root: &'a Doc) -> Self {
        Self { root, steps: Vec::new() }
    }

    /// One key further in.
    #[must_use]
    pub fn key(&self, key: &'a str) -> Self {
        self.entry(0, key)
    }

    /// One key further in, where the key is likely to be at `index`. That saves a search of a large table.
    #[must_use]
    pub fn entry(&self, index: usize, key: &'a str) -> Self {
        self.then(Step::Key(key, index))
    }

    /// One list item further in.
    #[must_use]
    pub fn item(&self, index: usize) -> Self {
        self.then(Step::Item(index))
    }

    fn then(&self, step: Step<'a>) -> Self {
        Self { root: self.root, steps: [&self.steps[..], &[step]].concat() }
    }

    /// The deepest part of the path that exists, and the place of the key that leads to it.
    fn follow(&self) -> (&'a Doc, Span) {
        let mut found = (self.root, self.root.span);
        for step in &self.steps {
            let next = match *step {
                Step::Key(key, index) => {
                    let likely = found.0.entries().get(index).filter(|entry| entry.key.as_str() == key);
                    likely.or_else(|| found.0.entry(key)).map(|entry| (&entry.doc, entry.key_span))
                }
                Step::Item(index) => found.0.items().get(index).map(|item| (item, item.span)),
            };
            let Some(next) = next else { break };
            found = next;
        }
        found
    }

    /// The value, or the nearest one around it if it was left out.
    pub fn doc(&self) -> &'a Doc {
        self.follow().0
    }

    /// The place of the value.
    pub fn span(&self) -> Span {
        self.doc().span
    }

    /// The place of the key.
    pub fn key_span(&self) -> Span {
        self.follow().1
    }

    /// The place of some bytes of a string. A string with escapes is marked whole, since its offsets are not the file's.
    pub fn span_of(&self, range: std::ops::Range<usize>) -> Span {
        let doc = self.doc();
        let is_verbatim = doc.as_str().is_some_and(|text| text.len() + 2 == (doc.span.end - doc.span.start) as usize);
        if is_verbatim { Span::within(doc.span.start + 1, range) } else { doc.span }
    }
}

//! Changes a file's text as its data has changed, and leaves every other byte alone.
//!
//! A whole document that `toml_edit` prints has its dotted keys regrouped, so only what is new is printed.

use std::ops::Range;

use serde_json::Value;

use super::layout::{Holder, Item, Layout};
use super::print;
use crate::edit::path::{Step, joined};

pub struct Splicer {
    text: String,
    is_json: bool,
    newline: &'static str,
    layout: Layout,
    /// Changes to the text of which `layout` knows nothing. None overlaps another.
    pending: Vec<(Range<usize>, String)>,
}

fn shared(a: &[Step], b: &[Step]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

impl Splicer {
    pub fn new(text: String, is_json: bool) -> Self {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Self { layout: super::layout_of(&text, is_json), text, is_json, newline, pending: Vec::new() }
    }

    fn apply(&mut self) {
        self.pending.sort_by_key(|(place, _)| (place.start, place.end));
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for (place, new) in self.pending.drain(..) {
            text.extend([&self.text[done..place.start.max(done)], &new]);
            done = place.end.max(done);
        }
        self.text = text + &self.text[done..];
    }

    /// Brings the layout up to date.
    fn settle(&mut self) {
        if !self.pending.is_empty() {
            self.apply();
            self.layout = super::layout_of(&self.text, self.is_json);
        }
    }

    pub fn finish(mut self) -> String {
        self.apply();
        self.text
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// Past its line end.
    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |end| offset + end + 1)
    }

    /// What stands before an offset on its line, if that is only space.
    fn indent(&self, offset: usize) -> Option<&str> {
        Some(&self.text[self.line_start(offset)..offset]).filter(|before| before.trim().is_empty())
    }

    fn items_in(&self, holder: usize) -> impl DoubleEndedIterator<Item = &Item> + Clone {
        self.layout.items.iter().filter(move |item| item.holder == holder)
    }

    fn sections_under<'a>(&'a self, path: &'a [Step]) -> impl DoubleEndedIterator<Item = &'a Holder> {
        self.layout.holders.iter().skip(1).filter(move |own| own.is_section && own.path.starts_with(path))
    }

    fn add_lines(&mut self, at: usize, lines: &[String]) {
        let is_unended = at > 0 && !self.text[..at].ends_with('\n');
        let lines = lines.iter().flat_map(|line| [line, self.newline]);
        self.pending.push((at..at, is_unended.then_some(self.newline).into_iter().chain(lines).collect()));
    }

    /// Where a section begins, with the comments right above it.
    fn top_of(&self, section: &Holder) -> usize {
        let mut top = self.line_start(section.whole.start);
        while top > 0 && self.text[self.line_start(top - 1)..top].trim_start().starts_with("# ") {
            top = self.line_start(top - 1);
        }
        top
    }

    /// Writes `data` at `path` in a new section for the first `depth` steps.
    fn add_section(&mut self, path: &[Step], depth: usize, data: &Value) {
        let (head, kin) = (&path[..depth], &path[..depth - 1]);
        let mut lines = [vec![print::header(head)], print::lines(&path[depth..], data)].concat();
        let at = match (self.sections_under(head).next(), self.sections_under(kin).next_back()) {
            (Some(first), _) => {
                lines.push(String::new());
                self.top_of(first)
            }
            (None, last) => {
                lines.insert(0, String::new());
                last.map_or(self.text.len(), |last| self.line_end(last.whole.end))
            }
        };
        self.add_lines(at, &lines);
    }

    fn insert_in_brackets(&mut self, holder: usize, path: &[Step], data: &Value) {
        let Holder { path: own, whole, .. } = &self.layout.holders[holder];
        let new = print::entry(&path[own.len()..], data, self.is_json);
        let gap = |item: &Item| {
            self.indent(item.whole.start).map_or(" ".to_owned(), |indent| format!("{}{indent}", self.newline))
        };
        let change = match (self.items_in(holder).find(|item| item.path == path), self.items_in(holder).next_back()) {
            (Some(next), _) => (next.whole.start..next.whole.start, format!("{new},{}", gap(next))),
            (None, Some(last)) => (last.whole.end..last.whole.end, format!(",{}{new}", gap(last))),
            (None, None) if self.text[whole.clone()].len() == 2 && self.text[whole.clone()].starts_with('{') => {
                (whole.clone(), format!("{{ {new} }}"))
            }
            (None, None) => (whole.start + 1..whole.start + 1, new),
        };
        self.pending.push(change);
    }

    /// The table or array that holds `path` is there.
    fn insert(&mut self, path: &[Step], data: &Value) {
        self.settle();
        let above = &path[..path.len() - 1];
        let holders = self.layout.holders.iter().enumerate().filter(|(_, own)| above.starts_with(&own.path));
        let Some((holder, own)) = holders.max_by_key(|(_, own)| own.path.len()) else { return };
        if !own.is_section {
            return self.insert_in_brackets(holder, path, data);
        }
        let (depth, beside) = (own.path.len(), self.items_in(holder).max_by_key(|item| shared(&item.path, above)));
        let is_dotted = beside.is_some_and(|item| item.path.len() > above.len() && item.path.starts_with(above));
        let has_sections = self.sections_under(above).any(|section| section.path.len() > above.len());
        match data {
            Value::Object(things) if path.len() == 1 && !things.is_empty() && things.values().all(Value::is_object) => {
                for (name, thing) in things {
                    self.add_section(&joined(path, [name.as_str()]), 2, thing);
                    self.settle();
                }
            }
            Value::Object(_)
                if path.len() == 1 || (has_sections && (path.len() == 2 || (depth < above.len() && !is_dotted))) =>
            {
                self.add_section(path, path.len(), data);
            }
            _ if depth < above.len() && !is_dotted => self.add_section(path, above.len(), data),
            _ => {
                let indent = beside.and_then(|item| self.indent(item.whole.start)).unwrap_or_default();
                let lines =
                    Vec::from_iter(print::lines(&path[depth..], data).iter().map(|line| format!("{indent}{line}")));
                let at = match (beside, holder) {
                    (Some(item), _) => self.line_end(item.whole.end),
                    (None, 0) => self.sections_under(&[]).next().map_or(self.text.len(), |first| self.top_of(first)),
                    (None, _) => self.line_end(own.whole.end),
                };
                self.add_lines(at, &lines);
            }
        }
    }

    /// The place of an item between brackets, with the comma and the space that go with it.
    fn with_comma(&self, item: &Item) -> Range<usize> {
        let (Range { start, end }, holder) = (item.whole.clone(), &self.layout.holders[item.holder].whole);
        let after = self.text[end..].trim_start_matches([' ', '\t']);
        let past = after.strip_prefix(',').map(|rest| self.text.len() - rest.trim_start_matches([' ', '\t']).len());
        let before = self.items_in(item.holder).take_while(|other| other.whole.start < start).last();
        let next = self.items_in(item.holder).find(|other| other.whole.start > start);
        match (past, before, next) {
            (Some(past), ..) if self.indent(start).is_some() && self.text[past..].starts_with(['\r', '\n', '#']) => {
                self.line_start(start)..self.line_end(past)
            }
            (_, _, Some(next)) => start..past.unwrap_or(next.whole.start),
            (_, Some(before), None) => before.whole.end..end,
            (_, None, None) => holder.start + 1..holder.end - 1,
        }
    }

    fn remove(&mut self, path: &[Step]) {
        loop {
            self.settle();
            let is_outermost =
                |item: &&Item| item.path.starts_with(path) && !self.layout.holders[item.holder].path.starts_with(path);
            let Some(item) = self.layout.items.iter().find(is_outermost) else { break };
            let place = match self.layout.holders[item.holder].is_section {
                true => self.line_start(item.whole.start)..self.line_end(item.whole.end),
                false => self.with_comma(item),
            };
            self.pending.push((place, String::new()));
            // The next element now has its path.
            if let Some(Step::Index(_)) = path.last() {
                return self.settle();
            }
        }
        let place = |section: &Holder| {
            let start = self.line_start(section.whole.start);
            let above = if start > 0 { self.line_start(start - 1) } else { 0 };
            (if self.text[above..start].trim().is_empty() { above } else { start })..self.line_end(section.whole.end)
        };
        let places = Vec::from_iter(self.sections_under(path).map(|section| (place(section), String::new())));
        self.pending.extend(places);
        self.settle();
    }

    pub fn rename(&mut self, path: &[Step], new: &str) {
        let items = self.layout.items.iter().map(|item| (&item.path, &item.keys));
        let all = items.chain(self.layout.holders.iter().map(|own| (&own.path, &own.keys)));
        let keys = all.filter(|(own, _)| own.starts_with(path)).flat_map(|(_, keys)| keys);
        let places = keys.filter(|(depth, _)| depth + 1 == path.len()).map(|(_, place)| place.clone());
        self.pending.extend(places.map(|place| (place, print::key(new, self.is_json))));
        self.settle();
    }

    fn change_array(&mut self, path: &[Step], old: &[Value], new: &[Value]) {
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let at = |index: usize| joined(path, [Step::Index(head + index)]);
        for index in 0..old.len().max(new.len()) {
            match (old.get(index), new.get(index)) {
                (Some(old), Some(new)) => self.change(&at(index), old, new),
                (Some(_), None) => self.remove(&at(new.len())),
                (None, Some(new)) => {
                    self.insert(&at(index), new);
                    self.settle();
                }
                (None, None) => {}
            }
        }
    }

    pub fn change(&mut self, path: &[Step], old: &Value, new: &Value) {
        if old == new {
            return;
        }
        let written = self.layout.items.iter().find(|item| item.path == path).map(|item| item.value.clone());
        // A table that only dotted keys or deeper headers make is gone with the last of those.
        let is_own = written.is_some() || self.layout.holders.iter().any(|own| own.path == path);
        match (old, new) {
            (Value::Object(old), Value::Object(new)) if is_own || !new.is_empty() => {
                for (key, inner) in new.iter().filter(|&(key, inner)| old.get(key) != Some(inner)) {
                    let own = joined(path, [key.as_str()]);
                    match old.get(key) {
                        Some(old) => self.change(&own, old, inner),
                        None => {
                            self.insert(&own, inner);
                            self.settle();
                        }
                    }
                }
                for key in old.keys().filter(|key| !new.contains_key(*key)) {
                    self.remove(&joined(path, [key.as_str()]));
                }
            }
            (Value::Array(old), Value::Array(new))
                if written.is_some() || (!new.is_empty() && new.iter().all(Value::is_object)) =>
            {
                self.change_array(path, old, new);
            }
            _ => match written {
                Some(place) => self.pending.push((place, print::value(new, self.is_json))),
                None => self.replace(path, new),
            },
        }
    }

    /// For what is spread over several lines or sections. The new one comes first, since the old may be all that makes the table above.
    fn replace(&mut self, path: &[Step], new: &Value) {
        let spare = joined(&path[..path.len() - 1], ["\0"]);
        self.insert(&spare, new);
        self.remove(path);
        self.rename(&spare, path[path.len() - 1].key());
    }
}

//! A scene file as its designer wrote it.

mod layout;
mod print;
mod splice;

use std::borrow::Cow;
use std::sync::Arc;

use cuework_config::doc::{parse_json, parse_toml};
use serde_json::Value;

use super::path::{Path, data_of};
use layout::Layout;
use splice::Splicer;

fn layout_of(text: &str, is_json: bool) -> Layout {
    match is_json {
        true => parse_json(text, 0, &mut Vec::new()).as_ref().map(Layout::of_json).unwrap_or_default(),
        false => Layout::of_toml(text),
    }
}

fn parse(text: &str, is_json: bool) -> Option<Value> {
    let parse = if is_json { parse_json } else { parse_toml };
    parse(text, 0, &mut Vec::new()).as_ref().map(data_of)
}

/// A TOML or JSON file, with its comments, its layout, its line ends and its encoding.
#[derive(Clone)]
pub struct SceneFile {
    /// From the scene's folder.
    pub path: String,
    /// As they are saved.
    pub bytes: Arc<[u8]>,
    /// What it says.
    pub data: Arc<Value>,
    is_json: bool,
}

impl SceneFile {
    /// Nothing if it does not parse.
    pub fn new(path: &str, bytes: Arc<[u8]>) -> Option<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let is_json = path.to_ascii_lowercase().ends_with(".json") || text.trim_start().starts_with('{');
        Some(Self { path: path.to_owned(), data: parse(&text, is_json)?.into(), is_json, bytes })
    }

    /// A Lua file, which has no data.
    pub(super) fn script(path: &str, bytes: Arc<[u8]>) -> Self {
        Self { path: path.to_owned(), bytes, data: Arc::default(), is_json: false }
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }

    /// A Lua file with another text, in the same encoding.
    pub(super) fn with_text(&self, text: &str) -> Self {
        Self::script(&self.path, self.encode(text).into())
    }

    /// Only its path and its bytes, to be kept.
    pub(super) fn without_data(self) -> Self {
        Self { data: Arc::default(), ..self }
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match *self.bytes {
            [0xFF, 0xFE, ..] => marked().flat_map(u16::to_le_bytes).collect(),
            [0xFE, 0xFF, ..] => marked().flat_map(u16::to_be_bytes).collect(),
            [0xEF, 0xBB, 0xBF, ..] => format!("\u{FEFF}{text}").into_bytes(),
            _ => text.into(),
        }
    }

    /// The file once it says `data`. The keys of `renames` get their new names where they stand.
    pub fn saying(&self, data: Value, renames: &[(Path, String)]) -> Result<Self, String> {
        let lost = || format!("`{}` cannot take this edit as it is laid out; make it in a text editor", self.path);
        let (mut text, mut old) = (self.text().into_owned(), self.data.clone());
        if !renames.is_empty() {
            let mut splicer = Splicer::new(text, self.is_json);
            for (path, new) in renames {
                splicer.rename(path, new);
            }
            text = splicer.finish();
            old = parse(&text, self.is_json).ok_or_else(lost)?.into();
        }
        let mut splicer = Splicer::new(text, self.is_json);
        splicer.change(&[], &old, &data);
        // It is read back, so that a file which says anything else is never written.
        Self::new(&self.path, self.encode(&splicer.finish()).into()).filter(|new| *new.data == data).ok_or_else(lost)
    }

    /// What is written at each line and column, which count from 1.
    pub(super) fn paths_at(&self, places: impl Iterator<Item = [usize; 2]>) -> Vec<Path> {
        let text = self.text();
        let layout = std::cell::LazyCell::new(|| layout_of(&text, self.is_json));
        let path = |[line, column]: [usize; 2]| {
            let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
            layout.path_at(
                start + text[start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>(),
            )
        };
        places.map(path).collect()
    }
}

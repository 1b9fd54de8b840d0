//! Where a scene's files come from, and where in them something was written.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::asset::{Model, Sound};
use crate::fault::{Code, Problem};
use crate::limits::MAX_SOURCE_BYTES;

/// Supplies and decodes a scene's files. Paths are relative to the scene's folder and parted by `/`.
pub trait Assets {
    /// The bytes of a file.
    fn read(&self, path: &str) -> io::Result<Arc<[u8]>>;

    /// The one spelling of a file that several paths lead to.
    fn identify(&self, path: &str) -> String;

    /// The path as a message should show it.
    fn display(&self, path: &str) -> String;

    /// Decodes a model file, or says what is wrong with it.
    fn decode_model(&self, path: &str, bytes: &[u8], read: &mut ReadBeside<'_>) -> Result<Model, String>;

    /// Decodes a sound file, or says what is wrong with it.
    fn decode_sound(&self, bytes: Arc<[u8]>) -> Result<Sound, String>;

    /// Says what is wrong with an image file, if anything.
    fn check_image(&self, bytes: &[u8]) -> Result<(), String>;
}

/// Reads a file by its path from the folder of the one that names it, or says why it cannot.
pub type ReadBeside<'a> = dyn FnMut(&str) -> Result<Arc<[u8]>, String> + 'a;

/// Every file that a scene was compiled from, so that a log can carry it.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    /// The path of the scene file itself.
    pub entry: String,
    /// Contents by path.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// Other spellings of paths in `files`.
    pub aliases: BTreeMap<String, String>,
    /// The version of each of the host's systems that the scene uses.
    pub systems: BTreeMap<String, u32>,
}

impl Bundle {
    /// The bytes of one of its files. Those of a text are the same however it was saved, as in two checkouts.
    pub(crate) fn contents(&self, path: &str) -> Cow<'_, [u8]> {
        let (bytes, ending) = (&self.files[path], path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase());
        let is_text = path == self.entry || ["toml", "json", "lua", "ftl", "gltf", "obj"].contains(&ending.as_str());
        match is_text.then(|| decode_text(bytes)) {
            Some((text, None)) => text.into_bytes().into(),
            _ => bytes[..].into(),
        }
    }

    /// Equal for scenes whose files have the same contents.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for path in self.files.keys() {
            // The scene file may be renamed without becoming another scene.
            let name = if *path == self.entry { "" } else { path };
            for part in [name.as_bytes(), &self.contents(path)] {
                hasher.update(&(part.len() as u64).to_le_bytes());
                hasher.update(part);
            }
        }
        hasher.digest()
    }
}

/// `relative`, as written in the file `from`, as a path with no `.` and as few `..` as possible.
pub fn join_path(from: &str, relative: &str) -> String {
    let relative = relative.trim_matches(' ').replace('\\', "/");
    let is_absolute = relative.starts_with('/') || relative.get(1..3) == Some(":/");
    let folder = from.rfind('/').filter(|_| !is_absolute).map_or("", |slash| &from[..=slash]);
    let whole = format!("{folder}{relative}");
    let mut parts = Vec::new();
    for part in whole.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if whole.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// A range of bytes in [`Sources`], which lays its files end to end so that a span needs no file index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of `range` in a text that begins at `base`.
    pub fn within(base: u32, range: std::ops::Range<usize>) -> Self {
        Self { start: base + range.start as u32, end: base + range.end as u32 }
    }
}

/// The texts that were read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Source>,
}

/// One text.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path that relative paths in it are joined to.
    pub path: String,
    /// The path as messages show it.
    pub display: String,
    /// The contents, without a byte-order mark.
    pub text: String,
    /// Where its spans begin.
    pub base: u32,
}

impl Sources {
    /// Adds a file in UTF-8 or UTF-16. One that is neither is still added, so that its fault can be shown.
    pub fn add(&mut self, path: &str, display: String, bytes: &[u8]) -> Result<&Source, Problem> {
        let base = self.files.last().map_or(0, |last| last.base + last.text.len() as u32 + 1);
        let fits = base as usize + bytes.len() <= MAX_SOURCE_BYTES;
        let (text, bad_offset) = if fits { decode_text(bytes) } else { (String::new(), None) };
        self.files.push(Source { path: path.to_owned(), display, text, base });
        let at = |offset| Span::within(base, offset..offset);
        match bad_offset {
            _ if !fits => {
                Err(Problem::new(Code::Limit, at(0), format!("there are over {MAX_SOURCE_BYTES} bytes of text"))
                    .help("use prefabs, or split the level into scenes"))
            }
            Some(offset) => Err(Problem::new(
                Code::Syntax,
                at(offset),
                "the file is neither UTF-8 nor UTF-16 with a byte-order mark",
            )
            .help("save it as UTF-8")),
            None => Ok(&self.files[self.files.len() - 1]),
        }
    }

    /// The file that was added with this path.
    pub fn find(&self, path: &str) -> Option<&Source> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The file that holds `span`.
    pub fn file_of(&self, span: Span) -> &Source {
        &self.files[self.files.partition_point(|file| file.base <= span.start) - 1]
    }
}

/// The text of UTF-8, or of UTF-16 with a byte-order mark, and the offset in it of the first character that is not text.
pub fn decode_text(bytes: &[u8]) -> (String, Option<usize>) {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    // A text of several lines must not depend on the system that it was saved on.
    let text = text.replace("\r\n", "\n");
    // Unmarked UTF-16 and UTF-32 can pass for UTF-8, but have a zero in their first letter.
    let zero = text.bytes().take(2).position(|byte| byte == 0);
    let bad_offset = zero.or_else(|| text.find(char::REPLACEMENT_CHARACTER).filter(|_| has_errors));
    (text, bad_offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_join_to_the_file_that_holds_them() {
        assert_eq!(join_path("rooms/hall.toml", "../rooms/../scene.toml"), "scene.toml");
        assert_eq!(join_path("rooms/hall.toml", r"props\box.json"), "rooms/props/box.json");
        assert_eq!(join_path("scene.toml", "../../x.toml"), "../../x.toml");
        assert_eq!(join_path("rooms/hall.toml", "/srv/./x.toml"), "/srv/x.toml");
    }

    #[test]
    fn text_is_utf_8_unless_it_is_marked() {
        for bytes in [&b"\xef\xbb\xbfab"[..], b"\xff\xfea\0b\0", b"\xfe\xff\0a\0b", b"ab"] {
            assert_eq!(decode_text(bytes), ("ab".to_owned(), None));
        }
        assert_eq!(decode_text(b"caf\xe9").1, Some(3));
        assert_eq!([b"a\0b\0", b"\0a\0b"].map(|unmarked| decode_text(unmarked).1), [Some(1), Some(0)]);
    }
}

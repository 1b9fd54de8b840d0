//! Reads a scene file and its includes into one document.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::doc::{Decoder, Doc, Entry, Value, parse_json, parse_toml};
use crate::limits::{MAX_CHAIN, SCENE_VERSION};
use crate::{Assets, Bundle, Code, Fault, Faults, Problem, Sources, Span, join_path};

/// The top-level tables whose keys are names. Two files may add to one, but not define the same name.
pub(super) const NAMED_SECTIONS: [&str; 15] = [
    "levels",
    "objects",
    "prefabs",
    "materials",
    "texts",
    "text_animations",
    "text_tags",
    "text_styles",
    "state_machines",
    "blend_spaces",
    "bone_masks",
    "montages",
    "buses",
    "falloffs",
    "particles",
];

/// Puts an earlier file's `never` before a later one's, since replacing it would have `explore` call a level safe unchecked.
fn join_nevers(earlier: &Doc, later: &mut Doc) {
    if let (Some(first), Value::Table(entries)) = (earlier.get("never"), &mut later.value)
        && let Some(never) = entries.iter_mut().find(|entry| entry.key.as_str() == "never")
        && let Value::List(lists) = &mut never.doc.value
    {
        lists.splice(..0, first.items().iter().cloned());
    }
}

/// The files of a scene, as they are read.
pub struct Files<'a> {
    /// Where they come from.
    pub assets: &'a dyn Assets,
    /// The texts among them, for the places of faults.
    pub sources: Sources,
    pub(super) bundle: Bundle,
    /// The length of them all.
    pub(super) bytes: usize,
    /// The chain of includes being read.
    open: Vec<String>,
    /// The files that are part of the level being read.
    merged: FxHashSet<String>,
    /// The files that are part of any level.
    parsed: FxHashSet<String>,
    is_whole: bool,
}

impl<'a> Files<'a> {
    pub(super) fn new(entry: &str, assets: &'a dyn Assets) -> Self {
        let bundle = Bundle { entry: entry.to_owned(), ..Bundle::default() };
        Self {
            assets,
            sources: Sources::default(),
            bundle,
            bytes: 0,
            open: Vec::new(),
            merged: FxHashSet::default(),
            parsed: FxHashSet::default(),
            is_whole: true,
        }
    }

    /// Gives nothing if a file is missing or unreadable, since what it declares would be reported missing too.
    pub(super) fn read_scene(&mut self, problems: &mut Vec<Problem>) -> Result<Option<Doc>, Faults> {
        let path = self.bundle.entry.clone();
        let bytes = self.assets.read(&path).map_err(|error| {
            let help = "check the path; a scene is a TOML or JSON file";
            Fault::of_file(self.assets.display(&path), format!("cannot read the scene: {error}"), help)
        })?;
        self.bundle.files.insert(path.clone(), bytes.clone());
        self.bytes += bytes.len();
        Ok(self.read_level(path, &bytes, problems))
    }

    /// A scene file with its includes, or nothing if any of them is missing or unreadable.
    pub(super) fn read_level(&mut self, path: String, bytes: &[u8], problems: &mut Vec<Problem>) -> Option<Doc> {
        let mut scene = Doc::table(Span::default(), Vec::new());
        self.merged.clear();
        self.is_whole = true;
        self.merge_file(path, bytes, &mut scene, problems);
        self.is_whole.then_some(scene)
    }

    fn identify(&mut self, joined: String) -> String {
        let path = self.assets.identify(&joined);
        if path != joined {
            self.bundle.aliases.insert(joined, path.clone());
        }
        path
    }

    /// Reads the file that is named at `at`, and adds it to the bundle.
    pub fn read_named(&mut self, written: &str, at: Span, problems: &mut Vec<Problem>) -> Option<(String, Arc<[u8]>)> {
        self.read_path(&join_path(&self.sources.file_of(at).path, written), at, problems)
    }

    /// The same for a path from the scene's folder.
    pub(super) fn read_path(
        &mut self,
        joined: &str,
        at: Span,
        problems: &mut Vec<Problem>,
    ) -> Option<(String, Arc<[u8]>)> {
        let path = self.identify(joined.to_owned());
        if !self.bundle.files.contains_key(&path) {
            let refuse = |error| {
                let problem =
                    Problem::new(Code::File, at, format!("cannot read `{}`: {error}", self.assets.display(&path)));
                problems.push(problem.help(match path.contains(char::is_control) {
                    true => crate::doc::ESCAPES,
                    false => "a path is relative to the file that holds it, and its letter case counts",
                }));
            };
            self.bundle.files.insert(path.clone(), self.assets.read(&path).map_err(refuse).ok()?);
            self.bytes += self.bundle.files[&path].len();
        }
        Some((path.clone(), self.bundle.files[&path].clone()))
    }

    fn parse(&mut self, path: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Option<Doc> {
        // A file that two levels include has one place, so that its faults are listed once.
        let source = match self.parsed.insert(path.to_owned()) {
            true => self
                .sources
                .add(path, self.assets.display(path), bytes)
                .map_err(|problem| problems.push(problem))
                .ok()?,
            false => self.sources.find(path)?,
        };
        // No TOML document begins with a brace.
        let is_json = path.to_ascii_lowercase().ends_with(".json") || source.text.trim_start().starts_with('{');
        let doc = if is_json { parse_json } else { parse_toml }(&source.text, source.base, problems)?;
        let version = |doc: &Doc| Some((doc.span, Decoder::default().decode::<u64>(doc, "version", &mut Vec::new())?));
        let problem = match (&doc.value, doc.get("version").and_then(version)) {
            (Value::Table(_), Some((span, version))) if version > SCENE_VERSION.into() => {
                let message =
                    format!("this file has scene format version {version}, and this build reads {SCENE_VERSION}");
                Problem::new(Code::Version, span, message).help("open it with a newer Cuework")
            }
            (Value::Table(_), _) => return Some(doc),
            _ => Problem::new(Code::BadValue, doc.span, "a scene must be a table").help(r#"write {"objects": {…}}"#),
        };
        problems.push(problem);
        None
    }

    fn merge_file(&mut self, path: String, bytes: &[u8], scene: &mut Doc, problems: &mut Vec<Problem>) {
        let Some(mut doc) = self.parse(&path, bytes, problems) else { return self.is_whole = false };
        self.merged.insert(path.clone());
        self.open.push(path);
        if let Some(includes) = doc.remove("include") {
            Decoder::default().decode::<Vec<String>>(&includes.doc, "include", problems);
            includes.doc.items().iter().for_each(|include| self.include(include, scene, problems));
        }
        self.open.pop();
        if !self.open.is_empty() {
            doc.remove("name");
        }
        let (Value::Table(merged), Value::Table(entries)) = (&mut scene.value, doc.value) else { return };
        for entry in entries {
            match merged.iter_mut().find(|earlier| earlier.key.as_str() == entry.key.as_str()) {
                None => merged.push(entry),
                Some(earlier) => match (&mut earlier.doc.value, entry.doc.value) {
                    (Value::Table(names), Value::Table(more)) if NAMED_SECTIONS.contains(&entry.key.as_str()) => {
                        names.extend(more);
                    }
                    (Value::List(files), Value::List(more)) if ["fonts", "sounds"].contains(&entry.key.as_str()) => {
                        files.extend(more)
                    }
                    (_, value) if entry.key.as_str() == "locales" => {
                        super::locales::join(&mut earlier.doc, &Doc { span: entry.doc.span, value })
                    }
                    (_, value) => {
                        let mut later = Doc { span: entry.doc.span, value };
                        if entry.key.as_str() == "explore" {
                            join_nevers(&earlier.doc, &mut later);
                        }
                        earlier.doc.merge(&later);
                    }
                },
            }
        }
        if self.open.is_empty() && self.merged.len() > 1 {
            for section in merged.iter_mut().filter(|section| NAMED_SECTIONS.contains(&section.key.as_str())) {
                if let Value::Table(names) = &mut section.doc.value {
                    self.drop_repeats(names, problems);
                }
            }
        }
    }

    fn include(&mut self, include: &Doc, scene: &mut Doc, problems: &mut Vec<Problem>) {
        let Some(written) = include.as_str() else { return };
        let path = self.identify(join_path(&self.sources.file_of(include.span).path, written));
        if let Some(first) = self.open.iter().position(|open| *open == path) {
            let message = format!("these files include each other: {} → {path}", self.open[first..].join(" → "));
            problems
                .push(Problem::new(Code::Cycle, include.span, message).help("move what they share to another file"));
        } else if self.open.len() > MAX_CHAIN {
            let message = format!("includes are nested more than {MAX_CHAIN} deep");
            problems.push(Problem::new(Code::Limit, include.span, message).help("list them in the scene file instead"));
            self.is_whole = false;
        } else if self.merged.insert(path) {
            match self.read_named(written, include.span, problems) {
                Some((path, bytes)) => self.merge_file(path, &bytes, scene, problems),
                None => self.is_whole = false,
            }
        }
    }

    fn drop_repeats(&self, names: &mut Vec<Entry>, problems: &mut Vec<Problem>) {
        let mut seen = FxHashMap::default();
        names.retain(|Entry { key, key_span, .. }| {
            let first = *seen.entry(key.clone()).or_insert(*key_span);
            if first != *key_span {
                let message = format!("`{key}` is already defined in {}", self.sources.file_of(first).display);
                problems
                    .push(Problem::new(Code::Duplicate, *key_span, message).help("rename one, or make it a prefab"));
            }
            first == *key_span
        });
    }
}

//! The files of a game's levels: what each keeps to itself, and the definitions that all of them share.

use std::sync::Arc;

use super::files::{Files, NAMED_SECTIONS};
use super::lint::{Mention, Mentions, Role};
use super::{Compiler, advise};
use crate::doc::{At, Doc, Entry, Value};
use crate::limits::MAX_LEVELS;
use crate::tag::Address;
use crate::{Code, LevelDef, Name, PlayersDef, Prefab, Problem, Scene, Sources, Span, model, suggest};

/// The top-level keys that a level has of its own.
const OWN_KEYS: [&str; 13] = [
    "$schema",
    "version",
    "name",
    "levels",
    "tick_rate",
    "objects",
    "prefabs",
    "materials",
    "texts",
    "navmesh",
    "weather",
    "explore",
    "include",
];

/// Those that it has of its own too, but takes from the first level if it leaves them out.
const INHERITED_KEYS: [&str; 4] = ["seed", "collapse_interactions", "physics", "render"];

/// One level's file, with its includes.
pub(super) struct LevelFile {
    pub name: String,
    pub doc: Doc,
    path: String,
}

fn set(doc: &mut Doc, entry: Entry) {
    if let Value::Table(entries) = &mut doc.value {
        entries.push(entry);
    }
}

/// Reads the scene file, and then each level that it or another level names. Nothing if any is unreadable.
pub(super) fn read(files: &mut Files<'_>, first: Doc, problems: &mut Vec<Problem>) -> Option<Vec<LevelFile>> {
    let path = files.bundle.entry.clone();
    let stem = path.rsplit('/').next().map(|file| file.rsplit_once('.').map_or(file, |(stem, _)| stem));
    let name = first.get("name").and_then(Doc::as_str).or(stem).unwrap_or(&path).to_owned();
    let (mut levels, mut next, mut is_whole) = (vec![LevelFile { name, doc: first, path }], 0, true);
    while let Some(named) = levels.get(next).map(|level| level.doc.get("levels").map_or(&[][..], Doc::entries).to_vec())
    {
        next += 1;
        for Entry { key, key_span, doc } in named {
            let Some(written) = doc.as_str() else { continue };
            let Some((path, bytes)) = files.read_named(written, doc.span, problems) else {
                is_whole = false;
                continue;
            };
            let same_name = levels.iter().find(|level| key == level.name.as_str());
            let fault = match same_name {
                Some(level) if level.path == path => continue,
                Some(level) => {
                    let message = format!("the level `{key}` is {} already", files.assets.display(&level.path));
                    Problem::new(Code::Duplicate, key_span, message).help("rename one")
                }
                None if path == levels[0].path => {
                    Problem::new(Code::Duplicate, key_span, format!("this is the first level, `{}`", levels[0].name))
                        .help("call it that, since the first level goes by its `name`")
                }
                None if levels.len() == MAX_LEVELS => {
                    let problem = Problem::new(Code::Limit, key_span, format!("there are over {MAX_LEVELS} levels"));
                    problems.push(problem.help("join some"));
                    return None;
                }
                None => {
                    let doc = files.read_level(path.clone(), &bytes, problems);
                    is_whole &= doc.is_some();
                    levels.extend(doc.map(|doc| LevelFile { name: key.to_string(), doc, path }));
                    continue;
                }
            };
            problems.push(fault);
        }
    }
    is_whole.then_some(levels)
}

/// A hash of what the levels say. A language that is added changes nothing, and neither does renaming a lone scene.
pub(super) fn semantic_hash(levels: &mut [LevelFile]) -> u64 {
    let is_game = levels.len() > 1;
    levels.iter_mut().zip(0..).fold(0, |sum: u64, (level, position)| {
        let labels = ["$schema", "name", "version", "explore", "locales"].map(|label| level.doc.remove(label));
        let hash = level.doc.semantic_hash() ^ if is_game { Name::new(&level.name).folded_hash() } else { 0 };
        labels.into_iter().flatten().for_each(|label| set(&mut level.doc, label));
        sum.wrapping_add(hash.rotate_left(position))
    })
}

/// Whether two definitions mean the same. A path means another file in another folder.
pub(super) fn is_same(a: &Doc, b: &Doc, sources: &Sources) -> bool {
    fn has_path(doc: &Doc) -> bool {
        doc.as_str().is_some_and(|text| text.contains('.'))
            || doc.items().iter().chain(doc.entries().iter().map(|entry| &entry.doc)).any(has_path)
    }
    let folder = |doc: &Doc| sources.file_of(doc.span).path.rsplit_once('/').map(|(folder, _)| folder);
    a.semantic_hash() == b.semantic_hash() && (folder(a) == folder(b) || !has_path(a))
}

/// Adds a definition to a table of them, unless that has it. It refuses one that is defined otherwise there.
fn define(known: &mut Doc, entry: &Entry, sources: &Sources, problems: &mut Vec<Problem>) {
    match known.entries().iter().find(|earlier| earlier.key == entry.key) {
        None => set(known, entry.clone()),
        Some(earlier) if is_same(&earlier.doc, &entry.doc, sources) => {}
        Some(earlier) => {
            let message =
                format!("`{}` is defined otherwise in {}", entry.key, sources.file_of(earlier.key_span).display);
            let help = "all levels share it, so keep one definition, or give this one another name";
            problems.push(Problem::new(Code::Duplicate, entry.key_span, message).help(help));
        }
    }
}

/// Gathers what all levels share into one table, and gives each level what it inherits from the first.
pub(super) fn share(levels: &mut [LevelFile], sources: &Sources, problems: &mut Vec<Problem>) -> Doc {
    let is_shared = |key: &str| !OWN_KEYS.contains(&key) && !INHERITED_KEYS.contains(&key);
    let [first, others @ ..] = levels else { unreachable!("a game has a first level") };
    let mut shared = first.doc.filtered(is_shared);
    for level in others {
        for entry in level.doc.entries().iter().filter(|entry| is_shared(entry.key.as_str())) {
            let Value::Table(known) = &mut shared.value else { continue };
            let earlier = known.iter_mut().find(|earlier| earlier.key.as_str() == entry.key.as_str());
            match (entry.key.as_str(), earlier.map(|earlier| &mut earlier.doc)) {
                ("locales", Some(earlier)) => super::locales::join(earlier, &entry.doc),
                ("fonts" | "sounds", Some(Doc { value: Value::List(files), .. })) => {
                    files.extend_from_slice(entry.doc.items())
                }
                (key, Some(earlier)) if NAMED_SECTIONS.contains(&key) || key == "clip_events" => {
                    entry.doc.entries().iter().for_each(|entry| define(earlier, entry, sources, problems))
                }
                _ => define(&mut shared, entry, sources, problems),
            }
        }
        for entry in INHERITED_KEYS.into_iter().filter_map(|key| first.doc.entry(key)) {
            if level.doc.get(entry.key.as_str()).is_none() {
                set(&mut level.doc, entry.clone());
            }
        }
        inherit_texts(&first.doc, &mut level.doc);
    }
    shared
}

/// Gives a level the first level's texts that persist, unless it has its own of their names.
fn inherit_texts(first: &Doc, level: &mut Doc) {
    let Some(section) = first.entry("texts") else { return };
    let mut texts = level.remove("texts").unwrap_or(Entry {
        key: section.key.clone(),
        key_span: section.key_span,
        doc: Doc::table(section.doc.span, Vec::new()),
    });
    let persists = |text: &&Entry| text.doc.get("persist").is_some_and(|doc| matches!(doc.value, Value::Bool(true)));
    for text in section.doc.entries().iter().filter(persists) {
        if texts.doc.entries().iter().all(|own| own.key != text.key) {
            set(&mut texts.doc, text.clone());
        }
    }
    set(level, texts);
}

impl Compiler<'_> {
    /// Checks `players` against the prefabs of each level. `mentions` gets its address, for the linter.
    pub(super) fn compile_players<'p>(
        &mut self,
        spec: &model::Players,
        levels: impl Iterator<Item = &'p model::Table<Result<Prefab, String>>>,
        at: &At<'_>,
        mentions: &mut Vec<Mention>,
    ) -> PlayersDef {
        let (name, span) = (&spec.prefab, at.key("prefab").span());
        for prefabs in levels {
            let (code, message, help) = match prefabs.get(name) {
                None => {
                    let known = prefabs.keys().map(Name::as_str);
                    let help = advise(&self.problems, name.as_str(), known, "declare it under `[prefabs]`");
                    (Code::UnknownName, format!("there is no prefab `{name}`"), help)
                }
                Some(Err(gap)) if gap.is_empty() => continue,
                Some(Err(gap)) => (Code::BadValue, format!("`{name}` is not complete by itself"), gap.clone()),
                Some(Ok(prefab)) if !self.templates[prefab.template.get()].is_controlled => {
                    (Code::BadValue, format!("`{name}` has no controller"), "give it `controller = {}`".to_owned())
                }
                Some(Ok(prefab)) if prefab.parent.is_some() => {
                    (Code::BadValue, format!("`{name}` has a `parent`"), "remove that, and give a `spawn`".to_owned())
                }
                Some(Ok(prefab)) => {
                    self.templates[prefab.template.get()].persists = true;
                    continue;
                }
            };
            self.problems.push(Problem::new(code, span, message).help(help));
        }
        let (written, at) = (spec.spawn.as_ref().filter(|spawn| spawn.as_str().starts_with('%')), at.key("spawn"));
        let address = written.and_then(|written| {
            let refuse = |error: crate::tag::TagError| {
                self.problems.push(Problem::new(Code::BadTag, at.span_of(error.range), error.message).help(error.help))
            };
            Address::parse(written.as_str()).map_err(refuse).ok()
        });
        mentions.extend(address.clone().map(|address| Mention { address, role: Role::Target, span: at.span() }));
        PlayersDef { prefab: name.clone(), spawn: spec.spawn.clone(), address }
    }
}

/// What each level declares.
pub(super) fn index(files: &[LevelFile], levels: &[super::objects::Population]) -> Arc<[LevelDef]> {
    let describe = |(file, level): (&LevelFile, &super::objects::Population)| {
        let objects = level.objects.iter().map(|(object, _)| (object.name.clone(), object.template));
        let prefabs =
            level.prefabs.iter().filter_map(|(name, prefab)| Some((name.clone(), prefab.as_ref().ok()?.template)));
        let name = Name::new(&file.name);
        match files.len() {
            1 => LevelDef { name, ..LevelDef::default() },
            _ => LevelDef { name, objects: objects.collect(), prefabs: prefabs.collect() },
        }
    };
    files.iter().zip(levels).map(describe).collect()
}

/// Warns of a `change_level` that names nothing, and of an object that one which persists would take the place of.
pub(super) fn warnings(scene: &Scene, files: &[LevelFile], mentions: &[Mentions]) -> Vec<Problem> {
    let mut warnings = Vec::new();
    let mut warn =
        |code, span: Span, message: String, help: String| warnings.push(Problem::new(code, span, message).help(help));
    let persists = |template: &crate::TemplateId| scene.template(*template).persists;
    let all_objects = || scene.levels.iter().flat_map(|level| &level.objects);
    let persisting: indexmap::IndexSet<&Name> =
        all_objects().filter(|(_, template)| persists(template)).map(|(name, _)| name).collect();
    for ((name, span), entry) in mentions.iter().flat_map(|all| &all.levels) {
        let Some(level) = scene.levels.iter().find(|level| level.name == *name) else {
            let help = suggest(
                name.as_str(),
                scene.levels.iter().map(|level| level.name.as_str()),
                "declare it under `[levels]`",
            );
            warn(Code::NoMatch, *span, format!("there is no level `{name}`"), help);
            continue;
        };
        if let Some((entry, span)) =
            entry.as_ref().filter(|(entry, _)| scene.levels.len() > 1 && !level.objects.contains_key(entry))
        {
            let help = suggest(entry.as_str(), level.objects.keys().map(Name::as_str), "declare it there");
            warn(Code::NoMatch, *span, format!("the level `{name}` has no object `{entry}`"), help);
        }
    }
    for (level, file) in scene.levels.iter().zip(files) {
        for name in
            persisting.iter().filter(|name| level.objects.get(**name).is_some_and(|template| !persists(template)))
        {
            let span = At::new(&file.doc).key("objects").key(name.as_str()).key_span();
            let help = "rename it, or if it only stands in for that one, give it `persist = true` too".to_owned();
            warn(Code::Duplicate, span, format!("another level's `{name}` persists, and takes this one's place"), help);
        }
    }
    warnings
}

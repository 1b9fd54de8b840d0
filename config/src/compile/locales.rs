//! The `locales` table, and the warnings of missing and unused messages.

use rustc_hash::FxHashSet;

use super::Compiler;
use crate::doc::{At, Doc, Value};
use crate::limits::{MAX_FAULTS, MAX_LOCALES};
use crate::locale::{Formatter, Language, Messages, Resource, parse};
use crate::model::Table;
use crate::{Code, Locale, Locales, Problem, Scene, Span, Var};

/// The ids of the messages that a prompt shows for its own refusals begin so.
const REFUSAL_PREFIX: &str = "refused-";

/// The paths that one language names.
fn paths(files: &Doc) -> &[Doc] {
    if let Value::List(files) = &files.value { files } else { std::slice::from_ref(files) }
}

/// Adds the languages and files of a later `locales` table to an earlier one.
pub(super) fn join(earlier: &mut Doc, later: &Doc) {
    let (Value::Table(languages), Value::Table(more)) = (&mut earlier.value, &later.value) else {
        return *earlier = later.clone();
    };
    for entry in more {
        match languages.iter_mut().find(|known| known.key == entry.key) {
            Some(known) => known.doc.value = Value::List([paths(&known.doc), paths(&entry.doc)].concat()),
            None => languages.push(entry.clone()),
        }
    }
}

impl Compiler<'_> {
    /// Reads the Fluent files. It gives a hash of what the default language says.
    pub(super) fn compile_locales(&mut self, at: &At<'_>) -> u64 {
        let entries = at.doc().get("locales").map_or(&[][..], Doc::entries);
        let is_few = entries.len() <= MAX_LOCALES;
        self.require(is_few, at, "locales", &format!("at most {MAX_LOCALES} languages"));
        let (mut read, mut hash): (Vec<(Messages, Vec<Resource>)>, _) = (Vec::new(), 0u64);
        for entry in entries.iter().filter(|_| is_few) {
            if let Err(fault) = Locales::check(entry.key.as_str()) {
                let (cause, help) = fault.rsplit_once("; ").unwrap_or_default();
                self.problems.push(Problem::new(Code::BadValue, entry.key_span, cause).help(help));
            }
            let (mut messages, mut resources, mut seen) = (Messages::default(), Vec::new(), FxHashSet::default());
            for file in paths(&entry.doc) {
                let named = file.as_str().and_then(|path| self.files.read_named(path, file.span, &mut self.problems));
                let Some((path, bytes)) = named.filter(|(path, _)| seen.insert(path.clone())) else { continue };
                match self.files.sources.add(&path, self.files.assets.display(&path), &bytes) {
                    Ok(source) => {
                        let own = read.is_empty().then(|| xxhash_rust::xxh3::xxh3_64(source.text.as_bytes()));
                        hash = hash.wrapping_add(own.unwrap_or(0));
                        resources.extend(parse(source, &mut messages, &mut self.problems));
                    }
                    Err(problem) => self.problems.push(problem),
                }
            }
            read.push((messages, resources));
        }
        let tags: Vec<_> = entries.iter().take(read.len()).map(|entry| entry.key.as_str()).collect();
        for (index, entry) in entries.iter().enumerate().take(read.len()) {
            let others = Locales::variants(tags[index], &tags).into_iter().filter(|&other| other as usize != index);
            let variants: Vec<_> = [index as u32].into_iter().chain(others).collect();
            // A message may refer to a term that only the language behind it has.
            let resources = [&0].into_iter().chain(variants.iter().rev()).flat_map(|&at| &read[at as usize].1);
            let formatter = Formatter::new(tags[index], resources);
            let messages = std::mem::take(&mut read[index].0);
            let language = Language { tag: entry.key.clone(), span: entry.key_span, messages, variants, formatter };
            self.locales.languages.push(language);
        }
        hash
    }
}

/// Warns of each value that a message needs, in any language, and that is not among `values`.
pub(super) fn check_values(locales: &Locales, id: &str, values: &Table<Var>, warnings: &mut Vec<Problem>) {
    let messages = locales.languages.iter().filter_map(|language| language.messages.get(id));
    for (message, name) in messages.flat_map(|message| message.variables.iter().map(move |name| (message, name))) {
        if values.keys().all(|key| key.as_str() != name) {
            let problem = Problem::new(Code::NoMatch, message.span, format!("`{id}` is given no value `{name}`"));
            warnings.push(problem.help("add it, in this letter case, to the text's `values` or the object's `vars`"));
        }
    }
}

/// Warns of the messages that are missing or unused. `named` are the ids that the scene spells out.
pub(super) fn warnings<'a>(scene: &'a Scene, named: impl Iterator<Item = &'a (String, Span)>) -> Vec<Problem> {
    let (locales, mut warnings) = (&*scene.locales, Vec::new());
    let mut used: Vec<&str> = Vec::new();
    for (id, span) in named {
        used.extend(id.split('.').next());
        if locales.source(id, Locale::default()).is_none() && warnings.len() <= MAX_FAULTS {
            let [cause, help] = locales.lacks(id);
            warnings.push(Problem::new(Code::NoMatch, *span, cause).help(help));
        }
    }
    let Some(default) = locales.languages.first() else { return warnings };
    let verbs = scene.templates.iter().flat_map(|template| template.groups.keys()).map(|verb| verb.as_str());
    used.extend(
        verbs.chain(["Grab"]).chain(scene.scripts.iter().flat_map(|script| script.text.split(['"', '\'', '.']))),
    );
    used.extend(default.messages.keys().map(String::as_str).filter(|id| id.starts_with(REFUSAL_PREFIX)));
    used.retain(|id| default.messages.contains_key(*id));
    for (language, locale) in locales.languages.iter().zip((0..).map(Locale)) {
        let find = |id: &str| locales.fallbacks(locale).find_map(|language| language.messages.get(id));
        let (mut waiting, mut reached) = (used.clone(), FxHashSet::default());
        while let Some(id) = waiting.pop() {
            let message = find(id).filter(|_| reached.insert(id));
            waiting.extend(message.iter().flat_map(|message| &message.references).map(String::as_str));
        }
        for (id, message) in &language.messages {
            for lost in message.references.iter().filter(|other| find(other).is_none()) {
                let problem =
                    Problem::new(Code::NoMatch, message.span, format!("`{id}` refers to `{lost}`, which is missing"));
                warnings.push(problem.help("add that, or write `$` before the name of a value"));
            }
            // A translation of an unused message is not worth a second warning.
            if !reached.contains(id.as_str()) && (locale == Locale::default() || !default.messages.contains_key(id)) {
                let problem =
                    Problem::new(Code::Unused, message.span, format!("nothing in the scene uses the message `{id}`"));
                warnings.push(problem.help("remove it, unless the host names it"));
            }
        }
        let has =
            |id: &str| language.variants.iter().any(|&at| locales.languages[at as usize].messages.contains_key(id));
        for id in default.messages.keys().filter(|id| !id.starts_with('-') && !has(id)) {
            let problem =
                Problem::new(Code::NoMatch, language.span, format!("`{}` lacks the message `{id}`", language.tag));
            warnings.push(problem.help(format!("translate it; until then it is shown in `{}`", default.tag)));
        }
    }
    warnings
}

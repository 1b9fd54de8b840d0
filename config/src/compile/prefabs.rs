//! Prefabs, and laying an object's keys over its prefab's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::build;
use super::{Compiler, advise};
use crate::doc::{Decoder, Doc, Entry};
use crate::limits::MAX_CHAIN;
use crate::model::Table;
use crate::{Code, Name, Prefab, Problem};

pub(super) struct Library<'a> {
    declared: Table<&'a Doc>,
    /// The prefabs that an object or another prefab builds on.
    used: FxHashSet<Name>,
    /// Each with the keys of those that it builds on. Nothing for one that was refused.
    pub merged: FxHashMap<Name, Option<Doc>>,
}

/// The prefabs that these objects or prefabs build on.
pub(super) fn bases<'a>(entries: impl Iterator<Item = &'a Entry>) -> impl Iterator<Item = Name> {
    entries.filter_map(|entry| entry.doc.get("prefab")?.as_str().map(Name::new))
}

impl<'a> Library<'a> {
    pub fn new(prefabs: &'a [Entry], objects: &[Entry]) -> Self {
        Self {
            declared: prefabs.iter().map(|entry| (entry.key.clone(), &entry.doc)).collect(),
            used: bases(objects.iter().chain(prefabs)).collect(),
            merged: FxHashMap::default(),
        }
    }

    /// The keys that `object` takes from its prefab, if it has one that can be used. It reports no fault.
    pub fn inherited(&mut self, object: &Doc) -> Option<&Doc> {
        let name = Name::new(object.get("prefab")?.as_str()?);
        if !self.merged.contains_key(&name) {
            self.merge(&object.filtered(|key| key == "prefab"), &mut Vec::new(), &mut Vec::new());
        }
        self.merged.get(&name)?.as_ref()
    }

    /// `doc` laid over its prefab. `chain` holds the prefabs that are waiting for it.
    pub fn merge(&mut self, doc: &Doc, chain: &mut Vec<Name>, problems: &mut Vec<Problem>) -> Option<Doc> {
        let mut own = doc.clone();
        let Some(Entry { doc: written, .. }) = own.remove("prefab") else { return Some(own) };
        let name: Name = Decoder::default().decode(&written, "prefab", problems)?;
        let refuse = |code, message: String| Problem::new(code, written.span, message);
        let Some(&declared) = self.declared.get(&name) else {
            let help =
                advise(problems, name.as_str(), self.declared.keys().map(Name::as_str), "declare it under `[prefabs]`");
            problems.push(refuse(Code::UnknownName, format!("there is no prefab `{name}`")).help(help));
            return None;
        };
        if chain.len() > MAX_CHAIN {
            let message = format!("prefabs build on each other more than {MAX_CHAIN} deep");
            problems.push(refuse(Code::Limit, message).help("declare each prefab before those that build on it"));
            return None;
        }
        if chain.contains(&name) {
            let names: Vec<_> = chain.iter().chain([&name]).map(Name::as_str).collect();
            let message = format!("prefabs build on each other without end: {}", names.join(" → "));
            problems.push(refuse(Code::Cycle, message).help("remove `prefab` from one of them"));
            return None;
        }
        if !self.merged.contains_key(&name) {
            chain.push(name.clone());
            let merged = self.merge(declared, chain, problems);
            self.merged.insert(name.clone(), merged);
            chain.pop();
        }
        let mut merged = self.merged[&name].clone()?;
        merged.merge(&own);
        Some(merged)
    }

    /// Merges a prefab with those that it builds on, and keeps that.
    pub fn note(&mut self, Entry { key: name, doc, .. }: &Entry, problems: &mut Vec<Problem>) -> Option<&Doc> {
        let merged = self.merge(doc, &mut vec![name.clone()], problems);
        self.merged.entry(name.clone()).insert_entry(merged).into_mut().as_ref()
    }

    /// Compiles a prefab. It fails with why it cannot be spawned.
    pub fn prefab(&mut self, compiler: &mut Compiler<'_>, entry: &Entry) -> Result<Prefab, String> {
        let (name, merged) = (&entry.key, self.note(entry, &mut compiler.problems).cloned().ok_or_else(String::new)?);
        let reported = compiler.problems.len();
        let template = build(compiler, &merged, Some(name));
        // Objects may supply what a prefab lacks. Those that do not are reported themselves.
        let is_gap = |problem: &mut Problem| matches!(problem.code, Code::UnknownName | Code::MissingKey);
        if self.used.contains(name) || (compiler.level == 0 && compiler.built_on.contains(name)) {
            compiler.bases.push(template);
            let gaps: Vec<Problem> = compiler.problems.extract_if(reported.., is_gap).collect();
            if let Some(gap) = gaps.into_iter().next() {
                compiler.mentions[template.get()] = Default::default();
                return Err(gap.message);
            }
        }
        if super::placed::places_any(compiler, &merged) {
            return Err("its `import` places other objects, which only a declared object's can".to_owned());
        }
        Ok(Prefab { template, parent: merged.get("parent").and_then(Doc::as_str).map(Name::new) })
    }
}

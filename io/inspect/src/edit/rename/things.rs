//! The objects and prefabs of a whole game: what each builds on, and in which levels it can be.

use std::collections::BTreeSet;

use cuework_config::limits::MAX_CHAIN;
use cuework_config::{Name, fold, join_path};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Kind, Rename};
use crate::edit::draft::{BUILT, Draft};
use crate::edit::path::{Path, Step, get};
use crate::edit::project::LevelFiles;
use crate::edit::text::SceneFile;

/// Levels, by their positions.
pub(super) type Levels = BTreeSet<usize>;

/// An object or a prefab, as one level declares it.
pub(super) struct Thing {
    pub level: usize,
    pub path: Path,
    /// The files that declare it.
    pub files: Vec<String>,
    /// Its own position, and then those of the prefabs that it builds on.
    pub bases: Vec<usize>,
    /// Where it, or an object that builds on it, can be.
    pub levels: Levels,
    /// Whether it goes along from one level to the next.
    pub persists: bool,
    pub parent: Option<Name>,
    /// The path of the Lua file that it names itself.
    pub script: Option<String>,
    /// What the names of its keys' nodes begin with, if it can be typed on.
    pub key_prefix: Option<String>,
    /// The `=` names of its Root.
    pub identities: Vec<Name>,
    /// Whether it has a node, a state or a group of the old name, and of the new. For an object's rename, whether it is so called.
    pub has: [bool; 2],
    /// Whether a tag or a cycle has the old name, and the new. That is then what the name means.
    pub is_hidden: [bool; 2],
}

pub(super) struct Things {
    pub all: Vec<Thing>,
    by_path: FxHashMap<(usize, Path), usize>,
}

fn identities(node: &Value) -> impl Iterator<Item = Name> {
    let tags = node["tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
    tags.flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('=')).map(Name::new)
}

/// Adds each `prefab` that a value names, such as those that it spawns.
fn named_prefabs<'a>(value: &'a Value, names: &mut Vec<&'a str>) {
    names.extend(value.get("prefab").and_then(Value::as_str));
    let inner = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    inner.for_each(|inner| named_prefabs(inner, names));
}

/// A level's files, after the first level's prefabs that it does not declare itself.
fn with_inherited(first: &[SceneFile], own: &[SceneFile]) -> Vec<SceneFile> {
    let draft = Draft::new(own);
    let inherited = first.iter().map(|file| {
        let prefabs = file.data["prefabs"].as_object().into_iter().flatten();
        let prefabs = prefabs.filter(|(name, _)| draft.own(&["prefabs".into(), name.as_str().into()]).is_none());
        let mut file = file.clone();
        file.data = json!({ "prefabs": Value::from_iter(prefabs.map(|(name, own)| (name, own.clone()))) }).into();
        file
    });
    inherited.chain(own.iter().cloned()).collect()
}

impl Thing {
    fn new(draft: &Draft<'_>, (level, path): (usize, Path), Rename { kind, old, new, .. }: &Rename) -> Self {
        let all = draft.effective(&path).unwrap_or_default();
        let nodes = || all["nodes"].as_object().into_iter().flatten().map(|(_, node)| node).chain([&all]);
        let is_in = |table: &str, name: &Name| get(&all, &[table.into(), Step::Key(name.clone())]).is_some();
        let begins_in =
            |name: &Name| nodes().any(|node| node["initial_state"].as_str().is_some_and(|state| *name == state));
        let names = [old.clone(), Name::new(new)];
        Self {
            level,
            files: Vec::new(),
            bases: Vec::new(),
            levels: [level].into(),
            persists: all["persist"] == true,
            parent: all["parent"].as_str().map(Name::new),
            script: None,
            key_prefix: (all["typeable"] == true)
                .then(|| fold(all["key_target_prefix"].as_str().unwrap_or("Key_")).to_string()),
            identities: identities(&all).chain(identities(&all["nodes"]["Root"])).collect(),
            has: names.each_ref().map(|name| match kind {
                Kind::Object => path == ["objects".into(), Step::Key(name.clone())],
                _ => is_in(kind.table(), name) || (*kind == Kind::State && begins_in(name)),
            }),
            is_hidden: names.each_ref().map(|name| match kind {
                Kind::Node => nodes().flat_map(identities).any(|own| own == *name),
                Kind::Group => is_in("cycles", name),
                _ => false,
            }),
            path,
        }
    }

    pub fn is_object(&self) -> bool {
        self.path[0].key() == "objects"
    }
}

impl Things {
    pub fn new(levels: &[LevelFiles], rename: &Rename) -> Self {
        let (mut things, mut prefabs) = (Self { all: Vec::new(), by_path: FxHashMap::default() }, Vec::new());
        for (level, LevelFiles { files, .. }) in levels.iter().enumerate() {
            let seen = if level == 0 { files.clone() } else { with_inherited(&levels[0].files, files) };
            let draft = Draft::new(&seen);
            for (file, section) in files.iter().flat_map(|file| BUILT.map(|section| (file, section))) {
                for (name, own) in file.data[section].as_object().into_iter().flatten() {
                    let key = (level, vec![section.into(), name.as_str().into()]);
                    let index = *things.by_path.entry(key.clone()).or_insert_with(|| {
                        things.all.push(Thing::new(&draft, key, rename));
                        prefabs.push(Vec::from_iter(draft.prefabs_of(own).map(|(name, _)| name)));
                        things.all.len() - 1
                    });
                    let thing = &mut things.all[index];
                    thing.files.push(file.path.clone());
                    thing.script =
                        own["script"].as_str().map(|path| join_path(&file.path, path)).or(thing.script.take());
                }
            }
        }
        for (index, names) in prefabs.iter().enumerate() {
            let bases = names.iter().filter_map(|name| things.prefab(things.all[index].level, name.as_str()));
            things.all[index].bases = [index].into_iter().chain(bases).collect();
        }
        things.spread_over(levels);
        things
    }

    pub fn find(&self, level: usize, section: &str, name: &str) -> Option<usize> {
        self.by_path.get(&(level, vec![section.into(), name.into()])).copied()
    }

    fn prefab(&self, level: usize, name: &str) -> Option<usize> {
        self.find(level, "prefabs", name).or_else(|| self.find(0, "prefabs", name))
    }

    /// Works out the levels that each can be in.
    fn spread_over(&mut self, levels: &[LevelFiles]) {
        for (level, file) in (0..).zip(levels).flat_map(|(level, own)| own.files.iter().map(move |file| (level, file)))
        {
            let mut names = Vec::new();
            named_prefabs(&file.data, &mut names);
            for name in names {
                let Some(prefab) = self.prefab(level, name) else { continue };
                self.all[prefab].levels.insert(level);
                self.all[prefab].persists |= file.data["players"]["prefab"] == name;
            }
        }
        for index in 0..self.all.len() {
            let parent =
                |&index: &usize| self.find(self.all[index].level, "objects", self.all[index].parent.as_ref()?.as_str());
            let persists = std::iter::successors(Some(index), parent).take(MAX_CHAIN).any(|at| self.all[at].persists);
            let own: Levels = if persists { (0..levels.len()).collect() } else { self.all[index].levels.clone() };
            self.all[index].persists = persists;
            for base in self.all[index].bases.clone() {
                self.all[base].levels.extend(&own);
            }
        }
    }

    /// For each, whether it is renamed with `top`: it builds on that, is the same declaration, or stands in for it.
    pub fn family(&self, top: usize) -> Vec<bool> {
        let mut is_kin = vec![false; self.all.len()];
        let mut tops = vec![top];
        while !tops.is_empty() {
            tops.drain(..).for_each(|top| is_kin[top] = true);
            for (index, thing) in self.all.iter().enumerate() {
                is_kin[index] |= thing.bases.iter().any(|&base| is_kin[base]);
            }
            let last = self.all.last().map_or(0, |thing| thing.level);
            for (_, thing) in self.all.iter().enumerate().filter(|&(index, _)| is_kin[index]) {
                let namesakes = (0..=last).filter_map(|level| self.by_path.get(&(level, thing.path.clone())));
                tops.extend(namesakes.filter(|&&index| {
                    let other = &self.all[index];
                    let stands_in = thing.is_object() && thing.persists && other.persists;
                    !is_kin[index] && (stands_in || other.files.iter().any(|file| thing.files.contains(file)))
                }));
            }
        }
        is_kin
    }
}

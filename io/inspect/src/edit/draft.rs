//! The data of a level's files, while an edit changes it.

use std::sync::Arc;

use cuework_config::Name;
use cuework_config::limits::MAX_CHAIN;
use serde_json::{Map, Value};

use super::path::{self, Path, Step, get, merge, reach, shown};
use super::text::SceneFile;

/// The sections whose things can build on a prefab.
pub(super) const BUILT: [&str; 2] = ["prefabs", "objects"];

pub(super) struct Draft<'a> {
    files: &'a [SceneFile],
    data: Vec<Arc<Value>>,
    /// For each file.
    renames: Vec<Vec<(Path, String)>>,
}

impl<'a> Draft<'a> {
    /// The files are in the order in which they are merged.
    pub fn new(files: &'a [SceneFile]) -> Self {
        Self {
            files,
            data: files.iter().map(|file| file.data.clone()).collect(),
            renames: vec![Vec::new(); files.len()],
        }
    }

    /// The file that declares as much of `path` as any does, and else the scene's own.
    fn home(&self, path: &[Step]) -> usize {
        let least = path.len().min(if self.data.iter().any(|data| get(data, &path[..path.len().min(2)]).is_some()) {
            2
        } else {
            99
        });
        let has = |length: usize| self.data.iter().rposition(|data| get(data, &path[..length]).is_some());
        (least..=path.len()).rev().find_map(has).unwrap_or(self.data.len() - 1)
    }

    pub fn file_of(&self, path: &[Step]) -> &str {
        &self.files[self.home(path)].path
    }

    /// What is written there.
    pub fn own(&self, path: &[Step]) -> Option<&Value> {
        self.data.iter().rev().find_map(|data| get(data, path))
    }

    /// Each thing of a section, such as `objects`.
    pub fn things<'s>(&'s self, section: &'s str) -> impl Iterator<Item = (&'s String, &'s Value)> {
        self.data.iter().filter_map(move |data| data.get(section)?.as_object()).flatten()
    }

    /// The prefabs that a thing builds on, the nearest first.
    pub fn prefabs_of<'s>(&'s self, thing: &'s Value) -> impl Iterator<Item = (Name, &'s Value)> {
        let base = |thing: &Value| {
            let name = Name::new(thing.get("prefab")?.as_str()?);
            Some((name.clone(), self.own(&["prefabs".into(), Step::Key(name)])?))
        };
        std::iter::successors(base(thing), move |(_, prefab)| base(prefab)).take(MAX_CHAIN)
    }

    /// All that the thing of `path` takes from its prefabs.
    pub fn inherited(&self, path: &[Step]) -> Value {
        let thing = path.get(..2).filter(|_| BUILT.contains(&path[0].key())).and_then(|thing| self.own(thing));
        let mut all = Value::Object(Map::new());
        for (_, prefab) in Vec::from_iter(thing.into_iter().flat_map(|thing| self.prefabs_of(thing))).into_iter().rev()
        {
            merge(&mut all, prefab);
        }
        all
    }

    /// What holds there, with the prefabs' keys and those of other files.
    pub fn effective(&self, path: &[Step]) -> Option<Value> {
        let (thing, rest) = path.split_at(path.len().min(2));
        let mut all = Value::Null;
        if BUILT.contains(&thing.first()?.key()) && thing.len() == 2 {
            all = self.inherited(path);
        }
        let mut is_there = false;
        for own in self.data.iter().filter_map(|data| get(data, thing)) {
            merge(&mut all, own);
            is_there = true;
        }
        get(&all, rest).filter(|_| is_there).cloned()
    }

    /// An array replaces its prefab's whole, so one that is about to change is first copied from there.
    fn take_over_array(&mut self, path: &[Step]) {
        let Some(array) = path.iter().position(|step| matches!(step, Step::Index(_))).map(|at| &path[..at]) else {
            return;
        };
        if let Some(items) = self.effective(array).filter(|_| self.own(array).is_none()) {
            let home = self.home(array);
            if let Some(place) = reach(Arc::make_mut(&mut self.data[home]), array) {
                *place = items;
            }
        }
    }

    /// A new thing goes into the file of `beside`.
    pub fn set_beside(&mut self, path: &[Step], value: Value, beside: &[Step]) -> Result<(), String> {
        fn has_null(value: &Value) -> bool {
            let mut inner =
                value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
            value.is_null() || inner.any(has_null)
        }
        if path.is_empty() || has_null(&value) {
            return Err(format!("`{}` cannot be nothing; remove it instead", shown(path)));
        }
        self.take_over_array(path);
        let home = self.home(beside);
        let place = reach(Arc::make_mut(&mut self.data[home]), path);
        *place.ok_or_else(|| format!("the scene has no place `{}`; look at it again", shown(path)))? =
            path::plain(value);
        Ok(())
    }

    pub fn set(&mut self, path: &[Step], value: Value) -> Result<(), String> {
        self.set_beside(path, value, path)
    }

    pub fn remove(&mut self, path: &[Step]) -> Result<(), String> {
        self.take_over_array(path);
        let home = self.home(path);
        match (path::remove(Arc::make_mut(&mut self.data[home]), path), self.effective(path)) {
            (Some(_), _) => Ok(()),
            (None, Some(_)) => Err(format!("`{}` comes from a prefab; remove it there", shown(path))),
            (None, None) => Err(format!("the scene has no `{}`; look at it again", shown(path))),
        }
    }

    /// Gives the last key of `path` another name, wherever it is written.
    pub fn rename_key(&mut self, path: &[Step], new: &str) {
        for (data, renames) in self.data.iter_mut().zip(&mut self.renames).filter(|(data, _)| get(data, path).is_some())
        {
            let (data, above) = (Arc::make_mut(data), &path[..path.len() - 1]);
            if let Some((value, Value::Object(table))) = path::remove(data, path).zip(reach(data, above)) {
                table.insert(new.to_owned(), value);
                renames.push((path.to_vec(), new.to_owned()));
            }
        }
    }

    /// The files that it has changed.
    pub fn finish(self) -> Result<Vec<SceneFile>, String> {
        let all = self.files.iter().zip(self.data).zip(self.renames);
        let changed = all.filter(|((file, data), _)| !Arc::ptr_eq(&file.data, data) && file.data != *data);
        changed.map(|((file, data), renames)| file.saying(Arc::unwrap_or_clone(data), &renames)).collect()
    }
}

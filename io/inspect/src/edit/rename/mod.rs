//! Renames an object, a node, a state or a group, with all that means it and nothing else.

mod fields;
mod lua;
mod meaning;
mod things;
mod words;

use std::collections::BTreeMap;

use cuework_config::{Name, fold, suggest};
use cuework_systems::Level;
use serde::Deserialize;
use serde_json::Value;

use super::Project;
use super::draft::{BUILT, Draft};
use super::path::{Step, get, joined, shown};
use super::project::LevelFiles;
use super::text::SceneFile;
use fields::Field;
use meaning::{Holder, Renamer, mentions};
use things::{Levels, Things};
use words::{Mention, Owners};

/// What has a name.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Kind {
    Object,
    Node,
    State,
    Group,
}

/// A new name for something.
#[derive(Deserialize)]
pub struct Rename {
    /// The object or prefab.
    pub thing: Name,
    /// The level that declares it, if that is not the first.
    #[serde(default)]
    pub level: Option<Name>,
    /// Whether that is a prefab.
    #[serde(default)]
    pub is_prefab: bool,
    /// What of it is renamed.
    pub kind: Kind,
    /// The name that this has.
    pub old: Name,
    /// The name that it gets.
    pub new: String,
}

/// The sections of a scene that can name things.
const SECTIONS: [&str; 5] = ["prefabs", "objects", "texts", "explore", "players"];

/// Whether a value has a command that spawns an object of some name.
fn spawns(value: &Value, name: &Name) -> bool {
    let mut inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    (value["cmd"] == "spawn" && value["object"].as_str().is_some_and(|own| *name == own))
        || inner.any(|it| spawns(it, name))
}

impl Kind {
    fn table(self) -> &'static str {
        ["objects", "nodes", "states", "groups"][self as usize]
    }

    fn word(self) -> &'static str {
        self.table().trim_end_matches('s')
    }
}

impl Rename {
    fn check_name(&self) -> Result<(), String> {
        let is_sign = |letter: char| letter.is_whitespace() || "@%#^|/:{}*?()".contains(letter);
        let is_unfit = self.new.contains(is_sign) || self.new.starts_with(['!', '>', '+', '=', '~', '$']);
        if self.new.starts_with(['%', '#']) || (self.kind == Kind::Node && Name::new(&self.new) == "Root") {
            return Err(format!("`{}` has a meaning of its own in an address; choose another name", self.new));
        }
        if self.new.trim() != self.new || self.new.is_empty() || (is_unfit && self.kind != Kind::Object) {
            return Err(format!(
                "a tag could not mention `{}`; use no space and none of `@ % # ^ | / : {{ }} * ?`",
                self.new
            ));
        }
        Ok(())
    }

    /// The thing that it is renamed in, with all that builds on that.
    fn top(&self, things: &Things, levels: &[LevelFiles]) -> Result<usize, String> {
        let level = levels.iter().position(|level| Some(&level.name) == self.level.as_ref()).unwrap_or(0);
        let draft = |level: usize| Draft::new(&levels[level].files);
        let (Self { kind, old, thing, .. }, section) = (self, BUILT[usize::from(!self.is_prefab)]);
        let Some(named) = things.find(level, section, thing.as_str()) else {
            let otherwise = "check the name, or if a glTF file places it, rename it there";
            let help = suggest(thing.as_str(), draft(level).things(section).map(|(name, _)| &**name), otherwise);
            return Err(format!("the scene declares no {} `{thing}`; {help}", section.trim_end_matches('s')));
        };
        if !things.all[named].has[0] || (*kind == Kind::Node && *old == "Root") {
            return Err(format!("`{thing}` declares no {} `{old}` that can be renamed; check the name", kind.word()));
        }
        let is_key = |prefix: &String| [old.as_str(), &self.new].iter().any(|name| fold(name).starts_with(prefix));
        if let Some(prefix) =
            things.all[named].key_prefix.as_ref().filter(|prefix| *kind == Kind::Node && is_key(prefix))
        {
            return Err(format!(
                "a node of `{thing}` that begins with `{prefix}` is a key, which goes by its name; leave it"
            ));
        }
        // A prefab that it comes from, or that only mentions it, shares the name with all that builds on that.
        let is_in = |&&base: &&usize| {
            let (thing, mut fields) = (&things.all[base], Vec::new());
            let draft = draft(thing.level);
            let own = draft.own(&thing.path).unwrap_or(&Value::Null);
            fields::gather(own, own, &mut thing.path.clone(), &mut fields);
            let is_it = |field: &Field<'_>, it: &Mention<'_>| {
                it.kind == *kind && it.owners.contains(&Owners::Own) && *old == &field.text[it.place.clone()]
            };
            let mut own = fields.iter().filter(|field| field.about.is_none());
            thing.has[0] || own.any(|field| mentions(field).iter().any(|it| is_it(field, it)))
        };
        Ok(things.all[named].bases.iter().rev().find(is_in).filter(|_| *kind != Kind::Object).map_or(named, |&it| it))
    }

    fn is_taken(&self, levels: &[LevelFiles], things: &Things, family: &[bool]) -> bool {
        let mut kin = things.all.iter().zip(family).filter(|(_, is_kin)| **is_kin).map(|(thing, _)| thing);
        if self.kind != Kind::Object {
            return kin.any(|thing| thing.has[1] || thing.is_hidden[1]);
        }
        let (own, text): (Levels, _) =
            (kin.flat_map(|it| it.levels.clone()).collect(), ["texts".into(), (*self.new).into()]);
        things.all.iter().any(|thing| thing.has[1] && !thing.levels.is_disjoint(&own))
            || own
                .iter()
                .flat_map(|&level| &levels[level].files)
                .any(|file| get(&file.data, &text).is_some() || spawns(&file.data, &Name::new(&self.new)))
    }

    /// A scene file as it will be, if it changes. It is part of each of `levels`.
    fn rewrite_scene(
        &self,
        (file, levels): (&SceneFile, &Levels),
        (things, family): (&Things, &[bool]),
        renamer: &Renamer<'_>,
    ) -> Result<Vec<SceneFile>, String> {
        let (mut draft, mut keys) = (Draft::new(std::slice::from_ref(file)), Vec::new());
        for section in SECTIONS {
            for (name, value) in file.data[section].as_object().into_iter().flatten() {
                let own = Vec::from_iter(levels.iter().filter_map(|&level| things.find(level, section, name)));
                let mut holder = Holder { levels: levels.clone(), things: own };
                holder.levels.extend(holder.things.iter().flat_map(|&index| &things.all[index].levels));
                if section == "players" || section == "explore" || value["persist"] == true {
                    holder.levels.extend(things.all.iter().map(|thing| thing.level));
                }
                let (mut path, mut fields) = (vec![section.into(), name.as_str().into()], Vec::new());
                fields::gather(value, value, &mut path, &mut fields);
                for field in fields {
                    let refuse =
                        |why| format!("`{}`, in `{}`, {why}; change that first", field.text, shown(&field.path));
                    if let Some(text) = renamer.reword(&field, &holder).map_err(refuse)? {
                        draft.set(&field.path, text.into())?;
                    }
                }
                keys.extend(holder.things.iter().any(|&index| family[index]).then_some(path));
            }
        }
        for path in keys {
            let inner = [self.kind.table(), self.old.as_str()].into_iter().filter(|_| self.kind != Kind::Object);
            draft.rename_key(&joined(&path, inner), &self.new);
        }
        draft.finish()
    }

    /// A Lua file as it will be, if it changes. `notes` gets the lines with the old name that it could not judge.
    fn rewrite_script(
        &self,
        file: &SceneFile,
        (things, renamer): (&Things, &Renamer<'_>),
        notes: &mut Vec<String>,
    ) -> Result<Option<SceneFile>, String> {
        let own = (0..things.all.len()).filter(|&index| things.all[index].script.as_ref() == Some(&file.path));
        let mut holder = Holder { things: own.collect(), levels: Levels::new() };
        holder.levels.extend(holder.things.iter().flat_map(|&index| &things.all[index].levels));
        let (mut text, mut rulings) = (file.text().into_owned(), BTreeMap::<_, Vec<_>>::new());
        let line = |at: usize| format!("{}:{}", file.path, text[..at].split('\n').count());
        for literal in lua::literals(&text) {
            let lua::Literal { role, about, level, .. } = literal;
            let field = Field { path: Vec::new(), text: &text[literal.place.clone()], role, about, level };
            let refuse = |why| format!("`{}`, at {}, {why}; change that first", field.text, line(literal.place.start));
            let new = match renamer.reword(&field, &holder) {
                // Whose it is shows only as the script runs.
                Err(_) if about == Some(fields::ANYONE) => None,
                outcome => Some(outcome.map_err(refuse)?.map(|new| literal.saying(&text, &new))),
            };
            rulings.entry(literal.place.start).or_default().push(new);
        }
        let mut unsure = lua::strings_with(&text, self.old.as_str());
        unsure.retain(|at| !rulings.contains_key(at));
        let (mut edits, old) = (Vec::new(), &self.old);
        for (at, all) in rulings {
            match all.iter().all(|ruling| *ruling == all[0]).then(|| all[0].clone()).flatten() {
                Some(edit) => edits.extend(edit),
                None => unsure.push(at),
            }
        }
        unsure.sort_unstable();
        notes
            .extend(unsure.iter().map(|&at| format!("{} has `{old}` too; change it there if it means this", line(at))));
        notes.dedup();
        for (place, new) in edits.iter().rev() {
            text.replace_range(place.clone(), new);
        }
        Ok((!edits.is_empty()).then(|| file.with_text(&text)))
    }
}

impl Project {
    /// The rename of `[LEVEL/]OBJECT[/NODE]`. With no level, the object is that of the first level which has one so called.
    pub fn rename_of(&self, path: &str, new: &str) -> Rename {
        let has =
            |level: &LevelFiles, name: &str| Draft::new(&level.files).own(&["objects".into(), name.into()]).is_some();
        let within = |level: &LevelFiles, path: &str| {
            // An object's own name may hold a slash.
            let (thing, kind, old) = match path.rsplit_once('/').filter(|_| !has(level, path)) {
                Some((object, node)) => (object, Kind::Node, node),
                None => (path, Kind::Object, path),
            };
            let (level, new) = (Some(level.name.clone()), new.to_owned());
            Rename { thing: thing.into(), level, is_prefab: false, kind, old: old.into(), new }
        };
        let named = path
            .split_once('/')
            .and_then(|(first, rest)| Some((self.levels.iter().find(|it| it.name == first)?, rest)));
        let mut readings = self.levels.iter().map(|level| (level, path)).chain(named);
        let found = readings.find(|&(level, path)| has(level, within(level, path).thing.as_str()));
        let (level, path) = found.or(named).unwrap_or((&self.levels[0], path));
        within(level, path)
    }

    /// Renames something, in the files of every level and in Lua. It gives what its user should know besides.
    pub fn rename(&mut self, rename: &Rename) -> Result<Vec<String>, String> {
        rename.check_name()?;
        let things = Things::new(&self.levels, rename);
        let top = rename.top(&things, &self.levels)?;
        let (family, top) = (things.family(top), &things.all[top].path);
        if rename.is_taken(&self.levels, &things, &family) && rename.old != rename.new.as_str() {
            return Err(format!("the name `{}` is taken; choose another", rename.new));
        }
        let is_shared = top[0].key() == "prefabs" && !(rename.is_prefab && top[1] == Step::Key(rename.thing.clone()));
        let mut notes = Vec::from_iter(
            is_shared.then(|| format!("it is renamed in the prefab `{}`, and in all that builds on that", top[1])),
        );

        let (renamer, mut files) = (Renamer::new(rename, &self.levels, &things, &family), BTreeMap::new());
        for (level, own) in self.levels.iter().enumerate() {
            for file in &own.files {
                files.entry(&file.path).or_insert((file, Levels::new())).1.insert(level);
            }
        }
        let mut changed = Vec::new();
        for (file, levels) in files.values() {
            changed.extend(rename.rewrite_scene((file, levels), (&things, &family), &renamer)?);
        }
        for file in &self.scripts {
            changed.extend(rename.rewrite_script(file, (&things, &renamer), &mut notes)?);
        }

        let warnings = |level: &Level| {
            Vec::from_iter(level.first().warnings.listed.iter().map(|it| (it.code, it.file.clone(), it.line)))
        };
        let before = warnings(&self.level);
        self.commit(format!("Rename {} to {}", rename.old, rename.new), &changed, |level| {
            let new = warnings(level)
                .iter()
                .position(|own| !before.contains(own))
                .map(|at| &level.first().warnings.listed[at]);
            new.map_or(Ok(()), |it| {
                Err(format!("{}:{} would then be wrong: {}; change that first", it.file, it.line, it.message))
            })
        })?;
        Ok(notes)
    }
}

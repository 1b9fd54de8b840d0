//! A scene's files on the disk: reading them, writing them safely, and undoing that.

#![allow(clippy::disallowed_types, reason = "a file's time tells that it has changed")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use cuework_config::limits::MAX_LEVELS;
use cuework_config::{Fault, Faults, Name, ScriptDef, join_path};
use cuework_io::{AssetReader, Folder};
use cuework_systems::Level;
use serde_json::Value;

use super::draft::Draft;
use super::text::SceneFile;

/// The edits that can be undone.
const MAX_UNDOS: usize = 200;

/// When a file was written and how long it is, or nothing if it is missing.
type Stamp = Option<(SystemTime, u64)>;

/// Files as they were before an edit, and what to call that.
struct Step(String, Vec<SceneFile>);

/// The scene files of one level.
#[derive(Clone, Default)]
pub(super) struct LevelFiles {
    pub name: Name,
    /// In the order in which they are merged.
    pub files: Vec<SceneFile>,
}

/// A scene that is being edited.
pub struct Project {
    folder: PathBuf,
    entry: String,
    /// The entry of a model that is opened by itself, which is on no disk.
    stand_in: Option<SceneFile>,
    /// The first is the one that is edited. Only a rename reaches into the others, and into the Lua files.
    pub(super) levels: Vec<LevelFiles>,
    pub(super) scripts: Vec<SceneFile>,
    /// As it last compiled.
    pub level: Level,
    /// Its errors if the files on the disk do not compile, and else its warnings.
    pub faults: Vec<Fault>,
    /// Of every file that it has tried to read.
    stamps: BTreeMap<String, Stamp>,
    /// What can be undone, and what can be redone.
    history: [Vec<Step>; 2],
}

/// The folder, with some files in place of its own.
struct Overlay<'a> {
    folder: Folder,
    files: Vec<&'a SceneFile>,
    stamps: RefCell<BTreeMap<String, Stamp>>,
}

fn stamp(path: &Path) -> Stamp {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl AssetReader for Overlay<'_> {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        self.stamps.borrow_mut().entry(path.to_owned()).or_insert_with(|| stamp(&self.folder.0.join(path)));
        match self.files.iter().find(|file| file.path == path) {
            Some(file) => Ok(file.bytes.to_vec()),
            None => self.folder.read(path),
        }
    }

    fn identify(&self, path: &str) -> String {
        self.folder.identify(path)
    }
}

impl<'a> Overlay<'a> {
    fn new(folder: &Path, files: impl IntoIterator<Item = &'a SceneFile>) -> Self {
        Self { folder: Folder(folder.to_owned()), files: files.into_iter().collect(), stamps: RefCell::default() }
    }

    /// Adds a scene file after all that it includes. `known` saves parsing those that have not changed.
    fn gather(
        &self,
        path: &str,
        known: &[&SceneFile],
        open: &mut Vec<String>,
        files: &mut Vec<SceneFile>,
    ) -> Option<()> {
        if !open.iter().any(|other| other == path) {
            open.push(path.to_owned());
            let bytes: Arc<[u8]> = self.read(path).ok()?.into();
            let known_file = known.iter().find(|file| file.path == path && file.bytes == bytes);
            let file = known_file.map(|&file| file.clone()).or_else(|| SceneFile::new(path, bytes))?;
            for include in file.data["include"].as_array().into_iter().flatten().filter_map(Value::as_str) {
                self.gather(&self.identify(&join_path(path, include)), known, open, files)?;
            }
            files.push(file);
        }
        Some(())
    }

    /// The files of every level, if they all parse.
    fn levels(&self, entry: &str, known: &[LevelFiles]) -> Option<Vec<LevelFiles>> {
        let known = Vec::from_iter(self.files.iter().copied().chain(known.iter().flat_map(|level| &level.files)));
        let (mut named, mut levels) = (vec![(None, entry.to_owned())], Vec::new());
        while let Some((name, path)) = named.get(levels.len()).cloned() {
            let mut files = Vec::new();
            self.gather(&path, &known, &mut Vec::new(), &mut files)?;
            for file in &files {
                for (name, written) in file.data["levels"].as_object().into_iter().flatten() {
                    let path = self.identify(&join_path(&file.path, written.as_str()?));
                    if named.iter().all(|(_, known)| *known != path) && named.len() <= MAX_LEVELS {
                        named.push((Some(Name::new(name)), path));
                    }
                }
            }
            let declared = files.iter().rev().find_map(|file| file.data["name"].as_str());
            let own = declared.or(Path::new(&path).file_stem()?.to_str()).map(Name::new);
            levels.push(LevelFiles { name: name.or(own)?, files });
        }
        Some(levels)
    }

    fn scripts(&self, level: &Level) -> Vec<SceneFile> {
        let read = |script: &ScriptDef| Some(SceneFile::script(&script.path, self.read(&script.path).ok()?.into()));
        level.scripts.iter().filter_map(read).collect()
    }
}

fn all_files<'a>(levels: &'a [LevelFiles], scripts: &'a [SceneFile]) -> impl Iterator<Item = &'a SceneFile> {
    levels.iter().flat_map(|level| &level.files).chain(scripts)
}

fn words(faults: &Faults) -> String {
    let one = |fault: &Fault| format!("{}; {}", fault.message, fault.help);
    Vec::from_iter(faults.listed.iter().take(3).map(one)).join("\n")
}

impl Project {
    /// Opens a scene, or a model as a scene of that alone.
    pub fn open(path: &Path) -> Result<Self, Faults> {
        let (Folder(folder), mut entry) = Folder::of(path);
        let is_model = [".glb", ".gltf", ".obj"].iter().any(|ending| entry.to_ascii_lowercase().ends_with(ending));
        let stand_in = is_model.then(|| {
            let scene = serde_json::json!({ "name": entry, "objects": { "model": { "mesh": entry } } });
            entry.push_str(".json");
            SceneFile::new(&entry, scene.to_string().into_bytes().into())
        });
        let stand_in = stand_in.flatten();
        let overlay = Overlay::new(&folder, &stand_in);
        let levels = overlay.levels(&entry, &[]).unwrap_or_else(|| vec![LevelFiles::default()]);
        let level = cuework_io::compile(&entry, &overlay)?;
        let scripts = overlay.scripts(&level);
        let (faults, stamps) = (level.first().warnings.listed.clone(), overlay.stamps.into_inner());
        Ok(Self { folder, entry, stand_in, levels, scripts, level, faults, stamps, history: Default::default() })
    }

    /// The folder that its paths begin in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The first level's.
    pub(super) fn files(&self) -> &[SceneFile] {
        &self.levels[0].files
    }

    pub(super) fn draft(&self) -> Draft<'_> {
        Draft::new(self.files())
    }

    /// Reads it again if another program has changed any of its files, and says whether one has.
    pub fn refresh(&mut self) -> bool {
        if self.stamps.iter().all(|(path, known)| stamp(&self.folder.join(path)) == *known) {
            return false;
        }
        let overlay = Overlay::new(&self.folder, &self.stand_in);
        let (levels, level) = (overlay.levels(&self.entry, &self.levels), cuework_io::compile(&self.entry, &overlay));
        let scripts = overlay.scripts(level.as_ref().unwrap_or(&self.level));
        let undone = Vec::from_iter(self.history.iter().flatten().flat_map(|Step(_, files)| files).map(|it| &it.path));
        // To undo an edit now would take the other program's with it.
        let is_same = |levels: &Vec<LevelFiles>| {
            let is_kept =
                |old: &SceneFile| all_files(levels, &scripts).any(|new| new.path == old.path && new.bytes == old.bytes);
            let others = all_files(&self.levels[1..], &self.scripts).filter(|old| undone.contains(&&old.path));
            levels[0].files.len() == self.files().len() && self.files().iter().chain(others).all(is_kept)
        };
        if !levels.as_ref().is_some_and(is_same) {
            self.history = Default::default();
        }
        self.stamps = overlay.stamps.into_inner();
        (self.levels, self.scripts) = (levels.unwrap_or_else(|| self.levels.clone()), scripts);
        match level {
            Ok(level) => (self.faults, self.level) = (level.first().warnings.listed.clone(), level),
            Err(faults) => self.faults = faults.listed,
        }
        true
    }

    /// Where a file is, and its present self, unless it may not be written.
    fn writable(&self, new: &SceneFile) -> Result<(PathBuf, &SceneFile), String> {
        let (name, old) = (&new.path, all_files(&self.levels, &self.scripts).find(|old| old.path == new.path));
        let Some(old) = old.filter(|_| self.stand_in.is_none()) else {
            return Err("this is a model, and no scene; open a scene that uses it".to_owned());
        };
        let unreadable = |error| format!("cannot read `{name}`: {error}; put it back");
        let path = self.folder.join(name).canonicalize().map_err(unreadable)?;
        if !path.starts_with(self.folder.join(".").canonicalize().map_err(unreadable)?) {
            return Err(format!(
                "`{name}` is outside the scene's folder; change it in a text editor, or move it inside"
            ));
        }
        if path.metadata().map_err(unreadable)?.permissions().readonly() {
            return Err(format!("`{name}` is read-only; make it writable"));
        }
        if *Folder::read_file(&path).map_err(unreadable)? != *old.bytes {
            return Err(format!(
                "another program has changed `{name}`, so it was left alone; mend its errors, and try again"
            ));
        }
        Ok((path, old))
    }

    /// Writes all of these files or none, if the scene compiles with them and `check` passes it. It gives their old selves.
    fn replace(
        &mut self,
        changed: &[SceneFile],
        check: impl FnOnce(&Level) -> Result<(), String>,
    ) -> Result<Vec<SceneFile>, String> {
        let overlay = Overlay::new(&self.folder, changed);
        let level = cuework_io::compile(&self.entry, &overlay).map_err(|faults| words(&faults))?;
        check(&level)?;
        let levels = overlay.levels(&self.entry, &self.levels).ok_or("a file has changed meanwhile; try again")?;
        let scripts = overlay.scripts(&level);
        let olds = changed.iter().map(|new| self.writable(new)).collect::<Result<Vec<_>, _>>()?;
        let mut stamps = overlay.stamps.into_inner();
        for (done, ((path, _), new)) in olds.iter().zip(changed).enumerate() {
            if let Err(error) = cuework_io::output::replace(path, &new.bytes) {
                for (path, old) in &olds[..done] {
                    // There is nothing more to try, and the first error says what is wrong with the disk.
                    let _ = cuework_io::output::replace(path, &old.bytes);
                }
                return Err(format!("cannot write `{}`: {error}; nothing was changed", new.path));
            }
            stamps.insert(new.path.clone(), stamp(path));
        }
        let olds = olds.into_iter().map(|(_, old)| old.clone()).collect();
        (self.faults, self.level, self.stamps) = (level.first().warnings.listed.clone(), level, stamps);
        (self.levels, self.scripts) = (levels, scripts);
        Ok(olds)
    }

    /// Saves an edit, which `label` names for undoing it.
    pub(super) fn commit(
        &mut self,
        label: String,
        changed: &[SceneFile],
        check: impl FnOnce(&Level) -> Result<(), String>,
    ) -> Result<(), String> {
        if !changed.is_empty() {
            let olds = self.replace(changed, check)?;
            let [undos, redos] = &mut self.history;
            undos.drain(..undos.len().saturating_sub(MAX_UNDOS - 1));
            // Their data is read again if it is needed, since it takes many times the room.
            undos.push(Step(label, olds.into_iter().map(SceneFile::without_data).collect()));
            redos.clear();
        }
        Ok(())
    }

    /// Undoes the last edit, or redoes the last that was undone.
    pub fn undo(&mut self, is_redo: bool) -> Result<(), String> {
        let way = usize::from(is_redo);
        let Step(_, files) =
            self.history[way].last().ok_or(["there is nothing to undo", "there is nothing to redo"][way])?;
        // A Lua file has no data to read again.
        let whole = |file: &SceneFile| SceneFile::new(&file.path, file.bytes.clone()).unwrap_or_else(|| file.clone());
        let files = Vec::from_iter(files.iter().map(whole));
        let olds = self.replace(&files, |_| Ok(()))?.into_iter().map(SceneFile::without_data).collect();
        let step = self.history[way].pop().map(|Step(label, _)| Step(label, olds));
        self.history[1 - way].extend(step);
        Ok(())
    }

    /// What undoing and redoing would take back and do again.
    pub(super) fn labels(&self) -> [Option<&str>; 2] {
        self.history.each_ref().map(|steps| steps.last().map(|Step(label, _)| label.as_str()))
    }
}

//! The scenes that are served, and the only files that a request may name.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cuework_config::{Name, join_path, suggest};
use cuework_io::Folder;
use cuework_io::sound::Library;
use cuework_systems::Level;
use cuework_systems::protocol::ScriptLine;

use super::refusal::{Answer, refuse};
use super::{Settings, lock};
use crate::wire::{Code, Refusal};

/// One reading of a scene's files.
#[derive(Clone)]
pub(super) struct LoadedScene {
    pub level: Level,
    pub sounds: Arc<Library>,
}

pub(super) struct Served {
    /// The scene's name when the server started.
    pub name: Name,
    pub folder: PathBuf,
    /// What new worlds begin from.
    pub edition: Mutex<LoadedScene>,
    /// What its worlds give themselves.
    pub script: Arc<[ScriptLine]>,
}

pub(super) struct Scenes {
    pub all: Vec<Arc<Served>>,
    /// The scenes' folders, with links followed.
    roots: Vec<PathBuf>,
    /// The tokens, the keys and the data folder, which may lie among those.
    secrets: Vec<PathBuf>,
}

impl LoadedScene {
    pub fn read(folder: &Path, entry: &str) -> Result<Self, String> {
        let folder = Folder(folder.to_owned());
        let level = cuework_io::compile(entry, &folder).map_err(|faults| faults.to_string())?;
        Ok(Self { level, sounds: Arc::new(Library::new(folder)) })
    }
}

impl Served {
    pub fn edition(&self) -> LoadedScene {
        lock(&self.edition).clone()
    }
}

/// The scene of that name, or with none the only one.
pub(super) fn choose<'a, T>(all: &'a [T], name_of: fn(&T) -> &Name, name: Option<&Name>) -> Answer<&'a T> {
    let found = all.iter().find(|scene| name.map_or(all.len() == 1, |name| name_of(scene) == name));
    found.ok_or_else(|| {
        let names = all.iter().map(|scene| name_of(scene).as_str());
        let help = suggest(name.map_or("", Name::as_str), names, "name one that the server was started with");
        match name {
            Some(name) => Refusal::new(Code::NotFound, format!("no scene `{name}` is served; {help}")),
            None => Refusal::new(Code::Malformed, format!("several scenes are served, so `scene` is needed; {help}")),
        }
    })
}

impl Scenes {
    pub fn open(
        Settings { scenes: paths, script, token_file, jwt_secret, tls, data, .. }: &Settings,
    ) -> Result<Self, String> {
        let mut all = Vec::<Arc<Served>>::new();
        for path in paths {
            let (Folder(folder), entry) = Folder::of(path);
            let edition = LoadedScene::read(&folder, &entry)?;
            let name = Name::new(&edition.level.name);
            if all.iter().any(|other| other.name == name) {
                let help = "give each scene a `name` of its own";
                return Err(format!(
                    "error: {}: an earlier scene is called `{name}` too\n = help: {help}",
                    path.display()
                ));
            }
            all.push(Arc::new(Served { name, folder, edition: Mutex::new(edition), script: script.clone() }));
        }
        let roots = all.iter().filter_map(|served| served.folder.join(".").canonicalize().ok()).collect();
        Ok(Self {
            all,
            roots,
            secrets: token_file.iter().chain(jwt_secret).chain(tls.iter().flatten()).chain(data).cloned().collect(),
        })
    }

    pub fn find(&self, name: Option<&Name>) -> Answer<&Arc<Served>> {
        choose(&self.all, |served| &served.name, name)
    }

    /// Refuses a path, from the folder of `served`, that leads out of every scene's folder or to something that is no file.
    pub fn confine(&self, served: &Served, written: &str) -> Answer<()> {
        let relative = join_path("", written);
        let path = served.folder.join(".").join(&relative);
        // One that does not exist is judged by the part that does, so that the answer tells nothing of other folders.
        let real = path.ancestors().find_map(|part| part.canonicalize().ok());
        // A scene may itself be served from inside the data folder.
        let secrets = self.secrets.iter().filter_map(|secret| secret.canonicalize().ok());
        let mut secrets = secrets.filter(|secret| !self.roots.iter().any(|root| root.starts_with(secret)));
        let is_inside = real.is_some_and(|real| {
            self.roots.iter().any(|root| real.starts_with(root)) && !secrets.any(|secret| real.starts_with(secret))
        });
        let is_absolute = relative.starts_with('/') || relative.contains(':');
        if is_absolute || !is_inside || (path.exists() && !path.is_file()) {
            let help = "give the path of a file from the scene's folder";
            return refuse(Code::Forbidden, format!("`{written}` is not a file in a served scene's folder; {help}"));
        }
        Ok(())
    }
}

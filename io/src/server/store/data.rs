//! The folder that holds every world's.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use cuework_config::Name;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tempfile::TempDir;

use super::{META, Meta, Store, segments, sync_folder};
use crate::FileError;
use crate::server::Settings;

/// What is escaped in the name of a world's folder. So none has a dot.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// The extension of a folder that is being erased.
const ERASED: &str = "erased";

pub(in crate::server) struct Data {
    worlds: PathBuf,
    budget: u64,
    /// Without `--data`, logs serve only downloads and restarts, and go when the server does.
    temporary: Option<TempDir>,
    _lock: File,
}

/// By way of a rename, so that a crash leaves all of the world or none.
pub(super) fn erase(folder: &Path) -> io::Result<()> {
    let doomed = folder.with_extension(ERASED);
    drop(fs::remove_dir_all(&doomed));
    match fs::rename(folder, &doomed) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        renamed => renamed.map(|()| folder.parent().map(sync_folder)).and_then(|_| fs::remove_dir_all(doomed)),
    }
}

impl Data {
    pub fn open(settings: &Settings) -> Result<Self, FileError> {
        let place = settings.data.clone().unwrap_or_else(std::env::temp_dir);
        let unusable = |error: io::Error| FileError::writing(&place, "worlds' logs", error);
        let temporary =
            settings.data.is_none().then(|| TempDir::with_prefix("cuework-")).transpose().map_err(unusable)?;
        let root = temporary.as_ref().map_or(&*place, TempDir::path);
        let worlds = root.join("worlds");
        let create = || File::options().create(true).append(true).open(root.join("lock"));
        let lock = fs::create_dir_all(&worlds).and_then(|()| create()).map_err(unusable)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(FileError::new(
                root,
                ("another server is using it".to_owned(), "stop that one, or give another --data"),
            ));
        }
        root.ancestors().take(2).for_each(sync_folder);
        Ok(Self { worlds, budget: settings.disk_budget, temporary, _lock: lock })
    }

    pub fn store(&self, world: &Name) -> Store {
        let folder = self.worlds.join(utf8_percent_encode(world.as_str(), ESCAPED).to_string());
        Store { folder, budget: self.budget, syncs: self.temporary.is_none(), open: None }
    }

    /// The worlds that are stored, by name.
    pub fn worlds(&self) -> Result<Vec<(Name, Meta)>, FileError> {
        let folders = fs::read_dir(&self.worlds).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut folders: Vec<PathBuf> = folders.map_err(|error| FileError::reading(&self.worlds, "worlds", error))?;
        folders.sort();
        let mut worlds = Vec::new();
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            let name = Name::new(
                &percent_decode_str(&folder.file_name().unwrap_or_default().to_string_lossy()).decode_utf8_lossy(),
            );
            if folder.extension().is_some_and(|extension| extension == ERASED) {
                drop(fs::remove_dir_all(folder));
            } else if self.store(&name).folder != *folder {
                tracing::warn!(folder = %folder.display(), "a folder is left alone, since no world's would have its name");
            // One with no segment was never answered for, and holds nothing.
            } else if segments(folder).map_or(true, |segments| !segments.is_empty()) {
                let meta = fs::read(folder.join(META)).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
                let warn =
                    |error: &io::Error| tracing::warn!(world = %name, %error, "cannot read `{META}`, so it is paused");
                let meta = meta.inspect_err(warn).unwrap_or_else(|_| Meta { scene: name.clone(), ..Meta::default() });
                worlds.push((name, meta));
            }
        }
        Ok(worlds)
    }
}

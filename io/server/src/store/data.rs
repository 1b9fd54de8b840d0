//! The folder that holds every world's.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use cuework_config::Name;
use cuework_io::FileError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{META, Meta, Store, segments, sync_folder};
use crate::Settings;

/// What is escaped in the name of a world's folder. So none has a dot.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// The extension of a folder that is being erased.
const ERASED: &str = "erased";

pub(crate) struct Data {
    worlds: PathBuf,
    budget: u64,
    allows_loss: bool,
    _lock: File,
}

/// By way of a rename, so that a crash leaves all of the world or none.
pub(super) fn erase(folder: &Path) -> io::Result<()> {
    let doomed = folder.with_extension(ERASED);
    // What is left is removed at the next start.
    let _ = fs::remove_dir_all(&doomed);
    match fs::rename(folder, &doomed) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        renamed => renamed.map(|()| folder.parent().map(sync_folder)).and_then(|_| fs::remove_dir_all(doomed)),
    }
}

impl Data {
    pub fn open(root: &Path, settings: &Settings) -> Result<Self, FileError> {
        let refuse = |cause: String, help| FileError::new(root, (cause, help));
        let worlds = root.join("worlds");
        let create = || File::options().create(true).append(true).open(root.join("lock"));
        let lock = fs::create_dir_all(&worlds).and_then(|()| create()).map_err(|error| {
            let help = "give --data a folder that can be written to, or --in-memory to keep nothing";
            refuse(format!("cannot write the worlds' logs: {error}"), help)
        })?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            let help = "stop that one, or give another --data, or --in-memory to keep nothing";
            return Err(refuse("another server is using it".to_owned(), help));
        }
        sync_folder(root);
        sync_folder(&root.join(".."));
        Ok(Self { worlds, budget: settings.budget(), allows_loss: settings.allows_state_loss, _lock: lock })
    }

    pub fn store(&self, world: &Name) -> Store {
        let folder = self.worlds.join(utf8_percent_encode(world.as_str(), ESCAPED).to_string());
        Store { folder, budget: self.budget, allows_loss: self.allows_loss, open: None }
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
                // What is left is removed at the next start.
                let _ = fs::remove_dir_all(folder);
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

//! The folder that holds every world's.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use cuework_config::Name;
use cuework_io::FileError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode_byte, utf8_percent_encode};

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
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(_) if cfg!(windows) => empty_into(folder, &doomed)?,
        renamed => renamed?,
    }
    if let Some(parent) = folder.parent() {
        sync_folder(parent);
    }
    // Windows may keep a file for as long as it is open.
    fs::remove_dir_all(doomed).or_else(|error| if cfg!(windows) { Ok(()) } else { Err(error) })
}

/// Windows renames no folder that has an open file, as a log is while it is downloaded, but it does move such a file.
fn empty_into(folder: &Path, doomed: &Path) -> io::Result<()> {
    fs::create_dir_all(doomed)?;
    let move_out = |path: PathBuf| fs::rename(&path, doomed.join(path.file_name().unwrap_or_default()));
    // The world is whole until its last segment has gone, and is no more after that.
    segments(folder)?.into_iter().try_for_each(|(_, path)| move_out(path))?;
    fs::read_dir(folder)?.try_for_each(|entry| move_out(entry?.path()))?;
    fs::remove_dir(folder)
}

/// Whether a folder of this name would be a device on Windows.
fn is_device(name: &str) -> bool {
    match name.to_ascii_uppercase().as_bytes() {
        [b'C', b'O', b'M', digit] | [b'L', b'P', b'T', digit] => digit.is_ascii_digit(),
        other => matches!(other, b"CON" | b"PRN" | b"AUX" | b"NUL"),
    }
}

/// A world's folder. One that is there already is kept, wherever it was made.
fn folder_of(worlds: &Path, name: &str) -> PathBuf {
    let plain = utf8_percent_encode(name, ESCAPED).to_string();
    let escaped = worlds.join(name.bytes().map(percent_encode_byte).collect::<String>());
    let is_listed = || fs::read_dir(worlds).into_iter().flatten().flatten().any(|entry| entry.file_name() == *plain);
    if escaped.is_dir() || (is_device(name) && !is_listed()) { escaped } else { worlds.join(plain) }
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
        let folder = folder_of(&self.worlds, world.as_str());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_world_is_kept_under_the_name_of_a_device_unless_it_was_before() {
        let worlds = tempfile::tempdir().unwrap();
        let folder = |name| folder_of(worlds.path(), name).file_name().unwrap().to_str().unwrap().to_owned();
        assert_eq!(
            ["CON", "nul", "lpt1", "con1", "hall"].map(folder),
            ["%43%4F%4E", "%6E%75%6C", "%6C%70%74%31", "con1", "hall"]
        );
        #[cfg(unix)]
        {
            fs::create_dir(worlds.path().join("aux")).unwrap();
            fs::create_dir(worlds.path().join("%41")).unwrap();
            assert_eq!(["aux", "A"].map(folder), ["aux", "%41"]);
        }
    }

    #[test]
    fn a_folder_is_emptied_under_a_reader() {
        let worlds = tempfile::tempdir().unwrap();
        let [folder, doomed] = ["w", "w.erased"].map(|name| worlds.path().join(name));
        fs::create_dir_all(folder.join("kept")).unwrap();
        ["00000001.mcap", "00000002.mcap", META].iter().for_each(|name| fs::write(folder.join(name), name).unwrap());
        let reader = File::open(folder.join("00000002.mcap")).unwrap();
        empty_into(&folder, &doomed).unwrap();
        assert!(!folder.exists() && fs::read_dir(doomed).unwrap().count() == 4);
        assert_eq!(io::read_to_string(reader).unwrap(), "00000002.mcap");
    }
}

//! A folder of files that are named by their hashes. It may be shared by processes, and emptied at any time.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use cuework_config::limits::MAX_FILE_CACHE_BYTES;
use cuework_io::Folder;

use crate::wire::content_hash;

pub(super) struct Cache(pub PathBuf);

/// Whether it can be a SHA-256, and so is safe as a file's name.
pub(super) fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl Cache {
    /// `CUEWORK_CACHE`, or else a folder in the user's cache.
    pub fn usual_folder() -> Option<PathBuf> {
        let named = |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let at_home =
            || Some(std::env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }));
        let users = || named(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" }).or_else(at_home);
        named("CUEWORK_CACHE").or_else(|| Some(users()?.join("cuework/files")))
    }

    /// A damaged file counts as missing.
    pub fn get(&self, hash: &str) -> Option<Vec<u8>> {
        let path = self.0.join(hash);
        let bytes = Folder::read_file(&path).ok().filter(|bytes| content_hash(bytes) == hash)?;
        // It only decides which files go first.
        let _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    pub fn put(&self, hash: &str, bytes: &[u8]) {
        // A file that is missing or half written is fetched again.
        let _ = fs::create_dir_all(&self.0).and_then(|()| fs::write(self.0.join(hash), bytes));
    }

    /// Deletes the files that were used longest ago, until the rest fit. It touches no file of another name.
    pub fn trim(&self) {
        let own = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let own = own.filter(|entry| entry.file_name().to_str().is_some_and(is_hash));
        let about = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        };
        let (mut files, mut kept): (Vec<_>, u64) = (own.filter_map(about).collect(), 0);
        files.sort();
        for (_, bytes, path) in files.into_iter().rev() {
            kept += bytes;
            if kept > MAX_FILE_CACHE_BYTES {
                // Another process may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
    }
}

//! Files that are written for a user. Each replaces only one of its own kind, and a failure leaves the old one.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::FileError;

/// How much of a file tells its kind.
const HEAD_BYTES: u64 = 32;
/// The extension that is added to a file while its successor is being written.
const OLD: &str = "cuework-old";

/// What an output holds.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Kind {
    Log,
    Save,
    Audio,
    Picture,
    Trace,
    Script,
}

impl Kind {
    fn word(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Save => "save",
            Self::Audio => "WAV file",
            Self::Picture => "PNG file",
            Self::Trace => "trace",
            Self::Script => "script",
        }
    }

    /// The bytes that a file of this kind has, each with its offset.
    fn marks(self) -> &'static [(usize, &'static [u8])] {
        match self {
            // The second is the profile, with its length.
            Self::Log => &[(0, mcap::MAGIC), (17, b"\x07\0\0\0cuework")],
            Self::Save => &[(0, crate::save::MAGIC)],
            Self::Audio => &[(0, b"RIFF"), (8, b"WAVE")],
            Self::Picture => &[(0, b"\x89PNG")],
            Self::Trace => &[(0, br#"{"traceEvents""#)],
            Self::Script => &[(0, br#"{"tick":"#)],
        }
    }

    fn is_kind_of(self, file: File) -> io::Result<bool> {
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(self.marks().iter().all(|(offset, mark)| head.get(*offset..).is_some_and(|rest| rest.starts_with(mark))))
    }

    pub(crate) fn unwritable(self, path: &Path, error: impl Display) -> FileError {
        FileError::writing(path, self.word(), error)
    }

    /// Fails unless a file of this kind may be written at `path`. Says whether it would replace an older one.
    pub fn check(self, path: &Path) -> Result<bool, FileError> {
        let is_own = || match fs::metadata(path) {
            Ok(old) if old.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            // Opening it for writing too respects a file that has been made read-only.
            Ok(old) if old.is_file() && old.len() > 0 => {
                let file = File::options().read(true).write(true).open(path)?;
                match file.try_lock_shared() {
                    Err(fs::TryLockError::WouldBlock) => Err(io::Error::other("a server is writing it")),
                    _ => self.is_kind_of(file).map(Some),
                }
            }
            Ok(_) => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::NotFound => fs::metadata(folder_of(path)).map(|_| None),
            Err(error) => Err(error),
        };
        match is_own().map_err(|error: io::Error| self.unwritable(path, error))? {
            Some(false) => {
                let cause = format!("this is not a {}, and would be overwritten", self.word());
                Err(FileError::new(path, (cause, "choose another name, or remove that file")))
            }
            is_own => Ok(is_own.is_some()),
        }
    }

    /// Writes a whole file of this kind, or leaves what is at `path` as it is.
    pub fn write(self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        self.check(path)?;
        let is_stream = fs::metadata(path).is_ok_and(|old| !old.is_file());
        let written = if is_stream { fs::write(path, bytes) } else { replace(path, bytes) };
        written.map_err(|error| self.unwritable(path, error))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A name for the older file to wait under. One that a crash has left is not used again.
fn free_name(own: &Path) -> PathBuf {
    let endings = std::iter::once(OLD.to_owned()).chain((2..).map(|number| format!("{OLD}-{number}")));
    let mut names = endings.map(|ending| own.with_added_extension(ending));
    names.find(|name| name.symlink_metadata().is_err()).expect("the numbers never end")
}

/// Makes a rename in `folder` last.
pub fn sync_folder(folder: &Path) {
    // Not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Replaces a plain file by `bytes`, or leaves it whole.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Through a link, it is the file at the other end that is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let make = tempfile::Builder::new().prefix(".cuework-").make_in(folder_of(&path), |path| File::create_new(path));
    // tempfile ends its messages with the name of the temporary file, which means nothing to a user.
    let temporary = make.map_err(|error| io::Error::from(error.kind()))?;
    let mut file = temporary.as_file();
    file.write_all(bytes)?;
    if let Ok(old) = fs::metadata(&path) {
        file.set_permissions(old.permissions())?;
    }
    file.sync_all()?;
    temporary.persist(&path)?;
    sync_folder(folder_of(&path));
    Ok(())
}

/// A file that is written bit by bit under its own name, so that a crash leaves as much of it as there was.
///
/// The file that it replaces waits beside it, and comes back unless [`Output::keep`] is called.
pub struct Output {
    /// Where it is written.
    pub path: PathBuf,
    kind: Kind,
    /// Where the older file is now, and where it belongs.
    old: Option<[PathBuf; 2]>,
}

impl Output {
    /// Opens `path` for an output of this kind, unless it holds another.
    pub fn create(path: &Path, kind: Kind) -> Result<(Self, File), FileError> {
        let (replaces, mut output) = (kind.check(path)?, Self { path: path.to_owned(), kind, old: None });
        let mut create = || {
            if !replaces {
                return File::create(path);
            }
            let (own, permissions) = (path.canonicalize()?, fs::metadata(path)?.permissions());
            let aside = free_name(&own);
            fs::rename(&own, &aside)?;
            output.old = Some([aside, own.clone()]);
            let file = File::create(own)?;
            file.set_permissions(permissions).map(|()| file)
        };
        let file = create().map_err(|error| kind.unwritable(path, error))?;
        Ok((output, file))
    }

    /// The error for a failed write to it.
    pub fn unwritable(&self, error: impl Display) -> FileError {
        self.kind.unwritable(&self.path, error)
    }

    /// Lets go of the older file, since this one is whole.
    pub fn keep(&mut self) {
        if let Some([aside, _]) = self.old.take() {
            // One that stays only takes room.
            let _ = fs::remove_file(aside);
        }
    }

    /// Puts the older file back in place of this one.
    pub fn abandon(&mut self) {
        if let Some([aside, own]) = self.old.take() {
            // If it cannot move, it stays whole where it is.
            let _ = fs::rename(aside, own);
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.abandon();
    }
}

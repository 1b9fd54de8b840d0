//! What can go wrong with a log or a save.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A log or save that could not be read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}\n = help: {help}", path.display())]
#[non_exhaustive]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub help: &'static str,
}

/// A cause and its remedy, for a caller that knows the file.
pub type Flaw = (String, &'static str);

impl FileError {
    /// An error about `path`.
    #[doc(hidden)]
    pub fn new(path: &Path, (cause, help): Flaw) -> Self {
        Self { path: path.to_owned(), cause, help }
    }

    /// `what`, such as "log", could not be read.
    #[doc(hidden)]
    pub fn reading(path: &Path, what: &str, error: impl Display) -> Self {
        Self::new(path, (format!("cannot read the {what}: {error}"), "check the path and its permissions"))
    }

    /// `what` could not be written.
    #[doc(hidden)]
    pub fn writing(path: &Path, what: &str, error: impl Display) -> Self {
        Self::new(
            path,
            (
                format!("cannot write the {what}: {error}"),
                "check that the folder exists, can be written to, and has room",
            ),
        )
    }
}

pub(crate) fn damaged(what: &str, how: impl Display) -> Flaw {
    (format!("the {what} is damaged: {how}"), "use another copy of it")
}

/// The flaw of a log or save that needs systems which this program has not registered.
pub(crate) fn lacks_systems<'a>(what: &str, names: impl IntoIterator<Item = &'a String>) -> Option<Flaw> {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    let (noun, help) = (
        if names.len() == 1 { "system" } else { "systems" },
        "open it with a program that has called `cuework::register` for each of the game's systems",
    );
    (!names.is_empty())
        .then(|| (format!("the {what} needs the {noun} {}, which this program lacks", names.join(", ")), help))
}

pub(crate) fn lacks_command(name: &str) -> Flaw {
    (
        format!("the log has the command `{name}`, which this program lacks or has with other fields"),
        "open it with the program that wrote it; a server that is then stopped cleanly leaves a save to go on from",
    )
}

pub(crate) fn too_new(what: &str, version: u32, known: u32) -> Flaw {
    // No release will count so far.
    if version > u32::from(u16::MAX) {
        return (format!("the {what} is damaged where its format version is"), "copy it again, as binary data");
    }
    (
        format!("the {what} has format version {version}, which is newer than this build's {known}"),
        "open it with a newer Cuework",
    )
}

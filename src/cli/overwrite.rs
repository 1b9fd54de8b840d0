//! A slip of the hand must not turn a scene or a script into a log.

use std::path::{Path, PathBuf};

use cuework::Scene;
use cuework_io::Folder;

use super::{Outcome, Stop};

/// The files of the scene that was opened from `path`.
pub fn files_of(scene: &Scene, path: &Path) -> Vec<PathBuf> {
    scene.files().map(|file| Folder::of(path).0.0.join(file)).collect()
}

/// Fails if `output` is one of `others`.
pub fn refuse<'a>(output: Option<&PathBuf>, others: impl IntoIterator<Item = &'a PathBuf>) -> Outcome {
    let Some(output) = output else { return Ok(()) };
    let real = output.canonicalize().ok();
    if others.into_iter().any(|other| other == output || (real.is_some() && other.canonicalize().ok() == real)) {
        let path = output.display();
        return Err(Stop::BadInput(format!(
            "error: {path}: this run would overwrite a file that it also uses\n = help: choose another name"
        )));
    }
    Ok(())
}

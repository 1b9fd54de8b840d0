//! A slip of the hand must not turn a scene or a script into a log.

use std::path::{Path, PathBuf};

use cuework::{Command, Simulation};
use cuework_config::ScriptLine;
use cuework_io::Folder;

use super::{Outcome, Stop};

/// The files of the scene that was opened from `path`, and the sounds that its voices and the script play.
pub fn files_of(simulation: &Simulation, path: &Path, script: &[ScriptLine]) -> Vec<PathBuf> {
    let (scene, voices, (Folder(folder), _)) = (simulation.scene(), simulation.voices(), Folder::of(path));
    let named = script
        .iter()
        .filter_map(|line| if let Command::PlaySound(play) = &line.command { play.sound.as_deref() } else { None });
    scene
        .files()
        .chain(named)
        .chain(voices.iter().map(|voice| voice.sound.as_str()))
        .map(|file| folder.join(file))
        .collect()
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

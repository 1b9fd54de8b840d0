//! A slip of the hand must not turn a scene or a script into a log.

use std::path::{Path, PathBuf};

use cuework_io::Folder;
use cuework_systems::protocol::ScriptLine;

use super::{Outcome, Stop};
use crate::{Command, Simulation};

/// The files of the scene that was opened from `path`, the sounds that its voices, its Lua and the script play, and the
/// scenes that the script reloads.
pub fn files_of(simulation: &Simulation, path: &Path, script: &[ScriptLine]) -> Vec<PathBuf> {
    let (scene, voices, (Folder(folder), _)) = (simulation.scene(), simulation.voices(), Folder::of(path));
    let named = script
        .iter()
        .filter_map(|line| if let Command::PlaySound(play) = &line.command { play.sound.as_deref() } else { None });
    let reloaded = script.iter().filter_map(|line| {
        if let Command::ReloadScene(reload) = &line.command { reload.scene.as_deref() } else { None }
    });
    let of_reloaded = reloaded.flat_map(|entry| {
        let level = cuework_io::compile(entry, &Folder(folder.clone()));
        level.map_or_else(|_| vec![entry.to_owned()], |level| level.bundle.files.keys().cloned().collect())
    });
    let quoted = simulation.engine().scene().scripts.iter().flat_map(|script| script.text.split(['"', '\'']));
    scene
        .files()
        .chain(named)
        .chain(quoted.filter(|text| text.to_ascii_lowercase().ends_with(".wav")))
        .chain(voices.iter().map(|voice| voice.sound.as_str()))
        .map(str::to_owned)
        .chain(of_reloaded)
        .map(|file| folder.join(file))
        .collect()
}

/// Fails if `output` is one of `others`.
pub fn refuse<'a>(output: Option<&PathBuf>, others: impl IntoIterator<Item = &'a PathBuf>) -> Outcome {
    let Some(output) = output else { return Ok(()) };
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let own = real(output);
    // Several outputs may go to one device.
    let is_file = output.is_file() || !output.exists();
    if is_file && own.is_some() && others.into_iter().any(|other| real(other) == own) {
        let path = output.display();
        return Err(Stop::BadInput(format!(
            "error: {path}: this run would overwrite a file that it also uses\n = help: choose another name"
        )));
    }
    Ok(())
}

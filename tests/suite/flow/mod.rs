//! A whole game as data: rules on events and timers, levels, checkpoints, players and languages.

mod languages;
mod levels;
mod rules;

use cuework::{Error, Scene, Simulation};
use serde_json::Value;

use crate::support::asset;

/// The first file is the scene. Any that is not listed is one of the test assets.
fn compile(files: &[(&str, &str)]) -> Result<Scene, Error> {
    let own: Vec<_> = files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect();
    Scene::read(files[0].0, move |path: &str| match own.iter().find(|(own, _)| own == path) {
        Some((_, text)) => Ok(text.clone().into_bytes()),
        None if path.ends_with(".gltf") => Ok(asset(path)),
        None => Err(std::io::ErrorKind::NotFound.into()),
    })
}

fn open(files: &[(&str, &str)]) -> Simulation {
    let mut simulation = Simulation::new(&compile(files).unwrap_or_else(|error| panic!("{error}")), 1);
    simulation.set_sync_test(true);
    simulation
}

fn warnings(files: &[(&str, &str)]) -> Vec<String> {
    let scene = compile(files).unwrap_or_else(|error| panic!("{error}"));
    scene.warnings().iter().map(|fault| format!("{}:{} {}", fault.file, fault.line, fault.message)).collect()
}

#[track_caller]
fn refuses(files: &[(&str, &str)], words: &[&str]) {
    let error = compile(files).map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{words:?} are not all in:\n{error}");
}

fn of_kind<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["event"] == kind).collect()
}

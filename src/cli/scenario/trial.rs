//! Runs one case: for its expectations, and then on several threads, across a save, and from its log.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::path::Path;

use cuework::{AssetReader, Event, Scene, Simulation, Tick};
use cuework_actors::protocol::as_printed;
use cuework_actors::runtime::Tuning;
use cuework_io::{Folder, Log, Replay};

use super::file::{Case, SceneSource};
use crate::cli::script::Player;

type Verdict<T> = Result<T, Box<dyn Error>>;

/// What a scene that is written inside its case is called.
const INLINE: &str = "scene.toml";

/// A case's own files, over the folder of its scenario file.
struct Overlay(BTreeMap<String, String>, Folder);

impl AssetReader for Overlay {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(path).map_or_else(|| self.1.read(path), |text| Ok(text.clone().into_bytes()))
    }
}

pub fn run(case: &Case, file: &Path) -> Verdict<()> {
    let mut files = case.files.clone();
    let entry = match &case.scene {
        SceneSource::Text(text) => {
            files.insert(INLINE.to_owned(), text.clone());
            INLINE.to_owned()
        }
        SceneSource::File(path) => cuework_config::join_path("", path),
    };
    let scene = Scene::read(&entry, Overlay(files, Folder::of(file).0));
    if !case.refused.is_empty() {
        let message = scene.err().ok_or("the scene was not refused")?.to_string();
        let missing = case.refused.iter().find(|word| !message.to_lowercase().contains(&word.to_lowercase()));
        return missing.map_or(Ok(()), |word| Err(format!("the refusal does not say `{word}`:\n{message}").into()));
    }
    let (scene, scratch) = (scene?, tempfile::tempdir()?);
    let (log, save) = (scratch.path().join("run.mcap"), scratch.path().join("half.save"));

    let mut first = Simulation::new(&scene, 1);
    first.record(&log)?;
    let events = play(case, &mut first, |simulation| {
        case.expect.iter().try_for_each(|expectation| expectation.check_now(simulation))?;
        if simulation.tick() == case.save_at { Ok(simulation.save(&save)?) } else { Ok(()) }
    })?;
    first.stop_recording()?;
    let printed: Vec<_> = events.iter().map(as_printed).collect();
    case.expect.iter().try_for_each(|expectation| expectation.check_events(&printed))?;

    compare("the run on 4 threads", &play(case, &mut Simulation::spread_thin(&scene, 4), |_| Ok(()))?, &events, 0)?;

    let mut resumed = Simulation::new(&scene, 1);
    resumed.load(&save)?;
    compare("the run from the save", &play(case, &mut resumed, |_| Ok(()))?, &events, case.save_at)?;

    let (mut replay, mut replayed) = (Replay::new(Log::open(&log)?, Tuning::new(1), 0)?, Vec::new());
    while replay.step(Tick::MAX, &mut replayed)? {}
    replayed.push(Event::finished(replay.engine.tick(), replay.engine.digests().hash()));
    let logged: Vec<_> = events.into_iter().filter(|event| event.kind.name() != "reply").collect();
    compare("the replay", &replayed, &logged, 0)
}

/// Plays the case's script to its last tick, calling `inspect` at every tick.
fn play(
    case: &Case,
    simulation: &mut Simulation,
    mut inspect: impl FnMut(&Simulation) -> Verdict<()>,
) -> Verdict<Vec<Event>> {
    let (mut player, mut events) = (Player::new(case.script.clone(), simulation.tick()), Vec::new());
    loop {
        inspect(simulation)?;
        player.cue(simulation, |event| events.push(event));
        if simulation.tick() == case.ticks {
            events.push(Event::finished(case.ticks, simulation.hash()));
            return Ok(events);
        }
        simulation.step()?;
    }
}

/// Both end with `finished`, so a difference in length shows as a pair that differs.
fn compare(what: &str, found: &[Event], wanted: &[Event], from: Tick) -> Verdict<()> {
    let difference =
        found.iter().zip(wanted.iter().filter(|event| event.tick >= from)).find(|(found, wanted)| found != wanted);
    difference.map_or(Ok(()), |(found, wanted)| {
        Err(format!("{what} gives {} in place of {}", as_printed(found), as_printed(wanted)).into())
    })
}

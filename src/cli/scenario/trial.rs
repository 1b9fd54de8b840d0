//! Runs one case: for its expectations, and then on several threads, across a save, from its log and with its twists.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::path::Path;

use cuework_actors::protocol::as_printed;
use cuework_actors::workers::Tuning;
use cuework_config::join_path;
use cuework_io::{Folder, Log, Replay};

use super::audit::{EventPairs, Mirror};
use super::file::{Case, SceneSource};
use super::twists;
use crate::cli::script::Player;
use crate::{AssetReader, Event, Scene, Simulation, Tick};

pub type Verdict<T> = Result<T, Box<dyn Error>>;

/// What a scene that is written inside its case is called.
const INLINE: &str = "scene.toml";

/// How a run went.
pub struct Course {
    pub events: Vec<Event>,
    /// For a case with twists, at each tick: the hash, and with `audit` one of all replies.
    pub marks: Vec<(u64, u64)>,
}

/// A case's own files, over the folder of its scenario file.
struct Overlay {
    files: BTreeMap<String, String>,
    folder: Folder,
    /// From that folder. Paths begin beside it.
    scene: String,
}

impl AssetReader for Overlay {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = self.display(path);
        self.files.get(&path).map_or_else(|| self.folder.read(&path), |text| Ok(text.clone().into_bytes()))
    }

    fn display(&self, path: &str) -> String {
        join_path(&self.scene, path)
    }
}

fn compile(case: &Case, file: &Path) -> Result<Scene, crate::Error> {
    let mut files: BTreeMap<_, _> = case.files.iter().map(|(path, text)| (join_path("", path), text.clone())).collect();
    let scene = match &case.scene {
        SceneSource::Text(text) => {
            files.insert(INLINE.to_owned(), text.clone());
            INLINE.to_owned()
        }
        SceneSource::File(path) => join_path("", path),
    };
    let entry = scene.rsplit('/').next().unwrap_or_default().to_owned();
    Scene::read(&entry, Overlay { files, folder: Folder::of(file).0, scene })
}

pub fn run(case: &Case, file: &Path) -> Verdict<()> {
    let scene = compile(case, file);
    if !case.refused.is_empty() {
        let message = scene.err().ok_or("the scene was not refused")?.to_string();
        let missing = case.refused.iter().find(|word| !message.to_lowercase().contains(&word.to_lowercase()));
        return missing.map_or(Ok(()), |word| Err(format!("the refusal does not say `{word}`:\n{message}").into()));
    }
    let (scene, scratch) = (scene?, tempfile::tempdir()?);
    let (log, mut saved) = (scratch.path().join("run.mcap"), None);

    let (mut first, mut marks) = (Simulation::new(&scene, 1), Vec::new());
    let (mut pairs, mut mirror) = (EventPairs::default(), Mirror::default());
    first.record(&log)?;
    let events = play(case, &mut first, |simulation, events| {
        let tick = simulation.tick();
        let audit = || pairs.check(events, simulation).and_then(|()| mirror.check(simulation));
        let readings = case.audit.then(audit).unwrap_or(Ok(0)).map_err(|error| format!("at tick {tick}, {error}"))?;
        marks.extend((!case.twists.is_empty()).then(|| (simulation.hash(), readings)));
        if tick == case.save_at {
            saved = Some((simulation.scene(), simulation.save_bytes()?));
        }
        Ok(case.expect.iter().try_for_each(|expectation| expectation.check_now(simulation))?)
    })?;
    first.stop_recording()?;
    let printed: Vec<_> = events.iter().map(as_printed).collect();
    case.expect.iter().try_for_each(|expectation| expectation.check_events(&printed))?;

    let threaded = play(case, &mut Simulation::spread_thin(&scene, 4), |_, _| Ok(()))?;
    compare("the run on 4 threads", &threaded, &events, 0)?;
    if let Some((scene, save)) = saved {
        let mut resumed = Simulation::new(&scene, 1);
        resumed.load_bytes(&save)?;
        compare("the run from the save", &play(case, &mut resumed, |_, _| Ok(()))?, &events, case.save_at)?;
    }
    compare_replay("the replay", &log, 1, &events)?;
    if case.twists.is_empty() { Ok(()) } else { twists::run(case, &scene, &log, &Course { events, marks }) }
}

/// Plays the case's script to its last tick. At every tick, `inspect` gets the events of the step before.
fn play(
    case: &Case,
    simulation: &mut Simulation,
    mut inspect: impl FnMut(&mut Simulation, &[Event]) -> Verdict<()>,
) -> Verdict<Vec<Event>> {
    let (mut player, mut events) = (Player::new(case.script.clone(), simulation.tick()), Vec::new());
    loop {
        let known = events.len();
        events.extend(simulation.events());
        inspect(simulation, &events[known..])?;
        player.cue(simulation, |event| events.push(event));
        if simulation.tick() == case.ticks {
            events.push(simulation.finished());
            return Ok(events);
        }
        simulation.step()?;
    }
}

pub fn compare_replay(what: &str, log: &Path, threads: usize, events: &[Event]) -> Verdict<()> {
    let (mut replay, mut replayed) = (Replay::new(Log::open(log)?, Tuning::new(threads), 0)?, Vec::new());
    while replay.step(Tick::MAX, &mut replayed)? {}
    replayed.push(replay.session.engine.finished());
    let logged: Vec<_> = events.iter().filter(|event| event.kind.name() != "reply").cloned().collect();
    compare(what, &replayed, &logged, 0)
}

/// Both end with `finished`, so a difference in length shows as a pair that differs.
fn compare(what: &str, found: &[Event], wanted: &[Event], from: Tick) -> Verdict<()> {
    let mut pairs = found.iter().zip(wanted.iter().filter(|event| event.tick >= from));
    let difference = pairs.find(|(found, wanted)| (found.tick, &found.kind) != (wanted.tick, &wanted.kind));
    difference.map_or(Ok(()), |(found, wanted)| {
        Err(format!("{what} gives {} in place of {}", as_printed(found), as_printed(wanted)).into())
    })
}

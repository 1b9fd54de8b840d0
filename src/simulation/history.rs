//! Snapshots, saves and logs.

use std::path::Path;

use cuework_io::{Folder, Recorder, save};
use cuework_systems::State;

use super::Simulation;
use crate::{Error, FileError, Tick};

/// A [`Simulation`] between two steps, in memory.
#[derive(Clone, Debug)]
pub struct Snapshot {
    state: State,
    scene_fingerprint: u64,
}

impl Snapshot {
    /// The number of steps that had been taken.
    pub fn tick(&self) -> Tick {
        self.state.tick()
    }
}

impl Simulation {
    /// Copies the state, without the commands that are queued.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        self.engine.check()?;
        Ok(Snapshot { state: self.engine.snapshot(), scene_fingerprint: self.engine.scene().fingerprint })
    }

    /// Goes back, or on, to a snapshot of the same scene. Queued commands and events that have not been taken stay.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if snapshot.scene_fingerprint != self.engine.scene().fingerprint {
            return Err(Error::Invalid(
                "the snapshot is of another scene; only a save opens in a changed one".to_owned(),
            ));
        }
        self.engine.restore(snapshot.state.clone());
        self.supply_sounds(true);
        self.is_pristine = false;
        self.log(|recorder, simulation| {
            recorder.restore(snapshot.tick(), save::encode(&snapshot.state, simulation.engine.scene()))
        })
    }

    /// Writes a save. If that fails, a file that was at `path` is left whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(save::write(path.as_ref(), &save::encode(&self.snapshot()?.state, self.engine.scene()))?)
    }

    /// Resumes from a save. A file that is refused changes nothing.
    ///
    /// In a scene that has changed since, state is matched by name, and what has no place gives a `state_dropped` event.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let bytes = Folder::read_file(path).map_err(|error| FileError::reading(path, "save", error))?;
        let (state, dropped) = save::decode(&bytes, self.engine.scene()).map_err(|flaw| FileError::new(path, flaw))?;
        self.engine.restore(state);
        self.supply_sounds(true);
        self.events.extend(dropped.into_iter().chain(self.engine.take_dropped()));
        self.is_pristine = false;
        self.log(|recorder, simulation| recorder.restore(simulation.tick(), bytes))
    }

    /// Logs everything from now on to `path`, for `cuework replay`. It ends any earlier recording.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stop_recording()?;
        let start =
            if self.is_pristine { None } else { Some(save::encode(&self.snapshot()?.state, self.engine.scene())) };
        self.recorder = Some(Recorder::create(path.as_ref(), &self.engine, self.threads > 1)?);
        // The new log has none of them.
        self.engine.shelf().clear();
        self.supply_sounds(true);
        start.map_or(Ok(()), |start| self.log(|recorder, simulation| recorder.restore(simulation.tick(), start)))
    }

    /// Finishes the log and waits for the disk. Dropping the simulation does too, but cannot report a failure.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        Ok(self.recorder.take().map_or(Ok(()), |mut recorder| recorder.finish())?)
    }

    /// Writes to the log, if there is one. A failure ends the recording.
    pub(super) fn log(
        &mut self,
        write: impl FnOnce(&mut Recorder, &mut Self) -> Result<(), FileError>,
    ) -> Result<(), Error> {
        let Some(mut recorder) = self.recorder.take() else { return Ok(()) };
        write(&mut recorder, self)?;
        self.recorder = Some(recorder);
        Ok(())
    }

    /// Reads the sounds that the step's commands name, and with `of_voices` those of the voices, which the engine lacks.
    ///
    /// The log gets each, so that a replay needs no other file and fails where the run did.
    pub(super) fn supply_sounds(&mut self, of_voices: bool) {
        let tick = self.tick();
        for path in self.engine.missing_sounds(if of_voices { &[] } else { &self.commands }, of_voices) {
            let fetched = self.scene.1.fetch(&path);
            self.engine.shelf().insert(path.clone(), fetched.clone().map(|(_, sound)| sound));
            self.recorder.iter_mut().for_each(|recorder| recorder.sound(tick, path.clone(), fetched.clone()));
        }
    }
}

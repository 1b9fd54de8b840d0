//! Snapshots, saves, reloads and logs.

use std::path::Path;
use std::sync::Arc;

use cuework_actors::runtime::ProcessBound;
use cuework_io::journal::Pin;
use cuework_io::output::Kind;
use cuework_io::{Folder, Recorder, save};
use cuework_systems::State;

use super::Simulation;

use crate::command::ReloadScene;
use crate::{Error, Event, EventKind, FileError, Scene, Tick};

/// A [`Simulation`] between two steps, in memory. Clones share it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    state: Arc<State>,
    scene_fingerprint: u64,
    /// Keeps the events since then on record.
    pin: Pin,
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
        let (state, scene_fingerprint) = (Arc::new(self.engine.snapshot()), self.engine.scene().fingerprint);
        let pin = Pin::new(self.tick());
        self.journal.keep(&pin);
        Ok(Snapshot { state, scene_fingerprint, pin })
    }

    /// Goes back, or on, to a snapshot of the same scene. Queued commands and events that have not been taken stay.
    ///
    /// Going back by up to 600 ticks is a rollback. A step that is then taken again gives only the events that it did not
    /// give before, a `retracted` event for each that no longer happens, and no sound.
    ///
    /// ```
    /// # use cuework::{Scene, Simulation, command::Despawn};
    /// let mut simulation = Simulation::new(&Scene::from_text("[objects.vase]")?, 1);
    /// let before = simulation.snapshot()?;
    /// simulation.submit(Despawn::new("vase"));
    /// simulation.step()?;
    /// let broken = simulation.events().next().unwrap();
    ///
    /// simulation.restore(&before)?;
    /// simulation.step()?;
    /// let mended = simulation.events().next().unwrap();
    /// assert_eq!((mended.kind.name(), mended.identity), ("retracted", broken.identity));
    /// # Ok::<(), cuework::Error>(())
    /// ```
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.check_process()?;
        if snapshot.scene_fingerprint != self.engine.scene().fingerprint {
            return Err(Error::Invalid(
                "the snapshot is of another scene; only a save opens in a changed one".to_owned(),
            ));
        }
        self.engine.roll_back(State::clone(&snapshot.state));
        self.journal.go_to(&snapshot.pin);
        #[cfg(feature = "server")]
        self.tap(|tap, engine| tap.jumped(snapshot.state.clone(), engine, true));
        self.supply_sounds(true);
        self.is_pristine = false;
        self.log(|recorder, simulation| {
            recorder.roll_back(snapshot.tick(), save::encode(&snapshot.state, simulation.engine.scene()))
        })
    }

    /// Makes a restore a retry rather than a rollback: the steps to come give all their events and sound, and retract none.
    pub fn forget_future(&mut self) {
        self.journal.clear();
        self.recorder.iter_mut().for_each(|recorder| recorder.forget_future(self.engine.tick()));
    }

    /// Writes a save to the file `slot`. It replaces only an older save, and leaves that whole if it fails.
    pub fn save(&self, slot: impl AsRef<Path>) -> Result<(), Error> {
        Ok(Kind::Save.write(slot.as_ref(), &self.save_bytes()?)?)
    }

    /// What [`Simulation::save`] would write, for a host that keeps its slots itself.
    pub fn save_bytes(&self) -> Result<Vec<u8>, Error> {
        self.engine.check()?;
        Ok(save::encode(&self.engine.snapshot(), self.engine.scene()))
    }

    /// Resumes from the save in the file `slot`. One that is refused changes nothing.
    ///
    /// In a scene that has changed since, state is matched by name, and what has no place gives a `state_dropped` event.
    /// A save that most would be dropped of is refused, unless [`Simulation::allow_state_loss`] has been called.
    pub fn load(&mut self, slot: impl AsRef<Path>) -> Result<(), Error> {
        let path = slot.as_ref();
        let bytes = Folder::read_file(path).map_err(|error| FileError::reading(path, "save", error))?;
        self.resume(path, bytes, self.allows_state_loss)
    }

    /// [`Simulation::load`], from memory.
    pub fn load_bytes(&mut self, save: &[u8]) -> Result<(), Error> {
        self.resume(Path::new("(bytes)"), save.to_vec(), self.allows_state_loss)
    }

    /// Lets loads drop most of a save, as that of another level. By default they refuse to.
    pub fn allow_state_loss(&mut self, on: bool) {
        self.allows_state_loss = on;
    }

    fn resume(&mut self, path: &Path, bytes: Vec<u8>, may_lose_most: bool) -> Result<(), Error> {
        self.check_process()?;
        let dropped = save::load(&bytes, &mut self.engine, may_lose_most).map_err(|flaw| FileError::new(path, flaw))?;
        #[cfg(feature = "server")]
        self.tap(|tap, engine| tap.jumped(Arc::new(engine.snapshot()), engine, false));
        self.journal.clear();
        self.supply_sounds(true);
        self.events.extend(dropped);
        self.events.extend(self.engine.lost_sounds());
        self.is_pristine = false;
        self.log(|recorder, simulation| recorder.restore(simulation.tick(), bytes))
    }

    /// Swaps in an edited scene, and carries the state over by name.
    ///
    /// It gives `scene_reloaded`, and `state_dropped` for what has no place. Node ids and text ids may change, so
    /// [`Simulation::poses`] gives every node as removed and added. Earlier snapshots no longer fit.
    ///
    /// ```
    /// # use cuework::{Scene, Simulation};
    /// let mut simulation = Simulation::new(&Scene::from_text("[objects.table]")?, 1);
    /// simulation.step()?;
    /// simulation.reload_scene(&Scene::from_text("[objects.table]\n[objects.chair]")?)?;
    /// assert!(simulation.tick() == 1 && simulation.node_id("chair", "Root").is_some());
    /// # Ok::<(), cuework::Error>(())
    /// ```
    pub fn reload_scene(&mut self, scene: &Scene) -> Result<(), Error> {
        self.check_process()?;
        self.engine.check()?;
        self.engine.reload(scene.0.clone(), &mut self.events);
        #[cfg(feature = "server")]
        self.tap(|tap, engine| tap.reloaded(engine));
        (self.scene, self.is_pristine) = (scene.clone(), false);
        self.journal.clear();
        let logged = self.log(|recorder, simulation| recorder.reload(simulation.tick(), Ok(scene.0.bundle.clone())));
        self.supply_sounds(true);
        self.events.extend(self.engine.lost_sounds());
        logged
    }

    /// Becomes what a server has sent. Unless that `is_first`, another scene is a reload.
    #[cfg(feature = "server")]
    pub(crate) fn follow(&mut self, scene: Scene, save: &[u8], is_first: bool) -> Result<(), Error> {
        if is_first {
            *self = Self::new(&scene, self.threads);
        } else if scene.0.fingerprint != self.engine.scene().fingerprint {
            self.reload_scene(&scene)?;
        }
        self.scene = scene;
        self.engine.sound_cache().clear();
        self.resume(Path::new("(the server's snapshot)"), save.to_vec(), true)
    }

    /// Becomes `other` by way of the message that a server sends to a new replica, for `cuework test`.
    #[cfg(feature = "server")]
    #[doc(hidden)]
    pub fn join(&mut self, other: &Self) -> Result<(), Error> {
        use cuework_io::wire::{Message, Seed};
        let (level, state) = (other.scene.0.clone(), other.engine.snapshot());
        let sent =
            serde_json::to_string(&Message::from(Seed { level, has_scene: false, state, sounds: <_>::default() }));
        match sent.and_then(|sent| serde_json::from_str(&sent)) {
            Ok(Message::Snapshot { scene: Some(files), save, .. }) => {
                self.follow(Scene(files.compile(None)?, other.scene.1.clone()), &save.0, false)
            }
            _ => Err(Error::Network("the snapshot does not read back".to_owned())),
        }
    }

    /// Carries out the command. Only a failure of the log is an error.
    pub(super) fn reload(&mut self, command: &ReloadScene) -> Result<(), Error> {
        match self.scene.read_again(command.scene.as_deref()) {
            Ok(scene) => self.reload_scene(&scene),
            Err(error) => {
                self.events.push(Event::new(self.tick(), EventKind::reload(Err(error.to_string()))));
                self.log(|recorder, simulation| recorder.reload(simulation.tick(), Err(error.to_string())))
            }
        }
    }

    /// Logs everything from now on to `path`, for `cuework replay`. It ends any earlier recording.
    ///
    /// It replaces only an older log, which comes back if this one cannot be written.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stop_recording()?;
        let start = if self.is_pristine { None } else { Some(self.save_bytes()?) };
        self.recorder = Some(ProcessBound::new(Recorder::create(path.as_ref(), &self.engine, self.threads > 1)?));
        // The new log has none of them.
        self.engine.sound_cache().clear();
        self.supply_sounds(true);
        start.map_or(Ok(()), |start| self.log(|recorder, simulation| recorder.restore(simulation.tick(), start)))
    }

    /// Finishes the log and waits for the disk. Dropping the simulation does too, but cannot report a failure.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.check_process()?;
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
        let (tick, commands) = (self.tick(), if of_voices { &[] } else { &self.commands[..] });
        let missing = self.engine.missing_sounds(commands, of_voices);
        if !missing.is_empty() {
            self.engine.trim_sound_cache(commands);
        }
        for path in missing {
            let fetched = self.scene.1.fetch(&path);
            self.engine.sound_cache().insert(path.clone(), fetched.clone().map(|(_, sound)| sound));
            #[cfg(feature = "server")]
            self.tap(|tap, _| tap.sound(path.clone(), fetched.clone().map(|(_, sound)| sound)));
            self.recorder.iter_mut().for_each(|recorder| recorder.sound(tick, path.clone(), fetched.clone()));
        }
    }
}

//! Snapshots, saves and reloads.

use std::path::Path;
use std::sync::Arc;

use cuework_io::output::Kind;
use cuework_io::{Folder, save};
use cuework_systems::{Pin, State};

use super::Simulation;
use crate::command::ReloadScene;
use crate::{Error, FileError, Scene, Tick};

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
        self.session.engine.check()?;
        let (state, scene_fingerprint) =
            (Arc::new(self.session.engine.snapshot()), self.session.engine.scene().fingerprint);
        let pin = Pin::new(self.tick());
        self.session.journal.keep(&pin);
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
        if snapshot.scene_fingerprint != self.session.engine.scene().fingerprint {
            return Err(Error::Invalid(
                "the snapshot is of another scene; only a save opens in a changed one".to_owned(),
            ));
        }
        self.session.roll_back(&snapshot.state, &snapshot.pin);
        self.is_pristine = false;
        self.write_log(true)
    }

    /// Makes a restore a retry rather than a rollback: the steps to come give all their events and sound, and retract none.
    pub fn forget_future(&mut self) {
        self.session.forget_future();
    }

    /// Writes a save to the file `slot`. It replaces only an older save, and leaves that whole if it fails.
    pub fn save(&self, slot: impl AsRef<Path>) -> Result<(), Error> {
        Ok(Kind::Save.write(slot.as_ref(), &self.save_bytes()?)?)
    }

    /// What [`Simulation::save`] would write, for a host that keeps its slots itself.
    pub fn save_bytes(&self) -> Result<Vec<u8>, Error> {
        self.session.engine.check()?;
        Ok(save::encode(&self.session.engine.snapshot(), self.session.engine.scene()))
    }

    /// Resumes from the save in the file `slot`. One that is refused changes nothing.
    ///
    /// In a scene that has changed since, state is matched by name, and what has no place gives a `state_dropped` event.
    /// A save that most would be dropped of is refused, unless [`Simulation::allow_state_loss`] has been called.
    pub fn load(&mut self, slot: impl AsRef<Path>) -> Result<(), Error> {
        let path = slot.as_ref();
        let bytes = Folder::read_file(path).map_err(|error| FileError::reading(path, "save", error))?;
        self.resume(path, &bytes, self.allows_state_loss)
    }

    /// [`Simulation::load`], from memory.
    pub fn load_bytes(&mut self, save: &[u8]) -> Result<(), Error> {
        self.resume(Path::new("(bytes)"), save, self.allows_state_loss)
    }

    /// Lets loads drop most of a save, as that of another level. By default they refuse to.
    pub fn allow_state_loss(&mut self, on: bool) {
        self.allows_state_loss = on;
    }

    fn resume(&mut self, path: &Path, save: &[u8], may_lose_most: bool) -> Result<(), Error> {
        self.check_process()?;
        self.session.load(save, may_lose_most, &mut self.events).map_err(|flaw| FileError::new(path, flaw))?;
        self.is_pristine = false;
        self.write_log(true)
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
        self.session.engine.check()?;
        self.swap_scene(scene.clone());
        self.write_log(true)
    }

    fn swap_scene(&mut self, scene: Scene) {
        self.session.reload(scene.0.clone(), scene.sound_source(), &mut self.events);
        self.session.engine.preload_levels();
        self.scene = scene;
        self.is_pristine = false;
    }

    /// Becomes what a server has sent. Unless that `is_first`, another scene is a reload.
    #[cfg(feature = "server")]
    pub(crate) fn follow(&mut self, scene: Scene, save: &[u8], is_first: bool) -> Result<(), Error> {
        if is_first {
            let (locale, mixer) = (self.locale.take(), std::mem::take(&mut self.mixer));
            *self = Self::new(&scene, self.threads);
            // An audio thread may have its handle.
            self.mixer = mixer;
            self.set_locale(locale.as_deref())?;
        } else if scene.0.fingerprint != self.session.engine.scene().fingerprint {
            self.reload_scene(&scene)?;
        }
        self.session.set_sound_source(scene.sound_source());
        self.scene = scene;
        self.resume(Path::new("(the server's snapshot)"), save, true)
    }

    /// Becomes `other` by way of the message that a server sends to a new replica, for `cuework test`.
    #[cfg(all(feature = "cli", feature = "server"))]
    pub(crate) fn join(&mut self, other: &Self) -> Result<(), Error> {
        use cuework_server::wire::{Catalog, Message, Seed};
        let (level, state) = (other.scene.0.clone(), other.session.engine.snapshot());
        let catalog = Arc::new(Catalog::of_scene(&level));
        let seed = Seed { level, files: Some(catalog.clone()), state, sounds: Arc::default() };
        match serde_json::to_string(&Message::from(seed)).and_then(|sent| serde_json::from_str(&sent)) {
            Ok(Message::Snapshot { scene: Some(list), save, .. }) => {
                let files =
                    list.files.iter().filter_map(|(path, hash)| Some((path.clone(), catalog.find(hash, true)?)));
                self.follow(Scene(list.compile(files.collect())?, other.scene.1.clone()), &save.0, false)
            }
            _ => Err(Error::Network("the snapshot does not read back".to_owned())),
        }
    }

    /// Carries out the command.
    pub(super) fn reload(&mut self, command: &ReloadScene) {
        match self.scene.read_again(command.scene.as_deref()) {
            Ok(scene) => self.swap_scene(scene),
            Err(error) => self.session.refuse_reload(error.to_string(), &mut self.events),
        }
    }
}

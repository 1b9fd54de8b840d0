//! The face that a host sees.

#[cfg(all(feature = "server", not(target_family = "wasm")))]
pub(crate) mod dashboard;
mod history;
#[cfg(feature = "server")]
mod prediction;
mod recording;
mod replay;
mod show;

use std::path::Path;
use std::sync::Arc;

use crossbeam::queue::SegQueue;
use cuework_actors::store::ObjectRef;
use cuework_actors::workers::{ProcessBound, Tuning};
use cuework_config::NodeIndex;
use cuework_config::command::CommandFields;
use cuework_config::limits::MAX_THREADS;
use cuework_io::log::LogBuffer;
use cuework_io::sound::Mixer;
use cuework_io::{Recorder, Session};
use cuework_systems::{Engine, State};

use crate::frame::FrameReader;
use crate::{Command, Error, Event, Name, NodeId, Pose, Reply, Scene, Tick, sync_test};

pub use history::Snapshot;
pub use replay::Replay;

/// One running world.
pub struct Simulation {
    scene: Scene,
    session: Session,
    mixer: Mixer,
    /// Made by the first frame.
    frames: Option<Box<FrameReader>>,
    intake: Handle,
    /// Scratch for the commands of the step being taken.
    commands: Vec<Command>,
    events: Vec<Event>,
    poses: Vec<Pose>,
    joints: Vec<[f32; 16]>,
    recorder: Option<ProcessBound<Recorder>>,
    /// What has been written of a log in memory, and not yet taken.
    log: LogBuffer,
    #[cfg(all(feature = "server", not(target_family = "wasm")))]
    dashboard: Option<ProcessBound<cuework_server::Dashboard>>,
    /// The steps that the present frame is still owed.
    due_steps: u32,
    threads: usize,
    /// Whether it still is as the scene declares it, so that a log needs no save to begin with.
    is_pristine: bool,
    is_sync_tested: bool,
    /// Whether a load may drop most of a save.
    allows_state_loss: bool,
    /// The tag of the language that the host reads.
    locale: Option<String>,
    /// The share of a tick that `advance` has been given but not stepped.
    owed: f64,
}

// Hosts rely on it.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Simulation>();
};

/// Submits commands to a [`Simulation`] from any thread.
#[derive(Clone, Debug)]
pub struct Handle(Arc<SegQueue<Command>>);

impl Handle {
    /// Queues a command for the next step.
    pub fn submit(&self, command: impl Into<Command>) {
        let mut command = command.into();
        command.make_finite();
        self.0.push(command);
    }
}

/// A query that gives no language is in the host's.
fn in_locale(mut read: Command, locale: &Option<String>) -> Command {
    if let Command::Query(query) = &mut read {
        query.locale = query.locale.take().or_else(|| locale.clone());
    }
    read
}

impl Simulation {
    /// A simulation of `scene` at tick 0.
    ///
    /// `threads` counts the caller of [`Simulation::step`], so 1 starts no thread; 0 means one for each core. Workers
    /// start with the first step that has enough to share. The count never changes a result.
    pub fn new(scene: &Scene, threads: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Self::with_tuning(scene, Tuning::new(if threads == 0 { cores() } else { threads }.min(MAX_THREADS)))
    }

    /// [`Scene::open`], then [`Simulation::new`].
    pub fn open(path: impl AsRef<Path>, threads: usize) -> Result<Self, Error> {
        Ok(Self::new(&Scene::open(path)?, threads))
    }

    /// A simulation that spreads even a tiny scene over its threads, for tests of that.
    #[doc(hidden)]
    pub fn spread_thin(scene: &Scene, threads: usize) -> Self {
        Self::with_tuning(scene, Tuning { threads, shard_size: 1, least_shared_work: 0 })
    }

    fn with_tuning(scene: &Scene, tuning: Tuning) -> Self {
        let mut engine = Engine::new(scene.0.clone(), State::initial(&scene.0), tuning);
        engine.preload_levels();
        Self::of_session(Session::new(engine, scene.sound_source()), scene, tuning.threads)
    }

    fn of_session(session: Session, scene: &Scene, threads: usize) -> Self {
        Self {
            session,
            locale: None,
            scene: scene.clone(),
            mixer: Mixer::default(),
            frames: None,
            intake: Handle(Arc::default()),
            commands: Vec::new(),
            events: Vec::new(),
            poses: Vec::new(),
            joints: Vec::new(),
            recorder: None,
            log: LogBuffer::default(),
            #[cfg(all(feature = "server", not(target_family = "wasm")))]
            dashboard: None,
            due_steps: 0,
            threads,
            is_pristine: true,
            is_sync_tested: false,
            allows_state_loss: false,
            owed: 0.0,
        }
    }

    /// Fails in a forked child, if the simulation has threads or a log that are its parent's.
    fn check_process(&self) -> Result<(), Error> {
        let is_inherited = self.session.engine.has_inherited_workers()
            || self.recorder.as_ref().is_some_and(ProcessBound::is_inherited);
        #[cfg(all(feature = "server", not(target_family = "wasm")))]
        let is_inherited = is_inherited || self.dashboard.as_ref().is_some_and(ProcessBound::is_inherited);
        if is_inherited {
            let help = "make a new one here, and load this one's `save_bytes` into it";
            return Err(Error::Invalid(format!(
                "this simulation's threads or log belong to the process that this one was forked from; {help}"
            )));
        }
        Ok(())
    }

    /// For Cuework's own tests. It is no part of the stable API.
    #[doc(hidden)]
    pub fn engine(&self) -> &Engine {
        &self.session.engine
    }

    /// The event that ends a run of the command line.
    #[cfg(feature = "cli")]
    pub(crate) fn finished(&mut self) -> Event {
        self.session.engine.finished()
    }

    /// The scene that it runs. Its name and its texts are those of the level that is being played.
    pub fn scene(&self) -> Scene {
        Scene(self.session.engine.scene().clone(), self.scene.1.clone())
    }

    /// The number of steps taken, which is also the number of the next.
    pub fn tick(&self) -> Tick {
        self.session.engine.tick()
    }

    /// Queues a command for the next step. One that cannot be carried out gives a `command_failed` event.
    ///
    /// A read is answered by a `reply` event, as of before the step's commands.
    pub fn submit(&self, command: impl Into<Command>) {
        self.intake.submit(command);
    }

    /// A way to submit commands from other threads.
    pub fn handle(&self) -> Handle {
        self.intake.clone()
    }

    /// Takes one step, on the calling thread and the workers.
    ///
    /// If the log cannot be written, the step has been taken all the same and the recording has ended.
    pub fn step(&mut self) -> Result<(), Error> {
        self.check_process()?;
        self.session.engine.check()?;
        let (queue, mut reloads) = (&self.intake.0, Vec::new());
        self.commands.clear();
        // Only those that were there at the start, so that another thread cannot hold the step up.
        for command in (0..queue.len()).filter_map(|_| queue.pop()) {
            match command {
                Command::ReloadScene(reload) => reloads.push(reload),
                read if read.is_read() => self.events.push(self.session.engine.reply(&in_locale(read, &self.locale))),
                command => self.commands.push(command),
            }
        }
        for reload in &reloads {
            self.reload(reload);
        }
        self.is_pristine = false;
        let known = self.events.len();
        let Self { session, commands, events, .. } = self;
        let stepped = match self.is_sync_tested {
            true => session.step_by(commands, events, sync_test::step),
            false => session.step(commands, events).map_err(Error::from),
        };
        self.translate_events(known);
        let goes_on = stepped.as_ref().is_ok_and(|stepped| !stepped.is_at_break);
        self.due_steps = if goes_on { self.due_steps.saturating_sub(1) } else { 0 };
        if stepped.as_ref().is_ok_and(|stepped| stepped.is_new) {
            self.mixer.note(&self.session.engine);
        }
        let recorded = self.write_log(stepped.is_err() || !reloads.is_empty() || self.session.has_full_batch());
        stepped.and(recorded)
    }

    /// Puts all but the first `known` events into the host's language.
    fn translate_events(&mut self, known: usize) {
        let Some(tag) = &self.locale else { return };
        for event in &mut self.events[known..] {
            if let Some(translated) = self.session.engine.translate(&event.kind, tag) {
                event.kind = translated;
            }
        }
    }

    /// Takes as many steps as `seconds` covers, and gives the share of a step that is left over, for [`Simulation::poses`].
    ///
    /// Time beyond `max_steps` is dropped, so that a long frame slows the world down rather than the next frame too. 8 suits
    /// most games.
    pub fn advance(&mut self, seconds: f64, max_steps: u32) -> Result<f32, Error> {
        let alpha = self.pass_time(seconds, max_steps)?;
        while self.is_step_due() {
            self.step()?;
        }
        Ok(alpha)
    }

    /// [`Simulation::advance`] without its steps, for a host that has work to do around each.
    ///
    /// ```
    /// # let mut simulation = cuework::Simulation::new(&cuework::Scene::from_text("[objects.crate]")?, 1);
    /// let alpha = simulation.pass_time(0.05, 8)?;
    /// while simulation.is_step_due() {
    ///     simulation.step()?;
    /// }
    /// assert_eq!((simulation.tick(), alpha), (3, 0.0));
    /// # Ok::<(), cuework::Error>(())
    /// ```
    pub fn pass_time(&mut self, seconds: f64, max_steps: u32) -> Result<f32, Error> {
        // Sixty frames of a sixtieth of a second must be sixty steps, however that was rounded.
        const ROUNDING: f64 = 1e-6;
        if !(seconds >= 0.0 && seconds.is_finite()) {
            return Err(Error::Invalid(format!(
                "cannot advance by {seconds} seconds; give the frame's length, 0 or more"
            )));
        }
        self.check_process()?;
        let (speed, singles) = self.session.pace(max_steps);
        let ticks =
            (self.owed + seconds * speed * f64::from(self.session.engine.scene().rate.0)).min(f64::from(u32::MAX));
        let steps = (ticks + ROUNDING).floor();
        self.owed = (ticks - steps).max(0.0);
        self.due_steps = max_steps.min(singles.saturating_add(steps as u32));
        Ok(self.owed as f32)
    }

    /// Whether the time that has [passed](Simulation::pass_time) covers another step.
    pub fn is_step_due(&self) -> bool {
        self.due_steps > 0
    }

    /// Takes the events since the last call. They pile up until they are taken.
    pub fn events(&mut self) -> impl ExactSizeIterator<Item = Event> + DoubleEndedIterator {
        self.events.drain(..)
    }

    /// Answers a read, such as a [`Query`](crate::command::Query), at once.
    pub fn read(&self, read: impl Into<Command>) -> Result<Reply, Error> {
        self.session.engine.check()?;
        self.session.engine.read(&in_locale(read.into(), &self.locale)).map_err(Error::Invalid)
    }

    /// Has texts, labels and hints given in the language nearest to a tag such as `de-AT`, or with `None` in the default.
    ///
    /// It is this viewer's choice and not state, so it changes neither the hash nor any timing.
    pub fn set_locale(&mut self, tag: Option<&str>) -> Result<(), Error> {
        self.session.engine.set_locale(tag).map_err(Error::Invalid)?;
        self.locale = tag.map(str::to_owned);
        Ok(())
    }

    /// The names of the object and the node with this id, while it exists.
    pub fn node_name(&self, id: NodeId) -> Option<(&Name, &Name)> {
        self.session.engine.store().node(id).map(|(owner, node)| (owner.name(), owner.template.node_name(node)))
    }

    /// The id of a node, if there is one of that name.
    pub fn node_id(&self, object: &str, node: &str) -> Option<NodeId> {
        self.node(object, node).map(|(owner, node)| owner.id.node(node).id())
    }

    /// The prefab that an object is made from, if it is.
    pub fn prefab_of(&self, object: &str) -> Option<&Name> {
        let store = self.session.engine.store();
        store.named(&object.into()).and_then(|owner| owner.template.base.as_ref())
    }

    /// Whether an object goes along to another level, since it or one that it hangs under has `persist`.
    pub fn persists(&self, object: &str) -> bool {
        let store = self.session.engine.store();
        std::iter::successors(store.named(&object.into()), |owner| store.get(owner.parent()?))
            .any(|owner| owner.template.persists)
    }

    /// The object that a player controls.
    pub fn object_of(&self, player: u8) -> Option<&Name> {
        self.session.engine.object_of(player).map(|owner| owner.name())
    }

    fn node(&self, object: &str, node: &str) -> Option<(ObjectRef<'_>, NodeIndex)> {
        let owner = self.session.engine.store().named(&object.into())?;
        Some((owner, owner.template.node_named(&node.into())?))
    }

    /// For editors: the node that `node` is logically a piece of, such as `Drawer1` for `Drawer1Front`.
    ///
    /// It climbs while the parent's name ends in `Root` or begins the child's, and stops below the object's Root.
    pub fn best_root(&self, object: &str, node: &str) -> Option<&Name> {
        self.node(object, node).map(|(owner, node)| owner.template.best_root(node))
    }

    /// For editors: how many of an object's actions would take `node`, counting each target that its points give them.
    pub fn target_count(&self, object: &str, node: &str) -> Option<usize> {
        self.node(object, node).map(|(owner, node)| self.session.engine.store().target_count(owner, node))
    }

    /// Turns `action_tick` events on or off for the objects whose names fit `objects`, which may hold `*` and `?`.
    pub fn subscribe_action_ticks(&mut self, objects: &str, on: bool) {
        self.session.engine.subscribe(&objects.into(), on);
    }

    /// Whether nothing but loops would go on moving without another command.
    pub fn is_settled(&self) -> bool {
        !self.is_pristine && self.intake.0.is_empty() && self.session.engine.is_settled()
    }

    /// A hash of all state that can affect a later step. It costs only as much as has changed since the last call.
    pub fn hash(&mut self) -> u64 {
        self.session.engine.digests().hash()
    }

    /// Has every step taken a second time from a save of the tick before, and fail unless it goes the same way.
    ///
    /// It is slow, and finds state that a save would lose.
    pub fn set_sync_test(&mut self, on: bool) {
        self.is_sync_tested = on;
    }
}

#[cfg(not(all(feature = "server", not(target_family = "wasm"))))]
impl Simulation {
    /// Fails, since the dashboard needs the Cargo feature `server`.
    pub fn dashboard(&mut self, _address: &str) -> Result<String, Error> {
        Err(Error::Invalid(
            "this build of Cuework has no dashboard; build it with the Cargo feature `server`".to_owned(),
        ))
    }

    /// There is none to close without the Cargo feature `server`.
    pub fn close_dashboard(&mut self) {}
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Simulation")
            .field("scene", &self.scene().name())
            .field("tick", &self.tick())
            .finish_non_exhaustive()
    }
}

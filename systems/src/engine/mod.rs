//! One simulation: step it, read it, copy it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuework_actors::portable::Loss;
use cuework_actors::protocol::{Event, EventKind, Frame, NodeId, Overlay, Pose, Reply, TextFrame, TextId, VoiceView};
use cuework_actors::runtime::{ActorStore, Failure, Obstacle, Scheduler, Tuning};

use cuework_config::{Command, Name, Tick};

mod audition;
mod ongoing;
mod sounds;

pub use ongoing::Ongoing;

use crate::ensemble::SystemSet;
use crate::{Digests, Level, Portable, Posed, Sounding, State, reads};

/// A simulation with no files, clock or queue.
pub struct Engine {
    level: Level,
    scheduler: Scheduler,
    systems: SystemSet,
    /// Set by a panic, after which the state cannot be trusted.
    failure: Option<Failure>,
    /// Whether no step has been taken since a rollback.
    is_rolled_back: bool,
}

impl Engine {
    /// A simulation of `level` as `state` has it.
    pub fn new(level: Level, state: State, tuning: Tuning) -> Self {
        let mut scheduler = Scheduler::new(level.scene.clone(), state.actors, tuning);
        let systems = SystemSet::new(&level, scheduler.store(), state.systems);
        systems.scripts.attend(&mut scheduler);
        Self { systems, level, scheduler, failure: None, is_rolled_back: false }
    }

    /// The actors.
    pub fn store(&self) -> &ActorStore {
        self.scheduler.store()
    }

    pub(crate) fn ensemble(&self) -> &SystemSet {
        &self.systems
    }

    pub(crate) fn has_mail(&self) -> bool {
        self.scheduler.has_mail()
    }

    /// The scene.
    pub fn scene(&self) -> &Level {
        &self.level
    }

    /// The number of steps taken.
    pub fn tick(&self) -> Tick {
        self.store().tick()
    }

    /// Fails if a step has panicked since the last restore.
    pub fn check(&self) -> Result<(), Failure> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Takes one step with `commands`, none of which is a read, and adds what happened to `events`.
    pub fn step(&mut self, commands: &[Command], events: &mut Vec<Event>) -> Result<(), Failure> {
        self.check()?;
        let _span = tracing::debug_span!("step", tick = self.tick()).entered();
        let outcome = self.scheduler.guard(|scheduler| {
            if std::mem::take(&mut self.is_rolled_back) {
                scheduler.unsnap();
            }
            self.systems.decide(scheduler, commands);
            self.systems.advance(scheduler);
            self.systems.r#move(scheduler);
            self.systems.finish(scheduler);
            scheduler.publish(events);
        });
        outcome.inspect_err(|failure| self.failure = Some(failure.clone()))
    }

    /// The object and key of each run that the last step sought.
    pub fn sought(&self) -> &[(Name, Name)] {
        &self.scheduler.sought
    }

    /// Answers a read, or says why it cannot be answered.
    pub fn read(&self, read: &Command) -> Result<Reply, String> {
        self.check().map_err(|failure| failure.to_string())?;
        reads::answer(&self.scheduler, &self.systems, read)
    }

    /// What keeps a player from giving an `interact` or a `type_key` now. It fails if the command names nothing.
    pub fn obstacle(&self, command: &Command) -> Result<Option<Obstacle>, String> {
        self.store().obstacle(command, &self.systems)
    }

    /// Whether its workers were started before a `fork`, so that they are another process's.
    pub fn has_inherited_workers(&self) -> bool {
        self.scheduler.has_inherited_workers()
    }

    /// Copies the state.
    pub fn snapshot(&self) -> State {
        State { actors: self.scheduler.snapshot(), systems: self.systems.state() }
    }

    /// Goes back, or on, to a state of the same scene.
    pub fn restore(&mut self, state: State) {
        let sound_cache = std::mem::take(self.sound_cache());
        self.replace(self.level.clone(), state);
        *self.sound_cache() = sound_cache;
    }

    /// The same for a state from a file, which may not fit its scene for all that its checksum does. Then nothing changes.
    pub fn load(&mut self, state: State) -> Result<(), &'static str> {
        let (level, tuning) = (self.level.clone(), self.scheduler.tuning());
        let build = || {
            let mut next = Self::new(level, state, tuning);
            next.digests();
            next
        };
        let mut next = catch_unwind(AssertUnwindSafe(build)).map_err(|_| "its state does not fit its scene")?;
        *next.sound_cache() = std::mem::take(self.sound_cache());
        next.scheduler.succeed(&mut self.scheduler);
        *self = next;
        Ok(())
    }

    /// [`Engine::restore`], but the poses of the step after it are blended, unless they are read before it.
    pub fn roll_back(&mut self, state: State) {
        self.restore(state);
        self.is_rolled_back = true;
    }

    /// Goes on in an edited scene, with an empty shelf, and adds `scene_reloaded`, what had no place there and what that has ended to `events`.
    ///
    /// It gives what was dropped.
    pub fn reload(&mut self, level: Level, events: &mut Vec<Event>) -> Loss {
        events.push(Event::new(self.tick(), EventKind::reload(Ok(level.name.clone()))));
        let before = self.ongoing();
        let (state, mut loss) = match level.fingerprint == self.level.fingerprint {
            true => (self.snapshot(), Loss::default()),
            false => Portable::new(&self.snapshot(), &self.level).open(&level),
        };
        self.replace(level, state);
        loss.events.extend(self.take_dropped());
        events.extend(loss.events.iter().cloned());
        events.extend(self.changes_since(&before).map(|kind| Event::new(self.tick(), kind)));
        loss
    }

    fn replace(&mut self, level: Level, state: State) {
        let mut next = Self::new(level, state, self.scheduler.tuning());
        next.scheduler.succeed(&mut self.scheduler);
        *self = next;
    }

    /// The hashes of all state that can affect a later step.
    pub fn digests(&mut self) -> Digests {
        let [actors, texts, scheduler] = self.scheduler.digests();
        Digests(
            [("actors", actors), ("texts", texts), ("scheduler", scheduler)]
                .into_iter()
                .chain(self.systems.digests())
                .collect(),
        )
    }

    /// Makes `out` the poses that changed since the last call, blended to `alpha` of the way through the last step.
    pub fn read_poses(&mut self, alpha: f32, out: &mut Vec<Pose>) {
        self.scheduler.read_poses(alpha, out);
    }

    /// A text as it stands, for a renderer.
    pub fn text(&self, id: TextId) -> Option<TextFrame<'_>> {
        self.check().ok().and_then(|()| self.scheduler.text(id))
    }

    /// A node's glTF model as it stands, for a renderer.
    pub fn posed(&self, id: NodeId) -> Option<Posed<'_>> {
        let (owner, node) = self.store().node(id).filter(|_| self.failure.is_none())?;
        self.systems.animation.posed(owner, node, self.store())
    }

    /// Takes a `state_dropped` event for each thing that the last restore had no place for in the systems.
    pub fn take_dropped(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.systems.dropped)
    }

    /// Copies what it takes to draw this tick as `player` sees it.
    pub fn frame(&self, player: u8, overlays: &[Overlay]) -> Result<Frame, Failure> {
        self.check().map(|()| self.systems.frame(&self.scheduler, player, overlays))
    }

    /// The voices that are playing.
    pub fn voices(&self) -> Vec<VoiceView> {
        self.check()
            .map_or(Vec::new(), |()| self.systems.audio.view(self.store(), self.systems.hearing(self.store())).voices)
    }

    /// What a mixer is to play for the last step.
    pub fn sounding(&self) -> impl Iterator<Item = Sounding<'_>> {
        self.systems.audio.sounding(self.store(), self.systems.hearing(self.store()))
    }

    /// Turns `action_tick` on or off for the objects whose names fit `pattern`.
    pub fn subscribe(&mut self, pattern: &Name, on: bool) {
        self.scheduler.subscribe(pattern, on);
    }

    /// Whether nothing but loops would go on moving without another command.
    pub fn is_settled(&self) -> bool {
        self.systems.is_settled(self.store()) && self.scheduler.is_settled()
    }
}

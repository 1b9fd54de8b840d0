//! One simulation: step it, read it, copy it.

mod journal;
mod jumps;
mod ongoing;
mod phases;
mod players;
pub(crate) mod protocol;
mod query;
mod scratch;
mod sounds;

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuework_actors::object::{Obstacle, PlayerAction};
use cuework_actors::portable::Loss;
use cuework_actors::protocol::{DrawList, NodeId, ObjectId, Overlay, Pose, TextFrame, TextId};
use cuework_actors::scheduler::{Failure, NO_ACTOR, Scheduler};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_actors::workers::Tuning;
use cuework_config::command::CommandFields;
use cuework_config::{Locale, Name, Tick, Var};

use crate::animation::Animation;
use crate::audio::Audio;
use crate::flow::{self, Arrival, Flow, Running};
use crate::protocol::{Command, Event, EventKind, ObjectView, Reply, VoiceView};
use crate::state::SystemsState;
use crate::system::{Queues, Step, SystemSet, World};
use crate::{Digests, Level, Portable, Posed, Sounding, State};

pub use journal::{Journal, Pin};
pub use ongoing::Ongoing;
pub(crate) use phases::Actors;
#[cfg(feature = "script")]
pub(crate) use query::answer_from_actors;
pub(crate) use query::view_node;

/// A simulation with no files, clock or queue.
pub struct Engine {
    scheduler: Scheduler,
    systems: SystemSet,
    queues: Queues,
    /// Set by a panic, after which the state cannot be trusted.
    failure: Option<Failure>,
    /// Whether no step has been taken since a rollback.
    is_rolled_back: bool,
    has_jumped: bool,
    /// The player whose ears the host hears with. It is not state.
    listener: Option<u8>,
}

impl Engine {
    /// A simulation of the game that `level` is of, in whichever of its levels `state` has it.
    pub fn new(level: Level, mut state: State, tuning: Tuning) -> Self {
        let shelved = std::mem::take(&mut state.shelved);
        let Running { scheduler, mut systems } = Running::new(&level, state, tuning);
        systems.flow = Flow::new(shelved, &level, &mut systems.dropped);
        Self {
            systems,
            scheduler,
            queues: Queues::default(),
            failure: None,
            is_rolled_back: false,
            has_jumped: false,
            listener: None,
        }
    }

    /// The actors.
    pub fn store(&self) -> &ActorStore {
        self.scheduler.store()
    }

    pub(crate) fn world(&self) -> World<'_> {
        self.systems.world(&self.scheduler)
    }

    /// For a change that no command makes, and so no log has.
    pub(crate) fn system_mut<S: crate::system::System>(&mut self) -> Option<&mut S> {
        self.systems.get_mut()
    }

    /// Whether anything is held over for an object that `counts`, or for one that is gone.
    pub(crate) fn has_mail_for(&self, counts: impl Fn(ObjectRef<'_>) -> bool) -> bool {
        self.scheduler.has_mail_for(counts)
    }

    /// The level that is being played.
    pub fn scene(&self) -> &Level {
        &self.systems.level
    }

    /// The number of steps taken.
    pub fn tick(&self) -> Tick {
        self.store().world_tick()
    }

    /// Fails if a step has panicked since the last restore.
    pub fn check(&self) -> Result<(), Failure> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Takes one step with `commands`, none of which is a read, and adds what happened to `events`.
    pub fn step(&mut self, commands: &[Command], events: &mut Vec<Event>) -> Result<(), Failure> {
        self.check()?;
        let _span = tracing::debug_span!("step", tick = self.tick()).entered();
        let known = events.len();
        self.has_jumped = false;
        let outcome = self.take_step(commands, None, events).and_then(|()| self.follow_flow(events));
        if let Err(failure) = &outcome {
            events.truncate(known);
            self.failure = Some(failure.clone());
        }
        outcome
    }

    /// Takes a step in the level that is being played.
    fn take_step(
        &mut self,
        commands: &[Command],
        arrival: Option<Box<Arrival>>,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        // The step adds to the host's own list, so that no event is copied again.
        std::mem::swap(events, &mut self.queues.events);
        self.queues.first_event = self.queues.events.len();
        self.queues.orphans.clear();
        let mut outcome = self.scheduler.guard(|scheduler| {
            if std::mem::take(&mut self.is_rolled_back) {
                scheduler.unsnap();
            }
            phases::take_step(&mut Step::new(scheduler, &mut self.systems, &mut self.queues), commands, arrival);
        });
        std::mem::swap(events, &mut self.queues.events);
        if let Err(failure) = &mut outcome
            && let Some(system) = self.systems.at_work().filter(|_| failure.actor == NO_ACTOR)
        {
            failure.actor = format!("the system `{system}`");
        }
        outcome
    }

    /// The object and key of each run that the last step sought.
    pub fn sought(&self) -> &[(Name, Name)] {
        &self.scheduler.sought
    }

    /// Answers a read, or says why it cannot be answered.
    pub fn read(&self, read: &Command) -> Result<Reply, String> {
        self.check().map_err(|failure| failure.to_string())?;
        self.world().read(read)
    }

    /// An object as a query shows it.
    pub fn view(&self, owner: ObjectRef<'_>) -> ObjectView {
        query::view_object(self.world(), owner, Locale::default())
    }

    /// The `reply` event that answers a read.
    pub fn reply(&self, read: &Command) -> Event {
        let (value, error) = match self.read(read) {
            Ok(Reply::Nothing) => (None, None),
            Ok(value) => (Some(Box::new(value)), None),
            Err(error) => (None, Some(error)),
        };
        self.event(EventKind::Reply { id: read.read_id(), value, error })
    }

    /// The `command_failed` event of a `reload_scene` whose scene was refused.
    pub fn reload_failed(&self, message: String) -> Event {
        self.event(EventKind::CommandFailed { cmd: "reload_scene", object: None, message })
    }

    /// The `finished` event that ends a run.
    pub fn finished(&mut self) -> Event {
        let hash = format!("{:016x}", self.digests().hash());
        self.event(EventKind::Finished { hash })
    }

    /// A `var_changed` event that tells a newcomer of a variable's present value.
    pub fn var_changed(&self, object: Name, name: Name, value: Var) -> Event {
        self.event(EventKind::VarChanged { object, name, value })
    }

    fn event(&self, kind: EventKind) -> Event {
        Event::new(self.tick(), kind)
    }

    /// What keeps a player from giving an `interact` or a `type_key` now. It fails if the command names nothing.
    pub fn obstacle(&self, command: &Command) -> Result<Option<Obstacle>, String> {
        match command {
            Command::Interact(interact) => self.store().obstacle(PlayerAction::Interact(interact), &self.systems),
            Command::TypeKey(typed) => self.store().obstacle(PlayerAction::TypeKey(typed), &self.systems),
            _ => Ok(None),
        }
    }

    /// Whether its workers were started before a `fork`, so that they are another process's.
    pub fn has_inherited_workers(&self) -> bool {
        self.scheduler.has_inherited_workers()
    }

    /// Has later steps use this many threads. It changes no result.
    pub fn set_threads(&mut self, threads: usize) {
        self.scheduler.set_threads(threads);
    }

    /// Copies the state.
    pub fn snapshot(&self) -> State {
        State { shelved: self.systems.flow.shelved(), ..flow::snapshot(&self.scheduler, &self.systems) }
    }

    /// Goes back, or on, to a state of the same scene.
    pub fn restore(&mut self, state: State) {
        let sound_cache = std::mem::take(self.sound_cache());
        let level = self.systems.level.clone();
        if self.failure.is_none() && state.level == level.level && self.scheduler.can_rewind(&state.actors) {
            self.rewind(level, state);
        } else {
            self.replace(level, state);
        }
        *self.sound_cache() = sound_cache;
    }

    /// [`Engine::replace`], keeping those actors that are the same.
    fn rewind(&mut self, level: Level, state: State) {
        self.scheduler.rewind(state.actors);
        let mut systems = SystemSet::new(level.clone(), &mut self.scheduler, state.systems);
        crate::script::appoint_judge(&level, &mut self.scheduler);
        systems.flow = Flow::new(state.shelved, &level, &mut systems.dropped);
        systems.flow.inherit(&mut self.systems.flow, level.level);
        (self.systems, self.queues) = (systems, Queues::default());
        (self.is_rolled_back, self.has_jumped) = (false, false);
    }

    /// [`Engine::restore`] for a state from a file, which may not fit its scene for all that its checksum does. Then nothing changes.
    pub fn load(&mut self, mut state: State) -> Result<(), &'static str> {
        let (level, tuning) = (self.systems.level.clone(), self.scheduler.tuning());
        let build = || {
            if let (SystemsState::Exact(states), None) = (&mut state.systems, &self.failure)
                && state.level == level.level
            {
                for state in states.iter_mut().filter_map(std::sync::Arc::get_mut) {
                    state.prepare(self.world());
                }
            }
            let next = Self::new(level, state, tuning);
            // A system's digest follows its handles, which may lead nowhere.
            next.systems.iter().for_each(|(_, system)| _ = system.digest());
            next.systems.flow.try_out(&next.systems.level);
            next
        };
        let mut next = catch_unwind(AssertUnwindSafe(build)).map_err(|_| "its state does not fit its scene")?;
        *next.sound_cache() = std::mem::take(self.sound_cache());
        self.give_way_to(next);
        Ok(())
    }

    /// [`Engine::restore`], but the poses of the step after it are blended, unless they are read before it.
    pub fn roll_back(&mut self, state: State) {
        self.restore(state);
        self.is_rolled_back = true;
    }

    /// Goes on in an edited scene, with no cached sounds, and adds `scene_reloaded`, what had no place there and what that has ended to `events`.
    ///
    /// It gives what was dropped.
    pub fn reload(&mut self, level: Level, events: &mut Vec<Event>) -> Loss {
        events.push(self.event(EventKind::SceneReloaded { name: level.first().name.clone() }));
        let before = self.ongoing();
        let (state, mut loss) = match level.fingerprint == self.systems.level.fingerprint {
            true => (self.snapshot(), Loss::default()),
            false => Portable::new(&self.snapshot(), &self.systems.level).open(&level),
        };
        self.replace(level, state);
        self.report_loss(&mut loss, events);
        events.extend(self.changes_since(&before).map(|kind| Event::new(self.tick(), kind)));
        loss
    }

    fn replace(&mut self, level: Level, state: State) {
        self.give_way_to(Self::new(level, state, self.scheduler.tuning()));
    }

    fn give_way_to(&mut self, mut next: Self) {
        next.scheduler.succeed(&mut self.scheduler);
        if next.systems.level.is_same_game(&self.systems.level) {
            next.systems.flow.inherit(&mut self.systems.flow, next.systems.level.level);
        }
        next.listener = self.listener;
        *self = next;
    }

    /// The hashes of all state that can affect a later step.
    pub fn digests(&mut self) -> Digests {
        let (mut digests, store) = (flow::digests(&mut self.scheduler, &self.systems), self.scheduler.store());
        let of_flow = self.systems.flow.digest(store.scene().level, store.world_tick().wrapping_sub(store.tick()));
        if let Some(((_, scheduler), flow)) = digests.0.iter_mut().find(|(part, _)| *part == "scheduler").zip(of_flow) {
            *scheduler = cuework_actors::protocol::hash_of(&(*scheduler, flow));
        }
        digests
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
        self.systems.get::<Animation>()?.posed(owner, node, self.store()).or_else(|| Posed::imported(owner, node))
    }

    /// Adds to `loss` what the last load had no place for in the systems, and gives a `state_dropped` event for all of it.
    pub fn report_loss(&mut self, loss: &mut Loss, events: &mut Vec<Event>) {
        loss.dropped.append(&mut self.systems.dropped);
        let dropped = loss.dropped.iter().cloned().map(|(object, what)| EventKind::StateDropped { object, what });
        events.extend(dropped.map(|kind| self.event(kind)));
    }

    /// Copies what it takes to draw this tick as `player` sees it.
    pub fn draw_list(&self, player: u8, overlays: &[Overlay]) -> Result<DrawList, Failure> {
        self.check()?;
        Ok(crate::frame::copy(self.world(), self.scheduler.text_draws(), (player, self.scheduler.locale(), overlays)))
    }

    /// The same for `nodes` and those that may look otherwise since the cursor's last list. With no `nodes`, for all.
    pub fn draw_changes(
        &mut self,
        cursor: &mut crate::DrawCursor,
        nodes: Option<Vec<NodeId>>,
        player: u8,
        overlays: &[Overlay],
    ) -> Result<DrawList, Failure> {
        self.check()?;
        let mut redressed = Vec::new();
        self.take_redressed(&mut redressed);
        let (texts, audience) = (self.scheduler.text_draws(), (player, self.scheduler.locale(), overlays));
        Ok(crate::frame::copy_changes(self.world(), texts, audience, (cursor, &redressed, nodes)))
    }

    /// Has texts and frames drawn in the language that is nearest to a tag, or with none in the default. It is not state.
    pub fn set_locale(&mut self, tag: Option<&str>) -> Result<(), String> {
        self.systems.level.locales.choose(tag)?;
        self.scheduler.set_locale(tag.map(str::to_owned));
        Ok(())
    }

    /// An event of the last step as it reads in the language nearest to `tag`, if that is otherwise.
    pub fn translate(&self, event: &EventKind, tag: &str) -> Option<EventKind> {
        let EventKind::ActionRejected { object, group, hint: Some(_), .. } = event else { return None };
        let locale = self.systems.level.locales.choose(Some(tag)).ok().filter(|&locale| locale != Locale::default())?;
        let (mut translated, words) = (event.clone(), self.store().hint(object, group, locale)?);
        if let EventKind::ActionRejected { hint, .. } = &mut translated {
            *hint = Some(words.into());
        }
        Some(translated)
    }

    /// Has the host hear from the object of a player, or with none from the scene's listener. It is not state.
    pub fn set_listener(&mut self, player: Option<u8>) {
        self.listener = player;
    }

    /// Adds to `objects` those that are new, or have a node that has been given another look, since the last call.
    pub fn take_redressed(&mut self, objects: &mut Vec<ObjectId>) {
        self.scheduler.take_redressed(objects);
    }

    /// The voices that are playing.
    pub fn voices(&self) -> Vec<VoiceView> {
        let audio = self.systems.get::<Audio>().filter(|_| self.failure.is_none());
        audio.map_or(Vec::new(), |audio| audio.view(self.world(), self.listener).voices)
    }

    /// What a mixer is to play for the last step.
    pub fn sounding(&self) -> impl Iterator<Item = Sounding<'_>> {
        self.systems.get::<Audio>().into_iter().flat_map(|audio| audio.sounding(self.world(), self.listener))
    }

    /// The reverb that it is to add to those.
    pub fn reverb(&self) -> Option<crate::Reverb> {
        self.systems.get::<Audio>()?.reverb(self.world(), self.listener)
    }

    /// Turns `action_tick` on or off for the objects whose names fit `pattern`.
    pub fn subscribe(&mut self, pattern: &Name, on: bool) {
        self.scheduler.subscribe(pattern, on);
    }

    /// Whether nothing but loops would go on moving without another command.
    pub fn is_settled(&self) -> bool {
        self.systems.iter().all(|(_, system)| system.is_settled(self.world())) && self.scheduler.is_settled()
    }
}

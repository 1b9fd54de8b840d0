//! What a system can send.

use std::any::Any;

use cuework_actors::protocol::{Cause, ObjectId, Outbox, TraceLine, is_tracing, json};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::{CommandFields, StoredCommand};
use cuework_config::{NodeIndex, Tick};
use glam::{Quat, Vec3};
use serde::Serialize;

use super::{Object, Queues, System, Tags, World};
use crate::protocol::{Command, Event, EventKind, SystemEvent};

/// The mail that waits for a system: each with its cause, and the object that it is about.
pub(super) type Mailbox<S> = Vec<(Cause, ObjectId, <S as System>::Mail)>;

/// What a system has while it works: the world to read, and the ways to send.
pub struct SystemContext<'a> {
    pub(crate) store: &'a ActorStore,
    pub(crate) out: &'a mut Outbox,
    pub(super) world: World<'a>,
    pub(super) queues: &'a mut Queues,
    /// The system that is at work.
    pub(super) system: &'static str,
    /// Whether its commands can still run in this step.
    pub(super) is_deciding: bool,
    /// Who set off the keyframe whose command is running.
    pub(super) instigator: Option<ObjectId>,
}

/// A built-in system's event as it is, and a host's as JSON.
#[inline]
pub(super) fn into_kind(event: impl Serialize + 'static) -> EventKind {
    let mut event = Some(event);
    let built_in = (&mut event as &mut dyn Any).downcast_mut::<Option<EventKind>>().and_then(Option::take);
    built_in.unwrap_or_else(|| EventKind::System(SystemEvent::new(&event)))
}

impl<'a> SystemContext<'a> {
    /// The world, without the system that is at work.
    pub fn world(&self) -> World<'a> {
        self.world
    }

    /// The number of the step that is being taken.
    pub fn tick(&self) -> Tick {
        self.out.world_tick()
    }

    /// That step as the level counts. It stands still while the level is left, and goes back with a checkpoint.
    pub fn level_tick(&self) -> Tick {
        self.out.tick
    }

    /// Who set off the keyframe whose command is being carried out, which is its `#Actor`.
    pub fn instigator(&self) -> Option<Object<'a>> {
        self.world.get(self.instigator?)
    }

    /// Has `object` run tags of its own at the start of the next step, with `instigator` as their `#Actor`.
    pub fn run_tags(&mut self, object: Object<'_>, tags: &Tags, instigator: Option<ObjectId>) {
        self.out.speak_for(object.id());
        self.out.hold_tags(object.id(), instigator, &tags.compiled);
    }

    /// Begins a chain of causes with something that the system has found about `object`. `why` shows the words.
    pub fn sense(&mut self, object: Object<'_>, words: impl Fn() -> String) {
        self.out.sense(self.system, object.name(), words);
    }

    /// The events of this step so far.
    pub fn events(&self) -> &[Event] {
        self.queues.step_events()
    }

    /// The events of this step so far that rules and scripts hear, each with its object if that still exists.
    pub(crate) fn heard_events(&self) -> impl Iterator<Item = (Option<ObjectRef<'a>>, &Event)> {
        let despawns = self.events().iter().enumerate().filter_map(|(position, event)| match &event.kind {
            EventKind::Despawned { object } => Some((object, position)),
            _ => None,
        });
        let despawns: rustc_hash::FxHashMap<_, _> = despawns.collect();
        let heard = self
            .events()
            .iter()
            .enumerate()
            .filter(|(position, _)| self.queues.orphans.binary_search(position).is_err());
        heard.map(move |(position, event)| {
            let is_of_predecessor = |name: &&_| despawns.get(name).is_some_and(|&despawn| position <= despawn);
            (event.kind.object().filter(|name| !is_of_predecessor(name)).and_then(|name| self.store.named(name)), event)
        })
    }

    /// Publishes one of the system's own events.
    pub fn emit(&mut self, event: impl Serialize + 'static) {
        self.queues.publish(into_kind(event), self.out);
    }

    /// Publishes an event about an object that may have been despawned, so that no later object of its name is told.
    pub(crate) fn emit_about(&mut self, object: Option<ObjectId>, event: EventKind) {
        if object.and_then(|id| self.store.get(id)).is_none() {
            self.queues.orphans.push(self.queues.step_events().len());
        }
        self.emit(event);
    }

    /// Gives a command. From a turn up to [`Phase::Decide`](super::Phase::Decide), it runs when that turn is over.
    /// From anywhere else, it runs at the start of the next step.
    pub fn submit(&mut self, command: impl Into<Command>) {
        let mut command = command.into();
        command.make_finite();
        if self.is_deciding {
            return self.queues.commands.push(command);
        }
        let owner = command.object().and_then(|name| self.store.named(name)).map(|owner| owner.id);
        self.out.hold_command(owner.unwrap_or_default(), StoredCommand::new(Box::new(command)));
    }

    /// Sends mail about `object` to the system `S`, if the scene uses that. It arrives when the sender is done.
    pub fn send<S: System>(&mut self, object: ObjectId, mail: S::Mail) {
        let Some(index) = self.world.systems.position::<S>().filter(|&index| self.world.systems.is_started(index))
        else {
            return;
        };
        if is_tracing() {
            let (name, words) = (self.store.get(object).map_or("", |owner| owner.name().as_str()), format!("{mail:?}"));
            let (variant, fields) =
                words.split_at(words.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(words.len()));
            let text = format!("{} from {}", fields.trim(), self.system).trim().to_owned();
            TraceLine { kind: "mail", name: variant, object: name, system: S::NAME, text, ..TraceLine::default() }
                .emit(self.out.cause, self.out.cause);
        }
        self.queues.mailbox::<S>(index).push((self.out.cause, object, mail));
        self.queues.addressed |= 1 << index;
    }

    /// Tells the dashboard and `why` that what the system keeps for `object` is now `value`. It changes nothing.
    pub fn trace_change(&self, object: Object<'_>, value: &impl Serialize) {
        if is_tracing() {
            let (object, system) = (object.name().as_str(), self.system);
            let text = format!("{system} = {}", json(value));
            TraceLine { kind: "mail", name: "Change", object, system, var: system, text, ..TraceLine::default() }
                .emit(self.out.cause, self.out.cause);
        }
    }

    /// Asks for a node to stand at a pose in the world, unless a run poses it.
    pub(crate) fn place(&mut self, owner: ObjectRef<'_>, node: NodeIndex, position: Vec3, rotation: Quat) {
        self.out.place(self.store, owner, node, position, rotation);
    }
}

//! Where actors put what they say: mail, events, held-over messages and notices.

use std::sync::Arc;

use cuework_config::command::StoredCommand;
use cuework_config::tag::Tag;
use cuework_config::{Name, Scene, Template, Tick};

use super::{
    ActorEvent, Cause, DeferredMessage, Envelope, Glide, HeldMessage, Mail, ObjectId, RunRef, RunSlot, Sender,
    SystemMail, TraceLine, is_tracing,
};

/// Boxes that are used again, for a large part of a message that a steady step sends.
pub(crate) struct Boxes<T>(Vec<Box<T>>);

impl<T> Default for Boxes<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Boxes<T> {
    #[inline]
    pub fn pack(&mut self, value: T) -> Box<T> {
        let Some(mut spare) = self.0.pop() else { return Box::new(value) };
        *spare = value;
        spare
    }

    pub fn give_back(&mut self, used: Box<T>) {
        self.0.push(used);
    }
}

/// What is being handled, for the report of a panic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delivery {
    pub to: ObjectId,
    pub run: Option<RunSlot>,
    pub message: &'static str,
}

/// All that actors have said. Each shard has one for Advance, and the scheduler one for the other phases.
#[derive(Default)]
pub struct Outbox {
    /// A stack: what a message sets off is delivered, in the order sent, before the message after it.
    pub(crate) mail: Vec<Envelope>,
    pub(crate) glides: Boxes<Glide>,
    pub(crate) events: Vec<(Sender, ActorEvent)>,
    pub(crate) held: Vec<(Sender, HeldMessage)>,
    /// For the system actors.
    pub(crate) notices: Vec<(Sender, (Cause, SystemMail))>,
    /// For the runs that only the scheduler can wake.
    pub(crate) serial_alarms: Vec<(Tick, RunRef)>,
    /// Watched objects whose states or variables changed.
    pub restated: Vec<(ObjectId, Restated)>,
    /// The objects with tags whose states or variables have changed, until the store has counted them again.
    pub(crate) altered: Vec<ObjectId>,
    /// The nodes of all objects, as of the last message in Decide.
    pub(crate) living_nodes: usize,
    /// Who is speaking.
    pub(crate) sender: Sender,
    /// The step that is being taken, as the level counts.
    pub tick: Tick,
    /// What that falls short of the world's count.
    pub(crate) epoch: Tick,
    /// The id of what is being handled.
    pub cause: Cause,
    pub(crate) delivery: Option<Delivery>,
    /// The last id that this step has given out. Only the scheduler's gives any.
    pub(crate) last_id: Cause,
}

impl Outbox {
    /// The step that is being taken, as hosts and events count.
    #[inline]
    pub fn world_tick(&self) -> Tick {
        self.tick.wrapping_add(self.epoch)
    }

    #[inline(always)]
    pub(crate) fn send(&mut self, to: ObjectId, mail: impl Into<Mail>) {
        self.mail.push(Envelope { to, cause: self.cause, mail: mail.into() });
    }

    #[inline]
    pub(crate) fn emit(&mut self, event: ActorEvent) {
        if is_tracing() {
            TraceLine::event(self.world_tick(), &event).emit(self.cause, self.cause);
        }
        self.events.push((self.sender, event));
    }

    /// Whether actors have emitted events that have not been taken.
    #[inline]
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// Takes the events that actors have emitted since the last call.
    #[inline]
    pub fn take_events(&mut self) -> impl ExactSizeIterator<Item = ActorEvent> {
        self.events.drain(..).map(|(_, event)| event)
    }

    /// Begins a chain of causes, which `line` describes.
    pub fn begin<'a>(&mut self, line: impl FnOnce() -> TraceLine<'a>) {
        self.cause = self.last_id.next();
        if is_tracing() {
            line().emit(self.cause, Cause::default());
        }
    }

    /// Begins a chain of causes with something that a sense has found about `object`.
    pub fn sense(&mut self, name: &str, object: &Name, text: impl FnOnce() -> String) {
        self.begin(|| TraceLine { kind: "sense", name, object: object.as_str(), text: text(), ..TraceLine::default() });
    }

    pub(crate) fn notify(&mut self, notice: SystemMail) {
        self.notices.push((self.sender, (self.cause, notice)));
    }

    pub(crate) fn hold(&mut self, to: ObjectId, instigator: Option<ObjectId>, deferred: DeferredMessage) {
        if is_tracing() {
            TraceLine::hold(&deferred).emit(self.cause, self.cause);
        }
        self.held.push((self.sender, HeldMessage { to, instigator, deferred, cause: self.cause }));
    }

    /// Has `to` run `tags` in the next Decide.
    pub fn hold_tags(&mut self, to: ObjectId, instigator: Option<ObjectId>, tags: &[Arc<Tag>]) {
        tags.iter().for_each(|tag| self.hold(to, instigator, DeferredMessage::Tag(tag.clone())));
    }

    /// Has `to` give `commands` in the next Decide.
    pub fn hold_commands(&mut self, to: ObjectId, instigator: Option<ObjectId>, commands: &[Arc<StoredCommand>]) {
        for command in commands {
            self.hold(to, instigator, DeferredMessage::Command(command.clone()));
        }
    }

    /// Notes that `envelope` is about to be handled as the message `id`.
    pub(crate) fn open(&mut self, envelope: &Envelope, id: Cause) {
        let run = if let Mail::Group(slot, _) = envelope.mail { Some(slot) } else { None };
        let (to, message) = (envelope.to, envelope.mail.name());
        (self.delivery, self.cause) = (Some(Delivery { to, run, message }), id);
    }

    /// Takes over what a shard's actors said.
    pub(crate) fn append(&mut self, other: &mut Self) {
        self.events.append(&mut other.events);
        self.held.append(&mut other.held);
        self.notices.append(&mut other.notices);
        self.restated.append(&mut other.restated);
        self.altered.append(&mut other.altered);
    }
}

/// What has changed of an object, that rules may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Restated {
    /// The variable at this position.
    Var(u32),
    /// This node's state.
    Node(cuework_config::NodeIndex),
    /// What came of the rule at this position.
    Rule(u32),
    /// Anything.
    All,
}

/// What an actor has while it handles a message, besides its own state.
pub(crate) struct Context<'a> {
    pub scene: &'a Scene,
    /// The template of the actor's object.
    pub template: &'a Template,
    pub out: &'a mut Outbox,
}

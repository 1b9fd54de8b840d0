//! Messages between actors, and what an actor can do while it handles one.

use std::sync::Arc;

use cuework_config::model::StateAnimation;
use cuework_config::tag::Tag;
use cuework_config::{Command, Name, NodeIndex, Scene, Template, Tick};
use serde::{Deserialize, Serialize};

use super::alarms::Sender;
use super::trace::{self, TraceLine};
use super::{ActorStore, Cause, Memory, Notice, ObjectId, ObjectRef, RunRef, RunSlot};
use crate::motion::Glide;
use crate::protocol::{Event, EventKind};
use crate::{cycle, group, object, wiring};

/// A message to one of the actors of an object.
#[derive(Debug)]
pub(crate) enum Mail {
    /// To the object, which answers by reading published facts and sending more mail. Only Decide delivers these.
    Request(wiring::Request),
    Object(object::Message),
    Group(RunSlot, group::Message),
    Cycle(cycle::Key, cycle::Message),
}

impl Mail {
    /// For traces and failures.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Request(request) => request.name(),
            Self::Object(message) => message.name(),
            Self::Group(_, message) => message.name(),
            Self::Cycle(_, message) => message.name(),
        }
    }

    /// Whether handling it leaves all saved state alone, so that the object need not be hashed again.
    pub fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::Request(_) | Self::Object(object::Message::Glide(..)) | Self::Group(_, group::Message::Wake)
        )
    }
}

#[derive(Debug)]
pub(crate) struct Envelope {
    pub to: ObjectId,
    pub cause: Cause,
    pub mail: Mail,
}

// Larger values are moved by a call to `memcpy`, which took an eighth of a busy level's step.
const _: () = assert!(size_of::<Envelope>() <= 128);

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

/// Something that a later phase set off, waiting for the next Decide.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeldMessage {
    pub to: ObjectId,
    pub instigator: Option<ObjectId>,
    pub deferred: DeferredMessage,
    #[serde(skip)]
    pub cause: Cause,
}

/// What a held-over message asks of its object.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum DeferredMessage {
    Tag(Arc<Tag>),
    Verb(Name),
    /// From a `@Stop` or `@StopNow` key of the run `by`.
    StopDriver {
        node: NodeIndex,
        by: Option<RunRef>,
        immediate: bool,
    },
    /// A state's `animation`, for one of its targets.
    Animate(NodeIndex, Arc<StateAnimation>),
    /// From a keyframe or a script.
    Command(#[serde(with = "as_json")] Arc<Command>),
    /// One `enter` tag of a rule that retries.
    Enter {
        rule: u32,
        tag: u32,
        is_retry: bool,
    },
    /// A hold that has lasted long enough.
    Use {
        node: NodeIndex,
        choice: u32,
    },
}

/// Commands name their kind inside themselves, which binary formats cannot read back.
mod as_json {
    use super::{Arc, Command};
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub fn serialize<S: Serializer>(command: &Arc<Command>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(command).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Command>, D::Error> {
        String::deserialize(deserializer)?.parse().map(Arc::new).map_err(de::Error::custom)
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
pub(crate) struct Outbox {
    /// A stack: what a message sets off is delivered, in the order sent, before the message after it.
    pub mail: Vec<Envelope>,
    pub glides: Boxes<Glide>,
    pub events: Vec<(Sender, Event)>,
    pub held: Vec<(Sender, HeldMessage)>,
    /// For the system actors.
    pub notices: Vec<(Sender, (Cause, Notice))>,
    /// For the runs that only the scheduler can wake.
    pub serial_alarms: Vec<(Tick, RunRef)>,
    /// Watched objects whose states or variables changed.
    pub restated: Vec<ObjectId>,
    /// Who is speaking.
    pub sender: Sender,
    pub tick: Tick,
    /// The id of what is being handled.
    pub cause: Cause,
    pub delivery: Option<Delivery>,
    /// The last id that this step has given out. Only the scheduler's gives any.
    pub last_id: Cause,
}

impl Outbox {
    #[inline(always)]
    pub fn send(&mut self, to: ObjectId, mail: impl Into<Mail>) {
        self.mail.push(Envelope { to, cause: self.cause, mail: mail.into() });
    }

    #[inline]
    pub fn emit(&mut self, kind: EventKind) {
        self.events.push((self.sender, Event::new(self.tick, kind)));
        if let Some((_, event)) = self.events.last().filter(|_| trace::is_on()) {
            TraceLine::event(event).emit(self.cause, self.cause);
        }
    }

    /// Begins a chain of causes, which `line` describes.
    pub fn begin<'a>(&mut self, line: impl FnOnce() -> TraceLine<'a>) {
        self.cause = self.last_id.next();
        if trace::is_on() {
            line().emit(self.cause, Cause::default());
        }
    }

    /// The same for something that a sense has found about `owner`, with its words.
    pub fn sense(&mut self, name: &str, owner: ObjectRef<'_>, text: impl FnOnce() -> String) {
        self.begin(|| TraceLine {
            kind: "sense",
            name,
            object: owner.name().as_str(),
            text: text(),
            ..TraceLine::default()
        });
    }

    pub fn notify(&mut self, notice: Notice) {
        self.notices.push((self.sender, (self.cause, notice)));
    }

    pub fn hold(&mut self, to: ObjectId, instigator: Option<ObjectId>, deferred: DeferredMessage) {
        if trace::is_on() {
            TraceLine::hold(&deferred).emit(self.cause, self.cause);
        }
        self.held.push((self.sender, HeldMessage { to, instigator, deferred, cause: self.cause }));
    }

    pub fn hold_tags(&mut self, to: ObjectId, instigator: Option<ObjectId>, tags: &[Arc<Tag>]) {
        tags.iter().for_each(|tag| self.hold(to, instigator, DeferredMessage::Tag(tag.clone())));
    }

    /// Switches an object's script off, with its state as it was.
    pub fn fail_script(&mut self, store: &ActorStore, owner: ObjectRef<'_>, message: String) {
        let failed = owner.script(&store.scene).map(|script| script.hash);
        self.send(
            owner.id,
            object::Message::Remember(Memory { failed, ..owner.memory().cloned().unwrap_or_default() }),
        );
        self.emit(EventKind::ScriptFailed { object: owner.name().clone(), message });
    }

    /// Notes that `envelope` is about to be handled as the message `id`.
    pub fn open(&mut self, envelope: &Envelope, id: Cause) {
        let run = if let Mail::Group(slot, _) = envelope.mail { Some(slot) } else { None };
        let (to, message) = (envelope.to, envelope.mail.name());
        (self.delivery, self.cause) = (Some(Delivery { to, run, message }), id);
    }

    /// Takes over what a shard's actors said.
    pub fn append(&mut self, other: &mut Self) {
        self.events.append(&mut other.events);
        self.held.append(&mut other.held);
        self.notices.append(&mut other.notices);
        self.restated.append(&mut other.restated);
    }
}

/// What an actor has while it handles a message, besides its own state.
pub(crate) struct Context<'a> {
    pub scene: &'a Scene,
    /// Of its object.
    pub template: &'a Template,
    pub out: &'a mut Outbox,
}

impl From<wiring::Request> for Mail {
    fn from(request: wiring::Request) -> Self {
        Self::Request(request)
    }
}

impl From<object::Message> for Mail {
    fn from(message: object::Message) -> Self {
        Self::Object(message)
    }
}

/// Gives an enum of messages a method that names the variant.
macro_rules! named {
    ($kind:ident { $($variant:ident),* $(,)? }) => {
        impl $kind {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => stringify!($variant),)*
                }
            }
        }
    };
}
pub(crate) use named;

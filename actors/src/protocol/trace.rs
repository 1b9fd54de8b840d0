//! What a subscriber is told of each message. None of it is worked out unless one asks.

use cuework_config::{Name, Tick};
use serde::Serialize;

use super::{Cause, DeferredMessage, Described};

/// The `tracing` target of messages.
pub const MAIL: &str = "cuework::mail";

/// Whether a subscriber wants messages.
#[inline]
pub fn is_tracing() -> bool {
    tracing::enabled!(target: MAIL, tracing::Level::TRACE)
}

/// One thing that happens in a step. What is empty is left out.
#[derive(Default)]
pub struct TraceLine<'a> {
    /// `command`, `mail`, `event`, a system's `turn`, what a `sense` has found, a `gate` that has failed, or the `hold` of a
    /// message until the next step.
    pub kind: &'static str,
    /// The name of the command, message or event.
    pub name: &'a str,
    /// The object or text that it is for or about.
    pub object: &'a str,
    /// The key of the object's group or cycle that it is for.
    pub part: Name,
    /// The system that handles it.
    pub system: &'a str,
    /// The node that it changes.
    pub node: &'a str,
    /// The variable that it changes.
    pub var: &'a str,
    /// What it says, in words.
    pub text: String,
    /// What it says, in JSON.
    pub data: String,
}

/// A value as a line's `data`.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl<'a> TraceLine<'a> {
    /// Tells the subscriber of it, as the message `id` that `cause` set off.
    #[cold]
    pub fn emit(self, id: Cause, cause: Cause) {
        fn some(text: &str) -> Option<&str> {
            Some(text).filter(|text| !text.is_empty())
        }
        tracing::trace!(
            target: MAIL,
            %id,
            %cause,
            kind = self.kind,
            object = some(self.object),
            mail = self.name,
            part = some(self.part.as_str()),
            system = some(self.system),
            node = some(self.node),
            var = some(self.var),
            text = some(&self.text),
            data = some(&self.data).map(tracing::field::display),
        );
    }

    /// An event of step `tick`.
    pub fn event(tick: Tick, event: &'a (impl Described + Serialize)) -> Self {
        #[derive(Serialize)]
        struct Stamped<T> {
            tick: Tick,
            #[serde(flatten)]
            event: T,
        }
        let (object, data) = (event.object().map_or("", Name::as_str), json(&Stamped { tick, event }));
        Self { kind: "event", name: event.name(), object, text: event.words(), data, ..Self::default() }
    }

    /// A hold, named for the message that it becomes in the next step.
    pub(crate) fn hold(deferred: &DeferredMessage) -> Self {
        let (name, text) = match deferred {
            DeferredMessage::Tag(tag) | DeferredMessage::TagOn(_, tag) => ("Tag", tag.to_string()),
            DeferredMessage::Verb(verb) => ("Call", verb.to_string()),
            DeferredMessage::Command(command) => (command.name(), String::new()),
            DeferredMessage::StopDriver { .. } => ("Stop", String::new()),
            DeferredMessage::Animate(..) => ("Animate", String::new()),
            DeferredMessage::Enter { .. } => ("Tag", String::new()),
            DeferredMessage::Use { .. } => ("Clause", String::new()),
        };
        Self { kind: "hold", name, text, ..Self::default() }
    }
}

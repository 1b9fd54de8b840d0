//! Events: what happened in a step.

use cuework_config::Tick;
use schemars::JsonSchema;
use serde::Serialize;

use super::{BUILT_IN_EVENTS, EventKind};
use crate::system::host_protocols;

/// Something that happened. In JSON, `event` says what.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// The step in which it happened.
    pub tick: Tick,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// Present while a rollback could reach it. A `retracted` event has that of the event that it takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<EventId>,
}

/// Tells an event from every other, and is the same when its step is simulated again. In JSON it is 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
pub struct EventId(#[schemars(with = "String")] pub std::num::NonZeroU64);

impl Serialize for EventId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}", self.0))
    }
}

impl Event {
    pub(crate) fn new(tick: Tick, kind: EventKind) -> Self {
        Self { tick, kind, identity: None }
    }
}

/// The `event` of every kind, those of the host's systems included.
pub fn event_names() -> Vec<&'static str> {
    BUILT_IN_EVENTS.iter().copied().chain(host_protocols().flat_map(|protocol| protocol.event_names())).collect()
}

/// Declares `EventKind` from lists of declared events.
macro_rules! event_enum {
    ($([$(
        $(#[$meta:meta])* $Event:ident = $word:literal { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }
        $(=> $words:expr)?;
    )*])*) => {
        /// What happened. A `group` is a run's key: the group's name, and after a colon any target that it was given.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
        #[serde(tag = "event")]
        #[schemars(transform = host::add_event_schemas)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum EventKind {
            $($(
                $(#[$meta])*
                #[serde(rename = $word)]
                #[non_exhaustive]
                $Event { $($(#[$field_meta])* $field: $type),* },
            )*)*
            /// An event of a system of the host's.
            #[serde(untagged)]
            #[schemars(skip)]
            System(SystemEvent),
        }

        const BUILT_IN_EVENTS: &[&str] = &[$($($word,)*)*];

        cuework_actors::describe_events!(EventKind, System; $($($Event = $word { $($field)* } $(=> $words)?;)*)*);

        impl EventKind {
            /// The event's name, which is its `event` in JSON, such as `action_started`.
            pub fn name(&self) -> &'static str {
                Described::name(self)
            }

            /// The event's `object`, if it has one.
            pub fn object(&self) -> Option<&Name> {
                Described::object(self)
            }
        }
    };
}

/// Declares how an actor's event becomes the `EventKind` of the same name.
macro_rules! from_actor_event {
    ({ [] [] [$(
        $(#[$meta:meta])* $Event:ident = $word:literal { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }
        $(=> $words:expr)?;
    )*] }) => {
        impl EventKind {
            #[inline]
            pub(crate) fn of_actor(event: ActorEvent) -> Self {
                match event {
                    $(ActorEvent::$Event { $($field),* } => Self::$Event { $($field),* },)*
                }
            }
        }
    };
}

//! The events of objects, groups and texts. With those of the systems, they make the public `EventKind`.

use std::sync::Arc;

use cuework_config::model::Params;
use cuework_config::text::Stage;
use cuework_config::{Name, Var};
use schemars::JsonSchema;
use serde::Serialize;

/// What a trace tells of an event.
pub trait Described {
    /// The event's name, which is its `event` in JSON.
    fn name(&self) -> &'static str;

    /// The event's `object`, if it has one.
    fn object(&self) -> Option<&Name>;

    /// What happened to that object.
    fn words(&self) -> String;
}

/// A field that may name an object.
#[doc(hidden)]
pub trait ObjectField {
    /// The name, if there is one.
    fn name(&self) -> Option<&Name>;
}

impl ObjectField for Name {
    fn name(&self) -> Option<&Name> {
        Some(self)
    }
}

impl ObjectField for Option<Name> {
    fn name(&self) -> Option<&Name> {
        self.as_ref()
    }
}

/// The name of an event and its other fields than `object`, for one that has no words of its own.
pub fn plain_words(event: &(impl Described + Serialize)) -> String {
    let all = super::as_printed(event);
    let fields = all.as_object().into_iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "event" | "object"));
    fields.fold(event.name().to_owned(), |words, (key, value)| format!("{words} {key}={value}"))
}

/// Implements [`Described`] for an enum of events. `$other` is a variant that holds something described.
#[macro_export]
macro_rules! describe_events {
    ($Kind:ident $(, $other:ident)?; $($Event:ident = $word:literal { $($field:ident)* } $(=> $words:expr)?;)*) => {
        #[doc(hidden)]
        #[allow(unused_variables, unreachable_code)]
        impl $crate::protocol::Described for $Kind {
            fn name(&self) -> &'static str {
                match self {
                    $(Self::$Event { .. } => $word,)*
                    $(Self::$other(event) => $crate::protocol::Described::name(event),)?
                }
            }

            fn object(&self) -> Option<&Name> {
                match self {
                    $(Self::$Event { $($field),* } => {
                        $(cuework_config::if_object!($field, return $crate::protocol::ObjectField::name($field));)*
                        None
                    })*
                    $(Self::$other(event) => $crate::protocol::Described::object(event),)?
                }
            }

            fn words(&self) -> String {
                match self {
                    $(Self::$Event { $($field),* } => {
                        $(return $words.into();)?
                        $crate::protocol::plain_words(self)
                    })*
                    $(Self::$other(event) => $crate::protocol::Described::words(event),)?
                }
            }
        }
    };
}

/// Declares [`ActorEvent`] from the events that it is given.
macro_rules! actor_event {
    ([] { [] [] [$(
        $(#[$meta:meta])* $Event:ident = $word:literal { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }
        $(=> $words:expr)?;
    )*] }) => {
        /// Something that happened to an object or a text.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(tag = "event")]
        #[allow(missing_docs)]
        pub enum ActorEvent {
            $($(#[$meta])* #[serde(rename = $word)] $Event { $($(#[$field_meta])* $field: $type),* },)*
        }

        describe_events!(ActorEvent; $($Event = $word { $($field)* } $(=> $words)?;)*);
    };
}

cuework_config::protocol! {
    #[macro_export]
    pub actor_events;

    events {
        /// A run began.
        ActionStarted = "action_started" { object: Name, group: Name } => format!("{group} starts");
        /// A run reached its end.
        ActionCompleted = "action_completed" { object: Name, group: Name } => format!("{group} completes");
        /// A run was stopped or interrupted, and its nodes have come to rest.
        ActionStopped = "action_stopped" { object: Name, group: Name } => format!("{group} stops");
        /// A verb was refused. `message` tells a designer why, and `hint` a player, if a gate refused a group that has one.
        ActionRejected = "action_rejected" {
            object: Name,
            group: Name,
            reason: Reason,
            message: Arc<str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            hint: Option<Arc<str>>,
        } => format!("{group} is refused: {message}");
        /// A run met a character, and waits or plays back.
        ActionBlocked = "action_blocked" { object: Name, group: Name };
        /// A run that was waiting goes on.
        ActionUnblocked = "action_unblocked" { object: Name, group: Name };
        /// A command with `simulate` would have started this run.
        ActionSimulated = "action_simulated" { object: Name, group: Name } => format!("{group} would start");
        /// A run played on, to `progress` from 0 to 1. Only subscribers get it.
        ActionTick = "action_tick" { object: Name, group: Name, progress: f32 }
            => format!("{group} is at {:.0}%", progress * 100.0);
        /// A key was reached. `index` counts from 0 over the action's sorted keys.
        KeyframeReached = "keyframe_reached" {
            object: Name,
            group: Name,
            action: Name,
            index: u32,
            state: Option<Name>,
            #[serde(skip_serializing_if = "Option::is_none")]
            params: Option<Arc<Params>>,
        } => match state {
            Some(state) => format!("{group}: {action} reaches {state}"),
            None => format!("{group}: {action} reaches key {index}"),
        };
        /// A variable took another value.
        VarChanged = "var_changed" { object: Name, name: Name, value: Var }
            => format!("{name} = {}", serde_json::to_string(value).unwrap_or_default());
        /// A glyph of a text started its first stage. `index` counts from 0 in reading order.
        GlyphRevealed = "glyph_revealed" { object: Name, index: u32 } => format!("reveals glyph {index}");
        /// The glyph after an `<event/>` tag started.
        TextEvent = "text_event" { object: Name, name: Name } => format!("reaches the event {name}");
        /// A text went from one stage to another.
        StageChanged = "stage_changed" { object: Name, from: Stage, to: Stage }
            => format!("goes from {} to {}", from.word(), to.word());
        /// A text played to its end.
        TextCompleted = "text_completed" { object: Name } => "completes";
        /// An object was made.
        Spawned = "spawned" { object: Name, prefab: Name } => format!("is spawned from {prefab}");
        /// An object was removed.
        Despawned = "despawned" { object: Name } => "is despawned";
        /// `attach` has hung an object on another, and on a joint or node of that unless it is null.
        Attached = "attached" { object: Name, parent: Name, joint: Option<Name> } => format!("is attached to {parent}");
        /// `detach` has taken an object off its parent.
        Detached = "detached" { object: Name, parent: Name } => format!("is detached from {parent}");
        /// An object's script went wrong, and has been switched off.
        ScriptFailed = "script_failed" { object: Name, message: String } => format!("its script fails: {message}");
    }
}

actor_events!(actor_event []);

/// Why a verb was refused. The tests are made in this order, and the first to fail is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// There is no such cycle or group.
    UnknownAction,
    /// The instigator, or the target of a `^`, is too far away.
    OutOfRange,
    /// It is vetoed.
    Vetoed,
    /// A gate of the tag or of the group fails.
    Gate,
    /// None of the group's actions has a node.
    NoTarget,
    /// It is playing, and has `block_while_playing`.
    Playing,
    /// It has nothing left to do, and has `block_when_done`.
    Done,
    /// A group that cannot be interrupted drives one of its nodes.
    Busy,
    /// Tags ran tags too deep or too many times.
    TooDeep,
    /// A body weighs more than the interactor can grab.
    TooHeavy,
}

//! Events: what happened in a step.

use std::sync::Arc;

use cuework_config::model::Params;
use cuework_config::{Name, Tick, Var};
use schemars::JsonSchema;
use serde::Serialize;

use super::Reply;

/// Something that happened. In JSON, `event` says what.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// The step in which it happened.
    pub tick: Tick,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened. A `group` is a run's key: the group's name, and after a colon any target that it was given.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "event", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EventKind {
    /// A run began.
    #[non_exhaustive]
    ActionStarted { object: Name, group: Name },
    /// A run reached its end.
    #[non_exhaustive]
    ActionCompleted { object: Name, group: Name },
    /// A run was stopped or interrupted, and its nodes have come to rest.
    #[non_exhaustive]
    ActionStopped { object: Name, group: Name },
    /// A verb was refused. `message` is fit to show to a player.
    #[non_exhaustive]
    ActionRejected { object: Name, group: Name, reason: Reason, message: Arc<str> },
    /// A command with `simulate` would have started this run.
    #[non_exhaustive]
    ActionSimulated { object: Name, group: Name },
    /// A run played on, to `progress` from 0 to 1. Only subscribers get it.
    #[non_exhaustive]
    ActionTick { object: Name, group: Name, progress: f32 },
    /// A key was reached. `index` counts from 0 over the action's sorted keys.
    #[non_exhaustive]
    KeyframeReached {
        object: Name,
        group: Name,
        action: Name,
        index: u32,
        state: Option<Name>,
        #[serde(skip_serializing_if = "Option::is_none")]
        params: Option<Arc<Params>>,
    },
    /// The interactor of `object` now looks at a point of `target`, or at none.
    #[non_exhaustive]
    FocusChanged { object: Name, target: Option<Name>, node: Option<Name> },
    /// A variable took another value.
    #[non_exhaustive]
    VarChanged { object: Name, name: Name, value: Var },
    /// An object was made.
    #[non_exhaustive]
    Spawned { object: Name, prefab: Name },
    /// An object was removed.
    #[non_exhaustive]
    Despawned { object: Name },
    /// A command could not be carried out, and changed nothing.
    #[non_exhaustive]
    CommandFailed {
        cmd: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        object: Option<Name>,
        message: String,
    },
    /// A save holds something that the scene no longer has, such as `node Leaf`.
    #[non_exhaustive]
    StateDropped { object: Name, what: String },
    /// The answer to a read. If it could not be answered, `value` is null and `error` says why.
    #[non_exhaustive]
    Reply {
        id: Option<Var>,
        value: Option<Box<Reply>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// The last line of `cuework run` and `cuework replay`.
    #[non_exhaustive]
    Finished { hash: String },
}

impl EventKind {
    /// Every [`EventKind::name`].
    #[doc(hidden)]
    pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    /// Its `event` in JSON, such as `action_started`.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

impl Event {
    /// An event of step `tick`.
    #[doc(hidden)]
    pub fn new(tick: Tick, kind: EventKind) -> Self {
        Self { tick, kind }
    }

    /// The answer to the read `id`.
    #[doc(hidden)]
    pub fn reply(tick: Tick, id: Option<Var>, answer: Result<Reply, String>) -> Self {
        let (value, error) = match answer {
            Ok(value) => (Some(Box::new(value)), None),
            Err(error) => (None, Some(error)),
        };
        Self { tick, kind: EventKind::Reply { id, value, error } }
    }

    /// The end of a run whose last hash is `hash`.
    #[doc(hidden)]
    pub fn finished(tick: Tick, hash: u64) -> Self {
        Self { tick, kind: EventKind::Finished { hash: format!("{hash:016x}") } }
    }
}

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
    /// None of its actions has a node.
    NoTarget,
    /// It is playing, and has `block_while_playing`.
    Playing,
    /// It has nothing left to do, and has `block_when_done`.
    Done,
    /// A group that cannot be interrupted drives one of its nodes.
    Busy,
    /// Tags ran tags too deep or too many times.
    TooDeep,
}

//! Events: what happened in a step.

use std::sync::Arc;

use cuework_config::model::Params;
use cuework_config::text::Stage;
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
    /// A verb was refused. `message` says why.
    #[non_exhaustive]
    ActionRejected { object: Name, group: Name, reason: Reason, message: Arc<str> },
    /// A run met a character, and waits or plays back.
    #[non_exhaustive]
    ActionBlocked { object: Name, group: Name },
    /// A run that was waiting goes on.
    #[non_exhaustive]
    ActionUnblocked { object: Name, group: Name },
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
    /// Two objects began to touch. Each is told. `trigger` means that either collider is one.
    #[non_exhaustive]
    CollisionEnter { object: Name, other: Name, trigger: bool },
    /// They ceased to, or one was despawned.
    #[non_exhaustive]
    CollisionExit { object: Name, other: Name, trigger: bool },
    /// A character had no room to get out of the way of `by`.
    #[non_exhaustive]
    Crushed { object: Name, by: Name },
    /// A `hit` landed on this node.
    #[non_exhaustive]
    Hit { object: Name, node: Name, strength: f64 },
    /// An interactor picked `other` up.
    #[non_exhaustive]
    Grabbed { object: Name, other: Name },
    /// An interactor let go of `other`, threw it, or lost it.
    #[non_exhaustive]
    Released { object: Name, other: Name },
    /// An agent got where it was going.
    #[non_exhaustive]
    Arrived { object: Name },
    /// An agent has no way there, and has halted.
    #[non_exhaustive]
    PathFailed { object: Name },
    /// A button action went down.
    #[non_exhaustive]
    InputPressed { player: u8, action: Name },
    /// A button action went up.
    #[non_exhaustive]
    InputReleased { player: u8, action: Name },
    /// An axis action took another value.
    #[non_exhaustive]
    InputAxis { player: u8, action: Name, value: f32 },
    /// An animator's machine took a transition.
    #[non_exhaustive]
    AnimatorStateChanged { object: Name, from: Name, to: Name },
    /// A montage played a section with no `next` to its end.
    #[non_exhaustive]
    MontageEnded { object: Name, montage: Name },
    /// A voice began to play.
    #[non_exhaustive]
    SoundStarted {
        voice: Name,
        sound: Arc<str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        object: Option<Name>,
    },
    /// It reached its end, or was stopped.
    #[non_exhaustive]
    SoundEnded {
        voice: Name,
        sound: Arc<str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        object: Option<Name>,
    },
    /// An emitter began.
    #[non_exhaustive]
    EffectStarted { object: Name, system: Name },
    /// It has ceased to emit, and its last particle has died.
    #[non_exhaustive]
    EffectEnded { object: Name, system: Name },
    /// A glyph of a text started its first stage. `index` counts from 0 in reading order.
    #[non_exhaustive]
    GlyphRevealed { object: Name, index: u32 },
    /// The glyph after an `<event/>` tag started.
    #[non_exhaustive]
    TextEvent { object: Name, name: Name },
    /// A text went from one stage to another.
    #[non_exhaustive]
    StageChanged { object: Name, from: Stage, to: Stage },
    /// A text played to its end.
    #[non_exhaustive]
    TextCompleted { object: Name },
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
    /// An object's script went wrong, and has been switched off.
    #[non_exhaustive]
    ScriptFailed { object: Name, message: String },
    /// An edited scene has taken the place of the one that was running.
    #[non_exhaustive]
    SceneReloaded { name: String },
    /// After a rollback, an event that was given no longer happens.
    #[non_exhaustive]
    Retracted { original: Box<Event> },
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

    /// Its `object`, if it has one.
    pub fn object(&self) -> Option<&Name> {
        macro_rules! object_of {
($($always:ident)*; $($maybe:ident)*; $($never:ident)*) => {
                match self {
                    $(Self::$always { object, .. } => Some(object),)*
                    $(Self::$maybe { object, .. } => object.as_ref(),)*
                    $(Self::$never { .. } => None,)*
                }
            };
        }
        object_of! {
            ActionStarted ActionCompleted ActionStopped ActionRejected ActionBlocked ActionUnblocked ActionSimulated
            ActionTick KeyframeReached FocusChanged VarChanged CollisionEnter CollisionExit Crushed Hit Grabbed Released
            Arrived PathFailed AnimatorStateChanged MontageEnded EffectStarted EffectEnded GlyphRevealed TextEvent
            StageChanged TextCompleted Spawned Despawned StateDropped ScriptFailed;
            SoundStarted SoundEnded CommandFailed;
            InputPressed InputReleased InputAxis SceneReloaded Retracted Reply Finished
        }
    }
}

/// How the system actors make their events, since other crates cannot name every field of one.
#[doc(hidden)]
#[allow(missing_docs)]
impl EventKind {
    pub fn run(is_start: bool, object: &Name, group: &Name) -> Self {
        let (object, group) = (object.clone(), group.clone());
        if is_start { Self::ActionStarted { object, group } } else { Self::ActionStopped { object, group } }
    }

    pub fn collision(is_enter: bool, object: Name, other: Name, trigger: bool) -> Self {
        if is_enter {
            Self::CollisionEnter { object, other, trigger }
        } else {
            Self::CollisionExit { object, other, trigger }
        }
    }

    pub fn animator_state_changed(object: Name, from: Name, to: Name) -> Self {
        Self::AnimatorStateChanged { object, from, to }
    }

    pub fn montage_ended(object: Name, montage: Name) -> Self {
        Self::MontageEnded { object, montage }
    }

    pub fn var_changed(object: Name, name: Name, value: Var) -> Self {
        Self::VarChanged { object, name, value }
    }

    pub fn state_dropped(object: Name, what: String) -> Self {
        Self::StateDropped { object, what }
    }

    pub fn sound(has_started: bool, voice: Name, sound: Arc<str>, object: Option<Name>) -> Self {
        if has_started {
            Self::SoundStarted { voice, sound, object }
        } else {
            Self::SoundEnded { voice, sound, object }
        }
    }

    pub fn effect(has_started: bool, object: Name, system: Name) -> Self {
        if has_started { Self::EffectStarted { object, system } } else { Self::EffectEnded { object, system } }
    }

    pub fn reload(outcome: Result<String, String>) -> Self {
        match outcome {
            Ok(name) => Self::SceneReloaded { name },
            Err(message) => Self::CommandFailed { cmd: "reload_scene", object: None, message },
        }
    }

    pub fn retracted(original: Event) -> Self {
        Self::Retracted { original: Box::new(original) }
    }

    pub fn crushed(object: Name, by: Name) -> Self {
        Self::Crushed { object, by }
    }

    pub fn hit(object: Name, node: Name, strength: f64) -> Self {
        Self::Hit { object, node, strength }
    }

    pub fn grip(is_grabbed: bool, object: Name, other: Name) -> Self {
        if is_grabbed { Self::Grabbed { object, other } } else { Self::Released { object, other } }
    }

    pub fn journey_ended(has_arrived: bool, object: Name) -> Self {
        if has_arrived { Self::Arrived { object } } else { Self::PathFailed { object } }
    }

    pub fn input_button(is_pressed: bool, player: u8, action: Name) -> Self {
        if is_pressed { Self::InputPressed { player, action } } else { Self::InputReleased { player, action } }
    }

    pub fn input_axis(player: u8, action: Name, value: f32) -> Self {
        Self::InputAxis { player, action, value }
    }
}

impl Event {
    /// An event of step `tick`.
    #[doc(hidden)]
    pub fn new(tick: Tick, kind: EventKind) -> Self {
        Self { tick, kind, identity: None }
    }

    /// The answer to the read `id`.
    #[doc(hidden)]
    pub fn reply(tick: Tick, id: Option<Var>, answer: Result<Reply, String>) -> Self {
        let (value, error) = match answer {
            Ok(Reply::Nothing) => (None, None),
            Ok(value) => (Some(Box::new(value)), None),
            Err(error) => (None, Some(error)),
        };
        Self::new(tick, EventKind::Reply { id, value, error })
    }

    /// The end of a run whose last hash is `hash`.
    #[doc(hidden)]
    pub fn finished(tick: Tick, hash: u64) -> Self {
        Self::new(tick, EventKind::Finished { hash: format!("{hash:016x}") })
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

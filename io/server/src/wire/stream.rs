//! The messages of a WebSocket stream.

use std::collections::BTreeMap;

use cuework_config::{Name, Tick, suggest};
use cuework_systems::protocol::{Command, Event, event_names};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ack, Blob, FileHashes, Identity, Refusal, SceneFiles, Sounds};

cuework_config::choice! {
    /// What a stream is sent besides events.
    #[non_exhaustive]
    Mode {
        /// Nothing.
        Events = "events",
        /// Every pose, and then those that change.
        Poses = "poses",
        /// Poses, `action_replicated` and `view`, but for objects with `replicate_actions = false`.
        Thin = "thin",
        /// A snapshot, and then each step's commands and hash.
        Replica = "replica",
    }
}

cuework_config::choice! {
    /// How a stream's messages are written.
    Encoding {
        /// One object of JSON in each text message.
        Json = "json",
        /// MessagePack, compressed, in binary messages.
        Binary = "binary",
    }
}

cuework_config::choice! {
    /// Whether a player is there.
    #[non_exhaustive]
    PlayerStatus {
        /// It has a stream.
        Connected = "connected",
        /// Its last stream has closed. It keeps its object for a while.
        Dropped = "dropped",
        /// It has not come back in time.
        Left = "left",
    }
}

/// A world's clock at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClockReading {
    /// Ticks, with their fraction. A step begins as this reaches its number.
    pub position: f64,
    /// Simulated seconds in a real one, or 0 while it is paused.
    pub speed: f64,
}

/// What a stream is sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Subscription {
    /// What it is sent besides events.
    pub mode: Mode,
    /// Kinds of event, where `*` is all but `action_tick`. Default: `*`, or none for a replica.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<String>>,
    /// The objects whose events, runs and poses it is sent. Names may hold `*` and `?`. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<Vec<String>>,
    /// The language of its hints, and of its queries that give none, such as `de-AT`. Default: the scene's first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    /// The player that an admin plays as, or an observer watches as. A player's token is always itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<u8>,
    /// Metres around its player's object, beyond which it is sent nothing. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f32>,
    /// Whether a thin client is sent the pose of every joint.
    #[serde(skip_serializing_if = "is_false")]
    pub joints: bool,
}

impl Subscription {
    /// One with the default events, of all objects.
    pub fn new(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Sets the kinds of event.
    #[must_use]
    pub fn events(self, kinds: &[&str]) -> Self {
        Self { events: Some(kinds.iter().map(|&kind| kind.to_owned()).collect()), ..self }
    }

    /// Sets the objects.
    #[must_use]
    pub fn objects(self, names: &[&str]) -> Self {
        Self { objects: Some(names.iter().map(|&name| name.to_owned()).collect()), ..self }
    }

    /// Sets the language.
    #[must_use]
    pub fn locale(self, tag: &str) -> Self {
        Self { locale: Some(tag.to_owned()), ..self }
    }

    /// Sets the player that it plays or watches as, unless the token is a player's.
    #[must_use]
    pub fn player(self, player: u8) -> Self {
        Self { player: Some(player), ..self }
    }

    /// Sets the metres around its player beyond which it is sent nothing.
    #[must_use]
    pub fn radius(self, metres: f32) -> Self {
        Self { radius: Some(metres), ..self }
    }

    /// Asks for the pose of every joint.
    #[must_use]
    pub fn joints(self) -> Self {
        Self { joints: true, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if self.radius.is_some_and(|radius| !(radius > 0.0 && radius.is_finite())) {
            return Err("`radius` must be above 0; leave it out for no limit".to_owned());
        } else if self.radius.is_some() && self.mode == Mode::Replica {
            return Err("a replica has the whole world, so it takes no `radius`; use `mode=thin`".to_owned());
        } else if self.joints && self.mode != Mode::Thin {
            return Err("only a thin client is sent `joints`; use `mode=thin`".to_owned());
        }
        self.locale.as_deref().map_or(Ok(()), cuework_config::Locales::check)?;
        let most = cuework_config::limits::MAX_SUBSCRIBED_NAMES;
        let mut kinds = self.events.iter().flatten();
        if let Some(kind) = kinds.find(|kind| *kind != "*" && !event_names().contains(&kind.as_str())) {
            let help = suggest(kind, event_names(), "`cuework schema event` lists the events");
            return Err(format!("there is no event `{kind}`; {help}"));
        }
        let is_short = |list: &Vec<String>| list.len() <= most && list.iter().all(|name| name.len() <= 4 * most);
        match self.events.iter().chain(&self.objects).all(is_short) {
            true => Ok(()),
            false => Err(format!("a subscription lists at most {most} names of {} bytes; use `*`", 4 * most)),
        }
    }
}

fn is_false(value: &bool) -> bool {
    !value
}

/// A node's pose in the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NodePose {
    /// The node's id.
    pub id: u32,
    /// Present when the node is new to the stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Name>,
    /// The node's name, present when the node is new to the stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Name>,
    /// Metres.
    pub position: [f32; 3],
    /// A quaternion `[x, y, z, w]` with w ≥ 0.
    pub rotation: [f32; 4],
    /// Left out if it is 1 on every axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<[f32; 3]>,
    /// Whether it is not to be drawn.
    #[serde(default, skip_serializing_if = "is_false")]
    pub hidden: bool,
    /// Whether it jumped here, so that it is not to be blended.
    #[serde(default, skip_serializing_if = "is_false")]
    pub snapped: bool,
}

/// What a stream is sent. In JSON, `event` says which.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Message {
    /// The stream begins, or begins again: forget the runs and nodes that came before.
    #[non_exhaustive]
    Welcome {
        world: Name,
        tick: Tick,
        hash: String,
        tick_rate: u32,
        simulation_version: u32,
        #[serde(default)]
        you: Identity,
    },
    /// The answer to the client's `ping` with this `number`.
    #[non_exhaustive]
    Pong {
        number: u64,
        #[serde(flatten)]
        clock: ClockReading,
    },
    /// A player has connected, dropped or left. After a welcome, there is one for each player who has not left.
    #[non_exhaustive]
    Presence { tick: Tick, player: Option<u8>, object: Option<Name>, status: PlayerStatus },
    /// For a thin client: what has changed of all that it draws, by section and id. Null takes a thing away.
    #[non_exhaustive]
    View { tick: Tick, changes: serde_json::Map<String, serde_json::Value> },
    /// For a thin client: the hashes of models, pictures, fonts and sounds by their paths. More may follow.
    #[non_exhaustive]
    Files { files: FileHashes },
    /// The answer to the client's message with this `number`, counting from 1.
    #[non_exhaustive]
    Ack {
        number: u64,
        #[serde(flatten)]
        ack: Ack,
    },
    /// The client's message with this `number` was refused, or with no `number` the stream is.
    #[non_exhaustive]
    Error {
        #[serde(skip_serializing_if = "Option::is_none")]
        number: Option<u64>,
        #[serde(flatten)]
        refusal: Refusal,
    },
    /// How a run stands after `tick` steps. Times are in seconds.
    #[non_exhaustive]
    ActionReplicated { tick: Tick, object: Name, group: Name, playing: bool, time: f64, duration: f64 },
    /// The nodes that have changed after `tick` steps, and the ids of those that are gone, which are to be taken first.
    #[non_exhaustive]
    Poses {
        tick: Tick,
        poses: Vec<NodePose>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        removed: Vec<u32>,
    },
    /// For a replica: a save, and the hashes of the sounds that commands have named, and of a scene that is new to it.
    #[doc(hidden)]
    #[non_exhaustive]
    Snapshot { tick: Tick, scene: Option<SceneFiles>, sounds: FileHashes, save: Blob },
    /// For a replica: a step's commands, the sounds that are new with them, and the hash after it.
    #[doc(hidden)]
    #[non_exhaustive]
    Step {
        tick: Tick,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        commands: Vec<Command>,
        #[serde(default, skip_serializing_if = "Sounds::is_empty")]
        sounds: Sounds,
        /// Why others could not be played.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        unplayable: BTreeMap<String, String>,
        hash: String,
    },
    /// From the client itself: the connection is lost, and it is trying again. Unanswered commands may or may not have run.
    #[schemars(skip)]
    #[non_exhaustive]
    Disconnected { reason: String },
    /// An event of the world as it is printed, or a message that this release does not know.
    #[serde(untagged)]
    Event(#[schemars(with = "Event")] serde_json::Value),
}

impl Message {
    /// A [`Message::Disconnected`].
    #[doc(hidden)]
    pub fn disconnected(reason: String) -> Self {
        Self::Disconnected { reason }
    }
}

//! What the server and its clients say to each other. `docs/protocol.md` describes it, and `/openapi.json` is made from it.

mod binary;
#[cfg(not(target_family = "wasm"))]
mod catalog;
#[cfg(not(target_family = "wasm"))]
mod extras;
mod input;
mod snapshot;
mod stream;

use cuework_actors::protocol::as_printed;
use cuework_config::{Name, Tick, Var};
use cuework_systems::protocol::Reply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use binary::{Decoder, Encoder};
#[cfg(not(target_family = "wasm"))]
pub use catalog::{Catalog, Seed, content_hash};
pub use input::{Identity, InputHeader};
pub use snapshot::{Blob, FileHashes, SceneFiles, Sounds};
#[cfg(not(target_family = "wasm"))]
pub(crate) use stream::Encoding;
pub use stream::{ClockReading, Message, Mode, NodePose, PlayerStatus, Subscription};

pub(crate) fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("messages are plain data")
}

/// How a world stands.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Status {
    pub name: Name,
    /// The number of steps taken.
    pub tick: Tick,
    /// The hash of all the world's state, in hexadecimal.
    pub hash: String,
    pub paused: bool,
    /// Simulated seconds in a real one.
    pub speed: f64,
    /// The served scene that it was made from.
    pub scene: Name,
    /// In a cluster, the worker that runs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    /// Present while it cannot write its log, or cannot go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A world to make.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewWorld {
    /// Default: `world-1`, or the next that is free.
    pub name: Option<Name>,
    /// The name of a served scene. It may be left out if there is only one.
    pub scene: Option<Name>,
    /// Default: whether the server has `--paused`.
    pub paused: Option<bool>,
}

/// What to change about a world's clock.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ClockChange {
    /// Stops or starts it. Either cuts short any steps that have been asked for.
    pub paused: Option<bool>,
    /// Pauses it, and takes this many steps as fast as it can before the answer comes.
    pub step: Option<Tick>,
    /// Simulated seconds in a real one.
    pub speed: Option<f64>,
}

/// What a token may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    Admin,
    Player,
    Observer,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Player => "player",
            Self::Observer => "observer",
        }
    }

    pub fn named(word: &str) -> Option<Self> {
        [Self::Admin, Self::Player, Self::Observer].into_iter().find(|role| role.word().eq_ignore_ascii_case(word))
    }
}

/// Commands are in the log, or reads have been answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ack {
    /// The step that the commands go to, and the tick that the reads saw.
    pub tick: Tick,
    /// The answer to a read that was sent by itself.
    #[serde(flatten)]
    pub reply: Option<Reading>,
    /// The answers to the reads in an array, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reading>,
}

/// The answer to a read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reading {
    /// The read's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Var>,
    /// Null if nothing was found.
    #[schemars(with = "Option<Reply>")]
    pub value: serde_json::Value,
    /// Why it could not be answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// An [`Ack`] whose replies have not been encoded yet, so that their world need not wait for that.
pub(crate) struct Receipt {
    pub tick: Tick,
    pub replies: Vec<(Option<Var>, Result<Reply, String>)>,
    pub is_list: bool,
    /// Present if it answers a `ping`.
    pub clock: Option<ClockReading>,
}

impl From<Receipt> for Ack {
    fn from(Receipt { tick, replies, is_list, .. }: Receipt) -> Self {
        let read = |(id, answer): (_, Result<Reply, String>)| Reading {
            id,
            value: answer.as_ref().map(as_printed).unwrap_or_default(),
            error: answer.err(),
        };
        let mut replies: Vec<_> = replies.into_iter().map(read).collect();
        Self { tick, reply: replies.pop_if(|_| !is_list), replies }
    }
}

/// Why a request was not carried out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// A stable word for the cause, such as `out_of_range`.
    pub error: String,
    /// The cause and the remedy.
    pub message: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Code {
    Malformed,
    Unauthorized,
    Forbidden,
    OutOfRange,
    NeedsHold,
    NotFound,
    BadMethod,
    TooSlow,
    Conflict,
    TooFar,
    TooLarge,
    HeadersTooLarge,
    BadScene,
    Unanswerable,
    TooFast,
    Unavailable,
    DiskFailed,
}

impl Refusal {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        let (status, error) = match code {
            Code::Malformed => (400, "malformed"),
            Code::Unauthorized => (401, "unauthorized"),
            Code::Forbidden => (403, "forbidden"),
            Code::OutOfRange => (403, "out_of_range"),
            Code::NeedsHold => (403, "needs_hold"),
            Code::NotFound => (404, "not_found"),
            Code::BadMethod => (405, "bad_method"),
            Code::TooSlow => (408, "too_slow"),
            Code::Conflict => (409, "conflict"),
            Code::TooFar => (409, "too_far"),
            Code::TooLarge => (413, "too_large"),
            Code::BadScene => (422, "bad_scene"),
            Code::Unanswerable => (422, "unanswerable"),
            Code::TooFast => (429, "too_fast"),
            Code::HeadersTooLarge => (431, "too_large"),
            Code::Unavailable => (503, "unavailable"),
            Code::DiskFailed => (507, "disk_failed"),
        };
        Self { status, error: error.to_owned(), message: message.into() }
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        let Self { status, error, .. } = Self::new(code, "");
        self.status == status && self.error == error
    }
}

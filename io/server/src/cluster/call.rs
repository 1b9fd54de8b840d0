//! What gateways and workers say on their lines.

use cuework_config::Name;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::Grant;
use crate::outbox::Farewell;
use crate::wire::{Ack, Blob, ClockChange, Refusal, Status, Subscription};

/// A line's first message.
#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    /// For the status of each of the worker's worlds.
    Census,
    /// `revision` is that of the record which has sent the caller here.
    World { name: Name, revision: u64, grant: Grant, wish: Wish },
}

/// The text of a request, and what tells it from the same text sent anew.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Keyed {
    pub text: String,
    pub key: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Wish {
    Status,
    Submit(Keyed),
    Clock(ClockChange),
    Save,
    Load(Blob),
    /// To write all that it has done.
    Flush,
    /// A question of the dashboard's.
    Inspect(String),
    /// For the file with this hash.
    File(String),
    /// The line goes on as a stream, with [`Inward`] and [`Outward`] messages.
    Attend,
}

/// The answer to a [`Call`].
#[derive(Serialize, Deserialize)]
pub(super) enum Outcome {
    /// The world is not here, or not yet, and nothing has been done.
    Elsewhere,
    Done,
    Census(Vec<Status>),
    Status(Status),
    Ack(Ack),
    Bytes(Blob),
    Json(Value),
    Refused(Refusal),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Inward {
    Subscribe(Subscription),
    /// A submission, with the number of the client's message.
    Submit(u64, Keyed),
    /// The client has gone. A line that merely breaks may be opened again.
    Leave,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Outward {
    /// Each with the number of the message that it answers, if it does.
    Frames(Vec<(Option<u64>, String)>),
    /// The client is to be sent away. A world that moves hangs up instead.
    Closed(Farewell),
}

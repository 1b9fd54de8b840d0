//! The frames that wait for one stream. Putting one in never waits, so a slow reader cannot slow its world.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::extract::ws::Utf8Bytes;
use cuework_config::limits::MAX_OUTBOX_BYTES;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{blocking, lock};
use crate::wire::{Catalog, Message, Receipt, Refusal, Seed, encode};

/// What a frame counts as besides its text.
const FRAME_BYTES: usize = 64;
/// What a reply counts as until it has been encoded.
const REPLY_BYTES: usize = 4 << 10;
/// The most that any one counts as, so that a large scene can be joined.
const HEAVIEST: usize = MAX_OUTBOX_BYTES / 4;

pub(super) enum Frame {
    Text(Utf8Bytes),
    /// A snapshot, which is encoded on its way out so that the world need not wait for that.
    Snapshot(Box<Seed>),
    /// A list of the art in these, which is hashed on its way out.
    Files(Vec<Arc<Catalog>>),
    /// The answer to the client's message with this number, which is encoded on its way out.
    Ack(u64, Receipt),
    /// A refusal of the client's message with this number, or with no number, of the stream.
    Refusal(Option<u64>, Refusal),
}

/// Why a stream is closed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Farewell {
    Ended,
    Restarted,
    TooSlow,
    Revoked,
    TooLarge,
    /// The client has gone.
    Left,
    NotText,
    BadFrame,
    Unreadable,
}

#[derive(Default)]
struct Queue {
    frames: VecDeque<Frame>,
    bytes: usize,
    farewell: Option<Farewell>,
}

#[derive(Clone, Default)]
pub(super) struct Outbox(Arc<(Mutex<Queue>, Notify)>);

impl From<&Message> for Frame {
    fn from(message: &Message) -> Self {
        Self::Text(encode(message).into())
    }
}

impl Frame {
    /// The number of the client's message that the frame answers.
    #[cfg(feature = "cluster")]
    pub fn number(&self) -> Option<u64> {
        match *self {
            Self::Ack(number, _) => Some(number),
            Self::Refusal(number, _) => number,
            _ => None,
        }
    }

    pub async fn into_text(self) -> Utf8Bytes {
        match self {
            Self::Text(text) => text,
            Self::Files(catalogs) => {
                let files = move || catalogs.iter().flat_map(|catalog| catalog.list(false)).collect();
                encode(&Message::Files { files: blocking(files).await }).into()
            }
            Self::Ack(number, Receipt { clock: Some(clock), .. }) => encode(&Message::Pong { number, clock }).into(),
            Self::Ack(number, receipt) => encode(&Message::Ack { number, ack: receipt.into() }).into(),
            Self::Refusal(number, refusal) => encode(&Message::Error { number, refusal }).into(),
            Self::Snapshot(seed) => blocking(move || encode(&Message::from(*seed))).await.into(),
        }
    }
}

impl Outbox {
    pub fn push(&self, frame: impl Into<Frame>) {
        let (frame, mut queue) = (frame.into(), lock(&self.0.0));
        if queue.farewell.is_some() {
            return;
        }
        queue.bytes += match &frame {
            Frame::Text(text) => HEAVIEST.min(FRAME_BYTES + text.len()),
            Frame::Ack(_, receipt) => FRAME_BYTES + receipt.replies.len() * REPLY_BYTES,
            Frame::Snapshot(_) => HEAVIEST,
            Frame::Files(_) => REPLY_BYTES,
            Frame::Refusal(_, refusal) => HEAVIEST.min(FRAME_BYTES + refusal.message.len()),
        };
        if queue.bytes > MAX_OUTBOX_BYTES {
            *queue = Queue { farewell: Some(Farewell::TooSlow), ..Queue::default() };
        } else {
            queue.frames.push_back(frame);
        }
        self.0.1.notify_one();
    }

    /// What is in it is still sent. The first reason is the one that counts.
    pub fn close(&self, farewell: Farewell) {
        lock(&self.0.0).farewell.get_or_insert(farewell);
        self.0.1.notify_one();
    }

    pub fn farewell(&self) -> Option<Farewell> {
        lock(&self.0.0).farewell
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Waits for frames, or for the end.
    pub async fn take(&self) -> Result<VecDeque<Frame>, Farewell> {
        loop {
            match &mut *lock(&self.0.0) {
                Queue { frames, bytes, .. } if !frames.is_empty() => {
                    *bytes = 0;
                    return Ok(std::mem::take(frames));
                }
                Queue { farewell: Some(farewell), .. } => return Err(*farewell),
                _ => {}
            }
            self.0.1.notified().await;
        }
    }
}

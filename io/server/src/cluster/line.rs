//! A conversation between two processes, on NATS's plain messages. It delivers all in order, or breaks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::Tried;
use super::cell::{Cell, piece_bytes};
use crate::lock;

/// In a lease, when there is nothing else to send. A line that is silent for a lease is broken.
const PULSES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    /// A piece of a message, and its last piece.
    More,
    Last,
    Pulse,
    HangUp,
}

/// What comes before a piece's bytes.
#[derive(Serialize, Deserialize)]
struct Label {
    sender: String,
    /// The caller's number for the line.
    line: u64,
    /// How many pieces the sender has sent before, so that a loss shows.
    count: u64,
    kind: Kind,
}

type Piece = (Label, Vec<u8>);

/// All the lines of a process, which either calls or is called.
pub(super) struct Exchange {
    cell: Arc<Cell>,
    /// By the other process and the number.
    lines: Mutex<BTreeMap<(String, u64), UnboundedSender<Piece>>>,
    dialled: AtomicU64,
}

/// Dropping it tells no one. The other end hears of that when it next sends.
pub(super) struct Conversation {
    exchange: Arc<Exchange>,
    key: (String, u64),
    pieces: UnboundedReceiver<Piece>,
    /// The pieces of a message so far.
    message: Vec<u8>,
    /// How many pieces, and when anything last was.
    sent: (u64, Instant),
    heard: (u64, Instant),
}

impl Exchange {
    /// Lines that others open go to `callers`.
    pub async fn open(cell: Arc<Cell>, callers: Option<UnboundedSender<Conversation>>) -> Tried<Arc<Self>> {
        let mut messages = cell.client.subscribe(format!("{}.line.{}", cell.name, cell.me)).await?;
        let exchange = Arc::new(Self { cell, lines: Mutex::default(), dialled: AtomicU64::new(0) });
        let operator = exchange.clone();
        tokio::spawn(async move {
            while let Some(message) = messages.next().await {
                if let Ok((label, bytes)) = postcard::take_from_bytes(&message.payload) {
                    operator.put_through((label, bytes.to_vec()), callers.as_ref()).await;
                }
            }
        });
        Ok(exchange)
    }

    async fn put_through(self: &Arc<Self>, piece: Piece, callers: Option<&UnboundedSender<Conversation>>) {
        let Label { ref sender, line, count, kind } = piece.0;
        let (key, is_first) = ((sender.clone(), line), count == 0 && matches!(kind, Kind::More | Kind::Last));
        if let Some(callers) = callers.filter(|_| is_first) {
            // The receiver may have gone.
            let _ = callers.send(self.line(key.clone()));
        }
        let is_taken = lock(&self.lines).get(&key).is_some_and(|line| line.send(piece).is_ok());
        if !is_taken && kind != Kind::HangUp {
            self.hosted(&key, 0, Kind::HangUp, &[]).await;
        }
    }

    fn line(self: &Arc<Self>, key: (String, u64)) -> Conversation {
        let ((sender, pieces), nothing) = (unbounded_channel(), (0, Instant::now()));
        lock(&self.lines).insert(key.clone(), sender);
        Conversation { exchange: self.clone(), key, pieces, message: Vec::new(), sent: nothing, heard: nothing }
    }

    pub fn dial(self: &Arc<Self>, worker: &str) -> Conversation {
        self.line((worker.to_owned(), self.dialled.fetch_add(1, Ordering::Relaxed)))
    }

    /// Publishes a message on a line. With no connection it is lost, and not kept for a time when no one waits for it.
    async fn hosted(&self, (other, line): &(String, u64), count: u64, kind: Kind, bytes: &[u8]) {
        let label = Label { sender: self.cell.me.clone(), line: *line, count, kind };
        let payload = [&postcard::to_stdvec(&label).expect("a label is plain data"), bytes].concat();
        if self.cell.is_connected() {
            let posted = self.cell.client.publish(format!("{}.line.{other}", self.cell.name), payload.into());
            // It is given up once the time has run out.
            let _ = tokio::time::timeout(self.cell.lease, posted).await;
        }
    }
}

impl Conversation {
    pub async fn send(&mut self, message: &(impl Serialize + Sync)) {
        let bytes = rmp_serde::to_vec_named(message).expect("messages are plain data");
        let mut pieces = bytes.chunks(piece_bytes(&self.exchange.cell.client)).peekable();
        while let Some(piece) = pieces.next() {
            let kind = if pieces.peek().is_some() { Kind::More } else { Kind::Last };
            self.exchange.hosted(&self.key, self.sent.0, kind, piece).await;
            self.sent = (self.sent.0 + 1, Instant::now());
        }
    }

    /// The next message, or `None` once the line is broken. Waiting keeps the line alive, and cancelling loses nothing.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let lease = self.exchange.cell.lease;
        loop {
            if self.heard.1.elapsed() > lease && self.pieces.is_empty() {
                return None;
            }
            if self.sent.1.elapsed() >= lease / PULSES {
                self.exchange.hosted(&self.key, self.sent.0, Kind::Pulse, &[]).await;
                self.sent.1 = Instant::now();
            }
            let Ok(piece) = tokio::time::timeout_at((self.sent.1 + lease / PULSES).into(), self.pieces.recv()).await
            else {
                continue;
            };
            let (Label { kind, .. }, bytes) =
                piece.filter(|(label, _)| label.kind != Kind::HangUp && label.count == self.heard.0)?;
            self.heard = (self.heard.0 + u64::from(kind != Kind::Pulse), Instant::now());
            self.message.extend(bytes);
            if kind == Kind::Last {
                return rmp_serde::from_slice(&std::mem::take(&mut self.message)).ok();
            }
        }
    }

    pub async fn hang_up(self) {
        self.exchange.hosted(&self.key, 0, Kind::HangUp, &[]).await;
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        lock(&self.exchange.lines).remove(&self.key);
    }
}

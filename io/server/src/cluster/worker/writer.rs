//! The only way to write a world's log. Each message names the one that it must follow, so NATS takes none from a worker
//! that another has written after.

use std::sync::Arc;

use async_nats::jetstream::message::PublishMessage;
use axum::body::Bytes;

use super::WorkerMetrics;
use super::lease::{Lease, Tenure};
use crate::cluster::cell::Cell;
use crate::cluster::directory::WorldRecord;
use crate::cluster::stream::{End, STAMP, Stamp, Subject};
use crate::cluster::{ClusterError, PAUSE, Tried};
use crate::wire::encode;

/// Why something is not tried again.
pub(super) enum Fault {
    /// Another worker has written, or has the record.
    Fenced,
    /// There is no room. The string says so in words for a client.
    Full(String),
}

fn full(error: &ClusterError) -> Fault {
    Fault::Full(format!("cannot write the log: {error}; delete a world, or give JetStream more room"))
}

/// What a worker's right to a world rests on.
#[derive(Clone)]
pub(super) struct Claim {
    pub cell: Arc<Cell>,
    pub record: WorldRecord,
    pub lease: Lease,
    pub tenure: Tenure,
    pub metrics: Arc<WorkerMetrics>,
}

pub(super) struct FencedWriter {
    claim: Claim,
    pub end: End,
}

impl Claim {
    pub fn subject(&self) -> Subject<'_> {
        Subject { cell: &self.cell, id: &self.record.id }
    }

    /// Waits until the lease is held, and fails unless the world is still this worker's then.
    pub async fn check(&self) -> Result<(), Fault> {
        tokio::select! {
            biased;
            () = self.tenure.lost() => {}
            () = self.lease.held() => {}
        }
        if !self.cell.directory.read(|view| view.has(&self.record)) {
            self.tenure.lose();
        }
        if self.tenure.is_lost() { Err(Fault::Fenced) } else { Ok(()) }
    }

    async fn pause(&self, error: &ClusterError) {
        tracing::debug!(world = %self.record.name, %error, "NATS is asked again");
        self.cell.metrics.retries.inc();
        tokio::time::sleep(PAUSE).await;
    }

    /// Tries until NATS does it, for as long as the world is this worker's. The world stands still meanwhile.
    pub async fn persist<T, F: Future<Output = Tried<T>>>(&self, attempt: impl Fn() -> F) -> Result<T, Fault> {
        loop {
            self.check().await?;
            match self.cell.room.write(0, &attempt).await {
                Ok(done) => return Ok(done),
                Err(error) if error.is_lack_of_room() => return Err(full(&error)),
                Err(error) => self.pause(&error).await,
            }
        }
    }
}

impl FencedWriter {
    /// Shuts every earlier owner out, by writing after it.
    pub async fn seize(claim: Claim) -> Result<Self, Fault> {
        loop {
            let end = claim.persist(|| claim.subject().end()).await?;
            // In this order: a later owner, whose record this does not see, has not written before that end either.
            if claim.persist(|| claim.cell.directory.fetch(&claim.record.name)).await?.1 != claim.record.revision {
                return Err(Fault::Fenced);
            }
            let (stamp, mut writer) = (Stamp { opens: false, ..end.stamp.clone() }, Self { claim: claim.clone(), end });
            match writer.write(stamp, Vec::new()).await {
                Err(Fault::Fenced) => {}
                written => return written.map(|()| writer),
            }
        }
    }

    /// Appends one message, exactly once or not at all. It fills in where `stamp` stands.
    pub async fn write(&mut self, stamp: Stamp, payload: Vec<u8>) -> Result<(), Fault> {
        let (Claim { cell, metrics, .. }, after) = (&self.claim, self.end.sequence);
        let stamp = Stamp { writer: cell.me.clone(), after, segment: self.end.segment(), ..stamp };
        let (header, payload, mut is_unsure) = (encode(&stamp), Bytes::from(payload), false);
        let mut has_asked_for_room = false;
        let sequence = loop {
            self.claim.check().await?;
            let message = PublishMessage::build().header(STAMP, header.as_str()).payload(payload.clone());
            let sent =
                cell.context.send_publish(self.claim.subject().name(), message.expected_last_subject_sequence(after));
            let error = match async { sent.await?.await }.await.map_err(ClusterError::from) {
                Ok(ack) => break ack.sequence,
                Err(error) => error,
            };
            if error.is_lack_of_room() {
                if has_asked_for_room && !is_unsure {
                    return Err(full(&error));
                }
                cell.room.make(header.len() + payload.len()).await;
                if !std::mem::replace(&mut has_asked_for_room, true) {
                    continue;
                }
            }
            is_unsure = true;
            match self.claim.subject().end().await {
                // Only the answer was lost.
                Ok(end) if end.stamp.writer == cell.me && end.stamp.after == after => break end.sequence,
                // An earlier one means that the log was erased, or that NATS has lost its end.
                Ok(end) if end.sequence != after => {
                    metrics.fenced_writes.inc();
                    return Err(Fault::Fenced);
                }
                _ => self.claim.pause(&error).await,
            }
        };
        metrics.log_bytes.inc_by((header.len() + payload.len()) as u64);
        self.end = End { sequence, stamp };
        Ok(())
    }
}

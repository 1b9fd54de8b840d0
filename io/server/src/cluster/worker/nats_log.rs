//! Keeps a world's log in NATS.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use cuework_config::limits::{MAX_KEPT_SAVES, MAX_KEPT_SEGMENTS};
use cuework_systems::Level;
use tokio::sync::Mutex;

use super::writer::{Claim, Fault, FencedWriter};
use crate::cluster::cell::piece_bytes;
use crate::cluster::stream::{Opening, Segment, Stamp};
use crate::cluster::{PAUSE, unique};
use crate::store::{Head, Keeper, Meta, Past, explain};
use crate::wire::{Status, encode};
use crate::{blocking, lock};
use cuework_io::Log;
use cuework_io::log::{Entry, PIECE_BYTES, Spool, pack};

/// A segment ends with any of these, since a world's next owner must read all of its last.
const MAX_STEPS: usize = 3_600;
const MAX_WRITES: usize = 2_000;
const MAX_BYTES: u64 = 4 << 20;
/// A new leader may lack an object for a moment.
const READINGS: u32 = 10;

struct Open {
    spool: Spool,
    head_bytes: u64,
    steps: usize,
    writes: usize,
}

struct LogState {
    writer: FencedWriter,
    meta: Meta,
    /// Oldest first.
    kept: Vec<Segment>,
    /// The segments that are still to be deleted.
    discarded: Arc<std::sync::Mutex<Vec<Segment>>>,
    /// The segment being written. It is `None` after a failure, until the next begins.
    open: Option<Open>,
}

pub(super) struct NatsLog {
    claim: Claim,
    status: Arc<std::sync::Mutex<Status>>,
    budget: u64,
    log_state: Mutex<LogState>,
}

/// Moves the oldest out once there is too much, and then enough that NATS seldom has to search its stream for them.
fn trim(kept: &mut Vec<Segment>, budget: u64) -> Vec<Segment> {
    let fits = |segments: &[Segment], quarters: u64| {
        4 * segments.iter().map(|segment| segment.bytes).sum::<u64>() <= quarters * budget
            && 4 * (segments.len() + 1) <= quarters as usize * MAX_KEPT_SEGMENTS
    };
    let count = if fits(kept, 4) { 0 } else { (0..kept.len()).take_while(|&count| !fits(&kept[count..], 3)).count() };
    kept.drain(..count).collect()
}

impl NatsLog {
    pub async fn new(
        claim: Claim,
        writer: FencedWriter,
        meta: Meta,
        status: Arc<std::sync::Mutex<Status>>,
        budget: u64,
    ) -> Result<Self, Fault> {
        let (kept, discarded) = claim.persist(|| claim.subject().segments(&writer.end)).await?;
        let log_state = LogState { writer, meta, kept, discarded: Arc::new(discarded.into()), open: None };
        Ok(Self { claim, status, budget, log_state: log_state.into() })
    }

    fn explain(&self, fault: Fault) -> String {
        match fault {
            Fault::Fenced => {
                self.claim.tenure.lose();
                "no longer has the world; try again".to_owned()
            }
            Fault::Full(why) => why,
        }
    }

    async fn write(&self, log_state: &mut LogState, opens: bool, payload: Vec<u8>) -> Result<(), String> {
        let (Status { tick, hash, .. }, Meta { paused, speed, seats, .. }) =
            (lock(&self.status).clone(), &log_state.meta);
        let stamp =
            Stamp { opens, paused: *paused, speed: *speed, seats: seats.clone(), tick, hash, ..Stamp::default() };
        log_state.writer.write(stamp, payload).await.map_err(|fault| self.explain(fault))
    }

    async fn put(&self, name: &str, bytes: &[u8]) -> Result<(), String> {
        let Claim { cell, metrics, .. } = &self.claim;
        let is_new = self
            .claim
            .persist(|| cell.room.write(bytes.len(), || cell.objects.put(name, bytes)))
            .await
            .map_err(|fault| self.explain(fault))?;
        metrics.log_bytes.inc_by(if is_new { bytes.len() as u64 } else { 0 });
        Ok(())
    }

    /// Deletes in the background. What fails is listed in the next opening, and tried again then.
    fn discard(&self, log_state: &LogState) {
        let (claim, list, before) = (self.claim.clone(), log_state.discarded.clone(), log_state.kept[0].sequence);
        let segments = lock(&list).clone();
        if !segments.is_empty() {
            tokio::spawn(async move {
                if claim.subject().discard(&segments, before).await.is_ok() {
                    lock(&list).retain(|segment| segment.sequence >= before);
                }
            });
        }
    }
}

#[async_trait]
impl Keeper for NatsLog {
    async fn write_meta(&self, meta: Meta) -> Result<(), String> {
        let mut log_state = self.log_state.lock().await;
        let old = std::mem::replace(&mut log_state.meta, meta);
        self.write(&mut log_state, false, Vec::new()).await.inspect_err(|_| log_state.meta = old)
    }

    async fn begin(&self, head: Head) -> Result<(), String> {
        let (spool, scene, checkpoint) = blocking(move || {
            let ((mut spool, scene), packed) =
                (Spool::new(&head.level), |bytes: Vec<u8>| pack(&bytes, PIECE_BYTES).flatten().collect::<Vec<_>>());
            let checkpoint = packed(spool.write(head.into_entries()));
            (spool, packed(scene), checkpoint)
        })
        .await;
        let mut segment = Segment {
            sequence: 0,
            scene: format!("scenes/{:032x}", xxhash_rust::xxh3::xxh3_128(&scene)),
            checkpoint: format!("{}/{}", self.claim.record.id, unique()),
            bytes: checkpoint.len() as u64,
        };
        self.put(&segment.scene, &scene).await?;
        self.put(&segment.checkpoint, &checkpoint).await?;

        let log_state = &mut *self.log_state.lock().await;
        let (mut earlier, mut discarded) = (log_state.kept.clone(), lock(&log_state.discarded).clone());
        discarded.extend(trim(&mut earlier, self.budget.saturating_sub(2 * segment.bytes.max(self.budget / 16))));
        let opening = Opening { segment: segment.clone(), earlier, discarded };
        if let Err(error) = self.write(log_state, true, encode(&opening).into()).await {
            // The opening of a worker that has lost the world may have landed all the same.
            if !self.claim.tenure.is_lost() {
                // What is left goes when the world is erased.
                let _ = self.claim.cell.objects.delete(&segment.checkpoint).await;
            }
            return Err(error);
        }
        segment.sequence = log_state.writer.end.sequence;
        log_state.open = Some(Open { spool, head_bytes: segment.bytes, steps: 0, writes: 0 });
        (log_state.kept, *lock(&log_state.discarded)) = ([opening.earlier, vec![segment]].concat(), opening.discarded);
        self.discard(log_state);
        Ok(())
    }

    async fn append(&self, entries: Vec<Entry>, _: bool) -> Result<bool, String> {
        let log_state = &mut *self.log_state.lock().await;
        let mut open = log_state.open.take().ok_or("cannot write the log: an earlier write failed; try again")?;
        open.steps += entries.iter().filter(|entry| matches!(entry, Entry::Step { .. })).count();
        let mut bytes = log_state.kept.last().map_or(0, |segment| segment.bytes);
        for piece in pack(&open.spool.write(entries), piece_bytes(&self.claim.cell.client)).collect::<Vec<_>>() {
            (bytes, open.writes) = (bytes + piece.len() as u64, open.writes + 1);
            self.write(log_state, false, piece).await?;
        }
        if let Some(segment) = log_state.kept.last_mut() {
            segment.bytes = bytes;
        }
        // A large checkpoint is not written again for every little log.
        let is_full = open.steps >= MAX_STEPS
            || open.writes >= MAX_WRITES
            || bytes - open.head_bytes >= MAX_BYTES.min(self.budget / 8).max(open.head_bytes);
        log_state.open = Some(open);
        Ok(is_full)
    }

    async fn finish(&self) {
        self.log_state.lock().await.open = None;
    }

    async fn latest(&self, _: Option<Level>) -> Result<Log, String> {
        let log_state = &mut *self.log_state.lock().await;
        log_state.open = None;
        let (end, segment) =
            (log_state.writer.end.sequence, log_state.kept.last_mut().ok_or("it has no log; delete it")?);
        for _ in 0..READINGS {
            let read = self.claim.persist(|| self.claim.subject().read(segment, end)).await;
            if let Some((reader, bytes)) = read.map_err(|fault| self.explain(fault))? {
                segment.bytes = bytes;
                return blocking(move || Log::read("".as_ref(), reader)).await.map_err(explain);
            }
            tokio::time::sleep(PAUSE).await;
        }
        Err("a part of its last segment is missing from NATS; restore that, or delete the world".to_owned())
    }

    async fn keep_save(&self, name: &str, save: Vec<u8>) -> Result<Option<PathBuf>, String> {
        let (subject, objects) = (self.claim.subject(), &self.claim.cell.objects);
        self.put(&subject.kept_save(name), &save).await?;
        let mut kept = objects.list(subject.id).await.unwrap_or_default();
        kept.retain(|(object, _)| object.starts_with(&subject.kept_save("")));
        kept.sort();
        for (oldest, _) in kept.iter().rev().skip(MAX_KEPT_SAVES) {
            // One that stays is tried again with the next save.
            let _ = objects.delete(oldest).await;
        }
        Ok(None)
    }

    async fn kept_save(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        self.claim.cell.objects.get(&self.claim.subject().kept_save(name)).await.map_err(|error| error.to_string())
    }

    async fn keep_failure(&self) -> Option<String> {
        let opening = self.log_state.lock().await.writer.end.segment();
        Some(format!("{} from sequence {opening}", self.claim.subject().name()))
    }

    async fn history(&self) -> Past {
        let (claim, end) = (self.claim.clone(), self.log_state.lock().await.writer.end.clone());
        Box::pin(async move { claim.subject().history(&end).await.map_err(|error| error.to_string()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(count: usize, bytes: u64, budget: u64) -> usize {
        let mut kept = vec![Segment { sequence: 0, scene: String::new(), checkpoint: String::new(), bytes }; count];
        assert_eq!(trim(&mut kept, budget).len() + kept.len(), count);
        kept.len()
    }

    #[test]
    fn a_log_that_is_too_long_loses_a_quarter() {
        assert_eq!([left(8, 10, 80), left(9, 10, 80), left(3, 100, 80)], [8, 6, 0]);
        assert_eq!([left(MAX_KEPT_SEGMENTS - 1, 1, 999), left(MAX_KEPT_SEGMENTS, 1, 999)], [255, 191]);
    }
}

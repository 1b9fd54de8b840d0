//! Keeps logs and checkpoints from taking the room that leases and records need.
//!
//! NATS refuses every write once a server's or an account's store is full, but it never lets the `max_bytes` of the streams
//! add up to more than that store. So each stream of a cell has one, and only the stream that is full refuses.
//!
//! NATS deletes messages to meet a lower `max_bytes`. So one is only ever raised, and in steps so large that a stream cannot
//! outgrow a request that comes late.

use std::time::{Duration, Instant};

use async_nats::jetstream::Context;
use async_nats::jetstream::stream::{Config, Info};
use tokio::sync::Mutex;

use super::{ClusterError, Tried};
use cuework_io::log::PIECE_BYTES;

/// The most of the store that a new cell counts on. Its streams grow as they fill.
const FIRST_BYTES: u64 = 4 << 30;
/// What a stream is made with, before it gets its share.
pub(super) const LEAST_BYTES: u64 = 8 << 10;
const LEASES_BYTES: u64 = 4 << 20;
/// The key in a stream's metadata for the `max_bytes` that was set here. Any other is an operator's, and stays.
const OWN_LIMIT: &str = "cuework_max_bytes";
/// NATS is asked for more no more often than this.
const REST: Duration = Duration::from_secs(1);

pub(super) struct Room {
    context: Context,
    /// The names of the streams: leases, records, checkpoints and logs.
    streams: [String; 4],
    /// When NATS was last found to have no more.
    refused: Mutex<Option<Instant>>,
}

/// Whether a stream has no limit, or still the one that it was made with.
fn lacks_share(config: &Config) -> bool {
    config.max_bytes <= 0 || (config.max_bytes == LEAST_BYTES as i64 && !config.metadata.contains_key(OWN_LIMIT))
}

impl Room {
    pub fn new(context: &Context, cell: &str) -> Self {
        let streams = [
            format!("KV_{cell}-workers"),
            format!("KV_{cell}-worlds"),
            format!("OBJ_{cell}-checkpoints"),
            format!("{cell}-logs"),
        ];
        Self { context: context.clone(), streams, refused: Mutex::default() }
    }

    async fn info(&self, stream: &str) -> Tried<Info> {
        Ok(self.context.get_stream(stream).await?.cached_info().clone())
    }

    /// Says whether NATS had the room.
    async fn limit(&self, mut config: Config, bytes: u64) -> Tried<bool> {
        config.metadata.insert(OWN_LIMIT.to_owned(), bytes.to_string());
        match self.context.update_stream(Config { max_bytes: bytes as i64, ..config }).await.map_err(ClusterError::from)
        {
            Err(error) if error.is_lack_of_room() => Ok(false),
            updated => updated.map(|_| true),
        }
    }

    /// What the account has left for each replica. In a cluster, NATS counts only one replica of a stream that it raises.
    async fn left_in_account(&self, replicas: usize) -> Tried<u64> {
        let account = self.context.query_account().await?;
        let Some(most @ 1..) = account.limits.max_storage else { return Ok(u64::MAX) };
        let mut left = (most as u64).saturating_sub(account.storage) / replicas.max(1) as u64;
        for stream in &self.streams {
            let Info { config, state, .. } = self.info(stream).await?;
            left = left.saturating_sub((config.max_bytes.max(0) as u64).saturating_sub(state.bytes));
        }
        Ok(left)
    }

    /// Gives each stream that has none its share of the store, as in a new cell or one that an older release has made.
    pub async fn share_out(&self) -> Tried<()> {
        let mut lacking = Vec::new();
        for stream in &self.streams {
            lacking.push(lacks_share(&self.info(stream).await?.config));
        }
        if !lacking.contains(&true) {
            return Ok(());
        }
        // No account is told a server's size. The leases' stream can try any, since it holds next to nothing.
        let leases = self.info(&self.streams[0]).await?.config;
        let mut spare = FIRST_BYTES.min(self.left_in_account(leases.num_replicas).await?);
        while spare > 16 * LEAST_BYTES && !self.limit(leases.clone(), spare).await? {
            spare /= 2;
        }
        let sixteenth = (spare / 16).max(LEAST_BYTES);
        self.limit(leases, sixteenth.min(LEASES_BYTES)).await?;
        for ((stream, share), is_lacking) in self.streams.iter().zip([0, 1, 5, 5]).zip(lacking).skip(1) {
            let Info { config, state, .. } = self.info(stream).await?;
            if is_lacking && lacks_share(&config) && !self.limit(config, state.bytes + share * sixteenth).await? {
                tracing::warn!(
                    stream,
                    "JetStream is too full to keep room for the leases; give it more, or delete worlds"
                );
            }
        }
        Ok(())
    }

    /// Raises a stream that has no room for `needed` more bytes. Says whether it has enough.
    async fn raise(&self, stream: &str, needed: u64) -> Tried<bool> {
        for quarters in [12, 4, 2, 1] {
            let Info { config, state, .. } = self.info(stream).await?;
            let Ok(limit) = u64::try_from(config.max_bytes) else { return Ok(true) };
            let is_own = lacks_share(&config) || config.metadata.get(OWN_LIMIT) == Some(&limit.to_string());
            if !is_own || state.bytes + needed + limit / 4 < limit {
                return Ok(true);
            }
            let more = limit.max(needed) * quarters / 4;
            if more <= self.left_in_account(config.num_replicas).await? && self.limit(config, limit + more).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gets more room for the streams that are nearly full, as far as NATS has it. A write of `needed` bytes has just failed.
    pub async fn make(&self, needed: usize) {
        let mut refused = self.refused.lock().await;
        if refused.is_some_and(|when| when.elapsed() < REST) {
            return;
        }
        *refused = None;
        for (stream, needed) in self.streams.iter().zip([0, 0, needed as u64, needed.min(PIECE_BYTES) as u64]) {
            if !self.raise(stream, needed).await.unwrap_or(false) {
                *refused = Some(Instant::now());
            }
        }
    }

    /// Tries a write of about `bytes`, and if there is no room for it, once more after asking for that.
    pub async fn write<T, F: Future<Output = Tried<T>>>(&self, bytes: usize, attempt: impl Fn() -> F) -> Tried<T> {
        match attempt().await {
            Err(error) if error.is_lack_of_room() => {
                self.make(bytes).await;
                attempt().await
            }
            done => done,
        }
    }
}

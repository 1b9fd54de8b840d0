//! Which workers live and who owns each world: two buckets, and this process's copy of them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use async_nats::jetstream::Context;
use async_nats::jetstream::kv::Store;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use cuework_config::{Name, fold};
use cuework_systems::SIMULATION_VERSION;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};

use super::cell::found;
use super::{FORMAT_VERSION, Tried};
use crate::wire::encode;

/// The record of a deleted world stays this long, so that every copy hears of it.
const TOMBSTONE_TTL: Duration = Duration::from_secs(600);

/// A worker runs worlds of its own versions, and takes over those of older ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Versions {
    pub format_version: u32,
    pub simulation_version: u32,
}

/// A world's entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct WorldRecord {
    pub name: Name,
    /// The id of the world's log. A later world of the same name has another.
    pub id: String,
    /// An older world has a lower one.
    pub rank: u64,
    pub scene: Name,
    /// Whether the world starts paused.
    pub paused: bool,
    #[serde(flatten)]
    pub versions: Versions,
    pub owner: Option<String>,
    /// Whether it has been found not to have begun, by a worker without its scene.
    pub needs_scene: bool,
    pub is_ended: bool,
    #[serde(skip)]
    pub revision: u64,
}

/// A worker's entry, which is its lease on all its worlds. NATS removes one that is not renewed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Offer {
    pub scenes: Vec<Name>,
    pub capacity: u32,
    #[serde(flatten)]
    pub versions: Versions,
    pub is_draining: bool,
    /// Whether it has `--paused`.
    pub paused: bool,
    #[serde(skip)]
    pub revision: u64,
}

#[derive(Default)]
pub(super) struct View {
    /// By worker.
    pub offers: BTreeMap<String, Offer>,
    /// By [`key_of`] their names.
    pub records: BTreeMap<String, WorldRecord>,
    /// The keys of the records that have ended, and when that was heard.
    tombstones: BTreeMap<String, Instant>,
    /// The last that has been read of the workers, and of the worlds.
    revisions: [u64; 2],
    /// When the last reading that succeeded began.
    pub read: Option<Instant>,
}

pub(super) struct Directory {
    workers: Store,
    worlds: Store,
    view: watch::Sender<View>,
    /// When the last reading began, and how it went.
    attempt: Mutex<(Instant, Tried<()>)>,
}

impl Versions {
    pub const OWN: Self = Self { format_version: FORMAT_VERSION, simulation_version: SIMULATION_VERSION };

    pub fn can_open(self, stored: Self) -> bool {
        self.format_version >= stored.format_version && self.simulation_version >= stored.simulation_version
    }
}

fn key_of(name: &Name) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(fold(name.as_str()))
}

impl View {
    /// The records that have not ended.
    pub fn worlds(&self) -> impl Iterator<Item = &WorldRecord> {
        self.records.values().filter(|record| !record.is_ended)
    }

    pub fn world(&self, name: &Name) -> Option<&WorldRecord> {
        self.records.get(&key_of(name)).filter(|record| !record.is_ended)
    }

    /// The world's owner, if that worker has a lease.
    pub fn host_of<'a>(&self, record: &'a WorldRecord) -> Option<&'a str> {
        record.owner.as_deref().filter(|&owner| self.offers.contains_key(owner))
    }

    /// Whether it has not been changed since.
    pub fn has(&self, record: &WorldRecord) -> bool {
        self.world(&record.name).is_some_and(|own| own.revision == record.revision)
    }

    pub fn next_rank(&self) -> u64 {
        self.records.values().map(|record| record.rank + 1).max().unwrap_or(0)
    }

    /// The ended records that every copy has heard of by now.
    pub fn forgettable(&self) -> impl Iterator<Item = &WorldRecord> {
        self.tombstones
            .iter()
            .filter(|(_, heard)| heard.elapsed() > TOMBSTONE_TTL)
            .filter_map(|(key, _)| self.records.get(key))
    }

    fn note(&mut self, key: String, record: Option<WorldRecord>) {
        match record.as_ref().is_some_and(|record| record.is_ended) {
            true => self.tombstones.insert(key.clone(), Instant::now()),
            false => self.tombstones.remove(&key),
        };
        match record {
            Some(record) => self.records.insert(key, record),
            None => self.records.remove(&key),
        };
    }
}

/// The value of an entry, or `None` if its key was deleted or it cannot be read.
fn value_of<T: DeserializeOwned>(message: &StreamMessage) -> Option<T> {
    let warn = |error: &_| tracing::warn!(subject = %message.subject, %error, "an entry in NATS cannot be read");
    (!message.payload.is_empty()).then(|| serde_json::from_slice(&message.payload).inspect_err(warn).ok()).flatten()
}

fn record_of(message: &StreamMessage) -> Option<WorldRecord> {
    value_of(message).map(|record| WorldRecord { revision: message.sequence, ..record })
}

#[derive(Default)]
struct News {
    /// The entries that were read, with their keys.
    entries: Vec<(String, StreamMessage)>,
    /// The revision of the oldest that NATS had before those were read.
    oldest: u64,
    /// Whether it has less than was read before, as after a backup has been restored.
    is_rewound: bool,
}

async fn news(bucket: &Store, mut revision: u64) -> Tried<News> {
    let (state, all) = (bucket.stream.get_info().await?.state, format!("{}>", bucket.prefix));
    let mut news = News { oldest: state.first_sequence, is_rewound: state.last_sequence < revision, ..News::default() };
    // To the very end, since a renewal meanwhile removes the entry that would have been read.
    let has_any = state.last_sequence > revision;
    while has_any
        && let Some(message) = found(bucket.stream.get_first_raw_message_by_subject(&all, revision + 1).await)?
    {
        revision = message.sequence;
        news.entries.push((message.subject[bucket.prefix.len()..].to_owned(), message));
    }
    Ok(news)
}

impl Directory {
    pub fn new(workers: Store, worlds: Store) -> Self {
        Self { workers, worlds, view: watch::Sender::default(), attempt: Mutex::new((Instant::now(), Ok(()))) }
    }

    pub fn read<T>(&self, read: impl FnOnce(&View) -> T) -> T {
        read(&self.view.borrow())
    }

    /// It changes with every reading.
    pub fn watch(&self) -> watch::Receiver<View> {
        self.view.subscribe()
    }

    /// Brings the copy up to now. Those who ask at the same time share a reading.
    pub async fn refresh(&self) -> Tried<()> {
        let (asked, mut attempt) = (Instant::now(), self.attempt.lock().await);
        if attempt.0 <= asked {
            let began = Instant::now();
            *attempt = (began, self.catch_up(began).await);
        }
        attempt.1.clone()
    }

    async fn catch_up(&self, began: Instant) -> Tried<()> {
        let is_recent = |view: &View| view.read.is_some_and(|read| read.elapsed() < TOMBSTONE_TTL / 2);
        let mut known = self.read(|view| is_recent(view).then_some(view.revisions));
        let (offers, records) = loop {
            let [workers, worlds] = known.unwrap_or_default();
            match tokio::try_join!(news(&self.workers, workers), news(&self.worlds, worlds))? {
                (offers, records) if offers.is_rewound || records.is_rewound => known = None,
                both => break both,
            }
        };
        self.view.send_modify(|view| {
            if known.is_none() {
                *view = View::default();
            }
            for (key, message) in offers.entries {
                view.revisions[0] = message.sequence;
                match value_of(&message) {
                    Some(offer) => view.offers.insert(key, Offer { revision: message.sequence, ..offer }),
                    None => view.offers.remove(&key),
                };
            }
            // Leases end in the order of their renewals, by NATS's clock alone.
            view.offers.retain(|_, offer| offer.revision >= offers.oldest);
            for (key, message) in records.entries {
                view.revisions[1] = message.sequence;
                view.note(key, record_of(&message));
            }
            let old: Vec<_> = view.tombstones.extract_if(.., |_, heard| heard.elapsed() > 2 * TOMBSTONE_TTL).collect();
            old.iter().for_each(|(key, _)| drop(view.records.remove(key)));
            view.read = Some(began);
        });
        Ok(())
    }

    fn subject_of(&self, name: &Name) -> String {
        self.worlds.prefix.clone() + &key_of(name)
    }

    /// The record as NATS has it now, ended or not, and its revision. That is 0 if there has been none.
    pub async fn fetch(&self, name: &Name) -> Tried<(Option<WorldRecord>, u64)> {
        let message = found(self.worlds.stream.get_last_raw_message_by_subject(&self.subject_of(name)).await)?;
        Ok(message.map_or((None, 0), |message| (record_of(&message), message.sequence)))
    }

    /// Writes a record unless another has been written since its `revision`. Says whether it did.
    pub async fn swap(&self, record: &WorldRecord) -> Tried<bool> {
        let Err(error) = self.worlds.update(key_of(&record.name), encode(record).into(), record.revision).await else {
            return Ok(true);
        };
        // Only the answer may have been lost.
        match self.fetch(&record.name).await? {
            (_, revision) if revision == record.revision => Err(error.into()),
            (found, revision) => Ok(found == Some(WorldRecord { revision, ..record.clone() })),
        }
    }

    /// Removes a record that has ended, but not a later one of its name.
    pub async fn forget(&self, record: &WorldRecord) -> Tried<()> {
        self.worlds.stream.purge().filter(self.subject_of(&record.name)).sequence(record.revision + 1).await?;
        let key = key_of(&record.name);
        self.view.send_modify(|view| {
            if view.records.get(&key) == Some(record) {
                view.note(key, None);
            }
        });
        Ok(())
    }

    pub async fn renew(&self, worker: &str, offer: &Offer) -> Tried<()> {
        Ok(self.workers.put(worker, encode(offer).into()).await.map(drop)?)
    }

    /// Writes a message as large as a lease, which is read as one that has been given up.
    pub async fn try_room(&self, context: &Context, me: &str) -> Tried<()> {
        let message = PublishMessage::build().header("KV-Operation", "DEL").header("Padding", "-".repeat(512));
        Ok(context.send_publish(format!("{}{me}", self.workers.prefix), message).await?.await.map(drop)?)
    }

    pub async fn withdraw(&self, worker: &str) -> Tried<()> {
        Ok(self.workers.delete(worker).await?)
    }
}

//! Keeps a world's log in memory, where it serves downloads, the dashboard and restarts after a panic.

use std::collections::{BTreeMap, VecDeque};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Mutex;

use async_trait::async_trait;
use cuework_config::limits::MAX_KEPT_SAVES;
use cuework_systems::Level;

use super::{Head, Keeper, MIN_STEPS, Meta, Past, explain};
use crate::{blocking, lock};
use cuework_io::Log;
use cuework_io::log::{Entry, PIECE_BYTES, Spool, Unpacker, pack};

struct Open {
    spool: Spool,
    head_bytes: usize,
    steps: u64,
}

#[derive(Default)]
struct Contents {
    /// Packed, and oldest first.
    segments: VecDeque<Vec<u8>>,
    open: Option<Open>,
    saves: BTreeMap<String, Vec<u8>>,
}

pub(crate) struct MemoryStore {
    budget: usize,
    contents: Mutex<Contents>,
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    pack(bytes, PIECE_BYTES).flatten().collect()
}

impl MemoryStore {
    pub fn new(budget: u64) -> Self {
        Self { budget: usize::try_from(budget).unwrap_or(usize::MAX), contents: Mutex::default() }
    }
}

#[async_trait]
impl Keeper for MemoryStore {
    async fn write_meta(&self, _: Meta) -> Result<(), String> {
        Ok(())
    }

    async fn begin(&self, head: Head) -> Result<(), String> {
        let (spool, segment) = blocking(move || {
            let (mut spool, mut bytes) = Spool::new(&head.level);
            bytes.extend(spool.write(head.into_entries()));
            (spool, packed(&bytes))
        })
        .await;
        let (contents, head_bytes) = (&mut *lock(&self.contents), segment.len());
        // Room is left for the new segment to fill up.
        let mut used = 2 * head_bytes.max(self.budget / 8) + contents.segments.iter().map(Vec::len).sum::<usize>();
        while let Some(oldest) = contents.segments.pop_front_if(|_| used > self.budget) {
            used -= oldest.len();
        }
        if let Some(last) = contents.segments.back_mut() {
            last.shrink_to_fit();
        }
        contents.segments.push_back(segment);
        contents.open = Some(Open { spool, head_bytes, steps: 0 });
        Ok(())
    }

    async fn append(&self, entries: Vec<Entry>, _: bool) -> Result<bool, String> {
        let Contents { segments, open, .. } = &mut *lock(&self.contents);
        let (open, segment) = open.as_mut().zip(segments.back_mut()).ok_or("has ended the log")?;
        open.steps += entries.iter().filter(|entry| matches!(entry, Entry::Step { .. })).count() as u64;
        segment.extend(packed(&open.spool.write(entries)));
        // A large scene is not packed again for every little log.
        let added = segment.len() - open.head_bytes;
        Ok(added >= open.head_bytes && (open.steps >= MIN_STEPS || added >= self.budget / 8))
    }

    async fn finish(&self) {
        lock(&self.contents).open = None;
    }

    async fn latest(&self, _: Option<Level>) -> Result<Log, String> {
        self.finish().await;
        let segment = lock(&self.contents).segments.back().cloned().unwrap_or_default();
        blocking(move || Log::read("".as_ref(), Unpacker::new(segment))).await.map_err(explain)
    }

    async fn keep_save(&self, name: &str, save: Vec<u8>) -> Result<Option<PathBuf>, String> {
        let saves = &mut lock(&self.contents).saves;
        if saves.len() == MAX_KEPT_SAVES {
            saves.pop_first();
        }
        saves.insert(name.to_owned(), save);
        Ok(None)
    }

    async fn kept_save(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(lock(&self.contents).saves.get(name).cloned())
    }

    async fn keep_failure(&self) -> Option<String> {
        None
    }

    async fn history(&self) -> Past {
        let segments = lock(&self.contents).segments.clone().into_iter();
        let readers =
            segments.map(|segment| (PathBuf::new(), Box::new(Unpacker::new(segment)) as Box<dyn Read + Send>));
        Box::pin(std::future::ready(Ok(readers.collect())))
    }
}

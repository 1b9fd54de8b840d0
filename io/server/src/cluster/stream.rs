//! A world's log as NATS has it, and how it is read and erased.
//!
//! A segment is its scene's object, its checkpoint's object and then its messages. Unpacked and put end to end, they are a
//! log that is cut short.

use std::io::Read;

use async_nats::jetstream::message::StreamMessage;
use cuework_config::Tick;
use futures_util::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, found};
use super::{ClusterError, Tried};
use crate::access::Seat;
use crate::store::Segments;
use cuework_io::log::Unpacker;

pub(super) const STAMP: &str = "Cuework-Stamp";
/// Segments that are read at the same time.
const READERS: usize = 8;

/// The header of every message.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub writer: String,
    /// The sequence of the world's message before it.
    pub after: u64,
    /// The sequence of the opening of the message's segment, or 0 before the first. An opening has the previous opening's.
    pub segment: u64,
    /// Whether it holds an [`Opening`], and no piece.
    pub opens: bool,
    pub paused: bool,
    pub speed: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seats: Vec<Seat>,
    /// How the world last stood.
    pub tick: Tick,
    pub hash: String,
}

/// What a segment begins with.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Segment {
    /// The sequence of its opening, which that does not know.
    #[serde(default)]
    pub sequence: u64,
    /// The names of its objects.
    pub scene: String,
    pub checkpoint: String,
    /// What its checkpoint and its messages take.
    pub bytes: u64,
}

/// It lists the earlier segments, so that nothing need be searched for.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    #[serde(flatten)]
    pub segment: Segment,
    /// Oldest first.
    pub earlier: Vec<Segment>,
    /// The segments before `earlier` that may not have been deleted yet.
    pub discarded: Vec<Segment>,
}

/// A log's last message.
#[derive(Clone, Default)]
pub(super) struct End {
    pub sequence: u64,
    pub stamp: Stamp,
}

impl End {
    fn of(message: &StreamMessage) -> Tried<Self> {
        let stamp = serde_json::from_str(message.headers.get(STAMP).map_or("", |value| value.as_str()))?;
        Ok(Self { sequence: message.sequence, stamp })
    }

    /// The sequence of the last opening.
    pub fn segment(&self) -> u64 {
        if self.stamp.opens { self.sequence } else { self.stamp.segment }
    }
}

/// The log of one world.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub cell: &'a Cell,
    pub id: &'a str,
}

impl Subject<'_> {
    pub fn name(self) -> String {
        format!("{}.log.{}", self.cell.name, self.id)
    }

    /// The name of the object that has a save which the world has kept.
    pub fn kept_save(self, name: &str) -> String {
        format!("{}/kept-{name}", self.id)
    }

    /// The end of the subject, whose sequence is 0 if there is no message.
    pub async fn end(self) -> Tried<End> {
        let last = found(self.cell.logs.get_last_raw_message_by_subject(&self.name()).await)?;
        last.as_ref().map_or(Ok(End::default()), End::of)
    }

    /// The segments that are kept, oldest first, and those that were discarded.
    pub async fn segments(self, end: &End) -> Tried<(Vec<Segment>, Vec<Segment>)> {
        let sequence @ 1.. = end.segment() else { return Ok(<_>::default()) };
        let message = self.cell.logs.get_raw_message(sequence).await?;
        let Opening { segment, mut earlier, discarded } = serde_json::from_slice(&message.payload)?;
        earlier.push(Segment { sequence, ..segment });
        Ok((earlier, discarded))
    }

    /// A segment as far as `end`, and what it takes. None if one of its objects is missing.
    pub async fn read(self, segment: &Segment, end: u64) -> Tried<Option<(Box<dyn Read + Send>, u64)>> {
        let objects = &self.cell.objects;
        let (Some(mut packed), Some(checkpoint)) =
            tokio::try_join!(objects.get(&segment.scene), objects.get(&segment.checkpoint))?
        else {
            return Ok(None);
        };
        let (subject, scene_bytes, mut last) = (self.name(), packed.len(), segment.sequence);
        packed.extend(checkpoint);
        while last < end {
            let next = found(self.cell.logs.get_first_raw_message_by_subject(&subject, last + 1).await)?;
            let message = next.ok_or_else(|| ClusterError("the log ends early".to_owned()))?;
            let End { sequence, stamp } = End::of(&message)?;
            match stamp.after == last {
                false => return Ok(None),
                true if stamp.opens => break,
                true => packed.extend(&message.payload),
            }
            last = sequence;
        }
        let bytes = (packed.len() - scene_bytes) as u64;
        Ok(Some((Box::new(Unpacker::new(packed)), bytes)))
    }

    /// All that is kept up to `end`, but for a segment that is discarded meanwhile.
    pub async fn history(self, end: &End) -> Tried<Segments> {
        let read = |segment: Segment| async move {
            let name = format!("{}.mcap", segment.sequence).into();
            Tried::Ok(self.read(&segment, end.sequence).await?.map(|(bytes, _)| (name, bytes)))
        };
        let segments = futures_util::stream::iter(self.segments(end).await?.0).map(read).buffered(READERS);
        Ok(segments.try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    /// Deletes segments, and the messages before a sequence.
    pub async fn discard(self, segments: &[Segment], before: u64) -> Tried<()> {
        for segment in segments {
            self.cell.objects.delete(&segment.checkpoint).await?;
        }
        Ok(self.cell.logs.purge().filter(self.name()).sequence(before).await.map(drop)?)
    }

    /// The messages go first. With them gone, no write that expects one can land.
    pub async fn erase(self) -> Tried<()> {
        self.cell.logs.purge().filter(self.name()).await?;
        self.cell.objects.clear(self.id).await
    }
}

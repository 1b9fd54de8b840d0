//! A world's log as NATS has it, and how it is read and erased.
//!
//! A segment is its scene's object, its checkpoint's object and then its messages. Unpacked and put end to end, they are a
//! log that is cut short.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

use async_nats::jetstream::message::StreamMessage;
use cuework_config::Tick;
use futures_util::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, found};
use super::{Tried, Trouble};
use crate::server::store::Segments;

pub(super) const STAMP: &str = "Cuework-Stamp";
/// Of a message before it is packed. NATS takes a mebibyte unless it is told otherwise.
const PIECE_BYTES: usize = 256 << 10;
/// Segments that are read at the same time.
const READERS: usize = 8;

/// The header of every message.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub writer: String,
    /// The sequence of the world's message before it.
    pub after: u64,
    /// That of its segment's opening, or 0 before the first. An opening has that of the one before.
    pub segment: u64,
    /// Whether it holds an [`Opening`], and no piece.
    pub opens: bool,
    pub paused: bool,
    pub speed: f64,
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
    /// Those before them that may not have been deleted yet.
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

/// Each piece has its packed length and then an LZ4 block, so that any number can follow each other.
pub(super) fn pack(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let blocks = bytes.chunks(PIECE_BYTES).map(lz4_flex::block::compress);
    blocks.map(|block| [&(block.len() as u32).to_le_bytes()[..], &block].concat())
}

/// Unpacks pieces one at a time, since a long history is large.
struct Unpacker {
    packed: VecDeque<u8>,
    piece: Cursor<Vec<u8>>,
}

impl Read for Unpacker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 && !self.packed.is_empty() {
            let (mut length, mut block, piece) = ([0; 4], Vec::new(), self.piece.get_mut());
            self.packed.read_exact(&mut length)?;
            self.packed.by_ref().take(u32::from_le_bytes(length).into()).read_to_end(&mut block)?;
            // No byte of a block stands for more than 255.
            piece.resize(PIECE_BYTES.min(255 * block.len()), 0);
            let length = lz4_flex::block::decompress_into(&block, piece).map_err(io::Error::other)?;
            piece.truncate(length);
            self.piece.set_position(0);
        }
        self.piece.read(buffer)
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

    /// Its sequence is 0 if there is none.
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
            let message = next.ok_or_else(|| Trouble("the log ends early".to_owned()))?;
            let End { sequence, stamp } = End::of(&message)?;
            match stamp.after == last {
                false => return Ok(None),
                true if stamp.opens => break,
                true => packed.extend(&message.payload),
            }
            last = sequence;
        }
        let bytes = (packed.len() - scene_bytes) as u64;
        Ok(Some((Box::new(Unpacker { packed: packed.into(), piece: Cursor::default() }), bytes)))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        Unpacker { packed: packed.to_vec().into(), piece: Cursor::default() }.read_to_end(&mut bytes).map(|_| bytes)
    }

    #[test]
    fn pieces_unpack_to_what_was_packed() {
        let parts = [vec![0; 3 * PIECE_BYTES], vec![7], (0..PIECE_BYTES + 1).map(|at| (at * at / 7) as u8).collect()];
        let packed: Vec<_> = parts.iter().flat_map(|part| pack(part)).flatten().collect();
        assert_eq!(unpack(&packed).unwrap(), parts.concat());
    }

    #[test]
    fn a_piece_that_lies_is_an_error() {
        let bomb = lz4_flex::block::compress(&vec![0; 2 * PIECE_BYTES]);
        assert!(unpack(&[&[255; 4], &bomb[..]].concat()).is_err());
        assert!(unpack(&[1, 0]).is_err());
    }
}

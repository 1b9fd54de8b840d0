//! Reads a stored segment around its damage, and says so if that would lose anything that was acknowledged.
//!
//! Each chunk has a checksum, each message a sequence number, and after each chunk MCAP lists its messages by channel. So the
//! sound chunks can be found, the gaps counted, and mostly it is known what a gap held.

use std::ops::Range;
use std::path::Path;

use cuework_actors::workers::Tuning;
use cuework_config::{Bundle, Scene, Tick};
use mcap::MAGIC;
use mcap::records::op;

use super::reader::{Contents, Logged, long_part};
use super::writer::TOPICS;
use super::{
    CHECKPOINTS, COMMANDS, KEYS, Log, Manifest, RESTORES, Replay, SCENES, STEPS, StepRecord, content_hash, hexadecimal,
};
use crate::error::FileError;
use crate::save;

/// From the start of a chunk's record to its contents.
const CHUNK_HEAD_BYTES: usize = 49;
/// From the start of a message index's record to its entries, and then the size of each entry.
const INDEX_HEAD_BYTES: usize = 15;
const INDEX_ENTRY_BYTES: usize = 16;
/// How the record after the last chunk of a finished log begins.
const DATA_END: [u8; 9] = [op::DATA_END, 4, 0, 0, 0, 0, 0, 0, 0];
const REMEDY: &str =
    "put a copy of it back, or start the server with --allow-state-loss to go on from before the damage";

struct Message<'a> {
    channel: u16,
    sequence: u32,
    nanoseconds: u64,
    data: &'a [u8],
}

/// A chunk whose checksum holds.
struct Chunk<'a> {
    /// The bytes of the chunk, and of the message indexes that follow it.
    span: Range<usize>,
    messages: Vec<Message<'a>>,
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn length_at(bytes: &[u8], offset: usize) -> Option<usize> {
    usize::try_from(u64::from_le_bytes(field(bytes, offset)?)).ok()
}

/// The contents of the chunk that `bytes` begin with, if they are all there. Two of its three lengths must agree.
fn chunk_contents(bytes: &[u8]) -> Option<&[u8]> {
    let (outer, unpacked, inner) =
        (length_at(bytes, 1)?.wrapping_sub(40), length_at(bytes, 25)?, length_at(bytes, 41)?);
    let length =
        if unpacked == outer || unpacked == inner { unpacked } else { Some(outer).filter(|_| outer == inner)? };
    bytes.get(CHUNK_HEAD_BYTES..)?.get(..length).filter(|contents| !contents.is_empty())
}

fn chunk_at(bytes: &[u8], start: usize) -> Option<Chunk<'_>> {
    let checksum = u32::from_le_bytes(field(bytes, start + 33)?);
    let mut records = chunk_contents(&bytes[start..]).filter(|records| crc32fast::hash(records) == checksum)?;
    let (end, mut messages) = (start + CHUNK_HEAD_BYTES + records.len(), Vec::new());
    while let Some(&opcode) = records.split_off_first() {
        let record = long_part(&mut records)?;
        if opcode == op::MESSAGE {
            messages.push(Message {
                channel: u16::from_le_bytes(field(record, 0)?),
                sequence: u32::from_le_bytes(field(record, 2)?),
                nanoseconds: u64::from_le_bytes(field(record, 6)?),
                data: record.get(22..)?,
            });
        }
    }
    let channels = std::collections::BTreeSet::from_iter(messages.iter().map(|message| message.channel));
    let lists = INDEX_HEAD_BYTES * channels.len() + INDEX_ENTRY_BYTES * messages.len();
    Some(Chunk { span: start..bytes.len().min(end + lists), messages })
}

/// The sound chunks from `offset` on.
fn chunks(bytes: &[u8], mut offset: usize) -> Vec<Chunk<'_>> {
    let mut chunks = Vec::new();
    while let Some(chunk) = (offset..bytes.len()).find_map(|start| chunk_at(bytes, start)) {
        offset = chunk.span.end;
        chunks.push(chunk);
    }
    chunks
}

/// The topic of the list of messages that `bytes` begin with, and their number.
fn index(bytes: &[u8]) -> Option<(&'static str, usize)> {
    let (outer, inner) = (length_at(bytes, 1)?, u32::from_le_bytes(field(bytes, 11)?) as usize);
    let (topic, _) = TOPICS.get(usize::from(u16::from_le_bytes(field(bytes, 9)?)).checked_sub(1)?)?;
    let is_sound =
        bytes[0] == op::MESSAGE_INDEX && inner + 6 == outer && inner > 0 && inner.is_multiple_of(INDEX_ENTRY_BYTES);
    is_sound.then_some((topic, inner / INDEX_ENTRY_BYTES))
}

/// How many messages of these topics the lists in a damaged stretch name.
fn listed(stretch: &[u8], topics: &[&str]) -> usize {
    let lists = (0..stretch.len()).filter_map(|start| index(&stretch[start..]));
    lists.filter(|(topic, _)| topics.contains(topic)).map(|(_, count)| count).sum()
}

/// Whether what follows the last sound chunk may have held commands that were acknowledged. A write that a crash has torn
/// was not.
fn may_hold_commands(tail: &[u8]) -> bool {
    listed(tail, &[COMMANDS, SCENES]) > 0
        || match chunk_contents(tail).map(|contents| &tail[CHUNK_HEAD_BYTES + contents.len()..]) {
            // The list of commands would be the first. A crash can leave zeros where the end of a write should be.
            Some(lists) => {
                index(lists).is_none() && lists.len() >= INDEX_HEAD_BYTES && lists.iter().any(|&byte| byte != 0)
            }
            None => tail.ends_with(MAGIC) && !tail.starts_with(&DATA_END),
        }
}

/// Reads the attachments as far as they are sound, and gives the offset that it has got to.
fn read_scene(bytes: &[u8], contents: &mut Contents) -> Result<usize, crate::error::Flaw> {
    let (mut rest, mut offset) = (bytes.get(MAGIC.len()..).unwrap_or_default(), 0);
    while !contents.has_scene()
        && let Some(&opcode) = rest.split_off_first()
        && let Some(record) = long_part(&mut rest)
    {
        match contents.add(opcode, record) {
            Err(flaw) if contents.is_foreign => return Err(flaw),
            Err(_) => break,
            Ok(()) => offset = bytes.len() - rest.len(),
        }
    }
    Ok(if contents.has_scene() { offset } else { 0 })
}

/// Takes `scene` for the one that the segment began with, which remains to be shown.
fn assume_scene(contents: &mut Contents, scene: &Scene) {
    let Bundle { entry, files, aliases, systems } = scene.bundle.clone();
    // With no manifest, its hashes are of no known version.
    let known = contents.manifest.take().unwrap_or(Manifest { tick_rate: scene.rate.0, ..Manifest::default() });
    contents.manifest = Some(Manifest { entry, aliases, systems, files: Vec::new(), ..known });
    contents.assets.extend(files.values().map(|bytes| (content_hash(bytes), bytes.clone())));
    contents.bundle.files = files;
}

/// Adds steps with no hashes up to `tick`, in place of lost ones. There are at most `most`.
fn fill_steps(contents: &mut Contents, tick: Tick, most: usize) {
    let next = contents.entries.iter().rev().find_map(|entry| match entry {
        Logged::Step(step, _) => Some(step.tick + 1),
        Logged::Restore(tick, _) => Some(*tick),
        _ => None,
    });
    for tick in (next.unwrap_or(0)..tick).take(most) {
        let commands = std::mem::take(&mut contents.commands);
        contents.entries.push(Logged::Step(StepRecord { tick, digests: <_>::default() }, commands));
    }
}

impl Log {
    /// Whether a save among the entries from `doubt` on makes up for all before. `served` stands in for a reload that is lost.
    fn is_vouched_by_save(&mut self, doubt: usize, served: Option<&Scene>) -> bool {
        let last = self.entries.iter().enumerate().skip(doubt).rev().find_map(|(position, entry)| match entry {
            Logged::Restore(_, save) => Some((position, save::fingerprint(save)?)),
            _ => None,
        });
        let Some((position, fingerprint)) = last else { return false };
        let reloaded = self.entries[..position].iter().rev().find_map(|entry| match entry {
            Logged::Reload(Ok(bundle)) => Some(bundle),
            _ => None,
        });
        if reloaded.unwrap_or(&self.bundle).fingerprint() == fingerprint {
            return true;
        }
        let Some(scene) = served.filter(|scene| scene.fingerprint == fingerprint) else { return false };
        self.entries.insert(position, Logged::Reload(Ok(scene.bundle.clone())));
        true
    }

    /// Whether it plays from its last checkpoint to the hashes of its last step, which must come after `doubt`.
    fn is_vouched_by_hashes(&self, doubt: usize) -> bool {
        let last = self.entries.iter().skip(doubt).rev().find_map(|entry| match entry {
            Logged::Step(step, _) if !step.digests.is_empty() => Some(step),
            _ => None,
        });
        let Some(last) = last.filter(|_| self.other_version().is_none()) else { return false };
        let Ok(mut replay) = Replay::new(self.clone(), Tuning::new(1), Tick::MAX) else { return false };
        while let Ok(true) = replay.step(last.tick + 1, &mut Vec::new()) {}
        replay.session.engine.check().is_ok() && hexadecimal(&replay.session.engine.digests()) == last.digests
    }
}

/// The segment in `bytes`, with all that was acknowledged. `served` is the world's scene as the server has it.
///
/// The log's `damage` says what it has been read around.
pub fn repair(path: &Path, bytes: &[u8], served: Option<&Scene>) -> Result<Log, FileError> {
    let refuse = |why: &str| FileError::new(path, (format!("the log is damaged, and {why}"), REMEDY));
    let no_scene = || refuse("its copy of the scene is lost");
    let mut contents = Contents::default();
    let mut end = read_scene(bytes, &mut contents).map_err(|flaw| FileError::new(path, flaw))?;
    // The entries before this one cannot be trusted by themselves.
    let mut doubt = (!contents.has_scene()).then_some(0);
    if doubt.is_some() {
        assume_scene(&mut contents, served.ok_or_else(no_scene)?);
    }
    contents.topics.extend((1..).zip(TOPICS.map(|(topic, _)| topic.to_owned())));
    let rate = u128::from(contents.manifest.as_ref().map_or(1, |manifest| manifest.tick_rate));

    // Commands that wait for a step are in no save, so only a later step shows that none was in a gap.
    let mut needs_step = false;
    let (mut sequence, mut is_damaged, mut is_closed) = (0, doubt.is_some(), false);
    for Chunk { span, messages } in chunks(bytes, end) {
        if let Some(first) = messages.first()
            && let missing @ 1.. = first.sequence.saturating_sub(sequence + 1) as usize
        {
            is_damaged = true;
            fill_steps(&mut contents, (u128::from(first.nanoseconds) * rate).div_ceil(1_000_000_000) as Tick, missing);
            if listed(&bytes[end..span.start], &[STEPS, CHECKPOINTS, KEYS]) != missing {
                doubt = Some(contents.entries.len());
                needs_step = true;
            }
        }
        for message in messages {
            contents.message(message.channel, message.data).map_err(|flaw| FileError::new(path, flaw))?;
            let topic = contents.topics.get(&message.channel).map(String::as_str);
            needs_step &= topic != Some(STEPS);
            // A save that does not begin a segment ends it.
            is_closed = topic == Some(RESTORES) && message.sequence > 1;
            sequence = message.sequence;
        }
        end = span.end;
    }
    if needs_step || (!is_closed && may_hold_commands(&bytes[end..])) {
        return Err(refuse("commands that were acknowledged may have been in that part"));
    }
    let mut log = contents.into_log(path).ok_or_else(no_scene)?;
    if doubt.is_some_and(|doubt| !log.is_vouched_by_save(doubt, served) && !log.is_vouched_by_hashes(doubt)) {
        return Err(refuse("no later save or checkpoint makes up for that part"));
    }
    log.damage = is_damaged.then(|| ("a part of the log is damaged".to_owned(), REMEDY));
    Ok(log)
}

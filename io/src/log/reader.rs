//! MCAP to entries. The whole log is checked before any of it is played.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuework_config::{Bundle, Tick};
use cuework_systems::SIMULATION_VERSION;
use cuework_systems::protocol::{Command, is_built_in_command, parse_script};
use cuework_systems::system::registered_version;
use mcap::records::{Record, op};
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};
use mcap::{MAGIC, McapError};

use super::{
    ASSETS, Asset, AssetRecord, CHECKPOINTS, COMMANDS, FORMAT_VERSION, KEYS, MANIFEST, Manifest, RESTORES, ROLLBACKS,
    SCENE_FOLDER, SCENES, STEPS, SceneRecord, StepRecord, content_hash, migrate,
};
use crate::error::{FileError, Flaw, damaged, lacks_command, lacks_systems, too_new};

const BLOCK_BYTES: usize = 1 << 20;
/// Far beyond any real record. Lengths are never trusted to allocate, so this only keeps their sums from overflowing.
const MAX_RECORD_BYTES: usize = usize::MAX >> 2;
/// An attachment with an empty name, type and body. mcap panics on a shorter one.
const LEAST_ATTACHMENT_BYTES: usize = 36;

/// What a log holds, as it is read. [`Entry`](super::Entry) explains each.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum Logged {
    Step(StepRecord, Vec<Command>),
    Checkpoint(Tick, Vec<u8>),
    Restore(Tick, Vec<u8>),
    Rollback(Tick, Vec<u8>),
    Forget,
    Asset(Asset),
    Reload(Result<Bundle, String>),
    /// A sound command of the next step that this program cannot decode, by its `cmd`. Only playing that step fails.
    Foreign(String),
}

/// A log that has been read and found sound.
#[derive(Clone)]
pub struct Log {
    pub(super) path: PathBuf,
    /// The scene that it begins with.
    pub bundle: Bundle,
    /// All that happened, in order.
    pub entries: Vec<Logged>,
    /// The simulation version that wrote it.
    pub simulation_version: u32,
    /// Whether it ends early, as after a crash.
    pub is_cut: bool,
    /// Steps a second, which its messages' times are counted in.
    pub tick_rate: u32,
    /// The commands that a server had promised to the step after the last.
    pub pending: Vec<Command>,
    /// The keys of the requests that a server had answered, each with its tick.
    pub keys: Vec<(u64, Tick)>,
    /// Why the rest could not be read, for a log that has been salvaged.
    pub damage: Option<Flaw>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub manifest: Option<Manifest>,
    /// Whether it is sound, but has a format or a system that this program does not know.
    pub is_foreign: bool,
    pub bundle: Bundle,
    pub topics: BTreeMap<u16, String>,
    /// By hash.
    pub assets: BTreeMap<String, Arc<[u8]>>,
    /// The commands of a step that has not been seen yet.
    pub commands: Vec<Command>,
    pub entries: Vec<Logged>,
    keys: Vec<(u64, Tick)>,
}

fn not_a_log() -> Flaw {
    ("this is not a Cuework log".to_owned(), "give a file that `--record` wrote; a save is for `--load`")
}

impl Log {
    /// Whether the file at `path` begins as a log does.
    pub fn is_at(path: &Path) -> bool {
        crate::Folder::begins_with(path, MAGIC)
    }

    /// Reads and checks the log at `path`.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::read(path, File::open(path).map_err(|error| FileError::reading(path, "log", error))?)
    }

    /// Reads a log from any source, which messages call `path`.
    pub fn read(path: &Path, source: impl Read) -> Result<Self, FileError> {
        let log = Self::salvage(path, source)?;

        log.damage.clone().map_or(Ok(log), |flaw| Err(FileError::new(path, flaw)))
    }

    /// Fails if it has a command that this program cannot decode.
    pub fn check_commands(&self) -> Result<(), FileError> {
        self.entries.iter().try_for_each(|entry| match entry {
            Logged::Foreign(name) => Err(FileError::new(&self.path, lacks_command(name))),
            _ => Ok(()),
        })
    }

    /// What it was written by another version of, if anything. Its hashes and checkpoints then mean nothing here.
    pub fn other_version(&self) -> Option<String> {
        if self.simulation_version != SIMULATION_VERSION {
            return Some(format!("simulation version {}, not {SIMULATION_VERSION}", self.simulation_version));
        }
        let reloaded = self.entries.iter().filter_map(|entry| match entry {
            Logged::Reload(Ok(bundle)) => Some(bundle),
            _ => None,
        });
        reloaded.chain([&self.bundle]).flat_map(|bundle| &bundle.systems).find_map(|(name, logged)| {
            let own = registered_version(name).filter(|own| own != logged)?;
            Some(format!("version {logged} of the system `{name}`, not {own}"))
        })
    }

    /// Reads a log as far as it is sound, provided that its scene is.
    pub fn salvage(path: &Path, file: impl Read) -> Result<Self, FileError> {
        Self::salvage_or(path, file, None)
    }

    /// [`Log::salvage`], with another `remedy` for a log whose scene is ruined.
    pub fn salvage_or(path: &Path, mut file: impl Read, remedy: Option<&'static str>) -> Result<Self, FileError> {
        let unreadable = |error| FileError::reading(path, "log", error);
        let refuse = |(cause, help)| FileError::new(path, (cause, remedy.unwrap_or(help)));
        let options = LinearReaderOptions::default()
            .with_emit_chunks(true)
            .with_validate_data_section_crc(true)
            .with_validate_summary_section_crc(true)
            .with_check_finishes_after_end_magic(true)
            .with_record_length_limit(MAX_RECORD_BYTES);
        let (mut reader, mut contents) = (LinearReader::new_with_options(options), Contents::default());
        let (mut tail, mut total, mut is_cut, mut damage) = (Vec::new(), 0, false, None);
        while damage.is_none()
            && let Some(event) = reader.next_event()
        {
            match event {
                Ok(LinearReadEvent::ReadRequest(_)) => {
                    let block = reader.insert(BLOCK_BYTES);
                    let count = file.read(block).map_err(unreadable)?;
                    tail.extend(&block[count.saturating_sub(MAGIC.len())..count]);
                    total += count;
                    reader.notify_read(count);
                }
                Ok(LinearReadEvent::Record { opcode: op::CHUNK, data }) => damage = contents.add_chunk(data).err(),
                Ok(LinearReadEvent::Record { opcode, data }) => damage = contents.add(opcode, data).err(),
                // A log that has its end mark is whole, so a record that runs past it has a damaged length.
                Err(McapError::UnexpectedEof) if total <= MAGIC.len() || !tail.ends_with(MAGIC) => {
                    is_cut = true;
                    break;
                }
                Err(McapError::BadMagic) if contents.manifest.is_none() => return Err(refuse(not_a_log())),
                Err(error) => damage = Some(damaged("log", error)),
            }
        }
        if let Some(flaw) = damage.take_if(|_| contents.is_foreign) {
            return Err(FileError::new(path, flaw));
        }
        match contents.into_log(path) {
            Some(log) => Ok(Self { is_cut, damage, ..log }),
            None if is_cut => Err(refuse((
                "the log is cut short inside its scene, so none of it can be replayed".to_owned(),
                "record it again",
            ))),
            None => Err(refuse(damage.unwrap_or_else(not_a_log))),
        }
    }
}

impl Contents {
    pub fn has_scene(&self) -> bool {
        self.manifest
            .as_ref()
            .is_some_and(|manifest| manifest.files.iter().all(|path| self.bundle.files.contains_key(path)))
    }

    /// The log, or `None` if a part of its scene is missing.
    pub fn into_log(mut self, path: &Path) -> Option<Log> {
        let has_scene = self.has_scene();
        let Manifest { simulation_version, tick_rate, entry, aliases, systems, .. } =
            self.manifest.filter(|_| has_scene)?;
        migrate::mark_utf16(&mut self.bundle);
        Some(Log {
            path: path.to_owned(),
            bundle: Bundle { entry, aliases, systems, ..self.bundle },
            entries: self.entries,
            simulation_version,
            is_cut: false,
            tick_rate: tick_rate.max(1),
            pending: self.commands,
            keys: self.keys,
            damage: None,
        })
    }

    /// mcap would read on past the end of a chunk whose records' lengths are wrong.
    fn add_chunk(&mut self, chunk: &[u8]) -> Result<(), Flaw> {
        let mut records = records_of(chunk)
            .ok_or_else(|| damaged("log", "a chunk is malformed, compressed or has a wrong checksum"))?;
        while let Some(&opcode) = records.split_off_first() {
            self.add(
                opcode,
                long_part(&mut records).ok_or_else(|| damaged("log", "a record is longer than its chunk"))?,
            )?;
        }
        Ok(())
    }

    pub fn add(&mut self, opcode: u8, data: &[u8]) -> Result<(), Flaw> {
        if !matches!(opcode, op::ATTACHMENT | op::CHANNEL | op::MESSAGE) {
            return Ok(());
        }
        if opcode == op::ATTACHMENT && !has_room_for_checksum(data) {
            return Err(damaged("log", "an attachment is malformed"));
        }
        if opcode == op::CHANNEL && holds_its_texts(data).is_none() {
            return Err(damaged("log", "a channel is malformed"));
        }
        match mcap::parse_record(opcode, data).map_err(|error| damaged("log", error))? {
            Record::Attachment { header, data, .. } if header.name == MANIFEST => {
                let version = serde_json::from_slice::<serde_json::Value>(&data)
                    .ok()
                    .and_then(|json| json["format_version"].as_u64());
                if let Some(version) = version.filter(|&version| version > FORMAT_VERSION.into()) {
                    self.is_foreign = true;
                    return Err(too_new("log", version.try_into().unwrap_or(u32::MAX), FORMAT_VERSION));
                }
                let manifest: Manifest = serde_json::from_slice(&data).map_err(|error| damaged("log", error))?;
                self.require(&manifest.systems)?;
                self.manifest = Some(manifest);
            }
            Record::Attachment { header, data, .. } => {
                if let Some(path) = header.name.strip_prefix(SCENE_FOLDER) {
                    let bytes: Arc<[u8]> = data.into();
                    self.assets.insert(content_hash(&bytes), bytes.clone());
                    self.bundle.files.insert(path.to_owned(), bytes);
                }
            }
            Record::Channel(channel) => drop(self.topics.insert(channel.id, channel.topic)),
            Record::Message { header, data } if self.manifest.is_some() => self.message(header.channel_id, &data)?,
            _ => {}
        }
        Ok(())
    }

    /// Fails unless this program has all of `systems`.
    fn require(&mut self, systems: &BTreeMap<String, u32>) -> Result<(), Flaw> {
        let flaw = lacks_systems("log", systems.keys().filter(|name| registered_version(name).is_none()));
        self.is_foreign |= flaw.is_some();
        flaw.map_or(Ok(()), Err)
    }

    pub fn message(&mut self, channel: u16, data: &[u8]) -> Result<(), Flaw> {
        if self.topics.get(&channel).is_some_and(|topic| topic == SCENES)
            && let Ok((SceneRecord { systems, .. }, _)) = headed(data)
        {
            self.require(&systems)?;
        }
        self.decode(channel, data).map_err(|how| damaged("log", how))
    }

    fn decode(&mut self, channel: u16, data: &[u8]) -> Result<(), String> {
        let stamped = || {
            data.split_first_chunk()
                .map(|(tick, rest)| (Tick::from_le_bytes(*tick), rest.to_vec()))
                .ok_or("a snapshot has no tick")
        };
        match self.topics.get(&channel).map(String::as_str) {
            Some(COMMANDS) => {
                let foreign = || {
                    let line: serde_json::Value = serde_json::from_slice(data).ok()?;
                    line["cmd"].as_str().filter(|name| !is_built_in_command(name)).map(str::to_owned)
                };
                match parse_script("", data) {
                    Ok(lines) => self.commands.extend(lines.into_iter().map(|line| line.command)),
                    Err(faults) => {
                        let how = || faults.listed.first().map(|fault| fault.message.clone()).unwrap_or_default();
                        self.entries.push(Logged::Foreign(foreign().ok_or_else(how)?));
                    }
                }
            }
            Some(STEPS) => {
                let step = serde_json::from_slice(data).map_err(|error| error.to_string())?;
                self.entries.push(Logged::Step(step, std::mem::take(&mut self.commands)));
            }
            Some(ASSETS) => {
                let (AssetRecord { path, hash, error }, body) = headed(data)?;
                let bytes = hash.map(|hash| self.assets.entry(hash).or_insert_with(|| body.into()).clone());
                self.entries.push(Logged::Asset((path.into(), bytes.ok_or(error.unwrap_or_default()))));
            }
            Some(SCENES) => {
                let (SceneRecord { entry, files, aliases, systems, error }, mut bodies) = headed(data)?;
                let mut bundle = Bundle { entry, aliases, systems, ..Bundle::default() };
                for (path, hash, length) in files {
                    let body = bodies.split_off(..length).ok_or("a scene's file is cut short")?;
                    bundle.files.insert(path, self.assets.entry(hash).or_insert_with(|| body.into()).clone());
                }
                migrate::mark_utf16(&mut bundle);
                self.entries.push(Logged::Reload(error.map_or(Ok(bundle), Err)));
            }
            Some(KEYS) => {
                let pairs = data.as_chunks::<8>().0.as_chunks().0.iter();
                self.keys.extend(pairs.map(|&[key, tick]| (u64::from_le_bytes(key), Tick::from_le_bytes(tick))));
            }
            Some(CHECKPOINTS) => self.entries.push(stamped().map(|(tick, state)| Logged::Checkpoint(tick, state))?),
            Some(ROLLBACKS) => self.entries.push(match stamped()? {
                (_, save) if save.is_empty() => Logged::Forget,
                (tick, save) => Logged::Rollback(tick, save),
            }),
            Some(RESTORES) => self.entries.push(stamped().map(|(tick, save)| Logged::Restore(tick, save))?),
            _ => {}
        }
        Ok(())
    }
}

/// Takes off bytes that follow their number, which has 64 bits.
pub(super) fn long_part<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
    rest.split_off(..usize::try_from(length).ok()?)
}

/// What a chunk holds after its two times and its size. A checksum of 0 is none.
fn records_of(chunk: &[u8]) -> Option<&[u8]> {
    let (checksum, rest) = chunk.get(24..)?.split_first_chunk()?;
    let no_compression = [0; 4];
    long_part(&mut rest.strip_prefix(&no_compression)?)
        .filter(|records| [0, crc32fast::hash(records)].contains(&u32::from_le_bytes(*checksum)))
}

/// A message's first line, which is JSON, and the bytes after it.
fn headed<T: serde::de::DeserializeOwned>(data: &[u8]) -> Result<(T, &[u8]), String> {
    let (line, body) = data.split_at(data.iter().position(|&byte| byte == b'\n').ok_or("a file has no header")? + 1);
    Ok((serde_json::from_slice(line).map_err(|error| error.to_string())?, body))
}

/// Whether an attachment's two strings leave room for its length and checksum.
fn has_room_for_checksum(data: &[u8]) -> bool {
    let length_at = |at: usize| Some(u32::from_le_bytes(*data.get(at..)?.first_chunk()?) as usize);
    let strings = length_at(16).and_then(|name| name.checked_add(length_at(name.checked_add(20)?)?));
    strings.is_some_and(|strings| strings.saturating_add(LEAST_ATTACHMENT_BYTES) <= data.len())
}

/// Whether a channel has the bytes that its texts claim, which mcap would allocate before it looked.
fn holds_its_texts(channel: &[u8]) -> Option<()> {
    fn part<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
        rest.split_off(..length as usize)
    }
    let rest = &mut channel.get(4..)?;
    let (_topic, _encoding, mut metadata) = (part(rest)?, part(rest)?, part(rest)?);
    while !metadata.is_empty() {
        part(&mut metadata).and(part(&mut metadata))?;
    }
    Some(())
}

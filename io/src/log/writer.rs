//! Entries to MCAP.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use cuework_config::{Bundle, Scene, Tick};
use cuework_systems::protocol::Command;
use cuework_systems::{Digests, SIMULATION_VERSION, State};
use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use mcap::{Attachment, McapResult, WriteOptions};

use super::{
    ASSETS, Asset, AssetRecord, CHECKPOINTS, COMMANDS, CommandRecord, FORMAT_VERSION, Hexadecimal, KEYS, MANIFEST,
    Manifest, PROFILE, RESTORES, ROLLBACKS, SCENE_FOLDER, SCENES, STEPS, SceneRecord, StepRecord, content_hash,
};
use crate::save;

/// What a log is given to write.
pub enum Entry {
    /// Commands for the next step, ahead of it.
    Commands(Tick, Vec<Command>),
    /// The idempotency keys of requests, each with the tick that its commands got.
    Keys(Tick, Vec<(u64, Tick)>),
    /// A step that was taken.
    Step {
        /// The step's number.
        tick: Tick,
        /// The step's commands, unless they were written ahead.
        commands: Vec<Command>,
        /// The hashes after it. None means that it panicked.
        digests: Option<Digests>,
    },
    /// The state after the last step, for seeking.
    Checkpoint(Arc<State>),
    /// A whole save, which the simulation was set to.
    Restore(Tick, Vec<u8>),
    /// A whole save that the simulation was rolled back to, or no bytes for a forgotten future.
    Rollback(Tick, Vec<u8>),
    /// A sound file that a command or a voice names.
    Asset(Tick, Asset),
    /// The files of the scene that was swapped in, or why none was.
    Reload(Tick, Result<Bundle, String>),
}

pub(super) const TOPICS: [(&str, &str); 8] = [
    (COMMANDS, "json"),
    (STEPS, "json"),
    (CHECKPOINTS, "cuework-exact"),
    (RESTORES, "cuework-save"),
    (ASSETS, "cuework-asset"),
    (SCENES, "cuework-scene"),
    (ROLLBACKS, "cuework-save"),
    (KEYS, "cuework-keys"),
];

/// Writes a log.
pub struct Writer<W: Write = File> {
    mcap: mcap::Writer<NoSeek<BufWriter<W>>>,
    /// Another handle on what that writes to.
    pub(super) file: W,
    /// The ids of [`TOPICS`].
    channels: Vec<u16>,
    tick_rate: u32,
    sequence: u32,
    /// The hashes of the assets whose bytes have been written.
    hashes: BTreeSet<String>,
}

fn json(value: &impl serde::Serialize) -> Vec<u8> {
    // Room for a step, which would otherwise grow twice.
    let mut text = Vec::with_capacity(512);
    serde_json::to_writer(&mut text, value).expect("records are plain data");
    text
}

impl Writer {
    /// Writes the scene into an empty file. Each [`Writer::write`] is then a chunk.
    pub fn create(file: File, scene: &Scene) -> McapResult<Self> {
        // mcap reserves a whole chunk's room at once, which would be most of a served world's memory.
        let options = WriteOptions::new().chunk_size(None);
        Self::begin([file.try_clone()?, file], options, &scene.bundle, scene.rate.0, SIMULATION_VERSION)
    }

    /// The length of the file. With `syncs`, it waits until that much is on the disk.
    pub fn settle(&mut self, syncs: bool) -> std::io::Result<u64> {
        if syncs {
            self.file.sync_data()?;
        }
        std::io::Seek::stream_position(&mut self.file)
    }

    /// Writes the index and the end, and waits for the disk.
    pub fn finish(&mut self) -> McapResult<()> {
        self.end()?;
        // A pipe or a device has nothing to sync.
        if self.file.metadata()?.is_file() { Ok(self.file.sync_all()?) } else { Ok(()) }
    }
}

impl<W: Write> Writer<W> {
    /// Writes the index and the end.
    pub(super) fn end(&mut self) -> McapResult<()> {
        self.mcap.finish().map(drop)
    }

    pub(super) fn begin(
        [sink, file]: [W; 2],
        options: WriteOptions,
        bundle: &Bundle,
        tick_rate: u32,
        simulation_version: u32,
    ) -> McapResult<Self> {
        // Without seeking, a chunk is written only once it is whole, so a crash leaves a log that is merely short.
        let options =
            options.profile(PROFILE).library(concat!("cuework ", env!("CARGO_PKG_VERSION"))).disable_seeking(true);
        let mut mcap = options.create(NoSeek::new(BufWriter::new(sink)))?;

        let manifest = json(&Manifest {
            format_version: FORMAT_VERSION,
            simulation_version,
            tick_rate,
            entry: bundle.entry.clone(),
            files: bundle.files.keys().cloned().collect(),
            aliases: bundle.aliases.clone(),
            systems: bundle.systems.clone(),
        });
        let files = bundle
            .files
            .iter()
            .map(|(path, bytes)| (format!("{SCENE_FOLDER}{path}"), "application/octet-stream", &bytes[..]));
        for (name, media_type, data) in
            [(MANIFEST.to_owned(), "application/json", &manifest[..])].into_iter().chain(files)
        {
            mcap.attach(&Attachment {
                log_time: 0,
                create_time: 0,
                name,
                media_type: media_type.to_owned(),
                data: data.into(),
            })?;
        }
        let channels = TOPICS
            .iter()
            .map(|(topic, encoding)| mcap.add_channel(0, topic, encoding, &BTreeMap::new()))
            .collect::<McapResult<_>>()?;
        mcap.flush()?;
        let hashes = bundle.files.values().map(|bytes| content_hash(bytes)).collect();
        Ok(Self { mcap, file, channels, tick_rate, sequence: 0, hashes })
    }

    /// The hash of a file, and its bytes unless the log has them already.
    fn once<'a>(&mut self, bytes: &'a [u8]) -> (String, &'a [u8]) {
        let hash = content_hash(bytes);
        (hash.clone(), if self.hashes.insert(hash) { bytes } else { &[] })
    }

    fn reload(&mut self, tick: Tick, outcome: Result<Bundle, String>) -> McapResult<()> {
        let error = outcome.as_ref().err().cloned();
        let Bundle { entry, files, aliases, systems } = outcome.unwrap_or_default();
        let (mut record, mut bodies) = (SceneRecord { entry, files: Vec::new(), aliases, systems, error }, Vec::new());
        for (path, bytes) in files {
            let (hash, body) = self.once(&bytes);
            record.files.push((path, hash, body.len()));
            bodies.extend(body);
        }
        self.message(SCENES, tick, &[&json(&record), &b"\n"[..], &bodies].concat())
    }

    fn message(&mut self, topic: &str, tick: Tick, data: &[u8]) -> McapResult<()> {
        let channel = TOPICS.iter().position(|(known, _)| *known == topic).expect("every topic has a channel");
        let nanoseconds = (u128::from(tick) * 1_000_000_000 / u128::from(self.tick_rate)) as u64;
        self.sequence = self.sequence.wrapping_add(1);
        let header = MessageHeader {
            channel_id: self.channels[channel],
            sequence: self.sequence,
            log_time: nanoseconds,
            publish_time: nanoseconds,
        };
        self.mcap.write_to_known_channel(&header, data)
    }

    fn commands(&mut self, tick: Tick, commands: &[Command]) -> McapResult<()> {
        commands.iter().try_for_each(|command| self.message(COMMANDS, tick, &json(&CommandRecord { tick, command })))
    }

    pub(super) fn step(&mut self, step: &StepRecord<impl serde::Serialize>, commands: &[Command]) -> McapResult<()> {
        self.commands(step.tick, commands)?;
        self.message(STEPS, step.tick, &json(step))
    }

    fn stamped(&mut self, topic: &str, tick: Tick, bytes: &[u8]) -> McapResult<()> {
        self.message(topic, tick, &[&tick.to_le_bytes()[..], bytes].concat())
    }

    /// In a chunk of its own, so that a cut inside it takes no steps along.
    pub(super) fn checkpoint(&mut self, tick: Tick, state: &[u8]) -> McapResult<()> {
        self.mcap.flush()?;
        self.stamped(CHECKPOINTS, tick, state)?;
        self.mcap.flush()
    }

    pub(super) fn entry(&mut self, entry: Entry) -> McapResult<()> {
        match entry {
            Entry::Commands(tick, commands) => self.commands(tick, &commands),
            Entry::Keys(_, keys) if keys.is_empty() => Ok(()),
            Entry::Keys(tick, keys) => {
                let numbers = keys.into_iter().flat_map(|(key, tick)| [key, tick]);
                self.message(KEYS, tick, &numbers.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
            }
            Entry::Step { tick, commands, digests } => {
                let digests = Hexadecimal(digests.as_ref().map_or(&[], |digests| &digests.0));
                self.step(&StepRecord { tick, digests }, &commands)
            }
            Entry::Checkpoint(state) => self.checkpoint(state.tick(), &save::encode_exact(&state)),
            Entry::Asset(tick, (path, bytes)) => {
                let (hash, body) = bytes.as_deref().ok().map(|bytes| self.once(bytes)).unzip();
                let record = AssetRecord { path: path.to_string(), hash, error: bytes.clone().err() };
                self.message(ASSETS, tick, &[&json(&record), &b"\n"[..], body.unwrap_or_default()].concat())
            }
            Entry::Reload(tick, outcome) => self.reload(tick, outcome),
            Entry::Rollback(tick, bytes) => self.stamped(ROLLBACKS, tick, &bytes),
            Entry::Restore(tick, bytes) => self.stamped(RESTORES, tick, &bytes),
        }
    }

    /// Writes `entries` and hands them to the operating system.
    pub fn write(&mut self, entries: Vec<Entry>) -> McapResult<()> {
        entries.into_iter().try_for_each(|entry| self.entry(entry))?;
        self.mcap.flush()
    }
}

//! A world's folder: its settings, and its log in numbered segments.
//!
//! Each segment is a whole log that begins with a save, so recovery reads only the last, and the first can be deleted.

mod data;
mod keeper;
mod memory;
mod recorder;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cuework_config::Scene;
use cuework_config::limits::MAX_KEPT_SAVES;
use cuework_io::log::{Entry, Writer, describe, repair};
use cuework_io::output::{replace, sync_folder};
use cuework_io::{FileError, Log};

pub(super) use data::Data;
pub(super) use keeper::{Head, Keeper, Meta, Past, Segments};
pub(super) use memory::MemoryStore;
pub(super) use recorder::{RecorderRef, explain};

const META: &str = "world.json";
/// A segment, until its save is on the disk.
const UNFINISHED: &str = "next.tmp";
/// The segment that reproduces the last panic.
const FAILURE: &str = "failure.mcap";
/// The folder of what was kept before state was dropped.
const KEPT: &str = "kept";
const GO_BACK: &str = "move it away, to go back to the segment before";
const MAX_SEGMENT_BYTES: u64 = 4 << 20;
/// mcap keeps about this much memory for each write until its file ends, so writes count against a segment too.
const INDEX_BYTES: u64 = 256;
const MAX_WRITES: u64 = 2_000;
/// A segment with this many writes ends once it has [`MIN_STEPS`] too, so that memory levels off within a minute or so.
const USUAL_WRITES: u64 = 256;
const MIN_STEPS: u64 = 3_600;

struct Segment {
    writer: Writer,
    path: PathBuf,
    head_bytes: u64,
    /// Up to the end of the last write that succeeded.
    bytes: u64,
    writes: u64,
    steps: u64,
}

pub(super) struct Store {
    folder: PathBuf,
    budget: u64,
    /// Whether a damaged segment is read as far as it is sound, rather than refused.
    allows_loss: bool,
    /// The segment being written. It is `None` after a failure, until the next begins.
    open: Option<Segment>,
}

fn number_of(segment: &Path) -> Option<u64> {
    segment.file_name()?.to_str()?.strip_suffix(".mcap")?.parse().ok()
}

/// The segments in a folder, oldest first.
fn segments(folder: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let mut segments: Vec<_> = paths.into_iter().filter_map(|path| Some((number_of(&path)?, path))).collect();
    segments.sort();
    Ok(segments)
}

impl Store {
    fn unwritable(&self, why: impl std::fmt::Display) -> FileError {
        FileError::writing(&self.folder, "log", why)
    }

    pub fn write_meta(&mut self, meta: &Meta) -> Result<(), FileError> {
        fs::create_dir_all(&self.folder).map_err(|error| self.unwritable(error))?;
        if let Some(parent) = self.folder.parent() {
            sync_folder(parent);
        }
        replace(&self.folder.join(META), crate::wire::encode(meta).as_bytes()).map_err(|error| self.unwritable(error))
    }

    pub fn begin(&mut self, head: Head) -> Result<(), FileError> {
        let (level, entries) = (head.level.clone(), head.into_entries());
        let unfinished = self.folder.join(UNFINISHED);
        let create = || -> mcap::McapResult<Segment> {
            fs::create_dir_all(&self.folder)?;
            let number = segments(&self.folder)?.last().map_or(1, |(last, _)| last + 1);
            let file = File::create(&unfinished)?;
            // It keeps `--record` off the file. A file system without locks does without, and Windows's would bar downloads.
            #[cfg(unix)]
            let _ = file.try_lock();
            let (mut writer, path) = (Writer::create(file, &level)?, self.folder.join(format!("{number:08}.mcap")));
            writer.write(entries)?;
            let bytes = writer.settle(true)?;
            fs::rename(&unfinished, &path)?;
            Ok(Segment { writer, path, head_bytes: bytes, bytes, writes: 0, steps: 0 })
        };
        let next = create().inspect_err(|_| drop(fs::remove_file(&unfinished)));
        let next = next.map_err(|error| self.unwritable(describe(&error)))?;
        sync_folder(&self.folder);
        self.finish();
        self.open = Some(next);
        self.prune()
            .map_err(|error| tracing::warn!(folder = %self.folder.display(), %error, "cannot delete an old log"))
            .ok();
        Ok(())
    }

    fn segment_bytes(&self) -> u64 {
        MAX_SEGMENT_BYTES.min(self.budget / 8)
    }

    /// Deletes the oldest segments, until the open one can fill up within the budget.
    fn prune(&self) -> io::Result<()> {
        let growth = self.open.as_ref().map_or(0, |open| 2 * open.head_bytes.max(self.segment_bytes()));
        let mut used = growth + self.folder.join(FAILURE).metadata().map_or(0, |file| file.len());
        for (age, (_, path)) in segments(&self.folder)?.iter().rev().enumerate() {
            used += path.metadata()?.len();
            if age > 0 && used > self.budget {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    pub fn append(&mut self, entries: Vec<Entry>, must_last: bool) -> Result<bool, FileError> {
        let mut open = self.open.take().ok_or_else(|| self.unwritable("an earlier write failed"))?;
        open.steps += entries.iter().filter(|entry| matches!(entry, Entry::Step { .. })).count() as u64;
        match open.writer.write(entries).and_then(|()| Ok(open.writer.settle(must_last)?)) {
            Ok(bytes) => {
                (open.bytes, open.writes) = (bytes, open.writes + 1);
                let most_writes = if open.steps < MIN_STEPS { MAX_WRITES } else { USUAL_WRITES };
                // A large scene is not written again for every little log.
                let is_full = bytes - open.head_bytes >= self.segment_bytes().max(open.head_bytes)
                    || open.writes >= most_writes.max(open.head_bytes / INDEX_BYTES);
                self.open = Some(open);
                Ok(is_full)
            }
            Err(error) => {
                // First, since it writes what it still holds.
                drop(open.writer);
                let cut = |file: File| file.set_len(open.bytes).and_then(|()| file.sync_all());
                drop(File::options().write(true).open(&open.path).and_then(cut));
                Err(self.unwritable(describe(&error)))
            }
        }
    }

    /// Ends the open segment. Without its end it would only read as cut short, so a failure is of no account.
    pub fn finish(&mut self) {
        if let Some(mut open) = self.open.take() {
            drop(open.writer.finish());
        }
    }

    /// Writes a file that rotation leaves alone.
    fn keep(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.folder.join(KEPT).join(name);
        fs::create_dir_all(self.folder.join(KEPT))?;
        sync_folder(&self.folder);
        replace(&path, bytes).map(|()| path)
    }

    /// The sound beginning of a segment that cannot be repaired. The whole of it is kept first.
    fn salvage(&self, path: &Path, bytes: &[u8]) -> Result<Log, FileError> {
        let log = Log::salvage_or(path, bytes, Some(GO_BACK))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let copy = self.keep(&name, bytes).map_err(|error| self.unwritable(error))?;
        tracing::warn!(copy = %copy.display(), "what follows the damage in a log is dropped, and a copy is kept");
        Ok(log)
    }

    pub fn latest(&mut self, served: Option<&Scene>) -> Result<Log, FileError> {
        self.finish();
        let last = segments(&self.folder).and_then(|mut segments| Ok(segments.pop().ok_or(io::ErrorKind::NotFound)?));
        let (number, path) = last.map_err(|error| FileError::reading(&self.folder, "log", error))?;
        let bytes = fs::read(&path).map_err(|error| FileError::reading(&path, "log", error))?;
        let log = match repair(&path, &bytes, served) {
            Ok(log) if log.damage.is_some() => {
                tracing::warn!(segment = %path.display(), "the log is damaged, and the world is recovered whole from the rest");
                return Ok(log);
            }
            Err(_) if self.allows_loss => self.salvage(&path, &bytes)?,
            repaired => repaired?,
        };
        // Without its save, any but the first would start the world afresh.
        if !log.has_save() && number != 1 {
            return Err(FileError::new(&path, ("the save that it begins with is damaged".to_owned(), GO_BACK)));
        }
        Ok(log)
    }

    pub fn keep_save(&mut self, name: &str, save: &[u8]) -> Result<PathBuf, FileError> {
        let keep = || {
            let kept = self.keep(&format!("{name}.save"), save)?;
            let mut others =
                fs::read_dir(self.folder.join(KEPT))?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
            others.retain(|path| *path != kept && path.extension().is_some_and(|extension| extension == "save"));
            others.sort();
            others.iter().rev().skip(MAX_KEPT_SAVES - 1).try_for_each(fs::remove_file).map(|()| kept)
        };
        keep().map_err(|error| FileError::writing(&self.folder, "save", error))
    }

    pub fn kept_save(&mut self, name: &str) -> Result<Option<Vec<u8>>, FileError> {
        match fs::read(self.folder.join(KEPT).join(format!("{name}.save"))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| FileError::reading(&self.folder, "save", error)),
        }
    }

    /// Copies the last segment to where rotation leaves it alone.
    pub fn keep_failure(&mut self) -> io::Result<PathBuf> {
        let (kept, last) = (self.folder.join(FAILURE), segments(&self.folder)?.pop());
        last.map_or(Ok(0), |(_, last)| fs::copy(last, &kept)).map(|_| kept)
    }

    /// Every segment as it is now, to be read whatever is written or deleted meanwhile.
    pub fn history(&mut self) -> Result<Segments, FileError> {
        let open = |(_, path): (u64, PathBuf)| {
            let file = File::open(&path)?;
            file.metadata().map(|about| (path, Box::new(file.take(about.len())) as Box<dyn Read + Send>))
        };
        let files = segments(&self.folder).and_then(|segments| segments.into_iter().map(open).collect());
        files.map_err(|error| FileError::reading(&self.folder, "log", error))
    }

    pub fn erase(self) -> Result<(), FileError> {
        data::erase(&self.folder).map_err(|error| self.unwritable(error))
    }
}

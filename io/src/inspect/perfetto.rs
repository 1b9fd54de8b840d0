//! Spans and messages as a file in the Trace Event Format, which Perfetto opens.

#![allow(clippy::disallowed_types, reason = "the clock only measures")]

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde_json::{Value, json};
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

use super::feed::{Feed, Record, Sink, Span, targets, thread};
use crate::{FileError, Folder};

const HEAD: &str = r#"{"traceEvents":[{"name":"process_name","ph":"M","pid":1,"args":{"name":"cuework"}}"#;

struct Writer {
    /// The first failure takes its place.
    file: io::Result<BufWriter<File>>,
    named_threads: BTreeSet<u32>,
}

/// A trace that is being written.
#[derive(Clone)]
pub struct Perfetto {
    path: PathBuf,
    began: Instant,
    writer: Arc<Mutex<Writer>>,
}

impl Perfetto {
    /// Creates the file. It replaces only an earlier trace.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
            && !Folder::begins_with(path, &HEAD.as_bytes()[..14])
        {
            return Err(FileError::new(
                path,
                ("this is not a trace, and would be overwritten".to_owned(), "give --trace another name"),
            ));
        }
        let begin = |mut file: BufWriter<File>| file.write_all(HEAD.as_bytes()).map(|()| file);
        let file = File::create(path)
            .map(BufWriter::new)
            .and_then(begin)
            .map_err(|error| FileError::writing(path, "trace", error))?;
        let writer = Arc::new(Mutex::new(Writer { file: Ok(file), named_threads: BTreeSet::new() }));
        Ok(Self { path: path.to_owned(), began: Instant::now(), writer })
    }

    /// The layer that writes to it.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self, with_mail: bool) -> impl Layer<S> + use<S> {
        Feed(self.clone()).with_filter(targets(with_mail))
    }

    fn micros(&self, moment: Instant) -> f64 {
        moment.saturating_duration_since(self.began).as_nanos() as f64 / 1e3
    }

    fn write(&self, mut event: Value) {
        let (thread, Writer { file, named_threads }) =
            (thread(), &mut *self.writer.lock().unwrap_or_else(PoisonError::into_inner));
        (event["pid"], event["tid"]) = (1.into(), thread.into());
        let name = || {
            json!({
                "name": "thread_name", "ph": "M", "pid": 1, "tid": thread,
                "args": { "name": std::thread::current().name().unwrap_or("thread") },
            })
        };
        let mut events = named_threads.insert(thread).then(name).into_iter().chain([event]);
        if let Ok(open) = file
            && let Err(error) = events.try_for_each(|event| write!(open, ",\n{event}"))
        {
            *file = Err(error);
        }
    }

    /// Ends the file.
    pub fn finish(&self) -> Result<(), FileError> {
        let ended = Err(io::Error::other("it has ended"));
        let file = std::mem::replace(&mut self.writer.lock().unwrap_or_else(PoisonError::into_inner).file, ended);
        let end = |mut file: BufWriter<File>| file.write_all(b"]}\n").and_then(|()| file.flush());
        file.and_then(end).map_err(|error| FileError::writing(&self.path, "trace", error))
    }
}

impl Sink for Perfetto {
    fn span(&self, Span { name, number, times, .. }: Span) {
        let ([began, ended], key) =
            (times.map(|moment| self.micros(moment)), if name == "step" { "tick" } else { "index" });
        let args = Value::from_iter(number.map(|number| (key, number)));
        self.write(json!({
            "name": name, "cat": "cuework", "ph": "X", "ts": began,
            "dur": ((ended - began) * 1e3).round() / 1e3, "args": args,
        }));
    }

    fn record(&self, record: Record) {
        let mut args = json!(record);
        args.as_object_mut()
            .into_iter()
            .for_each(|args| args.retain(|key, _| !matches!(key.as_str(), "tick" | "index")));
        self.write(json!({
            "name": record.name, "cat": record.kind, "ph": "i", "s": "t", "ts": self.micros(Instant::now()),
            "args": args,
        }));
    }
}

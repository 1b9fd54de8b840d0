//! Spans and messages as a file in the Trace Event Format, which Perfetto opens.

#![allow(clippy::disallowed_types, reason = "the clock only measures")]

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use cuework_io::FileError;
use cuework_io::output::{Kind, Output};
use serde_json::{Value, json};
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

use super::feed::{Feed, Record, Sink, Span, targets, thread};

const HEAD: &str = r#"{"traceEvents":[{"name":"process_name","ph":"M","pid":1,"args":{"name":"cuework"}}"#;

struct Writer {
    /// The first failure takes its place.
    file: io::Result<BufWriter<File>>,
    output: Output,
    named_threads: BTreeSet<u32>,
}

/// A trace that is being written.
#[derive(Clone)]
pub struct Perfetto {
    began: Instant,
    writer: Arc<Mutex<Writer>>,
}

impl Perfetto {
    /// Creates the file. It replaces only an earlier trace.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let (output, file) = Output::create(path, Kind::Trace)?;
        let mut file = BufWriter::new(file);
        file.write_all(HEAD.as_bytes()).map_err(|error| output.unwritable(error))?;
        let writer = Arc::new(Mutex::new(Writer { file: Ok(file), output, named_threads: BTreeSet::new() }));
        Ok(Self { began: Instant::now(), writer })
    }

    /// The layer that writes to it.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self, with_mail: bool) -> impl Layer<S> + use<S> {
        Feed(self.clone()).with_filter(targets(with_mail))
    }

    fn micros(&self, moment: Instant) -> f64 {
        moment.saturating_duration_since(self.began).as_nanos() as f64 / 1e3
    }

    fn write(&self, mut event: Value) {
        let (thread, Writer { file, named_threads, .. }) =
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

    /// Ends the file. Unless it `is_wanted`, an older trace that it was to replace comes back.
    pub fn finish(&self, is_wanted: bool) -> Result<(), FileError> {
        let Writer { file, output, .. } = &mut *self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let end = |mut file: BufWriter<File>| file.write_all(b"]}\n").and_then(|()| file.flush());
        let ended = std::mem::replace(file, Err(io::Error::other("it has ended"))).and_then(end);
        match is_wanted && ended.is_ok() {
            true => output.keep(),
            false => output.abandon(),
        }
        ended.map_err(|error| output.unwritable(error))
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
        if let Some(args) = args.as_object_mut() {
            args.retain(|key, _| !matches!(key.as_str(), "tick" | "index"));
        }
        self.write(json!({
            "name": record.name, "cat": record.kind, "ph": "i", "s": "t", "ts": self.micros(Instant::now()),
            "args": args,
        }));
    }
}

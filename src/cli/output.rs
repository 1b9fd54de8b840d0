//! Standard output that survives a closed pipe, and the events and progress of a run.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Outcome, Stop, account};
use crate::{Event, EventKind};

/// Past this many events, the readable account only counts them.
const MAX_LISTED_EVENTS: usize = 1_000;
/// A shorter run gets no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Stdout {
    writer: BufWriter<StdoutLock<'static>>,
    /// The first failure. Nothing is written after it.
    error: Option<io::Error>,
}

impl Stdout {
    pub fn new() -> Self {
        Self { writer: BufWriter::new(io::stdout().lock()), error: None }
    }

    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<StdoutLock<'static>>) -> io::Result<()>) {
        if self.error.is_none() {
            self.error = write(&mut self.writer).err();
        }
    }

    pub fn line(&mut self, text: impl Display) {
        self.attempt(|writer| writeln!(writer, "{text}"));
    }

    pub fn flush(&mut self) {
        self.attempt(Write::flush);
    }

    /// A reader that has seen enough, such as `head`, is no error.
    pub fn finish(mut self) -> Outcome {
        self.flush();
        let error = self.error.filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        error.map_or(Ok(()), |error| Err(Stop::BadInput(format!("error: cannot write to standard output: {error}"))))
    }
}

#[derive(clap::Args)]
pub struct Threads {
    /// Threads to step on. It never changes the result. [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=cuework_config::limits::MAX_THREADS as i64))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

/// The options of the subcommands that print a run.
#[derive(clap::Args)]
#[group(id = "output")]
pub struct Options {
    #[command(flatten)]
    pub threads: Threads,
    /// Print each event as a line of JSON.
    #[arg(long)]
    json: bool,
    /// Also print `action_tick` for the objects with this name, which may hold `*` and `?`.
    #[arg(long, value_name = "OBJECT")]
    pub action_ticks: Vec<String>,
    /// Mix the sound into a 48 kHz stereo WAV file, exactly as long as the run.
    #[arg(long, value_name = "WAV")]
    pub audio: Option<PathBuf>,
}

/// Prints a run as it goes.
pub struct Report {
    stdout: Stdout,
    is_json: bool,
    listed: usize,
    /// The events that were not listed, by kind.
    unlisted: BTreeMap<&'static str, usize>,
    /// Present if standard error is a terminal.
    bar: Option<ProgressBar>,
    shares_terminal: bool,
}

impl Report {
    pub fn new(options: &Options, steps: Option<u64>) -> Self {
        let template = if steps.is_some() {
            "{wide_bar} {human_pos}/{human_len} steps, {eta} left"
        } else {
            "{spinner} {human_pos} steps"
        };
        let style = ProgressStyle::with_template(template).expect("the templates are well formed");
        let bar = io::stderr()
            .is_terminal()
            .then(|| ProgressBar::with_draw_target(steps, ProgressDrawTarget::hidden()).with_style(style));
        let shares_terminal = io::stdout().is_terminal();
        Self {
            stdout: Stdout::new(),
            is_json: options.json,
            listed: 0,
            unlisted: BTreeMap::new(),
            bar,
            shares_terminal,
        }
    }

    /// Whether no one is reading any more.
    pub fn is_closed(&self) -> bool {
        self.stdout.error.is_some()
    }

    pub fn event(&mut self, event: &Event) {
        let is_asked_for = matches!(event.kind, EventKind::Reply { .. } | EventKind::Finished { .. });
        if !self.is_json && !is_asked_for && self.listed >= MAX_LISTED_EVENTS {
            return *self.unlisted.entry(event.kind.name()).or_default() += 1;
        }
        self.listed += 1;
        let mut print = || {
            match self.is_json {
                true => self.stdout.attempt(|writer| {
                    serde_json::to_writer(&mut *writer, event).map_err(io::Error::from).and_then(|()| writeln!(writer))
                }),
                false => self.stdout.line(account::describe(event)),
            }
            if self.shares_terminal {
                self.stdout.flush();
            }
        };
        match self.bar.as_ref().filter(|_| self.shares_terminal) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    #[cfg(feature = "window")]
    pub fn flush(&mut self) {
        self.stdout.flush();
    }

    pub fn stepped(&mut self) {
        let Some(bar) = &self.bar else { return };
        bar.inc(1);
        if bar.is_hidden() && bar.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    /// Prints the summary and the `finished` event.
    pub fn finish(mut self, finished: &Event) -> Outcome {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        if !self.unlisted.is_empty() {
            self.stdout.line(format_args!(
                "{:>7}  and {} more events, which --json lists:",
                "…",
                self.unlisted.values().sum::<usize>()
            ));
            self.unlisted.iter().for_each(|(kind, count)| self.stdout.line(format_args!("{count:>18}  {kind}")));
        }
        self.event(finished);
        self.stdout.finish()
    }
}

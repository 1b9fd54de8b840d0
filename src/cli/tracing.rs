//! What is traced, and where to.

use std::path::PathBuf;

use clap::ArgAction;
use cuework_inspect::Perfetto;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use super::Stop;

#[derive(clap::Args)]
#[group(id = "tracing")]
pub struct Options {
    /// Trace each step's phases on standard error; given twice, each message with its cause too.
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    /// Write each step's phases, systems and workers to a file that Perfetto opens.
    #[arg(long, global = true, value_name = "JSON")]
    trace: Option<PathBuf>,
    /// Put every message into that too.
    #[arg(long, global = true, requires = "trace")]
    trace_messages: bool,
}

impl Options {
    /// Installs the subscriber, and gives the trace that is to be finished. A server's lines are JSON.
    pub fn install(&self, is_server: bool) -> Result<Option<Perfetto>, Stop> {
        let is_named =
            |path: &&PathBuf| std::env::args_os().filter(|argument| argument == path.as_os_str()).count() > 1;
        if let Some(path) = self.trace.as_ref().filter(is_named) {
            return Err(Stop::BadInput(format!(
                "error: {} is given twice\n = help: give --trace a name of its own",
                path.display()
            )));
        }
        let trace = self.trace.as_deref().map(Perfetto::create).transpose()?;
        let level =
            *[LevelFilter::INFO, LevelFilter::DEBUG].get(usize::from(self.verbose)).unwrap_or(&LevelFilter::TRACE);
        let lines = tracing_subscriber::fmt::layer().log_internal_errors(false).with_writer(std::io::stderr);
        let lines = match (is_server, self.verbose) {
            #[cfg(feature = "server")]
            (true, _) => {
                let own = Targets::new().with_target("cuework", level).with_default(LevelFilter::WARN);
                lines.json().flatten_event(true).with_current_span(false).with_filter(own).boxed()
            }
            (_, 0) => {
                let prints = Targets::new().with_target("cuework::script", level);
                lines.without_time().with_level(false).with_target(false).with_filter(prints).boxed()
            }
            _ => lines.with_span_events(FmtSpan::CLOSE).with_target(false).with_filter(level).boxed(),
        };
        tracing_subscriber::registry()
            .with(lines)
            .with(trace.as_ref().map(|trace| trace.layer(self.trace_messages)))
            .init();
        Ok(trace)
    }
}

//! The `cuework` command line, for a program that has [registered](crate::register) systems of its own.

mod account;
mod check;
#[cfg(feature = "cluster")]
mod cluster;
#[cfg(feature = "server")]
mod demo;
mod diff;
#[cfg(feature = "server")]
mod edit;
mod explore;
#[cfg(feature = "render")]
mod frames;
mod interrupt;
mod new;
mod output;
mod overwrite;
#[cfg(feature = "window")]
mod play;
mod rename;
#[cfg(feature = "render")]
mod render;
mod replay;
mod run;
mod scenario;
mod schema;
mod script;
#[cfg(feature = "server")]
mod serve;
mod tracing;
mod why;

use std::io::Write;
use std::process::ExitCode;

use crate::{Error, FileError};
use clap::{CommandFactory, Parser, Subcommand};
use cuework_inspect::Perfetto;

/// A deterministic, actor-model simulation for games.
///
/// Exit status: 0 fine; 1 a negative verdict; 2 bad input.
#[derive(Parser)]
#[command(name = "cuework", version)]
struct Arguments {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    tracing: tracing::Options,
}

#[derive(Subcommand)]
enum Task {
    /// Serve the built-in level with a script playing it, and print the dashboard's address.
    #[cfg(feature = "server")]
    Demo(demo::Arguments),
    /// Serve the built-in level. This build lacks it.
    #[cfg(not(feature = "server"))]
    Demo(Ignored),
    /// Write a starter level, with its JSON Schema for editors.
    New(new::Arguments),
    /// Edit a scene in a browser. Each edit is saved in the scene's own files.
    #[cfg(feature = "server")]
    Edit(edit::Arguments),
    /// Edit a scene in a browser. This build lacks it.
    #[cfg(not(feature = "server"))]
    Edit(Ignored),
    /// Rename an object or a node, with every tag, gate and address that means it.
    Rename(rename::Arguments),
    /// Load a scene, report its errors, and warn of doubtful wiring.
    Check(check::Arguments),
    /// Run a scene as fast as it can.
    Run(run::Arguments),
    /// Run a log again and verify its hashes.
    Replay(replay::Arguments),
    /// Explain how an object in a log came to be as it is, or why it refused.
    Why(why::Arguments),
    /// Find where two logs first differ. It exits with 1 if they do.
    Diff(diff::Arguments),
    /// Search every order in which a level can be played, for dead ends. It exits with 1 unless it proves there are none.
    Explore(explore::Arguments),
    /// Draw a tick of a scene or a log as a PNG, or a range of ticks as an animated one.
    #[cfg(feature = "render")]
    Render(render::Arguments),
    /// Draw a scene or a log. This build lacks it.
    #[cfg(not(feature = "render"))]
    Render(Ignored),
    /// Play a scene in a window, or watch a log.
    #[cfg(feature = "window")]
    Play(play::Arguments),
    /// Play a scene in a window. This build lacks it: it needs the `window` feature.
    #[cfg(not(feature = "window"))]
    Play(Ignored),
    /// Run worlds in real time, behind HTTP and WebSocket.
    #[cfg(feature = "server")]
    Serve(serve::Arguments),
    /// Run worlds behind HTTP and WebSocket. This build lacks it.
    #[cfg(not(feature = "server"))]
    Serve(Ignored),
    /// Host worlds for a cluster on NATS JetStream. `serve --nats` is the way in to them.
    #[cfg(feature = "cluster")]
    Worker(cluster::Arguments),
    /// Host worlds for a cluster. This build lacks it.
    #[cfg(not(feature = "cluster"))]
    Worker(Ignored),
    /// Run scenario files.
    Test(scenario::Arguments),
    /// Print a JSON Schema.
    Schema(schema::Arguments),
    /// Print a script that completes these commands in a shell.
    Completions { shell: clap_complete::Shell },
}

/// The arguments of a subcommand that this build lacks.
#[cfg(not(all(feature = "cluster", feature = "window")))]
#[derive(clap::Args)]
struct Ignored {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _all: Vec<std::ffi::OsString>,
}

#[cfg(not(all(feature = "cluster", feature = "window")))]
fn lacking(feature: &str, also: &str) -> Outcome {
    Err(Stop::BadInput(format!(
        "error: this build has no `{feature}` feature\n = help: build with `--features {feature}`{also}"
    )))
}

/// Why a subcommand did not succeed.
#[derive(Debug)]
enum Stop {
    /// It did its work, and the answer is no.
    Verdict(String),
    /// It could not do its work.
    BadInput(String),
    /// A signal has ended it early, and its files are whole.
    Interrupted,
}

type Outcome = Result<(), Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::Scene { .. } => Self::BadInput(error.to_string()),
            Error::Failed(_) | Error::OutOfSync { .. } => Self::Verdict(format!("error: {error}")),
            _ => Self::BadInput(format!("error: {error}")),
        }
    }
}

impl From<FileError> for Stop {
    fn from(error: FileError) -> Self {
        Error::from(error).into()
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if no one is listening.
fn remark(text: impl std::fmt::Display) {
    // There is nowhere to report a failure of standard error.
    let _ = writeln!(std::io::stderr(), "{text}");
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let (mut script, mut stdout) = (Vec::new(), output::Stdout::new());
    clap_complete::generate(shell, &mut Arguments::command(), "cuework", &mut script);
    stdout.line(String::from_utf8_lossy(&script).trim_end());
    stdout.finish()
}

fn perform(task: Task) -> Outcome {
    match task {
        #[cfg(feature = "server")]
        Task::Demo(arguments) => demo::main(&arguments),
        #[cfg(not(feature = "server"))]
        Task::Demo(_) => lacking("server", ""),
        Task::New(arguments) => new::main(&arguments),
        #[cfg(feature = "server")]
        Task::Edit(arguments) => edit::main(&arguments),
        #[cfg(not(feature = "server"))]
        Task::Edit(_) => lacking("server", ""),
        Task::Rename(arguments) => rename::main(&arguments),
        Task::Check(arguments) => check::main(&arguments),
        Task::Run(arguments) => run::main(&arguments),
        Task::Replay(arguments) => replay::main(&arguments),
        Task::Why(arguments) => why::main(&arguments),
        Task::Diff(arguments) => diff::main(&arguments),
        Task::Explore(arguments) => explore::main(&arguments),
        #[cfg(feature = "render")]
        Task::Render(arguments) => render::main(&arguments),
        #[cfg(not(feature = "render"))]
        Task::Render(_) => lacking("render", ""),
        #[cfg(feature = "window")]
        Task::Play(arguments) => play::main(&arguments),
        #[cfg(not(feature = "window"))]
        Task::Play(_) => {
            lacking("window", ", which on Debian or Ubuntu needs `libasound2-dev`, `libudev-dev` and `pkg-config`")
        }
        #[cfg(feature = "server")]
        Task::Serve(arguments) => serve::main(arguments),
        #[cfg(not(feature = "server"))]
        Task::Serve(_) => lacking("server", ""),
        #[cfg(feature = "cluster")]
        Task::Worker(arguments) => cluster::main(arguments),
        #[cfg(not(feature = "cluster"))]
        Task::Worker(_) => lacking("cluster", ""),
        Task::Test(arguments) => scenario::main(&arguments),
        Task::Schema(arguments) => schema::main(&arguments),
        Task::Completions { shell } => completions(shell),
    }
}

impl Task {
    /// Whether it looks for Ctrl-C itself, and then returns.
    fn minds_signals(&self) -> bool {
        use Task::{Demo, Edit, Play, Render, Replay, Run, Serve, Worker};
        matches!(self, Run(_) | Replay(_) | Render(_) | Play(_) | Serve(_) | Demo(_) | Edit(_) | Worker(_))
    }
}

fn perform_traced(task: Task, trace: Perfetto) -> Outcome {
    if task.minds_signals() {
        interrupt::defer();
    } else {
        let trace = trace.clone();
        interrupt::finish_with(move || {
            trace.finish(true).unwrap_or_else(|error| remark(format_args!("error: {error}")))
        });
    }
    let outcome = perform(task);
    let finished = trace.finish(!matches!(outcome, Err(Stop::BadInput(_))));
    outcome.and(finished.map_err(Stop::from))
}

/// Reads this process's arguments and does what `cuework` would. It takes over the handling of signals and of tracing.
pub fn main() -> ExitCode {
    let Arguments { task, tracing } = Arguments::parse();
    interrupt::survive_size_limit();
    let outcome = tracing.install(matches!(task, Task::Serve(_) | Task::Worker(_))).and_then(|trace| match trace {
        Some(trace) => perform_traced(task, trace),
        None => perform(task),
    });
    let (status, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Stop::Verdict(message)) => (1, message),
        Err(Stop::BadInput(message)) => (2, message),
        Err(Stop::Interrupted) => interrupt::exit(),
    };
    if !message.is_empty() {
        remark(message);
    }
    ExitCode::from(status)
}

/// A count with its noun: "1 object", "2 objects".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

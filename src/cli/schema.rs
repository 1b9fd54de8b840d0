//! `cuework schema`.

use cuework_systems::protocol::ScriptLine;
use cuework_systems::system::{event_schema, scene_schema};

use super::Outcome;
use super::output::Stdout;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to describe.
    of: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// A scene file.
    Scene,
    /// A line of a script.
    Command,
    /// A line of `--json` output.
    Event,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let schema = match arguments.of {
        Subject::Scene => scene_schema(),
        Subject::Command => schemars::schema_for!(ScriptLine),
        Subject::Event => event_schema(),
    };
    let mut stdout = Stdout::new();
    stdout.line(format_args!("{:#}", schema.as_value()));
    stdout.finish()
}

//! `cuework schema`.

use cuework_systems::protocol::ScriptLine;
use cuework_systems::system::scene_schema;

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
        Subject::Event => schemars::generate::SchemaSettings::default()
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<crate::Event>(),
    };
    let mut stdout = Stdout::new();
    stdout.line(format_args!("{:#}", schema.as_value()));
    stdout.finish()
}

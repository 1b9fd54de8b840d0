//! `cuework rename`.

use std::path::PathBuf;

use cuework_inspect::edit::Project;

use super::output::Stdout;
use super::{Outcome, Stop, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scene file. For a game of several levels, the first one's.
    scene: PathBuf,
    /// An object, or one of its nodes. Put `LEVEL/` before a name that several levels have.
    #[arg(value_name = "OBJECT[/NODE]")]
    old: String,
    /// Its new name.
    new: String,
}

pub fn main(Arguments { scene, old, new }: &Arguments) -> Outcome {
    let mut project = Project::open(scene).map_err(crate::Error::from)?;
    let rename = project.rename_of(old, new);
    let notes = project.rename(&rename).map_err(|why| Stop::BadInput(format!("error: {why}")))?;
    let mut stdout = Stdout::new();
    stdout.line(format_args!(
        "Renamed {old} to {new} in the scene and its Lua. Command scripts and tests that name it need the same change."
    ));
    for note in notes {
        remark(format_args!("note: {note}"));
    }
    stdout.finish()
}

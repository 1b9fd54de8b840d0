//! `cuework check`.

use std::path::PathBuf;

use cuework_io::Folder;

use super::output::Stdout;
use super::{Outcome, counted, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scene file.
    scene: PathBuf,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (folder, entry) = Folder::of(&arguments.scene);
    let scene = cuework_io::compile(&entry, &folder).map_err(crate::Error::from)?;
    let warnings = scene.warnings.listed.len() + scene.warnings.omitted;
    if warnings > 0 {
        remark(format_args!("{}\n", scene.warnings));
    }
    let (objects, prefabs) = (counted(scene.objects.len(), "object"), counted(scene.prefabs.len(), "prefab"));
    let doubts = if warnings > 0 { format!(", with {}", counted(warnings, "warning")) } else { String::new() };
    let mut stdout = Stdout::new();
    stdout.line(format_args!("{} loads: {objects} and {prefabs}{doubts}", arguments.scene.display()));
    stdout.finish()
}

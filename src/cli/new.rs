//! `cuework new`.

use std::io::Write;
use std::path::PathBuf;

use super::output::Stdout;
use super::{Outcome, Stop};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write it in, which is made if need be. No file in it is replaced.
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn main(Arguments { folder }: &Arguments) -> Outcome {
    let schema = format!("{:#}\n", cuework_systems::system::scene_schema().as_value());
    let files = [
        ("scene.toml", include_str!("starter/scene.toml")),
        ("script.jsonl", include_str!("starter/script.jsonl")),
        ("tests.toml", include_str!("starter/tests.toml")),
        ("scene.schema.json", &schema),
    ]
    .map(|(name, text)| (folder.join(name), text));
    let refuse = |path: &PathBuf, why: &dyn std::fmt::Display| {
        Stop::BadInput(format!("error: {}: {why}\n = help: name a new or an empty folder", path.display()))
    };
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(refuse(path, &"this file is there already"));
    }
    std::fs::create_dir_all(folder)
        .map_err(|error| refuse(folder, &format_args!("cannot make the folder: {error}")))?;
    for (path, text) in &files {
        let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| refuse(path, &format_args!("cannot write it: {error}")))?;
    }
    let mut stdout = Stdout::new();
    stdout.line(format_args!("Wrote a level in {}. From there, try:", folder.display()));
    stdout.line("  cuework run scene.toml --script script.jsonl");
    stdout.line("  cuework test tests.toml");
    stdout.line("  cuework explore scene.toml");
    stdout.finish()
}

//! `cuework rename`.

use std::path::PathBuf;

use cuework_inspect::edit::{Kind, Project, Rename};

use super::output::Stdout;
use super::{Outcome, Stop, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scene file.
    scene: PathBuf,
    /// An object, or one of its nodes.
    #[arg(value_name = "OBJECT[/NODE]")]
    old: String,
    /// Its new name.
    new: String,
}

pub fn main(Arguments { scene, old, new }: &Arguments) -> Outcome {
    let mut project = Project::open(scene).map_err(crate::Error::from)?;
    // An object's own name may hold a slash.
    let is_object = project.level.objects.iter().any(|(instance, _)| instance.name == old.as_str());
    let (thing, kind, name) = match old.rsplit_once('/').filter(|_| !is_object) {
        Some((object, node)) => (object, Kind::Node, node),
        None => (old.as_str(), Kind::Object, old.as_str()),
    };
    let rename = Rename { thing: thing.into(), is_prefab: false, kind, old: name.into(), new: new.clone() };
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

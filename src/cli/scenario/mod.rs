//! `cuework test`: scenario files, which `docs/testing.md` describes.

mod audit;
mod expect;
mod file;
mod trial;
mod twists;

use std::path::PathBuf;

use super::output::Stdout;
use super::{Outcome, Stop, counted};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Run only the cases whose name holds this.
    #[arg(short = 'k', long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let files =
        arguments.files.iter().map(|path| Ok((path, file::read(path)?))).collect::<Result<Vec<_>, crate::Error>>()?;
    let (mut stdout, mut passed, mut failed) = (Stdout::new(), 0, 0);
    for (path, cases) in files {
        for case in cases.iter().filter(|case| case.name.contains(&arguments.filter)) {
            match trial::run(case, path) {
                Ok(()) => passed += 1,
                Err(how) => {
                    failed += 1;
                    stdout.line(format_args!("FAIL {}: {}: {how}", path.display(), case.name.escape_debug()));
                    stdout.flush();
                }
            }
        }
    }
    stdout.line(format_args!("{passed} passed, {failed} failed"));
    stdout.finish()?;
    match (passed, failed) {
        (0, 0) => Err(Stop::Verdict("error: no case was run".to_owned())),
        (_, 0) => Ok(()),
        _ => Err(Stop::Verdict(format!("error: {} failed", counted(failed, "case")))),
    }
}

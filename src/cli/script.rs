//! Reads a script and feeds it to a simulation.

use std::path::Path;

use cuework_io::Folder;
use cuework_systems::protocol::{ScriptLine, parse_script};

use crate::{Error, Event, FileError, Simulation, Tick};

/// The lines of the script at `path`, if there is one.
pub fn read_script(path: Option<&Path>) -> Result<Vec<ScriptLine>, Error> {
    let Some(path) = path else { return Ok(Vec::new()) };
    let bytes = Folder::read_file(path).map_err(|error| FileError::reading(path, "script", error))?;
    Ok(parse_script(&path.display().to_string(), &bytes)?)
}

/// Feeds a script to a simulation.
pub struct Player {
    lines: std::iter::Peekable<std::vec::IntoIter<ScriptLine>>,
}

impl Player {
    /// `lines` are sorted by tick. Those before `from` are skipped.
    pub fn new(mut lines: Vec<ScriptLine>, from: Tick) -> Self {
        lines.retain(|line| line.tick >= from);
        Self { lines: lines.into_iter().peekable() }
    }

    /// The number of lines that are still to come.
    pub fn remaining(&self) -> usize {
        self.lines.len()
    }

    /// Answers the reads of the present tick and submits its commands. Gives the number of commands.
    pub fn cue(&mut self, simulation: &mut Simulation, mut report: impl FnMut(Event)) -> usize {
        simulation.events().for_each(&mut report);
        let (tick, mut submitted) = (simulation.tick(), 0);
        while let Some(ScriptLine { command, .. }) = self.lines.next_if(|line| line.tick == tick) {
            if command.is_read() {
                report(simulation.engine().reply(&command));
            } else {
                simulation.submit(command);
                submitted += 1;
            }
        }
        submitted
    }
}

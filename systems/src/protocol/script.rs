//! Scripts: commands in JSON Lines, each with the tick at which it is given.

use serde::Deserialize;

use cuework_config::doc::{Decoder, Doc, parse_json};
use cuework_config::limits::MAX_FAULTS;
use cuework_config::{Code, Faults, Problem, Sources, Span, Tick};

use super::{Command, decode_command};

/// A command and when to give it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
pub struct ScriptLine {
    /// The step that it is given to.
    #[serde(default)]
    pub tick: Tick,
    /// The command.
    #[serde(flatten)]
    pub command: Command,
}

impl ScriptLine {
    /// Decodes a command with an optional `tick`.
    pub fn decode(doc: &Doc, problems: &mut Vec<Problem>) -> Option<Self> {
        #[derive(Deserialize)]
        struct When(Option<Tick>);
        let tick = doc.get("tick").and_then(|tick| Decoder::default().decode::<When>(tick, "tick", problems)?.0);
        Some(Self { tick: tick.unwrap_or(0), command: decode_command(doc, &["tick"], problems)? })
    }
}

/// Parses the script `bytes`, which messages call `display`, and sorts it stably by tick.
pub fn parse_script(display: &str, bytes: &[u8]) -> Result<Vec<ScriptLine>, Faults> {
    let (mut sources, mut problems, mut lines) = (Sources::default(), Vec::new(), Vec::new());
    match sources.add(display, display.to_owned(), bytes) {
        Err(problem) => problems.push(problem),
        Ok(source) => {
            let mut base = source.base;
            for line in source.text.split_inclusive(['\n', '\r']) {
                // Files that have been joined have one each.
                let (mark, line) = line.split_at(if line.starts_with('\u{feff}') { 3 } else { 0 });
                base += mark.len() as u32;
                if !line.trim().is_empty() && problems.len() <= MAX_FAULTS {
                    if lines.is_empty() && line.trim_start().starts_with('[') {
                        let problem =
                            Problem::new(Code::Syntax, Span::within(base, 0..1), "a script is not a JSON array");
                        problems.push(
                            problem.help("write one command on each line, with no brackets or commas between them"),
                        );
                        break;
                    }
                    let doc = parse_json(line.trim_end(), base, &mut problems);
                    lines.extend(doc.and_then(|doc| ScriptLine::decode(&doc, &mut problems)));
                }
                base += line.len() as u32;
            }
        }
    }
    if !problems.is_empty() {
        return Err(Faults::locate(problems, false, &sources));
    }
    lines.sort_by_key(|line| line.tick);
    Ok(lines)
}

//! `cuework diff`.

use std::path::PathBuf;
use std::sync::Arc;

use cuework_actors::protocol::as_printed;
use cuework_inspect::{Change, Difference, ReplayCursor, diff};

use super::account::harmless;
use super::output::{Stdout, Threads};
use super::why::history_of;
use super::{Outcome, Stop, counted};

#[derive(clap::Args)]
pub struct Arguments {
    /// A log.
    a: PathBuf,
    /// Another.
    b: PathBuf,
    /// Print one line of JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
}

fn account(found: &Difference, names: [String; 2]) -> Vec<String> {
    let [[first, last], other] = found.ticks;
    let ends_differ = last != other[1];
    let Some(tick) = found.tick else {
        return vec![format!(
            "The logs are equal over their {}.",
            counted((last - first.max(other[0])) as usize, "step")
        )];
    };
    if found.state_tick.is_none() && found.part.is_none() && !found.commands_differ && ends_differ {
        let spans = names
            .iter()
            .zip(found.ticks)
            .map(|(name, [first, last])| format!("  {name} runs from tick {first} to {last}"));
        return [format!("The logs differ at tick {tick}, where one of them ends.")].into_iter().chain(spans).collect();
    }
    let mut lines = vec![format!("The logs first differ at tick {tick}.")];
    lines.extend(found.scenes_differ.then(|| "Their scenes' files differ.".to_owned()));
    lines.push(format!("The commands of that step {}.", if found.commands_differ { "differ" } else { "are the same" }));
    for (name, commands) in names.iter().zip(&found.commands) {
        lines.extend(commands.iter().map(|command| format!("  {name} has {}", as_printed(command))));
    }
    let part = found.part.as_deref().unwrap_or_default();
    for (name, _) in names.iter().zip(found.diverges).filter(|(_, diverges)| *diverges) {
        lines.push(format!("On this machine `{part}` does not go as {name} says, so its commands are not the cause."));
    }
    lines.push(match (found.state_tick, found.changes.is_empty(), found.part.is_some()) {
        (Some(tick), false, _) => format!("At tick {tick} these fields differ ({}, then {}):", names[0], names[1]),
        (_, _, true) => format!("The hashes of `{part}` differ, but in no field that can be shown."),
        (Some(_), ..) => "Their states differ, but in no field that can be shown.".to_owned(),
        _ => "No state differs.".to_owned(),
    });
    let change = |Change { actor, field, a, b }: &Change| {
        format!("  {actor}  {field}: {:.200}, then {:.200}", a.to_string(), b.to_string())
    };
    [lines, found.changes.iter().map(change).collect()].concat()
}

pub fn main(Arguments { a, b, json, threads }: &Arguments) -> Outcome {
    let cursors = [history_of(a)?, history_of(b)?].map(|history| ReplayCursor::new(Arc::new(history), threads.count()));
    let found =
        diff(cursors).map_err(|why| Stop::BadInput(format!("error: {why}\n = help: `cuework replay` checks a log")))?;
    let mut stdout = Stdout::new();
    match json {
        true => stdout.line(format_args!("{}", as_printed(&found))),
        false => account(&found, [a, b].map(|log| log.display().to_string()))
            .iter()
            .for_each(|line| stdout.line(format_args!("{}", harmless(line)))),
    }
    stdout.finish()?;
    if found.equal { Ok(()) } else { Err(Stop::Verdict(String::new())) }
}

//! `cuework why`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuework_inspect::{History, Record, Refused, ReplayCursor, Subject, Why};
use cuework_io::Log;
use serde_json::Value;

use super::account::harmless;
use super::output::Stdout;
use super::{Outcome, Stop, remark};
use crate::{Name, Tick};

#[derive(clap::Args)]
pub struct Arguments {
    /// A log that `--record` wrote.
    log: PathBuf,
    /// The object or text to explain.
    #[arg(long, value_name = "NAME")]
    object: String,
    /// One of its nodes. [default: whichever node or variable changed last]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// One of its variables, or a host's system that keeps something for it.
    #[arg(long, value_name = "NAME", conflicts_with = "node")]
    var: Option<String>,
    /// Explain the world after this many steps. [default: the log's end]
    #[arg(long, value_name = "TICK")]
    tick: Option<Tick>,
    /// Print one line of JSON.
    #[arg(long)]
    json: bool,
}

/// The history of a log, with a note on anything that limits it.
pub fn history_of(path: &Path) -> Result<History, Stop> {
    let log = Log::open(path)?;
    log.check_commands()?;
    if log.is_cut {
        remark(format_args!("note: {} is cut short, and is read up to its last whole record", path.display()));
    }
    if let Some(version) = log.other_version() {
        remark(format_args!("note: {} is from {version}, so it may go otherwise here", path.display()));
    }
    History::of([log]).map_err(|faults| Stop::BadInput(faults.to_string()))
}

/// A state or a value, as it would be said.
fn spoken(value: &Value) -> String {
    match value {
        Value::Null => "in no state".to_owned(),
        Value::String(state) => state.clone(),
        Value::Array(states) if states.is_empty() => spoken(&Value::Null),
        Value::Array(states) => states.iter().map(spoken).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// How a node, a variable or an object stands.
fn standing(object: &Name, node: Option<&Name>, var: Option<&Name>, value: &Value) -> String {
    match (node, var) {
        (Some(node), _) => format!("{object}/{node} is {}", spoken(value)),
        (_, Some(var)) if value.is_null() => format!("{object} has no `{var}`"),
        (_, Some(var)) => format!("{object}'s `{var}` is {value}"),
        _ => format!("{object} is {}", spoken(value)),
    }
}

fn links(chain: &[Record], since: Tick) -> Vec<String> {
    let actor = |link: &Record| match link.object.as_str() {
        "" => link.system.clone(),
        object if link.part.is_empty() => object.to_owned(),
        object => format!("{object}/{}", link.part),
    };
    let origin = chain.first().and_then(|first| match (first.kind.as_str(), &first.cause) {
        (_, Some(_)) => Some("earlier messages, which are left out".to_owned()),
        ("mail", None) if first.tick == 0 => Some("the scene's start".to_owned()),
        ("mail", None) => Some(format!("a reload, or the save of tick {since}")),
        _ => None,
    });
    let width = chain.iter().map(|link| actor(link).chars().count()).max().unwrap_or(0);
    let line = |link: &Record| {
        format!("{:>7}  {:<7}  {:<width$}  {}  {}", link.tick, link.kind, actor(link), link.name, link.text)
    };
    origin.map(|origin| format!("{:>7}  from {origin}", "")).into_iter().chain(chain.iter().map(line)).collect()
}

fn refusal(Refused { event, gate, chain }: &Refused, since: Tick) -> Vec<String> {
    let [group, message, reason] = ["group", "message", "reason"].map(|key| spoken(&event[key]));
    let mut lines = vec![format!("{group} was refused in step {}: {message} ({reason})", event["tick"])];
    if let Some(gate) = gate {
        let saw: Vec<_> = gate
            .saw
            .iter()
            .map(|seen| standing(&seen.object, seen.node.as_ref(), seen.var.as_ref(), &seen.value))
            .collect();
        let saw = if saw.is_empty() {
            "it matched nothing".to_owned()
        } else {
            format!("it saw that {}", saw.join(", and "))
        };
        lines.push(format!("The gate {} failed: {saw}.", gate.gate));
    }
    [lines, links(chain, since)].concat()
}

fn account(Why { subject, tick, state, chain, refusal: refused, agent, since }: &Why) -> Vec<String> {
    let head = match chain.last() {
        Some(last) if last.name == "despawned" => format!("At tick {tick}, {} is gone", subject.object),
        _ => {
            format!("At tick {tick}, {}", standing(&subject.object, subject.node.as_ref(), subject.var.as_ref(), state))
        }
    };
    let walking = agent.as_ref().map(|agent| {
        let head = format!("At tick {tick}, {} {}.", subject.object, agent.doing);
        let origin = if agent.chain.is_empty() { "" } else { " Its goal came from:" };
        [vec![format!("{head}{origin}")], links(&agent.chain, *since)].concat()
    });
    let mut lines = match (chain.is_empty(), since) {
        (true, _) if walking.is_some() => Vec::new(),
        (true, 0) => vec![format!("{head}, as the scene declares it.")],
        (true, _) => vec![format!("{head}, as it has been since the save of tick {since}.")],
        (false, _) => [vec![format!("{head}. Its last change came from:")], links(chain, *since)].concat(),
    };
    if let Some(walking) = walking {
        lines = [walking, Vec::from_iter((!lines.is_empty()).then(String::new)), lines].concat();
    }
    lines.extend(refused.iter().flat_map(|refused| [vec![String::new()], refusal(refused, *since)].concat()));
    lines
}

pub fn main(Arguments { log, object, node, var, tick, json }: &Arguments) -> Outcome {
    let history = Arc::new(history_of(log)?);
    let ([first, last], tick) = (history.span(), tick.unwrap_or(history.span()[1]));
    if history.nearest(tick) != tick {
        let help = format!("it runs from tick {first} to {last}");
        return Err(Stop::BadInput(format!("error: {} has no tick {tick}\n = help: {help}", log.display())));
    }
    let subject =
        Subject { object: Name::new(object), node: node.as_deref().map(Name::new), var: var.as_deref().map(Name::new) };
    let why = ReplayCursor::new(history, 1).why(&subject, tick);
    let why =
        why.map_err(|why| Stop::BadInput(format!("error: {}: at tick {tick}, {}", log.display(), harmless(&why))))?;
    let mut stdout = Stdout::new();
    match json {
        true => stdout.line(format_args!("{}", serde_json::json!(why))),
        false => account(&why).iter().for_each(|line| stdout.line(format_args!("{}", harmless(line.trim_end())))),
    }
    stdout.finish()
}

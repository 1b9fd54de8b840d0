//! What a case expects, and whether it is so.

use std::ops::RangeInclusive;

use crate::{Command, Name, Simulation, Tick};
use cuework_actors::protocol::as_printed;
use serde_json::Value;

pub enum Expectation {
    Read { ticks: RangeInclusive<Tick>, read: Box<Command>, path: String, bounds: Bounds },
    Events { fields: Value, at: Option<Vec<Tick>>, count: Option<usize>, between: Option<[Tick; 2]> },
}

#[derive(serde::Serialize)]
pub struct Bounds {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is: Option<Value>,
    #[serde(skip)]
    pub within: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub null: Option<bool>,
}

impl Bounds {
    pub const TOLERANCE: f64 = 1e-3;

    fn admit(&self, found: &Value) -> bool {
        self.is.as_ref().is_none_or(|wanted| matches(found, wanted, self.within))
            && self.null.is_none_or(|null| null == found.is_null())
            && self.min.is_none_or(|min| found.as_f64().is_some_and(|found| found >= min))
            && self.max.is_none_or(|max| found.as_f64().is_some_and(|found| found <= max))
    }
}

/// Numbers match within a tolerance, arrays item by item, and tables on the wanted keys.
fn matches(found: &Value, wanted: &Value, within: f64) -> bool {
    match (found, wanted) {
        (Value::Number(found), Value::Number(wanted)) => {
            found.as_f64().zip(wanted.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= within)
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| matches(a, b, within))
        }
        (Value::Object(_), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| matches(&found[key], wanted, within))
        }
        _ => found == wanted,
    }
}

/// Whether an event has these fields. Names are compared as they are in a scene.
fn selects(event: &Value, fields: &Value) -> bool {
    const TEXTS: [&str; 4] = ["value", "message", "sound", "error"];
    fields.as_object().into_iter().flatten().all(|(key, wanted)| match (&event[key], wanted) {
        (Value::String(found), Value::String(wanted)) if !TEXTS.contains(&key.as_str()) => {
            Name::new(found.trim()) == Name::new(wanted.trim())
        }
        (found, wanted) => matches(found, wanted, Bounds::TOLERANCE),
    })
}

/// Walks a dotted path, in which `*` maps the rest over an array and `#` is a length.
fn follow(value: &Value, path: &str) -> Result<Value, String> {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let next = match (value, step) {
        _ if path.is_empty() => return Ok(value.clone()),
        (Value::Array(items), "#") => return Ok(items.len().into()),
        (Value::Object(entries), "#") => return Ok(entries.len().into()),
        (Value::Array(items), "*") => return items.iter().map(|item| follow(item, rest)).collect(),
        (Value::Array(items), _) => step.parse().ok().and_then(|index: usize| items.get(index)),
        _ => value.get(step),
    };
    follow(next.ok_or_else(|| format!("there is no `{step}` in {:.200}", value.to_string()))?, rest)
}

impl Expectation {
    /// Checks a read that is due at the simulation's present tick.
    pub fn check_now(&self, simulation: &Simulation) -> Result<(), String> {
        let tick = simulation.tick();
        let Self::Read { ticks, read, path, bounds } = self else { return Ok(()) };
        if !ticks.contains(&tick) {
            return Ok(());
        }
        let reply = simulation.read(Command::clone(read));
        let place = || format!("at tick {tick}, `{path}` of {}", as_printed(read));
        let explain = |how| format!("{}: {}", place(), reply.as_ref().err().map_or(how, ToString::to_string));
        let found = follow(&as_printed(&reply.as_ref().ok()), path).map_err(explain)?;
        if bounds.admit(&found) {
            Ok(())
        } else {
            Err(explain(format!("expected {}, found {:.400}", as_printed(bounds), found.to_string())))
        }
    }

    /// Checks the events of a whole run.
    pub fn check_events(&self, events: &[Value]) -> Result<(), String> {
        let Self::Events { fields, at, count, between } = self else { return Ok(()) };
        let found = events.iter().filter(|event| selects(event, fields));
        let ticks: Vec<Tick> = found.filter_map(|event| event["tick"].as_u64()).collect();
        let wanted = match (at, count, between) {
            (Some(at), ..) if *at != ticks => format!("at {at:?}"),
            (_, Some(count), _) if *count != ticks.len() => format!("{count} times"),
            (.., Some([first, last])) if !ticks.iter().all(|tick| (first..=last).contains(&tick)) => {
                format!("between {first} and {last}")
            }
            _ => return Ok(()),
        };
        Err(format!("expected {fields} {wanted}, found {} at {:?}", ticks.len(), &ticks[..ticks.len().min(20)]))
    }
}

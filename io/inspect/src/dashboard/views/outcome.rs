//! What came of the commands that a page has sent.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use cuework_actors::protocol::as_printed;
use cuework_config::Tick;
use cuework_io::lock;
use cuework_systems::protocol::{Event, EventKind};
use serde_json::{Value, json};
use tracing::Dispatch;

use super::is_same;
use super::time::listed;
use crate::Record;
use crate::dashboard::Inspector;
use crate::feed::Probe;

/// The steps after an acknowledgement in which its commands are looked for.
const MAX_DELAY: Tick = 600;

/// The failures of some of a step's commands, and the refusals of those that started nothing.
fn failures<'a>(records: &'a [Record], commands: &[&Value]) -> Vec<&'a Value> {
    let (mut owners, mut events) = (BTreeMap::new(), Vec::<Vec<&Record>>::new());
    for record in records {
        let is_own = || record.cause.is_none() && commands.iter().any(|command| is_same(&record.data, command));
        if record.kind == "command" && is_own() {
            owners.insert(&record.id, events.len());
            events.push(Vec::new());
        } else if let Some(&own) = owners.get(&record.id).or_else(|| owners.get(record.cause.as_ref()?)) {
            events[own].extend((record.kind == "event").then_some(record));
            // What `on_rejected` starts is no success.
            match record.name.as_str() {
                "action_rejected" => owners.remove(&record.id),
                _ => owners.insert(&record.id, own),
            };
        }
    }
    let bad = |events: Vec<&'a Record>| {
        let has_started = events.iter().any(|event| event.name == "action_started");
        events
            .into_iter()
            .filter(move |it| it.name == "command_failed" || (it.name == "action_rejected" && !has_started))
    };
    events.into_iter().flat_map(bad).map(|record| &record.data).collect()
}

impl Inspector {
    /// How a `reload_scene` went that was acknowledged at `from`, once it has been tried.
    fn reload(&self, from: Tick) -> Option<(Tick, Event)> {
        let is_it = |event: &&Event| {
            matches!(event.kind, EventKind::SceneReloaded { .. } | EventKind::CommandFailed { cmd: "reload_scene", .. })
        };
        let chronicle = lock(&self.chronicle);
        let mut later = chronicle.events.range(from..from.saturating_add(MAX_DELAY));
        later.find_map(|(&shown, events)| Some((shown, events.iter().rfind(is_it)?.clone())))
    }

    /// Null until all have run. Then the step of the last, and the events of those that came to nothing.
    pub(in crate::dashboard) fn outcome(&self, from: Tick, writes: &[Value]) -> Result<Value, String> {
        let (reloads, writes): (Vec<_>, Vec<_>) = writes.iter().partition(|write| write["cmd"] == "reload_scene");
        let (mut step, mut failed, mut left) = (from, Vec::new(), &writes[..]);
        if !reloads.is_empty() {
            let Some((shown, event)) = self.reload(from) else { return Ok(Value::Null) };
            failed.extend(matches!(event.kind, EventKind::CommandFailed { .. }).then(|| listed(shown, &event)));
            step = shown;
        }
        // A host takes its queue whenever it steps, so they may be late, or parted.
        let mut steps = from..from.saturating_add(MAX_DELAY);
        while !left.is_empty() {
            let tick = steps.next().ok_or("a load or a rollback has taken its step back")?;
            let Some(commands) = self.history.commands(tick) else {
                return Ok(Value::Null);
            };
            let count = commands.iter().fold(0, |count, command| {
                count + usize::from(left.get(count).is_some_and(|write| is_same(&as_printed(command), write)))
            });
            let own;
            (own, left, step) = (&left[..count], &left[count..], tick);
            // Taking a step again is dear in a large world.
            if count > 0 && lock(&self.chronicle).may_have_failures(tick) {
                let probe = Probe::new(true, Dispatch::none());
                lock(&self.searcher).play(tick..tick + 1, Some(&probe), |_, captured, events| {
                    let find = |data| events.iter().find(|event| is_same(data, &as_printed(event)));
                    let found = failures(&captured.records, own).into_iter().filter_map(find);
                    failed.extend(found.map(|event| listed(tick + 1, event)));
                    ControlFlow::Break(())
                })?;
            }
        }
        Ok(json!({ "step": step, "failures": failed }))
    }
}

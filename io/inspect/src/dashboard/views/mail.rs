//! The messages of the last steps, as a stream or as one actor's.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::ControlFlow;
use std::sync::MutexGuard;

use cuework_config::{Name, Tick, fold};
use cuework_io::lock;
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::Dispatch;

use super::Search;
use super::actors::{Actor, Kind};
use super::graph::Given;
use crate::dashboard::Inspector;
use crate::feed::Probe;
use crate::{Record, ReplayCursor};

/// The steps that are looked back over, unless the world is so large that they would be this many steps of one object.
const LOOK_BACK: (Tick, Tick) = (600, 2_000_000);
const MAX_RECORDS: usize = 100_000;
const MAX_LISTED: usize = 300;
/// The different commands that are remembered of one object's script.
const MAX_GIVEN: usize = 64;

/// Which messages or events are wanted.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub search: String,
    actor: Option<Actor>,
    limit: Option<usize>,
}

/// The records of a run of steps, which grows as time passes.
pub struct Mail {
    cursor: ReplayCursor,
    /// Each with the label of its sender.
    records: VecDeque<(Record, Option<String>)>,
    steps: [Tick; 2],
    revision: u64,
    /// The ids of the turns that scripts had in the last step, each with its object.
    script_turns: BTreeMap<String, String>,
    given: Given,
}

impl Filter {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(MAX_LISTED).min(MAX_LISTED)
    }
}

/// Who handles a record.
fn handler(record: &Record) -> String {
    match (record.system.as_str(), record.part.as_str()) {
        ("", "") if record.object.is_empty() => "scheduler".to_owned(),
        ("", "") => record.object.clone(),
        ("", part) => format!("{}/{part}", record.object),
        (system, _) => system.to_owned(),
    }
}

/// Whether something that comes after it with its id was sent by it.
fn can_send(record: &Record) -> bool {
    record.cause.as_ref() != Some(&record.id) || !record.part.is_empty()
}

impl Actor {
    fn is(&self, label: &str) -> bool {
        match &self.part {
            None => Name::new(label) == self.name,
            Some(part) => label
                .strip_prefix(&format!("{}/{part}", self.name))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(':')),
        }
    }

    fn gets(&self, record: &Record) -> bool {
        !matches!(record.kind.as_str(), "event" | "gate")
            && (self.kind == Kind::System) != record.system.is_empty()
            && self.is(&handler(record))
    }
}

impl Mail {
    pub fn new(cursor: ReplayCursor) -> Self {
        Self {
            cursor,
            records: VecDeque::new(),
            steps: [0; 2],
            revision: 0,
            script_turns: BTreeMap::new(),
            given: Given::new(),
        }
    }

    fn cover(&mut self, [from, to]: [Tick; 2], revision: u64) -> Result<(), String> {
        if revision != self.revision {
            self.given.clear();
        }
        if revision != self.revision || !(from..=to).contains(&self.steps[1]) {
            (self.steps, self.revision) = ([from; 2], revision);
            self.records.clear();
        }
        let Self { cursor, records, steps, script_turns, given, .. } = self;
        let probe = (steps[1] < to).then(|| Probe::new(true, Dispatch::none()));
        cursor.play(steps[1]..to, probe.as_ref(), |tick, captured, _| {
            for record in captured.records.iter().filter(|record| record.kind == "command") {
                if let Some(object) = record.cause.as_ref().and_then(|cause| script_turns.get(cause)) {
                    let own = given.entry(object.clone()).or_default();
                    own.extend(serde_json::from_value(record.data.clone()).ok().filter(|_| own.len() < MAX_GIVEN));
                }
            }
            let turns = captured.records.iter().filter(|record| record.kind == "turn" && record.system == "script");
            *script_turns = turns.map(|turn| (turn.id.clone(), turn.object.clone())).collect();
            let (causes, mut senders) = (
                BTreeSet::from_iter(captured.records.iter().filter_map(|record| record.cause.clone())),
                BTreeMap::new(),
            );
            // Most turns of a system set nothing off, and what is held over is listed when it is delivered.
            let is_listed =
                |record: &Record| record.kind != "hold" && (record.kind != "turn" || causes.contains(&record.id));
            for record in captured.records.into_iter().filter(is_listed) {
                let sender = record.cause.as_ref().and_then(|cause| senders.get(cause).cloned());
                if can_send(&record) {
                    senders.insert(record.id.clone(), handler(&record));
                }
                records.push_back((record, sender));
            }
            steps[1] = tick + 1;
            while let Some((old, _)) = records
                .front()
                .filter(|(old, _)| old.tick < from.max(steps[0].min(tick)) || records.len() > MAX_RECORDS)
            {
                // A step goes whole, unless it is the only one.
                steps[0] = (old.tick + 1).min(tick);
                records.pop_front();
            }
            ControlFlow::Continue(())
        })?;
        *steps = [steps[0].max(from).min(to), to];
        Ok(())
    }
}

impl Inspector {
    /// The mail of the steps before `tick`.
    fn mail_before(&self, tick: Tick) -> Result<MutexGuard<'_, Mail>, String> {
        let objects = self.history.timeline().level().map_or(0, |level| level.objects.len() as Tick);
        let (from, revision) =
            (tick.saturating_sub((LOOK_BACK.1 / objects.max(1)).clamp(1, LOOK_BACK.0)), lock(&self.chronicle).revision);
        let mut mail = lock(&self.mail);
        mail.cover([from.max(self.history.span()[0]), tick], revision)?;
        Ok(mail)
    }

    pub(super) fn given_by_scripts(&self, tick: Tick) -> Result<Given, String> {
        Ok(self.mail_before(tick)?.given.clone())
    }

    pub(in crate::dashboard) fn mail(&self, tick: Tick, filter: &Filter) -> Result<Value, String> {
        let (mail, search) = (self.mail_before(tick)?, Search::new(&filter.search));
        let (mut listed, mut counts, mut micros) = (Vec::new(), [0; 2], 0.0);
        for (record, sender) in mail.records.iter().rev() {
            let is_in = filter.actor.as_ref().is_none_or(|actor| actor.gets(record));
            let is_out = |actor: &Actor| match sender {
                Some(sender) => actor.is(sender),
                None => record.kind == "event" && actor.is(&record.object),
            };
            let words = || {
                let sender = sender.as_deref().unwrap_or_default();
                fold(&[&record.kind, &record.name, &record.object, sender, &handler(record), &record.text].join(" "))
            };
            if (is_in || filter.actor.as_ref().is_some_and(is_out)) && search.finds(words) {
                counts[usize::from(!is_in)] += 1;
                micros += if is_in { record.micros } else { 0.0 };
                if listed.len() < filter.limit() {
                    listed.push(json!({
                        "record": record, "from": sender, "to": handler(record),
                        "way": if is_in { "in" } else { "out" },
                    }));
                }
            }
        }
        Ok(json!({ "steps": mail.steps, "messages": listed, "in": counts[0], "out": counts[1], "micros": micros }))
    }
}

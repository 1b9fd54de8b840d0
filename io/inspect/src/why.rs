//! Chains of causes. Each message names the one that set it off, and a step is taken again to see it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use cuework_actors::object::Verdict;
use cuework_actors::protocol::as_printed;
use cuework_config::{Name, NodeIndex, Tick, suggest};
use cuework_systems::protocol::AgentView;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tracing::Dispatch;

use super::feed::{Probe, tick_of};
use super::itinerary::Itinerary;
use super::{Record, ReplayCursor};

/// Groups that start each other for an hour have a chain as long.
const MAX_LINKS: usize = 200;

/// What is asked about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Subject {
    /// An object or a text.
    pub object: Name,
    /// One of its nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Name>,
    /// One of its variables, or a host's system that keeps something for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub var: Option<Name>,
}

/// A verb that did not start.
#[derive(Debug, Serialize)]
pub struct Refused {
    /// The `action_rejected` event.
    #[serde(flatten)]
    pub event: Value,
    /// The gate that failed, if that is the reason.
    #[serde(flatten)]
    pub gate: Option<Verdict>,
    /// Oldest first.
    pub chain: Vec<Record>,
}

/// What an agent is doing.
#[derive(Debug, Serialize)]
pub struct Walking {
    /// Its goal and what holds it up, as words that follow its name.
    pub doing: String,
    /// The same as a query gives it.
    #[serde(flatten)]
    pub view: AgentView,
    /// To the command that gave it the goal, oldest first. Empty if the scene did.
    pub chain: Vec<Record>,
}

/// How something came to be as it is.
#[derive(Debug, Default, Serialize)]
pub struct Why {
    /// What was asked about, with its names as declared.
    #[serde(flatten)]
    pub subject: Subject,
    /// After this many steps.
    pub tick: Tick,
    /// The node's state, the variable's value, or the object's states.
    pub state: Value,
    /// To its last change, oldest first. Empty if there has been none.
    pub chain: Vec<Record>,
    /// The last one, unless what made that change began later.
    pub refusal: Option<Refused>,
    /// Present if it is an agent that is going somewhere, is held up or has given up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Walking>,
    /// The tick that the run is known from. Before it, the world was in a save.
    pub since: Tick,
}

/// Looks for records in a history.
struct Tracer<'a> {
    cursor: &'a mut ReplayCursor,
    probe: Probe,
    steps: BTreeMap<Tick, Arc<[Record]>>,
    /// Nothing earlier is of this run.
    since: Tick,
}

fn place(record: &Record) -> (Tick, usize) {
    (record.tick, record.index)
}

fn is_refusal(record: &Record) -> bool {
    record.name == "action_rejected"
}

impl<'a> Tracer<'a> {
    fn new(cursor: &'a mut ReplayCursor, tick: Tick) -> Self {
        let since = cursor.history.runs_before(tick).last().map_or(tick, |steps| steps.start);
        Self { cursor, probe: Probe::new(true, Dispatch::none()), steps: BTreeMap::new(), since }
    }

    fn step(&mut self, tick: Tick) -> Result<Arc<[Record]>, String> {
        if tick >= self.since && !self.steps.contains_key(&tick) {
            // A chain only goes back.
            self.steps.split_off(&(tick + 2));
            self.cursor.play(tick..tick + 1, Some(&self.probe), |_, captured, _| {
                self.steps.insert(tick, captured.records.into());
                ControlFlow::Break(())
            })?;
        }
        Ok(self.steps.get(&tick).cloned().unwrap_or_default())
    }

    /// Shows `each` the records of a chapter at a time, from the last before `tick` back, until it has had enough.
    fn scan(
        &mut self,
        tick: Tick,
        keep: impl Fn(&Record) -> bool,
        mut each: impl FnMut(Tick, Vec<Record>) -> bool,
    ) -> Result<(), String> {
        for steps in self.cursor.history.runs_before(tick) {
            let mut kept = Vec::new();
            self.cursor.play(steps.clone(), Some(&self.probe), |_, captured, _| {
                kept.extend(captured.records.into_iter().filter(&keep));
                ControlFlow::Continue(())
            })?;
            if each(steps.start, kept) {
                break;
            }
        }
        Ok(())
    }

    fn last_before(&mut self, end: &Record, keep: impl Fn(&Record) -> bool) -> Result<Option<Record>, String> {
        let mut found = None;
        self.scan(
            end.tick + 1,
            |record| place(record) < place(end) && keep(record),
            |_, mut kept| {
                found = kept.pop();
                found.is_some()
            },
        )?;
        Ok(found)
    }

    /// What led to a record that names no cause: it was found by looking at the world, or is a text's own doing.
    fn bridge(&mut self, record: &Record) -> Result<Option<Record>, String> {
        let step = self.step(record.tick)?;
        let last = |keep: &dyn Fn(&Record) -> bool| step.iter().take(record.index).rfind(|other| keep(other)).cloned();
        let is_own = |other: &Record| other.object == record.object;
        Ok(match (record.kind.as_str(), record.name.as_str()) {
            ("sense", "Rule") => {
                let verdicts: Vec<Verdict> = serde_json::from_value(record.data.clone()).unwrap_or_default();
                let is_seen = |other: &Record| {
                    let is = |name: &Option<Name>, own: &str| name.as_ref().is_some_and(|name| name.as_str() == own);
                    let mut saw = verdicts
                        .iter()
                        .flat_map(|verdict| &verdict.saw)
                        .filter(|seen| seen.object.as_str() == other.object);
                    saw.any(|seen| is(&seen.node, &other.node) || is(&seen.var, &other.var) || other.name == "spawned")
                };
                last(&|other| {
                    ["SetState", "Drive", "Release", "SetVar", "spawned"].contains(&other.name.as_str())
                        && is_seen(other)
                })
            }
            ("sense", "Hold") => self.last_before(record, |other| is_own(other) && other.name == "Press")?,
            ("turn", "input") => {
                last(&|other| other.kind == "command" && other.system == "input" && other.cause.is_none())
            }
            ("turn", _) => last(&|other| other.kind == "event" && other.data == record.data),
            ("mail" | "event", _) if tick_of(&record.id).is_none() && !record.object.is_empty() => {
                self.last_before(record, |other| is_own(other) && other.kind == "command")?
            }
            _ => None,
        })
    }

    fn chain(&mut self, last: Record) -> Result<Vec<Record>, String> {
        let mut chain = vec![last];
        while let Some(record) = chain.last().filter(|_| chain.len() < MAX_LINKS).cloned() {
            let parent = match record.cause.as_ref().and_then(|cause| Some((cause, tick_of(cause)?))) {
                Some((cause, tick)) => self.step(tick)?.iter().find(|other| other.id == *cause).cloned(),
                None => self.bridge(&record)?,
            };
            let Some(parent) = parent.filter(|parent| place(parent) < place(&record)) else { break };
            // What a run sets off was held over from one of its keys, or from its end.
            if parent.name == "Start" && record.cause.as_ref() != Some(&record.id) && parent.tick < record.tick {
                let before = self.step(record.tick - 1)?;
                let own = before.iter().filter(|other| other.cause == record.cause);
                let is_it = |hold: &&Record| {
                    hold.kind == "hold"
                        && hold.name == record.name
                        && (hold.text.is_empty() || hold.text == record.text)
                };
                let held = own.clone().find(is_it).map_or(0, |hold| hold.index);
                chain.extend(own.rev().find(|other| other.kind == "event" && other.index < held).cloned());
            }
            chain.push(parent);
        }
        chain.reverse();
        Ok(chain)
    }

    fn refused(&mut self, record: Record) -> Result<Refused, String> {
        let (event, step, chain) = (record.data.clone(), self.step(record.tick)?, self.chain(record)?);
        let is_it = |gate: &&Record| {
            gate.kind == "gate" && gate.data["needs"] == event["message"] && chain.iter().any(|link| link.id == gate.id)
        };
        let gate = step.iter().find(is_it).and_then(|gate| serde_json::from_value(gate.data.clone()).ok());
        Ok(Refused { event, gate, chain })
    }
}

impl ReplayCursor {
    /// The subject as declared, how it stands, and the nodes that carry its node.
    fn look_up(&mut self, asked: &Subject, tick: Tick) -> Result<(Subject, Value, Vec<String>), String> {
        let engine = self.seek(tick)?;
        let (store, plain) = (engine.store(), |object: &Name| Subject { object: object.clone(), ..Subject::default() });
        let is_plain = asked.node.is_none() && asked.var.is_none();
        if let Some((name, _)) = store.scene().texts.defs.get_key_value(&asked.object).filter(|_| is_plain) {
            let view = as_printed(&engine.read(&cuework_config::command::Query::new().object(name.clone()).into())?);
            return Ok((plain(name), view["playback"].clone(), Vec::new()));
        }
        let owner = store.require(&asked.object)?;
        let view = engine.view(owner);
        Ok(match (&asked.node, &asked.var) {
            (Some(node), _) => {
                let node: NodeIndex = owner.require_node(node)?;
                let above =
                    owner.template.lineage(node).skip(1).map(|above| owner.template.node_name(above).to_string());
                let subject = Subject { node: Some(owner.template.node_name(node).clone()), ..plain(owner.name()) };
                (subject, owner.state_label(node, store.scene()).into(), above.collect())
            }
            (None, Some(system)) if !view.vars.contains_key(system) && view.systems.contains_key(system) => {
                (Subject { var: Some(system.clone()), ..plain(owner.name()) }, view.systems[system].clone(), Vec::new())
            }
            (None, Some(var)) => {
                let help = || {
                    suggest(
                        var.as_str(),
                        view.vars.keys().chain(view.systems.keys()).map(Name::as_str),
                        "declare it in `vars`",
                    )
                };
                let (var, value) = view
                    .vars
                    .get_key_value(var)
                    .ok_or_else(|| format!("`{}` has no variable `{var}`; {}", owner.name(), help()))?;
                (Subject { var: Some(var.clone()), ..plain(owner.name()) }, as_printed(value), Vec::new())
            }
            (None, None) => (plain(owner.name()), view.states.into(), Vec::new()),
        })
    }

    /// Whether the subject is a text, and where to begin following it back from.
    fn itinerary(&mut self, subject: &Subject, tick: Tick) -> Result<(bool, Itinerary), String> {
        let scene = self.seek(tick)?.scene();
        let text = scene.texts.defs.get(&subject.object);
        Ok((text.is_some(), Itinerary::new(&subject.object, &scene.name, text.is_some_and(|text| text.persists))))
    }

    /// What the subject is doing, if it is an agent or the Root of one.
    fn walking(&mut self, subject: &Subject, tick: Tick) -> Result<Option<Walking>, String> {
        let engine = self.seek(tick)?;
        let is_meant = subject.var.is_none() && subject.node.as_ref().is_none_or(|node| *node == "Root");
        let view =
            engine.store().named(&subject.object).filter(|_| is_meant).and_then(|owner| engine.view(owner).agent);
        let Some((doing, view)) = view.and_then(|view| Some((view.doing()?, view))) else { return Ok(None) };
        let (_, mut itinerary) = self.itinerary(subject, tick)?;
        let (mut tracer, mut order) = (Tracer::new(self, tick), None);
        let is_order = |record: &Record| {
            let is_own = || Itinerary::may_be_about(record, &subject.object);
            let is_order = ["go_to", "patrol", "spawned", "command_failed"].contains(&record.name.as_str());
            record.tick < tick && (Itinerary::is_landmark(record) || (is_order && is_own()))
        };
        if view.moving || view.gave_up.is_some() {
            tracer.scan(tick, is_order, |_, kept| {
                let has_failed = |command: &Record| {
                    kept.iter().any(|other| other.name == "command_failed" && other.id == command.id)
                };
                let mut own = kept.iter().rev().filter(|record| itinerary.pass(record));
                order = own.find(|record| record.name != "Arrive" && !has_failed(record)).cloned();
                order.is_some()
            })?;
        }
        Ok(Some(Walking {
            doing,
            view,
            chain: order.map(|order| tracer.chain(order)).transpose()?.unwrap_or_default(),
        }))
    }

    /// Explains how `subject` stands after `tick` steps. A refusal in step `tick` itself counts too.
    pub fn why(&mut self, asked: &Subject, tick: Tick) -> Result<Why, String> {
        let (subject, state, above, missing) = match self.look_up(asked, tick) {
            Ok((subject, state, above)) => (subject, state, above, None),
            // It may have been despawned.
            Err(missing) if asked.node.is_none() && asked.var.is_none() => {
                (asked.clone(), Value::Null, Vec::new(), Some(missing))
            }
            Err(error) => return Err(error),
        };
        let (is_text, mut itinerary) = self.itinerary(&subject, tick)?;
        let is_change = |record: &Record| match (&subject.node, &subject.var) {
            _ if ["spawned", "despawned"].contains(&record.name.as_str()) || Itinerary::is_restore(record) => true,
            (Some(node), _) => node.as_str() == record.node,
            (_, Some(var)) => var.as_str() == record.var,
            _ if is_text => record.kind == "mail" && record.name != "Advance",
            _ => !record.node.is_empty() || !record.var.is_empty(),
        };
        let keep = |record: &Record| {
            let is_wanted =
                is_refusal(record) || (record.tick < tick && (is_change(record) || above.contains(&record.node)));
            let is_landmark = record.tick < tick && Itinerary::is_landmark(record);
            is_landmark || (is_wanted && Itinerary::may_be_about(record, &subject.object))
        };
        let (mut change, mut carried, mut refusal) = (None::<Record>, None, None);
        let began = |change: &Record| change.cause.as_deref().and_then(tick_of).unwrap_or(change.tick);
        let agent = self.walking(&subject, tick)?;
        let mut tracer = Tracer::new(self, tick);
        tracer.scan(tick + 1, keep, |from, kept| {
            for record in kept.into_iter().rev().filter(|record| itinerary.pass(record)) {
                let found = if is_refusal(&record) {
                    &mut refusal
                } else if is_change(&record) {
                    &mut change
                } else if above.contains(&record.node) {
                    &mut carried
                } else {
                    continue;
                };
                found.get_or_insert(record);
            }
            change.as_ref().is_some_and(|change| refusal.is_some() || from <= began(change))
        })?;
        // That a walking agent was last moved by a step of its own explains nothing.
        let change = change.or(carried).filter(|change| agent.is_none() || change.name != "Place");
        if let Some(missing) = missing.filter(|_| change.as_ref().is_none_or(Itinerary::is_restore)) {
            return Err(missing);
        }
        let refusal = refusal.filter(|refusal| change.as_ref().is_none_or(|change| refusal.tick >= began(change)));
        let refusal = refusal.map(|refusal| tracer.refused(refusal)).transpose()?;
        let chain = change.map(|change| tracer.chain(change)).transpose()?.unwrap_or_default();
        Ok(Why { subject, tick, state, chain, refusal, agent, since: tracer.since })
    }

    /// Explains the first record of step `tick` that `is_meant`.
    pub fn why_record(&mut self, tick: Tick, is_meant: impl Fn(&Record) -> bool) -> Result<Why, String> {
        let mut tracer = Tracer::new(self, tick);
        let record = tracer.step(tick)?.iter().find(|record| is_meant(record)).cloned();
        let record = record.ok_or_else(|| format!("step {tick} has no such message now"))?;
        let subject = Subject { object: record.object.as_str().into(), ..Subject::default() };
        let why = Why { subject, tick, since: tracer.since, ..Why::default() };
        Ok(match is_refusal(&record) {
            true => Why { refusal: Some(tracer.refused(record)?), ..why },
            false => Why { chain: tracer.chain(record)?, ..why },
        })
    }
}

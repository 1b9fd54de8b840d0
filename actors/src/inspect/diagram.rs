//! Who calls, drives and gates whom, as the world stands.

use std::sync::Arc;

use cuework_config::command::{Execute, SetVar, StoredCommand};
use cuework_config::tag::{Address, Clause, Gate, Scope, Special, Tag};
use cuework_config::{FollowUp, GroupIndex, Mark, Name, NodeIndex, Stance, StepWork, Template, Verb};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::calls::{CallTracer, parse_target};
use crate::object::Verdict;
use crate::protocol::{Caller, GroupKey, ObjectId};
use crate::store::{ActorStore, ObjectRef, objects};

/// The matches of one address that are drawn.
const MAX_MATCHES: usize = 32;

/// What a vertex stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Part {
    Object,
    Node,
    Var,
    Group,
    Cycle,
    Rule,
    /// Something else that runs tags: its start, its zone, a key or a system.
    Trigger,
    Script,
}

/// A part of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs)]
pub struct Vertex {
    pub object: Name,
    pub kind: Part,
    pub name: Name,
}

/// See [`Diagram::edges`].
type Edge = (Vertex, Vertex, &'static str, Option<bool>);

/// What is known of a command that a script gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct ScriptCommand {
    pub cmd: String,
    pub object: Option<String>,
    pub action: Option<String>,
    pub target: Option<String>,
    pub name: Option<String>,
    pub tags: Vec<String>,
}

/// The wiring of some objects.
#[derive(Default)]
pub struct Diagram {
    edges: IndexSet<Edge, FxBuildHasher>,
    /// What groups that their own objects never call would drive with no target.
    guesses: Vec<Edge>,
    /// The groups that others call with a target, so that the guess is wrong.
    aimed: IndexSet<Vertex, FxBuildHasher>,
    /// Each with the verb or rule that it guards.
    pub gates: Vec<(Vertex, Verdict)>,
}

struct Surveyor<'a> {
    store: &'a ActorStore,
    owner: ObjectRef<'a>,
    instigator: Option<ObjectId>,
    diagram: &'a mut Diagram,
}

fn vertex(owner: ObjectRef<'_>, kind: Part, name: impl Into<Name>) -> Vertex {
    Vertex { object: owner.name().clone(), kind, name: name.into() }
}

fn verb(owner: ObjectRef<'_>, name: &Name) -> Option<Vertex> {
    let verb = owner.template.verb_named(name)?;
    let kind = if let Verb::Group(_) = verb { Part::Group } else { Part::Cycle };
    Some(vertex(owner, kind, owner.template.verb_name(verb).clone()))
}

impl Surveyor<'_> {
    fn caller(&self, anchor: NodeIndex) -> Caller {
        Caller { instigator: self.instigator, anchor, ..Caller::default() }
    }

    fn link(&mut self, from: &Vertex, to: Vertex, how: &'static str) {
        self.diagram.edges.insert((from.clone(), to, how, None));
    }

    fn gates(&mut self, gates: &[Gate], guarded: &Vertex, anchor: NodeIndex) {
        for gate in gates {
            let verdict = self.store.verdict(self.owner, gate, self.caller(anchor));
            for seen in &verdict.saw {
                let part =
                    seen.node.clone().map(|node| (Part::Node, node)).or(seen.var.clone().map(|var| (Part::Var, var)));
                let (kind, name) = part.unwrap_or((Part::Object, seen.object.clone()));
                let from = Vertex { object: seen.object.clone(), kind, name };
                self.diagram.edges.insert((from, guarded.clone(), "gates", Some(verdict.passes)));
            }
            self.diagram.gates.push((guarded.clone(), verdict));
        }
    }

    /// The verbs that a call with this target comes to.
    fn callees(&mut self, name: &Name, target: Option<&Address>, anchor: NodeIndex) -> Vec<Vertex> {
        let (store, Some((address, rest))) = (self.store, target.and_then(Address::split_delegation)) else {
            return Vec::from_iter(verb(self.owner, name));
        };
        let owners = objects(store, self.owner.id, &address, self.caller(anchor));
        let (rest, mut callees) = (rest.map(Arc::new), Vec::new());
        for at in owners.into_iter().filter_map(|id| store.get(id)).take(MAX_MATCHES) {
            self.aim(at, name, rest.as_ref());
            callees.extend(verb(at, name));
        }
        callees
    }

    /// Adds what a verb of `at` drives for a caller from outside it that gives a target.
    fn aim(&mut self, at: ObjectRef<'_>, name: &Name, target: Option<&Arc<Address>>) {
        if target.is_some() {
            let mut tracer = CallTracer::new(at.template, self.store.scene());
            tracer.call(name, target, NodeIndex::ROOT);
            for key in tracer.runs.values() {
                let edges = self.drives(at, key);
                self.diagram.aimed.extend(edges.first().map(|(group, ..)| group.clone()));
                self.diagram.edges.extend(edges);
            }
        }
    }

    fn clauses(&mut self, from: &Vertex, clauses: &[Arc<Clause>], anchor: NodeIndex) {
        for clause in clauses {
            let targets =
                clause.targets.iter().map(|target| Some(&**target)).chain(clause.targets.is_empty().then_some(None));
            for callee in targets.flat_map(|target| self.callees(&clause.verb, target, anchor)).collect::<Vec<_>>() {
                self.gates(&clause.gates, &callee, anchor);
                self.link(from, callee, "calls");
            }
        }
    }

    fn tags<'t>(&mut self, from: &Vertex, tags: impl IntoIterator<Item = &'t Arc<Tag>>) {
        tags.into_iter().for_each(|tag| self.clauses(from, &tag.clauses, NodeIndex::ROOT));
    }

    fn group(&mut self, index: GroupIndex) {
        let (store, owner) = (self.store, self.owner);
        let (name, def) = (owner.template.verb_name(Verb::Group(index)), owner.template.group(index));
        let group = &vertex(owner, Part::Group, name.clone());
        self.gates(&def.gates, group, NodeIndex::ROOT);
        self.tags(group, def.on_completed.iter().chain(&def.on_rejected));
        for action in &def.actions {
            let target = action.target.as_deref();
            let mut callees = target
                .iter()
                .filter(|to| to.split_delegation().is_some())
                .flat_map(|&to| self.callees(name, Some(to), NodeIndex::ROOT))
                .collect::<Vec<_>>();
            for key in &action.keys {
                if let Mark::Go(Stance::State(state)) = key.mark {
                    match &owner.template.states[state.get()].follow_up {
                        Some(FollowUp::Tag(tag)) => self.tags(group, [tag]),
                        Some(FollowUp::Verb(name)) => {
                            let own = [owner.id].to_vec();
                            let owners =
                                target.map_or(own, |to| objects(store, owner.id, to, self.caller(NodeIndex::ROOT)));
                            callees.extend(
                                owners.into_iter().filter_map(|id| verb(store.get(id)?, name)).take(MAX_MATCHES),
                            );
                        }
                        None => {}
                    }
                }
                key.commands.iter().for_each(|command| self.command(group, command));
            }
            callees.into_iter().for_each(|callee| self.link(group, callee, "calls"));
        }
        def.commands.iter().for_each(|command| self.command(group, command));
    }

    fn command(&mut self, from: &Vertex, stored: &StoredCommand) {
        let Some(command) = stored.decoded() else { return };
        let mut names = self.store.addressees(stored, self.owner.id, self.instigator);
        if names.is_empty() {
            names.extend(command.object().cloned());
        }
        for at in names.iter().filter_map(|name| self.store.named(name)).take(MAX_MATCHES) {
            let var = command.get::<SetVar>().map(|set| set.name.clone());
            let action = command.get::<Execute>().and_then(|it| Some((it.action.clone()?, it.target.as_deref())));
            self.order(from, at, var, action);
        }
    }

    /// Links a command for `at` to the variable that it sets, or the verb that it starts with a target, or else the object.
    fn order(&mut self, from: &Vertex, at: ObjectRef<'_>, var: Option<Name>, action: Option<(Name, Option<&str>)>) {
        let var = var.and_then(|var| Some(vertex(at, Part::Var, at.template.vars.get_key_value(&var)?.0.clone())));
        if let Some((action, target)) = &action {
            self.aim(at, action, parse_target(*target).as_ref());
        }
        let part = var.or_else(|| verb(at, &action?.0));
        self.link(from, part.unwrap_or_else(|| vertex(at, Part::Object, at.name().clone())), "commands");
    }

    fn script(&mut self, from: &Vertex, ScriptCommand { cmd, object, action, target, name, tags }: &ScriptCommand) {
        let (store, own) = (self.store, self.owner.id);
        let owners = match object.as_deref().filter(|object| !object.is_empty()) {
            None => vec![own],
            Some(object) => match (store.named(&object.into()), Address::parse(object)) {
                (Some(named), _) => vec![named.id],
                (None, Ok(address)) if object.starts_with(['%', '#']) => {
                    objects(store, own, &address, self.caller(NodeIndex::ROOT))
                }
                _ => Vec::new(),
            },
        };
        for at in owners.into_iter().filter_map(|id| store.get(id)).take(MAX_MATCHES) {
            let tags = Vec::from_iter(tags.iter().filter_map(|tag| Tag::parse(tag).ok().map(Arc::new)));
            if tags.is_empty() {
                let var = name.as_deref().filter(|_| cmd == "set_var").map(Name::new);
                self.order(from, at, var, action.as_deref().map(|action| (action.into(), target.as_deref())));
            }
            Surveyor { store, owner: at, instigator: None, diagram: self.diagram }.tags(from, &tags);
        }
    }

    fn drives(&self, owner: ObjectRef<'_>, key: &GroupKey) -> Vec<Edge> {
        let (_, plan) = self.store.plan(owner, key);
        let from = vertex(owner, Part::Group, owner.template.verb_name(Verb::Group(key.group)).clone());
        let nodes = plan.driven(self.store).take(MAX_MATCHES);
        let nodes = nodes.map(|(claim, at)| vertex(at, Part::Node, at.template.node_name(claim.node.node).clone()));
        IndexSet::<_, FxBuildHasher>::from_iter(nodes)
            .into_iter()
            .map(|to| (from.clone(), to, "drives", None))
            .collect()
    }

    fn survey(&mut self) {
        let (owner, template) = (self.owner, self.owner.template);
        for point in &template.points {
            let from = vertex(owner, Part::Node, template.node_name(point.node).clone());
            point.choices.iter().for_each(|choice| self.clauses(&from, &choice.clauses, point.node));
        }
        for (name, cycle) in &template.cycles {
            let from = vertex(owner, Part::Cycle, name.clone());
            for step in &cycle.steps {
                match &step.work {
                    StepWork::Group(group) => self.link(
                        &from,
                        vertex(owner, Part::Group, template.verb_name(Verb::Group(*group)).clone()),
                        "calls",
                    ),
                    StepWork::Tag(tag) => self.tags(&from, [tag]),
                }
            }
        }
        (0..template.groups.len()).for_each(|group| self.group(GroupIndex::at(group)));
        let (runs, uncalled) = self.store.called_runs(owner);
        for key in runs.values() {
            self.diagram.edges.extend(self.drives(owner, key));
        }
        for group in uncalled {
            self.diagram.guesses.extend(self.drives(owner, &GroupKey { group, target: None }));
        }
        for (rule, number) in template.rules.iter().zip(1..) {
            let from = vertex(owner, Part::Rule, format!("rule {number}"));
            self.gates(&rule.when, &from, NodeIndex::ROOT);
            self.tags(&from, rule.enter.iter().chain(&rule.leave));
            rule.commands.iter().for_each(|command| self.command(&from, command));
        }
        let trigger = |name: &str| vertex(owner, Part::Trigger, name);
        self.tags(&trigger("on_start"), &template.on_start);
        self.tags(&trigger("proximity"), template.zone.iter().flat_map(|zone| zone.enter.iter().chain(&zone.leave)));
        for (system, tags) in &template.system_tags {
            self.tags(&trigger(system), tags);
        }
        if let Some(keyboard) = &template.keyboard {
            self.tags(&trigger("keys"), keyboard.commands.values());
            if let Some(callee) = verb(owner, &keyboard.verb) {
                self.link(&trigger("keys"), callee, "calls");
            }
        }
    }
}

impl Diagram {
    /// Adds what `owner` declares. Gates are judged for `instigator`.
    pub fn add(&mut self, store: &ActorStore, owner: ObjectRef<'_>, instigator: Option<ObjectId>) {
        Surveyor { store, owner, instigator, diagram: self }.survey();
    }

    /// Adds the commands that the script of `owner` gives.
    pub fn add_script<'c>(
        &mut self,
        store: &ActorStore,
        owner: ObjectRef<'_>,
        commands: impl IntoIterator<Item = &'c ScriptCommand>,
    ) {
        let Some(script) = owner.template.script.map(|index| &store.scene().scripts[index as usize]) else { return };
        let from = vertex(owner, Part::Script, &*script.path);
        let mut surveyor = Surveyor { store, owner, instigator: None, diagram: self };
        for command in commands {
            surveyor.script(&from, command);
        }
    }

    /// Adds all of another.
    pub fn join(&mut self, other: Self) {
        self.edges.extend(other.edges);
        self.guesses.extend(other.guesses);
        self.aimed.extend(other.aimed);
    }

    /// From, to, how (`calls`, `drives`, `gates` or `commands`), and for a gate whether it passes.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> + Clone {
        self.edges.iter().chain(self.guesses.iter().filter(|(group, ..)| !self.aimed.contains(group)))
    }

    /// Whether an instance could have an edge to another object. It errs towards yes.
    pub fn reaches_out(template: &Template) -> bool {
        let leaves = |address: &Address| {
            let is_outer =
                |scope: &Scope| matches!(scope, Scope::Object(_) | Scope::Special(Special::Parent | Special::Actor));
            address.hops.iter().any(|hop| is_outer(&hop.scope))
        };
        let gates_leave = |gates: &[Gate]| gates.iter().filter_map(Gate::address).any(leaves);
        let clauses_leave = |clauses: &[Arc<Clause>]| {
            clauses
                .iter()
                .any(|clause| gates_leave(&clause.gates) || clause.targets.iter().any(|target| leaves(target)))
        };
        let group_leaves = |def: &cuework_config::GroupDef| {
            let has_commands =
                |action: &cuework_config::ActionDef| action.keys.iter().any(|key| !key.commands.is_empty());
            gates_leave(&def.gates)
                || !def.commands.is_empty()
                || def.on_completed.iter().chain(&def.on_rejected).any(|tag| clauses_leave(&tag.clauses))
                || def.actions.iter().any(|action| has_commands(action) || action.target.as_deref().is_some_and(leaves))
        };
        let is_plain = template.rules.is_empty() && template.zone.is_none() && template.keyboard.is_none();
        !is_plain
            || template.script.is_some()
            || !template.system_tags.is_empty()
            || template.groups.values().any(group_leaves)
            || template.on_start.iter().any(|tag| clauses_leave(&tag.clauses))
            || template.states.values().any(|state| state.follow_up.is_some())
            || template.cycles.values().flat_map(|cycle| &cycle.steps).any(|step| step.group().is_none())
            || template.points.iter().flat_map(|point| &point.choices).any(|choice| clauses_leave(&choice.clauses))
    }
}

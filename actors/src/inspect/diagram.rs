//! Who calls, drives and gates whom, as the world stands.

use std::sync::Arc;

use cuework_config::command::{Execute, SetVar, StoredCommand};
use cuework_config::tag::{Address, Clause, Gate, Scope, Special, Tag};
use cuework_config::{FollowUp, GroupIndex, Mark, Name, NodeIndex, Stance, StepWork, Template, Verb};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::object::Verdict;
use crate::protocol::{Caller, ObjectId, Plan};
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
    /// Something else that runs tags: its start, its zone or a key.
    Trigger,
}

/// A part of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs)]
pub struct Vertex {
    pub object: Name,
    pub kind: Part,
    pub name: Name,
}

/// The wiring of some objects.
#[derive(Default)]
pub struct Diagram {
    /// From, to, how (`calls`, `drives`, `gates` or `commands`), and for a gate whether it passes.
    pub edges: IndexSet<(Vertex, Vertex, &'static str, Option<bool>), FxBuildHasher>,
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
    fn callees(&self, name: &Name, target: Option<&Address>, anchor: NodeIndex) -> Vec<Vertex> {
        let owners = match target.and_then(Address::split_delegation) {
            Some((address, _)) => objects(self.store, self.owner.id, &address, self.caller(anchor)),
            None => vec![self.owner.id],
        };
        owners.into_iter().filter_map(|id| verb(self.store.get(id)?, name)).take(MAX_MATCHES).collect()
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
            let var = command.get::<SetVar>().and_then(|set| at.template.vars.get_key_value(&set.name));
            let action = command.get::<Execute>().and_then(|execute| verb(at, execute.action.as_ref()?));
            let part = var.map(|(name, _)| vertex(at, Part::Var, name.clone())).or(action);
            self.link(from, part.unwrap_or_else(|| vertex(at, Part::Object, at.name().clone())), "commands");
        }
    }

    fn drives(&mut self) {
        let (store, owner) = (self.store, self.owner);
        for (group, target) in store.runnable_calls(owner) {
            let anchor = target.as_ref().map(|target| target.anchor).unwrap_or_default();
            let plan = Plan::new(store, owner, owner.template.group(group), target.as_deref(), self.caller(anchor));
            let from = vertex(owner, Part::Group, owner.template.verb_name(Verb::Group(group)).clone());
            for (claim, at) in plan.driven(store).take(MAX_MATCHES) {
                self.link(&from, vertex(at, Part::Node, at.template.node_name(claim.node.node).clone()), "drives");
            }
        }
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
        self.drives();
        for (rule, number) in template.rules.iter().zip(1..) {
            let from = vertex(owner, Part::Rule, format!("rule {number}"));
            self.gates(&rule.when, &from, NodeIndex::ROOT);
            self.tags(&from, rule.enter.iter().chain(&rule.leave));
            rule.commands.iter().for_each(|command| self.command(&from, command));
        }
        let trigger = |name: &str| vertex(owner, Part::Trigger, name);
        self.tags(&trigger("on_start"), &template.on_start);
        self.tags(&trigger("proximity"), template.zone.iter().flat_map(|zone| zone.enter.iter().chain(&zone.leave)));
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
            || template.groups.values().any(group_leaves)
            || template.on_start.iter().any(|tag| clauses_leave(&tag.clauses))
            || template.states.values().any(|state| state.follow_up.is_some())
            || template.cycles.values().flat_map(|cycle| &cycle.steps).any(|step| step.group().is_none())
            || template.points.iter().flat_map(|point| &point.choices).any(|choice| clauses_leave(&choice.clauses))
    }
}

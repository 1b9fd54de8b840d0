//! The targets that an object's groups are called with.

use std::sync::Arc;

use cuework_config::command::{Execute, StoredCommand};
use cuework_config::tag::{Address, Clause, Tag};
use cuework_config::{FollowUp, GroupIndex, Name, NodeIndex, Scene, StepWork, Template, Timing, Verb};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::protocol::{Caller, GroupKey, NodeRef, Plan, Target};
use crate::store::{ActorStore, ObjectRef};

/// The runs that some calls of one object's verbs come to, each under its key.
pub(crate) type Runs = IndexMap<Name, GroupKey, FxBuildHasher>;

/// Follows calls through an object's cycles, and through what its groups call as they end.
pub(super) struct CallTracer<'a> {
    template: &'a Template,
    scene: &'a Scene,
    /// The keys of the cycles that have been followed.
    cycles: IndexSet<Name, FxBuildHasher>,
    pub runs: Runs,
}

impl<'a> CallTracer<'a> {
    pub fn new(template: &'a Template, scene: &'a Scene) -> Self {
        Self { template, scene, cycles: IndexSet::default(), runs: Runs::default() }
    }

    /// `anchor` is the node that `#Self` means.
    pub fn call(&mut self, name: &Name, address: Option<&Arc<Address>>, anchor: NodeIndex) {
        let template = self.template;
        let Some(verb) = template.verb_named(name) else { return };
        if address.is_none_or(|address| address.split_delegation().is_none()) {
            let given = address.map(|address| Target::new(address.clone(), anchor, template, self.scene));
            self.start(verb, given.or_else(|| Target::implied(verb, anchor, template, self.scene)), anchor);
        }
    }

    fn start(&mut self, verb: Verb, target: Option<Arc<Target>>, anchor: NodeIndex) {
        let (template, key) = (self.template, Target::key(target.as_deref(), self.template.verb_name(verb)));
        match verb {
            Verb::Group(group) if !self.runs.contains_key(&key) => {
                self.runs.insert(key, GroupKey { group, target });
                self.tags(&template.group(group).on_completed, anchor);
                self.tags(&template.group(group).on_rejected, NodeIndex::ROOT);
            }
            Verb::Cycle(cycle) if self.cycles.insert(key) => {
                for step in &template.cycle(cycle).steps {
                    match &step.work {
                        StepWork::Group(group) => self.start(Verb::Group(*group), target.clone(), anchor),
                        StepWork::Tag(tag) => {
                            self.clauses(&tag.clauses, target.as_ref().and_then(|target| target.given()), anchor);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn clauses(&mut self, clauses: &[Arc<Clause>], inherited: Option<&Arc<Address>>, anchor: NodeIndex) {
        for clause in clauses {
            for address in clause.targets.iter().map(Some).chain(clause.targets.is_empty().then_some(inherited)) {
                self.call(&clause.verb, address, anchor);
            }
        }
    }

    fn tags<'t>(&mut self, tags: impl IntoIterator<Item = &'t Arc<Tag>>, anchor: NodeIndex) {
        for tag in tags {
            self.clauses(&tag.clauses, None, anchor);
        }
    }

    /// The `execute` commands that name no other object than `own`.
    fn commands<'c>(&mut self, commands: impl IntoIterator<Item = &'c Arc<StoredCommand>>, own: &Name) {
        for execute in commands.into_iter().filter_map(|command| command.decoded()?.get::<Execute>()) {
            let is_own = execute.object == *own || ["", "#Self"].contains(&execute.object.as_str());
            if let Some(action) = execute.action.as_ref().filter(|_| is_own) {
                self.call(action, parse_target(execute.target.as_deref()).as_ref(), NodeIndex::ROOT);
            }
        }
    }

    /// All that the object called `own` declares, other than its verbs themselves.
    fn declared(&mut self, own: &Name) {
        let (template, root) = (self.template, NodeIndex::ROOT);
        // One that only begins typing runs nothing.
        for point in template.points.iter().filter(|point| point.typing != Some(false)) {
            for choice in &point.choices {
                self.clauses(&choice.clauses, None, point.node);
            }
        }
        if let Some(keyboard) = &template.keyboard {
            let (prefix, this) = (cuework_config::fold(&keyboard.prefix), Arc::new(Address::this_node()));
            let is_key =
                |&node: &NodeIndex| cuework_config::fold(template.node_name(node).as_str()).starts_with(&prefix);
            for node in template.declared_nodes().filter(is_key) {
                self.call(&keyboard.verb, Some(&this), node);
            }
            self.tags(keyboard.commands.values(), root);
        }
        self.tags(&template.on_start, root);
        self.tags(template.zone.iter().flat_map(|zone| zone.enter.iter().chain(&zone.leave)), root);
        self.tags(template.system_tags.iter().flat_map(|(_, tags)| tags), root);
        for rule in &template.rules {
            self.tags(rule.enter.iter().chain(&rule.leave), root);
            self.commands(&rule.commands, own);
        }
        for state in template.states.values() {
            if let Some(FollowUp::Tag(tag)) = &state.follow_up {
                self.tags([tag], root);
            }
        }
        for def in template.groups.values() {
            let keys = def.actions.iter().flat_map(|action| &action.keys);
            self.commands(keys.flat_map(|key| &key.commands).chain(&def.commands), own);
        }
    }

    fn has_run_of(&self, group: GroupIndex) -> bool {
        self.runs.values().any(|key| key.group == group)
    }
}

/// The `target` of a command, if it is an address.
pub(super) fn parse_target(text: Option<&str>) -> Option<Arc<Address>> {
    Address::parse(text.filter(|text| !text.is_empty())?).ok().map(Arc::new)
}

impl ActorStore {
    /// The runs that an object's own wiring calls for or that it has had, and the groups that have neither.
    pub(super) fn called_runs(&self, owner: ObjectRef<'_>) -> (Runs, Vec<GroupIndex>) {
        let (template, mut tracer) = (owner.template, CallTracer::new(owner.template, &self.scene));
        tracer.declared(owner.name());
        for run in owner.actors.groups.iter() {
            let target = run.target().cloned();
            let anchor = target.as_ref().map(|target| target.anchor).unwrap_or_default();
            tracer.start(Verb::Group(run.index), target, anchor);
        }
        let groups = || (0..template.groups.len()).map(GroupIndex::at);
        // What only a host starts may still call others.
        for cycle in template.cycles.values() {
            for step in &cycle.steps {
                if let StepWork::Tag(tag) = &step.work {
                    let aimed: Vec<_> =
                        tag.clauses.iter().filter(|clause| !clause.targets.is_empty()).cloned().collect();
                    tracer.clauses(&aimed, None, NodeIndex::ROOT);
                }
            }
        }
        for group in groups() {
            if !tracer.has_run_of(group) {
                let def = template.group(group);
                tracer.tags(def.on_completed.iter().chain(&def.on_rejected), NodeIndex::ROOT);
            }
        }
        let uncalled = groups().filter(|&group| !tracer.has_run_of(group)).collect();
        (tracer.runs, uncalled)
    }

    /// Those runs, with no target for the groups that nothing calls, in the order of the groups.
    pub(crate) fn runs(&self, owner: ObjectRef<'_>) -> Runs {
        let (mut runs, uncalled) = self.called_runs(owner);
        let bare = uncalled.into_iter().map(|group| GroupKey { group, target: None });
        runs.extend(bare.map(|key| (key.name(owner.template), key)));
        runs.sort_by(|_, a, _, b| a.group.cmp(&b.group));
        runs
    }

    /// The nodes that a run would take if it began now.
    pub(crate) fn plan(&self, owner: ObjectRef<'_>, key: &GroupKey) -> (Caller, Plan) {
        let anchor = key.target.as_ref().map(|target| target.anchor).unwrap_or_default();
        let caller = Caller { anchor, ..Caller::default() };
        (caller, Plan::new(self, owner, owner.template.group(key.group), key.target.as_deref(), caller))
    }

    /// The key of each run that an object is known to have, with its group and the nodes that it would drive.
    pub fn keys(&self, owner: ObjectRef<'_>) -> IndexMap<Name, (GroupIndex, Vec<NodeRef>), FxBuildHasher> {
        let nodes = |key: &GroupKey| self.plan(owner, key).1.driven(self).map(|(claim, _)| claim.node).collect();
        self.runs(owner).into_iter().map(|(name, key)| (name, (key.group, nodes(&key)))).collect()
    }

    /// The times of a run's keys, after any speed limits.
    pub fn timing_of<'a>(&self, owner: ObjectRef<'a>, key: &Name) -> Option<&'a Timing> {
        let run = owner.actors.groups.iter().find(|run| run.key_name(owner.template) == key)?;
        Some(run.timing(owner.template.group(run.index)))
    }
}

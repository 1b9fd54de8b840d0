//! Warnings about wiring that loads but cannot do what it seems to.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::doc::At;
use crate::tag::{Address, Clause, Comparison, Condition, Gate, Hop, Phase, Scope, Special, StateTest, Test, VarTest};
use crate::{
    ActionDef, Code, GroupDef, GroupIndex, Mark, Name, NodeIndex, Pattern, Problem, Scene, Span, Stance, Template,
    TemplateId, Var, Verb, suggest,
};

/// Where a template names things that can only be judged once the whole scene is known.
#[derive(Default)]
pub struct Mentions {
    pub(super) addresses: Vec<Mention>,
    pub(super) own_verbs: Vec<Name>,
    /// Verbs that run on the objects at an address, or on any object.
    pub(super) foreign_verbs: Vec<(Name, Option<Address>, Span)>,
    /// The `=` tags that it looks for on other objects.
    pub object_tags: Vec<(Pattern, Span)>,
    /// Whether a keyframe's command gives another object a target that leaves it.
    pub(super) has_foreign_commands: bool,
    /// Those in the targets and gates of such commands.
    pub(super) foreign_addresses: Vec<Address>,
    /// Whether a gate is `#Front` or `#Back`.
    pub(super) has_sides: bool,
    pub(super) prefabs: Vec<(Name, Span)>,
    /// The level and entry of each `change_level`.
    pub(super) levels: Vec<(Placed, Option<Placed>)>,
    /// The ids of its labels, hints and other messages.
    pub(super) messages: Vec<(String, Span)>,
    /// The objects that it names.
    pub objects: Vec<(Name, Span)>,
    /// Every verb in a tag, with the node that carries it.
    pub(super) clauses: Vec<(Arc<Clause>, NodeIndex)>,
    pub(super) state_spans: Vec<Span>,
    pub(super) group_spans: Vec<Span>,
    /// The warnings that one template is enough to find.
    pub warnings: Vec<Problem>,
}

/// A name, and where it is written.
type Placed = (Name, Span);

pub(super) struct Mention {
    pub address: Address,
    pub role: Role,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Target,
    /// With the group whose own gate it is.
    Gate(Option<GroupIndex>),
}

impl Mentions {
    /// Every address that the template has.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.addresses.iter().map(|mention| &mention.address)
    }

    /// Warns of two gates that exclude each other.
    pub(super) fn contradictions(&mut self, gates: &[Gate], template: &Template, span: Span) {
        fn state_test(gate: &Gate) -> Option<(&Address, &StateTest)> {
            let Condition::Any(address @ Address { test: Some(Test::State(test)), .. }) = &gate.condition else {
                return None;
            };
            (!test.state.is_wild()).then_some((address, test))
        }
        let exclude = |(address, a): (&Address, &StateTest), (other, b): (&Address, &StateTest)| {
            let is_one_node = own_nodes(template, address).is_some_and(|nodes| nodes.len() == 1);
            let covers = b.phase == Phase::Either || b.phase == a.phase;
            address.hops == other.hops
                && !a.negated
                && if b.negated { a.state == b.state && covers } else { is_one_node && a.state != b.state }
        };
        fn own_var(gate: &Gate) -> Option<&VarTest> {
            let Address { hops, test: Some(Test::Var(test)) } = gate.address()? else { return None };
            hops.is_empty().then_some(test)
        }
        let disagree =
            |(a, b): (&VarTest, &VarTest)| match (template.vars.get(&a.name), a.value.parse(), b.value.parse()) {
                _ if a.name != b.name => false,
                (Some(Var::Number(_)), Ok::<f64, _>(x), Ok::<f64, _>(y)) => {
                    // One number from each stretch that the two values cut the line into.
                    let trials = [f64::MIN, x, x.midpoint(y), y, f64::MAX].map(Var::Number);
                    !trials.iter().any(|value| a.passes(value) && b.passes(value))
                }
                _ => [a.comparison, b.comparison] == [Comparison::Equal; 2] && !a.value.eq_ignore_ascii_case(&b.value),
            };
        let clash = |&(a, b): &(&Gate, &Gate)| {
            (&a.condition, &b.condition) == (&Condition::Front, &Condition::Back)
                || state_test(a).zip(state_test(b)).is_some_and(|(a, b)| exclude(a, b))
                || own_var(a).zip(own_var(b)).is_some_and(disagree)
        };
        let gates = &gates[..gates.len().min(64)];
        if let Some((a, b)) = gates.iter().flat_map(|a| gates.iter().map(move |b| (a, b))).find(clash) {
            let problem = Problem::new(Code::NeverPasses, span, format!("`{a}` and `{b}` never hold together"));
            self.warnings.push(problem.help("every gate in a list must pass, so remove one"));
        }
    }

    /// Warns of a rule that asks about an instigator, which a rule does not have.
    pub fn rule_gates(&mut self, gates: &[Gate], span: Span) {
        let is_actor = |address: &Address| address.hops.iter().any(|hop| hop.scope == Scope::Special(Special::Actor));
        if let Some(gate) = gates.iter().find(|gate| gate.address().is_none_or(is_actor)) {
            let problem =
                Problem::new(Code::NeverPasses, span, format!("a rule has no instigator for `{gate}` to test"));
            self.warnings.push(problem.help("tag the object and address it with `%`"));
        }
    }

    /// Warns of two actions of a group that drive one node, by default or with a target that a tag gives it.
    pub(super) fn rival_actions(&mut self, template: &Template, at: &At<'_>) {
        let mut given = vec![vec![vec![NodeIndex::ROOT]]; template.groups.len()];
        for (clause, _) in &self.clauses {
            let groups = match template.verb_named(&clause.verb) {
                Some(Verb::Group(group)) => vec![group],
                Some(Verb::Cycle(cycle)) => {
                    template.cycle(cycle).steps.iter().filter_map(|step| step.group()).collect()
                }
                None => continue,
            };
            let targets = clause.targets.iter().filter(|target| target.test.is_none());
            for nodes in targets.filter_map(|target| own_nodes(template, target)) {
                groups.iter().for_each(|group| given[group.get()].push(nodes.clone()));
            }
        }
        for ((name, group), given) in template.groups.iter().zip(given) {
            let at = at.key(name.as_str()).key("actions");
            let uses_given = group.actions.iter().any(|action| action.target.is_none());
            for nodes in given.iter().take(if uses_given { usize::MAX } else { 1 }) {
                self.warnings.extend(rivals(group, nodes, template, &at));
            }
        }
    }
}

/// `given` are the nodes of the actions that have no target.
fn rivals(group: &GroupDef, given: &[NodeIndex], template: &Template, at: &At<'_>) -> Vec<Problem> {
    let (mut drivers, mut warnings) = (FxHashMap::default(), Vec::new());
    for action in group.actions.iter().filter(|action| action.drives) {
        let own = match &action.target {
            Some(target) if target.test.is_some() || target.split_delegation().is_some() => continue,
            Some(target) => own_nodes(template, target).ok_or_else(|| vec![target.to_string()]),
            None => Ok(given.to_vec()),
        };
        let nodes = own.map(|nodes| nodes.into_iter().map(|node| template.node_name(node).to_string()).collect());
        for node in nodes.unwrap_or_else(|address| address) {
            if let Some(earlier) = drivers.insert(Name::new(&node), &action.name) {
                let message = format!("`{earlier}` and `{}` both drive `{node}`, and the later wins", action.name);
                let problem = Problem::new(Code::TwoDrivers, at.key(action.name.as_str()).key_span(), message);
                warnings.push(problem.help("put their keys in one action, or give each a node of its own"));
            }
        }
    }
    warnings
}

/// The nodes at the end of `hops`, if they only name nodes of the object.
pub(super) fn follow(template: &Template, hops: &[Hop]) -> Option<Vec<NodeIndex>> {
    let mut found = vec![None];
    for hop in hops {
        if matches!(hop.scope, Scope::Object(_) | Scope::Special(Special::This | Special::Parent | Special::Actor)) {
            return None;
        }
        found = found.iter().flat_map(|&under| template.follow(hop, under)).map(Some).collect();
    }
    Some(if hops.is_empty() { template.node_indices().collect() } else { found.into_iter().flatten().collect() })
}

fn own_nodes(template: &Template, address: &Address) -> Option<Vec<NodeIndex>> {
    follow(template, &address.hops)
}

/// The templates that an address may end on, and the hops that remain within each.
pub(super) fn owners<'a, 'b>(
    scene: &'a Scene,
    own: TemplateId,
    address: &'b Address,
) -> (Box<dyn Iterator<Item = TemplateId> + 'a>, &'b [Hop]) {
    let leaves = |hop: &Hop| matches!(hop.scope, Scope::Object(_) | Scope::Special(Special::Actor | Special::Parent));
    let Some(last) = address.hops.iter().rposition(leaves) else { return (Box::new([own].into_iter()), &address.hops) };
    let owners: Box<dyn Iterator<Item = _>> = match &address.hops[last].scope {
        Scope::Object(pattern) => {
            let tags = scene.tags.find(pattern).into_owned();
            Box::new(tags.into_iter().flat_map(|tag| scene.tags.templates(tag)).copied())
        }
        _ => Box::new((0..scene.templates.len()).map(TemplateId::at)),
    };
    (owners, &address.hops[last + 1..])
}

struct Linter<'a> {
    scene: &'a Scene,
    /// The states that some group can give to another object's nodes.
    roaming: Vec<&'a Name>,
    /// Verdicts on addresses that begin with `%`, which are the same wherever they stand.
    verdicts: FxHashMap<String, bool>,
    warnings: Vec<Problem>,
}

/// The prefabs among `bases` that are only ever built on, so that what they lack may be supplied.
fn abstract_prefabs(scene: &Scene, mentions: &[Mentions], bases: &[TemplateId]) -> FxHashSet<TemplateId> {
    let spawned: FxHashSet<&Name> = mentions.iter().flat_map(|all| &all.prefabs).map(|(name, _)| name).collect();
    let is_never_spawned =
        |&base: &TemplateId| scene.template(base).prefab.as_ref().is_none_or(|name| !spawned.contains(name));
    let mut found: FxHashSet<_> = bases.iter().copied().filter(is_never_spawned).collect();
    let elsewhere = scene.levels.iter().flat_map(|level| level.objects.values().copied());
    for template in scene.objects.iter().map(|(object, _)| object.template).chain(elsewhere) {
        found.remove(&template);
    }
    found
}

/// `explored` are the addresses outside any object, and `bases` the prefabs that are built on.
pub(super) fn warnings(
    scene: &Scene,
    mentions: &[Mentions],
    explored: &[Mention],
    bases: &[TemplateId],
) -> Vec<Problem> {
    let incomplete = if bases.is_empty() { FxHashSet::default() } else { abstract_prefabs(scene, mentions, bases) };
    // A verb that is handed on with a foreign target may give any object's states to another.
    let is_foreign = |mention: &&Mention| matches!(mention.role, Role::Target) && mention.address.leaves_object();
    let rests = mentions
        .iter()
        .flat_map(|all| &all.addresses)
        .filter(is_foreign)
        .filter_map(|mention| mention.address.split_delegation()?.1);
    let all_roam =
        mentions.iter().any(|all| all.has_foreign_commands) || rests.into_iter().any(|rest| rest.leaves_object());
    let mut roaming = indexmap::IndexSet::new();
    for (template, mentions) in scene.templates.iter().zip(mentions) {
        if all_roam
            || mentions.addresses.iter().filter(is_foreign).any(|mention| mention.address.split_delegation().is_none())
        {
            let actions = template.groups.values().flat_map(|group| &group.actions);
            let may_leave = actions.filter(|action| action.target.as_ref().is_none_or(|target| target.leaves_object()));
            roaming.extend(may_leave.filter_map(|action| end_state(template, action)));
        }
    }
    let mut linter =
        Linter { scene, roaming: roaming.into_iter().collect(), verdicts: FxHashMap::default(), warnings: Vec::new() };
    let verbs: FxHashSet<&Name> = scene.templates.iter().flat_map(|t| t.cycles.keys().chain(t.groups.keys())).collect();
    let objects = std::cell::LazyCell::new(|| {
        let elsewhere = scene.levels.iter().flat_map(|level| level.objects.keys());
        scene.objects.iter().map(|(object, _)| &object.name).chain(elsewhere).collect::<FxHashSet<_>>()
    });
    let is_prefab = |name: &Name| {
        scene.prefabs.contains_key(name) || scene.levels.iter().any(|level| level.prefabs.contains_key(name))
    };
    for (template, mentions) in (0..).map(TemplateId).zip(mentions) {
        for (object, span) in mentions.objects.iter().filter(|(object, _)| !objects.contains(object)) {
            let problem = Problem::new(Code::NoMatch, *span, format!("the scene has no object `{object}`"));
            linter.warnings.push(problem.help("check the name, unless the object is spawned later"));
        }
        linter.warnings.extend(mentions.warnings.iter().cloned());
        for mention in &mentions.addresses {
            if mention.address.leaves_object() || !incomplete.contains(&template) {
                linter.address(template, mention);
            }
        }
        for (pattern, span) in &mentions.object_tags {
            linter.tag_exists(pattern, *span);
        }
        for (prefab, span) in mentions.prefabs.iter().filter(|(prefab, _)| !is_prefab(prefab)) {
            let help = suggest(prefab.as_str(), scene.prefabs.keys().map(Name::as_str), "declare it under `[prefabs]`");
            linter
                .warnings
                .push(Problem::new(Code::NoMatch, *span, format!("there is no prefab `{prefab}`")).help(help));
        }
        for (verb, address, span) in &mentions.foreign_verbs {
            let is_missing = match address.as_ref().map(|address| owners(scene, template, address)) {
                Some((owners, _)) => owners
                    .map(|owner| scene.template(owner).verb_named(verb))
                    .try_fold(false, |_, verb| verb.is_none().then_some(true)),
                None => Some(!verbs.contains(verb)),
            };
            if is_missing == Some(true) {
                let problem =
                    Problem::new(Code::NoMatch, *span, format!("nothing that this reaches has the verb `{verb}`"));
                linter
                    .warnings
                    .push(problem.help("declare a group or cycle of that name on the object that should run it"));
            }
        }
    }
    // Each leaves its object at once, so any template will do.
    explored.iter().for_each(|mention| linter.address(TemplateId(0), mention));
    linter.unused(mentions);
    linter.warnings
}

fn end_state<'a>(template: &'a Template, action: &ActionDef) -> Option<&'a Name> {
    let Some(Stance::State(state)) = action.end else { return None };
    template.states.get_index(state.get()).map(|(name, _)| name)
}

impl<'a> Linter<'a> {
    fn tag_exists(&mut self, pattern: &Pattern, span: Span) -> bool {
        let (tags, name) = (&self.scene.tags, pattern.name());
        let exists = !tags.find(pattern).is_empty();
        if !exists && self.warnings.len() <= crate::limits::MAX_FAULTS {
            let otherwise = format!("add `tags = [\"={name}\"]` to the object: its name does not count");
            let help = suggest(name.as_str(), tags.names().map(Name::as_str), &otherwise);
            self.warnings
                .push(Problem::new(Code::NoMatch, span, format!("no object or prefab is tagged `={name}`")).help(help));
        }
        exists
    }

    fn address(&mut self, own: TemplateId, Mention { address, role, span }: &Mention) {
        for hop in &address.hops {
            if matches!(&hop.scope, Scope::Object(pattern) if !self.tag_exists(pattern, *span)) {
                return;
            }
        }
        if address.split_delegation().is_some_and(|(delegates, rest)| rest.is_none() && !delegates.leaves_object()) {
            let problem = Problem::new(
                Code::Unused,
                *span,
                format!("`{address}` hands the verb to this same object, with no target"),
            );
            self.warnings.push(problem.help("remove `^` to drive that node"));
        }
        // A group cannot be what first satisfies its own gate.
        let is_wanted = matches!(&address.test, Some(Test::State(test)) if !test.negated) && !address.leaves_object();
        let gated = if let (Role::Gate(group), true) = (role, is_wanted) { *group } else { None };
        let (owners, hops) = owners(self.scene, own, address);
        let key = address.leaves_object().then(|| address.to_string());
        let known = key.as_ref().and_then(|key| self.verdicts.get(key).copied());
        let can_hold = known.unwrap_or_else(|| {
            owners.map(|owner| self.scene.template(owner)).any(|owner| {
                let nodes = follow(owner, hops).unwrap_or_else(|| owner.node_indices().collect());
                match &address.test {
                    _ if nodes.is_empty() => false,
                    None => true,
                    Some(Test::Var(test)) => owner.vars.get(&test.name).is_some_and(|var| test.compare(var).is_some()),
                    Some(Test::State(test)) => self.can_occur(owner, &nodes, test, gated),
                }
            })
        });
        self.verdicts.extend(key.map(|key| (key, can_hold)));
        let (code, cause, help) = match &address.test {
            _ if can_hold => return,
            None => (Code::NoMatch, "matches no node".to_owned(), "check the node's name on that object"),
            Some(Test::Var(test)) => (
                Code::NeverPasses,
                format!(
                    "can never pass: nothing there has a variable `{}` to compare with `{}`",
                    test.name, test.value
                ),
                "declare it in `vars`, with a value of that type",
            ),
            Some(Test::State(test)) => (
                Code::NeverPasses,
                format!(
                    "{}: nothing there is ever in the state `{}`{}",
                    if test.negated { "always passes" } else { "can never pass" },
                    test.state.name(),
                    if gated.is_some() { " before this group has run" } else { "" },
                ),
                "a node's state is its `initial_state`, or the last state in an action that drives it",
            ),
        };
        self.warnings.push(Problem::new(code, *span, format!("`{address}` {cause}")).help(help));
    }

    fn can_occur(&self, owner: &Template, nodes: &[NodeIndex], test: &StateTest, except: Option<GroupIndex>) -> bool {
        let groups = owner.groups.values().enumerate().filter(|(index, _)| except != Some(GroupIndex::at(*index)));
        // A loop never arrives.
        let groups = groups.filter(|(_, group)| test.phase != Phase::Settled || group.timing.lap.is_none());
        let may_drive = |action: &&ActionDef| {
            let driven = action.target.as_ref().and_then(|target| own_nodes(owner, target));
            driven.is_none_or(|driven| driven.iter().any(|node| nodes.contains(node)))
        };
        let actions = groups.flat_map(|(_, group)| &group.actions).filter(may_drive);
        let goes_back = !self.roaming.is_empty()
            || actions.clone().any(|action| matches!(action.end, Some(Stance::Zero | Stance::Start)));
        let initial = nodes.iter().filter_map(|&node| owner.node(node).initial_state).map(|id| self.scene.state(id));
        let ends = actions.filter_map(|action| end_state(owner, action)).chain(self.roaming.iter().copied());
        initial.filter(|_| test.phase != Phase::Moving || goes_back).chain(ends).any(|name| test.state.matches(name))
    }

    /// Warns of a state or group that no object uses. A prefab's counts as used if any one instance uses it.
    fn unused(&mut self, all: &[Mentions]) {
        let foreign: FxHashSet<&Name> =
            all.iter().flat_map(|mentions| &mentions.foreign_verbs).map(|(verb, ..)| verb).collect();
        let tested = all.iter().flat_map(Mentions::addresses).filter_map(|address| match &address.test {
            Some(Test::State(test)) => Some(test.state.name()),
            _ => None,
        });
        let tested: FxHashSet<&Name> = tested.collect();
        let mut declared: BTreeMap<Span, (bool, &str, &Name)> = BTreeMap::new();
        for (template, mentions) in self.scene.templates.iter().zip(all) {
            let keys = template.groups.values().flat_map(|group| &group.actions).flat_map(|action| &action.keys);
            let keyed = keys.filter(|key| matches!(key.mark, Mark::Go(_))).filter_map(|key| key.label.as_ref());
            let initial = template.nodes.values().filter_map(|node| node.initial_state).map(|id| self.scene.state(id));
            let states: FxHashSet<&Name> = keyed.chain(initial).collect();
            let verbs: FxHashSet<&Name> = mentions.own_verbs.iter().collect();
            for (name, &span) in template.states.keys().zip(&mentions.state_spans) {
                declared.entry(span).or_insert((false, "state", name)).0 |=
                    states.contains(name) || tested.contains(name);
            }
            for (name, &span) in template.groups.keys().zip(&mentions.group_spans) {
                declared.entry(span).or_insert((false, "group", name)).0 |=
                    verbs.contains(name) || foreign.contains(name);
            }
        }
        for (span, (_, kind, name)) in declared.into_iter().filter(|(_, (is_used, ..))| !is_used) {
            let help = match kind {
                "state" => "name it in a keyframe, or remove it",
                _ => "name it in a tag or cycle, unless only the host starts it",
            };
            self.warnings.push(
                Problem::new(Code::Unused, span, format!("nothing in the scene uses the {kind} `{name}`")).help(help),
            );
        }
    }
}

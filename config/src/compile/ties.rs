//! Which objects each template reads and changes, for `explore`.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::lint::{Mentions, Role, follow, owners};
use crate::command::{Execute, SetVar, StoredCommand};
use crate::model::{OffsetMode, Table};
use crate::tag::{Address, Comparison, Flow, Gate, Phase, Scope, Special, Test};
use crate::{
    Comparisons, EventSource, Exploration, GroupDef, GroupIndex, KeyframeDef, Mark, Name, NodeIndex, Referents, Scene,
    Stance, Step, Template, TemplateId, Ties, Time, Verb,
};

/// The commands that change only how an object looks or sounds.
const COSMETIC: [&str; 6] = ["play_sound", "stop_sound", "paint", "signal", "look_at", "set_layer_weight"];

fn referents<'a>(scene: &Scene, addresses: impl Iterator<Item = &'a Address>) -> Referents {
    let mut found = Referents::default();
    for address in addresses {
        if let Some(Test::Var(test)) = &address.test {
            found.vars.push(test.name.clone());
        }
        for hop in &address.hops {
            match &hop.scope {
                Scope::Object(pattern) => found.tags.extend(scene.tags.find(pattern).iter()),
                Scope::Special(Special::Actor) => found.has_instigator = true,
                Scope::Special(Special::Parent) => found.has_parent = true,
                _ => {}
            }
        }
    }
    found
}

/// For each group, the nodes of its own object that it can drive. Nothing if that may be any.
///
/// With `is_directed`, some command or delegation may give any group any target.
fn driven_nodes(template: &Template, mentions: &Mentions, is_directed: bool) -> Vec<Option<Vec<NodeIndex>>> {
    let own = |address: &Address, anchor: NodeIndex| match address.hops.first().map(|hop| &hop.scope) {
        Some(Scope::Special(Special::This)) if address.hops.len() == 1 => Some(vec![anchor]),
        _ => follow(template, &address.hops),
    };
    // What the calls give the actions that have no target.
    let mut given = vec![Some(Vec::new()); template.groups.len()];
    for (clause, anchor) in &mentions.clauses {
        let groups: Vec<_> = match template.verb_named(&clause.verb) {
            Some(Verb::Group(group)) => vec![group],
            Some(Verb::Cycle(cycle)) => template.cycle(cycle).steps.iter().filter_map(Step::group).collect(),
            None => continue,
        };
        let targets = clause.targets.iter().filter(|target| target.split_delegation().is_none());
        let nodes: Option<Vec<_>> = targets.map(|target| own(target, *anchor)).collect();
        let nodes = nodes.map(|nodes| if clause.targets.is_empty() { vec![NodeIndex::ROOT] } else { nodes.concat() });
        for known in groups.into_iter().map(GroupIndex::get) {
            given[known] = given[known].take().zip(nodes.clone()).map(|(old, new)| [old, new].concat());
        }
    }
    let of_group = |(group, given): (&GroupDef, Option<Vec<NodeIndex>>)| {
        let given = given.filter(|_| !is_directed && template.keyboard.is_none());
        // One that no tag of its own calls is called with no target.
        let given = given.map(|nodes| if nodes.is_empty() { vec![NodeIndex::ROOT] } else { nodes });
        let driving = group.actions.iter().filter(|action| action.drives);
        let nodes =
            driving.map(|action| action.target.as_ref().map_or(given.clone(), |target| follow(template, &target.hops)));
        nodes.collect::<Option<Vec<_>>>().map(|nodes| nodes.concat())
    };
    template.groups.values().zip(given).map(of_group).collect()
}

fn moves_colliders(template: &Template, driven: &[Option<Vec<NodeIndex>>]) -> bool {
    let solids = template.node_indices().filter(|&node| template.node(node).is_solid);
    let bearers: FxHashSet<_> = solids.flat_map(|node| template.lineage(node)).collect();
    let may_be_off = template.nodes.values().any(|node| !node.look.enabled);
    let matters = |(group, nodes): (&GroupDef, &Option<Vec<NodeIndex>>)| {
        let mut keys = group.actions.iter().flat_map(|action| &action.keys);
        let switches = keys.any(|key| key.dress.switches.is_some_and(|[_, enabled]| enabled.is_some()));
        (group.moves || switches || may_be_off)
            && nodes.as_ref().is_none_or(|nodes| nodes.iter().any(|node| bearers.contains(node)))
    };
    !bearers.is_empty() && template.groups.values().zip(driven).any(matters)
}

/// The groups that stay done, since no other of their object drives their nodes.
fn one_shots(template: &Template, driven: &[Option<Vec<NodeIndex>>]) -> Vec<GroupIndex> {
    let Some(driven) = driven.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else { return Vec::new() };
    let mut drivers = vec![0; template.nodes.len()];
    driven.iter().flat_map(|nodes| nodes.iter()).for_each(|node| drivers[node.get()] += 1);
    let stays_done = |&(index, group): &(usize, &GroupDef)| {
        let is_alone = driven[index].iter().all(|node| drivers[node.get()] == 1);
        group.blocks_when_done && group.on_rejected.is_empty() && !group.gates.is_empty() && is_alone
    };
    template.groups.values().enumerate().filter(stays_done).map(|(index, _)| GroupIndex::at(index)).collect()
}

/// Whether, as far as a template itself goes, all that each run does is done as it starts.
fn ends_silently(template: &Template) -> bool {
    let is_silent = |group: &GroupDef| {
        let keys =
            group.actions.iter().zip(&group.timing.times).flat_map(|(action, times)| action.keys.iter().zip(times));
        let does_more = |(key, &time): (&KeyframeDef, &Time)| {
            let follows_up =
                matches!(key.stance, Stance::State(state) if template.states[state.get()].follow_up.is_some());
            let switches = key.dress.switches.is_some_and(|[_, enabled]| enabled.is_some());
            matches!(key.mark, Mark::Stop(_))
                || (time > Time::ZERO && (!key.commands.is_empty() || follows_up || switches))
        };
        // A run that is cut off must leave nothing half done, and none may start twice where it could start once.
        let is_whole =
            group.actions.len() <= 1 && group.offset_mode != OffsetMode::StartPose && group.can_be_interrupted;
        is_whole
            && group.on_completed.is_empty()
            && group.blocks_while_playing == group.blocks_when_done
            && !keys.into_iter().any(does_more)
    };
    let is_heard = template.script.is_some() || template.rules.iter().any(|rule| rule.event().is_some());
    !is_heard && template.groups.values().all(is_silent)
}

/// Finds the templates whose runs some other wiring can tell the end of, or cut short.
fn find_watched_runs(scene: &Scene, found: &Exploration, mentions: &[Mentions], ties: &mut [Ties]) {
    let stops = scene
        .templates
        .iter()
        .flat_map(Template::commands)
        .any(|command| ["stop", "complete", "teleport"].contains(&command.name()));
    let mut rules = scene.templates.iter().flat_map(|template| &template.rules).filter_map(|rule| rule.event());
    let hears_others = rules.any(|pattern| matches!(pattern.source, EventSource::Named(_)));
    let mut may_be_any = stops || hears_others || found.reads_any_var;
    let own =
        (0..).map(TemplateId::at).zip(mentions).flat_map(|(id, all)| all.addresses().map(move |address| (id, address)));
    let foreign = mentions.iter().flat_map(|all| &all.foreign_addresses);
    may_be_any |= foreign
        .into_iter()
        .any(|address| matches!(&address.test, Some(Test::State(test)) if test.phase != Phase::Either));
    let mut seen = FxHashSet::default();
    for (id, address) in own.chain(found.addresses().map(|address| (TemplateId::at(0), address))) {
        let is_watch = matches!(&address.test, Some(Test::State(test)) if test.phase != Phase::Either);
        if is_watch && seen.insert((address.to_string(), (!address.leaves_object()).then_some(id))) {
            owners(scene, id, address).0.for_each(|watched| ties[watched.get()].has_silent_runs = false);
        }
    }
    ties.iter_mut()
        .for_each(|ties| ties.has_silent_runs &= !may_be_any && !ties.moves_colliders && ties.written.tags.is_empty());
}

/// What a template's commands change, as `written` and `assigned`. Their addresses are taken out of `targets`.
fn commanded<'a>(scene: &Scene, template: &'a Template, targets: &mut Vec<&Address>) -> [Referents; 2] {
    let (mut addresses, mut names, mut vars): ([Vec<&'a Address>; 2], [Vec<Name>; 2], _) =
        (Default::default(), Default::default(), Vec::new());
    for command in template.commands() {
        if let Some(index) =
            targets.iter().position(|&target| Some(target) == command.address.as_ref().filter(|to| to.test.is_none()))
        {
            targets.swap_remove(index);
        }
        let Some(decoded) = command.decoded().filter(|_| !COSMETIC.contains(&command.name())) else { continue };
        let Some(object) = decoded.object().filter(|&object| *object != "#Self") else { continue };
        let set = decoded.get::<SetVar>();
        vars.extend(set.map(|set| set.name.clone()));
        match &command.address {
            Some(address) => addresses[usize::from(set.is_some())].push(address),
            None => names[usize::from(set.is_some())].push(object.clone()),
        }
    }
    let ([written, assigned], [changed, set]) = (addresses, names);
    [
        Referents { names: changed, ..referents(scene, written.into_iter().chain(targets.iter().copied())) },
        Referents { names: set, vars, ..referents(scene, assigned.into_iter()) },
    ]
}

fn template_ties(scene: &Scene, template: &Template, mentions: &Mentions, is_directed: bool) -> Ties {
    let driven = driven_nodes(template, mentions, is_directed);
    let once = if template.script.is_some() || is_directed { Vec::new() } else { one_shots(template, &driven) };
    let with_role = |wanted: &dyn Fn(Role) -> bool| -> Vec<_> {
        mentions.addresses.iter().filter(|mention| wanted(mention.role)).map(|mention| &mention.address).collect()
    };
    let mut targets = with_role(&|role| matches!(role, Role::Target));
    targets.extend(&mentions.foreign_addresses);
    let [written, assigned] = commanded(scene, template, &mut targets);
    // Whether a delegate starts can decide what follows, and whether a run is busy or done depends on its targets.
    let minds_outcome = mentions.clauses.iter().any(|(clause, _)| clause.flow == Flow::Extension)
        || template.rules.iter().any(|rule| rule.retry)
        || template.cycles.values().flat_map(|cycle| &cycle.steps).any(|step| step.group().is_none());
    targets.retain(|to| minds_outcome || to.test.is_some() || !to.hops.iter().any(|hop| hop.delegates));
    let gates = with_role(&|role| matches!(role, Role::Gate(of) if of.is_none_or(|group| !once.contains(&group))));
    let mut read = referents(scene, gates.into_iter().chain(targets).chain(&mentions.foreign_addresses));
    for (pattern, _) in &mentions.object_tags {
        read.tags.extend(scene.tags.find(pattern).iter());
    }
    for pattern in template.rules.iter().filter_map(|rule| rule.event()) {
        if let EventSource::Named(name) = &pattern.source {
            read.names.push(name.clone());
        }
    }
    let with_gates =
        |&group: &GroupIndex| (group, referents(scene, template.group(group).gates.iter().filter_map(Gate::address)));
    let (one_shots, moves_colliders) = (once.iter().map(with_gates).collect(), moves_colliders(template, &driven));
    Ties {
        read,
        one_shots,
        written,
        assigned,
        has_sides: mentions.has_sides,
        has_named_keys: false,
        has_silent_runs: ends_silently(template),
        moves_colliders,
    }
}

/// Whether anything hands a group a target that no tag of its own object spells out.
fn is_directed(scene: &Scene, mentions: &[Mentions]) -> bool {
    let hands_on = |address: &Address| address.split_delegation().is_some_and(|(_, rest)| rest.is_some());
    let gives_target = |command: &Arc<StoredCommand>| {
        command.name() == "seek"
            || command
                .decoded()
                .and_then(|command| command.get::<Execute>())
                .is_some_and(|execute| execute.target.is_some())
    };
    mentions.iter().any(|all| all.addresses().any(hands_on) || !all.foreign_addresses.is_empty())
        || scene.templates.iter().flat_map(Template::commands).any(gives_target)
}

fn comparisons<'a>(addresses: impl Iterator<Item = &'a Address>) -> Table<Comparisons> {
    let mut compared = Table::<Comparisons>::default();
    for address in addresses {
        let Some(Test::Var(test)) = &address.test else { continue };
        let known = compared.entry(test.name.clone()).or_default();
        known.values.push(test.value.clone());
        known.is_ordered |= !matches!(test.comparison, Comparison::Equal | Comparison::NotEqual);
    }
    for known in compared.values_mut() {
        known.values.sort_unstable();
        known.values.dedup();
    }
    compared
}

/// Fills in what follows from the whole scene.
pub(super) fn survey(scene: &Scene, mut found: Exploration, mentions: &[Mentions]) -> Exploration {
    let wired = mentions.iter().flat_map(|all| all.addresses().chain(&all.foreign_addresses));
    let compared = comparisons(wired.chain(found.addresses()));
    let mut rules = scene.templates.iter().flat_map(|template| &template.rules).filter_map(|rule| rule.event());
    // A gate on a variable, in a script's text.
    let has_gate = |text: &str| text.split(['"', '\'']).skip(1).step_by(2).any(|quoted| quoted.contains('{'));
    let reads = |text: &str| text.contains("vars") || text.contains("var_changed") || has_gate(text);
    found.reads_any_var =
        rules.any(|pattern| pattern.event == "var_changed") || scene.scripts.iter().any(|script| reads(&script.text));
    let is_directed = is_directed(scene, mentions);
    let ties =
        scene.templates.iter().zip(mentions).map(|(template, all)| template_ties(scene, template, all, is_directed));
    let mut ties: Vec<_> = ties.collect();
    let addresses =
        mentions.iter().flat_map(|all| all.addresses().chain(&all.foreign_addresses)).chain(found.addresses());
    let hops = addresses.flat_map(|address| &address.hops);
    let mut seen = FxHashSet::default();
    let patterns = hops.filter_map(|hop| if let Scope::Node(name) = &hop.scope { Some(name) } else { None });
    let patterns: Vec<_> = patterns.filter(|pattern| seen.insert(pattern.name())).collect();
    for (ties, template) in ties.iter_mut().zip(scene.templates.iter()) {
        let prefix = template.keyboard.as_ref().map(|keyboard| crate::fold(&keyboard.prefix));
        let mut keys = template
            .node_names()
            .filter(|name| prefix.as_ref().is_some_and(|prefix| crate::fold(name.as_str()).starts_with(prefix)));
        ties.has_named_keys = keys.any(|key| patterns.iter().any(|pattern| pattern.matches(key)));
    }
    find_watched_runs(scene, &found, mentions, &mut ties);
    let verdicts = [&found.goal].into_iter().chain(&found.never);
    let verdicts = verdicts.map(|gates| referents(scene, gates.iter().filter_map(Gate::address))).collect();
    Exploration { ties, verdicts, compared, ..found }
}

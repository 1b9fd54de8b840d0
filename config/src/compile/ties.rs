//! Which objects each template reads and changes, for `explore`.

use super::lint::{Mentions, Role, follow};
use crate::command::{SetVar, StoredCommand};
use crate::model::Table;
use crate::tag::{Address, Comparison, Flow, Gate, Scope, Special, Test};
use crate::{
    ActionDef, Comparisons, EventSource, Exploration, GroupDef, Name, Referents, Scene, Template, Ties,
};

/// The commands that change only how an object looks or sounds.
const COSMETIC: [&str; 6] = ["play_sound", "stop_sound", "paint", "signal", "look_at", "set_layer_weight"];

fn referents<'a>(scene: &Scene, addresses: impl Iterator<Item = &'a Address>) -> Referents {
    let mut found = Referents::default();
    for hop in addresses.flat_map(|address| &address.hops) {
        match &hop.scope {
            Scope::Object(pattern) => found.tags.extend(scene.tags.find(pattern).iter()),
            Scope::Special(Special::Actor) => found.has_instigator = true,
            Scope::Special(Special::Parent) => found.has_parent = true,
            _ => {}
        }
    }
    found
}

fn moves_colliders(template: &Template) -> bool {
    let bears_collider = |node| {
        template.node_indices().any(|below| template.node(below).is_solid && template.lineage(below).any(|at| at == node))
    };
    let matters = |group: &GroupDef, action: &ActionDef| {
        let switches = action.keys.iter().any(|key| key.dress.switches.is_some_and(|[_, enabled]| enabled.is_some()));
        let nodes = action.target.as_ref().and_then(|target| follow(template, &target.hops));
        let may_be_off = || template.nodes.values().any(|node| !node.look.enabled);
        action.drives
            && (group.moves || switches || may_be_off())
            && nodes.is_none_or(|nodes| nodes.into_iter().any(bears_collider))
    };
    template.nodes.values().any(|node| node.is_solid)
        && template.groups.values().any(|group| group.actions.iter().any(|action| matters(group, action)))
}

fn template_ties(scene: &Scene, template: &Template, mentions: &Mentions, is_read: impl Fn(&Name) -> bool) -> Ties {
    let of_role = |is_target| {
        let listed = mentions.addresses.iter().filter(move |mention| matches!(mention.role, Role::Target) == is_target);
        listed.map(|mention| &mention.address).chain(&mentions.foreign_addresses)
    };
    let is_idle = |command: &StoredCommand| {
        let set = command.decoded().and_then(|command| command.get::<SetVar>());
        COSMETIC.contains(&command.name()) || set.is_some_and(|set| !is_read(&set.name))
    };
    let (mut targets, mut names) = (of_role(true).collect::<Vec<_>>(), Vec::new());
    for command in template.commands() {
        match (&command.address, is_idle(command)) {
            (Some(address), true) => {
                targets.iter().position(|&target| target == address).map(|index| targets.swap_remove(index));
            }
            (None, false) => names.extend(command.decoded().and_then(|command| command.object()).cloned()),
            _ => {}
        }
    }
    // Whether a delegate starts can decide what follows, and whether a run is busy or done depends on its targets.
    let minds_outcome = mentions.clauses.iter().any(|(clause, _)| clause.flow == Flow::Extension)
        || template.rules.iter().any(|rule| rule.retry)
        || template.cycles.values().flat_map(|cycle| &cycle.steps).any(|step| step.group().is_none());
    let is_read_too = |to: &&Address| minds_outcome || to.test.is_some() || !to.hops.iter().any(|hop| hop.delegates);
    let of_commands: Vec<_> = template.commands().filter_map(|command| command.address.as_ref()).collect();
    let read_targets = targets.iter().copied().filter(|to| to.test.is_some() || !of_commands.contains(to)).filter(is_read_too);
    let mut read = referents(scene, of_role(false).chain(read_targets));
    let anchors = referents(scene, template.groups.values().filter_map(|group| group.offset_target.as_ref()));
    read.tags.extend(anchors.tags);
    for (pattern, _) in &mentions.object_tags {
        read.tags.extend(scene.tags.find(pattern).iter());
    }
    for pattern in template.rules.iter().filter_map(|rule| rule.event()) {
        if let EventSource::Named(name) = &pattern.source {
            read.names.push(name.clone());
        }
    }
    Ties {
        read,
        written: Referents { names, ..referents(scene, targets.into_iter()) },
        has_sides: mentions.has_sides,
        moves_colliders: moves_colliders(template),
    }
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
    let is_read = |name: &Name| found.reads_any_var || compared.contains_key(name);
    let ties = scene.templates.iter().zip(mentions).map(|(template, all)| template_ties(scene, template, all, is_read));
    let ties = ties.collect();
    let verdicts = [&found.goal].into_iter().chain(&found.never);
    let verdicts = verdicts.map(|gates| referents(scene, gates.iter().filter_map(Gate::address))).collect();
    Exploration { ties, verdicts, compared, ..found }
}

//! Which nodes the scene's own wiring can move. Their colliders are on the navmesh only while they rest.

use super::lint::{Mentions, follow, owners};
use crate::tag::{Address, Scope, Special};
use crate::{GroupDef, Name, NodeIndex, Scene, Template, TemplateId, Verb};

/// The groups that a verb can come down to without passing through a tag, which is a call of its own.
fn groups_of<'a>(template: &'a Template, verb: &Name) -> Vec<&'a GroupDef> {
    match template.verb_named(verb) {
        Some(Verb::Group(group)) => vec![template.group(group)],
        Some(Verb::Cycle(cycle)) => {
            template.cycle(cycle).steps.iter().filter_map(|step| Some(template.group(step.group()?))).collect()
        }
        None => Vec::new(),
    }
}

/// Whether a group moves its caller's target.
fn moves_target(group: &GroupDef) -> bool {
    group.moves && group.actions.iter().any(|action| action.drives && action.target.is_none())
}

/// Whether a group gives commands, or runs tags as it ends.
fn leads_on(group: &GroupDef) -> bool {
    !group.on_completed.is_empty()
        || !group.commands.is_empty()
        || group.actions.iter().flat_map(|action| &action.keys).any(|key| !key.commands.is_empty())
}

struct Survey<'a> {
    scene: &'a Scene,
    movable: Vec<(TemplateId, NodeIndex)>,
    /// The groups that some tag gives a target.
    targeted: Vec<&'a GroupDef>,
}

impl<'a> Survey<'a> {
    fn mark(&mut self, own: TemplateId, address: &Address, anchor: NodeIndex) {
        match address.hops.first().map(|hop| &hop.scope) {
            Some(Scope::Special(Special::This)) => self.movable.push((own, anchor)),
            Some(Scope::Special(Special::Parent)) => {
                self.movable.extend(self.scene.template(own).node(anchor).parent.map(|parent| (own, parent)))
            }
            // Whoever sets it off is not part of the scenery.
            Some(Scope::Special(Special::Actor)) => {}
            _ => {
                let (templates, hops) = owners(self.scene, own, address);
                for id in templates {
                    let nodes = follow(self.scene.template(id), hops).filter(|_| !hops.is_empty());
                    self.movable.extend(nodes.unwrap_or(vec![NodeIndex::ROOT]).into_iter().map(|node| (id, node)));
                }
            }
        }
    }

    fn call(&mut self, own: TemplateId, verb: &Name, target: Option<&Address>, anchor: NodeIndex) {
        if let Some((delegates, rest)) = target.and_then(Address::split_delegation) {
            return owners(self.scene, own, &delegates)
                .0
                .for_each(|id| self.call(id, verb, rest.as_ref(), NodeIndex::ROOT));
        }
        for group in groups_of(self.scene.template(own), verb).into_iter().filter(|group| group.moves) {
            let own_targets =
                group.actions.iter().filter(|action| action.drives).filter_map(|action| action.target.as_deref());
            own_targets
                .filter(|address| address.split_delegation().is_none())
                .for_each(|address| self.mark(own, address, anchor));
            match target.filter(|_| moves_target(group)) {
                Some(target) => {
                    self.targeted.push(group);
                    self.mark(own, target, anchor);
                }
                None => self.movable.extend(moves_target(group).then_some((own, NodeIndex::ROOT))),
            }
        }
    }
}

pub(super) fn mark_movable(scene: &mut Scene, mentions: &[Mentions]) {
    let mut survey = Survey { scene, movable: Vec::new(), targeted: Vec::new() };
    for (index, mentions) in mentions.iter().enumerate() {
        for (clause, anchor) in &mentions.clauses {
            let targets =
                clause.targets.iter().map(|target| Some(&**target)).chain(clause.targets.is_empty().then_some(None));
            targets.for_each(|target| survey.call(TemplateId::at(index), &clause.verb, target, *anchor));
        }
    }
    // The host may start any group. One that the scene only ever gives a target is taken to need one.
    let targeted: rustc_hash::FxHashSet<_> = survey.targeted.iter().map(|&group| std::ptr::from_ref(group)).collect();
    for (index, template) in survey.scene.templates.iter().enumerate() {
        for (name, _) in template.groups.iter().filter(|(_, group)| !targeted.contains(&std::ptr::from_ref(*group))) {
            survey.call(TemplateId::at(index), name, None, NodeIndex::ROOT);
        }
    }
    let movable = std::mem::take(&mut survey.movable);
    let mut is_indirect = vec![false; survey.scene.templates.len()];
    for (index, template) in survey.scene.templates.iter().enumerate() {
        for clause in template.zone.iter().flat_map(|zone| &zone.enter).flat_map(|tag| &tag.clauses) {
            let targets =
                clause.targets.iter().map(|target| Some(&**target)).chain(clause.targets.is_empty().then_some(None));
            targets.for_each(|target| survey.call(TemplateId::at(index), &clause.verb, target, NodeIndex::ROOT));
            is_indirect[index] |= groups_of(template, &clause.verb).into_iter().any(leads_on);
        }
    }
    // Where a zone's verb sets off more, that may be what opens the door.
    let mut zoned = survey.movable;
    zoned.extend(movable.iter().filter(|(template, _)| is_indirect[template.get()]));
    let templates = std::sync::Arc::get_mut(&mut scene.templates).expect("no other level has them yet");
    for (template, node) in movable {
        templates[template.get()].nodes[node.get()].is_movable = true;
    }
    for (template, node) in zoned {
        templates[template.get()].nodes[node.get()].is_moved_by_zone = true;
    }
}

//! An object's wiring as editors and overlays show it.

use std::sync::Arc;

use cuework_config::tag::Gate;
use cuework_config::{GroupIndex, NodeIndex, Time, Transform, Verb};

use crate::object::points;
use crate::protocol::{Caller, NodeRef, ObjectId, Origin, Plan, Target};
use crate::store::{ActorStore, Group, ObjectRef, holds, resolve};

/// A path is drawn in this many pieces.
const PATH_PIECES: i64 = 32;

/// Where a group would take a node, in its parent's space.
pub struct Motion {
    /// The node.
    pub node: NodeRef,
    /// At even times from start to end.
    pub path: Vec<Transform>,
    /// At each key.
    pub keys: Vec<Transform>,
}

/// A gate or an address, as written.
pub struct Wire {
    /// The node that carries it.
    pub node: NodeIndex,
    /// The gate or address, with the verb that it belongs to.
    pub text: String,
    /// Whether it is a gate.
    pub is_gate: bool,
    /// Whether the gate passes, or the address matches anything.
    pub is_live: bool,
}

impl ActorStore {
    /// Each group of an object with no target, and with each that its points give it.
    fn calls(&self, owner: ObjectRef<'_>) -> Vec<(GroupIndex, Option<Arc<Target>>)> {
        let template = owner.template;
        let clauses = template.points.iter().flat_map(|point| {
            point.choices.iter().flat_map(|choice| &choice.clauses).map(|clause| (point.node, clause))
        });
        let mut keys: Vec<_> = (0..template.groups.len()).map(|group| (GroupIndex::at(group), None)).collect();
        for (anchor, clause) in clauses {
            let groups: Vec<_> = match template.verb_named(&clause.verb) {
                Some(Verb::Group(group)) => vec![group],
                Some(Verb::Cycle(cycle)) => {
                    template.cycle(cycle).steps.iter().filter_map(|step| step.group()).collect()
                }
                None => Vec::new(),
            };
            let verb = template.verb_named(&clause.verb).filter(|_| clause.targets.is_empty());
            if let Some(target) = verb.and_then(|verb| Target::implied(verb, anchor, template, &self.scene)) {
                keys.extend(groups.iter().map(|&group| (group, Some(target.clone()))));
            }
            for address in clause.targets.iter().filter(|address| address.split_delegation().is_none()) {
                let target = Target::new(address.clone(), anchor, template, &self.scene);
                keys.extend(groups.iter().map(|&group| (group, Some(target.clone()))));
            }
        }
        keys
    }

    /// How many of an object's actions, with each target that its points give them, would take one of its nodes.
    pub fn target_count(&self, owner: ObjectRef<'_>, node: NodeIndex) -> usize {
        let template = owner.template;
        let keys = self.calls(owner);
        let mut counted = Vec::new();
        for (group, target) in &keys {
            let (def, anchor) =
                (template.group(*group), target.as_ref().map(|target| target.anchor).unwrap_or_default());
            let plan = Plan::new(self, owner, def, target.as_deref(), Caller { anchor, ..Caller::default() });
            // An action with a target of its own is the same action whatever the caller's.
            let key = |action: u32| {
                (*group, action, target.as_ref().filter(|_| def.actions[action as usize].target.is_none()))
            };
            for key in
                plan.claims.iter().filter(|claim| claim.node == owner.id.node(node)).map(|claim| key(claim.action))
            {
                counted.extend((!counted.contains(&key)).then_some(key));
            }
        }
        counted.len()
    }

    /// What each of an object's groups does to each of its nodes: from where it began if it plays, else from here.
    pub fn motions(&self, owner: ObjectRef<'_>) -> Vec<Motion> {
        let mut motions = Vec::new();
        for key in self.runs(owner).values() {
            let (def, (_, plan)) = (owner.template.group(key.group), self.plan(owner, key));
            let run = owner.actors.groups.iter().find(|run| run.is_playing() && run.has_key(key));
            for (claim, at) in plan.driven(self).filter(|_| def.moves) {
                let anchor = plan.anchor.and_then(|anchor| Some(self.get(anchor.object)?.world(anchor.node)));
                let fresh = Origin::of(at, claim.node.node, def, anchor);
                let origin = run
                    .and_then(|run| run.driving().find(|(track, _)| track.node == claim.node))
                    .map_or(&fresh, |(_, began)| began);
                let trace = |times: &mut dyn Iterator<Item = Time>| {
                    Group::trace(owner.template, def, claim.action, origin, times)
                };
                let path = trace(&mut (0..=PATH_PIECES).map(|piece| Time(def.timing.end().0 / PATH_PIECES * piece)));
                motions.push(Motion {
                    node: claim.node,
                    path,
                    keys: trace(&mut def.timing.times[claim.action as usize].iter().copied()),
                });
            }
        }
        motions
    }

    /// The gates of an object's groups, and the gates and targets of its points.
    pub fn wires(&self, owner: ObjectRef<'_>, instigator: Option<ObjectId>) -> Vec<Wire> {
        let gate = |verb, node, gate: &Gate| {
            let is_live = holds(self, owner, gate, Caller { instigator, anchor: node, ..Caller::default() });
            Wire { node, text: format!("{verb} {}", gate.written()), is_gate: true, is_live }
        };
        let own = owner.template.groups.iter().flat_map(|(verb, def)| def.gates.iter().map(move |test| (verb, test)));
        let mut wires: Vec<_> = own.map(|(verb, test)| gate(verb, NodeIndex::ROOT, test)).collect();
        for (node, choice) in
            owner.template.points.iter().flat_map(|point| std::iter::repeat(point.node).zip(&point.choices))
        {
            for clause in &choice.clauses {
                wires.extend(clause.gates.iter().map(|test| gate(&clause.verb, node, test)));
                wires.extend(clause.targets.iter().map(|address| {
                    let is_live =
                        !resolve(self, owner.id, address, Caller { instigator, anchor: node, ..Caller::default() })
                            .is_empty();
                    Wire { node, text: format!("{} {address}", clause.verb), is_gate: false, is_live }
                }));
            }
        }
        wires
    }

    /// Each point that an object offers now, and where it is.
    pub fn points(&self, owner: ObjectRef<'_>) -> Vec<(NodeIndex, glam::Vec3)> {
        points(self, owner).iter().map(|offer| (offer.node(), offer.position(owner))).collect()
    }
}

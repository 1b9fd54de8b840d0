//! What addresses match and whether gates hold. Every hop is a lookup in an index.

use cuework_config::NodeIndex;
use cuework_config::tag::{Address, Condition, Gate, Hop, Scope, Special, Test};
use smallvec::{SmallVec, smallvec};

use super::{ActorStore, ObjectRef};
use crate::protocol::{Caller, NodeRef, ObjectId};

/// A whole object, or one of its nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Match {
    pub object: ObjectId,
    pub node: Option<NodeIndex>,
}

type Matches = SmallVec<[Match; 4]>;

impl Match {
    fn whole(object: ObjectId) -> Self {
        Self { object, node: None }
    }

    /// The node that is driven: Root, for a whole object.
    pub fn node(self) -> NodeRef {
        self.object.node(self.node.unwrap_or(NodeIndex::ROOT))
    }
}

/// The matches of a path, by object and then by node, in the order declared.
pub(crate) fn follow(store: &ActorStore, owner: ObjectId, hops: &[Hop], caller: Caller) -> Matches {
    let mut matches: Matches = smallvec![Match::whole(owner)];
    for (index, hop) in hops.iter().enumerate() {
        let mut next = Matches::new();
        match &hop.scope {
            _ if matches.is_empty() => {}
            Scope::Object(pattern) => {
                store
                    .scene
                    .tags
                    .find(pattern)
                    .iter()
                    .for_each(|&tag| next.extend(store.tagged(tag).iter().copied().map(Match::whole)));
            }
            Scope::Special(Special::Actor) => {
                next.extend(caller.instigator.filter(|&id| store.get(id).is_some()).map(Match::whole))
            }
            scope => {
                for &from in &matches {
                    let Some(at) = store.get(from.object) else {
                        continue;
                    };
                    let this = if index == 0 { caller.anchor } else { from.node().node };
                    let own = |node| Match { object: at.id, node: Some(node) };
                    match scope {
                        Scope::Special(Special::This) => next.push(own(this)),
                        Scope::Special(Special::Parent) => {
                            let above = at.object.parent.map(|object| Match { object, node: Some(NodeIndex::ROOT) });
                            next.extend(at.template.node(this).parent.map(own).or(above));
                        }
                        _ => next.extend(at.template.follow(hop, from.node).into_iter().map(own)),
                    }
                }
            }
        }
        if next.len() > 1 {
            next.sort_unstable();
            next.dedup();
        }
        matches = next;
    }
    matches
}

/// Whether a match fits a test, leaving out any `!`.
fn fits(store: &ActorStore, found: Match, test: &Test) -> bool {
    let Some(at) = store.get(found.object) else { return false };
    match test {
        Test::Var(test) => {
            at.template.vars.get_index_of(&test.name).is_some_and(|var| test.passes(&at.object.extras().vars[var]))
        }
        Test::State(test) => {
            let nodes = found.node.map_or(&at.object.nodes[..], |node| &at.object.nodes[node.get()..=node.get()]);
            nodes
                .iter()
                .filter_map(|node| node.state)
                .any(|state| test.fits(store.scene.state(state.state), state.is_moving))
        }
    }
}

fn is_negated(test: &Test) -> bool {
    matches!(test, Test::State(test) if test.negated)
}

/// Whether any of an address's matches fit its test, leaving out any `!`, and whether any do not.
#[derive(Clone, Copy, Default)]
pub(super) struct Finding {
    pub has_fit: bool,
    pub has_misfit: bool,
}

fn is_fit(store: &ActorStore, found: Match, address: &Address) -> bool {
    address.test.as_ref().is_none_or(|test| fits(store, found, test))
}

fn survey(store: &ActorStore, matches: &[Match], address: &Address) -> Finding {
    let count = matches.iter().filter(|&&found| is_fit(store, found, address)).count();
    Finding { has_fit: count > 0, has_misfit: count < matches.len() }
}

/// What an address finds in one of the objects that its first hop leads to.
pub(super) fn survey_within(store: &ActorStore, object: ObjectId, address: &Address) -> Finding {
    survey(store, &follow(store, object, &address.hops[1..], Caller::default()), address)
}

/// The matches of a target that pass its filter.
pub(crate) fn resolve(store: &ActorStore, owner: ObjectId, address: &Address, caller: Caller) -> Matches {
    let mut matches = follow(store, owner, &address.hops, caller);
    if let Some(test) = &address.test {
        matches.retain(|found| fits(store, *found, test) != is_negated(test));
    }
    matches
}

/// The objects among the matches of a target, each once.
pub(crate) fn objects(store: &ActorStore, owner: ObjectId, address: &Address, caller: Caller) -> Vec<ObjectId> {
    let mut objects: Vec<_> = resolve(store, owner, address, caller).iter().map(|found| found.object).collect();
    objects.dedup();
    objects
}

/// Whether a gate of `owner` passes.
pub(crate) fn holds(store: &ActorStore, owner: ObjectRef<'_>, gate: &Gate, caller: Caller) -> bool {
    passes(store, owner.id, gate, caller)
}

/// Whether a gate of the object with this id passes. The owner of a gate that begins with `%` or `#Actor` need not exist.
pub(crate) fn passes(store: &ActorStore, owner: ObjectId, gate: &Gate, caller: Caller) -> bool {
    match &gate.condition {
        Condition::Any(address) => {
            let has_fit = store.tally(address).map_or_else(
                || follow(store, owner, &address.hops, caller).iter().any(|&found| is_fit(store, found, address)),
                |finding| finding.has_fit,
            );
            has_fit != address.test.as_ref().is_some_and(is_negated)
        }
        Condition::All(address) => {
            let look = || survey(store, &follow(store, owner, &address.hops, caller), address);
            let Finding { has_fit, has_misfit } = store.tally(address).unwrap_or_else(look);
            if address.test.as_ref().is_some_and(is_negated) { has_misfit && !has_fit } else { has_fit && !has_misfit }
        }
        side => caller.instigator.and_then(|id| store.get(id)).zip(store.get(owner)).is_some_and(|(who, owner)| {
            let place = owner.world(NodeIndex::ROOT).local_point(who.world(NodeIndex::ROOT).position);
            (place.z < 0.0) == (*side == Condition::Front)
        }),
    }
}

//! Which nodes a group would take, and whether it has anything left to do with them.

use cuework_config::{GroupDef, NodeIndex, Stance};
use rustc_hash::FxHashSet;

use crate::group::keeps_to;
use crate::protocol::{Caller, Claim, Driver, GroupKey, Plan, RunRef, RunSlot, Target};
use crate::store::{ActorStore, ObjectRef, objects, resolve};

impl Plan {
    pub fn new(
        store: &ActorStore,
        owner: ObjectRef<'_>,
        def: &GroupDef,
        target: Option<&Target>,
        caller: Caller,
    ) -> Self {
        let mut plan = Self { needs_no_nodes: def.needs_no_nodes, ..Self::default() };
        for (index, action) in (0..).zip(&def.actions) {
            let claim = |node| Claim { node, action: index, drives: action.drives };
            match action.target.as_ref().or(target.and_then(Target::given)) {
                None => plan.claims.push(claim(owner.id.node(NodeIndex::ROOT))),
                Some(address) => match address.split_delegation() {
                    Some((delegates, _)) => plan.delegates |= !objects(store, owner.id, &delegates, caller).is_empty(),
                    None => plan
                        .claims
                        .extend(resolve(store, owner.id, address, caller).iter().map(|found| claim(found.node()))),
                },
            }
        }
        if def.actions.len() > 1 {
            let mut taken = FxHashSet::default();
            plan.claims.iter_mut().rev().for_each(|claim| claim.drives = claim.drives && taken.insert(claim.node));
        }
        plan.anchor = def
            .offset_target
            .as_ref()
            .and_then(|address| Some(resolve(store, owner.id, address, caller).first()?.node()));
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.claims.is_empty() && !self.delegates && !self.needs_no_nodes
    }

    /// Each node that would be driven, with its owner.
    pub(crate) fn driven<'a>(&'a self, store: &'a ActorStore) -> impl Iterator<Item = (Claim, ObjectRef<'a>)> + Clone {
        self.claims
            .iter()
            .filter(|claim| claim.drives)
            .filter_map(|&claim| Some((claim, store.get(claim.node.object)?)))
    }

    /// The runs that drive those nodes now, with repeats.
    pub fn drivers<'a>(&'a self, store: &'a ActorStore) -> impl Iterator<Item = RunRef> {
        self.driven(store).filter_map(|(claim, at)| match at.object.nodes[claim.node.node.get()].driver {
            Driver::Driven(run) => Some(run),
            Driver::Free | Driver::Finished(_) => None,
        })
    }

    /// Whether the group with `key` blocks when done, and is.
    pub fn is_done(&self, store: &ActorStore, owner: ObjectRef<'_>, key: &GroupKey) -> bool {
        let (template, def) = (owner.template, owner.template.group(key.group));
        let finished = slot_of(owner, key).map(|slot| Driver::Finished(RunRef { object: owner.id, slot }));
        let was_last =
            |(claim, at): (Claim, ObjectRef<'_>)| Some(at.object.nodes[claim.node.node.get()].driver) == finished;
        let rests_at_end = |(claim, at): (Claim, ObjectRef<'_>)| {
            let Some(state) = at.object.nodes[claim.node.node.get()].state.filter(|state| !state.is_moving) else {
                return false;
            };
            let state_of = |stance| match stance {
                Stance::State(named) => Some(template.states[named.get()].id),
                Stance::Zero => at.template.node(claim.node.node).initial_state,
                Stance::Start => Some(state.state),
                Stance::Loop => None,
            };
            let name = |id| store.scene.state(id);
            keeps_to(&def.actions[claim.action as usize], Some(name(state.state)), |stance| state_of(stance).map(name))
        };
        let driven = self.driven(store);
        def.blocks_when_done
            && driven.clone().next().is_some()
            && (driven.clone().all(was_last) || driven.clone().all(rests_at_end))
    }
}

/// The group actor with this key, if it has ever been started.
pub(crate) fn slot_of(owner: ObjectRef<'_>, key: &GroupKey) -> Option<RunSlot> {
    owner.actors.find_group(key)
}

//! States in mid-motion that differ only in what takes no part in their race. The moves of the first stand for the others'.

use std::collections::BTreeMap;

use cuework_systems::explore::{ObjectSet, Offer};
use rustc_hash::FxHashMap;

use super::super::graph::{Node, StateId};
use super::super::trial::stands_for;
use super::Search;

/// A state that leaves its moves to a model.
struct Twin {
    key: u64,
    model: StateId,
    offers: Vec<Offer>,
}

#[derive(Default)]
pub(super) struct Twins {
    /// The states whose moves are tried, by their keys for what takes part.
    models: FxHashMap<u64, Vec<StateId>>,
    copies: BTreeMap<StateId, Twin>,
}

impl Twins {
    pub fn offer(&mut self, state: StateId, offer: Offer) {
        self.copies.entry(state).and_modify(|copy| copy.offers.push(offer));
    }

    /// Those that leave moves to a model.
    pub fn states(&self) -> impl Iterator<Item = StateId> {
        self.copies.iter().filter(|(_, copy)| !copy.offers.is_empty()).map(|(&state, _)| state)
    }
}

impl Search<'_> {
    /// The state at rest in which waiting ends.
    fn rest_after(&self, state: StateId) -> Option<StateId> {
        self.graph.nodes[state].calm.map(|(end, _)| end).filter(|&end| self.graph.nodes[end].is_resting())
    }

    /// Makes a new state a copy of a model, and says so, or else a model.
    pub(super) fn find_twin(&mut self, state: StateId, key: u64) -> bool {
        if self.rules.tries_all_orders || self.rest_after(state).is_none() {
            return false;
        }
        let model = self.nearest_model(state, key);
        match model {
            Some(model) => _ = self.twins.copies.insert(state, Twin { key, model, offers: Vec::new() }),
            None => self.twins.models.entry(key).or_default().push(state),
        }
        model.is_some()
    }

    /// The model that differs from a state in the fewest objects, of those that have as much time left.
    fn nearest_model(&self, state: StateId, key: u64) -> Option<StateId> {
        let (nodes, node) = (&self.graph.nodes, &self.graph.nodes[state]);
        let is_as_early = |model: &Node| stands_for(&model.clocks, &node.clocks, self.known.gain);
        let models = self.twins.models.get(&key)?.iter().copied();
        let models = models.filter(|&model| nodes[model].world != node.world && is_as_early(&nodes[model]));
        models.min_by_key(|&model| (nodes[model].differs_from(node) & !self.cargo).count_ones())
    }

    /// Makes a copy a model.
    pub(super) fn release_twin(&mut self, state: StateId) {
        if let Some(Twin { key, offers, .. }) = self.twins.copies.remove(&state) {
            self.twins.models.entry(key).or_default().push(state);
            offers.into_iter().for_each(|offer| self.haste.offer(state, offer));
        }
    }

    /// The states that copies would hurry to, as their models do. Nothing unless each can be got to at leisure as well.
    ///
    /// The two `ends` are where waiting leads from the models and from the copies, and `scope` is that of the copies' episode.
    fn mirrored(
        &self,
        models: impl Iterator<Item = StateId>,
        ends: [StateId; 2],
        scope: ObjectSet,
    ) -> Option<Vec<StateId>> {
        let (graph, cargo) = (&self.graph, self.cargo);
        let ([base, own], hurried) = (ends.map(|end| &graph.nodes[end]), graph.hurried(models));
        let others = base.differs_from(own);
        if hurried.iter().any(|state| self.aside.racers(state) & others & !cargo != 0) {
            return None;
        }
        let outcomes = hurried.iter().map(|state| &graph.nodes[state]).filter(|node| node.is_resting());
        // A body that lies elsewhere is not there to be picked up.
        let mut wanted: Vec<_> = outcomes.filter(|outcome| outcome.differs_from(base) & others & cargo == 0).collect();
        let at_leisure = graph.nearby(ends[1], |edge| edge.scope & !(scope | cargo) == 0);
        let (mut resting, mut mirrors) = (at_leisure.filter(|&state| graph.nodes[state].is_resting()), Vec::new());
        while !wanted.is_empty() {
            let state = resting.next()?;
            let node = &graph.nodes[state];
            let world = node.world.wrapping_add(base.world).wrapping_sub(own.world);
            let is_mirrored = |outcome: &mut &Node| {
                outcome.world == world && (0..node.floors.len()).all(|who| node.shares_floor(outcome, who))
            };
            mirrors.extend(wanted.extract_if(.., is_mirrored).map(|_| state));
        }
        Some(mirrors)
    }

    /// Finds a nearer model for each copy from which hurrying may lead to more than is known, or else goes on to its moves.
    pub(super) fn check_twins(&mut self) {
        let mut has_switched = true;
        while self.queue.is_empty() && std::mem::take(&mut has_switched) {
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            for state in self.twins.states() {
                let ends = [self.twins.copies[&state].model, state].map(|state| self.rest_after(state));
                groups
                    .entry((ends, self.shortcuts.episodes[self.backlogs[state].episode].scope))
                    .or_default()
                    .push(state);
            }
            for (([base, own], scope), states) in groups {
                let models = states.iter().map(|state| self.twins.copies[state].model);
                let outcomes = base.zip(own).and_then(|ends| self.mirrored(models, ends.into(), scope));
                for state in states {
                    let Twin { key, model, .. } = self.twins.copies[&state];
                    if let Some(outcomes) = &outcomes {
                        let known = &mut self.graph.nodes[state].stand_ins;
                        known.retain(|other| !outcomes.contains(other));
                        known.extend(outcomes);
                    } else if let Some(nearer) = self.nearest_model(state, key).filter(|&nearer| nearer != model) {
                        self.twins.copies.entry(state).and_modify(|copy| copy.model = nearer);
                        has_switched = true;
                    } else {
                        self.release_twin(state);
                    }
                }
            }
            self.hurry();
        }
    }
}

//! Whether anything is lost by making moves after what is under way has ended, instead of meanwhile.

use cuework_systems::explore::ObjectSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::graph::{Graph, StateId};
use super::super::states::spread;

#[derive(Default)]
pub(super) struct Ruling {
    /// The states from which players could hurry to one that is not known together with all that moves aside can change.
    pub pressing: Vec<StateId>,
    /// The objects for which the same may hold once they stand otherwise.
    pub context: ObjectSet,
}

/// What the graph so far says about waiting.
pub(super) struct Judge<'a> {
    graph: &'a Graph,
    cargo: ObjectSet,
    resting: Vec<StateId>,
    entries: Vec<Vec<usize>>,
    /// For each state, those for which it stands in.
    borrowers: Vec<Vec<StateId>>,
    /// The world of each state at rest, with each player and each area of its region.
    footings: FxHashSet<(u64, usize, u64)>,
    /// For each state that is known to lead back to the first of a list, which states that one leads to.
    classes: FxHashMap<StateId, usize>,
    reaches: Vec<Vec<bool>>,
}

impl<'a> Judge<'a> {
    pub fn new(graph: &'a Graph, cargo: ObjectSet) -> Self {
        let mut footings = FxHashSet::default();
        for node in graph.nodes.iter().filter(|node| node.is_resting()) {
            footings.insert((node.world, usize::MAX, 0));
            footings.extend(
                (0..).zip(&node.floors).flat_map(|(who, areas)| areas.iter().map(move |&area| (node.world, who, area))),
            );
        }
        let mut borrowers = vec![Vec::new(); graph.nodes.len()];
        for (state, node) in graph.nodes.iter().enumerate() {
            node.stand_ins.iter().for_each(|&other| borrowers[other].push(state));
        }
        Self {
            graph,
            cargo,
            borrowers,
            resting: (0..graph.nodes.len()).filter(|&state| graph.nodes[state].is_resting()).collect(),
            entries: graph.entries(),
            footings,
            classes: FxHashMap::default(),
            reaches: Vec::new(),
        }
    }

    fn before(&self, state: StateId) -> impl Iterator<Item = StateId> {
        self.entries[state].iter().map(|&edge| self.graph.edges[edge].from)
    }

    /// The position in `reaches` of the states that one leads to.
    fn class(&mut self, state: StateId) -> usize {
        let graph = self.graph;
        if !self.classes.contains_key(&state) {
            let after = |state: StateId| graph.nodes[state].exits.iter().map(|&edge| graph.edges[edge].to);
            let ahead = graph.flood([state], after);
            let behind = graph.flood([state], |state| self.before(state).filter(|&state| ahead[state]));
            self.classes
                .extend((0..ahead.len()).filter(|&state| behind[state]).map(|state| (state, self.reaches.len())));
            self.reaches.push(ahead);
        }
        self.classes[&state]
    }

    /// Whether the state is known in which both have happened that lead from `base` to `outcome` and to `other`.
    fn knows_both(&self, [base, outcome, other]: [StateId; 3]) -> bool {
        let [base, outcome, other] = [base, outcome, other].map(|state| &self.graph.nodes[state]);
        let world = outcome.world.wrapping_add(other.world).wrapping_sub(base.world);
        let players = || 0..base.floors.len();
        let is_back = |who: usize| other.shares_floor(base, who);
        let hurries = |who: usize| outcome.floors[who] != base.floors[who];
        let can_be_both = || {
            players().all(|who| is_back(who) || !hurries(who))
                && base.differs_from(outcome) & base.differs_from(other) == 0
        };
        let is_known = |who: usize| outcome.floors[who].iter().all(|&area| self.footings.contains(&(world, who, area)));
        (self.footings.contains(&(world, usize::MAX, 0)) && players().filter(|&who| hurries(who)).all(is_known))
            || !can_be_both()
    }

    /// Whether one state leads to another.
    pub fn leads(&mut self, from: StateId, to: StateId) -> bool {
        let class = self.class(from);
        self.reaches[class][to]
    }

    /// Judges some states in mid-motion, in all of which waiting ends in `end`.
    pub fn judge(&self, states: &[StateId], end: StateId, racers: ObjectSet) -> Ruling {
        let (graph, hurried) = (self.graph, self.graph.hurried(states.iter().copied()));
        let is_resting = |state: &StateId| graph.nodes[*state].is_resting();
        let exits = |state: StateId| graph.nodes[state].exits.iter().map(|&edge| &graph.edges[edge]);
        // A player who holds a door up must let go of it some time.
        let Some(base) = graph.hurried([end]).iter().find(is_resting) else {
            return Ruling { pressing: states.to_vec(), context: 0 };
        };
        let outcomes: Vec<_> = hurried.iter().filter(|state| is_resting(state) && *state != base).collect();
        if outcomes.is_empty() {
            return Ruling::default();
        }

        // A zone on the way is set off whatever has been done to its object, so the two do not add up.
        let moves = hurried.iter().filter(|state| !is_resting(state)).flat_map(exits);
        let passed = moves.fold(0, |set, edge| set | edge.zones);
        let fixed = racers | passed | self.cargo;
        let hash = graph.nodes[base].parts.of(fixed);
        let could_set_out = |&state: &StateId| {
            let (node, own) = (&graph.nodes[state], &graph.nodes[base]);
            let is_near = own.floors.is_empty() || (0..own.floors.len()).any(|who| node.shares_floor(own, who));
            is_near
                && node.parts.of(fixed) == hash
                && (node.borders & racers != 0 || exits(state).any(|edge| edge.scope & racers != 0))
        };
        let (mut lost, mut context, mut at_leisure) = (Vec::new(), 0, None);
        for &other in self.resting.iter().filter(|state| could_set_out(state)) {
            for &outcome in outcomes.iter().filter(|&&outcome| !self.knows_both([base, outcome, other])) {
                let at_leisure = at_leisure.get_or_insert_with(|| graph.ahead([base], |edge| edge.scope & racers == 0));
                if !at_leisure.contains(outcome) {
                    lost.extend(at_leisure.contains(other).then_some(outcome));
                    context |= graph.nodes[other].differs_from(&graph.nodes[base]);
                }
            }
        }
        let before = |state: StateId| self.before(state).chain(self.borrowers[state].iter().copied());
        let is_hurried = |state: &StateId| !is_resting(state) && hurried.contains(*state);
        let found = spread(lost, |state| before(state).filter(is_hurried));
        Ruling { pressing: states.iter().copied().filter(|&state| found.contains(state)).collect(), context }
    }
}

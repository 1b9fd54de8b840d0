//! The states that a search has found, and the moves between them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::sync::Arc;

use cuework_config::{Name, Tick};
use cuework_systems::explore::{Gap, Move, Notes, ObjectSet, Pace, Parts, Rules, Standing};
use rustc_hash::FxHashSet;

use super::Verb;
use super::states::{States, spread};

/// The moves and the steps that a way takes.
type Cost = (usize, Tick);

/// The most states that are looked through for a calm way between two.
const MAX_DETOUR: usize = 2_000;

/// The position of a state. The first is the level before its first step.
pub(super) type StateId = usize;

/// Something that happens on the way from one state to the next. Each has one node, from which nothing leads on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Milestone {
    Goal,
    /// The `never` at this position holds.
    Broken(usize),
    /// The player at this position has fallen out of the level.
    Fell(usize),
}

#[derive(Clone)]
pub(super) struct Edge {
    pub from: StateId,
    pub to: StateId,
    /// Nothing for a wait.
    pub what: Option<Arc<Move>>,
    /// The steps that it takes, and how many of those come after the move has been made, if it has.
    pub ticks: Tick,
    pub tail: Option<Tick>,
    /// Whether it is a wait, the plain form of a move at rest, or a shortcut, so that every state like its own has it.
    pub is_calm: bool,
    /// Those that it is about or changes.
    pub scope: ObjectSet,
    /// For a walk, those whose zones it enters or leaves, with all that these can set off.
    pub zones: ObjectSet,
    /// Of the random draws on the way.
    pub outcomes: Box<[u64]>,
    /// For a shortcut, the moves and waits that it stands for. Their states are those of another episode.
    pub via: Arc<[Edge]>,
}

impl Edge {
    /// A shortcut.
    pub fn along(from: StateId, to: StateId, path: Arc<[Edge]>) -> Self {
        let (ticks, scope) =
            (path.iter().map(|edge| edge.ticks).sum(), path.iter().fold(0, |set, edge| set | edge.scope));
        let what = path.iter().rev().find_map(|edge| edge.what.clone());
        Self { from, to, what, ticks, tail: None, is_calm: true, scope, zones: 0, outcomes: [].into(), via: path }
    }

    /// Itself, or what it stands for.
    pub fn parts(&self) -> &[Edge] {
        if self.via.is_empty() { std::slice::from_ref(self) } else { &self.via }
    }

    pub fn moves(&self) -> usize {
        self.parts().iter().filter(|part| part.what.is_some()).count()
    }
}

pub(super) struct Node {
    /// These are those of its [`Standing`].
    pub key: u64,
    pub rough_key: u64,
    pub world: u64,
    pub shown: u64,
    pub regions: u64,
    pub borders: ObjectSet,
    pub floors: Box<[Box<[u64]>]>,
    pub clocks: Box<[Tick]>,
    pub parts: Parts,
    pub pace: Pace,
    pub is_goal: bool,
    pub milestone: Option<Milestone>,
    /// The edge by which it was found. Its snapshot is the one that the way along these gives.
    pub found_by: Option<usize>,
    /// The edges that leave it.
    pub exits: Vec<usize>,
    /// The states that stand for where some of its moves would lead.
    pub stand_ins: Vec<StateId>,
    /// The state in which waiting comes to an end, and after how many steps. Nothing if it never does, or not surely.
    pub calm: Option<(StateId, Tick)>,
    /// Whether the search ended before it had tried all that it had to there.
    pub is_unfinished: bool,
    /// A move that should have been possible there, and failed.
    pub stumble: Option<Gap>,
}

impl Node {
    pub fn new(milestone: Option<Milestone>) -> Self {
        let (is_goal, exits) = (milestone == Some(Milestone::Goal), Vec::new());
        Self {
            key: 0,
            rough_key: 0,
            world: 0,
            shown: 0,
            regions: 0,
            borders: 0,
            floors: [].into(),
            clocks: [].into(),
            parts: Parts::default(),
            pace: Pace::Moving,
            is_goal,
            milestone,
            found_by: None,
            exits,
            stand_ins: Vec::new(),
            calm: None,
            is_unfinished: false,
            stumble: None,
        }
    }

    pub fn of(standing: &Standing) -> Self {
        let Standing { key, rough_key, world, shown, regions, borders, pace, is_goal, .. } = *standing;
        Self {
            key,
            rough_key,
            world,
            shown,
            regions,
            borders,
            floors: standing.floors.clone(),
            clocks: standing.clocks[..].into(),
            parts: standing.parts.clone(),
            pace,
            is_goal,
            ..Self::new(None)
        }
    }

    /// The mechanisms in which two states differ.
    pub fn differs_from(&self, other: &Self) -> ObjectSet {
        if other.milestone.is_some() { 0 } else { self.parts.differences(&other.parts) }
    }

    /// Whether a player's regions in two states at rest have floor in common.
    pub fn shares_floor(&self, other: &Self, who: usize) -> bool {
        let (own, others) = (&self.floors[who], &other.floors[who]);
        own == others || own.iter().any(|area| others.contains(area))
    }

    pub fn is_resting(&self) -> bool {
        self.pace == Pace::Resting
    }
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub milestones: BTreeMap<Milestone, StateId>,
    /// For each move that has failed, by its words, how; or nothing if it has also succeeded.
    pub stumbles: BTreeMap<String, Option<Gap>>,
    pub notes: Notes,
    pub is_complete: bool,
    /// The number of moves that were tried.
    pub tried: usize,
    /// Whether any was tried in mid-motion, so that finer timing could have decided otherwise.
    pub has_races: bool,
    /// The race that would change the verdict if players were a few steps quicker.
    pub close_race: Option<Gap>,
    /// The keys of the states at rest that a search with a head start has come to.
    pub narrow_misses: FxHashSet<u64>,
}

impl Graph {
    pub fn link(&mut self, edge: Edge) {
        self.nodes[edge.from].exits.push(self.edges.len());
        let found_by = &mut self.nodes[edge.to].found_by;
        *found_by = found_by.or((edge.to != 0).then_some(self.edges.len()));
        self.edges.push(edge);
    }

    /// The edges by which a state was found, from the last back to the start.
    pub fn ancestry(&self, state: StateId) -> impl Iterator<Item = &Edge> {
        let into = |state: StateId| Some(&self.edges[self.nodes[state].found_by?]);
        std::iter::successors(into(state), move |edge| into(edge.from))
    }

    /// Whether a state in mid-motion was found with no move since the one at rest.
    pub fn is_unhurried(&self, state: StateId) -> bool {
        self.ancestry(state).take_while(|edge| !self.nodes[edge.from].is_resting()).all(|edge| edge.what.is_none())
    }

    /// The edge by which waiting in a state leads to the next.
    pub fn wait(&self, state: StateId) -> Option<&Edge> {
        let mut exits = self.nodes[state].exits.iter().map(|&index| &self.edges[index]);
        exits.find(|edge| edge.what.is_none() && self.nodes[edge.to].milestone.is_none())
    }

    /// Whether calm edges that touch only some mechanisms lead from one state to another.
    pub fn leads_calmly(&self, from: StateId, to: StateId, scope: ObjectSet) -> bool {
        let (mut seen, mut waiting) = (FxHashSet::from_iter([from]), VecDeque::from([from]));
        while let Some(state) = waiting.pop_front().filter(|_| seen.len() < MAX_DETOUR && !seen.contains(&to)) {
            let exits = self.nodes[state].exits.iter().map(|&edge| &self.edges[edge]);
            let calm = exits.filter(|edge| edge.is_calm && edge.scope & !scope == 0);
            waiting.extend(calm.map(|edge| edge.to).filter(|&next| seen.insert(next)));
        }
        seen.contains(&to)
    }

    /// For each state, the edges that lead into it.
    pub fn entries(&self) -> Vec<Vec<usize>> {
        let mut entries = vec![Vec::new(); self.nodes.len()];
        self.edges.iter().enumerate().for_each(|(index, edge)| entries[edge.to].push(index));
        entries
    }

    /// For each state, whether it is one of `starts`, or `next` leads to it from one.
    pub fn flood<I: Iterator<Item = StateId>>(
        &self,
        starts: impl IntoIterator<Item = StateId>,
        next: impl Fn(StateId) -> I,
    ) -> Vec<bool> {
        let (mut is_reached, mut waiting) = (vec![false; self.nodes.len()], Vec::from_iter(starts));
        while let Some(state) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[state], true) {
                waiting.extend(next(state));
            }
        }
        is_reached
    }

    /// The states that edges which `pass` lead to from `starts`, and those.
    pub fn ahead(&self, starts: impl IntoIterator<Item = StateId>, passes: impl Fn(&Edge) -> bool) -> States {
        let exits = |state: StateId| self.nodes[state].exits.iter().map(|&edge| &self.edges[edge]);
        spread(starts, |state| exits(state).filter(|edge| passes(edge)).map(|edge| edge.to))
    }

    /// The same from one state, the nearest first, and looked for only as far as they are asked for.
    pub fn nearby(&self, start: StateId, passes: impl Fn(&Edge) -> bool) -> impl Iterator<Item = StateId> {
        let (mut found, mut done) = (States::default(), 0);
        found.extend([start]);
        std::iter::from_fn(move || {
            let state = found.get(done)?;
            let exits = self.nodes[state].exits.iter().map(|&edge| &self.edges[edge]);
            found.extend(exits.filter(|edge| passes(edge)).map(|edge| edge.to));
            done += 1;
            Some(state)
        })
    }

    /// Some states, and all that players could hurry to from those before all is at rest, with the states at rest that follow.
    pub fn hurried(&self, starts: impl IntoIterator<Item = StateId>) -> States {
        spread(starts, |state| {
            let node = Some(&self.nodes[state]).filter(|node| !node.is_resting()).into_iter();
            node.flat_map(|node| {
                node.exits.iter().map(|&edge| self.edges[edge].to).chain(node.stand_ins.iter().copied())
            })
        })
    }

    /// Whether two areas are ever in one region while all is at rest.
    pub fn joins_at_rest(&self, areas: [u64; 2]) -> bool {
        self.nodes.iter().flat_map(|node| &node.floors).any(|floor| areas.iter().all(|area| floor.contains(area)))
    }

    /// For each state, whether one that `is_end` can be reached from it.
    pub fn leading_to(&self, is_end: impl Fn(&Node) -> bool) -> Vec<bool> {
        let (entries, ends) = (self.entries(), (0..self.nodes.len()).filter(|&state| is_end(&self.nodes[state])));
        self.flood(ends, |state| entries[state].iter().map(|&edge| self.edges[edge].from))
    }

    /// For each state, the fewest moves, and then steps, between it and any of `ends`, and the edge to take.
    ///
    /// The ways lead to the ends if `is_inward`, and else away from them.
    pub fn shortest(&self, ends: impl Iterator<Item = StateId>, is_inward: bool) -> Vec<Option<(Cost, Option<usize>)>> {
        let (mut best, entries) = (vec![None; self.nodes.len()], is_inward.then(|| self.entries()));
        let mut queue: BinaryHeap<_> = ends.map(|end| Reverse(((0, 0), end, None))).collect();
        while let Some(Reverse((cost @ (moves, ticks), state, by))) = queue.pop() {
            if best[state].is_some() {
                continue;
            }
            best[state] = Some((cost, by));
            for &index in entries.as_ref().map_or(&self.nodes[state].exits, |entries| &entries[state]) {
                let edge = &self.edges[index];
                let cost = (moves + edge.moves(), ticks + edge.ticks);
                queue.push(Reverse((cost, if is_inward { edge.from } else { edge.to }, Some(index))));
            }
        }
        best
    }

    /// All that the search could not cover, whatever its verdict.
    pub fn gaps(&self, rules: &Rules) -> BTreeSet<Gap> {
        let failed = self.stumbles.values().flatten().chain(&self.close_race);
        rules.gaps().into_iter().chain(self.notes.gaps.iter().chain(failed).cloned()).collect()
    }

    /// The groups that have been seen to start.
    pub fn started(&self) -> FxHashSet<Verb> {
        let mut started = FxHashSet::default();
        for (object, key) in &self.notes.started {
            // A run's key is its group's name, and perhaps a colon and a target.
            let names = key.as_str().match_indices(':').map(|(at, _)| Name::new(&key.as_str()[..at]));
            started.extend(names.chain([key.clone()]).map(|group| Verb { object: object.clone(), group }));
        }
        started
    }
}

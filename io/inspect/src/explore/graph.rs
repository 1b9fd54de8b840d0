//! The states that a search has found, and the moves between them.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_config::{Name, Tick};
use cuework_systems::explore::{Mechanism, Move, Standing};
use rustc_hash::FxHashSet;

/// The position of a state. Those that take fewer moves to reach come first.
pub(super) type StateId = usize;

#[derive(Clone)]
pub(super) struct Edge {
    pub from: StateId,
    pub to: StateId,
    pub what: Arc<Move>,
    /// The steps that it takes.
    pub ticks: Tick,
}

pub(super) struct Node {
    pub standing: Standing,
    /// The edge by which it was found. Its snapshot is the one that the way along these gives.
    pub found_by: Option<usize>,
    /// Where its wait ends, unless that closes a cycle.
    pub waits_to: Option<StateId>,
    /// Whether all its moves have been tried.
    pub is_expanded: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Each object and run that was seen to start.
    pub started: FxHashSet<(Name, Name)>,
    /// Mechanisms that were found to keep the player for ever. With any, the search was broken off.
    pub restless: BTreeSet<Mechanism>,
    /// How many steps were simulated.
    pub steps: u64,
}

impl Graph {
    pub fn is_complete(&self) -> bool {
        self.nodes.iter().all(|node| node.is_expanded)
    }

    /// The edges from the start to a state.
    pub fn way_to(&self, state: StateId) -> Vec<&Edge> {
        let into = |state: StateId| Some(&self.edges[self.nodes[state].found_by?]);
        let mut way: Vec<_> = std::iter::successors(into(state), |edge| into(edge.from)).collect();
        way.reverse();
        way
    }

    /// For each state, whether the goal can be reached from it, or might be by moves that were not tried.
    pub fn hopeful(&self) -> Vec<bool> {
        let mut backwards: Vec<_> = self.edges.iter().map(|edge| (edge.to, edge.from)).collect();
        backwards.sort_unstable();
        let mut is_hopeful: Vec<_> = self.nodes.iter().map(|node| node.standing.is_goal || !node.is_expanded).collect();
        let mut waiting: Vec<_> = (0..self.nodes.len()).filter(|&state| is_hopeful[state]).collect();
        while let Some(state) = waiting.pop() {
            let into = backwards[backwards.partition_point(|&(to, _)| to < state)..].iter();
            for &(_, from) in into.take_while(|&&(to, _)| to == state) {
                waiting.extend((!std::mem::replace(&mut is_hopeful[from], true)).then_some(from));
            }
        }
        is_hopeful
    }

    /// Whether waiting in a state leads back to it, by way of others.
    pub fn is_on_wait_cycle(&self, state: StateId) -> bool {
        let ahead = std::iter::successors(self.nodes[state].waits_to, |&next| self.nodes[next].waits_to);
        // Each cycle is cut as it is found, so any other way ends.
        ahead.into_iter().any(|next| next == state)
    }
}

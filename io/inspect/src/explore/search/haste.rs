//! Moves in mid-motion. Of those that do the same deed while the world is the same, only the ones with most time left are tried.

use std::collections::VecDeque;
use std::sync::Arc;

use cuework_actors::protocol::hash_of;
use cuework_config::Tick;
use cuework_systems::explore::{Move, Offer};
use rustc_hash::FxHashMap;

use super::super::graph::StateId;
use super::{BATCH, Search};

/// The steps that a deed must gain on an earlier try to be worth another.
const GAIN: Tick = 12;

/// A deed that has been tried.
struct Attempt {
    what: Arc<Move>,
    from: StateId,
    /// As they stood when the deed was due.
    clocks: Box<[Tick]>,
    /// The moves that it stands for, which are tried after all if it fails.
    spared: Vec<(StateId, Offer)>,
}

#[derive(Default)]
pub(super) struct Haste {
    waiting: VecDeque<(StateId, Offer)>,
    /// Those that have nothing to do with what is under way.
    aside: Vec<(StateId, Offer)>,
    attempts: FxHashMap<u64, Vec<Attempt>>,
    /// The key in `attempts` of each move that is being tried, by its address.
    keys: FxHashMap<usize, u64>,
}

impl Haste {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn offer(&mut self, state: StateId, offer: Offer) {
        if offer.is_aside { self.aside.push((state, offer)) } else { self.waiting.push_back((state, offer)) }
    }

    /// Has a move that failed stand for no other.
    pub fn retract(&mut self, what: &Arc<Move>) {
        let attempts = self.keys.remove(&Arc::as_ptr(what).addr()).and_then(|key| self.attempts.get_mut(&key));
        let failed = attempts.into_iter().flat_map(|attempts| attempts.extract_if(.., |attempt| Arc::ptr_eq(&attempt.what, what)));
        self.waiting.extend(failed.flat_map(|attempt| attempt.spared));
    }
}

impl Search<'_> {
    /// The world in which a deed is done if nothing else is, and the clocks then.
    fn occasion(&self, mut state: StateId, offer: &Offer) -> (u64, Box<[Tick]>) {
        let (graph, mut steps) = (&self.graph, offer.steps);
        while let Some(wait) = graph.wait(state).filter(|wait| (1..=steps).contains(&wait.ticks)) {
            (state, steps) = (wait.to, steps - wait.ticks);
        }
        let node = &graph.nodes[state];
        (hash_of(&(node.world, offer.occasion)), node.clocks.iter().map(|left| left.saturating_sub(steps)).collect())
    }

    /// Queues the next moves in mid-motion that no earlier one stands for.
    pub(super) fn hurry(&mut self) {
        while let Some((from, offer)) = (self.queue.len() < BATCH).then(|| self.haste.waiting.pop_front()).flatten() {
            if !self.backlogs[from].offers.iter().any(|other| Arc::ptr_eq(&other.what, &offer.what)) {
                continue;
            }
            let (key, clocks) = self.occasion(from, &offer);
            let attempts = self.haste.attempts.entry(key).or_default();
            let is_as_good = |attempt: &&mut Attempt| attempt.clocks.iter().zip(&clocks).all(|(then, now)| *now <= then + GAIN);
            if let Some(attempt) = attempts.iter_mut().find(is_as_good) {
                let lender = attempt.from;
                self.shortcuts.episodes[self.backlogs[from].episode].mechanisms |= offer.mechanisms;
                attempt.spared.push((from, offer));
                self.borrow(self.backlogs[from].episode, lender);
            } else {
                attempts.push(Attempt { what: offer.what.clone(), from, clocks, spared: Vec::new() });
                self.haste.keys.insert(Arc::as_ptr(&offer.what).addr(), key);
                self.play(from, offer, false);
            }
        }
    }

    /// Goes on to moves that have nothing to do with what is under way: all of them, or those that cannot be made afterwards instead.
    ///
    /// One can be if the players can wait, make it, and then have things as they were before the episode.
    pub(super) fn step_aside(&mut self, takes_all: bool) {
        let mut can_wait = FxHashMap::default();
        for (from, offer) in std::mem::take(&mut self.haste.aside) {
            let (episode, calm) = (self.backlogs[from].episode, self.graph.nodes[from].calm);
            let is_repeatable = |end: StateId| {
                let origin = self.origin(episode);
                !self.graph.nodes[end].is_resting() || origin.is_some_and(|origin| self.graph.leads_calmly(end, origin, self.shortcuts.episodes[episode].mechanisms))
            };
            match calm.is_some_and(|(end, _)| !takes_all && *can_wait.entry((episode, end)).or_insert_with(|| is_repeatable(end))) {
                true => self.haste.aside.push((from, offer)),
                false => self.haste.waiting.push_back((from, offer)),
            }
        }
        self.hurry();
    }
}

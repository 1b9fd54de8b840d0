//! Moves in mid-motion. Of those that do the same deed while the world is the same, only the ones with most time left are tried.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use cuework_actors::protocol::hash_of;
use cuework_config::Tick;
use cuework_systems::explore::{Move, Offer};
use rustc_hash::FxHashMap;

use super::super::graph::StateId;
use super::super::trial::{Job, Sight, Task, Trial, stands_for};
use super::{BATCH, Search};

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
    /// The variants of each move, which wait until that is known to do something, by its state and occasion.
    dormant: FxHashMap<(StateId, u64), Vec<Offer>>,
    attempts: BTreeMap<u64, Vec<Attempt>>,
    /// The states with a move that was spared, each with the state and the move that stand for it, until that has been tried.
    unlinked: Vec<(StateId, StateId, Arc<Move>)>,
    /// The key in `attempts` of each move that is being tried, by its address.
    keys: FxHashMap<usize, u64>,
}

impl Haste {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Whether any move has been tried in mid-motion.
    pub fn has_hurried(&self) -> bool {
        !self.attempts.is_empty()
    }

    pub fn offer(&mut self, state: StateId, offer: Offer) {
        match offer.base {
            Some((base, _)) => self.dormant.entry((state, base)).or_default().push(offer),
            None => self.waiting.push_back((state, offer)),
        }
    }

    /// Has a move that failed stand for no other.
    pub fn retract(&mut self, what: &Arc<Move>) {
        let attempts = self.keys.remove(&Arc::as_ptr(what).addr()).and_then(|key| self.attempts.get_mut(&key));
        let failed = attempts
            .into_iter()
            .flat_map(|attempts| attempts.extract_if(.., |attempt| Arc::ptr_eq(&attempt.what, what)));
        self.waiting.extend(failed.flat_map(|attempt| attempt.spared));
    }
}

impl Search<'_> {
    /// Has the variants of a move tried if it has changed anything. A later one can only matter if two things are then under way.
    pub(super) fn wake_variants(&mut self, job: &Job, trial: &Trial) {
        let (Task::Move(offer), mut states) = (&job.task, trial.arrivals.iter().map(|arrival| &arrival.sight)) else {
            return;
        };
        let Some(first) =
            states.find_map(|sight| if let Sight::State(standing, _) = sight { Some(standing) } else { None })
        else {
            return;
        };
        if first.world != self.graph.nodes[job.from].world {
            let variants = self.haste.dormant.remove(&(job.from, offer.occasion)).unwrap_or_default();
            for variant in variants
                .into_iter()
                .filter(|variant| variant.base.is_some_and(|(_, is_late)| !is_late || first.clocks.len() > 1))
            {
                self.haste.offer(job.from, Offer { base: None, ..variant });
            }
        }
    }

    /// The world in which a deed is done if nothing else is, and the clocks then.
    fn occasion(&self, mut state: StateId, offer: &Offer) -> (u64, Box<[Tick]>) {
        let (graph, mut steps) = (&self.graph, offer.steps);
        while let Some(wait) = graph.wait(state).filter(|wait| (1..=steps).contains(&wait.ticks)) {
            (state, steps) = (wait.to, steps - wait.ticks);
        }
        let node = &graph.nodes[state];
        (hash_of(&(node.world, offer.occasion)), node.clocks.iter().map(|left| left.saturating_sub(steps)).collect())
    }

    /// Notes where the moves that have been spared would have led. No job may be waiting.
    pub(super) fn link_spared(&mut self) {
        for (from, lender, what) in std::mem::take(&mut self.haste.unlinked) {
            let exits = self.graph.nodes[lender].exits.iter().map(|&edge| &self.graph.edges[edge]);
            let made = exits.map(|edge| (edge.what.as_ref(), edge.to));
            let cut = self.backlogs[lender]
                .cut_short
                .iter()
                .map(|(offer, by)| (offer.as_ref().map(|offer| &offer.what), *by));
            let ends: Vec<_> = made
                .chain(cut)
                .filter(|(own, _)| own.is_some_and(|own| Arc::ptr_eq(own, &what)))
                .map(|(_, to)| to)
                .collect();
            self.graph.nodes[from].stand_ins.extend(ends);
        }
    }

    /// Takes the moves of hopeless states for which one in a hopeful state has stood.
    pub(super) fn take_spared(&mut self, hopeful: &[bool]) -> Vec<(StateId, Offer)> {
        let attempts = self.haste.attempts.values_mut().flatten().filter(|attempt| hopeful[attempt.from]);
        let mut spared: Vec<_> =
            attempts.flat_map(|attempt| attempt.spared.extract_if(.., |(from, _)| !hopeful[*from])).collect();
        spared.sort_by_key(|(from, offer)| (*from, offer.occasion));
        spared
    }

    /// Queues the next moves in mid-motion that no earlier one stands for.
    pub(super) fn hurry(&mut self) {
        while let Some((from, offer)) = (self.queue.len() < BATCH).then(|| self.haste.waiting.pop_front()).flatten() {
            if !self.is_put_off(from, &offer) {
                continue;
            }
            let (key, clocks) = self.occasion(from, &offer);
            let attempts = self.haste.attempts.entry(key).or_default();
            let is_as_good = |attempt: &&mut Attempt| stands_for(&attempt.clocks, &clocks, self.known.gain);
            if let Some(attempt) = attempts.iter_mut().find(is_as_good) {
                let lender = attempt.from;
                self.shortcuts.episodes[self.backlogs[from].episode].scope |= offer.scope;
                attempt.spared.push((from, offer));
                self.haste.unlinked.push((from, lender, attempt.what.clone()));
                self.borrow(self.backlogs[from].episode, lender);
            } else {
                attempts.push(Attempt { what: offer.what.clone(), from, clocks, spared: Vec::new() });
                self.haste.keys.insert(Arc::as_ptr(&offer.what).addr(), key);
                self.play(from, offer, false);
            }
        }
    }
}

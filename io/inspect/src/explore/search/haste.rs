//! Moves in mid-motion. Of those that do the same deed while the world is the same, only the ones with most time left are tried.

use std::collections::VecDeque;
use std::sync::Arc;

use cuework_actors::protocol::hash_of;
use cuework_config::Tick;
use cuework_systems::explore::{Move, Offer};
use rustc_hash::FxHashMap;

use super::super::graph::StateId;
use super::super::trial::{GAIN, Job, Sight, Task, Trial};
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
    /// Those that have nothing to do with what is under way.
    aside: Vec<(StateId, Offer)>,
    /// The variants of each move, which wait until that is known to do something, by its state and occasion.
    dormant: FxHashMap<(StateId, u64), Vec<Offer>>,
    attempts: FxHashMap<u64, Vec<Attempt>>,
    /// The key in `attempts` of each move that is being tried, by its address.
    keys: FxHashMap<usize, u64>,
}

impl Haste {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn offer(&mut self, state: StateId, offer: Offer) {
        match offer.base {
            Some((base, _)) => self.dormant.entry((state, base)).or_default().push(offer),
            None if offer.is_aside => self.aside.push((state, offer)),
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

    /// Whether a move that has nothing to do with what is under way is still untried.
    pub(super) fn has_moves_aside(&self) -> bool {
        self.haste
            .aside
            .iter()
            .any(|(from, offer)| self.backlogs[*from].offers.iter().any(|other| Arc::ptr_eq(&other.what, &offer.what)))
    }

    /// Queues the next moves in mid-motion that no earlier one stands for.
    pub(super) fn hurry(&mut self) {
        while let Some((from, offer)) = (self.queue.len() < BATCH).then(|| self.haste.waiting.pop_front()).flatten() {
            if !self.backlogs[from].offers.iter().any(|other| Arc::ptr_eq(&other.what, &offer.what)) {
                continue;
            }
            let (key, clocks) = self.occasion(from, &offer);
            let attempts = self.haste.attempts.entry(key).or_default();
            let is_as_good =
                |attempt: &&mut Attempt| attempt.clocks.iter().zip(&clocks).all(|(then, now)| *now <= then + GAIN);
            if let Some(attempt) = attempts.iter_mut().find(is_as_good) {
                let lender = attempt.from;
                self.shortcuts.episodes[self.backlogs[from].episode].scope |= offer.scope;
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
    /// One can be if waiting loses nothing: every state at rest that the players could hurry to can still be reached afterwards.
    pub(super) fn step_aside(&mut self, takes_all: bool) {
        let (graph, entries) = (&self.graph, self.graph.entries());
        let before = |state: StateId| entries[state].iter().map(|&edge| graph.edges[edge].from);
        let after = |state: StateId| graph.nodes[state].exits.iter().map(|&edge| graph.edges[edge].to);
        // For each calm state, the position in `pressing` of the states that have something which it lacks.
        let (mut classes, mut pressing) = (FxHashMap::<StateId, usize>::default(), Vec::<Vec<bool>>::new());
        for (from, offer) in std::mem::take(&mut self.haste.aside) {
            let mut can_wait = |end: StateId| {
                if !classes.contains_key(&end) {
                    let (ahead, behind) = (graph.flood([end], after), graph.flood([end], before));
                    classes.extend(
                        (0..ahead.len())
                            .filter(|&state| ahead[state] && behind[state])
                            .map(|state| (state, pressing.len())),
                    );
                    let lost = (0..ahead.len()).filter(|&state| !ahead[state] && graph.nodes[state].is_resting());
                    pressing.push(
                        graph.flood(lost, |state| before(state).filter(|&state| !graph.nodes[state].is_resting())),
                    );
                }
                !pressing[classes[&end]][from]
            };
            match !takes_all && graph.nodes[from].calm.is_some_and(|(end, _)| can_wait(end)) {
                true => self.haste.aside.push((from, offer)),
                false => self.haste.waiting.push_back((from, offer)),
            }
        }
        self.hurry();
    }
}

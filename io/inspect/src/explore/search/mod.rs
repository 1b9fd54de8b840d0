//! The search: which moves are tried, and in what order.
//!
//! An **episode** is what follows a move at rest until all is at rest again, with any moves in mid-motion. Each is played out
//! once, and is a **shortcut** wherever else all that it touches is the same. Within it, moves [aside](aside) are put off,
//! and [twins] share their moves. Last, a state from which no way to the goal is known gets back the moves that it left to a
//! hopeful one, so that no fault rests on having left them out.

mod aside;
mod haste;
mod intake;
mod shortcuts;
mod twins;
mod waiting;

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cuework_actors::scheduler::Failure;
use cuework_systems::explore::{GAIN, ObjectSet, Offer, Rules};
use rustc_hash::FxHashSet;

use super::claims::Claims;
use super::graph::{Graph, Node, StateId};
use super::trial::{Approach, JITTER, Job, Known, Snapshot, Task, Worker};
use super::{Options, Progress, Verb};
use aside::Aside;
use haste::Haste;
use shortcuts::Shortcuts;
use twins::Twins;

/// Jobs that are handed out together. More would find more states twice.
const BATCH: usize = 16;
/// How many objects all snapshots may hold together before later ones are compressed.
const MAX_WHOLE_OBJECTS: usize = 300_000;

/// What is still to be done in a state.
#[derive(Default)]
struct Backlog {
    snapshot: Option<Arc<Snapshot>>,
    /// The moves that have been put off.
    offers: Vec<Offer>,
    /// The moves, or the wait, that came to a state which an earlier one stood for, with that one.
    cut_short: Vec<(Option<Offer>, StateId)>,
    /// The episode that it is part of, unless it is at rest.
    episode: usize,
}

struct Search<'a> {
    rules: &'a Rules,
    options: Options,
    /// See [`Rules::cargo`].
    cargo: ObjectSet,
    graph: Graph,
    known: Known,
    backlogs: Vec<Backlog>,
    queue: VecDeque<Job>,
    haste: Haste,
    aside: Aside,
    shortcuts: Shortcuts,
    twins: Twins,
    /// How many more snapshots can be kept whole.
    room: usize,
    tried: usize,
    /// How often it has looked for ways on from states that had none.
    rounds: u32,
    is_full: bool,
}

impl<'a> Search<'a> {
    fn new(rules: &'a Rules, options: Options) -> Self {
        Self {
            rules,
            options,
            cargo: rules.cargo(),
            graph: Graph::default(),
            known: Known::default(),
            backlogs: Vec::new(),
            queue: VecDeque::new(),
            haste: Haste::default(),
            aside: Aside::default(),
            shortcuts: Shortcuts::new(),
            twins: Twins::default(),
            room: MAX_WHOLE_OBJECTS / (rules.game().objects.len() + 10),
            tried: 0,
            rounds: 0,
            is_full: false,
        }
    }

    fn add(&mut self, node: Node, snapshot: Option<Snapshot>) -> StateId {
        self.room = self.room.saturating_sub(usize::from(snapshot.is_some()));
        self.graph.nodes.push(node);
        self.backlogs.push(Backlog { snapshot: snapshot.map(Arc::new), ..Backlog::default() });
        self.graph.nodes.len() - 1
    }

    fn states(&self) -> usize {
        self.graph.nodes.len() - self.graph.milestones.len()
    }

    /// Whether it is still small enough to try what it could leave out.
    fn has_moves_to_spare(&self) -> bool {
        self.tried < self.options.spare_moves
    }

    fn is_put_off(&self, state: StateId, offer: &Offer) -> bool {
        self.backlogs[state].offers.iter().any(|other| Arc::ptr_eq(&other.what, &offer.what))
    }

    /// Queues a move, which is then no longer put off.
    fn play(&mut self, from: StateId, offer: Offer, is_exact: bool) {
        self.backlogs[from].offers.retain(|other| !Arc::ptr_eq(&other.what, &offer.what));
        let episode = if self.graph.nodes[from].is_resting() {
            self.begin_episode(from, &offer)
        } else {
            self.backlogs[from].episode
        };
        self.queue.push_back(Job { from, episode, task: Task::Move(offer), is_exact });
    }

    /// Queues the moves that were left to a hopeful state in each that is not, and some others while the search is small.
    fn seek_hope(&mut self) {
        if self.rules.game().exploration.goal.is_empty() {
            return;
        }
        self.known.hopeful = self.graph.leading_to(|node| node.is_goal);
        let (count, hopeful) = (1 << self.rounds.min(16), self.known.hopeful.clone());
        for (from, offer) in self.take_spared(&hopeful) {
            if self.is_put_off(from, &offer) {
                self.play(from, offer, true);
            }
        }
        let count = if self.has_moves_to_spare() { count } else { 0 };
        // One in mid-motion that comes to rest where there is hope is hopeful itself.
        for from in (0..hopeful.len()).filter(|&state| !hopeful[state]) {
            let backlog = &mut self.backlogs[from];
            // Walks come last, and are the likeliest to get a player out of the way.
            let mut offers: Vec<_> = backlog.offers.iter().rev().take(count).cloned().map(Some).collect();
            if offers.is_empty() {
                offers = backlog.cut_short.extract_if(.., |&mut (_, by)| hopeful[by]).map(|(offer, _)| offer).collect();
                offers.dedup_by_key(|offer| offer.as_ref().map(|offer| Arc::as_ptr(&offer.what)));
            }
            for offer in offers {
                match offer {
                    Some(offer) => self.play(from, offer, true),
                    None => self.queue.push_back(Job {
                        from,
                        episode: self.backlogs[from].episode,
                        task: Task::Wait,
                        is_exact: true,
                    }),
                }
            }
        }
        self.rounds += 1;
    }

    /// Finds more to do once the queue is empty, the likeliest to matter first.
    fn refill(&mut self) {
        let sources: [fn(&mut Self); 8] = [
            Self::take_shortcuts,
            Self::hurry,
            Self::link_spared,
            Self::check_borrowing,
            Self::check_twins,
            Self::step_aside,
            Self::try_all_aside,
            Self::seek_hope,
        ];
        for source in sources {
            if self.queue.is_empty() {
                source(self);
            }
        }
    }

    fn approach(&self, state: StateId) -> Approach {
        let mut edges: Vec<_> =
            self.graph.ancestry(state).take_while(|edge| self.backlogs[edge.to].snapshot.is_none()).cloned().collect();
        edges.reverse();
        let snapshot = self.backlogs[edges.first().map_or(state, |edge| edge.from)].snapshot.clone();
        (snapshot.expect("the start has a snapshot"), edges)
    }

    /// Does a batch of jobs side by side, and takes in their results in order.
    fn work(&mut self, workers: &mut [Worker<'_>]) -> Result<(), Failure> {
        let jobs: Vec<_> = self.queue.drain(..self.queue.len().min(BATCH)).collect();
        let approaches: Vec<_> = jobs.iter().map(|job| self.approach(job.from)).collect();
        self.known.packs = self.room == 0;
        let (next, known, claims) = (AtomicUsize::new(0), &self.known, Claims::default());
        let share = |worker: &mut Worker<'_>| {
            let indices =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < jobs.len());
            let work = |index| (index, worker.work(&jobs[index], &approaches[index], known, claims.by(index)));
            indices.map(work).collect::<Vec<_>>()
        };
        let mut results = std::thread::scope(|scope| {
            let (own, others) = workers.split_first_mut().expect("a search has a worker");
            let threads: Vec<_> =
                others.iter_mut().take(jobs.len() - 1).map(|worker| scope.spawn(|| share(worker))).collect();
            let mut results = share(own);
            for thread in threads {
                results.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
            results
        });
        results.sort_unstable_by_key(|&(index, _)| index);
        for (job, (_, trials)) in jobs.iter().zip(results) {
            trials?.into_iter().for_each(|trial| self.take_in(job, trial));
        }
        self.tried += jobs.len();
        workers.iter_mut().for_each(|worker| self.graph.notes.absorb(&mut worker.explorer.notes));
        Ok(())
    }
}

/// Searches until all has been tried, the limit is reached, something is learned, or all of `wanted` have started.
///
/// It gives up once it has tried `most_moves`.
pub(super) fn search(
    rules: &Rules,
    (options, most_moves): (Options, usize),
    wanted: &FxHashSet<Verb>,
    report: &mut dyn FnMut(Progress),
) -> Result<Graph, Failure> {
    let mut search = Search::new(rules, options);
    search.known.gain = if rules.has_fine_timing() { JITTER } else { GAIN };
    search.add(Node::new(None), Some(Snapshot::Start));
    // The first step runs `on_start` and finds who is in which zone, and no player is quicker than that.
    search.queue.push_back(Job { from: 0, episode: 0, task: Task::Wait, is_exact: false });
    let mut workers: Vec<_> = (0..options.threads).map(|_| Worker::new(rules)).collect();
    while !search.queue.is_empty() && !search.is_full && search.graph.notes.lessons.is_empty() {
        search.work(&mut workers)?;
        search.refill();
        report(Progress {
            states: search.states(),
            tried: search.tried,
            waiting: search.queue.len() + search.haste.len(),
        });
        let has_all = !wanted.is_empty() && wanted.is_subset(&search.graph.started());
        if has_all || search.tried >= most_moves {
            break;
        }
    }
    (search.graph.tried, search.graph.has_races) = (search.tried, search.haste.has_hurried());
    let Search { mut graph, queue, backlogs, is_full, .. } = search;
    graph.is_complete = queue.is_empty() && !is_full;
    if !graph.is_complete {
        let put_off = backlogs
            .iter()
            .enumerate()
            .filter(|(_, backlog)| !backlog.offers.is_empty() || !backlog.cut_short.is_empty());
        put_off
            .map(|(state, _)| state)
            .chain(queue.iter().map(|job| job.from))
            .for_each(|state| graph.nodes[state].is_unfinished = true);
    }
    Ok(graph)
}

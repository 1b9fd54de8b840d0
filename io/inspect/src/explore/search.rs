//! Breadth first, by the number of the player's moves. Waiting is free.
//!
//! Workers try the moves, and their results are taken in the order of the states, so threads change nothing.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, PoisonError, RwLock};

use crossbeam::channel::{Receiver, Sender, unbounded};
use cuework_actors::scheduler::Failure;
use cuework_config::Tick;
use cuework_io::save::{decode_exact, encode_exact};
use cuework_systems::explore::{Explorer, Move, Outcome, Rules, Standing, Wait};
use cuework_systems::{Engine, State};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, Graph, Node, StateId};
use super::{Options, Progress};

/// States that are handed out together. More would keep more snapshots that turn out to be repeats.
const BATCH: usize = 256;

type Known = RwLock<FxHashMap<u64, StateId>>;

/// What is to be tried in a state.
#[derive(Clone)]
enum Next {
    Wait(Wait),
    /// The state's moves, with the outcome of waiting in it.
    Moves(Outcome),
}

/// A state whose moves are still to be tried.
#[derive(Clone)]
struct Open {
    id: StateId,
    standing: Standing,
    /// Compressed, since a wide search holds many.
    snapshot: Arc<[u8]>,
    next: Next,
    /// What its first wait came to, while a long one is being tried.
    waited: Option<Outcome>,
}

struct Arrival {
    what: Arc<Move>,
    ticks: Tick,
    standing: Standing,
    /// Nothing if the state was known.
    snapshot: Option<Vec<u8>>,
}

/// Where the moves of a job led, and what the last came to.
type Expansion = Result<(Vec<Arrival>, Outcome), Failure>;

struct Worker<'a> {
    explorer: Explorer<'a>,
    known: &'a Known,
}

impl Worker<'_> {
    /// Plays a move from where the explorer stands.
    fn play(&mut self, what: Move, from: &Standing, arrivals: &mut Vec<Arrival>) -> Result<Outcome, Failure> {
        let mut seen: FxHashSet<_> = arrivals.iter().map(|other| other.standing.key).collect();
        let (what, began) = (Arc::new(what), self.explorer.engine().tick());
        let arrive = |engine: &Engine, standing: Standing| {
            let is_repeat = standing.key == from.key || !seen.insert(standing.key);
            if !is_repeat {
                let is_new = self.known.read().is_ok_and(|known| !known.contains_key(&standing.key));
                let snapshot = is_new.then(|| encode_exact(&engine.snapshot()));
                arrivals.push(Arrival { what: what.clone(), ticks: engine.tick() - began, standing, snapshot });
            }
        };
        self.explorer.play(&what, arrive)
    }

    fn expand(&mut self, open: &Open) -> Expansion {
        let state: State = decode_exact(&open.snapshot).expect("it was encoded by this search");
        self.explorer.restore(state.clone());
        let moves = match &open.next {
            &Next::Wait(wait) => vec![Move { wait, ..Move::default() }],
            Next::Moves(waited) => self.explorer.moves(&open.standing, waited),
        };
        let (mut arrivals, mut outcome) = (Vec::new(), Outcome::default());
        for (index, what) in moves.into_iter().enumerate() {
            if index > 0 {
                self.explorer.restore(state.clone());
            }
            outcome = self.play(what, &open.standing, &mut arrivals)?;
        }
        Ok((arrivals, outcome))
    }
}

struct Search<'a> {
    graph: Graph,
    known: &'a Known,
    jobs: Sender<(usize, Open)>,
    results: Receiver<(usize, std::thread::Result<Expansion>)>,
    max_states: usize,
    is_full: bool,
    progress: Progress,
    report: &'a mut dyn FnMut(Progress),
}

impl Search<'_> {
    fn add(&mut self, standing: Standing, snapshot: Vec<u8>, found_by: Option<usize>) -> Open {
        let id = self.graph.nodes.len();
        self.known.write().unwrap_or_else(PoisonError::into_inner).insert(standing.key, id);
        self.graph.nodes.push(Node { standing: standing.clone(), found_by, waits_to: None, is_expanded: false });
        let next = if standing.can_change { Next::Wait(Wait::Change) } else { Next::Moves(Outcome::default()) };
        Open { id, next, waited: None, standing, snapshot: snapshot.into() }
    }

    /// Takes in where the moves of one state led. Gives the states that are new.
    fn absorb(&mut self, from: StateId, arrivals: Vec<Arrival>) -> Vec<Open> {
        let mut new = Vec::new();
        for Arrival { what, ticks, standing, snapshot } in arrivals {
            let known = self.known.read().ok().and_then(|known| known.get(&standing.key).copied());
            if known.is_none() && self.graph.nodes.len() >= self.max_states {
                self.is_full = true;
                break;
            }
            let to = known.unwrap_or_else(|| {
                let snapshot = snapshot.expect("a state that is not known comes with its snapshot");
                new.push(self.add(standing, snapshot, Some(self.graph.edges.len())));
                self.graph.nodes.len() - 1
            });
            if what.commands.is_empty() && what.wait == Wait::Change {
                self.graph.nodes[from].waits_to = Some(to);
            }
            self.graph.edges.push(Edge { from, to, what, ticks });
        }
        new
    }

    /// Notes the mechanisms that kept the player through the whole of a long wait.
    fn find_restless(&mut self, from: &Standing, arrivals: &[Arrival]) {
        let all = || arrivals.iter().map(|arrival| &arrival.standing).chain([from]).map(|standing| &standing.keepers);
        if all().all(|keepers| !keepers.is_empty()) {
            let steady: Vec<_> =
                from.keepers.iter().filter(|&one| all().all(|keepers| keepers.contains(one))).collect();
            // Several may take it in turns.
            self.graph.restless.extend(if steady.is_empty() { all().flatten().collect() } else { steady });
        }
    }

    fn is_over(&self) -> bool {
        self.is_full || !self.graph.restless.is_empty()
    }

    /// Takes in what was next for a state. Gives the states that are new.
    fn advance(&mut self, open: &mut Open, (arrivals, outcome): (Vec<Arrival>, Outcome)) -> Vec<Open> {
        // A wait that ends where it began may have gone round a cycle that was too quick to see.
        let is_futile = arrivals.is_empty() && !open.standing.keepers.is_empty();
        if is_futile && matches!(open.next, Next::Wait(_)) || matches!(open.next, Next::Wait(Wait::Long)) {
            self.find_restless(&open.standing, &arrivals);
        }
        let new = self.absorb(open.id, arrivals);
        match open.next {
            // Whatever repeats quickly would hide all that comes slowly, so each cycle is sat through once.
            Next::Wait(Wait::Change) if self.graph.is_on_wait_cycle(open.id) => {
                (self.graph.nodes[open.id].waits_to, open.next) = (None, Next::Wait(Wait::Long));
                open.waited = Some(outcome);
            }
            Next::Wait(_) => open.next = Next::Moves(open.waited.take().unwrap_or(outcome)),
            Next::Moves(_) => {
                (self.graph.nodes[open.id].is_expanded, open.snapshot) = (!self.is_full, Arc::default());
                self.progress.done += 1;
            }
        }
        new
    }

    /// Tries what is next for each of some states. Gives the states that are new.
    fn expand(&mut self, mut states: Vec<&mut Open>) -> Result<Vec<Open>, Failure> {
        let mut new = Vec::new();
        for batch in states.chunks_mut(BATCH) {
            batch.iter().enumerate().for_each(|(index, open)| drop(self.jobs.send((index, Open::clone(open)))));
            let mut results: Vec<_> = self.results.iter().take(batch.len()).collect();
            results.sort_unstable_by_key(|&(index, _)| index);
            for (open, (_, result)) in batch.iter_mut().zip(results) {
                new.extend(self.advance(open, result.unwrap_or_else(|panic| resume_unwind(panic))?));
                if self.is_over() {
                    return Ok(new);
                }
            }
            (self.report)(Progress { found: self.graph.nodes.len(), ..self.progress });
        }
        Ok(new)
    }

    fn run(&mut self, mut layer: Vec<Open>) -> Result<(), Failure> {
        while !layer.is_empty() && !self.is_over() {
            let waiting: Vec<_> = layer.iter_mut().filter(|open| matches!(open.next, Next::Wait(_))).collect();
            if waiting.is_empty() {
                layer = self.expand(layer.iter_mut().collect())?;
                self.progress.depth += 1;
            } else {
                let found = self.expand(waiting)?;
                layer.extend(found);
            }
        }
        Ok(())
    }
}

pub(super) fn search(rules: &Rules, options: Options, report: &mut dyn FnMut(Progress)) -> Result<Graph, Failure> {
    let (known, (jobs, queue), (outbox, results)) = (&Known::default(), unbounded::<(usize, Open)>(), unbounded());
    std::thread::scope(|scope| {
        let hire = |_| {
            let (queue, outbox) = (queue.clone(), outbox.clone());
            scope.spawn(move || {
                let mut worker = Worker { explorer: rules.explorer(), known };
                for (index, open) in queue {
                    // The search would wait for ever for a job that was lost.
                    let expansion = catch_unwind(AssertUnwindSafe(|| worker.expand(&open)));
                    // The receiver may have gone.
                    let _ = outbox.send((index, expansion));
                }
                (worker.explorer.started, worker.explorer.steps)
            })
        };
        let workers: Vec<_> = (0..options.threads).map(hire).collect();
        drop(outbox);

        let progress = Progress { done: 0, found: 0, depth: 0 };
        let (graph, max_states) = (Graph::default(), options.max_states);
        let mut search = Search { graph, known, jobs, results, max_states, is_full: false, progress, report };
        // The first step runs `on_start` and finds who is in which zone, and no player is quicker than that.
        let explorer = rules.explorer();
        let mut unstepped = explorer.standing();
        unstepped.key = 0;
        let start = search.add(unstepped, Vec::new(), None).id;
        let (mut first, mut arrivals) = (Worker { explorer, known }, Vec::new());
        first.play(Move::default(), &search.graph.nodes[start].standing, &mut arrivals)?;
        let layer = search.absorb(start, arrivals);
        search.graph.nodes[start].is_expanded = !search.is_full;
        search.progress.done = 1;
        search.run(layer)?;

        let Search { mut graph, jobs, .. } = search;
        drop(jobs);
        let joined = workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)));
        for (started, steps) in joined.chain([(first.explorer.started, first.explorer.steps)]) {
            graph.started.extend(started);
            graph.steps += steps;
        }
        Ok(graph)
    })
}

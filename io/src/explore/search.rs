//! Breadth first, by the number of the player's moves. Waiting is free.
//!
//! Workers try the moves, and their results are taken in the order of the states, so threads change nothing.

use std::sync::{Arc, PoisonError, RwLock};

use crossbeam::channel::{Receiver, Sender, unbounded};
use cuework_actors::runtime::Failure;
use cuework_config::Tick;
use cuework_systems::explore::{Explorer, Move, Rules, Standing};
use cuework_systems::{Engine, State};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, Graph, Node, StateId};
use super::{Options, Progress};
use crate::save::{decode_exact, encode_exact};

/// States that are handed out together. More would keep more snapshots that turn out to be repeats.
const BATCH: usize = 256;

type Known = RwLock<FxHashMap<u64, StateId>>;

/// A state whose moves are still to be tried.
#[derive(Clone)]
struct Open {
    id: StateId,
    standing: Standing,
    /// Compressed, since a wide search holds many.
    snapshot: Arc<[u8]>,
    /// What its wait found, once that has been tried.
    place_matters: Option<bool>,
}

struct Arrival {
    what: Arc<Move>,
    ticks: Tick,
    standing: Standing,
    /// Nothing if the state was known.
    snapshot: Option<Vec<u8>>,
}

/// The position of a job in its batch, where its moves led, and whether the player's place matters to its wait.
type Expansion = (usize, Result<(Vec<Arrival>, bool), Failure>);

struct Worker<'a> {
    explorer: Explorer<'a>,
    known: &'a Known,
}

impl Worker<'_> {
    /// Plays a move from where the explorer stands.
    fn play(&mut self, what: Move, from: &Standing, arrivals: &mut Vec<Arrival>) -> Result<bool, Failure> {
        let mut seen: FxHashSet<_> = arrivals.iter().map(|other| other.standing.key).collect();
        let (what, began) = (Arc::new(what), self.explorer.engine().tick());
        let arrive = |engine: &Engine, standing: Standing| {
            let is_repeat = standing.key == from.key || !seen.insert(standing.key);
            if !is_repeat || what.commands.is_empty() {
                let is_new = !is_repeat && self.known.read().is_ok_and(|known| !known.contains_key(&standing.key));
                let snapshot = is_new.then(|| encode_exact(&engine.snapshot()));
                arrivals.push(Arrival { what: what.clone(), ticks: engine.tick() - began, standing, snapshot });
            }
        };
        Ok(self.explorer.play(&what, arrive)?.place_matters)
    }

    fn expand(&mut self, open: &Open) -> Result<(Vec<Arrival>, bool), Failure> {
        let state: State = decode_exact(&open.snapshot).expect("it was encoded by this search");
        self.explorer.restore(state.clone());
        let moves = match open.place_matters {
            None => vec![Move { words: "wait".to_owned(), commands: Vec::new(), waits: true }],
            Some(place_matters) => self.explorer.moves(&open.standing, place_matters),
        };
        let (mut arrivals, mut place_matters) = (Vec::new(), false);
        for (index, what) in moves.into_iter().enumerate() {
            if index > 0 {
                self.explorer.restore(state.clone());
            }
            place_matters = self.play(what, &open.standing, &mut arrivals)?;
        }
        Ok((arrivals, place_matters))
    }
}

struct Search<'a> {
    graph: Graph,
    known: &'a Known,
    jobs: Sender<(usize, Open)>,
    results: Receiver<Expansion>,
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
        Open { id, place_matters: (!standing.can_change).then_some(false), standing, snapshot: snapshot.into() }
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
            if what.commands.is_empty() {
                self.graph.nodes[from].waits_to = Some(to);
            }
            self.graph.edges.push(Edge { from, to, what, ticks });
        }
        new
    }

    /// Tries the wait of each state that has not had it, and the moves of each that has. Gives the states that are new.
    fn expand(&mut self, states: &mut [&mut Open]) -> Result<Vec<Open>, Failure> {
        let mut new = Vec::new();
        for batch in states.chunks_mut(BATCH) {
            batch.iter().enumerate().for_each(|(index, open)| drop(self.jobs.send((index, Open::clone(open)))));
            let mut results: Vec<_> = self.results.iter().take(batch.len()).collect();
            results.sort_unstable_by_key(|&(index, _)| index);
            for (open, (_, result)) in batch.iter_mut().zip(results) {
                let (arrivals, place_matters) = result?;
                new.extend(self.absorb(open.id, arrivals));
                if self.is_full {
                    return Ok(new);
                }
                if open.place_matters.replace(place_matters).is_some() {
                    (self.graph.nodes[open.id].is_expanded, open.snapshot) = (true, Arc::default());
                    self.progress.done += 1;
                }
            }
            (self.report)(Progress { found: self.graph.nodes.len(), ..self.progress });
        }
        Ok(new)
    }

    fn run(&mut self, mut layer: Vec<Open>) -> Result<(), Failure> {
        while !layer.is_empty() && !self.is_full {
            let mut waited = 0;
            while waited < layer.len() && !self.is_full {
                let first = std::mem::replace(&mut waited, layer.len());
                let fresh = layer[first..].iter_mut();
                let found = self.expand(&mut fresh.filter(|open| open.place_matters.is_none()).collect::<Vec<_>>())?;
                layer.extend(found);
            }
            if !self.is_full {
                layer = self.expand(&mut layer.iter_mut().collect::<Vec<_>>())?;
                self.progress.depth += 1;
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
                queue.iter().for_each(|(index, open)| drop(outbox.send((index, worker.expand(&open)))));
                (worker.explorer.started, worker.explorer.steps)
            })
        };
        let workers: Vec<_> = (0..options.threads).map(hire).collect();
        drop(outbox);

        let progress = Progress { done: 0, found: 0, depth: 0 };
        let (graph, max_states) = (Graph::default(), options.max_states);
        let mut search = Search { graph, known, jobs, results, max_states, is_full: false, progress, report };
        // The first step runs `on_start` and finds who is in which zone, and no player is quicker than that.
        let mut explorer = rules.explorer();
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
        let joined =
            workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        for (started, steps) in joined.chain([(first.explorer.started, first.explorer.steps)]) {
            graph.started.extend(started);
            graph.steps += steps;
        }
        Ok(graph)
    })
}

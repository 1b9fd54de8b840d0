//! Tries one move on a worker: it makes the move, and waits until nothing new comes of it.

use std::sync::Arc;

use cuework_actors::scheduler::Failure;
use cuework_config::Tick;
use cuework_io::save::{decode_exact, encode_exact};
use cuework_systems::State;
use cuework_systems::explore::{Explorer, Gap, Memo, Notes, Offer, Pace, Race, Rules, Standing, Stop};
use rustc_hash::{FxHashMap, FxHashSet};

use super::claims::Claimant;
use super::graph::{Edge, Milestone, StateId};

/// Steps by which two clocks may differ and still be the same.
pub(super) const JITTER: Tick = 2;
/// The most ways in which the random draws of one move are tried.
const MAX_OUTCOMES: usize = 2_048;
/// The most steps that a move itself may take.
const LONGEST_MOVE: Tick = 1 << 20;

pub(super) enum Snapshot {
    Start,
    Whole(Box<State>, Memo),
    /// Compressed, since a wide search holds many.
    Packed(Vec<u8>, Memo),
}

/// How a state compares with those that are known.
#[derive(Clone, Copy)]
pub(super) enum Match {
    Same(StateId),
    /// It is this one, but with less time left.
    Later(StateId),
}

/// The steps that each thing that is under way has left.
type Clocks = Box<[Tick]>;

/// Whether none of the `other` clocks has over `gain` steps more left than its like among `own`.
pub(super) fn stands_for(own: &[Tick], other: &[Tick], gain: Tick) -> bool {
    own.iter().zip(other).all(|(&own, &other)| other <= own + gain)
}

/// What workers know of the search. It changes only between their batches, so no result depends on their number.
#[derive(Default)]
pub(super) struct Known {
    states: FxHashMap<u64, Vec<(StateId, Clocks)>>,
    /// The states that are known to lead to the goal, as of the last count.
    pub hopeful: Vec<bool>,
    /// The states in mid-motion from which waiting is known to come to an end.
    pub calms: FxHashSet<StateId>,
    /// A state in mid-motion stands for those like it that have up to so many more steps left.
    pub gain: Tick,
    /// Whether snapshots are compressed by now.
    pub packs: bool,
}

impl Known {
    pub fn add(&mut self, state: StateId, standing: &Standing) {
        self.states.entry(standing.key).or_default().push((state, standing.clocks[..].into()));
    }

    /// The state at rest with a key.
    pub fn resting(&self, key: u64) -> Option<StateId> {
        Some(self.states.get(&key)?.first()?.0)
    }

    /// With `is_exact`, a state that leads to the goal stands for no later one, which may be too late.
    pub fn find(&self, standing: &Standing, is_exact: bool) -> Option<Match> {
        let known = self.states.get(&standing.key)?.iter();
        let clocks = &standing.clocks;
        let gain = if is_exact { JITTER } else { self.gain };
        let same = known.clone().find(|(_, own)| stands_for(own, clocks, JITTER) && stands_for(clocks, own, JITTER));
        let mut rivals = known.filter(|&&(state, _)| !(is_exact && self.hopeful.get(state) == Some(&true)));
        let later = rivals.find(|(_, own)| stands_for(own, clocks, gain));
        same.map(|&(state, _)| Match::Same(state)).or(later.map(|&(state, _)| Match::Later(state)))
    }
}

#[derive(Clone)]
pub(super) enum Task {
    Wait,
    Move(Offer),
    /// The edges of the job's episode's shortcut at some position. Only their end counts.
    Shortcut(Offer, usize, Arc<[Edge]>),
}

/// Something to try in a state.
#[derive(Clone)]
pub(super) struct Job {
    pub from: StateId,
    pub episode: usize,
    pub task: Task,
    /// See [`Known::find`].
    pub is_exact: bool,
}

/// How to get to a job's state: a snapshot, and the edges from there.
pub(super) type Approach = (Arc<Snapshot>, Vec<Edge>);

/// A state that no worker knew.
pub(super) struct Discovery {
    /// Nothing if it is unlikely to be needed. The way to it can then be taken again.
    pub snapshot: Option<Snapshot>,
    pub offers: Vec<Offer>,
    /// Present if anything is under way.
    pub race: Option<Race>,
    /// What listing the moves has shown.
    pub notes: Notes,
    /// Whether it must be waited in by a job of its own, since what follows is random.
    pub is_cut: bool,
}

pub(super) enum Sight {
    Milestone(Milestone),
    State(Box<Standing>, Option<Box<Discovery>>),
}

/// Something on the way, and how it was got to from the start of the job.
pub(super) struct Arrival {
    pub sight: Sight,
    pub ticks: Tick,
    /// When the move had been made.
    pub made: Option<Tick>,
    pub draws: usize,
}

/// What came of a job with some outcomes of its random draws.
pub(super) struct Trial {
    pub outcomes: Vec<u64>,
    pub arrivals: Vec<Arrival>,
    /// Whether the player did not get to do its deed, and if it should have, what that leaves uncovered.
    pub has_failed: bool,
    pub stumble: Option<Gap>,
}

pub(super) struct Worker<'a> {
    rules: &'a Rules,
    pub explorer: Explorer<'a>,
}

impl<'a> Worker<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self { rules, explorer: rules.explorer() }
    }

    fn go_to(&mut self, (snapshot, edges): &Approach) -> Result<(), Failure> {
        match &**snapshot {
            Snapshot::Start => self.explorer.rewind(),
            Snapshot::Whole(state, memo) => self.explorer.restore(State::clone(state), memo.clone()),
            Snapshot::Packed(bytes, memo) => {
                self.explorer.restore(decode_exact(bytes).expect("it was encoded by this search"), memo.clone())
            }
        }
        if !edges.is_empty() {
            self.follow(edges)?;
            self.explorer.resume();
        }
        Ok(())
    }

    /// Steps until `is_over`, or for at most `limit` steps.
    fn run(&mut self, limit: Tick, is_over: impl Fn(&Explorer<'_>) -> bool) -> Result<(), Failure> {
        let end = self.explorer.tick() + limit;
        while self.explorer.tick() < end && !is_over(&self.explorer) && !self.explorer.pass()? {}
        Ok(())
    }

    /// Makes the moves and waits of some edges.
    fn follow(&mut self, edges: &[Edge]) -> Result<(), Failure> {
        for edge in edges.iter().flat_map(Edge::parts) {
            self.explorer.load_dice(Some(&edge.outcomes));
            if let Some(what) = &edge.what {
                self.explorer.begin(what);
                self.run(if edge.tail.is_some() { LONGEST_MOVE } else { 0 }, |explorer| !explorer.is_at_work(what))?;
            }
            self.run(edge.tail.unwrap_or(edge.ticks), |_| false)?;
        }
        Ok(())
    }

    /// Takes a shortcut, and tells of the state at its end if that is at rest.
    fn cut_across(&mut self, path: &[Edge], known: &Known) -> Result<Vec<Arrival>, Failure> {
        self.follow(path)?;
        self.run(self.rules.patience(), |explorer| explorer.is_calm())?;
        let standing =
            self.explorer.is_calm().then(|| self.explorer.standing()).filter(|standing| standing.pace == Pace::Resting);
        let arrival = standing.map(|standing| {
            let discovery = known.find(&standing, false).is_none().then(|| self.discover(&standing, known, false));
            Arrival { sight: Sight::State(Box::new(standing), discovery), ticks: 0, made: None, draws: 0 }
        });
        Ok(Vec::from_iter(arrival))
    }

    fn discover(&mut self, standing: &Standing, known: &Known, is_cut: bool) -> Box<Discovery> {
        let earlier = std::mem::take(&mut self.explorer.notes);
        let (offers, race) = self.explorer.offers(standing);
        let notes = std::mem::replace(&mut self.explorer.notes, earlier);
        let is_needed = is_cut || standing.pace != Pace::Moving || !offers.is_empty();
        let snapshot = is_needed.then(|| match self.explorer.snapshot() {
            (state, memo) if known.packs => Snapshot::Packed(encode_exact(&state), memo),
            (state, memo) => Snapshot::Whole(Box::new(state), memo),
        });
        Box::new(Discovery { snapshot, offers, race, notes, is_cut })
    }

    /// Makes the move, and waits until all is calm, a known state comes, or patience ends.
    fn play(&mut self, job: &Job, known: &Known, claimant: Claimant<'_>) -> Result<Vec<Arrival>, Failure> {
        let offer = match &job.task {
            Task::Shortcut(.., path) => return self.cut_across(path, known),
            Task::Move(offer) => Some(offer),
            Task::Wait => None,
        };
        let (start, patience) = (self.explorer.tick(), self.rules.patience().max(128));
        offer.iter().for_each(|offer| self.explorer.begin(&offer.what));
        let (mut arrivals, mut last) = (Vec::<Arrival>::new(), None::<Box<Standing>>);
        let mut own = Known { gain: known.gain, ..Known::default() };
        let mut limit = start + self.explorer.longest_clock() + patience;
        loop {
            let stop = self.explorer.advance(limit)?;
            let (ticks, draws) = (self.explorer.tick() - start, self.explorer.draw_count());
            let made = offer.and_then(|offer| self.explorer.finished_at(&offer.what)).map(|tick| tick - start);
            let mut arrive = |sight| arrivals.push(Arrival { sight, ticks, made, draws });
            let standing = match stop {
                Stop::State(standing) => standing,
                Stop::Timeout if self.explorer.is_occupied() && ticks < LONGEST_MOVE => {
                    limit += patience;
                    continue;
                }
                Stop::Timeout => break,
                Stop::Goal | Stop::Broken(_) => {
                    arrive(Sight::Milestone(if let Stop::Broken(index) = stop {
                        Milestone::Broken(index)
                    } else {
                        Milestone::Goal
                    }));
                    continue;
                }
                Stop::Fell(who) => {
                    arrive(Sight::Milestone(Milestone::Fell(who)));
                    break;
                }
            };
            // Time has only passed.
            let is_older = |last: &Standing| {
                last.key == standing.key && last.clocks.iter().zip(&standing.clocks).all(|(then, now)| now <= then)
            };
            if draws == 0
                && standing.pace == Pace::Moving
                && last.replace(standing.clone()).as_deref().is_some_and(is_older)
            {
                continue;
            }
            let found = [known.find(&standing, job.is_exact), own.find(&standing, false)];
            let is_over = match found {
                [Some(Match::Same(_)), _] | [_, Some(Match::Same(_))] => true,
                [Some(Match::Later(state)), _] if known.calms.contains(&state) && !job.is_exact => true,
                _ => standing.pace != Pace::Moving || draws > 0,
            };
            let discovery = found.iter().all(Option::is_none).then(|| {
                own.add(0, &standing);
                limit = self.explorer.tick() + self.explorer.longest_clock() + patience;
                let is_cut = draws > 0 && standing.pace == Pace::Moving;
                claimant.is_first(&standing, job.is_exact).then(|| self.discover(&standing, known, is_cut))
            });
            arrive(Sight::State(standing, discovery.flatten()));
            if is_over {
                break;
            }
        }
        Ok(arrivals)
    }

    /// Does a job once for each outcome of its random draws.
    pub fn work(
        &mut self,
        job: &Job,
        approach: &Approach,
        known: &Known,
        claimant: Claimant<'_>,
    ) -> Result<Vec<Trial>, Failure> {
        let (mut trials, mut plans, mut ends) = (Vec::new(), vec![Vec::new()], FxHashSet::default());
        for count in 0.. {
            let Some(mut outcomes) = plans.pop() else { break };
            if count == MAX_OUTCOMES {
                self.explorer.give_up_on_draws();
                break;
            }
            self.go_to(approach)?;
            self.explorer.load_dice(Some(&outcomes));
            let (arrivals, decided) = (self.play(job, known, claimant)?, outcomes.len());
            let is_shortcut = matches!(job.task, Task::Shortcut(..));
            outcomes.resize(if is_shortcut { 0 } else { self.explorer.draw_count() }, 0);
            for draw in decided..outcomes.len() {
                let others = self.explorer.other_outcomes(draw).into_iter().rev();
                plans.extend(others.map(|outcome| [&outcomes[..draw], &[outcome]].concat()));
            }
            let summary = arrivals.iter().map(|arrival| match &arrival.sight {
                Sight::Milestone(milestone) => Err(*milestone),
                Sight::State(standing, _) => Ok((standing.key, standing.clocks.clone())),
            });
            let (has_failed, stumble) = self.explorer.take_failure();
            if ends.insert(summary.collect::<Vec<_>>()) {
                trials.push(Trial { outcomes, arrivals, has_failed, stumble });
            }
        }
        Ok(trials)
    }
}

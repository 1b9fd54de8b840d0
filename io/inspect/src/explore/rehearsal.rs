//! Turns a way through the graph into a script, by playing it in the whole game with no shortcuts.
//!
//! Whenever all is at rest it looks up where it really is and goes on from there, so it rolls a die again, or waits for a guard.

use cuework_actors::scheduler::Failure;
use cuework_actors::workers::Tuning;
use cuework_config::Tick;
use cuework_config::command::Query;
use cuework_systems::explore::{Explorer, Move, Pace, Rules};
use cuework_systems::protocol::ScriptLine;
use cuework_systems::{Engine, State};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::graph::{Edge, Graph, Milestone, StateId};

/// The `id` of the queries that end a script, by which one can be told from a file of the user's.
pub const QUERY_ID: &str = "explore";
/// A script ends by querying at most this many of the objects that it is about.
const MAX_QUERIES: usize = 8;
/// How often a stretch from rest to rest is played in all, and how often it may lead nowhere.
const MAX_EPISODES: usize = 4_000;
const MAX_SETBACKS: u64 = 12;
/// Steps by which each new try is put off, so that whoever was in the way has moved on.
const PAUSE: Tick = 37;
/// The most steps that one move may take.
const LONGEST_MOVE: Tick = 1 << 18;

/// One of the players' moves.
#[derive(Clone, Serialize)]
pub struct Made {
    /// When it begins.
    pub tick: Tick,
    /// What.
    pub words: String,
}

/// Moves that lead somewhere.
#[derive(Serialize)]
pub struct Way {
    /// Waits are left out.
    pub moves: Vec<Made>,
    /// The tick at which the level is there.
    pub tick: Tick,
    /// The tick at which the last move has been made.
    pub last_move_tick: Tick,
    /// Whether it takes other random draws than the scene's `seed` gives, so that the script only shows the moves.
    pub needs_luck: bool,
    /// For `cuework run`.
    pub script: Vec<ScriptLine>,
}

/// Where a script is to lead.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Goal,
    /// The `never` at this position.
    Broken(usize),
    /// Along an edge, to a state that is not hopeful.
    DeadEnd(&'a Edge, &'a [bool]),
}

struct Rehearsal<'a> {
    graph: &'a Graph,
    rules: &'a Rules,
    target: Target<'a>,
    performer: Explorer<'a>,
    moves: Vec<Made>,
    last_move_tick: Tick,
    has_luck: bool,
    /// Whether it has got there, or has fallen out of the level instead.
    has_arrived: bool,
    has_fallen: bool,
}

impl<'a> Rehearsal<'a> {
    /// Steps until `is_over`, or for at most `limit` steps.
    fn run(&mut self, limit: Tick, is_over: impl Fn(&Explorer<'_>) -> bool) -> Result<(), Failure> {
        let end = self.performer.tick() + limit;
        while self.performer.tick() < end && !self.has_arrived && !self.has_fallen && !is_over(&self.performer) {
            let was_occupied = self.performer.is_occupied();
            self.has_fallen = self.performer.pass()?;
            self.last_move_tick = if was_occupied { self.performer.tick() } else { self.last_move_tick };
            self.has_arrived = match self.target {
                Target::Goal => self.performer.holds(None),
                Target::Broken(index) => self.performer.holds(Some(index)),
                Target::DeadEnd(..) => self.has_fallen,
            };
        }
        Ok(())
    }

    fn finish(&mut self, what: &Move) -> Result<(), Failure> {
        self.run(LONGEST_MOVE, |performer| !performer.is_at_work(what))
    }

    /// Plays some edges that begin at rest, or at the start.
    fn play(&mut self, episode: &[&Edge]) -> Result<(), Failure> {
        let episode: Vec<_> = episode.iter().flat_map(|edge| edge.parts()).collect();
        let (mut began, mut has_approached) = (self.performer.tick(), false);
        for approach in episode.iter().filter_map(|edge| edge.what.as_ref()?.approach()) {
            self.performer.begin(&approach.into());
            self.run(LONGEST_MOVE, |performer| !performer.is_occupied())?;
            has_approached = true;
        }
        for edge in episode {
            if self.has_luck {
                self.performer.load_dice(Some(&edge.outcomes));
            }
            let Some(what) = &edge.what else {
                self.run(edge.ticks, |_| false)?;
                continue;
            };
            self.finish(what)?;
            if self.has_arrived || self.has_fallen {
                break;
            }
            began = if std::mem::take(&mut has_approached) { began } else { self.performer.tick() };
            self.moves.push(Made { tick: began, words: what.words.clone() });
            self.last_move_tick = self.performer.tick();
            self.performer.begin(what);
            match edge.tail {
                Some(tail) => self.finish(what).and_then(|()| self.run(tail, |_| false))?,
                None => self.run(edge.ticks, |_| false)?,
            }
        }
        Ok(())
    }

    /// Waits until all is calm, unless it was not to be so after an episode. Gives the state that it is then in.
    fn settle(&mut self, last: &Edge, resting: &FxHashMap<u64, StateId>) -> Result<Option<StateId>, Failure> {
        let end = &self.graph.nodes[last.to];
        let is_restless = end.milestone.is_none() && end.pace == Pace::Moving;
        let is_there = |performer: &mut Explorer<'_>| performer.standing().rough_key == end.rough_key;
        for _ in (0..PAUSE).take_while(|_| is_restless) {
            if is_there(&mut self.performer) {
                return Ok(Some(last.to));
            }
            self.run(1, |_| false)?;
        }
        self.run(self.performer.longest_clock() + self.rules.patience() + 2 * last.ticks, |performer| {
            performer.is_calm()
        })?;
        let standing = self.performer.standing();
        let is_held_there = end.pace == Pace::HeldUp && standing.rough_key == end.rough_key;
        Ok(if is_held_there { Some(last.to) } else { resting.get(&standing.key).copied() })
    }

    /// Follows the ways that `plan` gives from each state, and says whether that has led to the target.
    fn follow(&mut self, plan: &dyn Fn(StateId) -> Option<Vec<&'a Edge>>) -> Result<bool, Failure> {
        let nodes = &self.graph.nodes;
        let resting: FxHashMap<_, _> = nodes
            .iter()
            .zip(0..)
            .filter(|(node, _)| node.is_resting())
            .map(|(node, state)| (node.key, state))
            .collect();
        let (mut state, mut setbacks) = (0, 0);
        for _ in 0..MAX_EPISODES {
            let Some(way) = plan(state).filter(|way| !way.is_empty() && setbacks <= MAX_SETBACKS) else { break };
            let episode =
                &way[..way.iter().position(|edge| nodes[edge.to].is_resting()).map_or(way.len(), |last| last + 1)];
            let (saved, made) = (self.performer.snapshot(), (self.moves.len(), self.last_move_tick));
            self.run(PAUSE * setbacks, |_| false)?;
            self.run(self.rules.patience(), |performer| state == 0 || performer.is_calm())?;
            self.play(episode)?;
            let end = self.settle(episode[episode.len() - 1], &resting)?.filter(|_| !self.has_fallen);
            if let (Target::DeadEnd(_, hopeful), Some(end), true) = (self.target, end, episode.len() == way.len()) {
                self.has_arrived |= !hopeful[end];
            }
            if self.has_arrived {
                return Ok(true);
            }
            // Only a draw makes it worth doing the same again at once.
            let is_headway = |&end: &StateId| {
                (end != state || episode.iter().flat_map(|edge| edge.parts()).any(|part| !part.outcomes.is_empty()))
                    && nodes[end].is_resting()
            };
            match end.filter(is_headway).filter(|&end| plan(end).is_some()) {
                Some(end) => (state, setbacks) = (end, if end == state { setbacks } else { 0 }),
                None if state == 0 => break,
                None => {
                    self.performer.restore(saved.0, saved.1);
                    self.moves.truncate(made.0);
                    (self.last_move_tick, self.has_fallen, setbacks) = (made.1, false, setbacks + 1);
                }
            }
        }
        Ok(false)
    }

    /// Whether a new simulation that is given the script comes to the very same state.
    fn is_borne_out(&self) -> Result<bool, Failure> {
        let (game, mut lines) = (self.rules.game(), self.performer.script().iter().peekable());
        let mut engine = Engine::new(game.clone(), State::initial(game), Tuning::new(1));
        for tick in 0..self.performer.tick() {
            let commands: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| line.tick == tick))
                .map(|line| line.command.clone())
                .collect();
            engine.step(&commands, &mut Vec::new())?;
        }
        Ok(engine.digests() == Engine::new(game.clone(), self.performer.snapshot().0, Tuning::new(1)).digests())
    }

    fn into_way(self) -> Way {
        let (store, wanted, tick) =
            (self.performer.engine().store(), &self.rules.game().exploration, self.performer.tick());
        let about = if let Target::Broken(index) = self.target { &wanted.never[index] } else { &wanted.goal };
        let subjects = store
            .subjects(about, self.rules.players().first().and_then(|name| store.named(name)).map(|player| player.id));
        let queries = subjects.iter().take(MAX_QUERIES).map(|subject| Query::new().object(subject.name().clone()));
        // Without a last line, `run` could stop short of the tick.
        let queries = queries.chain(subjects.is_empty().then(|| Query::new().system("scene")));
        let script = self
            .performer
            .script()
            .iter()
            .cloned()
            .chain(queries.map(|query| ScriptLine { tick, command: query.id(QUERY_ID).into() }));
        Way {
            script: script.collect(),
            moves: self.moves,
            tick,
            last_move_tick: self.last_move_tick,
            needs_luck: self.has_luck,
        }
    }
}

/// The edge to a dead end, and the waits after it until all is calm.
fn tail<'a>(graph: &'a Graph, fatal: &'a Edge) -> Vec<&'a Edge> {
    let wait = |edge: &&'a Edge| graph.wait(edge.to).filter(|_| graph.nodes[edge.to].calm.is_some());
    std::iter::successors(Some(fatal), wait).take(graph.nodes.len()).collect()
}

/// A script that leads to the target and has been run, if one can be made.
pub(super) fn rehearse<'a>(graph: &'a Graph, rules: &'a Rules, target: Target<'a>) -> Result<Option<Way>, Failure> {
    let (ends, tail): (Vec<_>, _) = match target {
        Target::Goal => ((0..graph.nodes.len()).filter(|&state| graph.nodes[state].is_goal).collect(), Vec::new()),
        Target::Broken(index) => (Vec::from_iter(graph.milestones.get(&Milestone::Broken(index)).copied()), Vec::new()),
        Target::DeadEnd(fatal, _) => (vec![fatal.from], tail(graph, fatal)),
    };
    let best = graph.shortest(ends.iter().copied(), true);
    let shortest = |state: StateId| {
        let next = |state: StateId| Some(&graph.edges[best[state]?.1?]);
        best[state]
            .map(|_| std::iter::successors(next(state), |edge| next(edge.to)).chain(tail.iter().copied()).collect())
    };
    // The way by which it was found has been played as it is, so no two states were taken for one on it.
    let mut found: Vec<_> = ends.first().into_iter().flat_map(|&end| graph.ancestry(end)).collect();
    found.reverse();
    found.extend(&tail);
    let as_found = |state: StateId| {
        found
            .iter()
            .position(|edge| edge.from == state)
            .map(|first| found[first..].to_vec())
            .or_else(|| shortest(state))
    };
    let has_draws = graph.edges.iter().any(|edge| !edge.outcomes.is_empty());
    let plans: [&dyn Fn(StateId) -> Option<Vec<&'a Edge>>; 2] = [&shortest, &as_found];
    for (has_luck, plan) in
        [false].into_iter().chain(has_draws.then_some(true)).flat_map(|has_luck| plans.map(|plan| (has_luck, plan)))
    {
        let (performer, moves) = (rules.performer(), Vec::new());
        let mut rehearsal = Rehearsal {
            graph,
            rules,
            target,
            performer,
            moves,
            last_move_tick: 0,
            has_luck,
            has_arrived: false,
            has_fallen: false,
        };
        if rehearsal.follow(plan)? && (has_luck || rehearsal.is_borne_out()?) {
            return Ok(Some(rehearsal.into_way()));
        }
    }
    Ok(None)
}

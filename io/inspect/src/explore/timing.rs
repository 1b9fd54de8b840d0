//! Searches a level again with closer timing, so that no verdict rests on a race that a player could just win.

use cuework_actors::scheduler::Failure;
use cuework_systems::explore::{Gap, Rules, Timing};
use rustc_hash::FxHashSet;

use super::graph::{Graph, Milestone, StateId};
use super::{Options, Progress, Verb};

/// A search that has missed the goal is made again with up to so many times its moves, however large it is.
const EFFORT: usize = 8;

/// What a complete search has to show for each kind of verdict.
struct Witnesses {
    goal: Option<StateId>,
    /// For each state, whether the goal can be reached from it.
    hopeful: Vec<bool>,
    /// The states at rest from which it cannot.
    dead: Vec<StateId>,
    /// A fall, or a broken `never`.
    mishap: Option<StateId>,
}

impl Witnesses {
    fn new(graph: &Graph, rules: &Rules) -> Self {
        let has_goal = !rules.game().exploration.goal.is_empty();
        let hopeful = graph.leading_to(|node| node.is_goal || node.stumble.is_some() || !has_goal);
        let mut mishaps = graph.milestones.iter().filter(|(milestone, _)| **milestone != Milestone::Goal);
        Self {
            goal: graph.nodes.iter().position(|node| node.is_goal),
            dead: (0..hopeful.len()).filter(|&state| !hopeful[state] && graph.nodes[state].is_resting()).collect(),
            mishap: mishaps.next().map(|(_, &state)| state),
            hopeful,
        }
    }
}

/// The race that changes the verdict if each move has a head start, as in `generous`.
fn close_race(graph: &Graph, generous: &Graph, rules: &Rules) -> Option<Gap> {
    let (own, other) = (Witnesses::new(graph, rules), Witnesses::new(generous, rules));
    let saved = generous.nodes.iter().zip(&other.hopeful).filter(|(_, is_hopeful)| **is_hopeful);
    let saved: FxHashSet<_> = saved.map(|(node, _)| node.key).collect();
    let (graph, state) = match (own.dead.first(), own.mishap) {
        _ if own.goal.is_none() && other.goal.is_some() => (generous, other.goal?),
        (Some(&dead), None) if own.dead.iter().all(|&dead| saved.contains(&graph.nodes[dead].key)) => (graph, dead),
        (None, None) => {
            let known: FxHashSet<_> = graph.nodes.iter().map(|node| node.key).collect();
            let new = other.dead.iter().find(|&&dead| !known.contains(&generous.nodes[dead].key));
            (generous, new.filter(|_| other.goal.is_some()).copied().or(other.mishap)?)
        }
        _ => return None,
    };
    let parts = || graph.ancestry(state).flat_map(|edge| edge.parts().iter().rev());
    let last = parts().filter(|edge| !edge.is_calm).chain(parts()).find_map(|edge| edge.what.as_ref());
    let words = last.map_or(String::new(), |what| format!(" around \"{}\"", what.words));
    let object = rules.players().first().map(ToString::to_string).unwrap_or_default();
    Some(Gap { object, feature: format!("a race{words} that a few ticks decide; give it clearly more time, or less") })
}

/// Searches until nothing more is learned on the way. It ends early once all of `wanted` have started.
pub(super) fn search(
    rules: &mut Rules,
    options: Options,
    wanted: &FxHashSet<Verb>,
    report: &mut dyn FnMut(Progress),
) -> Result<Graph, Failure> {
    let mut steps = 0;
    loop {
        let mut search = |rules: &mut Rules, timing, most_moves| {
            rules.timing = timing;
            let graph = super::search::search(rules, (options, most_moves), wanted, report);
            rules.timing = Timing::Coarse;
            graph.inspect(|graph| steps += graph.notes.steps)
        };
        let mut graph = search(rules, Timing::Coarse, usize::MAX)?;
        let is_stuck = !rules.game().exploration.goal.is_empty() && graph.nodes.iter().all(|node| !node.is_goal);
        let most_moves = options.spare_moves.max(if is_stuck { EFFORT * graph.tried.max(1_000) } else { 0 });
        let is_settled = |graph: &Graph| graph.is_complete && graph.notes.lessons.is_empty();
        if graph.has_races && is_settled(&graph) && graph.tried < most_moves {
            if !rules.tries_all_orders {
                let finer = search(rules, Timing::Fine, most_moves)?;
                graph = if finer.is_complete || !finer.notes.lessons.is_empty() { finer } else { graph };
            }
            if is_settled(&graph) && graph.gaps(rules).is_empty() {
                let mut generous = search(rules, Timing::Generous, most_moves)?;
                graph.notes.lessons.append(&mut generous.notes.lessons);
                graph.close_race = generous.is_complete.then(|| close_race(&graph, &generous, rules)).flatten();
                graph.notes.started.extend(generous.notes.started);
                graph.narrow_misses = generous.nodes.iter().filter(|node| node.is_resting()).map(|it| it.key).collect();
            }
        }
        if graph.notes.lessons.is_empty() {
            graph.notes.steps = steps;
            return Ok(graph);
        }
        rules.learn(graph.notes.lessons);
    }
}

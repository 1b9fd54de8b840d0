//! What a search shows.

use cuework_config::command::Query;
use cuework_config::tag::Gate;
use cuework_config::{Name, Tick};
use cuework_systems::explore::Rules;
use cuework_systems::protocol::ScriptLine;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::graph::{Edge, Graph};

/// A script ends by querying at most this many of the objects that it is about.
const MAX_QUERIES: usize = 8;

/// One of the player's moves.
#[derive(Serialize)]
pub struct Made {
    /// When.
    pub tick: Tick,
    /// What.
    pub words: String,
}

/// A group of an object.
#[derive(Serialize, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Verb {
    pub object: Name,
    pub group: Name,
}

/// Moves that lead somewhere.
#[derive(Serialize)]
pub struct Way {
    /// Waits are left out.
    pub moves: Vec<Made>,
    /// The tick at which the level is there.
    pub tick: Tick,
    /// For `cuework run`.
    pub script: Vec<ScriptLine>,
}

/// A `never` that can be broken.
#[derive(Serialize)]
pub struct Breach {
    /// The position of the `never` in its list, from 0.
    pub index: usize,
    /// The gates, as written.
    pub gates: Vec<String>,
    /// A shortest way to break it.
    #[serde(flatten)]
    pub way: Way,
}

/// All that a search found.
#[derive(Serialize)]
pub struct Findings {
    /// Whether every move was tried in every state.
    pub complete: bool,
    /// Whether it was, and found nothing wrong.
    pub safe: bool,
    /// Whether the goal can be reached. Nothing if there is none, or the search ended before it knew.
    pub solvable: Option<bool>,
    /// The states that were found.
    pub states: usize,
    /// The moves between them.
    pub transitions: usize,
    /// A shortest way to the goal.
    pub goal: Option<Way>,
    /// For each move after which the goal can be out of reach, a shortest way for it to be so.
    pub dead_ends: Vec<Way>,
    /// The states from which the goal cannot be reached.
    pub dead_states: usize,
    /// In the order of `never`.
    pub broken: Vec<Breach>,
    /// The groups that never start. Empty unless the search was complete.
    pub never_started: Vec<Verb>,
    /// The steps that were simulated.
    pub steps: u64,
}

impl Way {
    /// `about` are the gates whose objects it queries at its end.
    fn new(edges: &[&Edge], about: &[Gate], rules: &Rules) -> Self {
        let mut way = Self { moves: Vec::new(), tick: 0, script: Vec::new() };
        for Edge { what, ticks, .. } in edges {
            way.moves.extend((!what.commands.is_empty()).then(|| Made { tick: way.tick, words: what.words.clone() }));
            way.script
                .extend(what.commands.iter().map(|command| ScriptLine { tick: way.tick, command: command.clone() }));
            way.tick += ticks;
        }
        let explorer = rules.explorer();
        let subjects = explorer.engine().store().subjects(about, rules.player());
        let queries = subjects.iter().take(MAX_QUERIES).map(|subject| Query::new().object(subject.name().clone()));
        // Without a last line, `run` could stop short of the tick.
        let queries = queries.chain(subjects.is_empty().then(|| Query::new().system("scene")));
        way.script.extend(queries.map(|query| ScriptLine { tick: way.tick, command: query.into() }));
        way
    }
}

/// The ways into the states that are not `hopeful`, one for each last move.
fn dead_ends(graph: &Graph, hopeful: &[bool], rules: &Rules) -> Vec<Way> {
    let fatal = graph.edges.iter().filter(|edge| hopeful[edge.from] && !hopeful[edge.to]);
    let mut ways: Vec<Vec<_>> = fatal.map(|edge| graph.way_to(edge.from).into_iter().chain([edge]).collect()).collect();
    let is_move = |edge: &&&Edge| !edge.what.commands.is_empty();
    ways.sort_by_cached_key(|way| way.iter().filter(is_move).count());
    let mut seen = FxHashSet::default();
    ways.retain(|way| seen.insert(way.iter().rfind(is_move).map(|edge| &edge.what.words)));
    ways.iter().map(|way| Way::new(way, &rules.level().exploration.goal, rules)).collect()
}

fn never_started(graph: &Graph, rules: &Rules) -> Vec<Verb> {
    let mut started = FxHashSet::default();
    #[allow(clippy::iter_over_hash_type, reason = "it only fills another set")]
    for (object, key) in &graph.started {
        // A run's key is its group's name, and perhaps a colon and a target.
        let names = key.as_str().match_indices(':').map(|(at, _)| Name::new(&key.as_str()[..at]));
        started.extend(names.chain([key.clone()]).map(|group| Verb { object: object.clone(), group }));
    }
    let level = rules.level();
    let groups = level.objects.iter().flat_map(|(object, _)| {
        level
            .template(object.template)
            .groups
            .keys()
            .map(|group| Verb { object: object.name.clone(), group: group.clone() })
    });
    groups.filter(|group| !started.contains(group)).collect()
}

impl Findings {
    pub(super) fn new(graph: &Graph, rules: &Rules) -> Self {
        let (wanted, complete) = (&rules.level().exploration, graph.is_complete());
        let goal = graph.nodes.iter().position(|node| node.standing.is_goal);
        let hopeful = if wanted.goal.is_empty() { vec![true; graph.nodes.len()] } else { graph.hopeful() };
        let solvable = goal.map(|_| true).or((!hopeful[0]).then_some(false));
        let breach = |(index, gates): (usize, &Vec<Gate>)| {
            let state = graph.nodes.iter().position(|node| node.standing.broken.contains(&(index as u32)))?;
            let way = Way::new(&graph.way_to(state), gates, rules);
            Some(Breach { index, gates: gates.iter().map(Gate::to_string).collect(), way })
        };
        let broken: Vec<_> = wanted.never.iter().enumerate().filter_map(breach).collect();
        let dead_states = hopeful.iter().filter(|&&is_hopeful| !is_hopeful).count();
        Self {
            complete,
            safe: complete && dead_states == 0 && broken.is_empty(),
            solvable,
            states: graph.nodes.len(),
            transitions: graph.edges.len(),
            goal: goal.map(|state| Way::new(&graph.way_to(state), &wanted.goal, rules)),
            dead_ends: dead_ends(graph, &hopeful, rules),
            dead_states,
            broken,
            never_started: if complete { never_started(graph, rules) } else { Vec::new() },
            steps: graph.steps,
        }
    }
}

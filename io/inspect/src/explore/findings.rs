//! What a search shows.

use std::collections::BTreeSet;

use cuework_actors::scheduler::Failure;
use cuework_config::Name;
use cuework_config::tag::Gate;
use cuework_systems::explore::{Gap, Rules};
use serde::Serialize;

use super::graph::{Edge, Graph, Milestone, Node};
use super::rehearsal::{Target, Way, rehearse};

/// The most dead ends that are told of, and the most ways into each that are tried.
const MAX_DEAD_ENDS: usize = 20;
const MAX_TRIES: usize = 3;
/// What the words of every fall have in them.
const FALL: &str = "out of the level";

/// What a search comes to.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It has covered all that the level uses, and found nothing wrong.
    Safe,
    /// The goal cannot be reached, there is a dead end, or a `never` can be broken.
    Fault,
    /// It has found no fault, but has not covered everything.
    Undecided,
}

/// A group of an object.
#[derive(Clone, Serialize, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Verb {
    pub object: Name,
    pub group: Name,
}

/// A `never` that can be broken.
#[derive(Serialize)]
pub struct Breach {
    /// The position of the `never` in its list, from 0.
    pub index: usize,
    /// The gates, as written.
    pub gates: Vec<String>,
    /// A way to break it.
    #[serde(flatten)]
    pub way: Way,
}

/// All that a search found.
#[derive(Serialize)]
pub struct Findings {
    /// What it comes to.
    pub verdict: Verdict,
    /// Whether it ran to its end and covered all that the level uses.
    pub complete: bool,
    /// Whether it did, and found nothing wrong.
    pub safe: bool,
    /// Whether it stopped at its limit of states.
    pub at_limit: bool,
    /// What it could not cover.
    pub uncovered: BTreeSet<Gap>,
    /// The players' objects.
    pub players: Vec<Name>,
    /// Whether the goal can be reached. Nothing if there is none, or if that is not known.
    pub solvable: Option<bool>,
    /// The states that were found.
    pub states: usize,
    /// The moves between them.
    pub transitions: usize,
    /// A way to the goal.
    pub goal: Option<Way>,
    /// For each move after which the goal can be out of reach, a way for it to be so.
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

fn is_dead(node: &Node, is_hopeful: bool) -> bool {
    !is_hopeful && node.milestone.is_none_or(|milestone| matches!(milestone, Milestone::Fell(_)))
}

/// The edges into dead states, the nearest first, in one list for each move that can be the last before them.
fn fatal_edges<'a>(graph: &'a Graph, hopeful: &[bool]) -> Vec<Vec<&'a Edge>> {
    let best = graph.shortest([0].into_iter(), false);
    let mut fatal: Vec<_> = graph
        .edges
        .iter()
        .filter(|edge| hopeful[edge.from] && is_dead(&graph.nodes[edge.to], hopeful[edge.to]))
        .collect();
    fatal.sort_by_key(|edge| best[edge.from].map(|((moves, ticks), _)| (moves + edge.moves(), ticks)));
    let mut lists = Vec::<(Option<&str>, Vec<_>)>::new();
    for edge in fatal {
        let mut way = std::iter::successors(Some(edge), |edge| Some(&graph.edges[best[edge.from]?.1?]));
        let words = way.find_map(|edge| Some(edge.what.as_ref()?.words.as_str()));
        // A move to a place is one, wherever the place is, and so is a fall from a walk or a jump.
        let words = words.map(|words| {
            words.split_once(" to ").filter(|(_, place)| place.contains(", ")).map_or(words, |(verb, _)| verb)
        });
        let words = words.map(|words| if words.contains(FALL) { FALL } else { words });
        match lists.iter().position(|(known, _)| *known == words) {
            Some(index) => lists[index].1.push(edge),
            None => lists.extend((lists.len() < MAX_DEAD_ENDS).then(|| (words, vec![edge]))),
        }
    }
    lists.into_iter().map(|(_, edges)| edges).collect()
}

fn unplayable(rules: &Rules, what: &str) -> Gap {
    let object = rules.players().first().map(Name::to_string).unwrap_or_default();
    Gap { object, feature: format!("a way {what} that the search found, and that failed when it was played") }
}

impl Findings {
    pub(super) fn new(graph: &Graph, rules: &Rules) -> Result<Self, Failure> {
        let (wanted, mut uncovered) = (&rules.game().exploration, graph.gaps(rules));
        let is_open =
            |node: &Node| node.is_goal || node.is_unfinished || (wanted.goal.is_empty() && node.milestone.is_none());
        let sure = graph.leading_to(is_open);
        // A state in which a move has failed might have led on.
        let hopeful = graph.leading_to(|node| is_open(node) || node.stumble.is_some());
        let is_covered = uncovered.is_empty();
        uncovered.extend(
            graph.nodes.iter().zip(sure).filter(|&(_, is_sure)| !is_sure).filter_map(|(node, _)| node.stumble.clone()),
        );

        let has_goal = graph.nodes.iter().any(|node| node.is_goal);
        let goal = if has_goal { rehearse(graph, rules, Target::Goal)? } else { None };
        uncovered.extend((has_goal && goal.is_none()).then(|| unplayable(rules, "to the goal")));
        let (mut broken, mut dead_ends) = (Vec::new(), Vec::new());
        for (index, gates) in wanted
            .never
            .iter()
            .enumerate()
            .filter(|&(index, _)| graph.milestones.contains_key(&Milestone::Broken(index)))
        {
            match rehearse(graph, rules, Target::Broken(index))? {
                Some(way) => broken.push(Breach { index, gates: gates.iter().map(Gate::to_string).collect(), way }),
                None => _ = uncovered.insert(unplayable(rules, "to break a `never`")),
            }
        }
        let fatal = if is_covered { fatal_edges(graph, &hopeful) } else { Vec::new() };
        for edges in &fatal {
            let mut ways =
                edges.iter().take(MAX_TRIES).map(|edge| rehearse(graph, rules, Target::DeadEnd(edge, &hopeful)));
            dead_ends.extend(ways.find_map(Result::transpose).transpose()?);
        }
        dead_ends.sort_by_key(|way| (way.needs_luck, way.moves.len()));
        uncovered.extend((dead_ends.is_empty() && !fatal.is_empty()).then(|| unplayable(rules, "into a dead end")));

        let solvable = goal.as_ref().map(|_| true).or((is_covered && !hopeful[0]).then_some(false));
        let complete = graph.is_complete && uncovered.is_empty();
        let verdict = match () {
            () if solvable == Some(false) || !dead_ends.is_empty() || !broken.is_empty() => Verdict::Fault,
            () if complete => Verdict::Safe,
            () => Verdict::Undecided,
        };
        Ok(Self {
            verdict,
            complete,
            safe: verdict == Verdict::Safe,
            at_limit: !graph.is_complete,
            uncovered,
            players: rules.players().to_vec(),
            solvable,
            states: graph.nodes.iter().filter(|node| node.milestone.is_none() || is_dead(node, false)).count(),
            transitions: graph.edges.len(),
            goal,
            dead_ends,
            dead_states: graph
                .nodes
                .iter()
                .zip(&hopeful)
                .filter(|&(node, &is_hopeful)| is_covered && is_dead(node, is_hopeful))
                .count(),
            broken,
            never_started: Vec::new(),
            steps: graph.notes.steps,
        })
    }
}

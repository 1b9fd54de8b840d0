//! `cuework explore`: a search of every order in which players could use a level.

mod claims;
mod findings;
mod graph;
mod rehearsal;
mod search;
mod states;
mod timing;
mod trial;

use std::collections::BTreeSet;

use cuework_actors::scheduler::Failure;
use cuework_config::{Instance, TemplateId};
use cuework_systems::explore::Rules;
use rustc_hash::FxHashSet;

pub use cuework_systems::explore::Gap;
pub use findings::{Breach, Findings, Verb, Verdict};
use graph::Graph;
pub use rehearsal::{Made, QUERY_ID, Way};
use timing::search;

/// How a search is run.
#[derive(Clone, Copy)]
pub struct Options {
    /// It gives up on finding more than this.
    pub max_states: usize,
    /// It never changes the result.
    pub threads: usize,
    /// Until it has tried so many moves, it goes on to those that it could leave out.
    pub spare_moves: usize,
}

impl Options {
    /// The options of a search that is as thorough as it can be in a few seconds.
    pub fn new(max_states: usize, threads: usize) -> Self {
        Self { max_states, threads, spare_moves: 4_000 }
    }
}

/// How far a search has got.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// The states that are known.
    pub states: usize,
    /// The moves that have been tried.
    pub tried: usize,
    /// The moves that are known and still to be tried.
    pub waiting: usize,
}

/// Every group of every declared object, with the object's template.
fn verbs(rules: &Rules) -> Vec<(Verb, TemplateId)> {
    let of = |object: &Instance| {
        let groups = rules.game().template(object.template).groups.keys();
        groups
            .map(|group| (Verb { object: object.name.clone(), group: group.clone() }, object.template))
            .collect::<Vec<_>>()
    };
    rules.game().declared().flat_map(of).collect()
}

/// The groups that can never start. Those of objects that cannot affect a verdict take a search of their own.
fn never_started(
    rules: &mut Rules,
    graph: &Graph,
    options: Options,
    report: &mut dyn FnMut(Progress),
) -> Result<Vec<Verb>, Failure> {
    let started = graph.started();
    let mut idle: Vec<_> = verbs(rules).into_iter().filter(|(verb, _)| !started.contains(verb)).collect();
    let unsure: BTreeSet<_> = idle.iter().map(|&(_, template)| template).collect();
    let mut unsure: BTreeSet<_> = unsure.into_iter().filter(|&template| !rules.always_covers(template)).collect();
    let hidden = unsure.clone();
    unsure.retain(|&template| rules.could_cover(template));
    idle.retain(|(_, template)| unsure.contains(template) || !hidden.contains(template));
    if !unsure.is_empty() {
        rules.cover(unsure.iter().copied());
        let wanted =
            idle.iter().filter(|(_, template)| unsure.contains(template)).map(|(verb, _)| verb.clone()).collect();
        let options = Options { max_states: options.max_states.min(2 * graph.nodes.len() + 2_000), ..options };
        let second = search(rules, options, &wanted, report)?;
        let (started, is_sure) = (second.started(), second.is_complete && second.gaps(rules).is_empty());
        idle.retain(|(verb, template)| !started.contains(verb) && (is_sure || !unsure.contains(template)));
    }
    Ok(idle.into_iter().map(|(verb, _)| verb).collect())
}

/// What a complete search finds, against which play by other means can be checked.
pub struct Census {
    /// The key of each state at rest.
    pub keys: FxHashSet<u64>,
    /// Whether a player can fall out of the level.
    pub has_fall: bool,
    /// Whether the goal can be reached.
    pub has_goal: bool,
    /// Whether the level is undecided, since a race in it is too close to call.
    pub has_close_race: bool,
}

/// Searches a level for its [`Census`]. Nothing if it does not cover everything.
pub fn census(rules: &mut Rules, options: Options) -> Result<Option<Census>, Failure> {
    let mut graph = search(rules, options, &FxHashSet::default(), &mut |_| {})?;
    let has_close_race = graph.close_race.take().is_some();
    Ok((graph.is_complete && graph.gaps(rules).is_empty()).then(|| Census {
        keys: graph
            .nodes
            .iter()
            .filter(|node| node.is_resting())
            .map(|node| node.key)
            .chain(graph.narrow_misses.clone())
            .collect(),
        has_fall: graph.milestones.keys().any(|milestone| matches!(milestone, graph::Milestone::Fell(_))),
        has_goal: graph.nodes.iter().any(|node| node.is_goal),
        has_close_race,
    }))
}

/// Searches a level. It fails only if a step panics.
pub fn explore(mut rules: Rules, options: Options, mut report: impl FnMut(Progress)) -> Result<Findings, Failure> {
    let graph = search(&mut rules, options, &FxHashSet::default(), &mut report)?;
    let mut findings = Findings::new(&graph, &rules)?;
    if findings.complete {
        findings.never_started = never_started(&mut rules, &graph, options, &mut report)?;
    }
    Ok(findings)
}

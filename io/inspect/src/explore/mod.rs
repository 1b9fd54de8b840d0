//! `cuework explore`: a search of every order in which a player could use a level.

mod findings;
mod graph;
mod search;

use cuework_actors::scheduler::Failure;
use cuework_systems::Level;
use cuework_systems::explore::Rules;

pub use findings::{Breach, Findings, Made, Verb, Way};

/// How a search is run.
#[derive(Clone, Copy)]
pub struct Options {
    /// It gives up on finding more than this.
    pub max_states: usize,
    /// It never changes the result.
    pub threads: usize,
    /// Whether other mechanisms are used too while one is briefly at work.
    pub all_orders: bool,
}

/// How far a search has got.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The states whose moves have all been tried.
    pub done: usize,
    /// The states that are known.
    pub found: usize,
    /// The moves from the start to those that are being worked on.
    pub depth: usize,
}

/// Searches a level. It fails only if a step panics.
pub fn explore(level: Level, options: Options, mut report: impl FnMut(Progress)) -> Result<Findings, Failure> {
    let mut rules = Rules::new(level);
    rules.tries_all_orders = options.all_orders;
    loop {
        let graph = search::search(&rules, options, &mut report)?;
        if graph.restless.is_empty() {
            return Ok(Findings::new(&graph, &rules));
        }
        // They kept the player for ever, so the rest of the level went untried.
        rules.restless.extend(graph.restless);
    }
}

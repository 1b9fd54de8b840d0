//! A level as a game of moves: what players could do next, and what comes of it on the real simulation.
//!
//! `docs/explore.md` gives the rules, and what they assume.

mod facts;
mod gaps;
mod map;
mod mechanisms;
mod moves;
mod pilot;
mod play;
mod players;
mod relevance;
mod rules;
mod scripts;
mod standing;
mod survey;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::workers::Tuning;
use cuework_config::model::Table;
use cuework_config::{Name, Tick};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::dice::Dice;
use crate::input::Hands;
use crate::protocol::{Command, ScriptLine};
use crate::{Engine, State};
use facts::Facts;
use pilot::Errand;

pub use gaps::Gap;
pub use mechanisms::ObjectSet;
pub use moves::{Lead, Move, Offer, Race};
pub use play::Stop;
pub use players::MAX_PLAYERS;
pub use rules::{Lesson, Rules, Timing};
pub use standing::{Pace, Parts, Standing};

/// The steps that a state, a deed or a way must gain on another to be worth trying, unless a fault depends on it.
pub const GAIN: Tick = 12;

/// What a search keeps of a state, besides the simulation's own.
#[derive(Clone, Default)]
pub struct Memo {
    /// For each player.
    hands: Vec<Hands>,
    errands: Vec<Option<Errand>>,
    /// A bit for each player who has done nothing since all was at rest, and so may have been anywhere in its area.
    fresh: u8,
    /// The objects that the players have last hurried for. Other things that are under way take no part in that race.
    focus: ObjectSet,
    /// The bodies that have been put down as steps.
    steps: Vec<Name>,
    /// A hash of each level that has been left.
    elsewhere: BTreeMap<u32, u64>,
    /// A hash of each checkpoint, and what `elsewhere` was then.
    checkpoints: Table<(u64, BTreeMap<u32, u64>)>,
}

/// What an explorer has noticed on its way.
#[derive(Default)]
pub struct Notes {
    /// Each object and run that has been seen to start.
    pub started: IndexSet<(Name, Name), FxBuildHasher>,
    /// What it could not cover.
    pub gaps: BTreeSet<Gap>,
    /// What it should have known from the start.
    pub lessons: Vec<Lesson>,
    /// Steps taken.
    pub steps: u64,
}

impl Notes {
    /// Takes over what another explorer has noticed.
    pub fn absorb(&mut self, other: &mut Self) {
        self.started.extend(other.started.drain(..));
        self.gaps.append(&mut other.gaps);
        self.lessons.append(&mut other.lessons);
        self.steps += std::mem::take(&mut other.steps);
    }
}

/// An engine to try moves on.
pub struct Explorer<'a> {
    rules: &'a Rules,
    engine: Engine,
    memo: Memo,
    /// How things stood after the last step that changed any.
    facts: Facts,
    watch: play::Watch,
    dice: Option<Dice>,
    /// Present if it plays the whole game as a player would, with no shortcuts. It has every command so far.
    script: Option<Vec<ScriptLine>>,
    /// For the next step.
    commands: Vec<Command>,
    /// What it has noticed.
    pub notes: Notes,
}

impl<'a> Explorer<'a> {
    fn new(rules: &'a Rules, script: Option<Vec<ScriptLine>>) -> Self {
        let level = if script.is_some() { &rules.game } else { &rules.thinned };
        let (engine, count) =
            (Engine::new(level.clone(), State::initial(level), Tuning::new(1)), rules.cast.names.len());
        let memo = Memo { hands: vec![Hands::default(); count], errands: vec![None; count], ..Memo::default() };
        let (facts, watch) = (Facts::new(rules, &engine), play::Watch::at_start());
        let mut explorer = Self {
            rules,
            engine,
            memo,
            facts,
            watch,
            dice: None,
            script,
            commands: rules.cast.joins.clone(),
            notes: Notes::default(),
        };
        explorer.dismiss_agents();
        explorer
    }

    /// Goes back to before the first step.
    pub fn rewind(&mut self) {
        *self = Self {
            notes: std::mem::take(&mut self.notes),
            ..Self::new(self.rules, self.script.as_ref().map(|_| Vec::new()))
        };
    }

    /// The simulation as the last move left it.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The number of steps since the level's start.
    pub fn tick(&self) -> Tick {
        self.engine.tick()
    }

    /// Copies the state.
    pub fn snapshot(&self) -> (State, Memo) {
        (self.engine.snapshot(), self.memo.clone())
    }

    /// Goes to a state in which a move could be made. A script is cut back to it.
    pub fn restore(&mut self, state: State, memo: Memo) {
        let tick = state.tick();
        self.engine.restore(state);
        (self.memo, self.facts) = (memo, Facts::new(self.rules, &self.engine));
        self.watch = play::Watch::resume(self);
        self.commands.clear();
        self.dismiss_agents();
        self.dismiss_texts();
        if let Some(script) = &mut self.script {
            script.truncate(script.partition_point(|line| line.tick < tick));
        }
    }

    /// Takes the present as a state in which a move could be made, though it was got to by [`Explorer::pass`].
    pub fn resume(&mut self) {
        self.watch = play::Watch::resume(self);
        self.standing();
    }

    /// Gives a command to the next step, as a host would.
    pub fn submit(&mut self, command: Command) {
        self.commands.push(command);
    }

    /// The commands that have brought it here, if it keeps them.
    pub fn script(&self) -> &[ScriptLine] {
        self.script.as_deref().unwrap_or_default()
    }
}

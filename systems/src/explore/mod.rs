//! A level as a game of moves: what a player could do next, and what comes of it on the real simulation.
//!
//! `docs/explore.md` gives the rules, and what they leave out.

mod mechanisms;
mod moves;
mod play;
mod terrain;

use std::collections::BTreeSet;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::workers::Tuning;
use cuework_config::Name;

use crate::navigation::Rooms;
use crate::{Engine, Level, State};
use mechanisms::Mechanisms;

pub use mechanisms::Mechanism;
pub use moves::{Move, Wait};
pub use play::{Outcome, Standing};

/// What is worked out once for a level.
pub struct Rules {
    level: Level,
    mechanisms: Mechanisms,
    player: Option<ObjectId>,
    /// Present if the scene has a navmesh and a player.
    rooms: Option<Rooms>,
    /// The colliders that move and might be stood on.
    decks: Vec<NodeRef>,
    /// Whether something that can be picked up matters in another room than it starts in.
    has_errands: bool,
    /// The variables that a script may read.
    exact_vars: BTreeSet<String>,
    /// Whether the mechanism at work never keeps the player to itself.
    pub tries_all_orders: bool,
    /// Mechanisms that never come to rest, and so must not keep the player either.
    pub restless: BTreeSet<Mechanism>,
}

/// An engine to try moves on.
pub struct Explorer<'a> {
    rules: &'a Rules,
    engine: Engine,
    /// Each object and run that has been seen to start.
    pub started: rustc_hash::FxHashSet<(Name, Name)>,
    /// Steps taken.
    pub steps: u64,
}

fn fresh(level: &Level) -> Engine {
    Engine::new(level.clone(), State::initial(level), Tuning::new(1))
}

impl Rules {
    /// The rules for a level.
    pub fn new(level: Level) -> Self {
        let level = level.alone();
        let engine = fresh(&level);
        let store = engine.store();
        let player = level.exploration.player.and_then(|index| store.named(&level.objects[index].0.name));
        let rooms = level.navmesh.as_deref().filter(|_| player.is_some()).map(Rooms::new);
        let is_read = |name: &&Name| {
            let words = ["vars", "var_changed", &cuework_config::fold(name.as_str())];
            let texts = level.scripts.iter().map(|script| cuework_config::fold(&script.text));
            texts.into_iter().any(|text| words.iter().any(|word| text.contains(word)))
        };
        let names: rustc_hash::FxHashSet<_> =
            level.templates.iter().flat_map(|template| template.vars.keys()).collect();
        let doorways = rooms.as_ref().map(Rooms::thoroughfares);
        let mut rules = Self {
            mechanisms: Mechanisms::new(store, player.map(|player| player.id), &doorways.unwrap_or_default()),
            player: player.map(|player| player.id),
            decks: rooms.as_ref().map_or(Vec::new(), |_| terrain::decks(store)),
            rooms,
            has_errands: false,
            exact_vars: names.into_iter().filter(is_read).map(|name| name.to_string()).collect(),
            tries_all_orders: false,
            restless: BTreeSet::new(),
            level,
        };
        rules.has_errands = moves::has_errands(&rules, &engine);
        rules
    }

    /// The level.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The player, if there is one.
    pub fn player(&self) -> Option<ObjectId> {
        self.player
    }

    /// An explorer at the level's start.
    pub fn explorer(&self) -> Explorer<'_> {
        Explorer { rules: self, engine: fresh(&self.level), started: Default::default(), steps: 0 }
    }
}

impl Explorer<'_> {
    /// The simulation as the last move left it.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Goes to a state.
    pub fn restore(&mut self, state: State) {
        self.engine = Engine::new(self.rules.level.clone(), state, Tuning::new(1));
    }
}

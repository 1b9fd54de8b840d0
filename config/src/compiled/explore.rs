//! What a search of the level needs to know.

use crate::model::Table;
use crate::tag::{Address, Gate};
use crate::{Name, TagId, Time};

/// The `explore` table, and what follows from the wiring.
#[derive(Debug, Default)]
pub struct Exploration {
    /// They must stay reachable together.
    pub goal: Vec<Gate>,
    /// No set may hold as a whole.
    pub never: Vec<Vec<Gate>>,
    /// The position of the player among the scene's objects.
    pub player: Option<usize>,
    /// How long a level at rest is watched.
    pub patience: Time,
    /// For each template.
    pub ties: Vec<Ties>,
    /// Those of the goal, and then of each `never`.
    pub verdict_ties: Vec<Ties>,
    /// For each variable that gates name, the values that they compare it with; or nothing if any asks for an order.
    pub compared: Table<Option<Vec<String>>>,
}

/// The other objects that some wiring can read or affect.
#[derive(Debug, Default)]
pub struct Ties {
    /// Those with these tags.
    pub tags: Vec<TagId>,
    /// Those with these names.
    pub objects: Vec<Name>,
    /// Its instigator.
    pub has_instigator: bool,
    /// Its parent.
    pub has_parent: bool,
    /// Any, since it has a script or spawns something.
    pub is_unbounded: bool,
    /// Whether it asks on which side the instigator stands.
    pub has_sides: bool,
}

impl Exploration {
    /// The addresses in the goal and in every `never`.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.goal.iter().chain(self.never.iter().flatten()).filter_map(Gate::address)
    }
}

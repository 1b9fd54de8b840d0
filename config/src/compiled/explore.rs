//! What a search of the level needs to know.

use crate::model::Table;
use crate::tag::{Address, Gate};
use crate::{GroupIndex, Name, TagId, Time};

/// The `explore` table, and what follows from the wiring.
#[derive(Debug, Default)]
pub struct Exploration {
    /// They must stay reachable together.
    pub goal: Vec<Gate>,
    /// No set may hold as a whole.
    pub never: Vec<Vec<Gate>>,
    /// The object that `player` names.
    pub player: Option<Name>,
    /// How long a level that never comes to rest is watched for something new.
    pub patience: Time,
    /// For each template.
    pub ties: Vec<Ties>,
    /// What the goal reads, and then each `never`.
    pub verdicts: Vec<Referents>,
    /// For each variable that gates name, how they test it.
    pub compared: Table<Comparisons>,
    /// Whether a script or a rule on `var_changed` may tell any two values of any variable apart.
    pub reads_any_var: bool,
}

/// How gates test a variable.
#[derive(Debug, Default)]
pub struct Comparisons {
    /// What they compare it with, sorted as text.
    pub values: Vec<String>,
    /// Whether any asks for an order.
    pub is_ordered: bool,
}

/// The other objects that some wiring names.
#[derive(Debug, Default)]
pub struct Referents {
    /// Those with these tags.
    pub tags: Vec<TagId>,
    /// The objects or texts with these names.
    pub names: Vec<Name>,
    /// The variables that it names, on them or on its own object.
    pub vars: Vec<Name>,
    /// Its instigator.
    pub has_instigator: bool,
    /// Its parent.
    pub has_parent: bool,
}

/// What a template's wiring has to do with other objects.
#[derive(Debug, Default)]
pub struct Ties {
    /// What its gates and rules look at, but for the gates of `one_shots`.
    pub read: Referents,
    /// The groups that nothing can undo once they are done, each with what its gates look at.
    pub one_shots: Vec<(GroupIndex, Referents)>,
    /// What its tags and commands can change, other than in looks, in sound or in variables.
    pub written: Referents,
    /// The other objects whose variables it sets, and those variables.
    pub assigned: Referents,
    /// Whether it asks on which side the instigator stands.
    pub has_sides: bool,
    /// Whether any address in the scene could single out one of its keys.
    pub has_named_keys: bool,
    /// Whether nothing can tell one of its runs that is playing from one that has ended.
    pub has_silent_runs: bool,
    /// Whether a group may move one of its own colliders, or switch one on or off.
    pub moves_colliders: bool,
}

impl Ties {
    /// All that it looks at.
    pub fn all_read(&self) -> impl Iterator<Item = &Referents> {
        [&self.read].into_iter().chain(self.one_shots.iter().map(|(_, read)| read))
    }

    /// Whether it matters who sets it off.
    pub fn has_instigator(&self) -> bool {
        self.all_read().chain([&self.written, &self.assigned]).any(|referents| referents.has_instigator)
    }
}

impl Exploration {
    /// The addresses in the goal and in every `never`.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.goal.iter().chain(self.never.iter().flatten()).filter_map(Gate::address)
    }
}

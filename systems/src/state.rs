//! All the state of a simulation, in its exact and its portable form.

use cuework_actors::protocol::Event;
use cuework_actors::runtime::{Snapshot, hash_of};
use cuework_config::{Scene, Tick};
use serde::{Deserialize, Serialize};

/// Raised whenever the same scene and commands would give other bits, or [`State`] is laid out differently.
pub const SIMULATION_VERSION: u32 = 1;

/// A simulation between two steps. It resumes bit for bit, on the same scene and simulation version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub(crate) actors: Snapshot,
}

impl State {
    /// A scene before its first step.
    pub fn initial(scene: &Scene) -> Self {
        Self { actors: Snapshot::initial(scene) }
    }

    /// The number of steps that had been taken.
    pub fn tick(&self) -> Tick {
        self.actors.tick()
    }
}

/// A simulation between two steps, by name. Each system adds a field, which older saves lack.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Portable {
    actors: cuework_actors::portable::Portable,
}

impl Portable {
    /// `state`, which must be of `scene`, by name.
    pub fn new(state: &State, scene: &Scene) -> Self {
        Self { actors: cuework_actors::portable::Portable::new(&state.actors, scene) }
    }

    /// The state for `scene`, and a `state_dropped` event for each thing that the scene has no place for.
    pub fn open(&self, scene: &Scene) -> (State, Vec<Event>) {
        let (actors, dropped) = self.actors.open(scene);
        (State { actors }, dropped)
    }
}

/// A hash for each part of a simulation, so that a divergence can be placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digests(pub Vec<(&'static str, u64)>);

impl Digests {
    /// The hash of the whole.
    pub fn hash(&self) -> u64 {
        hash_of(&self.0, &mut Vec::new())
    }
}

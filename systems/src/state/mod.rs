//! All the state of a simulation, in its exact and its portable form.

mod names;
mod nan;
mod portable;

use std::sync::Arc;

use cuework_actors::protocol::hash_of;
use cuework_actors::snapshot::Snapshot;
use cuework_config::{Scene, Tick};

pub use names::Names;
pub(crate) use names::{NodeName, find_node, find_object, unstarted};
pub use nan::{Place, refuse_nan};
pub use portable::{Portable, UnreadableSystem};

use crate::system::{AnySaved, AnyState, kind_named};

/// Raised whenever the same scene and commands would give other bits, or [`State`] is laid out differently.
pub const SIMULATION_VERSION: u32 = 7;

/// A simulation between two steps. It resumes bit for bit, on the same scene and simulation version.
#[derive(Clone)]
pub struct State {
    pub(crate) actors: Snapshot,
    pub(crate) systems: SystemsState,
}

#[derive(Clone)]
pub(crate) enum SystemsState {
    /// The state of each system that has been started.
    Exact(Vec<Arc<dyn AnyState>>),
    /// The systems are built from the actors, and then given this. It only ever goes straight into an engine.
    ByName {
        saved: Vec<Arc<dyn AnySaved>>,
        /// The systems that a save has a part for and this program lacks.
        unknown: Vec<String>,
    },
}

/// Why bytes are not a [`State`].
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    /// They are damaged.
    #[error(transparent)]
    Damaged(#[from] postcard::Error),
    /// They have a part for a system that this program lacks, or has another version of.
    #[error("it has the state of the system `{0}`, which this program lacks or has in another version")]
    OtherSystem(String),
}

impl State {
    /// A scene before its first step.
    pub fn initial(scene: &Scene) -> Self {
        Self::of_actors(Snapshot::initial(scene))
    }

    /// A state with these actors, and with every system as at the start.
    pub(crate) fn of_actors(actors: Snapshot) -> Self {
        Self { actors, systems: SystemsState::ByName { saved: Vec::new(), unknown: Vec::new() } }
    }

    /// The number of steps that had been taken.
    pub fn tick(&self) -> Tick {
        self.actors.tick()
    }

    /// Fails with the first field that is NaN, if there is one.
    pub fn refuse_nan(&self) -> Result<(), Place> {
        refuse_nan(&self.actors)?;
        let SystemsState::Exact(systems) = &self.systems else { return Ok(()) };
        systems.iter().try_for_each(|state| state.refuse_nan())
    }

    /// The systems that the save which it came from needs, and that this program lacks.
    pub fn unknown_systems(&self) -> &[String] {
        match &self.systems {
            SystemsState::ByName { unknown, .. } => unknown,
            SystemsState::Exact(_) => &[],
        }
    }

    /// An engine's snapshot as bytes: the actors, their causes, and then each system.
    pub fn encode(&self) -> Vec<u8> {
        let SystemsState::Exact(systems) = &self.systems else { unreachable!("only a snapshot is encoded") };
        let bytes = postcard::to_stdvec(&(&self.actors, self.actors.causes()));
        systems
            .iter()
            .fold(bytes.expect("state holds nothing that cannot be saved"), |bytes, state| state.encode(bytes))
    }

    /// The inverse of [`State::encode`].
    pub fn decode(bytes: &[u8]) -> Result<Self, StateError> {
        let ((mut actors, causes), mut rest): ((Snapshot, _), _) = postcard::take_from_bytes(bytes)?;
        actors.set_causes(causes);
        let mut systems = Vec::new();
        while !rest.is_empty() {
            let ((name, version), body): ((&str, u32), _) = postcard::take_from_bytes(rest)?;
            let kind = kind_named(name).filter(|kind| kind.version == version);
            let (state, after) = (kind.ok_or_else(|| StateError::OtherSystem(name.to_owned()))?.decode_state)(body)?;
            systems.push(state);
            rest = after;
        }
        Ok(Self { actors, systems: SystemsState::Exact(systems) })
    }
}

impl std::fmt::Debug for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("State").field("tick", &self.tick()).finish_non_exhaustive()
    }
}

/// A hash for each part of a simulation, so that a divergence can be placed. A system that holds nothing has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digests(pub Vec<(&'static str, u64)>);

impl Digests {
    /// The hash of the whole.
    pub fn hash(&self) -> u64 {
        hash_of(&self.0)
    }
}

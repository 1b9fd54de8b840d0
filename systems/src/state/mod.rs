//! All the state of a simulation, in its exact and its portable form.

mod hashed;
mod names;
mod nan;
mod portable;
mod shelved;

use std::sync::Arc;

use cuework_actors::protocol::hash_of;
use cuework_actors::snapshot::Snapshot;
use cuework_config::Tick;

pub(crate) use hashed::HashedMap;
pub use names::Names;
pub(crate) use names::{NodeName, find_node, find_object, unstarted};
pub use nan::{Place, refuse_nan};
pub use portable::{Portable, UnreadableSystem};
pub(crate) use shelved::{Checkpoint, Frozen, Layout, Shelved};

use crate::Level;
use crate::system::{AnySaved, AnyState, kind_named};

/// Raised whenever the same scene and commands would give other bits, or [`State`] is laid out differently.
pub const SIMULATION_VERSION: u32 = 8;

const SAVEABLE: &str = "state holds nothing that cannot be saved";

/// A simulation between two steps. It resumes bit for bit, on the same scene and simulation version.
#[derive(Clone)]
pub struct State {
    /// The position of the level that is being played.
    pub(crate) level: u32,
    pub(crate) shelved: Shelved,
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
    /// A game before its first step.
    pub fn initial(game: &Level) -> Self {
        Self::of_actors(0, Snapshot::initial(game.first()))
    }

    /// A state with these actors, and with every system as at the start.
    pub(crate) fn of_actors(level: u32, actors: Snapshot) -> Self {
        Self {
            level,
            shelved: Shelved::default(),
            actors,
            systems: SystemsState::ByName { saved: Vec::new(), unknown: Vec::new() },
        }
    }

    /// The number of steps that had been taken.
    pub fn tick(&self) -> Tick {
        self.actors.tick()
    }

    /// Has it go on as it is at another tick.
    pub fn set_tick(&mut self, tick: Tick) {
        self.actors.set_tick(tick);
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

    /// An engine's snapshot as bytes: the shelved states, and then the level that is being played.
    pub fn encode(&self) -> Vec<u8> {
        let (states, layout) = self.shelved.flatten();
        let mut bytes = postcard::to_stdvec(&(layout, states.len() as u32)).expect(SAVEABLE);
        for frozen in states {
            let own = frozen.state.encode_level(Vec::new());
            bytes = postcard::to_extend(&(frozen.digest, own.len() as u64), bytes).expect(SAVEABLE);
            bytes.extend(own);
        }
        self.encode_level(bytes)
    }

    /// Adds to `bytes` the level's position, its actors, their causes, and then each system.
    fn encode_level(&self, bytes: Vec<u8>) -> Vec<u8> {
        let SystemsState::Exact(systems) = &self.systems else { unreachable!("only a snapshot is encoded") };
        let bytes = postcard::to_extend(&(self.level, &self.actors, self.actors.causes()), bytes);
        systems.iter().fold(bytes.expect(SAVEABLE), |bytes, state| state.encode(bytes))
    }

    /// The inverse of [`State::encode`].
    pub fn decode(bytes: &[u8]) -> Result<Self, StateError> {
        let (((layout, count), mut rest), mut states): (((Layout, u32), _), _) =
            (postcard::take_from_bytes(bytes)?, Vec::new());
        for _ in 0..count {
            let ((digest, length), after): ((u64, u64), _) = postcard::take_from_bytes(rest)?;
            let parts = usize::try_from(length).ok().and_then(|length| after.split_at_checked(length));
            let (own, after) = parts.ok_or(postcard::Error::DeserializeUnexpectedEnd)?;
            states.push(Arc::new(Frozen { state: Self::decode_level(own)?, digest }));
            rest = after;
        }
        Ok(Self {
            shelved: layout.fill(|position| states.get(position as usize).cloned()),
            ..Self::decode_level(rest)?
        })
    }

    fn decode_level(bytes: &[u8]) -> Result<Self, StateError> {
        let ((level, mut actors, causes), mut rest): ((u32, Snapshot, _), _) = postcard::take_from_bytes(bytes)?;
        actors.set_causes(causes);
        let mut systems = Vec::new();
        while !rest.is_empty() {
            let ((name, version), body): ((&str, u32), _) = postcard::take_from_bytes(rest)?;
            let kind = kind_named(name).filter(|kind| kind.version == version);
            let (state, after) = (kind.ok_or_else(|| StateError::OtherSystem(name.to_owned()))?.decode_state)(body)?;
            systems.push(state);
            rest = after;
        }
        Ok(Self { level, shelved: Shelved::default(), actors, systems: SystemsState::Exact(systems) })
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

//! The states that a world keeps besides the one that it plays: the levels that were left, and the checkpoints.

use std::sync::Arc;

use cuework_config::Name;
use serde::{Deserialize, Serialize};

use super::State;

/// One level at one moment. Checkpoints share those that have not been visited between them.
pub(crate) struct Frozen {
    /// It keeps no states of its own.
    pub state: State,
    /// The level's hash, or 0 until an engine has opened a state that is by names.
    pub digest: u64,
}

/// The levels that had been visited, the one that was being played first.
pub(crate) type Checkpoint = Vec<Arc<Frozen>>;

#[derive(Clone, Default)]
pub(crate) struct Shelved {
    /// By position in the game.
    pub left: Vec<Arc<Frozen>>,
    /// Oldest first.
    pub checkpoints: Vec<(Name, Checkpoint)>,
}

/// [`Shelved`], with a position in a list for each state.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub left: Vec<u32>,
    pub checkpoints: Vec<(Name, Vec<u32>)>,
}

impl Shelved {
    /// Each distinct state once, and which is where.
    pub fn flatten(&self) -> (Vec<Arc<Frozen>>, Layout) {
        let (mut states, mut known) = (Vec::new(), rustc_hash::FxHashMap::default());
        let mut position = |frozen: &Arc<Frozen>| {
            let identity = if frozen.digest == 0 { Err(Arc::as_ptr(frozen)) } else { Ok(frozen.digest) };
            *known.entry((frozen.state.level, identity)).or_insert_with(|| {
                states.push(frozen.clone());
                states.len() as u32 - 1
            })
        };
        let left = self.left.iter().map(&mut position).collect();
        let checkpoints =
            self.checkpoints.iter().map(|(name, levels)| (name.clone(), levels.iter().map(&mut position).collect()));
        let checkpoints = checkpoints.collect();
        (states, Layout { left, checkpoints })
    }
}

impl Layout {
    /// The inverse of [`Shelved::flatten`], without the states that are missing and the checkpoints that were taken in those.
    pub fn fill(&self, state: impl Fn(u32) -> Option<Arc<Frozen>>) -> Shelved {
        let states = |positions: &[u32]| positions.iter().filter_map(|&position| state(position)).collect();
        let whole =
            self.checkpoints.iter().filter(|(_, levels)| levels.first().is_some_and(|&first| state(first).is_some()));
        Shelved {
            left: states(&self.left),
            checkpoints: whole.map(|(name, levels)| (name.clone(), states(levels))).collect(),
        }
    }
}

//! Levels and checkpoints: what a world keeps besides the level that it plays, and what a step has asked of that.
//!
//! Each level has its own actors and systems, and its own count of steps. A jump ends the step in the old level, and then takes
//! the same step in the new one, so that both are left as any step leaves them.

mod commands;
pub(crate) mod protocol;
mod travel;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cuework_actors::protocol::{Cause, hash_of};
use cuework_actors::scheduler::Scheduler;
use cuework_actors::snapshot::Snapshot;
use cuework_actors::workers::Tuning;
use cuework_config::Name;
use cuework_config::command::StoredCommand;

use crate::state::{Checkpoint, Frozen, Shelved, SystemsState};
use crate::system::SystemSet;
use crate::{Digests, Level, State};

pub(crate) use travel::{Arrival, Party, Reason, depart};

/// The actors and systems of one level.
pub(crate) struct Running {
    pub scheduler: Scheduler,
    pub systems: SystemSet,
}

impl Running {
    /// The level of `game` that `state` is of, without the states that it has shelved.
    pub fn new(game: &Level, state: State, tuning: Tuning) -> Self {
        let level = game.select(state.level);
        let mut scheduler = Scheduler::new(level.scene.clone(), state.actors, tuning);
        let systems = SystemSet::new(level, &mut scheduler, state.systems);
        crate::script::appoint_judge(&systems.level, &mut scheduler);
        Self { scheduler, systems }
    }
}

/// Copies the state of one level.
pub(crate) fn snapshot(scheduler: &Scheduler, systems: &SystemSet) -> State {
    let states = SystemsState::Exact(systems.iter().map(|(_, system)| system.state()).collect());
    State { level: systems.level.level, shelved: Shelved::default(), actors: scheduler.snapshot(), systems: states }
}

/// The hashes of one level.
pub(crate) fn digests(scheduler: &mut Scheduler, systems: &SystemSet) -> Digests {
    let [actors, texts, scheduler] = scheduler.digests();
    let of_systems = systems.iter().map(|(name, system)| (name, system.digest())).filter(|&(_, hash)| hash != 0);
    Digests([("actors", actors), ("texts", texts), ("scheduler", scheduler)].into_iter().chain(of_systems).collect())
}

/// Copies the state of one level, with its hash.
pub(crate) fn freeze(scheduler: &mut Scheduler, systems: &SystemSet) -> Arc<Frozen> {
    Arc::new(Frozen { digest: digests(scheduler, systems).hash(), state: snapshot(scheduler, systems) })
}

/// A level that was left.
struct Left {
    digest: u64,
    /// It is only copied out when a snapshot needs it. Until then the level is among those that are ready.
    frozen: OnceLock<Arc<Frozen>>,
}

/// Where a step has asked to go.
#[derive(Clone, PartialEq)]
pub(crate) enum Jump {
    Level { index: u32, entry: Option<Name> },
    Checkpoint(Name),
}

#[derive(Default)]
pub(crate) struct Flow {
    left: BTreeMap<u32, Left>,
    checkpoints: Vec<(Name, Checkpoint)>,
    /// Other levels that need no building to be played. It is not state.
    ready: BTreeMap<u32, Running>,
    /// The rest is empty between steps.
    pub jump: Option<(Jump, Cause)>,
    pub party: Option<Party>,
    /// The checkpoints to take at the end of the step.
    pub due: Vec<Name>,
    /// Whether the step has made its jump, so that another must wait for the next.
    pub has_arrived: bool,
}

impl Flow {
    /// States that are by names are opened, and what of them has no place in the systems is added to `dropped`.
    pub fn new(mut shelved: Shelved, game: &Level, dropped: &mut Vec<(Name, String)>) -> Self {
        let is_by_name = |frozen: &Arc<Frozen>| matches!(frozen.state.systems, SystemsState::ByName { .. });
        if shelved.left.iter().chain(shelved.checkpoints.iter().flat_map(|(_, levels)| levels)).any(is_by_name) {
            let (mut states, layout) = shelved.flatten();
            for (frozen, position) in states.iter_mut().zip(0..) {
                let Running { mut scheduler, mut systems } = Running::new(game, frozen.state.clone(), Tuning::new(1));
                dropped.extend(systems.dropped.drain(..).filter(|_| layout.left.contains(&position)));
                *frozen = freeze(&mut scheduler, &systems);
            }
            shelved = layout.fill(|position| states.get(position as usize).cloned());
        }
        let left = |frozen: Arc<Frozen>| (frozen.state.level, Left { digest: frozen.digest, frozen: frozen.into() });
        Self { left: shelved.left.into_iter().map(left).collect(), checkpoints: shelved.checkpoints, ..Self::default() }
    }

    /// The commands that wait in other levels and in checkpoints. They run in the very step that jumps there.
    pub fn held_commands(&self) -> impl Iterator<Item = &StoredCommand> {
        let left = self.left.values().filter_map(|left| left.frozen.get());
        let frozen = left.chain(self.checkpoints.iter().flat_map(|(_, levels)| levels));
        let ready = self.ready.values().flat_map(|running| running.scheduler.held_commands());
        frozen.flat_map(|frozen| frozen.state.actors.held_commands()).chain(ready)
    }

    /// Builds every state that it keeps, which panics if one does not fit its level.
    pub fn try_out(&self, game: &Level) {
        for frozen in self.shelved().flatten().0 {
            Running::new(game, frozen.state.clone(), Tuning::new(1));
        }
    }

    fn left_levels(&self) -> impl Iterator<Item = Arc<Frozen>> {
        self.left.iter().map(|(index, Left { digest, frozen })| {
            let copy = || {
                let Running { scheduler, systems } = &self.ready[index];
                Arc::new(Frozen { state: snapshot(scheduler, systems), digest: *digest })
            };
            frozen.get_or_init(copy).clone()
        })
    }

    pub fn shelved(&self) -> Shelved {
        Shelved { left: self.left_levels().collect(), checkpoints: self.checkpoints.clone() }
    }

    /// A hash of it and of where the world stands, unless that has never left its first level or taken a checkpoint.
    pub fn digest(&self, level: u32, epoch: u64) -> Option<u64> {
        let is_plain = (level, epoch) == (0, 0) && self.left.is_empty() && self.checkpoints.is_empty();
        (!is_plain).then(|| {
            let sum = self
                .left
                .iter()
                .fold(hash_of(&(level, epoch)), |sum, (index, left)| hash_of(&(sum, index, left.digest)));
            self.checkpoints.iter().fold(sum, |sum, (name, levels)| {
                let named = hash_of(&(sum, name.folded_hash()));
                levels.iter().fold(named, |sum, frozen| hash_of(&(sum, frozen.state.level, frozen.digest)))
            })
        })
    }

    /// Another level than the one that is being played, as it was left or else as it is declared.
    pub fn prepare(&mut self, index: u32, game: &Level, tuning: Tuning) -> &mut Running {
        self.ready.entry(index).or_insert_with(|| {
            let left = self.left.get(&index).and_then(|left| left.frozen.get()).map(|frozen| frozen.state.clone());
            let state = left.unwrap_or_else(|| State::of_actors(index, Snapshot::initial(&game.select(index))));
            Running::new(game, state, tuning)
        })
    }

    /// Takes over the levels of `old` that are ready, and that stand here as they do there.
    pub fn inherit(&mut self, old: &mut Self, playing: u32) {
        let digest = |left: &BTreeMap<u32, Left>, index| left.get(&index).map(|left| left.digest);
        self.ready = std::mem::take(&mut old.ready);
        self.ready.retain(|&index, _| index != playing && digest(&self.left, index) == digest(&old.left, index));
    }

    /// Takes a level out to be played.
    pub fn enter(&mut self, index: u32, game: &Level, tuning: Tuning) -> Running {
        self.prepare(index, game, tuning);
        self.left.remove(&index);
        self.ready.remove(&index).expect("it has just been prepared")
    }

    /// Keeps a level that is no longer being played.
    pub fn leave(&mut self, mut level: Running) {
        let (index, digest) = (level.systems.level.level, digests(&mut level.scheduler, &level.systems).hash());
        self.left.insert(index, Left { digest, frozen: OnceLock::new() });
        self.ready.insert(index, level);
    }

    pub fn checkpoint_names(&self) -> impl Iterator<Item = &Name> + Clone {
        self.checkpoints.iter().map(|(name, _)| name)
    }

    /// Keeps the level that is being played, and those that were left, under each of the names that are due.
    pub fn take_checkpoints(&mut self, playing: Arc<Frozen>) {
        let levels: Checkpoint = [playing].into_iter().chain(self.left_levels()).collect();
        for name in std::mem::take(&mut self.due) {
            self.checkpoints.retain(|(other, _)| *other != name);
            self.checkpoints.push((name, levels.clone()));
        }
    }

    /// The state of the world at a checkpoint, with the checkpoints that there are now.
    pub fn recall(&self, name: &Name) -> Option<State> {
        let (playing, left) = self.checkpoints.iter().find(|(other, _)| other == name)?.1.split_first()?;
        Some(State {
            shelved: Shelved { left: left.to_vec(), checkpoints: self.checkpoints.clone() },
            ..playing.state.clone()
        })
    }
}

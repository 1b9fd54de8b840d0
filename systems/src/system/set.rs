//! The systems of one simulation.

use std::any::{Any, TypeId};
use std::sync::Arc;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::scheduler::Scheduler;
use cuework_actors::store::{ActorStore, Colliders};
use cuework_config::{Name, Transform};
use glam::Vec3;

use super::erased::Started;
use super::{AnySaved, AnyState, AnySystem, Kind, Phase, System, World};
use crate::flow::Flow;
use crate::physics::Physics;
use crate::state::SystemsState;
use crate::{Level, SoundCache};

/// The systems that a scene uses, and any other built-in one that has been given a command.
pub(crate) struct SystemSet {
    pub level: Level,
    /// In the order of the level's kinds. A started one is missing only while it is at work.
    slots: Vec<Option<Arc<dyn AnySystem>>>,
    /// A bit for each that has been started.
    started: u64,
    /// The sounds that commands may name besides the scene's own. They are input, like the commands, and not state.
    pub sounds: SoundCache,
    /// What of a save had no place in the systems, as its object and what of that.
    pub dropped: Vec<(Name, String)>,
    /// The other levels and the checkpoints. It is empty in the systems of a level that is not being played.
    pub flow: Flow,
}

impl SystemSet {
    pub fn new(level: Level, scheduler: &mut Scheduler, state: SystemsState) -> Self {
        let slots = vec![None; level.systems.len()];
        let mut set =
            Self { level, slots, started: 0, sounds: SoundCache::new(), dropped: Vec::new(), flow: Flow::default() };
        match state {
            SystemsState::Exact(states) => states.into_iter().for_each(|state| set.restore(state, scheduler)),
            SystemsState::ByName { saved, unknown } => {
                set.dropped.extend(unknown.iter().map(|name| (Name::new(name), "system".to_owned())));
                saved.into_iter().for_each(|saved| set.open(saved, scheduler));
            }
        }
        for index in 0..set.slots.len() {
            if set.level.systems[index].is_needed {
                set.start(index, scheduler);
            }
        }
        set
    }

    fn restore(&mut self, state: Arc<dyn AnyState>, scheduler: &mut Scheduler) {
        if let Some(index) = self.position_of(state.system()) {
            let system = state.restore(self.world(scheduler));
            self.admit(index, system, scheduler);
        }
    }

    fn open(&mut self, saved: Arc<dyn AnySaved>, scheduler: &mut Scheduler) {
        let Some(index) = self.position_of(saved.system()) else {
            return self.dropped.push((saved.system().into(), "system".to_owned()));
        };
        let mut dropped = Vec::new();
        let system = saved.open(self.world(scheduler), &mut |object, what| dropped.push((Name::new(object), what)));
        self.dropped.append(&mut dropped);
        if self.level.systems[index].is_needed || system.digest() != 0 {
            self.admit(index, system, scheduler);
        }
    }

    /// Starts the system at `index`, unless that has been done.
    #[inline]
    pub fn start(&mut self, index: usize, scheduler: &mut Scheduler) {
        if !self.is_started(index) {
            let system = self.fresh(index, self.world(scheduler));
            self.admit(index, system, scheduler);
        }
    }

    fn admit(&mut self, index: usize, mut system: Arc<dyn AnySystem>, scheduler: &mut Scheduler) {
        if let Some(system) = Arc::get_mut(&mut system) {
            system.resume(scheduler);
        }
        self.put(index, system, scheduler);
    }

    /// The name of the system that has been taken out to work, if one has.
    pub fn at_work(&self) -> Option<&'static str> {
        (0..self.slots.len())
            .find(|&index| self.is_started(index) && self.slots[index].is_none())
            .map(|index| self.kind(index).name)
    }

    fn fresh(&self, index: usize, world: World<'_>) -> Arc<dyn AnySystem> {
        (self.kind(index).initial)().open(world, &mut |_, _| {})
    }

    /// The system of this name, or a new one of its kind that is not kept. Nothing while it is at work.
    pub fn find(&self, name: &Name, world: World<'_>) -> Option<Arc<dyn AnySystem>> {
        let index = self.level.systems.iter().position(|system| *name == system.kind.name)?;
        if self.is_started(index) { self.slots[index].clone() } else { Some(self.fresh(index, world)) }
    }

    pub fn world<'a>(&'a self, scheduler: &'a Scheduler) -> World<'a> {
        World { store: scheduler.store(), texts: scheduler.texts(), systems: self }
    }

    pub fn kind(&self, index: usize) -> &'static Kind {
        self.level.systems[index].kind
    }

    #[inline]
    pub fn position<S: System>(&self) -> Option<usize> {
        self.level.systems.iter().position(|system| system.type_id == TypeId::of::<S>())
    }

    pub fn position_of(&self, name: &str) -> Option<usize> {
        self.level.systems.iter().position(|system| system.kind.name == name)
    }

    #[inline]
    pub fn get<S: System>(&self) -> Option<&S> {
        let system: &dyn Any = &**self.slots[self.position::<S>()?].as_ref()?;
        system.downcast_ref::<Started<S>>().map(|started| &started.0)
    }

    /// A system that cannot veto, to change outside a step.
    pub fn get_mut<S: System>(&mut self) -> Option<&mut S> {
        let index = self.position::<S>()?;
        Some(Arc::get_mut(self.slots[index].as_mut()?)?.typed())
    }

    pub fn is_started(&self, index: usize) -> bool {
        self.started >> index & 1 == 1
    }

    /// The positions of those that have been started.
    pub fn started(&self) -> impl Iterator<Item = usize> + use<> {
        let started = self.started;
        (0..self.slots.len()).filter(move |index| started >> index & 1 == 1)
    }

    /// The systems that have been started and are not at work, with their names.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &dyn AnySystem)> {
        self.level
            .systems
            .iter()
            .zip(&self.slots)
            .filter_map(|(system, slot)| Some((system.kind.name, slot.as_deref()?)))
    }

    /// The first from `index` on that wants a turn in `phase`.
    #[inline]
    pub fn next_with_turn(&self, index: usize, phase: Phase) -> Option<usize> {
        let mut left = self.started & u64::MAX.unbounded_shl(index as u32);
        while left != 0 {
            let index = left.trailing_zeros() as usize;
            if self.slots[index].as_ref().is_some_and(|system| system.has_turn(phase)) {
                return Some(index);
            }
            left &= left - 1;
        }
        None
    }

    pub(super) fn take(&mut self, index: usize) -> Arc<dyn AnySystem> {
        self.slots[index].take().expect("a system does one thing at a time")
    }

    #[inline]
    pub(super) fn put(&mut self, index: usize, system: Arc<dyn AnySystem>, scheduler: &mut Scheduler) {
        if self.kind(index).can_veto {
            scheduler.set_judge(index, Some(system.clone()));
        }
        self.slots[index] = Some(system);
        self.started |= 1 << index;
    }
}

impl Colliders for SystemSet {
    fn blocks(&self, store: &ActorStore, poses: &[(NodeRef, Transform)]) -> bool {
        self.get::<Physics>().is_some_and(|physics| physics.blocks(store, poses))
    }

    fn hides(&self, line: [Vec3; 2], viewer: ObjectId, seen: ObjectId) -> bool {
        self.get::<Physics>().is_some_and(|physics| physics.hides(line, viewer, seen))
    }
}

//! Systems and their states behind trait objects, so that one list holds them all.

use std::any::Any;
use std::sync::Arc;

use cuework_actors::protocol::ObjectId;
use cuework_actors::scheduler::Scheduler;
use cuework_actors::store::{ActorStore, Judge, Judgement, ObjectRef};
use cuework_config::Name;
use cuework_config::command::Query;
use serde_json::Value;

use super::context::into_kind;
use super::{Answer, Names, Notice, Object, Phase, Step, System, SystemContext, World};
use crate::protocol::ObjectView;
use crate::{Ongoing, Place, refuse_nan};

const SAVEABLE: &str = "a system's state holds nothing that cannot be saved";

/// A started system. Its methods are those of [`System`].
pub(crate) trait AnySystem: Judge + Any {
    fn has_turn(&self, phase: Phase) -> bool;
    fn turn(&mut self, phase: Phase, step: &mut Step<'_>);
    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>);
    /// Handles the mail that waits for the system at `index`, which is this one.
    fn empty_mailbox(&mut self, index: usize, step: &mut Step<'_>);
    fn state(&self) -> Arc<dyn AnyState>;
    /// What it takes to another level, with the objects that `travellers` names.
    fn luggage(&self, travellers: Names<'_>) -> Option<Arc<dyn AnySaved>>;
    fn resume(&mut self, scheduler: &mut Scheduler);
    fn digest(&self) -> u64;
    fn describe(&self, object: Object<'_>, view: &mut ObjectView, world: World<'_>);
    fn query(&self, query: &Query, world: World<'_>) -> Answer;
    fn summary(&self, world: World<'_>) -> Value;
    fn is_settled(&self, world: World<'_>) -> bool;
    fn is_busy(&self, world: World<'_>) -> bool;
    fn ongoing(&self, world: World<'_>) -> Vec<Ongoing>;
}

/// A system's exact state.
pub(crate) trait AnyState: Send + Sync {
    fn system(&self) -> &'static str;
    /// Adds its system's name and version, and then itself, to `bytes`.
    fn encode(&self, bytes: Vec<u8>) -> Vec<u8>;
    fn refuse_nan(&self) -> Result<(), Place>;
    fn save(&self, names: Names<'_>) -> Arc<dyn AnySaved>;
    /// Takes what it can use from the system that runs in `world`.
    fn prepare(&mut self, world: World<'_>);
    fn restore(self: Arc<Self>, world: World<'_>) -> Arc<dyn AnySystem>;
}

/// A system's state by names.
pub(crate) trait AnySaved: Send + Sync {
    fn system(&self) -> &'static str;
    /// Adds itself to `bytes`, in MessagePack.
    fn encode(&self, bytes: &mut Vec<u8>);
    fn to_json(&self) -> Value;
    fn open(self: Arc<Self>, world: World<'_>, dropped: &mut dyn FnMut(&str, String)) -> Arc<dyn AnySystem>;
    /// See [`System::admit`]. `system` must be of its kind.
    fn join(&self, system: &mut dyn AnySystem, residents: Names<'_>, world: World<'_>) -> Result<(), String>;
}

pub(super) struct Started<S>(pub S);
pub(super) struct Exact<S: System>(pub S::State);
pub(super) struct ByName<S: System>(pub S::Saved);

impl dyn AnySystem {
    /// The system itself, which must be an `S`.
    pub(super) fn typed<S: System>(&mut self) -> &mut S {
        &mut (self as &mut dyn Any).downcast_mut::<Started<S>>().expect("a position stands for one system").0
    }
}

impl<S: System> Judge for Started<S> {
    fn judge(&self, store: &ActorStore, owner: ObjectRef<'_>, group: &Name, instigator: Option<ObjectId>) -> Judgement {
        let instigator = instigator.and_then(|id| store.get(id)).map(Object);
        Ok(self.0.can_execute(Object(owner), group, instigator).err().map(Arc::from))
    }
}

impl<S: System> AnySystem for Started<S> {
    fn has_turn(&self, phase: Phase) -> bool {
        self.0.has_turn(phase)
    }

    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {
        self.0.turn(phase, step);
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        self.0.notice(notice, context);
    }

    fn empty_mailbox(&mut self, index: usize, step: &mut Step<'_>) {
        let mut mailbox = std::mem::take(step.queues.mailbox::<S>(index));
        let context = &mut step.context();
        for (cause, object, mail) in mailbox.drain(..) {
            context.out.cause = cause;
            self.0.mail(object, mail, context);
        }
        // The mailbox's capacity is kept, with any mail that the system has sent to itself meanwhile.
        mailbox.append(step.queues.mailbox::<S>(index));
        *step.queues.mailbox::<S>(index) = mailbox;
    }

    fn state(&self) -> Arc<dyn AnyState> {
        Arc::new(Exact::<S>(self.0.state().into_owned()))
    }

    fn luggage(&self, travellers: Names<'_>) -> Option<Arc<dyn AnySaved>> {
        S::TRAVELS.then(|| Arc::new(ByName::<S>(S::save(&self.0.state(), travellers))) as Arc<dyn AnySaved>)
    }

    fn resume(&mut self, scheduler: &mut Scheduler) {
        self.0.resume(scheduler);
    }

    fn digest(&self) -> u64 {
        self.0.digest()
    }

    fn describe(&self, object: Object<'_>, view: &mut ObjectView, world: World<'_>) {
        self.0.describe(object, view, world);
    }

    fn query(&self, query: &Query, world: World<'_>) -> Answer {
        self.0.query(query, world)
    }

    fn summary(&self, world: World<'_>) -> Value {
        self.0.summary(world)
    }

    fn is_settled(&self, world: World<'_>) -> bool {
        self.0.is_settled(world)
    }

    fn is_busy(&self, world: World<'_>) -> bool {
        self.0.is_busy(world)
    }

    fn ongoing(&self, world: World<'_>) -> Vec<Ongoing> {
        self.0.ongoing(world).into_iter().map(|pair| pair.map(into_kind)).collect()
    }
}

impl<S: System> AnyState for Exact<S> {
    fn system(&self) -> &'static str {
        S::NAME
    }

    fn encode(&self, bytes: Vec<u8>) -> Vec<u8> {
        postcard::to_extend(&(S::NAME, S::VERSION, &self.0), bytes).expect(SAVEABLE)
    }

    fn refuse_nan(&self) -> Result<(), Place> {
        refuse_nan(&self.0)
    }

    fn save(&self, names: Names<'_>) -> Arc<dyn AnySaved> {
        Arc::new(ByName::<S>(S::save(&self.0, names)))
    }

    fn prepare(&mut self, world: World<'_>) {
        if let Some(running) = world.systems.get::<S>() {
            running.prepare(&mut self.0, world);
        }
    }

    fn restore(self: Arc<Self>, world: World<'_>) -> Arc<dyn AnySystem> {
        let state = Arc::try_unwrap(self).map_or_else(|shared| shared.0.clone(), |own| own.0);
        Arc::new(Started(S::restore(state, world)))
    }
}

impl<S: System> AnySaved for ByName<S> {
    fn system(&self) -> &'static str {
        S::NAME
    }

    fn encode(&self, bytes: &mut Vec<u8>) {
        rmp_serde::encode::write_named(bytes, &self.0).expect(SAVEABLE);
    }

    fn to_json(&self) -> Value {
        cuework_actors::protocol::as_printed(&self.0)
    }

    fn open(self: Arc<Self>, world: World<'_>, dropped: &mut dyn FnMut(&str, String)) -> Arc<dyn AnySystem> {
        let saved = Arc::try_unwrap(self).map_or_else(|shared| shared.0.clone(), |own| own.0);
        Arc::new(Started(S::open(saved, world, dropped)))
    }

    fn join(&self, system: &mut dyn AnySystem, residents: Names<'_>, world: World<'_>) -> Result<(), String> {
        system.typed::<S>().admit(self.0.clone(), residents, world)
    }
}

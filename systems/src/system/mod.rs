//! The trait that every system implements, built in or not, and what a system works with.

mod check;
mod context;
mod erased;
mod keys;
mod merge;
mod registry;
mod set;
mod step;
#[cfg(test)]
pub(crate) mod testing;
mod vocabulary;
mod world;

use std::borrow::Cow;
use std::fmt::Debug;

use cuework_actors::protocol::{ObjectId, hash_of};
use cuework_config::command::Query;
use cuework_config::{Name, TemplateId};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::state::Names;
pub use check::{Detect, KeyCheck, Tags};
pub use context::SystemContext;
pub(crate) use erased::{AnySaved, AnyState, AnySystem};
pub(crate) use keys::{KeyCompiler, KeySet, decode_keys, keys_of};
pub(crate) use registry::{Kind, all_kinds, host_protocols, kind_named};
pub use registry::{register, registered_name, registered_version};
pub(crate) use set::SystemSet;
pub use step::Step;
pub(crate) use step::{Handler, Queues};
pub use vocabulary::{SystemVocabulary, scene_schema};
pub(crate) use world::Reader;
pub use world::{Object, SceneRef, World};

use crate::protocol::{ObjectView, Reply};

/// Whether a command was carried out, or the `message` of its `command_failed`.
pub(crate) type Outcome = Result<(), String>;

/// The reply to a read, or why there is none.
pub(crate) type Answer = Result<Reply, String>;

/// The times in a step at which a system can have a turn, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// Before anything else.
    Begin,
    /// After the messages that were held over, and before the step's commands.
    Prepare,
    /// After the step's commands. Controllers and `onTick` run here. It is the last in which a verb can start.
    Decide,
    /// After groups and texts have played on. Animators run here.
    Advance,
    /// Agents, bodies and characters move here.
    Move,
    /// After everything has moved. Cameras are placed here.
    Follow,
    /// IK and particles run here.
    Finish,
    /// Voices play on, zones, focus and rules are tested, and scripts hear the step's events.
    Report,
}

/// What every system is told of objects.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// An object has been made by `spawn`.
    Spawned(Object<'a>),
    /// An object has been removed.
    Despawned(&'a Despawned),
    /// An object's Root has jumped.
    Teleported(Object<'a>),
    /// An object has been attached to another, or detached.
    Reparented(Object<'a>),
}

/// An object that no longer exists.
#[derive(Debug)]
pub struct Despawned {
    /// The id that it had. No later object has it.
    pub id: ObjectId,
    /// The name that it had. A later object may have that.
    pub name: Name,
    pub(crate) template: TemplateId,
}

/// A part of the simulation with state of its own, which it alone changes.
///
/// It reads the rest through a [`World`], and changes the rest by mail, commands and events. All that it does must follow
/// from those and from its state: no clock, no file, no order of a `HashMap`. Use `()` for each type that it has no use for.
#[allow(unused_variables)]
pub trait System: Sized + Send + Sync + 'static {
    /// In snake case. It is the key of its tables in a scene, and of its part in saves, logs and queries.
    const NAME: &'static str;

    /// Raise it when [`System::State`] is laid out otherwise, or the same commands would give another result.
    ///
    /// Saves of another version then open by [`System::Saved`], and logs replay without their hashes being checked.
    const VERSION: u32 = 1;

    /// False spares every verb the call of [`System::can_execute`].
    const CAN_VETO: bool = true;

    /// Whether its state goes along with `change_level`. False leaves all of it in each level.
    ///
    /// What [`System::save`] keeps under the name that [`Names`] gives goes or stays with that object. The rest goes along.
    const TRAVELS: bool = true;

    /// The table that the scene may have under its name.
    type Settings: DeserializeOwned + JsonSchema + Send + Sync + 'static;

    /// The table that an object may have under its name.
    type Keys: DeserializeOwned + JsonSchema + Send + Sync + 'static;

    /// What it can be told from outside, by keyframes and by scripts: an enum with `#[serde(tag = "cmd")]`.
    type Command;

    /// What other systems can send it.
    type Mail: Debug + Send + Sync + 'static;

    /// What it reports: an enum with `#[serde(tag = "event")]`.
    type Event: Serialize + JsonSchema + 'static;

    /// All that can affect a later step. It is stored without field names, so it cannot have tagged or flattened parts.
    type State: Clone + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The system's state by names, for a changed scene or a later version. The default is that of a scene's start.
    type Saved: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// What compiles its keys. A built-in system has its own, since its keys stand in nodes and states too.
    #[doc(hidden)]
    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::Tables::<Self>(std::marker::PhantomData))
    }

    /// Checks the table of an object or prefab as the scene loads, and compiles the [`Tags`] and [`Detect`] in it.
    fn check_keys(keys: &mut Self::Keys, check: &mut KeyCheck<'_>) {}

    /// Whether a scene uses it. By default, that is whether the scene or any object or prefab has its table.
    fn is_needed(scene: SceneRef<'_>) -> bool {
        scene.settings::<Self>().is_some() || scene.has_keys::<Self>()
    }

    /// Starts it for the objects of `world`, with whatever of `saved` still has a place.
    ///
    /// `dropped` is told of the rest, as an object and what of that, and gives `state_dropped`.
    fn open(saved: Self::Saved, world: World<'_>, dropped: &mut dyn FnMut(&str, String)) -> Self;

    /// A state by names. It is the inverse of [`System::open`].
    fn save(state: &Self::State, names: Names<'_>) -> Self::Saved;

    /// The system's state, for a snapshot.
    fn state(&self) -> Cow<'_, Self::State>;

    /// Starts it from a snapshot. It is the inverse of [`System::state`].
    fn restore(state: Self::State, world: World<'_>) -> Self;

    /// Takes in what it had in the last level for the objects that have come along, and for no object.
    ///
    /// `residents` names the other objects here. It fails, and changes nothing, if the two cannot be put together.
    #[doc(hidden)]
    fn admit(&mut self, arrivals: Self::Saved, residents: Names<'_>, world: World<'_>) -> Result<(), String> {
        let state = self.state();
        let (own, general) = (Self::save(&state, residents), Self::save(&state, residents.of_nobody()));
        drop(state);
        if let Some(saved) = merge::merge(&arrivals, &own, &general).map_err(|error| error.to_string())? {
            *self = Self::open(saved, world, &mut |_, _| {});
        }
        Ok(())
    }

    /// Has a command carried out. A built-in system may do more around that than its context allows.
    #[doc(hidden)]
    fn route(command: Self::Command, step: &mut Step<'_>) -> Result<(), String> {
        step.hand_to::<Self>(command)
    }

    /// Hands what it has worked out to a state from a file, which is about to take its place.
    #[doc(hidden)]
    fn prepare(&self, state: &mut Self::State, world: World<'_>) {}

    /// Tells the actors what follows from the state, once it has been opened or restored and before the next system is.
    #[doc(hidden)]
    fn resume(&mut self, scheduler: &mut cuework_actors::scheduler::Scheduler) {}

    /// The system's part of the hash. 0 adds nothing.
    fn digest(&self) -> u64 {
        hash_of(&*self.state())
    }

    /// Carries out a command. If it fails, it must have changed nothing.
    fn command(&mut self, command: Self::Command, context: &mut SystemContext<'_>) -> Result<(), String>;

    /// Handles mail about `object`, which may have been despawned since.
    fn mail(&mut self, object: ObjectId, mail: Self::Mail, context: &mut SystemContext<'_>) {}

    /// Hears that an object has come, gone or jumped.
    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {}

    /// False spares it a call of [`System::turn`].
    fn has_turn(&self, phase: Phase) -> bool {
        true
    }

    /// Does its work in one phase, inside [`Step::run`].
    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {}

    /// Vetoes a group of `object`, with the words of the refusal. Prompts ask too, so it may be asked many times.
    fn can_execute(&self, object: Object<'_>, group: &Name, instigator: Option<Object<'_>>) -> Result<(), String> {
        Ok(())
    }

    /// Adds what it knows of an object to the answer to a `query`.
    fn describe(&self, object: Object<'_>, view: &mut ObjectView, world: World<'_>) {}

    /// Answers a `query` that names it as the `system`.
    fn query(&self, query: &Query, world: World<'_>) -> Result<Reply, String> {
        Err(format!("`{}` has no query of its own; query an object", Self::NAME))
    }

    /// What the dashboard shows of it, if it has no query.
    fn summary(&self, world: World<'_>) -> serde_json::Value {
        serde_json::to_value(self.state()).unwrap_or_default()
    }

    /// Whether nothing but loops would go on in it without another command.
    fn is_settled(&self, world: World<'_>) -> bool {
        true
    }

    /// Whether the dashboard shows it as at work.
    fn is_busy(&self, world: World<'_>) -> bool {
        !self.is_settled(world)
    }

    /// For each thing that has begun and not ended, the event that began it and the one that would end it.
    ///
    /// A reload that ends one gives the second.
    fn ongoing(&self, world: World<'_>) -> Vec<[Self::Event; 2]> {
        Vec::new()
    }
}

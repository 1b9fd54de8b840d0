//! What a system can read.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_actors::text::TextActors;
use cuework_config::command::CommandFields;
use cuework_config::{Name, NodeIndex, Scene, Tick, Var};

use super::keys::{KeysOf, SettingsOf};
use super::{Answer, System, SystemSet};
use crate::protocol::{Command, Reply};

/// A scene, for the tables that it has for systems.
#[derive(Clone, Copy)]
pub struct SceneRef<'a>(pub(crate) &'a Scene);

/// The whole simulation, to read.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub(crate) store: &'a ActorStore,
    pub(crate) texts: &'a TextActors,
    pub(crate) systems: &'a SystemSet,
}

/// An object, to read.
#[derive(Clone, Copy)]
pub struct Object<'a>(pub(crate) ObjectRef<'a>);

/// Who answers the reads `R`.
pub(crate) trait Reader<R> {
    fn answer(world: World<'_>, read: R) -> Answer;
}

impl<'a> SceneRef<'a> {
    /// The scene's table for the system `S`, if it has one.
    pub fn settings<S: System>(self) -> Option<&'a S::Settings> {
        self.0.system_settings.get::<SettingsOf<S>>().map(|settings| &settings.0)
    }

    /// Whether any object or prefab has a table for the system `S`.
    pub fn has_keys<S: System>(self) -> bool {
        self.0.templates.iter().any(|template| template.keys::<KeysOf<S>>().is_some())
    }

    /// Steps a second.
    pub fn tick_rate(self) -> u32 {
        self.0.rate.0
    }

    /// Where every random stream starts.
    pub fn seed(self) -> u64 {
        self.0.seed
    }
}

impl<'a> World<'a> {
    /// The world's scene.
    pub fn scene(self) -> SceneRef<'a> {
        SceneRef(self.store.scene())
    }

    /// The object with this id, unless it has been despawned.
    pub fn get(self, id: ObjectId) -> Option<Object<'a>> {
        self.store.get(id).map(Object)
    }

    /// The object with this name, or a message that says what to do about there being none.
    pub fn named(self, name: &Name) -> Result<Object<'a>, String> {
        self.store.require(name).map(Object)
    }

    /// Every object, oldest first. It visits them all, so it is for starting a system and not for each step.
    pub fn objects(self) -> impl Iterator<Item = Object<'a>> {
        self.store.objects().map(Object)
    }

    /// Another system, if that has been started.
    #[inline]
    pub fn system<S: System>(self) -> Option<&'a S> {
        self.systems.get()
    }

    /// Answers a read, such as a `Raycast` or a `Query`. The system that asks is left out of the answer.
    pub fn read(self, read: &Command) -> Result<Reply, String> {
        match read.out_of_range_field() {
            Some(field) => Err(out_of_range(field)),
            None => read.answer(self),
        }
    }

    /// The number of steps that groups have played. It goes up between [`Phase::Decide`] and [`Phase::Advance`].
    ///
    /// [`Phase::Decide`]: super::Phase::Decide
    /// [`Phase::Advance`]: super::Phase::Advance
    pub fn tick(self) -> Tick {
        self.store.tick()
    }
}

pub(super) fn out_of_range(field: &str) -> String {
    format!("`{field}` must hold finite numbers between -1e9 and 1e9")
}

impl<'a> Object<'a> {
    /// The object's id, which no other object ever has.
    pub fn id(self) -> ObjectId {
        self.0.id
    }

    /// The object's name.
    pub fn name(self) -> &'a Name {
        self.0.name()
    }

    /// The object's table for the system `S`, if it has one.
    pub fn keys<S: System>(self) -> Option<&'a S::Keys> {
        self.0.template.keys::<KeysOf<S>>().map(|keys| &keys.0)
    }

    /// Where its Root is in the world, in metres.
    pub fn position(self) -> [f32; 3] {
        self.0.world(NodeIndex::ROOT).position.into()
    }

    /// One of its variables.
    pub fn var(self, name: &Name) -> Option<&'a Var> {
        self.0.vars().get(self.0.template.vars.get_index_of(name)?)
    }
}

//! What a system can read.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_actors::text::TextActors;
use cuework_config::command::CommandFields;
use cuework_config::{Name, NodeIndex, Scene, Tick, Var};

use super::keys::{KeysOf, SettingsOf};
use super::{Answer, Detect, System, SystemSet};
use crate::physics::{Character, Physics};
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
        self.all_keys::<S>().next().is_some()
    }

    /// The tables that objects and prefabs have for the system `S`. Objects that are alike share one.
    pub fn all_keys<S: System>(self) -> impl Iterator<Item = &'a S::Keys> {
        self.0.templates.iter().filter_map(|template| Some(&template.keys::<KeysOf<S>>()?.0))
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

    /// Whether an object is of one of these kinds. That never changes.
    pub fn detects(self, detect: &Detect, object: Object<'_>) -> bool {
        detect.kinds.iter().any(|kind| object.0.template.is(kind, &self.store.scene().tags))
    }

    /// How tall an object's character is now, standing or crouching.
    pub fn height(self, object: Object<'_>) -> Option<f32> {
        let character = object.0.template.keys::<Character>()?;
        Some(self.system::<Physics>().map_or(character.height, |physics| physics.stature(object.id(), character)))
    }

    /// Whether no solid collider lies between two points, other than of `viewer`, of what that holds, and of `seen`.
    pub fn is_in_view(self, [eye, point]: [[f32; 3]; 2], viewer: Object<'_>, seen: Object<'_>) -> bool {
        let line = [eye.into(), point.into()];
        !self.system::<Physics>().is_some_and(|physics| physics.hides(line, viewer.id(), seen.id()))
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
        self.store.world_tick()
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
        super::keys_of::<S>(self.0.template)
    }

    /// Where its Root is in the world, in metres.
    pub fn position(self) -> [f32; 3] {
        self.0.world(NodeIndex::ROOT).position.into()
    }

    /// Where a point of Root's space is in the world. The object faces along −Z of that space.
    pub fn point(self, local: [f32; 3]) -> [f32; 3] {
        self.0.world(NodeIndex::ROOT).point(local.into()).into()
    }

    /// The way that it faces in the world, of unit length.
    pub fn forward(self) -> [f32; 3] {
        let root = self.0.world(NodeIndex::ROOT);
        (root.rotation * glam::Vec3::NEG_Z * root.scale.z.signum()).into()
    }

    /// Whether its Root is enabled.
    pub fn is_enabled(self) -> bool {
        self.0.is_enabled(NodeIndex::ROOT)
    }

    /// One of its variables.
    pub fn var(self, name: &Name) -> Option<&'a Var> {
        self.0.vars().get(self.0.template.vars.get_index_of(name)?)
    }
}

//! What the systems add to the language of a scene.

use std::any::{Any, TypeId};

use crate::command::AnyCommand;
use crate::compile::{Builder, Compiler, KeyPlace, LevelKeys};
use crate::doc::{At, Doc};
use crate::{NodeDef, Problem, StateDef};

/// Compiles some of a scene's keys. The compiler calls each method in this order, with the table that it has got to.
#[allow(unused_variables)]
pub trait KeyHooks {
    /// What all levels share, before any object.
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {}

    /// A node of an object.
    fn node(&self, builder: &mut Builder<'_, '_>, node: &mut NodeDef, at: &At<'_>) {}

    /// An object whose nodes are known, and nothing else yet.
    fn after_nodes(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {}

    /// A state of that object.
    fn state(&self, builder: &mut Builder<'_, '_>, state: &mut StateDef, at: &At<'_>) {}

    /// The object, once its states, groups and cycles are known.
    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {}

    /// The object, once every system has compiled its keys.
    fn after_object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {}

    /// What all levels share, after every object.
    fn finish(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {}

    /// The top of each level's own file.
    fn level(&self, compiler: &mut Compiler<'_>, level: &mut LevelKeys, at: &At<'_>) {}
}

/// The keys and commands of the systems, which the compiler cannot name.
pub trait Vocabulary {
    /// The keys that the systems have in one kind of table.
    fn keys(&self, place: KeyPlace) -> &[&'static str];

    /// What compiles those, for each system.
    fn hooks(&self) -> &[&dyn KeyHooks];

    /// Whether the command called `name` must name an object.
    fn needs_object(&self, name: &str) -> bool;

    /// Decodes the command of a keyframe.
    fn decode_command(&self, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Box<dyn AnyCommand>>;
}

/// What the systems have compiled their keys to: at most one value of each type.
#[derive(Debug, Default)]
pub struct SystemKeys(Vec<(TypeId, Box<dyn Any + Send + Sync>)>);

impl SystemKeys {
    /// Adds a value of a type that it does not have yet.
    pub fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        debug_assert!(self.get::<T>().is_none(), "a key is compiled once");
        self.0.reserve_exact(1);
        self.0.push((TypeId::of::<T>(), Box::new(value)));
    }

    /// The value of this type, if there is one.
    #[inline]
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find(|(id, _)| *id == TypeId::of::<T>())?.1.downcast_ref()
    }

    /// The value of this type, which is added if there is none.
    pub fn get_or_default<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        if self.get::<T>().is_none() {
            self.insert(T::default());
        }
        self.get_mut().expect("it was just added")
    }

    /// [`SystemKeys::get`], to change.
    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.0.iter_mut().find(|(id, _)| *id == TypeId::of::<T>())?.1.downcast_mut()
    }
}

//! A whole scene.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Template;
use super::suffixes::Suffixes;
use crate::model::{Material, Table};
use crate::{Bundle, Faults, Name, Pattern, Placement, Rate};

index! {
    /// One of [`Scene::templates`].
    TemplateId
}
index! {
    /// One of [`Scene::states`].
    StateId
}
index! {
    /// One of [`Scene::materials`].
    MaterialId
}
index! {
    /// One of the `=Name` tags that objects carry.
    TagId
}

impl MaterialId {
    /// An empty name: the slot keeps what it has, which at first is the model's own material.
    pub const OWN: Self = Self(u32::MAX);
}

/// One level of a game, checked and compiled. All levels share their templates, so that any object can go to any of them.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The level's name.
    pub name: String,
    /// Its position in `levels`.
    pub level: u32,
    /// Every level of the game, the first first.
    pub levels: Arc<[LevelDef]>,
    /// What `join` spawns.
    pub players: Option<PlayersDef>,
    /// Its languages.
    pub locales: Arc<crate::Locales>,
    /// Steps a second.
    pub rate: Rate,
    /// Where every random stream starts.
    pub seed: u64,
    /// Every distinct kind of object.
    pub templates: Arc<[Template]>,
    /// What `spawn` can make, or why a prefab only works once an object has completed it.
    pub prefabs: Table<Result<Prefab, String>>,
    /// The objects at the start, in the order declared, each with the position of its parent in this list.
    pub objects: Vec<(Arc<Instance>, Option<u32>)>,
    /// Every spelling of a state that a node can be in.
    pub states: Vec<Name>,
    /// Their textures are paths in `bundle`.
    pub materials: Table<Material>,
    /// What `%` addresses look in.
    pub tags: Arc<TagIndex>,
    /// Every model that it draws or collides with.
    pub models: Vec<Arc<crate::asset::Model>>,
    /// The images of its materials and texts, by their paths in `bundle`.
    pub images: BTreeMap<String, crate::asset::Image>,
    /// Its objects' Lua files.
    pub scripts: Arc<[ScriptDef]>,
    /// What `play_montage` names.
    pub montages: Arc<Table<super::MontageDef>>,
    /// With their volumes at the start.
    pub buses: Table<f32>,
    /// By their paths in `bundle`.
    pub sounds: BTreeMap<Arc<str>, Arc<crate::asset::Sound>>,
    /// What objects and states emit.
    pub particles: Arc<Table<super::ParticleDef>>,
    /// What falls around the camera.
    pub weather: Option<crate::model::Weather>,
    /// How it is lit.
    pub picture: crate::model::Picture,
    /// Its texts.
    pub texts: Arc<crate::text::Library>,
    /// What `cuework explore` checks in the first level.
    pub exploration: Arc<super::Exploration>,
    /// Whether a navmesh is baked for it.
    pub has_navmesh: bool,
    /// What the systems have compiled the top-level keys to that all levels share.
    pub system_settings: Arc<crate::SystemKeys>,
    /// What they have compiled this level's own to.
    pub level_settings: Arc<crate::SystemKeys>,
    /// Doubtful wiring.
    pub warnings: Faults,
    /// The files that it came from.
    pub bundle: Bundle,
    /// Of `bundle`.
    pub fingerprint: u64,
    /// A hash of what the files say rather than of how they say it. It is part of a simulation's hash.
    pub semantic_hash: u64,
}

impl Scene {
    /// The template with this id.
    #[inline]
    pub fn template(&self, id: TemplateId) -> &Template {
        &self.templates[id.get()]
    }

    /// The name of a state.
    pub fn state(&self, id: StateId) -> &Name {
        &self.states[id.get()]
    }

    /// The name of a material, which is empty for [`MaterialId::OWN`].
    pub fn material(&self, id: MaterialId) -> Name {
        self.materials.get_index(id.get()).map(|(name, _)| name.clone()).unwrap_or_default()
    }
}

/// What a level declares, by which a save finds the template of an object that has come from there.
#[derive(Debug, Default)]
pub struct LevelDef {
    /// What `change_level` calls it.
    pub name: Name,
    /// Empty in a game of one level.
    pub objects: Table<TemplateId>,
    /// Empty in a game of one level.
    pub prefabs: Table<TemplateId>,
}

/// The objects that players get.
#[derive(Clone, Debug)]
pub struct PlayersDef {
    /// A prefab that has a controller.
    pub prefab: Name,
    /// Where they appear, as it was written.
    pub spawn: Option<Name>,
    /// `spawn`, if that is an address.
    pub address: Option<crate::tag::Address>,
}

/// A Lua file whose syntax is sound.
#[derive(Debug)]
pub struct ScriptDef {
    /// In the scene's bundle.
    pub path: String,
    /// With plain line ends.
    pub text: Arc<str>,
    /// Of `text`.
    pub hash: u64,
    /// Whether it may ask which keys are down, by `input.keyDown` or by a query.
    pub reads_keys: bool,
}

/// What tells one object from the others of its template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// Unique among the objects that exist.
    pub name: Name,
    /// Everything else about it.
    pub template: TemplateId,
    /// Root's `@Zero`.
    pub home: Placement,
}

/// Something that `spawn` can make.
#[derive(Clone, Debug)]
pub struct Prefab {
    /// What it makes.
    pub template: TemplateId,
    /// The object that copies hang under.
    pub parent: Option<Name>,
}

/// The `=Name` tags of every template's Root. They are all known at load, whatever is spawned later.
#[derive(Debug, Default)]
pub struct TagIndex {
    names: Table<Vec<TemplateId>>,
    /// Made for the first pattern that needs it.
    suffixes: OnceLock<Suffixes>,
    /// The matches of each plain name, and of each pattern that the scene uses.
    known: FxHashMap<Name, Box<[TagId]>>,
}

impl TagIndex {
    pub(crate) fn add(&mut self, name: &Name, template: TemplateId) -> TagId {
        let entry = self.names.entry(name.clone());
        let id = TagId::at(entry.index());
        entry.or_default().push(template);
        self.suffixes.take();
        self.known.insert(name.clone(), Box::new([id]));
        id
    }

    /// Works out a pattern's matches ahead of time. No tag may be added afterwards.
    pub(crate) fn remember(&mut self, pattern: &Pattern) {
        if let Cow::Owned(matches) = self.find(pattern) {
            self.known.insert(pattern.name().clone(), matches.into());
        }
    }

    /// The tags that fit `pattern`.
    pub fn find(&self, pattern: &Pattern) -> Cow<'_, [TagId]> {
        match self.known.get(pattern.name()) {
            Some(matches) => Cow::Borrowed(matches),
            None if !pattern.is_wild() => Cow::Borrowed(&[]),
            None => {
                let near = self.suffixes.get_or_init(|| Suffixes::new(self.names())).candidates(pattern);
                near.into_iter().map(TagId::at).filter(|&id| pattern.matches(self.name(id))).collect()
            }
        }
    }

    /// A tag as it was first declared.
    pub fn name(&self, id: TagId) -> &Name {
        self.names.get_index(id.get()).expect("a tag id indexes the scene's tags").0
    }

    /// Every tag, in the order of their ids.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &Name> {
        self.names.keys()
    }

    /// The templates that carry a tag.
    pub fn templates(&self, id: TagId) -> &[TemplateId] {
        &self.names[id.get()]
    }
}

//! A scene with what the systems work out from it once.

use std::any::TypeId;
use std::sync::Arc;

use cuework_config::{Faults, Instance, Name, Scene, TemplateId};

use crate::animation::Rig;
use crate::navigation::{BakedMap, NavmeshDef};
use crate::script::Callbacks;
use crate::system::{Kind, SceneRef, System, all_kinds};

/// One level of a game that is ready to run, from which the others can be reached. Clones share it.
#[derive(Clone)]
pub struct Level {
    /// The scene.
    pub scene: Arc<Scene>,
    pub(crate) navmesh: Option<Arc<BakedMap>>,
    /// For each of the scene's models that a node draws as a whole glTF file.
    pub(crate) rigs: Arc<[Option<Arc<Rig>>]>,
    pub(crate) callbacks: Callbacks,
    /// Every built-in system, and those of the host's that the scene uses, in the order of their turns.
    pub(crate) systems: Arc<[Listed]>,
    /// Every level, the first first.
    all: Arc<[Prepared]>,
}

/// What differs from one level to the next.
#[derive(Clone)]
struct Prepared {
    scene: Arc<Scene>,
    navmesh: Option<Arc<BakedMap>>,
    systems: Arc<[Listed]>,
}

/// A system that a scene can have.
#[derive(Clone, Copy)]
pub(crate) struct Listed {
    pub kind: &'static Kind,
    /// The kind's, which would otherwise cost a cache miss to compare.
    pub type_id: TypeId,
    /// Whether it is started with the scene.
    pub is_needed: bool,
}

impl Prepared {
    /// Bakes a level's navmesh, if it has one, and gives the warnings of that.
    fn new(mut scene: Scene) -> Result<(Self, Faults), Faults> {
        let list =
            |kind: &'static Kind| Listed { kind, type_id: kind.type_id, is_needed: (kind.is_needed)(SceneRef(&scene)) };
        let systems: Arc<[_]> =
            all_kinds().map(list).filter(|system| system.is_needed || system.kind.host.is_none()).collect();
        let of_host = systems.iter().map(|system| system.kind).filter(|kind| kind.host.is_some());
        scene.bundle.systems = of_host.map(|kind| (kind.name.to_owned(), kind.version)).collect();
        let scene = Arc::new(scene);
        let baked = match scene.level_settings.get::<NavmeshDef>() {
            Some(def) if def.is_for_visitors => {
                BakedMap::new(&scene, def).ok().map(|(map, _)| (map, Faults::default()))
            }
            def => def.map(|def| BakedMap::new(&scene, def)).transpose()?,
        };
        let (navmesh, warnings) = baked.unzip();
        Ok((Self { scene, navmesh: navmesh.map(Arc::new), systems }, warnings.unwrap_or_default()))
    }
}

impl Level {
    /// Prepares all the levels of a game, and gives the first.
    pub fn new(scenes: Vec<Scene>) -> Result<Self, Faults> {
        let (mut all, warnings): (Vec<_>, Vec<_>) = scenes.into_iter().map(Prepared::new).collect::<Result<_, _>>()?;
        let known = &mut Arc::get_mut(&mut all[0].scene).expect("the bake keeps nothing of the scene").warnings;
        for Faults { listed, omitted } in warnings {
            known.listed.extend(listed);
            known.omitted += omitted;
        }
        let Prepared { scene, navmesh, systems } = all[0].clone();
        Ok(Self { rigs: Rig::all(&scene), callbacks: Callbacks::new(&scene), scene, navmesh, systems, all: all.into() })
    }

    /// The level at this position.
    #[must_use]
    pub(crate) fn select(&self, index: u32) -> Self {
        let Prepared { scene, navmesh, systems } = self.all[index as usize].clone();
        Self {
            scene,
            navmesh,
            systems,
            rigs: self.rigs.clone(),
            callbacks: self.callbacks.clone(),
            all: self.all.clone(),
        }
    }

    /// The scene of the first level, which the game goes by.
    pub fn first(&self) -> &Arc<Scene> {
        &self.all[0].scene
    }

    /// The first level of the same game, in which only the systems whose names `keep` passes can start.
    #[must_use]
    pub(crate) fn with_only(&self, keep: impl Fn(&str) -> bool) -> Self {
        let thin = |level: &Prepared| {
            let systems = level.systems.iter().filter(|system| keep(system.kind.name)).copied().collect();
            Prepared { systems, ..level.clone() }
        };
        Self { all: self.all.iter().map(thin).collect(), ..self.clone() }.select(0)
    }

    /// The names of the levels that can be gone to, by position.
    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &Name> + Clone {
        self.levels.iter().map(|level| &level.name)
    }

    /// The scene of each level, the first first.
    pub fn scenes(&self) -> impl Iterator<Item = &Scene> + Clone {
        self.all.iter().map(|level| &*level.scene)
    }

    /// The objects that the levels declare.
    pub fn declared(&self) -> impl Iterator<Item = &Instance> + Clone {
        self.scenes().flat_map(|scene| &scene.objects).map(|(object, _)| &**object)
    }

    /// The complete prefabs of the levels.
    pub(crate) fn all_prefabs(&self) -> impl Iterator<Item = (&Name, TemplateId)> {
        let prefabs = self.scenes().flat_map(|scene| &scene.prefabs);
        prefabs.filter_map(|(name, prefab)| Some((name, prefab.as_ref().ok()?.template)))
    }

    /// Whether both are levels of the very same game.
    pub(crate) fn is_same_game(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.all, &other.all)
    }

    /// Whether a system is started with the scene.
    pub(crate) fn needs<S: System>(&self) -> bool {
        self.systems.iter().any(|system| system.type_id == TypeId::of::<S>() && system.is_needed)
    }

    /// Whether anything in it can give commands that the scene does not spell out: a script, or a system of the host's.
    pub(crate) fn has_free_commands(&self) -> bool {
        !self.scripts.is_empty() || self.systems[0].kind.host.is_some()
    }
}

impl std::ops::Deref for Level {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

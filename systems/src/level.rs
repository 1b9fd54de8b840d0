//! A scene with what the systems work out from it once.

use std::any::TypeId;
use std::sync::Arc;

use cuework_config::{Faults, Scene};

use crate::animation::Rig;
use crate::navigation::{BakedMap, NavmeshDef};
use crate::script::Callbacks;
use crate::system::{Kind, SceneRef, System, all_kinds};

/// A scene that is ready to run. Clones share it.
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
}

/// A system that a scene can have.
pub(crate) struct Listed {
    pub kind: &'static Kind,
    /// The kind's, which would otherwise cost a cache miss to compare.
    pub type_id: TypeId,
    /// Whether it is started with the scene.
    pub is_needed: bool,
}

impl Level {
    /// Packs the scene's clips, and bakes its navmesh if it has one.
    pub fn new(mut scene: Scene) -> Result<Self, Faults> {
        let list =
            |kind: &'static Kind| Listed { kind, type_id: kind.type_id, is_needed: (kind.is_needed)(SceneRef(&scene)) };
        let systems: Arc<[_]> =
            all_kinds().map(list).filter(|system| system.is_needed || system.kind.host.is_none()).collect();
        let of_host = systems.iter().map(|system| system.kind).filter(|kind| kind.host.is_some());
        scene.bundle.systems = of_host.map(|kind| (kind.name.to_owned(), kind.version)).collect();
        let mut scene = Arc::new(scene);
        let baked = scene.system_settings.get::<NavmeshDef>().map(|def| BakedMap::new(&scene, def)).transpose()?;
        let (navmesh, warnings) = baked.unzip();
        if let Some(Faults { listed, omitted }) = warnings {
            let all = &mut Arc::get_mut(&mut scene).expect("the bake keeps nothing of the scene").warnings;
            all.listed.extend(listed);
            all.omitted += omitted;
        }
        let rigs = Rig::all(&scene);
        Ok(Self { systems, rigs, callbacks: Callbacks::new(&scene), navmesh: navmesh.map(Arc::new), scene })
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

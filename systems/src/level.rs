//! A scene with what the systems work out from it once.

use std::sync::Arc;

use cuework_config::{Faults, Scene};

use crate::animation::Rig;
use crate::navigation::Navmesh;
use crate::script::Callbacks;

/// A scene that is ready to run. Clones share it.
#[derive(Clone)]
pub struct Level {
    /// The scene.
    pub scene: Arc<Scene>,
    pub(crate) navmesh: Option<Arc<Navmesh>>,
    /// For each of the scene's models that is glTF.
    pub(crate) rigs: Arc<[Option<Arc<Rig>>]>,
    pub(crate) callbacks: Callbacks,
}

impl Level {
    /// Packs the scene's clips, and bakes its navmesh if it has one.
    pub fn new(scene: Scene) -> Result<Self, Faults> {
        let scene = Arc::new(scene);
        let navmesh = scene.navmesh.as_ref().map(|(spec, place)| {
            Navmesh::bake(&scene, spec).map_err(|(message, help)| {
                let mut faults = place.clone();
                faults
                    .listed
                    .iter_mut()
                    .for_each(|fault| (fault.message, fault.help) = (message.clone(), help.to_owned()));
                faults
            })
        });
        let rigs = scene.models.iter().map(|model| model.has_joints.then(|| Arc::new(Rig::new(model)))).collect();
        Ok(Self { rigs, callbacks: Callbacks::new(&scene), navmesh: navmesh.transpose()?.map(Arc::new), scene })
    }
}

impl std::ops::Deref for Level {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

//! Hangs the objects of a save where `attach` and `detach` had left them.

use std::sync::Arc;

use cuework_config::{Mount, Name, NodeIndex};

use super::read::Reader;
use crate::protocol::{ObjectId, format};

impl Reader<'_> {
    fn position(&self, id: ObjectId) -> Option<usize> {
        self.objects.binary_search_by_key(&id, |actors| actors.object.id).ok()
    }

    /// Gives an object a parent, unless that is gone or hangs under it.
    fn hang(&mut self, index: usize, parent: Option<usize>, mount: Option<Mount>) -> Option<()> {
        let above = |&index: &usize| self.position(self.objects[index].object.parent?);
        let parent = parent.filter(|&parent| std::iter::successors(Some(parent), above).all(|above| above != index))?;
        self.objects[index].object.parent = Some(self.objects[parent].object.id);
        self.objects[index].object.set_mount(mount);
        Some(())
    }

    /// One whose parent or joint is gone goes back to where it is declared.
    pub fn attach(&mut self, present: &[(usize, &format::Object)]) {
        let mut hung = Vec::new();
        // All are taken off first, since two may have changed places.
        for &(index, saved) in present {
            let Some(format::Attachment { parent, joint, .. }) = &saved.attachment else { continue };
            let object = &mut self.objects[index].object;
            let declared = (object.parent.take(), object.extras().mount);
            object.set_mount(None);
            hung.extend(parent.as_ref().map(|parent| (index, saved, (parent, joint), declared)));
        }
        for (index, saved, (name, joint), (declared, declared_mount)) in hung {
            let mount = |parent| {
                joint
                    .as_ref()
                    .map_or(Some(Mount::default()), |joint| self.template(parent).mount(&Name::new(joint)).ok())
            };
            let (parent, mount) = self.find(name).and_then(|parent| Some((parent, mount(parent)?))).unzip();
            let is_loose = saved.attachment.as_ref().is_some_and(|attachment| attachment.is_loose);
            if self.hang(index, parent, mount.filter(|_| !is_loose)).is_none() {
                self.drop_state(&saved.name, format!("attachment to {name}"));
                self.hang(index, declared.and_then(|id| self.position(id)), declared_mount);
                let (scene, zero) = (self.scene, self.template(index).node(NodeIndex::ROOT).zero);
                let object = &mut self.objects[index].object;
                let instance = scene.objects.iter().find(|(instance, _)| instance.name == *object.name());
                Arc::make_mut(&mut object.instance).home = instance.map_or(zero, |(instance, _)| instance.home);
                object.nodes[0].altered.set_posture(None);
            }
        }
    }
}

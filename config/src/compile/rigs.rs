//! The models that can be posed, and the hidden nodes by which groups drive their joints.

use super::builder::Builder;
use crate::doc::At;
use crate::model::Object;
use crate::{Code, Drawn, Look, Name, NodeDef, NodeIndex, Placement, suggest};

impl Object {
    /// The first of its keys that needs a model to pose.
    pub(super) fn posing_key(&self) -> Option<&'static str> {
        let keys = [
            ("animator", self.animator.is_some()),
            ("layers", !self.layers.is_empty()),
            ("ik", self.ik.is_some()),
            ("bulges", !self.bulges.is_empty()),
            ("bone_groups", !self.bone_groups.is_empty()),
        ];
        keys.into_iter().find(|&(_, is_written)| is_written).map(|(key, _)| key)
    }
}

impl Builder<'_, '_> {
    /// Gives a handle to each joint of each model that might be posed. Scenery that nothing can pose pays nothing.
    ///
    /// Others can reach the joints of an object that `is_tagged`.
    pub fn rigs(&mut self, is_tagged: bool) {
        let is_wanted = !self.spec.groups.is_empty() || is_tagged || self.spec.posing_key().is_some();
        for node in self.template.node_indices() {
            let Some(model) = self.template.node(node).skeleton().map(|drawn| drawn.model.clone()) else { continue };
            if !is_wanted && model.clips.is_empty() && model.skins.is_empty() {
                continue;
            }
            let (first, owner) = (self.template.nodes.len(), self.template.node_name(node).clone());
            for ((name, joint), index) in model.nodes.iter().zip(0..) {
                let handle = NodeDef {
                    parent: Some(joint.parent.map_or(node, |parent| NodeIndex::at(first + parent as usize))),
                    handle_of: Some((node, index)),
                    ..NodeDef::bare(joint.rest.into())
                };
                let mut names = (0..).map(|tail| Name::from(format!("{owner}/{name}{}", "/".repeat(tail))));
                let name = names.find(|name| !self.template.nodes.contains_key(name)).unwrap_or_default();
                self.template.nodes.insert(name, handle);
            }
            for &joint in &model.order {
                let handle = first + joint as usize;
                self.template.nodes[handle].depth =
                    self.template.nodes[handle].parent.map_or(0, |above| self.template.node(above).depth + 1);
            }
            self.template.nodes[node.get()].handles = Some(NodeIndex::at(first));
            self.template.rigs.push(node);
        }
    }

    /// The node whose model the object's `animator` and the rest are about, if it has any of them.
    pub fn main_rig(&mut self, at: &At<'_>) -> Option<(NodeIndex, Drawn)> {
        let (key, template) = (self.spec.posing_key()?, &self.template);
        let named = self.spec.animator.as_ref().and_then(|animator| animator.node.as_ref());
        let found = match named {
            Some(name) => template.node_named(name).filter(|node| template.rigs.contains(node)),
            None => template.main_rig(),
        };
        // A mesh that could not be read has been reported.
        if found.is_none() && !self.has_lost_mesh {
            let rigs = template.rigs.iter().map(|&node| template.node_name(node).as_str());
            let help = suggest(named.map_or("", Name::as_str), rigs, "give it a `mesh` that is a whole glTF file");
            let cause = match named {
                Some(name) if template.node_named(name).is_none() => format!("there is no node `{name}`"),
                Some(name) => format!("the node `{name}` has no glTF mesh for `{key}` to pose"),
                None => format!("this object has no glTF mesh for `{key}` to pose"),
            };
            self.refuse(Code::MissingKey, at.key(key).key_span(), cause, help);
        }
        found.zip(found.and_then(|node| self.template.node(node).mesh.clone()))
    }
}

impl NodeDef {
    fn bare(zero: Placement) -> Self {
        Self {
            parent: None,
            depth: 0,
            zero,
            look: Look { visible: true, enabled: true, materials: Default::default(), glow: None },
            initial_state: None,
            markers: Vec::new(),
            marks: Vec::new(),
            shape: None,
            mesh: None,
            bounds: None,
            light: None,
            camera: None,
            solid: None,
            is_movable: false,
            handles: None,
            handle_of: None,
        }
    }
}

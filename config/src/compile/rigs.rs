//! The models that can be posed, and the hidden nodes by which groups drive their joints.

use super::builder::Builder;
use crate::{Look, Name, NodeDef, NodeIndex, Placement, SystemKeys};

impl Builder<'_, '_> {
    /// Gives a handle to each joint of each model that might be posed. Scenery that nothing can pose pays nothing.
    ///
    /// Others can reach the joints of an object that `is_tagged`.
    pub(super) fn rigs(&mut self, is_tagged: bool) {
        let is_wanted = !self.spec.groups.is_empty() || is_tagged || self.wants_joints;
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
            is_solid: false,
            is_constrained: false,
            body: None,
            system_keys: SystemKeys::default(),
            is_movable: false,
            is_moved_by_zone: false,
            handles: None,
            handle_of: None,
        }
    }
}

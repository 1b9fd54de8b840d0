//! The joints of an object's models: the hidden nodes by which groups drive them, and the keys that name them.

use std::sync::Arc;

use super::builder::Builder;
use crate::doc::At;
use crate::model::{self, Table};
use crate::{Code, Drawn, Look, Mount, Name, NodeDef, NodeIndex, Pattern, Placement, SystemKeys};

impl Builder<'_, '_> {
    /// Gives a handle to each joint of each model that might be posed. Scenery that nothing can pose pays nothing.
    ///
    /// Others can reach the joints of an object that `is_tagged`.
    pub(super) fn rigs(&mut self, is_tagged: bool, hidden: &[(NodeIndex, u32)]) {
        let is_wanted = !self.spec.groups.is_empty() || is_tagged || self.wants_joints || !hidden.is_empty();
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
        for &(node, joint) in hidden {
            if let Some(first) = self.template.node(node).handles {
                self.template.nodes[first.get() + joint as usize].look.visible = false;
            }
        }
    }

    /// What a node's `parent_joint` means. If the node has a `parent`, it is a joint of that one's mesh.
    pub(super) fn own_mount(&mut self, name: &Name, parent: Option<NodeIndex>, at: &At<'_>) -> Option<Mount> {
        let full = parent.map_or(name.clone(), |node| format!("{}/{name}", self.template.node_name(node)).into());
        let found = self.template.mount(&full);
        if found.is_err() && !self.has_lost_mesh {
            let whose = parent.map_or("this object".to_owned(), |node| format!("`{}`", self.template.node_name(node)));
            let help = self.template.mount(name).err().unwrap_or_else(|| "take `parent` out".to_owned());
            self.refuse(Code::UnknownName, at.span(), format!("{whose} has no joint `{name}`"), help);
        }
        found.ok()
    }

    /// The joints that a node's `hidden_parts` names.
    pub(super) fn hidden_parts(&mut self, node: NodeIndex, spec: &model::Node, at: &At<'_>) -> Vec<(NodeIndex, u32)> {
        let Some(Drawn { path, model, .. }) = self.template.node(node).skeleton().cloned() else {
            if !spec.hidden_parts.is_empty() && !self.has_lost_mesh {
                let (span, help) =
                    (at.key("hidden_parts").key_span(), "write it beside a `mesh` that is a whole glTF file");
                self.refuse(Code::MissingKey, span, "this node has no model with parts to hide", help);
            }
            return Vec::new();
        };
        let mut hidden = Vec::new();
        for (index, name) in spec.hidden_parts.iter().enumerate() {
            let (pattern, span) = (Pattern::new(name.as_str()), at.key("hidden_parts").item(index).span());
            let known = hidden.len();
            hidden
                .extend((0..).zip(model.nodes.keys()).filter(|(_, part)| pattern.matches(part)).map(|(part, _)| part));
            if hidden.len() == known {
                hidden.extend(self.compiler.find(&model.nodes, name, span, &format!("`{path}` has no node")));
            }
        }
        hidden.into_iter().map(|joint| (node, joint)).collect()
    }

    /// Tells each imported node that has a skin which nodes are its joints. Root stands for those of other objects.
    pub(super) fn link_skins(&mut self, imported: &Table<Drawn>) {
        let is_skinned = |part: &Drawn| part.part.is_some_and(|index| part.model.nodes[index as usize].skin.is_some());
        let Some(Drawn { model, .. }) = imported.values().find(|part| is_skinned(part)) else { return };
        let own: Vec<_> =
            imported.iter().filter_map(|(name, part)| Some((self.template.node_named(name)?, part))).collect();
        let mut nodes = vec![NodeIndex::ROOT; model.nodes.len()];
        for (node, index) in own.iter().filter_map(|(node, part)| Some((*node, part.part?))) {
            nodes[index as usize] = node;
        }
        let nodes: Arc<[NodeIndex]> = nodes.into();
        for (node, part) in own.into_iter().filter(|(_, part)| is_skinned(part)) {
            let def = &mut self.template.nodes[node.get()];
            if def.mesh.as_ref().is_some_and(|drawn| (drawn.id, drawn.part) == (part.id, part.part)) {
                def.skin_nodes = Some(nodes.clone());
            }
        }
    }
}

impl NodeDef {
    fn bare(zero: Placement) -> Self {
        Self {
            parent: None,
            joint: None,
            depth: 0,
            zero,
            look: Look { visible: true, enabled: true, materials: Default::default(), glow: None },
            initial_state: None,
            markers: Vec::new(),
            marks: Vec::new(),
            shape: None,
            mesh: None,
            skin_nodes: None,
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

//! The joints of a template's models, and what hangs on them.

use glam::{Mat4, Vec3};
use serde::{Deserialize, Serialize};

use super::{NodeIndex, Template};
use crate::{Name, Transform, suggest};

/// The part of an object that something hangs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mount {
    /// The node.
    pub node: NodeIndex,
    /// A joint of that node's model.
    pub joint: Option<u32>,
}

/// The space of what hangs on a joint with this matrix, within the model's. `unit` is the joint's scale at rest.
///
/// That scale is left out, so that a torch keeps its size on a rig that was exported in centimetres.
pub fn socket_of(matrix: &Mat4, unit: Vec3) -> Transform {
    let (scale, rotation, position) = matrix.to_scale_rotation_translation();
    let socket = Transform { position, rotation: rotation.normalize(), scale: scale / unit };
    let is_sound = socket.rotation.is_finite() && socket.scale.is_finite() && position.is_finite();
    match is_sound {
        // Rounding must not have colliders built anew in every step.
        true if socket.scale.abs_diff_eq(Vec3::ONE, 1e-4) => Transform { scale: Vec3::ONE, ..socket },
        true => socket,
        false => {
            Transform { position: if position.is_finite() { position } else { Vec3::ZERO }, ..Transform::IDENTITY }
        }
    }
}

impl Template {
    /// Whether a node is a handle whose world pose is worked out only when it is asked for, which without groups is seldom.
    pub fn is_detached(&self, node: NodeIndex) -> bool {
        !self.rigs.is_empty() && self.groups.is_empty() && self.node(node).handle_of.is_some()
    }

    /// The handle of a joint of a node's model. With wildcards, the first that fits.
    pub fn handle(&self, node: NodeIndex, joint: &Name) -> Option<NodeIndex> {
        let (def, joints) = (self.node(node), &self.node(node).skeleton()?.model.nodes);
        let joint = joints.get_index_of(joint).or_else(|| {
            let pattern = Some(crate::Pattern::new(joint.as_str())).filter(crate::Pattern::is_wild)?;
            joints.keys().position(|name| pattern.matches(name))
        })?;
        def.handles.map(|first| NodeIndex::at(first.get() + joint))
    }

    /// The node whose joints are the object's: the animator's, else the first with a skin or clips, else any glTF mesh.
    pub fn main_rig(&self) -> Option<NodeIndex> {
        let models = || self.declared_nodes().filter_map(|node| Some((node, &self.node(node).skeleton()?.model)));
        let found =
            || models().find(|(_, model)| !model.skins.is_empty() || !model.clips.is_empty()).or(models().next());
        self.animator.as_ref().map(|animator| animator.node).or_else(|| found().map(|(node, _)| node))
    }

    /// What a `parent_joint` means on an object of this template, or the remedy for its meaning nothing.
    ///
    /// It is a joint of the main rig or else of any mesh, `Node/Joint`, or a node.
    pub fn mount(&self, name: &Name) -> Result<Mount, String> {
        let meshes = || {
            let nodes = self.main_rig().into_iter().chain(self.declared_nodes());
            nodes.filter_map(|node| Some((node, &self.node(node).skeleton()?.model.nodes)))
        };
        let on_joint = |(node, joint): (NodeIndex, usize)| Mount { node, joint: Some(joint as u32) };
        let plain = || meshes().find_map(|(node, joints)| Some((node, joints.get_index_of(name)?)));
        let qualified = || {
            let (node, joint) = name.as_str().split_once('/')?;
            let node = self.node_named(&node.into())?;
            Some((node, self.node(node).skeleton()?.model.nodes.get_index_of(&Name::new(joint))?))
        };
        let found = plain().or_else(qualified).map(on_joint);
        found.or_else(|| Some(Mount { node: self.node_named(name)?, joint: None })).ok_or_else(|| {
            let known = meshes().take(1).flat_map(|(_, joints)| joints.keys()).chain(self.node_names());
            suggest(name.as_str(), known.map(Name::as_str), "name a joint of its glTF mesh, or one of its nodes")
        })
    }

    /// What its `parent_joint`, if it has one, means on a parent.
    pub fn mount_on(&self, parent: &Self) -> Option<Result<Mount, String>> {
        self.parent_joint.as_ref().map(|name| parent.mount(name))
    }

    /// A name that [`Template::mount`] takes back, unless it is plainly Root.
    pub fn mount_name(&self, mount @ Mount { node, joint }: Mount) -> Option<Name> {
        let Some((drawn, joint)) = self.node(node).skeleton().zip(joint) else {
            return (node != NodeIndex::ROOT).then(|| self.node_name(node).clone());
        };
        let plain = drawn.model.name(joint);
        Some(if self.mount(plain) == Ok(mount) {
            plain.clone()
        } else {
            format!("{}/{plain}", self.node_name(node)).into()
        })
    }

    /// The space of what hangs on a mount within that of its node, while the model is at rest.
    pub fn socket_at_rest(&self, Mount { node, joint }: Mount) -> Transform {
        let matrix = self.node(node).skeleton().zip(joint).map(|(drawn, joint)| drawn.model.rest_matrix(joint));
        matrix.map_or(Transform::IDENTITY, |matrix| socket_of(&matrix, matrix.to_scale_rotation_translation().0))
    }
}

//! How the parts of a model are drawn: which are hidden, which have other materials, and where an imported skin's joints are.

use cuework_actors::protocol::ModelPose;
use cuework_actors::store::ObjectRef;
use cuework_config::NodeIndex;
use cuework_config::asset::Model;
use glam::Mat4;

/// For each node of the model that `node` draws, whether it and all above it are visible and enabled.
pub(crate) fn shown_parts(owner: ObjectRef<'_>, node: NodeIndex, model: &Model) -> Vec<bool> {
    let mut shown = vec![true; model.nodes.len()];
    let Some(first) = owner.template.node(node).handles else { return shown };
    for &joint in &model.order {
        let (look, parent) = (owner.look(NodeIndex(first.0 + joint)), model.nodes[joint as usize].parent);
        shown[joint as usize] = look.visible && look.enabled && parent.is_none_or(|parent| shown[parent as usize]);
    }
    shown
}

/// Adds to a pose the looks of its model's parts.
pub(super) fn dress(pose: &mut ModelPose, owner: ObjectRef<'_>, node: NodeIndex, model: &Model) {
    let Some(first) = owner.template.node(node).handles else { return };
    for (joint, is_shown) in (0..).zip(shown_parts(owner, node, model)) {
        let materials = &owner.look(NodeIndex(first.0 + joint)).materials;
        pose.hidden.extend((!is_shown).then_some(joint));
        pose.materials.extend((!materials.is_empty()).then(|| (joint, materials.clone())));
    }
}

/// For an imported node with a skin: each node of its file in its space, wherever the object has that one now.
pub(super) fn imported_skin(owner: ObjectRef<'_>, node: NodeIndex) -> Option<Vec<Mat4>> {
    let (def, template) = (owner.template.node(node), owner.template);
    let (nodes, drawn) = def.skin_nodes.as_ref().zip(def.mesh.as_ref())?;
    let skin = &drawn.model.skins[drawn.model.nodes[drawn.part? as usize].skin? as usize];
    // Within the object, so that no precision is lost far from the origin.
    let within = |node: NodeIndex| {
        let below_root = template.lineage(node).take_while(|&above| above != NodeIndex::ROOT);
        below_root.fold(Mat4::IDENTITY, |below, above| owner.local(above).matrix() * below)
    };
    let inverse = Some(within(node).inverse()).filter(Mat4::is_finite).unwrap_or(Mat4::IDENTITY);
    let mut matrices = vec![Mat4::IDENTITY; nodes.len()];
    for &(joint, _) in &skin.joints {
        matrices[joint as usize] = inverse * within(nodes[joint as usize]);
    }
    Some(matrices)
}

//! Joints that a rig does not hang where its clips need them, such as feet that were IK controls beside the legs.

use cuework_config::Transform;
use cuework_config::asset::Model;
use glam::Vec3;

use super::super::pose::Pose;
use super::globals;

/// A pose within `space`, but with a scale of its own.
fn within(space: &Transform, world: &Transform, scale: Vec3) -> Transform {
    Transform { position: space.local_point(world.position), rotation: space.local_rotation(world.rotation), scale }
}

/// A copy of `target` in which each joint that floats above its place in the source's hierarchy hangs in that place.
pub(super) fn rehung(source: &Model, target: &Model, sources: &[Option<u32>]) -> Model {
    let (mut model, mut targets) = (target.clone(), vec![None; source.nodes.len()]);
    let rest = globals(&Pose::at_rest(target), target, &Transform::IDENTITY);
    for (joint, from) in (0..).zip(sources).filter_map(|(joint, from)| Some((joint, (*from)?))) {
        targets[from as usize] = Some(joint);
    }
    for (from, joint) in source.order.iter().filter_map(|&from| Some((from, targets[from as usize]?))) {
        let Some(wanted) = source.lineage(from).skip(1).find_map(|above| targets[above as usize]) else { continue };
        let is_above = |above: u32| model.lineage(wanted).any(|joint| joint == above);
        let known = model.lineage(joint).skip(1).find(|&above| sources[above as usize].is_some());
        if known != Some(wanted) && known.is_none_or(is_above) && !is_above(joint) {
            let (space, world) = (&rest[wanted as usize], &rest[joint as usize]);
            let local = within(space, world, world.scale / space.scale);
            let node = &mut model.nodes[joint as usize];
            (node.parent, node.rest) =
                if local.scale.is_finite() { (Some(wanted), local) } else { (node.parent, node.rest) };
        }
    }
    let mut order = std::mem::take(&mut model.order);
    if model.nodes.values().zip(target.nodes.values()).any(|(new, old)| new.parent != old.parent) {
        order.sort_by_cached_key(|&joint| model.lineage(joint).count());
    }
    Model { order, ..model }
}

/// Turns a pose of a [`rehung`] model into the same pose of the `original`.
pub(super) fn restore(pose: &mut Pose, rehung: &Model, original: &Model) {
    let mut all = None;
    for (joint, (new, old)) in (0..).zip(rehung.nodes.values().zip(original.nodes.values())) {
        if new.parent != old.parent {
            let all = all.get_or_insert_with(|| globals(pose, rehung, &Transform::IDENTITY));
            let space = old.parent.map_or(Transform::IDENTITY, |parent| all[parent as usize]);
            pose.set(joint, &within(&space, &all[joint as usize], old.rest.scale));
        }
    }
}

//! The overlays of what objects notice, and of where they are going.

use cuework_actors::protocol::DrawList;
use cuework_actors::store::ObjectRef;
use cuework_config::NodeIndex;
use glam::Vec3;

use super::overlays::{BLUE, CYAN, GREEN, ORANGE, RED, VIOLET, YELLOW, wireframe};
use super::wireframe::Wireframe;
use crate::hearing::Hearing;
use crate::navigation::Navigation;
use crate::sight::Sight;
use crate::system::{Object, World};

/// Metres above the ground, where a line does not hide in the floor.
const LIFT: Vec3 = Vec3::new(0.0, 0.05, 0.0);

pub(super) fn zones(owner: ObjectRef<'_>, world: World<'_>, frame: &mut DrawList) {
    let color = if owner.occupants().is_empty() { VIOLET } else { GREEN };
    for (shape, space) in crate::senses::zone_shapes(world.store, owner) {
        Wireframe { frame, space, color }.shape(shape, Vec3::ZERO);
    }
}

pub(super) fn senses(owner: ObjectRef<'_>, world: World<'_>, frame: &mut DrawList) {
    let (object, root) = (Object(owner), owner.world(NodeIndex::ROOT).position);
    if let Some(range) = object.keys::<Hearing>().map(|keys| keys.range()) {
        wireframe(frame, BLUE).circle(root + LIFT, [Vec3::X * range, Vec3::Z * range]);
    }
    let Some((keys, sight)) = object.keys::<Sight>().zip(world.system::<Sight>()) else { return };
    let (eye, seen) = (keys.eye_of(object, world), sight.seen(owner.id));
    let color = if seen.is_empty() { YELLOW } else { RED };
    wireframe(frame, color).cone(eye, object.forward().into(), keys.angle, keys.range);
    for other in seen.iter().filter_map(|(id, _)| world.store.get(*id)) {
        wireframe(frame, RED).line(eye, other.world(NodeIndex::ROOT).position);
    }
}

pub(super) fn routes(owner: ObjectRef<'_>, world: World<'_>, frame: &mut DrawList) {
    let agent = world.system::<Navigation>().and_then(|navigation| navigation.view(owner, world.store));
    let Some(agent) = agent.filter(|agent| agent.moving || agent.gave_up.is_some()) else { return };
    let color = match (&agent.gave_up, &agent.held_up) {
        (Some(_), _) => RED,
        (None, Some(_)) => ORANGE,
        (None, None) => CYAN,
    };
    let corners = [owner.world(NodeIndex::ROOT).position].into_iter().chain(agent.path.iter().map(|&at| at.into()));
    let (corners, mut wireframe) = (Vec::from_iter(corners.map(|corner| corner + LIFT)), wireframe(frame, color));
    wireframe.diamond(corners[corners.len() - 1], 0.15);
    wireframe.path(corners);
}

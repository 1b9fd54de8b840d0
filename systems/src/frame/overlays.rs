//! The debug overlays, as lines and labels.

use cuework_actors::inspect::Motion;
use cuework_actors::protocol::{DrawList, NodeRef, Overlay};
use cuework_actors::store::{ActorStore, Colliders, ObjectRef};
use cuework_config::authoring::role_color;
use cuework_config::model::Shape;
use cuework_config::{Bounds, NodeIndex, Transform};
use glam::Vec3;

use super::wireframe::Wireframe;
use crate::animation::Animation;
use crate::navigation::Navigation;
use crate::physics::{Character, Constraint, ConstraintKind, Form, Physics, Solid, constraints_of};
use crate::system::World;

pub(super) const GREEN: Vec3 = Vec3::new(0.1, 0.9, 0.15);
pub(super) const RED: Vec3 = Vec3::new(1.0, 0.08, 0.06);
pub(super) const BLUE: Vec3 = Vec3::new(0.15, 0.5, 1.0);
pub(super) const YELLOW: Vec3 = Vec3::new(1.0, 0.8, 0.05);
pub(super) const ORANGE: Vec3 = Vec3::new(1.0, 0.35, 0.03);
pub(super) const CYAN: Vec3 = Vec3::new(0.05, 0.85, 0.9);
pub(super) const VIOLET: Vec3 = Vec3::new(0.75, 0.25, 1.0);
/// Metres across a mark.
const MARK: f32 = 0.05;
/// Metres from a constraint's anchor at which its axis and limits are drawn.
const REACH: f32 = 0.3;

pub(super) fn wireframe(frame: &mut DrawList, color: Vec3) -> Wireframe<'_> {
    Wireframe { frame, space: Transform::IDENTITY, color }
}

/// The box around what a node and those under it draw, in that node's space.
fn extent(top: NodeRef, space: &Transform, store: &ActorStore) -> Option<Bounds> {
    let corners = store
        .subtree(top)
        .into_iter()
        .filter_map(|(owner, node)| Some((owner.template.node(node).bounds?, owner.world(node))));
    let corners = corners.flat_map(|(bounds, world)| bounds.corners().map(|corner| world.point(corner)));
    corners.map(|corner| Bounds::around(space.local_point(corner), Vec3::ZERO)).reduce(Bounds::union)
}

/// `viewer` is the instigator that gates are judged with.
pub(super) fn draw(
    overlay: Overlay,
    all: &[ObjectRef<'_>],
    viewer: Option<ObjectRef<'_>>,
    world: World<'_>,
    frame: &mut DrawList,
) {
    let store = world.store;
    if let Some(navigation) = world.system::<Navigation>().filter(|_| overlay == Overlay::Navmesh) {
        for (corners, is_passage) in navigation.polygons() {
            let outline = corners.iter().chain(corners.first()).map(|corner| *corner + Vec3::Y * 0.02);
            wireframe(frame, if is_passage { ORANGE } else { CYAN }).path(outline);
        }
        for ends in all.iter().flat_map(|&owner| Navigation::shortcuts(owner)) {
            wireframe(frame, ORANGE).path(ends);
        }
    }
    for &owner in all.iter().filter(|owner| owner.is_enabled(NodeIndex::ROOT)) {
        match overlay {
            Overlay::Bounds => bounds(owner, store, frame),
            Overlay::Points => points(owner, viewer, store, frame),
            Overlay::ViewCone => view_cone(owner, frame),
            Overlay::LineOfSight => lines_of_sight(owner, all, world, frame),
            Overlay::Gates | Overlay::Tags => wires(owner, overlay == Overlay::Gates, viewer, store, frame),
            Overlay::Colliders => colliders(owner, world, frame),
            Overlay::Constraints => constraints(owner, world, frame),
            Overlay::Skeleton => skeletons(owner, world, frame),
            Overlay::Zones => super::senses::zones(owner, world, frame),
            Overlay::Senses => super::senses::senses(owner, world, frame),
            Overlay::Routes => super::senses::routes(owner, world, frame),
            Overlay::Paths | Overlay::Ghosts => {
                store
                    .motions(owner)
                    .iter()
                    .for_each(|motion| draw_motion(motion, overlay == Overlay::Paths, store, frame));
            }
            _ => {}
        }
    }
}

fn lines_of_sight(viewer: ObjectRef<'_>, all: &[ObjectRef<'_>], world: World<'_>, frame: &mut DrawList) {
    let store = world.store;
    let Some(((eye, _), spec)) = viewer.eye().zip(viewer.template.interactor.as_ref()) else { return };
    for &owner in all.iter().filter(|owner| owner.id != viewer.id && !owner.template.points.is_empty()) {
        for (_, point) in store.points(owner).into_iter().filter(|&(_, point)| point.distance(eye) <= spec.range) {
            wireframe(frame, if world.systems.hides([eye, point], viewer.id, owner.id) { RED } else { GREEN })
                .line(eye, point);
        }
    }
}

fn skeletons(owner: ObjectRef<'_>, world: World<'_>, frame: &mut DrawList) {
    let (store, Some(animation)) = (world.store, world.system::<Animation>()) else { return };
    for (&node, posed) in
        owner.template.rigs.iter().filter_map(|node| Some((node, animation.posed(owner, *node, store)?)))
    {
        let (mut wireframe, at) = (Wireframe { frame, space: owner.world(node), color: YELLOW }, |joint: u32| {
            posed.matrices[joint as usize].w_axis.truncate()
        });
        let is_bone = |joint: u32| {
            posed.model.skins.is_empty()
                || posed.model.skins.iter().any(|skin| skin.joints.iter().any(|bound| bound.0 == joint))
        };
        for (joint, parent) in (0..)
            .zip(posed.model.nodes.values())
            .filter_map(|(joint, def)| Some((joint, def.parent.filter(|&parent| is_bone(parent))?)))
        {
            wireframe.line(at(parent), at(joint));
            wireframe.diamond(at(parent), 0.08 * at(parent).distance(at(joint)));
        }
        let bulges = owner.template.animator.iter().filter(|def| def.node == node).flat_map(|def| def.bulges.values());
        let shown = bulges.filter(|def| def.motion.shows_trigger).filter_map(|def| def.motion.trigger.as_ref());
        let space = std::mem::replace(&mut wireframe.space, Transform::IDENTITY);
        wireframe.color = RED;
        shown.for_each(|&(joint, radius, _)| wireframe.sphere(space.point(at(joint)), radius));
    }
}

fn bounds(owner: ObjectRef<'_>, store: &ActorStore, frame: &mut DrawList) {
    for (node, bounds) in
        owner.template.declared_nodes().filter_map(|node| Some((node, owner.template.node(node).bounds?)))
    {
        let is_point = owner.template.points.iter().any(|point| point.node == node);
        let is_target = !owner.template.groups.is_empty() && store.target_count(owner, node) > 0;
        Wireframe { frame, space: owner.world(node), color: role_color(is_point.into(), is_target, false).into() }
            .bounds(bounds);
    }
}

fn points(owner: ObjectRef<'_>, viewer: Option<ObjectRef<'_>>, store: &ActorStore, frame: &mut DrawList) {
    let focus = viewer.and_then(|viewer| store.focus(viewer)).map(|focus| focus.node);
    for (node, point) in store.points(owner) {
        let mut wireframe = wireframe(frame, if focus == Some(owner.id.node(node)) { GREEN } else { YELLOW });
        wireframe.sphere(point, MARK);
        wireframe.label(point, format!("{}/{}", owner.name(), owner.template.node_name(node)));
    }
}

fn view_cone(owner: ObjectRef<'_>, frame: &mut DrawList) {
    let Some(((eye, way), spec)) = owner.eye().zip(owner.template.interactor.as_ref()) else { return };
    wireframe(frame, BLUE).cone(eye, way, spec.view_angle, spec.range);
}

fn wires(
    owner: ObjectRef<'_>,
    are_gates: bool,
    viewer: Option<ObjectRef<'_>>,
    store: &ActorStore,
    frame: &mut DrawList,
) {
    for wire in store.wires(owner, viewer.map(|viewer| viewer.id)).into_iter().filter(|wire| wire.is_gate == are_gates)
    {
        let (mark, color) = if wire.is_live { ('✓', if are_gates { GREEN } else { BLUE }) } else { ('✗', RED) };
        wireframe(frame, color).label(owner.world(wire.node).position, format!("{mark} {}", wire.text));
    }
}

fn constraints(owner: ObjectRef<'_>, world: World<'_>, frame: &mut DrawList) {
    let Some(physics) = world.system::<Physics>() else { return };
    for (index, (name, spec)) in constraints_of(owner.template) {
        let Some([own, other]) = physics.constraint_frames(owner.id, index) else { continue };
        let mut line = wireframe(frame, YELLOW);
        line.diamond(own.position, MARK);
        line.diamond(other.position, MARK);
        line.line(own.position, other.position);
        line.label(own.position, format!("{}/{name}", owner.name()));
        freedom(spec, &mut Wireframe { frame, space: other, color: CYAN });
        if spec.kind == ConstraintKind::Hinge {
            Wireframe { frame, space: own, color: YELLOW }.line(Vec3::ZERO, Vec3::Y * REACH);
        }
    }
}

/// What a constraint leaves free, in the frame of its other end, whose X is its axis.
fn freedom(spec: &Constraint, wireframe: &mut Wireframe<'_>) {
    let at = |degrees: f32| {
        let (sin, cos) = libm::sincosf(degrees.to_radians());
        Vec3::new(0.0, cos, sin) * REACH
    };
    match (spec.kind, spec.limits) {
        (ConstraintKind::Hinge, limits) => {
            wireframe.line(Vec3::X * -REACH, Vec3::X * REACH);
            let [least, most] = limits.filter(|[least, most]| most - least < 360.0).unwrap_or([0.0, 360.0]);
            let arc = (0..=24u8).map(|step| at(least + (most - least) * f32::from(step) / 24.0));
            wireframe.path([Vec3::ZERO].into_iter().chain(arc).chain([Vec3::ZERO]));
        }
        (ConstraintKind::Slider, limits) => {
            let ends = limits.unwrap_or([-REACH, REACH]).map(|end| Vec3::X * end);
            wireframe.line(ends[0], ends[1]);
            for end in ends.into_iter().filter(|_| limits.is_some()) {
                wireframe.circle(end, [Vec3::Y * MARK, Vec3::Z * MARK]);
            }
        }
        (ConstraintKind::Ball, Some([_, swing])) => {
            let (centre, radius) = (Vec3::X * at(swing).y, at(swing).z);
            wireframe.circle(centre, [Vec3::Y * radius, Vec3::Z * radius]);
            for side in [Vec3::Y, Vec3::Z, Vec3::NEG_Y, Vec3::NEG_Z] {
                wireframe.line(Vec3::ZERO, centre + side * radius);
            }
        }
        (ConstraintKind::Ball, None) => wireframe.sphere(Vec3::ZERO, 2.0 * MARK),
        _ => {}
    }
}

fn colliders(owner: ObjectRef<'_>, world: World<'_>, frame: &mut DrawList) {
    if let Some((spec, physics)) = owner.template.keys::<Character>().zip(world.system::<Physics>()) {
        let height = physics.stature(owner.id, spec);
        let center = owner.world(NodeIndex::ROOT).position + Vec3::Y * height / 2.0;
        wireframe(frame, CYAN).shape(Shape::Capsule { radius: spec.radius, height }, center);
    }
    for node in owner.template.declared_nodes().filter(|&node| owner.is_enabled(node)) {
        let Some((solid, form)) =
            owner.template.node(node).keys::<Solid>().and_then(|solid| Some((solid, solid.form.as_ref()?)))
        else {
            continue;
        };
        let color = if solid.is_trigger {
            VIOLET
        } else if owner.template.is_dynamic(node) {
            ORANGE
        } else {
            GREEN
        };
        let mut wireframe = Wireframe { frame, space: owner.world(node), color };
        if let Form::Shape(shape) = form {
            wireframe.shape(*shape, Vec3::ZERO);
        } else {
            let mesh = crate::geometry::triangles(form);
            mesh.triangles
                .iter()
                .for_each(|&[a, b, c]| wireframe.path([a, b, c, a].map(|corner| mesh.vertices[corner as usize])));
        }
    }
}

fn draw_motion(motion: &Motion, is_path: bool, store: &ActorStore, frame: &mut DrawList) {
    let Some(owner) = store.get(motion.node.object) else { return };
    let (world, parent) = (owner.world(motion.node.node), owner.parent_world(motion.node.node));
    let bounds = extent(motion.node, &world, store).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::splat(MARK)));
    if !is_path {
        return motion
            .keys
            .iter()
            .for_each(|key| Wireframe { frame, space: parent.then(key), color: VIOLET }.bounds(bounds));
    }
    // A hinge goes nowhere, so the path is that of a point of what it carries.
    let traced = if bounds.center().length() > MARK { bounds.center() } else { Vec3::X * bounds.max.x };
    let points: Vec<Vec3> = motion.path.iter().map(|pose| parent.then(pose).point(traced)).collect();
    let (end, mut path) = (points[points.len() - 1], wireframe(frame, ORANGE));
    path.path(points.iter().copied());
    if let Some(before) = points.iter().rfind(|point| point.distance(end) > MARK / 10.0) {
        path.arrow(end, end - *before, 2.0 * MARK);
    }
    path.diamond(world.position, MARK);
    path.color = Vec3::splat(0.3);
    path.line(world.position, world.position.with_y(0.0));
    path.circle(world.position.with_y(0.0), [Vec3::X * MARK, Vec3::Z * MARK]);
    for axis in Vec3::AXES {
        wireframe(frame, axis).line(world.position, world.position + world.rotation * axis * 3.0 * MARK);
    }
}

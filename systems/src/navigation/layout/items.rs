//! What of an object is on the map, and the item that each such part makes.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::BodyKind;
use cuework_config::{Bounds, NodeIndex, Scene, Template, TemplateId, Transform};
use cuework_navmesh::{Area, Item, Label, Part, Shortcut};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::geometry::triangles;
use crate::navigation::keys::{CarrierDef, Links, NavmeshSettings, PassageDef};
use crate::physics::{Solid, is_hosted};

/// The least width of a part of a door that is walked on, such as a drawbridge.
const LEAST_DECK: f32 = 0.6;
/// In cells: how far a side of a passage reaches at the least.
const LEAST_SIDE: f32 = 2.0;

/// How a part stands. With the scene, that is all that its item follows from.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    template: TemplateId,
    pub pose: Transform,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// No group of the scene moves it.
    Fixed,
    Keyframed,
    /// It is keyframed, and opens for those who come.
    Door,
}

impl Placed {
    /// Whether it is of this object's template.
    pub fn is_of(&self, owner: ObjectRef<'_>) -> bool {
        self.template == owner.template_id()
    }
}

pub fn label(owner: ObjectId, part: Part) -> Label {
    Label { owner: owner.to_bits(), part }
}

pub fn owner_of(label: Label) -> ObjectId {
    ObjectId::from_bits(label.owner)
}

/// The parts of an object that are no colliders.
pub fn ways(template: &Template) -> impl Iterator<Item = Part> + use<> {
    let sides = if template.keys::<PassageDef>().is_some() { 2 } else { 0 };
    let links = template.keys::<Links>().map_or(0, |links| links.0.len() as u32);
    (0..sides)
        .map(Part::Side)
        .chain((0..links).map(Part::Link))
        .chain(template.keys::<CarrierDef>().map(|_| Part::Carrier))
}

/// Every part of an object that can be on the map.
pub fn parts(template: &Template) -> impl Iterator<Item = Part> {
    let colliders = template.node_indices().filter(|&node| template.node(node).keys::<Solid>().is_some());
    colliders.map(|node| Part::Collider(node.0)).chain(ways(template))
}

/// What a node's collider is to the map. Nothing if it has none, or if that is loose.
pub fn role(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> Option<Role> {
    owner.template.node(node).keys::<Solid>().filter(|solid| solid.form.is_some() && solid.meets_characters())?;
    let (mut role, mut is_kinematic) = (Role::Fixed, false);
    for (at, node) in store.lineage(owner, node) {
        let (template, def) = (at.template, at.template.node(node));
        is_kinematic |= def.body == Some(BodyKind::Kinematic);
        if template.is_loose(node)
            || at.is_hung(node)
            || template.is_controlled
            || (node == NodeIndex::ROOT && is_hosted(template))
        {
            return None;
        } else if def.is_movable && (def.is_moved_by_zone || template.keys::<PassageDef>().is_some()) {
            role = Role::Door;
        } else if def.is_movable && role == Role::Fixed {
            role = Role::Keyframed;
        }
    }
    // What moves a kinematic body that no group does is not known.
    Some(role).filter(|&role| role != Role::Fixed || !is_kinematic)
}

/// The pose of Root that passages, links and landings are measured from. They stay when a group or physics moves that.
pub fn anchor(owner: ObjectRef<'_>) -> Transform {
    match owner.template.node(NodeIndex::ROOT).is_movable || owner.template.is_loose(NodeIndex::ROOT) {
        true => owner.parent_world(NodeIndex::ROOT).then(&owner.home()),
        false => owner.world(NodeIndex::ROOT),
    }
}

/// How a part stands now, if it belongs on the map.
pub fn placed(store: &ActorStore, owner: ObjectRef<'_>, part: Part) -> Option<Placed> {
    let template = owner.template_id();
    match part {
        Part::Collider(node) => {
            let role = role(store, owner, NodeIndex(node)).filter(|_| owner.is_enabled(NodeIndex(node)))?;
            Some(Placed { template, pose: owner.world(NodeIndex(node)), role })
        }
        // A door may open by being switched off, and its gate still counts.
        _ => (matches!(part, Part::Side(_)) || owner.is_enabled(NodeIndex::ROOT)).then(|| Placed {
            template,
            pose: anchor(owner),
            role: Role::Fixed,
        }),
    }
}

/// A box's three edges in the world.
fn edges(bounds: Bounds, pose: &Transform) -> [Vec3; 3] {
    Vec3::AXES.map(|axis| pose.rotation * (axis * (bounds.max - bounds.min) * pose.scale))
}

/// Whether a box lies flat and is wide enough to walk on.
pub fn is_deck(bounds: Bounds, pose: &Transform) -> bool {
    let mut edges = edges(bounds, pose);
    edges.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    edges[1].length() >= LEAST_DECK && edges[1].cross(edges[2]).normalize_or_zero().y.abs() > 0.5
}

/// The floor on which a box would be in an agent's way.
pub fn footprint(bounds: Bounds, pose: &Transform, height: f32, margin: f32) -> Area {
    let longest = edges(bounds, pose)
        .into_iter()
        .max_by(|a, b| a.with_y(0.0).length_squared().total_cmp(&b.with_y(0.0).length_squared()));
    let world = bounds.transformed(pose);
    let floors = [world.min.y - height, world.max.y - 0.1];
    Area::around(&bounds.corners().map(|corner| pose.point(corner)), longest.unwrap_or_default(), floors, Some(margin))
}

/// One of the two sides of a doorway, either way of its thinner axis. Someone who stands in one must still cross the other.
fn side(bounds: Bounds, root: &Transform, number: u8, settings: &NavmeshSettings) -> Area {
    let (scale, center) = (root.scale.abs().max(Vec3::splat(1e-4)), bounds.center());
    let half = bounds.max - center;
    let across = if half.x * scale.x < half.z * scale.z { Vec3::X } else { Vec3::Z };
    let half = half.max((LEAST_SIDE * settings.cell_size / scale).with_y(0.0));
    let shift = half * across / 2.0;
    let side = Bounds::around(if number == 0 { center - shift } else { center + shift }, half - shift);
    let world = side.transformed(root);
    // A box that is clear of the floor still stands in the way of a body.
    let lowest = world.min.y.min(world.center().y - settings.agent_height + 0.2);
    let corners = side.corners().map(|corner| root.point(corner.with_y(center.y)));
    Area::around(&corners, root.rotation * (Vec3::X + Vec3::Z - across), [lowest - 0.1, world.max.y + 0.1], None)
}

fn collider(
    template: &Template,
    node: NodeIndex,
    Placed { pose, role, .. }: &Placed,
    settings: &NavmeshSettings,
) -> Option<Item> {
    let form = template.node(node).keys::<Solid>()?.form.as_ref()?;
    if let Some(bounds) = form.bounds().filter(|&bounds| *role == Role::Door && !is_deck(bounds, pose)) {
        return Some(Item::Area(footprint(bounds, pose, settings.agent_height, 0.0)));
    }
    let mut mesh = triangles(form);
    for vertex in &mut mesh.vertices {
        *vertex = pose.point(*vertex);
    }
    for triangle in mesh.triangles.iter_mut().filter(|_| pose.scale.element_product() < 0.0) {
        triangle.reverse();
    }
    Some(Item::Solid(cuework_navmesh::Solid::new(&mesh.vertices, &mesh.triangles, *role == Role::Door)))
}

pub fn item(scene: &Scene, settings: &NavmeshSettings, part: Part, placed: &Placed) -> Option<Item> {
    let (template, pose) = (scene.template(placed.template), &placed.pose);
    match part {
        Part::Collider(node) => collider(template, NodeIndex(node), placed, settings),
        Part::Side(number) => Some(Item::Area(side(template.keys::<PassageDef>()?.bounds, pose, number, settings))),
        Part::Link(number) => {
            let (_, link) = template.keys::<Links>()?.0.get_index(number as usize)?;
            Some(Item::Shortcut(Shortcut {
                ends: link.ends.map(|end| pose.point(end.point)).into(),
                is_one_way: link.is_one_way,
            }))
        }
        Part::Carrier => {
            let ends = template.keys::<CarrierDef>()?.stops.iter().map(|stop| pose.point(stop.landing.point));
            Some(Item::Shortcut(Shortcut { ends: ends.collect(), is_one_way: false }))
        }
        Part::Bystander => None,
    }
}

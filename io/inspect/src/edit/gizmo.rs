//! What dragging a gizmo, or giving a thing another parent, does to its keys.

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, NodeIndex, Transform, angles_to_quat};
use glam::{DVec3, EulerRot, Quat, Vec3};
use serde::Deserialize;
use serde_json::{Value, json};

use super::draft::Draft;
use super::path::{Path, Step, joined, number};

/// A node of an object, as it is declared or as a state poses it.
#[derive(Clone, Deserialize)]
pub struct Handle {
    object: Name,
    node: Option<Name>,
    state: Option<Name>,
}

/// In the world's axes, but for a scale, which is along a node's own.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Drag {
    /// Metres.
    Move(Vec3),
    /// About the first handle.
    Turn {
        axis: Vec3,
        degrees: f32,
    },
    Scale(Vec3),
}

struct Held<'a> {
    owner: ObjectRef<'a>,
    node: NodeIndex,
    /// The table that has its keys.
    table: Path,
    is_state: bool,
}

fn parent_space(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> Transform {
    store.lineage(owner, node).nth(1).map_or(Transform::IDENTITY, |(at, above)| at.world(above))
}

fn angles(turn: Quat) -> DVec3 {
    let (y, x, z) = turn.normalize().to_euler(EulerRot::YXZ);
    // Single precision is good for no more near a quarter turn.
    Vec3::new(x, y, z).as_dvec3().map(|angle| (angle.to_degrees() * 100.0).round() / 100.0)
}

impl<'a> Held<'a> {
    fn new(store: &'a ActorStore, draft: &Draft<'_>, Handle { object, node, state }: &Handle) -> Result<Self, String> {
        let owner = store.require(object)?;
        let node = node.as_ref().map_or(Ok(NodeIndex::ROOT), |node| owner.require_node(node))?;
        let thing = ["objects".into(), Step::Key(object.clone())];
        draft.own(&thing).ok_or_else(|| format!("`{object}` is placed by a model's file; move it there"))?;
        let table = match state {
            Some(state) => joined(&thing, ["states", state.as_str()]),
            None if node == NodeIndex::ROOT => thing.to_vec(),
            None => joined(&thing, ["nodes", owner.template.node_name(node).as_str()]),
        };
        Ok(Self { owner, node, table, is_state: state.is_some() })
    }

    /// Root's keys may be under its name too.
    fn place(&self, draft: &Draft<'_>, key: &str) -> Path {
        let under_root = joined(&self.table, ["nodes", "Root", key]);
        if draft.effective(&under_root).is_some() { under_root } else { joined(&self.table, [key]) }
    }

    /// As written, so that what is not dragged keeps its digits.
    fn vector(&self, draft: &Draft<'_>, key: &str) -> DVec3 {
        let written = draft.effective(&self.place(draft, key)).and_then(|value| serde_json::from_value(value).ok());
        let rest = if self.is_state { Transform::IDENTITY } else { self.owner.local(self.node) };
        written.unwrap_or_else(|| match key {
            "position" => rest.position.as_dvec3(),
            "rotation" => angles(rest.rotation),
            _ => rest.scale.as_dvec3(),
        })
    }

    fn set(&self, draft: &mut Draft<'_>, key: &str, new: DVec3) -> Result<(), String> {
        let old = self.vector(draft, key);
        let part = |axis: usize| {
            if (new[axis] - old[axis]).abs() < 5e-5 { old[axis] } else { (new[axis] * 1e4).round() / 1e4 }
        };
        let new = DVec3::from([0, 1, 2].map(part));
        if new == old { Ok(()) } else { draft.set(&self.place(draft, key), new.to_array().map(number).into()) }
    }

    /// In the world.
    fn pose(&self, store: &ActorStore, draft: &Draft<'_>) -> Transform {
        let mut local = self.owner.local(self.node);
        if self.is_state {
            local.position += self.vector(draft, "position").as_vec3();
            local.rotation = angles_to_quat(self.vector(draft, "rotation").as_vec3()) * local.rotation;
            local.scale *= self.vector(draft, "scale").as_vec3();
        }
        parent_space(store, self.owner, self.node).then(&local)
    }

    fn turn(&self, draft: &mut Draft<'_>, turn: Quat, degrees: f32) -> Result<(), String> {
        let old = self.vector(draft, "rotation");
        let wanted = turn * angles_to_quat(old.as_vec3());
        // Where one angle can take it, that one goes on past half a turn, as a state's must.
        let simple = [1, 0, 2]
            .into_iter()
            .flat_map(|axis| [1.0, -1.0].map(|sign| old + DVec3::AXES[axis] * f64::from(sign * degrees)));
        let is_it = |new: &DVec3| angles_to_quat(new.as_vec3()).abs_diff_eq(wanted, 1e-5);
        self.set(draft, "rotation", simple.into_iter().find(is_it).unwrap_or_else(|| angles(wanted)))
    }
}

pub(super) fn drag(store: &ActorStore, draft: &mut Draft<'_>, handles: &[Handle], drag: Drag) -> Result<(), String> {
    let all = handles.iter().map(|handle| Held::new(store, draft, handle)).collect::<Result<Vec<_>, _>>()?;
    let nodes = rustc_hash::FxHashSet::from_iter(all.iter().map(|held| held.owner.id.node(held.node)));
    let pivot = all.first().map(|first| first.pose(store, draft).position).unwrap_or_default();
    for held in &all {
        // It goes along with what is above it.
        if store.lineage(held.owner, held.node).skip(1).any(|(at, above)| nodes.contains(&at.id.node(above))) {
            continue;
        }
        let (space, place) = (parent_space(store, held.owner, held.node), held.pose(store, draft).position);
        let shift = match drag {
            Drag::Move(shift) => shift,
            Drag::Turn { axis, degrees } => {
                let turn = Quat::from_axis_angle(axis.normalize_or(Vec3::Y), degrees.to_radians());
                held.turn(draft, space.mirror(space.rotation.inverse() * turn * space.rotation), degrees)?;
                turn * (place - pivot) - (place - pivot)
            }
            Drag::Scale(factors) => {
                held.set(draft, "scale", held.vector(draft, "scale") * factors.as_dvec3())?;
                Vec3::ZERO
            }
        };
        let shift = Transform { position: Vec3::ZERO, ..space }.local_point(shift);
        held.set(draft, "position", held.vector(draft, "position") + shift.as_dvec3())?;
    }
    Ok(())
}

/// Hangs an object on another, or a node on another of its object's, and leaves it where it is in the world.
pub(super) fn reparent(
    store: &ActorStore,
    draft: &mut Draft<'_>,
    handle: &Handle,
    parent: Option<&Name>,
) -> Result<(), String> {
    let held = Held::new(store, draft, handle)?;
    let space = match parent {
        Some(node) if held.node != NodeIndex::ROOT => held.owner.world(held.owner.require_node(node)?),
        Some(object) => store.require(object)?.world(NodeIndex::ROOT),
        None if held.node != NodeIndex::ROOT => held.owner.world(NodeIndex::ROOT),
        None => Transform::IDENTITY,
    };
    let (world, key) = (held.owner.world(held.node), joined(&held.table, ["parent"]));
    let rotation = space.local_rotation(world.rotation);
    let stretch = space.then(&Transform { rotation, ..Transform::IDENTITY }).scale;
    held.set(draft, "position", space.local_point(world.position).as_dvec3())?;
    if rotation.dot(held.owner.local(held.node).rotation).abs() < 1.0 - 1e-7 {
        held.set(draft, "rotation", angles(rotation))?;
    }
    held.set(draft, "scale", (world.scale / stretch).as_dvec3())?;
    match parent {
        Some(parent) => draft.set(&key, parent.as_str().into()),
        None if draft.effective(&key).is_none() => Ok(()),
        None if held.node != NodeIndex::ROOT => draft.set(&key, "Root".into()),
        None => draft.remove(&key),
    }
}

/// Where a handle's gizmo is with its own axes, and the corners of the boxes that go with it.
pub(super) fn describe(store: &ActorStore, draft: &Draft<'_>, handle: &Handle) -> Option<Value> {
    let held = Held::new(store, draft, handle).ok()?;
    let (pose, rest) = (held.pose(store, draft), held.owner.world(held.node));
    let corners = |(owner, node): (ObjectRef<'_>, NodeIndex)| {
        let def = owner.template.node(node);
        let bounds = def.bounds.or_else(|| cuework_systems::collider_bounds(def))?;
        Some(bounds.corners().map(|corner| pose.point(rest.local_point(owner.world(node).point(corner)))))
    };
    let boxes = Vec::from_iter(store.subtree(held.owner.id.node(held.node)).into_iter().filter_map(corners).take(64));
    Some(json!({ "position": pose.position, "axes": Vec3::AXES.map(|axis| pose.rotation * axis), "boxes": boxes }))
}

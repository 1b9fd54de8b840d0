//! Rays and points.

use std::cell::Cell;

use cuework_actors::protocol::{NodeRef, ObjectId, printed};
use cuework_actors::store::ActorStore;
use cuework_config::Name;
use cuework_config::limits::MAX_NUMBER;
use glam::Vec3;
use rapier3d::prelude::*;

use super::Physics;
use super::filter::is_on_channel;
use super::protocol::{PhysicsRead, Raycast};
use super::replies::RayView;
use super::state::Label;
use crate::protocol::Reply;
use crate::system::{Answer, Reader, World};

/// A point that lies on a wall or the floor is not behind it.
const SURFACE_SLACK: f32 = 0.01;

/// The collider that last hid something. It is likely to hide the next, and is tried before the whole level.
#[derive(Default)]
pub(crate) struct Occluder<'a>(Cell<Option<&'a Collider>>);

/// The colliders that count for a read.
pub(super) struct Selection<'a> {
    store: &'a ActorStore,
    has_triggers: bool,
    channel: Option<&'a Name>,
    /// It is left out with all that it wears.
    ignored: Option<ObjectId>,
}

impl<'a> Selection<'a> {
    pub fn new(
        store: &'a ActorStore,
        triggers: Option<bool>,
        channel: Option<&'a Name>,
        ignore: Option<&Name>,
    ) -> Result<Self, String> {
        let ignored = ignore.map(|name| store.require(name).map(|owner| owner.id)).transpose()?;
        Ok(Self { store, has_triggers: triggers == Some(true), channel, ignored })
    }

    pub fn has(&self, collider: &Collider) -> bool {
        !self.ignored.is_some_and(|ignored| self.store.is_borne_by(Label::of(collider).node.object, ignored))
            && (!collider.is_sensor() || self.has_triggers)
            && self.channel.is_none_or(|channel| is_on_channel(Label::of(collider), channel, self.store))
    }
}

/// The direction of a read, of unit length, and how far it goes.
pub(super) fn course(direction: [f32; 3], max_distance: Option<f64>) -> Result<(Vec3, f32), String> {
    let direction = Vec3::from(direction).try_normalize().ok_or("`direction` has no length")?;
    let length = Some(max_distance.unwrap_or(MAX_NUMBER) as f32).filter(|&length| length >= 0.0);
    Ok((direction, length.ok_or("`max_distance` cannot be negative")?))
}

impl Physics {
    /// Whether a collider is an object's, or of something that it wears.
    pub(super) fn is_of(&self, collider: &Collider, object: ObjectId) -> bool {
        self.state.wearers.is_on(Label::of(collider).node.object, object)
    }

    /// The first enabled collider that `keep` passes, along a direction of unit length.
    pub(super) fn cast(
        &self,
        origin: Vec3,
        direction: Vec3,
        length: f32,
        keep: impl Fn(&Collider) -> bool,
    ) -> Option<(&Collider, RayIntersection)> {
        let keep = |_, collider: &Collider| collider.is_enabled() && keep(collider);
        let (handle, hit) =
            self.state.sets.query(&keep).cast_ray_and_get_normal(&Ray::new(origin, direction), length, true)?;
        // From inside a ball parry gives the way to its centre, which from there is NaN.
        let normal = if hit.time_of_impact > 0.0 { hit.normal } else { Vec3::ZERO };
        Some((&self.state.sets.colliders[handle], RayIntersection { normal, ..hit }))
    }

    fn raycast(physics: Option<&Self>, store: &ActorStore, ray: &Raycast) -> Result<Reply, String> {
        let (direction, length) = course(ray.direction, ray.max_distance)?;
        let selection = Selection::new(store, ray.triggers, ray.channel.as_ref(), ray.ignore.as_ref())?;
        let keep = |collider: &Collider| selection.has(collider);
        let view = physics.and_then(|physics| physics.cast(ray.origin.into(), direction, length, keep)).and_then(
            |(collider, hit)| {
                let (node, point) = (Label::of(collider).node, Vec3::from(ray.origin) + direction * hit.time_of_impact);
                let owner = store.get(node.object)?;
                Some(RayView {
                    object: owner.name().clone(),
                    node: owner.template.node_name(node.node).clone(),
                    point: printed(point),
                    normal: printed(hit.normal),
                    distance: hit.time_of_impact,
                })
            },
        );
        Ok(view.map_or(Reply::Nothing, Reply::Ray))
    }

    /// How far `viewer` can see from `origin`, past itself, `seen`, and what they hold. Nothing means all of `length`.
    pub fn sight(&self, origin: Vec3, direction: Vec3, length: f32, [viewer, seen]: [ObjectId; 2]) -> Option<f32> {
        self.cast(origin, direction, length, self.opacity(viewer, seen)).map(|(_, hit)| hit.time_of_impact)
    }

    /// Tells whether a collider keeps `viewer` from seeing `seen`.
    fn opacity(&self, viewer: ObjectId, seen: ObjectId) -> impl Fn(&Collider) -> bool {
        let clear = [Some(viewer), Some(seen), self.carried_by(viewer)];
        move |collider| !collider.is_sensor() && !clear.into_iter().flatten().any(|own| self.is_of(collider, own))
    }

    pub fn hides(&self, line: [Vec3; 2], viewer: ObjectId, seen: ObjectId) -> bool {
        self.hides_again(line, [viewer, seen], &Occluder::default())
    }

    /// [`Physics::hides`] for many lines that lie close together.
    pub fn hides_again<'a>(
        &'a self,
        [eye, point]: [Vec3; 2],
        [viewer, seen]: [ObjectId; 2],
        last: &Occluder<'a>,
    ) -> bool {
        let (direction, length) = (point - eye).normalize_and_length();
        // From just past the eye, which may itself lie on the floor, as may a point: sight that grazes it is clear.
        let origin = eye + Vec3::Y * SURFACE_SLACK / 10.0 + direction * SURFACE_SLACK;
        let (length, is_opaque) = (length - 2.0 * SURFACE_SLACK, self.opacity(viewer, seen));
        let is_met = |collider: &Collider| {
            collider.shape().intersects_ray(collider.position(), &Ray::new(origin, direction), length)
        };
        let find =
            || self.cast(origin, direction, length, &is_opaque).inspect(|(collider, _)| last.0.set(Some(collider)));
        length > 0.0
            && (last.0.get().is_some_and(|collider| is_met(collider) && is_opaque(collider)) || find().is_some())
    }

    /// How far from the first end the first thing is that muffles what `source` gives `listener` to hear.
    ///
    /// Characters do not, nor what those two are, wear or carry, nor what either end lies within.
    pub fn sound_barrier(&self, ends: [Vec3; 2], listener: ObjectId, source: Option<ObjectId>) -> Option<f32> {
        let clear = [Some(listener), source, self.carried_by(listener)];
        let is_barrier = |collider: &Collider| {
            let holds =
                |&end: &Vec3| collider.shape().is_convex() && collider.shape().contains_point(collider.position(), end);
            !(collider.is_sensor()
                || Label::of(collider).is_character
                || clear.into_iter().flatten().any(|own| self.is_of(collider, own))
                || ends.iter().any(holds))
        };
        // Sound that grazes the floor is clear of it.
        let (origin, (direction, length)) =
            (ends[0] + Vec3::Y * SURFACE_SLACK / 10.0, (ends[1] - ends[0]).normalize_and_length());
        self.cast(origin, direction, length, is_barrier).map(|(_, hit)| hit.time_of_impact)
    }

    /// Whether a collider of a node that `is_wall` lies along a ray.
    pub fn is_walled(&self, [origin, direction]: [Vec3; 2], length: f32, is_wall: impl Fn(NodeRef) -> bool) -> bool {
        self.cast(origin, direction, length, |collider| is_wall(Label::of(collider).node)).is_some()
    }

    /// The height and normal of what a foot of `owner` could stand on, within `length` below `origin`.
    pub fn ground(&self, origin: Vec3, length: f32, owner: ObjectId) -> Option<(f32, Vec3)> {
        let bears = |collider: &Collider| {
            !collider.is_sensor() && !Label::of(collider).is_character && !self.is_of(collider, owner)
        };
        // A ray that begins inside something has found a wall.
        let (_, hit) = self.cast(origin, Vec3::NEG_Y, length, bears).filter(|(_, hit)| hit.time_of_impact > 0.0)?;
        Some((origin.y - hit.time_of_impact, hit.normal * hit.normal.y.signum()))
    }

    /// Whether a sphere overlaps a collider on `channel` that is neither a trigger nor `owner`'s.
    pub fn touches(&self, center: Vec3, radius: f32, channel: &Name, owner: ObjectId, store: &ActorStore) -> bool {
        let counts = |_, collider: &Collider| {
            collider.is_enabled()
                && !collider.is_sensor()
                && !self.is_of(collider, owner)
                && is_on_channel(Label::of(collider), channel, store)
        };
        self.state
            .sets
            .query(&counts)
            .intersect_shape(Pose::from_translation(center), &Ball::new(radius))
            .next()
            .is_some()
    }

    pub fn contains(&self, node: NodeRef, point: Vec3) -> bool {
        let Some(collider) =
            self.state.parts.get(&node).and_then(|part| part.collider).map(|handle| &self.state.sets.colliders[handle])
        else {
            return false;
        };
        let Some(mesh) = collider.shape().as_trimesh() else {
            return collider.shape().contains_point(collider.position(), point);
        };
        // Inside a closed mesh, a ray out crosses it an odd number of times. It is slanted to miss the edges.
        let ray = Ray::new(collider.position().inverse_transform_point(point), Vec3::new(0.267, 0.802, 0.534));
        mesh.triangles().filter(|triangle| triangle.intersects_local_ray(&ray, f32::MAX)).count() % 2 == 1
    }
}

impl Reader<PhysicsRead> for Physics {
    fn answer(world: World<'_>, read: PhysicsRead) -> Answer {
        match read {
            PhysicsRead::Raycast(read) => Self::raycast(world.system(), world.store, &read),
            PhysicsRead::ShapeCast(read) => Self::shape_cast(world.system(), world.store, &read),
            PhysicsRead::Overlap(read) => Self::overlap(world.system(), world.store, &read),
        }
    }
}

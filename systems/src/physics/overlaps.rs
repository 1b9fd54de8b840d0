//! Shapes that are cast, and what a shape overlaps.

use cuework_actors::protocol::{NodeRef, ObjectId, printed};
use cuework_actors::store::ActorStore;
use cuework_config::limits::MAX_COLLIDER_REACH;
use cuework_config::model::Shape as Outline;
use cuework_config::{Transform, angles_to_quat};
use glam::Vec3;
use rapier3d::prelude::*;

use super::convex::{Isometry, TOUCHING, cast, gap, pieces_near};
use super::protocol::{Overlap, ShapeCast};
use super::rays::{Selection, course};
use super::replies::{ColliderView, OverlapView, RayView};
use super::shapes::of_form;
use super::state::{Label, pose_of};
use super::{Form, Physics};
use crate::protocol::Reply;

/// Whether two shapes have a point in common. A mesh is only its surface.
pub(super) fn overlap(a: (&dyn Shape, &Pose), b: (&dyn Shape, &Pose)) -> bool {
    let (areas, places, mut is_met) =
        ([a, b].map(|(shape, pose)| shape.compute_aabb(pose)), [a.1, b.1].map(Isometry::from), false);
    pieces_near(a.0, a.1, &areas[1], |piece| {
        pieces_near(b.0, b.1, &areas[0], |other| {
            is_met = is_met || gap((&piece, &places[0]), (&other, &places[1])).is_none_or(|gap| gap.distance <= 0.0);
        });
    });
    is_met
}

/// The shape that a read gives by one of three fields.
fn shape_of(sphere: Option<f64>, size: Option<[f32; 3]>, capsule: Option<[f32; 2]>) -> Result<SharedShape, String> {
    let (outline, least, most) = match (sphere.map(|radius| radius as f32), size, capsule) {
        (Some(radius), None, None) => (Outline::Sphere(radius), radius, radius),
        (None, Some(size), None) => {
            (Outline::Box(size), Vec3::from(size).min_element(), Vec3::from(size).max_element())
        }
        (None, None, Some([radius, height])) if height >= 2.0 * radius => {
            (Outline::Capsule { radius, height }, radius, height)
        }
        (None, None, Some(_)) => {
            return Err("a `capsule` is [radius, height], and at least twice as high as its radius".to_owned());
        }
        _ => return Err("give exactly one of `sphere`, `size` and `capsule`".to_owned()),
    };
    match least > 0.0 && most <= MAX_COLLIDER_REACH {
        true => Ok(of_form(&Form::Shape(outline), Vec3::ONE)),
        false => Err(format!("a shape's sizes must be above 0, and at most {MAX_COLLIDER_REACH} m")),
    }
}

fn pose_at(position: [f32; 3], rotation: Option<[f32; 3]>) -> Pose {
    Pose::from_parts(position.into(), angles_to_quat(rotation.unwrap_or_default().into()))
}

impl Physics {
    /// The enabled colliders that a shape overlaps, in the order of their nodes.
    fn overlapping(&self, shape: &dyn Shape, pose: &Pose, keep: impl Fn(&Collider) -> bool) -> Vec<NodeRef> {
        let keep = |_, collider: &Collider| collider.is_enabled() && keep(collider);
        let query = self.state.sets.query(&keep);
        let near = query.intersect_aabb_conservative(shape.compute_aabb(pose)).map(|(_, collider)| collider);
        let met = near.filter(|collider| overlap((shape, pose), (collider.shape(), collider.position())));
        let mut nodes: Vec<_> = met.map(|collider| Label::of(collider).node).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// The objects that have a character or a solid collider in a form that stands at `place`, with repeats.
    pub fn objects_in(&self, form: &Form, place: &Transform) -> impl Iterator<Item = ObjectId> + use<> {
        let nodes = self.overlapping(&*of_form(form, place.scale), &pose_of(place), |collider| !collider.is_sensor());
        nodes.into_iter().map(|node| node.object)
    }

    /// The same for the collider of a node.
    pub fn objects_at(&self, node: NodeRef) -> impl Iterator<Item = ObjectId> + use<> {
        let own =
            self.state.parts.get(&node).and_then(|part| part.collider).map(|handle| &self.state.sets.colliders[handle]);
        let nodes = own.map(|own| self.overlapping(own.shape(), own.position(), |collider| !collider.is_sensor()));
        nodes.into_iter().flatten().map(|node| node.object)
    }

    pub(super) fn overlap(physics: Option<&Self>, store: &ActorStore, read: &Overlap) -> Result<Reply, String> {
        let (shape, pose) = (shape_of(read.sphere, read.size, read.capsule)?, pose_at(read.position, read.rotation));
        let selection = Selection::new(store, read.triggers, read.channel.as_ref(), read.ignore.as_ref())?;
        let nodes = physics.map(|physics| physics.overlapping(&*shape, &pose, |collider| selection.has(collider)));
        let view = |node: NodeRef| {
            let owner = store.get(node.object)?;
            Some(ColliderView { object: owner.name().clone(), node: owner.template.node_name(node.node).clone() })
        };
        Ok(Reply::Overlap(OverlapView { colliders: nodes.into_iter().flatten().filter_map(view).collect() }))
    }

    pub(super) fn shape_cast(physics: Option<&Self>, store: &ActorStore, read: &ShapeCast) -> Result<Reply, String> {
        let (shape, pose) = (shape_of(read.sphere, read.size, read.capsule)?, pose_at(read.origin, read.rotation));
        let (direction, length) = course(read.direction, read.max_distance)?;
        let selection = Selection::new(store, read.triggers, read.channel.as_ref(), read.ignore.as_ref())?;
        let met = physics.and_then(|physics| physics.first_along((&*shape, &pose), (direction, length), &selection));
        let view = met.and_then(|(distance, node, [point, normal])| {
            let owner = store.get(node.object)?;
            let (object, node) = (owner.name().clone(), owner.template.node_name(node.node).clone());
            Some(RayView { object, node, point: printed(point), normal: printed(normal), distance })
        });
        Ok(view.map_or(Reply::Nothing, Reply::Ray))
    }

    /// How far a convex shape goes, the node that it meets, and the point and normal there.
    fn first_along(
        &self,
        (shape, pose): (&dyn Shape, &Pose),
        (direction, length): (Vec3, f32),
        selection: &Selection<'_>,
    ) -> Option<(f32, NodeRef, [Vec3; 2])> {
        if let Some(&inside) = self.overlapping(shape, pose, |collider| selection.has(collider)).first() {
            return Some((0.0, inside, [pose.translation, Vec3::ZERO]));
        }
        let (piece, start) = (super::convex::Convex::of(shape)?, shape.compute_aabb(pose));
        let keep = |_, collider: &Collider| collider.is_enabled() && selection.has(collider);
        let (query, ray) = (self.state.sets.query(&keep), Ray::new(start.center(), direction));
        // A stretch at a time, since the box around a long slanted way holds the whole level.
        let whole = query.bvh.root_aabb().add_half_extents(start.half_extents());
        let (mut from, exit) = whole.clip_ray_parameters(&ray)?;
        let (length, mut stretch) = (length.min(exit), 4.0 * start.half_extents().max_element().max(0.25));
        while from <= length {
            let to = (from + stretch).min(length);
            let area = start.translated(direction * from).merged(&start.translated(direction * to)).loosened(0.01);
            let mut first = None::<(f64, NodeRef, [Vec3; 2])>;
            for (_, collider) in query.intersect_aabb_conservative(area) {
                let (node, space) = (Label::of(collider).node, collider.position().into());
                pieces_near(collider.shape(), collider.position(), &area, |part| {
                    let found = cast((&piece, &pose.into()), (direction.as_dvec3(), to.into(), 0.0), (&part, &space));
                    if let Some((travel, gap)) =
                        found.filter(|found| first.is_none_or(|first| (found.0, node) < (first.0, first.1)))
                    {
                        first = Some((travel, node, [gap.point.as_vec3(), gap.normal.as_vec3()]));
                    }
                });
            }
            if first.is_some() || to == length {
                return first.map(|(travel, node, surface)| ((travel + TOUCHING) as f32, node, surface));
            }
            (from, stretch) = (to, stretch * 1.5);
        }
        None
    }
}

//! What happens to bodies when a collider beside them is rescaled. rapier takes the new shape as always having been there.

use std::collections::BTreeMap;

use cuework_actors::store::ActorStore;
use glam::{DVec3, Vec3};
use rapier3d::prelude::*;

use super::Physics;
use super::convex::{Isometry, all_pieces, gap, pieces_near};
use super::filter::Filter;

/// A body passes a push on through a contact whose normal has at least this much along it.
const IN_THE_WAY: f32 = 0.5;

/// How far a body must move to stay out of `old` as that is scaled by `growth`.
fn push_of(body: &Collider, (old, pose): (&dyn Shape, &Pose), growth: Vec3, area: &Aabb) -> Vec3 {
    let (place, space, mut push) = (Isometry::from(body.position()), Isometry::from(pose), DVec3::ZERO);
    all_pieces(body.shape(), |piece| {
        // Smaller, so that one which rests on it has a gap to it.
        let core = piece.resized(|half| half - piece.thickness() / 2.0);
        pieces_near(old, pose, area, |part| {
            let Some(gap) = gap((&core, &place), (&part, &space)) else { return };
            let grown = space.point(space.local_point(gap.point) * growth.as_dvec3());
            let room = (-piece.reach_along(&place, -gap.normal) - gap.point.dot(gap.normal)).max(0.0);
            let depth = (grown - gap.point).dot(gap.normal) - room;
            push += gap.normal * (depth - push.dot(gap.normal)).max(0.0) * f64::from(depth > 0.0);
        });
    });
    push.as_vec3()
}

impl Physics {
    /// Gives a collider a shape that is `growth` times its old one. What it held up wakes, and what it grows into moves.
    pub(super) fn resize(&mut self, handle: ColliderHandle, shape: SharedShape, growth: Vec3, store: &ActorStore) {
        let (sets, filter) = (&self.state.sets, Filter::new(&self.state, store));
        let own = &sets.colliders[handle];
        let area = own
            .compute_aabb()
            .merged(&shape.compute_aabb(own.position()))
            .loosened(self.parameters.prediction_distance());
        let is_loose = |collider: &Collider| collider.parent().is_some_and(|body| sets.bodies[body].is_dynamic());
        let pushes = own.is_enabled() && !own.is_sensor() && !is_loose(own);
        let reach = ((growth - 1.0) * own.shape().compute_local_aabb().extents()).abs().max_element() + 0.1;
        let (mut shifts, mut waiting) = (BTreeMap::new(), Vec::new());
        for (_, other) in sets.query(&|_, other| is_loose(other)).intersect_aabb_conservative(area) {
            let is_pushed = pushes && other.is_enabled() && !other.is_sensor() && filter.meet(own, other);
            let near = other.compute_aabb().loosened(reach);
            let push =
                if is_pushed { push_of(other, (own.shape(), own.position()), growth, &near) } else { Vec3::ZERO };
            waiting.extend(other.parent().map(|body| (body.into_raw_parts(), push)));
        }
        waiting.sort_by(|a, b| a.1.length().total_cmp(&b.1.length()).then(a.0.cmp(&b.0)));
        while let Some((key, push)) = waiting.pop() {
            let std::collections::btree_map::Entry::Vacant(entry) = shifts.entry(key) else { continue };
            entry.insert(push);
            // A stack goes up as one, where the solver would let it sag.
            for &collider in sets.bodies[RigidBodyHandle::from_raw_parts(key.0, key.1)].colliders() {
                for pair in sets.narrow_phase.contact_pairs_with(collider).filter(|pair| pair.has_any_active_contact())
                {
                    let (other, sign) =
                        if pair.collider1 == collider { (pair.collider2, 1.0) } else { (pair.collider1, -1.0) };
                    let is_in_the_way =
                        |manifold: &ContactManifold| sign * manifold.data.normal.dot(push) > IN_THE_WAY * push.length();
                    let other = sets
                        .colliders
                        .get(other)
                        .filter(|other| is_loose(other) && pair.solver_manifolds().iter().any(is_in_the_way));
                    waiting.extend(other.and_then(Collider::parent).map(|body| (body.into_raw_parts(), push)));
                }
            }
        }
        self.state.sets.colliders[handle].set_shape(shape);
        self.state.rescaled.push(handle);
        for ((index, generation), push) in shifts {
            let body = RigidBodyHandle::from_raw_parts(index, generation);
            self.state.sets.bodies[body].wake_up(true);
            if push != Vec3::ZERO && push.is_finite() {
                self.shift(body, push, handle, store);
            }
        }
    }
}

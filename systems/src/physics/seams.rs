//! Makes flush pieces of scenery one surface.
//!
//! A body on one tile has a contact with the edge of the next, whose slanted normal would bounce or stop it.
//! A tile that lies all under the face that the body is on cannot be hit, so such a contact is moved onto that face.

use glam::{DVec3, Vec3};
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::convex::{Convex, Isometry, gap, pieces_near};
use super::filter::Filter;
use super::state::Role;
use super::{Form, Physics, Solid};

/// Metres by which one tile may stand above the next and be flush.
const FLUSH: f64 = 1e-3;
/// Metres within which a body is on a face, or a piece is at a contact.
const SEARCH: f32 = 0.05;
/// A body is on a face if its nearest way to it is within 2 degrees of the normal.
const ON_FACE: f64 = 0.999_39;
/// A wheel's contact that is over 3 degrees from the face is dropped. That is more, so that two tiles never drop each other's.
const NEARLY_LEVEL: f64 = 0.998_6;

/// For each collider of a moving body that is near several pieces of scenery, those.
#[derive(Default)]
pub(super) struct Seams(FxHashMap<ColliderHandle, SmallVec<[ColliderHandle; 4]>>);

impl Physics {
    /// Before a step, since rapier's hook cannot search. The hook is slow, so only the colliders that need it ask for it.
    pub(super) fn find_seams(&mut self, store: &cuework_actors::store::ActorStore) {
        self.seams.0.clear();
        if self.state.scenery_pieces < 2 {
            return;
        }
        let (sets, filter, mut switched) = (&self.state.sets, Filter::new(&self.state, store), Vec::new());
        let query = sets.query(&|_, _| true);
        let bodies =
            sets.islands.active_bodies().filter_map(|body| sets.bodies.get(body)).filter(|body| body.is_dynamic());
        for &handle in bodies.flat_map(RigidBody::colliders) {
            let own = &sets.colliders[handle];
            let is_scenery = |other: &Collider| {
                other.parent().is_some_and(|body| !sets.bodies[body].is_dynamic())
                    && other.is_enabled()
                    && !other.is_sensor()
                    && filter.meet(own, other)
            };
            let near =
                query.intersect_aabb_conservative(own.compute_aabb().loosened(self.parameters.prediction_distance()));
            let mut near: SmallVec<[_; 4]> =
                near.filter(|(_, other)| is_scenery(other)).map(|(other, _)| other).collect();
            near.sort_unstable_by_key(|other| other.into_raw_parts());
            let has_seams =
                near.len() > 1 || near.iter().any(|&other| sets.colliders[other].shape().as_trimesh().is_some());
            if has_seams {
                self.seams.0.insert(handle, near);
            }
            let is_hooked = own.active_hooks().contains(ActiveHooks::MODIFY_SOLVER_CONTACTS);
            switched.extend((is_hooked != has_seams && !self.is_planar).then_some(handle));
        }
        for handle in switched {
            let own = &mut self.state.sets.colliders[handle];
            own.set_active_hooks(own.active_hooks() ^ ActiveHooks::MODIFY_SOLVER_CONTACTS);
        }
    }
}

/// What a collider adds to the count of pieces of scenery, which only has to tell whether there are several.
pub(super) fn pieces_of(role: Role, solid: &Solid) -> u32 {
    match (role, &solid.form) {
        (Role::Scenery, Some(form)) if !solid.is_trigger => 1 + u32::from(matches!(form, Form::Mesh(_))),
        _ => 0,
    }
}

/// A flat face of scenery: its normal, and how far along that it lies.
type Face = (DVec3, f64);

/// The first face that fits, of those that the part of a body at `point` is on.
fn face_under(body: &Collider, point: Vec3, tiles: &[&Collider], fits: impl Fn(Face) -> bool) -> Option<Face> {
    let (place, bounds, mut first) = (body.position().into(), body.compute_aabb().loosened(SEARCH), None);
    pieces_near(body.shape(), body.position(), &Aabb::from_half_extents(point, Vec3::splat(SEARCH)), |piece| {
        // Smaller, so that it has a gap to what it rests in.
        let sink = piece.thickness() / 2.0;
        let core = piece.resized(|half| half - sink);
        for tile in tiles {
            let space = Isometry::from(tile.position());
            pieces_near(tile.shape(), tile.position(), &bounds, |part| {
                first = first.or_else(|| {
                    let gap =
                        gap((&core, &place), (&part, &space)).filter(|gap| gap.distance - sink < SEARCH.into())?;
                    let normal = part.face_towards(&space, gap.normal).filter(|face| face.dot(gap.normal) > ON_FACE)?;
                    Some((normal, part.reach_along(&space, normal))).filter(|&face| fits(face))
                });
            });
        }
    });
    first
}

/// Whether all the pieces of a tile that are at `point` lie under a face.
fn is_under(tile: &Collider, point: Vec3, (normal, height): Face) -> bool {
    // Far from the origin, positions are rounded by more.
    let flush = FLUSH.max(f64::from(point.abs().max_element() * 2.0 * f32::EPSILON));
    let (space, spot, mut is_under) = (Isometry::from(tile.position()), Convex::rounded_box(Vec3::ZERO, 0.0), true);
    pieces_near(tile.shape(), tile.position(), &Aabb::from_half_extents(point, Vec3::splat(flush as f32)), |part| {
        let is_at_point = || {
            gap((&spot, &Isometry::at(point.as_dvec3())), (&part, &space))
                .is_none_or(|gap| gap.distance < SEARCH.into())
        };
        is_under &= part.reach_along(&space, normal) <= height + flush || !is_at_point();
    });
    is_under
}

impl Seams {
    pub fn smooth(&self, pair: &mut ContactModificationContext<'_>) {
        let (colliders, handles) = (pair.colliders, [pair.collider1, pair.collider2]);
        let side = (0..2).find_map(|side| {
            Some((side, self.0.get(&handles[side]).filter(|near| near.contains(&handles[1 - side]))?))
        });
        let Some(((side, near), contacts)) = side.zip(pair.rigid_mut()) else { return };
        let (body, tile) = (&colliders[handles[side]], &colliders[handles[1 - side]]);
        let on_tile = |contact: &SolverContact| if side == 0 { contact.anchor2 } else { contact.anchor1 };
        let Some(point) = contacts.solver_contacts.first().map(on_tile) else { return };
        // rapier's normal leads from the first collider to the second.
        let outwards = if side == 0 { -1.0 } else { 1.0 };
        let others = near.iter().map(|&other| &colliders[other]);
        let others: SmallVec<[_; 4]> =
            others.filter(|&other| !std::ptr::eq(other, tile) || tile.shape().as_trimesh().is_some()).collect();
        let shields = |face| contacts.solver_contacts.iter().all(|contact| is_under(tile, on_tile(contact), face));
        let Some((normal, height)) = face_under(body, point, &others, shields) else { return };
        let (old, shape) = (std::mem::replace(contacts.normal, normal.as_vec3() * outwards) * outwards, body.shape());
        // A point on the front of something that rolls would turn down into the floor, so it is moved to the bottom.
        let round = shape.as_ball().map(|ball| (0.0, ball.radius));
        let round = round.or(shape.as_capsule().map(|capsule| (capsule.half_height(), capsule.radius)));
        let lowered = |point: Vec3| {
            round.map_or(point, |(half, radius)| {
                let along = body.position().inverse_transform_point(point).y.clamp(-half, half);
                *body.position() * (Vec3::Y * along) - normal.as_vec3() * radius
            })
        };
        if shape.as_cylinder().is_some() && old.as_dvec3().dot(normal) < NEARLY_LEVEL {
            contacts.solver_contacts.clear();
        }
        for contact in contacts.solver_contacts.iter_mut() {
            let (on_body, on_tile) = match side {
                0 => (&mut contact.anchor1, &mut contact.anchor2),
                _ => (&mut contact.anchor2, &mut contact.anchor1),
            };
            *on_body = lowered(*on_body);
            contact.dist = (on_body.as_dvec3().dot(normal) - height) as f32;
            *on_tile = *on_body - normal.as_vec3() * contact.dist;
        }
    }
}

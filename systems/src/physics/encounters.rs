//! How characters and dynamic bodies act on each other. To rapier, a character is scenery that nothing can move.

use std::collections::BTreeMap;

use cuework_actors::store::ActorStore;
use glam::Vec3;
use rapier3d::prelude::*;

use super::probe::Hit;
use super::state::{Label, Role};
use super::{Character, Physics};

/// A character pushes, and resists a push, with at most its own weight on Earth.
pub(super) const PUSH_ACCELERATION: f32 = 9.81;
/// Metres within which a character looks out for heavy bodies. One at 30 m/s gets so far in a usual step.
const LOOKOUT: f32 = 0.5;
/// Metres that a rider must move before its weight is moved too, which wakes what it stands on.
const SHUFFLE: f32 = 0.005;

/// The characters on one body: their mass, and where in its space that is.
pub(super) type Burden = (f32, Vec3);

/// Whether a collider is part of a body that moves a character, rather than being stopped by it.
fn outweighs(collider: &Collider, bodies: &RigidBodySet, spec: &Character) -> bool {
    collider.parent().is_some_and(|body| bodies[body].is_dynamic() && bodies[body].mass() >= spec.mass)
}

impl Physics {
    /// Pushes a body that was walked into, as a collision between the two masses would.
    pub(super) fn shove(&mut self, hit: &Hit, walk: Vec3, spec: &Character) {
        let sets = &mut self.state.sets;
        let Some(handle) = sets.colliders[hit.collider].parent().filter(|&body| sets.bodies[body].is_dynamic()) else {
            return;
        };
        let (body, way) = (&mut sets.bodies[handle], -hit.normal.with_y(0.0).normalize_or_zero());
        let impulse = (walk - body.linvel()).dot(way) * spec.mass * body.mass() / (spec.mass + body.mass());
        if impulse > 0.0 {
            body.apply_impulse(way * impulse.min(spec.mass * PUSH_ACCELERATION * self.parameters.dt), true);
        }
    }

    /// Before rapier's step: has characters share the speed of heavy bodies that are about to hit them, and get ahead of those.
    pub(super) fn knock_characters(&mut self, store: &ActorStore) {
        if self.state.sets.islands.active_bodies().next().is_none() {
            return;
        }
        let ids: Vec<_> = self.state.walkers.keys().copied().filter(|id| !self.state.hosted.contains_key(id)).collect();
        for owner in ids.into_iter().filter_map(|id| store.get(id)) {
            let (sets, walker, seconds) = (&self.state.sets, &self.state.walkers[&owner.id], self.parameters.dt);
            let Some(spec) =
                owner.template.keys::<Character>().filter(|_| !self.state.posed.contains(&owner.id.root()))
            else {
                continue;
            };
            let is_threat = |collider: &Collider| {
                outweighs(collider, &sets.bodies, spec)
                    && collider.parent().is_some_and(|body| !sets.bodies[body].is_sleeping())
            };
            let (own, keep) = (&sets.colliders[walker.collider], |_, collider: &Collider| is_threat(collider));
            if !own.is_enabled()
                || sets.query(&keep).intersect_aabb_conservative(own.compute_aabb().loosened(LOOKOUT)).next().is_none()
            {
                continue;
            }
            let (probe, ground) =
                (self.probe(store, owner.id, spec, walker), walker.ground.map(|ground| ground.node.object));
            let blow = |hit: Hit| {
                let collider =
                    Some(&sets.colliders[hit.collider]).filter(|other| is_threat(other) && probe.is_solid(other))?;
                let (handle, way) = (collider.parent()?, hit.normal.with_y(0.0).try_normalize()?);
                let speed = sets.bodies[handle].velocity_at_point(hit.point).dot(way);
                let is_side = hit.normal.y.abs() < 0.7 && Some(Label::of(collider).node.object) != ground;
                (is_side && speed > 0.0 && speed * seconds > hit.distance - spec.skin_width)
                    .then_some((hit, handle, way, speed))
            };
            let hardest =
                probe.contacts(walker.feet, LOOKOUT).into_iter().filter_map(blow).max_by(|a, b| a.3.total_cmp(&b.3));
            let Some((hit, handle, way, speed)) = hardest else { continue };
            let (body, known) = (&sets.bodies[handle], walker.drift.dot(way));
            let (mass, arm) = (body.mass_properties(), (hit.point - body.center_of_mass()).cross(way));
            let give = 1.0 / body.mass() + mass.effective_world_inv_inertia.mul_vec(arm).dot(arm) + 1.0 / spec.mass;
            let impulse = (speed - known).max(0.0) / give;
            let shared = (known + impulse / spec.mass).min(speed);
            let room = (shared * seconds + spec.skin_width - hit.distance).max(0.0);
            let object = Label::of(&sets.colliders[hit.collider]).node.object;
            let feet = probe.ignoring(object).slide(walker.feet, way * room, true, |_| {});
            // With its back to a wall it stays, and the solver stops the body.
            let Some(walker) =
                self.state.walkers.get_mut(&owner.id).filter(|walker| (feet - walker.feet).dot(way) >= room / 2.0)
            else {
                continue;
            };
            walker.drift += way * impulse / spec.mass;
            self.knocked.push(owner.id);
            self.state.sets.bodies[handle].apply_impulse_at_point(-way * impulse, hit.point, true);
            self.put_character(owner, feet);
        }
    }

    /// Adds the mass of characters to the constrained bodies that they stand on, so that a seesaw tips and a bridge sags.
    pub(super) fn weigh_riders(&mut self, store: &ActorStore) {
        let (state, mut now) = (&mut self.state, BTreeMap::<_, Burden>::new());
        for (&id, walker) in state.walkers.iter() {
            let part = walker.ground.and_then(|ground| state.parts.get(&ground.node));
            let Some(part) = part.filter(|part| part.role != Role::Scenery && state.sets.is_constrained(part.body))
            else {
                continue;
            };
            let Some(spec) = store.get(id).and_then(|owner| owner.template.keys::<Character>()) else { continue };
            let body = &state.sets.bodies[part.body];
            let (mass, point) = now.entry(Label::from_bits(body.user_data).node).or_default();
            *mass += spec.mass;
            *point = point.lerp(body.position().inverse_transform_point(walker.feet), spec.mass / *mass);
        }
        let left = state.burdens.keys().filter(|node| !now.contains_key(node)).map(|&node| (node, None));
        let changed = now.iter().filter(|(node, new)| {
            state.burdens.get(node).is_none_or(|old| old.0 != new.0 || old.1.distance(new.1) > SHUFFLE)
        });
        for (node, burden) in left.chain(changed.map(|(&node, &burden)| (node, Some(burden)))).collect::<Vec<_>>() {
            match burden {
                Some(burden) => state.burdens.insert(node, burden),
                None => state.burdens.remove(&node),
            };
            let Some((part, mass)) = state.parts.get(&node).zip(super::parts::mass_of(store, node)) else { continue };
            let (centre, (load, point)) = (state.sets.bodies[part.body].center_of_mass(), burden.unwrap_or_default());
            state.sets.set_mass(part.body, mass, MassProperties::new(point, load, Vec3::ZERO));
            let body = &mut state.sets.bodies[part.body];
            // Its velocity is that of its centre of mass, which has moved.
            body.set_linvel(body.linvel() + body.angvel().cross(body.center_of_mass() - centre), true);
        }
    }
}

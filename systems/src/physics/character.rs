//! Characters: riding, being pushed, walking and falling.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use glam::{Quat, Vec3};
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::probe::{Hit, Probe, capsule};
use super::state::{Ground, Label, Walker};
use super::{Character, Physics};
use crate::geometry::facing;
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// How deep a mover may be in a character that has nowhere to go, before that counts as a crush.
const CRUSH_DEPTH: f32 = 0.01;
/// The ground is left alone if it seems to have moved by less than this, which is only rounding.
const GROUND_NOISE: f32 = 1e-3;
/// In skins: nearer than this is touching.
const TOUCH: f32 = 1.5;
/// A character pushes with at most its own weight on Earth.
const PUSH_ACCELERATION: f32 = 9.81;

/// One character's step.
struct Stride<'a> {
    probe: Probe<'a>,
    walker: Walker,
    /// What the ground has turned it by.
    turn: f32,
    /// The surfaces that it walked into.
    met: SmallVec<[Hit; 2]>,
}

impl Stride<'_> {
    fn node(&self, hit: &Hit) -> NodeRef {
        Label::of(&self.probe.sets.colliders[hit.collider]).node
    }

    fn stand_on(&mut self, hit: Option<Hit>) {
        self.walker.ground = hit.and_then(|hit| {
            let node = self.node(&hit);
            Some(Ground {
                node,
                pose: self.probe.store.get(node.object)?.world(node.node),
                height: hit.point.y - self.walker.feet.y,
            })
        });
    }

    /// Goes with the ground's own change of pose, which is exact where following its velocity would drift.
    fn ride(&mut self) {
        let Some(ground) = self.walker.ground else { return };
        let Some(now) = self
            .probe
            .store
            .get(ground.node.object)
            .map(|owner| owner.world(ground.node.node))
            .filter(|now| *now != ground.pose)
        else {
            return;
        };
        let motion = now.point(ground.pose.local_point(self.walker.feet)) - self.walker.feet;
        self.walker.feet = self.probe.ignoring(ground.node.object).slide(self.walker.feet, motion, false, |_| {});
        self.turn = facing(now.rotation * ground.pose.rotation.conjugate());
    }

    /// The move that opens a contact's gap to `gap`. Ground lifts and walls push level, so that neither makes it slide.
    fn way_out(&self, hit: &Hit, gap: f32) -> Vec3 {
        let way = match hit.normal {
            normal if self.probe.is_walkable(normal) => Vec3::Y,
            normal if normal.y > -0.7 => normal.with_y(0.0).normalize_or(Vec3::X),
            normal => normal,
        };
        way * ((gap - hit.distance) / way.dot(hit.normal).max(0.3))
    }

    /// Gets out of whatever has come too near, and gives a mover that it cannot get out of.
    fn make_room(&mut self, is_mover: impl Fn(NodeRef) -> bool) -> Option<ObjectId> {
        let (probe, skin) = (self.probe, self.probe.spec.skin_width);
        for _ in 0..3 {
            let is_free_body = |hit: &Hit| {
                probe.sets.colliders[hit.collider].parent().is_some_and(|body| probe.sets.bodies[body].is_dynamic())
            };
            let too_near = |hit: &Hit| hit.distance < skin * if is_mover(self.node(hit)) { 0.9 } else { 0.5 };
            // A free body is the one to give way, unless it is underfoot.
            let pressing = probe
                .solid_contacts(self.walker.feet)
                .filter(|hit| too_near(hit) && (!is_free_body(hit) || probe.is_walkable(hit.normal)));
            let hit = pressing.min_by(|a, b| a.distance.total_cmp(&b.distance))?;
            let node = self.node(&hit);
            if !is_mover(node) {
                self.walker.feet += self.way_out(&hit, if probe.is_walkable(hit.normal) { skin } else { 0.55 * skin });
                continue;
            }
            self.walker.feet =
                probe.ignoring(node.object).slide(self.walker.feet, self.way_out(&hit, skin), false, |_| {});
            if probe
                .solid_contacts(self.walker.feet)
                .any(|left| left.collider == hit.collider && left.distance < -CRUSH_DEPTH)
            {
                return Some(node.object);
            }
        }
        None
    }

    fn walk(&mut self, motion: Vec3) {
        let (probe, start) = (self.probe, self.walker.feet);
        self.walker.feet = probe.slide(start, motion, true, |hit| self.met.push(hit));
        let is_held_up = self.met.iter().any(|hit| !probe.is_walkable(hit.normal));
        let Some(ground) = self.walker.ground.filter(|_| is_held_up && self.walker.rise <= 0.0) else { return };
        let progress = |feet: Vec3| (feet - start).dot(motion) / motion.length_squared();
        let stepped = probe.step_up(start, motion, start.y + ground.height + probe.spec.step_height);
        if let Some((feet, _)) = stepped.filter(|&(feet, _)| progress(feet) > progress(self.walker.feet) + 0.01) {
            self.walker.feet = feet;
            self.met.clear();
        }
    }

    /// Keeps to the ground if it was on it and has not jumped, and otherwise flies.
    fn fall(&mut self, seconds: f32) {
        let (probe, spec) = (self.probe, self.probe.spec);
        if self.walker.ground.is_some() && self.walker.rise <= 0.0 {
            let descent = self.walker.walk.length() * seconds * libm::tanf(spec.slope_limit.to_radians());
            if let Some(hit) = probe.drop(self.walker.feet, spec.step_height.max(descent) + spec.skin_width) {
                self.walker.feet.y -= if hit.distance > GROUND_NOISE { hit.distance } else { 0.0 };
                return self.stand_on(Some(hit));
            }
        }
        let (rise, mut overhead) =
            ((self.walker.rise - spec.gravity * seconds).max(-cuework_config::limits::MAX_SPEED), false);
        let motion = Vec3::Y * (self.walker.rise + rise) / 2.0 * seconds;
        let landing = (motion.y <= 0.0).then(|| probe.drop(self.walker.feet, GROUND_NOISE - motion.y)).flatten();
        self.walker.feet = match landing {
            Some(hit) => self.walker.feet - Vec3::Y * hit.distance,
            None => probe.slide(self.walker.feet, motion, false, |hit| overhead |= hit.normal.y < -0.5),
        };
        self.walker.rise = if landing.is_some() || (overhead && rise > 0.0) { 0.0 } else { rise };
        self.stand_on(landing);
    }
}

impl Physics {
    pub(super) fn probe<'a>(
        &'a self,
        store: &'a ActorStore,
        id: ObjectId,
        spec: &'a Character,
        walker: &Walker,
    ) -> Probe<'a> {
        Probe::new(
            &self.state.sets,
            store,
            spec,
            [Some(id), self.state.grips.get(&id).map(|held| held.object), walker.crushed_by],
        )
    }

    pub(super) fn add_character(&mut self, owner: ObjectRef<'_>) {
        let Some(spec) = owner.template.keys::<Character>() else { return };
        let label = Label { node: owner.id.root(), is_character: true };
        let collider = self
            .state
            .sets
            .colliders
            .insert(ColliderBuilder::new(SharedShape::new(capsule(spec).0)).user_data(label.to_bits()));
        let (feet, still) = (owner.world(NodeIndex::ROOT).position, Vec3::ZERO);
        let walker = Walker {
            collider,
            feet,
            walk: still,
            rise: 0.0,
            velocity: still,
            ground: None,
            crushed_by: None,
            touching: Vec::new(),
        };
        self.state.walkers.insert(owner.id, walker);
        self.put_character(owner, feet);
    }

    pub(super) fn put_character(&mut self, owner: ObjectRef<'_>, feet: Vec3) {
        let Some((walker, spec)) = self.state.walkers.get_mut(&owner.id).zip(owner.template.keys::<Character>()) else {
            return;
        };
        let (sets, pose, is_enabled) =
            (&mut self.state.sets, Pose::from_translation(feet + capsule(spec).1), owner.is_enabled(NodeIndex::ROOT));
        walker.feet = feet;
        let collider = &sets.colliders[walker.collider];
        if *collider.position() != pose || collider.is_enabled() != is_enabled {
            sets.colliders[walker.collider].set_position(pose);
            sets.colliders[walker.collider].set_enabled(is_enabled);
            sets.refresh(walker.collider, &self.parameters);
        }
    }

    /// Finds what a character that has just appeared stands on, so that it can ride and jump at once.
    pub(super) fn find_footing(&mut self, store: &ActorStore, owner: ObjectRef<'_>) {
        let Some((walker, spec)) = self.state.walkers.get(&owner.id).zip(owner.template.keys::<Character>()) else {
            return;
        };
        let mut stride = Stride {
            probe: self.probe(store, owner.id, spec, walker),
            walker: walker.clone(),
            turn: 0.0,
            met: SmallVec::new(),
        };
        stride.stand_on(stride.probe.drop(walker.feet, spec.skin_width));
        let walker = stride.walker;
        self.state.walkers.insert(owner.id, walker);
    }

    pub(super) fn step_characters(&mut self, context: &mut SystemContext<'_>) {
        let store = context.store;
        let mut next = self.state.walkers.keys().next().copied();
        while let Some(id) = next {
            next = self.state.walkers.range(id..).nth(1).map(|(&id, _)| id);
            let Some((owner, spec)) =
                store.get(id).and_then(|owner| Some((owner, owner.template.keys::<Character>()?)))
            else {
                continue;
            };
            if self.state.hosted.contains_key(&id) {
                self.put_character(owner, owner.world(NodeIndex::ROOT).position);
            } else if owner.is_enabled(NodeIndex::ROOT) && !self.state.posed.contains(&id.root()) {
                self.stride(owner, spec, context);
            } else {
                self.put_character(owner, owner.world(NodeIndex::ROOT).position);
                self.state
                    .walkers
                    .entry(id)
                    .and_modify(|walker| (walker.ground, walker.rise, walker.velocity) = (None, 0.0, Vec3::ZERO));
            }
            self.feel(owner, spec, store);
        }
    }

    fn stride(&mut self, owner: ObjectRef<'_>, spec: &Character, context: &mut SystemContext<'_>) {
        let (store, seconds, walker) = (context.store, self.parameters.dt, &self.state.walkers[&owner.id]);
        let mut stride = Stride {
            probe: self.probe(store, owner.id, spec, walker),
            walker: walker.clone(),
            turn: 0.0,
            met: SmallVec::new(),
        };
        stride.ride();
        if let Some(crusher) = stride.make_room(|node| self.movers.contains(&node)).and_then(|id| store.get(id)) {
            context.emit(EventKind::Crushed { object: owner.name().clone(), by: crusher.name().clone() });
            (stride.walker.crushed_by, stride.probe.ignored[2]) = (Some(crusher.id), Some(crusher.id));
        }
        let start = stride.walker.feet;
        let walk = self.strides.get(&owner.id).map_or(stride.walker.walk, |&more| stride.walker.walk + more);
        if walk != Vec3::ZERO {
            stride.walk(walk * seconds);
        }
        stride.fall(seconds);
        let Stride { mut walker, turn, met, .. } = stride;
        walker.velocity = ((walker.feet - start) / seconds).with_y(walker.rise);
        met.iter().for_each(|hit| self.shove(hit, walk, spec));

        let (root, feet) = (owner.world(NodeIndex::ROOT), walker.feet);
        self.state.walkers.insert(owner.id, walker);
        self.put_character(owner, feet);
        if turn != 0.0 {
            context.place(owner, NodeIndex::ROOT, feet, (Quat::from_rotation_y(turn) * root.rotation).normalize());
        } else if root.position != feet {
            context.place(owner, NodeIndex::ROOT, feet, root.rotation);
        }
    }

    /// Pushes a body that was walked into, as a collision between the two masses would.
    fn shove(&mut self, hit: &Hit, walk: Vec3, spec: &Character) {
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

    /// Notes what a character has begun or ceased to touch.
    fn feel(&mut self, owner: ObjectRef<'_>, spec: &Character, store: &ActorStore) {
        let walker = &self.state.walkers[&owner.id];
        let contacts = self.probe(store, owner.id, spec, walker).contacts(walker.feet, TOUCH * spec.skin_width);
        let touched = contacts.iter().map(|hit| (&self.state.sets.colliders[hit.collider], hit.distance));
        let touched = touched
            .filter(|(collider, gap)| owner.is_enabled(NodeIndex::ROOT) && (!collider.is_sensor() || *gap <= 0.0));
        let mut now: SmallVec<[_; 4]> =
            touched.map(|(collider, _)| (Label::of(collider).node.object, collider.is_sensor())).collect();
        now.sort_unstable();
        now.dedup();
        let Some(walker) = self.state.walkers.get_mut(&owner.id) else { return };
        for (is_start, these, those) in [(true, &now[..], &walker.touching[..]), (false, &walker.touching, &now)] {
            for &(other, is_trigger) in these.iter().filter(|touch| !those.contains(touch)) {
                self.state.touches.count([owner.id, other], is_start, is_trigger, store);
            }
        }
        walker.crushed_by.take_if(|crusher| !now.contains(&(*crusher, false)));
        now[..].clone_into(&mut walker.touching);
    }

    /// How a character moved over its ground in the last step, and whether it stands on any.
    pub fn gait(&self, id: ObjectId) -> Option<(Vec3, bool)> {
        self.state.walkers.get(&id).map(|walker| (walker.velocity, walker.ground.is_some()))
    }

    /// Every character, with where it stands and how it moves.
    pub fn characters(&self) -> impl Iterator<Item = (ObjectId, Vec3, Vec3)> {
        self.state.walkers.iter().map(|(&id, walker)| (id, walker.feet, walker.velocity))
    }
}

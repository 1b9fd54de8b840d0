//! Characters: their capsules, their turn in a step, and what they touch.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use glam::{Quat, Vec3};
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::constraints::keys::keeps_apart;
use super::extremes::is_far;
use super::filter::SELECTIVE;
use super::keys::CharacterMeets;
use super::probe::{Hit, Nearby, Probe, capsule};
use super::state::{Label, Walker};
use super::stride::Stride;
use super::touches::Contact;
use super::{Character, Physics};
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// In skins: nearer than this is touching.
const TOUCH: f32 = 1.5;

impl Physics {
    pub(super) fn probe<'a>(
        &'a self,
        store: &'a ActorStore,
        id: ObjectId,
        spec: &'a Character,
        walker: &Walker,
    ) -> Probe<'a> {
        Probe::new(&self.state, store, (spec, walker), self.carried_by(id))
    }

    pub(super) fn add_character(&mut self, owner: ObjectRef<'_>) {
        let Some(spec) = owner.template.keys::<Character>() else { return };
        let label = Label { node: owner.id.root(), is_character: true };
        let is_selective = owner.template.keys::<CharacterMeets>().is_some() || keeps_apart(owner.template);
        // With a hook, rapier also works its contacts out in every step, and does not leave them where it stood.
        let collider = ColliderBuilder::new(SharedShape::new(capsule(spec, false).0))
            .active_hooks(if is_selective { SELECTIVE } else { ActiveHooks::FILTER_CONTACT_PAIRS })
            .user_data(label.to_bits());
        let collider = self.state.sets.colliders.insert(collider);
        let (feet, still) = (owner.world(NodeIndex::ROOT).position, Vec3::ZERO);
        let walker = Walker {
            collider,
            feet,
            walk: still,
            rise: 0.0,
            drift: still,
            owed: still,
            wants_to_crouch: false,
            is_crouching: false,
            is_wedged: false,
            velocity: still,
            ground: None,
            crushed_by: None,
            touching: SmallVec::new(),
        };
        self.state.walkers.insert(owner.id, walker);
        self.put_character(owner, feet);
    }

    pub(super) fn put_character(&mut self, owner: ObjectRef<'_>, feet: Vec3) {
        let Some((walker, spec)) = self.state.walkers.get(&owner.id).zip(owner.template.keys::<Character>()) else {
            return;
        };
        let (sets, pose, is_enabled) = (
            &mut self.state.sets,
            Pose::from_translation(feet + capsule(spec, walker.is_crouching).1),
            owner.is_enabled(NodeIndex::ROOT),
        );
        let collider = &sets.colliders[walker.collider];
        if *collider.position() != pose || collider.is_enabled() != is_enabled {
            sets.colliders[walker.collider].set_position(pose);
            sets.colliders[walker.collider].set_enabled(is_enabled);
            sets.refresh(walker.collider, &self.parameters);
        }
        if walker.feet != feet {
            self.change_walker(owner.id, |walker| walker.feet = feet);
        }
    }

    fn change_walker(&mut self, id: ObjectId, change: impl FnOnce(&mut Walker)) {
        if let Some(walker) = self.state.walkers.get_mut(&id) {
            change(walker);
        }
    }

    /// Gives a character's collider the height that it has now.
    pub(super) fn fit_capsule(&mut self, owner: ObjectRef<'_>) {
        let Some((walker, spec)) = self.state.walkers.get(&owner.id).zip(owner.template.keys::<Character>()) else {
            return;
        };
        self.state.sets.colliders[walker.collider].set_shape(SharedShape::new(capsule(spec, walker.is_crouching).0));
        self.put_character(owner, walker.feet);
    }

    /// Has a character crouch, or stand up if it has room.
    fn change_stance(&mut self, owner: ObjectRef<'_>, spec: &Character, context: &mut SystemContext<'_>) {
        let walker = &self.state.walkers[&owner.id];
        let is_down = walker.wants_to_crouch
            || (walker.is_crouching && !self.probe(context.store, owner.id, spec, walker).has_headroom(walker.feet));
        if is_down != walker.is_crouching {
            self.change_walker(owner.id, |walker| walker.is_crouching = is_down);
            self.fit_capsule(owner);
        }
        context.out.lower_eye(owner, spec.height - spec.stature(is_down));
    }

    /// How tall a character is now.
    pub fn stature(&self, id: ObjectId, spec: &Character) -> f32 {
        spec.stature(self.state.walkers.get(&id).is_some_and(|walker| walker.is_crouching))
    }

    /// Finds what a character that has just appeared stands on, so that it can ride and jump at once.
    pub(super) fn find_footing(&mut self, store: &ActorStore, owner: ObjectRef<'_>) {
        let Some((walker, spec)) = self.state.walkers.get(&owner.id).zip(owner.template.keys::<Character>()) else {
            return;
        };
        let mut stride = Stride::new(self.probe(store, owner.id, spec, walker), walker);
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
            let before = &self.state.walkers[&id];
            let velocity = (before.walk + before.drift).with_y(before.rise);
            let mut nearby = None;
            if self.state.hosted.contains_key(&id) {
                self.put_character(owner, owner.world(NodeIndex::ROOT).position);
            } else if owner.is_enabled(NodeIndex::ROOT)
                && !self.state.posed.contains(&id.root())
                && !self.suspended.contains(&id)
            {
                self.change_stance(owner, spec, context);
                nearby = Some(self.stride(owner, spec, context));
            } else {
                self.put_character(owner, owner.world(NodeIndex::ROOT).position);
                self.change_walker(id, |walker| {
                    (walker.ground, walker.rise) = (None, 0.0);
                    (walker.velocity, walker.drift) = (Vec3::ZERO, Vec3::ZERO);
                });
            }
            self.feel((owner, spec), velocity, nearby.as_ref(), store);
        }
    }

    /// Takes a character through the step, and gives what was around it.
    fn stride(&mut self, owner: ObjectRef<'_>, spec: &Character, context: &mut SystemContext<'_>) -> Nearby {
        let (store, seconds, walker) = (context.store, self.parameters.dt, &self.state.walkers[&owner.id]);
        let (probe, pace) =
            (self.probe(store, owner.id, spec, walker), (walker.walk + walker.drift).length() * seconds);
        let nearby = probe.look_around(walker.feet, Vec3::Y * spec.step_height + pace + 6.0 * spec.skin_width);
        let (mut stride, overtaken) = (Stride::new(probe.among(Some(&nearby)), walker), &self.sweeps.overtaken);
        let [first, last] =
            [overtaken.partition_point(|met| met.0 < owner.id), overtaken.partition_point(|met| met.0 <= owner.id)];
        stride.ride();
        let crusher = stride
            .dodge(walker.feet, &overtaken[first..last])
            .or_else(|| stride.make_room(|node| self.movers.contains(&node)));
        if let Some(crusher) = crusher.and_then(|id| store.get(id)) {
            context.emit(EventKind::Crushed { object: owner.name().clone(), by: crusher.name().clone() });
            (stride.walker.crushed_by, stride.probe.ignored[2]) = (Some(crusher.id), Some(crusher.id));
        }
        let start = stride.walker.feet;
        let drift = if self.knocked.contains(&owner.id) { Vec3::ZERO } else { stride.walker.drift };
        let walk = stride.walker.walk + drift + self.strides.get(&owner.id).copied().unwrap_or_default();
        if walk != Vec3::ZERO {
            stride.walk(walk * seconds);
        }
        stride.fall(seconds);
        let Stride { mut walker, turn, mut met, probe, .. } = stride;
        // What it walks up onto would carry it along, if that had been pushed first.
        met.retain(|hit| !probe.is_walkable(hit.normal));
        walker.velocity = ((walker.feet - start) / seconds).with_y(walker.rise);
        met.iter().for_each(|hit| self.shove(hit, walk, spec));

        let (root, feet) = (owner.world(NodeIndex::ROOT), walker.feet);
        // One that stands still need not be hashed again.
        if walker != self.state.walkers[&owner.id] {
            self.state.walkers.insert(owner.id, walker);
        }
        self.put_character(owner, feet);
        if is_far(feet) && !is_far(root.position) {
            context.emit(EventKind::OutOfBounds { object: owner.name().clone() });
        }
        if turn != 0.0 {
            context.place(owner, NodeIndex::ROOT, feet, (Quat::from_rotation_y(turn) * root.rotation).normalize());
        } else if root.position != feet {
            context.place(owner, NodeIndex::ROOT, feet, root.rotation);
        }
        nearby
    }

    /// How a character that went at `velocity` met a collider.
    fn contact_of(&self, hit: &Hit, spec: &Character, velocity: Vec3) -> Contact {
        let collider = &self.state.sets.colliders[hit.collider];
        if collider.is_sensor() {
            return Contact::of_trigger(hit.point);
        }
        let body = collider.parent().map(|body| &self.state.sets.bodies[body]);
        let closing = (body.map_or(Vec3::ZERO, |body| body.velocity_at_point(hit.point)) - velocity).dot(hit.normal);
        let give = 1.0 / spec.mass + body.filter(|body| body.is_dynamic()).map_or(0.0, |body| 1.0 / body.mass());
        Contact { is_trigger: false, impulse: closing.max(0.0) / give, point: hit.point, normal: hit.normal }
    }

    /// Notes what a character has begun or ceased to touch. `velocity` is what it began the step with.
    fn feel(
        &mut self,
        (owner, spec): (ObjectRef<'_>, &Character),
        velocity: Vec3,
        nearby: Option<&Nearby>,
        store: &ActorStore,
    ) {
        let (walker, colliders) = (&self.state.walkers[&owner.id], &self.state.sets.colliders);
        let mut hits =
            self.probe(store, owner.id, spec, walker).among(nearby).contacts(walker.feet, TOUCH * spec.skin_width);
        hits.retain(|hit| {
            owner.is_enabled(NodeIndex::ROOT) && (!colliders[hit.collider].is_sensor() || hit.distance <= 0.0)
        });
        let touch = |hit: &Hit| (Label::of(&colliders[hit.collider]).node.object, colliders[hit.collider].is_sensor());
        hits.sort_by_key(touch);
        hits.dedup_by_key(|hit| touch(hit));
        let now: SmallVec<[_; 2]> = hits.iter().map(touch).collect();
        if now == walker.touching && walker.crushed_by.is_none() {
            return;
        }
        let begun = hits.iter().filter(|hit| !walker.touching.contains(&touch(hit)));
        let begun = begun.map(|hit| (touch(hit).0, Some(self.contact_of(hit, spec, velocity))));
        let ended = walker.touching.iter().filter(|touch| !now.contains(touch)).map(|&(other, _)| (other, None));
        for (other, start) in begun.chain(ended).collect::<Vec<_>>() {
            self.state.touches.count([owner.id, other], start, store);
        }
        let Some(walker) = self.state.walkers.get_mut(&owner.id) else { return };
        walker.crushed_by.take_if(|crusher| !now.contains(&(*crusher, false)));
        walker.touching = now;
    }

    /// How a character moved over its ground in the last step, and whether it stands on any.
    pub fn gait(&self, id: ObjectId) -> Option<(Vec3, bool)> {
        self.state.walkers.get(&id).map(|walker| (walker.velocity, walker.ground.is_some()))
    }

    /// Whether a character has been told to walk.
    pub fn is_walking(&self, id: ObjectId) -> bool {
        self.state.walkers.get(&id).is_some_and(|walker| walker.walk != Vec3::ZERO)
    }

    /// The solid objects that a character touches, other than its ground.
    pub fn bumped(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.state.walkers.get(&id).into_iter().flat_map(|walker| {
            let ground = walker.ground.map(|ground| ground.node.object);
            walker
                .touching
                .iter()
                .filter(move |&&(other, is_trigger)| !is_trigger && Some(other) != ground)
                .map(|touch| touch.0)
        })
    }

    /// Every character, with where it stands and how it moves.
    pub fn characters(&self) -> impl Iterator<Item = (ObjectId, Vec3, Vec3)> {
        self.state.walkers.iter().map(|(&id, walker)| (id, walker.feet, walker.velocity))
    }
}

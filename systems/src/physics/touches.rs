//! Which pairs of objects touch. Each enter has exactly one exit, however many colliders the two have.

use std::sync::Mutex;

use cuework_actors::protocol::{ObjectId, printed};
use cuework_actors::store::ActorStore;
use cuework_config::Name;
use glam::Vec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::{Label, Sets};
use crate::protocol::EventKind;
use crate::state::HashedMap;
use crate::system::SystemContext;
use cuework_actors::protocol::hash_of;
use std::collections::BTreeSet;

/// The lesser id first.
pub(super) type Pair = [ObjectId; 2];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Touch {
    /// The pairs of colliders that touch.
    count: u32,
    /// Whether `collision_enter` has been published.
    is_told: bool,
    /// Kept here, since an exit may come after a despawn.
    pub names: [Name; 2],
    /// How it began, as the first of the two felt it.
    pub contact: Contact,
}

/// How one object met another.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Contact {
    pub is_trigger: bool,
    /// Newton seconds.
    pub impulse: f32,
    pub point: Vec3,
    /// Out of the other. A trigger has none.
    pub normal: Vec3,
}

impl Contact {
    pub fn of_trigger(point: Vec3) -> Self {
        Self { is_trigger: true, point, ..Self::default() }
    }

    /// As the other felt it.
    fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    /// As the first collider of a pair feels it, before the solver has run.
    ///
    /// The solver may not get to all of a blow in this step, so the impulse is that which would stop the two closing.
    fn foreseen(pair: &ContactPair, bodies: &RigidBodySet) -> Option<Self> {
        let depth = |manifold: &ContactManifold| {
            manifold.data.solver_contacts.iter().map(|point| point.dist).fold(f32::MAX, f32::min)
        };
        let manifold = pair.solver_manifolds().iter().min_by(|a, b| depth(a).total_cmp(&depth(b)))?;
        let (data, normal) = (&manifold.data, -manifold.data.normal);
        let nearest = data.solver_contacts.iter().filter(|point| point.dist <= depth(manifold) + TOGETHER);
        let is_loose = |body: Option<RigidBodyHandle>| body.is_some_and(|body| bodies[body].is_dynamic());
        // On the scenery if there is any, since a body may have yet to reach that.
        let on_surface = |(first, second)| if is_loose(data.rigid_body1) { second } else { first };
        let points = nearest.map(|point| on_surface(data.solver_contact_world_points(point, bodies)));
        let (sum, count) = points.fold((Vec3::ZERO, 0.0), |(sum, count), point| (sum + point, count + 1.0));
        let point = (count > 0.0).then(|| sum / count)?;
        let (mut closing, mut give) = (0.0, 0.0);
        for (body, sign) in [(data.rigid_body1, -1.0), (data.rigid_body2, 1.0)] {
            let Some(body) = body.map(|body| &bodies[body]) else { continue };
            let (mass, arm) = (body.mass_properties(), (point - body.center_of_mass()).cross(normal));
            closing += sign * body.velocity_at_point(point).dot(normal);
            give +=
                (mass.effective_inv_mass * normal).dot(normal) + mass.effective_world_inv_inertia.mul_vec(arm).dot(arm);
        }
        let impulse = if give > 0.0 { closing.max(0.0) * (1.0 + data.restitution) / give } else { 0.0 };
        Some(Self { is_trigger: false, impulse, point, normal })
    }
}

/// Metres within which the points of a contact come down together.
const TOGETHER: f32 = 0.005;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Touches {
    pub pairs: HashedMap<Pair, Touch>,
    /// The same pairs, the other way round.
    flipped: BTreeSet<Pair>,
    /// The pairs whose count has changed since the last report, with repeats.
    changed: Vec<Pair>,
}

/// Takes rapier's events, which come through a shared reference.
#[derive(Default)]
pub(super) struct Collector(Mutex<Vec<(CollisionEvent, Option<Contact>)>>);

impl EventHandler for Collector {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let contact = pair.filter(|_| event.started()).and_then(|pair| Contact::foreseen(pair, bodies));
        if let Ok(mut events) = self.0.lock() {
            events.push((event, contact));
        }
    }

    fn handle_contact_force_event(&self, _: Real, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: Real) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

fn collision(is_enter: bool, [object, other]: [&Name; 2], contact: Contact) -> EventKind {
    let (object, other, trigger) = (object.clone(), other.clone(), contact.is_trigger);
    let (impulse, point, normal) = (contact.impulse, printed(contact.point), printed(contact.normal));
    match is_enter {
        true => EventKind::CollisionEnter { object, other, trigger, impulse, point, normal },
        false => EventKind::CollisionExit { object, other, trigger },
    }
}

impl Touch {
    /// The event for each of the two.
    fn events(&self, is_enter: bool) -> [EventKind; 2] {
        let [a, b] = &self.names;
        [collision(is_enter, [a, b], self.contact), collision(is_enter, [b, a], self.contact.flipped())]
    }
}

fn tell(is_enter: bool, pair: Pair, touch: &Touch, context: &mut SystemContext<'_>) {
    for (object, event) in pair.into_iter().zip(touch.events(is_enter)) {
        context.emit_about(Some(object), event);
    }
}

/// Where two colliders meet, if rapier has not said.
fn meeting_point([a, b]: [&Collider; 2]) -> Vec3 {
    let [first, second] = [a, b].map(Collider::compute_aabb);
    first.mins.max(second.mins).midpoint(first.maxs.min(second.maxs))
}

impl Touches {
    fn entry(&mut self, [a, b]: Pair, store: &ActorStore) -> Option<&mut Touch> {
        let pair = [a.min(b), a.max(b)];
        self.changed.push(pair);
        if !self.pairs.contains_key(&pair) {
            let names = [store.get(pair[0])?.name().clone(), store.get(pair[1])?.name().clone()];
            self.add(pair, Touch { count: 0, is_told: false, names, contact: Contact::default() });
        }
        self.pairs.get_mut(&pair)
    }

    pub fn add(&mut self, pair: Pair, touch: Touch) {
        self.pairs.insert(pair, touch);
        self.flipped.insert([pair[1], pair[0]]);
    }

    /// Counts two colliders that have begun to touch, with how the first felt that, or that have ceased to.
    pub fn count(&mut self, pair: Pair, start: Option<Contact>, store: &ActorStore) {
        let Some(touch) = self.entry(pair, store) else { return };
        let (is_first, known) = (touch.count == 0, touch.contact);
        touch.count = if start.is_some() { touch.count + 1 } else { touch.count.saturating_sub(1) };
        if let Some(new) =
            start.filter(|_| !touch.is_told).map(|new| if pair[0] < pair[1] { new } else { new.flipped() })
        {
            // Of several colliders that meet in one step, the hardest hit says where.
            let hardest = if is_first || new.impulse > known.impulse { new } else { known };
            touch.contact = Contact {
                is_trigger: known.is_trigger || new.is_trigger,
                impulse: known.impulse.max(new.impulse),
                ..hardest
            };
        }
    }

    /// Takes it that two objects touched in a save. They exit in the next step unless they still do.
    pub fn assume(&mut self, pair: Pair, contact: Contact, store: &ActorStore) {
        if let Some(touch) = self.entry(pair, store) {
            (touch.contact, touch.is_told) = (if pair[0] < pair[1] { contact } else { contact.flipped() }, true);
        }
    }

    /// Counts what rapier found. Characters find their own, since they keep a gap from everything.
    pub fn hear(&mut self, collector: &mut Collector, sets: &Sets, store: &ActorStore) {
        for (event, foreseen) in collector.0.get_mut().into_iter().flat_map(|events| events.drain(..)) {
            let handles = [event.collider1(), event.collider2()];
            let [Some(a), Some(b)] = handles.map(|handle| sets.colliders.get(handle)) else { continue };
            let labels = [a, b].map(Label::of);
            if labels[0].is_character || labels[1].is_character {
                continue;
            }
            let start = event.started().then(|| {
                let unknown =
                    || Contact { is_trigger: event.sensor(), point: meeting_point([a, b]), ..Contact::default() };
                let (contact, pair) =
                    (foreseen.unwrap_or_else(unknown), sets.narrow_phase.contact_pair(handles[0], handles[1]));
                Contact {
                    impulse: contact.impulse.max(pair.map_or(0.0, ContactPair::total_impulse_magnitude)),
                    ..contact
                }
            });
            self.count(labels.map(|label| label.node.object), start, store);
        }
    }

    pub fn report(&mut self, context: &mut SystemContext<'_>) {
        self.changed.sort_unstable();
        for pair in self.changed.drain(..) {
            let Some(touch) = self.pairs.get_mut(&pair) else { continue };
            if touch.contact.is_trigger && !touch.is_told && touch.count == 0 {
                // It went right through within the step.
                [true, false].into_iter().for_each(|is_enter| tell(is_enter, pair, touch, context));
            } else if touch.is_told != (touch.count > 0) {
                touch.is_told = touch.count > 0;
                tell(touch.is_told, pair, touch, context);
            }
            if touch.count == 0 {
                self.pairs.remove(&pair);
                self.flipped.remove(&[pair[1], pair[0]]);
            }
        }
    }

    pub fn forget(&mut self, object: ObjectId, context: &mut SystemContext<'_>) {
        let own = [object, ObjectId::default()]..=[object, ObjectId::from_bits(u32::MAX)];
        let earlier = self.flipped.range(own.clone()).map(|&[second, first]| [first, second]);
        for pair in Vec::from_iter(earlier.chain(self.pairs.range(own).map(|(&pair, _)| pair))) {
            self.flipped.remove(&[pair[1], pair[0]]);
            if let Some(touch) = self.pairs.remove(&pair).filter(|touch| touch.is_told) {
                tell(false, pair, &touch, context);
            }
        }
    }

    pub fn ongoing(&self) -> impl Iterator<Item = crate::Ongoing> {
        self.pairs.values().filter(|touch| touch.is_told).flat_map(|touch| {
            touch.events(true).into_iter().zip(touch.events(false)).map(|(enter, exit)| [enter, exit])
        })
    }

    pub fn digest(&self) -> u64 {
        self.pairs.digest(|pair, touch| hash_of(&(pair, touch.count, touch.contact.is_trigger)))
    }
}

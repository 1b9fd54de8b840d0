//! Which pairs of objects touch. Each enter has exactly one exit, however many colliders the two have.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use cuework_config::Name;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::Label;
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// The lesser id first.
pub(super) type Pair = [ObjectId; 2];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Touch {
    /// The pairs of colliders that touch.
    count: u32,
    pub is_trigger: bool,
    /// Whether `collision_enter` has been published.
    is_told: bool,
    /// Kept here, since an exit may come after a despawn.
    pub names: [Name; 2],
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Touches {
    pub pairs: BTreeMap<Pair, Touch>,
    /// The pairs whose count has changed since the last report, with repeats.
    changed: Vec<Pair>,
}

/// Takes rapier's events, which come through a shared reference.
#[derive(Default)]
pub(super) struct Collector(Mutex<Vec<CollisionEvent>>);

impl EventHandler for Collector {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        if let Ok(mut events) = self.0.lock() {
            events.push(event);
        }
    }

    fn handle_contact_force_event(&self, _: Real, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: Real) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

fn collision(is_enter: bool, object: Name, other: Name, trigger: bool) -> EventKind {
    match is_enter {
        true => EventKind::CollisionEnter { object, other, trigger },
        false => EventKind::CollisionExit { object, other, trigger },
    }
}

fn tell(is_enter: bool, pair: Pair, Touch { names: [a, b], is_trigger, .. }: &Touch, context: &mut SystemContext<'_>) {
    context.emit_about(Some(pair[0]), collision(is_enter, a.clone(), b.clone(), *is_trigger));
    context.emit_about(Some(pair[1]), collision(is_enter, b.clone(), a.clone(), *is_trigger));
}

impl Touches {
    fn entry(&mut self, [a, b]: Pair, store: &ActorStore) -> Option<&mut Touch> {
        let pair = [a.min(b), a.max(b)];
        let names = [store.get(pair[0])?.name().clone(), store.get(pair[1])?.name().clone()];
        self.changed.push(pair);
        Some(self.pairs.entry(pair).or_insert(Touch { count: 0, is_trigger: false, is_told: false, names }))
    }

    /// Counts two colliders that have begun or ceased to touch.
    pub fn count(&mut self, pair: Pair, is_start: bool, is_trigger: bool, store: &ActorStore) {
        if let Some(touch) = self.entry(pair, store) {
            touch.count = if is_start { touch.count + 1 } else { touch.count.saturating_sub(1) };
            touch.is_trigger |= is_start && is_trigger && !touch.is_told;
        }
    }

    /// Takes it that two objects touched in a save. They exit in the next step unless they still do.
    pub fn assume(&mut self, pair: Pair, is_trigger: bool, store: &ActorStore) {
        if let Some(touch) = self.entry(pair, store) {
            (touch.is_trigger, touch.is_told) = (is_trigger, true);
        }
    }

    /// Counts what rapier found. Characters find their own, since they keep a gap from everything.
    pub fn hear(&mut self, collector: &mut Collector, colliders: &ColliderSet, store: &ActorStore) {
        for event in collector.0.get_mut().into_iter().flat_map(|events| events.drain(..)) {
            let labels = [event.collider1(), event.collider2()].map(|handle| colliders.get(handle).map(Label::of));
            if let [Some(a), Some(b)] = labels
                && !a.is_character
                && !b.is_character
            {
                self.count([a.node.object, b.node.object], event.started(), event.sensor(), store);
            }
        }
    }

    pub fn report(&mut self, context: &mut SystemContext<'_>) {
        self.changed.sort_unstable();
        for pair in self.changed.drain(..) {
            let std::collections::btree_map::Entry::Occupied(mut entry) = self.pairs.entry(pair) else { continue };
            let touch = entry.get_mut();
            if touch.is_trigger && !touch.is_told && touch.count == 0 {
                // It went right through within the step.
                [true, false].into_iter().for_each(|is_enter| tell(is_enter, pair, touch, context));
            } else if touch.is_told != (touch.count > 0) {
                touch.is_told = touch.count > 0;
                tell(touch.is_told, pair, touch, context);
            }
            if touch.count == 0 {
                entry.remove();
            }
        }
    }

    pub fn forget(&mut self, object: ObjectId, context: &mut SystemContext<'_>) {
        let ended = self.pairs.extract_if(.., |pair, _| pair.contains(&object));
        ended.filter(|(_, touch)| touch.is_told).for_each(|(pair, touch)| tell(false, pair, &touch, context));
    }

    pub fn ongoing(&self) -> impl Iterator<Item = crate::Ongoing> {
        self.pairs.values().filter(|touch| touch.is_told).flat_map(|Touch { names: [a, b], is_trigger, .. }| {
            [[a, b], [b, a]]
                .map(|[a, b]| [true, false].map(|is_enter| collision(is_enter, a.clone(), b.clone(), *is_trigger)))
        })
    }

    pub fn digest(&self) -> u64 {
        let bits = |(pair, touch): (&Pair, &Touch)| {
            (u64::from(pair[0].to_bits()) << 32 | u64::from(pair[1].to_bits()))
                ^ u64::from(touch.count << 1 | u32::from(touch.is_trigger)) << 20
        };
        self.pairs
            .iter()
            .map(bits)
            .fold(0, |sum, bits| (sum.rotate_left(23) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

//! Parts a level into mechanisms: sets of objects that no wiring joins to any other.

use std::collections::BTreeSet;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::Ties;
use rustc_hash::FxHashMap;

/// Objects that are wired together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mechanism(u32);

#[derive(Default)]
pub(super) struct Parts {
    /// Whether its wiring could reach any object.
    pub is_unbounded: bool,
    /// The mechanism's passages from room to room.
    pub doorways: Vec<ObjectId>,
    /// The mechanism's objects that ask on which side their instigator stands.
    pub sided: Vec<ObjectId>,
}

pub(super) struct Mechanisms {
    of_object: FxHashMap<ObjectId, Mechanism>,
    parts: Vec<Parts>,
}

/// Disjoint sets of numbers.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}

impl Mechanisms {
    /// The mechanism of all objects that are spawned later.
    const SPAWNED: Mechanism = Mechanism(0);

    pub fn new(store: &ActorStore, player: Option<ObjectId>, doorways: &BTreeSet<ObjectId>) -> Self {
        let (scene, objects) = (store.scene(), store.objects().collect::<Vec<_>>());
        let known = &scene.exploration;
        // After the spawned come the objects, the tags, the verdicts, and one that stands for instigators.
        let number = |id: ObjectId| 1 + objects.partition_point(|object| object.id < id);
        let first_tag = 1 + objects.len();
        let first_verdict = first_tag + scene.tags.names().len();
        let instigator = first_verdict + known.verdict_ties.len();
        let (mut sets, mut is_addressed) = (Sets((0..=instigator).collect()), vec![false; scene.tags.names().len()]);
        let ties_of = |object: &ObjectRef<'_>| &known.ties[object.template_id().get()];

        let tied = objects.iter().map(ties_of).zip(1..).chain(known.verdict_ties.iter().zip(first_verdict..));
        for (Ties { tags, objects, has_instigator, .. }, own) in tied {
            tags.iter().for_each(|tag| is_addressed[tag.get()] = true);
            let named = objects.iter().filter_map(|name| store.named(name)).map(|object| number(object.id));
            let others = tags.iter().map(|tag| first_tag + tag.get()).chain(named);
            others.chain(has_instigator.then_some(instigator)).for_each(|other| sets.join(own, other));
        }
        for (object, own) in objects.iter().zip(1..) {
            let tags = object.template.tags.iter().filter(|tag| is_addressed[tag.get()]);
            let moves_it = |above: &ObjectRef<'_>| {
                ties_of(object).has_parent || !above.template.groups.is_empty() || !above.template.tags.is_empty()
            };
            let above = std::iter::successors(Some(*object), |child| store.get(child.parent()?)).skip(1);
            let others = tags.map(|tag| first_tag + tag.get()).chain(above.filter(moves_it).map(|at| number(at.id)));
            others.chain((Some(object.id) == player).then_some(instigator)).for_each(|other| sets.join(own, other));
        }

        let mut parts: Vec<_> =
            (0..first_tag).map(|own| Parts { is_unbounded: own == 0, ..Parts::default() }).collect();
        let mut of_object = FxHashMap::default();
        for (object, own) in objects.iter().zip(1..) {
            let (mechanism, ties) = (sets.find(own), ties_of(object));
            of_object.insert(object.id, Mechanism(mechanism as u32));
            parts[mechanism].is_unbounded |= ties.is_unbounded;
            parts[mechanism].doorways.extend(doorways.get(&object.id));
            parts[mechanism].sided.extend(ties.has_sides.then_some(object.id));
        }
        Self { of_object, parts }
    }

    pub fn of(&self, object: ObjectId) -> Mechanism {
        self.of_object.get(&object).copied().unwrap_or(Self::SPAWNED)
    }

    pub fn parts(&self, mechanism: Mechanism) -> &Parts {
        &self.parts[mechanism.0 as usize]
    }
}

//! Reads ahead for a batch of objects. One at a time, each would wait for a chain of cache misses; together, they overlap.

use std::hint::black_box;
use std::sync::Arc;

use cuework_config::Name;
use smallvec::SmallVec;

use super::ActorStore;
use crate::protocol::Driver;
use crate::store::{ObjectActors, ObjectSlot, Shard};

/// As many objects as a core can wait for at once.
pub const BATCH: usize = 16;
/// How many of an object's nodes or groups are warmed. The first few are the likeliest to be used.
const FEW: usize = 3;

fn read<T>(items: impl Iterator<Item = T>, word: impl Fn(T) -> u32) {
    black_box(items.fold(0, |sum, item| sum ^ word(item)));
}

/// `object_slots` are each a shard and a position in it.
pub(super) fn warm<'a>(object_slots: impl Iterator<Item = (&'a Shard, u32)> + Clone) {
    let object_slots =
        object_slots.filter_map(|(shard, position)| Some((shard, shard.object_slots[position as usize].as_ref()?)));
    read(object_slots.clone(), |(_, object_slot)| {
        object_slot.slot.0 ^ object_slot.actors.object.id.0 ^ object_slot.actors.groups.len() as u32
    });
    for (shard, ObjectSlot { actors, slot, .. }) in object_slots {
        let slots = (0..actors.object.nodes.len().min(FEW) as u32).map(|node| slot.plus(node));
        read(slots, |slot| shard.hierarchy.depth(slot) ^ u32::from(shard.hierarchy.is_visible(slot)));
        warm_actors(actors);
        read(actors.cycles.first().into_iter(), |cycle| cycle.index);
        black_box(actors.object.instance.template.0 ^ actors.object.name().folded_hash() as u32);
    }
}

/// For copying a [`BATCH`] of families. Counting a reference is atomic, and would wait for each miss by itself.
pub(super) fn warm_all(objects: &[&ObjectActors]) {
    read(objects.iter(), |ObjectActors { object, .. }| Arc::strong_count(&object.instance) as u32);
    objects.iter().for_each(|actors| warm_actors(actors));
}

#[inline]
fn warm_actors(actors: &ObjectActors) {
    read(actors.object.nodes.iter().take(FEW), |node| u32::from(node.driver == Driver::Free));
    read(actors.groups.iter().take(FEW), |run| run.tracks.len() as u32 ^ run.index.0 ^ u32::from(run.is_playing()));
}

impl ActorStore {
    /// Reads ahead for the objects that a [`BATCH`] of commands name.
    pub fn warm<'a>(&self, names: impl Iterator<Item = &'a Name>) {
        let hashes = names.map(Name::folded_hash);
        let places: SmallVec<[_; BATCH]> = hashes.filter_map(|hash| self.likely_place(hash)).collect();
        warm(places.iter().map(|place| (self.shard(place.shard), place.position)));
        let objects = places.iter().map(|place| &self.shard(place.shard).object_slot(place.position).actors.object);
        read(objects.clone(), |object| self.places.get(object.id).map_or(0, |place| place.position));
        // A run that is stopped leaves its nodes where they are.
        read(objects.flat_map(|object| object.nodes.iter().take(FEW)), |node| node.altered.posture().is_some().into());
    }
}

//! Copies the state out.

use std::sync::Arc;

use cuework_config::Instance;
use smallvec::SmallVec;

use super::warm::warm_all;
use super::{BATCH, Scheduler};
use crate::protocol::ObjectId;
use crate::snapshot::Snapshot;
use crate::store::ObjectActors;

impl Scheduler {
    /// The texts as they stand, and a new instance of `object` alone at the origin.
    pub fn excerpt(&self, object: Option<ObjectId>) -> Snapshot {
        let actors = object.and_then(|id| self.store.get(id)).map(|owner| {
            let mut instance = Instance::clone(&owner.object.instance);
            instance.home = instance.home.with(Some([0.0; 3]), Some([0.0; 3]), None);
            Arc::new(ObjectActors::new(owner.id, None, Arc::new(instance), &self.store.scene))
        });
        let (tick, next_id) = (self.store.tick, self.store.next_id);
        Snapshot {
            tick,
            epoch: self.store.epoch,
            next_id,
            objects: Vec::from_iter(actors),
            held: Vec::new(),
            texts: self.texts.states(),
        }
    }

    /// Copies the state.
    pub fn snapshot(&self) -> Snapshot {
        let mut objects = Vec::with_capacity(self.store.population());
        for shard in self.store.shards.iter().flatten() {
            let mut copies = shard.lock_copies();
            for (batch, first) in shard.object_slots.chunks(BATCH).zip((0..).step_by(BATCH)) {
                let taken = || batch.iter().zip(first..).filter_map(|(slot, at)| Some((&slot.as_ref()?.actors, at)));
                let changed: SmallVec<[_; BATCH]> =
                    taken().filter(|&(_, position)| !copies.has(position)).map(|(actors, _)| actors).collect();
                warm_all(&changed);
                objects
                    .extend(taken().map(|(actors, at)| (actors.object.id, copies.share(at, actors, self.store.tick))));
            }
        }
        objects.sort_unstable_by_key(|&(id, _)| id);
        let objects = objects.into_iter().map(|(_, actors)| actors).collect();
        Snapshot {
            tick: self.store.tick,
            epoch: self.store.epoch,
            next_id: self.store.next_id,
            objects,
            held: self.held.clone(),
            texts: self.texts.states(),
        }
    }
}

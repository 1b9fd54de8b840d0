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
            ObjectActors::new(owner.id, None, Arc::new(instance), &self.store.scene)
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
        let (mut owners, mut objects) = (self.store.objects(), Vec::with_capacity(self.store.population()));
        while objects.len() < self.store.population() {
            let batch: SmallVec<[_; BATCH]> = owners.by_ref().take(BATCH).map(|object| object.actors).collect();
            warm_all(&batch);
            objects.extend(batch.into_iter().cloned());
        }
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

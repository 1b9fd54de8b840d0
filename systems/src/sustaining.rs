//! The objects whose runs have continuous sounds or effects, so that no step need look at the others.

use std::collections::BTreeSet;

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use smallvec::SmallVec;

/// The objects that may have a run with a continuous sound or effect.
pub(crate) struct Sustaining(BTreeSet<ObjectId>);

impl Sustaining {
    pub fn new(store: &ActorStore) -> Self {
        let can_sustain =
            store.scene().templates.iter().any(|template| template.groups.values().any(|group| group.sustains));
        Self(can_sustain.then(|| store.objects()).into_iter().flatten().map(|owner| owner.id).collect())
    }

    pub fn insert(&mut self, object: ObjectId) {
        self.0.insert(object);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The objects that have a run with a continuous sound or effect in this step, oldest first. The rest are forgotten.
    pub fn take_step<'a>(&mut self, store: &'a ActorStore) -> SmallVec<[ObjectRef<'a>; 8]> {
        let mut owners = SmallVec::new();
        self.0.retain(|&id| {
            let owner = store.get(id).filter(|owner| owner.sustained(store.tick()).next().is_some());
            owners.extend(owner);
            owner.is_some()
        });
        owners
    }
}

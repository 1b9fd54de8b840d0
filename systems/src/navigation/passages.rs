//! Whether a doorway can be crossed.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::Name;

use super::{Navmesh, PassageDef};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Open,
    /// The passage's verb is playing.
    Opening,
    /// The passage's verb could start.
    Openable,
    Closed,
}

impl Navmesh {
    /// A passage's object, and the verb that opens it.
    pub(super) fn opener<'a>(&self, store: &'a ActorStore, passage: u32) -> Option<(ObjectRef<'a>, &'a Name)> {
        let owner = store.get(self.passages[passage as usize].object)?;
        Some((owner, owner.template.keys::<PassageDef>()?.open_with.as_ref()?))
    }

    /// How a passage stands for `agent`, who is the instigator of its gates. One that was despawned is open.
    pub(super) fn access(&self, store: &ActorStore, passage: u32, agent: Option<ObjectId>) -> Access {
        let owner = store.get(self.passages[passage as usize].object);
        let is_shut = owner.is_some_and(|owner| {
            owner.template.keys::<PassageDef>().is_some_and(|def| !store.holds(owner, &def.open_when, agent))
        });
        match self.opener(store, passage) {
            _ if !is_shut => Access::Open,
            Some((owner, verb)) if owner.is_playing(verb) => Access::Opening,
            Some((owner, verb)) if store.could_start(owner, verb, agent) => Access::Openable,
            _ => Access::Closed,
        }
    }
}

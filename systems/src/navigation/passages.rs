//! Whether a doorway can be crossed.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::Name;
use cuework_navmesh::Label;

use super::PassageDef;
use super::layout::{Layout, owner_of};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Open,
    /// The passage's verb is playing.
    Opening,
    /// The passage's verb could start.
    Openable,
    Closed,
}

/// The verb that opens an object's passage.
pub(super) fn opener<'a>(door: ObjectRef<'a>) -> Option<&'a Name> {
    door.template.keys::<PassageDef>()?.open_with.as_ref()
}

/// How an object's passage stands for `agent`, who is the instigator of its gates. One that was despawned is open.
pub(super) fn access(store: &ActorStore, door: ObjectId, agent: Option<ObjectId>) -> Access {
    let is_shut = |door: &ObjectRef<'_>| {
        door.template.keys::<PassageDef>().is_some_and(|def| !store.holds(*door, &def.open_when, agent))
    };
    let Some(door) = store.get(door).filter(is_shut) else { return Access::Open };
    match opener(door) {
        Some(verb) if door.is_playing(verb) => Access::Opening,
        Some(verb) if store.could_start(door, verb, agent) => Access::Openable,
        _ => Access::Closed,
    }
}

/// Whether the leaf of a door has opened, and so will stay where it is for whoever comes.
pub(super) fn stands_open(store: &ActorStore, layout: &Layout, leaf: Label, agent: Option<ObjectId>) -> bool {
    let mut doors = std::iter::successors(store.get(owner_of(leaf)), |part| store.get(part.parent()?));
    match doors.find(|door| door.template.keys::<PassageDef>().is_some()) {
        Some(door) => access(store, door.id, agent) == Access::Open,
        None => layout.is_changed(leaf),
    }
}

//! Whether a doorway can be crossed.

use cuework_actors::runtime::{ObjectId, Resident, Stage};
use cuework_config::Name;

use super::Navmesh;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Open,
    /// Its verb is playing.
    Opening,
    /// Its verb could start.
    Openable,
    Closed,
}

impl Navmesh {
    /// A passage's object, and the verb that opens it.
    pub(super) fn opener<'a>(&self, stage: &'a Stage, passage: u32) -> Option<(Resident<'a>, &'a Name)> {
        let owner = stage.get(self.passages[passage as usize].object)?;
        Some((owner, owner.template.passage.as_ref()?.open_with.as_ref()?))
    }

    /// How a passage stands for `agent`, who is the instigator of its gates. One that was despawned is open.
    pub(super) fn access(&self, stage: &Stage, passage: u32, agent: Option<ObjectId>) -> Access {
        let owner = stage.get(self.passages[passage as usize].object);
        let is_shut = owner.is_some_and(|owner| {
            owner.template.passage.as_ref().is_some_and(|def| !stage.holds(owner, &def.open_when, agent))
        });
        match self.opener(stage, passage) {
            _ if !is_shut => Access::Open,
            Some((owner, verb)) if owner.is_playing(verb) => Access::Opening,
            Some((owner, verb)) if stage.could_start(owner, verb, agent) => Access::Openable,
            _ => Access::Closed,
        }
    }
}

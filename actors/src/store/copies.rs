//! What a shard's objects share with snapshots, so that taking one or going back to one costs only what has changed.

use std::sync::Arc;

use cuework_config::Tick;

use super::ObjectActors;

#[derive(Clone, Default)]
struct Copy {
    /// Present while the object is still as a snapshot has it.
    actors: Option<Arc<ObjectActors>>,
    /// The first tick for which its glides and alarms are still the right ones.
    since: Tick,
}

/// By the objects' positions. It is empty until the first snapshot, and so costs a world that takes none nothing.
#[derive(Default)]
pub(crate) struct Copies(Vec<Copy>);

impl Copies {
    /// Hears that an object has had mail in `step`, and whether that may have changed it.
    #[inline]
    pub fn stir(&mut self, position: u32, step: Tick, changes: bool) {
        if let Some(copy) = self.0.get_mut(position as usize) {
            copy.since = step + 1;
            copy.actors.take_if(|_| changes);
        }
    }

    /// Hears that an object has gone.
    pub fn forget(&mut self, position: u32) {
        if let Some(copy) = self.0.get_mut(position as usize) {
            copy.actors = None;
        }
    }

    fn entry(&mut self, position: u32) -> &mut Copy {
        if self.0.len() <= position as usize {
            self.0.resize(position as usize + 1, Copy::default());
        }
        &mut self.0[position as usize]
    }

    pub fn has(&self, position: u32) -> bool {
        self.0.get(position as usize).is_some_and(|copy| copy.actors.is_some())
    }

    /// A copy of `actors`, which are at `position`, as they are at `tick`.
    pub fn share(&mut self, position: u32, actors: &ObjectActors, tick: Tick) -> Arc<ObjectActors> {
        let copy = self.entry(position);
        if copy.actors.is_none() {
            copy.since = tick;
        }
        copy.actors.get_or_insert_with(|| Arc::new(actors.clone())).clone()
    }

    /// Hears that an object has been set to `actors`, or to some that no snapshot has.
    pub fn adopt(&mut self, position: u32, actors: Option<Arc<ObjectActors>>) {
        match actors {
            Some(actors) => self.entry(position).actors = Some(actors),
            None => self.forget(position),
        }
    }

    /// Hears that an object's runs have posted their glides and alarms for `tick`.
    pub fn resumed(&mut self, position: u32, tick: Tick) {
        if let Some(copy) = self.0.get_mut(position as usize) {
            copy.since = tick;
        }
    }

    /// If an object is still as `actors` has it, the first tick for which its glides and alarms are right.
    pub fn same_since(&self, position: u32, actors: &Arc<ObjectActors>) -> Option<Tick> {
        let copy = self.0.get(position as usize)?;
        copy.actors.as_ref().filter(|own| Arc::ptr_eq(own, actors)).map(|_| copy.since)
    }
}

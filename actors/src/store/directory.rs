//! Where each object lives, by its address.

use rustc_hash::FxHashMap;

use super::ObjectId;

/// Where an object lives. Nothing that can be observed depends on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub shard: u32,
    pub position: u32,
}

const NOWHERE: Place = Place { shard: u32::MAX, position: 0 };

/// Every message is looked up here. Ids are never reused, so only as many as the scene declares get a slot in an array.
pub(crate) struct Directory {
    declared: Box<[Place]>,
    spawned: FxHashMap<ObjectId, Place>,
    len: usize,
}

impl Directory {
    pub fn new(declared_ids: usize) -> Self {
        Self { declared: vec![NOWHERE; declared_ids].into(), spawned: FxHashMap::default(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<Place> {
        match self.declared.get(id.0 as usize) {
            Some(&place) => (place.shard != NOWHERE.shard).then_some(place),
            None => self.spawned.get(&id).copied(),
        }
    }

    /// `id` must not be listed yet.
    pub fn insert(&mut self, id: ObjectId, place: Place) {
        match self.declared.get_mut(id.0 as usize) {
            Some(slot) => *slot = place,
            None => _ = self.spawned.insert(id, place),
        }
        self.len += 1;
    }

    pub fn remove(&mut self, id: ObjectId) -> Option<Place> {
        let place = self.get(id)?;
        match self.declared.get_mut(id.0 as usize) {
            Some(slot) => *slot = NOWHERE,
            None => _ = self.spawned.remove(&id),
        }
        self.len -= 1;
        Some(place)
    }
}

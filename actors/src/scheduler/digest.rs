//! The hash of the actors: a sum over objects, so that only those that changed are hashed again, in any order.

use super::Scheduler;
use crate::protocol::hash_of;

impl Scheduler {
    /// The hashes of the objects with their groups and cycles, of the texts, and of the scene, tick and held-over mail.
    pub fn digests(&mut self) -> [u64; 3] {
        let mut actors = 0u64;
        for shard in self.store.shards.iter_mut().flatten() {
            if !std::mem::replace(&mut shard.is_hashed, true) {
                for position in shard.unhashed.ones() {
                    let Some(object_slot) = &mut shard.object_slots[position] else { continue };
                    let hash = hash_of(&object_slot.actors);
                    shard.digest =
                        shard.digest.wrapping_sub(std::mem::replace(&mut object_slot.hash, hash)).wrapping_add(hash);
                }
                shard.unhashed.clear();
            }
            actors = actors.wrapping_add(shard.digest);
        }
        let store = &self.store;
        [actors, self.texts.digest(), hash_of(&(store.scene.semantic_hash, store.tick, store.next_id, &self.held))]
    }
}

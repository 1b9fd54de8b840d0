//! The hash of the actors: a sum over objects, so that only those that changed are hashed again, in any order.

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Scheduler;

/// The hash of the bytes that `value` is saved as. `buffer` is scratch.
pub fn hash_of(value: &impl Serialize, buffer: &mut Vec<u8>) -> u64 {
    buffer.clear();
    *buffer = postcard::to_extend(value, std::mem::take(buffer)).expect("state holds nothing that cannot be saved");
    xxh3_64(buffer)
}

impl Scheduler {
    /// The hashes of the objects with their groups and cycles, of the texts, and of the scene, tick and held-over mail.
    pub fn digests(&mut self) -> [u64; 3] {
        let (mut buffer, mut actors) = (Vec::new(), 0u64);
        for shard in self.stage.shards.iter_mut().flatten() {
            for position in shard.unhashed.drain(..) {
                let Some(berth) = &mut shard.berths[position as usize] else { continue };
                let hash = hash_of(&berth.family, &mut buffer);
                shard.digest = shard.digest.wrapping_sub(berth.hash).wrapping_add(hash);
                (berth.hash, berth.is_hashed) = (hash, true);
            }
            actors = actors.wrapping_add(shard.digest);
        }
        let stage = &self.stage;
        [
            actors,
            self.texts.digest(&mut buffer),
            hash_of(&(stage.scene.essence, stage.tick, stage.next_id, &self.held), &mut buffer),
        ]
    }
}

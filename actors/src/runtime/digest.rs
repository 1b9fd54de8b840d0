//! The hash of the actors: a sum over objects, so that only those that changed are hashed again, in any order.

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Scheduler;

/// Folds in each field as postcard writes it. Gathering the bytes first took a twentieth of a small level's step.
struct Fold(u64);

impl Fold {
    #[inline(always)]
    fn mix(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.0 = (product >> 64) as u64 ^ product as u64;
    }
}

impl Flavor for Fold {
    type Output = u64;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // The leading 1 tells lengths apart.
        let short = || bytes.iter().rev().fold(1, |word, &byte| word << 8 | u64::from(byte));
        self.mix(if bytes.len() < 8 { short() } else { xxh3_64(bytes) });
        Ok(())
    }

    fn finalize(self) -> postcard::Result<u64> {
        // Hashes are summed, so each bit must count in all.
        Ok(xxh3_64(&self.0.to_le_bytes()))
    }
}

const SAVEABLE: &str = "state holds nothing that cannot be saved";

/// A hash of what `value` is saved as.
pub fn hash_of(value: &impl Serialize) -> u64 {
    postcard::serialize_with_flavor(value, Fold(0x243f_6a88_85a3_08d3)).expect(SAVEABLE)
}

/// Where a random stream starts. It is apart from [`hash_of`], so that tuning that changes no level's behaviour.
pub fn seed_of(value: &impl Serialize) -> u64 {
    xxh3_64(&postcard::to_stdvec(value).expect(SAVEABLE))
}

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

//! Hashes of state, by way of how it is saved.

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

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

//! A map whose hash costs only what has changed since it was last asked for.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The hash of each entry as it last was, their sum, and the keys that have been touched since.
struct Sums<K> {
    parts: FxHashMap<K, u64>,
    sum: u64,
    /// Nothing once it is as cheap to hash them all, and in a world that is never hashed.
    touched: Option<Vec<K>>,
}

impl<K> Sums<K> {
    #[inline]
    fn touch(&mut self, key: K, len: usize) {
        self.touched.take_if(|touched| touched.len() > len);
        if let Some(touched) = &mut self.touched {
            touched.push(key);
        }
    }
}

/// It is read as a `BTreeMap`, and changed only by its own methods.
pub(crate) struct HashedMap<K, V> {
    map: BTreeMap<K, V>,
    /// A system's digest has only a shared reference.
    sums: Mutex<Sums<K>>,
}

fn own<K>(sums: &mut Mutex<Sums<K>>) -> &mut Sums<K> {
    sums.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl<K: Copy + Ord + Hash, V> HashedMap<K, V> {
    #[inline]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let len = self.map.len();
        self.map.get_mut(key).inspect(|_| own(&mut self.sums).touch(*key, len))
    }

    pub fn insert(&mut self, key: K, value: V) {
        own(&mut self.sums).touch(key, self.map.len());
        self.map.insert(key, value);
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.map.remove(key).inspect(|_| own(&mut self.sums).touch(*key, self.map.len()))
    }

    /// Visits the entries in order. `change` says whether it may have changed one.
    pub fn update(&mut self, mut change: impl FnMut(K, &mut V) -> bool) {
        let len = self.map.len();
        for (&key, value) in &mut self.map {
            if change(key, value) {
                own(&mut self.sums).touch(key, len);
            }
        }
    }

    /// The map, any part of which may then be changed.
    pub fn all_mut(&mut self) -> &mut BTreeMap<K, V> {
        own(&mut self.sums).touched = None;
        &mut self.map
    }

    /// The sum of the entries' hashes. `hash` must be the same function each time.
    pub fn digest(&self, hash: impl Fn(&K, &V) -> u64) -> u64 {
        let Sums { parts, sum, touched } = &mut *self.sums.lock().unwrap_or_else(PoisonError::into_inner);
        let mut set = |parts: &mut FxHashMap<K, u64>, key: K, value: Option<&V>| {
            let new = value.map(|value| hash(&key, value));
            let old = match new {
                Some(new) => parts.insert(key, new),
                None => parts.remove(&key),
            };
            *sum = sum.wrapping_sub(old.unwrap_or(0)).wrapping_add(new.unwrap_or(0));
        };
        if let Some(touched) = touched {
            touched.sort_unstable();
            touched.dedup();
            touched.drain(..).for_each(|key| set(parts, key, self.map.get(&key)));
        } else {
            parts.clear();
            parts.extend(self.map.iter().map(|(&key, value)| (key, hash(&key, value))));
            *sum = self.map.keys().fold(0, |sum, key| sum.wrapping_add(parts[key]));
            *touched = Some(Vec::new());
        }
        *sum
    }
}

impl<K, V> From<BTreeMap<K, V>> for HashedMap<K, V> {
    fn from(map: BTreeMap<K, V>) -> Self {
        Self { map, sums: Mutex::new(Sums { parts: FxHashMap::default(), sum: 0, touched: None }) }
    }
}

impl<K, V> Default for HashedMap<K, V> {
    fn default() -> Self {
        BTreeMap::new().into()
    }
}

impl<K: Clone, V: Clone> Clone for HashedMap<K, V> {
    fn clone(&self) -> Self {
        self.map.clone().into()
    }
}

impl<K, V> Deref for HashedMap<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.map
    }
}

impl<K: Serialize, V: Serialize> Serialize for HashedMap<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.map.serialize(serializer)
    }
}

impl<'de, K: Ord + Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for HashedMap<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use cuework_actors::protocol::hash_of;

    use super::*;

    #[test]
    fn its_digest_is_that_of_a_copy_that_has_never_been_hashed() {
        let (mut map, hash) = (HashedMap::<u8, u64>::default(), |key: &u8, value: &u64| hash_of(&(key, value)));
        for step in 0..20_000_u64 {
            let draw = hash_of(&step);
            let key = (draw >> 8) as u8 % 24;
            match draw % 16 {
                0..5 => map.insert(key, draw),
                5..8 => _ = map.remove(&key),
                8..11 => _ = map.get_mut(&key).map(|value| *value += 1),
                11 => map.update(|other, value| other == key && std::mem::replace(value, step) != step),
                12 => map.all_mut().retain(|&other, _| other != key),
                _ => assert_eq!(map.digest(hash), map.clone().digest(hash), "step {step}"),
            }
        }
    }
}

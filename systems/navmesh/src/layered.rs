//! A map that shares most of itself with the one that it was made from, so that a copy costs only what has changed.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(crate) struct Layered<K, V> {
    own: FxHashMap<K, Option<V>>,
    below: Option<Arc<Self>>,
}

impl<K, V> Default for Layered<K, V> {
    fn default() -> Self {
        Self { own: FxHashMap::default(), below: None }
    }
}

impl<K: Copy + Eq + Hash, V: Clone> Layered<K, V> {
    /// A map with the entries of `below`, which it leaves as they are.
    pub fn over(below: Arc<Self>) -> Self {
        Self { own: FxHashMap::default(), below: Some(below) }
    }

    /// Puts the entries so far where copies share them.
    pub fn freeze(&mut self) {
        *self = Self::over(Arc::new(std::mem::take(self)));
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        let mut layer = self;
        loop {
            match layer.own.get(&key) {
                Some(entry) => return entry.as_ref(),
                None => layer = layer.below.as_deref()?,
            }
        }
    }

    /// A key's value, to change. It is the default if there was none.
    pub fn entry(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        let below = || self.below.as_ref().and_then(|below| below.get(key)).cloned();
        self.own.entry(key).or_insert_with(below).get_or_insert_default()
    }

    pub fn set(&mut self, key: K, value: Option<V>) {
        if value.is_some() || self.below.as_ref().is_some_and(|below| below.get(key).is_some()) {
            self.own.insert(key, value);
        } else {
            self.own.remove(&key);
        }
    }

    /// Every key that has a value, sorted by `order`.
    #[allow(clippy::disallowed_methods, reason = "they are sorted")]
    pub fn keys<O: Ord>(&self, order: impl Fn(&K) -> O) -> Vec<K> {
        let layers = std::iter::successors(Some(self), |layer| layer.below.as_deref());
        let mut keys: Vec<K> =
            layers.flat_map(|layer| layer.own.keys().copied()).filter(|&key| self.get(key).is_some()).collect();
        keys.sort_unstable_by_key(order);
        keys.dedup();
        keys
    }
}

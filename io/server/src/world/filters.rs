//! Finds the streams whose `objects` may cover an object, without trying each that names only others.

use cuework_config::Name;
use rustc_hash::FxHashMap;

use super::sight::Sight;

/// Positions among some sights, each list in order.
#[derive(Default)]
pub(super) struct Filters<'a> {
    /// Those with a wildcard, or with no filter.
    open: Vec<usize>,
    by_name: FxHashMap<&'a Name, Vec<usize>>,
    count: usize,
}

impl<'a> Filters<'a> {
    pub fn new(sights: impl Iterator<Item = &'a Sight>) -> Self {
        let mut filters = Self::default();
        for Sight { patterns, .. } in sights {
            if patterns.is_empty() || patterns.iter().any(|pattern| pattern.is_wild()) {
                filters.open.push(filters.count);
            } else {
                for pattern in patterns {
                    let listed = filters.by_name.entry(pattern.name()).or_default();
                    listed.extend((listed.last() != Some(&filters.count)).then_some(filters.count));
                }
            }
            filters.count += 1;
        }
        filters
    }

    /// Those that may want something of `object`, or all for something that has none.
    pub fn candidates(&self, object: Option<&Name>) -> impl Iterator<Item = usize> {
        let lists = object.map(|object| [&self.open[..], self.by_name.get(object).map_or(&[], Vec::as_slice)]);
        lists.into_iter().flatten().flatten().copied().chain(if object.is_none() { 0..self.count } else { 0..0 })
    }
}

//! Sets of states, for searching the graph.

use fixedbitset::FixedBitSet;

use super::graph::StateId;

/// A set that keeps the order in which its states were added.
#[derive(Default)]
pub(super) struct States {
    order: Vec<StateId>,
    marks: FixedBitSet,
}

impl States {
    pub fn contains(&self, state: StateId) -> bool {
        self.marks.contains(state)
    }

    pub fn get(&self, index: usize) -> Option<StateId> {
        self.order.get(index).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = StateId> {
        self.order.iter().copied()
    }
}

impl Extend<StateId> for States {
    fn extend<I: IntoIterator<Item = StateId>>(&mut self, states: I) {
        states.into_iter().for_each(|state| {
            if !self.contains(state) {
                self.marks.grow((state + 1).next_power_of_two());
                self.marks.insert(state);
                self.order.push(state);
            }
        });
    }
}

/// Some states, and all that `next` leads to from those, the nearest first.
pub(super) fn spread<I: Iterator<Item = StateId>>(
    starts: impl IntoIterator<Item = StateId>,
    next: impl Fn(StateId) -> I,
) -> States {
    let (mut found, mut done) = (States::default(), 0);
    found.extend(starts);
    while let Some(state) = found.get(done) {
        found.extend(next(state));
        done += 1;
    }
    found
}

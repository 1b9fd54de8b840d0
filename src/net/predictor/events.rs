//! The events that the host has been given as predicted, until the server's steps confirm or retract them.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use crate::{Event, EventId, Tick};

/// How sure an event is. Each is given first as predicted, and later just once as one of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// It has happened here. Show it.
    Predicted,
    /// It has happened on the server. Do what cannot be undone, such as granting an achievement.
    Confirmed,
    /// It has not happened after all. Take back what was shown.
    Retracted,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// By their steps.
    open: BTreeMap<Tick, Vec<Event>>,
    numbered: u64,
    /// What the host is still to take.
    pub news: Vec<(Certainty, Event)>,
}

impl Ledger {
    /// Makes `events` those of the step `tick`, and gives the host the difference from what that gave before.
    pub fn predict(&mut self, tick: Tick, mut events: Vec<Event>) {
        let mut before = self.open.remove(&tick).unwrap_or_default();
        // Most steps go as they did, so the match is at the end of this.
        before.reverse();
        for event in &mut events {
            let same = before.iter().rposition(|old| old.kind == event.kind);
            event.identity = same.and_then(|position| before.remove(position).identity);
        }
        self.news.extend(before.into_iter().map(|old| (Certainty::Retracted, old)));
        for event in events.iter_mut().filter(|event| event.identity.is_none()) {
            self.numbered += 1;
            event.identity = NonZeroU64::new(self.numbered).map(EventId);
            self.news.push((Certainty::Predicted, event.clone()));
        }
        if !events.is_empty() {
            self.open.insert(tick, events);
        }
    }

    /// Notes what the step `tick` gave on the server.
    pub fn confirm(&mut self, tick: Tick, events: Vec<Event>) {
        self.predict(tick, events);
        self.news.extend(self.open.remove(&tick).into_iter().flatten().map(|event| (Certainty::Confirmed, event)));
    }

    /// Retracts all that is open from `tick` on, since those steps are undone or will never be heard of.
    pub fn retract_from(&mut self, tick: Tick) {
        let undone = self.open.split_off(&tick).into_values().flatten().rev();
        self.news.extend(undone.map(|event| (Certainty::Retracted, event)));
    }
}

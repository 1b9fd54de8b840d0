//! The events that the host has been given, for as long as a rollback could have their steps taken again.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use cuework_actors::protocol::hash_of;
use cuework_config::Tick;
use cuework_config::limits::MAX_ROLLBACK_TICKS;

use crate::protocol::{Event, EventId, EventKind};

/// While it exists, the steps from its tick on are kept.
pub type Pin = Arc<Tick>;

/// Turns the events of a step that is taken again into what is new about them.
#[derive(Default)]
pub struct Journal {
    pins: Mutex<Vec<Weak<Tick>>>,
    /// What each step gave when it was last taken.
    given: BTreeMap<Tick, Vec<Event>>,
}

impl Journal {
    /// Keeps the steps from a tick on, for as long as the pin exists.
    pub fn keep(&self, pin: &Pin) {
        let mut pins = self.pins.lock().unwrap_or_else(PoisonError::into_inner);
        pins.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(pin));
        pins.push(Arc::downgrade(pin));
    }

    /// Forgets what has been given, so that every step is new.
    pub fn clear(&mut self) {
        self.given.clear();
    }

    /// Notes a restore, perhaps of another simulation's snapshot. One that goes back too far is no rollback.
    pub fn go_to(&mut self, pin: &Pin) {
        self.keep(pin);
        if self.given.last_key_value().is_some_and(|(&last, _)| last >= pin.saturating_add(MAX_ROLLBACK_TICKS)) {
            self.clear();
        }
    }

    /// Turns the events of step `tick`, which follow the first `known`, into news. Says whether the step itself is new.
    pub fn note(&mut self, tick: Tick, events: &mut Vec<Event>, known: usize) -> bool {
        let pins = self.pins.get_mut().unwrap_or_else(PoisonError::into_inner);
        pins.retain(|pin| pin.strong_count() > 0);
        let reachable =
            pins.iter().filter_map(Weak::upgrade).map(|pin| *pin).filter(|pin| pin + MAX_ROLLBACK_TICKS > tick);
        let first_kept = reachable.fold(tick + 1, Tick::min);
        let before = self.given.remove(&tick);
        if before.is_some() || first_kept <= tick {
            identify(&mut events[known..]);
            let now = events.split_off(known);
            let [old, new] = [before.as_deref().unwrap_or_default(), &now]
                .map(|events| events.iter().map(|event| event.identity).collect::<BTreeSet<_>>());
            events.extend(before.iter().flatten().filter(|event| !new.contains(&event.identity)).map(retraction));
            events.extend(now.iter().filter(|event| !old.contains(&event.identity)).cloned());
            self.given.insert(tick, now);
        }
        while let Some(entry) = self.given.first_entry().filter(|entry| *entry.key() < first_kept) {
            entry.remove();
        }
        before.is_none()
    }
}

fn retraction(original: &Event) -> Event {
    let mut event = Event::new(original.tick, EventKind::Retracted { original: Box::new(original.clone()) });
    event.identity = original.identity;
    event
}

/// Gives each of one step's events its identity: the hash of what it says, and of how many before it say the same.
fn identify(events: &mut [Event]) {
    let mut ranks = BTreeMap::new();
    for event in events {
        let text = serde_json::to_string(&event.kind).expect("an event is plain data");
        let said = hash_of(&(event.tick, text));
        let rank: u32 = *ranks.entry(said).and_modify(|rank| *rank += 1).or_default();
        event.identity = Some(EventId(NonZeroU64::new(hash_of(&(said, rank))).unwrap_or(NonZeroU64::MIN)));
    }
}

//! What takes part in a race against whatever is under way. Moves on anything else can wait until that has ended.
//!
//! An object takes part directly if it is wired to what is under way. It takes part as a **way** if its door or deck could get
//! a player to one that takes part, sooner than a plain walk.

use cuework_actors::store::ObjectRef;
use cuework_config::Tick;

use super::super::Explorer;
use super::super::mechanisms::{ObjectSet, members};
use super::super::relevance::Footprint;
use super::course::Course;

/// The steps that what is under way must have left for a move to take part in time.
#[derive(Clone, Copy)]
pub struct Lead {
    /// For the sake of an object that takes part directly.
    pub direct: Tick,
    /// For the sake of that or of a way.
    pub any: Tick,
}

impl Lead {
    pub(super) const NOW: Self = Self { direct: 0, any: 0 };
    pub(super) const NEVER: Self = Self { direct: Tick::MAX, any: Tick::MAX };

    pub(super) fn min(self, other: Self) -> Self {
        Self { direct: self.direct.min(other.direct), any: self.any.min(other.any) }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self { direct: self.direct.max(other.direct), any: self.any.max(other.any) }
    }
}

/// The objects that take part.
#[derive(Clone, PartialEq)]
pub struct Race {
    /// Those that have something under way.
    pub active: ObjectSet,
    /// Those that take part directly.
    pub direct: ObjectSet,
    /// Whether wiring joins those to others that matter, on which a move may prepare one that takes part.
    pub has_helpers: bool,
    /// The steps that must be left for ways to get a player to something that is under way, or that depends on that.
    pub far_lead: Tick,
    /// For each bit, the steps that must be left for its object to take part as a way.
    ways: Box<[Tick; 64]>,
}

impl Race {
    /// The least lead of some objects.
    pub(super) fn lead(&self, objects: ObjectSet) -> Lead {
        let any = members(objects).map(|bit| self.ways[bit]).min().unwrap_or(Tick::MAX);
        if objects & self.direct != 0 { Lead::NOW } else { Lead { any, ..Lead::NEVER } }
    }

    pub(super) fn add_ways(&mut self, objects: ObjectSet, lead: Tick) {
        members(objects).for_each(|bit| self.ways[bit] = self.ways[bit].min(lead));
    }

    /// Those that take part as ways if so many steps are left.
    pub fn ways(&self, steps: Tick) -> ObjectSet {
        (0..64).filter(|&bit| self.ways[bit] < steps).fold(0, |set, bit| set | 1 << bit) & !self.direct
    }
}

impl Explorer<'_> {
    /// The objects whose zones or colliders look out for a body.
    pub(super) fn sensors_of(&self, body: ObjectRef<'_>) -> ObjectSet {
        let owners = self.sensors(body).filter_map(|sensor| self.engine.store().get(sensor.object()));
        owners.fold(0, |set, owner| set | 1 << self.rules.mechanisms.bit(owner))
    }

    /// Nothing if nothing is under way.
    pub(super) fn race(&self, courses: &mut [Option<Course<'_>>]) -> Option<Race> {
        let (mechanisms, busy) =
            (&self.rules.mechanisms, Some(self.facts.busy_with(self.memo.focus)).filter(|&busy| busy != 0)?);
        let mut race = Race {
            direct: busy | mechanisms.moving_players(),
            active: self.facts.active & busy,
            has_helpers: false,
            far_lead: Tick::MAX,
            ways: Box::new([Tick::MAX; 64]),
        };
        let bit = |owner: ObjectRef<'_>| 1 << mechanisms.bit(owner);
        for body in self.relevant().filter(|&owner| self.footprint(owner) == Footprint::Portable) {
            race.direct |= if self.rules.has_steps || self.sensors_of(body) & busy != 0 { bit(body) } else { 0 };
        }
        loop {
            let before = race.clone();
            courses.iter_mut().flatten().for_each(|course| course.extend(&mut race));
            if race == before {
                let wired = mechanisms.of(busy) & !race.direct;
                race.has_helpers = self
                    .relevant()
                    .any(|owner| bit(owner) & wired != 0 && !self.rules.cast.names.contains(owner.name()));
                return Some(race);
            }
        }
    }
}

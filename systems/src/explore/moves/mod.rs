//! What the players could do next.

mod bodies;
mod course;
mod lister;
mod race;
mod uses;
mod walks;

use std::sync::Arc;

use cuework_actors::inspect::Attempt;
use cuework_actors::store::ObjectRef;
use cuework_config::{Bounds, Name, NodeIndex, Tick};
use glam::Vec3;
use serde::Serialize;

use super::map::{Map, Spot, StandId, Travel};
use super::mechanisms::ObjectSet;
use super::pilot::Errand;
use super::relevance::Footprint;
use super::survey::Whereabouts;
use super::{Explorer, Pace, Standing};
use course::Course;
use lister::Lister;

pub(super) use bodies::{handle_of, middle_of};
pub use race::{Lead, Race};

/// How a player holds itself to reach a point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) enum Posture {
    Upright,
    Crouched,
    Jumping,
}

/// A constrained body, and the value to take it to.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Swing {
    pub object: Name,
    pub constraint: u32,
    pub target: f32,
}

/// What a player does at the end of a walk.
#[derive(Clone, Debug, Serialize)]
pub(super) enum Deed {
    Stay,
    /// Steps over into another region.
    Step(Spot),
    /// Walks into a collider.
    Touch(Vec3),
    Leap {
        aim: Spot,
        jumps: bool,
        is_from_edge: bool,
        is_low: bool,
    },
    Link {
        to: Vec3,
        steps: Tick,
    },
    /// Taps a button action.
    Press(usize),
    Use {
        object: Name,
        node: NodeIndex,
        attempt: Attempt,
        posture: Posture,
    },
    Grab {
        object: Name,
        node: NodeIndex,
    },
    Drop {
        spot: Spot,
        is_step: bool,
    },
    Release,
    /// Leads a constrained body by hand, and goes on holding it.
    Drag(Swing),
    /// Walks into one.
    Swing(Swing),
    /// Walks a free body to a point, or if that is not what it aims at, as far that way as it goes.
    Push {
        object: Name,
        to: Vec3,
        is_aimed: bool,
    },
}

/// One thing that a player does: a walk within its region, and then a deed.
#[derive(Clone, Debug)]
pub struct Move {
    /// For a report.
    pub words: String,
    /// The player's position.
    pub(super) who: usize,
    pub(super) id: u64,
    /// Where it sets out from, if it had the time to get there beforehand.
    pub(super) start: Option<Vec3>,
    /// Where it does the deed.
    pub(super) stand: Spot,
    pub(super) deed: Deed,
    /// The body that it holds.
    pub(super) body: Option<Name>,
    /// The least number of steps before the deed.
    pub(super) delay: Tick,
    /// The objects that it hurries for.
    pub(super) focus: ObjectSet,
    /// Whether another player may begin a move in the same step.
    pub(super) is_concurrent: bool,
}

impl Move {
    /// Whether it only takes a player somewhere else.
    pub fn is_walk(&self) -> bool {
        matches!(self.deed, Deed::Stay | Deed::Step(_) | Deed::Leap { .. } | Deed::Link { .. })
    }

    /// The walk to where it sets out from, if it has one that is made while all is at rest.
    pub fn approach(&self) -> Option<Self> {
        let (stand, deed) = (Spot::fixed(self.start?), Deed::Stay);
        Some(Self { stand, deed, delay: 0, is_concurrent: false, ..self.clone() })
    }
}

/// A move that can be made in some state.
#[derive(Clone)]
pub struct Offer {
    /// The move.
    pub what: Arc<Move>,
    /// At rest, a hash of the move and of all that it is known to depend on. In mid-motion, one of the deed and the other players.
    pub occasion: u64,
    /// Whether it differs from another only in ways that timing could make matter.
    pub is_variant: bool,
    /// For a variant in mid-motion, the occasion of the move that it is a variant of, and whether it only comes later than that.
    pub base: Option<(u64, bool)>,
    /// Whether it takes part in what is under way.
    pub lead: Lead,
    /// The ids of two areas, if it hands a body over between a deck that takes part and something else.
    pub handover: Option<[u64; 2]>,
    /// A hash of the deed and of all that it depends on, which is the same at rest and while something else is under way.
    pub cause: u64,
    /// The steps before its deed, at the least.
    pub steps: Tick,
    /// The mechanisms that it is about.
    pub scope: ObjectSet,
}

impl Offer {
    /// The same move, after which the players hurry for what it sets off.
    #[must_use]
    pub fn as_new_race(&self) -> Self {
        let what = Arc::new(Move { focus: self.scope, ..Move::clone(&self.what) });
        Self { what, occasion: !self.occasion, ..self.clone() }
    }
}

/// Where a player sets out from.
struct Outset<'a> {
    map: &'a Map,
    /// Its stand, or every one of its area if it had the time to get to any.
    sources: &'a [StandId],
    /// How far each stand is. Nothing while all is at rest, when that does not matter.
    travel: Option<Travel>,
}

impl Explorer<'_> {
    /// The bit of each object whose colliders can change, with those of the loose bodies that lie where it could come.
    fn exposed(&self) -> Vec<[ObjectSet; 2]> {
        let is_loose =
            |owner: &ObjectRef<'_>| owner.template.node_indices().any(|node| owner.template.is_dynamic(node));
        let bodies: Vec<_> = self.relevant().filter(is_loose).collect();
        let bit = |owner: ObjectRef<'_>| 1 << self.rules.mechanisms.bit(owner);
        let of = |(mover, Bounds { min, max })| {
            let is_exposed = |body: &&ObjectRef<'_>| {
                body.world(NodeIndex::ROOT).position.clamp(min, max) == body.world(NodeIndex::ROOT).position
            };
            [bit(mover), bodies.iter().filter(is_exposed).fold(0, |set, &body| set | bit(body))]
        };
        if bodies.is_empty() { Vec::new() } else { self.sweeps().map(of).collect() }
    }

    /// Whether using an object can be put off until what is under way has ended, since neither touches the other or any way.
    fn can_wait(&self, owner: ObjectRef<'_>) -> bool {
        let (own, busy) =
            (self.rules.mechanisms.of(self.rules.mechanisms.scope(owner)), self.rules.mechanisms.of(self.facts.busy()));
        let shapes_ways = |other: ObjectRef<'_>| {
            self.footprint(other) == Footprint::Changing && self.rules.mechanisms.scope(other) & (own | busy) != 0
        };
        let never_rests = self.facts.repeats || self.facts.ticks || self.facts.is_astir;
        !self.rules.tries_all_orders
            && busy != 0
            && own & busy == 0
            && !never_rests
            && !self.relevant().any(shapes_ways)
    }

    fn lures(&self) -> Vec<(Vec3, ObjectSet)> {
        let (store, mut lures) = (self.engine.store(), Vec::new());
        for owner in self.relevant().filter(|owner| !self.rules.cast.names.contains(owner.name())) {
            let solids = owner
                .template
                .node_indices()
                .filter(|&node| self.footprint(owner) == Footprint::Changing && owner.template.node(node).is_solid);
            let places = store
                .points(owner)
                .into_iter()
                .map(|(_, point)| point)
                .chain(solids.map(|node| owner.world(node).position));
            let places = places.chain(owner.template.zone.as_ref().map(|_| owner.world(NodeIndex::ROOT).position));
            lures.extend(places.map(|place| (place, self.rules.mechanisms.scope(owner))));
        }
        lures
    }

    /// The moves from where the engine stands, but for waiting there, and the race if anything is under way.
    pub fn offers(&mut self, standing: &Standing) -> (Vec<Offer>, Option<Race>) {
        if standing.players.is_empty() {
            let race = self.race(&mut []);
            return (self.uses_by_nobody(standing, race.as_ref()), race);
        }
        // With nothing under way, the one who is on its way could stop. From that state at rest both can set out together.
        let is_idle = !self.facts.is_pressing() && !self.facts.ticks && !self.facts.is_held_up;
        if is_idle && self.memo.errands.iter().flatten().any(Errand::has_set_out) && !self.rules.tries_all_orders {
            return (Vec::new(), None);
        }
        let (mut offers, mut gaps, mut lessons) = (Vec::new(), Vec::new(), Vec::new());
        let places: Vec<_> = (0..standing.players.len()).map(|who| self.setting_out(standing, who)).collect();
        let course = |who: usize| {
            let Outset { map, sources, travel } = places[who].as_ref().filter(|_| self.facts.busy() != 0)?;
            Some(Course::new(self, self.player(who)?, map, sources, travel.as_ref()?))
        };
        let mut courses: Vec<_> = (0..places.len()).map(course).collect();
        let race = self.race(&mut courses);
        for (who, place) in places.iter().enumerate().filter(|&(who, _)| self.memo.errands[who].is_none()) {
            let (Some(Outset { map, sources, travel }), Some(player)) = (place, self.player(who)) else { continue };
            let mut lister = Lister {
                explorer: self,
                standing,
                store: self.engine.store(),
                who,
                player,
                map,
                here: map.area_of(sources[0]),
                travel: travel.as_ref(),
                race: race.as_ref().zip(courses[who].as_ref()),
                crowd: self.crowd(who),
                lures: self.lures(),
                exposed: self.exposed(),
                occluder: Default::default(),
                offers: Vec::new(),
                gaps: Vec::new(),
                lessons: Vec::new(),
            };
            lister.list();
            offers.append(&mut lister.offers);
            gaps.append(&mut lister.gaps);
            lessons.append(&mut lister.lessons);
        }
        self.notes.gaps.extend(gaps);
        self.notes.lessons.extend(lessons);
        (offers, race)
    }

    /// Nothing for a player who is gone, or has no floor.
    fn setting_out<'s>(&self, standing: &'s Standing, who: usize) -> Option<Outset<'s>> {
        let Some(Whereabouts { map, stand: Some(stand) }) = &standing.players[who] else { return None };
        let is_fresh = self.memo.fresh >> who & 1 == 1;
        let sources = if is_fresh { &map.area_of(*stand).stands[..] } else { std::slice::from_ref(stand) };
        let travel = (standing.pace != Pace::Resting || map.gait.speed == 0.0).then(|| map.travel(sources, None, &[]));
        Some(Outset { map, sources, travel })
    }
}

//! What the players could do next.

mod bodies;
mod uses;
mod walks;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cuework_actors::inspect::Attempt;
use cuework_actors::protocol::hash_of;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, NodeIndex, Tick};
use glam::Vec3;
use serde::Serialize;
use smallvec::SmallVec;

use super::map::{Area, Map, Spot, StandId, Travel};
use super::mechanisms::ObjectSet;
use super::players::Gait;
use super::relevance::Footprint;
use super::survey::Whereabouts;
use super::{Explorer, Gap, Lesson, Pace, Standing};

pub(super) use bodies::{handle_of, middle_of};

/// What is nearer than this to a place does not draw a player to one side of it.
const NEAR_LURE: f32 = 3.0;
/// The most places from which one thing is done for the sake of what comes next.
const MAX_VARIANTS: usize = 3;
/// Steps before a run ends at which a late move is made.
const LATE: Tick = 4;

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
    /// Whether another player may begin a move in the same step.
    pub(super) is_concurrent: bool,
}

impl Move {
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
    /// Whether something is under way that it has nothing to do with.
    pub is_aside: bool,
    /// The steps before its deed, at the least.
    pub steps: Tick,
    /// The mechanisms that it is about.
    pub scope: ObjectSet,
}

/// Lists the moves of one player.
struct Lister<'a> {
    explorer: &'a Explorer<'a>,
    standing: &'a Standing,
    store: &'a ActorStore,
    who: usize,
    player: ObjectRef<'a>,
    map: &'a Map,
    here: &'a Area,
    /// How far each stand is. Nothing while all is at rest, when that does not matter.
    travel: Option<Travel>,
    /// Where other characters and loose bodies are.
    crowd: Vec<Vec3>,
    /// The points, zones and moving colliders that it may hurry to, with their mechanisms.
    lures: Vec<(Vec3, ObjectSet)>,
    /// See [`Explorer::exposed`].
    exposed: Vec<[ObjectSet; 2]>,
    offers: Vec<Offer>,
    gaps: Vec<Gap>,
    lessons: Vec<Lesson>,
}

impl Lister<'_> {
    fn is_own(&self, stand: StandId) -> bool {
        self.map.area_of(stand).region == self.here.region
    }

    /// Metres that it takes to get to a stand, with more for one that is awkward or taken.
    fn effort(&self, stand: StandId) -> f32 {
        let feet = self.map.feet(stand);
        let is_taken =
            self.crowd.iter().any(|other| (*other - feet).with_y(0.0).length() < 0.8 && (other.y - feet.y).abs() < 1.5);
        let metres = self.travel.as_ref().map_or(Some(0.0), |travel| travel.metres(stand));
        metres.unwrap_or(1e4) + 0.25 * self.map.discomfort(stand) + if is_taken { 50.0 } else { 0.0 }
    }

    /// The best of some stands that `passes`, and then the best on the way to each lure of some mechanisms.
    ///
    /// `awkwardness` is in metres, and counts only while there is no hurry.
    fn pick(
        &self,
        stands: &[StandId],
        scope: ObjectSet,
        awkwardness: impl Fn(StandId) -> f32,
        passes: impl Fn(StandId) -> bool,
    ) -> SmallVec<[StandId; 2]> {
        // Whether each passes, once that has been asked.
        let mut open: Vec<_> = stands.iter().map(|&stand| (stand, self.effort(stand), None)).collect();
        let mut best = |extra: &dyn Fn(StandId) -> f32| {
            let costs = open
                .iter()
                .enumerate()
                .map(|(index, &(stand, effort, _))| Reverse((((effort + extra(stand)) * 1e3) as i64, index)));
            let mut order: BinaryHeap<_> = costs.collect();
            std::iter::from_fn(|| order.pop()).find_map(|Reverse((_, index))| {
                let (stand, _, known) = &mut open[index];
                known.get_or_insert_with(|| passes(*stand)).then_some(*stand)
            })
        };
        let weight = if self.travel.is_some() { 0.05 } else { 1.0 };
        let mut picked = SmallVec::from_iter(best(&|stand| weight * awkwardness(stand)));
        let Some(first) = picked.first().map(|&stand| self.map.feet(stand)) else { return picked };
        let is_lure = |&&(lure, of): &&(Vec3, ObjectSet)| {
            of & scope != 0 && lure.distance(first) > NEAR_LURE && (lure.y - first.y).abs() < NEAR_LURE
        };
        let mut lures: Vec<_> = self.lures.iter().filter(is_lure).map(|&(lure, _)| lure).collect();
        lures.sort_by(|a, b| a.distance(first).total_cmp(&b.distance(first)));
        for lure in lures {
            let stand = (picked.len() <= MAX_VARIANTS)
                .then(|| best(&|stand| 0.98 * self.map.feet(stand).distance(lure)))
                .flatten();
            let gain = |stand: StandId, known: StandId| {
                let total = |stand: StandId| self.effort(stand) + self.map.feet(stand).distance(lure);
                total(known) - total(stand)
            };
            picked.extend(stand.filter(|&stand| picked.iter().all(|&known| gain(stand, known) > 0.5)));
        }
        picked
    }

    /// The side of each object that asks for one on which a stand is.
    fn sides(&self, scope: ObjectSet) -> impl Fn(Vec3) -> u64 + use<> {
        let asks = |owner: &ObjectRef<'_>| {
            self.store.scene().exploration.ties[owner.template_id().get()].has_sides
                && self.explorer.rules.mechanisms.scope(*owner) & scope != 0
        };
        let roots: Vec<_> = self.explorer.relevant().filter(asks).map(|owner| owner.world(NodeIndex::ROOT)).collect();
        move |feet| roots.iter().fold(0, |bits, root| bits.rotate_left(1) ^ u64::from(root.local_point(feet).z < 0.0))
    }

    /// Lists a move. One that `is_variant` differs from another only in ways that timing could make matter.
    fn offer(&mut self, stand: StandId, deed: Deed, words: String, scope: ObjectSet, is_variant: bool) {
        let (explorer, step) = (self.explorer, self.store.scene().rate.step_seconds());
        let scope =
            self.exposed.iter().filter(|[mover, _]| mover & scope != 0).fold(scope, |set, [_, bodies]| set | bodies);
        let metres = self.travel.as_ref().map_or(Some(0.0), |travel| travel.metres(stand));
        let Some(steps) = metres.map(|metres| (0.9 * metres / (self.map.gait.sprint_speed * step).max(1e-6)) as Tick)
        else {
            return;
        };
        let source = self.travel.as_ref().map_or(Some(stand), |travel| travel.back_from(stand).last());
        let start = source.filter(|_| explorer.memo.fresh >> self.who & 1 == 1).map(|source| self.map.feet(source));
        let names = &explorer.rules.cast.names;
        let words = if names.len() > 1 { format!("{}: {words}", names[self.who]) } else { words };
        let body = explorer.held(self.who).and_then(|body| Some(self.store.get(body.object)?.name().clone()));
        let plain = Move {
            words,
            who: self.who,
            id: 0,
            start,
            stand: self.map.spot(stand),
            deed,
            body,
            delay: 0,
            is_concurrent: false,
        };

        let is_to_deck = matches!(plain.deed, Deed::Leap { aim, .. } if aim.is_on_deck() && explorer.facts.repeats);
        let is_timed = matches!(plain.deed, Deed::Use { .. } | Deed::Step(_) | Deed::Leap { .. });
        let soonest = explorer
            .facts
            .clocks
            .iter()
            .map(|&(_, left)| left)
            .min()
            .filter(|_| is_timed && scope & explorer.facts.busy != 0);
        let late =
            soonest.filter(|&left| left > steps + 4 * LATE).map(|left| Move { delay: left - LATE, ..plain.clone() });
        let has_partner = (self.who + 1..names.len()).any(|other| explorer.memo.errands[other].is_none());
        let concurrent =
            (has_partner && (is_timed || self.travel.is_some())).then(|| Move { is_concurrent: true, ..plain.clone() });
        for (index, mut what) in [Some(plain), late, concurrent].into_iter().flatten().enumerate() {
            what.id = hash_of(&(what.who, &what.deed, what.stand, what.delay > 0, what.is_concurrent));
            let Standing { places, parts, pace, .. } = self.standing;
            let mut base = None;
            let occasion = if *pace == Pace::Resting {
                hash_of(&(what.id, parts.of(scope), &places[..]))
            } else {
                let others = places
                    .iter()
                    .enumerate()
                    .filter(|&(who, _)| who != self.who)
                    .fold(0u64, |sum, (_, place)| sum.wrapping_add(*place));
                // Which side of a border it steps over at, and where it stops in an area, only take more or less time.
                let deed = if let Deed::Step(_) = what.deed { hash_of(&what.words) } else { hash_of(&what.deed) };
                let own = hash_of(&(self.who, deed, self.map.area_of(stand).id, &what.body, others));
                base = (what.delay > 0 || (is_variant && self.offers.iter().any(|offer| offer.occasion == own)))
                    .then_some((own, what.delay > 0));
                if base.is_none() && index == 0 {
                    own
                } else {
                    hash_of(&(own, is_variant.then_some(what.stand), what.delay > 0, what.is_concurrent))
                }
            };
            let (busy, mechanisms) = (explorer.facts.busy, &explorer.rules.mechanisms);
            let is_unrelated = scope & busy == 0 || busy & !(mechanisms.of(scope) | mechanisms.partners(scope)) != 0;
            let is_aside = busy != 0 && is_unrelated && !matches!(what.deed, Deed::Stay) && !is_to_deck;
            let (steps, is_variant) = (steps.max(what.delay), is_variant || index > 0);
            self.offers.push(Offer { what: Arc::new(what), occasion, is_variant, base, is_aside, steps, scope });
        }
    }
}

impl Explorer<'_> {
    /// The bit of each object whose colliders can change, with those of the loose bodies that lie where it could come.
    fn exposed(&self) -> Vec<[ObjectSet; 2]> {
        let sweep = |owner: ObjectRef<'_>| {
            let offsets = || owner.template.states.values().map(|state| &state.offset);
            let bounds = bodies::bounds_of(owner, NodeIndex::ROOT)?;
            let turning = if offsets().any(|offset| offset.angles != Vec3::ZERO) {
                (bounds.max - bounds.min).length()
            } else {
                0.0
            };
            let travel = offsets().fold(Vec3::ZERO, |most, offset| most.max(offset.transform.position.abs()));
            let reach = Vec3::splat(travel.with_y(0.0).length()).with_y(travel.y) + turning + 0.7;
            Some((1 << self.rules.mechanisms.bit(owner), bounds.min - reach, bounds.max + reach))
        };
        let bodies: Vec<_> = self
            .relevant()
            .filter(|owner| owner.template.node_indices().any(|node| owner.template.is_dynamic(node)))
            .collect();
        let sweeps: Vec<_> = self
            .relevant()
            .filter(|&owner| !bodies.is_empty() && self.footprint(owner) == Footprint::Changing)
            .filter_map(sweep)
            .collect();
        let bit = |owner: ObjectRef<'_>| 1 << self.rules.mechanisms.bit(owner);
        let of = |&(mover, min, max): &(ObjectSet, Vec3, Vec3)| {
            let is_exposed = |body: &&ObjectRef<'_>| {
                body.world(NodeIndex::ROOT).position.clamp(min, max) == body.world(NodeIndex::ROOT).position
            };
            [mover, bodies.iter().filter(is_exposed).fold(0, |set, &body| set | bit(body))]
        };
        sweeps.iter().map(of).collect()
    }

    /// Each object whose colliders can change, with the least steps in which a player could get to it.
    pub fn movers(&self) -> Vec<(ObjectSet, Tick)> {
        let step = self.engine.scene().rate.step_seconds();
        let players = (0..self.rules.cast.names.len()).filter_map(|who| self.player(who));
        let players: Vec<_> = players
            .map(|player| (player.world(NodeIndex::ROOT).position, Gait::of(&self.engine, player).sprint_speed * step))
            .collect();
        let timed = |owner: ObjectRef<'_>| {
            let (bounds, root) = (bodies::bounds_of(owner, NodeIndex::ROOT), owner.world(NodeIndex::ROOT).position);
            let metres = |feet: Vec3| {
                (bounds
                    .map_or(root, |bounds| feet.clamp(bounds.min, bounds.max))
                    .distance(feet)
                    .min(root.distance(feet))
                    - 1.0)
                    .max(0.0)
            };
            let steps = players
                .iter()
                .map(|&(feet, stride)| if players.len() > 1 { 0 } else { (metres(feet) / stride.max(1e-6)) as Tick })
                .min();
            Some((1 << self.rules.mechanisms.bit(owner), steps?))
        };
        self.relevant().filter(|&owner| self.footprint(owner) == Footprint::Changing).filter_map(timed).collect()
    }

    /// Whether using an object can be put off until what is under way has ended, since neither touches the other or any way.
    fn can_wait(&self, owner: ObjectRef<'_>) -> bool {
        let (own, busy) =
            (self.rules.mechanisms.of(self.rules.mechanisms.scope(owner)), self.rules.mechanisms.of(self.facts.busy));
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

    /// The moves from where the engine stands, but for waiting there.
    pub fn offers(&mut self, standing: &Standing) -> Vec<Offer> {
        if standing.players.is_empty() {
            return self.uses_by_nobody(standing);
        }
        let (mut offers, mut gaps, mut lessons, store) = (Vec::new(), Vec::new(), Vec::new(), self.engine.store());
        for (who, found) in standing.players.iter().enumerate().filter(|&(who, _)| self.memo.errands[who].is_none()) {
            let (Some(Whereabouts { map, stand: Some(stand) }), Some(player)) = (found, self.player(who)) else {
                continue;
            };
            let here = map.area_of(*stand);
            let sources = if self.memo.fresh >> who & 1 == 1 { &here.stands[..] } else { std::slice::from_ref(stand) };
            let lures = self.lures();
            let mut lister = Lister {
                explorer: self,
                standing,
                store,
                who,
                player,
                map,
                here,
                travel: (standing.pace != Pace::Resting || map.gait.speed == 0.0)
                    .then(|| map.travel(sources, None, &[])),
                crowd: self.crowd(who),
                lures,
                exposed: self.exposed(),
                offers: Vec::new(),
                gaps: Vec::new(),
                lessons: Vec::new(),
            };
            if player.is_enabled(NodeIndex::ROOT) {
                lister.list_bodies();
                // With a body that no longer matters, nothing can be done that could not be without it.
                let is_burdened = self
                    .held(who)
                    .and_then(|body| store.get(body.object))
                    .is_some_and(|body| !self.facts.relevance.has(body.template_id()));
                if !is_burdened || lister.offers.is_empty() {
                    lister.list_uses();
                    lister.list_walks();
                }
            }
            offers.append(&mut lister.offers);
            gaps.append(&mut lister.gaps);
            lessons.append(&mut lister.lessons);
        }
        self.notes.gaps.extend(gaps);
        self.notes.lessons.extend(lessons);
        offers
    }
}

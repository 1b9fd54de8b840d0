//! Picks the places from which a player does things, and makes offers of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cuework_actors::protocol::{ObjectId, hash_of};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{NodeIndex, Tick};
use glam::Vec3;
use smallvec::SmallVec;

use super::super::map::{Area, Map, StandId, Travel};
use super::super::mechanisms::ObjectSet;
use super::super::{Explorer, Gap, Lesson, Pace, Standing};
use super::course::Course;
use super::{Deed, Lead, Move, Offer, Race};
use crate::physics::Occluder;

/// What is nearer than this to a place does not draw a player to one side of it.
const NEAR_LURE: f32 = 3.0;
/// The most places from which one thing is done for the sake of what comes next.
const MAX_VARIANTS: usize = 3;
/// The metres that another such place must save: with coarse timing, and with fine.
const LEAST_GAIN: [f32; 2] = [0.5, 0.25];
/// With fine timing, the metres within which it is all one where a move in mid-motion ends.
const END_GRAIN: f32 = 1.0;
/// Steps before a run ends at which a late move is made.
const LATE: Tick = 4;

/// Stands, each with the lure that it is picked for.
type Picks = SmallVec<[(StandId, Option<Vec3>); 2]>;

/// Lists the moves of one player.
pub(super) struct Lister<'a> {
    pub explorer: &'a Explorer<'a>,
    pub standing: &'a Standing,
    pub store: &'a ActorStore,
    pub who: usize,
    pub player: ObjectRef<'a>,
    pub map: &'a Map,
    pub here: &'a Area,
    /// How far each stand is. Nothing while all is at rest, when that does not matter.
    pub travel: Option<&'a Travel>,
    /// Present if something is under way.
    pub race: Option<(&'a Race, &'a Course<'a>)>,
    /// Where other characters and loose bodies are.
    pub crowd: Vec<Vec3>,
    /// The points, zones and moving colliders that it may hurry to, with their mechanisms.
    pub lures: Vec<(Vec3, ObjectSet)>,
    /// See [`Explorer::exposed`].
    pub exposed: Vec<[ObjectSet; 2]>,
    pub occluder: Occluder<'a>,
    pub offers: Vec<Offer>,
    pub gaps: Vec<Gap>,
    pub lessons: Vec<Lesson>,
}

impl Lister<'_> {
    pub fn list(&mut self) {
        if self.player.is_enabled(NodeIndex::ROOT) {
            self.list_bodies();
            // With a body that no longer matters, nothing can be done that could not be without it.
            let body = self.explorer.held(self.who).and_then(|body| self.store.get(body.object));
            if body.is_none_or(|body| self.explorer.facts.relevance.has(body.template_id())) || self.offers.is_empty() {
                self.list_uses();
                self.list_walks();
            }
        }
    }

    /// The least lead of some objects.
    pub fn lead_of(&self, objects: impl IntoIterator<Item = ObjectId>) -> Lead {
        let owners = objects.into_iter().filter_map(|object| self.store.get(object));
        let bits = owners.fold(0, |set, owner| set | 1 << self.explorer.rules.mechanisms.bit(owner));
        self.lead_in(bits)
    }

    fn lead_in(&self, objects: ObjectSet) -> Lead {
        self.race.map_or(Lead::NOW, |(race, _)| race.lead(objects))
    }

    /// The lead of the door that an area is in, or of the deck that it is on.
    pub fn lead_at(&self, area: &Area) -> Lead {
        self.lead_of(area.label.doorway.into_iter().chain(area.label.deck.map(|deck| deck.object)))
    }

    /// The lead of going over from one stand to another, in another region.
    pub fn lead_across(&self, from: StandId, to: StandId) -> Lead {
        self.race
            .map_or(Lead::NOW, |(race, course)| course.crossing([from, to], race))
            .min(self.lead_at(self.map.area_of(to)))
    }

    /// Lists a deed other than a walk.
    pub fn offer(&mut self, stand: StandId, deed: Deed, words: String, scope: ObjectSet, is_variant: bool) {
        let body_at = match &deed {
            Deed::Drop { spot, .. } => Some(spot.place(self.store) + Vec3::Y * 0.1),
            Deed::Grab { object, node } => self.store.named(object).map(|body| body.world(*node).position),
            _ => None,
        };
        let (own, known) = (self.map.area_of(stand), self.offers.len());
        let of_deck = |area: &Area| self.lead_of(area.label.deck.map(|deck| deck.object));
        let under =
            body_at.filter(|_| self.race.is_some()).and_then(|point| self.map.under(point, 0.0, self.player.id));
        let other = under.map(|stand| self.map.area_of(stand)).filter(|other| other.label.deck != own.label.deck);
        let handover =
            other.filter(|other| of_deck(own).min(of_deck(other)).direct == 0).map(|other| [own.id, other.id]);
        let lead = self.lead_in(scope).min(if body_at.is_some() { Lead::NEVER } else { of_deck(own) });
        self.push(lead, stand, deed, (words, scope), is_variant);
        self.offers[known..].iter_mut().for_each(|offer| offer.handover = handover);
    }

    /// Lists a walk, which has a `lead` for where it goes.
    pub fn offer_walk(
        &mut self,
        lead: Lead,
        stand: StandId,
        deed: Deed,
        (words, scope): (String, ObjectSet),
        is_variant: bool,
    ) {
        self.push(lead.min(self.lead_in(scope)), stand, deed, (words, scope), is_variant);
    }

    pub fn is_own(&self, stand: StandId) -> bool {
        self.map.area_of(stand).region == self.here.region
    }

    /// Metres that it takes to get to a stand, with more for one that is awkward or taken.
    pub fn effort(&self, stand: StandId) -> f32 {
        let feet = self.map.feet(stand);
        let is_taken =
            self.crowd.iter().any(|other| (*other - feet).with_y(0.0).length() < 0.8 && (other.y - feet.y).abs() < 1.5);
        let metres = self.travel.as_ref().map_or(Some(0.0), |travel| travel.metres(stand));
        metres.unwrap_or(1e4) + 0.25 * self.map.discomfort(stand) + if is_taken { 50.0 } else { 0.0 }
    }

    /// The best of some stands that `passes`, and then the best on the way to each lure of some mechanisms.
    ///
    /// `awkwardness` is in metres, and counts only while there is no hurry.
    pub fn pick(
        &self,
        stands: &[StandId],
        scope: ObjectSet,
        awkwardness: impl Fn(StandId) -> f32,
        passes: impl Fn(StandId) -> bool,
    ) -> SmallVec<[StandId; 2]> {
        let mut picked = SmallVec::new();
        for (stand, _) in self.pick_for_lures(NEAR_LURE, stands, scope, awkwardness, passes) {
            picked.extend((!picked.contains(&stand)).then_some(stand));
        }
        picked
    }

    /// The same for the stands along a border, each with the lure that it is for. With fine timing a door just beyond draws too.
    pub fn pick_crossings(&self, stands: &[StandId], scope: ObjectSet, awkwardness: impl Fn(StandId) -> f32) -> Picks {
        let near = if self.explorer.rules.has_fine_timing() { 0.0 } else { NEAR_LURE };
        self.pick_for_lures(near, stands, scope, awkwardness, |_| true)
    }

    fn pick_for_lures(
        &self,
        near: f32,
        stands: &[StandId],
        scope: ObjectSet,
        awkwardness: impl Fn(StandId) -> f32,
        passes: impl Fn(StandId) -> bool,
    ) -> Picks {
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
        let mut picked = Picks::from_iter(best(&|stand| weight * awkwardness(stand)).map(|stand| (stand, None)));
        let Some(first) = picked.first().map(|&(stand, _)| self.map.feet(stand)) else { return picked };
        let is_lure = |&&(lure, of): &&(Vec3, ObjectSet)| {
            of & scope != 0 && lure.distance(first) > near && (lure.y - first.y).abs() < NEAR_LURE
        };
        let mut lures: Vec<_> = self.lures.iter().filter(is_lure).map(|&(lure, _)| lure).collect();
        lures.sort_by(|a, b| a.distance(first).total_cmp(&b.distance(first)));
        let (is_fine, mut variants) = (self.explorer.rules.has_fine_timing(), 0);
        for lure in lures {
            let left = |stand: StandId| (self.map.feet(stand) - lure).with_y(0.0).length();
            let Some(stand) = (variants < MAX_VARIANTS).then(|| best(&|stand| 0.98 * left(stand))).flatten() else {
                break;
            };
            let total = |stand: StandId| self.effort(stand) + left(stand);
            let gains = |&(known, _): &(StandId, _)| total(known) - total(stand) > LEAST_GAIN[usize::from(is_fine)];
            if picked.iter().all(gains) {
                picked.push((stand, Some(lure)));
                variants += 1;
            } else if is_fine && stand == picked[0].0 && picked[0].1.is_none() {
                picked[0].1 = Some(lure);
            }
        }
        picked
    }

    /// The side of each object that asks for one on which a stand is.
    pub fn sides(&self, scope: ObjectSet) -> impl Fn(Vec3) -> u64 + use<> {
        let asks = |owner: &ObjectRef<'_>| {
            self.store.scene().exploration.ties[owner.template_id().get()].has_sides
                && self.explorer.rules.mechanisms.scope(*owner) & scope != 0
        };
        let roots: Vec<_> = self.explorer.relevant().filter(asks).map(|owner| owner.world(NodeIndex::ROOT)).collect();
        move |feet| roots.iter().fold(0, |bits, root| bits.rotate_left(1) ^ u64::from(root.local_point(feet).z < 0.0))
    }

    /// A move that `is_variant` differs from another only in its timing.
    fn push(&mut self, lead: Lead, stand: StandId, deed: Deed, (words, scope): (String, ObjectSet), is_variant: bool) {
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
        let busy = explorer.facts.busy_with(explorer.memo.focus);
        let focus = busy & explorer.facts.busy_with(scope & busy);
        let plain = Move {
            words,
            who: self.who,
            id: 0,
            start,
            stand: self.map.spot(stand),
            deed,
            body,
            delay: 0,
            focus,
            is_concurrent: false,
        };

        let cause = hash_of(&(&plain.words, self.standing.parts.of(scope)));
        let is_timed = matches!(plain.deed, Deed::Use { .. } | Deed::Step(_) | Deed::Leap { .. });
        let soonest = explorer
            .facts
            .clocks
            .iter()
            .map(|&(_, left)| left)
            .min()
            .filter(|_| is_timed && scope & explorer.facts.busy() != 0);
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
                // With fine timing that counts too, since it decides how far the next move has to go.
                let deed = if let Deed::Step(_) = what.deed { hash_of(&what.words) } else { hash_of(&what.deed) };
                let end = (explorer.rules.has_fine_timing() && is_timed).then(|| {
                    let spot = if let Deed::Step(to) = what.deed { to } else { what.stand };
                    (spot.place(self.store) / END_GRAIN).round().as_ivec3().to_array()
                });
                let own = hash_of(&(self.who, deed, self.map.area_of(stand).id, end, &what.body, others));
                base = (what.delay > 0 || (is_variant && self.offers.iter().any(|offer| offer.occasion == own)))
                    .then_some((own, what.delay > 0));
                if base.is_none() && index == 0 {
                    own
                } else {
                    hash_of(&(own, is_variant.then_some(what.stand), what.delay > 0, what.is_concurrent))
                }
            };
            let (steps, is_variant) = (steps.max(what.delay), is_variant || index > 0);
            self.offers.push(Offer {
                what: Arc::new(what),
                occasion,
                is_variant,
                base,
                lead,
                handover: None,

                cause,
                steps,
                scope,
            });
        }
    }
}

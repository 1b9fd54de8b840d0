//! The key by which two states are one.

use cuework_actors::protocol::hash_of;
use cuework_config::{Bounds, NodeIndex, Tick};
use glam::Vec3;
use smallvec::SmallVec;

use super::map::{Area, Map};
use super::mechanisms::ObjectSet;
use super::relevance::Footprint;
use super::survey::Whereabouts;
use super::{Explorer, Gap};
use crate::input::Input;
use crate::physics::collider_bounds;

/// Metres within which two places are one, while time matters.
const PLACE_GRAIN: f32 = 1.0;

/// Whether a state changes by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// It does not, so players have all the time that they want.
    Resting,
    /// It does not for as long as a player stays in the way of a run.
    HeldUp,
    /// It may.
    Moving,
}

/// A hash of each mechanism of a state.
#[derive(Clone, Default)]
pub struct Parts {
    /// By the position of its bit, in order. Those that are 0 are left out.
    hashes: Box<[(u8, u64)]>,
    /// A hash of the level, the other levels and the checkpoints, which any mechanism may depend on.
    frame: u64,
}

impl Parts {
    /// The mechanisms in which two states differ.
    pub fn differences(&self, other: &Self) -> ObjectSet {
        if self.frame != other.frame {
            return ObjectSet::MAX;
        }
        let (mut set, mut others) = (0, other.hashes.iter().peekable());
        for part @ (bit, _) in &self.hashes {
            while let Some((earlier, _)) = others.next_if(|(other, _)| other < bit) {
                set |= 1 << earlier;
            }
            set |= ObjectSet::from(others.next_if_eq(&part).is_none()) << bit;
        }
        others.fold(set, |set, (bit, _)| set | 1 << bit)
    }

    /// The hash of each of some of them.
    pub fn each(&self, scope: ObjectSet) -> impl Iterator<Item = u64> {
        self.hashes.iter().filter(move |(bit, _)| scope >> bit & 1 == 1).map(|&(_, hash)| hash)
    }

    /// A hash of some of them.
    pub fn of(&self, scope: ObjectSet) -> u64 {
        self.each(scope).fold(self.frame, u64::wrapping_add)
    }
}

/// A state of the game.
#[derive(Clone)]
pub struct Standing {
    /// Two with the same key differ at most in their clocks. It is a sum, with a term for each of its `parts`.
    pub key: u64,
    /// The same, whatever is under way for the players and wherever in their regions they are.
    pub rough_key: u64,
    /// The same, leaving out the players' places altogether.
    pub world: u64,
    /// The same, leaving out which runs are playing or done.
    pub shown: u64,
    /// The steps that each thing that is under way has left.
    pub clocks: SmallVec<[Tick; 4]>,
    /// Whether it changes by itself.
    pub pace: Pace,
    /// Whether the goal holds.
    pub is_goal: bool,
    /// A hash of the regions that the players are in.
    pub regions: u64,
    /// The objects whose colliders can come into those.
    pub borders: ObjectSet,
    /// At rest, the areas of each player's region.
    pub floors: Box<[Box<[u64]>]>,
    /// How each object stands.
    pub parts: Parts,
    /// For each player, a hash of where it is and what it holds.
    pub(super) places: SmallVec<[u64; 2]>,
    pub(super) players: SmallVec<[Option<Whereabouts>; 2]>,
    /// The part of `world` that says which cargo is astir.
    of_cargo: u64,
}

impl Standing {
    /// The key, leaving out all objects but some.
    pub fn key_for(&self, objects: ObjectSet) -> u64 {
        self.key
            .wrapping_sub(self.parts.of(ObjectSet::MAX))
            .wrapping_sub(self.of_cargo)
            .wrapping_add(self.parts.of(objects))
    }
}

impl Explorer<'_> {
    /// What a player's place adds to the key, and to the rough key.
    fn place(&mut self, who: usize, found: &Whereabouts, pace: Pace) -> [u64; 2] {
        let (Whereabouts { map, stand }, Some(player)) = (found, self.player(who)) else { return [0; 2] };
        let (store, feet) = (self.engine.store(), player.world(NodeIndex::ROOT).position);
        let area = stand.map(|stand| map.area_of(stand));
        let deck =
            area.and_then(|area| area.label.deck).and_then(|deck| Some(store.get(deck.object)?.world(deck.node)));
        let spot =
            (deck.map_or(feet, |deck| deck.local_point(feet) * deck.scale) / PLACE_GRAIN).round().as_ivec3().to_array();
        let region = area.map(|area| map.region_id(area.region));
        let held = self.held(who).and_then(|body| Some((store.get(body.object)?.name(), body.node)));
        let context = self.engine.world().system::<Input>().map(|input| input.context_of(player));
        let (errand, is_fresh) =
            (self.memo.errands[who].as_ref().map(|errand| errand.id()), self.memo.fresh >> who & 1 == 1);
        let exact = match pace {
            Pace::Resting if self.rules.cast.names.len() == 1 && area.is_some() => hash_of(&region),
            _ if is_fresh && area.is_some() => hash_of(&area.map(|area| area.id)),
            _ => hash_of(&(area.map(|area| area.id), spot, errand)),
        };
        let hashes = [hash_of(&(who, exact, held, context)), hash_of(&(who, region, held))];
        if area.is_none()
            && errand.is_none()
            && player.is_enabled(NodeIndex::ROOT)
            && !store.is_posed(player, NodeIndex::ROOT)
        {
            let [x, y, z] = (feet.round() + 0.0).to_array();
            let gap = Gap::new(
                player.name(),
                format!("the place near {x}, {y}, {z}, where it comes to stand and no floor was found"),
            );
            self.notes.gaps.insert(gap);
        }
        hashes
    }

    /// Adds to each mechanism's hash where its loose bodies lie, by the rooms, ways and sensors that this decides.
    fn add_bodies(&self, map: Option<&Map>, parts: &mut [u64; 64]) {
        let held: SmallVec<[_; 4]> = (0..self.rules.cast.names.len()).filter_map(|who| self.held(who)).collect();
        for owner in self.relevant() {
            let is_step = self.memo.steps.contains(owner.name());
            let is_wall = is_step || self.footprint(owner) == Footprint::Changing;
            for node in
                owner.template.node_indices().filter(|&node| owner.template.is_dynamic(node) && owner.is_enabled(node))
            {
                let (body, position, def) =
                    (owner.id.node(node), owner.world(node).position, owner.template.node(node));
                let is_placed = !def.is_constrained && !held.contains(&body) && !owner.is_hung(node);
                let reach = collider_bounds(def).map_or(0.0, |bounds| bounds.max.length());
                let room = map.filter(|_| is_placed).and_then(|map| {
                    let area = map.area_of(map.under(position, reach.min(0.3), owner.id)?);
                    Some((area.label.deck, area.label.deck.is_none().then(|| map.areas[area.room as usize].id)))
                });
                let felt = self.sensors(owner).filter(|sensor| {
                    is_placed && sensor.feels((self.engine.store(), self.physics()), None, position, None)
                });
                let tops = map.iter().filter(|_| is_wall).flat_map(|map| {
                    let own =
                        map.areas.iter().filter(|area| area.label.deck.is_some_and(|deck| deck.object == owner.id));
                    let targets = own
                        .flat_map(|area| map.flights(area.region))
                        .filter_map(|flight| Some(map.area_of(flight.to?)));
                    targets.filter(|area| area.label.deck.is_none()).map(|area| map.areas[area.island as usize].id)
                });
                let tops: std::collections::BTreeSet<_> = tops.collect();
                let (ways, part) =
                    (map.filter(|_| is_wall).map(|map| map.ways), &mut parts[self.rules.mechanisms.bit(owner)]);
                *part = part.wrapping_add(hash_of(&(
                    owner.name(),
                    node,
                    room,
                    is_step,
                    felt.collect::<Vec<_>>(),
                    tops,
                    ways,
                )));
            }
        }
    }

    fn borders(&self, Whereabouts { map, stand }: &Whereabouts) -> ObjectSet {
        let areas = stand.iter().flat_map(|&stand| map.region(map.area_of(stand).region));
        let Some(floor) = areas.map(|area| area.bounds).reduce(Bounds::union) else { return 0 };
        let head = floor.max + Vec3::Y * map.gait.figure.map_or(0.0, |figure| figure.height);
        let near = self.sweeps().filter(|(_, sweep)| sweep.min.cmple(head).all() && floor.min.cmple(sweep.max).all());
        near.fold(0, |set, (owner, _)| set | 1 << self.rules.mechanisms.bit(owner))
    }

    /// The ids of the areas of a player's region that stay as they are when doors move, or else of all.
    fn floors(Whereabouts { map, stand }: &Whereabouts) -> Box<[u64]> {
        let areas = || stand.iter().flat_map(|&stand| map.region(map.area_of(stand).region));
        let is_plain = |area: &&Area| area.label.doorway.is_none() && area.stands.len() > 3;
        let has_plain = areas().any(|area| is_plain(&area));
        areas().filter(|area| !has_plain || is_plain(area)).map(|area| area.id).collect()
    }

    /// A hash of where a player could go next, which changes as a lift or a ferry passes.
    fn access(Whereabouts { map, stand }: &Whereabouts) -> u64 {
        let Some(region) = stand.map(|stand| map.area_of(stand).region) else { return 0 };
        let own = map
            .region(region)
            .flat_map(|area| area.neighbours.iter().map(|&next| &map.areas[next as usize]).chain([area]));
        let flown = map.flights(region).iter().filter_map(|flight| Some(map.area_of(flight.to?)));
        hash_of(&own.chain(flown).map(|area| area.id).collect::<std::collections::BTreeSet<_>>())
    }

    /// The state that the engine is in.
    pub fn standing(&mut self) -> Standing {
        let (pace, count) = (self.pace(), self.rules.cast.names.len());
        let players: SmallVec<[_; 2]> = (0..count).map(|who| self.whereabouts(who)).collect();
        let is_on_deck =
            |found: &Whereabouts| found.stand.is_none_or(|stand| found.map.area_of(stand).label.deck.is_some());
        let (mut places, mut regions) = (SmallVec::from_elem(0, count), 0u64);
        for (who, found) in players.iter().enumerate().filter_map(|(who, found)| Some((who, found.as_ref()?))) {
            match pace {
                Pace::Resting => self.memo.fresh |= 1 << who,
                _ if is_on_deck(found) || count == 1 => self.memo.fresh &= !(1 << who),
                _ => {}
            }
            let [exact, rough] = self.place(who, found, pace);
            let access = if self.facts.has_traffic { Self::access(found) } else { 0 };
            (places[who], regions) = (exact.wrapping_add(access), regions.wrapping_add(rough));
        }
        let mut order: SmallVec<[_; 4]> = self.facts.clocks.iter().map(|&(id, left)| (left, id)).collect();
        order.sort_unstable();
        let order: SmallVec<[_; 4]> = order.iter().map(|&(_, id)| id).collect();
        let mut hashes = self.facts.parts;
        self.add_bodies(players.iter().flatten().next().map(|found| &*found.map), &mut hashes);
        let kept =
            self.memo.checkpoints.iter().map(|(name, (hash, _))| hash_of(&(name, hash))).fold(0, u64::wrapping_add);
        let frame = hash_of(&(self.engine.scene().level, &self.memo.elsewhere, kept));
        let parts = Parts { hashes: (0..).zip(hashes).filter(|&(_, hash)| hash != 0).collect(), frame };
        let world =
            parts.of(ObjectSet::MAX).wrapping_add(self.facts.of_cargo).wrapping_add(hash_of(&(&order[..], pace as u8)));
        let ignored = self.facts.busy() & !self.facts.busy_with(self.memo.focus);
        Standing {
            key: places
                .iter()
                .fold(world.wrapping_add(if ignored == 0 { 0 } else { hash_of(&ignored) }), |sum, place| {
                    sum.wrapping_add(*place)
                }),
            rough_key: parts.of(ObjectSet::MAX).wrapping_add(regions),
            world,
            shown: self.facts.shown,
            clocks: self.facts.clocks.iter().map(|&(_, left)| left).collect(),
            pace,
            is_goal: self.watch.is_goal,
            regions,
            borders: players.iter().flatten().fold(0, |set, found| set | self.borders(found)),
            floors: players
                .iter()
                .filter(|_| pace == Pace::Resting)
                .map(|found| found.as_ref().map(Self::floors).unwrap_or_default())
                .collect(),
            parts,
            places,
            players,
            of_cargo: self.facts.of_cargo,
        }
    }
}

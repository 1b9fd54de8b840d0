//! Where a player can stand as the level is now: a grid of footholds, parted into areas that differ in something that matters.

mod atlas;
mod flights;
mod reach;
mod routes;
mod sensors;
mod sets;
mod tile;

use std::sync::{Arc, OnceLock};

use cuework_actors::protocol::{NodeRef, ObjectId, hash_of};
use cuework_actors::store::ActorStore;
use cuework_config::{Bounds, Transform};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use serde::Serialize;
use smallvec::SmallVec;

use super::players::Gait;
use crate::physics::Foothold;
use sets::Sets;
use tile::{NEIGHBOURS, TILE, Tile};

pub(super) use atlas::{Atlas, Layout};
pub(super) use flights::Flight;
pub(super) use reach::{Areas, Reach};
pub(super) use routes::{Travel, Waypoint};
pub(super) use sensors::Sensor;

/// Stands for a missing link.
const NONE: u32 = u32::MAX;

/// The position of a stand in its map.
pub(super) type StandId = usize;

/// A place where something that can move has parted the floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Doorway {
    pub(super) level: u32,
    pub(super) node: NodeRef,
    pub(super) bounds: Bounds,
}

impl Doorway {
    /// Whether a collider with its middle at a point is about there.
    fn holds(&self, middle: Vec3) -> bool {
        (middle.clamp(self.bounds.min, self.bounds.max) - middle).abs().max_element() <= 0.3
    }
}

/// A point that goes with the deck that it is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(super) struct Spot {
    point: Vec3,
    deck: Option<NodeRef>,
}

impl Spot {
    pub fn fixed(point: Vec3) -> Self {
        Self { point, deck: None }
    }

    /// Where it is now.
    pub fn place(self, store: &ActorStore) -> Vec3 {
        let deck = self.deck.and_then(|deck| Some(store.get(deck.object)?.world(deck.node)));
        deck.map_or(self.point, |deck| deck.point(self.point))
    }
}

pub(super) struct Stand {
    pub hold: Foothold,
    pub area: u32,
    /// Whether its area goes on all around it.
    pub is_inner: bool,
    /// Its neighbours in the order of [`NEIGHBOURS`], and then those above and below.
    links: [u32; 10],
}

/// What tells one stand from the next.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Label {
    /// The positions among the map's sensors of those that feel someone there.
    pub sensors: SmallVec<[u16; 4]>,
    /// What bears it, if that can move.
    pub deck: Option<NodeRef>,
    /// The object that can shut the way there.
    pub doorway: Option<ObjectId>,
}

/// Stands that hang together and have the same label.
pub(super) struct Area {
    /// The same in any map that has it.
    pub id: u64,
    pub label: Label,
    pub stands: Vec<StandId>,
    /// Around the feet at those.
    pub bounds: Bounds,
    /// The stand that is deepest inside.
    pub middle: StandId,
    pub neighbours: SmallVec<[u32; 4]>,
    /// The first of the areas that can be walked to with no sensor noticing.
    pub region: u32,
    /// The first of those that differ only in their sensors.
    pub room: u32,
    /// The first of those that can be walked to at all.
    pub island: u32,
    /// For the first area of a region, the jumps and drops from that.
    flights: OnceLock<Vec<Flight>>,
    /// The jumps that a step would add to those.
    stepped_flights: OnceLock<Vec<Flight>>,
}

pub(super) struct Map {
    pub gait: Gait,
    pub stands: Vec<Stand>,
    pub areas: Vec<Area>,
    pub sensors: Vec<Sensor>,
    /// A hash of which areas can be walked between.
    pub ways: u64,
    /// The height under which one has fallen out of the level.
    pub bottom: f32,
    /// Whether floor has been left out, because there is too much.
    pub is_cut: bool,
    cell: f32,
    /// The first column, and how many there are along X and Z.
    origin: IVec2,
    size: IVec2,
    /// For each column, its first stand and the height under which it is empty. One more ends the last.
    columns: Vec<(u32, f32)>,
    /// The colliders that can change, with their poses and bounds in this map.
    movers: Vec<(NodeRef, Transform, Bounds)>,
    barriers: OnceLock<Vec<reach::Barrier>>,
    /// The doorways that it shows and that were not known.
    new_doorways: OnceLock<Vec<Doorway>>,
}

impl Map {
    /// Puts tiles together, row by row from the tile `first`. They are not yet parted into areas.
    fn assemble(gait: Gait, cell: f32, [first, count]: [IVec2; 2], tiles: &[Arc<Tile>]) -> Self {
        let (origin, size) = (first * TILE, count * TILE);
        let at = |index: i32| {
            let column = IVec2::new(index % size.x, index / size.x);
            tiles[(column.y / TILE * count.x + column.x / TILE) as usize].column(column % TILE)
        };
        let (mut stands, mut columns) = (Vec::new(), Vec::with_capacity((size.x * size.y) as usize + 1));
        for index in 0..size.x * size.y {
            let (own, lowest) = at(index);
            columns.push((stands.len() as u32, lowest));
            stands.extend(own.iter().map(|own| Stand {
                hold: own.hold,
                area: NONE,
                is_inner: false,
                links: [NONE; 10],
            }));
        }
        columns.push((stands.len() as u32, f32::INFINITY));
        for index in 0..size.x * size.y {
            let column = IVec2::new(index % size.x, index / size.x);
            for (own, from) in at(index).0.iter().zip(columns[index as usize].0..) {
                for (way, &rank) in own.links.iter().enumerate().filter(|(_, rank)| **rank != u8::MAX) {
                    let (next, slots) = NEIGHBOURS
                        .get(way)
                        .filter(|_| way < 4)
                        .map_or((column, [8, 9]), |&step| (column + step, [way, way + 4]));
                    if next.cmpge(IVec2::ZERO).all() && next.cmplt(size).all() {
                        let to = columns[(next.y * size.x + next.x) as usize].0 + u32::from(rank);
                        stands[from as usize].links[slots[0]] = to;
                        stands[to as usize].links[slots[1]] = from;
                    }
                }
            }
        }
        let (areas, sensors, movers) = (Vec::new(), Vec::new(), Vec::new());
        let (bottom, new_doorways) = (f32::MIN, OnceLock::new());
        Self {
            gait,
            stands,
            areas,
            sensors,
            ways: 0,
            bottom,
            is_cut: false,
            cell,
            origin,
            size,
            columns,
            movers,
            barriers: OnceLock::new(),
            new_doorways,
        }
    }

    /// Parts the stands into areas by their labels, and the areas into regions, rooms and islands.
    fn part(&mut self, labels: &[Label]) {
        let mut waiting = Vec::new();
        for (first, label) in labels.iter().enumerate() {
            if self.stands[first].area != NONE || self.stands[first].hold.is_steep {
                continue;
            }
            let (area, mut stands) = (self.areas.len() as u32, Vec::new());
            self.stands[first].area = area;
            waiting.push(first);
            while let Some(stand) = waiting.pop() {
                stands.push(stand);
                for next in self.stands[stand].links.map(|next| next as usize) {
                    if labels.get(next) == Some(label) && self.stands[next].area == NONE {
                        self.stands[next].area = area;
                        waiting.push(next);
                    }
                }
            }
            stands.sort_unstable();
            let feet = self.feet(first);
            let anchor = label.deck.is_none().then(|| (self.column_at(feet.xz()) + self.origin, feet.y.round() as i32));
            let sensors: SmallVec<[_; 4]> =
                label.sensors.iter().map(|&index| self.sensors[usize::from(index)]).collect();
            let id = hash_of(&(anchor.map(|(column, height)| (column.to_array(), height)), label.deck, &sensors[..]));
            let (neighbours, [flights, stepped_flights]) = Default::default();
            let places = stands.iter().map(|&stand| Bounds::around(self.feet(stand), Vec3::ZERO));
            self.areas.push(Area {
                id,
                bounds: places.fold(Bounds::around(feet, Vec3::ZERO), Bounds::union),
                label: label.clone(),
                stands,
                middle: first,
                neighbours,
                region: area,
                room: area,
                island: area,
                flights,
                stepped_flights,
            });
        }
        self.join_areas();
    }

    fn join_areas(&mut self) {
        for index in 0..self.stands.len() {
            let (area, links) = (self.stands[index].area, self.stands[index].links);
            let area_of = |link: &u32| self.stands.get(*link as usize).map(|stand| stand.area);
            let is_inner = links[..8].iter().all(|link| area_of(link) == Some(area));
            for other in links.iter().filter_map(area_of).filter(|&other| other != area) {
                for [from, to] in [[area, other], [other, area]] {
                    let known = &mut self.areas[from as usize].neighbours;
                    known.extend((!known.contains(&to)).then_some(to));
                }
            }
            self.stands[index].is_inner = is_inner;
        }
        let [mut regions, mut rooms, mut islands] = [(); 3].map(|()| Sets::new(self.areas.len()));
        for (index, area) in self.areas.iter().enumerate() {
            for other in area.neighbours.iter().map(|&other| other as usize) {
                let (own, next) = (&area.label, &self.areas[other].label);
                islands.join(index, other);
                regions.join(index, if own.sensors == next.sensors { other } else { index });
                rooms.join(index, if (own.deck, own.doorway) == (next.deck, next.doorway) { other } else { index });
            }
        }
        let mut sums = vec![0u64; self.areas.len()];
        for index in 0..self.areas.len() {
            let stands = &self.areas[index].stands;
            let centre = stands.iter().map(|&stand| self.feet(stand)).sum::<Vec3>() / stands.len() as f32;
            let badness = |&stand: &StandId| self.feet(stand).distance(centre) + 4.0 * self.discomfort(stand);
            let middle = stands.iter().min_by(|a, b| badness(a).total_cmp(&badness(b))).copied().unwrap_or_default();
            let area = &mut self.areas[index];
            area.middle = middle;
            [area.region, area.room, area.island] =
                [&mut regions, &mut rooms, &mut islands].map(|sets| sets.find(index) as u32);
            if area.label.deck.is_none() && area.stands.len() > 3 {
                sums[area.island as usize] = sums[area.island as usize].wrapping_add(area.id);
            }
        }
        self.ways = sums.iter().filter(|&&sum| sum != 0).map(hash_of).fold(0, u64::wrapping_add);
    }

    pub fn feet(&self, stand: StandId) -> Vec3 {
        self.stands[stand].hold.feet
    }

    pub fn area_of(&self, stand: StandId) -> &Area {
        &self.areas[self.stands[stand].area as usize]
    }

    /// The areas of a region.
    pub fn region(&self, region: u32) -> impl Iterator<Item = &Area> + Clone {
        self.areas.iter().filter(move |area| area.region == region)
    }

    /// What a region goes by: the id of its first area, or of the first that is on no deck.
    pub fn region_id(&self, region: u32) -> u64 {
        self.region(region).find(|area| area.label.deck.is_none()).unwrap_or(&self.areas[region as usize]).id
    }

    /// The stands that can be stepped to from one.
    pub fn neighbours(&self, stand: StandId) -> impl Iterator<Item = StandId> + use<> {
        self.stands[stand].links.into_iter().filter(|&link| link != NONE).map(|link| link as usize)
    }

    /// From 0 for a place to stand in at ease, to 3 for one that is by a wall, at a border and low.
    pub fn discomfort(&self, stand: StandId) -> f32 {
        let Stand { hold, is_inner, .. } = &self.stands[stand];
        f32::from(u8::from(!hold.is_clear) + u8::from(!is_inner) + u8::from(hold.is_low))
    }

    pub fn spot(&self, stand: StandId) -> Spot {
        let deck = self.area_of(stand).label.deck.and_then(|deck| self.movers.iter().find(|(node, ..)| *node == deck));
        deck.map_or(Spot::fixed(self.feet(stand)), |(node, pose, _)| Spot {
            point: pose.local_point(self.feet(stand)),
            deck: Some(*node),
        })
    }

    /// The column that a point is in, counted from the map's first.
    fn column_at(&self, point: Vec2) -> IVec2 {
        (point / self.cell).floor().clamp(Vec2::splat(-1e8), Vec2::splat(1e8)).as_ivec2() - self.origin
    }

    /// The stands of a column, and the height under which it is empty.
    fn column(&self, column: IVec2) -> (std::ops::Range<StandId>, f32) {
        if column.cmplt(IVec2::ZERO).any() || column.cmpge(self.size).any() {
            return (0..0, f32::INFINITY);
        }
        let index = (column.y * self.size.x + column.x) as usize;
        (self.columns[index].0 as usize..self.columns[index + 1].0 as usize, self.columns[index].1)
    }

    /// The stands in the columns that a box touches, at any height.
    fn stands_under(&self, Bounds { min, max }: Bounds) -> impl Iterator<Item = StandId> {
        let (first, last) = (self.column_at(min.xz()).max(IVec2::ZERO), self.column_at(max.xz()).min(self.size - 1));
        let columns = (first.y..=last.y).flat_map(move |z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        columns.flat_map(|column| self.column(column).0).filter(|&stand| !self.stands[stand].hold.is_steep)
    }

    /// The stands whose feet are in a box.
    pub fn stands_in(&self, bounds: Bounds) -> impl Iterator<Item = StandId> {
        self.stands_under(bounds)
            .filter(move |&stand| self.feet(stand).clamp(bounds.min, bounds.max.max(bounds.min)) == self.feet(stand))
    }

    /// The objects with a collider that can change within `reach` of a point.
    pub fn movers_near(&self, point: Vec3, reach: f32) -> impl Iterator<Item = ObjectId> {
        let near =
            self.movers.iter().filter(move |(.., bounds)| point.clamp(bounds.min, bounds.max).distance(point) < reach);
        near.map(|(node, ..)| node.object)
    }

    /// The stands within `reach` of a point, as seen from above.
    pub fn stands_around(&self, point: Vec3, reach: f32) -> impl Iterator<Item = StandId> {
        let near = self.stands_under(Bounds::around(point, Vec3::splat(reach)));
        near.filter(move |&stand| self.feet(stand).xz().distance(point.xz()) <= reach)
    }

    /// The stand of someone whose feet are at a point. One that `is_likely` passes is preferred.
    pub fn locate(&self, feet: Vec3, is_likely: impl Fn(StandId) -> bool) -> Option<StandId> {
        let climb =
            if self.gait.needs_floor { self.gait.figure.map_or(0.0, |figure| figure.step) + 0.35 } else { f32::MAX };
        let near =
            self.stands_around(feet, 2.5 * self.cell).filter(|&stand| (self.feet(stand).y - feet.y).abs() <= climb);
        let badness = |&stand: &StandId| {
            let way = self.feet(stand) - feet;
            way.xz().length() + 2.0 * way.y.abs() + if is_likely(stand) { 0.0 } else { self.cell }
        };
        near.map(|stand| (badness(&stand), stand)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, stand)| stand)
    }

    /// The highest stand under a point or beside it, other than on the object `except`.
    pub fn under(&self, point: Vec3, reach: f32, except: ObjectId) -> Option<StandId> {
        let is_under = |&stand: &StandId| {
            self.feet(stand).y <= point.y + 0.05
                && self.stands[stand].hold.ground.is_none_or(|ground| ground.object != except)
        };
        // A body that is a wall of the map keeps stands away from itself.
        let near = self.stands_around(point, reach + 5.0 * self.cell).filter(is_under);
        // A doorway is no room of its own.
        let badness = |stand: StandId| {
            let (feet, is_doorway) = (self.feet(stand), self.area_of(stand).label.doorway.is_some());
            point.y - feet.y + 0.5 * feet.xz().distance(point.xz()) + 0.6 * f32::from(is_doorway)
        };
        near.min_by(|&a, &b| badness(a).total_cmp(&badness(b)))
    }

    /// Whether a region goes on beyond the part of the level that the map has.
    pub fn runs_out(&self, region: u32) -> bool {
        let is_outermost = |&stand: &StandId| {
            let column = self.column_at(self.feet(stand).xz());
            column.min_element() <= 0 || column.cmpge(self.size - 1).any()
        };
        self.is_cut && self.region(region).flat_map(|area| &area.stands).any(is_outermost)
    }
}

//! The navmesh in the large: rooms, and the passages between them.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use cuework_navmesh::{Label, Navmesh, PolygonId};
use glam::Vec3;
use rustc_hash::FxHashMap;

use super::BakedMap;
use super::layout::owner_of;
use super::passages::{Access, access};

/// How many spots stand for a room.
const MIDDLES: usize = 3;

/// Polygons that are joined with no passage between, or one side of a passage.
struct Room {
    passage: Option<Label>,
    neighbours: Vec<u32>,
    /// The middles of the room's largest polygons.
    middles: Vec<Vec3>,
}

pub(crate) struct Rooms {
    /// Of the colliders that no group moves.
    mesh: Navmesh,
    all: Vec<Room>,
    of_polygon: FxHashMap<PolygonId, u32>,
}

/// Which rooms are joined, as the passages stand.
pub(crate) struct Regions {
    /// For each room, the first of those that it is joined to.
    pub of_room: Vec<u32>,
    /// For each room, whether it is a side of a passage that is shut.
    pub is_shut: Vec<bool>,
}

impl Rooms {
    pub fn new(baked: &BakedMap) -> Self {
        let mesh = baked.without_movers();
        let (mut of_polygon, mut members) = (FxHashMap::default(), Vec::<Vec<PolygonId>>::new());
        let passage_of = |id: PolygonId| mesh.polygon(id).areas.last().copied();
        for (first, _) in mesh.polygons() {
            let (passage, mut waiting, mut found) = (passage_of(first), vec![first], Vec::new());
            while let Some(id) = waiting.pop() {
                if !of_polygon.contains_key(&id) && passage_of(id) == passage {
                    of_polygon.insert(id, members.len() as u32);
                    found.push(id);
                    waiting.extend(mesh.polygon(id).neighbours());
                }
            }
            members.extend((!found.is_empty()).then_some(found));
        }
        let room = |members: &Vec<PolygonId>| {
            let mut polygons: Vec<_> = members.iter().map(|&id| mesh.polygon(id)).collect();
            let across = polygons.iter().flat_map(|polygon| polygon.neighbours());
            let mut neighbours: Vec<_> = across.map(|id| of_polygon[&id]).collect();
            neighbours.sort_unstable();
            neighbours.dedup();
            polygons.sort_by(|a, b| b.size().total_cmp(&a.size()));
            let middles = polygons.iter().take(MIDDLES).map(|polygon| polygon.lift(polygon.center)).collect();
            Room { passage: passage_of(members[0]), neighbours, middles }
        };
        Self { all: members.iter().map(room).collect(), of_polygon, mesh }
    }

    /// Each room that is no doorway, with some spots in it.
    pub fn middles(&self) -> impl Iterator<Item = (u32, &[Vec3])> {
        (0..).zip(&self.all).filter(|(_, room)| room.passage.is_none()).map(|(id, room)| (id, &room.middles[..]))
    }

    /// The objects whose passages have a room on either side, unlike the door of a lift.
    pub fn thoroughfares(&self) -> BTreeSet<ObjectId> {
        let mut beside = BTreeMap::<_, BTreeSet<_>>::new();
        for (room, passage) in self.all.iter().filter_map(|room| Some((room, room.passage?))) {
            let object = owner_of(passage);
            let is_other =
                |&&other: &&u32| self.all[other as usize].passage.is_none_or(|passage| owner_of(passage) != object);
            beside.entry(object).or_default().extend(room.neighbours.iter().filter(is_other));
        }
        beside.into_iter().filter(|(_, rooms): &(_, BTreeSet<u32>)| rooms.len() > 1).map(|(object, _)| object).collect()
    }

    pub fn is_doorway(&self, room: u32) -> bool {
        self.all[room as usize].passage.is_some()
    }

    /// The spots of the mesh that are near `point`, the nearest first, each with its room.
    pub fn near(&self, point: Vec3) -> impl Iterator<Item = (u32, Vec3)> {
        self.mesh.spots(point).map(|spot| (self.of_polygon[&spot.polygon], self.mesh.lift(spot)))
    }

    pub fn regions(&self, store: &ActorStore, walker: ObjectId) -> Regions {
        let is_shut = |passage| access(store, owner_of(passage), Some(walker)) != Access::Open;
        let is_shut: Vec<_> = self.all.iter().map(|room| room.passage.is_some_and(is_shut)).collect();
        let mut of_room = vec![u32::MAX; self.all.len()];
        for first in 0..self.all.len() as u32 {
            let mut waiting = vec![first];
            while let Some(id) = waiting.pop().map(|id| id as usize) {
                if of_room[id] == u32::MAX && !is_shut[id] {
                    of_room[id] = first;
                    waiting.extend(&self.all[id].neighbours);
                }
            }
        }
        // Whoever stands in a shut passage may leave by that side.
        for (id, room) in self.all.iter().enumerate().filter(|&(id, _)| is_shut[id]) {
            let beside = room.neighbours.iter().find(|&&other| !self.is_doorway(other));
            of_room[id] = beside.map_or(id as u32, |&other| of_room[other as usize]);
        }
        Regions { of_room, is_shut }
    }
}

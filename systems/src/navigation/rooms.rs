//! The navmesh in the large: rooms, and the passages between them.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use glam::{Vec3, Vec3Swizzles};

use super::Navmesh;
use super::mesh::{Polygon, side};
use super::passages::Access;

/// How many spots stand for a room.
const MIDDLES: usize = 3;

/// Polygons that are joined with no passage between, or one side of a passage.
struct Room {
    passage: Option<u32>,
    neighbours: Vec<u32>,
    /// The middles of the room's largest polygons.
    middles: Vec<Vec3>,
}

pub(crate) struct Rooms {
    all: Vec<Room>,
    of_polygon: Vec<u32>,
}

/// Which rooms are joined, as the passages stand.
pub(crate) struct Regions {
    /// For each room, the first of those that it is joined to.
    pub of_room: Vec<u32>,
    /// For each room, whether it is a side of a passage that is shut.
    pub is_shut: Vec<bool>,
}

fn area(polygon: &Polygon) -> f32 {
    polygon.edges().map(|([a, b], _)| side(polygon.corners[0].xz(), a.xz(), b.xz())).sum()
}

impl Rooms {
    pub fn new(mesh: &Navmesh) -> Self {
        let (mut of_polygon, mut members) = (vec![u32::MAX; mesh.polygons.len()], Vec::<Vec<u32>>::new());
        for first in 0..mesh.polygons.len() as u32 {
            let (passage, mut waiting, mut found) = (mesh.polygon(first).passage, vec![first], Vec::new());
            while let Some(id) = waiting.pop() {
                if of_polygon[id as usize] == u32::MAX && mesh.polygon(id).passage == passage {
                    of_polygon[id as usize] = members.len() as u32;
                    found.push(id);
                    waiting.extend(mesh.polygon(id).neighbours.iter().flatten());
                }
            }
            members.extend((!found.is_empty()).then_some(found));
        }
        let room = |members: &Vec<u32>| {
            let mut polygons: Vec<_> = members.iter().map(|&id| mesh.polygon(id)).collect();
            let across = polygons.iter().flat_map(|polygon| polygon.neighbours.iter().flatten());
            let mut neighbours: Vec<_> = across.map(|&id| of_polygon[id as usize]).collect();
            neighbours.sort_unstable();
            neighbours.dedup();
            polygons.sort_by(|a, b| area(b).total_cmp(&area(a)));
            let middles = polygons.iter().take(MIDDLES).map(|polygon| polygon.lift(polygon.center().xz())).collect();
            Room { passage: polygons[0].passage, neighbours, middles }
        };
        Self { all: members.iter().map(room).collect(), of_polygon }
    }

    /// Each room that is no doorway, with some spots in it.
    pub fn middles(&self) -> impl Iterator<Item = (u32, &[Vec3])> {
        (0..).zip(&self.all).filter(|(_, room)| room.passage.is_none()).map(|(id, room)| (id, &room.middles[..]))
    }

    /// The objects whose passages have a room on either side, unlike the door of a lift.
    pub fn thoroughfares(&self, mesh: &Navmesh) -> BTreeSet<ObjectId> {
        let mut beside = BTreeMap::<_, BTreeSet<_>>::new();
        for (room, passage) in self.all.iter().filter_map(|room| Some((room, room.passage?))) {
            let object = mesh.passages[passage as usize].object;
            let is_other = |&&other: &&u32| {
                self.all[other as usize].passage.is_none_or(|passage| mesh.passages[passage as usize].object != object)
            };
            beside.entry(object).or_default().extend(room.neighbours.iter().filter(is_other));
        }
        beside.into_iter().filter(|(_, rooms): &(_, BTreeSet<u32>)| rooms.len() > 1).map(|(object, _)| object).collect()
    }

    pub fn is_doorway(&self, room: u32) -> bool {
        self.all[room as usize].passage.is_some()
    }

    /// The spots of the mesh that are near `point`, the nearest first, each with its room.
    pub fn near(&self, mesh: &Navmesh, point: Vec3) -> impl Iterator<Item = (u32, Vec3)> {
        mesh.spots(point).map(|spot| (self.of_polygon[spot.polygon as usize], spot.point))
    }

    pub fn regions(&self, mesh: &Navmesh, store: &ActorStore, walker: ObjectId) -> Regions {
        let is_shut = |passage| mesh.access(store, passage, Some(walker)) != Access::Open;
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

//! Where the player could stand, as the level stands.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Bounds, NodeIndex};
use glam::{Vec3, Vec3Swizzles};
use serde::Serialize;

use super::Rules;
use crate::Engine;
use crate::geometry::is_scenery;
use crate::navigation::{Regions, Rooms};
use crate::physics::{Physics, Solid};

/// How far above or below a point its floor may be.
const STEP: f32 = 0.5;
/// Without a navmesh, a floor is looked for this far down.
const DROP: f32 = 3.0;
/// The least width of something that can be ridden.
const LEAST_DECK: f32 = 0.6;
/// The reach of a player with no interactor.
const USUAL_RANGE: f32 = 2.5;

/// The part of the level that something is in.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub(super) struct Whereabouts {
    /// The rooms that can be walked to from there. Nothing in a closed lift, or in the void.
    pub region: Option<u32>,
    /// The moving thing that it stands on.
    pub deck: Option<NodeRef>,
}

/// A place for the player's feet.
#[derive(Clone, Copy)]
pub(super) struct Stand {
    pub feet: Vec3,
    pub room: u32,
    pub deck: Option<NodeRef>,
}

pub(super) struct Terrain<'a> {
    pub store: &'a ActorStore,
    pub player: ObjectRef<'a>,
    pub here: Stand,
    pub region: Option<u32>,
    physics: Option<&'a Physics>,
    map: Option<(&'a Rooms, Regions)>,
}

fn bounds_of(owner: ObjectRef<'_>, node: NodeIndex) -> Option<Bounds> {
    let solid = owner.template.node(node).keys::<Solid>().filter(|solid| !solid.is_trigger)?;
    Some(solid.form.as_ref()?.bounds()?.transformed(&owner.world(node)))
}

/// The colliders that are left out of the rooms because groups move them, and that are wide enough to ride.
pub(super) fn decks(store: &ActorStore) -> Vec<NodeRef> {
    let is_deck = |&(owner, node): &(ObjectRef<'_>, NodeIndex)| {
        let is_wide = bounds_of(owner, node).is_some_and(|box_| (box_.max - box_.min).xz().min_element() >= LEAST_DECK);
        let is_loose = || store.lineage(owner, node).any(|(at, node)| at.template.is_loose(node));
        is_wide && !is_scenery(store, owner, node) && !is_loose()
    };
    let nodes = store.objects().flat_map(|owner| owner.template.node_indices().map(move |node| (owner, node)));
    nodes.filter(is_deck).map(|(owner, node)| owner.id.node(node)).collect()
}

/// The middle of a box, and eight points around it at these shares of the way to its sides.
pub(super) fn spread(bounds: Bounds, share: f32, beyond: f32) -> impl Iterator<Item = Vec3> {
    let (middle, reach) = (bounds.center(), (bounds.max - bounds.center()) * share + beyond);
    let ways = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)];
    ways.into_iter().map(move |(x, z)| middle + Vec3::new(x as f32, 0.0, z as f32) * reach)
}

impl<'a> Terrain<'a> {
    /// Nothing if there is no player.
    pub fn new(rules: &'a Rules, engine: &'a Engine) -> Option<Self> {
        let (store, physics) = (engine.store(), engine.world().system());
        let player = store.get(rules.player?)?;
        let map = rules.rooms.as_ref().map(|rooms| (rooms, rooms.regions(store, player.id)));
        let here = Stand { feet: player.world(NodeIndex::ROOT).position, room: 0, deck: None };
        let mut terrain = Self { store, player, here, region: None, physics, map };
        let (room, deck) = terrain.locate(here.feet, &rules.decks);
        (terrain.here.room, terrain.here.deck) = (room.unwrap_or(u32::MAX), deck);
        terrain.region = room.map(|room| terrain.region_of(room));
        Some(terrain)
    }

    fn region_of(&self, room: u32) -> u32 {
        self.map.as_ref().map_or(0, |(.., regions)| regions.of_room[room as usize])
    }

    fn floor(&self, point: Vec3, depth: f32) -> Option<(NodeRef, f32)> {
        self.physics?.structure_under(point + Vec3::Y * STEP, STEP + depth, self.player.id)
    }

    /// The room that can be stepped into from `point`, and the deck under it.
    fn locate(&self, point: Vec3, decks: &[NodeRef]) -> (Option<u32>, Option<NodeRef>) {
        let Some((rooms, regions)) = &self.map else { return (Some(0), None) };
        let floor = self.floor(point, DROP);
        let feet = floor.map_or(point, |(_, height)| point.with_y(height));
        let deck = floor.map(|(node, _)| node).filter(|node| decks.contains(node));
        let is_in_reach = |&(_, spot): &(u32, Vec3)| {
            let line = [feet, spot].map(|end| end + Vec3::Y * 2.0 * STEP);
            (spot.y - feet.y).abs() <= STEP && !self.physics.is_some_and(|all| all.parts(line, [self.player.id; 2]))
        };
        let Some(deck) = deck else {
            let near = || rooms.near(feet);
            return (near().find(is_in_reach).or_else(|| near().next()).map(|(room, _)| room), None);
        };
        // A deck is crossed to its edge, and left by a way that is open.
        let bounds = self.store.get(deck.object).and_then(|owner| bounds_of(owner, deck.node));
        let edges = bounds.into_iter().flat_map(|bounds| spread(bounds, 1.0, 0.0)).map(|edge| edge.with_y(feet.y));
        let mut ways = [feet].into_iter().chain(edges).filter_map(|from| rooms.near(from).find(is_in_reach));
        (ways.find(|&(room, _)| !regions.is_shut[room as usize]).map(|(room, _)| room), Some(deck))
    }

    pub fn whereabouts(&self, point: Vec3, decks: &[NodeRef]) -> Whereabouts {
        let (room, deck) = self.locate(point, decks);
        Whereabouts { region: room.map(|room| self.region_of(room)), deck }
    }

    /// The room nearest to a point, whether or not it can be reached.
    pub fn room_at(&self, point: Vec3) -> Option<u32> {
        self.locate(point, &[]).0
    }

    pub fn into_regions(self) -> Option<Regions> {
        self.map.map(|(.., regions)| regions)
    }

    /// The spot on the floor nearest to `point`, if the player can walk there.
    pub fn stand_near(&self, point: Vec3, decks: &[NodeRef]) -> Option<Stand> {
        let Some((rooms, _)) = &self.map else {
            let floor = self.floor(point, DROP).filter(|_| self.player.template.is_character);
            return Some(Stand { feet: floor.map_or(point, |(_, height)| point.with_y(height)), room: 0, deck: None });
        };
        let (room, spot) = rooms.near(point).find(|&(room, _)| !rooms.is_doorway(room))?;
        (Some(self.region_of(room)) == self.region).then(|| {
            let floor = self.floor(spot, STEP);
            let deck = floor.map(|(node, _)| node).filter(|node| decks.contains(node));
            Stand { feet: floor.map_or(spot, |(_, height)| spot.with_y(height)), room, deck }
        })
    }

    /// Spots on a deck, if the player can walk onto it.
    pub fn stands_on(&self, deck: NodeRef, decks: &[NodeRef]) -> impl Iterator<Item = Stand> {
        let owner = self.store.get(deck.object).filter(|owner| owner.is_enabled(deck.node));
        let bounds = owner.and_then(|owner| bounds_of(owner, deck.node));
        let tops =
            bounds.into_iter().flat_map(|bounds| spread(bounds, 0.5, 0.0).map(move |at| at.with_y(bounds.max.y)));
        tops.filter_map(move |top| {
            let feet = top.with_y(self.floor(top, DROP).filter(|&(node, _)| node == deck)?.1);
            let room = self.locate(feet, decks).0.filter(|&room| Some(self.region_of(room)) == self.region);
            let room = room.or((self.here.deck == Some(deck)).then_some(self.here.room))?;
            Some(Stand { feet, room, deck: Some(deck) })
        })
    }

    /// Spots well inside each room that the player can walk to.
    pub fn middles(&self, decks: &[NodeRef]) -> impl Iterator<Item = Stand> {
        let middles = self.map.iter().flat_map(|(rooms, _)| rooms.middles());
        let open = middles.filter(|&(room, _)| Some(self.region_of(room)) == self.region);
        open.flat_map(|(_, middles)| middles).filter_map(|&middle| self.stand_near(middle, decks))
    }

    fn eye_and_range(&self) -> (Vec3, f32) {
        let root = self.player.world(NodeIndex::ROOT).position;
        let range = self.player.template.interactor.as_ref().map_or(USUAL_RANGE, |spec| spec.range);
        (self.player.eye().map_or(Vec3::ZERO, |(eye, _)| eye - root), range)
    }

    /// Where the player is, and then spots around `point`. The far ones come first, since they block fewer doors.
    pub fn stands_around(&self, point: Vec3, decks: &[NodeRef]) -> impl Iterator<Item = Stand> {
        let (eye, range) = self.eye_and_range();
        // The navmesh finds the floor under a point, unless that is so high that it is meant from below the eye.
        let low = self.map.as_ref().is_none_or(|(rooms, _)| rooms.near(point).next().is_none());
        let middle = if low { point - eye } else { point };
        let ring = move |share: f32| {
            let ways = spread(Bounds::around(Vec3::ZERO, Vec3::ONE), 1.0, 0.0).skip(1);
            ways.map(move |way| middle + way.normalize() * range.min(USUAL_RANGE) * share)
        };
        let around = [0.6, 0.3].into_iter().flat_map(ring).chain([middle]);
        [self.here].into_iter().chain(around.filter_map(|spot| self.stand_near(spot, decks)))
    }

    /// Whether a point of `object` could be used from there. Without a navmesh, walls do not count.
    pub fn reaches(&self, stand: &Stand, point: Vec3, object: ObjectId) -> bool {
        let (eye, range) = self.eye_and_range();
        let physics = self.physics.filter(|_| self.map.is_some());
        // Short of the whole range, since the player may settle a little.
        (stand.feet + eye).distance(point) <= range * 0.99
            && !physics.is_some_and(|physics| physics.parts([stand.feet + eye, point], [self.player.id, object]))
    }

    pub fn fits(&self, stand: &Stand) -> bool {
        stand.feet == self.here.feet || self.physics.is_none_or(|all| all.fits(self.store, self.player, stand.feet))
    }

    pub fn has_map(&self) -> bool {
        self.map.is_some()
    }

    /// Where the Root of `body` is when it rests on the floor at `feet`.
    pub fn resting_place(&self, body: ObjectRef<'_>, feet: Vec3) -> Vec3 {
        let bottoms = body.template.node_indices().filter_map(|node| Some(bounds_of(body, node)?.min.y));
        let height = bottoms.reduce(f32::min).map_or(0.0, |bottom| body.world(NodeIndex::ROOT).position.y - bottom);
        let floor = self.physics.and_then(|physics| physics.structure_under(feet + Vec3::Y * STEP, DROP, body.id));
        floor.map_or(feet, |(_, floor)| feet.with_y(floor + height))
    }
}

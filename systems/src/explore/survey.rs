//! Reads off the simulation what a player's map depends on.

use std::sync::Arc;

use cuework_actors::protocol::{NodeRef, hash_of};
use cuework_actors::store::ObjectRef;
use cuework_config::{Bounds, NodeIndex, Transform};
use glam::{Quat, Vec3};
use smallvec::SmallVec;

use super::Explorer;
use super::facts::rounded;
use super::map::{Layout, Map, Sensor, StandId};
use super::players::Gait;
use super::relevance::{Footprint, counts};
use crate::physics::{Obstacle, Physics, Solid, collider_bounds};
use crate::senses::zone_bounds;

/// The metres and the parts of a quaternion that poses are rounded to: at rest, for loose bodies, and in motion.
const GRAINS: [[f32; 2]; 3] = [[1e-3, 1e-4], [0.01, 4e-3], [0.125, 0.03]];
/// The least width of something that can be ridden.
const LEAST_DECK: f32 = 0.5;

/// A player on its map.
#[derive(Clone)]
pub(super) struct Whereabouts {
    pub map: Arc<Map>,
    /// Nothing where the map has no floor.
    pub stand: Option<StandId>,
}

/// Whether a collider has a top that is wide enough to stand on.
fn is_deck(owner: ObjectRef<'_>, node: NodeIndex) -> bool {
    let (world, Some(bounds)) = (owner.world(node), collider_bounds(owner.template.node(node))) else { return false };
    let up = (world.rotation.conjugate() * Vec3::Y).abs().max_position();
    let size = (bounds.max - bounds.min) * world.scale.abs();
    (0..3).all(|axis| axis == up || size[axis] >= LEAST_DECK)
}

impl Explorer<'_> {
    pub(super) fn physics(&self) -> Option<&Physics> {
        self.engine.world().system()
    }

    pub(super) fn player(&self, who: usize) -> Option<ObjectRef<'_>> {
        self.rules.cast.get(self.engine.store(), who)
    }

    pub(super) fn footprint(&self, owner: ObjectRef<'_>) -> Footprint {
        self.rules.dependencies.footprints[owner.template_id().get()]
    }

    /// The objects that matter now.
    pub(super) fn relevant(&self) -> impl Iterator<Item = ObjectRef<'_>> {
        self.engine.store().objects().filter(|owner| self.facts.relevance.has(owner.template_id()))
    }

    /// Whether an object has a collider that can be ridden.
    pub(super) fn has_deck(&self, owner: ObjectRef<'_>) -> bool {
        owner.template.node_indices().any(|node| owner.template.node(node).is_solid && is_deck(owner, node))
    }

    /// The solid nodes of an object that are switched on, and that no character or carried body bears.
    fn solids<'o>(&'o self, owner: ObjectRef<'o>) -> impl Iterator<Item = NodeIndex> {
        let is_borne = move || {
            let mut above = self.engine.store().lineage(owner, NodeIndex::ROOT).skip(1);
            above.any(|(at, _)| {
                at.template.walks || at.template.is_controlled || self.footprint(at) == Footprint::Portable
            })
        };
        let is_free = owner.parent().is_none() || !is_borne();
        owner
            .template
            .node_indices()
            .filter(move |&node| is_free && owner.template.node(node).is_solid && owner.is_enabled(node))
    }

    /// The colliders that can change, and whether any is in motion. One that moves is left out, unless it can be ridden.
    fn changing_colliders(&self, player: ObjectRef<'_>, gait: &Gait) -> (Vec<(Obstacle, u64)>, bool) {
        let (store, mut movers, mut is_moving) = (self.engine.store(), Vec::new(), false);
        let Some(physics) = self.physics().filter(|_| gait.figure.is_some()) else { return (movers, false) };
        let is_held = |body: NodeRef| (0..self.rules.cast.names.len()).any(|who| self.held(who) == Some(body));
        let awake: SmallVec<[_; 4]> =
            physics.awake_bodies().map(|(body, _)| body).filter(|&body| !is_held(body)).collect();
        for owner in store
            .objects()
            .filter(|&owner| self.footprint(owner) == Footprint::Changing || self.memo.steps.contains(owner.name()))
        {
            for node in self.solids(owner) {
                let mut lineage = store.lineage(owner, node);
                let moves = lineage.any(|(at, node)| store.is_under_way(at, node) || awake.contains(&at.id.node(node)));
                let is_loose = owner.template.lineage(node).any(|node| owner.template.is_dynamic(node));
                is_moving |= moves;
                if moves && !is_deck(owner, node) {
                    continue;
                }
                let grain @ [length, turn] = GRAINS[if moves { 2 } else { usize::from(is_loose) }];
                let (node, parts) = (owner.id.node(node), rounded(&owner.world(node), grain));
                let [x, y, z, i, j, k, w, ..] = parts.map(|part| part as f32);
                let rotation = (Quat::from_xyzw(i, j, k, w) * turn).normalize();
                let place =
                    Transform { position: Vec3::new(x, y, z) * length, rotation, scale: owner.world(node.node).scale };
                let hash = hash_of(&(node, owner.template_id(), parts, length, place.scale));
                movers.extend(physics.obstacle(store, node, place, player.id).map(|obstacle| (obstacle, hash)));
            }
        }
        (movers, is_moving)
    }

    /// The zones that look out for an object, and the colliders that would feel it.
    pub(super) fn sensors<'o>(&'o self, visitor: ObjectRef<'o>) -> impl Iterator<Item = Sensor> {
        self.relevant().filter(move |owner| owner.id != visitor.id).flat_map(move |owner| {
            let zone = counts(self.engine.scene(), owner.template, visitor.template).then_some(Sensor::Zone(owner.id));
            let feels =
                self.rules.traits[owner.template_id().get()].feels && visitor.template.is_physical(NodeIndex::ROOT);
            let colliders =
                owner.template.node_indices().filter(move |&node| feels && owner.is_enabled(node)).filter_map(
                    move |node| {
                        let solid = owner.template.node(node).keys::<Solid>().filter(|solid| solid.form.is_some())?;
                        Some(if solid.is_trigger { Sensor::Trigger } else { Sensor::Solid }(owner.id.node(node)))
                    },
                );
            zone.into_iter().chain(colliders)
        })
    }

    /// The colliders that never change, and the places that a player may want to get to as the level is declared.
    fn ground(&self, player: ObjectRef<'_>, gait: &Gait) -> (Vec<Obstacle>, Vec<(Bounds, f32)>) {
        let store = self.engine.store();
        let fixed = store.objects().filter(|&owner| self.footprint(owner) == Footprint::Fixed).flat_map(|owner| {
            self.solids(owner).filter_map(move |node| {
                self.physics()?.obstacle(store, owner.id.node(node), owner.world(node), player.id)
            })
        });
        // From the level as it is declared, so that it does not matter in which state it is first seen.
        let level = self.rules.thinned.select(store.scene().level);
        let declared = crate::Engine::new(
            level.clone(),
            crate::State::of_actors(level.level, cuework_actors::snapshot::Snapshot::initial(&level)),
            cuework_actors::workers::Tuning::new(1),
        );
        let (store, point) = (declared.store(), |point: Vec3, height: f32| (Bounds::around(point, Vec3::ZERO), height));
        let starts = self
            .rules
            .cast
            .names
            .iter()
            .filter_map(|name| store.named(name))
            .filter(|owner| owner.template_id() == player.template_id());
        let mut sites: Vec<_> =
            starts.map(|owner| owner.world(NodeIndex::ROOT).position).map(|start| point(start, start.y)).collect();
        for owner in store.objects() {
            let root = owner.world(NodeIndex::ROOT).position;
            let points = owner.template.points.iter().map(|own| owner.point_position(own));
            sites.extend(points.map(|place| point(place, place.y - gait.eye)));
            sites.extend(zone_bounds(store, owner).into_iter().map(|bounds| (bounds, bounds.center().y)));
            let colliders = owner.template.node_indices().filter(|_| self.footprint(owner) == Footprint::Changing);
            let boxes = colliders
                .filter_map(|node| Some(collider_bounds(owner.template.node(node))?.transformed(&owner.world(node))));
            let height = sites.first().map_or(root.y, |site| site.1);
            sites.extend(boxes.chain([Bounds::around(root, Vec3::ZERO)]).map(|bounds| (bounds, height)));
        }
        (fixed.collect(), sites)
    }

    /// The body that a player holds.
    pub(super) fn held(&self, who: usize) -> Option<NodeRef> {
        Some(self.physics()?.held_by(self.player(who)?.id)?.0)
    }

    /// A player's map, and where it is on that. It notes what the map teaches.
    pub(super) fn whereabouts(&mut self, who: usize) -> Option<Whereabouts> {
        let (player, store) = (self.player(who)?, self.engine.store());
        let (gait, world) = (Gait::of(&self.engine, player), (store, self.physics()));
        let (movers, is_moving) = self.changing_colliders(player, &gait);
        let posed = |sensor: Sensor| {
            let corners: Vec<_> = sensor.bounds(store).iter().map(|bounds| [bounds.min, bounds.max]).collect();
            let turn = store.get(sensor.object()).map(|owner| owner.world(NodeIndex::ROOT).rotation);
            (sensor, hash_of(&(sensor, corners, turn)))
        };
        let layout =
            Layout { level: store.scene().level, gait, movers, sensors: self.sensors(player).map(posed).collect() };
        let map = self.rules.atlas.map(&layout, world, || self.ground(player, &gait));

        let (feet, ground) =
            (player.world(NodeIndex::ROOT).position, self.physics().and_then(|physics| physics.ground_of(player.id)));
        let figure = gait.figure.filter(|_| gait.needs_floor);
        let felt: SmallVec<[u16; 4]> = (0..)
            .zip(&map.sensors)
            .filter(|(_, sensor)| sensor.feels(world, figure, feet, ground))
            .map(|(index, _)| index)
            .collect();
        let stand = map.locate(feet, |stand| map.area_of(stand).label.sensors == felt);
        // It may be perched on something that the map has no room on.
        let stand = stand.or_else(|| map.under(feet, 0.0, player.id));
        if !is_moving && self.script.is_none() {
            let doorways = self.rules.atlas.new_doorways(&map, &layout).iter().cloned().map(super::Lesson::Doorway);
            self.notes.lessons.extend(doorways.collect::<Vec<_>>());
        }
        Some(Whereabouts { map, stand })
    }
}

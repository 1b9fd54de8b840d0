//! Which point each interactor looks at, and holds that have lasted long enough.

use std::collections::BTreeSet;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, Colliders, ObjectRef};
use cuework_config::model::Interactor;
use cuework_config::{Bounds, NodeIndex, Template};
use glam::Vec3;

use crate::geometry::Grid;
use crate::physics::Physics;
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// How much a point's distance counts beside its angle.
const DISTANCE_WEIGHT: f32 = 0.25;

#[derive(Default)]
pub(super) struct Focus {
    points: Grid<NodeRef>,
    players: BTreeSet<ObjectId>,
    /// Whether there has been any object with a `#Grab` node.
    has_grabs: bool,
    /// Scratch for the points in one cone, with their scores.
    candidates: Vec<(f32, NodeRef, Vec3)>,
}

impl Focus {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        newcomer.template.points.iter().for_each(|point| self.place(store, newcomer, point.node));
        self.has_grabs = self.has_grabs || newcomer.template.can_be_grabbed();
        self.players.extend(newcomer.template.interactor.as_ref().map(|_| newcomer.id));
    }

    pub fn place(&mut self, store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) {
        let points = &owner.template.points;
        if let (true, Ok(index)) = (store.has_interactors(), points.binary_search_by_key(&node, |point| point.node)) {
            self.points.put(owner.id.node(node), Bounds::around(owner.point_position(&points[index]), Vec3::ZERO));
        }
    }

    pub fn remove(&mut self, id: ObjectId, template: &Template) {
        for point in &template.points {
            self.points.remove(id.node(point.node));
        }
        self.players.remove(&id);
    }

    pub fn player_count(&self) -> usize {
        self.players.len()
    }

    pub fn sense(&mut self, context: &mut SystemContext<'_>) {
        let (store, world) = (context.store, context.world());
        for player in self.players.iter().filter_map(|&id| store.get(id)) {
            let point = find(&self.points, &mut self.candidates, (store, world.systems), player);
            let body = world
                .system::<Physics>()
                .filter(|_| self.has_grabs)
                .and_then(|physics| grabbable(physics, store, player));
            // An object's own points come before its body, so that a handle on a door can be used.
            let focus = match (point, body) {
                (Some(point), Some(body)) if body.0 < point.0 && body.1.object != point.1.object => Some(body.1),
                _ => point.or(body).map(|(_, node)| node),
            };
            context.out.speak_for(player.id);
            if focus != player.focused_node() {
                let named = focus.and_then(|focus| {
                    store.get(focus.object).map(|at| (at.name().clone(), at.template.node_name(focus.node).clone()))
                });
                let (target, node) = named.unzip();
                context.out.sense("Focus", player.name(), || "finds another point in view".to_owned());
                context.emit(EventKind::FocusChanged { object: player.name().clone(), target, node });
                context.out.set_focus(player.id, focus);
            } else if let Some((choice, focus)) = player.confirmed_choice().zip(focus) {
                context.out.sense("Hold", player.name(), || "has held the button long enough".to_owned());
                context.out.confirm(player.id, focus, choice);
            }
        }
    }
}

/// The lower, the more surely `place` is what an interactor means. Nothing if it is out of range or out of the cone.
pub(crate) fn score(spec: &Interactor, (eye, direction): (Vec3, Vec3), place: Vec3) -> Option<f32> {
    let (way, distance, half_cone) = (place - eye, place.distance(eye), spec.view_angle.to_radians() / 2.0);
    let angle =
        (distance <= spec.range).then(|| libm::atan2f(way.cross(direction).length(), way.dot(direction) + 0.0))?;
    (angle <= half_cone).then(|| angle / half_cone + DISTANCE_WEIGHT * distance / spec.range)
}

/// The body that a player with empty hands would grab, with its score. One that is a point is left to be that.
fn grabbable(physics: &Physics, store: &ActorStore, player: ObjectRef<'_>) -> Option<(f32, NodeRef)> {
    let seen = (!physics.is_holding(player.id)).then(|| physics.aimed_at(store, player))??;
    let is_point = store.get(seen.body.object)?.template.points.iter().any(|point| point.node == seen.body.node);
    score(player.template.interactor.as_ref()?, player.eye()?, seen.point)
        .filter(|_| !is_point)
        .map(|score| (score, seen.body))
}

/// The point in range, in the cone and in sight with the least score, and of equals the first declared.
fn find(
    grid: &Grid<NodeRef>,
    candidates: &mut Vec<(f32, NodeRef, Vec3)>,
    (store, colliders): (&ActorStore, &dyn Colliders),
    player: ObjectRef<'_>,
) -> Option<(f32, NodeRef)> {
    let (spec, (eye, direction)) = (player.template.interactor.as_ref()?, player.eye()?);
    candidates.clear();
    grid.near(Bounds::around(eye, Vec3::splat(spec.range)), |point, bounds| {
        if let Some(score) =
            score(spec, (eye, direction), bounds.min).filter(|_| !store.is_borne_by(point.object, player.id))
        {
            candidates.push((score, point, bounds.min));
        }
    });
    candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let is_seen = |point: NodeRef, place| !colliders.hides([eye, place], player.id, point.object);
    candidates
        .iter()
        .find_map(|&(score, point, place)| Some((score, store.offered(point).filter(|_| is_seen(point, place))?)))
}

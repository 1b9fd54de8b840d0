//! Which point each interactor looks at, and holds that have lasted long enough.

use std::collections::BTreeSet;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, Colliders, ObjectRef};
use cuework_config::{Bounds, NodeIndex, Template};
use glam::Vec3;

use crate::geometry::Grid;
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// How much a point's distance counts beside its angle.
const DISTANCE_WEIGHT: f32 = 0.25;

#[derive(Default)]
pub(super) struct Focus {
    points: Grid<NodeRef>,
    players: BTreeSet<ObjectId>,
    /// Scratch for the points in one cone, with their scores.
    candidates: Vec<(f32, NodeRef, Vec3)>,
}

impl Focus {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        newcomer.template.points.iter().for_each(|point| self.place(store, newcomer, point.node));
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
            let focus = find(&self.points, &mut self.candidates, (store, world.systems), player);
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

/// The point in range, in the cone and in sight with the least score, and of equals the first declared.
fn find(
    grid: &Grid<NodeRef>,
    candidates: &mut Vec<(f32, NodeRef, Vec3)>,
    (store, colliders): (&ActorStore, &dyn Colliders),
    player: ObjectRef<'_>,
) -> Option<NodeRef> {
    let (spec, (eye, direction)) = (player.template.interactor.as_ref()?, player.eye()?);
    let half_cone = spec.view_angle.to_radians() / 2.0;
    candidates.clear();
    grid.near(Bounds::around(eye, Vec3::splat(spec.range)), |point, bounds| {
        let (way, distance) = (bounds.min - eye, bounds.min.distance(eye));
        if distance <= spec.range && point.object != player.id {
            let angle = libm::atan2f(way.cross(direction).length(), way.dot(direction) + 0.0);
            let score = angle / half_cone + DISTANCE_WEIGHT * distance / spec.range;
            candidates.extend((angle <= half_cone).then_some((score, point, bounds.min)));
        }
    });
    candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let is_seen = |point: NodeRef, place| !colliders.hides([eye, place], player.id, point.object);
    candidates.iter().find_map(|&(_, point, place)| store.offered(point).filter(|_| is_seen(point, place)))
}

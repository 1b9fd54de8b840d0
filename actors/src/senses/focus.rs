//! Which point each interactor looks at, and holds that have lasted long enough.

use std::collections::BTreeSet;

use cuework_config::{Bounds, NodeIndex};
use glam::Vec3;

use super::grid::Grid;
use crate::object;
use crate::protocol::EventKind;
use crate::runtime::{ActorStore, DeferredMessage, NodeRef, ObjectId, ObjectRef, Outbox, Sender, Systems};
use crate::wiring::{eye, points};

/// How much a point's distance counts beside its angle.
const DISTANCE_WEIGHT: f32 = 0.25;

#[derive(Default)]
pub(super) struct Focus {
    points: Grid<NodeRef>,
    players: BTreeSet<ObjectId>,
    /// Scratch: the points in one cone, with their scores.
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

    pub fn remove(&mut self, leaver: ObjectRef<'_>) {
        for point in &leaver.template.points {
            self.points.remove(leaver.id.node(point.node));
        }
        self.players.remove(&leaver.id);
    }

    pub fn sense(&mut self, store: &ActorStore, systems: &dyn Systems, out: &mut Outbox) {
        for player in self.players.iter().filter_map(|&id| store.get(id)) {
            let (gaze, focus) =
                (&player.object.extras().gaze, find(&self.points, &mut self.candidates, (store, systems), player));
            out.sender = Sender { object: player.id, ..Sender::default() };
            if focus != gaze.focus {
                let named = focus.and_then(|focus| {
                    store.get(focus.object).map(|at| (at.name().clone(), at.template.node_name(focus.node).clone()))
                });
                let (target, node) = named.unzip();
                out.sense("Focus", player, || "finds another point in view".to_owned());
                out.emit(EventKind::FocusChanged { object: player.name().clone(), target, node });
                out.send(player.id, object::Message::Focus(focus));
            } else if let Some((hold, focus)) = gaze.hold.filter(|hold| hold.due <= store.tick).zip(focus) {
                out.sense("Hold", player, || "has held the button long enough".to_owned());
                out.hold(focus.object, Some(player.id), DeferredMessage::Use { node: focus.node, choice: hold.choice });
                out.send(player.id, object::Message::Press(None));
            }
        }
    }
}

/// The point in range, in the cone and in sight with the least score, and of equals the first declared.
fn find(
    grid: &Grid<NodeRef>,
    candidates: &mut Vec<(f32, NodeRef, Vec3)>,
    (store, systems): (&ActorStore, &dyn Systems),
    player: ObjectRef<'_>,
) -> Option<NodeRef> {
    let (spec, (eye, direction)) = (player.template.interactor.as_ref()?, eye(player)?);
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
    // A point that is folded into a menu stands for that.
    let offered = |point: NodeRef| {
        let offers = points(store, store.get(point.object)?);
        offers.iter().find(|offer| offer.has_part(point.node)).map(|offer| point.object.node(offer.node()))
    };
    let is_seen = |point: NodeRef, place| !systems.hides([eye, place], player.id, point.object);
    candidates.iter().find_map(|&(_, point, place)| offered(point).filter(|_| is_seen(point, place)))
}

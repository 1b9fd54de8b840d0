//! Carrying, pushing and dragging bodies.

use cuework_actors::store::ObjectRef;
use cuework_config::{Bounds, NodeIndex};
use glam::Vec3;

use super::super::map::{Spot, StandId};
use super::super::relevance::Footprint;
use super::super::{Lesson, Pace};
use super::{Deed, Lister, Posture, Swing};
use crate::physics::{Character, Constraint, ConstraintKind, Physics, Solid, collider_bounds, constraints_of};

/// Metres that a body is pushed where no zone says how far.
const PUSH: f32 = 3.0;
/// An area with fewer stands is no place to leave a body.
const LEAST_ROOM: usize = 6;

/// The box around the colliders at and under a node.
pub(super) fn bounds_of(owner: ObjectRef<'_>, top: NodeIndex) -> Option<Bounds> {
    let nodes = owner.template.node_indices().filter(|&node| owner.template.lineage(node).any(|above| above == top));
    nodes
        .filter_map(|node| Some(collider_bounds(owner.template.node(node))?.transformed(&owner.world(node))))
        .reduce(Bounds::union)
}

/// The middle of a body.
pub(in crate::explore) fn middle_of(owner: ObjectRef<'_>, node: NodeIndex) -> Vec3 {
    bounds_of(owner, node).map_or(owner.world(node).position, |bounds| bounds.center())
}

/// Where a constrained body is best taken hold of: for a hinge, well away from its axis.
pub(in crate::explore) fn handle_of(physics: &Physics, owner: ObjectRef<'_>, constraint: u32) -> Option<Vec3> {
    let (_, (_, spec)) = constraints_of(owner.template).nth(constraint as usize)?;
    let (middle, [frame, _]) = (middle_of(owner, spec.node), physics.constraint_frames(owner.id, constraint)?);
    if spec.kind != ConstraintKind::Hinge {
        return Some(middle);
    }
    let (axis, offset) = (frame.rotation * Vec3::X, middle - frame.position);
    let arm = offset - axis * offset.dot(axis);
    // A wheel turns about its middle.
    let rim = || {
        let size = collider_bounds(owner.template.node(spec.node)).map_or(Vec3::ZERO, |bounds| bounds.max);
        let spokes = Vec3::AXES.map(|spoke| owner.world(spec.node).rotation * (spoke * size));
        spokes.into_iter().max_by(|a, b| a.cross(axis).length().total_cmp(&b.cross(axis).length())).unwrap_or_default()
    };
    Some(middle + 0.6 * if arm.length() > 0.05 { arm } else { rim() })
}

impl Lister<'_> {
    /// Lists a deed from the best stand from which a point of a body is in reach.
    fn list_reach(
        &mut self,
        owner: ObjectRef<'_>,
        point: Vec3,
        deed: &Deed,
        words: &str,
        awkwardness: impl Fn(&Self, StandId) -> f32,
    ) {
        let scope = self.scope_of(owner.id);
        let stands = self.stands_in_range(point, Posture::Upright, 0).concat();
        let sees = |stand| self.sees(self.eye_at(stand, Posture::Upright, point), point, owner);
        if let Some(&stand) = self.pick(&stands, 0, |stand| awkwardness(self, stand), sees).first() {
            self.offer(stand, deed.clone(), words.to_owned(), scope, false);
        }
    }

    /// Lists putting the held body down over a point, and says whether that can be done.
    fn list_drop(&mut self, body: ObjectRef<'_>, spot: Spot, is_step: bool, words: &str) -> bool {
        let (point, arm) =
            (spot.place(self.store), self.player.template.interactor.as_ref().map_or(0.0, |spec| spec.hold_distance));
        let across = |stand: StandId| (self.map.feet(stand) - point).with_y(0.0).length();
        let eye = |stand| self.eye_at(stand, Posture::Upright, point);
        let is_near =
            |&stand: &StandId| self.is_own(stand) && across(stand) > 0.45 * arm && point.y < eye(stand).y + 0.5 * arm;
        let stands: Vec<_> = self.map.stands_around(point, 0.98 * arm).filter(is_near).collect();
        let passes = |stand| {
            let over = point.with_y((eye(stand).y - 0.5 * arm).max(point.y + 0.3));
            self.sees(eye(stand), over, body) && self.sees(over, point + Vec3::Y * 0.1, body)
        };
        let picked = self.pick(&stands, 0, |stand| (across(stand) - 0.8 * arm).abs(), passes).first().copied();
        let scope = self
            .explorer
            .sensors(body)
            .fold(self.scope_of(body.id), |set, sensor| set | self.scope_of(sensor.object()));
        picked
            .inspect(|&stand| {
                self.offer(stand, Deed::Drop { spot, is_step }, format!("put {} {words}", body.name()), scope, false)
            })
            .is_some()
    }

    fn list_drops(&mut self, body: ObjectRef<'_>) {
        let (map, explorer, region) = (self.map, self.explorer, self.here.region);
        let (sensors, world): (Vec<_>, _) = (explorer.sensors(body).collect(), (self.store, explorer.physics()));
        let height = bounds_of(body, NodeIndex::ROOT)
            .map_or(0.0, |bounds| (bounds.max.y - bounds.min.y).min(explorer.rules.step_height) / 2.0);
        for (sensor, bounds) in
            sensors.iter().flat_map(|sensor| sensor.bounds(world.0).into_iter().map(move |bounds| (sensor, bounds)))
        {
            let felt = |&stand: &StandId| {
                sensor.feels(world, None, map.feet(stand) + Vec3::Y * height, map.stands[stand].hold.ground)
            };
            let mut spots: Vec<_> = map
                .stands_around(bounds.center(), (bounds.max - bounds.center()).with_y(0.0).length())
                .filter(felt)
                .collect();
            spots.sort_by(|&a, &b| {
                map.feet(a).distance(bounds.center()).total_cmp(&map.feet(b).distance(bounds.center()))
            });
            let spots = spots
                .iter()
                .step_by(spots.len() / 24 + 1)
                .map(|&stand| map.spot(stand))
                .chain([Spot::fixed(bounds.center())]);
            let words = format!("into the zone of {}", self.name(sensor.object()));
            spots.collect::<Vec<_>>().into_iter().find(|&spot| self.list_drop(body, spot, false, &words));
        }
        let (matters, mut rooms) = (explorer.facts.relevance.has(body.template_id()), Vec::new());
        for area in map.region(region).filter(|area| area.label.doorway.is_none() && area.stands.len() >= LEAST_ROOM) {
            let is_unseen = |stand: StandId| {
                let around = map.neighbours(stand).chain([stand]).map(|near| map.feet(near) + Vec3::Y * height);
                around.into_iter().all(|point| sensors.iter().all(|sensor| !sensor.feels(world, None, point, None)))
            };
            let awkwardness =
                |stand: StandId| 4.0 * map.discomfort(stand) + 0.1 * map.feet(stand).distance(map.feet(area.middle));
            let spot = self
                .pick(&area.stands, 0, awkwardness, is_unseen)
                .first()
                .copied()
                .filter(|_| !rooms.contains(&area.room) && (matters || rooms.is_empty()));
            let words = area.label.deck.map_or("down".to_owned(), |deck| format!("on {}", self.name(deck.object)));
            if spot.is_some_and(|spot| self.list_drop(body, map.spot(spot), false, &words)) {
                rooms.push(area.room);
            }
        }
        let mut targets = Vec::new();
        for flight in map.flights(region).iter().filter(|flight| matters && flight.aim.y < map.feet(flight.from).y) {
            let (target, edge) = (flight.to.map(|to| map.area_of(to).room), map.feet(flight.from));
            let over = edge + (flight.aim - edge).with_y(0.0).normalize_or_zero() * 0.8;
            if !targets.contains(&target) && self.list_drop(body, Spot::fixed(over), false, "over the edge") {
                targets.push(target);
            }
        }
        for flight in
            map.stepped_flights(region, explorer.rules.step_height).iter().filter(|_| explorer.rules.has_steps)
        {
            let foot = map.feet(flight.from);
            let spot = foot - (flight.aim - foot).with_y(0.0).normalize_or_zero() * (height - 0.2).max(0.0);
            self.list_drop(body, Spot::fixed(spot), true, "down as a step");
        }
    }

    /// The values that are worth taking a constraint to: its limits, and one between each two that gates compare it with.
    fn targets(&self, owner: ObjectRef<'_>, spec: &Constraint) -> Vec<f32> {
        let var = spec.var.and_then(|var| owner.template.vars.get_index(var as usize));
        let thresholds: Vec<_> =
            var.iter().flat_map(|(name, _)| self.explorer.rules.thresholds(name)).map(|value| value as f32).collect();
        let span = if spec.kind == ConstraintKind::Hinge { 90.0 } else { 1.0 };
        let beyond = |sign: f32| sign * thresholds.iter().map(|value| sign * value + span / 6.0).fold(span, f32::max);
        let [low, high] = spec.limits.unwrap_or([beyond(-1.0), beyond(1.0)]);
        let between =
            thresholds.windows(2).map(|pair| pair[0].midpoint(pair[1])).chain(spec.limits.is_none().then_some(0.0));
        [low, high].into_iter().chain(between.filter(|value| (low..high).contains(value))).collect()
    }

    fn list_swings(&mut self, physics: &Physics, owner: ObjectRef<'_>, is_held: bool) {
        for (constraint, (_, spec)) in constraints_of(owner.template)
            .filter(|(_, (_, spec))| spec.kind.has_axis() && owner.template.is_dynamic(spec.node))
        {
            let Some(handle) = handle_of(physics, owner, constraint) else { continue };
            let Some((value, per_unit)) = physics.constraint_motion(owner, constraint, handle) else { continue };
            for target in
                self.targets(owner, spec).into_iter().filter(|target| (per_unit * (target - value)).length() > 0.03)
            {
                let (swing, way) = (
                    Swing { object: owner.name().clone(), constraint, target },
                    (per_unit * (target - value)).normalize_or_zero(),
                );
                let scope = self.scope_of(owner.id);
                if is_held {
                    let Some(stand) = self.standing.players[self.who].as_ref().and_then(|found| found.stand) else {
                        continue;
                    };
                    self.offer(stand, Deed::Drag(swing), format!("move {} to {target}", owner.name()), scope, false);
                } else if owner.template.can_be_grabbed() && self.map.gait.range > 0.0 {
                    let awkwardness = |lister: &Self, stand| {
                        lister.strain(stand, handle)
                            - 0.5 * (lister.map.feet(stand) - handle).with_y(0.0).normalize_or_zero().dot(way).abs()
                    };
                    self.list_reach(
                        owner,
                        handle,
                        &Deed::Drag(swing),
                        &format!("move {} to {target}", owner.name()),
                        awkwardness,
                    );
                } else if way.with_y(0.0).length() > 0.3 {
                    self.list_lean(
                        owner,
                        handle,
                        way.with_y(0.0).normalize(),
                        Deed::Swing(swing),
                        format!("push {} to {target}", owner.name()),
                    );
                }
            }
        }
    }

    /// Lists a deed from just behind a point of a body, as seen along `way`.
    fn list_lean(&mut self, owner: ObjectRef<'_>, point: Vec3, way: Vec3, deed: Deed, words: String) {
        let Some(figure) = self.map.gait.figure.filter(|_| self.map.gait.needs_floor) else { return };
        let (map, depth) = (
            self.map,
            bounds_of(owner, NodeIndex::ROOT).map_or(0.0, |bounds| (bounds.max - bounds.center()).dot(way.abs())),
        );
        let behind = point - way * (depth.min(1.5) + figure.radius + 0.1);
        let is_level = |&stand: &StandId| {
            self.is_own(stand)
                && (0.0..figure.height).contains(&(point.y - map.feet(stand).y))
                && (point - map.feet(stand)).dot(way) > figure.radius
        };
        let stands: Vec<_> = map.stands_around(behind, 0.6).filter(is_level).collect();
        let awkwardness = |stand: StandId| 200.0 * (map.feet(stand) - behind).with_y(0.0).length();
        let sees = |stand: StandId| self.sees(map.feet(stand).with_y(point.y), point, owner);
        if let Some(&stand) = self.pick(&stands, 0, awkwardness, sees).first() {
            self.offer(stand, deed, words, self.scope_of(owner.id), false);
        }
    }

    /// Pushes a free body into each zone that looks out for it, and if it is a wall, out of the way.
    fn list_pushes(&mut self, owner: ObjectRef<'_>) {
        let (middle, root) = (middle_of(owner, NodeIndex::ROOT), owner.template.node(NodeIndex::ROOT));
        let strength = self.player.template.keys::<Character>().map_or(0.0, |spec| spec.mass);
        if root
            .keys::<Solid>()
            .and_then(|solid| solid.body)
            .is_none_or(|body| body.mass * body.friction.midpoint(0.5) >= strength)
        {
            return;
        }
        let sensors = self
            .explorer
            .sensors(owner)
            .flat_map(|sensor| sensor.bounds(self.store).into_iter().map(move |bounds| (sensor, bounds.center())));
        let mut aims: Vec<_> = sensors
            .map(|(sensor, to)| (to, true, format!("into the zone of {}", self.name(sensor.object()))))
            .collect();
        let ways = [(Vec3::X, "+X"), (Vec3::NEG_X, "-X"), (Vec3::Z, "+Z"), (Vec3::NEG_Z, "-Z")];
        aims.extend(ways.map(|(way, axis)| (middle + way * PUSH, false, format!("along {axis}"))));
        for (to, is_aimed, words) in aims.into_iter().filter(|(to, ..)| (*to - middle).with_y(0.0).length() > 0.3) {
            let deed = Deed::Push { object: owner.name().clone(), to, is_aimed };
            self.list_lean(
                owner,
                middle,
                (to - middle).with_y(0.0).normalize(),
                deed,
                format!("push {} {words}", owner.name()),
            );
        }
    }

    pub(super) fn list_bodies(&mut self) {
        let (explorer, store) = (self.explorer, self.store);
        let Some(physics) = explorer.physics() else { return };
        let may_need_step =
            !explorer.rules.has_steps && explorer.rules.step_height > 0.0 && self.standing.pace == Pace::Resting;
        if may_need_step && !self.map.stepped_flights(self.here.region, explorer.rules.step_height).is_empty() {
            self.lessons.push(Lesson::Steps);
        }
        match physics.held_by(self.player.id).and_then(|(body, drag)| Some((store.get(body.object)?, drag))) {
            Some((body, None)) => self.list_drops(body),
            Some((body, Some(_))) => {
                let Some(stand) = self.standing.players[self.who].as_ref().and_then(|found| found.stand) else {
                    return;
                };
                self.offer(stand, Deed::Release, format!("let go of {}", body.name()), self.scope_of(body.id), false);
                self.list_swings(physics, body, true);
            }
            None => {
                let is_held = |owner: &ObjectRef<'_>| {
                    (0..self.standing.players.len())
                        .any(|who| explorer.held(who).is_some_and(|body| body.object == owner.id))
                };
                for owner in explorer
                    .relevant()
                    .filter(|owner| owner.is_enabled(NodeIndex::ROOT) && !is_held(owner))
                    .collect::<Vec<_>>()
                {
                    let (root, is_free) = (NodeIndex::ROOT, !store.is_posed(owner, NodeIndex::ROOT));
                    if explorer.footprint(owner) == Footprint::Portable
                        && is_free
                        && self.player.template.interactor.is_some()
                    {
                        let (point, deed) =
                            (middle_of(owner, root), Deed::Grab { object: owner.name().clone(), node: root });
                        self.list_reach(owner, point, &deed, &format!("pick up {}", owner.name()), |lister, stand| {
                            lister.strain(stand, point)
                        });
                    } else if owner.template.is_dynamic(root) && !owner.template.node(root).is_constrained && is_free {
                        self.list_pushes(owner);
                    }
                    self.list_swings(physics, owner, false);
                }
            }
        }
    }
}

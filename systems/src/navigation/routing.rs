//! Keeps an agent's route sound: when it is planned again, and how it gets round what stands in its way.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ObjectRef;
use cuework_config::{Bounds, Transform};
use cuework_navmesh::crowd::{Leg, Route};
use cuework_navmesh::{Area, Label, Part, Path, Spot};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::layout::{footprint, label};
use super::passages::stands_open;
use super::planning::Planner;
use super::replies::PathFailure;
use super::state::{Plan, Snag, Stage};
use super::travel::Journey;
use crate::physics::Solid;

/// How far an object that is being followed moves before the route is planned again.
const TARGET_DRIFT: f32 = 0.5;
/// Seconds: the least between two plans for changes of the level, and between two looks at the passages that were closed.
pub(super) const REVIEW: f32 = 0.1;
/// Seconds without progress between new plans. From the second on, they go round whatever stands in the way.
const REPLAN_AFTER: f32 = 0.5;
/// Metres within which those who stand still are gone round.
const BYSTANDERS: f32 = 4.0;

/// Metres by which it may brush past them. The second is for a gap that it has only just got in by.
const SLACKS: [f32; 2] = [0.0, 0.06];
/// How many snags it remembers.
const MAX_SNAGS: usize = 8;
/// Metres around a place that it could not get to.
const SNAG: f32 = 0.05;

/// Where an agent is going now.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub point: Vec3,
    pub object: Option<ObjectId>,
}

impl<'a> Journey<'a, '_> {
    fn planner(&self) -> Planner<'_> {
        Planner {
            store: self.context.store,
            physics: self.physics,
            baked: self.baked,
            layout: self.layout,
            mesh: self.mesh,
            agent: Some(self.owner.id),
            shunned: &self.agent.shunned,
            takes_shortcuts: self.agent.goal.is_some()
                && !matches!(self.agent.stage(), Some(Stage::Boarding(_) | Stage::Leaving)),
            minds_leaves: self.agent.plan.as_ref().is_some_and(|plan| plan.minds_leaves),
        }
    }

    fn is_sound(&self, plan: &Plan, aim: Vec3) -> bool {
        let (tick, drift) = (self.context.level_tick(), plan.aim.distance_squared(aim));
        let is_due =
            || tick > plan.tick && (tick + u64::from(self.owner.id.to_bits())).is_multiple_of(self.ticks(REVIEW));
        (drift == 0.0 || drift.sqrt() <= TARGET_DRIFT.min(self.position().distance(aim) / 4.0))
            && !(plan.is_stale && tick - plan.tick >= self.ticks(REVIEW))
            && plan.passages.iter().all(|&(side, _)| self.planner().allows(side))
            && (plan.barred.is_empty() || !is_due() || !plan.barred.iter().any(|&side| self.planner().allows(side)))
    }

    /// Remembers what has stopped its character, unless that is another's.
    fn note_snags(&mut self) {
        let (own, store) = (self.member(), self.context.store);
        let is_loose = |&id: &ObjectId| store.get(id).is_some_and(|other| self.unbaked(other).next().is_some());
        let bumped: Vec<ObjectId> =
            self.physics.into_iter().flat_map(|physics| physics.bumped(self.owner.id)).collect();
        let mut snags: Vec<Snag> = bumped.iter().copied().filter(is_loose).map(Snag::Object).collect();
        if let Some(way) = self
            .agent
            .walker
            .velocity
            .try_normalize()
            .filter(|_| snags.is_empty() && self.agent.walker.hindrance.is_none())
        {
            let ahead = own.position + Vec3::new(way.x, 0.0, way.y) * (own.radius + 2.0 * SNAG);
            snags.extend(self.owner.template.is_character.then_some(Snag::Place(ahead)));
        }
        let known = &mut self.agent.snags;
        snags.retain(|snag| !known.contains(snag));
        known.extend(snags);
        known.drain(..known.len().saturating_sub(MAX_SNAGS));
    }

    /// The colliders of an object that are not in the mesh, each as its box and its pose.
    fn unbaked(&self, other: ObjectRef<'a>) -> impl Iterator<Item = (Bounds, Transform)> {
        let nodes = other
            .template
            .node_indices()
            .filter(move |&node| other.is_enabled(node) && !self.layout.is_baked(self.baked, other.id.node(node)));
        nodes.filter_map(move |node| {
            let solid = other.template.node(node).keys::<Solid>().filter(|solid| solid.meets_characters())?;
            let (bounds, pose) = (solid.form.as_ref()?.bounds()?, other.world(node));
            (((bounds.max - bounds.min) * pose.scale).length() < 4.0 * BYSTANDERS).then_some((bounds, pose))
        })
    }

    /// The floor around those who stand still near it, and around its snags. `slack` is taken off each.
    fn obstacles(&mut self, target: Option<ObjectId>, slack: f32) -> Vec<(Label, Area)> {
        let (own, store) = (self.member(), self.context.store);
        let disc = |place: Vec3, radius: f32, height: f32| {
            Area::around(&[place], Vec3::X, [place.y - own.height, place.y + height], Some(radius))
        };
        let stands =
            self.crowd.around(own, BYSTANDERS).filter(|(_, other)| !other.is_walking && other.velocity == Vec2::ZERO);
        let mut areas: Vec<_> = stands
            .map(|(_, other)| (ObjectId::from_bits(other.id), disc(other.position, other.radius - slack, other.height)))
            .collect();
        areas.sort_by_key(|&(id, _)| id);
        for &snag in &self.agent.snags {
            match snag {
                Snag::Place(place) => areas.push((self.owner.id, disc(place, SNAG, own.height))),
                Snag::Object(id) => {
                    let colliders = store.get(id).into_iter().flat_map(|other| self.unbaked(other));
                    areas.extend(colliders.map(|(bounds, pose)| (id, footprint(bounds, &pose, own.height, -slack))));
                }
            }
        }
        areas
            .into_iter()
            .filter(|&(id, _)| Some(id) != target)
            .map(|(id, area)| (label(id, Part::Bystander), area))
            .collect()
    }

    /// The route and plan that a path makes.
    fn adopt(&self, planner: &Planner<'_>, mut path: Path, aim: Vec3, barred: &[Label]) -> (Route, Plan) {
        let (mut first, is_side) = (path.walks.remove(0), |label: &Label| matches!(label.part, Part::Side(_)));
        // It first steps out of the room that it is to keep around something.
        if first.corners[0].point.distance(self.position().xz().as_dvec2()) > 0.01
            && self.agent.walker.spot.is_some_and(|spot| spot.point != first.corners[0].point)
        {
            first.corners.insert(0, first.corners[0]);
        }
        let route = Route::along(planner.mesh, &first.corners, self.member().radius, &|label| planner.allows(label));
        let plan = Plan {
            aim,
            tick: self.context.level_tick(),
            passages: first.areas.into_iter().filter(|(label, _)| is_side(label)).collect(),
            barred: barred.iter().copied().filter(is_side).collect(),
            onward: first.hop.map(|hop| Box::new((hop, path.points().collect()))),
            minds_leaves: planner.minds_leaves,
            ..Plan::default()
        };
        (route, plan)
    }

    fn plan_detour(&mut self, aim: Aim, slack: f32) -> Option<(Route, Plan)> {
        let obstacles = Some(self.obstacles(aim.object, slack)).filter(|obstacles| !obstacles.is_empty())?;
        let (mesh, mut search) = (self.mesh.with_areas(&obstacles), std::mem::take(self.search));
        let (from, mut planner) = (mesh.spots(self.position()).next(), Planner { mesh: &mesh, ..self.planner() });
        let path = from.and_then(|from| planner.find(&mut search, from, aim.point, aim.object).ok());
        let found = path.map(|path| self.adopt(&planner, path, aim.point, &search.barred));
        *self.search = search;
        found.map(|(route, plan)| (route, Plan { is_detour: true, ..plan }))
    }

    fn plan(&mut self, from: Option<Spot>, aim: Aim) -> Result<(Route, Plan), PathFailure> {
        let (mut search, from) = (std::mem::take(self.search), from.ok_or(PathFailure::OffMesh)?);
        let mut planner = self.planner();
        let path = planner.find(&mut search, from, aim.point, aim.object);
        let found = path.map(|path| self.adopt(&planner, path, aim.point, &search.barred));
        *self.search = search;
        found
    }

    /// Between a landing and a deck it steps over any gap, but through no passage that is closed.
    fn plan_transfer(&mut self, aim: Aim, landing: Option<Vec3>) -> Result<(Route, Plan), PathFailure> {
        let is_there = |(route, _): &(Route, Plan)| route.end().distance(aim.point) < self.mesh.profile.radius.max(0.3);
        let found = self.plan(self.agent.walker.spot, aim);
        let is_gated = self.agent.walker.spot.is_some()
            && self.search.barred.iter().any(|label| matches!(label.part, Part::Side(_)));
        match found {
            Ok(found) if is_there(&found) => Ok(found),
            Err(failure) if is_gated => Err(failure),
            _ => {
                let is_short_of = |landing: &Vec3| self.position().distance(aim.point) > landing.distance(aim.point);
                let points: Vec<Vec3> = landing.filter(is_short_of).into_iter().chain([aim.point]).collect();
                Ok((
                    Route::through(&points),
                    Plan { aim: aim.point, tick: self.context.level_tick(), is_off_mesh: true, ..Plan::default() },
                ))
            }
        }
    }

    fn follow(&mut self, neighbours: &[u32]) -> Option<Leg> {
        let (own, stride, id) = (self.position().xz(), self.speed() * self.seconds(), self.owner.id);
        let (plan, members, store, layout) =
            (self.agent.plan.as_ref()?, &self.crowd.members, self.context.store, self.layout);
        // A corner is cut through no passage that the route does not know of.
        let gates = |label: Label| match label.part {
            Part::Side(_) => plan.passages.iter().any(|&(side, _)| side == label),
            _ => !(plan.minds_leaves && stands_open(store, layout, label, Some(id))),
        };
        let is_free = |corner: Vec2| {
            let (way, length) = (corner - own).normalize_and_length();
            neighbours.iter().map(|&other| &members[other as usize]).all(|other| {
                let offset = other.position.xz() - own;
                offset.distance(way * offset.dot(way).clamp(0.0, length)) >= members[self.index].radius + other.radius
            })
        };
        self.agent.walker.follow(self.mesh, (own, stride), &gates, |corner| !plan.is_detour || is_free(corner))
    }

    /// The leg that it is on, of a route that is planned anew if need be.
    pub(super) fn leg(&mut self, aim: Aim, neighbours: &[u32]) -> Result<Leg, PathFailure> {
        let walker = &self.agent.walker;
        let tries = (walker.stalled / REPLAN_AFTER) as u32;
        let is_held_up = tries > ((walker.stalled - self.seconds()) / REPLAN_AFTER) as u32 && !walker.is_queueing();
        let (is_sound, was_detour) =
            self.agent.plan.as_ref().map_or((false, false), |plan| (self.is_sound(plan, aim.point), plan.is_detour));
        if let Some(leg) = (is_sound && !is_held_up).then(|| self.follow(neighbours)).flatten() {
            return Ok(leg);
        }
        let needs_detour = tries > 1 || was_detour;
        if is_held_up && needs_detour {
            self.note_snags();
        }
        // A small change of the level, such as a door that flaps, leaves it no less stuck.
        let is_same_aim = self.agent.plan.as_ref().is_some_and(|plan| plan.aim == aim.point);
        let known =
            self.agent.walker.route.as_ref().filter(|_| is_same_aim).map(|route| route.leg(self.position().xz()).left);
        let detour = SLACKS.into_iter().filter(|_| needs_detour).find_map(|slack| self.plan_detour(aim, slack));
        let (route, plan) = match (detour, self.agent.transit.as_ref().map(|transit| (&transit.stage, transit.hop))) {
            (_, Some((Stage::Boarding(_), hop))) => self.plan_transfer(aim, Some(hop.points[0]))?,
            (_, Some((Stage::Leaving, _))) => self.plan_transfer(aim, None)?,
            (Some(detour), _) => detour,
            (None, _) => self.plan(self.agent.walker.spot, aim)?,
        };
        if matches!(self.agent.stage(), Some(Stage::Waiting | Stage::Approaching)) {
            let next = plan.onward.as_deref().map(|(hop, _)| (hop.label, hop.ends));
            self.agent.transit.take_if(|transit| Some((transit.hop.label, transit.hop.ends)) != next);
        }
        let first = route.leg(self.position().xz());
        if !is_sound && known.is_none_or(|known| (first.left - known).abs() > BYSTANDERS) {
            self.agent.walker.drop_route();
        }
        self.agent.walker.set_route(route);
        self.agent.plan = Some(plan);
        Ok(self.follow(neighbours).unwrap_or(first))
    }
}

//! Continuous collision: after rapier's step, puts back the bodies that went through something, or that a mover went through.
//!
//! rapier's own sweep takes movers to stand still, ignores what a body touches already, and stops one at each seam of a floor.
//! Only poses change here. The solver finds the contact in the next step, and so gives the bounce and the events.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use glam::{DVec3, Vec3};
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Physics;
use super::convex::{Convex, Impact, Trajectory, all_pieces, first_impact, pieces_in};
use super::filter::Filter;
use super::state::{Label, Sets};
use super::touches::Contact;
use super::tracks::Track;

/// Impacts of one body in one step. After that it stays where it is.
const MAX_IMPACTS: usize = 6;
/// Metres by which one thing may sink into another before it counts as an impact. Resting things sink less.
const MAX_SINK: f64 = 0.01;
/// Two normals with at least this in common are of one side of a mover.
const SAME_FACE: f64 = 0.9;
/// Metres in a step. A slower mover is left to the solver.
const SLOW_MOVER: f32 = 1e-3;
/// Metres a second. A faster mover has snapped to its place, as a loop does to its start, and takes nothing along.
const SNAP_SPEED: f32 = 60.0;
/// The same for the farthest part of one that turns.
const SNAP_RIM_SPEED: f32 = 2_000.0;
/// Metres. A body that reaches farther is no missile, and sampling its turns would take too long.
const MAX_REACH: f32 = 100.0;
/// For so many steps after something has pressed a body, it is swept however slow it is.
const WATCHED_STEPS: u8 = 16;

/// The room that sweeps work in. Only `overtaken` is of use after them.
#[derive(Default)]
pub(super) struct Sweeps {
    /// The dynamic bodies that need a sweep, with repeats.
    suspects: Vec<RigidBodyHandle>,
    /// Those of them that are near a mover.
    pressed: FxHashSet<RigidBodyHandle>,
    /// The colliders that moved far, and the box that each swept.
    moved: Vec<ColliderHandle>,
    swept: Vec<Aabb>,
    /// Each character that a mover may have met in this step, with that mover and its way. It is sorted by character.
    pub overtaken: Vec<(ObjectId, ColliderHandle, Trajectory)>,
}

/// A collider that a body may have met.
struct Obstacle<'a> {
    collider: &'a Collider,
    handle: ColliderHandle,
    way: Trajectory,
    is_loose: bool,
}

/// The first impact of a shape on an obstacle before `until`, of those that count. It rolls by `turn` radians in the step.
pub(super) fn impact_of(
    (shape, way, turn): (&dyn Shape, &Trajectory, f64),
    (obstacle, other): (&dyn Shape, &Trajectory),
    mut until: f64,
    counts: impl Fn(&Impact) -> bool,
) -> Option<Impact> {
    let (mut first, mut pieces) = (None, SmallVec::<[Convex<'_>; 4]>::new());
    all_pieces(shape, |piece| pieces.push(piece));
    let area = || other.local_bounds(&way.bounds(shape));
    pieces_in(obstacle, area, |part| {
        for piece in &pieces {
            // What rolls fast lies deeper in the floor, since the solver's point of contact turns with it.
            let sink = (MAX_SINK + piece.thickness() * turn * turn / 8.0).min(piece.thickness() / 2.0);
            let found = first_impact((piece, way, sink), (&part, other), until);
            if let Some(impact) = found.filter(|found| found.time < until && counts(found)) {
                (first, until) = (Some(impact), impact.time);
            }
        }
    });
    first
}

/// The rest of a body's way once its collider `own` has met an obstacle. It turns no more, and ends no deeper in that.
fn deflected(way: &Trajectory, own: &Collider, (impact, other): (&Impact, &Trajectory), sticks: bool) -> Trajectory {
    /// Metres, so that rounding does not bring it against the same surface again.
    const CLEARANCE: f64 = 1e-5;
    let Impact { time, gap, .. } = *impact;
    let (place, rest, carried) = (way.at(time), way.shift_after(time), other.shift_of(gap.point, time));
    let shift = if sticks && (carried - rest).dot(gap.normal) > 0.0 { carried } else { rest };
    let normal = other.at(1.0).rotation * (other.at(time).rotation.conjugate() * gap.normal);
    let within = own.position_wrt_parent().map_or(place, |offset| place.then(&offset.into()));
    let depth = |normal: DVec3, point: DVec3| {
        let mut reach = f64::MIN;
        all_pieces(own.shape(), |piece| reach = reach.max(piece.reach_along(&within, -normal)));
        reach + point.dot(normal)
    };
    let deeper = depth(normal, gap.point + carried - shift) - depth(gap.normal, gap.point);
    Trajectory::straight(time, place, shift + normal * (deeper + CLEARANCE).max(0.0))
}

impl Physics {
    /// Gives the sleeping bodies that it has moved.
    pub(super) fn sweep(&mut self, store: &ActorStore) -> Vec<RigidBodyHandle> {
        self.forget_snaps();
        self.list_suspects();
        if self.sweeps.suspects.is_empty() {
            return Vec::new();
        }
        let (moved, mut woken) = (Bvh::from_leaves(BvhBuildStrategy::Binned, &self.sweeps.swept), Vec::new());
        let doubtful = self
            .sweeps
            .suspects
            .iter()
            .filter(|&&body| self.state.sets.track(body).watched > 0 || !self.is_clear(body, &moved));
        let outcome = |&body| (body, self.sweep_body((body, self.state.sets.way_of_body(body)), (&moved, None), store));
        let outcomes: Vec<_> = doubtful.map(outcome).collect();
        for (body, (pose, crossed)) in outcomes {
            if let Some(track) = self.state.sets.tracks.get_mut(body.0) {
                let is_pressed = pose.is_some() || self.sweeps.pressed.contains(&body);
                track.watched = if is_pressed { WATCHED_STEPS } else { track.watched.saturating_sub(1) };
            }
            if let Some(pose) = pose {
                woken.extend(self.state.sets.bodies[body].is_sleeping().then_some(body));
                self.state.sets.jump(body, pose, &self.parameters);
            }
            for (pair, contact) in crossed {
                self.state.touches.count(pair, Some(contact), store);
                self.state.touches.count(pair, None, store);
            }
        }
        woken
    }

    /// Moves a body out of the way of a collider at once, as far as other scenery lets it.
    pub(super) fn shift(&mut self, body: RigidBodyHandle, shift: Vec3, pusher: ColliderHandle, store: &ActorStore) {
        let way = Trajectory::straight(0.0, self.state.sets.bodies[body].position().into(), shift.as_dvec3());
        let (stop, _) = self.sweep_body((body, way), (&Bvh::new(), Some(pusher)), store);
        self.state.sets.jump(body, stop.unwrap_or_else(|| way.at(1.0).pose()), &self.parameters);
    }

    fn forget_snaps(&mut self) {
        let Sets { bodies, tracks, .. } = &mut self.state.sets;
        for part in self.movers.iter().filter_map(|node| self.state.parts.get(node)) {
            let end = *bodies[part.body].position();
            let has_snapped = |track: &&mut Track| {
                let speeds = [track.start.translation.distance(end.translation), track.travel(&end)];
                speeds[0] > SNAP_SPEED * self.parameters.dt || speeds[1] > SNAP_RIM_SPEED * self.parameters.dt
            };
            if let Some(track) = tracks.get_mut(part.body.0).filter(has_snapped) {
                track.start = end;
            }
        }
    }

    /// Finds the fast bodies, and the bodies and characters in the way of movers.
    fn list_suspects(&mut self) {
        let (sets, Sweeps { suspects, pressed, moved, swept, overtaken }) = (&self.state.sets, &mut self.sweeps);
        suspects.clear();
        pressed.clear();
        moved.clear();
        swept.clear();
        overtaken.clear();
        let query = sets.query(&|_, collider| collider.is_enabled());
        for handle in sets.islands.active_bodies() {
            let (body, track) = (&sets.bodies[handle], sets.track(handle));
            if track.travel(body.position()) <= if body.is_dynamic() { track.safe_travel() } else { SLOW_MOVER } {
                continue;
            }
            suspects.extend(body.is_dynamic().then_some(handle));
            // The box around a body that has gone less far than this is as good as the one around its way.
            if body.is_dynamic() && track.start.translation.distance(body.translation()) < 2.0 * track.thickness {
                continue;
            }
            for (mover, collider, way) in sets.ways(handle, sets.way_of_body(handle)) {
                let area = way.bounds(collider.shape());
                moved.push(mover);
                swept.push(area);
                for (_, other) in
                    (!body.is_dynamic()).then(|| query.intersect_aabb_conservative(area)).into_iter().flatten()
                {
                    match other.parent() {
                        Some(parent) if sets.bodies[parent].is_dynamic() => {
                            suspects.extend(pressed.insert(parent).then_some(parent))
                        }
                        Some(_) => {}
                        None => overtaken.push((Label::of(other).node.object, mover, way)),
                    }
                }
            }
        }
        suspects.retain(|&body| sets.track(body).reach <= MAX_REACH);
        suspects.sort_unstable_by_key(|body| body.into_raw_parts());
        suspects.dedup();
        overtaken.sort_unstable_by_key(|&(character, mover, _)| (character, mover.into_raw_parts()));
    }

    /// What a body may meet in `area`, in a fixed order.
    fn near(&self, body: RigidBodyHandle, area: Aabb, moved: &Bvh) -> SmallVec<[ColliderHandle; 4]> {
        let sets = &self.state.sets;
        let shift = |body: RigidBodyHandle| sets.bodies[body].translation() - sets.track(body).start.translation;
        // Of two loose bodies, the faster gives way, and only if they could pass each other. A stop would tear a constraint.
        let could_pass = |other: RigidBodyHandle| {
            shift(body).distance(shift(other)) > (sets.track(body).thickness + sets.track(other).thickness) / 2.0
                && (shift(body).length(), body.into_raw_parts()) > (shift(other).length(), other.into_raw_parts())
                && !sets.is_constrained(body)
                && sets.track(other).reach <= MAX_REACH
        };
        let counts = |collider: &Collider| {
            let is_obstacle =
                |other: RigidBodyHandle| other != body && (!sets.bodies[other].is_dynamic() || could_pass(other));
            collider.parent().is_none_or(is_obstacle) && collider.is_enabled()
        };
        let query = sets.query(&|_, _| true);
        let still = query.bvh.intersect_aabb(&area).filter_map(|leaf| sets.colliders.get_unknown_gen(leaf));
        let moving = moved.intersect_aabb(&area).map(|index| self.sweeps.moved[index as usize]);
        let all = still.chain(moving.map(|handle| (&sets.colliders[handle], handle)));
        let mut near = SmallVec::<[ColliderHandle; 4]>::new();
        all.filter(|(collider, _)| counts(collider)).for_each(|(_, handle)| near.push(handle));
        near.sort_unstable_by_key(|handle| handle.into_raw_parts());
        near.dedup();
        near
    }

    /// Whether there is nothing near the way of a body, by a test that is quicker than working that way out.
    fn is_clear(&self, handle: RigidBodyHandle, moved: &Bvh) -> bool {
        let (body, track) = (&self.state.sets.bodies[handle], self.state.sets.track(handle));
        let (travel, end) = (track.travel(body.position()), body.translation());
        let around = |&collider: &ColliderHandle| {
            let bounds = self.state.sets.colliders[collider].compute_aabb();
            let turning = travel - track.start.translation.distance(end);
            bounds.merged(&bounds.translated(track.start.translation - end)).add_half_extents(Vec3::splat(turning))
        };
        body.colliders().iter().all(|collider| self.near(handle, around(collider), moved).is_empty())
    }

    /// What a body that goes by `way` may meet.
    fn obstacles(&self, body: RigidBodyHandle, way: Trajectory, moved: &Bvh) -> Vec<Obstacle<'_>> {
        let sets = &self.state.sets;
        let areas = sets.ways(body, way).map(|(_, collider, way)| way.bounds(collider.shape()));
        let near = areas.reduce(|a, b| a.merged(&b)).into_iter().flat_map(|area| self.near(body, area, moved));
        let obstacle = |handle: ColliderHandle| {
            let collider = &sets.colliders[handle];
            let is_loose = collider.parent().is_some_and(|other| sets.bodies[other].is_dynamic());
            Obstacle { collider, handle, way: sets.way_of(collider), is_loose }
        };
        near.map(obstacle).collect()
    }

    /// Where a body that goes by `way` must stop, if anywhere, and the triggers that it has gone right through.
    fn sweep_body(
        &self,
        (body, mut way): (RigidBodyHandle, Trajectory),
        (moved, pusher): (&Bvh, Option<ColliderHandle>),
        store: &ActorStore,
    ) -> (Option<Pose>, Vec<([ObjectId; 2], Contact)>) {
        let (sets, filter) = (&self.state.sets, Filter::new(&self.state, store));
        let (mut crossed, mut pushing) = (Vec::new(), SmallVec::<[(ColliderHandle, DVec3); 2]>::new());
        let turn = f64::from(sets.bodies[body].angvel().length() * self.parameters.dt);
        for round in 0..MAX_IMPACTS {
            let (mut first, mut triggers) = (None::<(Impact, ColliderHandle, &Obstacle<'_>)>, Vec::new());
            let obstacles = self.obstacles(body, way, moved);
            let counts = |obstacle: &&Obstacle<'_>| {
                Some(obstacle.handle) != pusher && (!obstacle.is_loose || (round, pusher) == (0, None))
            };
            for obstacle in obstacles.iter().filter(counts) {
                // The body is already set to end ahead of a face that pushes it, though a straight way there may cut its arc.
                let is_new = |impact: &Impact| {
                    let normal = obstacle.way.at(impact.time).rotation.conjugate() * impact.gap.normal;
                    !pushing.iter().any(|&(mover, face)| mover == obstacle.handle && face.dot(normal) > SAME_FACE)
                };
                for (handle, own, way) in
                    sets.ways(body, way).filter(|(_, own, _)| filter.collide(own, obstacle.collider))
                {
                    let until = first.map_or(1.0, |(impact, ..)| impact.time);
                    match impact_of(
                        (own.shape(), &way, turn),
                        (obstacle.collider.shape(), &obstacle.way),
                        until,
                        is_new,
                    ) {
                        Some(impact) if own.is_sensor() || obstacle.collider.is_sensor() => {
                            triggers.push(([handle, obstacle.handle], impact))
                        }
                        Some(impact) => first = Some((impact, handle, obstacle)),
                        None => {}
                    }
                }
            }
            let end = first.map_or(1.0, |(impact, ..)| impact.time);
            let reached = triggers.into_iter().filter(|(_, impact)| impact.time < end);
            crossed.extend(reached.filter_map(|(pair, impact)| self.crossing(pair, &impact)));
            let Some((impact, own, obstacle)) = first else {
                return ((round > 0).then(|| way.at(1.0).pose()), crossed);
            };
            // It stays against what is new to the solver, and slides along what the solver has dealt with.
            let is_new =
                round == 0 && pusher.is_none() && impact.first_distance > self.parameters.prediction_distance().into();
            way = deflected(&way, &sets.colliders[own], (&impact, &obstacle.way), is_new);
            if !obstacle.way.is_still() {
                pushing.push((obstacle.handle, obstacle.way.at(impact.time).rotation.conjugate() * impact.gap.normal));
            }
        }
        (Some(way.at(way.since).pose()), crossed)
    }

    /// The touch of a trigger that was met in a sweep, unless rapier knows of it or will.
    fn crossing(&self, handles: [ColliderHandle; 2], impact: &Impact) -> Option<([ObjectId; 2], Contact)> {
        let sets = &self.state.sets;
        let [own, other] = handles.map(|handle| &sets.colliders[handle]);
        let parts =
            own.parent().into_iter().flat_map(|body| sets.bodies[body].colliders()).map(|&part| &sets.colliders[part]);
        let is_inside = sets.narrow_phase.intersection_pair(handles[0], handles[1]) == Some(true)
            || parts.filter(|part| part.is_enabled() && (part.is_sensor() || other.is_sensor())).any(|part| {
                super::overlaps::overlap((part.shape(), part.position()), (other.shape(), other.position()))
            });
        let objects = [own, other].map(|collider| Label::of(collider).node.object);
        (!is_inside).then(|| (objects, Contact::of_trigger(impact.gap.point.as_vec3())))
    }
}

//! One agent's step: plan, see to doors, steer, move.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ObjectRef;
use cuework_config::{Name, NodeIndex};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::avoid::{Crowd, Member, keep_clear};
use super::keys::AgentKeys;
use super::mesh::{Navmesh, Spot};
use super::passages::Access;
use super::state::{Agent, Goal, Route};
use crate::geometry::{turn_towards, yaw_of};
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// How near an agent comes to a door before it opens it and waits.
const DOOR_REACH: f32 = 3.0;
/// How far an object that is being followed moves before the route is planned again.
const TARGET_DRIFT: f32 = 0.5;
/// Seconds without progress: between new plans, before it starts to squeeze past others, and before it gives up.
const REPLAN_AFTER: f32 = 0.5;
const SQUEEZE_AFTER: f32 = 1.0;
const GIVE_UP_AFTER: f32 = 10.0;
/// Metres that count as nothing.
const THERE: f32 = 1e-3;

pub(super) struct Journey<'a, 'b> {
    pub mesh: &'a Navmesh,
    pub owner: ObjectRef<'a>,
    pub spec: &'a AgentKeys,
    pub agent: &'a mut Agent,
    /// In `crowd`.
    pub index: usize,
    pub crowd: &'a mut Crowd,
    pub physics: Option<&'a Physics>,
    pub context: &'a mut SystemContext<'b>,
    /// The doors that someone has asked to open in this step.
    pub asked: &'a mut Vec<ObjectId>,
}

/// What an agent does in a step.
enum Move {
    To(Spot),
    Wait,
    Arrive,
}

impl Journey<'_, '_> {
    fn position(&self) -> Vec3 {
        self.owner.world(NodeIndex::ROOT).position
    }

    fn access(&self, passage: u32) -> Access {
        self.mesh.access(self.context.store, passage, Some(self.owner.id))
    }

    pub fn step(mut self) {
        let store = self.context.store;
        let is_free = self.owner.is_enabled(NodeIndex::ROOT) && !store.is_posed(self.owner, NodeIndex::ROOT);
        let decision = if is_free && !self.patrols_on_the_spot() { self.decide() } else { Some(Move::Wait) };
        self.go(if let Some(Move::To(spot)) = decision { Some(spot) } else { None });
        if let None | Some(Move::Arrive) = decision {
            let object = self.owner.name().clone();
            self.context.emit(if decision.is_some() {
                EventKind::Arrived { object }
            } else {
                EventKind::PathFailed { object }
            });
            let end = self.agent.route.as_ref().and_then(|route| route.corners.back().copied());
            match self.agent.patrol.filter(|_| decision.is_some() && self.spec.patrol.len() > 1) {
                Some(stop) => self.agent.patrol_to(stop + 1, self.spec, store),
                None => *self.agent = Agent { rests_at: end.filter(|_| decision.is_some()), ..Agent::default() },
            }
        }
    }

    /// Whether it is about to set out for a stop, when all the stops are here. It would arrive in every step.
    fn patrols_on_the_spot(&self) -> bool {
        let (store, reach) = (self.context.store, self.spec.stop_distance.max(THERE));
        let place = |goal: Goal| goal.place(store);
        let leg = self
            .agent
            .goal
            .filter(|_| self.agent.patrol.is_some() && self.agent.spot.is_none() && self.spec.patrol.len() > 1);
        leg.and_then(place).is_some_and(|aim| {
            let is_here = |stop| place(Goal::new(stop, store)).is_some_and(|stop| stop.distance(aim) <= reach);
            self.position().xz().distance(aim.xz()) <= 2.0 * reach && self.spec.patrol.iter().all(is_here)
        })
    }

    /// Nothing if there is no way.
    fn decide(&mut self) -> Option<Move> {
        let (mesh, store, own) = (self.mesh, self.context.store, self.position());
        let aim = self.agent.goal?.place(store)?;
        let target = if let Some(Goal::Object(id)) = self.agent.goal { Some(id) } else { None };
        let (spot, was_stuck) = (self.find_spot()?, self.agent.stuck);
        self.note_progress(spot);
        let is_sound = |route: &Route| {
            let drift = TARGET_DRIFT.min(own.distance(aim) / 4.0);
            route.aim.distance(aim) <= drift
                && route.passages.iter().all(|&(passage, _)| self.access(passage) != Access::Closed)
        };
        if !self.agent.route.as_ref().is_some_and(is_sound) {
            let allows = |passage| self.access(passage) != Access::Closed;
            let route = mesh.approach(spot, (aim, target), (store, self.physics), allows)?;
            self.agent.route = Some(Route { aim, ..route });
        }
        let (spacing, stride) = (2.0 * mesh.spec.agent_radius, self.spec.speed * store.scene().rate.step_seconds());
        let mut neighbours = self.crowd.neighbours(self.index, self.spec.speed, spacing, mesh.spec.agent_height);
        let (corner, left) = self.next_corner(spot, stride)?;
        if self.has_arrived(left, target, &neighbours) {
            return Some(Move::Arrive);
        }
        if let Some(door) = self.waits_at_door(spot) {
            // Waiting is no fault, unless the door is getting nowhere either.
            if !store.get(door).is_some_and(|door| door.is_held_up()) {
                self.agent.stuck = was_stuck;
            }
            return (self.agent.stuck < GIVE_UP_AFTER).then_some(Move::Wait);
        }
        neighbours.retain(|other| Some(other.id) != target);

        let (direction, distance) = (corner.xz() - own.xz()).normalize_and_length();
        let wanted = direction * self.spec.speed * (distance / stride).min(1.0);
        let spacing = spacing * (1.0 - (self.agent.stuck - SQUEEZE_AFTER) / 2.0).clamp(0.0, 1.0);
        let velocity = self.crowd.steer(own.xz(), wanted, left / self.spec.speed, spacing, &neighbours);
        let motion = keep_clear(own.xz(), velocity * (stride / self.spec.speed), 0.9 * spacing, &neighbours);
        let next = mesh.slide(spot, own.xz() + motion, |passage| self.access(passage) == Access::Open);
        (self.agent.stuck < GIVE_UP_AFTER).then_some(Move::To(next))
    }

    /// Follows the agent over the mesh, which keeps it on its own storey, or finds it anew if it has been moved far.
    fn find_spot(&mut self) -> Option<Spot> {
        let (own, spec) = (self.position(), &self.mesh.spec);
        let followed = self.agent.spot.map(|last| self.mesh.slide(last, own.xz(), |_| true));
        let is_here = |spot: &Spot| {
            spot.point.xz().distance(own.xz()) <= spec.agent_radius + spec.cell_size
                && (spot.point.y - own.y).abs() <= spec.agent_height
        };
        followed.filter(is_here).or_else(|| {
            self.agent.route = None;
            self.mesh.locate(own)
        })
    }

    fn note_progress(&mut self, spot: Spot) {
        let seconds = self.context.store.scene().rate.step_seconds();
        let (last, corner) =
            (self.agent.spot.replace(spot), self.agent.route.as_ref().and_then(|route| route.corners.front()));
        let Some((last, corner)) = last.zip(corner) else { return };
        let progress = last.point.xz().distance(corner.xz()) - spot.point.xz().distance(corner.xz());
        let before = self.agent.stuck;
        self.agent.stuck =
            if progress < 0.1 * self.spec.speed * seconds { before + seconds } else { (before - seconds).max(0.0) };
        if (self.agent.stuck / REPLAN_AFTER).floor() > (before / REPLAN_AFTER).floor() {
            self.agent.route = None;
        }
    }

    /// Drops the corners that are behind it, and gives the next with the length of the way that is left.
    fn next_corner(&mut self, spot: Spot, stride: f32) -> Option<(Vec3, f32)> {
        let (mesh, own) = (self.mesh, self.position());
        let route = self.agent.route.as_mut()?;
        while let (Some(corner), Some(&after)) = (route.corners.front(), route.corners.get(1)) {
            let distance = corner.xz().distance(own.xz());
            // One that has had to swerve may see past a corner that it never touched.
            let is_on_route = |passage| route.passages.iter().any(|&(ahead, _)| ahead == passage);
            let sees_past = || {
                let last = mesh.trace(spot, after.xz(), is_on_route).and_then(|crossed| crossed.last().copied());
                last.is_some_and(|last| {
                    (mesh.polygon(last).lift(after.xz()).y - after.y).abs() < mesh.spec.agent_height / 2.0
                })
            };
            if distance > stride / 2.0 + THERE && !(distance < 4.0 * mesh.spec.agent_radius && sees_past()) {
                break;
            }
            route.corners.pop_front();
        }
        let legs = [&own].into_iter().chain(&route.corners).zip(&route.corners);
        Some((*route.corners.front()?, legs.map(|(from, to)| from.xz().distance(to.xz())).sum()))
    }

    /// It is also there when it can come no nearer: to someone that it follows, or for those who got there first.
    fn has_arrived(&self, left: f32, target: Option<ObjectId>, neighbours: &[Member]) -> bool {
        let (own, touching) = (self.position(), 2.4 * self.mesh.spec.agent_radius + self.spec.stop_distance);
        let Some(&end) = self.agent.route.as_ref().and_then(|route| route.corners.back()) else { return false };
        let takes_the_place = |other: &Member| {
            let is_on_it = other.velocity == Vec2::ZERO
                && left <= 2.0 * touching
                && other.position.xz().distance(end.xz()) < 2.0 * self.mesh.spec.agent_radius;
            is_on_it
                || (Some(other.id) == target && left <= touching)
                || other.rests_at.is_some_and(|goal| goal.distance(end) < THERE)
        };
        left <= self.spec.stop_distance.max(THERE)
            || neighbours
                .iter()
                .any(|other| other.position.xz().distance(own.xz()) <= touching && takes_the_place(other))
    }

    /// The object of the next passage, if that is near and not open yet. It asks for it to be opened if no one has.
    fn waits_at_door(&mut self, spot: Spot) -> Option<ObjectId> {
        let (mesh, own, store) = (self.mesh, self.position(), self.context.store);
        let route = self.agent.route.as_mut()?;
        if let Some(index) =
            route.passages.iter().position(|&(passage, _)| Some(passage) == mesh.polygon(spot.polygon).passage)
        {
            route.passages.drain(..=index);
        }
        let &(passage, entry) = route.passages.front()?;
        // The middle of a wide doorway may be far from where it is entered.
        let is_near = own.xz().distance(mesh.passages[passage as usize].center.xz()) <= DOOR_REACH
            || own.xz().distance(entry.xz()) <= 1.0;
        let access = if is_near && (own.y - entry.y).abs() < mesh.spec.agent_height {
            self.access(passage)
        } else {
            Access::Open
        };
        if let Some((door, verb)) =
            mesh.opener(store, passage).filter(|(door, _)| access == Access::Openable && !self.asked.contains(&door.id))
        {
            self.asked.push(door.id);
            self.ask_to_open(door.id, verb.clone());
        }
        (access != Access::Open).then(|| mesh.passages[passage as usize].object)
    }

    /// Has `door` run a verb in the next Decide, at the end of a chain of causes of its own.
    fn ask_to_open(&mut self, door: ObjectId, verb: Name) {
        let (turn, out) = (self.context.out.cause, &mut *self.context.out);
        out.speak_for(self.owner.id);
        out.sense("Passage", self.owner.name(), || format!("needs {verb} to get through"));
        out.hold_verb(door, verb, self.owner.id);
        out.cause = turn;
    }

    /// Moves to `spot`, or stands still.
    fn go(&mut self, spot: Option<Spot>) {
        let (root, seconds) = (self.owner.world(NodeIndex::ROOT), self.context.store.scene().rate.step_seconds());
        let motion = spot.map_or(Vec3::ZERO, |spot| {
            (spot.point - root.position).with_y(0.0).clamp_length_max(self.spec.speed * seconds)
        });
        self.agent.velocity = motion / seconds;
        self.crowd.members[self.index].velocity = self.agent.velocity.xz();
        let is_character = self.owner.template.is_character;
        if is_character {
            self.context.send::<Physics>(self.owner.id, PhysicsMail::Walk(self.agent.velocity));
        }
        let Some(spot) = spot.filter(|_| motion != Vec3::ZERO) else { return };
        // Mirrored along Z, its front is at the back of its rotation.
        let heading = yaw_of(motion * root.scale.z.signum());
        let rotation = turn_towards(root.rotation, heading, self.spec.turn_rate.to_radians() * seconds);
        let mut position = root.position;
        if !is_character {
            // The mesh only roughly follows the floor.
            let (rough, reach) = (
                (position + motion).with_y(spot.point.y),
                self.mesh.spec.agent_climb + 2.0 * self.mesh.spec.cell_height,
            );
            position = rough.with_y(
                self.physics.and_then(|physics| physics.floor_height(rough, reach, self.owner.id)).unwrap_or(rough.y),
            );
            self.crowd.members[self.index].position = position;
        }
        if (position, rotation) != (root.position, root.rotation) {
            self.context.place(self.owner, NodeIndex::ROOT, position, rotation);
        }
    }
}

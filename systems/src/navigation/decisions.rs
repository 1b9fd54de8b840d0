//! What an agent is to do in a step: walk on, wait for a door, a link or a carrier, or arrive.

use cuework_actors::protocol::{ObjectId, Outbox};
use cuework_actors::store::ObjectRef;
use cuework_config::Name;
use cuework_navmesh::crowd::{Hindrance, Leg, Member, Urgency};
use cuework_navmesh::{Hop, Part};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::PassageDef;
use super::carriers::Carrier;
use super::layout::{anchor, owner_of};
use super::passages::{Access, access, opener};
use super::replies::{Delay, PathFailure};
use super::routing::Aim;
use super::state::{Goal, Stage, Transit};
use super::travel::{Journey, Move};

/// How near an agent comes to a door before it opens it and waits.
const DOOR_REACH: f32 = 3.0;
/// Metres from a link or a landing at which it waits, and within which it does so behind others.
const WAIT_SHORT: f32 = 1.3;
const QUEUE_LENGTH: f32 = 5.0;
/// Metres under a character in the air within which its floor is looked for.
const JUMP: f32 = 20.0;
/// Metres that count as nothing.
const THERE: f32 = 1e-3;
/// Metres within which it is at the start of a link, at its place on a deck, or back where it stood.
const CLOSE: f32 = 0.03;
/// Seconds for which it tries to get nearer to its goal through those who got there first.
const THRONG: f32 = 2.0;
/// Seconds for which one that has given way waits before it goes back, and for which it then tries.
const CALM: f32 = 1.0;
/// Metres within which someone who walks keeps it from going back.
const BUSTLE: f32 = 1.5;

/// Has `object` run a verb for `agent` in the next Decide, at the end of a chain of causes of its own.
pub(super) fn ask(out: &mut Outbox, agent: ObjectRef<'_>, (object, verb): (ObjectId, &Name), sense: &'static str) {
    let turn = out.cause;
    out.speak_for(agent.id);
    out.sense(sense, agent.name(), || format!("needs {verb} to get through"));
    out.hold_verb(object, verb.clone(), agent.id);
    out.cause = turn;
}

impl Journey<'_, '_> {
    /// The object that it follows.
    pub fn target(&self) -> Option<ObjectId> {
        if let Some(Goal::Object(id)) = self.agent.goal { Some(id) } else { None }
    }

    pub fn decide(&mut self, neighbours: &[u32]) -> Result<Move, PathFailure> {
        if let Some((stage, hop)) = self.agent.transit.as_ref().map(|transit| (transit.stage.clone(), transit.hop))
            && matches!(stage, Stage::Boarding(_) | Stage::Riding | Stage::Leaving)
            && let Some(decision) = self.use_carrier(&stage, hop, neighbours)
        {
            return Ok(decision);
        }
        let Some(goal) = self.agent.goal else { return Ok(self.go_back(neighbours)) };
        let point = goal.place(self.context.store).ok_or(PathFailure::TargetGone)?;
        let aim = Aim { point: self.under_jump(point), object: self.target() };
        if self.patrols_on_the_spot(aim.point) {
            return Ok(Move::Wait);
        }
        let leg = self.leg(aim, neighbours)?;
        let hop = self.agent.plan.as_ref().and_then(|plan| Some(plan.onward.as_ref()?.0));
        Ok(match hop {
            None if self.has_arrived(leg.left, neighbours) => Move::Arrive,
            _ if self.waits_at_door() => Move::Wait,
            Some(hop) => self.come_to(hop, leg),
            None => Move::Walk(leg, Urgency::Usual),
        })
    }

    /// Where the object that it follows is, or while that is a character in the air, the floor under it.
    fn under_jump(&self, point: Vec3) -> Vec3 {
        let Some((physics, target)) = self.physics.zip(self.target()) else { return point };
        if !physics.gait(target).is_some_and(|(velocity, is_grounded)| !is_grounded && velocity.y != 0.0) {
            return point;
        }
        let floor = || physics.structure_under(point, JUMP, target).map(|(_, height)| point.with_y(height));
        floor().or(self.agent.plan.as_ref().map(|plan| plan.aim)).unwrap_or(point)
    }

    /// It has been stuck for too long. If that is for a carrier that does not come, it tries another way.
    pub fn give_up_waiting(&mut self) -> Result<Move, PathFailure> {
        let carrier =
            self.agent.transit.as_ref().map(|transit| transit.hop.label).filter(|label| label.part == Part::Carrier);
        let point = self.agent.goal.and_then(|goal| goal.place(self.context.store));
        let (carrier, point) = carrier.zip(point).ok_or(PathFailure::Stuck)?;
        self.agent.shunned.push(owner_of(carrier));
        self.agent.enter(None);
        let leg = self.leg(Aim { point, object: self.target() }, &[]).map_err(|_| PathFailure::Stuck)?;
        Ok(Move::Walk(leg, Urgency::Usual))
    }

    /// Waiting is no fault, unless what it waits for is getting nowhere either.
    fn wait_for(&mut self, delay: Delay, other: ObjectId, is_coming: bool) -> Move {
        let (seconds, walker) = (self.seconds(), &mut self.agent.walker);
        walker.stuck = if is_coming { 0.0 } else { walker.stuck + seconds };
        walker.stalled = 0.0;
        self.agent.delay = Some((delay, Some(other)));
        Move::Wait
    }

    /// Whether it is about to set out for a stop, when all the stops are here. It would arrive in every step.
    fn patrols_on_the_spot(&self, aim: Vec3) -> bool {
        let (store, reach) = (self.context.store, self.spec.stop_distance.max(THERE));
        let is_here = |stop| Goal::new(stop, store).place(store).is_some_and(|stop| stop.distance(aim) <= reach);
        self.agent.is_patrolling
            && self.agent.plan.is_none()
            && self.spec.patrol.len() > 1
            && self.position().xz().distance(aim.xz()) <= 2.0 * reach
            && self.spec.patrol.iter().all(is_here)
    }

    /// It is also there when it can come no nearer: to someone that it follows, or for those who got there first.
    fn has_arrived(&self, left: f32, neighbours: &[u32]) -> bool {
        let Some(end) = self.agent.walker.route.as_ref().map(|route| route.end()) else { return false };
        let (own, target) = (self.member(), self.target().map(ObjectId::to_bits));
        let shares_the_goal = |other: &Member| other.rests_at.is_some_and(|goal| goal.distance(end) < THERE);
        // The tail of a file is not there yet: those ahead must about fill the circle, or leave it no way in.
        let is_in_the_throng = |spacing: f32| {
            let there = self.crowd.members.iter().filter(|other| shares_the_goal(other)).count();
            left <= spacing * ((there as f32).sqrt() * 0.7 + 0.7) || self.agent.walker.stuck > THRONG
        };
        let takes_the_place = |other: &Member| {
            let spacing = own.radius + other.radius;
            let touching = 1.15 * spacing + self.spec.stop_distance;
            let is_on_it = || {
                other.velocity == Vec2::ZERO
                    && left <= 2.0 * touching
                    && other.position.xz().distance(end.xz()) < spacing
            };
            other.position.xz().distance_squared(own.position.xz()) <= touching * touching
                && (is_on_it()
                    || (Some(other.id) == target && left <= touching)
                    || (shares_the_goal(other) && is_in_the_throng(spacing)))
        };
        left <= self.spec.stop_distance.max(THERE)
            || neighbours.iter().any(|&other| takes_the_place(&self.crowd.members[other as usize]))
    }

    /// Whether the next passage is near and not open yet. It asks for that to be opened if no one has.
    fn waits_at_door(&mut self) -> bool {
        let (own, store, id) = (self.position(), self.context.store, self.owner.id);
        let Some(plan) = self.agent.plan.as_mut().filter(|plan| !plan.passages.is_empty()) else { return false };
        let inside = self.agent.walker.spot.map_or(&[][..], |spot| &self.mesh.polygon(spot.polygon).areas);
        if let Some(index) = plan.passages.iter().rposition(|(side, _)| inside.contains(side)) {
            plan.passages.drain(..=index);
        }
        let Some((door, entry)) =
            plan.passages.front().and_then(|&(side, entry)| Some((store.get(owner_of(side))?, entry)))
        else {
            return false;
        };
        let middle = door.template.keys::<PassageDef>().map_or(entry, |def| anchor(door).point(def.bounds.center()));
        // The middle of a wide doorway may be far from where it is entered.
        let is_near = own.xz().distance(middle.xz()) <= DOOR_REACH || own.xz().distance(entry.xz()) <= 1.0;
        let is_near = is_near && (own.y - entry.y).abs() < self.mesh.profile.height;
        let access = if is_near { access(store, door.id, Some(id)) } else { Access::Open };
        if let Some(verb) = opener(door).filter(|_| access == Access::Openable && !self.asked.contains(&door.id)) {
            self.asked.push(door.id);
            ask(self.context.out, self.owner, (door.id, verb), "Passage");
        }
        if access != Access::Open {
            // A door that has to be asked again may be going round in circles, so that does not wipe the slate.
            let stuck = self.agent.walker.stuck;
            self.wait_for(Delay::Door, door.id, false);
            if access == Access::Opening && !door.is_held_up() {
                self.agent.walker.stuck = stuck;
            }
        }
        access != Access::Open
    }

    /// Walks up to a link or a landing, and waits there for its turn.
    fn come_to(&mut self, hop: Hop, leg: Leg) -> Move {
        let (other, walker) = (owner_of(hop.label), &self.agent.walker);
        let carrier = Carrier::of(self.context.store, self.layout, other).filter(|_| hop.label.part == Part::Carrier);
        // It does not wait under a lift, nor on one that is about to leave.
        let is_in_shaft =
            carrier.is_some_and(|carrier| carrier.depth(self.position()) > -self.member().radius) && leg.left > CLOSE;
        let is_behind_others = leg.left < QUEUE_LENGTH && matches!(walker.hindrance, Some(Hindrance::Blocked(_)));
        let is_there = leg.left < CLOSE.max(self.speed() * self.seconds() / 2.0)
            || (leg.left < WAIT_SHORT / 2.0 && walker.is_stalled());
        if self.agent.transit.is_none() && (leg.left < WAIT_SHORT || is_behind_others) {
            self.agent.transit =
                Some(Box::new(Transit { hop, since: self.context.level_tick(), boarded: None, stage: Stage::Waiting }));
            // It has its answer in the next step.
            return Move::Walk(leg, Urgency::Usual);
        }
        match (self.agent.stage(), carrier) {
            (Some(Stage::Approaching), _) if is_there => {
                self.start_link();
                Move::Cross
            }
            (Some(Stage::Approaching), _) => Move::Walk(leg, Urgency::High),
            (Some(_), Some(carrier)) if !is_in_shaft => {
                self.wait_for(Delay::Carrier, other, carrier.is_at_work(self.layout) || self.is_served)
            }
            (Some(_), None) => self.wait_for(Delay::Link, other, true),
            _ => Move::Walk(leg, Urgency::Usual),
        }
    }

    /// Boards, rides or leaves. Nothing once it has left.
    fn use_carrier(&mut self, stage: &Stage, hop: Hop, neighbours: &[u32]) -> Option<Move> {
        let Some(carrier) = Carrier::of(self.context.store, self.layout, owner_of(hop.label)) else {
            self.agent.enter(None);
            return None;
        };
        let (depth, radius) = (carrier.depth(self.position()), self.member().radius);
        let point = match stage {
            Stage::Boarding(place) => carrier.pose.point(*place).with_y(hop.points[0].y),
            Stage::Leaving => hop.points[1],
            _ => {
                return Some(self.wait_for(
                    Delay::Riding,
                    carrier.owner.id,
                    carrier.is_at_work(self.layout) || self.is_served,
                ));
            }
        };
        // A gate may still be shut.
        let Ok(leg) = self.leg(Aim { point, object: None }, neighbours) else {
            return Some(self.wait_for(Delay::Door, carrier.owner.id, false));
        };
        let is_stalled = self.agent.walker.is_stalled();
        match stage {
            Stage::Boarding(_) if leg.left < CLOSE || (is_stalled && depth > radius) => {
                self.agent.enter(Some(Stage::Riding));
                Some(Move::Wait)
            }
            Stage::Leaving if leg.left < CLOSE || depth < -radius - CLOSE => {
                self.agent.enter(None);
                self.agent.walker.spot = self.mesh.spots(self.position()).next();
                None
            }
            _ if self.waits_at_door() => Some(Move::Wait),
            _ => Some(Move::Walk(leg, Urgency::High)),
        }
    }

    /// Has one that has given way go back to its place, once all is quiet.
    fn go_back(&mut self, neighbours: &[u32]) -> Move {
        let (own, seconds) = (self.member(), self.seconds());
        let Some((point, calm)) = self.agent.home else { return Move::Wait };
        let mut others = neighbours.iter().map(|&other| &self.crowd.members[other as usize]);
        let is_busy = others.any(|other| other.is_walking && other.position.distance(own.position) < BUSTLE);
        self.agent.home = Some((point, if is_busy { 0.0 } else { calm + seconds }));
        if is_busy || calm < CALM {
            self.agent.drop_route();
            return Move::Wait;
        }
        match self.leg(Aim { point, object: None }, neighbours) {
            Ok(leg) if leg.left > CLOSE / 3.0 && self.agent.walker.stalled < CALM => Move::Walk(leg, Urgency::Low),
            _ => Move::Arrive,
        }
    }
}

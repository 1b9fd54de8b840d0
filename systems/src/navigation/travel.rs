//! One agent's step: find its footing, see what it is to do, and move.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ObjectRef;
use cuework_config::{NodeIndex, Tick};
use cuework_navmesh::crowd::{Crowd, Hindrance, Leg, Member, Task, Urgency};
use cuework_navmesh::{Gates, Label, Navmesh, Part, Search, Spot};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::keys::AgentKeys;
use super::layout::{BakedMap, Layout, Swing, owner_of};
use super::passages::{Access, access};
use super::replies::{Delay, PathFailure};
use super::state::{Agent, Stage};
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::EventKind;
use crate::senses::zone_holds;
use crate::system::SystemContext;

/// Seconds without progress before it gives up.
pub(super) const GIVE_UP_AFTER: f32 = 10.0;
/// Radians by which it may face aside from its way without turning.
const ALIGNED: f32 = 1e-4;
/// Metres above and below its feet within which it stands on something.
const FOOTING: f32 = 0.3;

pub(super) struct Journey<'a, 'b> {
    pub baked: &'a BakedMap,
    pub layout: &'a Layout,
    /// For its size.
    pub mesh: &'a Navmesh,
    pub owner: ObjectRef<'a>,
    pub spec: &'a AgentKeys,
    pub agent: &'a mut Agent,
    /// In `crowd`.
    pub index: usize,
    pub crowd: &'a mut Crowd,
    pub search: &'a mut Search,
    pub physics: Option<&'a Physics>,
    pub context: &'a mut SystemContext<'b>,
    /// The doors that someone has asked to open in this step.
    pub asked: &'a mut Vec<ObjectId>,
    /// A door that swings towards it.
    pub threat: Option<(ObjectId, Swing)>,
    /// Whether anyone is getting on or off the carrier that it deals with.
    pub is_served: bool,
}

/// What an agent has decided on for a step.
pub(super) enum Move {
    Walk(Leg, Urgency),
    /// It stands, unless it is in someone's way.
    Wait,
    /// It has set out along a link.
    Cross,
    Arrive,
}

impl Journey<'_, '_> {
    pub fn member(&self) -> Member {
        self.crowd.members[self.index]
    }

    pub fn position(&self) -> Vec3 {
        self.crowd.members[self.index].position
    }

    pub fn speed(&self) -> f32 {
        self.agent.speed.unwrap_or(self.spec.speed)
    }

    /// The length of a step.
    pub fn seconds(&self) -> f32 {
        self.context.store.scene().rate.step_seconds()
    }

    /// The whole steps in a time, but at least one.
    pub fn ticks(&self, seconds: f32) -> Tick {
        super::ticks(self.context.store, seconds)
    }

    pub fn step(mut self) {
        let is_free =
            self.owner.is_enabled(NodeIndex::ROOT) && !self.context.store.is_posed(self.owner, NodeIndex::ROOT);
        let held_up_by = self.agent.delay.take().and_then(|(_, by)| by);
        if !is_free {
            self.agent.home = None;
            return self.stand(Delay::Posed, None);
        } else if matches!(self.agent.stage(), Some(Stage::Crossing(_))) {
            return self.cross();
        } else if self.find_footing() {
            return;
        }
        let neighbours = self.crowd.neighbours(self.index, self.speed());
        let decision = self.decide(&neighbours).and_then(|decision| match self.agent.walker.stuck < GIVE_UP_AFTER {
            true => Ok(decision),
            false => self.give_up_waiting(),
        });
        match decision {
            Ok(Move::Walk(leg, urgency)) => self.walk(Some(leg), urgency, &neighbours),
            Ok(Move::Wait) => self.walk(None, Urgency::Usual, &neighbours),
            Ok(Move::Cross) => self.cross(),
            Ok(Move::Arrive) => self.finish(None, None),
            Err(failure) => self.finish(Some(failure), held_up_by),
        }
    }

    /// Ends the trip, and with an arrival sets out for the next stop of a patrol.
    fn finish(&mut self, failure: Option<PathFailure>, held_up_by: Option<ObjectId>) {
        let (object, end) = (self.owner.name().clone(), self.agent.walker.route.as_ref().map(|route| route.end()));
        if self.agent.goal.is_some() {
            self.context.emit(match failure {
                Some(reason) => EventKind::PathFailed { object, reason },
                None => EventKind::Arrived { object },
            });
        }
        let rests_at = if self.agent.goal.is_some() { end.filter(|_| failure.is_none()) } else { self.agent.rests_at };
        let cause = |failure: PathFailure| match failure {
            PathFailure::NoRoute => {
                self.search.barred.iter().find(|label| matches!(label.part, Part::Side(_))).map(|&side| owner_of(side))
            }
            PathFailure::Stuck => held_up_by,
            _ => None,
        };
        let gave_up = if self.agent.goal.is_some() {
            failure.map(|failure| (failure, cause(failure)))
        } else {
            self.agent.gave_up
        };
        self.agent.transit = None;
        if self.agent.is_patrolling && failure.is_none() && self.spec.patrol.len() > 1 {
            self.agent.patrol_to(self.agent.stop + 1, self.spec, self.context.store);
        } else {
            self.agent.head_for(None);
            (self.agent.rests_at, self.agent.gave_up) = (rests_at, gave_up);
        }
        self.set_velocity(Vec2::ZERO);
    }

    fn set_velocity(&mut self, velocity: Vec2) {
        self.agent.walker.velocity = velocity;
        self.crowd.members[self.index].velocity = velocity;
        if self.owner.template.is_character {
            self.context.send::<Physics>(self.owner.id, PhysicsMail::Walk(Vec3::new(velocity.x, 0.0, velocity.y)));
        }
    }

    /// Stands still whoever comes, and loses its place on the mesh.
    fn stand(&mut self, delay: Delay, by: Option<ObjectId>) {
        self.agent.walker = Default::default();
        self.agent.plan = None;
        self.agent.delay = Some((delay, by)).filter(|_| self.agent.is_active());
        self.set_velocity(Vec2::ZERO);
    }

    /// Follows the agent over the mesh, which keeps it on its own storey, or finds it anew if it has been moved far.
    ///
    /// It gives true if it stands on something that is moving, and so can only wait.
    fn find_footing(&mut self) -> bool {
        let (mut own, mesh, cell) = (self.position(), self.mesh, self.baked.settings.cell_size);
        let followed = self.agent.walker.spot.map(|last| mesh.slide(last, own.xz().as_dvec2(), &|_| true));
        let is_near = |&spot: &Spot, own: Vec3| {
            let (offset, profile) = (mesh.lift(spot) - own, &mesh.profile);
            offset.xz().length_squared() <= (profile.radius + cell) * (profile.radius + cell)
                && offset.y.abs() <= profile.height.max(profile.climb)
        };
        self.agent.walker.spot = followed.filter(|spot| is_near(spot, own));
        if self.agent.walker.spot.is_some() {
            return false;
        }
        let floor = self
            .physics
            .and_then(|physics| physics.structure_under(own + Vec3::Y * FOOTING, 2.0 * FOOTING, self.owner.id));
        if let Some((floor, mover)) = floor.and_then(|(floor, _)| Some((floor, self.layout.mover(floor)?))) {
            if mover.tick == self.context.level_tick() && !self.owner.template.is_character {
                own = mover.poses[1].point(mover.poses[0].local_point(own));
                self.stand_at(own, Vec2::ZERO);
            }
            // A character is taken along later in the step.
            if mover.is_lifted || (mover.tick == self.context.level_tick() && self.owner.template.is_character) {
                self.agent.home = None;
                self.stand(Delay::Riding, Some(floor.object));
                return true;
            }
        }
        if !self.agent.plan.as_ref().is_some_and(|plan| plan.is_off_mesh) {
            let spot = mesh.spots(own).next();
            self.agent.walker.spot = if matches!(self.agent.stage(), Some(Stage::Riding | Stage::Leaving)) {
                spot.filter(|spot| is_near(spot, own))
            } else {
                spot
            };
            if followed.is_some() {
                self.agent.drop_route();
            }
        }
        false
    }

    /// Goes along a leg, or stands, as far as the others and the doors let it.
    fn walk(&mut self, leg: Option<Leg>, urgency: Urgency, neighbours: &[u32]) {
        let (own, store, id) = (self.position(), self.context.store, self.owner.id);
        let gates = |area: Label| {
            !matches!(area.part, Part::Side(_)) || access(store, owner_of(area), Some(id)) == Access::Open
        };
        let flight = self.flight(&gates);
        let task = Task {
            index: self.index,
            mesh: self.mesh,
            gates: &gates,
            leg,
            flight: flight.map(|(_, way)| way),
            urgency,
            is_detour: self.agent.plan.as_ref().is_some_and(|plan| plan.is_detour),
            target: self.target().map(ObjectId::to_bits),
            is_solid: self.owner.template.is_character,
            speed: self.speed(),
            seconds: self.seconds(),
            tick: self.context.level_tick(),
        };
        if self.agent.plan.as_ref().is_some_and(|plan| plan.is_off_mesh) {
            self.agent.walker.spot = None;
        } else if self.agent.walker.spot.is_none() {
            return self.set_velocity(Vec2::ZERO);
        }
        let motion = self.crowd.advance(&mut self.agent.walker, &task, neighbours);
        self.note_delay(leg.is_some(), flight.map(|(door, _)| door));
        let is_dodging = matches!(self.agent.delay, Some((Delay::GivingWay | Delay::SwingingDoor, _)));
        if self.agent.goal.is_none() && is_dodging {
            // One of a throng has no place of its own, and stays where it is pushed.
            let is_in_throng = |other: &Member| other.rests_at.is_some() && other.rests_at == self.agent.rests_at;
            let stays =
                flight.is_some() || neighbours.iter().any(|&other| is_in_throng(&self.crowd.members[other as usize]));
            self.agent.home = (!stays).then_some((self.agent.home.map_or(own, |(home, _)| home), 0.0));
        }
        self.set_velocity(self.agent.walker.velocity);
        if motion == Vec2::ZERO {
            return;
        }
        let place = if self.owner.template.is_character {
            own
        } else {
            self.on_the_floor(own + Vec3::new(motion.x, 0.0, motion.y))
        };
        // It keeps its heading while it steps out of the way, and back.
        self.stand_at(place, if self.agent.goal.is_some() && !is_dodging { motion } else { Vec2::ZERO });
    }

    /// The door that it steps clear of, and the way. It stays in a zone of that door, which would otherwise close again.
    fn flight(&self, gates: Gates<'_>) -> Option<(ObjectId, Vec2)> {
        let ((door, swing), spot, own) = (self.threat?, self.agent.walker.spot?, self.position());
        let is_in_zone = |point: Vec3| {
            self.context.store.get(door).is_some_and(|door| zone_holds(self.context.store, self.physics, door, point))
        };
        let must_stay = self.agent.goal.is_some() && is_in_zone(own);
        let way = swing.way_out(own.xz(), |way| {
            let way = (self.mesh.slide(spot, spot.point + way.as_dvec2(), gates).point - spot.point).as_vec2();
            if must_stay && !is_in_zone(own + Vec3::new(way.x, 0.0, way.y)) { Vec2::ZERO } else { way }
        });
        way.map(|way| (door, way))
    }

    fn note_delay(&mut self, is_walking: bool, swinging: Option<ObjectId>) {
        let (walker, who) = (&self.agent.walker, |id: u32| Some(ObjectId::from_bits(id)));
        self.agent.delay = match (swinging, walker.hindrance) {
            (Some(door), _) => Some((Delay::SwingingDoor, Some(door))),
            (_, Some(Hindrance::GivingWay(id))) => Some((Delay::GivingWay, who(id))),
            (_, Some(Hindrance::Queue(id))) => Some((Delay::Queue, who(id))),
            (_, Some(Hindrance::Blocked(id))) => Some((Delay::Blocked, who(id))),
            _ if is_walking && walker.is_stalled() => {
                Some((Delay::Blocked, self.physics.and_then(|physics| physics.bumped(self.owner.id).next())))
            }
            _ => self.agent.delay,
        };
    }

    fn on_the_floor(&self, point: Vec3) -> Vec3 {
        let Some(spot) = self.agent.walker.spot else { return point };
        if let Some(height) = spot.level().or_else(|| self.mesh.polygon(spot.polygon).level()) {
            return point.with_y(height);
        }
        let (rough, profile) = (point.with_y(self.mesh.lift(spot).y), &self.mesh.profile);
        let reach = (profile.climb + 2.0 * profile.cell_height).min(profile.height);
        let exact = self
            .physics
            .and_then(|physics| physics.structure_under(rough + Vec3::Y * reach, 2.0 * reach, self.owner.id));
        exact.map_or(rough, |(_, height)| rough.with_y(height))
    }

    /// Puts Root somewhere, and turns it towards `heading` unless that is 0.
    pub fn stand_at(&mut self, position: Vec3, heading: Vec2) {
        let root = self.owner.world(NodeIndex::ROOT);
        // Mirrored along Z, its front is at the back of its rotation.
        let (heading, facing) = (heading * root.scale.z.signum(), (root.rotation * Vec3::NEG_Z).xz());
        let rotation = if facing.perp_dot(heading).abs() <= ALIGNED * facing.dot(heading) {
            root.rotation
        } else {
            let turn = libm::atan2f(heading.perp_dot(facing), heading.dot(facing));
            let limit = self.spec.turn_rate.to_radians() * self.seconds();
            if limit > 0.0 {
                (Quat::from_rotation_y(turn.clamp(-limit, limit)) * root.rotation).normalize()
            } else {
                root.rotation
            }
        };
        if position != root.position {
            self.crowd.members[self.index].position = position;
        }
        if (position, rotation) != (root.position, root.rotation) {
            self.context.place(self.owner, NodeIndex::ROOT, position, rotation);
        }
    }
}

//! Jumps, drops and ladders, which agents take one at a time.

use cuework_actors::protocol::printed;
use cuework_config::Name;
use cuework_navmesh::Part;
use cuework_navmesh::crowd::Member;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::keys::Links;
use super::layout::owner_of;
use super::state::{Agent, Stage};
use super::travel::Journey;
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::EventKind;

/// How high a jump is, as a share of how long.
const ARC: f32 = 0.15;

/// An agent on a link. It climbs at the lower end, and crosses in an arc at the height of the upper.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Crossing {
    /// Of the link's object and of the link, since that may be despawned meanwhile.
    pub names: [Name; 2],
    pub ends: [Vec3; 2],
    /// Metres a second.
    speed: f32,
    /// Metres.
    travelled: f32,
}

impl Crossing {
    fn length(&self) -> f32 {
        self.ends[0].xz().distance(self.ends[1].xz()) + (self.ends[1].y - self.ends[0].y).abs()
    }

    fn place(&self) -> Vec3 {
        let [from, to] = self.ends;
        let (rise, across) = ((to.y - from.y).max(0.0), from.xz().distance(to.xz()));
        match self.travelled - rise {
            over if over < 0.0 => from + Vec3::Y * self.travelled,
            over if over < across => {
                let share = over / across;
                from.lerp(to, share).with_y(from.y + rise + 4.0 * ARC * across * share * (1.0 - share))
            }
            _ => to + Vec3::Y * (self.length() - self.travelled),
        }
    }

    /// The events that begin and end it.
    pub fn events(&self, agent: &Name) -> [EventKind; 2] {
        let ([other, link], [from, to], object) = (self.names.clone(), self.ends.map(printed), agent.clone());
        let ended = EventKind::LinkEnded { object: object.clone(), other: other.clone(), link: link.clone() };
        [EventKind::LinkStarted { object, other, link, from, to, seconds: self.length() / self.speed }, ended]
    }
}

/// Gives the turn at one link to whoever has waited longest, unless someone has it.
pub(super) fn serve(users: &mut [&mut Agent]) {
    if users.iter().all(|agent| matches!(agent.stage(), Some(Stage::Waiting))) {
        let transits = users.iter_mut().filter_map(|agent| agent.transit.as_mut());
        if let Some(first) = transits.min_by_key(|transit| transit.since) {
            first.stage = Stage::Approaching;
        }
    }
}

impl Journey<'_, '_> {
    /// The far end of the link, or a place beside it if someone stands there.
    fn free_landing(&mut self, end: Vec3) -> Vec3 {
        let (own, mesh) = (self.member(), self.mesh);
        let Some(spot) = mesh.end_spot(end) else { return end };
        let ways = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
            .into_iter()
            .flat_map(|way| [way, (way + way.perp()).normalize()]);
        let ring = |reach: f32| ways.clone().map(move |way| (way * reach * own.radius).as_dvec2());
        let beside =
            ring(2.1).chain(ring(4.2)).map(|offset| mesh.lift(mesh.cast(spot, spot.point + offset, &|_| false)));
        let is_free = |&position: &Vec3| {
            let mut others = self.crowd.around(Member::new(own.id, position, own.radius, own.height), 0.0);
            others.all(|(_, other)| other.position.xz().distance(position.xz()) >= own.radius + other.radius)
        };
        [end].into_iter().chain(beside).find(is_free).unwrap_or(end)
    }

    pub(super) fn start_link(&mut self) {
        let Some(hop) = self.agent.transit.as_ref().map(|transit| transit.hop) else { return };
        let (other, Part::Link(number)) = (self.context.store.get(owner_of(hop.label)), hop.label.part) else { return };
        let Some((other, (name, link))) =
            other.and_then(|other| Some((other, other.template.keys::<Links>()?.0.get_index(number as usize)?)))
        else {
            return self.agent.enter(None);
        };
        let (names, ends) = ([other.name().clone(), name.clone()], [self.position(), self.free_landing(hop.points[1])]);
        let crossing = Crossing { names, ends, speed: link.speed.unwrap_or(self.speed()), travelled: 0.0 };
        let [started, _] = crossing.events(self.owner.name());
        self.context.emit(started);
        self.agent.enter(Some(Stage::Crossing(crossing)));
        self.agent.walker.spot = None;
    }

    /// Takes it one step along the link that it is on.
    pub(super) fn cross(&mut self) {
        let seconds = self.seconds();
        let Some(Stage::Crossing(crossing)) = self.agent.transit.as_mut().map(|transit| &mut transit.stage) else {
            return;
        };
        crossing.travelled = (crossing.travelled + crossing.speed * seconds).min(crossing.length());
        let (place, way) = (crossing.place(), (crossing.ends[1] - crossing.ends[0]).xz());
        if crossing.travelled == crossing.length() {
            let [_, ended] = crossing.events(self.owner.name());
            self.context.emit(ended);
            self.agent.enter(None);
        }
        self.agent.walker.velocity = Vec2::ZERO;
        if self.owner.template.is_character {
            self.context.send::<Physics>(self.owner.id, PhysicsMail::Suspend);
        }
        self.stand_at(place, way);
    }
}

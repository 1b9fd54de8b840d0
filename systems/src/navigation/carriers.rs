//! Lifts and ferries: who boards and leaves, and where one is called to next.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, Tick, Transform};
use cuework_navmesh::crowd::{Crowd, Member};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::keys::CarrierDef;
use super::layout::Layout;
use super::state::{Agent, Stage, Transit};
use super::ticks;

/// Metres that a rider keeps from the deck's edge and from other riders, beyond its radius.
const MARGIN: f32 = 0.1;
/// Metres above or below a deck that count as its height.
const STEP: f32 = 0.5;
/// Seconds after which one that is not yet well aboard waits for the next ride.
const BOARDING: f32 = 6.0;
/// The most places along a side of a deck.
const MAX_ROW: u8 = 12;

/// A carrier as it stands.
#[derive(Clone, Copy)]
pub(super) struct Carrier<'a> {
    pub owner: ObjectRef<'a>,
    def: &'a CarrierDef,
    /// Of the deck.
    pub pose: Transform,
    is_still: bool,
}

/// An agent that waits for a carrier or is using it.
pub(super) struct Passenger<'a> {
    pub agent: &'a mut Agent,
    pub member: Member,
}

impl Passenger<'_> {
    fn id(&self) -> ObjectId {
        ObjectId::from_bits(self.member.id)
    }

    /// The stops that it rides from and to.
    fn stops(&self) -> [usize; 2] {
        self.agent.transit.as_ref().map_or([0; 2], |transit| transit.hop.ends.map(|end| end as usize))
    }
}

impl<'a> Carrier<'a> {
    pub fn of(store: &'a ActorStore, layout: &Layout, id: ObjectId) -> Option<Self> {
        let owner = store.get(id)?;
        let def = owner.template.keys::<CarrierDef>()?;
        let is_still = !layout.mover(id.node(def.deck)).is_some_and(|mover| mover.is_lifted);
        Some(Self { owner, def, pose: owner.world(def.deck), is_still })
    }

    /// The metres by which a point is within the deck's edge, seen from above.
    pub fn depth(&self, point: Vec3) -> f32 {
        let (local, bounds) = (self.pose.local_point(point), self.def.bounds);
        ((local - bounds.min).min(bounds.max - local) * self.pose.scale.abs()).xz().min_element()
    }

    /// Whether feet are at the height of the deck, and not on another storey.
    fn is_level_with(&self, feet: Vec3) -> bool {
        let world = self.def.bounds.transformed(&self.pose);
        (world.min.y - STEP..=world.max.y + STEP).contains(&feet.y)
    }

    /// Whether someone is so far in that nothing that the deck passes could catch them.
    fn holds(&self, member: &Member) -> bool {
        let deepest = self.depth(self.pose.point(self.def.bounds.center()));
        self.is_level_with(member.position) && self.depth(member.position) >= member.radius.min(deepest - MARGIN)
    }

    /// Whether an agent who is no rider is still on the deck, or at its edge.
    fn is_being_left(&self, passengers: &[Passenger<'_>], crowd: &mut Crowd) -> bool {
        let world = self.def.bounds.transformed(&self.pose);
        let size = world.max - world.min;
        let all = Member::new(u32::MAX, world.center().with_y(world.min.y), size.xz().length() / 2.0, size.y + STEP);
        let rides = |id: u32| {
            passengers.iter().any(|one| one.member.id == id && matches!(one.agent.stage(), Some(Stage::Riding)))
        };
        crowd.around(all, 0.0).any(|(_, other)| {
            other.is_walking
                && self.is_level_with(other.position)
                && self.depth(other.position) > -other.radius / 2.0
                && !rides(other.id)
        })
    }

    /// Whether anything suggests that it will yet come.
    pub fn is_at_work(&self, layout: &Layout) -> bool {
        layout.mover(self.owner.id.node(self.def.deck)).is_some()
            || self.is_called()
            || self.owner.is_driven(self.def.deck)
    }

    fn is_called(&self) -> bool {
        self.def.stops.iter().filter_map(|stop| stop.call.as_ref()).any(|verb| self.owner.is_playing(verb))
    }

    /// The places to stand for riders of this radius, in the deck's space.
    fn places(&self, radius: f32) -> impl Iterator<Item = Vec3> {
        let (bounds, scale) = (self.def.bounds, self.pose.scale.abs().max(Vec3::splat(1e-6)));
        let room = ((bounds.max - bounds.min) * scale).xz() - 2.0 * (radius + MARGIN);
        let gaps = (room / (2.0 * radius + MARGIN)).floor().clamp(Vec2::ZERO, Vec2::splat((MAX_ROW - 1).into()));
        let along =
            |gaps: f32| (0..=gaps as u8).map(move |index| if gaps > 0.0 { f32::from(index) / gaps - 0.5 } else { 0.0 });
        along(gaps.x).flat_map(move |x| {
            along(gaps.y).map(move |z| bounds.center() + Vec3::new(x * room.x, 0.0, z * room.y) / scale)
        })
    }

    /// The free place that is farthest from a landing, so that nobody must get past those who have boarded.
    fn free_place(&self, own: Member, landing: Vec3, claimed: &[(Vec3, f32)], crowd: &mut Crowd) -> Option<Vec3> {
        let world = |place: Vec3| self.pose.point(place).with_y(landing.y);
        let is_free = |&place: &Vec3| {
            let is_apart = |other: Vec3, radius: f32| other.xz().distance(world(place).xz()) >= own.radius + radius;
            claimed.iter().all(|&(other, radius)| is_apart(world(other), radius))
                && crowd
                    .around(Member::new(own.id, world(place), own.radius, own.height), 0.0)
                    .all(|(_, other)| other.velocity != Vec2::ZERO || is_apart(other.position, other.radius))
        };
        let distance = |place: &Vec3| world(*place).distance_squared(landing);
        self.places(own.radius).filter(is_free).max_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Whether it stands at a stop, as far as a passenger can tell.
    fn is_at(&self, stop: usize, who: ObjectId, store: &ActorStore) -> bool {
        self.is_still && self.def.stops.get(stop).is_some_and(|stop| store.holds(self.owner, &stop.when, Some(who)))
    }

    /// Takes a passenger who is past waiting on to its next stage, if the deck or the time calls for that.
    fn advance(&self, passenger: &mut Passenger<'_>, store: &ActorStore, tick: Tick) {
        let ([from, to], id, feet) = (passenger.stops(), passenger.id(), passenger.member.position);
        let (is_at, is_held) = (|stop: usize| self.is_at(stop, id, store), self.holds(&passenger.member));
        let is_aboard = self.depth(feet) > 0.0 && self.is_level_with(feet);
        let Some(transit) = &mut passenger.agent.transit else { return };
        transit.boarded.take_if(|_| !self.is_still);
        let is_late = transit.boarded.is_some_and(|boarded| tick - boarded > ticks(store, BOARDING));
        let next = match transit.stage {
            Stage::Riding if is_at(to) => passenger.agent.goal.map(|_| Stage::Leaving),
            // It has had to make way for those who get on or off, or has not got in in time.
            Stage::Riding | Stage::Boarding(_) if self.is_still && is_late && !is_held => Some(Stage::Waiting),
            Stage::Riding if self.is_still && !is_held => {
                let Some(stop) = (0..self.def.stops.len()).find(|&stop| is_at(stop)) else { return };
                let middle = self.pose.point(self.def.bounds.center()).with_y(feet.y);
                (transit.hop.ends[0], transit.hop.points[0]) = (stop as u32, feet);
                transit.boarded.get_or_insert(tick);
                Some(Stage::Boarding(self.pose.local_point(feet.move_towards(middle, passenger.member.radius))))
            }
            Stage::Boarding(_) if is_late || !is_at(from) => is_aboard.then_some(Stage::Riding),
            Stage::Leaving if !is_at(to) => is_aboard.then_some(Stage::Riding),
            _ => return,
        };
        passenger.agent.enter(next);
    }

    /// Gives places to those who have waited longest at the stop that it is at.
    fn board(&self, passengers: &mut [Passenger<'_>], store: &ActorStore, crowd: &mut Crowd, tick: Tick) {
        let claim = |passenger: &Passenger<'_>| match passenger.agent.stage()? {
            Stage::Boarding(place) => Some((*place, passenger.member.radius)),
            Stage::Riding => Some((self.pose.local_point(passenger.member.position), passenger.member.radius)),
            _ => None,
        };
        let mut claimed: Vec<_> = passengers.iter().filter_map(claim).collect();
        let narrowest = passengers.iter().map(|passenger| passenger.member.radius).fold(f32::MAX, f32::min);
        let (room, is_empty) = (self.places(narrowest).count(), claimed.is_empty());
        let may_board = |one: &&mut Passenger<'_>| {
            // One that was too late tries again only if the lift would otherwise go nowhere.
            let is_waiting =
                |transit: &Transit| matches!(transit.stage, Stage::Waiting) && (transit.boarded.is_none() || is_empty);
            one.agent.transit.as_deref().is_some_and(is_waiting) && self.is_at(one.stops()[0], one.id(), store)
        };
        let mut boarders: Vec<_> =
            passengers.iter_mut().filter(may_board).take(room.saturating_sub(claimed.len())).collect();
        // Those who are nearest go in first, and so farthest.
        boarders.sort_by(|a, b| self.depth(b.member.position).total_cmp(&self.depth(a.member.position)));
        for boarder in boarders {
            let Some(transit) = &mut boarder.agent.transit else { continue };
            if let Some(place) = self.free_place(boarder.member, transit.hop.points[0], &claimed, crowd) {
                claimed.push((place, boarder.member.radius));
                transit.boarded = Some(tick);
                boarder.agent.enter(Some(Stage::Boarding(place)));
            }
        }
    }

    /// Lets passengers off and on. Once they have done, it gives a verb that is to be run, and for whom.
    ///
    /// `passengers` are in the order in which they came.
    pub fn serve(
        &self,
        passengers: &mut [Passenger<'_>],
        store: &ActorStore,
        crowd: &mut Crowd,
        tick: Tick,
    ) -> Option<(&'a Name, ObjectId)> {
        for passenger in passengers.iter_mut() {
            self.advance(passenger, store, tick);
        }
        if passengers.iter().any(|passenger| matches!(passenger.agent.stage(), Some(Stage::Leaving))) {
            return None;
        }
        self.board(passengers, store, crowd, tick);
        let is_boarding =
            passengers.iter().any(|passenger| matches!(passenger.agent.stage(), Some(Stage::Boarding(_))));
        if is_boarding || !self.is_still || self.is_called() || self.is_being_left(passengers, crowd) {
            return None;
        }
        let call = |passenger: &Passenger<'_>| {
            let stop = match passenger.agent.stage()? {
                Stage::Riding => passenger.stops()[1],
                _ => passenger.stops()[0],
            };
            let verb = self.def.stops.get(stop)?.call.as_ref().filter(|_| !self.is_at(stop, passenger.id(), store))?;
            store.could_start(self.owner, verb, Some(passenger.id())).then_some((verb, passenger.id()))
        };
        // Riders go first, since a lift that went back for others would never leave a busy stop.
        let (riders, others): (Vec<_>, Vec<_>) =
            passengers.iter().partition(|one| matches!(one.agent.stage(), Some(Stage::Riding)));
        if riders.is_empty() { others } else { riders }.into_iter().find_map(call)
    }
}

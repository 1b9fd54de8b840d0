//! Steers agents around each other and around characters.
//!
//! Agents choose in turn, each seeing the choices before its own, so two that meet never both swerve the same way.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use cuework_config::NodeIndex;
use glam::{Vec2, Vec3, Vec3Swizzles};
use smallvec::SmallVec;
use wide::f32x8;

use super::State;
use super::lattice::Lattice;
use crate::physics::Physics;

/// Seconds ahead in which a collision counts.
const HORIZON: f32 = 1.2;
/// The most others that one agent minds.
const MAX_NEIGHBOURS: usize = 6;
/// The turns that are tried, in degrees. The right comes first, and wins a tie.
const TURNS: [f32; 13] = [0.0, 10.0, -10.0, 22.0, -22.0, 38.0, -38.0, 58.0, -58.0, 82.0, -82.0, 110.0, -110.0];

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub id: ObjectId,
    pub position: Vec3,
    pub velocity: Vec2,
    pub rests_at: Option<Vec3>,
}

/// Everyone who takes up room, agents first and in their order. It is gathered anew in each step.
#[derive(Default)]
pub(super) struct Crowd {
    pub members: Vec<Member>,
    /// Where the members that are switched on stood as the step began.
    present: Vec<(Vec3, u32)>,
    lattice: Lattice,
    found: Vec<u32>,
    /// Each of [`TURNS`] as a cosine and sine.
    turns: Vec<Vec2>,
}

pub(super) type Neighbours = SmallVec<[Member; MAX_NEIGHBOURS]>;

impl Crowd {
    pub fn gather(&mut self, store: &ActorStore, state: &State, physics: Option<&Physics>) {
        if self.turns.is_empty() {
            self.turns = TURNS.map(|degrees| Vec2::from_angle(degrees.to_radians())).to_vec();
        }
        self.members.clear();
        self.present.clear();
        for (&id, agent) in &state.agents {
            let position = store.get(id).map_or(Vec3::ZERO, |owner| owner.world(NodeIndex::ROOT).position);
            self.add(store, Member { id, position, velocity: agent.velocity.xz(), rests_at: agent.rests_at });
        }
        for (id, position, velocity) in physics.into_iter().flat_map(Physics::characters) {
            if !state.agents.contains_key(&id) {
                self.add(store, Member { id, position, velocity: velocity.xz(), rests_at: None });
            }
        }
        self.lattice.fill(&self.present);
    }

    fn add(&mut self, store: &ActorStore, member: Member) {
        if store.get(member.id).is_some_and(|owner| owner.is_enabled(NodeIndex::ROOT)) {
            self.present.push((member.position, self.members.len() as u32));
        }
        self.members.push(member);
    }

    /// The nearest others that a member at `speed` could meet, on its own storey.
    pub fn neighbours(&mut self, index: usize, speed: f32, spacing: f32, height: f32) -> Neighbours {
        let (own, reach) = (self.members[index].position, spacing + speed * HORIZON);
        let reach = Vec3::new(reach, height, reach);
        self.lattice.within(own - reach, own + reach, &mut self.found);
        // A distance's bits order as it does, so with the index below them the nearest are kept by `min` alone.
        let mut nearest = [u64::MAX; MAX_NEIGHBOURS];
        for &other in &self.found {
            let distance = self.members[other as usize].position.distance_squared(own);
            let key = u64::from(distance.to_bits()) << 32 | u64::from(other);
            let mut carried = if other as usize == index { u64::MAX } else { key };
            for kept in &mut nearest {
                (*kept, carried) = (carried.min(*kept), carried.max(*kept));
            }
        }
        nearest.iter().take_while(|&&key| key != u64::MAX).map(|&key| self.members[key as u32 as usize]).collect()
    }

    /// The velocity nearest to `wanted` that keeps `spacing` from the neighbours for `seconds`, as far as one does.
    pub fn steer(&self, own: Vec2, wanted: Vec2, seconds: f32, spacing: f32, neighbours: &[Member]) -> Vec2 {
        let threats = Threats::new(own, spacing, neighbours);
        let danger = |velocity: Vec2| {
            let time = threats.time_to_meet(velocity);
            if time < seconds.min(HORIZON) { 0.3 + 0.25 / (time + 0.05) } else { 0.0 }
        };
        if wanted == Vec2::ZERO || danger(wanted) == 0.0 {
            return wanted;
        }
        let choices = [1.0, 0.5]
            .into_iter()
            .flat_map(|pace| self.turns.iter().map(move |turn| turn.rotate(wanted) * pace))
            .chain([Vec2::ZERO]);
        // Standing still is dear, or two that meet in a doorway would both wait.
        let cost = |velocity: Vec2| {
            danger(velocity)
                + velocity.distance(wanted) / wanted.length()
                + if velocity == Vec2::ZERO { 0.6 } else { 0.0 }
        };
        choices
            .map(|velocity| (cost(velocity), velocity))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(wanted, |(_, velocity)| velocity)
    }
}

/// The neighbours, one in each lane. The other lanes are at no offset, so nothing closes on them.
struct Threats {
    offset: [f32x8; 2],
    velocity: [f32x8; 2],
    /// The squared distance less the squared spacing.
    gap: f32x8,
}

impl Threats {
    fn new(own: Vec2, spacing: f32, neighbours: &[Member]) -> Self {
        let mut lanes = [[0.0; 8]; 4];
        for (lane, other) in neighbours.iter().enumerate() {
            (lanes[0][lane], lanes[1][lane]) = (other.position.xz() - own).into();
            (lanes[2][lane], lanes[3][lane]) = other.velocity.into();
        }
        let [x, y, along_x, along_y] = lanes.map(f32x8::from);
        Self { offset: [x, y], velocity: [along_x, along_y], gap: x * x + y * y - spacing * spacing }
    }

    /// When the first of them comes within the spacing of someone at `velocity`. It is infinite if none does.
    fn time_to_meet(&self, velocity: Vec2) -> f32 {
        let (x, y) = (velocity.x - self.velocity[0], velocity.y - self.velocity[1]);
        let (closing, squared_speed) = (self.offset[0] * x + self.offset[1] * y, x * x + y * y);
        let discriminant = closing * closing - squared_speed * self.gap;
        let meets = closing.simd_gt(f32x8::ZERO) & discriminant.simd_gt(f32x8::ZERO);
        let times = meets.select((closing - discriminant.sqrt()) / squared_speed, f32x8::splat(f32::INFINITY));
        times.to_array().into_iter().fold(f32::INFINITY, f32::min).max(0.0)
    }
}

/// `motion`, less whatever would take it nearer than `least` to a neighbour.
pub(super) fn keep_clear(own: Vec2, mut motion: Vec2, least: f32, neighbours: &[Member]) -> Vec2 {
    for other in neighbours {
        let (towards, distance) = (other.position.xz() - own).normalize_and_length();
        motion -= towards * (motion.dot(towards) - (distance - least).max(0.0)).max(0.0) * f32::from(distance > 0.0);
    }
    motion
}

//! Steers agents around each other and around characters.
//!
//! Agents choose in turn, each seeing the choices before its own, so two that meet never both swerve the same way.

use cuework_actors::runtime::{Grid, ObjectId, Stage};
use cuework_config::{Bounds, NodeIndex};
use glam::{Vec2, Vec3, Vec3Swizzles};
use smallvec::SmallVec;

use super::State;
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
    index: Grid<usize>,
    indexed: usize,
    /// Each of [`TURNS`] as a cosine and sine.
    turns: Vec<Vec2>,
}

pub(super) type Neighbours = SmallVec<[Member; MAX_NEIGHBOURS]>;

impl Crowd {
    pub fn gather(&mut self, stage: &Stage, state: &State, physics: Option<&Physics>) {
        self.turns = TURNS.map(|degrees| Vec2::from_angle(degrees.to_radians())).to_vec();
        self.members.clear();
        self.members.extend(state.agents.iter().map(|(&id, agent)| {
            let position = stage.get(id).map_or(Vec3::ZERO, |owner| owner.world(NodeIndex::ROOT).position);
            Member { id, position, velocity: agent.velocity.xz(), rests_at: agent.rests_at }
        }));
        let others =
            physics.into_iter().flat_map(Physics::characters).filter(|(id, ..)| !state.agents.contains_key(id));
        self.members.extend(others.map(|(id, position, velocity)| Member {
            id,
            position,
            velocity: velocity.xz(),
            rests_at: None,
        }));
        for index in 0..self.members.len().max(self.indexed) {
            match self
                .members
                .get(index)
                .filter(|member| stage.get(member.id).is_some_and(|owner| owner.is_enabled(NodeIndex::ROOT)))
            {
                Some(member) => self.index.put(index, Bounds::around(member.position, Vec3::ZERO)),
                None => self.index.remove(index),
            };
        }
        self.indexed = self.members.len();
    }

    /// The nearest others that a member at `speed` could meet, on its own storey.
    pub fn neighbours(&self, index: usize, speed: f32, spacing: f32, height: f32) -> Neighbours {
        let (own, reach) = (self.members[index].position, spacing + speed * HORIZON);
        let mut near: SmallVec<[(f32, usize); 32]> = SmallVec::new();
        self.index.near(Bounds::around(own, Vec3::new(reach, height, reach)), |other, _| {
            near.extend((other != index).then(|| (self.members[other].position.distance_squared(own), other)));
        });
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        near.iter().take(MAX_NEIGHBOURS).map(|&(_, other)| self.members[other]).collect()
    }

    /// The velocity nearest to `wanted` that keeps `spacing` from the neighbours for `seconds`, as far as one does.
    pub fn steer(&self, own: Vec2, wanted: Vec2, seconds: f32, spacing: f32, neighbours: &[Member]) -> Vec2 {
        let danger = |velocity: Vec2| {
            let times = neighbours
                .iter()
                .filter_map(|other| time_to_meet(other.position.xz() - own, velocity - other.velocity, spacing));
            times.filter(|&time| time < seconds.min(HORIZON)).map(|time| 0.3 + 0.25 / (time + 0.05)).fold(0.0, f32::max)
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

/// When something at `offset`, approached at `velocity`, comes within `spacing`.
fn time_to_meet(offset: Vec2, velocity: Vec2, spacing: f32) -> Option<f32> {
    let (closing, gap) = (offset.dot(velocity), offset.length_squared() - spacing * spacing);
    let discriminant = closing * closing - velocity.length_squared() * gap;
    (closing > 0.0 && discriminant > 0.0)
        .then(|| ((closing - discriminant.sqrt()) / velocity.length_squared()).max(0.0))
}

/// `motion`, less whatever would take it nearer than `least` to a neighbour.
pub(super) fn keep_clear(own: Vec2, mut motion: Vec2, least: f32, neighbours: &[Member]) -> Vec2 {
    for other in neighbours {
        let (towards, distance) = (other.position.xz() - own).normalize_and_length();
        motion -= towards * (motion.dot(towards) - (distance - least).max(0.0)).max(0.0) * f32::from(distance > 0.0);
    }
    motion
}

//! Walkers that follow routes, around each other and through the same doors.
//!
//! Three things keep them going. In the open, each picks a velocity that misses its neighbours. Where two cannot pass, they
//! take turns by direction. And whoever is in the way of one who ranks higher steps aside or backs off, and takes on that
//! rank to clear its own way.
//!
//! Walkers choose in order, each seeing the choices before its own, so two that meet never both swerve the same way.

mod giving_way;
mod lattice;
mod narrows;
mod route;
mod steering;
mod turns;
mod walker;

use glam::{Vec2, Vec3, Vec3Swizzles};
use smallvec::SmallVec;

use giving_way::{Push, Rank};
use lattice::Lattice;
pub use route::{Leg, Route};
pub use walker::{Hindrance, Task, Urgency, Walker};

/// Seconds ahead in which a collision counts.
const HORIZON: f32 = 1.2;
/// The most others that one walker minds.
const MAX_NEIGHBOURS: usize = 6;

/// Someone who takes up room.
#[derive(Clone, Copy, Default)]
pub struct Member {
    /// Whose it is.
    pub id: u32,
    /// Of its feet.
    pub position: Vec3,
    /// Seen from above.
    pub velocity: Vec2,
    /// Two keep the sum of theirs apart.
    pub radius: f32,
    /// Two whose heights do not overlap pass over each other.
    pub height: f32,
    /// Whether it is on its way somewhere.
    pub is_walking: bool,
    /// The goal that it rests at, so that others with that goal can gather around it.
    pub rests_at: Option<Vec3>,
    /// The rest is of its [`Walker`], if it has one.
    stuck: f32,
    rank: Rank,
    push: Option<Push>,
    takes_turns: bool,
}

/// The nearest members, as their numbers in the crowd.
pub type Neighbours = SmallVec<[u32; MAX_NEIGHBOURS]>;

/// Everyone who takes up room. It is gathered anew in each step, and holds nothing over.
#[derive(Default)]
pub struct Crowd {
    /// Walkers first, by their ids.
    pub members: Vec<Member>,
    walkers: usize,
    /// Where the members that take up room stood as the step began.
    present: Vec<(Vec3, u32)>,
    widest: f32,
    tallest: f32,
    lattice: Lattice,
    /// For each member, the one of highest rank that it is in the way of, as the step began.
    pushers: Vec<Option<u32>>,
    /// Scratch for what the lattice finds.
    found: Vec<u32>,
}

impl Member {
    /// Someone who stands still.
    #[inline]
    pub fn new(id: u32, position: Vec3, radius: f32, height: f32) -> Self {
        Self { id, position, radius, height, ..Self::default() }
    }

    #[inline]
    fn flat(&self) -> Vec2 {
        self.position.xz()
    }

    fn is_level_with(&self, other: &Self) -> bool {
        self.position.y < other.position.y + other.height && other.position.y < self.position.y + self.height
    }
}

impl Crowd {
    /// Begins a step with no members.
    pub fn clear(&mut self) {
        self.members.clear();
        self.present.clear();
        (self.walkers, self.widest, self.tallest) = (0, 0.0, 0.0);
    }

    /// Adds a member. One that is not present takes up no room.
    #[inline]
    pub fn add(&mut self, mut member: Member, walker: Option<&Walker>, is_present: bool) {
        if let Some(walker) = walker {
            debug_assert!(
                self.members.last().is_none_or(|last| last.id < member.id) && self.walkers == self.members.len()
            );
            walker.show(&mut member);
            self.walkers += 1;
        }
        if is_present {
            self.present.push((member.position, self.members.len() as u32));
            (self.widest, self.tallest) = (self.widest.max(member.radius), self.tallest.max(member.height));
        }
        self.members.push(member);
    }

    /// Indexes the members, once they have all been added.
    pub fn close(&mut self) {
        self.lattice.fill(&self.present);
        self.find_pushers();
    }

    /// Whether a member is in the way of someone who presses on.
    #[inline]
    pub fn is_pushed(&self, index: usize) -> bool {
        self.pushers[index].is_some()
    }

    fn walker(&self, id: u32) -> Option<&Member> {
        Some(&self.members[self.members[..self.walkers].binary_search_by_key(&id, |member| member.id).ok()?])
    }

    /// The others on the storey of `own` who may be within `reach` of touching it, in no useful order.
    pub fn around(&mut self, own: Member, reach: f32) -> impl Iterator<Item = (u32, &Member)> {
        let reach = own.radius + self.widest + reach;
        let (below, above) = (Vec3::new(reach, self.tallest, reach), Vec3::new(reach, own.height, reach));
        self.lattice.within(own.position - below, own.position + above, &mut self.found);
        let found = self.found.iter().map(|&number| (number, &self.members[number as usize]));
        found.filter(move |(_, other)| other.id != own.id && own.is_level_with(other))
    }

    /// The nearest others that a member at `speed` could meet.
    pub fn neighbours(&mut self, index: usize, speed: f32) -> Neighbours {
        let own = self.members[index];
        let (reach, height) = (own.radius + self.widest + speed * HORIZON, self.tallest);
        // A distance's bits order as it does, so with the number below them the nearest are kept by `min` alone.
        let (mut nearest, mut near, mut count) = ([u64::MAX; MAX_NEIGHBOURS], [0; 32], 0);
        let mut keep = |keys: &[u64]| {
            for mut carried in keys.iter().copied() {
                for kept in &mut nearest {
                    (*kept, carried) = (carried.min(*kept), carried.max(*kept));
                }
            }
        };
        // Whether one is near cannot be foreseen, so they are listed without a branch.
        self.lattice.scan(own.position - reach, own.position + reach, |point, number| {
            let distance = point.xz().distance_squared(own.flat());
            let is_near =
                (distance < reach * reach) & ((point.y - own.position.y).abs() < height) & (number as usize != index);
            near[count] = u64::from(distance.to_bits()) << 32 | u64::from(number);
            count += usize::from(is_near);
            if count == near.len() {
                keep(&near[..std::mem::take(&mut count)]);
            }
        });
        keep(&near[..count]);
        let mut found = Neighbours::new();
        for number in nearest.iter().take_while(|&&key| key != u64::MAX).map(|&key| key as u32) {
            if own.is_level_with(&self.members[number as usize]) {
                found.push(number);
            }
        }
        found
    }
}

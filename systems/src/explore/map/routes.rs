//! Walks within one region of a map.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec3, Vec3Swizzles};

use super::{Map, NONE, Spot, StandId};

/// How near to the middle of another character or a loose body a walk passes only if it must.
const BERTH: f32 = 0.85;
/// The most stands that one straight stretch is looked for among.
const LONGEST_STRETCH: usize = 48;

/// A corner of a route.
#[derive(Clone, Copy)]
pub(in crate::explore) struct Waypoint {
    pub spot: Spot,
    /// Whether the way there is crouched.
    pub is_low: bool,
}

/// How each stand of a region is got to.
pub(in crate::explore) struct Travel {
    /// The metres at full speed that it is as good as, and the stand before it.
    ways: Vec<(f32, u32)>,
}

impl Travel {
    /// Nothing for a stand that is out of reach.
    pub fn metres(&self, stand: StandId) -> Option<f32> {
        Some(self.ways[stand].0).filter(|metres| metres.is_finite())
    }

    /// The way to a stand, from its end.
    pub fn back_from(&self, stand: StandId) -> impl Iterator<Item = StandId> {
        std::iter::successors(Some(stand), |&stand| {
            Some(self.ways[stand].1).filter(|&before| before != NONE).map(|before| before as usize)
        })
    }
}

fn is_crowded(point: Vec3, crowd: &[Vec3]) -> bool {
    crowd.iter().any(|other| other.xz().distance(point.xz()) < BERTH && (other.y - point.y).abs() < 1.5)
}

impl Map {
    /// The quickest ways from any of `sources` that no sensor notices. With a `goal`, the search ends there.
    pub fn travel(&self, sources: &[StandId], goal: Option<StandId>, crowd: &[Vec3]) -> Travel {
        let (mut ways, mut queue) = (vec![(f32::INFINITY, NONE); self.stands.len()], BinaryHeap::new());
        let ahead = |stand: StandId| goal.map_or(0.0, |goal| self.feet(goal).distance(self.feet(stand)));
        for &source in sources {
            ways[source].0 = 0.0;
            // The bits of a float that is not negative are in its order.
            queue.push(Reverse((ahead(source).to_bits(), source)));
        }
        while let Some(Reverse((estimate, stand))) = queue.pop().filter(|next| Some(next.0.1) != goal) {
            let (metres, region) = (ways[stand].0, self.area_of(stand).region);
            if f32::from_bits(estimate) > metres + ahead(stand) + 1e-3 {
                continue;
            }
            for next in self.neighbours(stand).filter(|&next| self.area_of(next).region == region) {
                let hold = &self.stands[next].hold;
                let slowness = if hold.is_low { self.gait.sprint_speed / self.gait.crouch_speed.max(0.1) } else { 1.0 };
                // These choose the route, and take no time.
                let dislike = if goal.is_some() {
                    0.3 * self.discomfort(next) + 6.0 * f32::from(is_crowded(hold.feet, crowd))
                } else {
                    0.0
                };
                let total = metres + self.feet(stand).distance(hold.feet) * (slowness + dislike);
                if total < ways[next].0 {
                    ways[next] = (total, stand as u32);
                    queue.push(Reverse(((total + ahead(next)).to_bits(), next)));
                }
            }
        }
        Travel { ways }
    }

    /// Whether the line between two stands is well inside their region.
    fn is_straight(&self, from: StandId, to: StandId, crowd: &[Vec3]) -> bool {
        let ([start, end], region) = ([from, to].map(|stand| self.feet(stand)), self.area_of(from).region);
        let (steps, mut height) = ((start.distance(end) / self.cell * 2.0).ceil(), start.y);
        let climb = self.gait.figure.map_or(0.0, |figure| figure.step);
        let is_safe = |stand: StandId| {
            let is_surrounded = || {
                self.stands[stand].links[..8]
                    .iter()
                    .all(|&link| link != NONE && self.area_of(link as usize).region == region)
            };
            let (own, is_end) = (&self.stands[stand], stand == from || stand == to);
            !own.hold.is_steep
                && !own.hold.is_low
                && self.area_of(stand).region == region
                && (is_end || (own.hold.is_clear && (own.is_inner || is_surrounded())))
        };
        let passes = (1..steps as u32).all(|step| {
            let point = start.lerp(end, step as f32 / steps);
            let stand =
                self.column(self.column_at(point.xz())).0.find(|&stand| (self.feet(stand).y - height).abs() <= climb);
            height = stand.map_or(height, |stand| self.feet(stand).y);
            stand.is_some_and(is_safe) && !is_crowded(point, crowd)
        });
        passes && (height - end.y).abs() <= climb
    }

    /// The corners of a walk between two stands of one region, without the first. `crowd` is what it keeps away from.
    pub fn route(&self, from: StandId, to: StandId, crowd: &[Vec3]) -> Option<Vec<Waypoint>> {
        let travel = self.travel(&[from], Some(to), crowd);
        travel.metres(to)?;
        let mut stands: Vec<_> = travel.back_from(to).collect();
        stands.reverse();
        let (mut route, mut at) = (Vec::new(), 0);
        while at + 1 < stands.len() {
            let last = (at + LONGEST_STRETCH).min(stands.len() - 1);
            let next =
                (at + 2..=last).rfind(|&next| self.is_straight(stands[at], stands[next], crowd)).unwrap_or(at + 1);
            let is_low = stands[at..stands.len().min(next + 3)].iter().any(|&stand| self.stands[stand].hold.is_low);
            route.push(Waypoint { spot: self.spot(stands[next]), is_low });
            at = next;
        }
        Some(route)
    }
}

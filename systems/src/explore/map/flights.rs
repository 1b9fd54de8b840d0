//! The jumps and drops that may lead out of a region. They err towards too many, since each is then tried for real.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{Map, NONE, StandId};

/// The directions that are tried from each stand at a border.
const HEADINGS: usize = 16;
/// How many flights to one region are kept, in case the first meets something that the map does not show.
const TRIES: usize = 3;
/// The farthest that a flight is followed, in metres.
const FARTHEST: f32 = 40.0;

/// A way through the air.
#[derive(Clone, Copy)]
pub(in crate::explore) struct Flight {
    pub from: StandId,
    /// Nothing if it leads out of the level.
    pub to: Option<StandId>,
    /// Where to steer for.
    pub aim: Vec3,
    pub jumps: bool,
    /// Whether there is no floor ahead of where it sets out, so that it jumps as late as it can.
    pub is_from_edge: bool,
    /// Less is surer.
    risk: f32,
}

impl Map {
    /// The jumps and drops from a region to those that it does not border on.
    pub fn flights(&self, region: u32) -> &[Flight] {
        self.areas[region as usize].flights.get_or_init(|| self.flights_from(region, 0.0))
    }

    /// The jumps to higher regions that only a step of the height `lift` allows, which must be the same in every call.
    pub fn stepped_flights(&self, region: u32, lift: f32) -> &[Flight] {
        self.areas[region as usize].stepped_flights.get_or_init(|| {
            let target = |flight: &Flight| flight.to.map(|to| self.area_of(to).island);
            let is_new = |flight: &Flight| {
                let is_known = target(flight) == Some(self.areas[region as usize].island)
                    || self.flights(region).iter().any(|known| target(known) == target(flight));
                flight.aim.y > self.feet(flight.from).y + 0.1 && !is_known
            };
            self.flights_from(region, lift).into_iter().filter(is_new).collect()
        })
    }

    /// The flights of one who sets out from `lift` above each stand.
    fn flights_from(&self, region: u32, lift: f32) -> Vec<Flight> {
        let (mut is_near, mut found) = (vec![false; self.areas.len()], BTreeMap::<_, Vec<Flight>>::new());
        is_near[region as usize] = true;
        for &next in self.region(region).flat_map(|area| &area.neighbours) {
            is_near[self.areas[next as usize].region as usize] = true;
        }
        let stands = self
            .region(region)
            .flat_map(|area| &area.stands)
            .filter(|_| self.gait.needs_floor && self.gait.speed > 0.0);
        for &from in stands.filter(|&&stand| !self.stands[stand].is_inner) {
            let goes_on = |slot: usize| {
                let link = self.stands[from].links[slot % 8];
                link != NONE && self.area_of(link as usize).region == region
            };
            for heading in (0..HEADINGS).filter(|heading| !(goes_on(heading / 2) && goes_on(heading.div_ceil(2)))) {
                let (sine, cosine) = libm::sincosf(heading as f32 * std::f32::consts::TAU / HEADINGS as f32);
                self.fly(from, Vec2::new(cosine, sine), lift, region, |flight| {
                    let target = flight.to.map(|to| self.area_of(to).region);
                    if target.is_none_or(|target| !is_near[target as usize]) {
                        self.keep(found.entry(target).or_default(), flight);
                    }
                });
            }
        }
        found.into_values().flatten().collect()
    }

    /// Adds a flight to the best few, which set out from different places.
    fn keep(&self, best: &mut Vec<Flight>, flight: Flight) {
        let is_rival = |other: &Flight| {
            other.jumps == flight.jumps && self.feet(other.from).distance(self.feet(flight.from)) < 1.5
        };
        if !best.iter().any(|other| is_rival(other) && other.risk <= flight.risk) {
            best.retain(|other| !is_rival(other));
            best.insert(best.partition_point(|other| other.risk <= flight.risk), flight);
            best.truncate(TRIES);
        }
    }

    /// Follows the heights that feet can have along a line from a stand, and gives each place where they could come down.
    fn fly(&self, from: StandId, heading: Vec2, lift: f32, region: u32, mut land: impl FnMut(Flight)) {
        let (gait, start) = (&self.gait, self.feet(from) + Vec3::Y * lift);
        let (radius, height) = gait.figure.map_or((0.0, 0.0), |figure| (figure.radius, figure.height));
        // A capsule hangs over each edge, and its round foot catches one that is a little too high.
        let ceiling = |distance: f32, speed: f32| {
            let time = ((distance - 1.5 * radius).max(0.0) / gait.sprint_speed).max(speed / gait.gravity);
            start.y
                + (speed * time - gait.gravity * time * time / 2.0).min(gait.apex())
                + if speed > 0.0 { radius } else { 0.05 }
        };
        let (mut span, mut last, mut is_from_edge) =
            ([start.y, self.stands[from].hold.top], self.column_at(start.xz()), None);
        for distance in (1..).map(|step| step as f32 * self.cell / 2.0).take_while(|&distance| distance < FARTHEST) {
            let (point, highest) = (start.xz() + heading * distance, ceiling(distance, gait.jump_speed));
            if std::mem::replace(&mut last, self.column_at(point)) == last {
                continue;
            }
            let ((stands, lowest), [low, high]) = (self.column(last), [span[0], span[1].min(highest)]);
            let mut next = [f32::MAX, f32::MIN];
            let mut touch_down = |to: Option<StandId>, aim: Vec3, is_from_edge: bool| {
                let is_drop =
                    low <= start.y + 0.05 && aim.y <= ceiling(distance, 0.0) && distance < 1.2 && aim.y < start.y;
                let unease = to.map_or(0.0, |to| self.discomfort(to)) * 0.2 + f32::from(self.stands[from].hold.is_low);
                let risk = distance + unease + (aim.y - start.y).max(0.0) + if is_drop { 0.0 } else { 1.0 };
                if (is_drop || gait.jump_speed > 0.0) && (distance >= 1.7 * radius || aim.y > start.y) {
                    land(Flight { from, to, aim, jumps: !is_drop, is_from_edge, risk });
                }
            };
            for stand in stands {
                let hold = &self.stands[stand].hold;
                if hold.feet.y <= high && hold.top >= low {
                    next = [next[0].min(hold.feet.y), next[1].max(hold.top)];
                    let is_own = !hold.is_steep && self.area_of(stand).region == region;
                    if is_own && distance > 3.0 * self.cell && hold.feet.y >= start.y - 0.05 {
                        // A later stand is a better start.
                        return;
                    }
                    let is_gap = *is_from_edge.get_or_insert(hold.feet.y < start.y - 0.5);
                    if !hold.is_steep {
                        touch_down(Some(stand), hold.feet, is_gap);
                    }
                }
            }
            if lowest - height >= low && low <= high {
                next = [f32::MIN, next[1].max(lowest - height)];
                let beyond = point + heading * radius;
                touch_down(None, Vec3::new(beyond.x, start.y - 1.0, beyond.y), *is_from_edge.get_or_insert(true));
            }
            if next[0] > next[1] || highest < self.bottom {
                return;
            }
            span = next;
        }
    }
}

//! Has those who come to a narrow stretch from its two ends take turns.

use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::lattice::Lattice;
use super::narrows::Station;
use super::{Crowd, Walker};

/// Seconds for which more may join those who are going one way, while others wait to come the other.
const PATIENCE: f32 = 4.0;
/// Metres within which two stations are the same place.
const SAME_PLACE: f32 = 0.45;

/// How a walker stands with the next narrow stretch of its route.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Turn {
    /// It has asked at this tick, and has been told whom to wait for, if it has had an answer.
    Waiting(u64, Option<u32>),
    /// It may go, with all who have since this tick.
    Going(u64),
    /// It goes whoever is coming, since it could not back off any farther.
    Escaping,
}

/// What others have claimed of a stretch.
#[derive(Default)]
struct Traffic {
    /// The least id of those who are coming the other way, or else waiting to.
    oncoming: Option<u32>,
    waiting: Option<u32>,
    /// Since when some have been going the same way.
    since: Option<u64>,
}

fn least<T: Ord + Copy>(known: Option<T>, other: T) -> Option<T> {
    Some(known.map_or(other, |known| known.min(other)))
}

impl Crowd {
    /// Answers the walkers who are waiting for a turn. Each comes with its number in the crowd.
    pub fn give_turns<'a>(&mut self, walkers: impl Iterator<Item = (usize, &'a mut Walker)>, tick: u64, seconds: f32) {
        let mut walkers: Vec<_> = walkers.filter(|(_, walker)| walker.turn.is_some()).collect();
        if !walkers.iter().any(|(_, walker)| matches!(walker.turn, Some(Turn::Waiting(..)))) {
            return;
        }
        let (mut stations, mut askers) = (Vec::<(usize, Station)>::new(), Vec::new());
        for (number, (index, walker)) in walkers.iter().enumerate() {
            let Some((route, narrows)) = walker.route.as_ref().and_then(|route| Some((route, route.narrows.front()?)))
            else {
                continue;
            };
            let (left, first) = (route.leg(self.members[*index].flat()).left, stations.len());
            stations
                .extend(narrows.0.iter().filter(|station| station.left < left + 1.0).map(|&station| (number, station)));
            if let Some(Turn::Waiting(since, _)) = walker.turn {
                // Those who are in it already go first, and then those who have waited longest.
                askers.push(((left > narrows.entry(), since, number), first..stations.len()));
            }
        }
        askers.sort_unstable_by_key(|asker| asker.0);
        let mut lattice = Lattice::default();
        lattice.fill(&(0..).zip(&stations).map(|(key, (_, station))| (station.middle, key)).collect::<Vec<_>>());

        for ((is_outside, since, number), own) in askers {
            let mut traffic = Traffic::default();
            for (_, station) in &stations[own] {
                let reach = Vec3::new(SAME_PLACE, self.members[walkers[number].0].height / 2.0, SAME_PLACE);
                lattice.within(station.middle - reach, station.middle + reach, &mut self.found);
                for &(other, theirs) in self.found.iter().map(|&key| &stations[key as usize]) {
                    if other == number || theirs.middle.xz().distance(station.middle.xz()) > SAME_PLACE {
                        continue;
                    }
                    let id = self.members[walkers[other].0].id;
                    match (walkers[other].1.turn, theirs.heading.dot(station.heading)) {
                        (Some(Turn::Going(_) | Turn::Escaping), ..-0.3) => {
                            traffic.oncoming = least(traffic.oncoming, id)
                        }
                        (Some(Turn::Waiting(..)), ..-0.3) => traffic.waiting = least(traffic.waiting, id),
                        (Some(Turn::Going(since)), 0.3..) => traffic.since = least(traffic.since, since),
                        _ => {}
                    }
                }
            }
            let has_had_its_time = traffic.since.is_some_and(|since| (tick - since) as f32 * seconds > PATIENCE);
            walkers[number].1.turn =
                Some(match traffic.oncoming.or(traffic.waiting.filter(|_| is_outside && has_had_its_time)) {
                    Some(other) => Turn::Waiting(since, Some(other)),
                    None => Turn::Going(traffic.since.unwrap_or(tick)),
                });
        }
    }
}

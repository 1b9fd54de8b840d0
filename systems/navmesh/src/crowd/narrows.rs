//! Finds the stretches of a route on which two cannot pass each other, such as doorways.

use std::collections::VecDeque;

use glam::{DVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Navmesh, Spot};

/// Metres that two need, beyond their own width, to pass without trouble.
const ELBOW_ROOM: f64 = 0.2;
/// Metres between the looks at the walls. They are twice as far apart in the open.
const SURVEY: f64 = 0.25;
/// Two stretches that are nearer than this many metres are one, since nobody could wait between them.
const WAITING_ROOM: f32 = 2.0;

/// A place in a narrow stretch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Station {
    /// Half-way between the walls.
    pub middle: Vec3,
    /// Along the walls, the way that the route goes.
    pub heading: Vec2,
    /// Metres from it to the end of the route.
    pub left: f32,
}

/// A narrow stretch, as its stations in order. There is at least one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Narrows(pub Vec<Station>);

impl Narrows {
    /// Metres from where it begins to the end of the route.
    pub fn entry(&self) -> f32 {
        self.0[0].left
    }

    /// Metres from where it ends to the end of the route.
    pub fn exit(&self) -> f32 {
        self.0[self.0.len() - 1].left
    }
}

/// The narrow stretches from `start` through `corners`, each of which comes with the metres from it to the end.
pub(super) fn survey(
    mesh: &Navmesh,
    start: Spot,
    corners: impl Iterator<Item = (Vec2, f32)>,
    radius: f32,
) -> VecDeque<Narrows> {
    let (needed, mut spot, mut found) = (2.0 * f64::from(radius) + ELBOW_ROOM, start, VecDeque::<Narrows>::new());
    let (mut from, mut ahead) = (start.point, 0.0);
    for (corner, left) in corners {
        let (heading, length) = (corner.as_dvec2() - from).normalize_and_length();
        while ahead < length {
            spot = mesh.slide(spot, from + heading * ahead, &|_| true);
            // In a narrow stretch, one wall is within half of what is needed.
            if let Some(spare) = spot.level.map(|(_, room)| f64::from(room) - needed / 2.0).filter(|&spare| spare > 0.0)
            {
                ahead += spare.max(SURVEY);
                continue;
            }
            let [Some(right), Some(other)] = mesh.walls_beside(spot, heading, needed + SURVEY) else {
                ahead += 2.0 * SURVEY;
                continue;
            };
            let walls: [DVec2; 2] = [right, other].map(|wall| wall.nearest(spot.point));
            if walls[0].distance(walls[1]) < needed && right.along.dot(other.along) < -0.5 {
                let station = Station {
                    middle: mesh.polygon(spot.polygon).lift(walls[0].midpoint(walls[1])),
                    heading: (right.along - other.along).normalize().as_vec2(),
                    left: left + (length - ahead) as f32,
                };
                match found.back_mut().filter(|last| last.exit() - station.left < WAITING_ROOM) {
                    Some(last) => last.0.push(station),
                    None => found.push_back(Narrows(vec![station])),
                }
            }
            ahead += SURVEY;
        }
        ahead -= length;
        from = corner.as_dvec2();
        spot = mesh.slide(spot, from, &|_| true);
    }
    found
}

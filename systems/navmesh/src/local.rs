//! Moving and looking about near a spot.

use glam::DVec2;
use smallvec::{SmallVec, smallvec};

use crate::polygon::{Edge, ON_THE_EDGE};
use crate::{Label, Navmesh, Part, Polygon, PolygonId, Spot};

/// The most polygons that one look around takes in.
const MAX_NEAR: usize = 64;
/// The most polygons that one ray crosses.
const MAX_CROSSED: usize = 4_096;

/// Says which areas and shortcuts may be entered.
pub type Gates<'a> = &'a dyn Fn(Label) -> bool;

impl Polygon {
    /// Whether someone who sets out from `home` may enter it. A side of a passage can always be left.
    #[inline]
    pub fn admits(&self, home: &Self, gates: Gates<'_>) -> bool {
        self.areas.iter().all(|&area| (matches!(area.part, Part::Side(_)) && home.areas.contains(&area)) || gates(area))
    }
}

impl Navmesh {
    /// Shows `visit` the polygons that can be reached from a spot within a circle, until it gives false.
    fn flood(
        &self,
        from: Spot,
        (middle, reach): (DVec2, f64),
        gates: Gates<'_>,
        mut visit: impl FnMut(PolygonId, &Polygon) -> bool,
    ) {
        let home = self.polygon(from.polygon);
        let (mut found, mut next): (SmallVec<[_; 16]>, _) = (smallvec![(from.polygon, home)], 0);
        while let Some(&(_, polygon)) = found.get(next).filter(|&&(id, polygon)| next < MAX_NEAR && visit(id, polygon))
        {
            for edge in polygon.edges.iter().filter(|edge| edge.side(middle) <= reach) {
                let Some(across) = edge.across.filter(|&across| found.iter().all(|known| known.0 != across)) else {
                    continue;
                };
                if edge.nearest(middle).distance_squared(middle) <= reach * reach {
                    found.extend(Some((across, self.polygon(across))).filter(|(_, next)| next.admits(home, gates)));
                }
            }
            next += 1;
        }
    }

    /// The spot nearest to `target` that can be reached from `from` without a detour.
    #[inline]
    pub fn slide(&self, from: Spot, target: DVec2, gates: Gates<'_>) -> Spot {
        let level = from.level.map(|(height, room)| (height, room - from.point.distance(target) as f32));
        match level.filter(|&(_, room)| room > 1e-3) {
            Some(_) => Spot { point: target, level, ..from },
            None => self.slide_far(from, target, gates),
        }
    }

    fn slide_far(&self, from: Spot, target: DVec2, gates: Gates<'_>) -> Spot {
        // Most moves end in the same polygon, or go straight into the next.
        let (home, mut id) = (self.polygon(from.polygon), from.polygon);
        let mut polygon = home;
        for _ in 0..2 {
            let room = polygon.room(target);
            if room > ON_THE_EDGE {
                return Spot { polygon: id, point: target, level: polygon.level().map(|height| (height, room as f32)) };
            }
            let next =
                polygon.exit(from.point, target).and_then(|exit| exit.across).map(|next| (next, self.polygon(next)));
            let Some(next) = next.filter(|(_, next)| next.admits(home, gates)) else { break };
            (id, polygon) = next;
        }
        let (circle, mut best) = ((from.point.midpoint(target), from.point.distance(target) / 2.0 + 1e-3), from);
        self.flood(from, circle, gates, |id, polygon| {
            let point = polygon.nearest(target);
            if point.distance_squared(target) < best.point.distance_squared(target) {
                best = Spot::new(id, point);
            }
            best.point != target
        });
        best
    }

    /// Goes straight from a spot towards `target`, and gives the spot at which that or a wall is reached.
    pub fn cast(&self, from: Spot, target: DVec2, gates: Gates<'_>) -> Spot {
        let (home, way) = (self.polygon(from.polygon), target - from.point);
        let (mut id, mut polygon) = (from.polygon, home);
        for _ in 0..MAX_CROSSED {
            let Some(exit) = polygon.exit(from.point, target) else { break };
            if exit.side(target) >= 0.0 {
                return Spot::new(id, target);
            }
            let next = exit.across.map(|across| (across, self.polygon(across)));
            let Some(next) = next.filter(|(_, next)| next.admits(home, gates)) else {
                let aside = |point: DVec2| way.perp_dot(point - from.point);
                let share = aside(exit.from) / (aside(exit.from) - aside(exit.to));
                return Spot::new(id, polygon.nearest(exit.from + (exit.to - exit.from) * share));
            };
            (id, polygon) = next;
        }
        Spot::new(id, polygon.nearest(from.point))
    }

    /// The nearest wall to the right of `heading`, and to its left, within `reach` of a spot.
    pub(crate) fn walls_beside(&self, from: Spot, heading: DVec2, reach: f64) -> [Option<Edge>; 2] {
        let mut nearest = [(reach * reach, None); 2];
        self.flood(from, (from.point, reach), &|_| true, |_, polygon| {
            let is_near = |edge: &&Edge| edge.across.is_none() && (-1e-3..reach).contains(&edge.side(from.point));
            for wall in polygon.edges.iter().filter(is_near) {
                let distance = wall.nearest(from.point).distance_squared(from.point);
                let known = &mut nearest[usize::from(wall.along.dot(heading) < 0.0)];
                if distance < known.0 {
                    *known = (distance, Some(*wall));
                }
            }
            true
        });
        nearest.map(|(_, wall)| wall)
    }
}

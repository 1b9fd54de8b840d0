//! Finds the shortest way over the mesh, at any angle.
//!
//! This is A* over what can be seen, after Cui, Harabor and Grastien's Polyanya. From each corner that a way turns at, a
//! cone of sight spreads through the edges of polygons. Where it passes the end of a wall, that end is a corner with a cone
//! of its own, which covers the shadow. Corners are found by walking round them, so any area can be a wall for one search.

mod backtrack;
mod flood;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, Vec3};
use rustc_hash::FxHashMap;

use crate::polygon::Edge;
use crate::{Gates, Hop, Item, Label, Navmesh, Path, Polygon, PolygonId, Spot, TileKey};
use flood::Flood;

/// Metres by which a point may be outside a cone and still be seen.
const GRAZE: f64 = 1e-7;
/// The most polygons that meet at one corner.
const MAX_FAN: usize = 64;
/// Steps after which the goal's side is flooded too, in case that is a small place with no way in.
const DOUBT_AFTER: usize = 256;

/// The directions of its right and left side, less than half a turn apart.
type Cone = [DVec2; 2];

/// A point that a way begins at or turns at.
#[derive(Clone, Copy)]
struct Root {
    point: DVec2,
    /// Metres from the start.
    cost: f64,
}

#[derive(Clone, Copy)]
enum Kind {
    /// The root is in the polygon, and sees all ways. It is the start, or the far end of a shortcut.
    Open(Option<Hop>),
    /// The root is an end of one of the polygon's walls, on the side of it that the cone has. It is the first end if true.
    Corner(Cone, usize, bool),
    /// The polygon touches the root.
    Fan,
    /// The polygon is seen through this stretch of an edge, from its right end to its left.
    Window(Cone, [DVec2; 2]),
    /// This point of the polygon is the goal, or the near end of a shortcut.
    End(DVec2),
}

#[derive(Clone, Copy)]
struct Step {
    /// The number of the step before it. The first names itself.
    parent: usize,
    polygon: PolygonId,
    root: Root,
    kind: Kind,
}

/// An end of a shortcut, on the mesh.
#[derive(Clone)]
struct Entrance {
    spot: Spot,
    label: Label,
    end: u32,
    is_one_way: bool,
    /// All of the shortcut's.
    ends: Vec<Vec3>,
}

/// A search's room, which is kept for the next.
#[derive(Default)]
pub struct Search {
    steps: Vec<Step>,
    /// The least cost of a whole way through each step. It is never negative, so its bits sort.
    open: BinaryHeap<Reverse<(u64, usize)>>,
    /// The least cost to each corner, by the wall that begins there.
    corners: FxHashMap<(PolygonId, usize), f64>,
    /// The least cost to each end of a shortcut, by way of that shortcut.
    landings: FxHashMap<(Label, u32), f64>,
    entrances: FxHashMap<TileKey, Vec<Entrance>>,
    /// The areas and shortcuts that the last search was turned back by.
    pub barred: Vec<Label>,
}

struct Run<'a> {
    room: &'a mut Search,
    mesh: &'a Navmesh,
    home: &'a Polygon,
    goal: Spot,
    gates: Gates<'a>,
}

fn sees([right, left]: Cone, offset: DVec2) -> bool {
    right.perp_dot(offset) >= -GRAZE && left.perp_dot(offset) <= GRAZE
}

/// The stretch of an edge that is in a cone, with the cone that just fits it.
fn narrow(edge: &Edge, root: DVec2, cone: Option<Cone>) -> Option<(Cone, [DVec2; 2])> {
    let (mut ends, mut sides) = ([edge.from, edge.to], [None; 2]);
    for (end, side) in cone.into_iter().flatten().enumerate() {
        let sign = if end == 0 { 1.0 } else { -1.0 };
        let [own, other] = [end, 1 - end].map(|end| sign * side.perp_dot(ends[end] - root));
        if own < 0.0 {
            if other <= 0.0 {
                return None;
            }
            ends[end] += (ends[1 - end] - ends[end]) * (own / (own - other));
            sides[end] = Some(side);
        }
    }
    let side = |end: usize| sides[end].unwrap_or_else(|| (ends[end] - root).normalize());
    (edge.along.dot(ends[1] - ends[0]) > GRAZE / 10.0).then(|| ([side(0), side(1)], ends))
}

/// The length of the shortest line from `root` to `goal` that touches a window in `edge`.
fn estimate(edge: &Edge, root: DVec2, (cone, ends): (Cone, [DVec2; 2]), goal: DVec2) -> f64 {
    let goal = goal - edge.along.perp() * (2.0 * edge.side(goal).max(0.0));
    match cone.map(|side| side.perp_dot(goal - root)) {
        [right, left] if right >= 0.0 && left <= 0.0 => root.distance(goal),
        _ => ends.map(|end| root.distance(end) + end.distance(goal)).into_iter().fold(f64::MAX, f64::min),
    }
}

impl Navmesh {
    /// The ends of shortcuts that are on a tile's polygons.
    fn entrances(&self, tile: TileKey) -> Vec<Entrance> {
        let mut found = Vec::new();
        for (label, item) in self.tiles.get(tile).iter().flat_map(|tile| tile.shortcuts.iter()) {
            let Item::Shortcut(shortcut) = &**item else { continue };
            for (end, &point) in (0..).zip(&shortcut.ends) {
                found.extend(self.end_spot(point).filter(|spot| spot.polygon.tile == tile).map(|spot| Entrance {
                    spot,
                    label: *label,
                    end,
                    is_one_way: shortcut.is_one_way,
                    ends: shortcut.ends.clone(),
                }));
            }
        }
        found
    }
}

impl Search {
    /// The shortest way, measured as seen from above, or nothing.
    pub fn find(&mut self, mesh: &Navmesh, [from, goal]: [Spot; 2], gates: Gates<'_>) -> Option<Path> {
        self.steps.clear();
        self.open.clear();
        self.corners.clear();
        self.landings.clear();
        self.entrances.clear();
        self.barred.clear();
        let mut run = Run { room: self, mesh, home: mesh.polygon(from.polygon), goal, gates };
        let root = Root { point: from.point, cost: 0.0 };
        run.push(Step { parent: 0, polygon: from.polygon, root, kind: Kind::Open(None) }, 0.0);
        let mut flood = None;
        while let Some(Reverse((_, number))) = run.room.open.pop() {
            let Step { polygon, root, kind, .. } = run.room.steps[number];
            match kind {
                Kind::End(_) => return Some(backtrack::path(mesh, &run.room.steps, number)),
                Kind::Corner(cone, wall, is_first) => run.turn(number, cone, wall, is_first),
                Kind::Window(cone, _) => run.look(number, polygon, root, Some(cone)),
                Kind::Open(_) | Kind::Fan => run.look(number, polygon, root, None),
            }
            if run.room.steps.len() > DOUBT_AFTER
                && flood.get_or_insert_with(|| Flood::new(goal, from)).is_cut_off(&mut run)
            {
                break;
            }
        }
        None
    }
}

impl Run<'_> {
    fn push(&mut self, step: Step, still_to_go: f64) {
        self.room.open.push(Reverse(((step.root.cost + still_to_go).to_bits(), self.room.steps.len())));
        self.room.steps.push(step);
    }

    fn allows(&mut self, label: Label) -> bool {
        let is_allowed = (self.gates)(label);
        if !is_allowed && !self.room.barred.contains(&label) {
            self.room.barred.push(label);
        }
        is_allowed
    }

    /// The polygon beyond an edge, unless that is a wall for this search.
    fn beyond(&mut self, edge: &Edge) -> Option<PolygonId> {
        let polygon = self.mesh.polygon(edge.across?);
        if polygon.admits(self.home, self.gates) {
            return edge.across;
        }
        for &area in &polygon.areas {
            self.allows(area);
        }
        None
    }

    fn entrances(&mut self, polygon: PolygonId) -> Vec<Entrance> {
        if self.mesh.tiles.get(polygon.tile).is_none_or(|tile| tile.shortcuts.is_empty()) {
            return Vec::new();
        }
        let all = self.room.entrances.entry(polygon.tile).or_insert_with(|| self.mesh.entrances(polygon.tile));
        all.iter().filter(|entrance| entrance.spot.polygon == polygon).cloned().collect()
    }

    /// Goes on to all that `root` sees in one polygon.
    fn look(&mut self, parent: usize, id: PolygonId, root: Root, cone: Option<Cone>) {
        let is_seen = |point: DVec2| cone.is_none_or(|cone| sees(cone, point - root.point));
        let step = |polygon, kind| Step { parent, polygon, root, kind };
        if id == self.goal.polygon && is_seen(self.goal.point) {
            self.push(step(id, Kind::End(self.goal.point)), root.point.distance(self.goal.point));
        }
        for entrance in self.entrances(id).iter().filter(|entrance| is_seen(entrance.spot.point)) {
            self.take_shortcut(step(id, Kind::End(entrance.spot.point)), entrance);
        }
        for (index, edge) in self.mesh.polygon(id).edges.iter().enumerate() {
            if edge.side(root.point) <= if cone.is_some() { GRAZE } else { 0.0 } {
                continue;
            }
            let (window, ends) = (narrow(edge, root.point, cone), [edge.from, edge.to].map(is_seen));
            if window.is_none() && ends == [false; 2] {
                continue;
            }
            match (self.beyond(edge), window) {
                (Some(across), Some(window)) => {
                    let still_to_go = estimate(edge, root.point, window, self.goal.point);
                    self.push(step(across, Kind::Window(window.0, window.1)), still_to_go);
                }
                (Some(_), None) => {}
                (None, _) => {
                    for is_last in [false, true].into_iter().filter(|&is_last| ends[usize::from(is_last)]) {
                        self.pass_end(parent, root, (id, index), is_last);
                    }
                }
            }
        }
    }

    fn take_shortcut(&mut self, near: Step, entrance: &Entrance) {
        if (entrance.is_one_way && entrance.end > 0) || !self.allows(entrance.label) {
            return;
        }
        let (parent, from) = (self.room.steps.len(), self.mesh.lift(entrance.spot));
        let walked = near.root.cost + near.root.point.distance(entrance.spot.point);
        self.room.steps.push(near);
        for (end, &point) in (0..).zip(&entrance.ends).filter(|&(end, _)| end != entrance.end) {
            let Some(spot) = self.mesh.end_spot(point) else { continue };
            let hop = Hop { label: entrance.label, ends: [entrance.end, end], points: [from, self.mesh.lift(spot)] };
            let root = Root { point: spot.point, cost: walked + f64::from(from.distance(hop.points[1])) };
            let known = self.room.landings.entry((entrance.label, end)).or_insert(f64::MAX);
            if root.cost < *known - GRAZE {
                *known = root.cost;
                let step = Step { parent, polygon: spot.polygon, root, kind: Kind::Open(Some(hop)) };
                self.push(step, spot.point.distance(self.goal.point));
            }
        }
    }

    /// Goes round an end of a wall, and gives each polygon there with its edge that the next is beyond. The last is a wall.
    fn round(
        &mut self,
        (mut id, mut index): (PolygonId, usize),
        is_last: bool,
        mut visit: impl FnMut(&mut Self, PolygonId),
    ) -> Option<(PolygonId, usize)> {
        let shared = |edge: &Edge| if is_last { edge.to } else { edge.from };
        let corner = shared(&self.mesh.polygon(id).edges[index]);
        for _ in 0..MAX_FAN {
            visit(self, id);
            let edges = &self.mesh.polygon(id).edges;
            index = (index + if is_last { 1 } else { edges.len() - 1 }) % edges.len();
            let Some(next) = self.beyond(&edges[index]) else { return Some((id, index)) };
            let back = self.mesh.polygon(next).edges.iter().enumerate().filter(|(_, edge)| edge.across == Some(id));
            let gap = |edge: &Edge| shared(edge).distance_squared(corner);
            (id, index) = (next, back.min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)))?.0);
        }
        None
    }

    /// `root` sees an end of a wall. That is a corner to turn at, if the next wall faces away.
    fn pass_end(&mut self, parent: usize, root: Root, wall: (PolygonId, usize), is_last: bool) {
        let Some((polygon, index)) = self.round(wall, is_last, |_, _| {}) else { return };
        let next = &self.mesh.polygon(polygon).edges[index];
        let point = if is_last { next.from } else { next.to };
        let (ahead, length) = (point - root.point).normalize_and_length();
        if next.side(root.point) > GRAZE || length <= GRAZE {
            return;
        }
        let known = self.room.corners.entry(if is_last { (polygon, index) } else { wall }).or_insert(f64::MAX);
        let root = Root { point, cost: root.cost + length };
        if root.cost < *known - GRAZE {
            *known = root.cost;
            let cone = if is_last { [next.along, ahead] } else { [ahead, -next.along] };
            let step = Step { parent, polygon, root, kind: Kind::Corner(cone, index, is_last) };
            self.push(step, point.distance(self.goal.point));
        }
    }

    /// Looks into the shadow behind a corner, and along its wall.
    fn turn(&mut self, parent: usize, cone: Cone, wall: usize, is_first: bool) {
        let Step { polygon, root, .. } = self.room.steps[parent];
        self.pass_end(parent, root, (polygon, wall), is_first);
        self.round((polygon, wall), !is_first, |run, polygon| {
            run.room.steps.push(Step { parent, polygon, root, kind: Kind::Fan });
            run.look(run.room.steps.len() - 1, polygon, root, Some(cone));
        });
    }
}

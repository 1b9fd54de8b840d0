//! Where a character could stand among some colliders, and between which of those places it could walk.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::ActorStore;
use cuework_config::{Bounds, Transform};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use rapier3d::prelude::{Aabb, Pose, SharedShape};
use serde::Serialize;
use smallvec::SmallVec;

use super::Physics;
use super::convex::{self, Convex, Gap, Isometry, pieces_near};
use super::filter::Filter;
use super::state::pose_of;

/// The radius of the ball that stands for a ray.
const RAY: f32 = 1e-3;
/// How often a capsule is pushed out of what it overlaps before the place counts as too tight.
const MAX_NUDGES: usize = 8;

/// A collider at some pose, apart from any simulation.
#[derive(Clone)]
pub(crate) struct Obstacle {
    pub node: NodeRef,
    pub bounds: Bounds,
    /// The pose that it was given.
    pub place: Transform,
    shape: SharedShape,
    pose: Pose,
}

/// The size of a character, and what it can walk on.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Figure {
    /// With most of its skin.
    pub radius: f32,
    pub height: f32,
    /// Its height while it crouches, if it can.
    pub low_height: Option<f32>,
    /// What is lower than this above its feet is not in its way.
    pub step: f32,
    /// The least upward part of the normal of ground that it stands on.
    pub least_up: f32,
}

/// A place for a character's feet.
#[derive(Clone, Copy)]
pub(crate) struct Foothold {
    pub feet: Vec3,
    /// How high its feet could rise from there.
    pub top: f32,
    /// What bears it.
    pub ground: Option<NodeRef>,
    /// The ground's rise for each metre across.
    pub slope: f32,
    /// Whether it must crouch.
    pub is_low: bool,
    /// Whether the ground is too steep, so that it can only fly or slide over it.
    pub is_steep: bool,
    /// Whether it is well away from walls.
    pub is_clear: bool,
}

struct Piece<'a> {
    convex: Convex<'a>,
    place: Isometry,
    bounds: Bounds,
    node: NodeRef,
}

/// The convex pieces of the obstacles in some box.
pub(crate) struct Surroundings<'a> {
    pieces: Vec<Piece<'a>>,
    figure: Figure,
    /// The width of a column.
    cell: f32,
}

impl Physics {
    /// A node's collider as it would be at `place`, if it can stop the character of `walker`, or any if that has none.
    pub fn obstacle(&self, store: &ActorStore, node: NodeRef, place: Transform, walker: ObjectId) -> Option<Obstacle> {
        let colliders = &self.state.sets.colliders;
        let collider = &colliders[self.state.parts.get(&node)?.collider?];
        let own = self.state.walkers.get(&walker).map(|walker| &colliders[walker.collider]);
        let meets = own.is_none_or(|own| Filter::new(&self.state, store).meet(own, collider));
        (meets && !collider.is_sensor()).then(|| {
            let (shape, pose) = (collider.shared_shape().clone(), pose_of(&place));
            let Aabb { mins, maxs } = shape.compute_aabb(&pose);
            Obstacle { node, bounds: Bounds { min: mins, max: maxs }, place, shape, pose }
        })
    }
}

impl Piece<'_> {
    fn is_near(&self, Bounds { min, max }: Bounds) -> bool {
        self.bounds.min.cmple(max).all() && min.cmple(self.bounds.max).all()
    }

    /// Where a ball that falls at `spot` meets it.
    fn under(&self, spot: Vec2, radius: f32) -> Option<Gap> {
        let start = Isometry::at(Vec3::new(spot.x, self.bounds.max.y + radius + 0.1, spot.y).as_dvec3());
        let depth = f64::from(self.bounds.max.y - self.bounds.min.y + radius + 0.2);
        let ball = Convex::rounded_box(Vec3::ZERO, radius);
        convex::cast((&ball, &start), (DVec3::NEG_Y, depth, 0.0), (&self.convex, &self.place)).map(|(_, gap)| gap)
    }

    /// Its top at `spot`, or else just inside its edge if that is within `reach`.
    fn floor(&self, spot: Vec2, reach: f32) -> Option<(Gap, bool)> {
        const INSET: f32 = 0.01;
        self.under(spot, RAY).map(|gap| (gap, true)).or_else(|| {
            let edge = self.under(spot, reach)?;
            let inside = edge.point.as_vec3().xz() - edge.normal.as_vec3().xz().normalize_or_zero() * INSET;
            Some((self.under(inside, RAY)?, false))
        })
    }
}

impl<'a> Surroundings<'a> {
    pub fn new(obstacles: impl Iterator<Item = &'a Obstacle>, area: Bounds, figure: Figure, cell: f32) -> Self {
        let mut pieces = Vec::new();
        for Obstacle { node, shape, pose, bounds, .. } in obstacles {
            let (place, min, max) = (Isometry::from(pose), area.min.max(bounds.min), area.max.min(bounds.max));
            pieces_near(&**shape, pose, &Aabb::new(min, max.max(min)), |convex| {
                let reach =
                    |sign: f64| Vec3::from(DVec3::AXES.map(|axis| convex.reach_along(&place, sign * axis) as f32));
                pieces.push(Piece {
                    convex,
                    place,
                    bounds: Bounds { min: -reach(-1.0), max: reach(1.0) },
                    node: *node,
                });
            });
        }
        Self { pieces, figure, cell }
    }

    /// The part of the capsule that is above a step, its place, and the box around it.
    fn capsule(&self, feet: Vec3, is_low: bool) -> (Convex<'static>, Isometry, Bounds) {
        let Figure { radius, height, low_height, step, .. } = self.figure;
        let height = low_height.filter(|_| is_low).unwrap_or(height);
        let half = Vec3::Y * ((height - step) / 2.0 - radius).max(0.0);
        let centre = feet + Vec3::Y * (height - radius) - half;
        (Convex::rounded_box(half, radius), Isometry::at(centre.as_dvec3()), Bounds::around(centre, half + radius))
    }

    /// The nearest surface within `margin`. The error is for a capsule whose axis is inside something.
    fn nearest(&self, feet: Vec3, is_low: bool, margin: f32) -> Result<Option<Gap>, ()> {
        let ((shape, place, bounds), mut nearest) = (self.capsule(feet, is_low), None::<Gap>);
        let area = Bounds::around(bounds.center(), bounds.max - bounds.center() + Vec3::new(margin, 0.0, margin));
        for piece in self.pieces.iter().filter(|piece| piece.is_near(area)) {
            let gap = convex::gap((&shape, &place), (&piece.convex, &piece.place)).ok_or(())?;
            let is_ground =
                gap.normal.y as f32 >= self.figure.least_up && (gap.point.y as f32) < feet.y + self.figure.step;
            if !is_ground && gap.distance < nearest.map_or(margin.into(), |nearest| nearest.distance) {
                nearest = Some(gap);
            }
        }
        Ok(nearest)
    }

    /// How far the capsule goes before it meets something, and what.
    fn sweep(&self, feet: Vec3, is_low: bool, direction: Vec3, length: f32) -> Option<(f32, Gap)> {
        let (shape, place, bounds) = self.capsule(feet, is_low);
        let area = bounds.union(Bounds { min: bounds.min + direction * length, max: bounds.max + direction * length });
        let way = (direction.as_dvec3(), f64::from(length), 0.0);
        let near = self.pieces.iter().filter(|piece| piece.is_near(area));
        let hits = near.filter_map(|piece| convex::cast((&shape, &place), way, (&piece.convex, &piece.place)));
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(travel, gap)| (travel as f32, gap))
    }

    /// The place nearest to `feet` where the capsule is clear, if that is still in the column around `middle`.
    fn nudge(&self, mut feet: Vec3, middle: Vec2, is_low: bool) -> Option<Vec3> {
        const GAP: f32 = 2e-3;
        let origin = feet;
        for _ in 0..MAX_NUDGES {
            let Some(gap) = self.nearest(feet, is_low, 0.0).ok()? else {
                let reach = (self.cell / 2.0 + GAP).max((origin.xz() - middle).abs().max_element());
                return ((feet.xz() - middle).abs().max_element() <= reach).then_some(feet);
            };
            let way = Some(gap.normal.as_vec3().with_y(0.0)).filter(|way| way.length() > 0.1)?;
            feet += way * ((GAP - gap.distance as f32) / way.length_squared());
        }
        None
    }

    fn settle(&self, feet: Vec3, middle: Vec2, ground: Option<NodeRef>, slope: f32) -> Option<Foothold> {
        const SKY: f32 = 100.0;
        let stances = [false].into_iter().chain(self.figure.low_height.map(|_| true));
        let (feet, is_low) =
            stances.into_iter().find_map(|is_low| Some((self.nudge(feet, middle, is_low)?, is_low)))?;
        let top = self.sweep(feet, is_low, Vec3::Y, SKY).map_or(f32::INFINITY, |(rise, _)| feet.y + rise);
        let is_clear = matches!(self.nearest(feet, is_low, 0.8 * self.cell), Ok(None));
        Some(Foothold { feet, top, ground, slope, is_low, is_steep: false, is_clear })
    }

    /// The footholds in the column around `middle`, and the height under which it is empty.
    pub fn column(&self, middle: Vec2) -> (SmallVec<[Foothold; 2]>, f32) {
        let reach = 0.72 * self.cell;
        let shaft = Bounds::around(Vec3::new(middle.x, 0.0, middle.y), Vec3::new(reach, f32::INFINITY, reach));
        let near = self.pieces.iter().filter(|piece| piece.is_near(shaft));
        let mut floors: SmallVec<[_; 8]> =
            near.filter_map(|piece| Some((piece.floor(middle, reach)?, piece))).collect();
        // The middle of a floor is better than an edge, and a floor hides what is buried under it.
        floors.sort_by(|((a, is_a), _), ((b, is_b), _)| is_b.cmp(is_a).then(b.point.y.total_cmp(&a.point.y)));
        let lowest = floors.iter().map(|(_, piece)| piece.bounds.min.y).fold(f32::INFINITY, f32::min);
        let mut found = SmallVec::<[Foothold; 2]>::new();
        for &((gap, is_middle), piece) in &floors {
            let (point, normal) = (gap.point.as_vec3(), gap.normal.as_vec3());
            if found.iter().any(|known| !known.is_steep && (known.feet.y - point.y).abs() <= self.figure.step.max(0.05))
            {
                continue;
            }
            let slope = normal.xz().length() / normal.y.max(0.01);
            if normal.y >= self.figure.least_up {
                let is_borne = |hold: &Foothold| {
                    let is_near = |gap: Gap| (gap.point.y as f32 - point.y).abs() <= self.figure.step + slope * reach;
                    hold.feet == point
                        || floors.iter().any(|(_, piece)| {
                            piece.under(hold.feet.xz(), self.figure.radius / 2.0).is_some_and(is_near)
                        })
                };
                let hold = self.settle(point, middle, Some(piece.node), slope).filter(is_borne);
                found.extend(hold.map(|hold| Foothold { is_clear: hold.is_clear && is_middle, ..hold }));
            } else if is_middle {
                let above = floors.iter().map(|(_, piece)| piece.bounds.min.y).filter(|&bottom| bottom > point.y);
                let top = above.fold(f32::INFINITY, f32::min) - self.figure.height;
                found.push(Foothold {
                    feet: point,
                    top,
                    ground: None,
                    slope,
                    is_low: false,
                    is_steep: true,
                    is_clear: false,
                });
            }
        }
        (found, lowest)
    }

    /// The place at a height in that column, for one who needs no floor.
    pub fn hover(&self, middle: Vec2, height: f32) -> Option<Foothold> {
        self.settle(Vec3::new(middle.x, height, middle.y), middle, None, 0.0)
    }

    /// Whether a character walks from one foothold to another in the next column.
    pub fn joins(&self, from: &Foothold, to: &Foothold) -> bool {
        const NEAR: f32 = 0.03;
        let rise = self.figure.step + from.slope.max(to.slope) * from.feet.xz().distance(to.feet.xz()) + 1e-3;
        if from.is_steep || to.is_steep || (from.feet.y - to.feet.y).abs() > rise {
            return false;
        }
        let (height, is_low) = (from.feet.y.max(to.feet.y), from.is_low || to.is_low);
        let (mut feet, end, mut wall) = (from.feet.with_y(height), to.feet.with_y(height), Vec3::ZERO);
        (from.is_clear && to.is_clear)
            || (0..6).any(|_| {
                let rest = end - feet;
                let (direction, length) = (rest - wall * rest.dot(wall).min(0.0)).normalize_and_length();
                let hit = (length > 1e-4).then(|| self.sweep(feet, is_low, direction, length)).flatten();
                wall = hit.map_or(Vec3::ZERO, |(_, gap)| gap.normal.as_vec3().with_y(0.0).normalize_or_zero());
                feet += if length > 1e-4 { direction * hit.map_or(length, |(travel, _)| travel) } else { Vec3::ZERO };
                feet.distance(end) < NEAR
            })
    }

    /// Whether one who needs no floor gets straight from one place to another.
    pub fn is_open(&self, from: Vec3, to: Vec3) -> bool {
        let (direction, length) = (to - from).normalize_and_length();
        self.sweep(from, false, direction, length).is_none()
    }
}

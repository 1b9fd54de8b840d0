//! What a map is made of.

use glam::{DVec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Solid;
use crate::polygon::edges_of;
use crate::tiling::bounds;

/// Names an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    /// The id of the object that it belongs to.
    pub owner: u32,
    /// What of that object it is.
    pub part: Part,
}

/// What of an object an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Part {
    /// A node's collider. For the leaf of a door, that is the floor around it.
    Collider(u32),
    /// One of the two sides of a passage.
    Side(u8),
    /// One of its links.
    Link(u32),
    /// Its carrier.
    Carrier,
    /// The floor around it, while it stands in someone's way.
    Bystander,
}

/// A thing that shapes the mesh.
pub enum Item {
    /// Floors and walls.
    Solid(Solid),
    /// A piece of floor that routes may be barred from.
    Area(Area),
    /// Places that are joined by other means than walking.
    Shortcut(Shortcut),
}

/// Places that are joined by other means than walking.
pub struct Shortcut {
    /// Each is joined to every other.
    pub ends: Vec<Vec3>,
    /// Whether it can only be entered at the first.
    pub is_one_way: bool,
}

/// An upright box on the floor.
pub struct Area {
    /// The corners of the box, seen from above.
    corners: [DVec2; 4],
    /// Along one side, of unit length.
    axis: DVec2,
    /// The least and greatest height of the floors that it takes in.
    pub(crate) floors: [f32; 2],
    /// Present if agents keep their radius from it: the metres that they keep beyond that.
    margin: Option<f32>,
}

/// The points that are no farther along a direction than a distance.
pub(crate) type HalfPlane = (DVec2, f64);

impl Area {
    /// The box around `points` that has a side along `axis`.
    pub fn around(points: &[Vec3], axis: Vec3, floors: [f32; 2], margin: Option<f32>) -> Self {
        let axis = axis.xz().as_dvec2().normalize_or(DVec2::X);
        let turned = |point: &Vec3| DVec2::new(axis.x, -axis.y).rotate(point.xz().as_dvec2());
        let [least, most] = bounds(points.iter().map(turned), 0.0);
        let corners = [least, least.with_x(most.x), most, least.with_y(most.y)].map(|corner| axis.rotate(corner));
        Self { corners, axis, floors, margin }
    }

    fn growth(&self, radius: f64) -> f64 {
        self.margin.map_or(0.0, |margin| radius + f64::from(margin))
    }

    pub(crate) fn bounds(&self, radius: f64) -> [DVec2; 2] {
        bounds(self.corners, 1.1 * self.growth(radius))
    }

    /// What encloses it, for agents of this radius. Grown, it has its corners cut off, and a point is all but round.
    pub(crate) fn sides(&self, radius: f64) -> SmallVec<[HalfPlane; 16]> {
        let mut normals: SmallVec<[DVec2; 16]> =
            [self.axis, self.axis.perp(), -self.axis, -self.axis.perp()].into_iter().collect();
        for _ in 0..self.margin.map_or(0, |_| if self.corners[0] == self.corners[2] { 2 } else { 1 }) {
            let between = |[a, b]: [DVec2; 2]| [a, (a + b).normalize()];
            normals = edges_of(&normals).flat_map(between).collect();
        }
        let side = |normal: DVec2| {
            let reach = self.corners.iter().map(|corner| corner.dot(normal)).fold(f64::MIN, f64::max);
            (normal, reach + self.growth(radius))
        };
        normals.into_iter().map(side).collect()
    }
}

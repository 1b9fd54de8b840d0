//! Colliders as convex pieces, in 64 bits.
//!
//! parry's distance queries lose millimetres on a floor that is 100 m wide, which is enough to stop a character for good.

mod distance;
mod trajectory;

use glam::{DQuat, DVec3, Vec3};
use rapier3d::parry::shape::{ConvexPolyhedron, TypedShape};
use rapier3d::prelude::{Aabb, Pose, Shape};

pub(super) use distance::{Gap, TOUCHING, cast, gap};
pub(super) use trajectory::{Impact, Trajectory, first_impact};

/// A position and a rotation.
#[derive(Clone, Copy)]
pub(super) struct Isometry {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Isometry {
    pub fn at(position: DVec3) -> Self {
        Self { position, rotation: DQuat::IDENTITY }
    }

    pub fn point(&self, local: DVec3) -> DVec3 {
        self.position + self.rotation * local
    }

    pub fn local_point(&self, outer: DVec3) -> DVec3 {
        self.rotation.conjugate() * (outer - self.position)
    }

    pub fn then(&self, child: &Self) -> Self {
        Self { position: self.point(child.position), rotation: self.rotation * child.rotation }
    }

    pub fn pose(&self) -> Pose {
        Pose::from_parts(self.position.as_vec3(), self.rotation.as_quat())
    }
}

impl From<&Pose> for Isometry {
    fn from(pose: &Pose) -> Self {
        Self { position: pose.translation.as_dvec3(), rotation: pose.rotation.as_dquat().normalize() }
    }
}

#[derive(Clone, Copy)]
enum Core<'a> {
    /// Half sizes, any of which may be 0.
    Box(DVec3),
    Cylinder {
        radius: f64,
        half_height: f64,
    },
    /// Its points are scaled by `scale`, and then moved by `shift`.
    Hull {
        hull: &'a ConvexPolyhedron,
        scale: DVec3,
        shift: DVec3,
    },
    Triangle([Vec3; 3]),
}

/// All that is within `radius` of a core.
#[derive(Clone, Copy)]
pub(super) struct Convex<'a> {
    core: Core<'a>,
    radius: f64,
}

fn farthest(points: &[Vec3], direction: DVec3) -> DVec3 {
    let mut best = (f64::MIN, DVec3::ZERO);
    for point in points {
        let point = point.as_dvec3();
        let along = point.dot(direction);
        if along > best.0 {
            best = (along, point);
        }
    }
    best.1
}

fn middle(hull: &ConvexPolyhedron) -> DVec3 {
    hull.points().iter().map(|point| point.as_dvec3()).sum::<DVec3>() / hull.points().len() as f64
}

impl<'a> Convex<'a> {
    /// A ball, a capsule along Y, or a box, by which of its sizes are 0.
    pub fn rounded_box(half: Vec3, radius: f32) -> Self {
        Self { core: Core::Box(half.as_dvec3()), radius: radius.into() }
    }

    /// Nothing for a shape that has several pieces.
    pub fn of(shape: &'a dyn Shape) -> Option<Self> {
        let core = match shape.as_typed_shape() {
            TypedShape::Ball(ball) => return Some(Self::rounded_box(Vec3::ZERO, ball.radius)),
            TypedShape::Capsule(capsule) => return Some(Self::rounded_box(capsule.segment.b.abs(), capsule.radius)),
            TypedShape::Cuboid(cuboid) => Core::Box(cuboid.half_extents.as_dvec3()),
            TypedShape::Cylinder(cylinder) => {
                Core::Cylinder { radius: cylinder.radius.into(), half_height: cylinder.half_height.into() }
            }
            TypedShape::ConvexPolyhedron(hull) => Core::Hull { hull, scale: DVec3::ONE, shift: DVec3::ZERO },
            _ => return None,
        };
        Some(Self { core, radius: 0.0 })
    }

    /// The point of the core that is farthest along `direction`.
    fn support(&self, direction: DVec3) -> DVec3 {
        match self.core {
            Core::Box(half) => half.copysign(direction),
            Core::Cylinder { radius, half_height } => {
                (direction.with_y(0.0).normalize_or_zero() * radius).with_y(half_height.copysign(direction.y))
            }
            Core::Hull { hull, scale, shift } => farthest(hull.points(), direction * scale) * scale + shift,
            Core::Triangle(corners) => farthest(&corners, direction),
        }
    }

    /// How far it reaches along a direction of unit length.
    pub fn reach_along(&self, place: &Isometry, direction: DVec3) -> f64 {
        place.point(self.support(place.rotation.conjugate() * direction)).dot(direction) + self.radius
    }

    /// How far its core reaches from a point, which bounds how far turning about that point moves its surface.
    pub fn reach_from(&self, point: DVec3) -> f64 {
        let reach = |axis: DVec3| (self.support(axis) - point).dot(axis).max((point - self.support(-axis)).dot(axis));
        DVec3::from(DVec3::AXES.map(reach)).length()
    }

    /// The radius of a ball that fits around its middle.
    pub fn thickness(&self) -> f64 {
        self.radius
            + match self.core {
                Core::Box(half) => half.min_element(),
                Core::Cylinder { radius, half_height } => radius.min(half_height),
                Core::Hull { hull, .. } => {
                    let middle = middle(hull);
                    // A sliver of a face has no normal.
                    let depths = hull.faces().iter().filter(|face| face.normal.is_normalized()).map(|face| {
                        let corner = hull.vertices_adj_to_face()[face.first_vertex_or_edge as usize];
                        (hull.points()[corner as usize].as_dvec3() - middle).dot(face.normal.as_dvec3()).abs()
                    });
                    depths.fold(f64::MAX, f64::min)
                }
                Core::Triangle(_) => 0.0,
            }
    }

    /// It with each half size changed by `resize`, about its middle.
    pub fn resized(&self, resize: impl Fn(f64) -> f64) -> Self {
        let core = match self.core {
            _ if self.radius > 0.0 => return Self { radius: resize(self.radius), ..*self },
            Core::Box(half) => Core::Box(half.map(resize)),
            Core::Cylinder { radius, half_height } => {
                Core::Cylinder { radius: resize(radius), half_height: resize(half_height) }
            }
            Core::Hull { hull, .. } => {
                let half = DVec3::AXES.map(|axis| (self.support(axis) - self.support(-axis)).dot(axis) / 2.0);
                let scale = DVec3::from(half.map(|half| resize(half) / half));
                Core::Hull { hull, scale, shift: middle(hull) * (1.0 - scale) }
            }
            Core::Triangle(_) => self.core,
        };
        Self { core, ..*self }
    }

    /// The normal of the flat face that looks most along `direction`, if it has flat faces.
    pub fn face_towards(&self, place: &Isometry, direction: DVec3) -> Option<DVec3> {
        let local = place.rotation.conjugate() * direction;
        let normal = match self.core {
            _ if self.radius > 0.0 => return None,
            Core::Box(_) => DVec3::AXES[local.abs().max_position()],
            Core::Cylinder { .. } => DVec3::Y,
            Core::Hull { hull, .. } => {
                let normals = hull.faces().iter().map(|face| face.normal.as_dvec3());
                normals.max_by(|a, b| a.dot(local).total_cmp(&b.dot(local)))?
            }
            Core::Triangle(corners) => {
                let [a, b, c] = corners.map(|corner| corner.as_dvec3());
                (b - a).cross(c - a).try_normalize()?
            }
        };
        Some(place.rotation * normal * normal.dot(local).signum())
    }
}

/// Visits the pieces of a shape. Of one that has several, those are left out that are not in `area`, in its own space.
pub(super) fn pieces_in<'a>(shape: &'a dyn Shape, area: impl FnOnce() -> Aabb, mut visit: impl FnMut(Convex<'a>)) {
    if let Some(whole) = Convex::of(shape) {
        visit(whole);
    } else if let Some(mesh) = shape.as_trimesh() {
        for index in mesh.bvh().intersect_aabb(&area()) {
            visit(Convex { core: Core::Triangle(*mesh.triangle(index).vertices()), radius: 0.0 });
        }
    } else if let Some(compound) = shape.as_compound() {
        // Every part of a compound is built in the compound's own space.
        let area = area();
        let parts = compound.bvh().intersect_aabb(&area).map(|index| &compound.shapes()[index as usize].1);
        parts.filter_map(|part| Convex::of(&**part)).for_each(visit);
    }
}

/// Visits the pieces of a shape at `pose` that may be in `area`, which is in the world.
pub(super) fn pieces_near<'a>(shape: &'a dyn Shape, pose: &Pose, area: &Aabb, visit: impl FnMut(Convex<'a>)) {
    pieces_in(shape, || area.transform_by(&pose.inverse()), visit);
}

pub(super) fn all_pieces<'a>(shape: &'a dyn Shape, visit: impl FnMut(Convex<'a>)) {
    pieces_in(shape, || shape.compute_local_aabb(), visit);
}

//! Stands between rapier and parry's contacts, to mend three things about them.
//!
//! - A contact with a wide floor is rough, so a body is given only the part near it, or the contact is found in 64 bits.
//! - One that is put exactly on a floor may seem to be deep in it.
//! - A contact is kept while two shapes stay put, even if one has been rescaled.

use glam::Vec3;
use rapier3d::parry::query::details::{
    NormalConstraints, contact_manifolds_composite_shape_composite_shape, contact_manifolds_composite_shape_shape,
    contact_manifolds_trimesh_shape_shapes,
};
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher as Parry, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection,
    TrackedContact, Unsupported,
};
use rapier3d::parry::shape::{Cuboid, PackedFeatureId, Triangle};
use rapier3d::prelude::{Aabb, BoundingVolume, ContactData, ContactManifold, ContactManifoldData, Pose, Shape};

use super::convex::{Convex, Isometry, gap};

/// Metres across, from which a box or a triangle is cut down.
const WIDE: f32 = 8.0;
/// Metres. A contact that gets so much deeper at once is worked out again, with one shape nudged off any exact touch.
const SUDDEN: f32 = 0.005;
const NUDGE: Vec3 = Vec3::new(4e-5, 9e-5, -6e-5);

#[derive(Default)]
pub(super) struct Contacts {
    /// The addresses of the shapes that have been rescaled since the last step, sorted.
    rescaled: Vec<usize>,
}

fn address(shape: &dyn Shape) -> usize {
    std::ptr::from_ref(shape).addr()
}

impl Contacts {
    pub fn after_rescaling<'a>(shapes: impl Iterator<Item = &'a dyn Shape>) -> Self {
        let mut rescaled: Vec<_> = shapes.map(address).collect();
        rescaled.sort_unstable();
        Self { rescaled }
    }
}

/// The part of a wide shape that is near another, and where that part's own origin is.
enum Crop {
    Box(Cuboid, Vec3),
    Triangle(Triangle),
}

impl Crop {
    fn new(wide: &dyn Shape, near: impl FnOnce() -> Aabb) -> Option<Self> {
        if let Some(cuboid) = wide.as_cuboid().filter(|cuboid| 2.0 * cuboid.half_extents.max_element() > WIDE) {
            let part = cuboid.local_aabb().intersection(&near())?;
            return Some(Self::Box(Cuboid::new(part.half_extents()), part.center()));
        }
        let triangle = wide.as_triangle().filter(|triangle| triangle.local_aabb().extents().max_element() > WIDE)?;
        let (corners, near) = (triangle.vertices().map(|corner| corner.as_dvec3()), near());
        let (centre, radius) = (near.center().as_dvec3(), f64::from(near.half_extents().length()));
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        // Each edge moves in until it is just clear of the other shape. These are the weights of the corners there.
        let least = [0, 1, 2].map(|corner| {
            let [from, to] = [1, 2].map(|next| corners[(corner + next) % 3]);
            let weight = (to - from).cross(centre - from).dot(normal) / normal.length_squared();
            (weight - radius * from.distance(to) / normal.length()).max(0.0)
        });
        let (base, rest) = (
            (0..3).map(|corner| corners[corner] * least[corner]).sum::<glam::DVec3>(),
            1.0 - least.iter().sum::<f64>(),
        );
        (rest > 0.0).then(|| Self::Triangle(corners.map(|corner| (base + corner * rest).as_vec3()).into()))
    }

    fn parts(&self) -> (&dyn Shape, Vec3) {
        match self {
            Self::Box(cuboid, origin) => (cuboid, *origin),
            Self::Triangle(triangle) => (triangle, Vec3::ZERO),
        }
    }
}

/// Works out the contact of a ball with a hull or a cylinder, which cannot be cut down, unless its centre is inside.
fn ball_contact(pose: &Pose, shapes: [&dyn Shape; 2], margin: f32, manifold: &mut ContactManifold) -> Option<()> {
    let side = shapes.iter().position(|shape| shape.as_ball().is_some())?;
    let other = Some(shapes[1 - side])
        .filter(|other| other.as_convex_polyhedron().is_some() || other.as_cylinder().is_some())?;
    let places = [Isometry::at(glam::DVec3::ZERO), pose.into()];
    let found = gap((&Convex::of(shapes[side])?, &places[side]), (&Convex::of(other)?, &places[1 - side]))?;
    let (on_ball, normal) =
        (found.point + found.normal * found.distance, if side == 0 { -found.normal } else { found.normal });
    let [near, far] = if side == 0 { [on_ball, found.point] } else { [found.point, on_ball] };
    let unknown = PackedFeatureId::UNKNOWN;
    let contact = TrackedContact::new(
        near.as_vec3(),
        places[1].local_point(far).as_vec3(),
        unknown,
        unknown,
        found.distance as f32,
    );
    manifold.local_n1 = normal.as_vec3();
    manifold.local_n2 = pose.rotation.conjugate() * -manifold.local_n1;
    match manifold.points.first_mut() {
        _ if contact.dist > margin => manifold.clear(),
        Some(point) => point.copy_geometry_from(contact),
        None => manifold.points.push(contact),
    }
    Some(())
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Contacts {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        margin: f32,
        manifolds: &mut Vec<ContactManifold>,
        scratch: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        if [first, second].into_iter().any(|shape| self.rescaled.binary_search(&address(shape)).is_ok()) {
            // With no normal it is worked out anew, and keeps its impulses.
            manifolds.iter_mut().for_each(|manifold| manifold.local_n2 = Vec3::ZERO);
        }
        match (first.as_composite_shape(), second.as_composite_shape()) {
            (None, None) => {
                manifolds.resize_with(1, ContactManifold::new);
                return self.contact_manifold_convex_convex(pose, first, second, None, None, margin, &mut manifolds[0]);
            }
            (Some(first), Some(second)) => {
                contact_manifolds_composite_shape_composite_shape(self, pose, first, second, margin, manifolds, scratch)
            }
            _ if first.as_trimesh().or(second.as_trimesh()).is_some() => {
                contact_manifolds_trimesh_shape_shapes(self, pose, first, second, margin, manifolds, scratch)
            }
            (Some(first), None) => {
                contact_manifolds_composite_shape_shape(self, pose, first, second, margin, manifolds, scratch, false)
            }
            (None, Some(second)) => contact_manifolds_composite_shape_shape(
                self,
                &pose.inverse(),
                second,
                first,
                margin,
                manifolds,
                scratch,
                true,
            ),
        }
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        first_normals: Option<&dyn NormalConstraints>,
        second_normals: Option<&dyn NormalConstraints>,
        margin: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        if ball_contact(pose, [first, second], margin, manifold).is_some() {
            return Ok(());
        }
        // Far enough that no cut is taken for a surface.
        let near = |other: &dyn Shape, pose: &Pose| {
            let bounds = other.compute_aabb(pose);
            bounds.loosened(bounds.extents().max_element().abs() + 2.0 * margin)
        };
        // Balls, and boxes among themselves, have exact contacts.
        let is_exact =
            first.as_ball().or(second.as_ball()).is_some() || first.as_cuboid().and(second.as_cuboid()).is_some();
        if is_exact {
            return Parry.contact_manifold_convex_convex(
                pose,
                first,
                second,
                first_normals,
                second_normals,
                margin,
                manifold,
            );
        }
        let crops = [Crop::new(first, || near(second, pose)), Crop::new(second, || near(first, &pose.inverse()))];
        let (first, origin) = crops[0].as_ref().map_or((first, Vec3::ZERO), Crop::parts);
        let (second, far_origin) = crops[1].as_ref().map_or((second, Vec3::ZERO), Crop::parts);
        let shift = |manifold: &mut ContactManifold, sign: f32| {
            for point in &mut manifold.points {
                point.local_p1 += origin * sign;
                point.local_p2 += far_origin * sign;
            }
        };
        let pose = Pose::from_parts(*pose * far_origin - origin, pose.rotation);
        shift(manifold, -1.0);
        let update = |pose: &Pose, manifold: &mut ContactManifold| {
            Parry.contact_manifold_convex_convex(pose, first, second, first_normals, second_normals, margin, manifold)
        };
        let depth = |manifold: &ContactManifold| manifold.points.iter().map(|point| -point.dist).fold(0.0, f32::max);
        let before = depth(manifold);
        update(&pose, manifold)?;
        if depth(manifold) > before + SUDDEN {
            let mut again = ContactManifold { local_n1: Vec3::ZERO, ..manifold.clone() };
            update(&Pose { translation: pose.translation + NUDGE, ..pose }, &mut again)?;
            if depth(&again) < depth(manifold) - SUDDEN / 2.0 {
                *manifold = again;
            }
        }
        shift(manifold, 1.0);
        Ok(())
    }
}

/// Passes each of these questions on to parry.
macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$answer, Unsupported> {
            Parry.$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for Contacts {
    pass_on! {
        intersection_test(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, first: &dyn Shape, second: &dyn Shape, margin: f32) -> Option<Contact>;
        closest_points(pose: &Pose, first: &dyn Shape, second: &dyn Shape, margin: f32) -> ClosestPoints;
        cast_shapes(pose: &Pose, velocity: Vec3, first: &dyn Shape, second: &dyn Shape, options: ShapeCastOptions)
            -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            motion: &NonlinearRigidMotion, first: &dyn Shape, other: &NonlinearRigidMotion, second: &dyn Shape,
            start: f32, end: f32, stops: bool
        ) -> Option<ShapeCastHit>;
    }
}

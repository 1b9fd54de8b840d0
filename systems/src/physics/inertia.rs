//! The mass properties of shapes, and of the bodies that are made of them.
//!
//! parry finds principal axes with the platform's `acos` and `cos`, so a body would turn differently from one platform to the next.

use glam::{DMat3, DQuat, DVec3, Quat, Vec3, Vec4};
use rapier3d::prelude::{MassProperties, Pose, RigidBodyHandle, Shape};

use super::state::Sets;

/// The square of how many times as long as it is thick a body can be, and still have its true inertia.
const MAX_SLENDERNESS: f32 = 1e6;
const LEAST_REACH: f32 = 0.01;
/// How far each component of the turn of a body's part may be from that of its node.
pub(super) const MAX_NUDGE: f32 = 5e-4;
/// Jacobi's method gains twice the digits in each, so this is ample.
const SWEEPS: usize = 8;

/// The integrals over some matter of 1, of its place, and of that times its own transpose.
#[derive(Clone, Copy)]
struct Moments(f64, DVec3, DMat3);

const NOTHING: Moments = Moments(0.0, DVec3::ZERO, DMat3::ZERO);

fn square(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

fn trace(matrix: DMat3) -> DMat3 {
    DMat3::from_diagonal(DVec3::splat(matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z))
}

/// The eigenvalues of a symmetric matrix, and the turn to their axes.
fn diagonalize(mut matrix: DMat3) -> (DVec3, DQuat) {
    let mut axes = DMat3::IDENTITY;
    for [p, q] in std::iter::repeat_n([[0, 1], [0, 2], [1, 2]], SWEEPS).flatten() {
        let cotangent = (matrix.col(q)[q] - matrix.col(p)[p]) / (2.0 * matrix.col(q)[p]);
        if cotangent.is_finite() {
            let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
            let (cosine, mut turn) = (1.0 / (tangent * tangent + 1.0).sqrt(), DMat3::IDENTITY);
            *turn.col_mut(p) = (DVec3::AXES[p] - DVec3::AXES[q] * tangent) * cosine;
            *turn.col_mut(q) = (DVec3::AXES[q] + DVec3::AXES[p] * tangent) * cosine;
            (matrix, axes) = (turn.transpose() * matrix * turn, axes * turn);
        }
    }
    (DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z), DQuat::from_mat3(&axes).normalize())
}

impl Moments {
    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }

    /// Those of a tetrahedron with one more corner at the origin.
    fn of_tetrahedron([a, b, c]: [DVec3; 3]) -> Self {
        let volume = a.dot(b.cross(c)) / 6.0;
        let squares = square(a) + square(b) + square(c) + square(a + b + c);
        Self(volume, (a + b + c) * volume / 4.0, squares * (volume / 20.0))
    }

    fn of(own: &MassProperties) -> Self {
        let (mass, centre) = (f64::from(own.mass()), own.local_com.as_dvec3());
        let axes = DMat3::from_quat(own.principal_inertia_local_frame.as_dquat().normalize());
        let inertia = axes * DMat3::from_diagonal(own.principal_inertia().as_dvec3()) * axes.transpose();
        Self(mass, centre * mass, trace(inertia) * 0.5 - inertia + square(centre) * mass)
    }

    /// `origin` is the place that they were taken about.
    fn properties(self, origin: DVec3) -> MassProperties {
        let Self(mass, place, squares) = self;
        let (centre, spread) = (place / mass, squares - square(place / mass) * mass);
        let (inertia, frame) = diagonalize(trace(spread) - spread);
        let (centre, inertia) = ((origin + centre).as_vec3(), inertia.max(DVec3::ZERO).as_vec3());
        MassProperties::with_principal_inertia_frame(centre, mass as f32, inertia, frame.as_quat())
    }
}

/// Those of several things as one.
fn sum(parts: &[MassProperties]) -> MassProperties {
    match Vec::from_iter(parts.iter().filter(|part| part.mass() > 0.0))[..] {
        [] => MassProperties::default(),
        [only] => *only,
        ref all => all.iter().map(|&part| Moments::of(part)).fold(NOTHING, Moments::plus).properties(DVec3::ZERO),
    }
}

/// Those of a shape at a density of 1.
fn of_shape(shape: &dyn Shape) -> MassProperties {
    if let Some(compound) = shape.as_compound() {
        return sum(&Vec::from_iter(compound.shapes().iter().map(|(pose, part)| of_shape(&**part).transform_by(pose))));
    }
    // The others have closed forms.
    let Some((corners, faces)) = shape.as_convex_polyhedron().map(|hull| hull.to_trimesh()) else {
        return shape.mass_properties(1.0);
    };
    let origin = corners[0].as_dvec3();
    let faces = faces.iter().map(|face| face.map(|corner| corners[corner as usize].as_dvec3() - origin));
    faces.map(Moments::of_tetrahedron).fold(NOTHING, Moments::plus).properties(origin)
}

/// A turn within `MAX_NUDGE` of this one, which times its conjugate is the identity to the last bit.
///
/// It tries ever coarser grids, since the products of their points are rounded less.
fn invertible(turn: Quat) -> Quat {
    let turn = Vec4::from(turn.normalize());
    // Three components go to the grid, and the `free` one makes up the length.
    let near = |(bits, index): (u32, usize)| {
        let (grid, free) = ((1u32 << bits) as f32, index / 81);
        let steps = Vec4::from([1, 3, 9, 27].map(|place| [0.0, 1.0, -1.0][index / place % 3]));
        let mut near = ((turn * grid).round() + steps) / grid;
        near[free] = 0.0;
        near[free] = ((1.0 - near.length_squared()).sqrt() + steps[free] * f32::EPSILON / 2.0).copysign(turn[free]);
        near.abs_diff_eq(turn, MAX_NUDGE.min(4.0 / grid)).then_some(Quat::from_vec4(near))
    };
    let tries = (10..=24).rev().flat_map(|bits| (0..4 * 81).map(move |index| (bits, index)));
    tries.filter_map(near).find(|&near| near * near.conjugate() == Quat::IDENTITY).unwrap_or(Quat::from_vec4(turn))
}

impl Sets {
    /// Shares a body's mass among its enabled colliders by volume, and adds a `load`. Triggers weigh nothing, unless it has no other.
    pub(super) fn set_mass(&mut self, body: RigidBodyHandle, mass: f32, load: MassProperties) {
        let colliders = self.bodies[body].colliders().iter().map(|&handle| &self.colliders[handle]);
        let mut colliders = Vec::from_iter(colliders.filter(|collider| collider.is_enabled()));
        let has_solid = colliders.iter().any(|collider| !collider.is_sensor());
        colliders.retain(|collider| !(has_solid && collider.is_sensor()));
        let mut parts = Vec::from_iter(colliders.iter().map(|collider| of_shape(collider.shape())));
        let volume = |part: &MassProperties| part.mass().max(f32::MIN_POSITIVE);
        let total: f32 = parts.iter().map(volume).sum();
        for (part, collider) in parts.iter_mut().zip(colliders) {
            part.set_mass(mass * (volume(part) / total), true);
            *part = part.transform_by(collider.position_wrt_parent().unwrap_or(&Pose::IDENTITY));
        }
        let ball = |inertia| MassProperties::new(Vec3::ZERO, mass, Vec3::splat(inertia));
        let own = if parts.is_empty() { ball(0.0) } else { sum(&parts) };
        let reach = self.track(body).reach.max(LEAST_REACH);
        let is_sound = own.mass() > 0.0
            && own.principal_inertia_local_frame.is_finite()
            && own.local_com.is_finite()
            && own.inv_principal_inertia.cmple(Vec3::splat(MAX_SLENDERNESS / (mass * reach * reach))).all();
        // One that is so large or so thin that the solver would overflow turns as a ball would.
        let own = if is_sound { own } else { ball(mass * reach * reach) };
        self.give_mass(body, sum(&[own, load]));
    }

    /// Has rapier's own sum over a body's colliders come to `whole`, without its finding any axes.
    ///
    /// It finds them whenever it adds two things of which neither is exactly nothing, at the origin and unturned. So the first
    /// collider has all of the mass, and each other undoes its own offset.
    fn give_mass(&mut self, body: RigidBodyHandle, whole: MassProperties) {
        let mut left = Some(whole);
        for &handle in self.bodies[body].colliders() {
            let collider = &mut self.colliders[handle];
            let Some(offset) = collider.position_wrt_parent().copied().filter(|_| collider.is_enabled()) else {
                continue;
            };
            if let Some(whole) = left.take() {
                collider.set_mass_properties(whole.transform_by(&offset.inverse()));
            } else if collider.mass_properties().transform_by(&offset) != MassProperties::default() {
                let turn = invertible(offset.rotation);
                let centre = turn.conjugate() * -offset.translation;
                collider.set_position_wrt_parent(Pose::from_parts(-(turn * centre), turn));
                let nothing = MassProperties::with_principal_inertia_frame(centre, 0.0, Vec3::ZERO, turn.conjugate());
                collider.set_mass_properties(nothing);
            }
        }
        self.bodies[body].set_additional_mass_properties(left.unwrap_or_default(), false);
        // Now rather than in the next step, so that an impulse in this one meets the right mass.
        self.bodies[body].recompute_mass_properties_from_colliders(&self.colliders);
    }
}

#[test]
fn sums_and_hulls_agree_with_parrys() {
    use rapier3d::prelude::SharedShape;
    for seed in 0..200 {
        let vector = |stream: u64| Vec3::from([0, 1, 2].map(|axis| cuework_config::chance(seed, 3 * stream + axis)));
        let part = |index: u64| {
            // parry is rough with small hulls.
            let size = 4.0 * vector(index) + 1.0;
            let cloud = Vec::from_iter((0..12).map(|point| vector(100 * index + point + 100) * size));
            let shape = match (seed + index) % 3 {
                0 => SharedShape::cuboid(size.x, size.y, size.z),
                1 => SharedShape::capsule_y(size.x, size.y),
                _ => SharedShape::convex_hull(&cloud).unwrap(),
            };
            (Pose::from_parts(2.0 * vector(10 + index), Quat::from_scaled_axis(3.0 * vector(20 + index))), shape)
        };
        let parts = Vec::from_iter((0..=seed % 4).map(part));
        let own = of_shape(&*SharedShape::compound(parts.clone()));
        // Their tensors are summed here, since parry's axes are rough where two moments are alike.
        let each = parts.iter().map(|(pose, shape)| shape.mass_properties(1.0).transform_by(pose));
        let (mut mass, mut inertia) = (0.0, glam::Mat3::ZERO);
        for part in each {
            let cross = Vec3::AXES.map(|axis| (part.local_com - own.local_com).cross(axis));
            let cross = glam::Mat3::from_cols(cross[0], cross[1], cross[2]);
            inertia += part.reconstruct_inertia_matrix() - cross * cross * part.mass();
            mass += part.mass();
        }
        let slack = 2e-3 * own.principal_inertia().max_element();
        assert!((own.mass() / mass - 1.0).abs() < 1e-4, "seed {seed}");
        assert!(own.reconstruct_inertia_matrix().abs_diff_eq(inertia, slack), "seed {seed}: {own:?}, {inertia}");
    }
}

#[test]
fn every_turn_has_an_invertible_one_beside_it() {
    for seed in 0..2000 {
        let dice = |stream: u64| cuework_config::chance(seed, stream);
        // Components of very different sizes are the hard case.
        let component =
            |axis: u64| (2.0 * dice(axis) - 1.0) / (1 << (dice(4 + axis) * (seed % 24) as f32) as u32) as f32;
        let turn = Quat::from_array([0, 1, 2, 3].map(component)).normalize();
        let near = invertible(turn);
        assert!(
            near * near.conjugate() == Quat::IDENTITY && near.abs_diff_eq(turn, 1.01 * MAX_NUDGE),
            "{turn}: {near}"
        );
    }
}

//! Poses and boxes.

use glam::{EulerRot, Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A position, rotation and scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// A factor per axis.
    pub scale: Vec3,
}

impl Transform {
    /// The pose of a camera at `eye` that looks at `target` and is upright.
    pub fn aimed(eye: Vec3, target: Vec3) -> Self {
        let back = (eye - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Self {
            position: eye,
            rotation: Quat::from_mat3(&glam::Mat3::from_cols(right, back.cross(right), back)),
            scale: Vec3::ONE,
        }
    }

    /// Changes nothing.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// Whether two poses are the same to the bit. `==` takes −0 for 0, and what is worked out from them can show the sign.
    #[inline]
    pub fn is_identical(&self, other: &Self) -> bool {
        let bits = |Self { position, rotation, scale }: &Self| {
            let [position, scale] = [position, scale].map(|part| part.to_array().map(f32::to_bits));
            (position, rotation.to_array().map(f32::to_bits), scale)
        };
        bits(self) == bits(other)
    }

    /// Takes a point from this space to the one around it.
    #[inline]
    pub fn point(&self, local: Vec3) -> Vec3 {
        self.position + self.rotation * (self.scale * local)
    }

    /// The transform as a matrix.
    #[inline]
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// The inverse of [`Transform::point`]. An axis scaled to nothing gives 0.
    #[inline]
    pub fn local_point(&self, outer: Vec3) -> Vec3 {
        let unscaled = self.rotation.conjugate() * (outer - self.position) / self.scale;
        Vec3::select(unscaled.is_finite_mask(), unscaled, Vec3::ZERO)
    }

    /// Takes a rotation from the space around this one into it.
    #[inline]
    pub fn local_rotation(&self, outer: Quat) -> Quat {
        self.mirror(self.rotation.conjugate() * outer).normalize()
    }

    /// A turn as it looks in this space's mirror, if it has one. It is its own inverse.
    #[inline]
    pub fn mirror(&self, turn: Quat) -> Quat {
        let sign = self.scale.signum();
        Quat::from_vec4((turn.xyz() * sign * sign.element_product()).extend(turn.w))
    }

    /// Takes a child's pose from this space to the one around it, as their matrices would, less any shear.
    #[inline(always)]
    pub fn then(&self, child: &Self) -> Self {
        let (mut turn, mut stretch) = (child.rotation, self.scale);
        if self.scale != Vec3::splat(self.scale.x) && turn != Quat::IDENTITY {
            // A mirror reverses the turn, and each of the child's axes takes the stretch that lies along it.
            let sign = self.scale.signum();
            let along = Vec3::AXES.map(|axis| turn * axis).map(|axis| (axis * axis).dot(self.scale.abs()));
            stretch = sign * Vec3::from(along);
            turn = self.mirror(turn);
        }
        Self { position: self.point(child.position), rotation: self.rotation * turn, scale: stretch * child.scale }
    }
}

/// A pose that keeps its rotation as it was written, too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// The pose.
    pub transform: Transform,
    /// Degrees about X, Y and Z, not wrapped.
    pub angles: Vec3,
}

impl Placement {
    /// At the origin, unturned.
    pub const IDENTITY: Self = Self { transform: Transform::IDENTITY, angles: Vec3::ZERO };

    /// This placement with the given parts replaced.
    #[must_use]
    pub fn with(mut self, position: Option<[f32; 3]>, angles: Option<[f32; 3]>, scale: Option<[f32; 3]>) -> Self {
        self.transform.position = position.map_or(self.transform.position, Vec3::from);
        self.transform.scale = scale.map_or(self.transform.scale, Vec3::from);
        if let Some(angles) = angles {
            self.angles = angles.into();
            self.transform.rotation = angles_to_quat(self.angles);
        }
        self
    }
}

impl From<Transform> for Placement {
    fn from(transform: Transform) -> Self {
        let (y, x, z) = transform.rotation.to_euler(EulerRot::YXZ);
        Self { transform, angles: Vec3::new(x, y, z).map(f32::to_degrees) }
    }
}

/// Degrees about X, Y and Z, applied Z, then X, then Y.
pub fn angles_to_quat(degrees: Vec3) -> Quat {
    // Wrapping in degrees is exact, so a whole turn is no turn at all.
    let [x, y, z] = degrees.to_array().map(|angle| (angle % 360.0).to_radians());
    Quat::from_euler(EulerRot::YXZ, y, x, z)
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The opposite corner.
    pub max: Vec3,
}

impl Bounds {
    /// The corners of the box. Bits 0, 1 and 2 of a position say whether X, Y and Z are the greatest.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|bits| {
            Vec3::select(glam::BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), self.max, self.min)
        })
    }

    /// The box that reaches `half` each way from `center`.
    pub fn around(center: Vec3, half: Vec3) -> Self {
        Self { min: center - half, max: center + half }
    }

    /// The middle.
    pub fn center(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The least box that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The least box that holds this one after `transform`.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let half = (self.max - self.min) * 0.5 * transform.scale;
        let reach = Vec3::AXES.iter().map(|&axis| (transform.rotation * (axis * half)).abs()).sum();
        Self::around(transform.point(self.center()), reach)
    }
}

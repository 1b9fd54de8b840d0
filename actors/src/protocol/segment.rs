//! The path of a node between two keys.

use cuework_config::{Easing, Tick, Transform};
use glam::{Quat, Vec3};
use smallvec::SmallVec;

/// A turn about an axis of the parent's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spin {
    /// The axis, of unit length.
    pub axis: Vec3,
    /// The angle in degrees, which may be more than a full turn.
    pub degrees: f32,
}

impl Spin {
    pub fn at(self, progress: f32) -> Quat {
        Quat::from_axis_angle(self.axis, (self.degrees * progress % 360.0).to_radians())
    }
}

/// A path through poses. Blending Euler angles and taking the shortest arc are both spins about fixed axes.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub from: Transform,
    pub travel: Vec3,
    pub growth: Vec3,
    /// At most three, applied to `from.rotation` in this order.
    pub spins: SmallVec<[Spin; 3]>,
}

impl Segment {
    pub fn is_still(&self) -> bool {
        self.travel == Vec3::ZERO && self.growth == Vec3::ZERO && self.spins.is_empty()
    }

    pub fn at(&self, progress: f32) -> Transform {
        if progress == 0.0 || self.is_still() {
            return self.from;
        }
        Transform {
            position: self.from.position + self.travel * progress,
            rotation: self
                .spins
                .iter()
                .fold(self.from.rotation, |rotation, spin| (spin.at(progress) * rotation).normalize()),
            scale: self.from.scale + self.growth * progress,
        }
    }
}

/// A segment played at a constant rate.
#[derive(Clone, Debug)]
pub(crate) struct Glide {
    pub segment: Segment,
    pub easing: Easing,
    /// The first tick inside the segment. It is the same whenever the glide is posted, so a restore changes no bit.
    pub since: Tick,
    /// The share of the segment's time that has passed at `since`.
    pub share: f32,
    pub share_per_tick: f32,
}

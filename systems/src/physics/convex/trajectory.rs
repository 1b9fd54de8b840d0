//! How something moved through one step, and when two such things first met.

use glam::{DQuat, DVec3, Vec3};
use rapier3d::prelude::{Aabb, BoundingVolume, Pose, Shape};

use super::{Convex, Gap, Isometry, gap};

/// Samples of one pair of pieces. A pair that needs more is taken to have met, which errs on the safe side.
const MAX_SAMPLES: usize = 128;

/// A steady turn about a pivot that moves in a straight line. Time runs from `since` to 1.
#[derive(Clone, Copy)]
pub(in crate::physics) struct Trajectory {
    pub since: f64,
    start: Isometry,
    /// In the world, at the start.
    pivot: DVec3,
    /// Metres and radians in a whole step.
    velocity: DVec3,
    spin: DVec3,
}

impl Trajectory {
    /// With no turn.
    pub fn straight(since: f64, start: Isometry, shift: DVec3) -> Self {
        let velocity = if since < 1.0 { shift / (1.0 - since) } else { DVec3::ZERO };
        Self { since, start, pivot: start.position, velocity, spin: DVec3::ZERO }
    }

    /// As a free body goes, whose centre of mass is at `centre` in its own space.
    pub fn about(centre: Vec3, [start, end]: [&Pose; 2]) -> Self {
        let (start, end, centre) = (Isometry::from(start), Isometry::from(end), centre.as_dvec3());
        let turn = end.rotation * start.rotation.conjugate();
        let (axis, sine) = (turn.xyz() * turn.w.signum()).normalize_and_length();
        let (pivot, spin) = (start.point(centre), axis * 2.0 * libm::atan2(sine, turn.w.abs()));
        Self { since: 0.0, start, pivot, velocity: end.point(centre) - pivot, spin }
    }

    /// As a keyframed node goes: about a fixed axis, such as a hinge's, and along it.
    pub fn screw(poses: [&Pose; 2]) -> Self {
        /// Radians, below which the arc is as good as its chord.
        const STRAIGHT: f64 = 0.01;
        let chord = Self::about(Vec3::ZERO, poses);
        let (axis, angle) = chord.spin.normalize_and_length();
        if angle < STRAIGHT {
            return chord;
        }
        let across = chord.velocity.reject_from_normalized(axis);
        let pivot = chord.pivot + (across + axis.cross(across) / libm::tan(angle / 2.0)) / 2.0;
        Self { pivot, velocity: chord.velocity - across, ..chord }
    }

    /// That of something that is fixed to it at `offset`.
    pub fn carrying(&self, offset: &Pose) -> Self {
        Self { start: self.start.then(&offset.into()), ..*self }
    }

    pub fn at(&self, time: f64) -> Isometry {
        let elapsed = time - self.since;
        if self.spin == DVec3::ZERO {
            return Isometry { position: self.start.position + self.velocity * elapsed, ..self.start };
        }
        let turn = DQuat::from_scaled_axis(self.spin * elapsed);
        let position = self.pivot + self.velocity * elapsed + turn * (self.start.position - self.pivot);
        Isometry { position, rotation: turn * self.start.rotation }
    }

    pub fn is_still(&self) -> bool {
        self.velocity == DVec3::ZERO && self.spin == DVec3::ZERO
    }

    /// At most how far the arc of something in `area` strays from its chord.
    fn bulge(&self, area: &Aabb) -> Vec3 {
        let radius = area.center().as_dvec3().distance(self.pivot) + area.half_extents().as_dvec3().length();
        Vec3::splat((radius * self.spin.length_squared() / 8.0) as f32)
    }

    fn pivot_at(&self, time: f64) -> DVec3 {
        self.pivot + self.velocity * (time - self.since)
    }

    /// How far the pivot has yet to go.
    pub fn shift_after(&self, time: f64) -> DVec3 {
        self.velocity * (1.0 - time)
    }

    /// How far the part of it that is at `point` has yet to go.
    pub fn shift_of(&self, point: DVec3, time: f64) -> DVec3 {
        self.at(1.0).point(self.at(time).local_point(point)) - point
    }

    /// A box that holds `shape` all the way.
    pub fn bounds(&self, shape: &dyn Shape) -> Aabb {
        let [start, end] = [self.since, 1.0].map(|time| shape.compute_aabb(&self.at(time).pose()));
        start.merged(&end).add_half_extents(self.bulge(&start))
    }

    /// A box in its own space that holds all that passes through `area`.
    pub fn local_bounds(&self, area: &Aabb) -> Aabb {
        let [start, end] = [self.since, 1.0].map(|time| area.transform_by(&self.at(time).pose().inverse()));
        start.merged(&end).add_half_extents(self.bulge(area))
    }
}

/// Where a piece is about to sink too far into an obstacle.
#[derive(Clone, Copy)]
pub(in crate::physics) struct Impact {
    pub time: f64,
    pub gap: Gap,
    /// The gap between the two at the start.
    pub first_distance: f64,
}

/// The first impact before `until`, by conservative advancement.
///
/// It is a piece that is smaller by `sink` that must not touch, so that one which rests or slides on the obstacle meets nothing.
pub(in crate::physics) fn first_impact(
    (piece, own, sink): (&Convex<'_>, &Trajectory, f64),
    (obstacle, other): (&Convex<'_>, &Trajectory),
    until: f64,
) -> Option<Impact> {
    let measure = |core: &Convex<'_>, time: f64| gap((core, &own.at(time)), (obstacle, &other.at(time)));
    // It must be stopped short of touching, however thin it is, or it is taken to meet the obstacle where it sets out.
    let least = (sink / 10.0).max(10.0 * super::TOUCHING);
    // One that has been pressed in further is kept from going through by a smaller core still.
    let mut core = piece.resized(|half| half - sink);
    let mut first = measure(&core, own.since);
    for share in [0.5, 0.25] {
        if first.is_none_or(|gap| gap.distance <= least) {
            core = piece.resized(|half| half * share);
            first = measure(&core, own.since);
        }
    }
    let mut gap = first.filter(|gap| gap.distance > 0.0)?;
    let (first_distance, near) = (gap.distance - sink, (gap.distance / 2.0).min(0.3 * sink).max(least));
    let (reach, turn) = (core.reach_from(own.start.local_point(own.pivot)), other.spin.length());
    let mut time = own.since;
    for sample in 1.. {
        // The velocity of its pivot and its spin, as the obstacle sees them. Both turn as the obstacle does.
        let velocity = own.velocity - other.velocity - other.spin.cross(own.pivot_at(time) - other.pivot_at(time));
        let drift = turn * (1.0 - time) * (velocity.length() + (own.velocity - other.velocity).length());
        let approach = drift - velocity.dot(gap.normal)
            + reach * ((own.spin - other.spin).cross(gap.normal).length() + turn * own.spin.length());
        if approach <= 0.0 {
            break;
        }
        if gap.distance <= near || sample == MAX_SAMPLES {
            return Some(Impact { time, gap, first_distance });
        }
        let next = time + (gap.distance - near / 2.0) / approach;
        if next >= until {
            break;
        }
        match measure(&core, next) {
            Some(found) => (time, gap) = (next, found),
            None => return Some(Impact { time, gap, first_distance }),
        }
    }
    None
}

//! Root motion: the travel and yaw that are taken out of a joint and given to its object.

use cuework_config::Transform;
use glam::{Quat, Vec3};

use super::mixing::Score;
use super::pose::Pose;
use crate::geometry::wrap;

/// A turn about the vertical through the model's origin, and then a move along the ground.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Stride {
    pub shift: Vec3,
    pub yaw: f32,
}

impl Stride {
    pub fn turn(self) -> Quat {
        Quat::from_rotation_y(self.yaw)
    }

    /// This one, and `next` from where and how it ends.
    pub fn then(self, next: Self) -> Self {
        Self { shift: self.shift + self.turn() * next.shift, yaw: self.yaw + next.yaw }
    }

    fn undone(self) -> Self {
        Self { shift: self.turn().conjugate() * -self.shift, yaw: -self.yaw }
    }

    fn repeated(self, times: i64) -> Self {
        let once = if times < 0 { self.undone() } else { self };
        let doublings = (0..u64::BITS - times.unsigned_abs().leading_zeros()).rev();
        doublings.fold(Self::default(), |sum, bit| {
            if times.unsigned_abs() >> bit & 1 == 1 { sum.then(sum).then(once) } else { sum.then(sum) }
        })
    }

    /// Adds a share of another, as a blend does.
    pub fn add(&mut self, other: Self, weight: f32) {
        (self.shift, self.yaw) = (self.shift + other.shift * weight, self.yaw + wrap(other.yaw) * weight);
    }
}

/// The root joint of one clip. The joints above it are taken to be at rest.
struct Path<'a> {
    score: Score<'a>,
    clip: u32,
    joint: u32,
    above: Transform,
    /// In the model's space, at time 0.
    start: Transform,
}

impl<'a> Path<'a> {
    fn new(score: Score<'a>, clip: u32) -> Option<Self> {
        let (rig, (_, joint)) = (score.rig, score.def.root_motion?);
        let above = rig.rest.global(rig.model.nodes[joint as usize].parent, &rig.model);
        Some(Self { score, clip, joint, above, start: above.then(&rig.sample_joint(clip, 0.0, joint)) })
    }

    /// What takes the joint from over its place at time 0 to where it is when it has this local pose.
    fn stride_to(&self, local: &Transform) -> Stride {
        let now = self.above.then(local);
        let turned = now.rotation * self.start.rotation.conjugate();
        let twist = Stride { shift: Vec3::ZERO, yaw: wrap(2.0 * libm::atan2f(turned.y, turned.w)) };
        Stride { shift: (now.position - twist.turn() * self.start.position).with_y(0.0), ..twist }
    }

    fn stride_at(&self, time: f32) -> Stride {
        self.stride_to(&self.score.rig.sample_joint(self.clip, time, self.joint))
    }
}

/// Playing a clip from one time to another, over some laps.
pub(super) struct Sweep {
    pub clip: u32,
    pub times: [f32; 2],
    pub laps: i64,
}

impl Sweep {
    /// Nothing while root motion is off.
    pub fn stride(self, score: Score<'_>) -> Stride {
        let is_still = self.laps == 0 && self.times[0] == self.times[1];
        let Some(path) = Path::new(score, self.clip).filter(|_| !is_still) else { return Stride::default() };
        let laps = if self.laps == 0 { Stride::default() } else { path.stride_at(f32::MAX).repeated(self.laps) };
        path.stride_at(self.times[0]).undone().then(laps).then(path.stride_at(self.times[1]))
    }
}

/// Takes root motion out of a pose that has just been sampled from `clip`.
pub(super) fn hold_in_place(pose: &mut Pose, clip: u32, score: Score<'_>) {
    let Some(path) = Path::new(score, clip) else { return };
    let local = pose.get(path.joint);
    let (back, position) = (path.stride_to(&local).undone(), path.above.point(local.position));
    let position = path.above.local_point(back.shift + back.turn() * position);
    pose.set(
        path.joint,
        &Transform { position, rotation: super::ik::within(&path.above, back.turn()) * local.rotation, ..local },
    );
}

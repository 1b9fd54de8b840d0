//! Root motion: the travel and yaw that are taken out of a joint and given to its object.

use cuework_config::Transform;
use cuework_config::asset::{Channel, Property};
use glam::{Quat, Vec3};

use super::limbs::within;
use super::mixing::Score;
use super::pose::Pose;
use super::rig::Rig;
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

/// A stretch of a clip in which its root joint goes head over heels: the time and the yaw at each of its ends.
///
/// Upside down, the least lean reads as any yaw at all. So the yaw is taken to change evenly from one end to the other.
pub(super) struct Tumble([(f32, f32); 2]);

/// The cosines of the tilts beyond which a joint is no longer upright, and is upside down.
const TILTS: [f32; 2] = [0.7, -0.35];
/// How often in a second a clip is looked at for tumbles, and how often at most in all.
const SAMPLES: [f32; 2] = [120.0, 20_000.0];

/// The root joint of one clip. The joints above it are taken to be at rest.
struct Path<'a> {
    rig: &'a Rig,
    clip: u32,
    joint: u32,
    above: Transform,
    /// In the model's space, at time 0.
    start: Transform,
}

/// The part of a turn that is about the vertical.
fn twist(turn: Quat) -> f32 {
    wrap(2.0 * libm::atan2f(turn.y, turn.w))
}

/// The tumbles of a joint in a clip, in order.
pub(super) fn tumbles(rig: &Rig, clip: u32, joint: u32) -> Vec<Tumble> {
    let is_turned = |channel: &Channel| channel.node == joint && channel.property == Property::Rotation;
    if !rig.model.clips[clip as usize].channels.iter().any(is_turned) {
        return Vec::new();
    }
    let (path, length) = (Path::new(rig, clip, joint), rig.length(clip) as f32);
    let (count, mut found) = ((length * SAMPLES[0]).clamp(1.0, SAMPLES[1]) as u32, Vec::new());
    let (mut upright, mut is_over) = ((0.0, 0.0), false);
    for time in (1..=count).map(|sample| length * (sample as f32 / count as f32)) {
        let turn = path.turn_to(&rig.sample_joint(clip, time, joint));
        is_over |= (turn * Vec3::Y).y < TILTS[1];
        if (turn * Vec3::Y).y > TILTS[0] {
            let before = std::mem::replace(&mut upright, (time, twist(turn)));
            found.extend(std::mem::take(&mut is_over).then_some(Tumble([before, upright])));
        }
    }
    found.extend(is_over.then_some(Tumble([upright, (f32::INFINITY, upright.1)])));
    found
}

impl<'a> Path<'a> {
    fn new(rig: &'a Rig, clip: u32, joint: u32) -> Self {
        let above = rig.rest.global(rig.parents[joint as usize], &rig.model);
        Self { rig, clip, joint, above, start: above.then(&rig.sample_joint(clip, 0.0, joint)) }
    }

    /// Nothing while root motion is off.
    fn of(score: Score<'a>, clip: u32) -> Option<Self> {
        score.def.root_motion.map(|(_, joint)| Self::new(score.rig, clip, joint))
    }

    /// How the joint has turned since time 0 when it has this local pose, in the model's space.
    fn turn_to(&self, local: &Transform) -> Quat {
        self.above.then(local).rotation * self.start.rotation.conjugate()
    }

    /// What takes the joint from over its place at time 0 to where it is at `time`, when it has this local pose.
    fn stride_to(&self, local: &Transform, time: f32) -> Stride {
        let tumbles = &self.rig.tumbles[&self.joint][self.clip as usize];
        let yaw = match tumbles.get(tumbles.partition_point(|Tumble([_, end])| end.0 <= time)) {
            Some(&Tumble([(from, yaw), (to, last)])) if time > from => {
                wrap(yaw + wrap(last - yaw) * ((time - from) / (to - from)))
            }
            _ => twist(self.turn_to(local)),
        };
        let turn = Stride { shift: Vec3::ZERO, yaw };
        Stride { shift: (self.above.point(local.position) - turn.turn() * self.start.position).with_y(0.0), ..turn }
    }

    fn stride_at(&self, time: f32) -> Stride {
        self.stride_to(&self.rig.sample_joint(self.clip, time, self.joint), time)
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
        let Some(path) = Path::of(score, self.clip).filter(|_| !is_still) else { return Stride::default() };
        let laps = if self.laps == 0 { Stride::default() } else { path.stride_at(f32::MAX).repeated(self.laps) };
        path.stride_at(self.times[0]).undone().then(laps).then(path.stride_at(self.times[1]))
    }
}

/// Takes root motion out of a pose that has just been sampled from `clip` at `time`.
pub(super) fn hold_in_place(pose: &mut Pose, (clip, time): (u32, f32), score: Score<'_>) {
    let Some(path) = Path::of(score, clip) else { return };
    let local = pose.get(path.joint);
    let (back, position) = (path.stride_to(&local, time).undone(), path.above.point(local.position));
    let position = path.above.local_point(back.shift + back.turn() * position);
    pose.set(path.joint, &Transform { position, rotation: within(&path.above, back.turn()) * local.rotation, ..local });
}

//! Smooths over the moment at which a blend goes round the other way.
//!
//! A blend takes the short way between two rotations. When those drift half a turn apart, as a roll and a walk do, the short
//! way changes sides, and the joint would jump. The jump is kept as an offset instead, which then fades.

use cuework_config::{Rate, Seconds, Transform};
use glam::Quat;
use serde::{Deserialize, Serialize};

use super::pose::{Doubts, Pose};
use super::state::Fade;

/// Radians. A joint in doubt whose turn in a step is this much more than the last has flipped.
const JOLT: f32 = 0.1;
const RECOVERY: Seconds = Seconds(0.25);

/// A joint whose blend is in doubt, or has just flipped.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Flip {
    pub joint: u32,
    /// What the blend gave in the last step, and the radians by which that had turned.
    pub blended: Quat,
    pub turn: f32,
    /// What turns that into the rotation that is shown, before `fade`.
    pub offset: Quat,
    pub fade: Fade,
}

impl Flip {
    /// Whether another step with the same blend would change it.
    pub fn is_lively(&self) -> bool {
        self.turn != 0.0 || !self.fade.is_over()
    }

    fn shown(&self) -> Quat {
        (self.offset.slerp(Quat::IDENTITY, self.fade.share()) * self.blended).normalize()
    }
}

/// Follows the blend of another step.
pub(super) fn watch(flips: &mut Vec<Flip>, doubts: &Doubts, pose: &Pose, rate: Rate) {
    for flip in flips.iter_mut() {
        let now = pose.get(flip.joint).rotation;
        let change = now * flip.blended.conjugate();
        let turn = if now == flip.blended { 0.0 } else { 2.0 * libm::atan2f(change.xyz().length(), change.w.abs()) };
        if turn > flip.turn + JOLT && doubts.contains(&flip.joint) {
            (flip.offset, flip.fade) = (flip.shown() * now.conjugate(), Fade::over(rate.time(RECOVERY)));
        }
        flip.fade.tick();
        (flip.blended, flip.turn) = (now, turn.min(flip.turn + JOLT));
    }
    flips.retain(|flip| !flip.fade.is_over() || doubts.contains(&flip.joint));
    for &joint in doubts {
        if flips.iter().all(|flip| flip.joint != joint) {
            let blended = pose.get(joint).rotation;
            flips.push(Flip { joint, blended, turn: 0.0, offset: Quat::IDENTITY, fade: Fade::default() });
        }
    }
}

/// Turns the joints that have flipped back by what is left of that.
pub(super) fn smooth(flips: &[Flip], pose: &mut Pose) {
    for flip in flips.iter().filter(|flip| !flip.fade.is_over()) {
        pose.set(flip.joint, &Transform { rotation: flip.shown(), ..pose.get(flip.joint) });
    }
}

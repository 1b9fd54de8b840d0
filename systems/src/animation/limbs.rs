//! Turning and moving the joints of a pose in its model's space, and two-bone IK.

use cuework_config::Transform;
use cuework_config::asset::Model;
use glam::{Quat, Vec3};

use super::pose::Pose;

/// A knee this close to the line from hip to foot, as a share of the thigh, does not say which way it bends.
pub(super) const STRAIGHT: f32 = 1e-3;

/// A turn of the space around `space`, as the same turn inside it.
pub(super) fn within(space: &Transform, turn: Quat) -> Quat {
    let (inside, sign) = (space.rotation.conjugate() * turn * space.rotation, space.scale.signum());
    // A mirror reverses it.
    Quat::from_vec4((inside.xyz() * sign * sign.element_product()).extend(inside.w))
}

/// The shortest turn from one direction to another, or none if either has no length.
pub(super) fn arc(from: Vec3, to: Vec3) -> Quat {
    from.try_normalize().zip(to.try_normalize()).map_or(Quat::IDENTITY, |(from, to)| Quat::from_rotation_arc(from, to))
}

/// A pose that is being bent, in the model's space.
pub(super) struct Limbs<'a> {
    pub pose: &'a mut Pose,
    pub model: &'a Model,
}

impl Limbs<'_> {
    pub fn global(&self, joint: u32) -> Transform {
        self.pose.global(Some(joint), self.model)
    }

    fn above(&self, joint: u32) -> Transform {
        self.pose.global(self.model.nodes[joint as usize].parent, self.model)
    }

    pub fn turn(&mut self, joint: u32, turn: Quat) {
        let local = self.pose.get(joint);
        self.pose.set(
            joint,
            &Transform { rotation: (within(&self.above(joint), turn) * local.rotation).normalize(), ..local },
        );
    }

    pub fn shift(&mut self, joint: u32, offset: Vec3) {
        let (local, above) = (self.pose.get(joint), self.above(joint));
        self.pose.set(joint, &Transform { position: above.local_point(above.point(local.position) + offset), ..local });
    }

    /// Turns hip and knee so that the foot is at `target`, or as near as it can get, and keeps the foot's orientation.
    ///
    /// The knee bends the way that it would if it were `nudge` from where it is.
    pub fn reach(&mut self, leg @ [hip, knee, foot]: [u32; 3], [target, nudge]: [Vec3; 2], rest: &Pose) {
        let ([top, middle, end], orientation) =
            (leg.map(|joint| self.global(joint).position), self.global(foot).rotation);
        let (thigh, shin) = (top.distance(middle), middle.distance(end));
        let Some(line) = (end - top).try_normalize().or((middle - top).try_normalize()).filter(|_| thigh > 0.0) else {
            return;
        };
        let bent =
            |way: Vec3| Some(way.reject_from_normalized(line)).filter(|side| side.length() > STRAIGHT * way.length());
        let at_rest = || {
            let [top, middle, end] = leg.map(|joint| rest.global(Some(joint), self.model).position);
            Some((middle - top).reject_from(end - top)).filter(|side| side.length() > STRAIGHT * thigh).and_then(bent)
        };
        let side = bent(middle - top + nudge).or_else(at_rest).or_else(|| bent(Vec3::Z)).unwrap_or(Vec3::X).normalize();

        let distance = top.distance(target).clamp((thigh - shin).abs(), thigh + shin);
        let way = if top.distance(target) > STRAIGHT * thigh { (target - top).normalize() } else { line };
        let along = ((thigh * thigh - shin * shin + distance * distance) / (2.0 * distance).max(STRAIGHT * thigh))
            .clamp(-thigh, thigh);
        let swing = arc(line, way);
        let to_knee = way * along + swing * side * (thigh * thigh - along * along).sqrt();
        self.turn(hip, arc(swing * (middle - top), to_knee) * swing);
        let [middle, end] = [knee, foot].map(|joint| self.global(joint).position);
        self.turn(knee, arc(end - middle, top + way * distance - middle));
        self.turn(foot, orientation * self.global(foot).rotation.conjugate());
    }
}

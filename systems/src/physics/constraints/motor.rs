//! Motors and friction. A motor with a `target` is given a speed in each step, since rapier's own cannot count turns or keep to a top speed.

use cuework_actors::store::ObjectRef;
use cuework_config::limits::MAX_SPEED;
use cuework_config::{Name, suggest};
use glam::{Mat3, Quat, Vec3};
use rapier3d::prelude::*;

use super::super::protocol::SetMotor;
use super::super::state::Sets;
use super::keys::Motor;
use super::{Constraint, ConstraintKind, Joint, Physics, declared};

/// The user data of a joint that is only there to drive or brake.
pub(super) const DRIVE: u128 = 1;
/// The damping of a motor that keeps to its speed as far as its force allows.
const RIGID: f32 = 1e9;
/// The force of a motor that has none given, for each kilogram that it drives.
const FORCE_PER_KILOGRAM: f32 = 100.0;
/// Degrees a second.
const MAX_TURN_SPEED: f32 = 36_000.0;
/// A motor that makes less than this share of its speed has stalled, and lets its body sleep.
const STALLED: f32 = 0.01;
/// Radians or metres from its target within which a motor has arrived.
const ARRIVED: f32 = 1e-4;

impl Motor {
    /// The key that is out of range, with what it should be.
    pub(super) fn check(&self, kind: ConstraintKind) -> Result<(), (&'static str, &'static str)> {
        let top = if kind == ConstraintKind::Hinge { MAX_TURN_SPEED } else { MAX_SPEED };
        match self {
            Self { force: Some(force), .. } if *force < 0.0 => Err(("force", "0 or more")),
            Self { speed: Some(speed), .. } if speed.abs() > top => {
                Err(("speed", "at most 36,000 degrees or 400 metres a second"))
            }
            _ => Ok(()),
        }
    }
}

/// The body that a constraint drives, in its own space.
struct Load {
    mass: f32,
    centre: Vec3,
    inertia: Mat3,
    anchor: Vec3,
}

impl Load {
    /// From the anchor to its centre of mass, across an axis.
    fn arm(&self, axis: Vec3) -> Vec3 {
        (self.centre - self.anchor).reject_from_normalized(axis)
    }

    fn inertia_about(&self, axis: Vec3) -> f32 {
        axis.dot(self.inertia * axis) + self.mass * self.arm(axis).length_squared()
    }

    /// How far out from an axis its centre of percussion is, unless the axis is as good as through its centre.
    ///
    /// rapier solves a motor as if the body were free, so a torque would mostly go into the hinge, and the load would creep.
    /// A push at this point puts nothing into the hinge.
    fn lever(&self, axis: Vec3) -> Option<f32> {
        let (reach, inertia) = (self.arm(axis).length(), self.inertia_about(axis));
        (self.mass * reach * reach > 0.001 * inertia).then(|| inertia / (self.mass * reach))
    }
}

impl Motor {
    /// The radians or metres a second that it wants in this step.
    fn pace(&self, spec: &Constraint, value: f64, acceleration: f32, seconds: f32) -> f32 {
        let unit = spec.kind.unit();
        let way_to = |place: f32| (f64::from(place) - value) as f32 * unit;
        let mut speed = self.speed.unwrap_or(0.0) * unit;
        if let Some(way) = self.target.map(way_to) {
            let usual = if spec.kind == ConstraintKind::Hinge { std::f32::consts::TAU } else { 2.0 };
            // Slowly enough to stop in time with half its force.
            let top = self.speed.map_or(usual, |_| speed.abs()).min((acceleration * way.abs()).sqrt());
            speed = if way.abs() < ARRIVED { 0.0 } else { (way / seconds).min(top).max(-top) };
        }
        let room = |way: f32| if way < ARRIVED { 0.0 } else { way / seconds };
        spec.limits.map_or(speed, |[least, most]| speed.min(room(way_to(most))).max(-room(-way_to(least))))
    }
}

impl Joint {
    /// Sets its motor and friction for this step.
    pub(super) fn drive(
        &mut self,
        sets: &mut Sets,
        (spec, motor): (&Constraint, Option<Motor>),
        value: f64,
        seconds: f32,
    ) {
        if self.drive.is_some() && !self.is_awake(sets) {
            return;
        }
        let side = usize::from(self.stand_in == Some(0));
        let ([body, other], frame) = ([side, 1 - side].map(|side| &sets.bodies[self.bodies[side]]), self.frames[side]);
        let (own, axis) = (&body.mass_properties().local_mprops, frame.rotation * Vec3::X);
        let load = Load {
            mass: own.mass(),
            centre: own.local_com,
            inertia: own.reconstruct_inertia_matrix(),
            anchor: frame.translation,
        };
        let inertia = if self.kind == ConstraintKind::Hinge { load.inertia_about(axis) } else { load.mass };

        let power = motor.map_or(0.0, |motor| motor.force.unwrap_or(FORCE_PER_KILOGRAM * load.mass));
        let spare = power - spec.friction;
        let speed =
            motor.filter(|_| spare > 0.0).map_or(0.0, |motor| motor.pace(spec, value, spare / inertia, seconds));
        let (force, now) =
            (if speed == 0.0 { power + spec.friction } else { spare }, self.speed(sets) * self.kind.unit());
        // rapier drives the other body against this one.
        let against = if side == 0 { -1.0 } else { 1.0 };

        let mut drive = GenericJointBuilder::new(JointAxesMask::empty()).user_data(DRIVE).build();
        let mut power_axis = |axis, speed: f32, force: f32| {
            drive.set_motor_velocity(axis, against * speed, RIGID).set_motor_max_force(axis, force);
        };
        let (mut point, mut rotation) = (load.centre, frame.rotation);
        match self.kind {
            ConstraintKind::Slider => power_axis(JointAxis::LinX, speed, force),
            // A push keeps its place through the step, so it will not do for a fast turn.
            ConstraintKind::Hinge => match load.lever(axis).filter(|_| now.abs().max(speed.abs()) * seconds < 0.4) {
                Some(lever) => {
                    let (arm, out) = (load.arm(axis), load.arm(axis).normalize());
                    point += Quat::from_axis_angle(axis, -against * now * seconds / 2.0) * out * lever - arm;
                    rotation = Quat::from_mat3(&Mat3::from_cols(axis, out, axis.cross(out)));
                    power_axis(JointAxis::LinZ, speed * lever, force / lever);
                }
                None => power_axis(JointAxis::AngX, speed, force),
            },
            _ => {
                let out = (load.centre - load.anchor).normalize_or(axis);
                rotation = Quat::from_rotation_arc(Vec3::X, out).normalize();
                let lever = load.lever(rotation * Vec3::Y);
                point = load.anchor + out * lever.unwrap_or(0.0);
                power_axis(JointAxis::AngX, 0.0, force);
                for [along, about] in [[JointAxis::LinY, JointAxis::AngY], [JointAxis::LinZ, JointAxis::AngZ]] {
                    power_axis(if lever.is_some() { along } else { about }, 0.0, force / lever.unwrap_or(1.0));
                }
            }
        }
        let frame = Pose::from_parts(point, rotation);
        drive.set_local_frame1(frame).set_local_frame2(other.position().inv_mul(&(*body.position() * frame)));
        match self.drive.and_then(|handle| Some((handle, sets.impulse_joints.get(handle)?))) {
            Some((handle, old)) => {
                drive.enabled = old.data.enabled;
                sets.impulse_joints.change(handle, false, |joint| *joint = drive);
            }
            None => {
                self.drive = Some(sets.impulse_joints.insert([self.bodies[side], self.bodies[1 - side]], drive));
                sets.switch_joints(self.bodies[side]);
            }
        }
        if speed != 0.0 && now / speed > STALLED {
            self.wake(sets);
        }
    }

    fn wake(&self, sets: &mut Sets) {
        for body in self.bodies {
            if sets.bodies[body].is_dynamic() {
                sets.bodies[body].wake_up(true);
            }
        }
    }
}

impl Physics {
    pub(in crate::physics) fn set_motor(&mut self, set: &SetMotor, owner: ObjectRef<'_>) -> Result<(), String> {
        let (object, name) = (owner.name(), &set.constraint);
        let Some((index, (_, spec))) = declared(owner.template).find(|(_, (own, _))| *own == name) else {
            let known = declared(owner.template).map(|(_, (name, _))| Name::as_str(name));
            let help = suggest(name.as_str(), known, "declare it under `constraints`");
            return Err(format!("`{object}` has no constraint `{name}`; {help}"));
        };
        if !spec.kind.has_axis() {
            return Err(format!("`{name}` is a {}, and only a hinge or slider has a motor", spec.kind.word()));
        }
        let [speed, target, force] =
            [set.speed, set.target, set.force].map(|number| number.map(|number| number as f32));
        if speed.or(target).or(force).is_none() {
            return Err("give a `speed`, a `target` or a `force`".to_owned());
        }
        let Some(link) = self.state.constraints.links.get_mut(&(owner.id, index)) else { return Ok(()) };
        let old = link.motor.unwrap_or_default();
        let motor = Motor {
            // A motor that was stopped has no top speed to keep.
            speed: speed.or(old.speed.filter(|&speed| speed != 0.0 || target.is_none())),
            target: target.or(old.target.filter(|_| speed.is_none())),
            force: force.or(old.force),
        };
        motor.check(spec.kind).map_err(|(key, what)| format!("`{key}` is out of range; give {what}"))?;
        link.motor = Some(motor);
        link.value = link.value_now(&self.state.sets);
        if let Some(joint) = &link.joint {
            self.state.constraints.tended.insert((owner.id, index));
            joint.wake(&mut self.state.sets);
        }
        Ok(())
    }
}

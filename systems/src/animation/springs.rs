//! Spring bones. Each bone's tip is a mass on a damped spring, which pulls it to where the pose would have it.

use cuework_config::{AnimatorDef, Rate, SpringDef, Transform};
use glam::{Mat3, Mat4, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::mesh::AnimatedMesh;

/// Metres, and metres a second. Less is none, so that a spring comes to rest.
const STILL: f32 = 1e-6;

/// Where a mesh is at the end of a step.
pub(super) struct Carriage {
    pub world: Transform,
    /// Whether it got there by a teleport or an attachment, which swings nothing.
    pub has_jumped: bool,
}

/// It is the portable form too, so fields may be added but none may change its meaning.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Spring {
    /// The first joint itself, and how far that has put it from its place, in its parent's space.
    root: (Mass, Vec3),
    /// Each bone's tip, and how that has turned it, in its parent's space. It is empty before the first step.
    pub bones: Vec<(Mass, Quat)>,
}

/// A point that trails another, in world axes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mass {
    /// Where it was pulled to in the last step.
    target: Vec3,
    /// From there to where it is.
    lag: Vec3,
    velocity: Vec3,
}

/// One step of one spring.
struct Pull<'a> {
    def: &'a SpringDef,
    world: Transform,
    /// Steps a second, or 0 if the targets' moves are not motion.
    rate: f32,
}

fn faded(vector: Vec3) -> Vec3 {
    if vector.length_squared() > STILL * STILL && vector.is_finite() { vector } else { Vec3::ZERO }
}

/// The direction nearest to `way` on the cone around `axis` whose angle has this cosine and sine.
fn on_cone(way: Vec3, axis: Vec3, angle: Vec2) -> Vec3 {
    axis * angle.x + way.reject_from_normalized(axis).normalize_or(axis.any_orthonormal_vector()) * angle.y
}

impl Pull<'_> {
    /// Takes a mass through the step, which is exact for a target that moves evenly. It gives the target's velocity.
    fn draw(&self, mass: &mut Mass, target: Vec3) -> Vec3 {
        let travel = target - mass.target;
        let is_motion = self.rate > 0.0 && travel.length_squared() <= super::step::LEAP * super::step::LEAP;
        // Across a jump it keeps its velocity, as whatever it is part of does.
        let carried = if is_motion { travel * self.rate } else { mass.velocity };
        let rest = Vec3::NEG_Y * self.def.sag - carried * self.def.delay;
        let [lag, speed] =
            self.def.step.map(|[of_lag, of_speed]| (mass.lag - rest) * of_lag + (mass.velocity - carried) * of_speed);
        *mass = Mass { target, lag: faded(lag + rest), velocity: faded(speed) + carried };
        carried
    }

    /// What takes a vector from the space of a joint with this matrix to world axes.
    fn axes(&self, matrix: &Mat4) -> Mat3 {
        let turn = |axis: glam::Vec4| self.world.rotation * (self.world.scale * axis.truncate());
        Mat3::from_cols(turn(matrix.x_axis), turn(matrix.y_axis), turn(matrix.z_axis))
    }

    /// How far the first joint is moved, in the space of its parent.
    fn shift(&self, mass: &mut Mass, parent: &Mat4, local: &Transform) -> Vec3 {
        let carried = self.draw(mass, self.world.point(parent.transform_point3(local.position)));
        if mass.lag.length() > self.def.max_shift {
            mass.lag = mass.lag.clamp_length_max(self.def.max_shift);
            mass.velocity = if (mass.velocity - carried).dot(mass.lag) > 0.0 { carried } else { mass.velocity };
        }
        Some(self.axes(parent).inverse() * mass.lag).filter(|shift| shift.is_finite()).unwrap_or_default()
    }

    /// How a bone is turned, in the space of its parent. `matrices` are for the joints that have spheres.
    fn turn(&self, mass: &mut Mass, parent: &Mat4, (local, tip): (&Transform, Vec3), matrices: &[Mat4]) -> Quat {
        let bone = local.rotation * (local.scale * tip);
        let carried = self.draw(mass, self.world.point(parent.transform_point3(local.position + bone)));
        if mass.lag == Vec3::ZERO && self.def.spheres.is_empty() {
            return Quat::IDENTITY;
        }
        let (axes, (straight, length)) = (self.axes(parent), bone.normalize_and_length());
        let free = (bone + axes.inverse() * mass.lag).normalize_or(straight);
        let mut way =
            if free.dot(straight) < self.def.limit.x { on_cone(free, straight, self.def.limit) } else { free };
        for &(joint, center, radius) in &self.def.spheres {
            let center = matrices[joint as usize].transform_point3(center);
            let (axis, distance) = (parent.inverse().transform_point3(center) - local.position).normalize_and_length();
            let radius = radius * distance / center.distance(parent.transform_point3(local.position));
            // Of the cone in which the tip would be inside the sphere.
            let cosine =
                ((length * length + distance * distance - radius * radius) / (2.0 * length * distance)).max(-1.0);
            if way.dot(axis) > cosine {
                way = on_cone(way, axis, Vec2::new(cosine, (1.0 - cosine * cosine).max(0.0).sqrt()));
            }
        }
        let way = way.normalize_or(straight);
        let (held, mut speed) = (axes * (way - free), mass.velocity - carried);
        // It can neither stretch nor go on into what stops it.
        speed -= speed.project_onto_normalized((axes * way).normalize_or_zero());
        if held.dot(speed) < 0.0 && held.length() > 1e-4 * length {
            speed = speed.reject_from(held);
        }
        (mass.lag, mass.velocity) = (faded(axes * (way * length - bone)), faded(speed) + carried);
        // glam's own arc gives no turn at all for a small one.
        straight.cross(way).extend(1.0 + straight.dot(way)).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
    }
}

impl AnimatedMesh {
    /// Goes down each spring's bones. `bend` changes a bone's pose, given its position in the spring and its parent's matrix.
    fn bend_springs(
        &mut self,
        def: &AnimatorDef,
        mut bend: impl FnMut((&SpringDef, &mut Spring), usize, &Mat4, &mut Transform, &[Mat4]),
    ) {
        for (def, spring) in def.springs.values().zip(&mut self.state.springs) {
            for (index, &(joint, _)) in def.bones.iter().enumerate() {
                let parent =
                    self.rig.parents[joint as usize].map_or(Mat4::IDENTITY, |parent| self.matrices[parent as usize]);
                let mut local = self.pose.get(joint);
                bend((def, spring), index, &parent, &mut local, &self.matrices);
                self.pose.set(joint, &local);
                self.matrices[joint as usize] = parent * local.matrix();
            }
        }
    }

    /// Takes the springs through a step, and bends the pose by them.
    pub fn step_springs(&mut self, def: &AnimatorDef, carriage: &Carriage, rate: Rate) {
        self.bend_springs(def, |(def, spring), index, parent, local, matrices| {
            let is_new = spring.bones.len() <= index;
            let rate = if is_new || carriage.has_jumped { 0.0 } else { rate.0 as f32 };
            let (pull, tip) = (Pull { def, world: carriage.world, rate }, def.bones[index].1);
            spring.bones.resize(spring.bones.len().max(index + 1), Default::default());
            if index == 0 && def.max_shift > 0.0 {
                spring.root.1 = pull.shift(&mut spring.root.0, parent, local);
                local.position += spring.root.1;
            }
            let (mass, turn) = &mut spring.bones[index];
            if tip != Vec3::ZERO {
                *turn = pull.turn(mass, parent, (local, tip), matrices);
            }
            local.rotation = *turn * local.rotation;
        });
    }

    /// Bends the pose as the last [`AnimatedMesh::step_springs`] did.
    pub fn recall_springs(&mut self, def: &AnimatorDef) {
        self.bend_springs(def, |(def, spring), index, _, local, _| {
            if index == 0 && def.max_shift > 0.0 {
                local.position += spring.root.1;
            }
            if let Some(&(_, turn)) = spring.bones.get(index) {
                local.rotation = turn * local.rotation;
            }
        });
    }
}

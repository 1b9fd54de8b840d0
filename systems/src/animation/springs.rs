//! Spring bones. Each bone's tip is a mass on a damped spring, which pulls it to where the pose would have it.

use cuework_config::{AnimatorDef, Rate, SpringDef, Transform};
use glam::{Mat4, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::mesh::AnimatedMesh;
use super::pose::within;
use super::space::{Space, Vector, cross, dot, pack, unpack};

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
    /// The model's matrix in the world.
    world: &'a Mat4,
    /// Steps a second, or 0 if the targets' moves are not motion.
    rate: f32,
}

#[inline(always)]
fn faded(vector: Vector) -> Vector {
    let square = dot(vector, vector);
    if square > STILL * STILL && square < f32::INFINITY { vector } else { Vector::ZERO }
}

/// The direction nearest to `way` on the cone around `axis` whose angle has this cosine and sine.
fn on_cone(way: Vec3, axis: Vec3, angle: Vec2) -> Vec3 {
    axis * angle.x + way.reject_from_normalized(axis).normalize_or(axis.any_orthonormal_vector()) * angle.y
}

/// A mass at the end of a step, before anything has stopped it.
struct Drawn {
    lag: Vector,
    /// Its velocity apart from its target's, and the target's.
    own: Vector,
    carried: Vector,
}

impl Pull<'_> {
    /// Takes a mass through the step, which is exact for a target that moves evenly. The caller stores where it ends.
    #[inline(always)]
    fn draw(&self, mass: &mut Mass, target: Vector) -> Drawn {
        let (travel, velocity) =
            (target - pack(std::mem::replace(&mut mass.target, unpack(target))), pack(mass.velocity));
        let is_motion = self.rate > 0.0 && dot(travel, travel) <= super::step::LEAP * super::step::LEAP;
        // Across a jump it keeps its velocity, as whatever it is part of does.
        let carried = if is_motion { travel * self.rate } else { velocity };
        let rest = pack(Vec3::new(0.0, -self.def.sag, 0.0)) - carried * self.def.delay;
        let (offset, own, [to_lag, to_speed]) = (pack(mass.lag) - rest, velocity - carried, self.def.step);
        Drawn {
            lag: offset * to_lag[0] + own * to_lag[1] + rest,
            own: offset * to_speed[0] + own * to_speed[1],
            carried,
        }
    }

    /// How far the first joint is moved, in the space of its parent.
    fn shift(&self, mass: &mut Mass, parent: &Mat4, local: &Transform) -> Vec3 {
        let space = Space::new(within(self.world, parent));
        let Drawn { lag, own, carried } = self.draw(mass, space.origin + space.outer(pack(local.position)));
        let (lag, own) = (faded(lag), faded(own));
        let is_stopped = dot(lag, lag) > self.def.max_shift * self.def.max_shift && dot(own, lag) > 0.0;
        mass.lag = unpack(lag).clamp_length_max(self.def.max_shift);
        mass.velocity = unpack(if is_stopped { carried } else { own + carried });
        Some(unpack(space.inner(pack(mass.lag)))).filter(|shift| shift.is_finite()).unwrap_or_default()
    }

    /// The direction nearest to `free` that a bone's limit and the spheres leave it.
    fn hold(&self, free: Vec3, bone: Vec3, (parent, position): (&Mat4, Vec3), matrices: &[Mat4]) -> Vec3 {
        let (straight, length) = bone.normalize_and_length();
        let mut way =
            if free.dot(straight) < self.def.limit.x { on_cone(free, straight, self.def.limit) } else { free };
        for &(joint, center, radius) in &self.def.spheres {
            let center = matrices[joint as usize].transform_point3(center);
            let (axis, distance) = (parent.inverse().transform_point3(center) - position).normalize_and_length();
            let radius = radius * distance / center.distance(parent.transform_point3(position));
            // Of the cone in which the tip would be inside the sphere.
            let cosine =
                ((length * length + distance * distance - radius * radius) / (2.0 * length * distance)).max(-1.0);
            if way.dot(axis) > cosine {
                way = on_cone(way, axis, Vec2::new(cosine, (1.0 - cosine * cosine).max(0.0).sqrt()));
            }
        }
        way.normalize_or(straight)
    }

    /// How a bone is turned, in the space of its parent. `matrices` are for the joints that have spheres.
    #[inline(always)]
    fn turn(&self, mass: &mut Mass, parent: &Mat4, (local, tip): (&Transform, Vec3), matrices: &[Mat4]) -> Quat {
        let (bone, space) = (pack(local.rotation * (local.scale * tip)), Space::new(within(self.world, parent)));
        let Drawn { lag, mut own, carried } = self.draw(mass, space.origin + space.outer(pack(local.position) + bone));
        let (square, has_spheres) = (dot(bone, bone), !self.def.spheres.is_empty());
        // From the joint to the mass, at the bone's length.
        let towards = bone + space.inner(lag);
        let share = (square / dot(towards, towards)).sqrt();
        let is_sound = share > 0.0 && share < f32::INFINITY;
        if !is_sound || (dot(lag, lag) <= STILL * STILL && !has_spheres) {
            (mass.lag, mass.velocity) = (Vec3::ZERO, unpack(faded(own) + carried));
            return Quat::IDENTITY;
        }
        let mut bent = towards * share;
        // It can neither stretch nor go on into what stops it.
        let along = space.outer(bent);
        own -= along * (dot(own, along) / dot(along, along));
        if has_spheres || dot(bent, bone) < self.def.limit.x * square {
            let (free, length) = (bent, square.sqrt());
            bent = pack(self.hold(unpack(free) / length, unpack(bone), (parent, local.position), matrices) * length);
            let held = space.outer(bent - free);
            if dot(held, own) < 0.0 && dot(held, held) > 1e-8 * square {
                own -= held * (dot(own, held) / dot(held, held));
            }
        }
        (mass.lag, mass.velocity) = (unpack(faded(space.outer(bent - bone))), unpack(faded(own) + carried));
        // glam's own arc gives no turn at all for a small one.
        let arc = unpack(cross(bone, bent)).extend(square + dot(bone, bent));
        arc.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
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
                    self.rig.parents[joint as usize].map_or(&Mat4::IDENTITY, |parent| &self.matrices[parent as usize]);
                let mut local = self.pose.get(joint);
                bend((def, spring), index, parent, &mut local, &self.matrices);
                self.pose.set(joint, &local);
                self.matrices[joint as usize] = within(parent, &local.matrix());
            }
        }
    }

    /// Has the cache miss on its masses now, together with those on its pose.
    #[inline]
    pub fn read_springs_ahead(&self) {
        let masses = self.state.springs.iter().flat_map(|spring| &spring.bones);
        std::hint::black_box(masses.fold(0, |sum, (mass, _)| sum ^ mass.lag.x.to_bits()));
    }

    /// Takes the springs through a step, and bends the pose by them.
    pub fn step_springs(&mut self, def: &AnimatorDef, carriage: &Carriage, rate: Rate) {
        let world = &carriage.world.matrix();
        self.bend_springs(def, |(def, spring), index, parent, local, matrices| {
            let is_new = spring.bones.len() <= index;
            let rate = if is_new || carriage.has_jumped { 0.0 } else { rate.0 as f32 };
            let (pull, tip) = (Pull { def, world, rate }, def.bones[index].1);
            if is_new {
                spring.bones.push(Default::default());
            }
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

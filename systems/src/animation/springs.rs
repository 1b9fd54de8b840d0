//! Spring bones. Each bone's tip is a mass on a damped spring, which pulls it to where the pose would have it.
//!
//! A bone must wait for the one above it, so it is the same bone of four meshes that is worked out at once.

use std::array::from_fn;

use cuework_config::{AnimatorDef, Rate, SpringDef, Transform};
use glam::{Mat4, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::mesh::AnimatedMesh;
use super::space::{LANES, Quatx4, Spaces, Vec3x4};

/// Metres, and metres a second. Less is none, so that a spring comes to rest.
const STILL: f32 = 1e-6;

/// Where a mesh is at the end of a step.
#[derive(Clone, Copy)]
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

/// A mass of each mesh.
struct Masses {
    target: Vec3x4,
    lag: Vec3x4,
    velocity: Vec3x4,
}

impl Masses {
    #[inline(always)]
    fn gather(masses: [&Mass; LANES]) -> Self {
        let part = |of: fn(&Mass) -> Vec3| Vec3x4::gather(from_fn(|lane| of(masses[lane])));
        Self { target: part(|mass| mass.target), lag: part(|mass| mass.lag), velocity: part(|mass| mass.velocity) }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Mass {
        Mass { target: self.target.lane(lane), lag: self.lag.lane(lane), velocity: self.velocity.lane(lane) }
    }
}

/// A joint of each mesh, in its parent's space.
struct Locals {
    position: Vec3x4,
    rotation: Quatx4,
    scale: Vec3x4,
}

/// One step of one spring.
struct Pull<'a> {
    def: &'a SpringDef,
    /// The joint's parent in the model, and in the world.
    parent: &'a Spaces,
    space: Spaces,
    /// Steps a second, or 0 where the targets' moves are not motion.
    rate: f32x4,
}

#[inline(always)]
fn faded(vector: Vec3x4) -> Vec3x4 {
    let square = vector.dot(vector);
    vector.or(square.simd_gt(f32x4::splat(STILL * STILL)) & is_finite(square), Vec3x4::ZERO)
}

/// For numbers that are not negative.
#[inline(always)]
fn is_finite(numbers: f32x4) -> f32x4 {
    numbers.simd_lt(f32x4::splat(f32::INFINITY))
}

/// `vector` without what it has along `axis`.
#[inline(always)]
fn across(vector: Vec3x4, axis: Vec3x4) -> Vec3x4 {
    vector - axis * (vector.dot(axis) / axis.dot(axis))
}

/// The direction nearest to `way` on the cone around `axis` whose angle has this cosine and sine.
fn on_cone(way: Vec3, axis: Vec3, angle: Vec2) -> Vec3 {
    axis * angle.x + way.reject_from_normalized(axis).normalize_or(axis.any_orthonormal_vector()) * angle.y
}

/// Masses at the end of a step, before anything has stopped them.
struct Drawn {
    lag: Vec3x4,
    /// Their velocities apart from their targets', and the targets'.
    own: Vec3x4,
    carried: Vec3x4,
}

impl Pull<'_> {
    /// Takes masses through the step, which is exact for a target that moves evenly. The caller stores where they end.
    #[inline(always)]
    fn draw(&self, masses: &mut Masses, target: Vec3x4) -> Drawn {
        let (travel, splat) = (target - std::mem::replace(&mut masses.target, target), f32x4::splat);
        let is_near = travel.dot(travel).simd_le(splat(super::step::LEAP * super::step::LEAP));
        // Across a jump it keeps its velocity, as whatever it is part of does.
        let carried = (travel * self.rate).or(self.rate.simd_gt(f32x4::ZERO) & is_near, masses.velocity);
        let rest = Vec3x4::splat(Vec3::new(0.0, -self.def.sag, 0.0)) - carried * splat(self.def.delay);
        let (offset, own, [to_lag, to_speed]) = (masses.lag - rest, masses.velocity - carried, self.def.step);
        Drawn {
            lag: offset * splat(to_lag[0]) + own * splat(to_lag[1]) + rest,
            own: offset * splat(to_speed[0]) + own * splat(to_speed[1]),
            carried,
        }
    }

    /// How far the first joint is moved, in the space of its parent.
    fn shift(&self, masses: &mut Masses, local: &Locals) -> Vec3x4 {
        let Drawn { lag, own, carried } = self.draw(masses, self.space.origin + self.space.outer(local.position));
        let (lag, own, most) = (faded(lag), faded(own), f32x4::splat(self.def.max_shift));
        let is_far = lag.dot(lag).simd_gt(most * most);
        masses.lag = (lag * (most / lag.dot(lag).sqrt())).or(is_far, lag);
        masses.velocity = carried.or(is_far & own.dot(lag).simd_gt(f32x4::ZERO), own + carried);
        let shift = self.space.inner(masses.lag);
        shift.or(is_finite(shift.dot(shift)), Vec3x4::ZERO)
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

    /// How a bone is turned, in the space of its parent. `meshes` are for the joints that have spheres.
    #[inline(always)]
    fn turn(&self, masses: &mut Masses, (local, tip): (&Locals, Vec3), meshes: [&AnimatedMesh; LANES]) -> Quatx4 {
        let (bone, space) = (local.rotation.turn(local.scale.scaled(Vec3x4::splat(tip))), &self.space);
        let Drawn { lag, own: loose, carried } = self.draw(masses, space.origin + space.outer(local.position + bone));
        let (square, has_spheres, splat) = (bone.dot(bone), !self.def.spheres.is_empty(), f32x4::splat);
        // From the joint to the mass, at the bone's length.
        let towards = bone + space.inner(lag);
        let share = (square / towards.dot(towards)).sqrt();
        let has_left = lag.dot(lag).simd_gt(splat(if has_spheres { -1.0 } else { STILL * STILL }));
        let is_bent = share.simd_gt(f32x4::ZERO) & is_finite(share) & has_left;
        let mut bent = towards * share;
        // It can neither stretch nor go on into what stops it.
        let mut own = across(loose, space.outer(bent));
        let is_held =
            if has_spheres { is_bent } else { is_bent & bent.dot(bone).simd_lt(splat(self.def.limit.x) * square) };
        if is_held.any() {
            let (free, length, parents) = (bent, square.sqrt(), self.parent.scatter());
            let way = |lane: usize| {
                let joint = (&parents[lane], local.position.lane(lane));
                self.hold(free.lane(lane) / length.as_array()[lane], bone.lane(lane), joint, &meshes[lane].matrices)
            };
            bent = (Vec3x4::gather(from_fn(way)) * length).or(is_held, free);
            let held = space.outer(bent - free);
            let presses = held.dot(own).simd_lt(f32x4::ZERO) & held.dot(held).simd_gt(splat(1e-8) * square);
            own = across(own, held).or(presses, own);
        }
        masses.lag = faded(space.outer(bent - bone)).or(is_bent, Vec3x4::ZERO);
        masses.velocity = faded(own.or(is_bent, loose)) + carried;
        // glam's own arc gives no turn at all for a small one.
        let Quatx4(axis, w) = Quatx4(bone.cross(bent), square + bone.dot(bent));
        let unit = f32x4::ONE / (axis.dot(axis) + w * w).sqrt();
        let turns = is_bent & unit.simd_gt(f32x4::ZERO) & is_finite(unit);
        Quatx4((axis * unit).or(turns, Vec3x4::ZERO), turns.select(w * unit, f32x4::ONE))
    }
}

/// One to four meshes of one animator and model. The last fills any lane that is left.
pub(super) struct Sprung<'a, 'b>(pub &'a mut [&'b mut AnimatedMesh]);

/// A spring's position among its animator's, and a bone's in that spring.
type BoneIndex = (usize, usize);

impl Sprung<'_, '_> {
    #[inline(always)]
    fn lanes(&self) -> [&AnimatedMesh; LANES] {
        from_fn(|lane| &*self.0[lane.min(self.0.len() - 1)])
    }

    /// Goes down each spring's bones, and bends each as its state says. First `update` may change that, given its parent and pose.
    #[inline(always)]
    fn bend(&mut self, def: &AnimatorDef, mut update: impl FnMut(&mut Self, BoneIndex, &Spaces, &Locals)) {
        for (spring, def) in def.springs.values().enumerate() {
            for (bone, &(joint, _)) in def.bones.iter().enumerate() {
                let (meshes, above) = (self.lanes(), self.0[0].rig.parents[joint as usize]);
                let parent = Spaces::gather(from_fn(|lane| {
                    above.map_or(&Mat4::IDENTITY, |at| &meshes[lane].matrices[at as usize])
                }));
                let poses: [Transform; LANES] = from_fn(|lane| meshes[lane].pose.get(joint));
                let mut local = Locals {
                    position: Vec3x4::gather(from_fn(|lane| poses[lane].position)),
                    rotation: Quatx4::gather(from_fn(|lane| poses[lane].rotation)),
                    scale: Vec3x4::gather(from_fn(|lane| poses[lane].scale)),
                };
                update(self, (spring, bone), &parent, &local);
                let meshes = self.lanes();
                let springs: [&Spring; LANES] = from_fn(|lane| &meshes[lane].state.springs[spring]);
                if bone == 0 && def.max_shift > 0.0 {
                    local.position = local.position + Vec3x4::gather(from_fn(|lane| springs[lane].root.1));
                }
                let turn = |lane: usize| springs[lane].bones.get(bone).map_or(Quat::IDENTITY, |&(_, turn)| turn);
                let rotation = Quatx4::gather(from_fn(turn)).after(local.rotation);
                let matrices = parent.then(&Spaces::new(local.position, rotation, local.scale)).scatter();
                let rotations = rotation.scatter();
                for (lane, mesh) in self.0.iter_mut().enumerate().take(LANES) {
                    let (position, rotation) = (local.position.lane(lane), rotations[lane]);
                    mesh.pose.set(joint, &Transform { position, rotation, ..poses[lane] });
                    mesh.matrices[joint as usize] = matrices[lane];
                }
            }
        }
    }

    /// Takes the springs through a step, and bends the poses by them. There is a carriage for each mesh.
    pub fn step(mut self, def: &AnimatorDef, carriages: &[Carriage], rate: Rate) {
        let carriages: [&Carriage; LANES] = from_fn(|lane| &carriages[lane.min(carriages.len() - 1)]);
        let world = Spaces::new(
            Vec3x4::gather(carriages.map(|carriage| carriage.world.position)),
            Quatx4::gather(carriages.map(|carriage| carriage.world.rotation)),
            Vec3x4::gather(carriages.map(|carriage| carriage.world.scale)),
        );
        self.bend(def, |sprung, (spring, bone), parent, local| {
            let mut rates = [0.0; LANES];
            for ((mesh, own), carriage) in sprung.0.iter_mut().zip(&mut rates).zip(carriages) {
                let bones = &mut mesh.state.springs[spring].bones;
                if bones.len() <= bone {
                    bones.push(Default::default());
                } else if !carriage.has_jumped {
                    *own = rate.0 as f32;
                }
            }
            let def = &def.springs[spring];
            let (pull, mut position) =
                (Pull { def, parent, space: world.then(parent), rate: rates.into() }, local.position);
            if bone == 0 && def.max_shift > 0.0 {
                let mut masses = Masses::gather(sprung.lanes().map(|mesh| &mesh.state.springs[spring].root.0));
                let shift = pull.shift(&mut masses, local);
                position = position + shift;
                for (lane, mesh) in sprung.0.iter_mut().enumerate() {
                    mesh.state.springs[spring].root = (masses.lane(lane), shift.lane(lane));
                }
            }
            if def.bones[bone].1 != Vec3::ZERO {
                let meshes = sprung.lanes();
                let mut masses = Masses::gather(from_fn(|lane| &meshes[lane].state.springs[spring].bones[bone].0));
                let turns =
                    pull.turn(&mut masses, (&Locals { position, ..*local }, def.bones[bone].1), meshes).scatter();
                for (lane, mesh) in sprung.0.iter_mut().enumerate().take(LANES) {
                    mesh.state.springs[spring].bones[bone] = (masses.lane(lane), turns[lane]);
                }
            }
        });
    }

    /// Bends the poses as the last [`Sprung::step`] did.
    pub fn recall(mut self, def: &AnimatorDef) {
        self.bend(def, |_, _, _, _| {});
    }
}

impl AnimatedMesh {
    /// Has the cache miss on its masses now, together with those on its pose.
    #[inline]
    pub fn read_springs_ahead(&self) {
        let masses = self.state.springs.iter().flat_map(|spring| &spring.bones);
        std::hint::black_box(masses.fold(0, |sum, (mass, _)| sum ^ mass.lag.x.to_bits()));
    }
}

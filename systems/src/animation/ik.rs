//! Foot placement and look-at. Sensing the world changes the state, and bending the pose follows from that.

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{AnimatorDef, FeetDef, GazeDef, NodeIndex, Transform};
use glam::{Quat, Vec2, Vec3};

use super::limbs::{Limbs, STRAIGHT, within};
use super::mesh::AnimatedMesh;
use super::state::{Footing, Target};
use crate::geometry::{facing, wrap, yaw_of};
use crate::physics::Physics;

/// Metres above and below a foot between which the ground is looked for.
const RAY: [f32; 2] = [0.5, 0.6];

/// The turn that a share of a yaw and a pitch makes of `forward`.
fn glance(forward: Vec3, angles: Vec2) -> Quat {
    Quat::from_rotation_y(angles.x) * Quat::from_axis_angle(forward.cross(Vec3::Y).normalize(), angles.y)
}

/// What bending a pose needs to know of the world, so that any thread can do it.
#[derive(Clone, Copy)]
pub(super) struct Bearings {
    /// The world pose of the mesh's node, and the yaw of its object.
    space: Transform,
    yaw: f32,
    /// The point that it is to look at.
    target: Option<Vec3>,
    /// Whether the smoothing is skipped.
    snaps: bool,
}

impl AnimatedMesh {
    fn bearings(&self, owner: ObjectRef<'_>) -> Bearings {
        let (space, yaw) = (owner.world(self.node.node), facing(owner.world(NodeIndex::ROOT).rotation));
        Bearings { space, yaw, target: None, snaps: false }
    }

    /// Senses the ground and the target. `snaps` skips the smoothing.
    pub fn sense(
        &mut self,
        def: &AnimatorDef,
        owner: ObjectRef<'_>,
        (store, physics): (&ActorStore, Option<&Physics>),
        snaps: bool,
    ) -> Bearings {
        self.sense_ground(&def.feet, owner, physics, snaps);
        let target = def.gaze.as_ref().and_then(|gaze| match self.state.target.as_ref()? {
            Target::Point(point) => Some(*point),
            Target::Object(name) => Some(store.named(name)?.world(NodeIndex::ROOT).point(gaze.offset)),
        });
        Bearings { target, snaps, ..self.bearings(owner) }
    }

    /// Bends the pose to what it has sensed.
    pub fn adapt(&mut self, def: &AnimatorDef, bearings: &Bearings) {
        let Bearings { space, target, snaps, .. } = bearings;
        self.place_feet(&def.feet, bearings);
        if let Some(gaze) = &def.gaze {
            let wanted = target.map_or(Vec2::ZERO, |target| self.angles_to(gaze, space.local_point(target)));
            self.state.gaze =
                Some(self.state.gaze.filter(|_| !snaps).map_or(wanted, |old| old + (wanted - old) * gaze.easing));
        }
        self.look(def);
    }

    /// Bends the pose as the last [`AnimatedMesh::adapt`] did.
    pub fn bend(&mut self, def: &AnimatorDef, owner: ObjectRef<'_>) {
        self.place_feet(&def.feet, &self.bearings(owner));
        self.look(def);
    }

    fn sense_ground(&mut self, def: &FeetDef, owner: ObjectRef<'_>, physics: Option<&Physics>, snaps: bool) {
        if def.legs.is_empty() {
            return self.state.feet.clear();
        }
        let (space, root) = (owner.world(self.node.node), owner.world(NodeIndex::ROOT));
        let easing = if snaps || self.state.feet.is_empty() { 1.0 } else { def.easing };
        self.state.feet.resize(def.legs.len(), Footing::default());
        for (&[_, _, foot], footing) in def.legs.iter().zip(&mut self.state.feet) {
            let origin = space.point(self.matrices[foot as usize].w_axis.truncate()) + Vec3::Y * RAY[0];
            let ground = physics.and_then(|physics| physics.ground(origin, RAY[0] + RAY[1], owner.id));
            let (offset, tilt) = ground.map_or((0.0, Vec2::ZERO), |(height, normal)| {
                let normal = Quat::from_rotation_y(-facing(root.rotation)) * normal;
                let tilt = Vec2::new(libm::asinf(normal.z.clamp(-1.0, 1.0)), libm::atan2f(-normal.x, normal.y));
                (height - root.position.y, tilt.clamp(-def.limits, def.limits))
            });
            footing.offset += (offset - footing.offset) * easing;
            footing.tilt += (tilt - footing.tilt) * easing;
        }
    }

    fn place_feet(&mut self, def: &FeetDef, &Bearings { space, yaw, .. }: &Bearings) {
        let heading = Quat::from_rotation_y(yaw);
        let up = Transform { position: Vec3::ZERO, ..space }.local_point(Vec3::Y);
        let mut limbs = Limbs { pose: &mut self.pose, model: &self.rig.model };
        let drop = self.state.feet.iter().map(|footing| footing.offset).fold(0.0, f32::min);
        if let Some(pelvis) = def.pelvis.filter(|_| drop < 0.0) {
            limbs.shift(pelvis, up * drop);
        }
        for (&leg, footing) in def.legs.iter().zip(&self.state.feet) {
            if footing.offset != 0.0 || drop < 0.0 {
                limbs.reach(
                    leg,
                    [self.matrices[leg[2] as usize].w_axis.truncate() + up * footing.offset, Vec3::ZERO],
                    &self.rig.rest,
                );
            }
            let tilt = Quat::from_rotation_z(footing.tilt.y) * Quat::from_rotation_x(footing.tilt.x);
            limbs.turn(leg[2], within(&space, heading * tilt * heading.conjugate()));
        }
    }

    /// The way that the chain's last joint faces before it is turned. A clip may have turned it already.
    fn forward(&self, def: &GazeDef) -> Vec3 {
        let [now, rest] = [&self.pose, &self.rig.rest]
            .map(|pose| pose.global(def.chain.last().map(|&(joint, _)| joint), &self.rig.model).rotation);
        Some(now * rest.conjugate() * def.forward)
            .filter(|way| way.with_y(0.0).length() > STRAIGHT)
            .unwrap_or(def.forward)
    }

    /// The clamped yaw and pitch from the chain's last joint to a point of the model's space.
    fn angles_to(&self, def: &GazeDef, point: Vec3) -> Vec2 {
        let eye = self.pose.global(def.chain.last().map(|&(joint, _)| joint), &self.rig.model).position;
        let Some(way) = (point - eye).try_normalize() else { return Vec2::ZERO };
        let forward = self.forward(def);
        let pitch = |way: Vec3| libm::atan2f(way.y, way.with_y(0.0).length());
        let yaw = if way.with_y(0.0) == Vec3::ZERO { 0.0 } else { wrap(yaw_of(way) - yaw_of(forward)) };
        Vec2::new(yaw, pitch(way) - pitch(forward)).clamp(-def.limits, def.limits)
    }

    /// Turns the look-at chain, and brings the matrices up to date with all that was bent.
    fn look(&mut self, def: &AnimatorDef) {
        let forward = def.gaze.as_ref().map_or(Vec3::Z, |gaze| self.forward(gaze));
        let (mut limbs, mut made) = (Limbs { pose: &mut self.pose, model: &self.rig.model }, Quat::IDENTITY);
        if let Some((gaze, angles)) = def.gaze.as_ref().zip(self.state.gaze) {
            for &(joint, share) in &gaze.chain {
                let total = glance(forward, angles * share);
                limbs.turn(joint, total * std::mem::replace(&mut made, total).conjugate());
            }
        }
        if !self.state.feet.is_empty() || self.state.gaze.is_some() {
            self.pose.compose(&self.rig.links, &mut self.matrices);
        }
    }
}

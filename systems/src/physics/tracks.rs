//! Where each body began the step and how large it is, from which sweeps know its way.

use glam::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::convex::{Trajectory, all_pieces};
use super::state::Sets;

/// Metres of thickness below which a body can be pressed through a floor slowly, so that less travel counts as fast.
const THIN: f32 = 0.1;

/// What a sweep needs to know of a body.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Track {
    /// Where it began the step.
    pub start: Pose,
    /// The half thickness of its thinnest piece.
    pub thickness: f32,
    /// How far a turn of one radian about its origin can move its surface.
    pub reach: f32,
    /// For how many more steps it is swept however slow it is, since something has pressed it.
    pub watched: u8,
}

impl Default for Track {
    fn default() -> Self {
        Self { start: Pose::IDENTITY, thickness: 0.0, reach: 0.0, watched: 0 }
    }
}

impl Track {
    /// At most how far any part of the body went to get to `end`.
    pub fn travel(&self, end: &Pose) -> f32 {
        let start = self.start.rotation * self.start.rotation.dot(end.rotation).signum();
        self.start.translation.distance(end.translation) + 2.0 * (end.rotation - start).length() * self.reach
    }

    /// The travel in which the body cannot get its middle through a surface.
    pub fn safe_travel(&self) -> f32 {
        if self.watched > 0 { 0.0 } else { self.thickness / 2.0 * (self.thickness / THIN).min(1.0) }
    }
}

impl Sets {
    /// Notes the size of a dynamic body whose colliders have changed, or of a mover.
    pub fn measure(&mut self, handle: RigidBodyHandle) {
        let (mut thickness, mut reach) = (f64::from(f32::MAX), 0.0f32);
        for collider in self.bodies[handle].colliders().iter().map(|&collider| &self.colliders[collider]) {
            let offset = collider.position_wrt_parent().map_or(0.0, |offset| offset.translation.length());
            let bounds = collider.shape().compute_local_aabb();
            let own = bounds.mins.abs().max(bounds.maxs.abs()).length();
            reach = reach.max(offset + if collider.shape().as_ball().is_some() { 0.0 } else { own });
            if collider.shape().as_trimesh().is_none() {
                all_pieces(collider.shape(), |piece| thickness = thickness.min(piece.thickness()));
            }
        }
        if let Some(track) = self.tracks.get_mut(handle.0) {
            (track.thickness, track.reach) = (thickness as f32, reach);
        }
    }

    pub fn track(&self, body: RigidBodyHandle) -> Track {
        self.tracks.get(body.0).copied().unwrap_or_default()
    }

    pub fn way_of_body(&self, handle: RigidBodyHandle) -> Trajectory {
        let (body, start) = (&self.bodies[handle], self.track(handle).start);
        match body.is_dynamic() {
            true => Trajectory::about(body.local_center_of_mass(), [&start, body.position()]),
            false => Trajectory::screw([&start, body.position()]),
        }
    }

    pub fn way_of(&self, collider: &Collider) -> Trajectory {
        let moving = collider.parent().filter(|&body| self.track(body).start != *self.bodies[body].position());
        match moving.zip(collider.position_wrt_parent()) {
            Some((body, offset)) => self.way_of_body(body).carrying(offset),
            None => Trajectory::straight(0.0, collider.position().into(), DVec3::ZERO),
        }
    }

    /// The enabled colliders of a body, each with its way if the body goes by `way`.
    pub fn ways(
        &self,
        body: RigidBodyHandle,
        way: Trajectory,
    ) -> impl Iterator<Item = (ColliderHandle, &Collider, Trajectory)> {
        self.bodies[body].colliders().iter().filter_map(move |&handle| {
            let collider = Some(&self.colliders[handle]).filter(|collider| collider.is_enabled())?;
            Some((handle, collider, way.carrying(collider.position_wrt_parent()?)))
        })
    }
}

//! A frame's cameras.

use cuework_actors::protocol::NodeId;
use cuework_config::Transform;
use glam::{Quat, Vec3};

use crate::Frame;
use crate::records::{Camera, NONE, Removal};
use crate::tracked::Shown;

impl Camera {
    /// A camera of the host's own: metres, a quaternion, and degrees from the bottom of the view to its top.
    pub fn new(position: [f32; 3], rotation: [f32; 4], fov: f32) -> Self {
        Self { node: NONE, position, rotation, fov }
    }

    pub(crate) fn at(pose: &Transform, fov: f32) -> Self {
        Self::new(pose.position.into(), (pose.rotation * 1f32.copysign(pose.rotation.w)).into(), fov)
    }

    pub(crate) fn pose(&self) -> Transform {
        Transform { position: self.position.into(), rotation: Quat::from_array(self.rotation), scale: Vec3::ONE }
    }
}

#[derive(Default)]
pub(crate) struct ShownCamera {
    pub fov: f32,
    sent: Option<Camera>,
}

impl Shown for ShownCamera {
    fn place(&mut self, id: NodeId, world: &Transform, frame: &mut Frame) {
        let camera = Camera { node: id.0, ..Camera::at(world, self.fov) };
        frame.cameras.extend((self.sent.replace(camera) != Some(camera)).then_some(camera));
    }

    fn remove(self, id: NodeId, frame: &mut Frame) {
        frame.removals.push(Removal { kind: Removal::CAMERA, id: id.0 });
    }
}

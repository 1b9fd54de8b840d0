//! A camera for a scene that has none, which the mouse turns about it.

use cuework_actors::protocol::DrawList;
use cuework_config::Transform;
use cuework_render::{extent_of, framing};
use glam::{Quat, Vec3};

/// Radians a pixel.
const SPEED: f32 = 0.005;

pub struct Orbit {
    pub camera: (Transform, f32),
    center: Vec3,
}

impl Orbit {
    pub fn new(frame: &DrawList, size: [u32; 2]) -> Self {
        let extent = extent_of(frame);
        Self { camera: framing(extent, size), center: extent.map_or(Vec3::ZERO, |extent| extent.center()) }
    }

    pub fn drag(&mut self, [right, down]: [f32; 2]) {
        let pose = &mut self.camera.0;
        let tilt = Quat::from_axis_angle(pose.rotation * Vec3::X, -down * SPEED);
        let stays_upright = (tilt * pose.rotation * Vec3::Y).y > 0.0;
        let turn = Quat::from_rotation_y(-right * SPEED) * if stays_upright { tilt } else { Quat::IDENTITY };
        (pose.position, pose.rotation) =
            (self.center + turn * (pose.position - self.center), (turn * pose.rotation).normalize());
    }

    pub fn zoom(&mut self, notches: f32) {
        self.camera.0.position = self.center.lerp(self.camera.0.position, (1.0 - 0.1 * notches).clamp(0.5, 2.0));
    }
}

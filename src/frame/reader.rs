//! Makes one host's frames from an engine.

use cuework_actors::protocol::DrawList;
use cuework_config::Transform;
use cuework_frame::{FrameBuilder, Shot};
use cuework_systems::{DrawCursor, Engine};
use glam::{Quat, Vec3};

use super::{Camera, Frame, Viewport};
use crate::{Error, Pose};

/// The most pixels along a side of an image. Every engine takes that many.
const MAX_IMAGE_SIDE: u32 = 8_192;

pub(crate) struct FrameReader {
    builder: FrameBuilder,
    /// Nothing if changes have been missed, so that the next list must be whole.
    cursor: Option<DrawCursor>,
    /// What is blended of the last list, and of the last that was of an earlier tick.
    latest: Option<DrawList>,
    before: Option<DrawList>,
}

impl Viewport {
    /// Refuses what could not be drawn. It comes before anything is taken that a frame would hand on.
    pub(crate) fn shot(&self) -> Result<Shot, Error> {
        let Self { size: size @ [width, height], density, camera, .. } = *self;
        let refuse = |why: String| Err(Error::Invalid(why));
        if width == 0 || height == 0 {
            return refuse(format!("the viewport is {width} by {height} pixels; give at least 1 each way"));
        }
        if !(1.0 / 16.0..=16.0).contains(&density) {
            return refuse(format!("the viewport's density is {density}; give 0.0625 to 16, and usually 1"));
        }
        let Some(Camera { position, rotation, fov, .. }) = camera else {
            return Ok(Shot { size, camera: None, density });
        };
        if !(fov > 0.0 && fov < 180.0) {
            return refuse(format!("the camera's field of view is {fov}; give degrees between 0 and 180"));
        }
        let (position, rotation) = (Vec3::from(position), glam::Vec4::from(rotation).try_normalize());
        let Some(rotation) = rotation.filter(|_| position.is_finite()).map(Quat::from_vec4) else {
            return refuse("the camera has no pose; give finite metres and a quaternion of length 1".to_owned());
        };
        Ok(Shot { size, camera: Some((Transform { position, rotation, scale: Vec3::ONE }, fov)), density })
    }
}

impl FrameReader {
    pub fn new() -> Self {
        Self { builder: FrameBuilder::new(MAX_IMAGE_SIDE), cursor: None, latest: None, before: None }
    }

    /// Notes that the host has taken poses which no frame has seen.
    pub fn miss(&mut self, poses: &[Pose]) {
        self.cursor.take_if(|_| !poses.is_empty());
    }

    /// `poses` are those since the last frame, and `glide` is what a correction still adds to the player's place.
    pub fn read(
        &mut self,
        engine: &mut Engine,
        (poses, alpha): (&[Pose], f32),
        (viewport, shot): (&Viewport, &Shot),
        (player, glide): (u8, Vec3),
    ) -> Result<&Frame, Error> {
        if !self.builder.is_of(engine.store().scene()) {
            (self.cursor, self.latest, self.before) = (None, None, None);
        }
        let has_come_or_gone = |pose: &&Pose| {
            pose.has(Pose::ADDED) || pose.has(Pose::REMOVED) || pose.has(Pose::VISIBLE) != self.builder.shows(pose.id)
        };
        let nodes = self.cursor.as_ref().map(|_| poses.iter().filter(has_come_or_gone).map(|pose| pose.id).collect());
        let mut list = engine.draw_changes(self.cursor.get_or_insert_default(), nodes, player, &viewport.overlays)?;
        if let Some((camera, _)) = &mut list.camera {
            camera.position += glide;
        }
        if let Some(camera) = shot.camera {
            list.look_from(camera);
        }
        let earlier = self.latest.replace(list.moving_parts());
        if earlier.as_ref().is_some_and(|earlier| earlier.tick != list.tick) {
            self.before = earlier.filter(|earlier| earlier.tick < list.tick);
        }
        if let Some(before) = &self.before {
            // The list before may be from several steps ago.
            list.rewind(before, (1.0 - alpha) / (list.tick - before.tick) as f32);
        }
        Ok(self.builder.build(&list, poses, shot))
    }
}

//! Shows frames with Bevy's own meshes, materials, skins and lights.

mod assets;
mod lights;
mod parts;
mod quads;

use bevy_asset::Assets;
use bevy_camera::{Camera, Camera3d, ClearColorConfig, Exposure, PerspectiveProjection, Projection};
use bevy_color::{Color, LinearRgba};
use bevy_ecs::prelude::*;
use bevy_light::AmbientLight;
use bevy_math::{Quat, UVec2};
use bevy_pbr::StandardMaterial;
use bevy_render::view::Tonemapping;
use bevy_transform::components::{GlobalTransform, Transform};
use cuework::frame::{self, Environment, Frame, FrameInfo, Viewport};

use crate::CueworkSettings;
pub use parts::CueworkPart;

/// Metres from the eye within which the scene's camera draws nothing.
const NEAR: f32 = 0.02;

/// Has a camera follow the scene's, with the scene's ambient light and background.
#[derive(Component, Default)]
#[require(Camera3d, Tonemapping::None)]
pub struct CueworkCamera;

/// Marks all that a reset takes away.
#[derive(Component)]
struct Drawn;

/// What the next frame is seen through.
pub(crate) struct View {
    pub viewport: Viewport,
    camera: Entity,
    near: f32,
    shows_prompt: bool,
}

#[derive(Default)]
pub(crate) struct Canvas {
    stock: assets::Stock,
    parts: parts::Parts,
    lights: lights::Lights,
    quads: quads::Quads,
}

/// The game may have despawned some already.
pub(crate) fn despawn(world: &mut World, entities: impl IntoIterator<Item = Entity>) {
    entities.into_iter().for_each(|entity| _ = world.try_despawn(entity));
}

/// The same for an entity that is to be changed.
fn insert(world: &mut World, entity: Entity, bundle: impl Bundle) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(bundle);
    }
}

fn linear([red, green, blue, alpha]: [f32; 4]) -> Color {
    LinearRgba { red, green, blue, alpha }.into()
}

fn pose_of(camera: &frame::Camera) -> Transform {
    Transform::from_translation(camera.position.into()).with_rotation(Quat::from_array(camera.rotation))
}

/// Lux or nits to one of a frame's units of light, for a camera with Bevy's usual exposure.
fn light_unit() -> f32 {
    1.0 / Exposure::default().exposure()
}

impl Canvas {
    /// Nothing in an app that cannot draw. One that can, and has no 3D camera, is given a [`CueworkCamera`].
    pub fn view(&mut self, world: &mut World) -> Option<View> {
        world.get_resource::<Assets<StandardMaterial>>()?;
        if world.query::<&Camera3d>().iter(world).next().is_none() {
            world.spawn(CueworkCamera);
        }
        let mut cameras = world
            .query_filtered::<(Entity, &Camera, &Projection, &GlobalTransform, Has<CueworkCamera>), With<Camera3d>>();
        let (entity, camera, lens, at, follows) =
            cameras.iter(world).max_by_key(|(_, camera, ..)| (camera.is_active, -camera.order))?;
        let (settings, size) =
            (world.resource::<CueworkSettings>(), camera.physical_viewport_size().unwrap_or(UVec2::ONE));
        let lens =
            if let Projection::Perspective(lens) = lens { lens.clone() } else { PerspectiveProjection::default() };
        let mut viewport = Viewport::new(size.x.max(1), size.y.max(1));
        viewport.density = camera.target_scaling_factor().unwrap_or(1.0).clamp(0.25, 8.0);
        (viewport.player, viewport.overlays) = (settings.player, settings.overlays.clone());
        let own = || frame::Camera::new(at.translation().into(), at.rotation().into(), lens.fov.to_degrees());
        viewport.camera = (!follows).then(own);
        Some(View {
            viewport,
            camera: entity,
            near: if follows { NEAR } else { lens.near },
            shows_prompt: settings.shows_prompt,
        })
    }

    pub fn apply(&mut self, world: &mut World, frame: &Frame, view: &View) {
        if frame.info.flags & FrameInfo::RESET != 0 {
            let drawn: Vec<_> = world.query_filtered::<Entity, With<Drawn>>().iter(world).collect();
            despawn(world, drawn);
            *self = Self::default();
        }
        self.stock.add(world, frame);
        self.parts.apply(world, frame, &mut self.stock);
        self.lights.apply(world, frame);
        self.quads.apply(world, frame, (view, &self.stock));
        if view.viewport.camera.is_none() {
            aim(world.entity_mut(view.camera), &frame.info);
        }
    }
}

fn aim(mut camera: EntityWorldMut<'_>, info: &FrameInfo) {
    let Environment { background, ambient, exposure, .. } = info.environment;
    let sky = if background[3] > 0.0 { background } else { [0.42 * ambient, 0.5 * ambient, 0.64 * ambient, 1.0] };
    camera.insert((
        pose_of(&info.camera),
        Exposure { ev100: Exposure::default().ev100 - exposure.log2() },
        AmbientLight {
            color: linear([0.27, 0.3, 0.34, 1.0]),
            brightness: ambient * light_unit(),
            ..Default::default()
        },
    ));
    if let Some(mut own) = camera.get_mut::<Camera>() {
        own.clear_color = ClearColorConfig::Custom(linear(sky));
    }
    if let Some(Projection::Perspective(lens)) = camera.get_mut::<Projection>().as_deref_mut() {
        (lens.fov, lens.near) = (info.camera.fov.to_radians(), NEAR);
        lens.near_clip_plane.w = -NEAR;
    }
}

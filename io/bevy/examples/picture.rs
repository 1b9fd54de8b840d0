//! Draws a scene with no window. Give it the scene, a number of steps, and a PNG to write.

use std::sync::mpsc;
use std::time::Duration;

use bevy_app::{App, PluginsState, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets};
use bevy_camera::RenderTarget;
use bevy_ecs::prelude::*;
use bevy_image::{Image, ImagePlugin};
use bevy_render::RenderPlugin;
use bevy_render::render_resource::TextureFormat;
use bevy_render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_window::{ExitCondition, WindowPlugin};
use cuework::Scene;
use cuework_bevy::{Cuework, CueworkCamera, CueworkPlugin};

const SIZE: [u32; 2] = [640, 360];
/// Frames in which Bevy loads and compiles its shaders.
const WARM_UP: usize = 12;

fn main() -> Result {
    let [_, scene, steps, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give SCENE, STEPS and PNG".into());
    };
    let mut app = App::new();
    // These are among `DefaultPlugins`.
    app.add_plugins((
        TaskPoolPlugin::default(),
        bevy_diagnostic::FrameCountPlugin,
        TimePlugin,
        bevy_transform::TransformPlugin,
    ))
    .add_plugins(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..Default::default() })
    .add_plugins((bevy_input::InputPlugin, AssetPlugin::default()))
    .add_plugins(RenderPlugin { synchronous_pipeline_compilation: true, ..Default::default() })
    .add_plugins((ImagePlugin::default(), bevy_mesh::MeshPlugin, bevy_camera::CameraPlugin, bevy_light::LightPlugin))
    .add_plugins((bevy_core_pipeline::CorePipelinePlugin, bevy_pbr::PbrPlugin::default()))
    .add_plugins(CueworkPlugin(Scene::open(scene)?))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    while app.plugins_state() == PluginsState::Adding {
        std::thread::yield_now();
    }
    app.finish();
    app.cleanup();

    let world = app.world_mut();
    let target = world.resource_mut::<Assets<Image>>().add(Image::new_target_texture(
        SIZE[0],
        SIZE[1],
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    world.spawn((CueworkCamera, RenderTarget::from(target.clone())));
    (0..steps.parse::<u32>()?).try_for_each(|_| world.resource_mut::<Cuework>().0.step())?;
    (0..WARM_UP).for_each(|_| app.update());
    let (sender, pictures) = mpsc::channel();
    app.world_mut()
        .spawn(Screenshot::image(target))
        .observe(move |shot: On<ScreenshotCaptured>| _ = sender.send(shot.image.data.clone()));
    let next = |_| {
        app.update();
        pictures.try_recv().ok().flatten()
    };
    let pixels = (0..100).find_map(next).ok_or("Bevy gave no picture")?;
    Ok(image::save_buffer(out, &pixels, SIZE[0], SIZE[1], image::ColorType::Rgba8)?)
}
